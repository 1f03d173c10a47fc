//! The cases in a test file: the rows of each table that tests loop over, and the calls of a Rust macro that makes tests.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;

use super::tokens::{Kind, Token, tokens, values_on};

/// How far a loop's head or a type is read, and how far a loop's body or a case.
const NEAR: usize = 24;
const FAR: usize = 400;
const MAX_LOOPS: usize = 2000;
const LOOPS: &str = "for forEach each parametrize expand params";
/// Calls that give the rows of their argument.
const WRAPPERS: &str = "enumerate zip sorted list tuple product entries keys values freeze from Map Set";
const DECLARERS: &str = "const let var static mut pub export";
/// Calls that make a test of each row.
const TESTS: &str = "test it describe Run subTest";
/// A loop that calls nothing with one of these in its name only prepares a test.
const CHECKS: &[&str] = &["assert", "expect", "test", "check", "verify", "should", "raises", "error", "fatal", "equal"];
/// Methods after which only some of a list's rows are left.
const FILTERS: &str = "filter slice take skip";

/// One row, or one call of a macro.
pub struct Case<'a> {
    /// What it is called by: a call's leading names, or what a row holds.
    pub words: Vec<&'a str>,
    pub values: Vec<&'a str>,
    /// The attributes on a macro's call, and before its name.
    pub attributes: Vec<&'a str>,
    /// Its place from 1, if that is all that the runner prints of it.
    pub number: Option<usize>,
}

pub struct Table<'a> {
    /// The parts of the file that loop over it. A macro's calls are tests by themselves, and have none.
    pub sites: Vec<Range<usize>>,
    pub cases: Vec<Case<'a>>,
}

/// `makes_tests` says that of a macro's name. With `is_for_tests`, the whole file is test code.
pub fn tables_in<'a>(
    text: &'a str,
    language: &str,
    is_for_tests: bool,
    makes_tests: impl Fn(&str) -> bool,
) -> Vec<Table<'a>> {
    let tokens = tokens(text, language);
    let code = Code { text, is_go: language == "go", assigned: assignments(&tokens), tokens };
    let mut tables = code.looped_tables();
    if language == "rust" {
        tables.extend(code.attribute_tables());
        tables.push(Table { sites: Vec::new(), cases: code.macro_cases(is_for_tests, makes_tests) });
    }
    tables
}

/// Where each name's values start.
fn assignments<'a>(tokens: &[Token<'a>]) -> HashMap<&'a str, Vec<usize>> {
    // A type may have brackets and lines of its own between the name and its value.
    let (mut all, mut names) = (HashMap::<_, Vec<_>>::new(), HashMap::new());
    for (at, token) in tokens.iter().enumerate() {
        if token.kind == Kind::Word && (token.starts_line || tokens[at - 1].is(DECLARERS)) {
            names.insert(token.within, token.text);
        } else if token.kind == Kind::Sign && token.is("= :=") {
            names.remove(&token.within).into_iter().for_each(|name| all.entry(name).or_default().push(at + 1));
        }
    }
    all
}

/// Something that runs tests over a list.
struct Loop {
    /// The token that the list's expression starts with.
    list: usize,
    /// Its last token.
    end: usize,
    /// Whether each row is a test to the runner, and not just a turn of a loop within one.
    makes_tests: bool,
}

struct Code<'a> {
    text: &'a str,
    is_go: bool,
    tokens: Vec<Token<'a>>,
    assigned: HashMap<&'a str, Vec<usize>>,
}

impl<'a> Code<'a> {
    fn is(&self, at: usize, list: &str) -> bool {
        self.tokens.get(at).is_some_and(|it| it.is(list))
    }

    fn is_a(&self, at: usize, kind: Kind) -> bool {
        self.tokens.get(at).is_some_and(|it| it.kind == kind)
    }

    fn next(&self, at: usize) -> usize {
        self.tokens.get(at).map_or(at + 1, |it| it.next)
    }

    fn inside(&self, open: usize) -> Range<usize> {
        open + 1..self.next(open) - 1
    }

