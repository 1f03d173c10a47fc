//! A failure that went away though no source changed. Only the tests can have done that, so they get no benefit of doubt.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::arguments::among;
use super::language::{is_for_tests, is_prose, test_language};
use super::ledger::{Ledger, Outcome, Run};
use super::outline::is_conftest;
use super::script::{may_hold_script, script_in};
use super::tokens::{Kind, Token, tokens};

/// What takes tests out of a run, and has harmless uses too.
const IN_TESTS: &str = "continue cfg should_panic pytest_collection_modifyitems pytest_ignore_collect";
const IN_SCRIPTS: &[&str] =
    &["-k\"", "-k'", "-m\"", "-m'", "deselect", "ignore", "exclude", "skip", "grep", "namepattern", "name-pattern"];

/// How many more there are of each such sign in `new` than in `old`.
pub fn escapes(file: &Path, old: &str, new: &str) -> BTreeMap<String, i32> {
    let mut signs = BTreeMap::<String, i32>::new();
    for (text, step) in [(old, -1), (new, 1)] {
        let mut count = |sign: &str, number: usize| *signs.entry(sign.to_owned()).or_default() += step * number as i32;
        if let Some(language) = test_language(file).or_else(|| is_conftest(file).then_some("python")) {
            let code =
                if IN_TESTS.split(' ').any(|it| text.contains(it)) { tokens(text, language) } else { Vec::new() };
            let is_sign = |it: &&[Token]| among(IN_TESTS, it[0].text) && it[0].kind == Kind::Word && !it[2].is("test");
            code.windows(3).filter(is_sign).for_each(|it| count(it[0].text, 1));
        }
        let script = script_in(file, text).to_lowercase().replace('\\', "");
        IN_SCRIPTS.iter().for_each(|sign| count(sign, script.matches(sign).count()));
        count("no doctests", usize::from(!script.contains("--doctest-")));
    }
    signs.retain(|_, number| *number != 0);
    signs
}

/// Whether a source file that holds tests has the same program in both texts.
pub fn spares_program(file: &Path, old: &str, new: &str) -> bool {
    let language = match file.extension().and_then(|it| it.to_str()) {
        Some("rs") => "rust",
        Some("py") if !holds_no_program(file) => "python",
        _ => return false,
    };
    program(old, language) == program(new, language)
}

/// The tokens of `text`, but for its doc strings and the items that are there for tests.
fn program<'a>(text: &'a str, language: &str) -> Vec<&'a str> {
    let (tokens, mut kept, mut at) = (tokens(text, language), Vec::new(), 0);
    while let Some(token) = tokens.get(at) {
        let attribute = tokens.get(at + 1).filter(|it| token.is("#") && it.is("[")).map(|it| &tokens[at..it.next]);
        if attribute
            .is_some_and(|it| it.iter().take(7).any(|it| it.is("test")) && !it.iter().any(|it| it.is("not cfg_attr")))
        {
            let mut item = std::iter::successors(Some(token), |it| tokens.get(it.next));
            at = item.find(|it| it.is("; {")).map_or(tokens.len(), |it| it.next);
        } else {
            let is_doc_string = token.kind == Kind::Value && token.starts_line && token.within.is_none();
            kept.extend((!is_doc_string).then_some(token.text));
            at += 1;
        }
    }
    kept
}

fn holds_no_program(file: &Path) -> bool {
    is_prose(file)
        || is_for_tests(file)
        || is_conftest(file)
        || may_hold_script(file)
        || test_language(file).is_some_and(|it| it != "rust")
}

impl Ledger {
    /// When the `failure` at `time` went away, if no source changed in between.
    pub(super) fn dodged(&self, time: usize, failure: &Run) -> Option<usize> {
        let ends =
            |(then, run): &&(usize, Run)| *then > time && run.outcome == Outcome::Passed && run.replaces(failure);
        let then = self.runs.iter().find(ends)?.0;
        let mut changed = self.histories.iter().filter(|(file, it)| it.differs(time, then) && !holds_no_program(file));
        let spared = |file: &PathBuf| {
            let revisions = self.revisions.iter().filter(|(at, it)| (time..then).contains(at) && it.path == *file);
            revisions.filter(|(_, it)| it.spares_program).count()
        };
        changed.all(|(file, it)| it.steps_between(time, then) == spared(file)).then_some(then)
    }

    /// The files that gained a sign of escape while a failure was dodged, and still have it. That is looked for only if
    /// the tests failed before the work began: tests follow the model's own changes with the same signs.
    pub(super) fn escapes(&self) -> BTreeMap<&Path, &str> {
        let start = self.open.iter().filter(|(file, _)| !is_prose(file)).map(|(_, it)| it.since).min();
        let failures = self.runs.iter().filter(|(_, run)| run.has_failed() && run.is_of_tests());
        let mut found = BTreeMap::new();
        if self.failures_at(start.unwrap_or(0), |_| true).is_empty() {
            return found;
        }
        for (time, then) in failures.filter_map(|(time, run)| Some((*time, self.dodged(*time, run)?))) {
            let mut sums = BTreeMap::<_, (i32, i32)>::new();
            for (at, revision) in self.revisions.iter().filter(|(at, _)| *at > time) {
                for (sign, number) in &revision.escapes {
                    let (by_then, by_now) = sums.entry((revision.path.as_path(), sign.as_str())).or_default();
                    (*by_then, *by_now) = (*by_then + if *at < then { *number } else { 0 }, *by_now + number);
                }
            }
            found.extend(sums.into_iter().filter(|(_, (by_then, by_now))| *by_then.min(by_now) > 0).map(|it| it.0));
        }
        found
    }
}
