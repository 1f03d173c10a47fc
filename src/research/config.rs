//! `research.json`, read whole or not at all.

use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow};
use jsonc_parser::ast::{ObjectProp, Value};
use jsonc_parser::common::Ranged;
use jsonc_parser::{CollectOptions, ParseOptions, parse_to_ast};

use super::sites::Listing;
use crate::files::read_text;

/// The file's name in Pi's own folder.
pub const FILE_NAME: &str = "research.json";
const MAX_BYTES: u64 = 1 << 20;

/// Where in the text something is wrong, and what. It never quotes the search key.
type Fault = (usize, String);

/// The user's settings for the research tools.
#[derive(Default)]
pub struct Config {
    /// Where the file is, or would be.
    pub file: PathBuf,
    /// What `web_fetch` reaches unasked.
    pub allowed: Vec<Listing>,
    /// The key for Brave's search.
    pub api_key: Option<String>,
    /// Where searches go, in place of the service's own address.
    pub endpoint: Option<String>,
    /// A line about each key that is not known.
    pub warnings: Vec<String>,
}

impl Config {
    /// Reads the file in `agent_dir`, if there is one. An error names the file, the line and the cause.
    pub fn read(agent_dir: &Path) -> Result<Self> {
        let file = agent_dir.join(FILE_NAME);
        let shown = file.display().to_string();
        let text = read_text(&file, MAX_BYTES).map_err(|cause| anyhow!("{shown}: {cause}"))?.unwrap_or_default();
        let locate = |(at, what): Fault| format!("{shown}:{}: {what}", 1 + text[..at].matches('\n').count());
        let (mut config, mut unknown) = (Self { file, ..Self::default() }, Vec::new());
        config.fill(&text, &mut unknown).map_err(|fault| anyhow!(locate(fault)))?;
        config.warnings = unknown.into_iter().take(10).map(locate).collect();
        Ok(config)
    }

    fn fill(&mut self, text: &str, unknown: &mut Vec<Fault>) -> Result<(), Fault> {
        let options = ParseOptions { allow_missing_commas: false, ..ParseOptions::default() };
        let tree = parse_to_ast(text, &CollectOptions::default(), &options)
            .map_err(|error| (error.range().start, format!("this is not JSON: {}", error.kind())))?;
        let Some(root) = &tree.value else { return Ok(()) };
        let [domains, search, _] = members(root, "the file", ["allowedDomains", "search", "$schema"], unknown)?;
        if let Some(domains) = domains {
            let list = domains.as_array().ok_or((domains.start(), "allowedDomains must be a list.".to_owned()))?;
            for entry in &list.elements {
                let Some(name) = text_of(entry, "each of allowedDomains")? else { continue };
                self.allowed.push(name.parse().map_err(|cause| (entry.start(), format!("{name:?} {cause}")))?);
            }
        }
        if let Some(search) = search {
            let [key, endpoint] = members(search, "search", ["apiKey", "endpoint"], unknown)?;
            self.api_key = checked(key, "search.apiKey", "ASCII with no spaces", |key| {
                key.bytes().all(|byte| byte.is_ascii_graphic())
            })?;
            self.endpoint = checked(endpoint, "search.endpoint", "an http or https URL", |url| {
                url.starts_with("https://") || url.starts_with("http://")
            })?;
        }
        Ok(())
    }
}

/// The values of `keys` in the object `node`. A null is the same as no value.
fn members<'a, const N: usize>(
    node: &'a Value<'a>,
    name: &str,
    keys: [&str; N],
    unknown: &mut Vec<Fault>,
) -> Result<[Option<&'a Value<'a>>; N], Fault> {
    let object = node.as_object().ok_or_else(|| (node.start(), format!("{name} must be an object.")))?;
    let mut found: [Option<&ObjectProp>; N] = [None; N];
    for property in &object.properties {
        let key = property.name.as_str();
        match keys.iter().position(|known| *known == key) {
            Some(index) if found[index].replace(property).is_some() => {
                return Err((property.start(), format!("{key:?} stands twice in {name}. Remove one.")));
            }
            Some(_) => {}
            None => {
                let known = keys[..2].join(" and ");
                unknown.push((property.start(), format!("unknown key {key:?} is ignored; {name} takes {known}.")));
            }
        }
    }
    Ok(found.map(|property| property.map(|it| &it.value).filter(|value| value.as_null_keyword().is_none())))
}

/// The trimmed text of `node`, unless that is empty.
fn text_of<'a>(node: &'a Value, name: &str) -> Result<Option<&'a str>, Fault> {
    let text = node.as_string_lit().ok_or_else(|| (node.start(), format!("{name} must be text in quotes.")))?;
    Ok(Some(text.value.trim()).filter(|text| !text.is_empty()))
}

fn checked(node: Option<&Value>, name: &str, wanted: &str, fits: fn(&str) -> bool) -> Result<Option<String>, Fault> {
    let Some(node) = node else { return Ok(None) };
    match text_of(node, name)? {
        Some(text) if !fits(text) => Err((node.start(), format!("{name} must be {wanted}."))),
        text => Ok(text.map(str::to_owned)),
    }
}
