//! Telling a build, a test, a lint or a type check from any other command, and what it covers.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use serde::{Deserialize, Serialize};

use super::arguments::{Arguments, BEFORE_A_TASK, TASK_RUNNERS, among};
use super::project::{holds, nearest_project};
use crate::budget::Budget;
use crate::classify::{Category, Finding, Pattern, program_name};
use crate::files::{Spot, real_path, wildcard};
use crate::policy::Profile;

/// With one of these, a checker checks nothing, or never ends.
const NO_CHECK: &str = "--help -h --version -V --watch --watchAll --init --list --listTests --list-tests -list --collect-only \
                        --co --dry-run --just-print --no-run --if-present --showConfig --print-config --exit-zero --fixtures";
const FIXES: &str = "--fix --write --apply --fix-only";
/// With these, or another value of those below, cargo builds or runs another set of tests.
const VARIANT_SWITCHES: &str = "--all-features --no-default-features --release -r --all-targets --examples --benches \
                                --ignored --include-ignored";
const VARIANT_VALUES: &str = "--features -F --profile --target";
/// The words in a task's name that tell its kind.
const KINDS: &[(&str, &str)] = &[
    ("test", "test tests t spec e2e coverage"),
    ("typecheck", "typecheck types type tsc"),
    ("lint", "lint vet"),
    ("build", "build compile all"),
    ("check", "check checks verify validate ci"),
];

/// Tools that cannot pass where these others would fail to compile.
const COMPILES_AS: &[(&str, &[&str])] = &[
    ("cargo test", &["cargo build", "cargo check"]),
    ("cargo nextest", &["cargo build", "cargo check"]),
    ("cargo build", &["cargo check"]),
    ("cargo clippy", &["cargo check"]),
    ("go test", &["go build"]),
];

/// One call of a test runner.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(default)]
pub struct Suite {
    /// Its program.
    pub runner: String,
    /// The arguments that select tests.
    pub scope: Vec<String>,
    /// The runner's profile.
    pub language: String,
    /// The project that it ran in.
    pub project: PathBuf,
    /// The paths and globs outside which it ran no test. With none, it looked everywhere.
    pub reach: Vec<PathBuf>,
    /// What those arguments name, if they are all paths.
    #[serde(skip)]
    pub paths: Option<Vec<PathBuf>>,
}

impl Suite {
    fn of(finding: &Finding, checker: &Checker, root: &Path) -> Option<Self> {
        let (arguments, runner) = (Arguments::of(finding), program_name(&finding.command).into_owned());
        let folder = resolve(arguments.place.unwrap_or_default(), folder_of(finding)?)?;
        let mut operands: Vec<&str> = arguments.operands.iter().skip(checker.verbs).copied().collect();
        // Go runs one package unless it is told to go deeper.
        let is_go = runner == "go";
        operands.extend((is_go && operands.is_empty()).then_some("."));
        operands.retain(|it| *it != "./..." && (is_go || !among(". ./", it)));
        let named = |operand: &&str| {
            let glob = if is_go && !operand.ends_with("...") { format!("{operand}/*.go") } else { operand.to_string() };
            let found = if wildcard::is_pattern(&glob) {
                Spot::exact(&folder).join(&glob).matches_on_disk(&Budget::full())
            } else {
                Vec::from_iter(resolve(glob.trim_end_matches("..."), &folder).filter(|path| path.exists()))
            };
            Some(found).filter(|found| !found.is_empty())
        };
        let mut paths = operands.iter().map(named).collect::<Option<Vec<_>>>().map(|paths| paths.concat());
        let mut scope: Vec<String> = operands.iter().map(ToString::to_string).collect();
        let place = |it: &&str| folder.join(it.split("::").next().unwrap_or(it).trim_end_matches("..."));
        let (project, mut reach) = (nearest_project(&folder, root), Vec::from_iter(operands.iter().map(place)));
        // These look for tests under the folder that they run in.
        let inner = folder.strip_prefix(&project).ok().filter(|it| *it != Path::new(""));
        if let Some(inner) = inner.filter(|_| scope.is_empty() && among("pytest py.test unittest go node tsx", &runner))
        {
            (scope, paths) = (vec![inner.to_string_lossy().into_owned()], Some(vec![folder.clone()]));
            reach = vec![folder.clone()];
        }
        // Another of these runners' settings files holds other tests.
        let settings = arguments
            .settings
            .filter(|file| among("jest vitest", &runner) && !file.contains(&format!("{runner}.config.")));
        let filters: Vec<String> =
            arguments.filters.into_iter().chain(settings.map(|it| format!("--config {it}"))).collect();
        let paths = paths.filter(|_| filters.is_empty());
        scope.extend(filters);
        Some(Self { runner, scope, language: checker.profile.profile.clone(), project, reach, paths })
    }

