//! The command lines of `cmd /c`: lists, pipes, parentheses, redirections, `if` and `for`.

use super::powershell::{Element, Fragment, Term, Token};
use super::script::{Body, Link, Part, Piece, RedirectKind, Script, Stage};
use super::{Dialect, Span};
use crate::budget::{Budget, Limit, MAX_DEPTH};

/// A loop over more items than this is taken to be over anything.
const MAX_ITEMS: usize = 32;

/// What began a list of commands. All but a parenthesis end with their line.
enum Opening {
    Parenthesis,
    If,
    For(String, Vec<String>),
}

#[derive(Default)]
struct Parser<'a> {
    text: &'a str,
    at: usize,
    blocks: Vec<Vec<Stage>>,
    doubt: Option<Span>,
    /// Each list that is open, with the link before it and the stages of the list around it.
    open: Vec<(Opening, Link, Vec<Stage>)>,
    stages: Vec<Stage>,
    link: Link,
    tokens: Vec<Token>,
}

/// Parses `text`, found `depth` levels inside another script, or gives `None` if the budget runs out.
pub fn parse(text: String, depth: usize, budget: &Budget) -> Option<Script> {
    let mut parser = Parser { text: &text, blocks: vec![Vec::new()], ..Parser::default() };
    while parser.at < text.len() {
        parser.step();
        if depth + parser.open.len() > MAX_DEPTH {
            budget.exceed(Limit::Depth);
        }
        if !budget.spend(size_of::<Token>()) || !budget.remains() {
            return None;
        }
    }
    parser.end_line();
    while !parser.open.is_empty() {
        parser.doubt.get_or_insert(0..text.len());
        parser.close();
    }
    let Parser { mut blocks, stages, doubt, .. } = parser;
    blocks[0] = stages;
    Some(Script { text, dialect: Dialect::Cmd, blocks, doubt })
}

/// The words in `span` of `text`, where only quotes and variables are special.
pub fn words(text: &str, span: Span) -> impl Iterator<Item = Token> {
    let mut parser = Parser { text: &text[..span.end], at: span.start, ..Parser::default() };
    std::iter::from_fn(move || parser.word(""))
}

