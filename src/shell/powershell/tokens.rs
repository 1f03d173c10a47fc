//! One token, read as a command's argument or as part of an expression.

use super::Term;
use super::control::Keyword;
use super::parser::{Mode, Opening, Parser, blanks};
use super::strings::{Quote, is_double_quote, is_single_quote};
use crate::budget::MAX_ARGUMENTS;
use crate::shell::cmd;
use crate::shell::script::{Link, RedirectKind};

#[rustfmt::skip]
const SYMBOLS: &[&str] = &["??", "++", "..", "+", "*", "/", "%", "!", "?", ":"];

/// A longer word is no parameter's name, which would be repeated before each of its values.
const MAX_NAME_BYTES: usize = 128;
const LOGICAL: &str = "and or xor not band bor bxor bnot shl shr is isnot as f join";
/// Each of these may have `c` or `i` before it.
const COMPARING: &str = "eq ne gt ge lt le like notlike match notmatch contains notcontains in notin replace split";

/// Whether a dash and `name` are an operator.
fn is_operator(name: &str) -> bool {
    let is_in = |list: &str, name: &str| list.split(' ').any(|known| known.eq_ignore_ascii_case(name));
    matches!(name, "" | "-")
        || is_in(LOGICAL, name)
        || is_in(COMPARING, name)
        || name.strip_prefix(['c', 'C', 'i', 'I']).is_some_and(|rest| is_in(COMPARING, rest))
}

/// PowerShell takes the dashes that word processors make for hyphens.
fn is_dash(character: char) -> bool {
    matches!(character, '-' | '\u{2013}' | '\u{2014}' | '\u{2015}')
}

