//! What a table or a hook has found out about one command.

use std::borrow::Cow;
use std::collections::HashMap;
use std::path::PathBuf;
use std::rc::Rc;

use super::{Categories, Category, Finding, Site};
use crate::budget::Budget;
use crate::files::Spot;
use crate::shell::{Command, Dialect, Nested, Stream, Word, windows};

/// How many earlier commands one command looks back at.
const MAX_RECALLED: usize = 64;

/// What a command does to a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    /// Reads its content.
    Read,
    /// Prints its content as it is.
    Show,
    /// Creates or changes it.
    Write,
    /// Creates it, or replaces all that it holds.
    Overwrite,
    /// Does the same through a redirection or `tee`.
    Redirect,
    /// Adds to its end through a redirection or `tee`.
    Append,
    /// Makes its content unrecoverable.
    Wipe,
    /// Deletes it.
    Delete,
    /// Deletes it and everything under it.
    DeleteTree,
    /// Moves it away, or changes its mode or owner.
    Alter,
    /// Changes the mode or owner of everything under it.
    AlterTree,
    /// Is handed it, and is not a program that the tables know.
    Mention,
}

impl Access {
    /// Whether the file may be different afterwards.
    pub fn changes(self) -> bool {
        !matches!(self, Self::Read | Self::Show)
    }

    /// Whether the file gets new content.
    pub fn writes(self) -> bool {
        matches!(self, Self::Write | Self::Overwrite | Self::Redirect | Self::Append | Self::Wipe)
    }

    /// Whether the file is written through a redirection or `tee`.
    pub fn redirects(self) -> bool {
        matches!(self, Self::Redirect | Self::Append)
    }

    /// Whether the file is gone afterwards.
    pub fn deletes(self) -> bool {
        matches!(self, Self::Delete | Self::DeleteTree)
    }
}

/// A project script, by its folder and its text.
pub type ProjectScript = Rc<(PathBuf, String)>;

/// Known text, by the file that it was redirected into.
pub type WrittenFiles = HashMap<PathBuf, Rc<Word>>;

pub struct Effects<'a> {
    pub command: &'a Command,
    pub site: &'a Site,
    pub budget: &'a Budget,
    /// The project scripts that it starts or stands in, so that one which calls itself is followed once.
    pub scripts: Vec<ProjectScript>,
    /// The text that earlier commands of this call put into files.
    written: &'a WrittenFiles,
    /// The commands before it.
    pub earlier: &'a [Finding],
    pub categories: Categories,
    pub why: Option<Cow<'static, str>>,
    pub opaque: Option<&'static str>,
    pub files: Vec<(Access, Word)>,
    pub nested: Vec<Nested>,
    pub prints: Stream,
    /// The folder that its relative paths start from, if an option names one.
    pub folder: Option<Word>,
    pub dry_run: bool,
    /// Whether it was written for Windows, where `.ENV` is `.env`.
    pub ignores_case: bool,
    /// Whether it finds the programs that it runs in a package, where `ls` could be anything.
    pub runs_packages: bool,
    /// What a remembered approval covers, where that is not simply the arguments.
    pub identity: Option<Vec<Word>>,
    /// The branch that it acts on without naming it.
    pub branch: Option<String>,
    /// Whether all that it does on the network is to look something up in a fixed service.
    pub only_fetches: bool,
    /// The paths whose content it discards, where that is all that makes it destructive.
    pub discards: Option<Vec<Spot>>,
}

impl<'a> Effects<'a> {
    pub fn new(
        site: &'a Site,
        budget: &'a Budget,
        command: &'a Command,
        earlier: &'a [Finding],
        written: &'a WrittenFiles,
    ) -> Self {
        let parent = command.parent.and_then(|parent| earlier.get(parent));
        Self {
            command,
            written,
            earlier,
            site,
            budget,
            scripts: parent.map(|parent| parent.scripts.clone()).unwrap_or_default(),
            categories: Categories::NONE,
            why: None,
            opaque: None,
            files: Vec::new(),
            nested: Vec::new(),
            prints: Stream::Unknown,
            folder: None,
            dry_run: false,
            ignores_case: command.dialect != Dialect::Bash,
            runs_packages: parent.is_some_and(|parent| parent.runs_packages),
            identity: None,
            branch: None,
            only_fetches: false,
            discards: None,
        }
    }

