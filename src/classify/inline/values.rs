//! What can be known of the arguments of a call in an inline program.

use super::calls::Program;
use super::lexer::Token;
use crate::shell::{FRESH_TEMP_NAME, Word};

/// How many tokens of a call's arguments are read.
const MAX_ARGUMENT_TOKENS: usize = 256;

/// Calls that give back the path they are given.
const PATH_MAKERS: &[&str] =
    &["Path", "Pathname", "new", "str", "expanduser", "abspath", "expand_path", "resolve", "join"];

impl<'a> Program<'a> {
    /// The tokens of each argument of the call or the assignment whose first argument starts at `start`.
    pub(super) fn arguments(&self, start: usize) -> Vec<&'a [Token<'a>]> {
        let tokens = self.tokens.get(start..).unwrap_or_default();
        let in_parentheses = self.tokens.get(start - 1) == Some(&Token::Mark('('));
        split(&tokens[..tokens.len().min(MAX_ARGUMENT_TOKENS)], in_parentheses)
    }

    /// The strings of a list, or else the one value.
    pub(super) fn values(&self, tokens: &[Token]) -> Vec<Word> {
        match tokens {
            [Token::Mark('[' | '('), items @ ..] => {
                split(items, true).into_iter().map(|item| self.value(item)).collect()
            }
            [Token::Name(name)] if self.variables.contains_key(name) => self.variables[name].clone(),
            [Token::Text(text), Token::Mark('.'), Token::Name("split"), ..] if text.is_literal() => {
                text.text.split_whitespace().map(Word::literal).collect()
            }
            _ => vec![self.value(tokens)],
        }
    }

    pub(super) fn value(&self, tokens: &[Token]) -> Word {
        match tokens {
            [Token::Name("sys"), _, Token::Name("executable")] => return Word::literal("python"),
            [Token::Name("process"), _, Token::Name("execPath")] => return Word::literal("node"),
            _ => {}
        }
        let mut word = Word::default();
        let joins_paths = tokens.contains(&Token::Name("join")) || tokens.contains(&Token::Name("resolve"));
        for (at, token) in tokens.iter().enumerate() {
            let next = tokens.get(at + 1);
            match token {
                Token::Text(text) => word.append(text),
                Token::Name(name) if PATH_MAKERS.contains(name) && next == Some(&Token::Mark('(')) => {}
                Token::Name("mkdtemp" | "mkdtempSync" | "mktmpdir") if !tokens.contains(&Token::Name("dir")) => {
                    return Word::literal(format!("/tmp/{FRESH_TEMP_NAME}"));
                }
                Token::Name("tmpdir" | "gettempdir") if next == Some(&Token::Mark('(')) => {
                    word.append(&Word::literal("/tmp"))
                }
                Token::Name("home" | "homedir") if next == Some(&Token::Mark('(')) => word.append(&Word::literal("~")),
                Token::Name("os" | "fs" | "path" | "pathlib" | "Path" | "tempfile" | "File" | "Pathname")
                    if next == Some(&Token::Mark('.')) => {}
                Token::Name(name) if self.variables.get(name).is_some_and(|it| it.len() == 1) => {
                    word.append(&self.variables[name][0])
                }
                Token::Name("glob" | "rglob" | "globSync") | Token::Name("Dir") => {
                    let pattern = tokens[at..]
                        .iter()
                        .find_map(|token| if let Token::Text(text) = token { Some(text) } else { None });
                    return Word::supplied(pattern.map(|pattern| pattern.text.clone()).into_iter().collect());
                }
                // Perl's `<*.txt>` and `@files`
                Token::Mark('<' | '@') if at == 0 => return Word::supplied(Vec::new()),
                Token::Mark('/') => word.append(&Word::literal("/")),
                Token::Mark(',') if joins_paths => word.append(&Word::literal("/")),
                Token::Mark('(' | ')' | '.' | '+') => {}
                _ => {
                    word.append(&Word::computed("{}"));
                    break;
                }
            }
        }
        if word.text.is_empty() { Word::computed("{}") } else { word }
    }

    /// What a method such as `Path("x").unlink()` is called on.
    pub(super) fn receiver(&self, at: usize) -> Word {
        let before = &self.tokens[at.saturating_sub(MAX_ARGUMENT_TOKENS)..at.saturating_sub(1)];
        let mut depth = 0;
        let length = before.iter().rev().position(|token| {
            depth += i32::from(*token == Token::Mark(')')) - i32::from(*token == Token::Mark('('));
            depth == 0
        });
        let start = before.len().saturating_sub(length.unwrap_or(0) + 1);
        let is_made = matches!(before[..start], [.., Token::Name(name)] if !PATH_MAKERS.contains(&name))
            && before.len() - start > 1;
        if is_made { Word::computed("{}") } else { self.value(&before[start..]) }
    }
}

/// Splits `tokens` at their outermost commas, up to the end of the list or the statement.
fn split<'t, 'a>(tokens: &'t [Token<'a>], in_brackets: bool) -> Vec<&'t [Token<'a>]> {
    let (mut items, mut start, mut depth) = (Vec::new(), 0, 0);
    let mut end = tokens.len();
    for (at, token) in tokens.iter().enumerate() {
        match token {
            Token::Mark('(' | '[' | '{') => depth += 1,
            Token::Mark(')' | ']' | '}') if depth > 0 => depth -= 1,
            Token::Mark(',') if depth == 0 => {
                items.push(&tokens[start..at]);
                start = at + 1;
            }
            Token::Mark('\n') if in_brackets && at == start => start += 1,
            Token::Mark('\n') if in_brackets => {}
            Token::Mark(')' | ']' | '}' | ';' | '\n') | Token::Name("or" | "if" | "unless") if depth == 0 => {
                end = at;
                break;
            }
            _ => {}
        }
    }
    items.extend(tokens.get(start..end).filter(|last| !last.is_empty()));
    items
}
