//! The guard of a restricted session, and the reading of mode files.

use napi::Result;
use napi_derive::napi;
use serde_json::Value;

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
    /// The whole input as JSON, for a tool that starts subagents.
    pub delegation: Option<String>,
}

#[napi]
impl Policy {
    /// Why a restricted session may not make this call, or null if it may.
    #[napi]
    pub async fn guard(&self, call: Call, standing: Standing) -> Result<Option<String>> {
        self.work(move |policy| {
            let Standing { restriction, is_listed, is_read_only, is_confined, binds_children, delegation } = standing;
            let delegation = delegation.map(|json| serde_json::from_str(&json)).transpose()?;
            let standing =
                guard::Standing { restriction, is_listed, is_read_only, is_confined, binds_children, delegation };
            Ok(policy.guard(&call.into(), &standing))
        })
        .await
    }

    /// The output of Pi's `grep` under `path`, without the lines of secret files.
    #[napi]
    pub async fn hide_secret_matches(&self, path: String, output: String) -> Result<String> {
        self.work(move |policy| Ok(policy.hide_secret_matches(&path, &output))).await
    }
}

/// The shell commands that pi-subagents would run itself for an input, given as JSON.
#[napi]
pub async fn host_commands(input: String) -> Result<Vec<String>> {
    on_worker(move || Ok(guard::host_commands(&serde_json::from_str::<Value>(&input)?))).await
}

/// The text of a mode file, or null if there is none.
#[napi]
pub async fn read_mode_file(path: String) -> Result<Option<String>> {
    on_worker(move || read_text(path.as_ref(), MAX_MODE_BYTES)).await
}