    pub fn is(&mut self, category: Category) {
        self.categories.add(category);
    }

    /// Adds `category`, with the rest of a sentence that starts with the command.
    pub fn does(&mut self, category: Category, why: impl Into<Cow<'static, str>>) {
        self.is(category);
        let why = why.into();
        if !why.is_empty() {
            self.why.get_or_insert(why);
        }
    }

    pub fn is_opaque(&mut self, why: &'static str) {
        self.is(Category::Unknown);
        self.opaque = Some(why);
    }

    pub fn touches(&mut self, access: Access, file: &Word) {
        if !file.text.is_empty() && file.text != "-" && self.budget.spend(file.size()) {
            self.files.push((access, file.clone()));
        }
    }

    pub fn reads(&mut self, file: &Word) {
        self.touches(Access::Read, file);
    }

    pub fn writes(&mut self, file: &Word) {
        self.touches(Access::Write, file);
    }

    pub fn overwrites(&mut self, file: &Word) {
        self.touches(Access::Overwrite, file);
    }

    pub fn deletes(&mut self, file: &Word, recursive: bool) {
        self.touches(if recursive { Access::DeleteTree } else { Access::Delete }, file);
    }

    pub fn runs(&mut self, mut nested: Nested) {
        nested.folder = nested.folder.or_else(|| self.folder.clone());
        self.nested.push(nested);
    }

    /// Every folder that the relative paths of `command` may start from.
    pub fn folders(&self, command: &Command) -> Rc<[Spot]> {
        self.folder.as_ref().map_or_else(|| command.folders.clone(), |folder| folder.spots(&command.folders).into())
    }

    /// What `command` finds in `file`: the text that this same call put there, or else just a file.
    pub fn content(&self, command: &Command, file: &Word) -> Stream {
        let spots = if self.written.is_empty() { Vec::new() } else { file.spots(&command.folders) };
        let text = spots.iter().find_map(|spot| self.written.get(&spot.real().spelled()));
        text.map_or_else(|| Stream::File(Rc::new(file.clone())), |text| Stream::Text(text.clone()))
    }

    /// The last commands before it, the nearest first.
    pub fn recent(&self) -> impl Iterator<Item = &'a Finding> + use<'a> {
        self.earlier.iter().rev().take(MAX_RECALLED)
    }

    /// The last commands whose output is piped into `command`.
    pub fn upstream(&self, command: &Command) -> impl Iterator<Item = &'a Finding> + use<'a> {
        self.earlier.get(command.upstream.clone()).unwrap_or_default().iter().rev().take(MAX_RECALLED)
    }

    /// Whether one of the last commands read `file`.
    pub fn was_read(&self, file: &Word) -> bool {
        let mut touches = self.recent().flat_map(|finding| &finding.touches);
        touches.any(|touch| !touch.access.changes() && touch.word == *file)
    }

    /// `word` as Windows reads a path.
    pub fn windows_path(&self, word: &Word) -> Word {
        windows::path(word, false, self.site.places.start())
    }

    /// The same, for a program that expands wildcards itself.
    pub fn windows_pattern(&self, word: &Word) -> Word {
        windows::path(word, true, self.site.places.start())
    }

    /// Hands what a shell reads from its standard input to that shell.
    pub fn runs_input(&mut self, input: &Stream, shell: impl FnOnce(Word) -> Nested) {
        match input {
            Stream::Text(code) => self.runs(Nested { input: Some(Stream::Nothing), ..shell(Word::clone(code)) }),
            Stream::List(lines) => self.runs(Nested { input: Some(Stream::Nothing), ..shell(Word::lines(lines)) }),
            Stream::Nothing | Stream::File(_) => self.is(Category::Unknown),
            Stream::Paths(_) | Stream::Unknown => self.is_opaque("runs whatever code is piped into it"),
        }
    }
}
