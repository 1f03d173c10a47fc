//! The names that a script block of `Where-Object` lets through, if it plainly says so.

use super::{Element, Term, Token};
use crate::shell::script::{Body, Stage};

/// Wildcard patterns, one of which fits the name of every item for which `block` is true.
pub fn names_let_through(block: &[Stage]) -> Option<Vec<String>> {
    let [Stage { body: Body::Element(Element::Expression(tokens)), .. }] = block else { return None };
    let is = |token: &Token, name: &str| matches!(&token.term, Term::Operator(operator) if operator == name);
    if tokens.iter().any(|token| is(token, "-xor") || is(token, "?") || is(token, "??")) {
        return None;
    }
    let alternatives = tokens.split(|token| is(token, "-or"));
    let names = alternatives.map(|tests| tests.split(|token| is(token, "-and")).find_map(names_in_test));
    Some(names.collect::<Option<Vec<_>>>()?.concat())
}

/// `$_.Name -eq 'a'`, `$_.Extension -in '.a', '.b'` and their kin.
fn names_in_test(test: &[Token]) -> Option<Vec<String>> {
    let terms: Vec<&Term> = test.iter().map(|token| &token.term).collect();
    let [Term::Variable(item), Term::Member(property), Term::Operator(operator), values @ ..] = &terms[..] else {
        return None;
    };
    let values = values.iter().filter(|term| !matches!(term, Term::Comma));
    let names = values.map(|value| name_pattern(property, operator, value.constant()?));
    names.collect::<Option<_>>().filter(|_| item == "$_")
}

/// The pattern of the names whose `property` compares with `value` by `operator`.
pub fn name_pattern(property: &str, operator: &str, value: &str) -> Option<String> {
    let compares = ["-eq", "-like", "-in"].iter().any(|known| operator.eq_ignore_ascii_case(known));
    match property.to_ascii_lowercase().as_str() {
        _ if !compares || value.contains(['/', '\\']) => None,
        "name" => Some(value.to_owned()),
        "extension" => Some(format!("*{value}")),
        _ => None,
    }
}
