//! The verification ledger as a JavaScript class. The shapes of its JSON are in `extension/generated.ts`.

use std::sync::{Arc, Mutex, PoisonError};

use napi::Result;
use napi_derive::napi;
use serde_json::{Value, from_value, to_value};

use super::policy_types::Call;
use super::workspace::{Reach, Workspace};
use super::{on_event_loop, on_worker};
use crate::policy;
use crate::verify::{self, Ending, corrections};

/// One session's ledger.
#[napi]
pub struct Tracker {
    tracker: Arc<Mutex<verify::Tracker>>,
    policy: Arc<policy::Policy>,
}

#[napi]
impl Tracker {
    /// Starts with an empty ledger. `isStrict` is for `--require-verified`.
    #[napi(constructor, catch_unwind)]
    pub fn new(files: &Workspace, is_strict: Option<bool>) -> Self {
        let tracker = verify::Tracker::new(files.policy.clone(), files.workspace.clone(), is_strict == Some(true));
        Self { tracker: Arc::new(Mutex::new(tracker)), policy: files.policy.clone() }
    }

    /// Replaces the ledger with stored events. Gives how many of them could not be read.
    #[napi]
    pub async fn restore(&self, #[napi(ts_arg_type = "unknown[]")] events: Vec<Value>) -> Result<u32> {
        self.work(|tracker| {
            let count = events.len();
            let events: Vec<_> = events.into_iter().filter_map(|event| from_value(event).ok()).collect();
            let unread = count - events.len();
            tracker.restore(events);
            Ok(unread as u32)
        })
        .await
    }

    /// Notes that a call is about to run. Gives the command to run in its place, which writes to the file `marks`.
    #[napi]
    pub async fn begin(&self, id: String, call: Call, reach: &Reach, marks: String) -> Result<Option<String>> {
        let reach = reach.0.clone();
        self.work(move |tracker| Ok(tracker.begin(id, &call.into(), &reach, marks.into()))).await
    }

    /// Notes how a call ended. `isCut` says that `output` is only a part of what it printed.
    #[napi]
    pub async fn finish(
        &self,
        id: String,
        is_ok: bool,
        exit_code: Option<i32>,
        output: String,
        is_cut: Option<bool>,
    ) -> Result<()> {
        self.act(move |tracker| tracker.finish(&id, Ending { is_ok, exit_code, output, is_cut: is_cut == Some(true) }))
            .await
    }

    /// Forgets a call that began and did not run.
    #[napi]
    pub async fn abandon(&self, id: String) -> Result<()> {
        self.act(move |tracker| tracker.abandon(&id)).await
    }

    /// Notes that the gate refused a call.
    #[napi]
    pub async fn refuse(&self, call: Call) -> Result<()> {
        self.act(|tracker| tracker.refuse(&call.into())).await
    }

    /// The files that a call is seen to write.
    #[napi]
    pub async fn writes_of(&self, call: Call) -> Result<Vec<String>> {
        self.work(|tracker| Ok(tracker.writes_of(&call.into()).iter().map(|it| it.to_string_lossy().into()).collect()))
            .await
    }

    /// Looks for changes that no call made, if any call of this turn could have started them.
    #[napi]
    pub async fn catch_up(&self) -> Result<()> {
        self.act(verify::Tracker::catch_up).await
    }

    /// Follows the user's undo or redo of these files.
    #[napi]
    pub async fn follow_restore(&self, files: Vec<String>) -> Result<()> {
        self.act(|tracker| tracker.follow_restore(files.into_iter().map(Into::into).collect())).await
    }

    /// Ends a turn.
    #[napi]
    pub async fn settle(&self) -> Result<()> {
        self.act(verify::Tracker::settle).await
    }

    /// The events since this was last called.
    #[napi(ts_return_type = "Promise<unknown>")]
    pub async fn take_events(&self) -> Result<Value> {
        self.work(|tracker| Ok(to_value(tracker.take_events())?)).await
    }

    /// How the work stands. If a person `isAsking`, every failure that still stands is in it.
    #[napi(ts_return_type = "Promise<unknown>")]
    pub async fn account(&self, is_asking: Option<bool>) -> Result<Value> {
        self.work(move |tracker| Ok(tracker.account(is_asking == Some(true), |account| to_value(account))?)).await
    }

    /// `validations` on the event loop, or null once there is more to read than the working directory's manifests.
    #[napi(ts_return_type = "unknown")]
    pub fn validations_quickly(&self) -> Option<Value> {
        on_event_loop(|| to_value(self.tracker.try_lock().ok().filter(|it| it.is_fresh())?.validations()).ok())
    }

    /// The commands that validate the open changes, or else the working directory.
    #[napi(ts_return_type = "Promise<unknown>")]
    pub async fn validations(&self) -> Result<Value> {
        self.work(|tracker| Ok(to_value(tracker.validations())?)).await
    }

    /// The rules that the corrections in a prompt ask for.
    #[napi(ts_return_type = "Promise<unknown>")]
    pub async fn corrections(&self, prompt: String) -> Result<Value> {
        on_worker(move || Ok(to_value(corrections::in_prompt(&prompt))?)).await
    }

    /// The rule against a command that keeps failing, or null.
    #[napi(ts_return_type = "Promise<unknown>")]
    pub async fn rule_for_failure(&self, command: String, times: u32) -> Result<Value> {
        let policy = self.policy.clone();
        on_worker(move || Ok(to_value(corrections::for_failure(&command, times, &policy.current()))?)).await
    }

    /// Writes a candidate into the project's policy: in force, or else switched off. Gives the file.
    #[napi]
    pub async fn store_rule(
        &self,
        #[napi(ts_arg_type = "unknown")] candidate: Value,
        is_promoted: bool,
    ) -> Result<String> {
        let policy = self.policy.clone();
        on_worker(move || {
            let file =
                corrections::store(&from_value(candidate)?, is_promoted, &policy.current().rulebook.site().places.cwd)?;
            Ok(file.to_string_lossy().into_owned())
        })
        .await
    }
}

impl Tracker {
    async fn work<T: Send + 'static>(
        &self,
        work: impl FnOnce(&mut verify::Tracker) -> anyhow::Result<T> + Send + 'static,
    ) -> Result<T> {
        let tracker = self.tracker.clone();
        on_worker(move || work(&mut tracker.lock().unwrap_or_else(PoisonError::into_inner))).await
    }

    async fn act(&self, act: impl FnOnce(&mut verify::Tracker) + Send + 'static) -> Result<()> {
        self.work(|tracker| {
            act(tracker);
            Ok(())
        })
        .await
    }
}