impl Parser<'_> {
    fn is_in_parentheses(&self) -> bool {
        self.open.iter().any(|(opening, ..)| matches!(opening, Opening::Parenthesis))
    }

    fn step(&mut self) {
        let (start, rest) = (self.at, &self.text[self.at..]);
        self.at += 1;
        let descriptor = usize::from(matches!(rest.as_bytes(), [b'0'..=b'9', b'>', ..]));
        let mut redirect = |kind, length| {
            self.at = start + descriptor + length;
            self.tokens.push(Token { term: Term::Redirect(kind), span: start..self.at });
        };
        match rest.as_bytes()[descriptor..] {
            [b'>', b'&', b'0'..=b'9', ..] => self.at = start + descriptor + 3,
            [b'>', b'>', ..] => redirect(RedirectKind::Append, 2),
            [b'>', ..] => redirect(RedirectKind::Write, 1),
            [b'<', ..] => redirect(RedirectKind::Read, 1),
            [b' ' | b'\t' | b'\r', ..] => {}
            [b'\n', ..] => self.end_line(),
            [first @ (b'&' | b'|'), ..] => {
                let is_doubled = rest.as_bytes().get(1) == Some(&first);
                self.at += usize::from(is_doubled);
                self.end_command();
                self.link = match (first, is_doubled) {
                    (b'&', false) => Link::Then,
                    (b'&', true) => Link::And,
                    (_, false) => Link::Pipe,
                    (_, true) => Link::Or,
                };
            }
            [b'@' | b',' | b';', ..] if self.tokens.is_empty() => {}
            [b'(', ..] if self.tokens.is_empty() => self.begin(Opening::Parenthesis),
            [b')', ..] if self.is_in_parentheses() => {
                self.end_line();
                self.close();
            }
            _ => {
                self.at = start;
                self.command_word();
            }
        }
    }

    fn command_word(&mut self) {
        let start = self.at;
        let enders = match (self.tokens.is_empty(), self.is_in_parentheses()) {
            // `rd/s` is `rd /s`.
            (true, _)
                if self.text[start..]
                    .split('/')
                    .next()
                    .is_some_and(|it| (2..6).contains(&it.len()) && it.chars().all(char::is_alphabetic)) =>
            {
                "/"
            }
            (true, _) => "&|<>()",
            (false, true) => "&|<>)",
            (false, false) => "&|<>",
        };
        let Some(word) = self.word(enders) else {
            self.at = self.text.ceil_char_boundary(start + 1).max(self.at);
            return;
        };
        match word.term.constant().filter(|_| self.tokens.is_empty()).map(str::to_lowercase).as_deref() {
            Some("rem" | "::") => self.at += self.text[self.at..].find('\n').unwrap_or(self.text.len() - self.at),
            Some("call") => {}
            Some("if") => self.condition(),
            Some("else") => {
                if matches!(self.open.last(), Some((Opening::If, ..))) {
                    self.close();
                }
                self.begin(Opening::If);
            }
            Some("for") => {
                if self.loop_head().is_none() {
                    self.doubt.get_or_insert(start..self.at);
                }
            }
            _ => self.tokens.push(word),
        }
    }

    /// The next word as it was typed, in lower case.
    fn typed(&mut self, enders: &str) -> Option<String> {
        self.word(enders).map(|word| self.text[word.span].to_lowercase())
    }

    fn condition(&mut self) {
        let first =
            std::iter::from_fn(|| self.typed("&|")).find(|word| word != "/i" && word != "not").unwrap_or_default();
        let lacks_operand = matches!(&*first, "exist" | "defined" | "errorlevel")
            || first.ends_with("==")
            || (!first.contains("==") && self.typed("&|").is_some_and(|it| it == "==" || !it.starts_with("==")));
        if lacks_operand {
            self.typed("&|");
        }
        self.begin(Opening::If);
    }

    /// `for /d /r root %i in (a b) do`. With `/f` the items are lines of a file or of a command's output.
    fn loop_head(&mut self) -> Option<()> {
        let head: Vec<String> = std::iter::from_fn(|| self.typed("&|(")).collect();
        let [options @ .., variable, _] = &head[..] else { return None };
        let (set, after) = self.text[self.at..].strip_prefix('(')?.split_once(')')?;
        self.at = self.text.len() - after.len();
        self.typed("&|(").filter(|word| word == "do")?;
        let has = |option: &str| options.iter().any(|given| given == option);
        let root = options.iter().find(|option| !option.starts_with('/')).map_or(".", |root| root.trim_matches('"'));
        let item = |name: &str| match name.trim_matches('"') {
            _ if has("/f") || root.contains('%') || name.contains('%') => "/**".to_owned(),
            name if has("/r") => format!("{root}/**/{name}").replace('\\', "/"),
            name => name.replace('\\', "/"),
        };
        let items = set.split([' ', ',', ';']).filter(|name| !name.is_empty()).take(MAX_ITEMS + 1);
        let items: Vec<String> = items.map(item).collect();
        let items = if items.len() > MAX_ITEMS { vec!["/**".to_owned()] } else { items };
        self.begin(Opening::For(format!("%{}", variable.trim_start_matches('%')), items));
        (!has("/f")).then_some(())
    }

    /// Reads a word, which ends at a blank or at one of `enders`. With no enders, a caret is no escape.
    fn word(&mut self, enders: &str) -> Option<Token> {
        self.at = self.text.len() - self.text[self.at..].trim_start_matches([' ', '\t']).len();
        let (start, mut fragments, mut is_quoted) = (self.at, Vec::new(), false);
        while let Some(character) = self.text[self.at..].chars().next() {
            if character == '\n' || (!is_quoted && (character.is_ascii_whitespace() || enders.contains(character))) {
                break;
            }
            if let Some((name, length)) = self.variable() {
                fragments.push(Fragment::Variable(name, self.at..self.at + length));
                self.at += length;
                continue;
            }
            self.at += character.len_utf8();
            match (character, self.text[self.at..].chars().next()) {
                ('"', _) => is_quoted = !is_quoted,
                ('^', Some(escaped)) if !is_quoted && !enders.is_empty() => {
                    self.at += escaped.len_utf8();
                    Fragment::push(&mut fragments, escaped);
                }
                _ => Fragment::push(&mut fragments, character),
            }
        }
        (self.at > start).then_some(Token { term: Term::Text(fragments), span: start..self.at })
    }

    /// The variable that starts here, and its length: `%NAME%`, `!NAME!`, or a loop's `%i`, `%%i` or `%~fi`.
    fn variable(&self) -> Option<(String, usize)> {
        let rest = &self.text[self.at..];
        let mark = rest.chars().next().filter(|mark| matches!(mark, '%' | '!'))?;
        let bare = rest[1..].strip_prefix('%').unwrap_or(&rest[1..]);
        let bare = bare.strip_prefix("~f").or(bare.strip_prefix('~')).unwrap_or(bare);
        let of_loop = self.open.iter().find_map(|(opening, ..)| match opening {
            Opening::For(name, _) if bare.get(..name.len() - 1)?.eq_ignore_ascii_case(&name[1..]) => {
                Some((name.clone(), rest.len() - bare.len() + name.len() - 1))
            }
            _ => None,
        });
        let length = rest[1..].find(|c: char| !c.is_alphanumeric() && !"_():~,=-".contains(c));
        let length = length.filter(|&length| length > 0 && rest[1 + length..].starts_with(mark));
        length.map(|length| (rest[1..=length].to_uppercase(), length + 2)).or(of_loop)
    }

    fn begin(&mut self, opening: Opening) {
        self.open.push((opening, std::mem::take(&mut self.link), std::mem::take(&mut self.stages)));
    }

    fn close(&mut self) {
        let Some((opening, link, outer)) = self.open.pop() else { return };
        let mut inner = std::mem::replace(&mut self.stages, outer);
        if matches!(opening, Opening::If) {
            self.blocks.push(inner);
            let body = Body::Group(self.blocks.len() - 1);
            inner = vec![Stage::default(), Stage { link: Link::And, body, ..Stage::default() }];
        }
        self.blocks.push(inner);
        let body = match (opening, self.blocks.len() - 1) {
            (Opening::For(name, items), body) => {
                let spelling = |item| vec![Part { piece: Piece::Text(item), quoted: false }];
                Body::Loop { each: Some((name, items.into_iter().map(spelling).collect())), body }
            }
            (_, block) => Body::Group(block),
        };
        self.stages.push(Stage { link, body, ..Stage::default() });
    }

    fn end_command(&mut self) {
        let (tokens, link) = (std::mem::take(&mut self.tokens), std::mem::take(&mut self.link));
        if let (Some(first), Some(last)) = (tokens.first(), tokens.last()) {
            let span = first.span.start..last.span.end;
            self.stages.push(Stage { link, span, body: Body::Element(Element::Command(tokens)), ..Stage::default() });
        }
    }

    fn end_line(&mut self) {
        self.end_command();
        while matches!(self.open.last(), Some((Opening::If | Opening::For(..), ..))) {
            self.close();
        }
    }
}
