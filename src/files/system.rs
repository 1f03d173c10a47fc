//! What each operating system makes of a path, and which folders are its own.

use std::borrow::Cow;
use std::path::Path;

use super::case::fold;
use super::windows::{self, Anchor};

const UNIX_FOLDERS: &[&str] =
    &["bin", "boot", "etc", "lib", "lib64", "opt", "proc", "sbin", "srv", "sys", "usr", "var"];
const MACOS_FOLDERS: &[&str] = &["applications", "library", "system"];
const WINDOWS_FOLDERS: &[&str] = &[
    "windows",
    "program files",
    "program files (x86)",
    "programdata",
    "boot",
    "recovery",
    "system volume information",
];
/// The temp folders that lie in them.
const TEMP_FOLDERS: &[(&str, &str)] = &[("var", "tmp"), ("var", "folders"), ("windows", "temp")];

/// A family of rules for paths. It is a value, so that each family is tested on every system.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum System {
    /// Linux, and any other Unix.
    Linux,
    /// macOS.
    MacOs,
    /// Windows.
    Windows,
}

/// What a path is to the operating system.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// `/`, or a whole drive.
    Root,
    /// One of its top folders, such as `/etc` or `C:\Windows`.
    Folder,
    /// Something in one of those.
    Content,
}

impl System {
    /// The one that this runs on.
    pub const THIS: Self = match () {
        _ if cfg!(windows) => Self::Windows,
        _ if cfg!(target_os = "macos") => Self::MacOs,
        _ => Self::Linux,
    };

    /// Whether its usual file system matches names in any case.
    pub const fn ignores_case(self) -> bool {
        !matches!(self, Self::Linux)
    }

    /// An absolute path or glob in the form in which it is compared: with forward slashes, without the system's
    /// other names for a folder, and folded where case is ignored. It is not for opening.
    pub fn key(self, path: &str) -> Cow<'_, str> {
        match self {
            Self::Linux => path.into(),
            Self::MacOs => {
                let folded = fold(path);
                let path = without_folder(&folded, "/system/volumes/data").unwrap_or(&folded);
                let is_linked =
                    |rest: &&str| ["/etc", "/tmp", "/var"].iter().any(|it| without_folder(rest, it).is_some());
                without_folder(path, "/private").filter(is_linked).unwrap_or(path).to_owned().into()
            }
            Self::Windows => {
                let path = path.replace('\\', "/");
                let (anchor, rest) = windows::split(&path);
                fold(&(anchor.folder().replace('\\', "/") + rest.trim_start_matches('/'))).into_owned().into()
            }
        }
    }

    /// What the absolute `path` is to the system, if it is the system's at all.
    pub fn role(self, path: &Path) -> Option<Role> {
        let text = path.to_string_lossy();
        // A command may be meant for another machine, and Git Bash has Unix's folders too.
        let key = if self == Self::Windows { self } else { Self::MacOs }.key(&text);
        // Off Windows, PowerShell's `C:\` is followed as `/C:/`.
        let key = key.strip_prefix('/').filter(|rest| rest.get(1..2) == Some(":")).unwrap_or(&key);
        let (folders, rest): (&[&[&str]], _) = match windows::split(key) {
            (Anchor::Drive(_) | Anchor::OnDrive(_), rest) => (&[WINDOWS_FOLDERS], rest),
            (Anchor::Root, rest) if self == Self::Windows => (&[UNIX_FOLDERS, MACOS_FOLDERS, WINDOWS_FOLDERS], rest),
            (Anchor::Root, rest) => (&[UNIX_FOLDERS, MACOS_FOLDERS], rest),
            _ => return None,
        };
        let mut names = rest.split('/').filter(|name| !name.is_empty());
        let Some(top) = names.next() else { return Some(Role::Root) };
        folders.iter().find(|folders| folders.contains(&top))?;
        match names.next() {
            None => Some(Role::Folder),
            Some(name) => (!TEMP_FOLDERS.contains(&(top, name))).then_some(Role::Content),
        }
    }
}

fn without_folder<'a>(path: &'a str, folder: &str) -> Option<&'a str> {
    path.strip_prefix(folder).filter(|rest| rest.is_empty() || rest.starts_with('/'))
}

#[cfg(test)]
mod tests {
    use super::Role::*;
    use super::System::*;
    use super::*;

    #[test]
    fn each_system_knows_its_own_folders() {
        for (system, path, role) in [
            (Linux, "/", Some(Root)),
            (Linux, "/etc", Some(Folder)),
            (Linux, "/usr/bin/env", Some(Content)),
            (Linux, "/var/tmp/a", None),
            (Linux, "/etcetera", None),
            (Linux, "/windows/a", None),
            (MacOs, "/private/etc", Some(Folder)),
            (MacOs, "/private/var/db", Some(Content)),
            (MacOs, "/LIBRARY/Fonts", Some(Content)),
            (MacOs, "/private/var/folders/ab/T/a", None),
            (MacOs, "/private/tmp/a", None),
            (MacOs, "/System/Volumes/Data/Users/me/a", None),
            (Windows, r"D:\", Some(Root)),
            (Windows, r"c:\WINDOWS", Some(Folder)),
            (Windows, r"\\?\C:\Program Files (x86)\a", Some(Content)),
            (Windows, r"\usr\bin", Some(Content)),
            (Windows, r"C:\Windows\Temp\a", None),
            (Windows, r"C:\bin\a", None),
            (Windows, r"\\nas\team\windows", None),
        ] {
            assert_eq!(system.role(Path::new(path)), role, "{system:?} {path}");
        }
    }
}
