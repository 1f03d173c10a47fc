//! All that a test file holds: its tests, their groups and their cases.

use std::collections::HashSet;
use std::ops::Range;
use std::path::Path;

use super::cases::{Case, Table, tables_in};
use super::declared::{RUST_SKIPS, tests_in};
use super::examples::{python_examples, rust_examples};
use super::language::{is_conftest, is_for_tests, is_python, test_language};
use super::tokens::{calls_on, values_on};

const MAX_NAME_CHARS: usize = 120;

/// A test, a case of one, or a class, a `describe` or a file that holds some.
#[derive(Default)]
pub struct Entry<'a> {
    pub name: String,
    pub is_group: bool,
    /// How many marks keep it from running.
    pub skips: u32,
    /// Its lines, or a case's values.
    pub body: Vec<&'a str>,
    /// The lines that decorate it.
    pub attributes: Vec<&'a str>,
    /// For a case, its table's place in the outline, and its own in the table.
    pub case: Option<(usize, usize)>,
    /// Whether it may be no test at all.
    pub is_unsure: bool,
    /// From its first decorator to its last line.
    pub span: Range<usize>,
}

impl Entry<'_> {
    pub fn new(name: &str, is_group: bool, skips: u32) -> Self {
        Self { name: name.chars().take(MAX_NAME_CHARS).collect(), is_group, skips, ..Self::default() }
    }
}

pub struct TableInUse<'a> {
    pub table: Table<'a>,
    /// The tests and groups that it is seen to feed. That of a fixture or a helper has none.
    pub owners: Vec<String>,
    /// The first test among them or in them, or else the file. A macro's calls have none.
    pub first_test: Option<String>,
}

#[derive(Default)]
pub struct Outline<'a> {
    /// The file itself, its groups and tests, and then their cases.
    pub entries: Vec<Entry<'a>>,
    pub tables: Vec<TableInUse<'a>>,
    language: &'static str,
}

impl<'a> Outline<'a> {
    pub fn of(file: &Path, text: &'a str) -> Self {
        let Some(language) = test_language(file).or_else(|| is_conftest(file).then_some("python")) else {
            let entries = if is_python(file) { python_examples(text) } else { Vec::new() };
            return Self { entries, language: "python", ..Self::default() };
        };
        let mut entries = tests_in(file, text, language);
        let groups: HashSet<&str> = entries.iter().filter(|it| it.is_group).map(|it| it.name.as_str()).collect();
        let is_program = language == "rust" && entries.len() == 1 && !is_for_tests(file);
        let found = if is_program {
            Vec::new()
        } else {
            tables_in(text, language, is_for_tests(file), |it| groups.contains(it))
        };
        let (mut tables, mut cases) = (Vec::new(), Vec::new());
        for table in found {
            let within = |site: &Range<usize>| {
                let before = |is_before: &dyn Fn(&Entry) -> bool| 1 + entries[1..].partition_point(is_before);
                before(&|it| it.span.end <= site.start)..before(&|it| it.span.start < site.end)
            };
            let owners: Vec<usize> = table.sites.iter().flat_map(within).collect();
            // Rust's files hold the program too, and its loops run no tests.
            if language == "rust" && !table.sites.is_empty() && owners.is_empty() {
                continue;
            }
            let skips = u32::from(!owners.is_empty() && owners.iter().all(|it| entries[*it].skips > 0));
            let entry = |(at, case): (usize, &Case<'a>)| {
                let marks = case.attributes.iter().filter(|it| RUST_SKIPS.iter().any(|sign| it.contains(sign)));
                let words: Vec<_> = case.words.iter().map(|it| if it.is_empty() { r#""""# } else { it }).collect();
                let entry = Entry::new(&words.join(", "), false, skips + marks.count() as u32);
                Entry {
                    body: case.values.clone(),
                    attributes: case.attributes.clone(),
                    case: Some((tables.len(), at)),
                    ..entry
                }
            };
            cases.extend(table.cases.iter().enumerate().map(entry));
            let first = owners.first().and_then(|at| entries[*at..].iter().find(|it| !it.is_group));
            let first_test = (!table.sites.is_empty()).then(|| first.unwrap_or(&entries[0]).name.clone());
            let owners = owners.into_iter().map(|at| entries[at].name.clone()).collect();
            tables.push(TableInUse { table, owners, first_test });
        }
        if language == "rust" {
            entries.extend(rust_examples(file, text));
        }
        entries.append(&mut cases);
        Self { entries, tables, language }
    }

    /// The strings, numbers and constants of one of its entries, in parts that each end with an assertion.
    pub fn values(&self, entry: &Entry<'a>) -> Vec<Vec<&'a str>> {
        if entry.case.is_some() {
            return vec![entry.body.clone()];
        }
        let lines: Vec<&str> = self.code(entry).collect();
        let parts = lines.split_inclusive(|line| line.contains("assert") || line.contains("expect"));
        parts.map(|part| part.iter().flat_map(|line| values_on(line, self.language)).collect()).collect()
    }

    /// The names that it calls.
    pub fn calls(&self, entry: &Entry<'a>) -> Vec<&'a str> {
        self.code(entry).filter(|_| entry.case.is_none()).flat_map(|line| calls_on(line, self.language)).collect()
    }

    /// Its lines, but for a doc string and a signature. What a Rust file has outside its tests is the program.
    fn code(&self, entry: &Entry<'a>) -> impl Iterator<Item = &'a str> {
        let is_program = entry.is_group && self.language == "rust";
        entry
            .body
            .iter()
            .copied()
            .filter(move |line| !is_program && !line.starts_with("\"\"\"") && !line.ends_with("-> None:"))
    }
}

/// Whether a runner would find a test in `text`.
pub fn holds_tests(file: &Path, text: &str) -> bool {
    let Some(language) = test_language(file) else { return false };
    let runs = |it: &Entry| it.case.is_some() || (!it.is_group && it.skips == 0);
    tests_in(file, text, language).iter().any(|it| !it.is_group)
        || (language == "rust" && Outline::of(file, text).entries.iter().any(runs))
}
