//! The arguments with which `git_inspect` starts git.

use std::path::Path;

use anyhow::{Result, bail, ensure};

use crate::files::{PathSet, real_path, resolve_tool_path};
use crate::policy::{Secrets, Snapshot};

/// Lists the names in git's configuration, for [`without_filters`].
pub const LIST_CONFIG: &[&str] = &["--no-pager", "config", "--list", "--name-only", "--null"];

/// The variable that filters take their commands from.
const NOTHING: &str = "BELAY_GIT_NOTHING";

/// A partial clone fetches what it lacks, through programs that its configuration names.
pub const ENVIRONMENT: &[(&str, &str)] = &[("GIT_NO_LAZY_FETCH", "1"), ("GIT_ALLOW_PROTOCOL", "none"), (NOTHING, "")];

/// What keeps the repository's configuration from starting a program, writing the index or colouring the output.
const OVERRIDES: &[&str] = &[
    "core.fsmonitor=",
    "core.hooksPath=/dev/null",
    "core.quotePath=false",
    "diff.autoRefreshIndex=false",
    "log.showSignature=false",
    "status.submoduleSummary=false",
    "color.status=false",
    "blame.coloring=none",
];

/// To see whether a submodule is dirty, git runs in it, under a configuration that was not looked at.
const SKIP_SUBMODULES: &str = "--ignore-submodules=dirty";
const STAT: &[&str] = &["--stat=200", "--no-color", "--no-ext-diff", "--no-textconv", "--submodule=short"];
const LOG: &[&str] = &["log", "--no-color", "--encoding=UTF-8", "--no-ext-diff", "--no-textconv"];
const ENV_FILES: [&str; 3] = [".env*", "!.env*.{example,sample,template,dist}", "!.env.{example,sample,template}.*"];
const DEFAULT_COMMITS: u32 = 30;

/// One call of `git_inspect`.
#[derive(Clone, Debug, Default)]
pub struct Request {
    /// `log`, `show`, `diff`, `status`, `blame` or `ls-files`.
    pub subcommand: String,
    /// A revision or a range.
    pub revision: Option<String>,
    /// A file or a folder, as the model spelled it.
    pub path: Option<String>,
    /// For `log`: how many commits.
    pub limit: Option<u32>,
    /// For `log`: text that the message must hold.
    pub grep: Option<String>,
    /// For `blame`: `first,last`.
    pub lines: Option<String>,
    /// For `diff`: whether to compare the index.
    pub staged: bool,
}

impl Request {
    /// Git's arguments, or why the call is refused.
    pub fn arguments(&self, policy: &Snapshot, is_restricted: bool) -> Result<Vec<String>> {
        let mut arguments = owned(&["--no-pager", "--no-optional-locks", "--literal-pathspecs"]);
        arguments.extend(OVERRIDES.iter().flat_map(|setting| owned(&["-c", setting])));
        arguments.extend(self.subcommand_arguments()?);
        arguments.push("--".to_owned());
        if let Some(spelled) = &self.path {
            ensure!(!spelled.contains('\0'), "`path` cannot hold a NUL.");
            let places = &policy.rulebook.site.places;
            let path = resolve_tool_path(spelled, &places.cwd, &places.home);
            ensure!(
                !(is_restricted && is_secret(&path, policy)?),
                "{spelled} is a secret file, which a restricted session cannot inspect. Ask the user what you need to know."
            );
            // In full, so that git cannot take it to be another file than the one that was judged.
            arguments.push(path.to_string_lossy().into_owned());
        }
        Ok(arguments)
    }

