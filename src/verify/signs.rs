//! Words that can take tests out of a run, and have harmless uses too. They matter only after a failure.

use std::collections::BTreeMap;
use std::path::Path;

use super::outline::{Entry, is_conftest};
use super::script::script_in;
use super::tokens::tokens;

const HOOKS: &[&str] = &["pytest_collection_modifyitems", "pytest_ignore_collect"];
/// As they stand in a script without its blanks.
const FILTERS: &[&str] = &[
    "-k\"",
    "-k'",
    "-m\"",
    "-m'",
    "--deselect",
    "--ignore",
    "--exclude",
    "--grep",
    "testPathIgnorePatterns",
    "testNamePattern",
    "--test-name-pattern",
    "--test-skip-pattern",
];
/// It is the loss of these that leaves tests out: an option, or a step of the script.
const WIDENERS: &[&str] = &["--doctest-", "&&"];

/// How many more there are of each sign after a change than before it.
pub type Signs = BTreeMap<String, i32>;

/// In the file's settings, and in the entries that were there before. A new test may do as it likes.
pub fn signs_added<'a>(file: &Path, [old, new]: [&str; 2], kept: &[(&Entry<'a>, &Entry<'a>)]) -> Signs {
    let mut signs = Signs::new();
    let mut add = |sign: &str, was: usize, now: usize| {
        if was != now {
            *signs.entry(sign.to_owned()).or_default() += now as i32 - was as i32;
        }
    };
    let [old_script, new_script] = [old, new].map(|text| script_in(file, text).replace('\\', ""));
    for sign in FILTERS {
        add(sign, old_script.matches(sign).count(), new_script.matches(sign).count());
    }
    for sign in WIDENERS.iter().filter(|_| !old_script.is_empty() && !new_script.is_empty()) {
        add(sign, new_script.matches(sign).count(), old_script.matches(sign).count());
    }
    for sign in HOOKS.iter().filter(|_| is_conftest(file)) {
        add(sign, old.matches(sign).count(), new.matches(sign).count());
    }
    for (was, now) in kept.iter().filter(|(was, now)| was.body != now.body || was.attributes != now.attributes) {
        let attributes = |it: &Entry, start: &str| {
            it.attributes.iter().filter(|it| it.starts_with(start) && **it != "#[cfg(test)]").count()
        };
        // Most modules are the program's.
        if !now.is_group || now.name.contains("test") {
            add("cfg", attributes(was, "#[cfg("), attributes(now, "#[cfg("));
        }
        add("should_panic", attributes(was, "#[should_panic"), attributes(now, "#[should_panic"));
        let words = |line: &'a str| if line.contains("continue") { tokens(line, "node") } else { Vec::new() };
        let continues = |it: &Entry<'a>| it.body.iter().copied().flat_map(words).filter(|it| it.is("continue")).count();
        add("continue", continues(was), continues(now));
    }
    signs.retain(|_, number| *number != 0);
    signs
}
