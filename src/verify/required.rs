//! The commands that a policy names in `validationCommands`.

use std::path::{Path, PathBuf};

use super::check::{Check, Family};
use super::plan::families;
use super::project::{Validation, folder_of_setting};
use crate::budget::Budget;
use crate::classify::{self, Category};
use crate::policy::{Rulebook, Snapshot};
use crate::shell::Dialect;

const KEY: &str = "validationCommands";

/// The commands of one list. Every one of them must pass.
#[derive(Default)]
pub struct Commands {
    folder: PathBuf,
    pub all: Vec<(Validation, Vec<Check>)>,
    /// Whether the policy has the key at all. An empty list means that there is nothing to run.
    is_set: bool,
}

impl Commands {
    fn of(book: &Rulebook, snapshot: &Snapshot) -> Self {
        let folder = folder_of_setting(book, snapshot, KEY);
        let plan = |command: &str| {
            let validation = Validation::named(command, &folder);
            let checks = checks_of(&validation, snapshot);
            (validation, checks)
        };
        let all = book.settings.texts(KEY).into_iter().map(plan).collect();
        Self { all, is_set: !book.settings.get(KEY).is_null(), folder }
    }

    pub fn applies_to(&self, file: &Path) -> bool {
        self.is_set && file.starts_with(&self.folder)
    }

    /// Those for `file` that have a check of which `has_passed` does not hold.
    pub fn lacking(&self, file: &Path, has_passed: impl Fn(&Check) -> bool) -> Vec<Validation> {
        let lacking = self.all.iter().filter(|(_, checks)| self.applies_to(file) && !checks.iter().all(&has_passed));
        lacking.map(|(validation, _)| validation.clone()).collect()
    }

    fn has(&self, check: &Check) -> bool {
        self.all.iter().flat_map(|(_, checks)| checks).any(|required| check.includes(required))
    }
}

#[derive(Default)]
pub struct Required {
    /// Those of the policy in force, which take the place of a project's own checks.
    pub own: Commands,
    /// Those of a project that is not trusted, which are needed besides and take the place of nothing.
    pub added: Commands,
}

impl Required {
    pub fn of(snapshot: &Snapshot) -> Self {
        let differs = |book: &&Rulebook| book.settings.get(KEY) != snapshot.rulebook.settings.get(KEY);
        let added = snapshot.untrusted_rulebook.as_ref().filter(differs).map(|book| Commands::of(book, snapshot));
        Self { own: Commands::of(&snapshot.rulebook, snapshot), added: added.unwrap_or_default() }
    }

    /// Like [`Family::check`]. What the policy names is a check too, and covers all that the policy does.
    pub fn recognise(&self, family: &Family, root: &Path) -> Option<(Check, bool)> {
        let known = family.check(root);
        if self.own.all.is_empty() && self.added.all.is_empty() {
            return known;
        }
        let (check, is_own) = known.clone().unwrap_or_else(|| (Check::custom(&family.members[0], root), true));
        if self.own.has(&check) {
            Some((Check { covers: vec![self.own.folder.clone()], profiles: Vec::new(), ..check }, is_own))
        } else if known.is_none() && self.added.has(&check) {
            Some((Check { covers: vec![self.added.folder.clone()], is_added: true, ..check }, is_own))
        } else {
            known
        }
    }
}

/// The checks that running `validation` amounts to.
pub fn checks_of(validation: &Validation, snapshot: &Snapshot) -> Vec<Check> {
    let site = snapshot.rulebook.site();
    let root = &site.places.project;
    let findings = classify::analyse(&validation.in_its_folder(), Dialect::Bash, site, &Budget::full()).findings;
    let only_reads = |it: &Family| it.members.iter().all(|it| it.categories.iter().eq([Category::SafeRead]));
    let typed: Vec<Family> = families(&findings).skip(1).collect();
    // `cd web &&` and `| tail` are no part of a check, but a check may be a lone `grep`.
    let acts = typed.iter().any(|family| !only_reads(family));
    let checks = typed.iter().filter(|family| !acts || !only_reads(family));
    checks.map(|it| it.check(root).map_or_else(|| Check::custom(&it.members[0], root), |(check, _)| check)).collect()
}
