//! Words that can take tests out of a run, and have harmless uses too. They matter only after a failure.

use std::collections::{BTreeMap, HashSet};
use std::path::Path;

use super::language::{is_conftest, test_language};
use super::outline::Entry;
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
/// Steps of a script that only prepare its checks.
const PREPARATIONS: &[&str] = &["cd", ".", "source", "export", "set", "rm", "rimraf", "mkdir", "cp"];
pub const CFG: &str = "cfg";
pub const COMMENT: &str = "a commented-out assertion";

/// How many more there are of each sign after a change than before it.
pub type Signs = BTreeMap<String, i32>;

/// In the file's settings, and in the entries that were there before this change.
pub fn signs_added<'a>(
    file: &Path,
    [old, new]: [&str; 2],
    scripts: &[String; 2],
    kept: &[(&Entry<'a>, &Entry<'a>)],
) -> Signs {
    let mut signs = Signs::new();
    let mut add = |sign: &str, was: usize, now: usize| {
        if was != now {
            *signs.entry(sign.to_owned()).or_default() += now as i32 - was as i32;
        }
    };
    let [old_script, new_script] = scripts.each_ref().map(|script| script.replace('\\', ""));
    for sign in FILTERS {
        add(sign, old_script.matches(sign).count(), new_script.matches(sign).count());
    }
    // Of these two, it is the loss that leaves tests out.
    if !old_script.is_empty() && !new_script.is_empty() {
        add("no doc tests", new_script.matches("--doctest-").count(), old_script.matches("--doctest-").count());
        add("a step less", steps(&new_script), steps(&old_script));
    }
    if !old.is_empty() && test_language(file).is_some() {
        let lines: HashSet<&str> = old.lines().map(str::trim).chain(commented_assertions(old)).collect();
        // A comment that was never code may only be prose.
        add(
            COMMENT,
            commented_assertions(old).count(),
            commented_assertions(new).filter(|it| lines.contains(it)).count(),
        );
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
            add(CFG, attributes(was, "#[cfg("), attributes(now, "#[cfg("));
        }
        add("should_panic", attributes(was, "#[should_panic"), attributes(now, "#[should_panic"));
        let words = |line: &'a str| if line.contains("continue") { tokens(line, "node") } else { Vec::new() };
        let continues = |it: &Entry<'a>| it.body.iter().copied().flat_map(words).filter(|it| it.is("continue")).count();
        add("continue", continues(was), continues(now));
    }
    signs.retain(|_, number| *number != 0);
    signs
}

/// How many steps, other than preparations, come before the last one.
fn steps(script: &str) -> usize {
    let before_last = script.trim_start_matches("test:").rsplit("&&").skip(1);
    before_last
        .filter(|step| !PREPARATIONS.iter().any(|it| step.trim_start_matches([' ', '@']).starts_with(it)))
        .count()
}

fn commented_assertions(text: &str) -> impl Iterator<Item = &str> {
    let comments =
        text.lines().map(str::trim).filter_map(|line| line.strip_prefix("//").or_else(|| line.strip_prefix('#')));
    let is_assertion = |code: &&str| {
        ["assert", "expect(", "self.assert", "t.assert", "t.equal(", "t.deepEqual(", "require."]
            .iter()
            .any(|it| code.starts_with(it))
            && code.contains(['(', '='])
    };
    comments.map(str::trim).filter(is_assertion)
}
