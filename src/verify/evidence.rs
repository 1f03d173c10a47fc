//! What a check's output says: its totals and, if it failed, its telling lines and a hint.

use std::collections::HashSet;
use std::sync::LazyLock;

use fancy_regex::Regex;

use super::check::Check;
use super::counts::{self, Printed};
use super::ledger::{Outcome, Run};

const MAX_LINES: usize = 8;
const MAX_LINE_CHARS: usize = 200;
const MAX_FAILED_TESTS: usize = 40;
const NO_TESTS: &str = "It found no tests to run.";
const CUT_SHORT: i32 = 141;
const TELLING: &[&str] =
    &["error", "fail", "panicked", "not ok", "assert", "exception", "expected", "not found", "✖", "✗"];
/// Lines that every failure has, or that report none.
const NOISE: &[&str] = &[
    "npm error a complete log",
    "command exited with",
    " 0 fail",
    "# fail 0",
    "failuretype",
    "# subtest: ",
    "!!!!",
    "for more information about",
    "= failures =",
    "> ",
];
const HINTS: &[(&[&str], &str)] = &[
    (
        &["cannot find module", "modulenotfounderror", "unresolved import"],
        "Check the import's path, and that its package is installed.",
    ),
    (&["syntaxerror", "parse error", "unexpected token"], "A file does not parse. Start at the line that it names."),
    (&["eaddrinuse", "address already in use"], "A port is taken, perhaps by a server from an earlier run."),
    (&["econnrefused", "connection refused"], "A service that it needs is not running."),
    (&["error ts", "error[e"], "Mend the first compiler error. Later ones often follow from it."),
    (
        &["assert", "expected"],
        "Compare the expected value with the actual one. Change a test only if the task calls for it.",
    ),
];

static COLOUR: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\x1b\[[0-9;?]*[A-Za-z]").expect("it is a pattern"));

impl Run {
    fn new(check: Check, outcome: Outcome) -> Self {
        let (exit_code, lines, hint, counts, targets, failed_tests, is_narrowed) = Default::default();
        Self { check, outcome, exit_code, lines, hint, counts, targets, failed_tests, is_narrowed }
    }

    /// A run that says nothing of the code, for the reason in `hint`.
    pub(super) fn without_result(check: Check, outcome: Outcome, hint: &str) -> Self {
        Self { hint: Some(hint.to_owned()), ..Self::new(check, outcome) }
    }

    /// A run that ended with `status`.
    pub(super) fn ended(check: Check, status: i32, printed: Printed) -> Self {
        let output = COLOUR.replace_all(printed.text, "");
        let counts = check.may_run_tests().then(|| counts::read(Printed { text: &output, ..printed }, &check.profiles));
        // What is cut off may be the totals of a task's other runners.
        let is_one_of_many = printed.is_partial && check.suites.len() > 1;
        let counts = counts.flatten().filter(|_| !is_one_of_many);
        let targets = counts.map(|_| counts::targets(&output)).unwrap_or_default();
        let run = Self { exit_code: Some(status), counts, targets, ..Self::new(check, Outcome::Passed) };
        // A script may swallow its runner's status.
        if status == 0 && counts.is_none_or(|it| it.failed == 0) {
            let Some(none) = counts.filter(|it| it.passed == 0) else { return run };
            let hint = if none.skipped > 0 { "Every test was skipped." } else { NO_TESTS };
            return Self { outcome: Outcome::Unknown, hint: Some(hint.to_owned()), ..run };
        }
        let lower = output.to_lowercase();
        let is_pytest = run.check.tools.first().is_some_and(|tool| tool == "pytest");
        let (outcome, hint) = if matches!(status, 126 | 127) || is_not_installed(&run.check, &lower) {
            (Outcome::Unavailable, "It, or a program that it needs, is not installed or not defined.")
        } else if status == CUT_SHORT {
            (Outcome::Unknown, "Its reader cut it short. Run it without the pipe.")
        } else if (is_pytest && status == 5)
            || (!run.check.scope.is_empty() && lower.lines().any(says_there_are_no_tests))
        {
            (Outcome::Unknown, NO_TESTS)
        } else {
            let hint = HINTS.iter().find(|(signs, _)| signs.iter().any(|sign| lower.contains(sign)));
            (Outcome::Failed, hint.map_or("Read its whole output, and mend the first failure.", |(_, hint)| hint))
        };
        let named: std::collections::BTreeSet<&str> = counts::failed_tests(&output).collect();
        let least = counts.map_or(if printed.is_partial { usize::MAX } else { 1 }, |it| it.failed.max(1) as usize);
        let failed_tests =
            (least..=MAX_FAILED_TESTS).contains(&named.len()).then(|| named.into_iter().map(cut).collect());
        Self { outcome, lines: telling_lines(&output), hint: Some(hint.to_owned()), failed_tests, ..run }
    }

    /// Whether it shows no fault that `earlier` did not. Numbers are left out, since times and line numbers move.
    pub(super) fn fails_like(&self, earlier: &Self) -> bool {
        let shape = |line: &String| line.replace(|letter: char| letter.is_ascii_digit() || letter == '.', "");
        let known: Vec<String> = earlier.lines.iter().map(shape).collect();
        earlier.has_failed() && self.lines.iter().all(|line| known.contains(&shape(line)))
    }
}

/// As pytest, Vitest, Jest and cargo put it.
fn says_there_are_no_tests(line: &str) -> bool {
    [
        "error: file or directory not found",
        "no test files found, exit",
        "no tests found, exit",
        "error: no test target named",
    ]
    .iter()
    .any(|sign| line.starts_with(sign))
}

fn is_not_installed(check: &Check, output: &str) -> bool {
    let signs = [
        "missing script:",
        "error: no such command:",
        "is not installed for the toolchain",
        "could not determine executable",
    ];
    let lacks_module = |tool: &String| output.lines().any(|line| line.ends_with(&format!(": no module named {tool}")));
    signs.iter().any(|sign| output.contains(sign)) || check.tools.iter().any(lacks_module)
}

/// The first lines that speak of a fault, or else the last ones.
fn telling_lines(output: &str) -> Vec<String> {
    let is_noise = |line: &str| {
        NOISE.iter().any(|noise| if *noise == "> " { line.starts_with(noise) } else { line.contains(noise) })
    };
    let lines = output.lines().map(str::trim).map(|line| (line, line.to_lowercase()));
    let lines: Vec<_> = lines.filter(|(line, lower)| !line.is_empty() && !is_noise(lower)).collect();
    let passes = |lower: &str| lower.starts_with(['✔', '✓']) || lower.starts_with("ok ") || lower.ends_with("... ok");
    // pytest marks the lines of an exception with `E`.
    let tells = |(line, lower): &&(&str, String)| {
        line.starts_with("E   ") || (TELLING.iter().any(|sign| lower.contains(sign)) && !passes(lower))
    };
    let mut seen = HashSet::from(["failures:"]);
    let mut telling: Vec<_> = lines.iter().filter(tells).filter(|it| seen.insert(it.0)).take(MAX_LINES).collect();
    if telling.is_empty() {
        telling.extend(&lines[lines.len().saturating_sub(3)..]);
    }
    telling.into_iter().map(|(line, _)| cut(line)).collect()
}

fn cut(line: &str) -> String {
    line.chars().take(MAX_LINE_CHARS).collect()
}
