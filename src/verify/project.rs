//! Which commands validate a file: those of the policy, or else those of the nearest project.

use std::cell::{OnceCell, RefCell};
use std::collections::HashMap;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use serde::Serialize;
use serde_json::Value;

use super::arguments::among;
use super::check::Check;
use super::language::{is_auxiliary, is_ci_setting, language_of};
use super::required::Required;
use crate::budget::Budget;
use crate::files::{Spot, open_without_waiting, read_text, wildcard};
use crate::policy::{Action, Call, Policy, Profile, Rulebook, Secrets, Snapshot};
use crate::shell::Word;
use crate::workspace;

const MAX_BYTES: u64 = 1 << 20;
/// As much as git reads to tell text from binary.
const SNIFFED_BYTES: u64 = 8000;

/// A command that would validate a change.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct Validation {
    /// Its text.
    pub command: String,
    /// Where it runs.
    pub folder: PathBuf,
    /// Its program, if that is not installed.
    pub missing: Option<String>,
    /// Set if the policy blocks it.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(optional))]
    pub is_blocked: Option<bool>,
}

impl Validation {
    /// One that a policy names, which need not start with a program.
    pub(super) fn named(command: &str, folder: &Path) -> Self {
        Self { command: command.to_owned(), folder: folder.to_owned(), missing: None, is_blocked: None }
    }

    fn new(command: &str, folder: &Path) -> Self {
        let program = command.split(' ').next().unwrap_or_default();
        Self { missing: (!is_installed(program, folder)).then(|| program.to_owned()), ..Self::named(command, folder) }
    }

    pub(super) fn in_its_folder(&self) -> String {
        format!("cd {} && {}", Word::literal(self.folder.to_string_lossy()).quoted(), self.command)
    }

    /// Whether one of a profile's commands runs tests.
    pub(super) fn is_test(&self) -> bool {
        self.command.split([' ', '/']).any(|word| among("test pytest phpunit", word))
    }

    pub(super) fn can_run(&self) -> bool {
        self.missing.is_none() && self.is_blocked.is_none()
    }
}

fn is_installed(program: &str, folder: &Path) -> bool {
    let path = std::env::var_os("PATH").unwrap_or_default();
    let has = |folder: PathBuf| ["", ".exe", ".cmd"].iter().any(|end| folder.join(format!("{program}{end}")).is_file());
    if program.contains('/') { has(folder.to_owned()) } else { std::env::split_paths(&path).any(has) }
}

fn has_manifest(folder: &Path) -> bool {
    Profile::all().iter().any(|it| !it.sources.is_empty() && it.is_marked(folder))
}

/// The nearest folder at or above `path` that has a manifest, or else `root`.
pub fn nearest_project(path: &Path, root: &Path) -> PathBuf {
    let is_inside = path.starts_with(root);
    let mut folders = path.ancestors().take_while(|folder| !is_inside || folder.starts_with(root));
    folders.find(|folder| has_manifest(folder)).unwrap_or(if is_inside { root } else { path }).to_owned()
}

/// The folder of the workspace member that `cargo -p name` selects.
pub fn crate_named(name: &str, folder: &Path, root: &Path) -> Option<PathBuf> {
    let (top, budget, line) =
        (Spot::exact(nearest_project(folder, root)), Budget::full(), format!("name = \"{name}\""));
    let manifests =
        ["*/Cargo.toml", "*/*/Cargo.toml"].into_iter().flat_map(|glob| top.join(glob).matches_on_disk(&budget));
    manifests.into_iter().find(|manifest| holds(manifest, &line))?.parent().map(Path::to_owned)
}

pub fn holds(file: &Path, start: &str) -> bool {
    read_text(file, MAX_BYTES).ok().flatten().is_some_and(|text| text.lines().any(|line| line.starts_with(start)))
}

