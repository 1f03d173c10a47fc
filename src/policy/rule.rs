//! A policy's rules: compiling one, and matching it against a call.

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use serde_json::Value;

use super::regex::{CommandRegex, OverBudget};
use super::settings::{Ground, texts};
use super::{Action, Profile, schema};
use crate::budget::Budget;
use crate::classify::branches::{self, Push};
use crate::classify::{self, Access, Finding, Pattern, Site, program_name};
use crate::files::{PathSet, wildcard};
use crate::shell::Dialect;

/// Why a file is refused whose rules use up the time for loading.
pub const TOO_SLOW: &str = "the rules up to here take over 2 seconds to compile and check.";

/// A rule as it is written, after any amendments.
#[derive(Clone, Debug)]
pub struct Draft {
    pub value: Value,
    pub source: String,
    /// The folder from which its globs start.
    pub folder: std::path::PathBuf,
    /// Whether a condition was ignored, its key being unknown.
    pub lost_a_condition: bool,
}

impl Draft {
    pub fn when(&self) -> Option<&Value> {
        self.value.get("when").or(self.value.get("condition"))
    }
}

/// A compiled rule.
#[derive(Debug)]
pub struct Rule {
    /// Its action, id and source.
    pub ground: Ground,
    /// What it tells the model and the person.
    pub message: String,
    /// Whether it is in force.
    pub enabled: bool,
    tools: Vec<String>,
    profiles: Vec<&'static Profile>,
    files: Vec<String>,
    programs: Vec<String>,
    args: Option<Pattern>,
    branches: Vec<String>,
    pub(super) regex: Option<CommandRegex>,
    pub(super) paths: Option<PathSet>,
    accesses: Vec<String>,
    needs_several_lock_files: bool,
    /// Whether it stands in for a rule that lost its only real condition.
    pub(super) spares_reads: bool,
}

impl Rule {
    pub(super) fn compile(draft: &Draft, site: &Site) -> Result<Self> {
        let (value, when) = (&draft.value, draft.when().unwrap_or(&Value::Null));
        let owned = |key: &str| texts(&when[key]).into_iter().map(str::to_owned).collect::<Vec<_>>();
        let profile = |name: &str| {
            let hint =
                || schema::suggestion(name, Profile::all().iter().map(|profile| &*profile.profile)).unwrap_or_default();
            Profile::named(name).with_context(|| format!("there is no profile {name:?}.{}", hint()))
        };
        let terms =
            || texts(&when["args"]).into_iter().flat_map(str::split_whitespace).map(|term| term.to_owned().into());
        let paths = when.get("path").map(|globs| PathSet::new(texts(globs), &draft.folder, &site.places.home));
        let action = value["action"].as_str().context("it needs an \"action\".")?;
        let mut rule = Self {
            ground: Ground {
                action: Action::named(action),
                rule: format!("rule {}", value["id"]),
                source: draft.source.clone(),
            },
            message: value["message"].as_str().or(value["description"].as_str()).unwrap_or_default().to_owned(),
            enabled: value["enabled"] != false,
            tools: owned("tool").iter().map(|tool| tool.to_lowercase()).collect(),
            profiles: texts(&when["projectType"]).into_iter().map(profile).collect::<Result<_>>()?,
            files: owned("filesExistAny"),
            programs: owned("program").iter().map(|program| program.to_lowercase()).collect(),
            args: when.get("args").map(|_| Pattern::new(terms())),
            regex: when["commandRegex"]
                .as_str()
                .map(CommandRegex::new)
                .transpose()
                .context("its commandRegex is not valid")?,
            paths: paths.transpose().context("its path is not a valid glob")?,
            branches: owned("branch"),
            accesses: owned("access"),
            needs_several_lock_files: action == "warn_if_multiple_lockfiles",
            spares_reads: false,
        };
        ensure!(rule.accesses.is_empty() || rule.paths.is_some() || draft.lost_a_condition, "its access needs a path.");
        // With a condition gone the rule matches more than was meant, so it must not loosen, nor block everything.
        if draft.lost_a_condition {
            rule.enabled &= rule.ground.action != Action::Allow;
            rule.spares_reads = !rule.is_about_commands() && rule.paths.is_none();
            rule.ground.action = rule.ground.action.min(if rule.spares_reads { Action::Ask } else { Action::Block });
        }
        Ok(rule)
    }

    /// Fails if one of the rule's own examples is judged otherwise than it says.
    pub(super) fn check_examples(&self, draft: &Draft, site: &Site, budget: &Budget) -> Result<()> {
        for (key, expected, failure) in [("match", true, "does not match"), ("noMatch", false, "matches")] {
            for example in texts(&draft.value["examples"][key]) {
                let matches = if self.is_about_commands() {
                    let findings = classify::analyse(example, self.dialect(), site, budget).findings;
                    let in_text = self.is_regex_alone() && self.regex_matches(example).unwrap_or(false);
                    let fits = |end: usize| {
                        let affected = branches::affected(&findings[..end], site);
                        // Which branch is checked out must not decide whether a file loads.
                        let fits_branch =
                            if affected.is_implied { expected } else { self.fits_branches(&affected.names) };
                        self.fits_command(&findings[end - 1]).unwrap_or(false)
                            && (self.branches.is_empty() || fits_branch)
                    };
                    in_text || (1..=findings.len()).take_while(|_| budget.remains()).any(fits)
                } else {
                    self.fits_path(&crate::files::resolve_tool_path(example, &draft.folder, &site.places.home))
                };
                ensure!(budget.remains(), TOO_SLOW);
                if matches != expected {
                    bail!("it {failure} its example {example:?}.");
                }
            }
        }
        Ok(())
    }

