//! git, and the other version control systems.

use super::aliases;
use super::discards::{self, DISCARDS, clean, moves_branch};
use super::files::writes_patched_files;
use super::prelude::*;
use crate::classify::branches;
use crate::workspace::git::{current_branch, has_ref, work_tree};

const REWRITES: &str = "rewrites the repository's whole history";
const PRUNES: &str = "deletes the commits that could still be recovered";

/// The options of `ls-files` that take no operand for a value, and leave its output a list of paths.
const LISTING_OPTIONS: &str =
    "-C -c -o -m -d -i -z --cached --others --modified --deleted --ignored --exclude --exclude-standard --no-pager";

/// Settings whose values git runs, now or later.
const RUNNING_SETTINGS: &[&str] = &[
    "hookspath",
    "fsmonitor",
    "sshcommand",
    "pager",
    "editor",
    "external",
    "textconv",
    "command",
    "cmd",
    "helper",
    "clean",
    "smudge",
    "process",
    "driver",
    "program",
    "askpass",
];

#[rustfmt::skip]
pub const TOOLS: &[Tool] = &[
    tool("git hub", &[
        other("diff|show|log|fsck --ext-diff|--lost-found").then(shows_content),
        read("ls-files").then(lists_files),
        read("status|rev-list|ls-tree|describe|shortlog|show-ref|show-branch|for-each-ref|merge-base|name-rev|check-ignore"),
        read("check-attr|count-objects|cherry|var|verify-commit|verify-tag|range-diff|diff-tree|diff-index|diff-files|fsck"),
        read("rev-parse").then(rev_parse),
        read("diff|show|log|whatchanged|blame|annotate|cat-file").then(shows_content),
        other("grep -O|--open-files-in-pager"),
        read("grep").then(grep),
        hook("push", push),
        deploy("send-pack|send-email", "publishes commits", "git send-pack host:shop main"),
        network("fetch|pull|clone|ls-remote"),
        destructive("reset --hard|--merge", DISCARDS, "git reset --hard").then(discards::reset),
        destructive("checkout|switch -f|--force|--discard-changes", DISCARDS, "git switch -f main").then(discards::whole_tree),
        other("checkout -B").then(moves_branch),
        other("switch -C|--force-create").then(moves_branch),
        other("checkout -b|--orphan|--detach|-t|--track"),
        hook("checkout", checkout),
        other("restore -S|--staged !-W|--worktree"),
        hook("restore", discards::restore),
        destructive("checkout-index -f|--force", DISCARDS, "git checkout-index -af").then(discards::whole_tree),
        destructive("read-tree -u --reset", DISCARDS, "git read-tree -u --reset HEAD"),
        read("clean -n|--dry-run"),
        hook("clean", clean),
        other("rm --cached|-n"),
        destructive("rm -f|--force", "deletes files along with their uncommitted changes", "git rm -f a.ts").then(discards::operands),
        other("rm|mv").then(|args, effects| args.operands().for_each(|file| effects.touches(Access::Alter, file))),
        read("stash list|show"),
        destructive("stash drop|clear", "deletes stashed work", "git stash drop"),
        destructive("branch -D", "deletes a branch even if it is not merged", "git branch -D topic"),
        destructive("branch -d|--delete -f|--force", "deletes a branch even if it is not merged", "git branch -df topic"),
        other("branch -M|-C").then(discards::replaces_branch),
        other("branch -m|-c|--move|--copy -f|--force").then(discards::replaces_branch),
        other("branch -f|--force").then(moves_branch),
        other("branch -d|--delete|-m|--move|-c|--copy|-u|--set-upstream-to|--unset-upstream|--edit-description"),
        read("branch --show-current").then(prints_branch),
        read("branch $"),
        read("branch -l|--list|-a|--all|-r|--remotes|--contains|--no-contains|--merged|--no-merged|--points-at"),
        destructive("tag {}|$(* -d|--delete", "deletes whichever tags a pipeline supplies", "git tag | xargs git tag -d"),
        other("tag -d|--delete|-a|-s|-f|-m"),
        read("tag $"),
        read("tag -l|--list|-n|--contains|--merged|--points-at|-v|--verify"),
        destructive("update-ref -d", "deletes a ref", "git update-ref -d refs/heads/a"),
        destructive("reflog expire|delete|drop !-n", PRUNES, "git reflog expire --all"),
        read("reflog"),
        destructive("gc --prune=now|--prune=all", PRUNES, "git gc --prune=now"),
        destructive("prune !-n", PRUNES, "git prune"),
        other("filter-repo --analyze"),
        destructive("filter-branch|filter-repo", REWRITES, "git filter-repo --path src"),
        destructive("lfs migrate import|export", REWRITES, "git lfs migrate import"),
        network("lfs fetch|pull"),
        deploy("lfs|subtree push", "publishes commits to a remote", "git subtree push -P a origin b"),
        deploy("svn dcommit", "publishes commits to a remote", "git svn dcommit"),
        read("worktree list"),
        destructive("worktree remove -f|--force", "deletes a work tree along with its uncommitted changes", "git worktree remove -f ../a"),
        read("submodule status|summary"),
        read("submodule $"),
        destructive("submodule deinit|update -f|--force", "discards uncommitted changes in submodules", "git submodule update -f"),
        other("submodule foreach").wrapping_after(0).then(|args, effects| effects.runs(Nested::script(Word::joined(args.words_from(0))))),
        network("submodule update|add|sync"),
        other("bisect run").wrapping_after(0),
        other("rebase|difftool").then(runs_option),
        read("remote $"),
        read("remote get-url"),
        network("remote show|update|prune"),
        read("notes list|show"),
        read("sparse-checkout list"),
        read("lfs ls-files|status"),
        read("symbolic-ref HEAD $ --short").then(prints_branch),
        read("symbolic-ref * $ !-d|--delete"),
        read("config --get|--get-all|--get-regexp|--get-urlmatch|-l|--list"),
        read("config get|list"),
        hook("config", config),
        read("apply --check|--stat|--numstat !--apply"),
        other("apply !--cached").then(apply),
        other("add|commit|merge|revert|cherry-pick|stash|tag|branch|switch|reset|init|am|apply|worktree|remote|gc|bisect|notes"),
    ])
    .abbreviates().always(global_options).cosmetic("-u -v -q --set-upstream --progress --porcelain --no-pager")
    .global_values("-C -c")
    .values("-m -F -e -o --sort --git-dir --work-tree --namespace --message --file --output --grep --author --source --exclude \
             --exec --extcmd --push-option --repo --upload-pack --receive-pack --pathspec-from-file")
    .writes("--output").runs("--upload-pack --receive-pack"),

    tool("hg", &[
        read("status|st|log|diff|summary"),
        network("pull|clone"),
        deploy("push", "publishes commits to a remote", "hg push"),
        destructive("purge|strip|revert", DISCARDS, "hg purge"),
        destructive("update|up -C|--clean", DISCARDS, "hg update -C"),
    ]).values("-R -m -r"),
    tool("svn", &[
        read("status|st|diff|info"),
        network("update|up|checkout|co|log"),
        deploy("commit|ci", "publishes commits to a remote", "svn commit -m a"),
        destructive("revert", DISCARDS, "svn revert -R ."),
    ]).values("-m -r"),
    tool("jj", &[
        read("status|st|log|diff|show"),
        destructive("abandon|restore", DISCARDS, "jj abandon"),
        deploy("git push", "publishes commits to a remote", "jj git push"),
        network("git fetch|clone"),
    ]).values("-R -m -r"),
    tool("bfg git-filter-repo", &[
        destructive("", REWRITES, "bfg --delete-files a.key"),
    ]),
];

