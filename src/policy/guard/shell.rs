//! The shell of a restricted session that has no confinement: only commands that read, and none that reads a secret.

use std::path::{Path, PathBuf};

use super::Breach;
use crate::budget::Budget;
use crate::classify::{self, Finding, Site, program_name};
use crate::files::Spot;
use crate::policy::ruling::shorten;
use crate::policy::{Call, Secrets};
use crate::shell::Dialect;
use crate::workspace::git;

/// Programs that search the working directory when they are given no file.
const SEARCHERS: &[&str] = &["rg", "ag", "ack", "rgrep", "ugrep"];
/// git's subcommands that print names and history, and no file's content unless a patch is asked for.
const GIT_LISTINGS: &[&str] =
    &["status", "log", "branch", "tag", "ls-files", "ls-tree", "rev-parse", "shortlog", "describe", "remote"];

pub fn breach(call: &Call, site: &Site, secrets: &Secrets) -> Option<Breach> {
    let not_a_read = |text: &str| {
        Breach::Change(format!(
            "`{}` is not known to only read, and this session's shell may only read.",
            shorten(text)
        ))
    };
    let Some(text) = call.command.as_ref().filter(|_| !call.is_too_long) else { return Some(not_a_read(&call.tool)) };
    let analysis = classify::analyse(text, call.dialect().unwrap_or_default(), site, &Budget::full());
    if !analysis.unreadable.is_empty() {
        return Some(not_a_read(text));
    }
    let does_more = |finding: &&Finding| {
        !finding.all_categories().only_reads()
            || finding.opaque.is_some()
            || finding.touches.iter().any(|touch| touch.access.changes())
    };
    if let Some(finding) = analysis.findings.iter().find(does_more) {
        return Some(not_a_read(text.get(finding.command.span.clone()).unwrap_or(text)));
    }
    let mut search = Search { secrets, clean: Vec::new() };
    let reader = analysis.findings.iter().find(|finding| search.may_show_secret(finding))?;
    Some(Breach::Secret(format!(
        "`{}` may show a secret. Name the files to read, or use the grep tool, which leaves secrets out.",
        shorten(&reader.text())
    )))
}

struct Search<'a> {
    secrets: &'a Secrets<'a>,
    /// Folders already found to hold no secret.
    clean: Vec<PathBuf>,
}

impl Search<'_> {
    fn may_show_secret(&mut self, finding: &Finding) -> bool {
        let words: Vec<&str> = finding.command.words.iter().map(|word| word.text.as_str()).collect();
        let mut spots = finding.touches.iter().flat_map(|touch| &touch.spots);
        if finding.touches.iter().any(|touch| touch.is_secret) || spots.any(|spot| self.reaches_secret(spot)) {
            return true;
        }
        // To Windows, a wildcard also matches names that start with a dot.
        let mut wildcards = finding.touches.iter().flat_map(|touch| &touch.real).filter(|spot| !spot.wild.is_empty());
        if finding.command.dialect != Dialect::Bash && wildcards.any(|spot| self.matches_secret(spot)) {
            return true;
        }
        let Some((_, arguments)) = words.split_first() else { return false };
        let mut folders = finding.command.folders.iter();
        match &*program_name(&finding.command) {
            "printenv" | "[environment]::getenvironmentvariables" => true,
            "get-childitem" | "get-item" | "get-content" => arguments.iter().any(|word| lists_variables(word)),
            "env" | "set" | "export" | "declare" => arguments.iter().all(|word| word.starts_with('-')),
            "git" => folders.any(|folder| folder.path().is_none_or(|folder| self.git_shows_secret(arguments, folder))),
            program => {
                let recurses = SEARCHERS.contains(&program)
                    || (program.ends_with("grep") && arguments.iter().any(|word| asks_to_recurse(word)));
                let names_a_file = finding.touches.iter().any(|touch| arguments.contains(&touch.word.text.as_str()));
                // The file may only hold the patterns.
                let takes_patterns = |word: &&str| word.starts_with('-') && word.contains('f');
                let searches_here = !names_a_file || arguments.iter().any(takes_patterns);
                recurses && searches_here && folders.any(|folder| self.reaches_secret(folder))
            }
        }
    }

    fn reaches_secret(&mut self, spot: &Spot) -> bool {
        if spot.is_on_other_server() {
            return true;
        }
        // Other wildcards come with the files that they match.
        let is_tree = spot.path().map_or_else(|| spot.wild.iter().any(|part| part == "**"), Path::is_dir);
        if !is_tree {
            return spot.path().is_some_and(|file| self.secrets.holds(file));
        }
        if self.clean.iter().any(|folder| spot.base.starts_with(folder)) {
            return false;
        }
        let is_clean = spot.base.parent().is_some() && self.secrets.under(&spot.base).is_some_and(|it| it.is_empty());
        self.clean.extend(is_clean.then(|| spot.base.clone()));
        !is_clean
    }

    fn matches_secret(&self, spot: &Spot) -> bool {
        let is_match = |file: &PathBuf| {
            let depth = file.strip_prefix(&spot.base).map_or(0, |rest| rest.iter().count());
            depth == spot.wild.len() && spot.contains(file)
        };
        self.secrets.under(&spot.base).is_none_or(|found| found.iter().any(is_match))
    }

    fn git_shows_secret(&self, arguments: &[&str], folder: &Path) -> bool {
        let asks_for_content = |word: &&str| {
            ["--patch", "--unified", "--verbose", "--word-diff", "--cc"].iter().any(|flag| word.starts_with(flag))
                || (!word.starts_with("--") && word.starts_with('-') && word.contains(['p', 'u', 'U', 'v', 'L', 'c']))
        };
        if arguments.first().is_some_and(|first| GIT_LISTINGS.contains(first))
            && !arguments.iter().any(asks_for_content)
        {
            return false;
        }
        let names_one =
            |word: &&str| word.rsplit(':').next().is_some_and(|path| self.secrets.names(&folder.join(path)));
        let looks_elsewhere =
            |word: &&str| ["-C", "--git-dir", "--work-tree"].iter().any(|flag| word.starts_with(flag));
        if arguments.iter().any(names_one) || arguments.iter().any(looks_elsewhere) {
            return true;
        }
        let tree = git::work_tree(folder).unwrap_or(folder);
        let sees_untracked = arguments.iter().any(|word| word.starts_with("--no-ind") || word.starts_with("--untr"));
        self.secrets
            .under(tree)
            .is_none_or(|found| found.into_iter().any(|file| sees_untracked || git::Index::of(tree).holds(&file)))
    }
}

/// `Env:`, or a wildcard in that drive.
fn lists_variables(path: &str) -> bool {
    let name = path.get(..4).filter(|drive| drive.eq_ignore_ascii_case("env:")).map(|_| path[4..].trim_matches('/'));
    name.is_some_and(|name| name.is_empty() || name.contains(['*', '?', '[']))
}

fn asks_to_recurse(word: &str) -> bool {
    match word.strip_prefix("--") {
        Some(long) => ["rec", "der", "di"].iter().any(|start| long.starts_with(start)),
        None => word.starts_with('-') && word.contains(['r', 'R', 'd']),
    }
}