    /// Whether it ran every test that `other` did.
    pub fn takes_in(&self, other: &Self) -> bool {
        let is_apart = other.scope.iter().any(|it| it.starts_with("--config "));
        let is_held =
            |path: &PathBuf| self.reach.iter().any(|own| overlap(own, path) && path.iter().count() >= depth(own));
        let holds = self.reach.is_empty() || (!other.reach.is_empty() && other.reach.iter().all(is_held));
        let filters_no_more = self.scope.iter().all(|it| !it.starts_with('-') || other.scope.contains(it));
        self.runner == other.runner && (self.scope == other.scope || (!is_apart && holds && filters_no_more))
    }

    /// Whether it looked for tests in `package`.
    pub fn looks_in(&self, package: &Path) -> bool {
        if self.reach.is_empty() {
            package.starts_with(&self.project)
        } else {
            self.reach.iter().any(|own| overlap(own, package))
        }
    }
}

/// How many of the names in `glob` come before any `**`.
fn depth(glob: &Path) -> usize {
    glob.iter().take_while(|name| *name != "**").count()
}

/// Whether one of the two may lie in the other.
fn overlap(glob: &Path, path: &Path) -> bool {
    let mut names = glob.iter().take(depth(glob)).zip(path);
    names.all(|(own, name)| own == name || wildcard::matches(&own.to_string_lossy(), &name.to_string_lossy()))
}

/// A command that validates a project.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase", default)]
pub struct Check {
    /// As it ran.
    pub command: String,
    /// `build`, `test`, `lint`, `typecheck` or `check`.
    pub kind: String,
    /// What it is, however it was spelled, and then the checks that it runs in turn.
    pub tools: Vec<String>,
    /// The arguments that narrow it.
    pub scope: Vec<String>,
    /// The projects that it ran on.
    pub projects: Vec<PathBuf>,
    /// The files and folders that it vouches for.
    pub covers: Vec<PathBuf>,
    /// The profiles whose sources it understands. With none, any.
    pub profiles: Vec<String>,
    /// The test runners that it calls.
    pub suites: Vec<Suite>,
    /// Whether it leaves out the tests of the projects inside its own.
    pub is_shallow: bool,
    /// Whether it is a task whose commands could be read.
    pub has_recipe: bool,
    /// Whether it is a check only on the word of a project that is not trusted.
    pub is_added: bool,
    /// Whether it rewrites the files that it checks.
    #[serde(skip)]
    pub fixes: bool,
}

impl Check {
    /// Whether running this does all that `other` does.
    pub fn includes(&self, other: &Self) -> bool {
        // A task may call the same runner on other tests.
        let is_left_out = |wanted: &Suite| {
            let mut same = self.suites.iter().filter(|it| it.runner == wanted.runner).peekable();
            same.peek().is_some()
                && !same.any(|it| it.takes_in(wanted) || (it.scope.is_empty() && wanted.reach.is_empty()))
        };
        let is_same_task =
            self.tools.first().is_some_and(|it| it.starts_with("task ") && other.tools.first() == Some(it));
        other.tools.first().is_some_and(|tool| self.tools.contains(tool))
            && (is_same_task || !other.suites.iter().any(is_left_out))
            && (self.scope.is_empty() || self.scope == other.scope || self.names_the_files_of(other))
            && other.projects.iter().all(|project| self.projects.contains(project))
    }

    /// Whether it is known to run tests, or is a task whose name leaves that open.
    pub fn may_run_tests(&self) -> bool {
        among("test check", &self.kind) || !self.suites.is_empty()
    }

    /// Whether this compiles all that `command` would.
    pub fn compiles_as(&self, command: &str) -> bool {
        // A test's name narrows what cargo runs, and not what it compiles.
        let is_whole = |tool: &str| self.scope.iter().all(|word| tool.starts_with("cargo") && !word.starts_with('-'));
        let mut known = COMPILES_AS.iter().filter(|(tool, _)| self.tools.iter().any(|it| it == tool) && is_whole(tool));
        known.any(|(_, others)| others.iter().any(|other| command.starts_with(other)))
    }

