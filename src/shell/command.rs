//! What the walk shows of each command, and what it is told in return.

use std::rc::Rc;

use super::{Nested, Span, Word};
use crate::files::Spot;

/// What flows through a pipe or into a command.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Stream {
    /// Nothing was connected.
    #[default]
    Nothing,
    /// This text.
    Text(Rc<Word>),
    /// The content of this file.
    File(Rc<Word>),
    /// A list of paths, for each of which the word stands.
    Paths(Rc<Word>),
    /// Something that only running the script would tell.
    Unknown,
}

impl Stream {
    /// A stream of `text`.
    pub fn text(text: Word) -> Self {
        Self::Text(Rc::new(text))
    }

    /// A word that stands for each line or item in the stream.
    pub fn items(&self) -> Word {
        match self {
            Self::Paths(paths) => Word::clone(paths),
            Self::Text(text) if text.is_literal() && !text.text.contains(['"', '\'', '\\']) => {
                Word::supplied(text.text.split_whitespace().map(str::to_owned).collect())
            }
            _ => Word::supplied(Vec::new()),
        }
    }
}

/// A file that the shell opens for a command.
#[derive(Clone, Debug)]
pub struct Redirection {
    /// The file.
    pub file: Word,
    /// Whether it is opened for writing.
    pub writes: bool,
    /// Whether it is emptied, by a command that prints nothing into it.
    pub only_empties: bool,
}

/// One simple command that the text would run.
#[derive(Clone, Debug)]
pub struct Command {
    /// Its name and arguments. Empty for bare assignments, and for the redirections of a loop or a group.
    pub words: Vec<Word>,
    /// The variables that it sets, or that are set for it alone.
    pub assignments: Vec<(String, Word)>,
    /// The variables that the script set before it, and that it may inherit.
    pub exported: Vec<(String, Word)>,
    /// The files opened for it.
    pub redirections: Vec<Redirection>,
    /// Its standard input.
    pub input: Stream,
    /// Every folder that it may run in.
    pub folders: Rc<[Spot]>,
    /// The host or container that it runs on, if not here.
    pub host: Option<Rc<str>>,
    /// Where it stands in the outermost text. A command found inside another has that one's span.
    pub span: Span,
    /// The command that runs it, counting the visitor's calls from 0.
    pub parent: Option<usize>,
    /// The command that named the project script in which it stands.
    pub script_owner: Option<usize>,
    /// Whether it stands in a pipeline or a substitution, where its output may never be seen.
    pub is_piped: bool,
    /// Whether the script defines a function of its name.
    pub is_function: bool,
    /// Whether it is a function that starts copies of itself without waiting for them.
    pub forks_itself: bool,
}

/// What follows from a command.
#[derive(Debug)]
pub struct Sequel {
    /// What it runs in turn.
    pub runs: Vec<Nested>,
    /// What it prints.
    pub prints: Stream,
}

/// Is shown everything that a script would run.
pub trait Visitor {
    /// Takes one simple command. A loop's commands may come more than once.
    fn command(&mut self, command: Rc<Command>) -> Sequel;

    /// Takes a part of the outermost text that cannot be read. `why` completes "it ...".
    fn unreadable(&mut self, span: Span, why: &'static str);
}
