//! Whether a project has tests, and whether a run took in all of them.

use std::path::{Path, PathBuf};

use super::arguments::among;
use super::check::{Check, Suite};
use super::language::test_language;
use super::outline::tests_in;
use super::project::{Projects, Validation, nearest_project};
use super::required::checks_of;
use crate::files::read_text;
use crate::workspace::Snapshot;

const MAX_BYTES: u64 = 1 << 20;

impl Projects<'_> {
    /// Whether there are tests for the test command of `language` in `folder`. Rust and Go have one either way.
    pub(super) fn has_tests(&self, folder: &Path, language: &str) -> bool {
        let holds_one = |file: &PathBuf| {
            let text = read_text(file, MAX_BYTES).ok().flatten().unwrap_or_default();
            let is_example =
                |line: &str| among("/// //!", line.trim().trim_end_matches("rust").trim_end_matches(" ```"));
            let mut fences = text.lines().filter(|line| line.contains(" ```")).step_by(2);
            tests_in(file, &text).iter().any(|it| !it.is_group) || fences.any(is_example)
        };
        !among("rust go", language) || !self.files.has_tree() || self.test_files(folder, language).iter().any(holds_one)
    }

    /// Whether `check`, which ran tests, ran all that the test command of its projects would.
    pub(super) fn is_whole(&self, check: &Check) -> bool {
        let task = check.tools.first().and_then(|tool| tool.strip_prefix("task "));
        if task.is_some() && !check.scope.is_empty() {
            return false;
        }
        let is_whole_in = |project: &PathBuf| {
            let is_unnarrowed = |suite: &Suite| suite.scope.is_empty() || self.names_every_test(suite, project);
            let is_run = |wanted: &Suite| {
                let mut same = check.suites.iter().filter(|it| it.runner == wanted.runner);
                same.any(|it| it.scope == wanted.scope || is_unnarrowed(it))
            };
            match self.test_script(project, check) {
                Some(script) => !script.suites.is_empty() && script.suites.iter().all(is_run),
                None if check.suites.is_empty() => task.is_none_or(|name| among("tests check ci all verify", name)),
                None => check.suites.iter().any(is_unnarrowed),
            }
        };
        task == Some("test") || check.projects.iter().all(is_whole_in)
    }

    /// What `npm test` or its like runs in `project`, if that is of the language of `check`.
    fn test_script(&self, project: &Path, check: &Check) -> Option<Check> {
        let offers = self.offers(project);
        let is_own =
            |(profile, it): &&(&str, Validation)| it.is_test() && check.profiles.iter().any(|it| it == profile);
        let checks = checks_of(&offers.iter().find(is_own)?.1, self.snapshot);
        checks.into_iter().find(|it| it.tools.first().is_some_and(|tool| tool == "task test"))
    }

    /// Whether `suite` is narrowed by paths alone, outside which `project` has no test.
    fn names_every_test(&self, suite: &Suite, project: &Path) -> bool {
        let Some(paths) = &suite.paths else { return false };
        let mut files = self.test_files(project, &suite.language);
        let configured = if suite.runner == "pytest" { pytest_paths(project) } else { Vec::new() };
        files.retain(|file| configured.is_empty() || configured.iter().any(|it| file.starts_with(it)));
        let is_needed = |file: &Path| {
            let holds_tests = |text: String| tests_in(file, &text).iter().any(|it| !it.is_group);
            nearest_project(file, self.root()) == project
                && read_text(file, MAX_BYTES).ok().flatten().is_none_or(holds_tests)
        };
        !files.is_empty() && files.iter().all(|file| paths.iter().any(|it| file.starts_with(it)) || !is_needed(file))
    }

    /// The files under `folder` in which a runner of `language` looks for tests, as the last walk saw them.
    fn test_files(&self, folder: &Path, language: &str) -> Vec<PathBuf> {
        let nothing = Snapshot::default();
        let is_passed_over = |name: &str| name.starts_with('.') || among("site-packages vendor node_modules", name);
        let is_searched = |inner: &Path| !inner.iter().any(|name| is_passed_over(&name.to_string_lossy()));
        let mut listings = self.files.listings_since(&nothing).0;
        listings.retain(|it| it.path.strip_prefix(folder).is_ok_and(is_searched));
        let files = listings.iter().flat_map(|listing| listing.entries().map(|(name, _)| listing.path.join(name)));
        files.filter(|file| test_language(file) == Some(language)).collect()
    }
}

/// The `testpaths` of pytest's settings.
fn pytest_paths(project: &Path) -> Vec<PathBuf> {
    let in_file = |name| {
        let text = read_text(&project.join(name), MAX_BYTES).ok()??;
        let mut lines = text.lines().skip_while(|line| !line.starts_with("testpaths"));
        let first = lines.next()?.split_once('=')?.1;
        let values = [first].into_iter().chain(lines.take_while(|line| line.starts_with([' ', '\t'])));
        let words = values.flat_map(|line| line.split([' ', '\t', ',', '"', '\'', '[', ']']));
        Some(words.filter(|word| !word.is_empty()).map(|word| project.join(word)).collect())
    };
    ["pytest.ini", "pyproject.toml", "tox.ini", "setup.cfg"].into_iter().find_map(in_file).unwrap_or_default()
}
