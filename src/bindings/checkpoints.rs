//! Checkpoints as JavaScript classes. The shapes of their JSON are in `extension/generated.ts`.

use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};

use napi::Result;
use napi_derive::napi;
use serde_json::{Value, json, to_value};

use super::on_worker;
use super::policy_types::Call;
use super::workspace::{Reach, Workspace};
use crate::checkpoint::{self, Arrival, Limits, Recorder, Request, Store};
use crate::policy::{Policy, Secrets};

/// The user's prompt that calls belong to from now on.
#[napi(object, object_to_js = false)]
pub struct Asked {
    /// Pi's id of the conversation.
    pub session: String,
    /// What the user wrote.
    pub text: String,
    /// For a subagent, the number of its parent's prompt.
    pub number: Option<u32>,
}

/// Which changes are meant.
#[napi(object, object_to_js = false)]
pub struct Selection {
    /// The prompt's number. By default, the latest.
    pub id: Option<u32>,
    /// Only these files and folders, from the working directory.
    pub paths: Vec<String>,
    /// The conversation that asks, if one does.
    pub session: Option<String>,
}

/// A restore that has not been made yet.
#[napi]
pub struct RestorePlan(Arc<checkpoint::Plan>);

#[napi]
impl RestorePlan {
    /// What it will do.
    #[napi(catch_unwind, ts_return_type = "unknown")]
    pub fn outline(&self) -> Result<Value> {
        Ok(to_value(self.0.outline())?)
    }
}

/// A project's checkpoints.
#[napi]
pub struct Checkpoints {
    store: Store,
    policy: Arc<Policy>,
    recorder: Arc<Mutex<Recorder>>,
}

#[napi]
impl Checkpoints {
    /// Touches nothing yet.
    #[napi(constructor, catch_unwind)]
    pub fn new(files: &Workspace) -> Self {
        let store = Store::new(&files.policy.checkpoints_folder(), files.workspace.clone());
        Self { recorder: Arc::new(Mutex::new(Recorder::new(store.clone()))), store, policy: files.policy.clone() }
    }

    /// Saves what a call may change. Even if it rejects, `finish` must follow.
    #[napi]
    pub async fn begin(
        &self,
        asked: Option<Asked>,
        call: String,
        anchor: String,
        is_beside_others: bool,
        reach: &Reach,
    ) -> Result<()> {
        let reach = reach.0.clone();
        self.record(asked, move |it, limits| it.begin(Arrival { call, anchor, is_beside_others }, &reach, limits)).await
    }

    /// Starts the open batch afresh, since none of its calls has run and the user has had time to edit.
    #[napi]
    pub async fn rebase(&self) -> Result<()> {
        self.record(None, Recorder::rebase).await
    }

    /// Notes that a call has ended. Gives the number of its prompt.
    #[napi]
    pub async fn finish(&self) -> Result<Option<u32>> {
        self.record(None, |recorder, limits| recorder.finish(limits).map(|()| recorder.prompt())).await
    }

    /// Saves the project as it is now. Gives whether the store then holds all that `call` would lose.
    #[napi]
    pub async fn holds(&self, asked: Option<Asked>, call: Call) -> Result<bool> {
        let (policy, call) = (self.policy.clone(), call.into());
        self.record(asked, move |it, limits| policy.judge(&call).losses.map_or(Ok(false), |all| it.holds(&all, limits)))
            .await
    }

    /// Notes a call that did not run.
    #[napi]
    pub async fn refuse(&self, asked: Option<Asked>, call: String, why: String) -> Result<()> {
        self.record(asked, |recorder, limits| recorder.refuse(call, why, limits)).await
    }

    /// The number of the present prompt, which is given one if need be.
    #[napi]
    pub async fn number(&self, asked: Option<Asked>) -> Result<u32> {
        self.record(asked, Recorder::number).await
    }

    /// Tells the store that this session has ended.
    #[napi]
    pub async fn close(&self) -> Result<()> {
        self.record(None, |recorder, _| {
            recorder.close();
            Ok(())
        })
        .await
    }

