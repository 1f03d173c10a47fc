//! Statements, pipelines and brackets, read in one pass with a stack of the brackets that are open.

use super::control::Keyword;
use super::strings::Unfinished;
use super::{Element, Fragment, Term, Token};
use crate::budget::{Budget, Limit, MAX_DEPTH};
use crate::shell::script::{BlockId, Body, Link, Script, Stage};
use crate::shell::{Dialect, Span};

/// What began a list of statements.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Opening {
    #[default]
    Script,
    Group,
    /// `@(`
    Array,
    /// `$(` inside a string.
    Interpolation,
    Block,
    /// The body of a `switch`, a `class` or an `enum`.
    Clauses,
    Table,
    Index,
    Arguments,
    /// The arguments in `[Name(...)]`.
    Attribute,
    /// `=` or its kin, which takes one statement. The flag says whether the old value plays no part.
    Value(bool),
    /// `return`, `exit` or `throw`, which take one statement.
    Result,
}

/// How the next token is read, which the first token of an element decides.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Mode {
    #[default]
    Start,
    Command,
    Expression,
    Keyword(Keyword),
}

/// An open bracket, and the element that is being read in it.
#[derive(Default)]
pub(super) struct Frame {
    pub opening: Opening,
    opened_at: usize,
    /// Whether a comma ends a statement, and a newline does not.
    pub is_list: bool,
    /// Whether its one statement has ended.
    is_done: bool,
    arguments: Vec<BlockId>,
    stages: Vec<Stage>,
    pub link: Link,
    pub mode: Mode,
    pub element_start: usize,
    pub tokens: Vec<Token>,
    pub substitutions: Vec<BlockId>,
    pub string: Option<Unfinished>,
}

pub(super) struct Parser<'a> {
    pub text: &'a str,
    pub at: usize,
    pub blocks: Vec<Vec<Stage>>,
    pub frame: Frame,
    pub outer: Vec<Frame>,
    doubt: Option<Span>,
}

/// Parses `text`, found `depth` levels inside another script, or gives `None` if the budget runs out.
pub fn parse(text: String, depth: usize, budget: &Budget) -> Option<Script> {
    let mut parser = Parser {
        text: &text,
        at: text.strip_prefix('\u{feff}').map_or(0, |rest| text.len() - rest.len()),
        blocks: vec![Vec::new()],
        frame: Frame::default(),
        outer: Vec::new(),
        doubt: text.find('\0').map(|at| at..at + 1),
    };

    while parser.step() {
        if depth + parser.outer.len() > MAX_DEPTH {
            budget.exceed(Limit::Depth);
        }

        if !budget.spend(size_of::<Token>()) || !budget.remains() {
            return None;
        }
    }
    let Parser { mut blocks, frame, doubt, .. } = parser;
    blocks[0] = frame.stages;
    Some(Script { text, dialect: Dialect::PowerShell, blocks, doubt })
}

/// The length of the blanks, comments and escaped newlines that `text` starts with.
pub(super) fn blanks(text: &str, with_newlines: bool) -> usize {
    let mut rest = text;
    loop {
        rest = rest.trim_start_matches(|c: char| c.is_whitespace() && (with_newlines || !matches!(c, '\n' | '\r')));
        rest = match rest.as_bytes() {
            [b'`', b'\r', b'\n', ..] => &rest[3..],
            [b'`', ..] if rest[1..].starts_with(char::is_whitespace) => &rest[rest.ceil_char_boundary(2)..],
            [b'#', ..] => &rest[rest.find(['\n', '\r']).unwrap_or(rest.len())..],
            [b'<', b'#', ..] => rest[2..].split_once("#>").map_or("", |(_, after)| after),
            _ => return text.len() - rest.len(),
        };
    }
}

