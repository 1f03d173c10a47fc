//! How many tests a run had, and which of them failed, from what its runner printed.

use serde::{Deserialize, Serialize};

/// A runner's own totals.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Counts {
    /// The tests that passed.
    pub passed: u32,
    /// Those that failed, or could not start.
    pub failed: u32,
    /// Those that were skipped, or expected to fail.
    pub skipped: u32,
}

impl Counts {
    fn add(&mut self, label: &str, number: u32) {
        let count = match label {
            "passed" | "pass" | "passing" | "xpassed" => &mut self.passed,
            "failed" | "fail" | "failing" | "failures" | "error" | "errors" | "cancelled" => &mut self.failed,
            "skipped" | "ignored" | "todo" | "pending" | "xfailed" => &mut self.skipped,
            _ => return,
        };
        *count = count.saturating_add(number);
    }

    /// Adds each number of `text` to what the word after it names.
    fn with(mut self, text: &str) -> Self {
        let words: Vec<&str> = text.split([' ', ',', ';', '|']).filter(|word| !word.is_empty()).collect();
        for pair in words.windows(2) {
            self.add(pair[1], pair[0].parse().unwrap_or(0));
        }
        self
    }
}

/// One of the programs that `cargo test` runs in turn.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Target {
    /// Its crate.
    pub name: String,
    /// Its main file, from its package's folder. It is empty for doc tests.
    pub source: String,
    /// How many of its tests passed.
    pub passed: u32,
}

/// What a call printed, as far as it is one check's.
#[derive(Clone, Copy)]
pub struct Printed<'a> {
    pub text: &'a str,
    /// Whether a pipe, a redirection or a size limit may have taken some away.
    pub is_partial: bool,
    /// Whether another check of the call may have printed totals in the same form.
    pub is_shared: bool,
}

type Reader = fn(&[&str]) -> Option<Counts>;

/// By language. Those of Rust and Go print a total for each target, so a part of their output says nothing.
const READERS: &[(&str, Reader)] = &[
    ("python", pytest),
    ("python", unittest),
    ("node", jest),
    ("node", node),
    ("node", mocha),
    ("rust", cargo),
    ("go", go),
];

/// The totals of the runners of `languages`, or with none, of any.
pub fn read(printed: Printed, languages: &[String]) -> Option<Counts> {
    let lines: Vec<&str> = printed.text.lines().map(str::trim).collect();
    let is_wanted = |language: &str| {
        (languages.is_empty() || languages.iter().any(|it| it == language))
            && !(printed.is_partial && matches!(language, "rust" | "go"))
    };
    let readers = READERS.iter().filter(|(language, _)| !printed.is_shared && is_wanted(language));
    readers.filter_map(|(_, read)| read(&lines)).reduce(|mut sum, more| {
        sum.add("passed", more.passed);
        sum.add("failed", more.failed);
        sum.add("skipped", more.skipped);
        sum
    })
}

fn sum<'a>(summaries: impl Iterator<Item = &'a str>) -> Option<Counts> {
    summaries.fold(None::<Counts>, |counts, summary| Some(counts.unwrap_or_default().with(summary)))
}

/// `=== 83 passed, 2 skipped in 0.12s ===`
fn pytest(lines: &[&str]) -> Option<Counts> {
    lines.iter().rev().find_map(|line| {
        let (totals, time) = line.trim_matches(['=', ' ']).rsplit_once(" in ")?;
        time.split(' ').next()?.strip_suffix('s')?.parse::<f32>().ok()?;
        let counts = Counts::default().with(totals);
        let is_total = totals.starts_with(|it: char| it.is_ascii_digit()) && counts != Counts::default();
        (is_total || totals == "no tests ran").then_some(counts)
    })
}

/// `Ran 3 tests in 0.001s`, and then `OK (skipped=1)` or `FAILED (failures=1)`.
fn unittest(lines: &[&str]) -> Option<Counts> {
    let at =
        lines.iter().rposition(|line| line.starts_with("Ran ") && line.contains(" test") && line.ends_with('s'))?;
    let total: u32 = lines[at].split(' ').nth(1)?.parse().ok()?;
    let mut counts = Counts::default();
    for (label, number) in lines.get(at + 2)?.split(['(', ',', ')']).filter_map(|part| part.trim().split_once('=')) {
        counts.add(label, number.parse().ok()?);
    }
    Some(Counts { passed: total.saturating_sub(counts.failed).saturating_sub(counts.skipped), ..counts })
}

