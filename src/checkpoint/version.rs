//! How the store spells a path, and what stood at it.

use std::ffi::OsString;
use std::fmt;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use crate::workspace::{Kind, Node, ObjectId};

const KINDS: [(Kind, &str); 6] = [
    (Kind::File, "file"),
    (Kind::Link, "link"),
    (Kind::Folder, "folder"),
    (Kind::Bulk, "bulk"),
    (Kind::Repository, "repository"),
    (Kind::Special, "special"),
];

/// What stood at a path. It is stored as `file 644 <id>`, or with a stamp where the content is unknown.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Version {
    pub kind: Kind,
    pub mode: u32,
    pub id: Option<ObjectId>,
    stamp: Option<i64>,
}

impl Version {
    pub const FOLDER: Self = Self { kind: Kind::Folder, mode: 0o755, id: None, stamp: None };

    pub fn of(node: &Node) -> Self {
        let is_known_by_stamp = node.id.is_none() && (node.has_content() || node.kind == Kind::Bulk);
        // A link's own permissions mean nothing, and cannot be set.
        let mode = if node.kind == Kind::Link { 0o777 } else { node.mode };
        Self { kind: node.kind, mode, id: node.id, stamp: is_known_by_stamp.then_some(node.changed) }
    }

    pub fn is_folder(self) -> bool {
        self.kind == Kind::Folder
    }

    /// Whether it says all that is needed to make it again.
    pub fn is_whole(self) -> bool {
        self.id.is_some() || self.is_folder()
    }

    fn parse(text: &str) -> Option<Self> {
        let mut words = text.split(' ');
        let (kind, mode, content) = (words.next()?, words.next()?, words.next());
        let (kind, mode) = (KINDS.iter().find(|(_, name)| *name == kind)?.0, u32::from_str_radix(mode, 8).ok()?);
        let (id, stamp) = match content.map(|word| (word, word.strip_prefix('@'))) {
            None => (None, None),
            Some((_, Some(stamp))) => (None, Some(stamp.parse().ok()?)),
            Some((id, None)) => (Some(id.parse().ok()?), None),
        };
        Some(Self { kind, mode, id, stamp })
    }
}

impl fmt::Display for Version {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let name = KINDS.iter().find(|(kind, _)| *kind == self.kind).map_or("", |(_, name)| name);
        match (self.id, self.stamp) {
            (Some(id), _) => write!(out, "{name} {:o} {id}", self.mode),
            (None, Some(stamp)) => write!(out, "{name} {:o} @{stamp}", self.mode),
            (None, None) => write!(out, "{name} {:o}", self.mode),
        }
    }
}

impl Serialize for Version {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&self.to_string())
    }
}

impl<'de> Deserialize<'de> for Version {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::parse(&String::deserialize(deserializer)?).ok_or_else(|| de::Error::custom("not a file's version"))
    }
}

/// A path from the project's top, or an absolute one outside it. One that is not UTF-8 is stored as its bytes.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(from = "Spelling", into = "Spelling")]
pub struct Name(pub PathBuf);

impl Name {
    pub fn of(path: &Path, root: &Path) -> Self {
        Self(path.strip_prefix(root).unwrap_or(path).to_owned())
    }

    pub fn shown(&self) -> String {
        self.0.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/")
    }
}

#[derive(Serialize, Deserialize)]
#[serde(untagged)]
enum Spelling {
    Text(String),
    Raw(OsString),
}

impl From<Name> for Spelling {
    fn from(name: Name) -> Self {
        name.0.into_os_string().into_string().map_or_else(Self::Raw, Self::Text)
    }
}

impl From<Spelling> for Name {
    fn from(spelling: Spelling) -> Self {
        Self(match spelling {
            Spelling::Text(text) => text.into(),
            Spelling::Raw(raw) => raw.into(),
        })
    }
}
