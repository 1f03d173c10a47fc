//! What pi-subagents would run itself for a call, where no child's gate sees it.

use serde_json::Value;

use super::agents;
use crate::policy::{Action, Policy};

/// The work behind one call of an unrestricted session.
#[derive(Debug, Default)]
pub struct HostWork {
    /// The shell commands in the call.
    pub commands: Vec<String>,
    /// The `acceptance` field, as YAML, of each agent that the call names.
    pub acceptances: Vec<String>,
    /// What the policy does about commands that nothing will show beforehand, and why.
    pub unseen: Option<(Action, String)>,
}

impl Policy {
    /// The work behind `input`. `announces_launches` says whether a script's children will each come to the gate.
    pub fn host_work(&self, input: &Value, announces_launches: bool) -> HostWork {
        let (commands, names) = commands_and_agents(input);
        let action = input["action"].as_str();
        let is_script = input["workflow"] == true || input["workflow"].as_str().is_some_and(|name| name.contains('/'));
        let is_unseen = is_script && action.map_or(!announces_launches, |action| action == "schedule.create");
        let book = &self.current().rulebook;
        let unseen = (is_unseen && book.is_on && book.opaque.action > Action::Warn).then(|| {
            let (rule, source) = (&book.opaque.rule, &book.opaque.source);
            let what = "This workflow script can run shell commands that Belay will not get to see.";
            (book.opaque.action, format!("{what} [{rule}, {source}]"))
        });
        let names: Vec<&str> = names.iter().map(String::as_str).filter(|_| action.is_none()).collect();
        HostWork { commands, acceptances: agents::acceptances(&names, &self.setup), unseen }
    }
}

fn commands_and_agents(input: &Value) -> (Vec<String>, Vec<String>) {
    let (mut pending, mut commands, mut agents) = (vec![(String::new(), input.clone())], Vec::new(), Vec::new());
    while let Some((key, value)) = pending.pop() {
        match (key.as_str(), value) {
            (_, Value::Array(items)) => pending.extend(items.into_iter().map(|item| (key.clone(), item))),
            (_, Value::Object(members)) => pending.extend(members),
            // These may also be given as JSON in a string.
            ("gate" | "acceptance" | "config", Value::String(text)) if as_object(&text).is_some() => {
                pending.extend(as_object(&text).map(|object| (key, object)));
            }
            ("gate" | "command", Value::String(command)) => commands.push(command),
            ("agent", Value::String(name)) => agents.push(name),
            _ => {}
        }
    }
    (commands, agents)
}

fn as_object(text: &str) -> Option<Value> {
    serde_json::from_str(text).ok().filter(Value::is_object)
}
