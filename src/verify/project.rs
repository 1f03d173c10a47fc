//! Which commands validate a file: those of the policy, or else those of the nearest project.

use std::cell::{OnceCell, RefCell};
use std::collections::HashMap;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use serde::Serialize;
use serde_json::Value;

use super::check::{Check, Family};
use super::plan::families;
use crate::budget::Budget;
use crate::classify::{self, Category};
use crate::files::{Spot, open_without_waiting, read_text, wildcard};
use crate::policy::{Profile, Secrets, Snapshot};
use crate::shell::Dialect;
use crate::shell::Word;

const MAX_BYTES: u64 = 1 << 20;
/// As much as git reads to tell text from binary.
const SNIFFED_BYTES: u64 = 8000;
const PROSE: &str = "*.md *.markdown *.rst *.adoc *.txt LICENSE LICENCE COPYING NOTICE AUTHORS README CHANGELOG \
                     CHANGES LICENSE-* CODEOWNERS .gitignore .mailmap";
const NOT_PROSE: &str = "*requirements*.txt constraints*.txt CMakeLists.txt";

/// A command that would validate a change.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Validation {
    /// Its text.
    pub command: String,
    /// Where it runs.
    pub folder: PathBuf,
    /// Its program, if that is not installed.
    pub missing: Option<String>,
}

impl Validation {
    fn new(command: String, folder: &Path) -> Self {
        let program = command.split(' ').next().unwrap_or_default();
        let missing = (!is_installed(program, folder)).then(|| program.to_owned());
        Self { command, folder: folder.to_owned(), missing }
    }
}

fn is_installed(program: &str, folder: &Path) -> bool {
    let path = std::env::var_os("PATH").unwrap_or_default();
    let has = |folder: PathBuf| ["", ".exe", ".cmd"].iter().any(|end| folder.join(format!("{program}{end}")).is_file());
    if program.contains('/') { has(folder.to_owned()) } else { std::env::split_paths(&path).any(has) }
}

fn is_named<'a>(file: &Path, mut patterns: impl Iterator<Item = &'a str>) -> bool {
    let name = file.file_name().unwrap_or_default().to_string_lossy();
    patterns.any(|pattern| wildcard::matches(pattern, &name))
}

/// Whether no build reads `file`.
pub fn is_prose(file: &Path) -> bool {
    let is_test_data = file.iter().rev().take(3).any(|name| ["fixtures", "testdata"].iter().any(|data| name == *data));
    is_named(file, PROSE.split(' ')) && !is_named(file, NOT_PROSE.split(' ')) && !is_test_data
}

/// Whether only a CI service reads `file`, so that the project's checks are not worth asking for.
fn is_ci_setting(file: &Path) -> bool {
    let is_inside = file.iter().rev().take(3).any(|name| name == ".github" || name == ".circleci");
    file.ends_with(".gitlab-ci.yml") || (is_inside && is_named(file, ["*.yml", "*.yaml"].into_iter()))
}

fn language_of(file: &Path) -> Option<&'static str> {
    let claims = |profile: &&Profile| is_named(file, profile.sources.iter().map(String::as_str));
    Profile::all().iter().find(claims).map(|profile| profile.profile.as_str())
}

/// The nearest folder at or above `path` that has a manifest, or else `root`.
pub fn nearest_project(path: &Path, root: &Path) -> PathBuf {
    let has_manifest = |folder: &&Path| Profile::all().iter().any(|it| !it.sources.is_empty() && it.is_marked(folder));
    let is_inside = path.starts_with(root);
    let mut folders = path.ancestors().take_while(|folder| !is_inside || folder.starts_with(root));
    folders.find(has_manifest).unwrap_or(if is_inside { root } else { path }).to_owned()
}

