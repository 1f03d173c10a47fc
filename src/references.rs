//! Which of a package's files its mounts publish.

use std::path::Path;

use crate::files::{Limits, Refusal, RelativePath, Root};

const LIMITS: Limits = Limits { bytes: 50 << 10, lines: 2000 };

/// A folder that a package publishes.
#[derive(Clone, Debug)]
pub struct Mount {
    /// What its public paths start with.
    pub prefix: String,
    /// Where it is in the package.
    pub directory: String,
    /// The endings of the files that it publishes.
    pub extensions: Vec<String>,
}

/// A published file.
#[derive(Clone, Debug)]
pub struct Reference {
    /// Its public path, normalised.
    pub path: String,
    /// The prefix of its mount.
    pub mount: String,
    /// Its content.
    pub text: String,
}

/// Reads the file that the package at `root` publishes as `path`. Of nested mounts, the innermost decides.
pub fn read(root: &Path, mounts: &[Mount], path: &str) -> Result<Reference, Refusal> {
    let path = RelativePath::parse(path)?;
    if path.as_str().is_empty() {
        return Err(Refusal::new("malformed", "The path is empty."));
    }
    let (mount, rest) = publisher(mounts, &path)?;
    // The mount is the root, so that a link in it cannot lead to the package's private files either.
    let folder = Root::open(root)?.folder(&RelativePath::parse(&mount.directory)?)?;
    Ok(Reference { text: folder.read(&rest, LIMITS)?, path: path.as_str().to_owned(), mount: mount.prefix.clone() })
}

/// The mount that publishes `path`, and the path within it. The disk has no say, so a refusal tells nothing of it.
fn publisher<'a>(mounts: &'a [Mount], path: &RelativePath) -> Result<(&'a Mount, RelativePath), Refusal> {
    let mut covering = Vec::new();
    for mount in mounts {
        covering.extend(path.under(&RelativePath::parse(&mount.prefix)?).map(|rest| (mount, rest)));
    }
    let shortest = covering.iter().map(|(_, rest)| rest.as_str().len()).min();
    let mut publishers = covering.into_iter().filter(|(mount, rest)| {
        let rest = rest.as_str();
        Some(rest.len()) == shortest && mount.extensions.iter().any(|extension| rest.ends_with(extension))
    });
    let first = publishers.next().ok_or_else(|| Refusal::new("private", "The package does not publish that path."))?;
    if publishers.any(|(other, _)| other.directory != first.0.directory) {
        return Err(Refusal::new("ambiguous", "The package publishes two folders under that path."));
    }
    Ok(first)
}
