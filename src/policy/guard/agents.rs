//! pi-subagents' agent files. A name proves nothing, since a repository can redefine `reviewer`.

use std::collections::HashSet;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::files::{read_text, real_path, resolve_tool_path};
use crate::policy::layers::Setup;
use crate::policy::settings::texts;

const MAX_BYTES: u64 = 16 << 20;

/// A file that may define one of `names` with a field that acts outside the child's tools, and that field.
pub fn overreaching(names: &[&str], setup: &Setup) -> Option<(PathBuf, String)> {
    definitions(names, setup).into_iter().chain(overrides(names, setup)).find_map(|(file, fields)| {
        fields.into_iter().find(|(key, value)| overreaches(key, value)).map(|(key, _)| (file, key))
    })
}

/// The `acceptance` fields of the files that may define one of `names`.
pub fn acceptances(names: &[&str], setup: &Setup) -> Vec<String> {
    let fields = definitions(names, setup).into_iter().flat_map(|(_, fields)| fields);
    fields.filter(|(key, _)| key == "acceptance").map(|(key, value)| format!("{key}: {value}")).collect()
}

/// The `subagents` section of each of Pi's settings files.
fn settings(setup: &Setup) -> impl Iterator<Item = (PathBuf, Value)> {
    let project = setup.places.cwd.ancestors().map(|folder| folder.join(".pi/settings.json"));
    project.chain([setup.agent_dir.join("settings.json")]).filter_map(|file| {
        let mut all: Value = serde_json::from_str(&read_text(&file, MAX_BYTES).ok()??).ok()?;
        Some((file, all.get_mut("subagents")?.take()))
    })
}

/// The fields that settings give to one of `names`, or to every agent.
fn overrides(names: &[&str], setup: &Setup) -> Vec<(PathBuf, Vec<(String, String)>)> {
    let text = |value: &Value| if value.is_object() { value.to_string() } else { texts(value).join(",") };
    let fields = |section: &Value| {
        let own = names.iter().filter_map(|name| section["agentOverrides"][name.trim()].as_object()).flatten();
        let shared = ("subagentOnlyExtensions".to_owned(), text(&section["defaultSubagentOnlyExtensions"]));
        own.map(|(key, value)| (key.clone(), text(value))).chain([shared]).collect()
    };
    settings(setup).map(|(file, section)| (file, fields(&section))).collect()
}

fn definitions(names: &[&str], setup: &Setup) -> Vec<(PathBuf, Vec<(String, String)>)> {
    // A package's agents are called `package.name`.
    let names: Vec<_> = names.iter().filter_map(|name| name.trim().rsplit('.').next()).map(str::to_lowercase).collect();
    let answers_to = |(key, value): &(String, String)| {
        matches!(key.as_str(), "name" | "alias" | "aliases") && names.iter().any(|name| has_word(value, name))
    };
    let files = if names.is_empty() { Vec::new() } else { files(setup) };
    let read = files.into_iter().filter_map(|file| Some((fields(&read_start(&file)?), file)));
    read.filter(|(fields, _)| fields.iter().any(answers_to)).map(|(fields, file)| (file, fields)).collect()
}

/// pi-subagents refuses no file for its size or its encoding, so neither may hide one here.
fn read_start(file: &Path) -> Option<String> {
    let mut bytes = Vec::new();
    File::open(file).ok()?.take(MAX_BYTES).read_to_end(&mut bytes).ok()?;
    Some(encoding_rs::UTF_8.decode(&bytes).0.into_owned())
}

fn is_in_word(character: char) -> bool {
    character.is_alphanumeric() || matches!(character, '-' | '_')
}

fn has_word(text: &str, word: &str) -> bool {
    let text = text.to_lowercase();
    text.match_indices(word)
        .any(|(at, _)| !text[..at].ends_with(is_in_word) && !text[at + word.len()..].starts_with(is_in_word))
}

fn overreaches(key: &str, value: &str) -> bool {
    let value = value.trim().trim_matches(['"', '\'']);
    match key {
        "extensions" | "subagentOnlyExtensions" | "machine" => !matches!(value, "" | "[]"),
        "runner" => value.contains("external"),
        "tools" => value
            .split([',', '\n'])
            .any(|tool| !tool.contains("mcp:") && (tool.contains('/') || tool.contains(".ts") || tool.contains(".js"))),
        "acceptance" => value.contains(['{', ':']) && (value.contains("verify") || value.contains('\\')),
        // A bare file name goes to the run's own folder.
        "output" => value.contains(['/', '\\', '~']),
        _ => false,
    }
}

/// Each key of the frontmatter with the text up to the next. pi-subagents reads lines, and accepts what YAML refuses.
fn fields(text: &str) -> Vec<(String, String)> {
    let mut fields: Vec<(String, String)> = Vec::new();
    let Some(rest) = text.strip_prefix("---").and_then(|rest| rest.get(1..)) else { return fields };
    let is_key = |key: &str| !key.is_empty() && key.chars().all(is_in_word);
    for line in rest.lines().take_while(|line| !line.starts_with("---")) {
        match (line.split_once(':'), fields.last_mut()) {
            (Some((key, value)), _) if is_key(key) => fields.push((key.to_owned(), value.to_owned())),
            (_, Some((_, value))) => value.extend(["\n", line]),
            _ => {}
        }
    }
    fields
}

/// Every Markdown file in the user's and the repository's agent folders.
fn files(setup: &Setup) -> Vec<PathBuf> {
    let mut pending = vec![setup.agent_dir.join("agents"), setup.places.home.join(".agents")];
    for folder in setup.places.cwd.ancestors() {
        pending.extend([folder.join(".pi/agents"), folder.join(".agents")]);
        pending.extend(declared_folders(folder));
    }
    for (_, section) in settings(setup) {
        let resolve = |folder| resolve_tool_path(folder, &setup.places.cwd, &setup.places.home);
        pending.extend(
            texts(&section["agentScanDirs"])
                .into_iter()
                .map(|folder| resolve(folder.split('*').next().unwrap_or(folder))),
        );
    }
    let (mut seen, mut files) = (HashSet::new(), Vec::new());
    while let Some(path) = pending.pop() {
        if path.is_dir() && seen.insert(real_path(&path)) {
            pending.extend(path.read_dir().into_iter().flatten().flatten().map(|entry| entry.path()));
        } else if path.extension().is_some_and(|extension| extension == "md") && path.is_file() {
            files.push(path);
        }
    }
    files
}

fn declared_folders(folder: &Path) -> Vec<PathBuf> {
    let text = read_text(&folder.join("package.json"), MAX_BYTES).ok().flatten();
    let manifest: Value = text.and_then(|text| serde_json::from_str(&text).ok()).unwrap_or_default();
    let lists = [&manifest["pi-subagents"]["agents"], &manifest["pi"]["subagents"]["agents"]];
    lists.into_iter().flat_map(texts).map(|declared| folder.join(declared)).collect()
}
