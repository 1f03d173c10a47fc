//! The branches that a git command really affects, whether or not it names them.

use std::path::Path;

use super::args::Args;
use super::identity::option_word;
use super::{Category, Finding, Site, program_name, table};
use crate::files::Spot;
use crate::shell::{Command, Word};
use crate::workspace::git::{Config, Repository, current_branch, work_tree};

/// Stands for a branch that cannot be known, and for all of them.
pub const ANY: &str = "*";
const MOVING_HEAD: &[&str] = &["commit", "merge", "rebase", "cherry-pick", "revert", "am", "pull"];
/// How many earlier commands are searched for a change of branch.
const MAX_RECALLED: usize = 256;

/// The branches that one command adds commits to, moves or deletes, here or on a remote.
#[derive(Default)]
pub struct Affected {
    /// Their names, or `*` for any.
    pub names: Vec<String>,
    /// Whether the repository's state, and not the text alone, says which they are.
    pub is_implied: bool,
}

/// A `git push`, with what it leaves to git's settings filled in.
pub struct Push {
    remote: Word,
    /// Each source, with the branch on the remote that it goes to. A deletion's source is empty.
    moves: Vec<(String, String)>,
    options: Vec<Word>,
    is_implied: bool,
    /// Whether it is certain to make these moves and no others.
    is_certain: bool,
}

fn git_args(command: &Command) -> Option<Args<'_>> {
    (program_name(command) == "git").then(|| table::significant_args(command, "git"))
}

fn tree_of(folders: &[Spot]) -> Option<&Path> {
    if let [folder] = folders { work_tree(folder.path()?) } else { None }
}

fn name_of(word: &Word) -> String {
    if word.is_literal() && word.text != "-" { word.text.clone() } else { ANY.to_owned() }
}

/// Each branch that may be checked out when `command` runs in `folders`, after the `earlier` commands.
pub fn current(earlier: &[Finding], command: &Command, folders: &[Spot]) -> Vec<String> {
    let tree = tree_of(folders).filter(|_| command.host.is_none() && command.variable("GIT_DIR").is_none());
    let Some(tree) = tree.filter(|_| earlier.len() <= MAX_RECALLED) else { return vec![ANY.to_owned()] };
    let mut branches = Vec::new();
    for (at, finding) in earlier.iter().enumerate().rev() {
        let Some((branch, is_new)) = switches_to(finding).filter(|_| tree_of(&finding.folders) == Some(tree)) else {
            continue;
        };
        // Unless `&&` joins the two, the switch may have failed. Making a new branch does not.
        let is_free = || !Repository::at(tree).common.join("refs/heads").join(&branch).exists();
        let is_certain = at >= command.relies_from || (is_new && is_free());
        branches.push(branch);
        if is_certain {
            return branches;
        }
    }
    branches.push(current_branch(tree).unwrap_or_else(|| ANY.to_owned()));
    branches.dedup();
    branches
}

/// The branch that `finding` checks out, and whether it makes that branch.
pub(super) fn switches_to(finding: &Finding) -> Option<(String, bool)> {
    let Some(args) = git_args(&finding.command) else {
        let words = &finding.command.words;
        let is_forge = matches!(&*program_name(&finding.command), "gh" | "glab");
        let is_unseen = finding.opaque.is_some()
            || (matches!(&*program_name(&finding.command), "source" | ".")
                && !words.get(1).is_some_and(only_sets_variables));
        return (is_unseen || (is_forge && words.iter().any(|word| word.text == "checkout")))
            .then(|| (ANY.to_owned(), false));
    };
    let is_given = |options: &str| args.options.iter().any(|it| it.value.is_none() && args.is_one_of(it, options));
    let is_new = is_given("-b -B -c -C --create --force-create --orphan");
    let names_files = finding.categories.has(Category::Destructive) && !is_given("-f --force --discard-changes");
    let name = name_of(args.operand(1)?);
    match args.text(0) {
        "switch" | "checkout" if is_new => Some((name, true)),
        "switch" | "checkout" if is_given("-t --track") => {
            Some((name.split_once('/').map_or(&*name, |it| it.1).to_owned(), false))
        }
        "switch" => Some((name, false)),
        "rebase" => Some((rebased(&args)?, false)),
        "stash" if name == "branch" => Some((name_of(args.operand(2)?), false)),
        "symbolic-ref" if name == "HEAD" => Some((name_of(args.operand(2)?).replace("refs/heads/", ""), false)),
        "checkout" if !names_files && args.positions.len() == 2 => Some((name, false)),
        "branch" if is_given("-m -M --move") && args.positions.len() == 2 => Some((name, false)),
        _ => None,
    }
}

