//! The tests that a file declares, read line by line.

use std::ops::Range;
use std::path::Path;

use super::arguments::among;
use super::outline::Entry;
use super::tokens::is_letter;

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
pub const RUST_SKIPS: &[&str] = &["#[ignore", ", ignore)]", ", ignore =", "#[cfg(any())]", "#[cfg(false)]"];

/// The file itself, and then what it holds.
pub fn tests_in<'a>(file: &Path, text: &'a str, language: &str) -> Vec<Entry<'a>> {
    let mut entries = vec![Entry::new(&file.file_name().unwrap_or_default().to_string_lossy(), true, 0)];
    let (mut reader, mut start) = (Reader::default(), 0);
    for (span, indent, line) in code_lines(text, language == "python") {
        let opened_at = reader.untitled.as_ref().map_or(indent, |(_, own)| *own);
        // A test starts with what decorates it.
        start = if reader.is_decorating || reader.untitled.is_some() { start } else { span.start };
        let (found, marks) = match language {
            "python" => reader.python(line),
            "rust" => reader.rust(line),
            "go" => go(line),
            _ => reader.node(line, indent),
        };
        if let Some(mut entry) = found {
            entry.skips += reader.skips + marks;
            reader.is_in_group = entry.is_group;
            entry.attributes = text[start..span.start].lines().map(str::trim).collect();
            entries.push(Entry { span: start..span.end, ..entry });
            (reader.inside, reader.is_decorating, reader.is_marked, reader.skips) = (Some(opened_at), false, false, 0);
        } else if reader.is_decorating {
            reader.skips += marks;
        } else {
            reader.inside =
                reader.inside.filter(|own| indent > *own || line.starts_with([')', '}', '{']) || line == "where");
            let at = if reader.inside.is_some() { entries.len() - 1 } else { 0 };
            let entry = &mut entries[at];
            entry.skips += marks;
            entry.body.push(line);
            // A group's own lines are those before its tests.
            entry.span.end = if entry.is_group { entry.span.end } else { span.end };
        }
    }
    entries
}

/// The test or group that a line declares, and the marks on that line.
type Reading<'a> = (Option<Entry<'a>>, u32);

#[derive(Default)]
struct Reader<'a> {
    /// The indent of the test that the line is in.
    inside: Option<usize>,
    is_in_group: bool,
    /// Whether decorators, attributes or a table come before a test, whether they make a test, and their marks so far.
    is_decorating: bool,
    is_marked: bool,
    skips: u32,
    last_macro: Option<&'a str>,
    /// Whether the options of a Node test may still follow.
    has_options: bool,
    /// A Node test whose title is on a later line, with its indent.
    untitled: Option<(Entry<'a>, usize)>,
}

