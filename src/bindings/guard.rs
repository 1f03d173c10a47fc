//! The guard of a restricted session, and the reading of mode files.

use napi::Result;
use napi_derive::napi;

use super::on_worker;
use super::policy::Policy;
use super::policy_types::Call;
use crate::files::read_text;
use crate::policy::guard;

const MAX_MODE_BYTES: u64 = 256 << 10;

/// What the host knows of the tool that a restricted session is calling.
#[napi(object, object_to_js = false)]
pub struct Standing {
    /// What restricts the session: "plan mode".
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
    pub other_paths: Option<Vec<String>>,
    /// The whole input as JSON, for a tool that starts subagents.
    pub delegation: Option<String>,
}

/// What pi-subagents would run itself for a call.
#[napi(object, object_from_js = false)]
pub struct HostWork {
    /// The shell commands in the call.
    pub commands: Vec<String>,
    /// The `acceptance` field, as YAML, of each agent that the call names.
    pub acceptances: Vec<String>,
    /// Set if it may run commands that nothing will show beforehand.
    pub unseen: Option<Unseen>,
}

/// What the policy does about commands that it cannot see.
#[napi(object, object_from_js = false)]
pub struct Unseen {
    /// What happens to the call.
    #[napi(ts_type = "'ask' | 'block'")]
    pub action: &'static str,
    /// Why.
    pub reason: String,
}

#[napi]
impl Policy {
    /// Why a restricted session may not make this call, or null if it may.
    #[napi]
    pub async fn guard(&self, call: Call, standing: Standing) -> Result<Option<String>> {
        self.work(move |policy| {
            let standing = guard::Standing {
                restriction: standing.restriction,
                is_listed: standing.is_listed,
                is_read_only: standing.is_read_only,
                is_confined: standing.is_confined,
                binds_children: standing.binds_children,
                other_paths: standing.other_paths.unwrap_or_default(),
                delegation: standing.delegation.map(|json| serde_json::from_str(&json)).transpose()?,
            };
            Ok(policy.guard(&call.into(), &standing))
        })
        .await
    }

    /// The output of Pi's `grep` under `path`, without the lines of secret files.
    #[napi]
    pub async fn hide_secret_matches(&self, path: String, output: String) -> Result<String> {
        self.work(move |policy| Ok(policy.hide_secret_matches(&path, &output))).await
    }

    /// What pi-subagents would run itself for an input, given as JSON.
    #[napi]
    pub async fn host_work(&self, input: String, announces_launches: bool) -> Result<HostWork> {
        self.work(move |policy| {
            let work = policy.host_work(&serde_json::from_str(&input)?, announces_launches);
            let unseen = work.unseen.map(|(action, reason)| Unseen { action: action.name(), reason });
            Ok(HostWork { commands: work.commands, acceptances: work.acceptances, unseen })
        })
        .await
    }
}

/// The text of a mode file, or null if there is none.
#[napi]
pub async fn read_mode_file(path: String) -> Result<Option<String>> {
    on_worker(move || read_text(path.as_ref(), MAX_MODE_BYTES)).await
}
