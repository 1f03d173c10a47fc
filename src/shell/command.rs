//! What the walk shows of each command, and what it is told in return.

use std::ops::Range;
use std::rc::Rc;

use super::{Dialect, Nested, Origin, Span, Word};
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
    /// These values of PowerShell.
    List(Rc<[Word]>),
    /// Something that only running the script would tell.
    Unknown,
}

impl Stream {
    /// A stream of `text`.
    pub fn text(text: Word) -> Self {
        Self::Text(Rc::new(text))
    }

    /// A stream of PowerShell's `values`.
    pub fn of(values: Vec<Word>) -> Self {
        match <[Word; 1]>::try_from(values) {
            Ok([paths]) if paths.origin == Origin::Supplied => Self::Paths(Rc::new(paths)),
            Ok([text]) => Self::text(text),
            Err(values) => Self::List(values.into()),
        }
    }

    /// The values that PowerShell finds in it.
    pub fn values(&self) -> Vec<Word> {
        match self {
            Self::Text(value) | Self::Paths(value) => vec![Word::clone(value)],
            Self::List(values) => values.to_vec(),
            _ => vec![Word::supplied(Vec::new())],
        }
    }

    /// A word that stands for each line or item in the stream.
    pub fn items(&self) -> Word {
        match self {
            Self::Paths(paths) => Word::clone(paths),
            Self::List(values) => Word::any_of(values),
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
    /// Whether what it holds is kept.
    pub appends: bool,
    /// Whether it is emptied, by a command that prints nothing into it.
    pub only_empties: bool,
}

/// What a word is to a cmdlet.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// A value of its first parameter, whether or not that was named.
    Operand,
    /// A parameter that takes no value.
    Switch,
    /// A parameter whose value is the next word.
    Parameter,
    /// That value.
    Value,
}

/// One simple command that the text would run.
#[derive(Clone, Debug)]
pub struct Command {
    /// Its name and arguments. Empty for bare assignments, and for the redirections of a loop or a group.
    pub words: Vec<Word>,
    /// For a cmdlet, what each word is. Its name and its parameters are then spelled in full.
    pub roles: Vec<Role>,
    /// The language that it is written in.
    pub dialect: Dialect,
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
    /// The commands whose output is piped into it.
    pub upstream: Range<usize>,
    /// The first of the commands that `&&` joins it to, all of which have succeeded when it runs.
    pub relies_from: usize,
    /// A file, as typed, that a test has found to be missing or empty when it runs.
    pub missing: Option<Rc<str>>,
    /// Whether the script defines a function of its name.
    pub is_function: bool,
    /// Whether it is a function that starts copies of itself without waiting for them.
    pub forks_itself: bool,
}

impl Command {
    /// Whether it is the cmdlet `name`.
    pub fn is_cmdlet(&self, name: &str) -> bool {
        !self.roles.is_empty() && self.words[0].text.eq_ignore_ascii_case(name)
    }

    /// The value that the text gives its variable `name`.
    pub fn variable(&self, name: &str) -> Option<&Word> {
        self.assignments.iter().rev().chain(&self.exported).find(|(given, _)| given == name).map(|(_, value)| value)
    }

    /// Whether it runs on another machine. A container, a virtual machine or a phone here is none.
    pub fn is_on_another_machine(&self) -> bool {
        let is_here = |host: &str| {
            ["container ", "chroot ", "device", "vagrant", "minikube", "colima"]
                .iter()
                .any(|kind| host.starts_with(kind))
                && !host.contains(" --host")
                && !host.contains(" --context")
        };
        self.host.as_deref().is_some_and(|host| !is_here(host))
    }

    /// A cmdlet's operands.
    pub fn operands(&self) -> impl Iterator<Item = &Word> {
        self.words.iter().zip(&self.roles).skip(1).filter(|(_, role)| **role == Role::Operand).map(|(word, _)| word)
    }

    /// The values of a cmdlet's parameter `name`.
    pub fn parameter(&self, name: &str) -> impl Iterator<Item = &Word> {
        let named = self.words.windows(2).zip(&self.roles).filter(|(_, role)| **role == Role::Parameter);
        named.filter(move |(pair, _)| pair[0].text[1..].eq_ignore_ascii_case(name)).map(|(pair, _)| &pair[1])
    }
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