fn global_options(args: &Args, effects: &mut Effects) {
    let subcommand = args.positions.first().copied().unwrap_or(usize::MAX);
    for option in args.options.iter().take_while(|option| option.at < subcommand) {
        match (option.name, &option.value) {
            ("C", Some(folder)) => {
                let outer = effects.folder.take().filter(|_| !folder.text.starts_with('/'));
                effects.folder = Some(super::items::joined(outer.iter().chain([folder])));
            }
            ("c", Some(setting)) => {
                let Some((key, value)) = setting.text.split_once('=').filter(|(key, _)| is_running(key)) else {
                    continue;
                };
                let code = setting.after(key.len() + 1 + usize::from(value.starts_with('!')));
                if key.starts_with("alias.") && !value.starts_with('!') {
                    effects.runs(Nested::script(Word::joined([&Word::literal("git"), &code])));
                } else if key.ends_with(".helper") && !value.starts_with(['!', '/', '$']) {
                    // git hands this to a shell, after the start of a helper's name.
                    effects.is(Category::Unknown);
                    effects.runs(Nested::script(Word::literal(format!("git credential-{value}"))));
                } else if !matches!(value, "" | "cat" | "false" | "/dev/null") {
                    effects.is(Category::Unknown);
                    effects.runs(Nested::script(code));
                }
            }
            ("exec-path" | "config-env", Some(_)) => effects.is(Category::Unknown),
            _ => {}
        }
    }
    aliases::expand(args, effects);
}

