//! What git's discarding commands really lose.

use std::path::Path;

use super::prelude::*;
use crate::classify::{Categories, Finding, loss, program_name};
use crate::files::Spot;
use crate::workspace::git::{Config, History, Index, Repository, current_branch, has_ref, work_tree};

pub const DISCARDS: &str = "discards uncommitted changes";

/// The one work tree that the command acts on, if that is plain to see.
fn tree_of(args: &Args, effects: &Effects) -> Option<std::path::PathBuf> {
    let is_elsewhere = args.command.host.is_some()
        || args.has("--git-dir --work-tree --recurse-submodules")
        || ["GIT_DIR", "GIT_WORK_TREE"].iter().any(|name| args.command.variable(name).is_some());
    let [folder] = &*effects.folders(args.command) else { return None };
    work_tree(folder.real().path()?).filter(|_| !is_elsewhere).map(Path::to_owned)
}

/// What `pathspecs` may name. One with a wildcard or magic in it may reach any file.
fn spots(args: &Args, pathspecs: &[&Word], effects: &Effects) -> Option<Vec<Spot>> {
    let (tree, folders) = (tree_of(args, effects)?, effects.folders(args.command));
    let is_plain = |path: &&Word| path.is_literal() && !path.text.contains(['*', '?', '[', ':']);
    Some(match !pathspecs.is_empty() && pathspecs.iter().all(is_plain) {
        true => pathspecs.iter().map(|path| folders[0].real().join(&path.text)).collect(),
        false => vec![Spot::exact(tree)],
    })
}

/// `checkout -f` and its kin, which may reach any file.
pub fn whole_tree(args: &Args, effects: &mut Effects) {
    effects.discards = spots(args, &[], effects).filter(|_| !args.has("-B -C --force-create"));
}

/// The command discards the changes to its operands.
pub fn operands(args: &Args, effects: &mut Effects) {
    files(args, &args.operands().collect::<Vec<_>>(), effects);
}

pub fn restore(args: &Args, effects: &mut Effects) {
    restores(args, &args.operands().collect::<Vec<_>>(), args.has("-s --source -S --staged"), effects);
}

/// The command puts `pathspecs` back as the index has them, or with `has_source`, as a commit does.
pub fn restores(args: &Args, pathspecs: &[&Word], has_source: bool, effects: &mut Effects) {
    let changes_nothing = |it: &Finding| {
        it.all_categories().only_reads()
            || (program_name(&it.command) == "rm" && it.touches.iter().all(|touch| touch.access.deletes()))
    };
    let is_safe = |Spot { base: path, .. }: &Spot| {
        loss::ask_index(path, effects.budget, |index, tree| {
            // A commit replaces what is staged too, and may have files in a folder that are now untracked.
            let is_committed = || {
                !path.is_dir()
                    && index.staged_tree().is_some_and(|staged| Repository::at(tree).head_tree() == Some(staged))
            };
            index.can_restore_freely(tree, path) && (!has_source || is_committed())
        })
    };
    let is_as_seen = effects.recent().count() == effects.earlier.len() && effects.recent().all(changes_nothing);
    if is_as_seen && spots(args, pathspecs, effects).is_some_and(|spots| spots.iter().all(is_safe)) {
        return effects.is(Category::Unknown);
    }
    files(args, pathspecs, effects);
}

/// The command discards the changes to `pathspecs`, unless it only takes one side of a conflict.
fn files(args: &Args, pathspecs: &[&Word], effects: &mut Effects) {
    let spots = spots(args, pathspecs, effects);
    if args.has("--ours --theirs") && spots.as_ref().is_some_and(|spots| is_in_conflict(spots, effects)) {
        return effects.is(Category::Unknown);
    }
    effects.does(Category::Destructive, DISCARDS);
    effects.discards = spots;
}

fn is_in_conflict(spots: &[Spot], effects: &Effects) -> bool {
    let is_merge = |word: &Word| matches!(&*word.text, "merge" | "rebase" | "cherry-pick" | "pull" | "revert" | "pop");
    let has_just_merged =
        effects.recent().any(|it| program_name(&it.command) == "git" && it.command.words.iter().take(4).any(is_merge));
    spots.iter().all(|Spot { base: path, .. }| {
        loss::ask_index(path, effects.budget, |index, tree| {
            (has_just_merged || index.has_conflict(tree, path)) && index.has_no_edits(tree, path)
        })
    })
}

