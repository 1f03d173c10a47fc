//! Planning a confinement, for JavaScript.

use napi::Result;
use napi_derive::napi;

use super::policy::Policy;

/// One command's environment, and what it is allowed on top of the policy.
#[napi(object)]
#[expect(missing_docs, reason = "see `confinement::Request`")]
pub struct ConfinementRequest {
    pub is_isolated: bool,
    /// As in `Launch`.
    pub env: String,
    pub writable: Vec<String>,
    pub readable: Vec<String>,
    pub variables: Vec<String>,
    pub ports: Vec<u16>,
}

/// A confinement for one command.
#[napi(object)]
pub struct ConfinementPlan {
    /// For `Launch`.
    pub encoded: String,
    /// The variables that it removes.
    pub withheld: Vec<String>,
}

#[napi]
impl Policy {
    /// Searches the project for secrets and output folders, and plans the grants.
    #[napi]
    pub async fn confinement(&self, request: ConfinementRequest) -> Result<ConfinementPlan> {
        self.work(move |policy| plan(policy, request)).await
    }
}

#[cfg(target_os = "linux")]
fn plan(policy: &crate::policy::Policy, request: ConfinementRequest) -> anyhow::Result<ConfinementPlan> {
    use crate::policy::confinement::Request;
    let ConfinementRequest { is_isolated, env, writable, readable, variables, ports } = request;
    let env = super::process::variables(&env);
    let plan = policy.confinement(&Request { is_isolated, env, writable, readable, variables, ports })?;
    Ok(ConfinementPlan { encoded: serde_json::to_string(&plan)?, withheld: plan.unset })
}

#[cfg(not(target_os = "linux"))]
fn plan(_: &crate::policy::Policy, _: ConfinementRequest) -> anyhow::Result<ConfinementPlan> {
    anyhow::bail!("Only Linux can confine a command")
}
