//! The shell of a restricted session that has no confinement: only commands that read, and none that reads a secret.

use std::path::{Path, PathBuf};

use super::Breach;
use crate::budget::Budget;
use crate::classify::{self, Finding, Site, program_name};
use crate::files::Spot;
use crate::policy::ruling::shorten;
use crate::policy::{Call, Secrets};
use crate::shell::{Dialect, Word};
use crate::workspace::git;

/// Programs that search the working directory when they are given no file.
const SEARCHERS: &[&str] = &["rg", "ag", "ack", "rgrep", "ugrep"];
/// Programs that print nothing of a file but its size.
const MEASURERS: &[&str] = &["wc", "cloc", "tokei", "scc", "size"];
/// Endings of source files, in which no credential store keeps its secrets.
#[rustfmt::skip]
const SOURCE_ENDINGS: &[&str] = &[
    ".md", ".rs", ".ts", ".tsx", ".js", ".jsx", ".mjs", ".cjs", ".py", ".go", ".java", ".kt", ".rb", ".php", ".c", ".h", ".cpp", ".cs",
    ".swift", ".css", ".html", ".vue", ".svelte", ".sql", ".lock", "package.json", "tsconfig.json", "Cargo.toml", "go.mod", "Makefile",
];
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
        !(finding.all_categories().only_reads() || finding.only_fetches)
            || finding.opaque.is_some()
            || finding.touches.iter().any(|touch| touch.access.changes())
    };
    if let Some(finding) = analysis.findings.iter().find(does_more) {
        return Some(not_a_read(text.get(finding.command.span.clone()).unwrap_or(text)));
    }
    let mut search = Search { secrets, project: &site.places.project, listed: Vec::new() };
    let reader = analysis.findings.iter().find(|finding| search.may_show_secret(finding))?;
    let is_computed = reader.touches.iter().any(|touch| touch.word.is_computed() && !touch.is_secret);
    let what = if is_computed { "reads a path that is computed, which could be a secret" } else { "may show a secret" };
    Some(Breach::Secret(format!(
        "`{}` {what}. Name the files to read, or use the grep tool, which leaves secrets out.",
        shorten(&reader.text())
    )))
}

struct Search<'a> {
    secrets: &'a Secrets<'a>,
    project: &'a Path,
    /// The folders that were searched already, each with the secrets in it.
    listed: Vec<(PathBuf, Option<Vec<PathBuf>>)>,
}

impl Search<'_> {
    fn may_show_secret(&mut self, finding: &Finding) -> bool {
        let words: Vec<&str> = finding.command.words.iter().map(|word| word.text.as_str()).collect();
        // A list of names in a file would be shown in the errors.
        let only_measures =
            MEASURERS.contains(&&*program_name(&finding.command)) && !words.iter().any(|it| it.starts_with("--"));
        let shown = finding.touches.iter().filter(|touch| !(only_measures && touch.word.is_computed()));
        // The ending of `$(...).md` is only that of the last word that it becomes.
        if shown.clone().any(|touch| touch.word.may_split) || filters_the_environment(finding) {
            return true;
        }
        let mut spots = shown.flat_map(|touch| &touch.spots);
        if finding.touches.iter().any(|touch| touch.is_secret) || spots.any(|spot| self.reaches_secret(spot)) {
            return true;
        }
        // To Windows, a wildcard also matches names that start with a dot.
        let mut wildcards = finding.touches.iter().flat_map(|touch| &touch.real).filter(|spot| !spot.wild.is_empty());
        if finding.command.dialect != Dialect::Bash && wildcards.any(|spot| self.matches_secret(spot)) {
            return true;
        }
        let Some((_, arguments)) = words.split_first() else { return false };
        let mut folders = finding.folders.iter();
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
        let is_anywhere = spot.base.parent().is_none();
        if is_anywhere
            && !spot.wild.last().is_some_and(|name| SOURCE_ENDINGS.iter().any(|ending| name.ends_with(ending)))
        {
            return true;
        }
        let folder = if is_anywhere { self.project } else { &spot.base };
        let at = self.listed.iter().position(|(listed, _)| listed == folder).unwrap_or_else(|| {
            self.listed.push((folder.to_owned(), self.secrets.under(folder)));
            self.listed.len() - 1
        });
        let spot = spot.real();
        self.listed[at].1.as_ref().is_none_or(|found| found.iter().any(|secret| spot.contains(secret)))
    }

    fn matches_secret(&self, spot: &Spot) -> bool {
        let is_match = |file: &PathBuf| {
            let depth = file.strip_prefix(&spot.base).map_or(0, |rest| rest.iter().count());
            depth == spot.wild.len() && spot.contains(file)
        };
        self.secrets.under(&spot.base).is_none_or(|found| found.iter().any(is_match))
    }

    fn git_shows_secret(&self, arguments: &[&str], folder: &Path) -> bool {
        // `folder` has taken these into account.
        let mut arguments = arguments;
        while let ["-C", _, rest @ ..] | ["--no-pager" | "-P", rest @ ..] = arguments {
            arguments = rest;
        }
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
        let looks_elsewhere = |word: &&str| word.starts_with("--git-dir") || word.starts_with("--work-tree");
        if arguments.iter().any(names_one) || arguments.iter().any(looks_elsewhere) {
            return true;
        }
        let folder = &crate::files::real_path(folder);
        let tree = git::work_tree(folder).unwrap_or(folder);
        let sees_untracked = arguments.iter().any(|word| word.starts_with("--no-ind") || word.starts_with("--untr"));
        self.secrets
            .under(tree)
            .is_none_or(|found| found.into_iter().any(|file| sees_untracked || git::Index::of(tree).holds(&file)))
    }
}

/// Whether a filter of jq or its kin may print the process's variables.
fn filters_the_environment(finding: &Finding) -> bool {
    let words = finding.command.words.get(1..).unwrap_or_default();
    let is_file = |word: &Word| {
        let is_there = |spot: &Spot| spot.path().is_none_or(Path::is_file);
        finding.touches.iter().any(|touch| touch.word == *word && touch.real.iter().all(is_there))
    };
    let may_show = |word: &Word, filter: &str| {
        names_the_environment(filter) || (word.is_computed() && filter.starts_with(['$', '`']))
    };
    match &*program_name(&finding.command) {
        "jq" | "gojq" | "jaq" | "yq" | "tomlq" | "xq" => {
            words.iter().any(|word| !is_file(word) && may_show(word, &word.text))
        }
        "awk" | "gawk" | "mawk" | "nawk" => words.iter().any(|word| word.text.contains("ENVIRON")),
        "gh" | "glab" => words.iter().enumerate().any(|(at, word)| {
            let short =
                || word.text.strip_prefix('-').filter(|it| !it.starts_with('-'))?.split_once('q').map(|it| it.1);
            match word.text.strip_prefix("--jq").or_else(short) {
                Some("") => words.get(at + 1).is_some_and(|filter| may_show(filter, &filter.text)),
                filter => filter.is_some_and(|filter| may_show(word, filter.trim_start_matches('='))),
            }
        }),
        _ => false,
    }
}

/// `env` or `$ENV` does, and the field `.env` does not.
fn names_the_environment(filter: &str) -> bool {
    let names = filter.split(|it: char| !it.is_alphanumeric() && !"_.\"".contains(it));
    names.filter_map(|path| path.split('.').next()).any(|name| matches!(name, "env" | "ENV" | "strenv" | "envsubst"))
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