fn is_running(key: &str) -> bool {
    let key = key.to_ascii_lowercase();
    ["alias.", "pager.", "include"].iter().any(|section| key.starts_with(section))
        || key.rsplit('.').next().is_some_and(|name| RUNNING_SETTINGS.contains(&name))
}

fn prints_branch(args: &Args, effects: &mut Effects) {
    if args.command.is_piped
        && let [branch] = &branches::current(effects.earlier, args.command, &effects.folders(args.command))[..]
        && branch != branches::ANY
    {
        effects.prints = Stream::text(Word::literal(branch));
    }
}

fn rev_parse(args: &Args, effects: &mut Effects) {
    if args.has("--abbrev-ref") && args.positions.len() == 1 && args.text(0) == "HEAD" {
        prints_branch(args, effects);
    }
    if let ([folder], true) = (&*args.command.folders, args.has("--show-toplevel") && effects.folder.is_none())
        && let Some(top) = folder.path().and_then(work_tree)
    {
        effects.prints = Stream::text(Word::literal(top.to_string_lossy()));
    }
}

/// A wildcard in a pathspec reaches into every folder.
fn lists_files(args: &Args, effects: &mut Effects) {
    let is_plain = |path: &Word| !path.is_computed() && !path.text.starts_with(':');
    if args.positions.is_empty()
        || !args.operands().all(is_plain)
        || effects.folder.is_some()
        || !args.options.iter().all(|option| args.is_one_of(option, LISTING_OPTIONS))
// Other subcommands give these a value, and this one does not.
|| args.values("-o -m").any(|next| !LISTING_OPTIONS.split(' ').any(|it| it == next.text && it != "--exclude"))
    {
        return;
    }
    let pattern = |path: &Word| match path.text.rsplit_once('/').unwrap_or((".", &path.text)) {
        (folder, name) if name.contains('*') => format!("{folder}/**/{name}"),
        _ => format!("{}/**", path.text),
    };
    effects.prints = Stream::Paths(Word::supplied(args.operands().map(pattern).collect()).into());
}

fn shows_content(args: &Args, effects: &mut Effects) {
    let is_log = args.command.words.iter().any(|word| word.text == "log");
    if args.has("--stat --name-only --name-status --numstat --quiet") || (is_log && !args.has("-p -u -L --patch")) {
        return;
    }
    // Other subcommands give these a value, and these do not.
    for operand in args.operands().chain(args.values("-e -m")) {
        effects.reads(&operand.after(operand.text.rfind(':').map_or(0, |colon| colon + 1)));
    }
}

fn grep(args: &Args, effects: &mut Effects) {
    args.operands().skip(usize::from(!args.has("-e -F -o"))).for_each(|file| effects.reads(file));
}

