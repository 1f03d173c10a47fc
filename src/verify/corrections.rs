//! From a user's correction, or a command that keeps failing, to a rule in the project's policy.
//!
//! Every such rule blocks, and its id is made from its condition. So it can neither allow anything nor take the place
//! of a different rule.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use anyhow::{Context, Result};
use fancy_regex::Regex;
use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstInputValue, CstRootNode};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::plan::{Plan, Step};
use super::required::Required;
use crate::classify;
use crate::files::update_text;
use crate::policy::Snapshot;
use crate::shell::Dialect;

const MAX_POLICY_BYTES: u64 = 1 << 20;
/// A longer line is pasted text, and no correction.
const MAX_SENTENCE_BYTES: usize = 300;
const MAX_LINES: usize = 200;
/// Programs whose names are everyday words. They count only in backticks.
const EVERYDAY_WORDS: &str = "test time type set let true false at which file find make read export source local case env yes \
                              more less sort date help wait top go next just task console watch script install open join \
                              return exit break continue eval await command cut head tail link patch split tree id clear";

/// A rule that waits for the user's yes.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Candidate {
    /// The rule's id.
    pub id: String,
    /// Its condition.
    #[cfg_attr(test, ts(type = "unknown"))]
    pub when: Value,
    /// What it blocks, for the person.
    pub subject: String,
    /// What the model is told.
    pub message: String,
    /// `user-correction` or `repeated-failure`.
    pub source: String,
}