    /// The tokens of `range` that are in no bracket of their own.
    fn outermost(&self, range: Range<usize>) -> impl Iterator<Item = usize> {
        let end = range.end.min(self.tokens.len());
        std::iter::successors(Some(range.start), |at| Some(self.next(*at))).take_while(move |at| *at < end)
    }

    /// `range` in the parts that end at each token that `is_end`.
    fn split(&self, range: Range<usize>, is_end: impl Fn(usize) -> bool) -> Vec<Range<usize>> {
        let mut start = range.start;
        let ends = self.outermost(range.clone()).filter(|at| is_end(*at)).chain([range.end]);
        ends.map(|end| std::mem::replace(&mut start, end + 1)..end).filter(|part| !part.is_empty()).collect()
    }

    fn looped_tables(&self) -> Vec<Table<'a>> {
        let mut loops = BTreeMap::<usize, (Vec<_>, bool)>::new();
        let heads = (0..self.tokens.len()).filter(|at| self.is_a(*at, Kind::Word) && self.is(*at, LOOPS));
        for (head, found) in heads.take(MAX_LOOPS).filter_map(|head| Some((head, self.loop_at(head)?))) {
            for list in self.lists_at(found.list) {
                let (sites, makes_tests) = loops.entry(list).or_default();
                sites.push(self.tokens[head].offset..self.tokens[found.end].offset + 1);
                *makes_tests |= found.makes_tests;
            }
        }
        let tables = loops.into_iter().filter_map(|(list, (sites, makes_tests))| {
            let cases = self.rows(list);
            // Within a test, a loop over single things is a short way to write assertions.
            (makes_tests || cases.iter().any(|it| it.words.len() > 1) || cases.is_empty())
                .then_some(Table { sites, cases })
        });
        tables.collect()
    }

    fn rows(&self, list: usize) -> Vec<Case<'a>> {
        if self.is_a(list, Kind::Open) {
            return self.split(self.inside(list), |at| self.is(at, ",")).into_iter().map(|row| self.row(row)).collect();
        }
        // Jest's table in a template has a row on each line.
        let lines = self.tokens[list].text.lines().filter(|line| line.trim_start().starts_with("${"));
        let rows = lines.map(|line| values_on(line, "node").collect::<Vec<_>>());
        rows.map(|values| Case { words: values.clone(), values, attributes: Vec::new(), number: None }).collect()
    }

    fn loop_at(&self, at: usize) -> Option<Loop> {
        let is_method = at > 1 && self.is(at - 1, ".");
        let callee = |open: usize, names| open.checked_sub(1).filter(|it| self.is(*it, names));
        let list = match self.tokens[at].text {
            "parametrize" if is_method => self.outermost(self.inside(at + 1)).find(|it| self.is(*it, ","))? + 1,
            "each" if is_method && self.is_a(at + 1, Kind::Value) => at + 1,
            "each" | "for" | "expand" if is_method && self.is(at + 1, "( <") => {
                self.outermost(at..usize::MAX).take(NEAR).find(|it| self.is(*it, "("))? + 1
            }
            "params" => callee(self.tokens[at].within?, "fixture").map(|_| at + 1)?,
            "forEach" if is_method => {
                let open = self.tokens[at - 2].within.filter(|_| self.is_a(at - 2, Kind::Close));
                return self.checking(at, at, open.map_or(at - 2, |open| callee(open, WRAPPERS).unwrap_or(open)));
            }
            "for" => {
                let list = (at..at + NEAR).find(|it| self.is(*it, "in of range"))? + 1;
                // The body is the last thing in the head's line, or follows it.
                let is_of_head = |it: &usize| !self.tokens[*it].starts_line && !self.is(*it, ": ) }");
                let last = self.outermost(list..usize::MAX).take(NEAR).take_while(is_of_head).last().unwrap_or(list);
                return self.checking(at, if self.is(last, "{") { last } else { self.next(last) }, list);
            }
            _ => return None,
        };
        Some(Loop { list, end: at, makes_tests: true })
    }

    /// The loop at `head`, if its body checks something from the token `start` on.
    fn checking(&self, head: usize, start: usize, list: usize) -> Option<Loop> {
        let goes_on = |at: &usize| {
            let token = &self.tokens[*at];
            let is_inside = token.indent > self.tokens[head].indent || token.within.is_some_and(|open| open > head);
            !token.starts_line || is_inside || token.is("{")
        };
        let body = (start..self.tokens.len()).take(FAR).take_while(goes_on);
        let calls = || body.clone().filter(|at| self.is_a(*at, Kind::Word) && self.is(at + 1, "( !"));
        let is_check = |at: usize| CHECKS.iter().any(|check| self.tokens[at].text.to_ascii_lowercase().contains(check));
        let makes_tests = calls().any(|at| self.is(at, TESTS));
        let checks = makes_tests || calls().any(is_check) || body.clone().any(|at| self.is(at, "assert require"));
        Some(Loop { list, end: body.last().filter(|_| checks)?, makes_tests })
    }

    /// Whether the list or the name at `at` is sliced, filtered or a comprehension, so that its rows are not as written.
    fn is_computed(&self, at: usize) -> bool {
        if self.outermost(at + 1..self.next(at)).take(NEAR).any(|it| self.is(it, "for")) {
            return true;
        }
        let goes_on = |it: &usize| !self.tokens[*it].starts_line || self.is(*it, ".");
        let chain = self.outermost(self.next(at)..usize::MAX).take(NEAR).take_while(goes_on);
        chain
            .take_while(|it| self.is(*it, ". ( [") || self.is(it - 1, "."))
            .any(|it| self.is(it, "[") || self.is(it, FILTERS))
    }

    /// The whole lists that the expression at `start` is made of.
    fn lists_at(&self, start: usize) -> Vec<usize> {
        let (mut lists, mut unread) = (Vec::new(), vec![start]);
        for _ in 0..2 * NEAR {
            let Some((at, token)) = unread.pop().and_then(|at| Some((at, self.tokens.get(at)?))) else { break };
            unread.extend(self.is(token.next, "+").then_some(token.next + 1));
            if self.is_go && token.is("[ map") {
                let is_literal = |it: &usize| self.is(*it, "{") && !self.is(it - 1, "struct interface");
                lists.extend(self.outermost(at..usize::MAX).take(NEAR).find(is_literal));
            } else if token.kind != Kind::Sign && self.is_computed(at) {
                continue;
            } else if token.kind == Kind::Open || (token.kind == Kind::Value && token.text.contains("${")) {
                lists.push(at);
            } else if (token.is(WRAPPERS) && self.is(at + 1, "(")) || (token.is("vec") && self.is(at + 1, "!")) {
                unread.push(at + 2);
            } else if token.is("& new Object Array itertools self . argvalues =") {
                unread.push(at + 1);
            } else if let Some(starts) = self.assigned.get(token.text).filter(|_| token.kind == Kind::Word) {
                // The last one before it, unless it is declared further down.
                unread.push(starts[starts.partition_point(|it| *it < at).saturating_sub(1)]);
            }
        }
        lists
    }

    fn values(&self, range: Range<usize>) -> Vec<&'a str> {
        self.tokens[range].iter().take(FAR).filter(|it| it.kind == Kind::Value).map(|it| it.text).collect()
    }

    fn row(&self, range: Range<usize>) -> Case<'a> {
        // The names of fields and functions are the same in every row. A row's own key is not.
        let is_held = |at: &usize| match self.tokens[*at].kind {
            Kind::Word => !self.is(at + 1, ": = ( { . :: !") || (*at == range.start && self.is(at + 1, ":")),
            kind => kind == Kind::Value,
        };
        let words = range.clone().take(FAR).filter(is_held).map(|at| self.tokens[at].text).collect();
        Case { words, values: self.values(range), attributes: Vec::new(), number: None }
    }

    /// The attributes that start at `at`, and the token after them.
    fn attributes(&self, mut at: usize) -> (Vec<usize>, usize) {
        let mut opens = Vec::new();
        while self.is(at, "#") && self.is(at + 1, "[") {
            opens.push(at + 1);
            at = self.next(at + 1);
        }
        (opens, at)
    }

    /// The `#[case(…)]` rows of rstest, and those of `#[test_case(…)]`.
    fn attribute_tables(&self) -> Vec<Table<'a>> {
        let (mut tables, mut at) = (Vec::new(), 0);
        while at < self.tokens.len() {
            let (opens, after) = self.attributes(at);
            let is_row = |open: &usize| self.is(open + 1, "case test_case") && self.inside(*open).len() > 1;
            let row = |(before, open): (usize, usize)| Case {
                number: self.is(open + 1, "case").then_some(before + 1),
                ..self.row(self.inside(open))
            };
            let site = self.tokens[at].offset..self.tokens[at].offset + 1;
            let cases: Vec<_> = opens.into_iter().filter(is_row).enumerate().map(row).collect();
            tables.extend((!cases.is_empty()).then(|| Table { sites: vec![site], cases }));
            at = after + 1;
        }
        tables
    }

    /// The macros that are called where a function could stand. One from elsewhere is known by a call that starts with a name.
    fn macro_cases(&self, is_for_tests: bool, makes_tests: impl Fn(&str) -> bool) -> Vec<Case<'a>> {
        let (mut cases, mut start, mut tests_end) = (Vec::new(), 0, if is_for_tests { usize::MAX } else { 0 });
        let mut is_item = true;
        while start < self.tokens.len() {
            let (outer, at) = self.attributes(start);
            start = self.next(at);
            if self.is(at, "mod") && self.is(at + 2, "{") {
                if self.tokens[at + 1].text.contains("test") {
                    tests_end = tests_end.max(self.next(at + 2));
                }
                (start, is_item) = (at + 3, true);
                continue;
            }
            if is_item && self.is_a(at, Kind::Word) && self.is(at + 1, "!") && self.is_a(at + 2, Kind::Open) {
                let is_known = makes_tests(self.tokens[at].text);
                let is_wanted =
                    |it: &Case| is_known || it.words.first().is_some_and(|name| name.starts_with(char::is_lowercase));
                if is_known || at < tests_end {
                    let parts = self.split(self.inside(at + 2), |it| self.starts_another_case(it));
                    cases.extend(parts.into_iter().map(|part| self.call(part, &outer, is_known)).filter(is_wanted));
                }
            }
            // A constant's value is no item.
            is_item = self.is(at, "; { }") || (is_item && !self.is(at, "="));
        }
        cases
    }

    /// As in `cases! { one: 1, two: 2 }`.
    fn starts_another_case(&self, separator: usize) -> bool {
        self.is(separator, ", ;") && {
            let name = self.attributes(separator + 1).1;
            self.tokens.get(name).is_some_and(|it| it.kind == Kind::Word)
                && self.tokens[separator + 1].starts_line
                && self.is(name + 1, ": =>")
        }
    }

    fn call(&self, range: Range<usize>, outer: &[usize], is_known: bool) -> Case<'a> {
        let (inner, start) = self.attributes(range.start);
        let rest = start.min(range.end)..range.end;
        let is_name = |at: &usize| self.is_a(*at, Kind::Word) && (at + 1 == rest.end || self.is(at + 1, ", : => = ;"));
        let names: Vec<_> =
            rest.clone().step_by(2).take_while(is_name).take(NEAR).map(|at| self.tokens[at].text).collect();
        let source = |open: &usize| &self.text[self.tokens[open - 1].offset..=self.tokens[self.next(*open) - 1].offset];
        let (attributes, row) = (outer.iter().chain(&inner).take(NEAR).map(source).collect(), self.row(rest));
        Case { attributes, words: if names.is_empty() && is_known { row.words } else { names }, ..row }
    }
}