    /// Whether a pass of this shows that the compiler error of `other` is gone.
    pub fn mends(&self, other: &Self) -> bool {
        // Other targets and features are other code.
        let mut options = other.command.split(' ').filter(|word| word.starts_with('-'));
        other.tools.first().is_some_and(|tool| self.compiles_as(tool))
            && options.all(|it| among("-q --quiet", it) || self.command.split(' ').any(|own| own == it))
            && other.covers.iter().all(|covered| self.covers.contains(covered))
    }

    /// The words that say which set of tests cargo has. Only the counts of one variant can be compared.
    pub fn variant(&self) -> BTreeSet<&str> {
        if !self.profiles.iter().any(|it| it == "rust") {
            return BTreeSet::new();
        }
        let words: Vec<&str> = self.command.split([' ', '=']).collect();
        let values = words.windows(2).filter(|pair| among(VARIANT_VALUES, pair[0])).map(|pair| pair[1]);
        values.chain(words.iter().copied().filter(|word| among(VARIANT_SWITCHES, word))).collect()
    }

    /// Whether this is narrowed by paths alone, which hold those of `other`: `tests` has `tests/a.py::test_b -k c`.
    fn names_the_files_of(&self, other: &Self) -> bool {
        let is_filter = |word: &&String| word.starts_with('-');
        let is_held = |word: &&String| {
            let file = word.split("::").next().unwrap_or(word);
            self.scope.iter().any(|own| Path::new(file).starts_with(own))
        };
        let mut operands = other.scope.iter().filter(|word| !is_filter(word)).peekable();
        operands.peek().is_some() && operands.all(|it| is_held(&it)) && !self.scope.iter().any(|word| is_filter(&word))
    }

    /// Any command as a check, for one that a policy names.
    pub fn custom(finding: &Finding, root: &Path) -> Self {
        let (command, projects) =
            (finding.text(), Vec::from_iter(folder_of(finding).map(|it| nearest_project(it, root))));
        let tools = vec![command.trim_start_matches("./").to_owned()];
        let mut words = finding.command.words.iter();
        let kind = words.find_map(|word| kind_of_task(word.text.rsplit('/').next()?)).unwrap_or("check");
        Self { command, kind: kind.to_owned(), tools, projects, ..Self::default() }
    }
}

struct Checker {
    profile: &'static Profile,
    kind: &'static str,
    programs: &'static str,
    /// How many leading operands are its subcommand.
    verbs: usize,
    name: &'static str,
    args: Pattern,
}

static CHECKERS: LazyLock<Vec<Checker>> = LazyLock::new(|| {
    let mut checkers = Vec::new();
    for profile in Profile::all() {
        for (kind, name) in profile.checks.iter().flat_map(|(kind, all)| all.iter().map(move |name| (kind, name))) {
            let (programs, terms) = name.split_once(' ').unwrap_or((name, ""));
            let verbs = terms.split_whitespace().filter(|term| term.starts_with(char::is_alphabetic)).count();
            let args = Pattern::new(terms.split_whitespace().map(Into::into));
            checkers.push(Checker { profile, kind, programs, verbs, name, args });
        }
    }
    checkers
});

fn has_option(finding: &Finding, list: &str) -> bool {
    finding.command.words.iter().any(|word| among(list, word.text.strip_suffix("=true").unwrap_or(&word.text)))
}

fn checker_of(finding: &Finding) -> Option<&'static Checker> {
    let program = program_name(&finding.command);
    let is_named = |checker: &&Checker| checker.programs.split('|').any(|name| name == program);
    CHECKERS.iter().filter(is_named).find(|checker| checker.args.fits(&finding.command))
}

/// The existing path at the start of an operand such as `src/a.py::test`, `src/*.js` or `./pkg/...`.
fn path_in(operand: &str, folder: &Path) -> Option<PathBuf> {
    let ends = |(at, mark): &(usize, &str)| !(cfg!(windows) && *at == 1 && *mark == ":");
    let end = operand.match_indices(['*', ':']).find(ends).map_or(operand.len(), |(at, _)| at);
    resolve(operand[..end].trim_end_matches("..."), folder).filter(|path| path.exists())
}

/// `path` from `folder`, spelled as the changes that it is compared with are.
fn resolve(path: &str, folder: &Path) -> Option<PathBuf> {
    Some(real_path(Spot::exact(folder).join(&wildcard::escape(path)).path()?))
}

fn folder_of(finding: &Finding) -> Option<&Path> {
    finding.command.folders.iter().rev().find_map(|spot| spot.path().filter(|path| path.is_dir()))
}