pub fn clean(args: &Args, effects: &mut Effects) {
    if args.positions.is_empty() {
        effects.does(Category::Destructive, "deletes untracked files, which git cannot bring back");
        effects.discards = spots(args, &[&Word::literal(".")], effects);
    }
    args.operands().for_each(|path| effects.deletes(path, true));
}

pub fn reset(args: &Args, effects: &mut Effects) {
    let revision = args.operand(0).map_or("HEAD", |revision| &revision.text);
    // An earlier command may move the branch, or change the files, before this one runs.
    let changes = |is_counted: &dyn Fn(&[Word]) -> bool| {
        effects.recent().any(|it| !it.all_categories().only_reads() && is_counted(&it.command.words))
    };
    let is_stale = changes(&|words| words.get(1).is_none_or(|verb| verb.text != "fetch"));
    let is_exact = !changes(&|_| true);
    let tree = tree_of(args, effects);
    let seen = tree.as_ref().filter(|_| !is_stale && effects.budget.allows_slow_work());
    let seen = seen.and_then(|tree| look_before_reset(tree, revision, &effects.site.places.home));
    let stays = matches!(revision, "HEAD" | "@");
    if seen == Some((0, true)) && (stays || is_exact) && effects.recent().count() == effects.earlier.len() {
        (effects.categories, effects.why) = (Categories::only(Category::Unknown), None);
        return;
    }
    let why = match seen {
        Some((dropped @ 1.., is_clean)) => {
            let branch = tree.as_deref().and_then(current_branch).unwrap_or_default();
            let commits = if dropped == 1 { "1 commit".to_owned() } else { format!("{dropped} commits") };
            format!(
                "drops {commits} from {branch}{}",
                if is_clean { String::new() } else { format!(", and {DISCARDS}") }
            )
        }
        Some((_, true)) => format!("drops any commits that {revision} lacks by then"),
        None if !stays => format!("{DISCARDS}, and drops any commits that {revision} lacks"),
        _ => DISCARDS.to_owned(),
    };
    effects.why = Some(why.into());
    let drops_nothing = stays || (is_exact && seen.is_some_and(|(dropped, _)| dropped == 0));
    effects.discards = tree.filter(|_| drops_nothing).map(|tree| vec![Spot::exact(tree)]);
}

/// How many commits a reset to `revision` drops, and whether nothing is uncommitted.
fn look_before_reset(tree: &Path, revision: &str, home: &Path) -> Option<(usize, bool)> {
    let repository = Repository::at(tree);
    let (history, config, index) = (History::of(&repository), Config::of(&repository, home), Index::of(tree));
    let head = history.resolve("HEAD", &config)?;
    let dropped = history.count_only_in(head, history.resolve(revision, &config)?)?;
    Some((dropped, index.staged_tree() == Some(history.tree_of(head)?) && index.has_no_edits(tree, tree)))
}

fn exists(args: &Args, branch: &str, effects: &Effects) -> bool {
    let folders = effects.folders(args.command);
    folders.iter().filter_map(|folder| work_tree(folder.path()?)).any(|tree| has_ref(tree, branch, effects.budget))
}

/// Pointing a branch that exists at another commit drops the commits that only it had.
pub fn moves_branch(args: &Args, effects: &mut Effects) {
    if args.positions.len() > 1 && exists(args, args.text(0), effects) {
        effects.does(Category::Destructive, "moves a branch away from its own commits");
    }
}

/// So does renaming or copying another branch onto it.
pub fn replaces_branch(args: &Args, effects: &mut Effects) {
    let Some(target) = args.operands().next_back().map(|name| &*name.text) else { return };
    let tree = tree_of(args, effects);
    let source =
        if args.positions.len() > 1 { Some(args.text(0).to_owned()) } else { tree.as_deref().and_then(current_branch) };
    let is_there = |tree: &Path| {
        effects.budget.allows_slow_work() && Repository::at(tree).target(&format!("refs/heads/{target}")).is_some()
    };
    if source.as_deref() != Some(target) && tree.as_deref().is_some_and(is_there) {
        effects.does(
            Category::Destructive,
            format!("replaces the branch {target}, and drops the commits that only it had"),
        );
    }
}
