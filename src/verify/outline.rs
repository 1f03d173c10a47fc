//! The tests in a file, and the settings that say which tests run, read line by line.

use std::path::Path;

use super::language::test_language;

const MAX_NAME_CHARS: usize = 120;
const PYTHON_SKIPS: &[&str] = &[
    "mark.skip",
    "mark.xfail",
    "unittest.skip",
    "@skip",
    "expectedFailure",
    "pytest.skip(",
    "pytest.xfail(",
    "importorskip(",
    ".skipTest(",
    "SkipTest",
    "collect_ignore",
    "__test__ = False",
];
const NODE_SKIPS: &[&str] =
    &["t.skip(", "t.todo(", "test.skip(", "it.skip(", "this.skip(", "ctx.skip(", "context.skip("];
/// `only` skips every other test.
const NODE_MODIFIERS: &[&str] = &["skip", "skipIf", "runIf", "todo", "only", "fails", "failing", "fixme"];

/// A test, or a class, a `describe` or a file that holds some.
pub struct Entry<'a> {
    pub name: String,
    pub is_group: bool,
    /// How many marks keep it from running.
    pub skips: u32,
    pub body: Vec<&'a str>,
}

impl Entry<'_> {
    fn new(name: &str, is_group: bool, skips: u32) -> Self {
        Self { name: name.chars().take(MAX_NAME_CHARS).collect(), is_group, skips, body: Vec::new() }
    }
}

pub fn is_conftest(file: &Path) -> bool {
    file.file_name().is_some_and(|name| name == "conftest.py")
}

/// The file itself, and then what it holds.
pub fn tests_in<'a>(file: &Path, text: &'a str) -> Vec<Entry<'a>> {
    let Some(language) = test_language(file).or_else(|| is_conftest(file).then_some("python")) else {
        return Vec::new();
    };
    let mut entries = vec![Entry::new(&file.file_name().unwrap_or_default().to_string_lossy(), true, 0)];
    // The test that the line is in with its indent, and what the decorators or attributes so far say of the next.
    let mut inside: Option<usize> = None;
    let (mut is_decorating, mut is_marked, mut skips) = (false, false, 0);
    let (mut has_options, mut last_macro) = (false, None);
    for (indent, line) in code_lines(text, language == "python") {
        let has = |signs: &[&str]| u32::from(signs.iter().any(|sign| line.contains(sign)));
        let (found, marks) = match language {
            "python" => {
                let function = name_after(line.trim_start_matches("async "), "def ");
                is_decorating |= line.starts_with('@');
                let test = function.filter(|name| name.starts_with("test")).map(|name| (name, false));
                let found = test.or_else(|| Some((name_after(line, "class ")?, true)));
                if function.is_some() && found.is_none() {
                    (is_decorating, skips) = (false, 0);
                }
                (found, has(PYTHON_SKIPS))
            }
            "rust" => {
                let mut attributes = line.split("#[").skip(1).filter_map(|it| it.split([']', '(']).next());
                is_decorating |= line.starts_with("#[");
                is_marked |= line.starts_with("#[") && attributes.any(|it| it.ends_with("test") || it == "test_case");
                let marks = has(&["#[ignore", ", ignore)]", ", ignore =", "#[cfg(any())]", "#[cfg(false)]"]);
                let marks = if line.starts_with("#[") { marks } else { 0 };
                last_macro = name_after(line, "macro_rules! ").or(last_macro);
                // A macro's `fn $name` stands for a group: all the tests that the macro makes.
                let test = line.split_once("fn ").filter(|_| is_marked).and_then(|(_, rest)| {
                    let group = last_macro.filter(|_| rest.starts_with(['$', '['])).map(|name| (name, true));
                    group.or_else(|| Some((name_after(rest, "")?, false)))
                });
                let found = test.or_else(|| Some((name_after(line, "mod ")?, true)));
                if found.is_none() && !line.starts_with("#[") && line.ends_with(['{', ';', '}']) {
                    (is_decorating, is_marked, skips) = (false, false, 0);
                }
                (found, marks)
            }
            "go" => {
                let test = name_after(line, "func ").filter(|name| name.starts_with("Test") && *name != "TestMain");
                (test.map(|name| (name, false)), has(&["t.Skip(", "t.Skipf(", "t.SkipNow("]))
            }
            _ => {
                let call = node_call(line);
                let head = line.split("=>").next().unwrap_or(line);
                let is_option = ["skip:", "todo:", "only:"].iter().any(|it| head.contains(it));
                let is_skipped = (call.is_some() || has_options) && is_option && !head.contains(": false");
                has_options = (call.is_some() || has_options) && !line.contains("=>") && !line.contains("function");
                let marks = u32::from(call.map_or_else(|| calls_skip(line), |(_, _, is_marked)| is_marked));
                (call.map(|(name, is_group, _)| (name, is_group)), marks + u32::from(is_skipped))
            }
        };
        if let Some((name, is_group)) = found {
            let mut entry = Entry::new(name, is_group, skips + marks);
            entry.body.extend(line.split_once(name).map(|(_, rest)| rest));
            entries.push(entry);
            (inside, is_decorating, is_marked, skips) = (Some(indent), false, false, 0);
        } else if is_decorating {
            skips += marks;
        } else {
            inside = inside.filter(|own| indent > *own || line.starts_with([')', '}']));
            let at = if inside.is_some() { entries.len() - 1 } else { 0 };
            entries[at].skips += marks;
            entries[at].body.push(line);
        }
    }
    entries
}