    pub(super) fn is_about_commands(&self) -> bool {
        self.regex.is_some() || self.names_a_command()
    }

    pub(super) fn names_a_command(&self) -> bool {
        !self.programs.is_empty() || self.args.is_some() || !self.branches.is_empty()
    }

    /// Whether its pattern may allow several commands at once. One with a wildcard would allow whatever that swallows.
    pub(super) fn allows_whole_lines(&self) -> bool {
        self.ground.action == Action::Allow && self.regex.as_ref().is_some_and(|regex| !regex.has_wildcard)
    }

    pub(super) fn is_regex_alone(&self) -> bool {
        self.regex.is_some() && !self.names_a_command() && self.paths.is_none()
    }

    pub(super) fn is_for_any_of(&self, profiles: &[&Profile]) -> bool {
        self.profiles.is_empty()
            || self.profiles.iter().any(|own| profiles.iter().any(|other| own.profile == other.profile))
    }

    pub(super) fn fits_tool(&self, tool: &str) -> bool {
        self.tools.is_empty() || self.tools.iter().any(|pattern| wildcard::matches(pattern, &tool.to_lowercase()))
    }

    /// The language of its examples: bash, unless it is for PowerShell alone.
    fn dialect(&self) -> Dialect {
        if self.fits_tool("powershell") && !self.fits_tool("bash") { Dialect::PowerShell } else { Dialect::Bash }
    }

    /// Whether its conditions on the program, the arguments and the branch hold for the last of `findings`.
    pub(super) fn fits_last(&self, findings: &[Finding], site: &Site) -> bool {
        let Some(Finding { command, .. }) = findings.last().filter(|last| self.fits_program(last)) else {
            return false;
        };
        // A rule that stops a push by its words also stops the same push in other words.
        let is_same_push = |args: &Pattern| {
            let push = (self.ground.action > Action::Allow).then(|| Push::of(findings, site)).flatten();
            push.is_some_and(|push| push.spelled_out(command).any(|command| args.fits(&command)))
        };
        self.args.as_ref().is_none_or(|args| args.fits(command) || is_same_push(args))
            && (self.branches.is_empty() || self.fits_branches(&branches::affected(findings, site).names))
    }

    /// To allow, every branch must be one of its own. To do more, one that may be is enough.
    fn fits_branches(&self, names: &[String]) -> bool {
        let is_own = |name: &String| self.branches.iter().any(|pattern| wildcard::matches(pattern, name));
        match self.ground.action {
            Action::Allow => !names.is_empty() && names.iter().all(is_own),
            _ => names.iter().any(|name| name == branches::ANY || is_own(name)),
        }
    }

    fn fits_program(&self, finding: &Finding) -> bool {
        let program = program_name(&finding.command);
        self.programs.is_empty() || self.programs.iter().any(|pattern| wildcard::matches(pattern, &program))
    }

    fn fits_command(&self, finding: &Finding) -> Result<bool, OverBudget> {
        Ok(self.fits_program(finding)
            && self.args.as_ref().is_none_or(|args| args.fits(&finding.command))
            && (self.regex.is_none() || self.regex_matches(&finding.text())?))
    }

    pub(super) fn regex_matches(&self, text: &str) -> Result<bool, OverBudget> {
        self.regex.as_ref().map_or(Ok(true), |regex| Ok(regex.find(text)?.is_some()))
    }

    pub(super) fn fits_access(&self, access: Access) -> bool {
        let is = |name: &String| match name.as_str() {
            "read" => !access.changes(),
            "write" => access.writes(),
            _ => access.deletes(),
        };
        self.accesses.is_empty() || self.accesses.iter().any(is)
    }

    pub(super) fn fits_path(&self, path: &Path) -> bool {
        // `docs/**` is meant to cover deleting `docs` itself.
        self.paths.as_ref().is_none_or(|paths| paths.contains(path) || paths.contains(&path.join("")))
    }

    /// Whether its conditions on the project hold for a call that runs in `folder`.
    pub(super) fn fits_project(&self, folder: &Path, project: &Path, is_in_force: impl Fn(&Profile) -> bool) -> bool {
        let exists = |file: &String| folder.join(file).exists() || project.join(file).exists();
        (self.profiles.is_empty() || self.profiles.iter().any(|profile| is_in_force(profile)))
            && (self.files.is_empty() || self.files.iter().any(exists))
            && (!self.needs_several_lock_files
                || Profile::all().iter().any(|profile| profile.has_several_lock_files(folder)))
    }
}
