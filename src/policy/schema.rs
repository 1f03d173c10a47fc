//! Checking a policy against `schemas/policy.schema.json`, with a line for every finding.
//!
//! A validator from a library only says yes or no. This one also keeps each value's line, drops unknown keys and puts
//! values in their plain form.
//!
//! Only the keywords that this schema uses are understood. The walk follows the schema, so its depth is the schema's.

use std::collections::HashMap;
use std::path::Path;
use std::sync::LazyLock;

use jsonc_parser::ast;
use jsonc_parser::common::Ranged;
use serde_json::{Map, Value};

use super::variables::{self, Kind};

/// A file with more warnings than this is not a policy, and the rest would only be noise.
const MAX_WARNINGS: usize = 20;
const EMPTY: &str = "it is empty or holds only comments, so none of its rules or settings apply. Restore it, delete it, or write {} in it.";

pub(super) static SCHEMA: LazyLock<Value> = LazyLock::new(|| {
    serde_json::from_str(include_str!("../../schemas/policy.schema.json")).expect("the schema is JSON")
});

/// A line number, and what is wrong there.
pub type Remark = (usize, String);

#[derive(Default)]
pub struct Checked {
    pub value: Value,
    pub warnings: Vec<Remark>,
    /// The JSON pointers of the objects that had an unknown key.
    pub incomplete: Vec<String>,
    /// The line of each value, by its JSON pointer.
    pub lines: HashMap<String, usize>,
}

/// Gives the policy with each value in its plain form: choices as the schema spells them, numbers within its bounds,
/// and paths without variables.
pub fn check(root: Option<&ast::Value>, text: &str, home: &Path) -> Result<Checked, Remark> {
    let line_ends = text.match_indices('\n').map(|(at, _)| at).collect();
    let mut checker = Checker { line_ends, home, checked: Checked::default() };
    checker.checked.value = match root {
        Some(root) => checker.value(root, &SCHEMA, "")?,
        None => {
            checker.warn(1, EMPTY.to_owned());
            Map::new().into()
        }
    };
    Ok(checker.checked)
}

struct Checker<'a> {
    line_ends: Vec<usize>,
    home: &'a Path,
    checked: Checked,
}

impl Checker<'_> {
    fn line(&self, node: &impl Ranged) -> usize {
        1 + self.line_ends.partition_point(|end| *end < node.start())
    }

    fn warn(&mut self, line: usize, warning: String) {
        if self.checked.warnings.len() < MAX_WARNINGS {
            self.checked.warnings.push((line, warning));
        }
    }

    fn value(&mut self, node: &ast::Value, schema: &Value, pointer: &str) -> Result<Value, Remark> {
        // Where one text may stand for a list, it is read as the list's items are.
        let definition = schema["$ref"].as_str().or(schema["items"]["$ref"].as_str());
        let schema = schema["$ref"].as_str().and_then(|target| SCHEMA.pointer(&target[1..])).unwrap_or(schema);
        let line = self.line(node);
        self.checked.lines.insert(pointer.to_owned(), line);
        let name = if pointer.is_empty() { "the policy".to_owned() } else { pointer[1..].replace('/', ".") };
        let types = schema["type"].as_array().map_or(std::slice::from_ref(&schema["type"]), Vec::as_slice);
        let allows = |kind: &str| types.iter().any(|allowed| allowed == kind);
        let scalar = match node {
            ast::Value::Object(object) if allows("object") => return self.object(object, schema, pointer, &name),
            ast::Value::Array(array) if allows("array") => return self.list(array, &schema["items"], pointer, &name),
            ast::Value::Object(_) | ast::Value::Array(_) => Value::Null,
            scalar => match Value::from(scalar.clone()) {
                // To JSON, 3.0 is 3.
                number if number.is_f64() => {
                    number.as_f64().filter(|it| it.fract() == 0.0).map_or(number, |it| (it as i64).into())
                }
                Value::String(text) if !allows("string") => unquoted(&text).unwrap_or(text.into()),
                other => other,
            },
        };
        if let Some(choices) = schema["enum"].as_array() {
            return choice(scalar, choices, &name).map_err(|cause| (line, cause));
        }
        let fits = (allows("string") && scalar.is_string())
            || (allows("boolean") && scalar.is_boolean())
            || (allows("integer") && (scalar.is_u64() || scalar.is_i64()))
            || (allows("number") && scalar.is_number());
        if !fits {
            let wanted: Vec<_> = types.iter().filter_map(Value::as_str).map(in_words).collect();
            return Err((line, format!("{name} must be {}.", wanted.join(" or "))));
        }
        let (typed, kind) = match (scalar.as_str(), definition) {
            (Some(typed), Some("#/$defs/name")) => return Ok(typed.trim().into()),
            (Some(typed), Some("#/$defs/glob")) => (typed, Kind::Glob),
            (Some(typed), Some("#/$defs/path")) => (typed, Kind::Plain),
            _ => return Ok(scalar),
        };
        let (path, left) = variables::expand(typed, kind, self.home);
        if let Some(left) = left {
            self.warn(line, format!("{left} in {name} is not expanded, and counts as a name. Write the path out."));
        }
        Ok(path.into())
    }

    fn list(&mut self, array: &ast::Array, schema: &Value, pointer: &str, name: &str) -> Result<Value, Remark> {
        let mut items = Vec::new();
        for (index, node) in array.elements.iter().enumerate() {
            let item = self.value(node, schema, &format!("{pointer}/{index}"))?;
            // A listed number names a thing, such as a port, and the nearest bound would name another.
            match bound_passed(&item, schema) {
                Some((side, bound)) => {
                    self.warn(self.line(node), format!("{item} in {name} is {side} {bound}, so it is left out."));
                }
                None => items.push(item),
            }
        }
        Ok(items.into())
    }

    fn object(&mut self, object: &ast::Object, schema: &Value, pointer: &str, name: &str) -> Result<Value, Remark> {
        let mut members = Map::new();
        for property in &object.properties {
            let (key, line) = (property.name.as_str(), self.line(property));
            let any_key = Some(&schema["additionalProperties"]).filter(|schema| schema.is_object());
            if members.contains_key(key) {
                return Err((line, format!("{key:?} stands twice in {name}. Remove one.")));
            } else if let Some(member) = schema["properties"].get(key).or(any_key) {
                let mut value = self.value(&property.value, member, &format!("{pointer}/{key}"))?;
                if let Some((side, bound)) = bound_passed(&value, member) {
                    self.warn(line, format!("{name}.{key} is {value}, which is {side} {bound}, so {bound} is used."));
                    value = bound.clone();
                }
                members.insert(key.to_owned(), value);
            } else {
                self.checked.incomplete.push(pointer.to_owned());
                if self.checked.warnings.len() < MAX_WARNINGS {
                    let known = schema["properties"].as_object().into_iter().flat_map(Map::keys).map(String::as_str);
                    let hint = suggestion(key, known).unwrap_or_default();
                    self.warn(line, format!("unknown key {key:?} in {name}, which is ignored.{hint}"));
                }
            }
        }
        let mut required = schema["required"].as_array().into_iter().flatten().filter_map(Value::as_str);
        match required.find(|key| !members.contains_key(*key)) {
            Some(key) => Err((self.line(object), format!("{name} needs {key:?}."))),
            None => Ok(members.into()),
        }
    }
}

