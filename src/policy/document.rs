//! One policy file, read whole or not at all.

use std::collections::HashMap;
use std::path::Path;

use anyhow::{Result, anyhow};
use jsonc_parser::{CollectOptions, ParseOptions, parse_to_ast};
use serde_json::Value;

use super::layers::Layer;
use super::schema;
use crate::files::read_text;

const MAX_BYTES: u64 = 1 << 20;

/// A policy file that fits the schema.
#[derive(Clone, Debug)]
pub struct Document {
    /// Where it is.
    pub layer: Layer,
    /// Its content, without the keys that the schema does not know.
    pub(super) value: Value,
    /// A line about each of those keys, and about each value that does not apply as it is written.
    pub(super) warnings: Vec<String>,
    /// The JSON pointers of the objects that had such a key.
    pub(super) incomplete: Vec<String>,
    lines: HashMap<String, usize>,
}

impl Document {
    /// Reads `layer`, or gives `None` if it has no file. An error names the file, the line and the cause.
    pub(super) fn read(layer: &Layer, home: &Path) -> Result<Option<Self>> {
        let file = layer.file.display();
        let text = if layer.text.is_some() { Ok(layer.text.clone()) } else { read_text(&layer.file, MAX_BYTES) };
        let Some(text) = text.map_err(|cause| anyhow!("{file}: {cause}"))? else {
            return if layer.scope == "explicit" { Err(anyhow!("{file}: there is no such file")) } else { Ok(None) };
        };
        // A missing comma is more likely a slip than a style, and the rest is harmless.
        let options = ParseOptions { allow_missing_commas: false, ..ParseOptions::default() };
        let tree = parse_to_ast(&text, &CollectOptions::default(), &options).map_err(|error| {
            let found = text
                .get(error.range().start..)
                .and_then(|rest| rest.chars().next())
                .filter(|found| !found.is_ascii() || *found == '`');
            let found =
                found.map(|found| format!(" (found {found:?}, U+{:04X})", u32::from(found))).unwrap_or_default();
            anyhow!("{file}:{}: {}{found}", error.line_display(), error.kind())
        })?;
        let checked = schema::check(tree.value.as_ref(), &text, home)
            .map_err(|(line, cause)| anyhow!("{file}:{line}: {cause}"))?;
        let warnings =
            checked.warnings.into_iter().map(|(line, warning)| format!("{file}:{line}: {warning}")).collect();
        Ok(Some(Self {
            layer: layer.clone(),
            value: checked.value,
            warnings,
            incomplete: checked.incomplete,
            lines: checked.lines,
        }))
    }

    /// `file:line` of the value at a JSON pointer.
    pub(super) fn locate(&self, pointer: &str) -> String {
        format!("{}:{}", self.layer.file.display(), self.lines.get(pointer).unwrap_or(&1))
    }
}
