//! The guard of a restricted session: no delegation to anything freer (R1), no shell and no edit outside plan files
//! (R2), and no secrets (R3). It only ever blocks, and no approval or rule lifts it.

mod agents;
mod delegation;
mod grep;
mod host_work;
mod shell;

use std::path::Path;

use serde_json::Value;

pub use host_work::HostWork;

use super::{Call, Policy, Secrets};
use crate::files::{path_under, real_path, resolve_tool_path};

/// Tools that only pass calls on, each of which comes back through the guard.
const DISPATCHERS: &[&str] = &["codemode", "tool_search"];
const TELL_THE_USER: &str = "Do not try another way. If it is needed, ask the user to switch modes.";

/// What the host knows of the tool that a restricted session is calling.
#[derive(Debug, Default)]
pub struct Standing {
    /// What restricts the session, as the subject of a sentence: "plan mode".
    pub restriction: String,
    /// Whether the mode, or the user's tool list, names the tool.
    pub is_listed: bool,
    /// Whether the tool declares that it changes nothing.
    pub is_read_only: bool,
    /// Whether Belay's confined shell will execute the call.
    pub is_confined: bool,
    /// Whether the subagents that the tool starts are certain to inherit the restriction.
    pub binds_children: bool,
    /// The arguments, other than `path`, that may name a file.
    pub other_paths: Vec<String>,
    /// The whole input, for a tool that starts subagents.
    pub delegation: Option<Value>,
}

/// A rule of the guard, with what the call does against it.
enum Breach {
    Delegation(String),
    Change(String),
    Secret(String),
}

impl Policy {
    /// Why a restricted session may not make `call`, or `None` if it may.
    pub fn guard(&self, call: &Call, standing: &Standing) -> Option<String> {
        let (rule, what) = match self.breach(call, standing)? {
            Breach::Delegation(what) => ("R1", what),
            Breach::Change(what) => ("R2", what),
            Breach::Secret(what) => ("R3", what),
        };
        Some(format!("{what} [guard {rule}, {}]\n{TELL_THE_USER}", standing.restriction))
    }

    /// The output of Pi's `grep` under `path`, without the lines of secret files.
    pub fn hide_secret_matches(&self, path: &str, output: &str) -> String {
        let snapshot = self.current();
        let places = &self.setup.places;
        grep::filter(output, &resolve_tool_path(path, &places.cwd, &places.home), &Secrets::new(&snapshot))
    }

    fn breach(&self, call: &Call, standing: &Standing) -> Option<Breach> {
        let (snapshot, tool) = (self.current(), call.tool.as_str());
        if !(standing.is_listed || standing.is_read_only || DISPATCHERS.contains(&tool)) {
            return Some(Breach::Change(format!(
                "`{tool}` is not among this session's tools, and does not declare itself read-only."
            )));
        }
        if let Some(input) = &standing.delegation {
            return delegation::objection(tool, input, standing, &self.setup).map(Breach::Delegation);
        }
        let secrets = Secrets::new(&snapshot);
        let file = call.file(&self.setup.places);
        match (tool, file) {
            ("bash", _) if standing.is_confined => None,
            ("bash" | "powershell", _) => shell::breach(call, &snapshot.rulebook.site, &secrets),
            ("edit" | "write", file) if !file.as_ref().is_some_and(|file| self.is_plan_file(&file.real)) => {
                Some(Breach::Change(format!(
                    "`{}` would change a file that is not a plan. Only Markdown files in .pi/plans may change.",
                    call.summary()
                )))
            }
            ("ls" | "find", _) => None,
            (_, file) => {
                let places = &self.setup.places;
                let others = standing.other_paths.iter().map(|path| resolve_tool_path(path, &places.cwd, &places.home));
                let secret = file.map(|file| file.spelled).into_iter().chain(others).find(|it| secrets.holds(it))?;
                Some(Breach::Secret(format!(
                    "`{tool}` would read the secret file {}. Examples, such as .env.example, are readable.",
                    secret.display()
                )))
            }
        }
    }

    /// The folders' own links are not followed, since a repository could point `.pi/plans` at its sources.
    fn is_plan_file(&self, real: &Path) -> bool {
        let folders = [self.setup.places.cwd.join(".pi/plans"), real_path(&self.setup.agent_dir).join("plans")];
        real.extension().is_some_and(|extension| extension == "md")
            && folders.iter().any(|folder| path_under(real, folder).is_some())
    }
}
