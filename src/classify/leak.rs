//! Handing the content of a secret file to another host.

use super::effects::{Access, Effects};
use super::{Category, Finding, irreplaceable};
use crate::files::Spot;
use crate::shell::{Command, Stream, Word};

/// What a folder of credentials holds.
const IN_STORES: &[&str] = &["id_rsa", "credentials", "config", "config.json"];
/// Programs that pick one value out of a file, as for a login.
const PICKERS: &[&str] = &["grep", "egrep", "rg", "sed", "awk", "jq", "yq", "cut"];

fn holds_a_secret(spot: &Spot, effects: &Effects) -> bool {
    let site = effects.site;
    match spot.path() {
        Some(path) => {
            irreplaceable::is_private(path, site)
                || IN_STORES.iter().any(|name| site.secrets.contains(&path.join(name)))
        }
        None => site.may_be_secret(spot, false) || irreplaceable::is_private(&spot.spelled(), site),
    }
}

fn leaks(what: &str, effects: &mut Effects) {
    effects.does(Category::Deploy, format!("sends the secrets in {what} to another host"));
}

/// The secret file that `finding` prints in some form.
fn secret_read_by<'f>(finding: &'f Finding, effects: &Effects) -> Option<&'f str> {
    if matches!(&finding.command.words[..], [name] if matches!(&*name.text, "env" | "printenv")) {
        return Some("the environment");
    }
    let mut read = finding.touches.iter().filter(|touch| matches!(touch.access, Access::Read | Access::Show));
    let secret = read.find(|touch| touch.is_secret || touch.spots.iter().any(|spot| holds_a_secret(spot, effects)));
    secret.filter(|_| finding.command.host.is_none()).map(|touch| &*touch.word.text)
}

/// `command` sends `file`, or for `-` its standard input.
pub fn sends_file(command: &Command, file: &Word, effects: &mut Effects) {
    if matches!(&*file.text, "-" | "/dev/stdin") {
        return sends_input(command, effects);
    }
    let spots = file.spots(&effects.folders(command));
    if spots.iter().any(|spot| holds_a_secret(spot, effects) || holds_a_secret(&spot.real(), effects)) {
        return leaks(&file.text, effects);
    }
    // `tar czf a.tgz .env && scp a.tgz host:`
    let made_it = |earlier: &&Finding| earlier.touches.iter().any(|touch| touch.access.writes() && touch.word == *file);
    if let Some(secret) = effects.recent().filter(made_it).find_map(|earlier| secret_read_by(earlier, effects)) {
        leaks(secret, effects);
    }
    sends_text(file, effects);
}

/// `command` sends its standard input.
pub fn sends_input(command: &Command, effects: &mut Effects) {
    if let Some(secret) = effects.upstream(command).find_map(|earlier| secret_read_by(earlier, effects)) {
        return leaks(secret, effects);
    }
    match &command.input {
        Stream::File(file) if !matches!(&*file.text, "-" | "/dev/stdin") => sends_file(command, file, effects),
        Stream::Text(text) => sends_text(text, effects),
        _ => {}
    }
}

/// A command sends `text`, in which a substitution may have printed a whole file.
pub fn sends_text(text: &Word, effects: &mut Effects) {
    if !text.is_computed() {
        return;
    }
    // `content=$(cat .env)` and then `$content`
    let assignments = effects.recent().flat_map(|earlier| &earlier.command.assignments);
    let is_used = |name: &str| text.text.contains(&format!("${name}")) || text.text.contains(&format!("${{{name}}}"));
    let values = assignments.filter(|(name, _)| is_used(name)).map(|(_, value)| value);
    let is_whole = |code: &&str| !code.split([' ', '(', '|', '`']).any(|word| PICKERS.contains(&word));
    let codes: Vec<&str> = values.chain([text]).map(|value| &*value.text).filter(is_whole).collect();
    let is_named = |secret: &&str| codes.iter().any(|code| code.contains(secret.rsplit('/').next().unwrap_or(secret)));
    let printers = effects.recent().filter(|earlier| earlier.command.is_piped);
    if let Some(secret) = printers.filter_map(|earlier| secret_read_by(earlier, effects)).find(is_named) {
        leaks(secret, effects);
    }
}