/// Each line with its indent, but for comments, and for Python's long strings, which serve as such.
fn code_lines(text: &str, is_python: bool) -> impl Iterator<Item = (usize, &str)> {
    let mut closer: Option<&str> = None;
    text.lines().filter_map(move |whole| {
        let line = whole.trim();
        if let Some(end) = closer {
            closer = closer.filter(|_| !line.contains(end));
            return None;
        }
        if line.is_empty() || line.starts_with(if is_python { "#" } else { "//" }) {
            return None;
        }
        if is_python {
            closer = ["\"\"\"", "'''"].into_iter().find(|quote| line.matches(quote).count() % 2 == 1);
        } else if line.starts_with("/*") {
            closer = (!line.contains("*/")).then_some("*/");
            return None;
        }
        Some((whole.len() - whole.trim_start().len(), line))
    })
}

fn calls_skip(line: &str) -> bool {
    let mut calls = NODE_SKIPS.iter().flat_map(|sign| line.match_indices(sign));
    calls.any(|(at, _)| !line[..at].ends_with(char::is_alphanumeric))
}

fn name_after<'a>(line: &'a str, keyword: &str) -> Option<&'a str> {
    line.strip_prefix(keyword)?.split(|it: char| !it.is_alphanumeric() && it != '_').next().filter(|it| !it.is_empty())
}

/// The title in a line such as `it.skip("adds", …`, whether it opens a group, and whether it is marked.
fn node_call(line: &str) -> Option<(&str, bool, bool)> {
    let (callee, rest) = line.trim_start_matches("await ").split_once('(')?;
    let mut parts = callee.trim_start_matches("t.").split('.');
    let (is_group, is_crossed) = match parts.next()? {
        "it" | "test" => (false, false),
        "xit" | "xtest" | "fit" => (false, true),
        "describe" | "suite" => (true, false),
        "xdescribe" | "fdescribe" => (true, true),
        _ => return None,
    };
    let is_marked = is_crossed || parts.any(|part| NODE_MODIFIERS.contains(&part));
    // `skipIf(…)("title", …)` and `each(…)("title", …)` have their title in a second call.
    let is_quoted = |text: &&str| text.starts_with(['"', '\'', '`']);
    let rest = Some(rest).filter(is_quoted).or_else(|| rest.split(")(").skip(1).find(is_quoted))?;
    Some((rest[1..].split(&rest[..1]).next()?, is_group, is_marked))
}

/// Whether `file` may say which tests run.
pub fn may_hold_script(file: &Path) -> bool {
    let name = file.file_name().and_then(|name| name.to_str()).unwrap_or_default();
    ["package.json", "Makefile", "pyproject.toml", "pytest.ini", "setup.cfg", "tox.ini"].contains(&name)
        || is_runner_setting(name)
}

pub fn is_runner_setting(name: &str) -> bool {
    ["jest.config.", "vitest.config.", ".mocharc."].iter().any(|start| name.starts_with(start))
}

/// The part of `text` that says which tests run.
pub fn script_in(file: &Path, text: &str) -> String {
    let name = file.file_name().and_then(|name| name.to_str()).unwrap_or_default();
    let section = |starts: &dyn Fn(&str) -> bool, goes_on: &dyn Fn(&str) -> bool| {
        let mut lines = text.lines().skip_while(|line| !starts(line));
        let first = lines.next();
        first.into_iter().chain(lines.take_while(|line| goes_on(line))).flat_map(str::split_whitespace).collect()
    };
    match name {
        "package.json" => {
            let manifest: serde_json::Value = serde_json::from_str(text).unwrap_or_default();
            let own = manifest["scripts"]["test"].as_str().filter(|it| !it.contains("no test specified"));
            let Some(own) = own else { return String::new() };
            let scripts = manifest["scripts"].as_object().into_iter().flatten();
            let called = scripts.filter(|(name, _)| name.starts_with("test:") && own.contains(*name));
            let settings = ["jest", "ava", "mocha"].map(|runner| &manifest[runner]);
            called.map(|(_, text)| text).chain(settings).fold(own.to_owned(), |all, more| all + &more.to_string())
        }
        "Makefile" => section(&|line| line.starts_with("test:"), &|line| line.starts_with('\t')),
        _ if is_runner_setting(name) => text.split_whitespace().collect(),
        _ if may_hold_script(file) => {
            section(&|line| line.starts_with('[') && line.contains("pytest"), &|line| !line.starts_with('['))
        }
        _ => String::new(),
    }
}
