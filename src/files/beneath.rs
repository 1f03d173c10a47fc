//! Reading a text file that must lie beneath a folder, however the tree changes meanwhile.

use std::fs::File;
use std::io::{self, Read, Seek};
use std::path::Path;

use cap_std::fs::{Dir, OpenOptions};

use super::{Stamp, System, path_under, windows};

const MAX_PATH_BYTES: usize = 1024;

/// The most that a file may hold. A larger one is refused whole.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// Its size on disk.
    pub bytes: u64,
    /// Its lines. A final line break does not start another.
    pub lines: u64,
}

/// Why a file was not read.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Refusal {
    /// The kind of failure. These names are public, and stay as they are.
    pub code: &'static str,
    /// A sentence that names no folder on disk.
    pub reason: String,
}

impl Refusal {
    /// A refusal of the kind `code`.
    pub fn new(code: &'static str, reason: impl Into<String>) -> Self {
        Self { code, reason: reason.into() }
    }
}

impl From<io::Error> for Refusal {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::NotFound | io::ErrorKind::NotADirectory => Self::new("missing", "There is no such file."),
            // cap-std's own error, as opposed to the system's.
            io::ErrorKind::PermissionDenied if error.raw_os_error().is_none() => {
                Self::new("escaping", "A link on that path leads out of the folder.")
            }
            kind => Self::new("missing", format!("The file cannot be read: {kind}.")),
        }
    }
}

/// A relative POSIX path without `.`, `..` or empty parts. It is empty if it names the folder itself.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct RelativePath(String);

impl RelativePath {
    /// Normalises `text`. `..` is refused wherever it stands, since after a link it would not undo the part before it.
    pub fn parse(text: &str) -> Result<Self, Refusal> {
        if text.len() > MAX_PATH_BYTES {
            return Err(Refusal::new("malformed", format!("A path can have {MAX_PATH_BYTES} bytes at most.")));
        }
        // On Windows, these would name a drive, a stream or another separator.
        if text.contains(|character: char| character.is_control() || matches!(character, '\\' | ':')) {
            return Err(Refusal::new("malformed", "A path cannot hold a backslash, a colon or a control character."));
        }
        let parts: Vec<&str> = text.split('/').filter(|part| !matches!(*part, "" | ".")).collect();
        if text.starts_with('/') || parts.contains(&"..") {
            return Err(Refusal::new("escaping", "A path must be relative, and cannot hold `..`."));
        }
        if System::THIS == System::Windows && parts.iter().any(|part| windows::plain_name(part) != *part) {
            return Err(Refusal::new("malformed", "A name cannot end with a dot or a space."));
        }
        Ok(Self(parts.join("/")))
    }

    /// The path as text.
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// What follows the whole parts of `folder`, if this path lies under it.
    pub fn under(&self, folder: &Self) -> Option<Self> {
        let rest = path_under(Path::new(&self.0), Path::new(&folder.0))?.to_str()?;
        (!rest.is_empty()).then(|| Self(rest.to_owned()))
    }
}

/// An open folder. Lookups start from its handle and cannot leave it: by `openat2` on Linux, part by part elsewhere.
pub struct Root(Dir);

impl Root {
    /// Opens the folder at `path`, which may itself be reached through links.
    pub fn open(path: &Path) -> Result<Self, Refusal> {
        Ok(Self(Dir::open_ambient_dir(path, cap_std::ambient_authority())?))
    }

    /// The folder at `path` beneath this one.
    pub fn folder(self, path: &RelativePath) -> Result<Self, Refusal> {
        if path.0.is_empty() { Ok(self) } else { Ok(Self(self.0.open_dir(&path.0)?)) }
    }

    /// The text of the regular file at `path`. A byte-order mark is honoured and dropped.
    pub fn read(&self, path: &RelativePath, limits: Limits) -> Result<String, Refusal> {
        let mut options = OpenOptions::new();
        #[cfg(unix)]
        cap_std::fs::OpenOptionsExt::custom_flags(&mut options, super::read::WITHOUT_WAITING);
        let bytes = steady_bytes(&self.0.open_with(&path.0, options.read(true))?.into_std(), limits.bytes)?;
        let (text, _, malformed) = encoding_rs::UTF_8.decode(&bytes);
        if malformed || text.contains('\0') {
            return Err(Refusal::new("malformed", "The file is not UTF-8 text."));
        }
        if text.lines().count() as u64 > limits.lines {
            return Err(Refusal::new("oversized", format!("The file has more than {} lines.", limits.lines)));
        }
        Ok(text.into_owned())
    }
}

/// The whole of `file`, if it is small enough and holds still.
fn steady_bytes(mut file: &File, max_bytes: u64) -> Result<Vec<u8>, Refusal> {
    let metadata = file.metadata()?;
    let (size, stamp) = (metadata.len(), Stamp::from(&metadata));
    if !metadata.is_file() {
        return Err(Refusal::new("missing", "That is not a regular file."));
    }
    if size > max_bytes {
        return Err(Refusal::new("oversized", format!("The file has more than {max_bytes} bytes.")));
    }
    let read = |file: &File| {
        let mut bytes = Vec::with_capacity(size as usize);
        file.take(size).read_to_end(&mut bytes).map(|_| bytes)
    };
    let bytes = read(file)?;
    // A write in the same tick of the clock as the one before leaves the stamp as it was.
    let differs = stamp.is_fresh() && file.rewind().and_then(|()| read(file))? != bytes;
    if differs || bytes.len() as u64 != size || Stamp::from(&file.metadata()?) != stamp {
        return Err(Refusal::new("changed", "The file changed while it was read. Try again."));
    }
    Ok(bytes)
}
