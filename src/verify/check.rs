//! Telling a build, a test, a lint or a type check from any other command, and what it covers.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use serde::{Deserialize, Serialize};

use super::project::nearest_project;
use crate::classify::{Category, Finding, Pattern, program_name};
use crate::files::{Spot, real_path, wildcard};
use crate::policy::Profile;

const TASK_RUNNERS: &str = "npm pnpm yarn bun composer make gmake just task turbo lerna nx poe rake mage";
const BEFORE_A_TASK: &str = "run run-script run-many workspaces foreach";
/// With one of these, a checker checks nothing, or never ends.
const NO_CHECK: &str = "--help -h --version -V --watch --watchAll --init --list --listTests --list-tests -list --collect-only \
                        --co --dry-run --just-print --no-run --if-present --showConfig --print-config --exit-zero --fixtures";
const FIXES: &str = "--fix --write --apply --fix-only";
/// Options whose value says where the project is.
const PLACES: &str = "-C --prefix --dir --cwd --directory --manifest-path --project --working-dir";
const VALUES: &str =
    "-c -f -w -F --config --workspace --filter workspace --reporter --max-warnings --features --target";
const FILTERS: &str = "-k -t -m -run --lib --doc --test --bin --lf --last-failed --changed --grep --test-name-pattern";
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
    /// Whether it rewrites the files that it checks.
    #[serde(skip)]
    pub fixes: bool,
}

impl Check {
    /// Whether running this does all that `other` does.
    pub fn includes(&self, other: &Self) -> bool {
        other.tools.first().is_some_and(|tool| self.tools.contains(tool))
            && (self.scope.is_empty() || self.scope == other.scope || self.names_the_files_of(other))
            && other.projects.iter().all(|project| self.projects.contains(project))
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

    /// Whether this is narrowed by paths alone, which hold those of `other`: `tests` has `tests/a.py::test_b -k c`.
    fn names_the_files_of(&self, other: &Self) -> bool {
        let is_filter = |word: &&String| word.starts_with('-');
        let is_held = |word: &&String| {
            let file = word.split("::").next().unwrap_or(word);
            self.scope.iter().any(|own| Path::new(file).starts_with(own))
        };
        let (held, rest): (Vec<_>, Vec<_>) = other.scope.iter().filter(|word| !is_filter(word)).partition(is_held);
        // A filter's value is among the operands.
        let are_values = rest.len() <= other.scope.iter().filter(|word| is_filter(word) && !word.contains('=')).count()
            && !rest.iter().any(|word| word.contains(['/', '.']));
        !held.is_empty() && are_values && !self.scope.iter().any(|word| is_filter(&word))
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

fn among(list: &str, word: &str) -> bool {
    list.split_whitespace().any(|item| item == word)
}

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

/// A command's arguments, sorted by what they say of its reach.
#[derive(Default)]
struct Arguments<'a> {
    operands: Vec<&'a str>,
    filters: Vec<&'a str>,
    place: Option<&'a str>,
    packages: Vec<&'a str>,
}

impl<'a> Arguments<'a> {
    fn of(finding: &'a Finding) -> Self {
        let (mut found, program) = (Self::default(), program_name(&finding.command));
        let mut words = finding.command.words.iter().skip(1).map(|word| word.text.as_str());
        while let Some(word) = words.next() {
            let (option, attached) = word.split_once('=').map_or((word, None), |(option, value)| (option, Some(value)));
            let mut value = || attached.or_else(|| words.next());
            match option {
                "-p" | "--package" if program == "cargo" => found.packages.extend(value()),
                "--workspace" if program == "cargo" => {}
                "--test" if program == "node" => {}
                "-p" if program.contains("ts") => found.place = value(),
                _ if among(PLACES, option) => found.place = value(),
                _ if among(VALUES, option) => drop(value()),
                _ if among(FILTERS, option) => found.filters.push(word),
                _ if word.starts_with(['-', '+']) || word.parse::<u32>().is_ok() => {}
                _ => found.operands.push(word),
            }
        }
        found
    }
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
                let profiles =
                    Vec::from_iter((!checker.profile.sources.is_empty()).then(|| checker.profile.profile.clone()));
                let (kind, tools) = (checker.kind.to_owned(), vec![tool_name(checker, finding)]);
                let operands = arguments.operands.iter().skip(checker.verbs).copied().collect();
                (Check { kind, tools, profiles, ..Check::default() }, operands)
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
        check.scope =
            [arguments.packages, arguments.filters, operands].concat().into_iter().map(str::to_owned).collect();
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
        for inner in self.members.iter().filter(|inner| inner.command.script_owner.is_some()) {
            projects.extend(folder_of(inner).map(|folder| nearest_project(folder, root)));
            if let Some(checker) = checker_of(inner) {
                check.tools.push(tool_name(checker, inner));
                check.profiles.push(checker.profile.profile.clone());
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
