//! Strings, here-strings, variables, and the unquoted words that may hold all of those.

use super::parser::{Opening, Parser};
use super::tokens::{ends_word, is_name, leading};
use super::{Fragment, Term};

const STRETCH_BYTES: usize = 256;
const SCOPES: &[&str] = &["global", "local", "script", "private", "using", "variable"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Quote {
    None,
    Single,
    Double,
    HereSingle,
    HereDouble,
}

/// A string that is being read. `$(` sets it aside until its `)`.
pub(super) struct Unfinished {
    pub fragments: Vec<Fragment>,
    start: usize,
    quote: Quote,
    /// Whether it began without a quote, so that it goes on after one closes.
    is_word: bool,
    is_bare: bool,
}

pub(super) fn is_single_quote(character: char) -> bool {
    matches!(character, '\'' | '\u{2018}'..='\u{201b}')
}

pub(super) fn is_double_quote(character: char) -> bool {
    matches!(character, '"' | '\u{201c}'..='\u{201e}')
}

impl Quote {
    fn is_closed_by(self, character: char) -> bool {
        match self {
            Self::None => false,
            Self::Single | Self::HereSingle => is_single_quote(character),
            Self::Double | Self::HereDouble => is_double_quote(character),
        }
    }

    /// The length of the end of a here-string, if `text` starts with it.
    fn footer(self, text: &str) -> Option<usize> {
        let after = text.strip_prefix(|character| self.is_closed_by(character))?.strip_prefix('@')?;
        Some(text.len() - after.len())
    }
}

fn after_newline(text: &str) -> Option<&str> {
    text.strip_prefix("\r\n").or_else(|| text.strip_prefix(['\n', '\r']))
}

impl Parser<'_> {
    /// Starts a string whose opening is `length` bytes long.
    pub(super) fn begin_string(&mut self, quote: Quote, length: usize) {
        let is_word = quote == Quote::None;
        self.frame.string =
            Some(Unfinished { fragments: Vec::new(), start: self.at, quote, is_word, is_bare: is_word });
        self.at += length;
    }

    pub(super) fn here_string(&mut self, mark: char) {
        let (rest, quote) = (self.rest(), if is_single_quote(mark) { Quote::HereSingle } else { Quote::HereDouble });
        let line_end = rest[1 + mark.len_utf8()..].trim_start_matches([' ', '\t']);
        let Some(body) = after_newline(line_end) else { return self.reject() };
        match quote.footer(body) {
            Some(footer) => self.take(Term::Text(Vec::new()), rest.len() - body.len() + footer),
            None => self.begin_string(quote, rest.len() - body.len()),
        }
    }

    /// Reads on, to the string's end, its next `$(` or the next look at the budget.
    pub(super) fn string(&mut self, mut string: Unfinished) {
        let pause = self.at + STRETCH_BYTES;
        loop {
            if self.at > pause {
                self.frame.string = Some(string);
                return;
            }
            let (rest, start, quote) = (self.rest(), self.at, string.quote);
            let Some(character) = rest.chars().next() else {
                if quote != Quote::None {
                    self.doubt(string.start..self.at);
                }
                break;
            };
            let after = &rest[character.len_utf8()..];
            let is_here = matches!(quote, Quote::HereSingle | Quote::HereDouble);
            let expands = !matches!(quote, Quote::Single | Quote::HereSingle);
            if let Some((line, footer)) =
                after_newline(rest).and_then(|it| Some((it, quote.footer(it)?))).filter(|_| is_here)
            {
                self.at += rest.len() - line.len() + footer;
                break;
            } else if quote == Quote::None && ends_word(character) {
                break;
            } else if expands && rest.starts_with("$(") {
                string.is_bare = false;
                self.frame.string = Some(string);
                return self.open(Opening::Interpolation, 2);
            } else if let Some(name) = (expands && character == '$').then(|| self.variable()).flatten() {
                string.fragments.push(Fragment::Variable(name, start..self.at));
                string.is_bare = false;
                continue;
            }
            self.at += character.len_utf8();
            let next = after.chars().next();
            if let Some(next) = next.filter(|next| expands && character == '`' && !(is_here && "\n\r".contains(*next)))
            {
                self.at += next.len_utf8();
                let escaped = self.escaped(next);
                Fragment::push(&mut string.fragments, escaped);
            } else if quote == Quote::None && (is_single_quote(character) || is_double_quote(character)) {
                string.quote = if is_single_quote(character) { Quote::Single } else { Quote::Double };
                string.is_bare = false;
            } else if is_here || !quote.is_closed_by(character) {
                Fragment::push(&mut string.fragments, character);
            } else if let Some(doubled) = next.filter(|next| quote.is_closed_by(*next)) {
                self.at += doubled.len_utf8();
                Fragment::push(&mut string.fragments, doubled);
            } else if string.is_word {
                string.quote = Quote::None;
            } else {
                break;
            }
        }
        if self.at == string.start {
            return self.reject();
        }
        let term = match string.fragments.pop() {
            Some(Fragment::Text(text)) if string.is_bare => Term::Bare(text),
            last => Term::Text(string.fragments.into_iter().chain(last).collect()),
        };
        self.emit(term, string.start);
    }

    /// What a backtick and `letter` stand for.
    fn escaped(&mut self, letter: char) -> char {
        if let Some(digits) = self.rest().strip_prefix('{').filter(|_| letter == 'u') {
            let digits = leading(digits, |c| c.is_ascii_hexdigit());
            if self.rest()[1 + digits.len()..].starts_with('}') {
                self.at += digits.len() + 2;
            }
            return u32::from_str_radix(digits, 16)
                .ok()
                .and_then(char::from_u32)
                .unwrap_or(char::REPLACEMENT_CHARACTER);
        }
        // `e is ESC from PowerShell 6 on, but a plain e in Windows PowerShell, where it can spell a command.
        "0abfnrtv".find(letter).map_or(letter, |at| char::from(b"\0\x07\x08\x0c\n\r\t\x0b"[at]))
    }

    /// Reads the variable whose sigil comes next, if it is one.
    pub(super) fn variable(&mut self) -> Option<String> {
        let (start, rest) = (self.at, &self.rest()[1..]);
        let name = if let Some(braced) = rest.strip_prefix('{') {
            let name = leading(braced, |c| !matches!(c, '}' | '{' | '`'));
            let is_closed = braced[name.len()..].starts_with('}');
            self.at += 2 + name.len() + usize::from(is_closed);
            if !is_closed {
                self.doubt(start..self.at);
            }
            name
        } else {
            let name = match rest.chars().next()? {
                '$' | '?' | '^' => &rest[..1],
                _ => {
                    let ends = |&(at, c): &(usize, char)| {
                        !(is_name(c) || c == '?' || (c == ':' && !rest[at..].starts_with("::")))
                    };
                    &rest[..rest.char_indices().find(ends).map_or(rest.len(), |(at, _)| at)]
                }
            };
            if name.is_empty() || name.starts_with(':') {
                return None;
            }
            self.at += 1 + name.len();
            name
        };
        let name = name.to_lowercase();
        Some(match name.split_once(':') {
            Some(("env", name)) => name.to_uppercase(),
            Some((scope, name)) if SCOPES.contains(&scope) => format!("${name}"),
            // `${C:\file}` and `$function:name` reach into a drive. With no name after the colon, nothing runs at all.
            Some(_) => {
                self.doubt(start..self.at);
                format!("${name}")
            }
            None if name == "psitem" => "$_".to_owned(),
            None => format!("${name}"),
        })
    }
}
