//! Whether a project has tests, and whether a run took in all of them.

use std::path::{Path, PathBuf};

use super::arguments::among;
use super::check::{Check, Suite};
use super::examples::rust_examples;
use super::language::{is_prose, is_python, test_language};
use super::ledger::Run;
use super::outline::holds_tests;
use super::project::{Projects, Validation, holds};
use super::required::checks_of;
use super::script::{PYTEST_SETTINGS, script_in};
use crate::files::read_text;
use crate::workspace::Snapshot;

const MAX_BYTES: u64 = 1 << 20;
/// The words by which a recipe shows that it runs a language's tests.
const RUNNERS: &[(&str, &str)] = &[
    ("python", "pytest unittest tox nox manage hatch"),
    ("node", "node npm npx pnpm yarn bun deno jest vitest mocha"),
    ("rust", "cargo"),
    ("go", "go gotestsum"),
    ("php", "phpunit pest composer"),
];

impl Projects<'_> {
    /// Whether there are tests for the test command of `language` in `folder`. Rust and Go have one either way.
    pub(super) fn has_tests(&self, folder: &Path, language: &str) -> bool {
        let holds_one = |file: &PathBuf| holds_tests(file, &text(file));
        !among("rust go", language) || !self.files.has_tree() || self.test_files(folder, language).iter().any(holds_one)
    }

    /// Whether `check`, which ran tests, ran all that the test command of its projects would.
    pub(super) fn is_whole(&self, check: &Check) -> bool {
        let task = check.tools.first().and_then(|tool| tool.strip_prefix("task "));
        if task.is_some() && !check.scope.is_empty() {
            return false;
        }
        let is_whole_in = |project: &PathBuf| {
            let is_unnarrowed = |suite: &Suite| {
                (suite.scope.is_empty() || self.names_every_test(suite, project, false))
                    && !self.misses_functions(suite, project)
                    && !self.misses_doc_tests(check, suite, project)
            };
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
        // A folder such as `docs` may look like a project of its own, and have no tests.
        let is_mere_folder = |project: &PathBuf| {
            check.projects.iter().any(|outer| outer != project && project.starts_with(outer))
                && check.suites.iter().all(|it| self.test_files(project, &it.language).is_empty())
        };
        check.tools.iter().any(|tool| tool == "task test")
            || check.projects.iter().all(|it| is_whole_in(it) || is_mere_folder(it))
    }

    /// Whether `run` may have run the tests of `language`. A Makefile's task must print counts, or call their runner.
    pub(super) fn may_test(&self, run: &Run, language: &str) -> bool {
        let Some((_, runners)) = RUNNERS.iter().find(|(name, _)| *name == language) else { return true };
        let calls_one = |project: &PathBuf| {
            let mut recipes = self.recipes.borrow_mut();
            let recipe = recipes.entry(project.clone()).or_insert_with(|| test_recipe(project));
            recipe.as_ref().is_none_or(|it| it.split(|it: char| !it.is_alphanumeric()).any(|word| among(runners, word)))
        };
        !run.check.profiles.is_empty() || run.counts.is_some() || run.check.projects.iter().any(calls_one)
    }

    /// Where `suite` looked for tests, if that was as far as its runner does unasked.
    pub(super) fn usual_reach(&self, suite: &Suite) -> Option<Vec<PathBuf>> {
        let project = &suite.project;
        let has_mocha_settings = || {
            ["js", "cjs", "json", "jsonc", "yml", "yaml"]
                .iter()
                .any(|it| project.join(format!(".mocharc.{it}")).exists())
                || read_text(&project.join("package.json"), MAX_BYTES)
                    .ok()
                    .flatten()
                    .is_some_and(|it| it.contains(r#""mocha": {"#))
        };
        match suite.runner.as_str() {
            _ if !suite.reach.is_empty() && !self.names_every_test(suite, project, true) => None,
            "pytest" => Some(pytest_paths(project)),
            "mocha" if suite.reach.is_empty() && !has_mocha_settings() => Some(vec![project.join("test")]),
            _ => Some(Vec::new()),
        }
    }

    /// Whether `project` has pytest's bare test functions, which `suite` does not collect.
    fn misses_functions(&self, suite: &Suite, project: &Path) -> bool {
        let has_one = |file: &PathBuf| holds(file, "def test_") || holds(file, "async def test_");
        suite.runner == "unittest" && self.own_test_files(project, "python").iter().any(has_one)
    }

    /// Whether `suite` leaves out doc tests that the project's test command runs. A policy's own commands decide that.
    fn misses_doc_tests(&self, check: &Check, suite: &Suite, project: &Path) -> bool {
        match (suite.runner.as_str(), &suite.paths) {
            _ if self.required.own.applies_to(project) => false,
            ("cargo", _) if check.command.split(' ').any(|word| among("--tests --all-targets", word)) => {
                let is_run = |file: &Path, package: &Path| {
                    let manifest = package.join("Cargo.toml");
                    file.starts_with(package.join("src"))
                        && package.join("src/lib.rs").exists()
                        && !script_in(&manifest, &text(&manifest)).contains("doctest=false")
                };
                self.test_files(project, "rust").iter().any(|file| {
                    rust_examples(file, &text(file)).iter().any(|it| it.skips == 0)
                        && is_run(file, self.project_of(file).unwrap_or(project))
                })
            }
            ("pytest", Some(paths)) if !paths.is_empty() => {
                let settings = PYTEST_SETTINGS.map(|name| project.join(name));
                let settings: String = settings.iter().map(|file| script_in(file, &text(file))).collect();
                let (modules, globs) = (settings.contains("--doctest-modules"), settings.contains("--doctest-glob"));
                let configured = pytest_paths(project);
                let is_left_out = |file: &Path| {
                    let name = file.file_name().unwrap_or_default().to_string_lossy();
                    let is_globbed = name.rsplit_once('.').is_some_and(|(_, it)| settings.contains(&format!("*.{it}")));
                    let is_usual = is_python(file) || (name.starts_with("test") && name.ends_with(".txt"));
                    ((modules && is_usual) || (globs && (is_prose(file) || is_globbed)))
                        && (configured.is_empty() || configured.iter().any(|it| file.starts_with(it)))
                        && !paths.iter().any(|it| file.starts_with(it))
                };
                (modules || globs) && self.files_in(project, is_left_out).iter().any(|file| text(file).contains(">>> "))
            }
            _ => false,
        }
    }

    /// The test files of `project`, without those of the packages inside it.
    pub(super) fn own_test_files(&self, project: &Path, language: &str) -> Vec<PathBuf> {
        let mut files = self.test_files(project, language);
        files.retain(|file| self.project_of(file) == Some(project));
        files
    }

    /// What `npm test` or its like runs in `project`, if that is of the language of `check`.
    fn test_script(&self, project: &Path, check: &Check) -> Option<Check> {
        let offers = self.offers(project);
        let is_own =
            |(profile, it): &&(&str, Validation)| it.is_test() && check.profiles.iter().any(|it| it == profile);
        let checks = checks_of(&offers.iter().find(is_own)?.1, self.snapshot);
        checks.into_iter().find(|it| it.tools.first().is_some_and(|tool| tool == "task test"))
    }

    /// Whether `suite` is narrowed by paths alone, outside which `project` has no test, nor `with_packages`, those in it.
    fn names_every_test(&self, suite: &Suite, project: &Path, with_packages: bool) -> bool {
        let Some(paths) = &suite.paths else { return false };
        let mut files = self.test_files(project, &suite.language);
        let configured = if suite.runner == "pytest" { pytest_paths(project) } else { Vec::new() };
        files.retain(|file| configured.is_empty() || configured.iter().any(|it| file.starts_with(it)));
        let is_needed = |file: &Path| {
            (with_packages || self.project_of(file).unwrap_or(self.root()) == project)
                && read_text(file, MAX_BYTES).ok().flatten().is_none_or(|text| holds_tests(file, &text))
        };
        !files.is_empty() && files.iter().all(|file| paths.iter().any(|it| file.starts_with(it)) || !is_needed(file))
    }

    /// The files under `folder` in which a runner of `language` looks for tests, as the last walk saw them.
    fn test_files(&self, folder: &Path, language: &str) -> Vec<PathBuf> {
        self.files_in(folder, |file| test_language(file) == Some(language))
    }

    fn files_in(&self, folder: &Path, is_wanted: impl Fn(&Path) -> bool) -> Vec<PathBuf> {
        let nothing = Snapshot::default();
        let is_passed_over = |name: &str| name.starts_with('.') || among("site-packages vendor node_modules", name);
        let is_searched = |inner: &Path| !inner.iter().any(|name| is_passed_over(&name.to_string_lossy()));
        let mut listings = self.files.listings_since(&nothing).0;
        listings.retain(|it| it.path.strip_prefix(folder).is_ok_and(is_searched));
        let files = listings.iter().flat_map(|listing| listing.entries().map(|(name, _)| listing.path.join(name)));
        files.filter(|file| is_wanted(file)).collect()
    }
}

/// What `file` holds, or nothing if it cannot be read.
fn text(file: &Path) -> String {
    read_text(file, MAX_BYTES).ok().flatten().unwrap_or_default()
}

/// What `make test` runs, in lower case. If it draws on other targets or variables, that is the whole Makefile.
fn test_recipe(project: &Path) -> Option<String> {
    let text = read_text(&project.join("Makefile"), MAX_BYTES).ok()??.to_lowercase();
    let mut lines = text.lines().skip_while(|line| !line.starts_with("test:"));
    let is_alone = lines.next()?.trim_end() == "test:";
    let recipe: String = lines.take_while(|line| line.starts_with('\t')).collect();
    Some(if is_alone && !recipe.contains('$') && !recipe.contains("make") { recipe } else { text })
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
    PYTEST_SETTINGS.into_iter().find_map(in_file).unwrap_or_default()
}
