//! From the five settings to exactly one complete mode.

use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};

use super::message::is_name;

const FDS: &str = "GLOVE_LOCAL_SERVICE_FDS_V1";
const ALIAS: &str = "GLOVE_GUEST_CHANNEL_SERVICE_ALIAS";
const ENDPOINT: &str = "GLOVE_GUEST_CHANNEL_ENDPOINT";
const ROOT: &str = "GLOVE_GUEST_CHANNEL_ROOT";
pub(super) const OWNER: &str = "GLOVE_GUEST_CHANNEL_OWNER_UID";

/// The size of `sun_path`, less its terminator.
const MAX_ENDPOINT_BYTES: usize = if cfg!(target_os = "linux") { 107 } else { 103 };

/// The values of Glove's variables. One that is set but empty is present, and invalid.
#[derive(Clone, Debug, Default)]
pub struct Settings {
    /// `GLOVE_LOCAL_SERVICE_FDS_V1`.
    pub fds: Option<String>,
    /// `GLOVE_GUEST_CHANNEL_SERVICE_ALIAS`.
    pub alias: Option<String>,
    /// `GLOVE_GUEST_CHANNEL_ENDPOINT`.
    pub endpoint: Option<String>,
    /// `GLOVE_GUEST_CHANNEL_ROOT`.
    pub root: Option<String>,
    /// `GLOVE_GUEST_CHANNEL_OWNER_UID`.
    pub owner_uid: Option<String>,
}

/// How the service is reached.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Mode {
    /// Over this descriptor, which is already connected.
    Inherited(i32),
    /// Over a new connection for each request.
    Legacy(Endpoint),
}

/// A socket's path, spelled canonically and strictly below its root. Nothing on disk has been checked.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Endpoint {
    pub(super) path: PathBuf,
    pub(super) root: PathBuf,
    pub(super) owner: u32,
}

impl Mode {
    /// The mode that `settings` declare, or `None` if they are all absent. An error names the variables at fault.
    pub fn choose(settings: &Settings) -> Result<Option<Self>> {
        let Settings { fds, alias, endpoint, root, owner_uid } = settings;
        match (fds, alias, endpoint, root, owner_uid) {
            (None, None, None, None, None) => Ok(None),
            (Some(map), Some(alias), None, None, None) => Ok(Some(Self::Inherited(descriptor(map, alias)?))),
            (None, None, Some(path), Some(root), Some(owner)) => Ok(Some(Self::Legacy(legacy(path, root, owner)?))),
            _ => {
                let all = [(FDS, fds), (ALIAS, alias), (ENDPOINT, endpoint), (ROOT, root), (OWNER, owner_uid)];
                let set: Vec<_> = all.iter().filter(|(_, value)| value.is_some()).map(|(name, _)| *name).collect();
                bail!(
                    "the settings are mixed or partial (set: {}). Set either {FDS} and {ALIAS}, or {ENDPOINT}, {ROOT} and {OWNER}",
                    set.join(", ")
                )
            }
        }
    }
}

/// A number with no sign, space or leading zero.
fn decimal(text: &str) -> Option<u32> {
    text.parse().ok().filter(|number: &u32| number.to_string() == text)
}

/// Only the spelling that Glove writes is taken, which rules out escapes, repeated keys and fractions at once.
fn descriptor(map: &str, alias: &str) -> Result<i32> {
    ensure!(
        is_name(alias) && !matches!(alias, "." | ".."),
        "{ALIAS} must be 1 to 64 letters, digits, dots, underscores and hyphens"
    );
    let digits = map.strip_prefix(&format!("{{\"{alias}\":")).and_then(|rest| rest.strip_suffix('}'));
    let fd = digits.and_then(decimal).filter(|fd| (3..=1_048_575).contains(fd));
    fd.map(|fd| fd as i32)
        .with_context(|| format!("{FDS} must be exactly {{\"{alias}\":N}}, with no spaces and N from 3 to 1048575"))
}

fn legacy(path: &str, root: &str, owner: &str) -> Result<Endpoint> {
    let is_plain = |part: &str| !matches!(part, "" | "." | "..") && !part.contains('\0');
    for (name, text) in [(ENDPOINT, path), (ROOT, root)] {
        let is_canonical = text.strip_prefix('/').is_some_and(|rest| rest.is_empty() || rest.split('/').all(is_plain));
        ensure!(is_canonical, "{name} must be an absolute path with no `.`, `..`, doubled or trailing slash");
    }
    ensure!(path.len() <= MAX_ENDPOINT_BYTES, "{ENDPOINT} is longer than {MAX_ENDPOINT_BYTES} bytes");
    let owner = decimal(owner).filter(|owner| *owner != u32::MAX);
    let owner = owner.with_context(|| format!("{OWNER} must be a user id in plain decimal"))?;
    let (path, root) = (PathBuf::from(path), PathBuf::from(root));
    ensure!(path.starts_with(&root) && path != root, "{ENDPOINT} must be below {ROOT}");
    Ok(Endpoint { path, root, owner })
}