/// The folder of the workspace member that `cargo -p name` selects.
pub fn crate_named(name: &str, folder: &Path, root: &Path) -> Option<PathBuf> {
    let (top, budget, line) =
        (Spot::exact(nearest_project(folder, root)), Budget::full(), format!("name = \"{name}\""));
    let manifests =
        ["*/Cargo.toml", "*/*/Cargo.toml"].into_iter().flat_map(|glob| top.join(glob).matches_on_disk(&budget));
    manifests.into_iter().find(|manifest| holds(manifest, &line))?.parent().map(Path::to_owned)
}

fn holds(file: &Path, start: &str) -> bool {
    read_text(file, MAX_BYTES).ok().flatten().is_some_and(|text| text.lines().any(|line| line.starts_with(start)))
}

/// The folder that paths in the setting `key` start from: that of its policy file, if the repository holds it.
pub fn folder_of_setting(snapshot: &Snapshot, key: &str) -> PathBuf {
    let root = &snapshot.rulebook.site().places.project;
    let source = snapshot.rulebook.settings.0.get(key).map_or("", |setting| &setting.source);
    let layer = snapshot.layers.iter().find(|it| it.needs_consent() && source.starts_with(&*it.file.to_string_lossy()));
    layer.and_then(|it| it.file.ancestors().nth(2)).filter(|it| it.starts_with(root)).unwrap_or(root).to_owned()
}

/// The commands that the policy names. Every one of them must pass.
#[derive(Default)]
pub struct Required {
    pub folder: PathBuf,
    pub commands: Vec<(Validation, Vec<Check>)>,
    /// Whether the policy has the key at all. An empty list means that there is nothing to run.
    is_set: bool,
}

impl Required {
    pub fn of(snapshot: &Snapshot) -> Self {
        const KEY: &str = "validationCommands";
        let (book, folder) = (&snapshot.rulebook, folder_of_setting(snapshot, KEY));
        let root = &book.site().places.project;
        let plan = |command: &str| {
            let text = format!("cd {} && {command}", Word::literal(folder.to_string_lossy()).quoted());
            let findings = classify::analyse(&text, Dialect::Bash, book.site(), &Budget::full()).findings;
            let only_reads = |it: &Family| it.members.iter().all(|it| it.categories.iter().eq([Category::SafeRead]));
            let typed: Vec<Family> = families(&findings).skip(1).collect();
            // `cd web &&` and `| tail` are no part of a check, but a check may be a lone `grep`.
            let acts = typed.iter().any(|family| !only_reads(family));
            let checks = typed.iter().filter(|family| !acts || !only_reads(family)).map(|family| {
                family.check(root).map_or_else(|| Check::custom(&family.members[0], root), |(check, _)| check)
            });
            (Validation { command: command.to_owned(), folder: folder.clone(), missing: None }, checks.collect())
        };
        let commands = book.settings.texts(KEY).into_iter().map(plan).collect();
        Self { commands, is_set: !book.settings.get(KEY).is_null(), folder }
    }

    pub fn applies_to(&self, file: &Path) -> bool {
        self.is_set && file.starts_with(&self.folder)
    }

    /// Like [`Family::check`]. What the policy names is a check too, and covers all that the policy does.
    pub fn recognise(&self, family: &Family, root: &Path) -> Option<(Check, bool)> {
        let known = family.check(root);
        if self.commands.is_empty() {
            return known;
        }
        let (check, is_own) = known.clone().unwrap_or_else(|| (Check::custom(&family.members[0], root), true));
        if !self.commands.iter().flat_map(|(_, checks)| checks).any(|required| check.includes(required)) {
            return known;
        }
        Some((Check { covers: vec![self.folder.clone()], profiles: Vec::new(), ..check }, is_own))
    }
}

/// The validation commands that the profiles find in one folder, each with its profile's name.
type Offers = Rc<Vec<(&'static str, Validation)>>;

/// Finds projects and their commands, reading each folder once.
pub struct Projects<'a> {
    snapshot: &'a Snapshot,
    pub required: Required,
    offers: RefCell<HashMap<PathBuf, Offers>>,
    secrets: OnceCell<Secrets<'a>>,
}

