//! git's aliases, which are judged as what they stand for.

use super::prelude::*;
use crate::workspace::git::{Config, Repository, work_tree};

/// git ignores an alias that has the name of one of its own commands, so these need no look at its settings.
#[rustfmt::skip]
const OWN: &[&str] = &[
    "", "add", "am", "apply", "archive", "bisect", "blame", "branch", "cat-file", "checkout", "cherry-pick", "clean", "clone",
    "commit", "config", "describe", "diff", "fetch", "for-each-ref", "gc", "grep", "init", "log", "ls-files", "ls-remote",
    "ls-tree", "merge", "merge-base", "mv", "notes", "prune", "pull", "push", "rebase", "reflog", "remote", "reset", "restore",
    "rev-list", "rev-parse", "revert", "rm", "shortlog", "show", "stash", "status", "submodule", "switch", "symbolic-ref",
    "tag", "update-ref", "worktree",
];

/// Runs what the subcommand stands for, if it is an alias.
pub fn expand(args: &Args, effects: &mut Effects) {
    let (name, words) = (args.text(0), &args.command.words);
    if OWN.contains(&name) || args.command.host.is_some() {
        return;
    }
    let (before, after) = (&words[..args.positions[0]], &words[args.positions[0] + 1..]);
    let places = &effects.site.places;
    for folder in effects.folders(args.command).iter().take_while(|_| effects.budget.remains()) {
        let folder = folder.path().unwrap_or(&places.cwd);
        let top = work_tree(folder).unwrap_or(folder);
        let config = Config::of(&Repository::at(top), &places.home);
        let Some(text) = config.alias(name) else { continue };
        effects.nested.push(match text.strip_prefix('!') {
            Some(script) => Nested {
                arguments: Some(after.to_vec()),
                folder: Some(Word::literal(top.to_string_lossy())),
                ..Nested::script(Word::literal(if after.is_empty() {
                    script.to_owned()
                } else {
                    format!(r#"{script} "$@""#)
                }))
            },
            None => Nested::words([before, &split(text), after].concat()),
        });
    }
}

/// git splits an alias at the blanks outside quotes, and expands nothing.
fn split(text: &str) -> Vec<Word> {
    let mut quote = None;
    let pieces = text.split(|character: char| {
        if quote.is_none_or(|open| open == character) && matches!(character, '"' | '\'') {
            quote = quote.xor(Some(character));
        }
        quote.is_none() && character.is_whitespace()
    });
    pieces.filter(|piece| !piece.is_empty()).map(|piece| Word::literal(piece.replace(['"', '\''], ""))).collect()
}