/// Jest's `Tests: 1 skipped, 2 passed, 3 total`, and Vitest's `Tests  2 passed | 1 skipped (3)`.
fn jest(lines: &[&str]) -> Option<Counts> {
    sum(lines.iter().copied().filter(|line| {
        (line.starts_with("Tests:") && line.ends_with(" total"))
            || (line.starts_with("Tests  ") && (line.ends_with(')') || line.ends_with("no tests")))
            || line.starts_with("No tests found, exiting")
            || line.starts_with("No test files found, exiting")
    }))
}

/// `# pass 2` or `ℹ pass 2`, on a line each.
fn node(lines: &[&str]) -> Option<Counts> {
    let (mut counts, mut has_passes) = (Counts::default(), false);
    for line in lines {
        let total = line.strip_prefix("# ").or_else(|| line.strip_prefix("ℹ ")).and_then(|it| it.split_once(' '));
        if let Some((label, Ok(number))) = total.map(|(label, number)| (label, number.parse())) {
            counts.add(label, number);
            has_passes |= label == "pass";
        }
    }
    has_passes.then_some(counts)
}

/// `30 passing (12ms)`, `2 pending` and `1 failing`, on a line each.
fn mocha(lines: &[&str]) -> Option<Counts> {
    let label = |line: &str, wanted: &[&str]| {
        let total = line.split(" (").next().and_then(|it| it.split_once(' '));
        total.is_some_and(|(number, label)| number.parse::<u32>().is_ok() && wanted.contains(&label))
    };
    let first = lines.iter().position(|line| label(line, &["passing"]))?;
    sum(lines[first..].iter().copied().filter(|line| label(line, &["passing", "pending", "failing"])))
}

fn cargo(lines: &[&str]) -> Option<Counts> {
    sum(lines.iter().filter_map(|line| line.strip_prefix("test result: ")))
}

/// Cargo's targets, if each total has its heading. They are paired by order, since they come on different streams.
pub fn targets(output: &str) -> Vec<Target> {
    let lines = || output.lines().map(str::trim);
    // `Running unittests src/lib.rs (target/debug/deps/shop-1f2e)` or `Doc-tests shop`
    let headings = lines().filter_map(|line| match line.split_once(' ')? {
        ("Running", rest) => {
            let (source, program) = rest.trim_start_matches("unittests ").rsplit_once(" (")?;
            Some((program.rsplit(['/', '\\']).next()?.rsplit_once('-')?.0, source))
        }
        (word, name) => (word == "Doc-tests").then_some((name, "")),
    });
    let (headings, totals): (Vec<_>, Vec<_>) = (headings.collect(), lines().filter_map(|it| cargo(&[it])).collect());
    if headings.len() != totals.len() {
        return Vec::new();
    }
    let pairs = headings.into_iter().zip(totals);
    pairs.map(|((name, source), it)| Target { name: name.into(), source: source.into(), passed: it.passed }).collect()
}

/// Go names the tests that pass only with `-v`. Without it, all that can be read is that there were none.
fn go(lines: &[&str]) -> Option<Counts> {
    let count = |start: &str| lines.iter().filter(|line| line.starts_with(start)).count() as u32;
    if count("=== RUN") > 0 {
        return Some(Counts { passed: count("--- PASS"), failed: count("--- FAIL"), skipped: count("--- SKIP") });
    }
    let is_package = |line: &&&str| ["ok  \t", "?   \t", "FAIL\t"].iter().any(|start| line.starts_with(start));
    let mut packages = lines.iter().filter(is_package).peekable();
    (packages.peek().is_some() && packages.all(|line| line.contains("[no test"))).then(Counts::default)
}

/// The lines that name a test that failed.
pub fn failed_tests(output: &str) -> impl Iterator<Item = &str> {
    const STARTS: &[&str] = &["FAILED ", "ERROR ", "FAIL: ", "ERROR: test", "--- FAIL: ", "not ok ", "✖ ", "● ", "× "];
    output.lines().map(str::trim).filter(|line| *line != "✖ failing tests:").filter(|line| {
        STARTS.iter().any(|start| line.starts_with(start))
            || line.ends_with(" ... FAILED")
            || (line.starts_with("---- ") && line.ends_with(" stdout ----"))
            || (line.starts_with("FAIL ") && line.contains(" > "))
    })
}
