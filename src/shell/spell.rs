//! Reading the quotes, escapes and expansions of one word from the original text.
//!
//! This is also a second opinion on the grammar: where the two disagree about a word's end or about a substitution
//! in it, the word is not trusted.

use super::Span;
use super::script::{BlockId, Part, Piece, Spelling};

/// An expansion whose end the grammar found.
pub struct Hole {
    pub span: Span,
    /// What it runs, if it is a substitution.
    pub block: Option<BlockId>,
}

/// What surrounds the text being read.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Quoting {
    None,
    Double,
    Heredoc,
}

/// Reads the word at `span`, or gives `None` if bash would not read it as one word with just these `holes`.
pub fn spell(source: &str, span: Span, outer: Quoting, holes: &[Hole]) -> Option<Spelling> {
    let mut word = Builder::default();
    let mut holes = holes.iter().peekable();
    let mut quoting = outer;
    let mut at = span.start;
    while at < span.end {
        let rest = source.get(at..span.end)?;
        let quoted = quoting != Quoting::None;
        at += match rest.as_bytes() {
            [b'\\', b'\n', ..] => 2,
            [b'\\', next, ..] if !quoted || b"$`\\".contains(next) || (*next == b'"' && quoting == Quoting::Double) => {
                1 + word.text(rest.get(1..1 + rest[1..].chars().next()?.len_utf8())?, true)
            }
            [b'\'', ..] if !quoted => 2 + word.text(rest[1..].split_once('\'')?.0, true),
            [b'$', b'\'', ..] if !quoted => {
                let inner = ansi_c_body(&rest[2..])?;
                word.text(&decode_escapes(inner), true);
                inner.len() + 3
            }
            [b'$', b'"', ..] if !quoted => 1,
            [b'"', ..] if quoting != Quoting::Heredoc => {
                quoting = if quoted { Quoting::None } else { Quoting::Double };
                1 + word.text("", true)
            }
            [b'$', b'\\', b'\n', ..] => return None,
            [first @ (b'$' | b'`' | b'<' | b'>'), more @ ..] if opens_hole(*first, more, quoted) => {
                while holes.next_if(|hole| hole.span.start < at).is_some() {}
                let hole = holes.next_if(|hole| hole.span.start == at).map(|hole| (hole.span.clone(), hole.block));
                let (span, block) = hole.or_else(|| Some((at..at + plain_expansion(rest)?, None)))?;
                let length = span.len().max(1);
                let piece = match block {
                    Some(block) if matches!(first, b'<' | b'>') => Piece::Pipe(block, span),
                    Some(block) => Piece::Output(block, span),
                    None if rest.starts_with("${") => Piece::Variable(span),
                    None => Piece::Unknown(span),
                };
                word.parts.push(Part { piece, quoted });
                length
            }
            [b'$', next, ..] if next.is_ascii_alphanumeric() || b"_@*#?$!-".contains(next) => {
                let is_name = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'_';
                let named = is_name(next) && !next.is_ascii_digit();
                let length =
                    1 + if named { rest.as_bytes()[1..].iter().take_while(|byte| is_name(byte)).count() } else { 1 };
                word.parts.push(Part { piece: Piece::Variable(at..at + length), quoted });
                length
            }
            [first, ..] if !quoted && b" \t\n;&|<>()".contains(first) => return None,
            _ => {
                let stops: &[u8] = if quoted { b"\\\"$`" } else { b"\\\"$`' \t\n;&|<>()" };
                let plain = rest.bytes().skip(1).take_while(|byte| !stops.contains(byte)).count();
                word.text(&rest[..plain + 1], quoted)
            }
        };
    }
    (quoting == outer && at == span.end).then_some(word.parts)
}

fn opens_hole(first: u8, more: &[u8], quoted: bool) -> bool {
    match first {
        b'`' => true,
        b'$' => matches!(more.first(), Some(b'(' | b'{' | b'[')),
        _ => !quoted && more.first() == Some(&b'('),
    }
}

/// The length of a `${name}` that the grammar passed over, as it does on an indented line of a here-document.
fn plain_expansion(text: &str) -> Option<usize> {
    let name = text.strip_prefix("${")?;
    let length = name.bytes().take_while(|byte| byte.is_ascii_alphanumeric() || *byte == b'_').count();
    name[length..].starts_with('}').then_some(length + 3)
}

#[derive(Default)]
struct Builder {
    parts: Spelling,
}

impl Builder {
    /// Adds `text` and gives its length.
    fn text(&mut self, text: &str, quoted: bool) -> usize {
        match self.parts.last_mut() {
            Some(Part { piece: Piece::Text(last), quoted: was }) if *was == quoted => last.push_str(text),
            _ => self.parts.push(Part { piece: Piece::Text(text.to_owned()), quoted }),
        }
        text.len()
    }
}

fn ansi_c_body(text: &str) -> Option<&str> {
    let mut escaped = false;
    let end = text.find(|character| {
        let closes = character == '\'' && !escaped;
        escaped = character == '\\' && !escaped;
        closes
    })?;
    Some(&text[..end])
}

/// Decodes the backslash escapes of `$'...'`, `printf` and `echo -e`.
pub fn decode_escapes(text: &str) -> String {
    let mut decoded = String::with_capacity(text.len());
    let mut rest = text;
    while let Some((plain, escape)) = rest.split_once('\\') {
        decoded.push_str(plain);
        let number = |skip: usize, radix: u32, most: usize| {
            let digits = escape[skip..].chars().take(most).take_while(|digit| digit.is_digit(radix)).count();
            let code = u32::from_str_radix(&escape[skip..skip + digits], radix).ok().and_then(char::from_u32);
            code.map_or(('\\', 0), |character| (character, skip + digits))
        };
        let (character, length) = match escape.chars().next() {
            Some('n') => ('\n', 1),
            Some('t') => ('\t', 1),
            Some('r') => ('\r', 1),
            Some('e' | 'E') => ('\x1b', 1),
            Some(same @ ('\\' | '\'' | '"' | '?')) => (same, 1),
            Some('x') => number(1, 16, 2),
            Some('u') => number(1, 16, 4),
            Some('U') => number(1, 16, 8),
            Some('0'..='7') => number(0, 8, 3),
            _ => ('\\', 0),
        };
        decoded.push(character);
        rest = &escape[length..];
    }
    decoded + rest
}