/// The folder that paths in the setting `key` start from: that of its policy file, if the repository holds it.
pub fn folder_of_setting(book: &Rulebook, snapshot: &Snapshot, key: &str) -> PathBuf {
    let root = &snapshot.rulebook.site().places.project;
    let source = book.settings.0.get(key).map_or("", |setting| &setting.source);
    let layer = snapshot.layers.iter().find(|it| it.needs_consent() && source.starts_with(&*it.file.to_string_lossy()));
    layer.and_then(|it| it.file.ancestors().nth(2)).filter(|it| it.starts_with(root)).unwrap_or(root).to_owned()
}

/// The validation commands that the profiles find in one folder, each with its profile's name.
type Offers = Rc<Vec<(&'static str, Validation)>>;

/// Finds projects and their commands, reading each folder once.
pub struct Projects<'a> {
    policy: &'a Policy,
    pub snapshot: &'a Snapshot,
    /// The workspace at the last look.
    pub files: workspace::Snapshot,
    pub required: Required,
    offers: RefCell<HashMap<PathBuf, Offers>>,
    /// Whether a folder has tests for a profile's test command.
    tested: RefCell<HashMap<(PathBuf, &'static str), bool>>,
    manifests: RefCell<HashMap<PathBuf, bool>>,
    languages: RefCell<HashMap<PathBuf, Option<&'static str>>>,
    /// What `make test` runs in a folder.
    pub recipes: RefCell<HashMap<PathBuf, Option<String>>>,
    secrets: OnceCell<Secrets<'a>>,
}

impl<'a> Projects<'a> {
    pub fn new(policy: &'a Policy, snapshot: &'a Snapshot, files: workspace::Snapshot) -> Self {
        let (offers, tested, manifests, languages, recipes, secrets) = Default::default();
        Self {
            policy,
            snapshot,
            files,
            required: Required::of(snapshot),
            offers,
            tested,
            manifests,
            languages,
            recipes,
            secrets,
        }
    }

    pub fn root(&self) -> &Path {
        &self.snapshot.rulebook.site().places.project
    }

    /// The nearest folder above `file` that has a manifest.
    pub fn project_of<'f>(&self, file: &'f Path) -> Option<&'f Path> {
        let is_inside = file.starts_with(self.root());
        let mut known = self.manifests.borrow_mut();
        let mut folders = file.ancestors().skip(1).take_while(|it| !is_inside || it.starts_with(self.root()));
        folders.find(|folder| *known.entry(folder.to_path_buf()).or_insert_with(|| has_manifest(folder)))
    }

    pub fn language_of(&self, file: &Path) -> Option<&'static str> {
        *self.languages.borrow_mut().entry(file.to_owned()).or_insert_with(|| language_of(file))
    }

    /// Whether the model may be asked to read `file` back. A secret must not enter its context, and a binary cannot.
    pub fn may_be_read_back(&self, file: &Path) -> bool {
        let mut start = Vec::new();
        let read = open_without_waiting(file).and_then(|file| file.take(SNIFFED_BYTES).read_to_end(&mut start));
        let secrets = self.secrets.get_or_init(|| Secrets::new(self.snapshot));
        read.is_ok() && !start.contains(&0) && !secrets.is_sensitive(file, &start)
    }

    /// The commands for a change to `path`, or for all of it if it is a folder.
    pub fn validations(&self, path: &Path) -> Vec<Validation> {
        if self.required.own.applies_to(path) {
            return self.required.own.lacking(path, |_| false);
        }
        self.nearest(path, |_, _| true)
    }

    /// The command that runs the tests of `file`, if it has any. A package without tests has those of the one around it.
    pub fn tests_of(&self, file: &Path) -> Vec<Validation> {
        self.nearest(file, |profile, it| {
            let key = (it.folder.clone(), profile);
            it.is_test() && *self.tested.borrow_mut().entry(key).or_insert_with(|| self.has_tests(&it.folder, profile))
        })
    }

    /// Whether `check` says anything about `file`.
    pub fn covers(&self, check: &Check, file: &Path) -> bool {
        let understands = |language: &str| match &check.profiles[..] {
            [] => check.is_added || self.required.own.applies_to(file) || self.may_any_task_run(language, file),
            known => known.iter().any(|profile| profile == language),
        };
        check.covers.iter().any(|covered| file.starts_with(covered)) && self.language_of(file).is_none_or(understands)
    }

    /// A Makefile's task may run anything. But beside a program's manifest, it is that program that it checks.
    fn may_any_task_run(&self, language: &str, file: &Path) -> bool {
        !is_auxiliary(language) || (language == "shell" && self.project_of(file).is_none())
    }

    /// The `wanted` commands of the nearest project of the file's language, or else those of the nearest Makefile.
    fn nearest(&self, path: &Path, wanted: impl Fn(&'static str, &Validation) -> bool) -> Vec<Validation> {
        let language = self.language_of(path);
        let search = |fits: &dyn Fn(&str) -> bool| {
            let folders = path.ancestors().skip(usize::from(!path.is_dir()));
            let fitting = |folder| {
                let offers = self.offers(folder);
                let fitting = offers.iter().filter(|(profile, it)| fits(profile) && wanted(profile, it));
                fitting.map(|(_, it)| it.clone()).collect::<Vec<_>>()
            };
            folders.take_while(|it| it.starts_with(self.root())).map(fitting).find(|found| !found.is_empty())
        };
        if is_ci_setting(path) || language.is_some_and(|it| !self.may_any_task_run(it, path)) {
            return Vec::new();
        }
        let spans_languages = |name: &str| Profile::named(name).is_some_and(|profile| profile.sources.is_empty());
        search(&|name| name != "generic" && (language.is_none_or(|own| own == name) || spans_languages(name)))
            .or_else(|| search(&|name| name == "generic"))
            .unwrap_or_default()
    }

    /// `command`, or if the policy blocks its package manager, the same under one that it allows.
    fn allowed(&self, command: &str, profile: &Profile, folder: &Path) -> Validation {
        let objections = |it: &Validation| {
            let ruling = self.policy.judge(&Call::bash(it.in_its_folder()));
            ruling.with_action(Action::Block).map(|it| it.what.clone()).collect::<Vec<_>>()
        };
        let own = Validation::new(command, folder);
        let said = objections(&own);
        if said.is_empty() {
            return own;
        }
        let (program, rest) = command.split_once(' ').unwrap_or((command, ""));
        let managers = profile.package_managers.values();
        let has_peers = profile.profile == "node" && managers.clone().any(|it| it == program);
        let others = managers.filter(|_| has_peers).map(|manager| {
            let is_named = said.iter().any(|text| text.split(|it: char| !it.is_alphabetic()).any(|it| it == manager));
            (is_named, Validation::new(&script_under(manager, rest.trim_start_matches("run ")), folder))
        });
        let usable = others.filter(|(is_named, it)| (*is_named || it.can_run()) && objections(it).is_empty());
        usable.max_by_key(|(is_named, _)| *is_named).map_or(Validation { is_blocked: Some(true), ..own }, |(_, it)| it)
    }

    pub fn offers(&self, folder: &Path) -> Offers {
        let find = || {
            let book = &self.snapshot.rulebook;
            let is_listed = |it: &Profile| book.settings.texts("project.types").contains(&&*it.profile);
            let is_here = |it: &&Profile| {
                it.detect_when.is_empty()
                    || it.is_marked(folder)
                    || (is_listed(it) && folder == book.site().places.project)
            };
            let profiles: Vec<_> =
                Profile::all().iter().filter(is_here).filter(|it| book.is_in_force(it, folder)).collect();
            let is_replaced = |command: &&String| profiles.iter().any(|profile| profile.replaces.contains(command));
            let mut offers = Vec::new();
            for profile in &profiles {
                let commands = profile.validation_commands.iter().filter(|command| !is_replaced(command));
                let has_tests = |it: &str| it.ends_with("pytest") && !self.own_test_files(folder, "python").is_empty();
                let commands = commands.filter(|it| is_evident(it, profile, folder) || has_tests(it));
                let commands = commands.filter_map(|it| adapt(it, profile, folder, &book.site().places.project));
                offers.extend(
                    commands.map(|command| (profile.profile.as_str(), self.allowed(&command, profile, folder))),
                );
            }
            Rc::new(offers)
        };
        self.offers.borrow_mut().entry(folder.to_owned()).or_insert_with(find).clone()
    }
}