impl<'a> Projects<'a> {
    pub fn new(snapshot: &'a Snapshot) -> Self {
        Self { snapshot, required: Required::of(snapshot), offers: RefCell::default(), secrets: OnceCell::new() }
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
        if self.required.applies_to(path) {
            return self.required.commands.iter().map(|(validation, _)| validation.clone()).collect();
        }
        if is_ci_setting(path) {
            return Vec::new();
        }
        self.nearest(path).into_iter().map(|(_, validation)| validation).collect()
    }

    /// Whether `check` says anything about `file`.
    pub fn covers(&self, check: &Check, file: &Path) -> bool {
        let understands = |name: &str| check.profiles.iter().any(|profile| profile == name);
        check.covers.iter().any(|covered| file.starts_with(covered))
            && (check.profiles.is_empty()
                || language_of(file).is_none_or(understands)
                || self.nearest(file).iter().any(|(profile, _)| understands(profile)))
    }

    /// The nearest project of the file's language, or else the nearest one whose tasks may run anything.
    fn nearest(&self, path: &Path) -> Vec<(&'static str, Validation)> {
        let root = &self.snapshot.rulebook.site().places.project;
        let language = language_of(path);
        let search = |fits: &dyn Fn(&str) -> bool| {
            let folders = path.ancestors().skip(usize::from(!path.is_dir())).take_while(|it| it.starts_with(root));
            let fitting = |folder| self.offers(folder).iter().filter(|(it, _)| fits(it)).cloned().collect::<Vec<_>>();
            folders.map(fitting).find(|found| !found.is_empty())
        };
        let spans_languages = |name: &str| Profile::named(name).is_some_and(|profile| profile.sources.is_empty());
        search(&|name| name != "generic" && (language.is_none_or(|own| own == name) || spans_languages(name)))
            .or_else(|| search(&|name| ["generic", "node"].contains(&name)))
            .unwrap_or_default()
    }

    fn offers(&self, folder: &Path) -> Offers {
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
                let commands = commands.filter_map(|it| adapt(it, profile, folder, &book.site().places.project));
                offers.extend(commands.map(|command| (profile.profile.as_str(), Validation::new(command, folder))));
            }
            Rc::new(offers)
        };
        self.offers.borrow_mut().entry(folder.to_owned()).or_insert_with(find).clone()
    }
}

/// A profile's `command` as this project would run it, or `None` if the project has no such check.
fn adapt(command: &str, profile: &Profile, folder: &Path, root: &Path) -> Option<String> {
    let is_evident = |sign: &String| match sign.split_once('#') {
        Some((file, start)) => holds(&folder.join(file), start),
        None if wildcard::is_pattern(sign) => {
            !Spot::exact(folder).join(sign).matches_on_disk(&Budget::full()).is_empty()
        }
        None => folder.join(sign).exists(),
    };
    if profile.only_with.get(command).is_some_and(|signs| !signs.iter().any(is_evident)) {
        return None;
    }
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
            Some(match manager.or(declared).unwrap_or("npm") {
                // `bun test` is Bun's own runner, and not the script.
                "bun" => format!("bun run {script}"),
                manager => format!("{manager} {rest}"),
            })
        }
        "composer" if script != rest => {
            manifest(&folder.join("composer.json"))?["scripts"].get(script).map(|_| command.to_owned())
        }
        "python" => Some(
            match (
                manager,
                [".venv/bin/python", "venv/bin/python", "python"].iter().find(|it| is_installed(it, folder)),
            ) {
                (Some(manager), _) => format!("{manager} run {}", rest.trim_start_matches("-m ")),
                (None, python) => format!("{} {rest}", python.unwrap_or(&"python3")),
            },
        ),
        _ => Some(command.to_owned()),
    }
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