impl Candidate {
    fn new(when: Value, subject: String, message: String, source: &str) -> Self {
        let words = subject.split(|letter: char| !letter.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
        let mut hasher = gix_hash::hasher(gix_hash::Kind::Sha256);
        hasher.update(when.to_string().as_bytes());
        let hash = hasher.try_finalize().map(|id| id.to_hex_with_len(8).to_string()).unwrap_or_default();
        let id = format!("no-{}-{hash}", words.take(4).collect::<Vec<_>>().join("-").to_lowercase());
        Self { id, when, subject, message, source: source.to_owned() }
    }
}

static COMMANDS: LazyLock<Vec<Regex>> = LazyLock::new(|| {
    const START: &str = r"(?i)(?:^|[,:;] )(?:(?:no|please|always|we|and|but|just|you should|i said|i told you to),? )*";
    const WRONG: &str = r"(?<wrong>`[^`]+`|[\w.+-]+(?: [\w./=+-]+){0,3}?)";
    const END: &str = r"(?: (?:here|again|anymore|any more|please|ever|directly|in this \w+))*(?:$|[,;:]| [-—–] )";
    let patterns = [
        format!(
            r"{START}(?:use|run|prefer) (?:`[^`]+`|[\w. +-]+?),? (?:and )?(?:not|never|instead of|rather than|over) {WRONG}{END}"
        ),
        format!(
            r"{START}(?:don['’]?t|do not|never|stop) (?:ever )?(?:use|run|call|using|running|calling) {WRONG}{END}"
        ),
        format!(r"{START}instead of {WRONG},? (?:use|run) "),
        format!(r"{START}(?<wrong>`[^`]+`) (?:keeps failing|always fails|failed again|never works)"),
    ];
    patterns.iter().map(|pattern| Regex::new(pattern).expect("it is a pattern")).collect()
});

static PATHS: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(?i)(?:^|[,:;] )(?:please )?(?:don['’]?t|do not|never|stop) (?:edit|touch|modify|change)(?:ing)? `?(?<wrong>[\w*.-]*[./][\w*./-]*)`?(?: again| here)?(?:$|[,;])";
    Regex::new(pattern).expect("it is a pattern")
});

/// The rules that the corrections in `prompt` ask for.
pub fn in_prompt(prompt: &str) -> Vec<Candidate> {
    let prose = prompt.split("```").step_by(2).flat_map(str::lines).filter(|line| !line.trim_start().starts_with('>'));
    let sentences = prose.take(MAX_LINES).flat_map(|line| line.split(". ")).flat_map(|part| part.split("! "));
    let mut candidates: Vec<Candidate> = Vec::new();
    for sentence in sentences.filter(|sentence| sentence.len() <= MAX_SENTENCE_BYTES && !sentence.contains('?')) {
        let sentence = sentence.split_whitespace().collect::<Vec<_>>().join(" ");
        let sentence = sentence.trim_start_matches("- ").trim_end_matches(['.', '!']);
        let wrong = |pattern: &Regex| Some(pattern.captures(sentence).ok()??.name("wrong")?.as_str());
        let found = COMMANDS.iter().filter_map(wrong).find_map(command_condition).or_else(|| {
            let path = wrong(&PATHS)?;
            Some((json!({ "tool": ["edit", "write"], "path": path }), format!("edits to {path}")))
        });
        if let Some((when, subject)) = found.filter(|(when, _)| candidates.iter().all(|known| known.when != *when)) {
            candidates.push(Candidate::new(
                when,
                subject,
                format!("The user said: \"{sentence}\"."),
                "user-correction",
            ));
        }
    }
    candidates
}

fn command_condition(wrong: &str) -> Option<(Value, String)> {
    let words: Vec<&str> = wrong.trim_matches('`').split_whitespace().collect();
    let (program, args) = words.split_first()?;
    let program = program.to_lowercase();
    let is_plain = words.iter().all(|word| word.chars().all(|it| it.is_alphanumeric() || "._-+/=:@".contains(it)));
    let is_everyday = EVERYDAY_WORDS.split_whitespace().any(|word| word == program) && args.is_empty();
    let is_prose = args.iter().any(|word| ["for", "to", "in", "on", "yet", "now", "when", "if", "with"].contains(word));
    if !is_plain || !classify::knows(&program) || (!wrong.starts_with('`') && (is_everyday || is_prose)) {
        return None;
    }
    let mut when = json!({ "tool": "bash", "program": program });
    if !args.is_empty() {
        when["args"] = args.into();
    }
    Some((when, format!("`{}`", words.join(" "))))
}

/// The rule against a `command` that failed `times` over. A check is meant to fail, and a read does no harm.
pub fn for_failure(command: &str, times: u32, snapshot: &Snapshot) -> Option<Candidate> {
    let command = command.trim();
    let plan = Plan::of(command, Dialect::Bash, snapshot.rulebook.site(), &Required::of(snapshot));
    if command.len() > MAX_SENTENCE_BYTES || command.contains('\n') || !matches!(plan.steps[..], [Step::Change(_)]) {
        return None;
    }
    let escape = |it: char| if r"\^$.|?*+()[]{}".contains(it) { format!("\\{it}") } else { it.to_string() };
    let when =
        json!({ "tool": "bash", "commandRegex": format!("^{}$", command.chars().map(escape).collect::<String>()) });
    let message = format!("This command failed {times} times in a row here. Find another way.");
    Some(Candidate::new(when, format!("`{command}`"), message, "repeated-failure"))
}

/// Writes `candidate` into the policy in `folder`: in force, or else switched off. Gives the file.
pub fn store(candidate: &Candidate, is_promoted: bool, folder: &Path) -> Result<PathBuf> {
    let Candidate { id, when, message, source, .. } = candidate;
    let mut rule = json!({ "id": id, "when": when, "action": "block", "message": message, "source": source });
    if !is_promoted {
        rule["enabled"] = false.into();
        rule["status"] = "candidate".into();
    }
    let file = folder.join(".pi/minimax-policy.json");
    update_text(&file, MAX_POLICY_BYTES, |text| {
        let options = ParseOptions { allow_missing_commas: false, ..ParseOptions::default() };
        let root = CstRootNode::parse(text.as_deref().unwrap_or("{\n  \"version\": 1\n}\n"), &options)?;
        let policy = root.object_value_or_create().context("it does not hold an object")?;
        let rules = policy.array_value_or_create("rules").context("its \"rules\" is not a list")?;
        let mut known = rules.elements().into_iter().filter_map(|node| node.as_object());
        match known.find(|known| known.to_serde_value().is_some_and(|known| known["id"] == **id)) {
            Some(known) if is_promoted => {
                ["enabled", "status"].iter().filter_map(|key| known.get(key)).for_each(|it| it.remove())
            }
            Some(_) => {}
            None => drop(rules.append(input(&rule))),
        }
        Ok(root.to_string())
    })?;
    Ok(file)
}

fn input(value: &Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(flag) => CstInputValue::Bool(*flag),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => CstInputValue::String(text.clone()),
        Value::Array(items) => CstInputValue::Array(items.iter().map(input).collect()),
        Value::Object(members) => {
            CstInputValue::Object(members.iter().map(|(key, it)| (key.clone(), input(it))).collect())
        }
    }
}
