//! Places where tree-sitter reports no error and still reads a script differently from bash.
//!
//! These checks need only the tree. `lower` and `spell` add those that need a command or a word.

use super::Span;
use super::mask::is_blank;
use super::tree::{Kind, NodeId, Tree};

/// The first node that bash would read differently.
pub fn doubt(tree: &Tree, text: &[u8]) -> Option<Span> {
    let (mut covered, mut expansion_end) = (0, 0);
    let mut id = 0;
    while let Some(node) = tree.nodes.get(id) {
        let own = &text[node.span.clone()];
        let is_leaf = node.after == id + 1;
        let in_expansion = node.span.start < expansion_end;
        let has = |wanted: &[u8]| own.windows(wanted.len()).any(|window| window == wanted);
        let sound = match node.kind {
            // Inside `"${...}"` and `[[ ]]`, single quotes may not protect, and the grammar sees no `<(...)`.
            Kind::Word | Kind::Verbatim if is_leaf && in_expansion => {
                !has_substitution(own) && !has(b"<(") && !has(b">(")
            }
            // Arithmetic runs a substitution in an array's index, even one that was quoted.
            Kind::Verbatim if has(b"[$(") && !has(b"[$(]") => false,
            Kind::Expansion | Kind::Test => {
                expansion_end = expansion_end.max(node.span.end);
                !own.ends_with(b"@P}")
            }
            Kind::Heredoc => heredoc_ends_where_bash_ends_it(tree, id, text),
            Kind::Comment => starts_a_word(&text[..node.span.start]),
            Kind::Substitution => backticks_are_plain(own),
            Kind::Verbatim => own.starts_with(b"'") || find_unescaped(own, 2, b"'") == Some(own.len() - 1),
            Kind::Word if is_leaf => !has_substitution(own),
            Kind::Token => own.len() < 2 || !own.starts_with(b"`"),
            _ => true,
        };
        // Lowering reads a body from the text, and finds in it whatever the grammar did not.
        let is_whole = is_leaf || node.kind == Kind::HeredocBody;
        let skipped = text.get(covered..node.span.start).unwrap_or_default();
        if !sound || (is_whole && has_substitution(skipped)) {
            return Some(node.span.clone());
        }
        if is_whole {
            covered = covered.max(node.span.end);
        }
        id += 1;
    }
    None
}

/// Newlines that the grammar took for blanks inside a command, losing the command on the next line.
/// Each span is the newline with any comment before it.
pub fn swallowed_newlines(tree: &Tree, text: &[u8]) -> Vec<Span> {
    let mut newlines = Vec::new();
    for (id, node) in tree.nodes.iter().enumerate() {
        if !matches!(node.kind, Kind::Command | Kind::Declaration | Kind::FileRedirect | Kind::Assignments) {
            continue;
        }
        let mut end = node.span.start;
        let mut comment = None;
        for child in tree.children(id).map(|child| &tree.nodes[child]) {
            // A word that starts with a backslash takes the newline before it for its own.
            let start = child.span.start + text[child.span.clone()].iter().take_while(|byte| is_blank(**byte)).count();
            if let Some(newline) = find_unescaped(&text[..start], end, b"\n") {
                newlines.push(comment.unwrap_or(newline)..newline + 1);
                break;
            }
            comment = (child.kind == Kind::Comment).then_some(child.span.start);
            end = child.span.end;
        }
    }
    newlines
}

/// The delimiter that a here-document's start names, and whether it is quoted, which makes the body plain text.
pub fn heredoc_delimiter(start: &[u8]) -> (Vec<u8>, bool) {
    let delimiter: Vec<u8> = start.iter().copied().filter(|byte| !b"'\"\\".contains(byte)).collect();
    let quoted = delimiter.len() < start.len();
    (delimiter, quoted)
}

/// A here-document's body, from the start of its first line to the start of its delimiter's line.
pub fn heredoc_body(tree: &Tree, heredoc: NodeId, text: &[u8]) -> Option<Span> {
    let body = tree.child(heredoc, Kind::HeredocBody)?;
    let end = tree.nodes[tree.child(heredoc, Kind::HeredocEnd)?].span.start;
    let opening = tree.children(heredoc).take_while(|&child| child != body).last()?;
    let opening = &tree.nodes[opening];
    let first_line_end = match opening.kind {
        Kind::Comment => opening.span.end,
        _ => find_unescaped(text, opening.span.end, b"\n")?,
    };
    let last_line = text[..end].iter().rposition(|byte| *byte == b'\n')? + 1;
    (first_line_end < last_line).then_some(first_line_end + 1..last_line)
}

