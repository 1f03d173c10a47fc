//! The bundled profiles: what Belay knows of each kind of project.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::LazyLock;

use serde::Deserialize;
use serde_json::Value;

use crate::workspace::Regenerable;

/// One file of `profiles/`. Other features read the keys that the gate has no use for.
#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Profile {
    /// Its name.
    pub profile: String,
    /// Any of these files marks such a project. With none, every project is one.
    pub detect_when: Vec<String>,
    /// The package manager that each lock file stands for.
    #[serde(default)]
    pub package_managers: BTreeMap<String, String>,
    /// The commands that validate such a project.
    #[serde(default)]
    pub validation_commands: Vec<String>,
    /// For some of those, signs of which the project must show one: a glob, or `file#start of a line`.
    #[serde(default)]
    pub only_with: BTreeMap<String, Vec<String>>,
    /// Other profiles' validation commands that are wrong in such a project.
    #[serde(default)]
    pub replaces: Vec<String>,
    /// The names of the files that its checks understand.
    #[serde(default)]
    pub sources: Vec<String>,
    /// The commands that count as a check, by kind: programs, then arguments as in a rule.
    #[serde(default)]
    pub checks: BTreeMap<String, Vec<String>>,
    /// Where its builds put their output.
    pub outputs: Vec<String>,
    /// The same for kinds of project that have no profile, by the manifests beside which it stands.
    #[serde(default)]
    pub outputs_beside: BTreeMap<String, Vec<String>>,
    /// Names that mean a cache wherever they stand.
    pub caches: Vec<String>,
    /// Rules that hold in such a project.
    pub rules: Vec<Value>,
}

static PROFILES: LazyLock<Vec<Profile>> = LazyLock::new(|| {
    let files = [
        include_str!("../../profiles/generic.json"),
        include_str!("../../profiles/node.json"),
        include_str!("../../profiles/go.json"),
        include_str!("../../profiles/wails.json"),
        include_str!("../../profiles/tauri.json"),
        include_str!("../../profiles/rust.json"),
        include_str!("../../profiles/python.json"),
        include_str!("../../profiles/php.json"),
        include_str!("../../profiles/postgres.json"),
        include_str!("../../profiles/docker.json"),
    ];
    files.iter().map(|file| serde_json::from_str(file).expect("a bundled profile is well formed")).collect()
});

impl Profile {
    /// Every profile.
    pub fn all() -> &'static [Self] {
        &PROFILES
    }

    /// The profile called `name`. Older policies call `postgres` `database`.
    pub fn named(name: &str) -> Option<&'static Self> {
        let name = if name == "database" { "postgres" } else { name };
        PROFILES.iter().find(|profile| profile.profile == name)
    }

    /// Whether its marker stands in `folder`, or above it within `project`.
    pub fn is_detected(&self, folder: &Path, project: &Path) -> bool {
        let mut folders = folder.ancestors().take_while(|above| *above == folder || above.starts_with(project));
        self.detect_when.is_empty() || folders.any(|folder| self.is_marked(folder))
    }

    /// Whether its marker stands in `folder` itself.
    pub fn is_marked(&self, folder: &Path) -> bool {
        self.detect_when.iter().any(|marker| folder.join(marker).exists())
    }

    /// Whether `folder` has the lock files of more than one of its package managers.
    pub fn has_several_lock_files(&self, folder: &Path) -> bool {
        let mut managers =
            self.package_managers.iter().filter(|(file, _)| folder.join(file).exists()).map(|(_, name)| name);
        managers.next().is_some_and(|first| managers.any(|other| other != first))
    }

    pub(super) fn deletable(&self) -> impl Iterator<Item = Regenerable> {
        self.outputs_beside.iter().flat_map(|(manifests, names)| {
            let beside = || manifests.split(' ').map(str::to_owned).collect();
            names.iter().map(move |name| Regenerable { beside: beside(), ..Regenerable::output(name) })
        })
    }

    pub(super) fn regenerable(&self) -> impl Iterator<Item = Regenerable> {
        let outputs = self
            .outputs
            .iter()
            .map(|name| Regenerable { beside: self.detect_when.clone(), ..Regenerable::output(name) });
        outputs.chain(self.caches.iter().map(|name| Regenerable { is_cache: true, ..Regenerable::output(name) }))
    }
}
