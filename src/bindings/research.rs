//! The research tools' decisions as JavaScript functions.

use std::collections::HashMap;
use std::path::Path;

use napi::{Error, Result};
use napi_derive::napi;

use super::on_worker;
use super::policy::Policy;
use crate::research::config::Config;
use crate::research::sites::{self, Access};
use crate::research::{git, plans};

/// The parts of a URL.
#[napi(object, object_to_js = false)]
pub struct WebTarget {
    /// Without the colon.
    pub scheme: String,
    /// The name or the address.
    pub host: String,
    /// The port, if it is not the scheme's own.
    pub port: Option<u16>,
    /// Whether it has a user name or a password.
    pub has_credentials: bool,
}

impl From<WebTarget> for sites::Target {
    fn from(WebTarget { scheme, host, port, has_credentials }: WebTarget) -> Self {
        Self { scheme, host, port, has_credentials }
    }
}

/// What becomes of a URL.
#[napi(object, object_from_js = false)]
pub struct WebAccess {
    /// What happens to the request.
    #[napi(ts_type = "'allow' | 'ask' | 'block'")]
    pub action: &'static str,
    /// If it asks, what a yes would cover.
    pub key: Option<String>,
    /// If it blocks, why.
    pub reason: Option<String>,
}

/// The settings in `research.json`.
#[napi]
pub struct ResearchConfig(Config);

/// Reads `research.json` in Pi's own folder.
#[napi]
pub async fn read_research_config(agent_dir: String) -> Result<ResearchConfig> {
    on_worker(move || Config::read(Path::new(&agent_dir)).map(ResearchConfig)).await
}

#[napi]
impl ResearchConfig {
    /// Where the file is, or would be.
    #[napi(getter)]
    pub fn file(&self) -> String {
        self.0.file.to_string_lossy().into_owned()
    }

    /// A line about each key that is not known.
    #[napi(getter)]
    pub fn warnings(&self) -> Vec<String> {
        self.0.warnings.clone()
    }

    /// The key for Brave's search.
    #[napi(getter)]
    pub fn api_key(&self) -> Option<String> {
        self.0.api_key.clone()
    }

    /// Where searches go, in place of the service's own address.
    #[napi(getter)]
    pub fn endpoint(&self) -> Option<String> {
        self.0.endpoint.clone()
    }

    /// Judges a URL. `approvals` are the keys to which the user has said yes.
    #[napi(catch_unwind)]
    pub fn judge(&self, target: WebTarget, approvals: Vec<String>) -> WebAccess {
        match sites::Target::from(target).access(&self.0.allowed, &approvals) {
            Access::Allowed => WebAccess { action: "allow", key: None, reason: None },
            Access::NeedsYes(key) => WebAccess { action: "ask", key: Some(key), reason: None },
            Access::Refused(reason) => WebAccess { action: "block", key: None, reason: Some(reason) },
        }
    }

    /// Whether a request for `target` may connect to an address that its name resolved to.
    #[napi(catch_unwind)]
    pub fn may_connect(&self, target: WebTarget, address: String) -> bool {
        sites::Target::from(target).may_connect(&address, &self.0.allowed)
    }
}

/// The arguments of `git_inspect`.
#[napi(object, object_to_js = false)]
pub struct GitRequest {
    /// What to show.
    pub subcommand: String,
    /// A revision or a range.
    #[napi(js_name = "ref")]
    pub revision: Option<String>,
    /// A file or a folder.
    pub path: Option<String>,
    /// How many commits.
    pub limit: Option<u32>,
    /// Text that a commit's message must hold.
    pub grep: Option<String>,
    /// The lines to blame.
    pub lines: Option<String>,
    /// Whether to compare the index.
    pub staged: Option<bool>,
}

/// How to start git.
#[napi(object, object_from_js = false)]
pub struct GitInvocation {
    /// The arguments that list its configuration, for `gitWithoutFilters`.
    pub list_config: Vec<&'static str>,
    /// The arguments that answer the request.
    pub args: Vec<String>,
    /// What to add to the environment.
    pub env: HashMap<String, String>,
}

/// How to start git for `request`. Rejects with the reason if the request is refused.
#[napi]
pub async fn git_invocation(policy: &Policy, request: GitRequest, is_restricted: bool) -> Result<GitInvocation> {
    let GitRequest { subcommand, revision, path, limit, grep, lines, staged } = request;
    // Models fill in the parameters that they do not need with empty text.
    let [revision, path, grep, lines] = [revision, path, grep, lines].map(|it| it.filter(|it| !it.trim().is_empty()));
    let request = git::Request { subcommand, revision, path, limit, grep, lines, staged: staged.unwrap_or(false) };
    let args = policy.work(move |policy| request.arguments(&policy.current(), is_restricted)).await?;
    let env = git::ENVIRONMENT.iter().map(|&(name, value)| (name.to_owned(), value.to_owned())).collect();
    Ok(GitInvocation { list_config: git::LIST_CONFIG.to_vec(), args, env })
}

/// The options that turn off every filter in a listing of git's configuration.
#[napi(catch_unwind)]
pub fn git_without_filters(config: String) -> Result<Vec<String>> {
    git::without_filters(&config).map_err(|error| Error::from_reason(error.to_string()))
}

/// A plan to save.
#[napi(object, object_to_js = false)]
pub struct PlanToSave {
    /// The working directory.
    pub cwd: String,
    /// Pi's own folder, if the plan goes there and not into the project.
    pub agent_dir: Option<String>,
    /// What to name its file after.
    pub name: String,
    /// Its text.
    pub content: String,
    /// The text of the draft that it revises.
    pub earlier: Option<String>,
}

/// Saves a plan, and gives its path.
#[napi]
pub async fn save_plan(plan: PlanToSave) -> Result<String> {
    on_worker(move || {
        let folder = match plan.agent_dir {
            Some(agent_dir) => Path::new(&agent_dir).join("plans"),
            None => plans::project_folder(Path::new(&plan.cwd))?,
        };
        Ok(plans::save(&folder, &plan.name, &plan.content, plan.earlier.as_deref())?.to_string_lossy().into_owned())
    })
    .await
}