fn heredoc_ends_where_bash_ends_it(tree: &Tree, heredoc: NodeId, text: &[u8]) -> bool {
    let (Some(start), Some(body)) = (tree.child(heredoc, Kind::HeredocStart), heredoc_body(tree, heredoc, text)) else {
        return false;
    };
    let start = tree.nodes[start].span.clone();
    let (delimiter, quoted) = heredoc_delimiter(&text[start.clone()]);
    let strips_tabs = text[..start.start].trim_ascii_end().ends_with(b"<<-");
    let is_delimiter = |line: &[u8]| {
        let tabs = if strips_tabs { line.iter().take_while(|byte| **byte == b'\t').count() } else { 0 };
        line[tabs..] == delimiter
    };
    let lines = |range: Span| text[range].split(|byte| *byte == b'\n');
    // The grammar's delimiter runs to the next blank, and it lets the opening line run on through `&&` and `|`.
    let word_is_whole = (quoted || !delimiter.iter().any(|byte| b";&|<>()`".contains(byte)))
        && text.get(start.end).is_some_and(|byte| is_blank(*byte) || b";&|<>)".contains(byte));
    let opening_is_one_line = find_unescaped(text, start.end, b"\n") == Some(body.start - 1)
        || lines(start.end..body.start - 1).skip(1).all(|line| !is_delimiter(line))
            && opens_on_one_line(tree, heredoc, text);
    word_is_whole
        && opening_is_one_line
        && !delimiter.is_empty()
        && (quoted || !text[body.clone()].ends_with(b"\\\n"))
        && !lines(body.clone()).any(is_delimiter)
        && lines(body.end..text.len())
            .next()
            .is_some_and(|line| is_delimiter(line) || closes_substitution(line, &delimiter))
}

/// Whether every newline between `<<` and the body lies inside a word.
fn opens_on_one_line(tree: &Tree, heredoc: NodeId, text: &[u8]) -> bool {
    let mut end = tree.nodes[heredoc].span.start;
    let mut id = heredoc + 1;
    while let Some(node) = tree.nodes.get(id).filter(|node| node.kind != Kind::HeredocBody) {
        if find_unescaped(&text[..node.span.start], end, b"\n").is_some() {
            return false;
        }
        let is_whole = node.kind == Kind::Word || node.after == id + 1;
        (end, id) = if is_whole { (node.span.end, node.after) } else { (node.span.start, id + 1) };
    }
    true
}

/// Bash accepts `EOF)` as the end of a here-document inside `$(...)`.
fn closes_substitution(line: &[u8], delimiter: &[u8]) -> bool {
    line.strip_prefix(delimiter).is_some_and(|rest| rest.starts_with(b")"))
}

/// Bash takes `#` for a comment only at the start of a word.
fn starts_a_word(mut before: &[u8]) -> bool {
    while let Some(shorter) = before.strip_suffix(b"\\\n") {
        before = shorter;
    }
    before.last().is_none_or(|byte| is_blank(*byte) || b";&|(".contains(byte))
}

/// Bash ends backticks at the first one that is not escaped, and drops a level of backslashes before it parses.
fn backticks_are_plain(substitution: &[u8]) -> bool {
    let Some(inner) = substitution.trim_ascii_start().strip_prefix(b"`") else {
        return !substitution.starts_with(b"$`");
    };
    let inner = &inner[..inner.len().saturating_sub(1)];
    !inner.contains(&b'`') && !inner.windows(2).any(|pair| matches!(pair, b"\\$" | b"\\\\"))
}

fn has_substitution(text: &[u8]) -> bool {
    let mut at = 0;
    while let Some(found) = find_unescaped(text, at, b"$`") {
        if text[found] == b'`' || (text[found] == b'$' && text.get(found + 1) == Some(&b'(')) {
            return true;
        }
        at = found + 1;
    }
    false
}

/// The first of `wanted` at or after `from` that no backslash escapes.
fn find_unescaped(text: &[u8], from: usize, wanted: &[u8]) -> Option<usize> {
    let mut at = from;
    while let Some(byte) = text.get(at) {
        if wanted.contains(byte) {
            return Some(at);
        }
        at += if *byte == b'\\' { 2 } else { 1 };
    }
    None
}
