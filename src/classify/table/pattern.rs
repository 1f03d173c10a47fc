//! Patterns over a command's arguments, as tables and policy rules write them.

use std::borrow::Cow;

use super::{entry_of, program_name};
use crate::classify::args::{Args, Syntax};
use crate::files::wildcard;
use crate::shell::Command;

/// How many operands in a row may be the values of options that no table knows.
const MAX_VALUES: usize = 6;

/// What a command's arguments must look like. Blanks separate the terms, and bars a term's alternatives.
///
/// | Term | Fits |
/// |---|---|
/// | `push`, `delete-*` | the next operand |
/// | `..` | any operands, up to one that the next term fits |
/// | `$` | the end of the operands |
/// | `-f`, `--force`, `-X=DELETE` | that option, anywhere |
/// | `!-n` | the absence of that option |
#[derive(Clone, Debug)]
pub struct Pattern {
    terms: Vec<Term>,
}

#[derive(Clone, Debug)]
enum Term {
    Operand(Vec<Cow<'static, str>>),
    Skip,
    End,
    Option { spellings: Cow<'static, str>, present: bool },
}

impl Pattern {
    /// A pattern with one term in each of `terms`.
    pub fn new(terms: impl IntoIterator<Item = Cow<'static, str>>) -> Self {
        let term = |term: Cow<'static, str>| match (term.as_bytes(), &term) {
            (b"..", _) => Term::Skip,
            (b"$", _) => Term::End,
            ([b'!', b'-', ..], _) => Term::Option { spellings: term[1..].to_owned().into(), present: false },
            ([b'-', _, ..], _) => Term::Option { spellings: term, present: true },
            (_, Cow::Borrowed(text)) => Term::Operand(text.split('|').map(Cow::from).collect()),
            (_, Cow::Owned(text)) => Term::Operand(text.split('|').map(|choice| choice.to_owned().into()).collect()),
        };
        Self { terms: terms.into_iter().map(term).collect() }
    }

    /// Whether `command` fits, its options being read as its program's table says.
    pub fn fits(&self, command: &Command) -> bool {
        let program = program_name(command);
        let syntax = entry_of(command, &program).map_or(Syntax::PLAIN, |entry| entry.tool.syntax);
        let args = Args::parse(command, &program, syntax);
        first_operands(&args).any(|first| self.consumes(&args, first, false).is_some())
    }

    /// If the arguments fit from the operand `first` on, the index of the first operand that is left over.
    /// With `is_wary`, an unknown option between two subcommands may have a value.
    pub(super) fn consumes(&self, args: &Args, first: usize, is_wary: bool) -> Option<usize> {
        let (mut next, mut skips) = (first, false);
        for term in &self.terms {
            match term {
                Term::Skip => skips = true,
                Term::End if next < args.positions.len() => return None,
                Term::Option { spellings, present } if args.has(spellings) != *present => return None,
                Term::End | Term::Option { .. } => {}
                Term::Operand(choices) => {
                    let fits = |text: &str| {
                        choices
                            .iter()
                            .any(|choice| choice == text || (choice.contains('*') && wildcard::matches(choice, text)))
                    };
                    let fits = |text: &str| fits(text) || (args.ignores_case() && fits(&text.to_lowercase()));
                    let is_value = |index: &usize| is_wary && next > first && args.may_be_a_value(*index);
                    let values = || (next..next + MAX_VALUES).take_while(is_value).count();
                    let reach = if std::mem::take(&mut skips) { usize::MAX } else { 1 + values() };
                    next += 1 + args.operands().skip(next).take(reach).position(|word| fits(&word.text))?;
                }
            }
        }
        Some(next)
    }

    pub(super) fn names_a_subcommand(&self) -> bool {
        self.terms.iter().any(|term| matches!(term, Term::Operand(choices) if choices[0] != "*"))
    }
}

/// Where the subcommand may start. An option that the table does not know may have taken an operand for its value.
pub(super) fn first_operands(args: &Args) -> impl Iterator<Item = usize> {
    (0..=MAX_VALUES).take_while(|&first| first == 0 || args.may_be_a_value(first - 1))
}