/// Whether `folder` has one of the signs that a profile's `command` needs.
fn is_evident(command: &str, profile: &Profile, folder: &Path) -> bool {
    let is_there = |sign: &String| match sign.split_once('#') {
        Some((file, start)) => holds(&folder.join(file), start),
        None if wildcard::is_pattern(sign) => {
            !Spot::exact(folder).join(sign).matches_on_disk(&Budget::full()).is_empty()
        }
        None => folder.join(sign).exists(),
    };
    profile.only_with.get(command).is_none_or(|signs| signs.iter().any(is_there))
}

/// A profile's `command` as this project would run it, or `None` if the project has no such check.
fn adapt(command: &str, profile: &Profile, folder: &Path, root: &Path) -> Option<String> {
    let mut above = folder.ancestors().take_while(|above| above.starts_with(root));
    let manager = above.find_map(|above| {
        let locked = profile.package_managers.iter().filter(|(file, _)| above.join(file).exists());
        // A stray `npm install` leaves a lock file in many a project of another manager.
        locked.map(|(_, name)| name.as_str()).min_by_key(|name| *name == "npm")
    });
    let (program, rest) = command.split_once(' ').unwrap_or((command, ""));
    let script = rest.trim_start_matches("run ");
    // A path would override the files that mypy is set up to check.
    let rest = rest.strip_suffix(" .").filter(|it| *it == "-m mypy" && mypy_names_files(folder)).unwrap_or(rest);
    match program {
        "npm" => {
            let manifest = manifest(&folder.join("package.json"))?;
            manifest["scripts"][script].as_str().filter(|text| !text.contains("no test specified"))?;
            let declared = manifest["packageManager"].as_str().and_then(|name| name.split('@').next());
            let declared = declared.filter(|name| profile.package_managers.values().any(|known| known == name));
            Some(script_under(manager.or(declared).unwrap_or("npm"), script))
        }
        "composer" if script != rest => {
            manifest(&folder.join("composer.json"))?["scripts"].get(script).map(|_| command.to_owned())
        }
        "python" => Some(
            match (
                manager.filter(|it| is_installed(it, folder)),
                [".venv/bin/python", "venv/bin/python", "python"].iter().find(|it| is_installed(it, folder)),
            ) {
                (Some(manager), _) => format!("{manager} run {}", rest.trim_start_matches("-m ")),
                (None, python) => format!("{} {rest}", python.unwrap_or(&"python3")),
            },
        ),
        _ => Some(command.to_owned()),
    }
}

fn script_under(manager: &str, script: &str) -> String {
    // `bun test` is Bun's own runner, and not the script.
    if script == "test" && manager != "bun" { format!("{manager} test") } else { format!("{manager} run {script}") }
}

fn mypy_names_files(folder: &Path) -> bool {
    [("mypy.ini", "[mypy]"), ("pyproject.toml", "[tool.mypy]")].into_iter().any(|(file, heading)| {
        let text = read_text(&folder.join(file), MAX_BYTES).ok().flatten().unwrap_or_default();
        let section = text.lines().skip_while(|line| !line.starts_with(heading)).skip(1);
        let mut settings = section.take_while(|line| !line.starts_with('[')).filter_map(|line| line.split_once('='));
        settings.any(|(key, _)| ["files", "packages", "modules"].contains(&key.trim()))
    })
}

fn manifest(file: &Path) -> Option<Value> {
    jsonc_parser::parse_to_serde_value(&read_text(file, MAX_BYTES).ok()??, &Default::default()).ok()
}