pub(super) fn is_name(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

pub(super) fn ends_word(character: char) -> bool {
    character.is_whitespace() || "&(),;{}|".contains(character)
}

/// The start of `text`, as far as its characters fit.
pub(super) fn leading(text: &str, fits: impl Fn(char) -> bool) -> &str {
    &text[..text.find(|character| !fits(character)).unwrap_or(text.len())]
}

/// The number that `text` starts with, unless it is the start of a word such as `7z`.
fn number(text: &str) -> Option<&str> {
    let run = leading(text, is_name).len();
    let has_fraction = text[run..].starts_with('.') && !text[run..].starts_with("..");
    let number = &text[..run + if has_fraction { 1 + leading(&text[run + 1..], is_name).len() } else { 0 }];
    let lower = number.to_ascii_lowercase();
    let digits = lower.strip_suffix('b').and_then(|it| it.strip_suffix(['k', 'm', 'g', 't', 'p'])).unwrap_or(&lower);
    let is_number = match digits.strip_prefix("0x").or(digits.strip_prefix("0b")) {
        Some(digits) => digits.chars().all(|c| c.is_ascii_hexdigit()),
        None => digits.trim_end_matches(['l', 'd', 'u', 'n']).parse::<f64>().is_ok(),
    };
    (is_number && number.starts_with(|c: char| c.is_ascii_digit() || c == '.')).then_some(number)
}

impl Parser<'_> {
    pub(super) fn token(&mut self) {
        let mode = self.frame.mode;
        match mode {
            Mode::Start => self.first_token(),
            _ if self.postfix() || self.redirection() || self.operand() => {}
            Mode::Command => self.argument(),
            Mode::Expression => self.expression_token(),
            Mode::Keyword(keyword) => self.keyword_token(keyword),
        }
    }

    /// Whether names stand here without being commands, as the keys of a table do.
    fn takes_names(&self) -> bool {
        matches!(self.frame.opening, Opening::Table | Opening::Clauses | Opening::Attribute)
    }

    fn first_token(&mut self) {
        let rest = self.rest();
        let is_quote = |c| is_single_quote(c) || is_double_quote(c);
        let word = leading(rest, |c| !ends_word(c));
        let is_call =
            rest.strip_prefix('.').is_some_and(|it| it.starts_with(|c| ends_word(c) || is_quote(c) || c == '$'));
        let is_number = number(rest).is_some_and(|number| {
            rest[number.len()..].chars().next().is_none_or(|c| ends_word(c) || is_dash(c) || "+*/%.]=<>!#".contains(c))
        });
        let is_statement = self.frame.link == Link::Then && !self.takes_names();
        self.frame.element_start = self.at;
        self.frame.mode = if rest.starts_with('&') || is_call {
            self.at += 1;
            Mode::Command
        } else if self.takes_names()
            || is_number
            || rest.starts_with(|c| is_quote(c) || is_dash(c) || "$(@{[,!+".contains(c))
        {
            Mode::Expression
        } else if is_statement && word.len() > 1 && word.starts_with(':') && word[1..].chars().all(is_name) {
            self.at += word.len();
            Mode::Start
        } else if ["return", "exit", "throw"].iter().any(|jump| word.eq_ignore_ascii_case(jump)) {
            self.take(Term::Bare(word.to_ascii_lowercase()), word.len());
            return self.open(Opening::Result, 0);
        } else if let Some(keyword) = Keyword::named(word).filter(|_| is_statement) {
            self.take(Term::Bare(word.to_ascii_lowercase()), word.len());
            Mode::Keyword(keyword)
        } else {
            Mode::Command
        };
    }

    /// Reads a member, a call or an index that touches the value before it.
    fn postfix(&mut self) -> bool {
        let Some(last) = self.frame.tokens.last().filter(|last| last.span.end == self.at) else { return false };
        let (rest, start, in_command) = (self.rest(), self.at, self.frame.mode == Mode::Command);
        let is_value = match &last.term {
            Term::Member(name) => !name.is_empty(),
            Term::Bare(_) | Term::Splat(_) | Term::Parameter(..) | Term::Comma => false,
            Term::Operator(_) | Term::Redirect(_) => false,
            _ => !matches!(self.frame.mode, Mode::Keyword(_)),
        };
        let before = self.frame.tokens.iter().nth_back(1).map(|token| &token.term);
        let is_member =
            matches!(last.term, Term::Member(_)) || matches!(before, Some(Term::Member(it)) if it.is_empty());
        let dot = ["::", "?.", "."].into_iter().find(|dot| rest.starts_with(dot) && !rest.starts_with(".."));
        match dot {
            _ if !is_value => return false,
            Some(dot) => {
                let gap = if in_command { 0 } else { blanks(&rest[dot.len()..], true) };
                let after = &rest[dot.len() + gap..];
                let name = leading(after, is_name);
                let is_computed = after.starts_with(|c| is_single_quote(c) || is_double_quote(c) || "$(".contains(c));
                if name.is_empty() && !is_computed {
                    return false;
                }
                self.at += dot.len() + gap + name.len();
                self.emit(Term::Member(name.to_owned()), start);
            }
            None if is_member && rest.starts_with('(') => self.open(Opening::Arguments, 1),
            None if matches!(last.term, Term::Type(_) | Term::Arguments(_)) && self.follows_a_type() => return false,
            None if rest.starts_with('[') => self.open(Opening::Index, 1),
            None if rest.starts_with("?[") => self.open(Opening::Index, 2),
            None => return false,
        }
        true
    }

    /// Whether the last token is a type, or ends an attribute.
    fn follows_a_type(&self) -> bool {
        let mut terms = self.frame.tokens.iter().rev().map(|token| &token.term);
        matches!(
            (terms.next(), terms.next()),
            (Some(Term::Type(_)), _) | (Some(Term::Arguments(_)), Some(Term::Type(_)))
        )
    }

    fn redirection(&mut self) -> bool {
        let rest = self.rest();
        let Some(after) = rest.strip_prefix(['1', '2', '3', '4', '5', '6', '*']).unwrap_or(rest).strip_prefix('>')
        else {
            return false;
        };
        let length = rest.len() - after.len();
        match after.as_bytes() {
            [b'&', b'1' | b'2', ..] => self.at += length + 2,
            [b'>', ..] => self.take(Term::Redirect(RedirectKind::Append), length + 1),
            _ => self.take(Term::Redirect(RedirectKind::Write), length),
        }
        true
    }

    /// Whether a word comes next, as after `>` even in an expression.
    fn wants_word(&self) -> bool {
        self.frame.mode == Mode::Command
            || matches!(self.frame.tokens.last().map(|it| &it.term), Some(Term::Redirect(_)))
    }

    /// Reads what is the same in every mode: a bracket, a string, a variable or a comma.
    fn operand(&mut self) -> bool {
        let rest = self.rest();
        let mut characters = rest.chars();
        match (characters.next().unwrap_or_default(), characters.next().unwrap_or_default()) {
            ('(' | '{', _) if matches!(self.frame.mode, Mode::Keyword(_)) => return false,
            ('(', _) if self.frame.opening == Opening::Clauses && self.follows_a_name() => {
                self.open(Opening::Arguments, 1)
            }
            ('(', _) => self.open(Opening::Group, 1),
            ('{', _) => self.open(Opening::Block, 1),
            ('$', '(') => self.open(Opening::Group, 2),
            ('@', '(') => self.open(Opening::Array, 2),
            ('@', '{') => self.open(Opening::Table, 2),
            (',', _) => self.take(Term::Comma, 1),
            ('@', quote) if is_single_quote(quote) || is_double_quote(quote) => self.here_string(quote),
            (quote, _) if is_single_quote(quote) => self.begin_string(Quote::Single, quote.len_utf8()),
            (quote, _) if is_double_quote(quote) => self.begin_string(Quote::Double, quote.len_utf8()),
            (sigil @ ('$' | '@'), _) => {
                let start = self.at;
                let Some(name) = self.variable() else { return false };
                // In `$dir\file` the variable only starts a word.
                let goes_on = |c| !ends_word(c) && (sigil == '@' || !matches!(c, '.' | '['));
                if self.wants_word() && self.rest().starts_with(goes_on) && !self.rest().starts_with("::") {
                    self.at = start;
                    return false;
                }
                self.emit(if sigil == '$' { Term::Variable(name) } else { Term::Splat(name) }, start);
            }
            _ => return false,
        }
        true
    }

    fn follows_a_name(&self) -> bool {
        self.frame.tokens.last().is_some_and(|last| last.span.end == self.at && matches!(last.term, Term::Bare(_)))
    }

    fn argument(&mut self) {
        let rest = self.rest();
        let after_dash = rest.strip_prefix(is_dash).filter(|_| !self.frame.tokens.is_empty()).unwrap_or_default();
        let name = leading(after_dash, |c| is_name(c) || matches!(c, '-' | '?'));
        let next = after_dash[name.len()..].chars().next();
        // A backtick is no escape in what starts as a parameter or a label.
        let is_odd = (rest.starts_with(':') || name.starts_with(char::is_alphabetic))
            && leading(rest, |c| !ends_word(c) && !is_single_quote(c) && !is_double_quote(c)).ends_with('`');
        if is_odd || rest.starts_with(['<', ']']) {
            self.reject();
        } else if leading(rest, |c| !ends_word(c)) == "--%" {
            self.verbatim_arguments();
        } else if name.starts_with(|c: char| c.is_alphabetic() || matches!(c, '_' | '?'))
            && name.len() <= MAX_NAME_BYTES
            && next.is_none_or(|c| ends_word(c) || matches!(c, ':' | '.'))
        {
            let has_colon = next == Some(':');
            let length = rest.len() - after_dash.len() + name.len() + usize::from(has_colon);
            self.take(Term::Parameter(name.to_owned(), has_colon), length);
        } else {
            self.begin_string(Quote::None, 0);
        }
    }

    /// After `--%`, the rest of the line or of the pipeline's element is read as cmd would read it.
    fn verbatim_arguments(&mut self) {
        if matches!(self.frame.tokens.last().map(|last| &last.term), None | Some(Term::Redirect(_))) {
            return self.reject();
        }
        self.at += "--%".len();
        let mut is_quoted = false;
        let rest = self.rest();
        let ends = |&(at, character): &(usize, char)| {
            is_quoted ^= is_double_quote(character);
            matches!(character, '\n' | '\r') || (!is_quoted && (character == '|' || rest[at..].starts_with("&&")))
        };
        let end = self.at + rest.char_indices().find(ends).map_or(rest.len(), |(at, _)| at);
        self.frame.tokens.extend(cmd::words(self.text, self.at..end).take(MAX_ARGUMENTS + 1));
        self.at = end;
    }

    fn expression_token(&mut self) {
        let rest = self.rest();
        let word = leading(rest, is_name);
        let after_dash = rest.strip_prefix(is_dash);
        let assigns = ["=", "+=", "-=", "*=", "/=", "%=", "??="].into_iter().find(|it| rest.starts_with(it));
        if self.wants_word() {
            self.begin_string(Quote::None, 0);
        } else if let Some(operator) = assigns {
            self.open(Opening::Value(operator == "=" && self.frame.opening != Opening::Table), operator.len());
        } else if rest.starts_with('[') {
            self.type_name();
        } else if let Some(number) = number(rest) {
            self.take(Term::Bare(number.to_owned()), number.len());
        } else if self.takes_names()
            && !rest.starts_with(['-', ':'])
            && self.frame.tokens.last().is_none_or(|last| !matches!(last.term, Term::Variable(_)))
        {
            let name =
                leading(rest, |c| !ends_word(c) && !is_single_quote(c) && !is_double_quote(c) && !"=]$#".contains(c));
            if name.is_empty() { self.reject() } else { self.take(Term::Bare(name.to_owned()), name.len()) }
        } else if let Some(after) = after_dash {
            let name = if after.starts_with('-') { "-" } else { leading(after, |c| c.is_ascii_alphabetic()) };
            if !is_operator(name) {
                self.doubt(self.at..self.at + rest.len() - after.len() + name.len());
            }
            self.take(Term::Operator(format!("-{}", name.to_ascii_lowercase())), rest.len() - after.len() + name.len());
        } else if let Some(symbol) = SYMBOLS.iter().find(|symbol| rest.starts_with(**symbol)) {
            self.take(Term::Operator((*symbol).to_owned()), symbol.len());
        } else if word.eq_ignore_ascii_case("in")
            && self.outer.last().is_some_and(|it| it.mode == Mode::Keyword(Keyword::Each))
        {
            self.open(Opening::Value(true), word.len());
        } else {
            // Only `param` may follow an attribute, but whatever stands here is read as a statement.
            if !word.eq_ignore_ascii_case("param") {
                self.doubt(self.frame.element_start..self.at + word.len());
            }
            if word.is_empty() { self.reject() } else { self.end_statement(0) }
        }
    }

    fn keyword_token(&mut self, keyword: Keyword) {
        match self.rest().as_bytes() {
            [b'(', ..] if matches!(keyword, Keyword::Function | Keyword::Param) => self.open(Opening::Arguments, 1),
            [b'(', ..] => self.open(Opening::Group, 1),
            [b'{', ..] if keyword == Keyword::Clauses => self.open(Opening::Clauses, 1),
            [b'{', ..] => self.open(Opening::Block, 1),
            [b'[', ..] => self.type_name(),
            _ => self.begin_string(Quote::None, 0),
        }
    }

    fn type_name(&mut self) {
        let (rest, mut depth) = (self.rest(), 0_usize);
        let end = rest.find(|character| {
            depth = (depth + usize::from(character == '[')).saturating_sub(usize::from(character == ']'));
            depth == 0 || !(is_name(character) || "[].,+`= ".contains(character))
        });
        let Some(end) = end.filter(|&end| rest[end..].starts_with([']', '('])) else { return self.reject() };
        let name = rest[1..end].trim();
        let name = if name.get(..7).is_some_and(|it| it.eq_ignore_ascii_case("system.")) { &name[7..] } else { name };
        let is_attribute = rest[end..].starts_with('(');
        self.take(Term::Type(name.to_owned()), end + usize::from(!is_attribute));
        if is_attribute {
            self.open(Opening::Attribute, 1);
        }
    }
}
