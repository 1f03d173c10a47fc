//! The values of PowerShell's expressions, as far as they can name a file or a command.
//!
//! A value is a list of words. Whatever is bracketed has run already, so an expression is read from left to right.

use std::iter::Peekable;

use super::{Context, Walk};
use crate::shell::powershell::{Fragment, Term, Token};
use crate::shell::script::BlockId;
use crate::shell::{Command, Dialect, Origin, SCRIPT_BLOCK, Span, Stream, Word, windows};

/// Stands for a hash table, whose entries are kept as the variables `$name.key`.
pub(super) const TABLE: &str = "@{...}";
/// Properties that name the same path as the item that has them.
#[rustfmt::skip]
const SAME_PATH: &[&str] = &[
    "fullname", "path", "pspath", "providerpath", "source", "guid", "currentusercurrenthost", "currentuserallhosts",
];
/// Types to which a conversion does nothing more than convert.
const PLAIN_TYPES: &str = "string char int int32 int64 long double float decimal byte bool boolean switch void array object \
    hashtable ordered pscustomobject psobject datetime timespan version regex guid uri xml ref type scriptblock io.fileinfo \
    io.directoryinfo uint32 uint64 single semver ipaddress";

pub(super) type Tokens<'a> = Peekable<std::slice::Iter<'a, Token>>;

/// An element that is being evaluated.
pub(super) struct Evaluation<'a> {
    pub context: Context<'a>,
    pub tokens: Tokens<'a>,
    /// The script blocks that it holds, each with what `$_` is in it if that is not the pipeline's input.
    pub blocks: Vec<(BlockId, Option<Vec<Word>>)>,
}

impl<'a> Evaluation<'a> {
    pub fn new(context: &Context<'a>, tokens: &'a [Token]) -> Self {
        Self { context: context.clone(), tokens: tokens.iter().peekable(), blocks: Vec::new() }
    }

    fn typed(&self, span: &Span) -> &'a str {
        self.context.script.text.get(span.clone()).unwrap_or_default()
    }
}

/// A value that is not known, and that is many if any of those that it comes `from` is.
fn derived(typed: &str, from: &[Word]) -> Vec<Word> {
    let is_many = from.len() > 1 || from.iter().any(|word| !matches!(word.origin, Origin::Literal | Origin::Computed));
    let typed = &typed[..typed.floor_char_boundary(256)];
    vec![Word::like(typed, if is_many { Origin::Supplied } else { Origin::Computed }, Vec::new())]
}

impl<'a> Walk<'a> {
    /// What `block` gave when it ran.
    pub(super) fn captured(&self, context: &Context<'a>, block: BlockId) -> Vec<Word> {
        let stages = &context.script.blocks[block];
        let span = stages.first().zip(stages.last()).map_or(0..0, |(first, last)| first.span.start..last.span.end);
        let typed = context.script.text.get(span).unwrap_or_default();
        let typed = format!("$({})", &typed[..typed.floor_char_boundary(256)]);
        let values = match self.outputs.get(&(std::ptr::from_ref(context.script), block)) {
            _ if stages.is_empty() => Vec::new(),
            Some(stream @ (Stream::Text(_) | Stream::Paths(_) | Stream::List(_))) => stream.values(),
            _ => vec![Word::like(typed, Origin::Output, Vec::new())],
        };
        self.afford(values)
    }

    pub(super) fn afford(&self, values: Vec<Word>) -> Vec<Word> {
        if self.budget.spend(values.iter().map(Word::size).sum()) { values } else { Vec::new() }
    }

    fn variable(&self, name: &str, typed: &str) -> Vec<Word> {
        let known = match (name, self.state.variables.get(name), &*self.state.folders) {
            ("$null", ..) => Some(Vec::new()),
            ("$true", ..) => Some(vec![Word::literal("True")]),
            ("$false", ..) => Some(vec![Word::literal("False")]),
            (_, Some(variable), _) => variable.value.as_deref().map(<[Word]>::to_vec),
            ("$pwd" | "CD", _, [folder]) => folder.path().map(|path| vec![Word::literal(windows::slashed(path))]),
            _ => windows::known_folder(name, self.start).map(|path| vec![Word::literal(path)]),
        };
        // One that the script set and the walk lost track of may be an array.
        let is_many = matches!(name, "$_" | "$input" | "$args")
            || (name.starts_with('$') && self.state.variables.contains_key(name));
        let unknown = || vec![Word::like(typed, if is_many { Origin::Supplied } else { Origin::Computed }, Vec::new())];
        self.afford(known.unwrap_or_else(unknown))
    }

