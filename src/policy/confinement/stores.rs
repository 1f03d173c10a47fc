//! The secrets outside the project that a confined command may not read.

use std::path::{Path, PathBuf};

use super::walk::walk;
use crate::policy::Secrets;

/// The usual credential stores, from the home.
const STORES: &[&str] = &[
    ".ssh",
    ".gnupg",
    ".aws",
    ".azure",
    ".kube",
    ".oci",
    ".password-store",
    ".vault-token",
    ".my.cnf",
    ".bash_history",
    ".zsh_history",
    ".psql_history",
    ".mozilla",
    ".claude.json",
    ".claude/.credentials.json",
    ".codex/auth.json",
    ".gemini/oauth_creds.json",
    ".cargo/credentials",
    ".cargo/credentials.toml",
    ".gem/credentials",
    ".composer/auth.json",
    ".terraform.d/credentials.tfrc.json",
    ".cache/huggingface/token",
    ".config/composer/auth.json",
    ".config/containers/auth.json",
    ".config/git/credentials",
    ".config/gcloud",
    ".config/github-copilot",
    ".config/glab-cli",
    ".config/op",
    ".config/rclone",
    ".config/google-chrome",
    ".config/chromium",
    ".local/share/keyrings",
];
/// What in Pi's own folder can hold a key. Sessions hold whatever an earlier command printed.
const IN_AGENT_DIR: &[&str] =
    &["auth.json", "models.json", "mcp.json", "mcp-auth.json", "oauth.json", "research.json", "sessions"];
const ON_THE_SYSTEM: &[&str] = &["/etc/shadow", "/etc/gshadow", "/etc/ssl/private", "/run/secrets"];

impl Secrets<'_> {
    /// The credential stores that exist, and the policy's secrets that are named from the home or the root.
    pub fn outside_project(&self, agent_dir: &Path) -> Vec<PathBuf> {
        let home = &self.books[0].site.places.home;
        let mut found: Vec<_> = STORES.iter().chain(ON_THE_SYSTEM).map(|store| home.join(store)).collect();
        found.extend(IN_AGENT_DIR.iter().flat_map(|name| [agent_dir.join(name), home.join(".pi/agent").join(name)]));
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
                walk(&base, |path, kind, _| {
                    matches.extend((!kind.is_dir() && self.names(path)).then(|| path.to_owned()));
                    path.components().count() - base.components().count() < depth
                })
            });
            // All of it, if it is named whole or is too large to search.
            found.extend(if matches!(walked, Some(Ok(_))) { matches } else { vec![base] });
        }
        found.retain(|path| path.exists());
        found
    }
}
