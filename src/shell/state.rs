//! What is known of a shell at one point of a script: its folder and its variables.

use std::collections::BTreeMap;
use std::path::Path;
use std::rc::Rc;

use super::{Origin, Word};
use crate::files::Spot;

/// With more variables than this, new ones are not followed, so that copying a state stays cheap.
const MAX_VARIABLES: usize = 256;
const MAX_FOLDERS: usize = 8;
/// The name under which the positional parameters are kept.
pub const ARGUMENTS: &str = "@";

/// Where a script starts.
#[derive(Clone, Copy, Debug)]
pub struct Start<'a> {
    /// The working directory.
    pub cwd: &'a Path,
    /// What `~` and `$HOME` stand for.
    pub home: &'a Path,
    /// What `$TMPDIR` stands for, if it is set.
    pub tmpdir: Option<&'a Path>,
}

/// A variable that the script set.
#[derive(Clone, Debug, PartialEq)]
pub struct Variable {
    /// One word, or an array's words. `None` when it was set to something unknown.
    pub value: Option<Rc<[Word]>>,
    pub exported: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct State {
    /// Every folder that the shell may be in.
    pub folders: Rc<[Spot]>,
    /// Where it still is if the last command, a `cd`, failed.
    pub folders_on_failure: Option<Rc<[Spot]>>,
    /// Where `cd -` leads.
    pub previous_folders: Option<Rc<[Spot]>>,
    /// Where each `popd` leads, the next one last.
    pub pushed_folders: Vec<Rc<[Spot]>>,
    pub variables: Rc<BTreeMap<String, Variable>>,
    /// `set -e`
    pub exits_on_failure: bool,
    /// Whether the last command is one that is taken to succeed, such as making a temp folder.
    pub cannot_fail: bool,
    /// Whether `exit` or `return` came before this point.
    pub unreachable: bool,
}

impl State {
    pub fn new(folder: Spot) -> Self {
        Self {
            folders: [folder].into(),
            folders_on_failure: None,
            previous_folders: None,
            pushed_folders: Vec::new(),
            variables: Rc::default(),
            exits_on_failure: false,
            cannot_fail: false,
            unreachable: false,
        }
    }

    pub fn get(&self, name: &str) -> Option<&Rc<[Word]>> {
        self.variables.get(name)?.value.as_ref()
    }

    pub fn set(&mut self, name: &str, value: Option<Vec<Word>>) {
        let steers_expansion = matches!(name, "HOME" | "TMPDIR" | "PWD" | "IFS" | "TEMP" | "TMP" | "$_");
        if self.variables.len() < MAX_VARIABLES || self.variables.contains_key(name) || steers_expansion {
            let exported = self.variables.get(name).is_some_and(|variable| variable.exported);
            let variable = Variable { value: value.map(Rc::from), exported };
            Rc::make_mut(&mut self.variables).insert(name.to_owned(), variable);
        }
    }

    pub fn export(&mut self, name: &str) {
        if let Some(variable) = Rc::make_mut(&mut self.variables).get_mut(name) {
            variable.exported = true;
        }
    }

    /// Keeps only what a new shell would inherit.
    pub fn keep_exported(&mut self) {
        Rc::make_mut(&mut self.variables).retain(|_, variable| variable.exported);
        self.exits_on_failure = false;
    }

    /// The state if the last command succeeded.
    pub fn succeeded(&self) -> Self {
        Self { folders_on_failure: None, ..self.clone() }
    }

    /// The state if the last command failed.
    pub fn failed(&self) -> Self {
        let folders = self.folders_on_failure.clone().unwrap_or(self.folders.clone());
        Self { folders, unreachable: self.unreachable || self.cannot_fail, ..self.succeeded() }
    }

    /// Goes on whatever the last command's status was.
    pub fn settle(&mut self) {
        if let Some(unchanged) = self.folders_on_failure.take().filter(|_| !self.exits_on_failure) {
            self.folders = either_folder(&self.folders, &unchanged);
        }
    }

    /// Keeps only what also holds in `other`, another way to reach this point.
    pub fn merge(&mut self, other: &Self) {
        if self.unreachable && !other.unreachable {
            return self.clone_from(other);
        }
        if other.unreachable {
            return;
        }
        if self.folders_on_failure.is_some() || other.folders_on_failure.is_some() {
            self.folders_on_failure = Some(either_folder(&self.failed().folders, &other.failed().folders));
        }
        self.folders = either_folder(&self.folders, &other.folders);
        self.previous_folders.take_if(|previous| other.previous_folders.as_ref() != Some(previous));
        if self.pushed_folders != other.pushed_folders {
            self.pushed_folders.clear();
        }
        self.cannot_fail &= other.cannot_fail;
        self.exits_on_failure &= other.exits_on_failure;
        if Rc::ptr_eq(&self.variables, &other.variables) {
            return;
        }
        let variables = Rc::make_mut(&mut self.variables);
        for (name, ours) in variables.iter_mut() {
            ours.value = ours.value.take().and_then(|value| either_value(name, value, other.get(name)?));
        }
        for (name, theirs) in other.variables.iter() {
            variables.entry(name.clone()).or_insert(Variable { value: None, exported: theirs.exported });
        }
    }
}

fn either_folder(ours: &Rc<[Spot]>, theirs: &Rc<[Spot]>) -> Rc<[Spot]> {
    let anywhere = Spot::anywhere();
    if theirs.iter().all(|folder| ours.contains(folder)) || ours.contains(&anywhere) {
        return ours.clone();
    }
    let both: Vec<Spot> = ours.iter().chain(theirs.iter().filter(|folder| !ours.contains(folder))).cloned().collect();
    if both.len() > MAX_FOLDERS { [anywhere].into() } else { both.into() }
}

/// A variable with two possible values still names one of two paths, which is enough to judge a delete.
fn either_value(name: &str, ours: Rc<[Word]>, theirs: &Rc<[Word]>) -> Option<Rc<[Word]>> {
    if ours == *theirs {
        return Some(ours);
    }
    let ([ours], [theirs]) = (&*ours, &**theirs) else { return None };
    let is_one_word = |word: &Word| !word.text.contains([' ', '\t', '\n']);
    if !is_one_word(ours) || !is_one_word(theirs) {
        return None;
    }
    let mut patterns = [ours.patterns(), theirs.patterns()].concat();
    patterns.sort();
    patterns.dedup();
    let is_many = |word: &Word| matches!(word.origin, Origin::Wildcard | Origin::Supplied);
    let origin = if is_many(ours) || is_many(theirs) { Origin::Supplied } else { Origin::Computed };
    Some([Word::like(format!("${name}"), origin, patterns)].into())
}
