//! Some layers, merged and compiled into the form that judging needs.

use std::collections::HashMap;
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use serde_json::Value;

use super::document::Document;
use super::layers::Setup;
use super::reach::CHECKPOINTS;
use super::rule::{Draft, Rule, TOO_SLOW};
use super::settings::{Ground, Settings, texts};
use super::{Action, Profile};
use crate::budget::Budget;
use crate::classify::{Category, Site};
use crate::files::{PathSet, real_path};
use crate::workspace::Regenerable;

/// What in Pi's own folder steers Belay or Pi, or runs later.
const PROTECTED_IN_AGENT_DIR: &[&str] = &[
    "belay",
    "belay/**",
    "agents",
    "agents/**",
    "extensions",
    "extensions/**",
    "trust.json",
    "settings.json",
    "research.json",
    "mcp.json",
    "auth.json",
    "models.json",
];

/// A policy, ready to judge with.
#[derive(Debug)]
pub struct Rulebook {
    /// Every value but the rules.
    pub settings: Settings,
    /// The rules, disabled ones too.
    pub rules: Vec<Rule>,
    pub(crate) site: Site,
    pub(crate) protected: PathSet,
    pub(super) is_on: bool,
    categories: Vec<Ground>,
    pub(super) recoverable: Ground,
    pub(super) opaque: Ground,
    pub(super) redirect: Ground,
    pub(super) edit_unread: Ground,
    pub(super) change_protected: Ground,
    pub(super) read_secret: Ground,
}

impl Rulebook {
    /// Merges `documents` over the defaults. Only what the last of them brings is checked against its examples.
    pub(super) fn compile(documents: &[&Document], setup: &Setup) -> Result<Self> {
        let settings = Settings::merge(documents);
        let paths = |key: &str, more: Vec<String>| {
            let globs = settings.texts(key).into_iter().chain(more.iter().map(String::as_str));
            let source =
                || documents.last().map(|last| last.locate(&format!("/{}", key.replace('.', "/")))).unwrap_or_default();
            PathSet::new(globs, &setup.places.project, &setup.places.home).with_context(source)
        };
        let regenerable = Profile::all().iter().flat_map(Profile::regenerable);
        let site = Site {
            places: setup.places.clone(),
            secrets: paths(
                "filePolicy.secrets",
                ["{auth,research}.json", &format!("{CHECKPOINTS}/**")]
                    .map(|it| glob_under(&setup.agent_dir, it))
                    .into(),
            )?,
            deletable: Profile::all().iter().flat_map(Profile::deletable).collect(),
            regenerable: regenerable
                .chain(settings.texts("filePolicy.regenerable").into_iter().map(Regenerable::output))
                .collect(),
        };
        let newest = documents.last().map(|last| last.layer.file.to_string_lossy());
        let budget = Budget::lasting(Duration::from_secs(2));
        let compile = |draft: Draft| {
            let rule = Rule::compile(&draft, &site).and_then(|rule| {
                let is_new = newest.as_ref().is_some_and(|file| draft.source.starts_with(&**file));
                ensure!(!is_new || budget.remains(), TOO_SLOW);
                if is_new { rule.check_examples(&draft, &site, &budget).map(|()| rule) } else { Ok(rule) }
            });
            rule.with_context(|| format!("{}: rule {}", draft.source, draft.value["id"]))
        };
        Ok(Self {
            rules: drafts(documents, setup)?.into_iter().map(compile).collect::<Result<_>>()?,
            protected: paths("filePolicy.protected", own_files(setup))?,
            is_on: settings.get("features.gate") != false,
            categories: Category::ALL
                .iter()
                .map(|category| settings.ground(&format!("commandPolicy.{}", category.name())))
                .collect(),
            recoverable: settings.ground(match settings.get("commandPolicy.recoverable").is_null() {
                true => "commandPolicy.destructive",
                false => "commandPolicy.recoverable",
            }),
            opaque: settings.ground("commandPolicy.opaque"),
            redirect: settings.ground("filePolicy.redirect"),
            edit_unread: settings.ground("filePolicy.editUnread"),
            change_protected: settings.ground("filePolicy.changeProtected"),
            read_secret: settings.ground("filePolicy.readSecret"),
            site,
            settings,
        })
    }

    /// What commands are analysed against.
    pub fn site(&self) -> &Site {
        &self.site
    }

    pub(super) fn category(&self, category: Category) -> &Ground {
        &self.categories[category as usize]
    }

