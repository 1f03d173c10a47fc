//! The program in a file, as apart from its tests.

use std::path::Path;

use super::language::{is_conftest, is_for_tests, is_prose, is_python, test_language};
use super::script::may_hold_script;
use super::tokens::{Kind, Token, tokens};

/// Whether `file` is only tests, their data or settings, or prose that no program is likely to read.
pub fn holds_no_program(file: &Path) -> bool {
    (is_prose(file) && file.extension().is_none_or(|it| it != "txt"))
        || is_for_tests(file)
        || is_conftest(file)
        || may_hold_script(file)
        || test_language(file).is_some_and(|it| it != "rust")
}

/// Whether a source file that may hold tests has the same program in both texts.
pub fn spares_program(file: &Path, old: &str, new: &str) -> bool {
    let language = if is_python(file) { "python" } else { "rust" };
    !holds_no_program(file) && program(old, language) == program(new, language)
}

/// Each token of `text` with its indent, but for doc strings and the items that are there for tests.
fn program<'a>(text: &'a str, language: &str) -> Vec<(usize, &'a str)> {
    let (tokens, mut kept, mut at) = (tokens(text, language), Vec::new(), 0);
    let is_for_tests = |attribute: &[Token]| {
        attribute.iter().take(7).any(|it| it.is("test")) && !attribute.iter().any(|it| it.is("not cfg_attr"))
    };
    while let Some(token) = tokens.get(at) {
        if tokens.get(at + 1).is_some_and(|open| token.is("#") && open.is("[") && is_for_tests(&tokens[at..open.next]))
        {
            let mut item = std::iter::successors(Some(token), |it| tokens.get(it.next));
            at = item.find(|it| it.is("; {")).map_or(tokens.len(), |it| it.next);
        } else {
            let is_doc_string = token.kind == Kind::Value && token.starts_line && token.within.is_none();
            kept.extend((!is_doc_string).then(|| (token.indent, &text[token.offset..token.end])));
            at += 1;
        }
    }
    kept
}