    fn string(&self, evaluation: &Evaluation<'a>, fragments: &[Fragment]) -> Word {
        let mut string = Word::default();
        for fragment in fragments.iter().take_while(|_| self.budget.remains()) {
            let (values, span) = match fragment {
                Fragment::Text(text) => (vec![Word::literal(text)], &(0..0)),
                Fragment::Variable(name, span) => (self.variable(name, evaluation.typed(span)), span),
                Fragment::Output(block, span) => (self.captured(&evaluation.context, *block), span),
            };
            match &values[..] {
                [value] if value.is_computed() => {
                    let origin = if value.origin == Origin::Output { Origin::Computed } else { value.origin };
                    string.append(&Word::like(evaluation.typed(span), origin, value.patterns()));
                }
                [value] => string.append(value),
                values => string.append(&Word::joined(values)),
            }
        }
        string
    }

    /// Evaluates up to the end, or to a redirection.
    pub(super) fn expression(&mut self, evaluation: &mut Evaluation<'a>) -> Vec<Word> {
        let (mut list, mut current) = (Vec::new(), Vec::<Word>::new());
        let (mut start, mut end, mut is_known, mut adds, mut is_string) = (None, 0, true, false, false);
        while let Some(&token) = evaluation.tokens.peek().filter(|_| self.budget.remains()) {
            start.get_or_insert(token.span.start);
            end = token.span.end;
            match &token.term {
                Term::Redirect(_) => break,
                Term::Comma => list.append(&mut current),
                Term::Operator(operator) if operator == "+" && list.is_empty() => adds = true,
                Term::Operator(_) => is_known = false,
                term => {
                    let value = self.operand(evaluation);
                    // `+` also adds to an array, which a variable with one item may be.
                    match (&mut current[..], &value[..], std::mem::take(&mut adds)) {
                        ([left], [right], true) if is_string || right.text.starts_with(['\\', ' ']) => {
                            left.append(right)
                        }
                        (_, _, adds) => {
                            is_known &= !adds && current.is_empty();
                            is_string = matches!(term, Term::Text(_))
                                || matches!(term, Term::Variable(it) if !it.starts_with('$'));
                            current.extend(value);
                        }
                    }
                    continue;
                }
            }
            evaluation.tokens.next();
        }
        list.append(&mut current);
        if is_known { list } else { derived(evaluation.typed(&(start.unwrap_or(end)..end)), &list) }
    }

    /// Evaluates one value with the conversions before it, and the members, calls and indexes after it.
    pub(super) fn operand(&mut self, evaluation: &mut Evaluation<'a>) -> Vec<Word> {
        let mut conversions = Vec::new();
        let (first, mut owner) = loop {
            let Some(token) = evaluation.tokens.next() else { return Vec::new() };
            let Term::Type(name) = &token.term else { break (token, None) };
            match evaluation.tokens.peek().map(|next| &next.term) {
                Some(Term::Arguments(_)) => drop(evaluation.tokens.next()),
                None | Some(Term::Redirect(_) | Term::Member(_) | Term::Operator(_) | Term::Comma) => {
                    break (token, Some(name.as_str()));
                }
                Some(_) => conversions.push(name),
            }
        };
        let mut value = self.primary(evaluation, first);
        let mut variable = if let Term::Variable(name) = &first.term { Some(name.as_str()) } else { None };
        let mut span = first.span.clone();
        let is_postfix = |token: &&Token| matches!(token.term, Term::Member(_) | Term::Index(_));
        while let Some(token) = evaluation.tokens.next_if(is_postfix).filter(|_| self.budget.remains()) {
            span.end = token.span.end;
            let name = match &token.term {
                Term::Member(name) if !name.is_empty() => Word::literal(name),
                Term::Index(block) => Word::joined(&self.captured(&evaluation.context, *block)),
                _ => evaluation
                    .tokens
                    .next()
                    .map(|name| Word::joined(&self.primary(evaluation, name)))
                    .unwrap_or_default(),
            };
            let is_call = |next: &&Token| {
                matches!(next.term, Term::Arguments(_))
                    || (matches!(next.term, Term::Block(_)) && next.span.start == span.end)
            };
            let key = name.text.to_lowercase();
            let entry =
                variable.filter(|_| name.is_literal()).and_then(|table| self.state.get(&format!("{table}.{key}")));
            value = match (evaluation.tokens.next_if(is_call), entry) {
                (Some(call), _) => {
                    span.end = call.span.end;
                    // A method may change the list or the table that it is called on.
                    if let Some(name) = variable.filter(|_| {
                        ["add", "insert", "set", "remove", "push", "enqueue"].iter().any(|it| key.starts_with(it))
                    }) {
                        self.assign_variable(name, None);
                    }
                    self.method(evaluation, owner, value, &name, call, &span)
                }
                (None, Some(entry)) => self.afford(entry.to_vec()),
                (None, None)
                    if matches!(token.term, Term::Index(_)) && value.iter().any(|it| it.origin == Origin::Supplied) =>
                {
                    value
                }
                (None, None) if owner.is_none() && SAME_PATH.contains(&key.as_str()) && !is_table(&value) => value,
                (None, None) => derived(evaluation.typed(&span), &value),
            };
            (owner, variable) = (None, None);
        }
        for name in conversions.into_iter().rev().take_while(|_| self.budget.remains()) {
            let plain = name.trim_end_matches("[]");
            if !PLAIN_TYPES.split(' ').any(|known| known.eq_ignore_ascii_case(plain)) {
                self.show_call(&evaluation.context, &span, Word::literal(format!("[{name}]::new")), value.clone());
            }
        }
        value
    }

