//! Calls of pi-subagents' tools. A ceiling on a child's tools is not enough, since several parameters make the
//! package itself write files or run commands. So only the parameters known to be harmless pass.

use serde_json::Value;

use super::{Standing, agents};
use crate::policy::layers::Setup;
use crate::policy::ruling::shorten;

const PARAMETERS: &[&str] = &[
    "agent",
    "task",
    "async",
    "model",
    "id",
    "runId",
    "context",
    "topic",
    "view",
    "lines",
    "search",
    "capabilities",
    "agentScope",
    "timeoutMs",
    "maxRuntimeMs",
    "toolTimeoutMs",
    "toolBudget",
    "usageBudget",
    "maxOutput",
    "includeProgress",
    "chatProgress",
];
/// `steer` and `resume` are missing because their child may have started before the restriction did.
const ACTIONS: &[&str] = &["list", "get", "models", "guide", "status", "children.list", "interrupt", "stop"];
const WORKFLOWS: &[&str] = &["parallel", "review"];

/// Why a restricted session may not call `tool` with `input`.
pub fn objection(tool: &str, input: &Value, standing: &Standing, setup: &Setup) -> Option<String> {
    if !standing.binds_children {
        return Some(format!(
            "`{tool}` does not come from a pi-subagents that can restrict its children, so they would have full access."
        ));
    }
    let (unsafe_part, names) = match tool {
        "subagent" => inspect(input),
        "subagent_launch" => {
            let part = ["commands", "worktree", "resume"].into_iter().find(|key| !is_unset(&input[key]));
            (part.map(str::to_owned), input["agent"].as_str().into_iter().collect())
        }
        _ => return Some(format!("`{tool}` could direct a subagent that is less restricted than this session.")),
    };
    if let Some(part) = unsafe_part {
        return Some(format!(
            "`{tool}` with `{}` could do more than this session may. Read-only subagents work with `agent` and `task`, \
             or with the workflow \"parallel\".",
            shorten(&part)
        ));
    }
    if input["action"].is_string() {
        return None;
    }
    let (file, field) = agents::overreaching(&names, setup)?;
    Some(format!("That subagent is defined in {} with `{field}`, which runs code or writes files.", file.display()))
}

/// The first part of a `subagent` call that is not known to be harmless, and the agents that it names.
fn inspect(input: &Value) -> (Option<String>, Vec<&str>) {
    let (mut pending, mut names) = (vec![input], Vec::new());
    while let Some(object) = pending.pop() {
        let Some(members) = object.as_object() else { return (Some(object.to_string()), names) };
        for (key, value) in members.iter().filter(|(_, value)| !is_unset(value)) {
            match (key.as_str(), value) {
                ("options" | "args", _) => pending.push(value),
                ("tasks", Value::Array(tasks)) => pending.extend(tasks),
                ("agent", Value::String(name)) => names.push(name.as_str()),
                ("action", Value::String(action)) if ACTIONS.contains(&action.as_str()) => {}
                ("workflow", Value::String(name)) if WORKFLOWS.contains(&name.as_str()) => {
                    names.extend((name == "review").then_some("reviewer"));
                }
                ("action" | "workflow", _) => return (Some(format!("{key}: {value}")), names),
                (key, _) if PARAMETERS.contains(&key) => {}
                _ => return (Some(key.clone()), names),
            }
        }
    }
    (None, names)
}

fn is_unset(value: &Value) -> bool {
    matches!(value, Value::Null | Value::Bool(false)) || value.as_array().is_some_and(Vec::is_empty)
}
