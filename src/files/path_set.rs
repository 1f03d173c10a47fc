//! The paths that a policy's globs name.

use std::borrow::Cow;
use std::path::Path;

use anyhow::Result;
use globset::{GlobBuilder, GlobSet, GlobSetBuilder};

use super::windows::{self, Anchor};
use super::{System, case};

/// Paths named by globs. A glob without a slash is a file name in any folder, `~/` starts from the home, `/` from the
/// root, and any other from the folder given. One that starts with `!` makes an exception.
#[derive(Clone, Debug)]
pub struct PathSet {
    members: GlobSet,
    exceptions: GlobSet,
    spelling: Spelling,
}

/// Which differences between two paths do not count.
#[derive(Clone, Copy, Debug)]
struct Spelling {
    system: System,
    ignores_case: bool,
}

impl PathSet {
    /// Compiles `globs`. Case counts only where it does in `folder`.
    pub fn new<'a>(globs: impl IntoIterator<Item = &'a str>, folder: &Path, home: &Path) -> Result<Self> {
        Self::spelled(globs, folder, home, Spelling { system: System::THIS, ignores_case: case::is_ignored_in(folder) })
    }

    fn spelled<'a>(
        globs: impl IntoIterator<Item = &'a str>,
        folder: &Path,
        home: &Path,
        spelling: Spelling,
    ) -> Result<Self> {
        let (mut members, mut exceptions) = (GlobSetBuilder::new(), GlobSetBuilder::new());
        let is_windows = spelling.system == System::Windows;
        let under = |base: &Path, rest: &str| {
            format!("{}/{rest}", globset::escape(spelling.key(&base.to_string_lossy()).trim_end_matches('/')))
        };
        for glob in globs {
            let (set, glob) = glob.strip_prefix('!').map_or((&mut members, glob), |glob| (&mut exceptions, glob));
            let glob = match is_windows {
                true => windows::from_shell(glob).as_deref().unwrap_or(glob).replace('\\', "/"),
                false => glob.to_owned(),
            };
            let anchor = is_windows.then(|| windows::split(&glob).0);
            let is_absolute = glob.starts_with('/') || matches!(anchor, Some(Anchor::Drive(_)));
            let anchored = match glob.strip_prefix("~/") {
                Some(rest) => under(home, rest),
                None if glob == "~" => under(home, "").trim_end_matches('/').to_owned(),
                None if is_absolute || glob.starts_with("**/") => glob.clone(),
                None if glob.trim_end_matches('/').contains('/') => under(folder, glob.trim_start_matches("./")),
                None => format!("**/{glob}"),
            };
            let anchored = if glob.ends_with('/') { anchored + "**" } else { anchored };
            let anchored = spelling.key(&anchored);
            let on_any_drive = (anchor == Some(Anchor::Root)).then(|| format!("?:{anchored}"));
            for glob in [&*anchored].into_iter().chain(on_any_drive.as_deref()) {
                set.add(GlobBuilder::new(glob).literal_separator(true).backslash_escape(!is_windows).build()?);
            }
        }
        Ok(Self { members: members.build()?, exceptions: exceptions.build()?, spelling })
    }

    /// Whether the absolute `path` is one of them.
    pub fn contains(&self, path: &Path) -> bool {
        let holds = |path: &Path| self.members.is_match(path) && !self.exceptions.is_match(path);
        if !self.spelling.ignores_case {
            return holds(path);
        }
        holds(Path::new(&*self.spelling.key(&path.to_string_lossy())))
    }
}

impl Spelling {
    fn key(self, path: &str) -> Cow<'_, str> {
        if self.ignores_case && !self.system.ignores_case() { case::fold(path) } else { self.system.key(path) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check(system: System, ignores_case: bool, home: &str, cases: &[(&str, &str, bool)]) {
        for (globs, path, expected) in cases {
            let (folder, spelling) = (format!("{home}/shop"), Spelling { system, ignores_case });
            let set = PathSet::spelled(globs.split('|'), Path::new(&folder), Path::new(home), spelling).unwrap();
            assert_eq!(set.contains(Path::new(path)), *expected, "{globs} {path}");
        }
    }

    #[test]
    fn on_linux_case_counts_unless_the_file_system_ignores_it() {
        for ignores_case in [false, true] {
            let cases = [(".env", "/me/shop/.ENV", ignores_case), ("Docs/**", "/me/shop/docs/a", ignores_case)];
            check(System::Linux, ignores_case, "/me", &cases);
        }
    }

    #[test]
    fn macos_ignores_case_and_knows_its_linked_folders() {
        let cases = [
            ("**/.git/config", "/Users/Émile/shop/.GIT/Config", true),
            (".env.*|!.env.example", "/a/.ENV.Example", false),
            ("~/.ssh/id_*", "/users/e\u{301}mile/.ſsh/ID_RSA", true),
            ("~/.ssh/id_*", "/System/Volumes/Data/Users/Émile/.ssh/id_rsa", true),
            ("/etc/sudoers", "/private/etc/sudoers", true),
            ("/private/tmp/a/", "/tmp/a/b", true),
            ("/notes", "/private/notes", false),
        ];
        check(System::MacOs, true, "/Users/Émile", &cases);
    }

    #[test]
    fn windows_takes_either_slash_and_every_name_of_a_drive() {
        let cases = [
            (".env", r"C:\a\.ENV", true),
            (".env", r"\\nas\team\.env", true),
            ("~/.ssh/id_*", r"c:\users\ME [1]\.ssh\id_rsa", true),
            (r"~\.ssh\id_*", r"\\?\C:\Users\Me [1]\.ssh\id_rsa", true),
            ("~/.ssh/id_*", r"D:\Users\Me [1]\.ssh\id_rsa", false),
            (r"keys\*.pem", r"C:\Users\Me [1]\shop\Keys\a.pem", true),
            (r"keys\*.pem", r"C:\Users\Me [1]\shop\keys\old\a.pem", false),
            (r"d:\keys\", r"D:\keys\a", true),
            ("/d/keys/**", r"D:\keys\a", true),
            ("/d/keys/**", r"C:\keys\a", false),
            ("/keys/**", r"E:\keys\a", true),
            ("/etc/profile", r"\etc\profile", true),
            ("//nas/team/**", r"\\?\UNC\NAS\team\a", true),
        ];
        check(System::Windows, true, r"C:\Users\Me [1]", &cases);
    }
}