    /// Whether `profile` holds in `folder`: as the policy lists it, or else as detected.
    pub fn is_in_force(&self, profile: &Profile, folder: &Path) -> bool {
        let listed = self.settings.texts("project.types");
        let is_listed = listed.iter().filter_map(|name| Profile::named(name)).any(|named| std::ptr::eq(named, profile));
        let detects = listed.contains(&"auto") || listed.is_empty() || profile.detect_when.is_empty();
        is_listed || (detects && profile.is_detected(folder, &self.site.places.project))
    }
}

fn glob_under(folder: &Path, glob: &str) -> String {
    format!("{}/{glob}", globset::escape(&real_path(folder).to_string_lossy()))
}

/// Belay's and Pi's own files, and the targets of start-up files that are links into a folder of dotfiles.
fn own_files(setup: &Setup) -> Vec<String> {
    let dotfiles = [".bashrc", ".bash_profile", ".profile", ".zshrc", ".zshenv", ".zprofile", ".gitconfig"];
    let dotfiles = dotfiles.iter().map(|name| setup.places.home.join(name));
    let files =
        setup.layers.iter().filter(|layer| layer.text.is_none()).map(|layer| layer.file.clone()).chain(dotfiles);
    let files = files.map(|file| globset::escape(&real_path(&file).to_string_lossy()));
    let folders = [
        glob_under(&setup.places.home.join(".ssh"), "**"),
        globset::escape(&real_path(&setup.agent_dir).to_string_lossy()),
    ];
    files.chain(folders).chain(PROTECTED_IN_AGENT_DIR.iter().map(|glob| glob_under(&setup.agent_dir, glob))).collect()
}

/// The profiles' rules, then each layer's. A later rule replaces the one with its id, or amends it if it has no `when`.
fn drafts(documents: &[&Document], setup: &Setup) -> Result<Vec<Draft>> {
    let mut drafts = Vec::new();
    for profile in Profile::all() {
        drafts.extend(profile.rules.iter().cloned().map(|mut value| {
            value["when"]["projectType"] = profile.profile.clone().into();
            let source = format!("profiles/{}.json", profile.profile);
            Draft { value, source, folder: setup.places.project.clone(), lost_a_condition: false }
        }));
    }
    let mut places: HashMap<String, usize> =
        drafts.iter().enumerate().map(|(at, draft)| (draft.value["id"].to_string(), at)).collect();
    for document in documents {
        let mut seen = std::collections::HashSet::new();
        let incomplete: std::collections::HashSet<&str> = document.incomplete.iter().map(String::as_str).collect();
        for (index, value) in document.value["rules"].as_array().into_iter().flatten().enumerate() {
            let (id, source) = (value["id"].to_string(), document.locate(&format!("/rules/{index}")));
            let lost_a_condition =
                ["when", "condition"].iter().any(|key| incomplete.contains(&*format!("/rules/{index}/{key}")));
            let folder = document.layer.folder(&setup.places).to_owned();
            let draft = Draft { value: value.clone(), source: source.clone(), folder, lost_a_condition };
            let is_harmless = value["enabled"] == false
                || texts(&value["action"]).iter().all(|name| Action::named(name) == Action::Allow);
            match (places.get(&id), draft.when()) {
                _ if !seen.insert(id.clone()) => {
                    bail!("{source}: rule {id} stands twice in this file. Give one another id.")
                }
                (Some(&at), Some(_)) => drafts[at] = draft,
                (Some(&at), None) => amend(&mut drafts[at], value, source),
                (None, Some(_)) => {
                    places.insert(id, drafts.len());
                    drafts.push(draft);
                }
                // The rule that it turns off may be in a layer that this machine does not have.
                (None, None) if is_harmless => {}
                (None, None) => bail!("{source}: rule {id} needs a \"when\", since no earlier rule has its id."),
            }
        }
    }
    Ok(drafts)
}

fn amend(draft: &mut Draft, amendment: &Value, source: String) {
    for (key, value) in amendment.as_object().into_iter().flatten() {
        draft.value[key] = value.clone();
    }
    draft.source = source;
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::policy::Options;

    #[test]
    fn every_bundled_rule_fits_its_examples() {
        let folder = tempfile::tempdir().unwrap();
        let setup =
            Setup::new(Options { cwd: folder.path().into(), home: Some(folder.path().into()), ..Options::default() });
        let book = Rulebook::compile(&[], &setup).unwrap();
        for (draft, rule) in drafts(&[], &setup).unwrap().iter().zip(&book.rules) {
            assert!(!texts(&draft.value["examples"]["match"]).is_empty(), "{}", rule.ground.rule);
            rule.check_examples(draft, &book.site, &Budget::lasting(Duration::from_secs(60))).unwrap();
        }
    }
}
