//! The secrets outside the project that a confined command may not read.

use std::path::{Path, PathBuf};

use nix::unistd::{AccessFlags, access};

use super::search::search;
use crate::files::real_path;
use crate::policy::Secrets;
use crate::policy::reach::CHECKPOINTS;
use crate::policy::sensitive::STORES;

/// Variables that move one of the home's folders, and the stores in it.
const MOVED_BY: &[(&str, &str)] = &[
    ("XDG_CONFIG_HOME", ".config"),
    ("XDG_DATA_HOME", ".local/share"),
    ("XDG_CACHE_HOME", ".cache"),
    ("CARGO_HOME", ".cargo"),
    ("CLAUDE_CONFIG_DIR", ".claude"),
    ("CODEX_HOME", ".codex"),
    ("COMPOSER_HOME", ".composer"),
    ("DOCKER_CONFIG", ".docker"),
    ("GH_CONFIG_DIR", ".config/gh"),
    ("HF_HOME", ".cache/huggingface"),
];
/// Variables that name a whole store, or a list of them.
const NAMED_BY: &[&str] = &[
    "AWS_SHARED_CREDENTIALS_FILE",
    "AWS_WEB_IDENTITY_TOKEN_FILE",
    "AZURE_CONFIG_DIR",
    "CLOUDSDK_CONFIG",
    "GNUPGHOME",
    "GOOGLE_APPLICATION_CREDENTIALS",
    "HISTFILE",
    "KUBECONFIG",
    "NETRC",
    "PASSWORD_STORE_DIR",
    "PGPASSFILE",
    "PI_CODING_AGENT_SESSION_DIR",
    "XAUTHORITY",
];
/// What in Pi's own folder can hold a key. Sessions hold whatever an earlier command printed.
const IN_AGENT_DIR: &[&str] =
    &["auth.json", "models.json", "mcp.json", "mcp-auth.json", "oauth.json", "research.json", "sessions", CHECKPOINTS];
const ON_THE_SYSTEM: &[&str] = &["/etc/shadow", "/etc/gshadow", "/etc/ssl/private", "/run/secrets"];

/// The stores that the variables of `env` have put elsewhere.
fn moved_stores(env: &[(String, String)]) -> Vec<PathBuf> {
    let mut found = Vec::new();
    for (name, value) in env {
        if NAMED_BY.contains(&name.as_str()) {
            found.extend(std::env::split_paths(value));
        } else if let Some((_, folder)) = MOVED_BY.iter().find(|(variable, _)| variable == name) {
            let below = STORES.iter().filter_map(|store| Path::new(store).strip_prefix(folder).ok());
            found.extend(below.map(|rest| Path::new(value).join(rest)));
        }
    }
    found
}

impl Secrets<'_> {
    /// The credential stores that exist, and the policy's secrets that are named from the home or the root.
    pub fn outside_project(&self, agent_dir: &Path, env: &[(String, String)]) -> Vec<PathBuf> {
        let places = &self.books[0].site.places;
        let home = &places.home;
        let mut found: Vec<_> = STORES.iter().chain(ON_THE_SYSTEM).map(|store| home.join(store)).collect();
        found.extend(IN_AGENT_DIR.iter().flat_map(|name| [agent_dir.join(name), home.join(".pi/agent").join(name)]));
        let moved = moved_stores(env).into_iter().map(|store| real_path(&places.cwd.join(store)));
        // A folder that holds the home or the work holds far more than credentials.
        found.extend(moved.filter(|store| !home.starts_with(store) && !places.cwd.starts_with(store)));
        for glob in self.books.iter().flat_map(|book| book.settings.texts("filePolicy.secrets")) {
            let Some((top, rest)) = (glob.strip_prefix("~/").map(|rest| (&**home, rest)))
                .or_else(|| Some((Path::new("/"), glob.strip_prefix('/')?)))
            else {
                continue;
            };
            let parts: Vec<_> = rest.trim_end_matches('/').split('/').collect();
            let plain = parts.iter().take_while(|part| !part.contains(['*', '?', '[', '{', '\\'])).count();
            let base = top.join(parts[..plain].join("/"));
            let depth = if rest.contains("**") || rest.ends_with('/') { usize::MAX } else { parts.len() - plain };
            let mut matches = Vec::new();
            let walked = (plain < parts.len() && parts[plain..] != ["**"]).then(|| {
                search(&base, |path, kind| {
                    matches.extend((!kind.is_dir() && self.names(path)).then(|| path.to_owned()));
                    path.components().count() - base.components().count() < depth
                })
            });
            // All of it, if it is named whole or is too large to search.
            found.extend(if matches!(walked, Some(Ok(_))) { matches } else { vec![base] });
        }
        // What the user cannot open needs no hole, and each hole costs a grant for everything beside it.
        found.retain(|path| access(path, AccessFlags::R_OK).or_else(|_| access(path, AccessFlags::X_OK)).is_ok());
        found.iter().map(|path| real_path(path)).collect()
    }
}
