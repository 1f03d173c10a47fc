//! Checking a policy against `schemas/policy.schema.json`, with a line for every finding.
//!
//! Only the keywords that this schema uses are understood. The walk follows the schema, so its depth is the schema's.

use std::collections::HashMap;
use std::sync::LazyLock;

use jsonc_parser::ast;
use jsonc_parser::common::Ranged;
use serde_json::{Map, Value};

/// A file with more unknown keys than this is not a policy, and the rest would only be noise.
const MAX_WARNINGS: usize = 20;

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

pub fn check(root: Option<&ast::Value>, text: &str) -> Result<Checked, Remark> {
    let mut checker =
        Checker { line_ends: text.match_indices('\n').map(|(at, _)| at).collect(), checked: Checked::default() };
    checker.checked.value = root.map_or(Ok(Map::new().into()), |root| checker.value(root, &SCHEMA, ""))?;
    Ok(checker.checked)
}

struct Checker {
    line_ends: Vec<usize>,
    checked: Checked,
}

impl Checker {
    fn line(&self, node: &impl Ranged) -> usize {
        1 + self.line_ends.partition_point(|end| *end < node.start())
    }

    fn value(&mut self, node: &ast::Value, schema: &Value, pointer: &str) -> Result<Value, Remark> {
        let schema = schema["$ref"].as_str().and_then(|target| SCHEMA.pointer(&target[1..])).unwrap_or(schema);
        let line = self.line(node);
        self.checked.lines.insert(pointer.to_owned(), line);
        let name = if pointer.is_empty() { "the policy".to_owned() } else { pointer[1..].replace('/', ".") };
        let types = schema["type"].as_array().map_or(std::slice::from_ref(&schema["type"]), Vec::as_slice);
        let allows = |kind: &str| types.iter().any(|allowed| allowed == kind);
        let scalar = match node {
            ast::Value::Object(object) if allows("object") => return self.object(object, schema, pointer, &name),
            ast::Value::Array(array) if allows("array") => {
                let item = |(index, item)| self.value(item, &schema["items"], &format!("{pointer}/{index}"));
                return array.elements.iter().enumerate().map(item).collect();
            }
            ast::Value::Object(_) | ast::Value::Array(_) => Value::Null,
            scalar => match Value::from(scalar.clone()) {
                // To JSON, 3.0 is 3.
                number if number.is_f64() => {
                    number.as_f64().filter(|it| it.fract() == 0.0 && *it >= 0.0).map_or(number, |it| (it as u64).into())
                }
                other => other,
            },
        };
        if let Some(choices) = schema["enum"].as_array() {
            let names: Vec<&str> = choices.iter().filter_map(Value::as_str).collect();
            let hint = scalar.as_str().and_then(|given| suggestion(given, names.iter().copied()));
            let hint = hint.unwrap_or_else(|| format!(" Use one of: {}.", names.join(", ")));
            return if choices.contains(&scalar) {
                Ok(scalar)
            } else {
                Err((line, format!("{name} cannot be {scalar}.{hint}")))
            };
        }
        let fits = (allows("string") && scalar.is_string())
            || (allows("boolean") && scalar.is_boolean())
            || (allows("integer") && scalar.is_u64())
            || (allows("number") && scalar.as_f64().is_some_and(|number| number >= 0.0));
        let wanted: Vec<_> = types.iter().filter_map(Value::as_str).map(in_words).collect();
        if fits { Ok(scalar) } else { Err((line, format!("{name} must be {}.", wanted.join(" or ")))) }
    }

    fn object(&mut self, object: &ast::Object, schema: &Value, pointer: &str, name: &str) -> Result<Value, Remark> {
        let mut members = Map::new();
        for property in &object.properties {
            let (key, line) = (property.name.as_str(), self.line(property));
            let any_key = Some(&schema["additionalProperties"]).filter(|schema| schema.is_object());
            if members.contains_key(key) {
                return Err((line, format!("{key:?} stands twice in {name}. Remove one.")));
            } else if let Some(member) = schema["properties"].get(key).or(any_key) {
                members.insert(key.to_owned(), self.value(&property.value, member, &format!("{pointer}/{key}"))?);
            } else {
                self.checked.incomplete.push(pointer.to_owned());
                if self.checked.warnings.len() < MAX_WARNINGS {
                    let known = schema["properties"].as_object().into_iter().flat_map(Map::keys).map(String::as_str);
                    let hint = suggestion(key, known).unwrap_or_default();
                    self.checked
                        .warnings
                        .push((line, format!("unknown key {key:?} in {name}, which is ignored.{hint}")));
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

fn in_words(kind: &str) -> &str {
    match kind {
        "string" => "text in quotes",
        "boolean" => "true or false",
        "integer" => "a whole number from 0 up",
        "number" => "a number from 0 up",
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
