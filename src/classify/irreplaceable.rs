//! One file whose loss is worth a question: a secret, a key, a state file or a database that git does not track.

use std::path::Path;

use super::disposable::is_test_name;
use super::effects::{Access, Effects};
use super::{Finding, Site, Touch, loss, program_name};
use crate::files::Spot;
use crate::shell::Command;

const KEY_ENDINGS: &[&str] = &["key", "p8", "p12", "pfx", "ppk", "jks", "keystore", "kdbx", "keychain-db"];
const SECRET_ENDINGS: &[&str] = &["env", "tfvars"];
#[rustfmt::skip]
const SECRET_NAMES: &[&str] = &[
    ".envrc", ".dev.vars", ".vault_pass", ".vault-token", "kubeconfig", "credentials", "credentials.json", "secrets.json",
    "secrets.yml", "secrets.yaml", "secrets.toml", "id_rsa", "id_dsa", "id_ecdsa", "id_ed25519", "wallet.dat",
];
const DATABASE_ENDINGS: &[&str] = &["db", "db3", "sqlite", "sqlite3", "duckdb", "mdb", "accdb", "rdb", "aof", "realm"];
/// Parts of a name which say that the file holds nothing private.
const SAMPLES: &[&str] = &["example", "sample", "template"];
const COPIERS: &[&str] = &["cp", "mv", "rsync", "copy-item", "move-item", "rename-item"];

/// Whether the file at `path` holds a secret or a private key, by the policy or by its name.
pub fn is_private(path: &Path, site: &Site) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_ascii_lowercase();
    let ending = name.rsplit_once('.').map_or("", |(_, ending)| ending);
    let is_named = KEY_ENDINGS.contains(&ending)
        || SECRET_ENDINGS.contains(&ending)
        || SECRET_NAMES.contains(&&*name)
        || name.contains(".tfstate") && !name.contains(".lock")
        || (ending == "pem" && (name.contains("key") || name.contains("priv")))
        || (ending == "json" && name.replace(['-', '_'], "").contains("serviceaccount"));
    (is_named && !SAMPLES.iter().any(|sample| name.contains(sample))) || site.secrets.contains(path)
}

/// What the file is, if it cannot be made again.
fn kind(path: &Path, site: &Site) -> Option<&'static str> {
    let name = path.file_name()?.to_string_lossy().to_ascii_lowercase();
    let (stem, ending) = name.rsplit_once('.').unwrap_or_default();
    if DATABASE_ENDINGS.contains(&ending.trim_end_matches("-wal")) {
        (!is_test_name(stem)).then_some("a database")
    } else if name.contains(".tfstate") && !name.contains(".lock") {
        Some("the state of live infrastructure")
    } else {
        (ending == "pem" || is_private(path, site)).then_some("a secret or a key")
    }
}

/// What `touch` loses, if it deletes or replaces such a file.
pub fn loss(touch: &Touch, spots: &[Spot], command: &Command, effects: &Effects) -> Option<String> {
    let verb = match touch.access {
        Access::Delete | Access::DeleteTree => "deletes",
        Access::Overwrite | Access::Redirect => "overwrites",
        _ => return None,
    };
    let (site, name) = (effects.site, &touch.word.text);
    if touch.is_temp || command.missing.as_deref() == Some(name) {
        return None;
    }
    // On another machine, the name is all that can be seen.
    if command.host.is_some() {
        let kind = kind(Path::new(name), site).filter(|_| command.is_on_another_machine())?;
        return Some(format!("{verb} {name}, {kind} on another host"));
    }
    spots.iter().find_map(|spot| {
        let path = spot.path()?;
        let kind = kind(path, site)?;
        let is_lost = path.symlink_metadata().is_ok_and(|file| file.is_file() && file.len() > 0)
            && !loss::is_regenerable(spot, false, site)
            && !effects.recent().any(|earlier| keeps_a_copy(earlier, spot))
            && !loss::is_tracked(spot, site, effects.budget);
        is_lost.then(|| format!("{verb} {name}, {kind} that git does not track"))
    })
}

/// Whether `finding` copies or moves the file at `spot` to somewhere else.
fn keeps_a_copy(finding: &Finding, spot: &Spot) -> bool {
    let is_source = |touch: &Touch| matches!(touch.access, Access::Read | Access::Alter) && touch.real.contains(spot);
    COPIERS.contains(&&*program_name(&finding.command)) && finding.touches.iter().any(is_source)
}
