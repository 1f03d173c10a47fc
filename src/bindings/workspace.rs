//! The workspace as a JavaScript class.

use std::path::PathBuf;
use std::sync::Arc;

use napi::Result;
use napi_derive::napi;

use super::on_worker;
use super::policy::Policy;
use super::policy_types::Call;
use crate::{policy, workspace};

/// The project's files, which verification and checkpoints both read.
#[napi]
pub struct Workspace {
    pub(super) workspace: Arc<workspace::Workspace>,
    pub(super) policy: Arc<policy::Policy>,
}

/// What a call that has entered may change.
#[napi]
pub struct Reach(pub(super) workspace::Reach);

#[napi]
impl Reach {
    /// Whether it changes nothing that is watched.
    #[napi(getter)]
    pub fn is_empty(&self) -> bool {
        !self.0.is_anywhere && self.0.named.is_empty()
    }
}

#[napi]
impl Workspace {
    /// Looks at nothing yet. No walk sees the paths in `leftOut`.
    #[napi(constructor, catch_unwind)]
    pub fn new(policy: &Policy, left_out: Vec<String>) -> Self {
        let left_out: Vec<PathBuf> = left_out.into_iter().map(Into::into).collect();
        let setup = policy.0.current().workspace(&left_out);
        Self { workspace: Arc::new(workspace::Workspace::new(setup)), policy: policy.0.clone() }
    }

    /// Looks before a call. Each must be followed by `leave`.
    #[napi]
    pub async fn enter(&self, call: Call) -> Result<Reach> {
        let (workspace, policy) = (self.workspace.clone(), self.policy.clone());
        on_worker(move || Ok(Reach(workspace.enter(policy.current().reach(&call.into()))))).await
    }

    /// Looks after a call. Gives whether the project has too many files to walk.
    #[napi]
    pub async fn leave(&self, reach: &Reach) -> Result<bool> {
        let (workspace, reach) = (self.workspace.clone(), reach.0.clone());
        on_worker(move || {
            workspace.leave(&reach);
            Ok(workspace.is_too_large())
        })
        .await
    }

    /// The top of the project.
    #[napi(getter)]
    pub fn root(&self) -> String {
        self.workspace.root().to_string_lossy().into_owned()
    }

    /// How many walks there have been.
    #[napi]
    pub async fn walks(&self) -> Result<u32> {
        let workspace = self.workspace.clone();
        on_worker(move || Ok(workspace.walks())).await
    }
}