    /// The prompts, or the one numbered, and how many records are damaged.
    #[napi(ts_return_type = "Promise<unknown>")]
    pub async fn log(&self, only: Option<u32>) -> Result<Value> {
        let store = self.store.clone();
        on_worker(move || store.log(only).map(|(prompts, damaged)| json!({ "prompts": prompts, "damaged": damaged })))
            .await
    }

    /// A prompt's number and its unified diff, or null if no prompt has changed anything.
    #[napi(ts_return_type = "Promise<{ id: number, diff: string } | null>")]
    pub async fn diff(&self, selection: Selection) -> Result<Value> {
        let (store, policy) = (self.store.clone(), self.policy.clone());
        on_worker(move || {
            let (snapshot, paths) = (policy.current(), resolved(&policy, &selection.paths));
            let secrets = Secrets::new(&snapshot);
            let is_secret = |path: &_, content: &_| secrets.is_sensitive(path, content);
            let found = store.diff(selection.id, &paths, selection.session.as_deref(), &is_secret)?;
            Ok(found.map_or(Value::Null, |(id, diff)| json!({ "id": id, "diff": diff })))
        })
        .await
    }

    /// What an undo would do, or null if there is nothing to undo.
    #[napi]
    pub async fn plan_undo(&self, selection: Selection, force: bool) -> Result<Option<RestorePlan>> {
        let Selection { id, paths, session } = selection;
        self.plan(force, move |policy| Request::Undo { prompt: id, paths: resolved(policy, &paths), session }).await
    }

    /// What a redo would do, or null if there is nothing to redo.
    #[napi]
    pub async fn plan_redo(&self, force: bool) -> Result<Option<RestorePlan>> {
        self.plan(force, |_| Request::Redo).await
    }

    /// What would bring the files from one point of a conversation to another. Each list holds entries' anchors.
    #[napi]
    pub async fn plan_visit(
        &self,
        all: Vec<String>,
        from: Vec<String>,
        to: Vec<String>,
    ) -> Result<Option<RestorePlan>> {
        let [all, from, to] = [all, from, to].map(|anchors| anchors.into_iter().collect());
        self.plan(false, |_| Request::Visit { all, from, to }).await
    }

    /// Makes a restore. Gives what was done.
    #[napi(ts_return_type = "Promise<unknown>")]
    pub async fn restore(&self, plan: &RestorePlan) -> Result<Value> {
        let (store, plan) = (self.store.clone(), plan.0.clone());
        on_worker(move || Ok(to_value(store.restore(&plan)?)?)).await
    }

    /// The restores that were made after `time`, in milliseconds since 1970.
    #[napi(ts_return_type = "Promise<unknown>")]
    pub async fn restores_since(&self, time: f64) -> Result<Value> {
        let store = self.store.clone();
        on_worker(move || Ok(to_value(store.restores_since(time as i64))?)).await
    }
}

impl Checkpoints {
    async fn plan(
        &self,
        force: bool,
        request: impl FnOnce(&Policy) -> Request + Send + 'static,
    ) -> Result<Option<RestorePlan>> {
        let (store, policy) = (self.store.clone(), self.policy.clone());
        on_worker(move || Ok(store.plan(&request(&policy), force)?.map(|plan| RestorePlan(Arc::new(plan))))).await
    }

    async fn record<T: Send + 'static>(
        &self,
        asked: Option<Asked>,
        work: impl FnOnce(&mut Recorder, Limits) -> anyhow::Result<T> + Send + 'static,
    ) -> Result<T> {
        let (recorder, policy) = (self.recorder.clone(), self.policy.clone());
        on_worker(move || {
            let mut recorder = recorder.lock().unwrap_or_else(PoisonError::into_inner);
            if let Some(Asked { session, text, number }) = asked {
                recorder.hear(checkpoint::Asked { session, text, number });
            }
            work(&mut recorder, Limits::of(&policy.current()))
        })
        .await
    }
}

fn resolved(policy: &Policy, paths: &[String]) -> Vec<PathBuf> {
    let snapshot = policy.current();
    paths.iter().flat_map(|path| snapshot.spellings_of(path)).collect()
}
