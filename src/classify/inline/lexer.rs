//! Just enough of six languages to tell their code from their strings and comments.

use crate::shell::{Word, decode_escapes};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    Python,
    JavaScript,
    Ruby,
    Perl,
    Php,
    Awk,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Token<'a> {
    Name(&'a str),
    /// A string, which is computed if it interpolates.
    Text(Word),
    /// A command in backticks, `qx` or `%x`.
    Shell(Word),
    /// A regular expression.
    Pattern(&'a str),
    Mark(char),
}

pub fn tokens(language: Language, source: &str) -> Vec<Token<'_>> {
    use Language::{Awk, JavaScript, Perl, Php, Python, Ruby};
    let mut tokens: Vec<Token> = Vec::new();
    let mut rest = source;
    while let Some(first) = rest.chars().next() {
        let until = |end: &str| rest.find(end).unwrap_or(rest.len());
        let follows_value = match tokens.last() {
            Some(Token::Name(name)) => {
                !["if", "unless", "and", "or", "return", "split", "grep", "print"].contains(name)
            }
            Some(Token::Mark(mark)) => ")]".contains(*mark),
            other => other.is_some(),
        };
        let (token, length) = match first {
            ' ' | '\t' | '\r' => (None, 1),
            '\\' if rest.starts_with("\\\n") => (None, 2),
            '#' if language != JavaScript && tokens.last() != Some(&Token::Name("$")) => (None, until("\n")),
            '/' if matches!(language, JavaScript | Php) && rest.starts_with("//") => (None, until("\n")),
            '/' if matches!(language, JavaScript | Php) && rest.starts_with("/*") => {
                (None, rest.len().min(until("*/") + 2))
            }
            '/' if !matches!(language, Python | Php) && !follows_value => {
                let (body, length) = delimited(rest, 1, "/");
                (Some(Token::Pattern(body)), length)
            }
            '"' | '\'' | '`' if language != Awk || first == '"' => {
                let is_triple = language == Python && (rest.starts_with("\"\"\"") || rest.starts_with("'''"));
                let quote = &rest[..if is_triple { 3 } else { 1 }];
                let (body, length) = delimited(rest, quote.len(), quote);
                let is_prefix =
                    |token: &mut Token| matches!(token, Token::Name("f" | "F" | "r" | "b" | "u" | "rb" | "rf" | "fr"));
                let prefix = if language == Python { tokens.pop_if(is_prefix) } else { None };
                let interpolates = match language {
                    Python => {
                        matches!(prefix, Some(Token::Name(name)) if name.contains(['f', 'F'])) && body.contains('{')
                    }
                    JavaScript => first == '`' && body.contains("${"),
                    Ruby => first != '\'' && body.contains("#{"),
                    Perl | Php => first != '\'' && body.contains('$'),
                    Awk => false,
                };
                let text = if interpolates { interpolated(body) } else { Word::literal(decode_escapes(body)) };
                (
                    Some(if first == '`' && language != JavaScript { Token::Shell(text) } else { Token::Text(text) }),
                    length,
                )
            }
            _ => match (quote_operator(language, rest), rest.find(|c| !is_name(c)).unwrap_or(rest.len())) {
                (Some((token, length)), _) => (Some(token), length),
                (None, 0) => (Some(Token::Mark(first)), first.len_utf8()),
                (None, length) => (Some(Token::Name(&rest[..length])), length),
            },
        };
        tokens.extend(token);
        rest = &rest[length..];
    }
    tokens
}

fn is_name(character: char) -> bool {
    character.is_alphanumeric() || matches!(character, '_' | '$')
}

/// A string with holes. What stands before the first one is known.
fn interpolated(body: &str) -> Word {
    let (known, unknown) = body.split_at(body.find(['{', '$', '#']).unwrap_or(0));
    let mut word = Word::literal(known);
    word.append(&Word::computed(unknown));
    word
}

/// The text from `start` to the first `end` that is not escaped, and the length up to just after that.
fn delimited<'a>(text: &'a str, start: usize, end: &str) -> (&'a str, usize) {
    let mut characters = text[start..].char_indices();
    while let Some((at, character)) = characters.next() {
        if character == '\\' {
            characters.next();
        } else if text[start + at..].starts_with(end) {
            return (&text[start..start + at], start + at + end.len());
        }
    }
    (&text[start..], text.len())
}

/// Perl's `qx{...}`, `q{...}` and `s/.../.../`, and Ruby's `%x(...)`.
fn quote_operator(language: Language, text: &str) -> Option<(Token<'_>, usize)> {
    let operators: &[&str] = match language {
        Language::Perl => &["qx", "qq", "qw", "qr", "q", "s", "tr", "y", "m"],
        Language::Ruby => &["%x", "%q", "%Q", "%w"],
        _ => return None,
    };
    let (operator, open) = operators.iter().find_map(|operator| {
        let open = text.strip_prefix(operator)?.chars().next().filter(|open| "/|#!{([~@".contains(*open))?;
        Some((*operator, open))
    })?;
    let close = match open {
        '{' => '}',
        '(' => ')',
        '[' => ']',
        same => same,
    };
    let (body, mut length) = delimited(text, operator.len() + 1, &close.to_string());
    if matches!(operator, "s" | "tr" | "y") {
        let (_, end) = delimited(text, length, &close.to_string());
        // With the `e` flag the replacement is code, so it is left to be read as such.
        if !text[end..].chars().take_while(char::is_ascii_alphabetic).any(|flag| flag == 'e') {
            length = end;
        }
    }
    let word = if body.contains('$') || body.contains("#{") { interpolated(body) } else { Word::literal(body) };
    let token = match operator {
        "qx" | "%x" => Token::Shell(word),
        "s" | "tr" | "y" | "m" | "qr" => Token::Pattern(body),
        _ => Token::Text(word),
    };
    Some((token, length))
}