/// Whether `file` is by its name one that sets up an environment.
fn only_sets_variables(file: &Word) -> bool {
    let name = file.text.rsplit('/').next().unwrap_or_default();
    matches!(name, "activate" | "env" | ".env" | "nvm.sh") || name.starts_with(".env.")
}

/// The branch that a rebase checks out first, if it names one.
fn rebased(args: &Args) -> Option<String> {
    let is_value = |index: &usize| {
        args.option_before(*index).is_some_and(|it| args.is_one_of(it, "--onto -s --strategy -X --strategy-option -x"))
    };
    let index = (1..args.positions.len()).filter(|index| !is_value(index)).nth(usize::from(!args.has("--root")))?;
    args.operand(index).map(name_of)
}

/// What the last of `findings` affects.
pub fn affected(findings: &[Finding], site: &Site) -> Affected {
    if let Some(push) = Push::of(findings, site) {
        return Affected {
            names: push.moves.into_iter().map(|(_, branch)| branch).collect(),
            is_implied: push.is_implied,
        };
    }
    let Some((finding, earlier)) = findings.split_last() else { return Affected::default() };
    let Some(args) = git_args(&finding.command) else { return Affected::default() };
    let named = |count: usize| Affected {
        names: args.operands().skip(1).take(count).map(name_of).collect(),
        is_implied: false,
    };
    let moves_head = match args.text(0) {
        "branch" if args.has("-d -D --delete -m -M --move") => return named(usize::MAX),
        "branch" if args.has("-f --force") => return named(1),
        "checkout" | "switch" if args.options.iter().any(|it| it.value.is_none() && args.is_one_of(it, "-B -C")) => {
            return named(1);
        }
        "rebase" if rebased(&args).is_some() => {
            return Affected { names: rebased(&args).into_iter().collect(), is_implied: false };
        }
        "reset" => args.has("--hard --soft --keep --merge --mixed") || args.text(1).contains(['~', '^']),
        verb => MOVING_HEAD.contains(&verb) && !args.has("--abort --quit --dry-run"),
    };
    let names = if moves_head { current(earlier, &finding.command, &finding.folders) } else { Vec::new() };
    Affected { names, is_implied: moves_head }
}

