//! Windows's many spellings of one path, brought to one. It is all text, so it is tested on every system.

use std::path::{Path, PathBuf};

/// Where a path starts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Anchor<'a> {
    /// `C:\name`, with the letter in upper case.
    Drive(char),
    /// `C:name`, from the working directory if that is on the drive.
    OnDrive(char),
    /// `\\server\share\name`. A device has `.` or `?` for its server.
    Share(&'a str, &'a str),
    /// `\name`
    Root,
    /// `name`
    Here,
}

impl Anchor<'_> {
    /// The top folder, with its closing backslash.
    pub fn folder(self) -> String {
        match self {
            Self::Drive(letter) | Self::OnDrive(letter) => format!(r"{letter}:\"),
            Self::Share(server, share) => format!(r"\\{server}\{share}\"),
            Self::Root => r"\".to_owned(),
            Self::Here => String::new(),
        }
    }
}

/// Splits a path that has forward slashes into its anchor and the rest.
pub fn split(path: &str) -> (Anchor<'_>, &str) {
    if let Some(literal) = ["//?/", "//./", "/??/"].iter().find_map(|prefix| path.strip_prefix(prefix)) {
        match first_name(literal) {
            (name, rest) if name.eq_ignore_ascii_case("UNC") => return on_share(rest),
            (name, rest) => match name.strip_suffix(':').and_then(drive_letter) {
                Some(letter) => return (Anchor::Drive(letter), rest),
                None => return (Anchor::Share(&path[2..3], name), rest),
            },
        }
    }
    if let Some(remote) = path.strip_prefix("//").filter(|remote| !first_name(remote).1.is_empty())
        && !remote.starts_with('/')
    {
        return on_share(remote);
    }
    match path.split_once(':').and_then(|(name, rest)| Some((drive_letter(name)?, rest))) {
        Some((letter, rest)) if rest.starts_with('/') => (Anchor::Drive(letter), rest),
        Some((letter, rest)) => (Anchor::OnDrive(letter), rest),
        None if path.starts_with('/') => (Anchor::Root, path),
        None => (Anchor::Here, path),
    }
}

/// A machine shares each of its drives, with itself too: `\\localhost\c$` is `C:\`.
fn on_share(path: &str) -> (Anchor<'_>, &str) {
    let (server, rest) = first_name(path);
    let (share, rest) = first_name(rest.trim_start_matches('/'));
    let is_this_machine = || {
        let own_name = std::env::var("COMPUTERNAME").unwrap_or_default();
        ["localhost", "127.0.0.1", &own_name].iter().any(|name| server.eq_ignore_ascii_case(name))
    };
    let drive = share.strip_suffix('$').and_then(drive_letter).filter(|_| is_this_machine());
    (drive.map_or(Anchor::Share(server, share), Anchor::Drive), rest)
}

fn first_name(path: &str) -> (&str, &str) {
    path.split_once('/').unwrap_or((path, ""))
}

fn drive_letter(name: &str) -> Option<char> {
    name.parse().ok().filter(char::is_ascii_alphabetic).map(|letter: char| letter.to_ascii_uppercase())
}

/// `C:/name` for `/c/name`, as Git Bash spells it, and for Cygwin's and WSL's forms.
pub fn from_shell(path: &str) -> Option<String> {
    let rest = ["/cygdrive/", "/mnt/", "/"].iter().find_map(|mount| path.strip_prefix(mount))?;
    let (name, rest) = first_name(rest);
    Some(format!("{}:/{rest}", drive_letter(name)?))
}

/// The file that `name` opens. A stream after a colon is a part of its file, and closing dots and spaces are dropped.
pub fn plain_name(name: &str) -> &str {
    let plain = name.split(':').next().unwrap_or(name).trim_end_matches(['.', ' ']);
    if plain.is_empty() { name } else { plain }
}

/// Whether `name` opens a device in every folder, whatever its ending.
pub fn is_device_name(name: &str) -> bool {
    let stem = name.split('.').next().unwrap_or(name).to_ascii_lowercase();
    let is_port = |kind| stem.strip_prefix(kind).is_some_and(|number| matches!(number.as_bytes(), [b'1'..=b'9']));
    matches!(&*stem, "con" | "prn" | "aux" | "nul") || is_port("com") || is_port("lpt")
}

/// `path` from the absolute `cwd`, with backslashes, plain names, and no `.`, `..` or `\\?\`.
pub fn resolve(path: &str, cwd: &str) -> String {
    let (path, cwd) = (path.replace('\\', "/"), cwd.replace('\\', "/"));
    let ((anchor, rest), here) = (split(&path), split(&cwd));
    let (anchor, above) = match anchor {
        Anchor::Here => here,
        Anchor::OnDrive(letter) if here.0 == Anchor::Drive(letter) => here,
        Anchor::Root if here.0 != Anchor::Here => (here.0, ""),
        _ => (anchor, ""),
    };
    let mut names = Vec::new();
    for name in above.split('/').chain(rest.split('/')) {
        match name {
            "" | "." => {}
            ".." => drop(names.pop()),
            _ => names.push(plain_name(name)),
        }
    }
    anchor.folder() + &names.join(r"\")
}

/// The folder that one of Windows's standard variables names.
pub fn folder_in_variable(name: &str, home: &Path) -> Option<PathBuf> {
    match name {
        "USERPROFILE" => Some(home.to_owned()),
        "APPDATA" => Some(home.join("AppData").join("Roaming")),
        "LOCALAPPDATA" => Some(home.join("AppData").join("Local")),
        "TEMP" | "TMP" => Some(std::env::temp_dir()),
        "WINDIR" | "SYSTEMROOT" | "PROGRAMFILES" | "ProgramData" => std::env::var_os(name).map(PathBuf::from),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_of_a_file_comes_to_one() {
        for spelled in [
            ".env",
            r".\src\..\.env",
            "c:/shop/.env",
            "c:.env",
            r"\shop\.env",
            r"C:\..\shop\\.env",
            r"\\?\C:\shop\.env",
            r"\\.\c:\shop\.env",
            r"\??\C:\shop\.env",
            r"\\LOCALHOST\c$\shop\.env",
            r"\\?\UNC\127.0.0.1\C$\shop\.env",
            ".env. .",
            ".env::$DATA",
            ".env:stream:$DATA",
            r"C:\shop.\.env",
            r"C:\shop::$INDEX_ALLOCATION\.env",
            r"...\..\.env",
        ] {
            assert_eq!(resolve(spelled, r"C:\shop"), r"C:\shop\.env", "{spelled}");
        }
    }

    #[test]
    fn other_drives_and_shares_stay_apart() {
        for (spelled, cwd, expected) in [
            ("d:a", r"C:\shop", r"D:\a"),
            ("//nas/c$/a", r"C:\shop", r"\\nas\c$\a"),
            (r"\\?\UNC\nas\team\..\a", r"C:\shop", r"\\nas\team\a"),
            (r"\a", r"\\nas\team\shop", r"\\nas\team\a"),
            (r"\\?\Volume{1}\a", r"C:\shop", r"\\?\Volume{1}\a"),
            ("//a", r"C:\shop", r"C:\a"),
            ("é:a", r"C:\shop", r"C:\shop\é"),
            ("./...", r"C:\shop", r"C:\shop\..."),
        ] {
            assert_eq!(resolve(spelled, cwd), expected, "{spelled}");
        }
    }

    #[test]
    fn a_shell_names_a_drive_as_a_folder() {
        for path in ["/c/a", "/C/a", "/mnt/c/a", "/cygdrive/c/a"] {
            assert_eq!(from_shell(path).as_deref(), Some("C:/a"), "{path}");
        }
        assert_eq!(from_shell("/d").as_deref(), Some("D:/"));
        for path in ["/", "/cc/a", "//c/a", "c/a", "/1/a", "/mnt/data"] {
            assert_eq!(from_shell(path), None, "{path}");
        }
    }

    #[test]
    fn devices_are_known_by_their_stem() {
        assert_eq!(["NUL", "con.md", "com1", "com10", "console"].map(is_device_name), [true, true, true, false, false]);
    }
}
