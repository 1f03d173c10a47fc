//! The layers' values, merged, each with the place that it came from.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde_json::Value;

use super::Action;
use super::document::Document;

/// The source of a value that no file sets.
pub const BUILT_IN: &str = "built-in default";
/// Lists that each layer adds to. Any other list is replaced whole.
const GROWING_LISTS: &[&str] = &[
    "filePolicy.protected",
    "filePolicy.secrets",
    "filePolicy.regenerable",
    "processes.keep",
    "confinement.writable",
    "confinement.readable",
    "confinement.variables",
    "confinement.ports",
    "sandbox.writable",
    "sandbox.readable",
    "sandbox.variables",
    "sandbox.outside",
];
/// Settings that a repository may tighten, trusted or not, and never loosen.
const ONE_WAY: &[&str] = &["sandbox.enabled", "sandbox.required", "sandbox.network"];
/// Keys that describe a file, and are no settings.
const LABELS: &[&str] = &["$schema", "version", "name", "description", "scope", "rules"];

pub(super) static DEFAULTS: LazyLock<Value> =
    LazyLock::new(|| serde_json::from_str(include_str!("defaults.json")).expect("the defaults are JSON"));

/// One merged value.
#[derive(Clone, Debug, PartialEq)]
pub struct Setting {
    /// The value.
    pub value: Value,
    /// `file:line`, or the name of a built-in source.
    pub source: String,
}

/// Every setting but the rules, by its dotted key.
#[derive(Clone, Debug, Default)]
pub struct Settings(pub BTreeMap<String, Setting>);

impl Settings {
    pub(super) fn merge(documents: &[&Document]) -> Self {
        let mut settings = Self::default();
        settings.add(&DEFAULTS["settings"], &|_| BUILT_IN.to_owned());
        for document in documents {
            let earlier = document.layer.needs_consent().then(|| settings.tightened());
            settings.add(&document.value, &|pointer| document.locate(pointer));
            settings.0.extend(earlier.into_iter().flatten());
        }
        settings
    }

    /// The one-way settings that differ from their defaults, which are the loosest.
    pub(super) fn tightened(&self) -> Vec<(String, Setting)> {
        let default_of = |key: &str| DEFAULTS["settings"].pointer(&format!("/{}", key.replace('.', "/")));
        let set = ONE_WAY.iter().filter_map(|key| self.0.get_key_value(*key));
        set.filter(|(key, it)| Some(&it.value) != default_of(key)).map(|(key, it)| (key.clone(), it.clone())).collect()
    }

    fn add(&mut self, layer: &Value, locate: &dyn Fn(&str) -> String) {
        let preset = layer["preset"].as_str().and_then(|name| DEFAULTS["presets"][name].as_object());
        for (category, value) in preset.into_iter().flatten() {
            self.0.insert(
                format!("commandPolicy.{category}"),
                Setting { value: value.clone(), source: locate("/preset") },
            );
        }
        let members = |value| Value::as_object(value).into_iter().flatten();
        let mut pending: Vec<_> = members(layer)
            .filter(|(key, _)| !LABELS.contains(&key.as_str()))
            .map(|(key, value)| (key.clone(), value))
            .collect();
        while let Some((key, value)) = pending.pop() {
            if value.is_object() {
                pending.extend(members(value).map(|(inner, value)| (format!("{key}.{inner}"), value)));
                continue;
            }
            let mut setting = Setting { value: value.clone(), source: locate(&format!("/{}", key.replace('.', "/"))) };
            if let Some(earlier) = self.0.get(&key).filter(|_| GROWING_LISTS.contains(&key.as_str())) {
                let items = [&earlier.value, value].into_iter().filter_map(Value::as_array).flatten().cloned();
                setting = Setting { value: items.collect(), source: format!("{}, {}", earlier.source, setting.source) };
            }
            self.0.insert(key, setting);
        }
    }

    /// The value at a dotted key, or null.
    pub fn get(&self, key: &str) -> &Value {
        self.0.get(key).map_or(&Value::Null, |setting| &setting.value)
    }

    /// The text or the list of texts at a dotted key.
    pub fn texts(&self, key: &str) -> Vec<&str> {
        texts(self.get(key))
    }

    pub(super) fn ground(&self, key: &str) -> Ground {
        let source = self.0.get(key).map_or(BUILT_IN, |setting| &setting.source).to_owned();
        Ground { action: Action::named(self.get(key).as_str().unwrap_or_default()), rule: key.to_owned(), source }
    }
}

/// A setting or a rule as the ground for a decision.
#[derive(Clone, Debug, PartialEq)]
pub struct Ground {
    /// What it does with a call.
    pub action: Action,
    /// The setting's key, or the rule's id.
    pub rule: String,
    /// `file:line`, or the name of a built-in source.
    pub source: String,
}

/// A text, or the texts of a list.
pub fn texts(value: &Value) -> Vec<&str> {
    value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice).iter().filter_map(Value::as_str).collect()
}
