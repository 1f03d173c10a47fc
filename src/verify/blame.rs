//! Which tests and cases a run's failures may have been, from the names that its runner printed.

use std::collections::HashSet;
use std::path::Path;

use super::cases::Case;
use super::examples::{DOC_TEST, MODULE};
use super::ledger::Run;
use super::outline::TableInUse;
use super::tokens::is_letter;

/// A value of fewer letters may be in another test's name by chance.
const TELLING_LETTERS: usize = 3;

impl Run {
    /// Whether the test `name` of `file` was among its failures. If its output does not say which were, any may have been.
    pub(super) fn may_have_failed_at(&self, name: &str, file: &Path) -> bool {
        let names = |line: &String| match name.strip_suffix(DOC_TEST) {
            Some(item) => is_in(line, file) && (item == MODULE || after(line, item).is_some()),
            None => after(line, name).is_some() || fails_as_a_whole(line, file),
        };
        self.failed_tests.as_ref().is_none_or(|lines| lines.iter().any(names))
    }

    /// The places of the cases of a table in `file` that may have been among its failures.
    pub(super) fn suspects(&self, TableInUse { table, owners, .. }: &TableInUse, file: &Path) -> HashSet<usize> {
        let all = || (0..table.cases.len()).collect();
        let Some(lines) = self.failed_tests.as_ref().filter(|it| !it.iter().any(|it| fails_as_a_whole(it, file)))
        else {
            return all();
        };
        let keys: Vec<Vec<String>> = table.cases.iter().map(keys_of).collect();
        let (mut suspects, mut has_owner_failed) = (HashSet::new(), false);
        for title in lines.iter().map(|line| title_in(line)) {
            let own = owners.iter().find_map(|owner| after(title, owner));
            if own.is_none() && !owners.is_empty() {
                continue;
            }
            let label = plain(own.unwrap_or(title));
            let scores: Vec<_> = keys.iter().map(|keys| mention(&label, keys)).collect();
            let (most, is_whole) = scores.iter().copied().max().unwrap_or_default();
            has_owner_failed |= own.is_some();
            // A label such as pytest's `data0` fits no case in particular.
            if own.is_some() && !is_whole && 2 * most < letters(&label) {
                return all();
            }
            let least = if own.is_some() || table.sites.is_empty() { 1 } else { TELLING_LETTERS };
            suspects.extend((0..scores.len()).filter(|at| most >= least && scores[*at] == (most, is_whole)));
        }
        if has_owner_failed && suspects.is_empty() { all() } else { suspects }
    }
}

fn is_in(line: &str, file: &Path) -> bool {
    line.contains(&*file.file_name().unwrap_or_default().to_string_lossy())
}

/// A file that cannot be loaded fails as a whole.
fn fails_as_a_whole(line: &str, file: &Path) -> bool {
    is_in(line, file) && !["::", " > ", " (line "].iter().any(|sign| line.contains(sign))
}

/// What follows the test `name` in `line`, if it is there.
fn after<'a>(line: &'a str, name: &str) -> Option<&'a str> {
    // A title may be a template, of which only the start is printed as it stands.
    let name = name.split(['$', '%']).next().unwrap_or(name).trim_end();
    if name.is_empty() {
        return Some(line);
    }
    let mut places = line.match_indices(name).map(|(at, _)| (&line[..at], &line[at + name.len()..]));
    places.find(|(before, rest)| !before.ends_with(is_letter) && !rest.starts_with(is_letter)).map(|(_, rest)| rest)
}

/// `line` without the number, the time and the message that runners put around a test's name.
fn title_in(line: &str) -> &str {
    let line = line.strip_prefix("not ok ").and_then(|it| it.split_once(' ')).map_or(line, |(_, title)| title);
    let line = line.trim_end_matches(" ... FAILED").trim_end_matches(" stdout ----");
    let is_pytests = line.starts_with("FAILED ") || line.starts_with("ERROR ");
    let message = if line.split(' ').nth(1).is_some_and(|id| id.contains('[')) { "] - " } else { " - " };
    let line = line.split_once(message).filter(|_| is_pytests).map_or(line, |(title, _)| title);
    let is_time = |word: &str| {
        let number = word.trim_matches(['(', ')']).strip_suffix('s').map(|it| it.trim_end_matches('m'));
        number.is_some_and(|it| it.parse::<f32>().is_ok())
    };
    line.rsplit_once(' ').filter(|(_, last)| is_time(last)).map_or(line, |(title, _)| title)
}

/// The words of `text` in lower case, each between spaces. Runners spell what lies between them as they like.
fn plain(text: &str) -> String {
    let words = text.split(|it: char| !it.is_alphanumeric()).filter(|it| !it.is_empty());
    words.fold(" ".to_owned(), |all, word| all + &word.to_lowercase() + " ")
}

fn letters(text: &str) -> usize {
    text.bytes().filter(|it| *it != b' ').count()
}

/// What a runner may print of `case`.
fn keys_of(case: &Case) -> Vec<String> {
    case.number.map_or_else(|| case.words.iter().map(|it| plain(it)).collect(), |it| vec![format!(" case {it} ")])
}

/// How many letters of `keys` are in `label` in their order, and whether that is all of them.
fn mention(mut label: &str, keys: &[String]) -> (usize, bool) {
    let (mut found, mut is_whole) = (0, true);
    for key in keys {
        match label.find(key) {
            Some(at) => (found, label) = (found + letters(key), &label[at + key.len() - 1..]),
            None => is_whole = false,
        }
    }
    (found, is_whole && found > 0)
}
