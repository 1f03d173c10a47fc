//! The examples in documentation that runners take for tests.

use std::path::Path;

use super::arguments::among;
use super::declared::name_after;
use super::outline::Entry;
use super::tokens::words_on;

pub const DOC_TEST: &str = " (doc test)";
/// The item of an example that documents a whole file.
pub const MODULE: &str = "module";
const SKIPS: &str = "ignore no_run should_panic compile_fail";
const KEYWORDS: &str =
    "pub crate super const async unsafe extern fn struct enum trait type mod static impl macro_rules";

fn name_of(item: &str) -> String {
    Entry::new(item, false, 0).name + DOC_TEST
}

/// Each block of code in Rust's doc comments, named after the item below it. Cargo runs none of a program's.
pub fn rust_examples<'a>(file: &Path, text: &'a str) -> Vec<Entry<'a>> {
    if file.ends_with("main.rs") || file.parent().is_some_and(|it| it.ends_with("src/bin")) {
        return Vec::new();
    }
    let (mut entries, mut named) = (Vec::<Entry>::new(), 0);
    // Within a block, whether it is a test.
    let mut block: Option<bool> = None;
    for line in text.lines().map(str::trim) {
        let Some(doc) = line.strip_prefix("///").or_else(|| line.strip_prefix("//!")).map(str::trim) else {
            if named < entries.len()
                && !line.starts_with(['#', '/'])
                && let Some(item) = words_on(line).find(|it| !among(KEYWORDS, it))
            {
                entries[named..].iter_mut().for_each(|it| it.name = name_of(item));
                named = entries.len();
            }
            block = None;
            continue;
        };
        match (doc.strip_prefix("```"), block) {
            (Some(tags), None) => {
                let tags = || tags.split(['`', ',', ' ']).filter(|it| !it.is_empty());
                let is_skipped = tags().any(|it| among(SKIPS, it));
                let is_test = is_skipped || tags().all(|it| it == "rust" || it.starts_with("edition"));
                entries.extend(is_test.then(|| Entry::new(&name_of(MODULE), false, u32::from(is_skipped))));
                named = if line.starts_with("//!") { entries.len() } else { named };
                block = Some(is_test);
            }
            (Some(_), Some(_)) => block = None,
            (None, Some(true)) => entries.last_mut().into_iter().for_each(|it| it.body.push(doc)),
            (None, _) => {}
        }
    }
    entries
}

/// Each `>>>` line that has an answer and is not skipped, named after the function or class above it.
pub fn python_examples(text: &str) -> Vec<Entry<'_>> {
    let mut item = MODULE;
    let lines = || text.lines().map(str::trim);
    let examples = lines().zip(lines().skip(1)).filter_map(|(line, answer)| {
        item = name_after(line.trim_start_matches("async "), "def ")
            .or_else(|| name_after(line, "class "))
            .unwrap_or(item);
        let code = line
            .strip_prefix(">>> ")
            .filter(|it| !it.contains("+SKIP") && !answer.is_empty() && !answer.starts_with(">>>"))?;
        // Few projects run them.
        Some(Entry { name: name_of(item), body: vec![code], is_unsure: true, ..Entry::default() })
    });
    examples.collect()
}