fn kind_of_task(name: &str) -> Option<&'static str> {
    let words: Vec<&str> = name.split(|letter: char| !letter.is_alphanumeric()).collect();
    let kind = |word: &&str| KINDS.iter().find(|(_, names)| among(names, word)).map(|(kind, _)| *kind);
    let is_other = words.iter().any(|word| among("watch dev clean deploy publish release install", word));
    words.iter().find_map(kind).filter(|_| !is_other)
}

/// One typed command and all that it runs in turn, wrappers before what they wrap.
pub struct Family<'a> {
    pub members: &'a [Finding],
    /// The number of the first among all findings, which is how `parent` counts.
    pub offset: usize,
}

impl Family<'_> {
    /// The check that this command is, and whether its exit status is the check's own.
    pub fn check(&self, root: &Path) -> Option<(Check, bool)> {
        let is_harmful = |finding: &Finding| finding.categories.has(Category::Deploy);
        let (at, mut check) = self.members.iter().enumerate().find_map(|(at, finding)| {
            let is_typed = finding.command.host.is_none() && !finding.command.is_function;
            Some((at, self.recognise(finding, root).filter(|_| is_typed)?))
        })?;
        if has_option(&self.members[at], NO_CHECK) || self.members.iter().any(is_harmful) {
            return None;
        }
        // `npm start` may compile first, and is no check for that.
        let is_check_or_read = |it: &Finding| it.categories.only_reads() || it.categories.has(Category::Build);
        if self.members[at].command.script_owner.is_some() && !self.members.iter().all(is_check_or_read) {
            return None;
        }
        check.command = self.members[0].text();
        check.fixes = self.members.iter().any(|finding| has_option(finding, FIXES));
        let mut wrapper = self.members[at].command.parent;
        let mut is_own = true;
        while let Some(finding) = wrapper.and_then(|parent| self.members.get(parent.checked_sub(self.offset)?)) {
            is_own &= passes_status_on(finding);
            wrapper = finding.command.parent;
        }
        Some((check, is_own))
    }

    fn recognise(&self, finding: &Finding, root: &Path) -> Option<Check> {
        let arguments = Arguments::of(finding);
        let folder = resolve(arguments.place.unwrap_or_default(), folder_of(finding)?)?;
        let (mut check, operands) = match (self.task(finding, &arguments.operands, root), checker_of(finding)) {
            (Some(task), _) => task,
            (None, Some(checker)) => {
                let profiles = Vec::from_iter(language_of_checker(checker));
                let suites = Vec::from_iter(Suite::of(finding, checker, root).filter(|_| checker.kind == "test"));
                let (kind, tools) = (checker.kind.to_owned(), vec![tool_name(checker, finding)]);
                let operands = arguments.operands.iter().skip(checker.verbs).copied().collect();
                (Check { kind, tools, profiles, suites, ..Check::default() }, operands)
            }
            (None, None) => return None,
        };
        let operands = operands.into_iter().filter(|operand| !among(". ./ ./...", operand));
        let operands: Vec<&str> = operands.collect();
        let paths: Vec<PathBuf> = operands.iter().filter_map(|operand| path_in(operand, &folder)).collect();
        let is_direct = check.projects.is_empty();
        if is_direct {
            let places = if paths.is_empty() { std::slice::from_ref(&folder) } else { &paths };
            check.projects = places.iter().map(|place| nearest_project(place, root)).collect();
            check.projects.dedup();
        }
        let members = arguments.packages.iter().filter_map(|name| super::project::crate_named(name, &folder, root));
        let members: Vec<PathBuf> = members.collect();
        // A test exercises code that it does not name. A linter or a compiler sees only what it is given.
        let is_narrow = is_direct && !paths.is_empty() && check.kind != "test";
        check.covers = if is_narrow {
            paths
        } else if members.is_empty() {
            check.projects.clone()
        } else {
            members
        };
        if check.tools[0] == "task validate" && check.profiles == ["php"] {
            check.covers = vec![folder.join("composer.json"), folder.join("composer.lock")];
        }
        let takes_members = |project: &PathBuf| {
            let manifest = project.join("Cargo.toml");
            !holds(&manifest, "[package]") || holds(&manifest, "default-members")
        };
        check.is_shallow = match check.suites.first().filter(|_| is_direct).map(|suite| suite.runner.as_str()) {
            Some("cargo") if arguments.packages.is_empty() && !has_option(finding, "--workspace --all") => {
                !check.projects.iter().any(takes_members)
            }
            runner => runner == Some("go"),
        };
        let narrowing = match &check.suites[..] {
            [suite] if !check.tools[0].starts_with("task ") => suite.scope.clone(),
            _ => operands.into_iter().map(str::to_owned).chain(arguments.filters).collect(),
        };
        check.scope = arguments.packages.into_iter().map(str::to_owned).chain(narrowing).collect();
        Some(check)
    }

    /// `npm test`, `make lint` and their kin, with the operands after the task's name.
    fn task<'a>(&self, finding: &Finding, operands: &[&'a str], root: &Path) -> Option<(Check, Vec<&'a str>)> {
        let program = program_name(&finding.command);
        let is_runner = among(TASK_RUNNERS, &program) || (program == "node" && has_option(finding, "--run"));
        let is_make = program.ends_with("make");
        if !is_runner || finding.categories.has(Category::Install) || (is_make && has_option(finding, "-n -q")) {
            return None;
        }
        let mut operands =
            operands.iter().copied().filter(|it| !it.contains('=')).skip_while(|it| among(BEFORE_A_TASK, it));
        let name = operands.next().or(is_make.then_some("all"))?;
        let name = if name == "t" { "test" } else { name };
        let mut check = Check { kind: kind_of_task(name)?.to_owned(), ..Check::default() };
        check.tools.push(format!("task {name}"));
        let mut projects = Vec::new();
        let mut inners = self.members.iter().filter(|inner| inner.command.script_owner.is_some()).peekable();
        let home = inners.peek().and_then(|first| folder_of(first));
        for inner in inners {
            projects.extend(folder_of(inner).map(|folder| nearest_project(folder, root)));
            check.has_recipe = true;
            let task = nested_task(inner).filter(|_| folder_of(inner) == home);
            check.tools.extend(task.map(|name| format!("task {name}")));
            if let Some(checker) = checker_of(inner) {
                check.tools.push(tool_name(checker, inner));
                check.profiles.extend(language_of_checker(checker));
                check.suites.extend(Suite::of(inner, checker, root).filter(|_| checker.kind == "test"));
            }
        }
        match &*program {
            "composer" => check.profiles.push("php".to_owned()),
            "npm" | "pnpm" | "yarn" | "bun" | "node" => check.profiles.push("node".to_owned()),
            _ => check.profiles.clear(),
        }
        projects.sort();
        projects.dedup();
        check.projects = projects;
        Some((check, operands.collect()))
    }
}

