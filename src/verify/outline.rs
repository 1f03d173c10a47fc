//! All that a test file holds: its tests, their groups and their cases.

use std::ops::Range;
use std::path::Path;

use super::cases::{Case, Table, tables_in};
use super::declared::{RUST_SKIPS, doc_tests, tests_in};
use super::language::{is_for_tests, test_language};
use super::tokens::values_on;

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
    /// For a case, its table's place in the outline, and its own in the table.
    pub case: Option<(usize, usize)>,
    /// From its first line to its last.
    pub span: Range<usize>,
}

impl Entry<'_> {
    pub fn new(name: &str, is_group: bool, skips: u32) -> Self {
        Self { name: name.chars().take(MAX_NAME_CHARS).collect(), is_group, skips, ..Self::default() }
    }
}

/// A table, and the names of the tests and groups that are run over it.
pub struct Owned<'a> {
    pub table: Table<'a>,
    pub owners: Vec<String>,
    /// The first of them that is no group, or else the file. A macro's calls have none.
    pub first_test: Option<String>,
}

#[derive(Default)]
pub struct Outline<'a> {
    /// The file itself, its groups and tests, and then their cases.
    pub entries: Vec<Entry<'a>>,
    pub tables: Vec<Owned<'a>>,
    language: &'static str,
}

impl<'a> Outline<'a> {
    pub fn of(file: &Path, text: &'a str) -> Self {
        let language = test_language(file).or_else(|| is_conftest(file).then_some("python"));
        let Some(language) = language else { return Self::default() };
        let mut entries = tests_in(file, text, language);
        let makes_tests = |name: &str| entries.iter().any(|it| it.is_group && it.name == name);
        let is_bare = language == "rust" && entries.len() == 1 && !is_for_tests(file);
        let found = if is_bare { Vec::new() } else { tables_in(text, language, is_for_tests(file), makes_tests) };
        let (mut tables, mut cases) = (Vec::new(), Vec::new());
        for table in found {
            // A loop is in its test, or before it as a decorator is.
            let from = |site: &usize| &entries[1 + entries[1..].partition_point(|it| it.span.end <= *site)..];
            let owners: Vec<&Entry> = table.sites.iter().filter_map(|site| from(site).first()).collect();
            let first_test =
                table.sites.first().map(|site| from(site).iter().find(|it| !it.is_group).unwrap_or(&entries[0]));
            // Rust's files hold the program too, and its loops run no tests.
            let is_of_tests = |(site, it): (&usize, &&Entry)| it.span.contains(site) || text[*site..].starts_with('#');
            if language == "rust" && !table.sites.is_empty() && !table.sites.iter().zip(&owners).any(is_of_tests) {
                continue;
            }
            let skips = u32::from(!owners.is_empty() && owners.iter().all(|it| it.skips > 0));
            let entry = |(at, case): (usize, &Case<'a>)| {
                let marks = case.attributes.iter().filter(|it| RUST_SKIPS.iter().any(|sign| it.contains(sign)));
                let entry = Entry::new(&case.words.join(", "), false, skips + marks.count() as u32);
                Entry { body: case.values.clone(), case: Some((tables.len(), at)), ..entry }
            };
            cases.extend(table.cases.iter().enumerate().map(entry));
            let owners = owners.iter().map(|it| it.name.clone()).collect();
            tables.push(Owned { table, owners, first_test: first_test.map(|it| it.name.clone()) });
        }
        if language == "rust" {
            entries.extend(doc_tests(text));
        }
        entries.append(&mut cases);
        Self { entries, tables, language }
    }

    /// The strings, numbers and constants of one of its entries.
    pub fn values(&self, entry: &Entry<'a>) -> Vec<&'a str> {
        if entry.case.is_some() {
            return entry.body.clone();
        }
        let code = entry.body.iter().filter(|line| !entry.is_group && !line.starts_with("\"\"\""));
        code.flat_map(|line| values_on(line, self.language)).collect()
    }
}

/// Whether a runner would find a test in `text`.
pub fn holds_tests(file: &Path, text: &str) -> bool {
    let Some(language) = test_language(file) else { return false };
    let runs = |it: &Entry| it.case.is_some() || (!it.is_group && it.skips == 0);
    tests_in(file, text, language).iter().any(|it| !it.is_group)
        || (language == "rust" && Outline::of(file, text).entries.iter().any(runs))
}

pub fn is_conftest(file: &Path) -> bool {
    file.file_name().is_some_and(|name| name == "conftest.py")
}