impl<'a> Parser<'a> {
    pub fn rest(&self) -> &'a str {
        &self.text[self.at..]
    }

    pub fn doubt(&mut self, span: Span) {
        self.doubt.get_or_insert(span);
    }

    /// Doubts the next character, and goes on after it.
    pub fn reject(&mut self) {
        let start = self.at;
        self.at = self.text.ceil_char_boundary(start + 1);
        self.doubt(start..self.at);
    }

    /// Adds the token that began at `start` and ends here.
    pub fn emit(&mut self, term: Term, start: usize) {
        self.frame.tokens.push(Token { term, span: start..self.at });
    }

    /// Takes the next `length` bytes as a token.
    pub fn take(&mut self, term: Term, length: usize) {
        self.at += length;
        self.emit(term, self.at - length);
    }

    pub fn block(&mut self, stages: Vec<Stage>) -> BlockId {
        self.blocks.push(stages);
        self.blocks.len() - 1
    }

    /// Opens a bracket that is `length` bytes long.
    pub fn open(&mut self, opening: Opening, length: usize) {
        let is_list = match opening {
            Opening::Arguments | Opening::Attribute => true,
            Opening::Value(_) => self.frame.is_list,
            _ => false,
        };
        let inner = Frame { opening, opened_at: self.at, is_list, ..Frame::default() };
        self.outer.push(std::mem::replace(&mut self.frame, inner));
        self.at += length;
    }

    /// Reads one token or separator. Gives whether there is more.
    fn step(&mut self) -> bool {
        if let Some(string) = self.frame.string.take() {
            self.string(string);
            return true;
        }
        if self.frame.is_done {
            self.leave();
            return true;
        }
        self.at += blanks(self.rest(), self.skips_newlines());
        match self.rest().as_bytes() {
            [] if self.outer.is_empty() => {
                self.end_element(Link::Then);
                return false;
            }
            [] | [b')' | b'}', ..] => self.close(),
            [b']', ..] if self.frame.mode != Mode::Command => self.close(),
            [b'\n' | b'\r', ..] => self.newline(),
            [b';', ..] => self.end_statement(1),
            [b',', ..] if self.frame.is_list => self.end_statement(1),
            [b'&', b'&', ..] => self.join(Link::And, 2),
            [b'|', b'|', ..] => self.join(Link::Or, 2),
            [b'|', ..] => self.join(Link::Pipe, 1),
            [b'&', ..] if self.frame.mode != Mode::Start => {
                self.end_element(Link::Then);
                // A background job's status is not the line's.
                self.frame.stages.last_mut().into_iter().for_each(|stage| stage.negated = true);
                self.end_statement(1);
            }
            _ => self.token(),
        }
        true
    }

    fn skips_newlines(&self) -> bool {
        let awaits_operand = match self.frame.tokens.last().map(|token| &token.term) {
            Some(Term::Operator(operator)) => !matches!(operator.as_str(), "++" | "--"),
            last => matches!(last, Some(Term::Comma)),
        };
        match self.frame.mode {
            Mode::Start => self.frame.opening != Opening::Result || self.frame.link != Link::Then,
            Mode::Keyword(_) => true,
            Mode::Command | Mode::Expression => self.frame.is_list || awaits_operand,
        }
    }

    /// A line that starts with a pipe goes on with the one before it.
    fn newline(&mut self) {
        let next = self.at + blanks(self.rest(), true);
        if self.text[next..].starts_with('|') {
            self.at = next;
        } else {
            self.end_statement(1);
        }
    }

    fn join(&mut self, link: Link, length: usize) {
        if self.frame.mode == Mode::Start {
            self.doubt(self.at..self.at + length);
        }
        self.end_element(link);
        self.at += length;
    }

    /// Ends a statement at a separator of `length` bytes, which an assignment leaves to the statement that holds it.
    pub fn end_statement(&mut self, length: usize) {
        self.end_element(Link::Then);
        if matches!(self.frame.opening, Opening::Value(_) | Opening::Result) {
            self.frame.is_done = true;
            return;
        }
        if self.frame.is_list {
            let stages = std::mem::take(&mut self.frame.stages);
            let argument = (!stages.is_empty()).then(|| self.block(stages));
            self.frame.arguments.extend(argument);
        }
        self.at += length;
    }

    fn end_element(&mut self, next: Link) {
        let tokens = std::mem::take(&mut self.frame.tokens);
        let span = self.frame.element_start..tokens.last().map_or(self.at, |token| token.span.end);
        let lacks_operand = match tokens.last().map(|token| &token.term) {
            Some(Term::Operator(operator)) => !matches!(operator.as_str(), "++" | "--"),
            Some(last) => matches!(last, Term::Comma | Term::Redirect(_)),
            None => self.frame.mode != Mode::Start || self.frame.link != Link::Then,
        };
        if lacks_operand {
            self.doubt(span.clone());
        }
        let body = match self.frame.mode {
            Mode::Start => return,
            Mode::Command => Body::Element(Element::Command(tokens)),
            Mode::Expression => Body::Element(Element::Expression(tokens)),
            Mode::Keyword(keyword) => self.control(keyword, tokens, &span),
        };
        self.push_stage(body, span, next);
    }

    fn push_stage(&mut self, body: Body, span: Span, next: Link) {
        let frame = &mut self.frame;
        let (link, substitutions) =
            (std::mem::replace(&mut frame.link, next), std::mem::take(&mut frame.substitutions));
        frame.stages.push(Stage { link, span, body, substitutions, ..Stage::default() });
        frame.mode = Mode::Start;
    }

    fn close(&mut self) {
        let closer = match self.frame.opening {
            Opening::Value(_) | Opening::Result => return self.end_statement(0),
            Opening::Script => return self.reject(),
            Opening::Block | Opening::Clauses | Opening::Table => '}',
            Opening::Index => ']',
            _ => ')',
        };
        self.end_statement(0);
        if self.rest().starts_with(closer) {
            self.at += 1;
        } else {
            self.doubt(self.frame.opened_at..self.at);
        }
        if self.frame.opening == Opening::Attribute {
            self.at += blanks(self.rest(), true);
            if self.rest().starts_with(']') { self.at += 1 } else { self.reject() }
        }
        self.leave();
    }

    /// Hands the finished frame to the one around it.
    fn leave(&mut self) {
        let Some(outer) = self.outer.pop() else { return };
        let Frame { opening, opened_at, arguments, mut stages, .. } = std::mem::replace(&mut self.frame, outer);
        if matches!(opening, Opening::Arguments | Opening::Attribute) {
            self.frame.substitutions.extend(&arguments);
            self.emit(Term::Arguments(arguments), opened_at);
            return self.end_if_complete();
        }
        if opening == Opening::Array {
            stages = as_one_list(stages);
        }
        let span = self.frame.element_start..stages.last().map_or(opened_at, |stage| stage.span.end);
        if stages.is_empty() && matches!(opening, Opening::Value(_)) {
            self.doubt(span.clone());
        }
        let block = self.block(stages);
        if !matches!(opening, Opening::Block | Opening::Result) {
            self.frame.substitutions.push(block);
        }
        let term = match opening {
            Opening::Interpolation => {
                let output = Fragment::Output(block, opened_at..self.at);
                if let Some(string) = &mut self.frame.string {
                    string.fragments.push(output);
                }
                return;
            }
            Opening::Value(_) | Opening::Result => {
                let target = std::mem::take(&mut self.frame.tokens);
                let body = match opening {
                    Opening::Value(replaces) => Body::Element(Element::Assignment { target, value: block, replaces }),
                    _ => self.jump(&target, block),
                };
                self.push_stage(body, span, Link::Then);
                // The statement that gave the value ended the one that holds it too.
                self.frame.is_done = matches!(self.frame.opening, Opening::Value(_) | Opening::Result);
                return;
            }
            Opening::Block | Opening::Clauses => Term::Block(block),
            Opening::Table => Term::Table(block),
            Opening::Index => Term::Index(block),
            _ => Term::Group(block),
        };
        self.emit(term, opened_at);
        self.end_if_complete();
    }
}

/// `@('a'; 'b')`, or the same on several lines, as `@('a', 'b')`.
fn as_one_list(stages: Vec<Stage>) -> Vec<Stage> {
    let is_value = |stage: &Stage| match &stage.body {
        Body::Element(Element::Expression(tokens)) => {
            stage.link == Link::Then && !tokens.iter().any(|token| matches!(token.term, Term::Redirect(_)))
        }
        _ => false,
    };
    if stages.len() < 2 || !stages.iter().all(is_value) {
        return stages;
    }
    let mut list = Stage { span: stages[0].span.clone(), ..Stage::default() };
    let mut all = Vec::new();
    for stage in stages {
        let Body::Element(Element::Expression(tokens)) = stage.body else { continue };
        all.push(Token { term: Term::Comma, span: stage.span.start..stage.span.start });
        all.extend(tokens);
        list.substitutions.extend(stage.substitutions);
        list.span.end = stage.span.end;
    }
    vec![Stage { body: Body::Element(Element::Expression(all)), ..list }]
}
