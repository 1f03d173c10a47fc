//! Files that look secret, whether or not the policy lists them. Belay never shows one, or asks the model to read one.

use std::path::Path;

use super::Secrets;
use crate::files::wildcard;

/// The usual credential stores, from the home.
pub const STORES: &[&str] = &[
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
    ".local/share/fish/fish_history",
    ".docker/config.json",
    ".config/gh/hosts.yml",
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
    ".local/share/kwalletd",
    ".local/share/uv/credentials",
    ".config/BraveSoftware",
    ".config/microsoft-edge",
    ".config/doctl",
    ".config/hcloud",
    ".config/hub",
    ".config/netlify",
    ".config/pypoetry/auth.toml",
    ".config/sops",
    ".config/stripe",
    ".config/.wrangler/config",
    ".config/configstore/firebase-tools.json",
    ".local/share/com.vercel.cli",
    ".fly/config.yml",
    ".pulumi/credentials.json",
    ".databrickscfg",
    ".s3cfg",
    ".boto",
    ".sentryclirc",
    ".Xauthority",
    "snap/firefox",
    "Library/Keychains",
    "Library/Cookies",
    "Library/Application Support/Firefox",
    "Library/Application Support/Google/Chrome",
];
const NAMES: &str = ".env .env.* *.env .envrc .dev.vars id_rsa* id_dsa* id_ecdsa* id_ed25519* *.pem *.key *.p12 *.pfx *.jks \
                     *.keystore *.tfstate *.tfstate.* credentials credentials.json secrets.json secrets.y*ml secrets.toml \
                     .netrc .npmrc .pypirc .pgpass .git-credentials";
/// The end of a private key's first line, as it stands in a file or in a JSON string.
const KEY_HEADS: &[&str] =
    &["PRIVATE KEY-----\n", "PRIVATE KEY-----\r", "PRIVATE KEY-----\\n", "PRIVATE KEY BLOCK-----"];
const HARMLESS_ENDINGS: &[&str] = &["pub", "example", "sample", "template", "dist"];

impl Secrets<'_> {
    /// Whether the file at `path`, which starts with `content`, is a secret or looks like one.
    pub fn is_sensitive(&self, path: &Path, content: &[u8]) -> bool {
        let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
        let is_harmless = name.split('.').skip(1).any(|ending| HARMLESS_ENDINGS.contains(&ending));
        let in_home = path.strip_prefix(&self.books[0].site.places.home);
        let text = String::from_utf8_lossy(content);
        self.holds(path)
            || (!is_harmless && NAMES.split(' ').any(|pattern| wildcard::matches(pattern, &name)))
            || in_home.is_ok_and(|path| STORES.iter().any(|store| path.starts_with(store)))
            || KEY_HEADS.iter().any(|head| text.contains(head))
    }
}
