//! What the agent did to branches, the index and the stash. Undo never moves them, and says how the user can.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::log::GitNote;
use crate::files::read_text;
use crate::shell::Word;
use crate::workspace::git::{Index, Repository};

const STASH: &str = "refs/stash";
const MAX_STAGED: usize = 20;
const MAX_REFLOG_BYTES: u64 = 4 << 20;

pub struct GitState {
    repository: Repository,
    refs: BTreeMap<String, String>,
    index: Arc<Index>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct GitChanges {
    /// What each ref that moved held before and after.
    refs: BTreeMap<String, (Option<String>, Option<String>)>,
    /// What `HEAD` held before.
    head: Option<String>,
    /// The first few files whose staged content changed, and one more if there are more.
    staged: BTreeSet<String>,
    is_stash_dropped: bool,
}

impl GitState {
    pub fn of(work_tree: &Path) -> Self {
        let repository = Repository::at(work_tree);
        Self { refs: repository.refs(&["HEAD", "refs/heads/", STASH]), repository, index: Index::of(work_tree) }
    }

    pub fn changes_to(&self, now: &Self) -> GitChanges {
        let pair = |name: &String| (name.clone(), (self.refs.get(name).cloned(), now.refs.get(name).cloned()));
        let refs: BTreeMap<_, _> =
            self.refs.keys().chain(now.refs.keys()).map(pair).filter(|(_, it)| it.0 != it.1).collect();
        let stashes = || read_text(&self.repository.common.join("logs").join(STASH), MAX_REFLOG_BYTES).ok().flatten();
        let was_on_top = refs.get(STASH).and_then(|(before, _)| before.as_ref());
        GitChanges {
            is_stash_dropped: was_on_top
                .is_some_and(|id| !stashes().is_some_and(|log| log.contains(&format!(" {id} ")))),
            staged: now.index.staged_since(&self.index).into_iter().take(MAX_STAGED + 1).collect(),
            head: self.refs.get("HEAD").cloned(),
            refs,
        }
    }
}

impl GitChanges {
    /// Adds what a later batch did.
    pub fn add(&mut self, later: &Self) {
        for (name, (before, after)) in &later.refs {
            self.refs.entry(name.clone()).or_insert((before.clone(), None)).1.clone_from(after);
        }
        self.refs.retain(|_, (before, after)| before != after);
        self.head = self.head.take().or_else(|| later.head.clone());
        self.staged.extend(later.staged.iter().cloned());
        self.is_stash_dropped |= later.is_stash_dropped;
    }

    /// Each with a command that goes back and leaves the files alone, in the order in which to run them.
    /// A command that would drop something fails if the user has moved that ref since.
    pub fn notes(&self) -> Vec<GitNote> {
        let quoted = |text: &str| Word::literal(text.to_owned()).quoted().to_string();
        let short = |target: &str| match target.strip_prefix("ref: refs/heads/") {
            Some(branch) => branch.to_owned(),
            None => target.chars().take(12).collect(),
        };
        let mut notes = Vec::new();
        let mut add = |what: String, command: String| notes.push(GitNote { what, command });
        let mut resets_index = false;
        for (name, (before, after)) in &self.refs {
            let branch = name.trim_start_matches("refs/heads/");
            let is_current = self.head.as_ref().is_some_and(|head| *head == format!("ref: {name}"));
            resets_index |= is_current || name == "HEAD";
            match (name.as_str(), before.as_deref(), after.as_deref()) {
                ("HEAD", Some(before), Some(after)) => {
                    let back = match before.strip_prefix("ref: ") {
                        Some(branch) => format!("symbolic-ref HEAD {}", quoted(branch)),
                        None => format!("update-ref --no-deref HEAD {}", short(before)),
                    };
                    add(
                        format!("HEAD moved from {} to {}", short(before), short(after)),
                        format!("git {back} && git reset"),
                    );
                }
                ("HEAD", ..) => {}
                (STASH, Some(before), _) if self.is_stash_dropped => {
                    add("A stash was dropped".to_owned(), format!("git stash store {}", short(before)));
                }
                (STASH, _, after) => {
                    let is_on_top = format!("test \"$(git rev-parse stash)\" = {}", after.unwrap_or_default());
                    add("A stash was added".to_owned(), format!("{is_on_top} && git stash drop"));
                }
                (_, Some(before), Some(after)) => {
                    let (before, after, then) =
                        (short(before), short(after), if is_current { " && git reset" } else { "" });
                    add(
                        format!("{branch} moved from {before} to {after}"),
                        format!("git update-ref {} {before} {after}{then}", quoted(name)),
                    );
                }
                (_, Some(before), None) => {
                    add(format!("{branch} was deleted"), format!("git branch {} {}", quoted(branch), short(before)));
                }
                (_, None, after) => add(
                    format!("{branch} was created"),
                    format!("git update-ref -d {} {}", quoted(name), short(after.unwrap_or_default())),
                ),
            }
        }
        if !self.staged.is_empty() && !resets_index {
            let names: Vec<_> = self.staged.iter().map(|name| quoted(&format!(":/{name}"))).collect();
            let paths = if names.len() > MAX_STAGED { String::new() } else { format!(" -- {}", names.join(" ")) };
            add("What is staged changed".to_owned(), format!("git reset{paths}"));
        }
        notes
    }
}
