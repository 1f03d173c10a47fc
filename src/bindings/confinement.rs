//! Planning a confinement, and the sandbox's word on a call, for JavaScript.

use std::sync::Arc;

use napi::Result;
use napi_derive::napi;

use super::on_worker;
use super::policy::Policy;
use super::policy_types::Call;
use crate::sandbox;

/// One command's environment, and what it is allowed on top of the policy.
#[napi(object, object_to_js = false)]
#[expect(missing_docs, reason = "see `sandbox::Request`")]
pub struct ConfinementRequest {
    pub is_for_work: bool,
    /// As the keeper's probe prints it.
    pub ability: String,
    /// As in `Launch`.
    pub env: String,
    pub writable: Vec<String>,
    pub readable: Vec<String>,
    pub variables: Vec<String>,
    pub ports: Vec<u16>,
    pub installation: Vec<String>,
}

impl TryFrom<ConfinementRequest> for sandbox::Request {
    type Error = anyhow::Error;

    fn try_from(request: ConfinementRequest) -> anyhow::Result<Self> {
        let ConfinementRequest { is_for_work, ability, env, writable, readable, variables, ports, installation } =
            request;
        let (ability, env) = (serde_json::from_str(&ability)?, super::process::variables(&env));
        let installation = installation.into_iter().map(Into::into).collect();
        Ok(Self { is_for_work, ability, env, writable, readable, variables, ports, installation })
    }
}

/// A confinement for one command.
#[napi]
pub struct ConfinementPlan {
    /// For `Launch`.
    #[napi(readonly)]
    pub encoded: String,
    /// The variables that it removes.
    #[napi(readonly)]
    pub withheld: Vec<String>,
    /// The package managers' settings that it hides for their tokens.
    #[napi(readonly)]
    pub token_files: Vec<String>,
    /// Whether the command has the machine's network.
    #[napi(readonly)]
    pub shares_network: bool,
    plan: Arc<sandbox::Plan>,
    policy: Arc<crate::policy::Policy>,
}

/// One thing that a command was refused.
#[napi(object, object_from_js = false)]
#[expect(missing_docs, reason = "see `sandbox::Refusal`")]
pub struct Refusal {
    #[napi(ts_type = "'write' | 'read' | 'connect'")]
    pub act: &'static str,
    pub path: String,
    pub entry: String,
    pub caution: Option<&'static str>,
}

#[napi]
impl ConfinementPlan {
    /// The protected files that have changed since the plan was made.
    #[napi]
    pub async fn changes(&self) -> Result<Vec<String>> {
        let (plan, policy) = (self.plan.clone(), self.policy.clone());
        on_worker(move || Ok(policy.changes_under(&plan).iter().map(|path| plan.spelled(path)).collect())).await
    }

    /// What the command's error messages show to have been refused. Each is a line, after the few before it.
    #[napi]
    pub async fn refusals(&self, complaints: Vec<String>) -> Result<Vec<Refusal>> {
        let plan = self.plan.clone();
        let convert = |sandbox::Refusal { act, path, entry, caution }| Refusal { act, path, entry, caution };
        on_worker(move || Ok(plan.refusals(&complaints).into_iter().map(convert).collect())).await
    }
}

/// What a call wants beyond the sandbox.
#[napi(object, object_to_js = false)]
#[expect(missing_docs, reason = "see `sandbox::Wish`")]
pub struct Wish {
    pub write: Vec<String>,
    pub read: Vec<String>,
    pub outside: bool,
    pub is_asked: bool,
}

/// One thing to ask the user.
#[napi(object, object_from_js = false)]
#[expect(missing_docs, reason = "see `sandbox::Question`")]
pub struct SandboxQuestion {
    pub what: String,
    pub setting: &'static str,
    pub key: Option<String>,
}

/// How a call runs, once each of its questions has had a yes.
#[napi(object, object_from_js = false)]
#[expect(missing_docs, reason = "see `sandbox::Passage`")]
pub struct Passage {
    pub questions: Vec<SandboxQuestion>,
    pub is_outside: bool,
    pub search_path: Option<String>,
    pub writable: Vec<String>,
    pub readable: Vec<String>,
    pub hint: Option<String>,
    pub refusal: Option<String>,
}

#[napi]
impl Policy {
    /// Plans one command's confinement.
    #[napi]
    pub async fn confinement(&self, request: ConfinementRequest) -> Result<ConfinementPlan> {
        let policy = self.0.clone();
        on_worker(move || {
            let plan = policy.confinement(&request.try_into()?)?;
            Ok(ConfinementPlan {
                encoded: serde_json::to_string(&plan.confinement)?,
                withheld: plan.confinement.unset.clone(),
                token_files: plan.token_files.iter().map(|file| plan.spelled(file)).collect(),
                shares_network: plan.confinement.shares_network,
                plan: Arc::new(plan),
                policy,
            })
        })
        .await
    }

    /// The sandbox's word on `call`.
    #[napi]
    pub async fn passage(&self, call: Call, wish: Wish, request: ConfinementRequest) -> Result<Passage> {
        let (call, Wish { write, read, outside, is_asked }) = (call.into(), wish);
        self.work(move |policy| {
            let sandbox::Passage { questions, is_outside, search_path, writable, readable, hint, refusal } =
                policy.passage(&call, &sandbox::Wish { write, read, outside, is_asked }, &request.try_into()?);
            let convert = |sandbox::Question { what, setting, key }| SandboxQuestion { what, setting, key };
            let questions = questions.into_iter().map(convert).collect();
            Ok(Passage { questions, is_outside, search_path, writable, readable, hint, refusal })
        })
        .await
    }

    /// Has the sandbox follow the policy's files again, after a command changed one.
    #[napi(catch_unwind)]
    pub fn unpin_sandbox(&self) {
        self.0.pin_sandbox(None);
    }
}
