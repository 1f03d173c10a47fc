//! The named scripts in `package.json` and its kin.

use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::budget::Budget;
use crate::files::read_text;

const MAX_BYTES: u64 = 1 << 20;
/// A larger manifest takes too long to parse on the event loop.
const QUICK_BYTES: u64 = 32 << 10;
const MAX_MEMBER_DEPTH: usize = 3;

/// A file that names scripts, and the key under which it does.
#[derive(Clone, Copy)]
pub struct Format {
    pub file: &'static str,
    pub key: &'static str,
}

pub const NODE: Format = Format { file: "package.json", key: "scripts" };
pub const COMPOSER: Format = Format { file: "composer.json", key: "scripts" };
pub const DENO: Format = Format { file: "deno.json", key: "tasks" };
pub const DENO_JSONC: Format = Format { file: "deno.jsonc", key: "tasks" };

pub struct Manifest {
    pub folder: PathBuf,
    pub name: String,
    /// The names of the packages that it depends on.
    pub dependencies: Vec<String>,
    scripts: Value,
}

impl Manifest {
    /// The manifest in `folder`, or in the nearest folder above it.
    pub fn nearest(folder: &Path, format: Format, budget: &Budget) -> Option<Self> {
        Self::read(folder.ancestors().find(|folder| folder.join(format.file).is_file())?, format, budget)
    }

    fn read(folder: &Path, format: Format, budget: &Budget) -> Option<Self> {
        let path = folder.join(format.file);
        if path.metadata().ok()?.len() > QUICK_BYTES && !budget.allows_slow_work() {
            return None;
        }
        let text = read_text(&path, MAX_BYTES).ok()??;
        let mut value: Value = jsonc_parser::parse_to_serde_value(&text, &Default::default()).ok()?;
        let name = value.get("name").and_then(Value::as_str).unwrap_or_default().to_owned();
        let lists = ["dependencies", "devDependencies"].map(|key| value.get(key).and_then(Value::as_object));
        let dependencies = lists.into_iter().flatten().flat_map(|list| list.keys().cloned()).collect();
        Some(Self {
            dependencies,
            folder: folder.to_owned(),
            name,
            scripts: value.get_mut(format.key).map(Value::take).unwrap_or_default(),
        })
    }

    /// The packages in the folders under `root`. Workspace files differ by manager, and this finds what any would.
    pub fn members(root: &Path, budget: &Budget) -> Vec<Self> {
        let mut members = Vec::new();
        let mut pending = vec![(root.to_owned(), 0)];
        while let Some((folder, depth)) = pending.pop().filter(|_| budget.allows_slow_work()) {
            let member = Self::read(&folder, NODE, budget).filter(|_| depth > 0);
            let entries = folder.read_dir().into_iter().flatten().flatten();
            let entries = entries.take_while(|_| member.is_none() && depth < MAX_MEMBER_DEPTH && budget.remains());
            let folders = entries.filter(|entry| {
                let name = entry.file_name();
                let name = name.to_string_lossy();
                entry.file_type().is_ok_and(|kind| kind.is_dir())
                    && !name.starts_with('.')
                    && !["node_modules", "target"].contains(&&*name)
            });
            pending.extend(folders.map(|entry| (entry.path(), depth + 1)));
            members.extend(member);
        }
        members
    }

    pub fn script_names(&self) -> impl Iterator<Item = &str> {
        self.scripts.as_object().into_iter().flat_map(|scripts| scripts.keys()).map(String::as_str)
    }

    /// The shell text of a script. Composer allows a list of commands, and Deno an object.
    pub fn script(&self, name: &str) -> Option<Vec<&str>> {
        match self.scripts.get(name)? {
            Value::Array(commands) => Some(commands.iter().filter_map(Value::as_str).collect()),
            script => Some(vec![script.get("command").unwrap_or(script).as_str()?]),
        }
    }
}
