//! A command or an expression, as a flat list of tokens. Whatever is bracketed is a block of its own.

use crate::shell::Span;
use crate::shell::script::{BlockId, RedirectKind};

/// One element of a pipeline, in PowerShell or in cmd.
#[derive(Debug)]
pub enum Element {
    /// A command's name and its arguments.
    Command(Vec<Token>),
    /// Operands and operators.
    Expression(Vec<Token>),
    /// An assignment, or an entry of a hash table.
    Assignment {
        /// What stands before the operator.
        target: Vec<Token>,
        /// The statement after it.
        value: BlockId,
        /// Whether the old value plays no part, unlike with `+=`.
        replaces: bool,
    },
    /// The variables that a function or a script block takes its arguments in, and whether each is a switch.
    Parameters(Vec<(String, bool)>),
}

/// A term, and where it stands.
#[derive(Debug)]
pub struct Token {
    /// What it is.
    pub term: Term,
    /// Its text.
    pub span: Span,
}

/// The kinds of token. A variable's name is as the walk keeps it: `$name` in lower case, or `NAME` for `$env:name`.
#[derive(Debug)]
pub enum Term {
    /// A word or a number with no quote or variable in it.
    Bare(String),
    /// A string, or a word that expands as one does.
    Text(Vec<Fragment>),
    /// `$name`
    Variable(String),
    /// `@name`
    Splat(String),
    /// `-Name`, or with the flag, `-Name:`.
    Parameter(String, bool),
    /// `(...)`, `$(...)` or `@(...)`.
    Group(BlockId),
    /// `{...}`
    Block(BlockId),
    /// `@{...}`
    Table(BlockId),
    /// `[Name]`
    Type(String),
    /// `.Name` or `::Name`. The name is empty if the next token computes it.
    Member(String),
    /// `(a, b)` after a member, an attribute or `param`.
    Arguments(Vec<BlockId>),
    /// `[...]` after a value.
    Index(BlockId),
    /// `,`
    Comma,
    /// Any other operator, in lower case.
    Operator(String),
    /// A redirection, whose file comes next.
    Redirect(RedirectKind),
}

/// A piece of a string.
#[derive(Debug)]
pub enum Fragment {
    /// Plain text.
    Text(String),
    /// A variable, and where it was typed.
    Variable(String, Span),
    /// `$(...)`
    Output(BlockId, Span),
}

impl Fragment {
    /// Adds `character` to the text at the end of `fragments`.
    pub fn push(fragments: &mut Vec<Self>, character: char) {
        match fragments.last_mut() {
            Some(Self::Text(text)) => text.push(character),
            _ => fragments.push(Self::Text(character.into())),
        }
    }
}

impl Term {
    /// Its value, if it is a word or a string with nothing to expand.
    pub fn constant(&self) -> Option<&str> {
        match self {
            Self::Bare(text) => Some(text),
            Self::Text(fragments) => match &fragments[..] {
                [Fragment::Text(text)] => Some(text),
                _ => None,
            },
            _ => None,
        }
    }
}
