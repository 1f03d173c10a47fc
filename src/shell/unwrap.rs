//! Commands inside commands: what `sudo`, `xargs`, `sh -c`, `ssh` or `npm run` goes on to run, and where.

use std::rc::Rc;

use super::state::{ARGUMENTS, State};
use super::{Command, Dialect, Stream, Word};
use crate::files::Spot;

/// The form in which something is handed on.
#[derive(Clone, Debug)]
pub enum Code {
    /// A program and its arguments.
    Words(Vec<Word>),
    /// Text for a shell.
    Script(Word),
}

/// Something that a command runs.
#[derive(Clone, Debug)]
pub struct Nested {
    /// What it runs.
    pub code: Code,
    /// The language of `code`.
    pub dialect: Dialect,
    /// A script's `$1` and onward.
    pub arguments: Option<Vec<Word>>,
    /// Variables that are set for it.
    pub assignments: Vec<(String, Word)>,
    /// The folder that it runs in, if another one.
    pub folder: Option<Word>,
    /// The host or container that it runs on, if another one.
    pub host: Option<String>,
    /// Its standard input, if not the outer command's.
    pub input: Option<Stream>,
    /// Text in its words that stands for something else, such as `{}`.
    pub placeholder: Option<Rc<(String, Word)>>,
    /// Whether it runs in the calling shell, as under `eval`, and can change its folder and variables.
    pub shares_shell: bool,
    /// Whether it sees the calling shell's variables although it runs later, as a trap does.
    pub sees_variables: bool,
    /// Whether it comes from the project's files, and not from the text that was typed.
    pub is_project_script: bool,
}

impl Nested {
    /// A program with its arguments.
    pub fn words(words: impl Into<Vec<Word>>) -> Self {
        Self::of(Code::Words(words.into()))
    }

    /// Text for a new shell.
    pub fn script(text: Word) -> Self {
        Self::of(Code::Script(text))
    }

    fn of(code: Code) -> Self {
        Self {
            code,
            dialect: Dialect::Bash,
            arguments: None,
            assignments: Vec::new(),
            folder: None,
            host: None,
            input: None,
            placeholder: None,
            shares_shell: false,
            sees_variables: false,
            is_project_script: false,
        }
    }

    /// The shell's state when it starts, given the state in which `outer` ran.
    pub(super) fn enter(&self, state: &State, outer: &Command) -> State {
        let mut state = if self.host.is_some() { State::new(Spot::anywhere()) } else { state.clone() };
        if self.host.is_some() {
            state.set("HOME", Some(vec![Word::computed("~")]));
        } else if !self.shares_shell && !self.sees_variables {
            state.keep_exported();
        }
        let inherited = outer.assignments.iter().filter(|_| self.host.is_none());
        for (name, value) in inherited.chain(&self.assignments) {
            state.set(name, Some(vec![value.clone()]));
            state.export(name);
        }
        if let Some(folder) = &self.folder {
            state.folders = folder.spots(&state.folders).into();
        }
        if let Some(arguments) = &self.arguments {
            state.set(ARGUMENTS, Some(arguments.clone()));
        }
        state
    }
}