fn push(args: &Args, effects: &mut Effects) {
    if effects.dry_run || args.has("-n") {
        return effects.is(Category::Network);
    }
    if args.positions.len() < 2 || args.operands().any(|refspec| refspec.text == "HEAD") {
        let folders = effects.folders(args.command);
        effects.branch = folders.iter().filter_map(|folder| work_tree(folder.path()?)).find_map(current_branch);
    }
    let has_refspec =
        |mark: char| args.operands().any(|refspec| refspec.text.starts_with(mark) && refspec.text.len() > 1);
    if args.has("-f --force --force-with-lease --mirror") || has_refspec('+') {
        effects.does(Category::Destructive, "overwrites the remote's history");
    } else if args.has("-d --delete --prune") || has_refspec(':') {
        effects.does(Category::Destructive, "deletes a branch or a tag on the remote");
    }
    effects.does(Category::Deploy, "publishes commits to a remote");
}

/// `git checkout` switches branch, unless it is given paths: then it discards their changes.
fn checkout(args: &Args, effects: &mut Effects) {
    let names_paths = match args.operand(0).or(args.value("-m")) {
        _ if args.separator.is_some() => !args.after_separator().is_empty(),
        _ if args.positions.len() > 1 || args.has("-p --patch --ours --theirs --pathspec-from-file") => true,
        Some(only) => is_path(args, only, effects),
        None => false,
    };
    if !names_paths {
        return effects.is(Category::Unknown);
    }
    // Without `--`, the first of several operands may be a commit or a file.
    let is_commit = args.positions.len() > 1 && !args.operand(0).is_some_and(|first| is_path(args, first, effects));
    let paths: Vec<&Word> = match args.separator {
        Some(_) => args.after_separator().iter().collect(),
        None => args.operands().skip(usize::from(is_commit)).collect(),
    };
    let has_source = args.operands().len() > paths.len();
    discards::restores(args, &paths, has_source, effects);
}

fn is_path(args: &Args, word: &Word, effects: &Effects) -> bool {
    if !word.is_literal() {
        let lists_branches =
            word.text.contains("branch") || word.text.contains("rev-") || word.text.contains("describe");
        return word.origin == Origin::Wildcard || (word.origin == Origin::Supplied && !lists_branches);
    }
    let name = word.text.as_str();
    let folders = effects.folders(args.command);
    let folders = || folders.iter().filter_map(|folder| folder.path());
    let ending = name.rsplit_once('.').map_or("", |(_, ending)| ending);
    let has_file_ending = (1..=6).contains(&ending.len()) && ending.starts_with(char::is_alphabetic) && ending != "x";
    let has_file_ending =
        has_file_ending || matches!(name, "Makefile" | "Dockerfile" | "Gemfile" | "LICENSE" | "README");
    // No ref may be spelled like this.
    let is_pathspec = name.starts_with(['.', ':', '/']) || name.ends_with('/') || name.contains('*');
    let may_be_a_file = has_file_ending || folders().any(|folder| folder.join(name).exists());
    is_pathspec || (may_be_a_file && !folders().filter_map(work_tree).any(|tree| has_ref(tree, name, effects.budget)))
}

fn apply(args: &Args, effects: &mut Effects) {
    // `git diff | git apply -R`
    if args.has("-R --reverse") && args.command.input == Stream::Unknown {
        effects.does(Category::Destructive, "undoes whatever changes are piped into it");
    }
    writes_patched_files(args, effects);
}

fn runs_option(args: &Args, effects: &mut Effects) {
    let words = &args.command.words;
    let short =
        args.options.iter().filter(|option| args.is_one_of(option, "-x")).filter_map(|option| words.get(option.at + 1));
    args.values("--exec --extcmd").chain(short).for_each(|code| effects.runs(Nested::script(code.clone())));
}

fn config(args: &Args, effects: &mut Effects) {
    let operands: Vec<&Word> = args.operands().skip(usize::from(args.text(0) == "set")).collect();
    let changes = operands.len() > 1 || args.has("--unset --unset-all --remove-section -e --edit");
    effects.is(if changes { Category::Unknown } else { Category::SafeRead });
    if operands.len() > 1 && is_running(&operands[0].text) {
        let places = &effects.site.places;
        let file = if args.has("--global --system") {
            places.home.join(".gitconfig")
        } else {
            places.project.join(".git/config")
        };
        effects.writes(&Word::literal(file.to_string_lossy()));
    }
}
