//! A test file as words, values and brackets, so that its layout and its comments make no difference.

use super::arguments::among;

const CONSTANTS: &str = "true false True False None null nil undefined";
const PAIRS: &[&str] = &["==", "=>", "!=", "<=", ">=", ":=", "+=", "-=", "->", "::"];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Word,
    /// A string, a number or a constant.
    Value,
    Open,
    Close,
    Sign,
}

pub struct Token<'a> {
    pub kind: Kind,
    /// A string's is without its quotes.
    pub text: &'a str,
    /// Where it starts and ends in the file.
    pub offset: usize,
    pub end: usize,
    /// The indent of its line.
    pub indent: usize,
    pub starts_line: bool,
    /// The index of the token after it, or after the bracket that closes it.
    pub next: usize,
    /// The index of the bracket that it stands in, or closes.
    pub within: Option<usize>,
}

impl Token<'_> {
    /// Whether it is one of the words, signs or brackets in `list`.
    pub fn is(&self, list: &str) -> bool {
        self.kind != Kind::Value && among(list, self.text)
    }
}

pub fn tokens<'a>(text: &'a str, language: &str) -> Vec<Token<'a>> {
    let (mut tokens, mut open) = (Vec::<Token>::new(), Vec::<usize>::new());
    let (mut offset, mut indent, mut line_start) = (0, 0, Some(0));
    while let Some(first) = text[offset..].chars().next() {
        let rest = &text[offset..];
        if let Some(length) = first.is_whitespace().then(|| first.len_utf8()).or_else(|| comment(rest, language)) {
            offset += length;
            line_start = (first == '\n').then_some(offset).or(line_start);
            continue;
        }
        let follows_operand = tokens.last().is_some_and(|it| !matches!(it.kind, Kind::Open | Kind::Sign));
        let (kind, own, length) = match string(rest, language, follows_operand) {
            Some((content, length)) => (Kind::Value, content, length),
            None => {
                let (kind, length) = bare(rest, first, follows_operand);
                (kind, &rest[..length], length)
            }
        };
        indent = line_start.map_or(indent, |start| offset - start);
        let (starts_line, next, within) = (line_start.take().is_some(), tokens.len() + 1, open.last().copied());
        match kind {
            Kind::Open => open.push(tokens.len()),
            Kind::Close => open.pop().into_iter().for_each(|at| tokens[at].next = next),
            _ => {}
        }
        tokens.push(Token { kind, text: own, offset, end: offset + length, indent, starts_line, next, within });
        offset += length;
    }
    tokens
}

/// The length of `rest` up to the end of the first `closer` after `from`.
fn through(rest: &str, from: usize, closer: &str) -> usize {
    rest[from..].find(closer).map_or(rest.len(), |at| from + at + closer.len())
}

fn comment(rest: &str, language: &str) -> Option<usize> {
    if rest.starts_with(if language == "python" { "#" } else { "//" }) {
        return Some(rest.find('\n').unwrap_or(rest.len()));
    }
    (language != "python" && rest.starts_with("/*")).then(|| through(rest, 2, "*/"))
}

/// The content and the whole length of the string, character or pattern that `rest` starts with.
fn string<'a>(rest: &'a str, language: &str, follows_operand: bool) -> Option<(&'a str, usize)> {
    let prefix = rest.bytes().take(2).take_while(|it| b"rbfu".contains(it)).count();
    let is_raw_rust = language == "rust" && rest[..prefix].ends_with('r');
    let hashes = rest[prefix..].bytes().take_while(|it| is_raw_rust && *it == b'#').count();
    let quoted = &rest[prefix + hashes..];
    let (quote, spans_lines) = match (*quoted.as_bytes().first()?, language) {
        (b'"' | b'\'', "python") if quoted.starts_with("\"\"\"") || quoted.starts_with("'''") => (&quoted[..3], true),
        // A lifetime has no closing quote.
        (b'\'', "rust") if !quoted.starts_with("'\\") && quoted.chars().nth(2) != Some('\'') => return None,
        (b'"' | b'\'', _) => (&quoted[..1], language == "rust"),
        (b'`', "node" | "go") => ("`", true),
        (b'/', "node") if prefix == 0 && !follows_operand => ("/", false),
        _ => return None,
    };
    let start = prefix + hashes + quote.len();
    let has_escapes = !(is_raw_rust || (language == "go" && quote == "`"));
    let mut letters = rest[start..].char_indices().map(|(at, letter)| (start + at, letter));
    while let Some((at, letter)) = letters.next() {
        let closes = |after: &str| after.bytes().take(hashes).take_while(|it| *it == b'#').count() == hashes;
        if rest[at..].strip_prefix(quote).is_some_and(closes) {
            return Some((&rest[start..at], at + quote.len() + hashes));
        } else if letter == '\n' && !spans_lines {
            return Some((&rest[start..at], at));
        } else if letter == '\\' && has_escapes {
            letters.next();
        }
    }
    Some((&rest[start..], rest.len()))
}

/// The kind and the length of a token that is not quoted.
fn bare(rest: &str, first: char, follows_operand: bool) -> (Kind, usize) {
    let word_from = |from: usize| rest[from..].find(|it| !is_letter(it)).map_or(rest.len(), |at| from + at);
    let has_digit_at = |at: usize| rest.as_bytes().get(at).is_some_and(u8::is_ascii_digit);
    match first {
        '(' | '[' | '{' => (Kind::Open, 1),
        ')' | ']' | '}' => (Kind::Close, 1),
        _ if has_digit_at(0) || (first == '-' && has_digit_at(1) && !follows_operand) => {
            let whole = word_from(1);
            let has_fraction = rest[whole..].starts_with('.') && has_digit_at(whole + 1);
            (Kind::Value, if has_fraction { word_from(whole + 1) } else { whole })
        }
        _ if is_letter(first) => {
            let length = word_from(0);
            (if among(CONSTANTS, &rest[..length]) { Kind::Value } else { Kind::Word }, length)
        }
        _ if PAIRS.iter().any(|pair| rest.starts_with(pair)) => (Kind::Sign, 2),
        _ => (Kind::Sign, first.len_utf8()),
    }
}

pub fn is_letter(letter: char) -> bool {
    letter.is_alphanumeric() || letter == '_'
}

/// The words of `line`, in its strings and comments too.
pub fn words_on(line: &str) -> impl Iterator<Item = &str> {
    line.split(|it| !is_letter(it)).filter(|word| !word.is_empty())
}

/// The names that one line of code calls.
pub fn calls_on<'a>(line: &'a str, language: &str) -> Vec<&'a str> {
    let tokens = tokens(line, language);
    tokens.windows(2).filter(|it| it[0].kind == Kind::Word && it[1].is("( !")).map(|it| it[0].text).collect()
}

/// The values on one line of code.
pub fn values_on<'a>(line: &'a str, language: &str) -> impl Iterator<Item = &'a str> + use<'a> {
    tokens(line, language).into_iter().filter(|it| it.kind == Kind::Value).map(|it| it.text)
}
