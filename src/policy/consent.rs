//! What the user has agreed to, kept in Pi's own folder where a repository cannot write it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::layers::Setup;
use crate::files::{is_same_path, read_text, update_text};

const MAX_BYTES: u64 = 8 << 20;
const VERSION: u32 = 1;

#[derive(Deserialize, Serialize)]
struct Store {
    version: u32,
    #[serde(default)]
    projects: BTreeMap<String, Project>,
    /// What a later release added, which this one must not drop.
    #[serde(flatten)]
    rest: Map<String, Value>,
}

/// The user's answers for one project.
#[derive(Clone, Default, Deserialize, Serialize)]
pub struct Project {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub trusted: Option<bool>,
    #[serde(default)]
    pub approvals: Vec<String>,
    #[serde(flatten)]
    rest: Map<String, Value>,
}

pub fn file(setup: &Setup) -> PathBuf {
    setup.agent_dir.join("belay/consent.json")
}

pub fn pi_trust_file(setup: &Setup) -> PathBuf {
    setup.agent_dir.join("trust.json")
}

fn parse(text: Option<String>) -> Result<Store> {
    let Some(text) = text.filter(|text| !text.trim().is_empty()) else {
        return Ok(Store { version: VERSION, projects: BTreeMap::new(), rest: Map::new() });
    };
    let store: Store = serde_json::from_str(&text)?;
    ensure!(store.version == VERSION, "it is of version {}, which needs a newer Belay", store.version);
    Ok(store)
}

fn key(setup: &Setup) -> String {
    setup.places.project.to_string_lossy().into_owned()
}

pub fn read(setup: &Setup) -> Result<Project> {
    let file = file(setup);
    let store = read_text(&file, MAX_BYTES).and_then(parse).with_context(|| file.display().to_string());
    Ok(store?.projects.remove(&key(setup)).unwrap_or_default())
}

pub fn update(setup: &Setup, change: impl FnOnce(&mut Project)) -> Result<()> {
    update_text(&file(setup), MAX_BYTES, |text| {
        let mut store = parse(text)?;
        change(store.projects.entry(key(setup)).or_default());
        Ok(serde_json::to_string_pretty(&store)? + "\n")
    })
}

/// The answer that the user gave Pi for the working directory, or for the nearest folder above it.
pub fn trusted_in_pi(setup: &Setup) -> Option<bool> {
    let answers: Value = serde_json::from_str(&read_text(&pi_trust_file(setup), MAX_BYTES).ok()??).ok()?;
    let answers = answers.as_object()?;
    // Pi keeps a folder in the case in which it was typed.
    let answer = |folder| answers.iter().find(|(key, _)| is_same_path(Path::new(key), folder))?.1.as_bool();
    setup.places.cwd.ancestors().find_map(answer)
}