    fn primary(&mut self, evaluation: &mut Evaluation<'a>, token: &'a Token) -> Vec<Word> {
        let typed = evaluation.typed(&token.span);
        match &token.term {
            Term::Bare(text) => vec![Word::literal(text)],
            Term::Text(fragments) => vec![self.string(evaluation, fragments)],
            Term::Variable(name) | Term::Splat(name) => {
                // A stored script block is followed again wherever it is used, since it sees the variables there.
                let script = std::ptr::from_ref(evaluation.context.script);
                let stored =
                    self.stored_blocks.range((script, name.as_str(), 0)..=(script, name.as_str(), BlockId::MAX));
                evaluation.blocks.extend(stored.map(|(.., block)| (*block, None)));
                self.variable(name, typed)
            }
            Term::Group(block) => self.captured(&evaluation.context, *block),
            Term::Block(block) => {
                evaluation.blocks.push((*block, None));
                vec![Word::computed(SCRIPT_BLOCK)]
            }
            Term::Table(_) => vec![Word::computed(TABLE)],
            _ => derived(typed, &[]),
        }
    }

    /// Shows a call as a command: `[Type]::Name arguments`, or `.Name receiver arguments`.
    fn method(
        &mut self,
        evaluation: &mut Evaluation<'a>,
        owner: Option<&str>,
        receiver: Vec<Word>,
        name: &Word,
        call: &'a Token,
        span: &Span,
    ) -> Vec<Word> {
        let mut arguments = Vec::from_iter(owner.is_none().then(|| Word::any_of(&receiver)));
        match &call.term {
            Term::Arguments(blocks) => {
                arguments.extend(blocks.iter().map(|block| Word::any_of(&self.captured(&evaluation.context, *block))));
            }
            Term::Block(block) => evaluation.blocks.push((*block, Some(receiver))),
            _ => {}
        }
        let mut full = Word::literal(owner.map_or(".".to_owned(), |owner| format!("[{owner}]::")));
        full.append(name);
        self.show_call(&evaluation.context, span, full, arguments);
        match &self.output {
            Stream::Text(_) | Stream::Paths(_) | Stream::List(_) => self.output.values(),
            _ => vec![Word::like(derived(evaluation.typed(span), &[]).remove(0).text, Origin::Output, Vec::new())],
        }
    }

    pub(super) fn show_call(&mut self, context: &Context<'a>, span: &Span, name: Word, arguments: Vec<Word>) {
        let command = self.command(context, span, std::iter::once(name).chain(arguments).collect());
        self.dispatch(context, Command { dialect: Dialect::PowerShell, input: Stream::Nothing, ..command });
    }
}

pub(super) fn is_table(value: &[Word]) -> bool {
    matches!(value, [word] if word.text == TABLE && word.is_computed())
}
