//! Taking secret files' lines out of the results of Pi's `grep`.

use std::collections::HashMap;
use std::path::Path;

use crate::policy::Secrets;

/// Said whether or not a secret matched, since a count of hidden lines would confirm a guess at its value.
const NOTHING: &str = "No matches found (secret files are not searched in this mode)";
const NO_MATCHES: &str = "No matches found";
const UNREADABLE: &str = "[Lines that could not be traced to a file were withheld, since they may hold secrets]";

/// Keeps only the lines that are known to come from an ordinary file under `root`.
pub fn filter(output: &str, root: &Path, secrets: &Secrets) -> String {
    let (matches, notice) = match output.rsplit_once("\n\n") {
        Some((matches, notice)) if is_notice(notice) => (matches, Some(notice)),
        _ => (output, None),
    };
    let is_folder = root.is_dir();
    let mut seen = HashMap::new();
    let mut is_secret = |name| {
        *seen.entry(name).or_insert_with(|| {
            let file = if is_folder { root.join(name) } else { root.with_file_name(name) };
            file.is_file().then(|| secrets.holds(&file))
        })
    };
    let (mut kept, mut has_strays) = (Vec::new(), false);
    for line in matches.split('\n').filter(|line| !line.is_empty() && *line != NO_MATCHES) {
        match file_names(line).filter_map(&mut is_secret).max() {
            Some(false) => kept.push(line),
            Some(true) => {}
            None => has_strays = true,
        }
    }
    let notices = notice.into_iter().chain(has_strays.then_some(UNREADABLE));
    let shown = if kept.is_empty() { NOTHING.to_owned() } else { kept.join("\n") };
    notices.fold(shown, |shown, notice| format!("{shown}\n\n{notice}"))
}

fn is_notice(text: &str) -> bool {
    text.starts_with('[') && text.ends_with(']') && !text.contains('\n') && file_names(text).next().is_none()
}

/// A line is `name:12: text` or `name-12- text`. Both parts may hold such a separator, so every reading is given.
fn file_names(line: &str) -> impl Iterator<Item = &str> {
    line.match_indices([':', '-']).filter_map(|(at, mark)| {
        let rest = &line[at + 1..];
        let after = rest.trim_start_matches(|character: char| character.is_ascii_digit());
        (after.len() < rest.len() && after.strip_prefix(mark)?.starts_with(' ')).then(|| &line[..at])
    })
}
