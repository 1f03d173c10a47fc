//! A check's arguments, sorted by what they say of its reach.

use crate::classify::{Finding, program_name};

pub const TASK_RUNNERS: &str = "npm pnpm yarn bun composer make gmake just task turbo lerna nx poe rake mage";
pub const BEFORE_A_TASK: &str = "run run-script run-many workspaces foreach";
/// Options whose value says where the project is.
const PLACES: &str = "-C --prefix --dir --cwd --directory --manifest-path --project --working-dir";
/// Options whose value narrows nothing.
const VALUES: &str = "-f -w -F --workspace --filter workspace --reporter --max-warnings --features --target \
                      --color --profile --target-dir --message-format --format --timeout -timeout -tags -coverprofile \
                      -covermode -coverpkg --test-reporter --test-reporter-destination --import --require --loader \
                      --reporters --maxWorkers --pool --environment --env --outputFile --loglevel";
const PYTHON_VALUES: &str = "-p -o -n -r -W --tb --cov --cov-report --cov-config --capture --rootdir --basetemp --dist \
                             --junitxml --junit-xml --import-mode --log-level --log-cli-level --numprocesses";
/// Options that select tests by their value, or leave them out.
const SELECTORS: &str = "-k -t -m -g -run -skip --test --bin --example --grep --fgrep --match --test-name-pattern \
                         --test-skip-pattern --testNamePattern --testPathPattern --testPathPatterns --shard --test-shard \
                         --testPathIgnorePatterns --deselect --ignore --ignore-glob --skip --exclude --group \
                         --exclude-group --testsuite";
const SWITCHES: &str = "--lib --doc --bins --examples --ignored --lf --last-failed --changed --changedSince --onlyChanged \
                        --onlyFailures --test-only -short";

pub fn among(list: &str, word: &str) -> bool {
    list.split_whitespace().any(|item| item == word)
}

#[derive(Default)]
pub struct Arguments<'a> {
    pub operands: Vec<&'a str>,
    /// Each with its value, as in `-k sum`.
    pub filters: Vec<String>,
    pub place: Option<&'a str>,
    /// The file that it takes its settings from.
    pub settings: Option<&'a str>,
    pub packages: Vec<&'a str>,
}

impl<'a> Arguments<'a> {
    pub fn of(finding: &'a Finding) -> Self {
        let (mut found, command) = (Self::default(), &finding.command);
        let program = &*program_name(command);
        let is_python = among("pytest py.test unittest", program);
        let mut variables = command.exported.iter().chain(&command.assignments);
        let added = variables.rfind(|(name, _)| name == "PYTEST_ADDOPTS");
        let added = added.filter(|_| among("pytest py.test tox nox make", program));
        let added = added.into_iter().flat_map(|(_, value)| value.text.split_whitespace());
        let mut words = command.words.iter().skip(1).map(|word| word.text.as_str()).chain(added).peekable();
        while let Some(word) = words.next() {
            let (option, attached) = word.split_once('=').map_or((word, None), |(option, value)| (option, Some(value)));
            let mut value = || attached.or_else(|| words.next_if(|next| !next.starts_with('-')));
            // Before its task, `-k` and `-t` are the runner's own.
            let is_runners = among(TASK_RUNNERS, program) && found.operands.iter().all(|it| among(BEFORE_A_TASK, it));
            match option {
                "-p" | "--package" if program == "cargo" => found.packages.extend(value()),
                "--workspace" if program == "cargo" => {}
                "--test" if among("node tsx", program) => {}
                "-t" | "--top-level-directory" if program == "unittest" => drop(value()),
                "discover" if is_python => {}
                "-p" if program.contains("ts") => found.place = value(),
                "-c" | "--config" => found.settings = value(),
                _ if among(PLACES, option) => found.place = value(),
                _ if !is_runners && (among(SELECTORS, option) || option == "--filter") => {
                    found.filters.push(value().map_or_else(|| option.to_owned(), |value| format!("{option} {value}")));
                }
                _ if among(VALUES, option) || (is_python && among(PYTHON_VALUES, option)) => drop(value()),
                _ if among(SWITCHES, option) || (is_python && (word.starts_with("-k") || word.starts_with("-m"))) => {
                    found.filters.push(word.to_owned());
                }
                _ if word.starts_with(['-', '+']) || word.parse::<u32>().is_ok() => {}
                _ => found.operands.push(word),
            }
        }
        found
    }
}