impl<'a> Reader<'a> {
    fn python(&mut self, line: &'a str) -> Reading<'a> {
        let function = name_after(line.trim_start_matches("async "), "def ");
        self.is_decorating |= line.starts_with('@');
        let test = function.filter(|name| name.starts_with("test")).map(|name| declared(line, name, false));
        let found = test.or_else(|| Some(declared(line, name_after(line, "class ")?, true)));
        if function.is_some() && found.is_none() {
            (self.is_decorating, self.skips) = (false, 0);
        }
        (found, has(line, PYTHON_SKIPS))
    }

    fn rust(&mut self, line: &'a str) -> Reading<'a> {
        let is_attribute = line.starts_with("#[");
        let mut attributes = line.split("#[").skip(1).filter_map(|it| it.split([']', '(']).next());
        self.is_decorating |= is_attribute;
        self.is_marked |= is_attribute && attributes.any(|it| it.ends_with("test") || it == "test_case");
        self.last_macro = name_after(line, "macro_rules! ").or(self.last_macro);
        // A macro's `fn $name` stands for a group: all the tests that the macro makes.
        let test = line.split_once("fn ").filter(|_| self.is_marked).and_then(|(_, rest)| {
            let group = self.last_macro.filter(|_| rest.starts_with(['$', '['])).map(|name| Entry::new(name, true, 0));
            group.or_else(|| Some(declared(rest, name_after(rest, "")?, false)))
        });
        let found = test.or_else(|| Some(declared(line, name_after(line, "mod ")?, true)));
        if found.is_none() && !is_attribute && line.ends_with(['{', ';', '}']) {
            (self.is_decorating, self.is_marked, self.skips) = (false, false, 0);
        }
        (found, if is_attribute { has(line, RUST_SKIPS) } else { 0 })
    }

    fn node(&mut self, line: &'a str, indent: usize) -> Reading<'a> {
        let found = self.node_test(line, indent);
        let head = line.split("=>").next().unwrap_or(line);
        let is_option = ["skip:", "todo:", "only:"].iter().any(|it| head.contains(it)) && !head.contains(": false");
        let may_have_options = found.is_some() || self.has_options;
        self.has_options = may_have_options && !line.contains("=>") && !line.contains("function");
        let is_skip = found.is_none() && self.untitled.is_none() && calls_skip(line);
        (found, u32::from(is_skip) + u32::from(may_have_options && is_option))
    }

    fn node_test(&mut self, line: &'a str, indent: usize) -> Option<Entry<'a>> {
        if let Some((entry, own)) = self.untitled.take() {
            // A table's rows are deeper than its test, and the second call follows its end.
            let rest = if indent > own { line } else { line.split_once('(').map_or(line, |(_, rest)| rest) };
            if self.is_decorating && indent > own {
                self.untitled = Some((entry, own));
                return None;
            }
            self.is_decorating = false;
            if indent > own || line.starts_with([']', ')', '`']) {
                self.untitled = rest.is_empty().then(|| (Entry::new("", entry.is_group, entry.skips), own));
                return titled(entry, rest);
            }
        }
        let (entry, has_two_calls, rest) = node_call(line)?;
        // Within a test, Playwright's `test.skip(isSlow, why)` is a mark.
        let is_in_test = !self.is_in_group && self.inside.is_some_and(|own| indent > own);
        if is_in_test && entry.skips > 0 && !rest.starts_with(['"', '\'', '`']) {
            return None;
        }
        // `skipIf(…)("title", …)` and `each(…)("title", …)` have their title in a second call.
        match if has_two_calls { rest.split_once(")(").map(|(_, second)| second) } else { Some(rest) } {
            Some(rest) if !rest.is_empty() => titled(entry, rest),
            ending => {
                (self.untitled, self.is_decorating) = (Some((entry, indent)), ending.is_none());
                None
            }
        }
    }
}

fn go(line: &str) -> Reading<'_> {
    let test = name_after(line, "func ").filter(|name| name.starts_with("Test") && *name != "TestMain");
    (test.map(|name| declared(line, name, false)), has(line, &["t.Skip(", "t.Skipf(", "t.SkipNow("]))
}

fn has(line: &str, signs: &[&str]) -> u32 {
    u32::from(signs.iter().any(|sign| line.contains(sign)))
}

/// The entry whose body starts after its `name` in `line`.
fn declared<'a>(line: &'a str, name: &str, is_group: bool) -> Entry<'a> {
    Entry { body: Vec::from_iter(line.split_once(name).map(|(_, rest)| rest)), ..Entry::new(name, is_group, 0) }
}

/// Each line with its place and its indent, but for comments, and for Python's long strings, which serve as such.
fn code_lines(text: &str, is_python: bool) -> impl Iterator<Item = (Range<usize>, usize, &str)> {
    let (mut closer, mut end) = (None::<&str>, 0);
    text.split_inclusive('\n').filter_map(move |whole| {
        let (line, span) = (whole.trim(), end..end + whole.len());
        end = span.end;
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
        Some((span, whole.len() - whole.trim_start().len(), line))
    })
}

fn calls_skip(line: &str) -> bool {
    let mut calls = NODE_SKIPS.iter().flat_map(|sign| line.match_indices(sign));
    calls.any(|(at, _)| !line[..at].ends_with(char::is_alphanumeric))
}

pub fn name_after<'a>(line: &'a str, keyword: &str) -> Option<&'a str> {
    line.strip_prefix(keyword)?.split(|it| !is_letter(it)).next().filter(|it| !it.is_empty())
}

/// A call such as `it.skip(…`, with no name yet, whether a second call follows it, and what follows its bracket.
fn node_call(line: &str) -> Option<(Entry<'_>, bool, &str)> {
    let (callee, rest) = line.trim_start_matches("await ").split_once(['(', '`'])?;
    let mut parts = callee.trim_start_matches("t.").split('<').next()?.split('.');
    let (is_group, is_crossed) = match parts.next()? {
        "it" | "test" => (false, false),
        "xit" | "xtest" | "fit" => (false, true),
        "describe" | "suite" => (true, false),
        "xdescribe" | "fdescribe" => (true, true),
        _ => return None,
    };
    let is_marked = is_crossed || parts.clone().any(|part| NODE_MODIFIERS.contains(&part));
    let has_two_calls = parts.any(|part| among("each for skipIf runIf", part));
    Some((Entry::new("", is_group, u32::from(is_marked)), has_two_calls, rest))
}

/// `entry` with the title that `arguments` start with. One in a variable is read as a template.
fn titled<'a>(entry: Entry<'a>, arguments: &'a str) -> Option<Entry<'a>> {
    let (title, rest) = if arguments.starts_with(['"', '\'', '`']) {
        let (title, rest) = arguments[1..].split_once(&arguments[..1]).unwrap_or((&arguments[1..], ""));
        (title.to_owned(), rest)
    } else {
        let is_variable = |name: &str| name.chars().all(|it| it.is_alphanumeric() || "_.[]".contains(it));
        let (name, rest) = arguments.split_once(',').filter(|(name, _)| is_variable(name))?;
        (format!("${{{name}}}"), rest)
    };
    Some(Entry { body: vec![rest], ..Entry::new(&title, entry.is_group, entry.skips) })
}
