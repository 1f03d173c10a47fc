//! The policy as a JavaScript class.

use std::sync::Arc;

use napi::Result;
use napi_derive::napi;

use super::policy_types::{Call, Description, Finished, InForce, PolicyOptions, Ruling};
use super::{on_event_loop, on_worker};
use crate::policy;

/// The longest command that is analysed.
#[napi]
pub const MAX_COMMAND_BYTES: u32 = crate::budget::MAX_COMMAND_BYTES as u32;
/// The longest command that `ruleQuickly` tries.
#[napi]
pub const MAX_INLINE_BYTES: u32 = policy::MAX_INLINE_BYTES as u32;

/// The policy for one working directory, kept in step with its files.
#[napi]
pub struct Policy(pub(super) Arc<policy::Policy>);

/// Does the part of the first `loadPolicy` that needs no folder.
#[napi]
pub async fn prepare_policies() -> Result<()> {
    on_worker(|| {
        policy::prepare();
        Ok(())
    })
    .await
}

/// Reads every layer of the policy.
#[napi]
pub async fn load_policy(options: PolicyOptions) -> Result<Policy> {
    on_worker(move || Ok(Policy(Arc::new(policy::Policy::load(options.into()))))).await
}

/// `loadPolicy` on the event loop, for while Pi starts and waits for nothing else.
#[napi]
pub fn load_policy_quickly(options: PolicyOptions) -> Option<Policy> {
    on_event_loop(|| Some(Policy(Arc::new(policy::Policy::load(options.into())))))
}

#[napi]
impl Policy {
    /// The ruling, if it can be had in well under a millisecond. A hop to a worker costs more than most rulings do.
    #[napi]
    pub fn rule_quickly(&self, call: Call) -> Option<Ruling> {
        let call = call.into();
        on_event_loop(|| Some(Ruling::new(self.0.judge_quickly(&call)?, &call)))
    }

    /// Whether a quick ruling allows it and has nothing to say, as for most calls. No ruling then need cross over.
    #[napi]
    pub fn allows_quickly(&self, call: Call) -> bool {
        let ruling = on_event_loop(|| self.0.judge_quickly(&call.into()));
        ruling.is_some_and(|ruling| ruling.decisions.is_empty() && !ruling.has_notices)
    }

    /// The ruling, from a worker.
    #[napi]
    pub async fn rule(&self, call: Call) -> Result<Ruling> {
        let call = call.into();
        self.work(move |policy| Ok(Ruling::new(policy.judge(&call), &call))).await
    }

    /// The ruling, with every command that was found.
    #[napi]
    pub async fn explain(&self, call: Call) -> Result<Ruling> {
        let call = policy::Call { explain: true, ..call.into() };
        self.work(move |policy| Ok(Ruling::new(policy.judge(&call), &call))).await
    }

    /// The policy as it stands.
    #[napi]
    pub async fn describe(&self) -> Result<Description> {
        self.work(|policy| Ok(Description::new(&policy.current(), policy.session_approvals()))).await
    }

    /// What is in force, unless a file must be read again for it.
    #[napi]
    pub fn in_force_quickly(&self) -> Option<InForce> {
        on_event_loop(|| InForce::new(&*self.0.unchanged()?).ok())
    }

    /// What is in force, from a worker.
    #[napi]
    pub async fn in_force(&self) -> Result<InForce> {
        self.work(|policy| InForce::new(&policy.current())).await
    }

    /// What is wrong with the policy's files.
    #[napi]
    pub async fn notices(&self) -> Result<Vec<String>> {
        self.work(|policy| Ok(policy.current().notices())).await
    }

    /// Takes note of calls that have run, so that the files which they showed or made may be changed.
    #[napi]
    pub async fn note_finished(&self, calls: Vec<Finished>) -> Result<()> {
        self.work(|policy| {
            calls.into_iter().for_each(|finished| policy.note(&finished.into()));
            Ok(())
        })
        .await
    }

    /// Forgets which files the model knows.
    #[napi(catch_unwind)]
    pub fn forget_reads(&self) {
        self.0.forget_reads();
    }

    /// Forgets that the model knows these files.
    #[napi(catch_unwind)]
    pub fn forget_files(&self, files: Vec<String>) {
        self.0.forget_files(&files.into_iter().map(Into::into).collect::<Vec<_>>());
    }

    /// Remembers a yes, for this session or for good in this project.
    #[napi]
    pub async fn approve(&self, keys: Vec<String>, for_good: bool) -> Result<()> {
        self.work(move |policy| policy.approve(keys, for_good)).await
    }

    /// Forgets remembered approvals.
    #[napi]
    pub async fn revoke(&self, keys: Vec<String>) -> Result<()> {
        self.work(move |policy| policy.revoke(&keys)).await
    }

    /// Stores whether this project's files may loosen the policy.
    #[napi]
    pub async fn set_trusted(&self, trusted: bool) -> Result<()> {
        self.work(move |policy| policy.set_trusted(trusted)).await
    }
}

impl Policy {
    pub(super) async fn work<T: Send + 'static>(
        &self,
        work: impl FnOnce(&policy::Policy) -> anyhow::Result<T> + Send + 'static,
    ) -> Result<T> {
        let policy = self.0.clone();
        on_worker(move || work(&policy)).await
    }
}