/// The switch or the whole number that was put in quotes. "1.200" is neither, since it may mean 1200.
fn unquoted(text: &str) -> Option<Value> {
    let text = text.trim().to_lowercase();
    text.parse::<bool>().map(Value::from).or_else(|_| text.parse::<i64>().map(Value::from)).ok()
}

/// The one of `choices` that `given` means, whatever its case and however its words are parted.
fn choice(given: Value, choices: &[Value], name: &str) -> Result<Value, String> {
    let plain = given.as_str().map(|text| {
        let text = text.to_lowercase().replace('-', " ");
        Value::from(text.split_whitespace().collect::<Vec<_>>().join("_"))
    });
    choices.iter().find(|choice| *choice == plain.as_ref().unwrap_or(&given)).cloned().ok_or_else(|| {
        let names: Vec<&str> = choices.iter().filter_map(Value::as_str).collect();
        let hint = given.as_str().and_then(|given| suggestion(given, names.iter().copied()));
        let hint = hint.unwrap_or_else(|| format!(" Use one of: {}.", names.join(", ")));
        format!("{name} cannot be {given}.{hint}")
    })
}

/// The bound of `schema` that `value` lies beyond, if it is such a number, and on which side.
fn bound_passed<'a>(value: &Value, schema: &'a Value) -> Option<(&'static str, &'a Value)> {
    let (number, least, most) = (value.as_f64()?, &schema["minimum"], &schema["maximum"]);
    let below = least.as_f64().is_some_and(|least| number < least).then_some(("below", least));
    below.or(most.as_f64().is_some_and(|most| number > most).then_some(("above", most)))
}

fn in_words(kind: &str) -> &str {
    match kind {
        "string" => "text in quotes",
        "boolean" => "true or false",
        "integer" => "a whole number",
        "number" => "a number",
        "array" => "a list",
        _ => "an object",
    }
}

/// " Did you mean ...?" with the nearest of `known`, if one is near.
pub fn suggestion<'a>(given: &str, known: impl Iterator<Item = &'a str>) -> Option<String> {
    let given: String = given.chars().take(64).flat_map(char::to_lowercase).collect();
    let scored = known.map(|known| (strsim::jaro_winkler(&given, &known.to_lowercase()), known));
    let (score, nearest) = scored.max_by(|one, other| one.0.total_cmp(&other.0))?;
    (score > 0.7).then(|| format!(" Did you mean {nearest:?}?"))
}