/// The task that a script's command runs in full and in its own project.
fn nested_task(finding: &Finding) -> Option<&str> {
    if !among(TASK_RUNNERS, &program_name(&finding.command)) {
        return None;
    }
    let (words, arguments) = (&finding.command.words, Arguments::of(finding));
    let selects = |word: &str| among("-w -F --workspace --filter workspace", word.split('=').next().unwrap_or(word));
    let is_elsewhere = arguments.place.is_some() || words.iter().any(|word| selects(&word.text));
    let mut operands = arguments.operands.iter().copied().skip_while(|it| among(BEFORE_A_TASK, it));
    let name = operands.next().map(|name| if name == "t" { "test" } else { name })?;
    let is_full = !is_elsewhere && arguments.filters.is_empty() && operands.next().is_none();
    (is_full && kind_of_task(name).is_some()).then_some(name)
}

/// The language that `checker` understands, unless it spans several.
fn language_of_checker(checker: &Checker) -> Option<String> {
    match (checker.programs, checker.profile.profile.as_str()) {
        ("shellcheck" | "bats", _) => Some("shell".to_owned()),
        ("pre-commit", _) | (_, "tauri" | "wails") => None,
        (_, profile) => Some(profile.to_owned()),
    }
}

fn tool_name(checker: &Checker, finding: &Finding) -> String {
    let verb = checker.name.split(' ').nth(1).and_then(|verbs| verbs.split('|').next()).unwrap_or_default();
    format!("{} {verb}", program_name(&finding.command)).trim_end().to_owned()
}

/// Whether a wrapper ends as the check inside it does.
fn passes_status_on(wrapper: &Finding) -> bool {
    let program = program_name(&wrapper.command);
    if among("bash sh zsh dash eval cross-env-shell pwsh powershell cmd invoke-expression", &program) {
        let code = wrapper.text().replace("&&", "").replace(">&", "");
        return wrapper.command.words.len() > 1 && !code.contains(['|', ';', '&', '!', '\n', '`', '(']);
    }
    !among(
        "watch tmux screen at batch setsid find xargs entr watchexec nodemon script hyperfine trap start start-process",
        &program,
    )
}