    fn subcommand_arguments(&self) -> Result<Vec<String>> {
        let name = self.subcommand.as_str();
        let only_for = |owner: &str, parameter: &str, is_given: bool| {
            ensure!(!is_given || name == owner, "`{parameter}` is only for {owner}.");
            Ok(())
        };
        only_for("log", "grep", self.grep.is_some())?;
        only_for("blame", "lines", self.lines.is_some())?;
        only_for("diff", "staged", self.staged)?;
        let mut revision = self.revision.as_deref().map(revision).transpose()?;
        let mut arguments;
        match name {
            "log" => {
                arguments = owned(LOG);
                arguments.push("--format=%h %as %an%d %s".to_owned());
                arguments.push(format!("--max-count={}", self.limit.unwrap_or(DEFAULT_COMMITS)));
                if let Some(text) = &self.grep {
                    ensure!(!text.contains('\0'), "`grep` cannot hold a NUL.");
                    arguments.extend(owned(&["--fixed-strings", "--regexp-ignore-case", &format!("--grep={text}")]));
                }
            }
            // Real `git show` prints a file whole when it is given the file's id.
            "show" => {
                let commit = revision.as_deref().unwrap_or("HEAD");
                ensure!(!commit.contains(".."), "show takes one commit. Use log or diff for a range.");
                revision = Some(format!("{commit}^{{commit}}"));
                let one = ["--no-walk", "--format=fuller", "--no-notes", "--diff-merges=first-parent"];
                arguments = owned(&[LOG, &one, STAT].concat());
            }
            "diff" => {
                arguments = owned(&[&["diff", SKIP_SUBMODULES], STAT].concat());
                arguments.extend(self.staged.then(|| "--cached".to_owned()));
            }
            "blame" => {
                ensure!(self.path.is_some(), "blame needs `path`.");
                // Git quotes the first line that it cannot read in the file of ignored revisions, which may be any file.
                arguments = owned(&["blame", "--no-textconv", "--no-ignore-revs-file", "--date=short"]);
                arguments.extend(self.lines.as_deref().map(line_range).transpose()?);
            }
            "status" | "ls-files" if revision.is_some() => bail!("{name} takes no `ref`."),
            "status" => arguments = owned(&["status", "--short", "--branch", SKIP_SUBMODULES]),
            "ls-files" => arguments = owned(&["ls-files"]),
            _ => bail!("`subcommand` must be log, show, diff, status, blame or ls-files."),
        }
        arguments.extend(revision);
        Ok(arguments)
    }
}

/// The options that turn off every filter in `config`, which is the output of [`LIST_CONFIG`].
pub fn without_filters(config: &str) -> Result<Vec<String>> {
    let names = config.split('\0').filter_map(|key| Some(key.strip_prefix("filter.")?.rsplit_once('.')?.0));
    let mut options = Vec::new();
    for name in names.collect::<std::collections::BTreeSet<_>>() {
        ensure!(!name.contains('\u{fffd}'), "Git's configuration has a filter whose name is not UTF-8.");
        // Unlike `-c`, this takes a name that holds `=`.
        let keys = ["clean", "smudge", "process", "required"];
        options.extend(keys.map(|key| format!("--config-env=filter.{name}.{key}={NOTHING}")));
    }
    Ok(options)
}

fn is_secret(path: &Path, policy: &Snapshot) -> Result<bool> {
    let places = &policy.rulebook.site.places;
    let env_files = PathSet::new(ENV_FILES, &places.project, &places.home)?;
    Ok(Secrets::new(policy).holds(path) || env_files.contains(path) || env_files.contains(&real_path(path)))
}

fn revision(text: &str) -> Result<String> {
    let text = text.trim();
    ensure!(
        !text.starts_with('-') && !text.contains(|character: char| character == ':' || character.is_control()),
        "`ref` must be a commit, branch, tag or range, such as HEAD~2 or main..topic. A file goes in `path`."
    );
    Ok(text.to_owned())
}

fn line_range(text: &str) -> Result<String> {
    let (first, last) = text.split_once([',', '-']).unwrap_or((text, text));
    match (first.trim().parse::<u32>(), last.trim().parse::<u32>()) {
        (Ok(first @ 1..), Ok(last @ 1..)) => Ok(format!("-L{first},{last}")),
        _ => bail!("`lines` must be two line numbers, such as 10-40."),
    }
}

fn owned(words: &[&str]) -> Vec<String> {
    words.iter().map(|word| (*word).to_owned()).collect()
}