impl Push {
    /// The last of `findings`, if it is a push that is no rehearsal.
    pub fn of(findings: &[Finding], site: &Site) -> Option<Self> {
        let (finding, earlier) = findings.split_last().filter(|(last, _)| last.categories.has(Category::Deploy))?;
        let args = git_args(&finding.command).filter(|args| args.text(0) == "push")?;
        let tree = tree_of(&finding.folders).filter(|_| finding.command.host.is_none());
        let config = tree.map(|tree| Config::of(&Repository::at(tree), &site.places.home));
        let setting = |key: &str| config.as_ref()?.get(key);
        let heads = current(earlier, &finding.command, &finding.folders);
        let remote = args.operand(1).cloned().unwrap_or_else(|| {
            let own = |name: &str| setting(&format!("branch.{}.{name}", heads[0]));
            Word::literal(own("pushremote").or(setting("remote.pushdefault")).or(own("remote")).unwrap_or("origin"))
        });
        let is_bare = args.positions.len() <= 2;
        let is_mapped = setting(&format!("remote.{}.push", remote.text)).is_some() || args.has("-c");
        let follows_upstream = matches!(setting("push.default"), Some("upstream" | "tracking"));
        let destination = |source: &str| match config.as_ref().and_then(|config| config.upstream(source)) {
            _ if is_mapped && is_bare => ANY.to_owned(),
            Some((its_remote, branch)) if follows_upstream && its_remote == remote.text => branch.to_owned(),
            _ => source.to_owned(),
        };
        let short = |name: &str| name.trim_start_matches("refs/").trim_start_matches("heads/").to_owned();
        let head = [Word::literal("HEAD")];
        let refspecs: Vec<&Word> =
            if is_bare { head.iter().collect() } else { args.operands().skip(2).take(MAX_RECALLED).collect() };
        let (mut moves, mut is_implied) = (Vec::new(), false);
        for refspec in refspecs.into_iter().filter(|_| !(is_bare && args.has("--tags"))) {
            let text = refspec.text.trim_start_matches('+');
            let (source, target) = text.split_once(':').map_or((text, None), |(source, target)| (source, Some(target)));
            let is_head = matches!(source, "HEAD" | "@");
            is_implied |= is_head && target.is_none();
            for source in if is_head { heads.clone() } else { vec![short(source)] } {
                let branch = target.map_or_else(|| destination(&source), short);
                let is_unknown = branch.is_empty()
                    || branch.contains('*')
                    || (refspec.is_computed() && branch.contains(['$', '`', '{']));
                moves.push((source, if is_unknown { ANY.to_owned() } else { branch }));
            }
        }
        if args.has("--all --branches --mirror") || (is_bare && setting("push.default") == Some("matching")) {
            moves = vec![(ANY.to_owned(), ANY.to_owned())];
        }
        let is_plain = |word: &Word| word.is_literal() && !word.text.starts_with('+');
        let is_certain = tree.is_some()
            && !is_mapped
            && !args.has("--repo --git-dir --work-tree")
            && args.operands().all(is_plain)
            && args.positions.len() < MAX_RECALLED
            && (heads.len() == 1
                || !(is_bare || args.operands().any(|it| it.text.starts_with("HEAD") || it.text.starts_with('@'))))
            && !moves.is_empty()
            && moves.iter().all(|(source, branch)| source != ANY && branch != ANY);
        let spelled =
            |option| if args.is_one_of(option, "-f") { Word::literal("--force") } else { option_word(option) };
        let mut options: Vec<Word> =
            args.options.iter().filter(|it| !args.is_one_of(it, "-C --no-progress")).map(spelled).collect();
        options.sort_by(|one, other| one.text.cmp(&other.text));
        Some(Self { remote, moves, options, is_implied, is_certain })
    }

    /// Its arguments in the one form that all its spellings share, if it is certain what it does.
    pub fn plain_words(&self) -> Option<Vec<Word>> {
        let refspec = |(source, branch): &(String, String)| {
            Word::literal(if source == branch { branch.clone() } else { format!("{source}:{branch}") })
        };
        self.is_certain.then(|| self.words(self.moves.iter().map(refspec)))
    }

    /// For each branch that it changes, a push that names that branch.
    pub fn spelled_out(&self, command: &Command) -> impl Iterator<Item = Command> {
        self.moves.iter().filter(|(_, branch)| branch != ANY).map(|(_, branch)| {
            let words = [vec![Word::literal("git")], self.words([Word::literal(branch)].into_iter())].concat();
            Command { words, ..command.clone() }
        })
    }

    fn words(&self, refspecs: impl Iterator<Item = Word>) -> Vec<Word> {
        [Word::literal("push"), self.remote.clone()].into_iter().chain(refspecs).chain(self.options.clone()).collect()
    }
}
