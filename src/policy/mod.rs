//! From a tool call to one verdict: the layers of policy files, profiles, rules, consent and approvals.
//!
//! ```
//! use belay::policy::{Action, Call, Options, Policy};
//!
//! let folder = std::env::temp_dir().join("project");
//! let policy = Policy::load(Options { cwd: folder.clone(), home: Some(folder), ..Options::default() });
//! let ruling = policy.judge(&Call::bash("git push --force"));
//! assert_eq!(ruling.action(), Action::Ask);
//! ```

mod action;
mod call;
mod consent;
mod document;
pub mod guard;
mod judge;
mod layers;
mod memory;
mod profile;
pub(crate) mod reach;
mod regex;
mod rule;
mod rulebook;
mod ruling;
mod schema;
mod secrets;
pub(crate) mod sensitive;
mod settings;
mod snapshot;
mod variables;

use std::path::PathBuf;
use std::sync::{Arc, LazyLock, Mutex, MutexGuard, PoisonError};

use anyhow::Result;

pub use action::Action;
pub use call::Call;
#[cfg(unix)]
pub(crate) use judge::access_of;
pub(crate) use layers::Setup;
pub use layers::{Layer, Options};
pub use memory::Finished;
pub use profile::Profile;
pub(crate) use reach::only_reads;
pub use rulebook::Rulebook;
#[cfg(unix)]
pub(crate) use ruling::shorten;
pub use ruling::{Decision, Judged, Loss, Ruling};
pub(crate) use secrets::Secrets;
pub use settings::{Ground, Setting};
pub use snapshot::Snapshot;

use crate::budget::Budget;
use crate::classify;

/// A longer command is not even tried on the event loop.
pub const MAX_INLINE_BYTES: usize = 2048;

/// The policy for one working directory, kept in step with its files.
pub struct Policy {
    pub(crate) setup: Setup,
    snapshot: Mutex<Arc<Snapshot>>,
    /// The keys that were approved for this conversation.
    approvals: Mutex<Vec<String>>,
    memory: memory::Memory,
    /// The policy from before a sandboxed command changed it, which the sandbox keeps to.
    pinned: Mutex<Option<Arc<Snapshot>>>,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Builds what every policy shares. It is done once, by whoever comes first.
pub fn prepare() {
    classify::prepare();
    Profile::all();
    LazyLock::force(&settings::DEFAULTS);
    LazyLock::force(&schema::SCHEMA);
}

impl Policy {
    /// Reads every layer. A broken file is no error here: the rulings report it.
    pub fn load(options: Options) -> Self {
        prepare();
        let setup = Setup::new(options);
        let (snapshot, memory) =
            (Mutex::new(Arc::new(Snapshot::read(&setup))), memory::Memory::new(setup.tracks_reads));
        Self { setup, snapshot, approvals: Mutex::default(), memory, pinned: Mutex::default() }
    }

    /// The policy as its files stand now.
    pub fn current(&self) -> Arc<Snapshot> {
        self.unchanged().unwrap_or_else(|| {
            let snapshot = Arc::new(Snapshot::read(&self.setup));
            *lock(&self.snapshot) = snapshot.clone();
            snapshot
        })
    }

    /// The policy that sets the sandbox's bounds.
    pub fn for_sandbox(&self) -> Arc<Snapshot> {
        let pinned = lock(&self.pinned).clone();
        pinned.unwrap_or_else(|| self.current())
    }

    /// Keeps the sandbox to `snapshot`, whatever the files say from now on. With `None` it follows them again.
    pub fn pin_sandbox(&self, snapshot: Option<Arc<Snapshot>>) {
        *lock(&self.pinned) = snapshot;
    }

    /// The policy, if none of its files has to be read again.
    pub fn unchanged(&self) -> Option<Arc<Snapshot>> {
        Some(lock(&self.snapshot).clone()).filter(|snapshot| snapshot.is_current())
    }

    /// Judges `call` within the documented limits. This may take too long for an event loop.
    pub fn judge(&self, call: &Call) -> Ruling {
        self.rule(&self.current(), call, &Budget::full())
    }

    /// Judges `call` in well under a millisecond, or gives `None` if only [`Policy::judge`] can.
    pub fn judge_quickly(&self, call: &Call) -> Option<Ruling> {
        if call.command.as_ref().is_some_and(|command| command.len() > MAX_INLINE_BYTES) {
            return None;
        }
        let budget = Budget::inline();
        let snapshot = self.unchanged()?;
        Some(self.rule(&snapshot, call, &budget)).filter(|_| budget.exceeded().is_none())
    }

    fn rule(&self, snapshot: &Snapshot, call: &Call, budget: &Budget) -> Ruling {
        let is_approved = |key: &str| {
            snapshot.approvals.iter().any(|known| known == key)
                || lock(&self.approvals).iter().any(|known| known == key)
        };
        let judge = |book| judge::judge(book, call, &self.memory, budget).approving(is_approved);
        let mut ruling = judge(&snapshot.rulebook);
        if let Some(book) = &snapshot.untrusted_rulebook {
            ruling.tighten(judge(book));
        }
        if let Some(error) = snapshot.errors.first() {
            ruling.hold_for_broken_policy(call, error);
        }
        ruling.has_notices =
            !snapshot.errors.is_empty() || !snapshot.warnings.is_empty() || snapshot.untrusted_rulebook.is_some();
        ruling
    }

    /// Takes note of a call that has run, so that the files which it showed or made may be changed.
    pub fn note(&self, finished: &Finished) {
        self.memory.note(finished, &self.current().rulebook.site);
    }

    /// Forgets which files the model knows, as when the conversation moves to another branch.
    pub fn forget_reads(&self) {
        self.memory.forget();
    }

    /// Forgets that the model has seen or made `files`, since they were restored behind its back.
    pub fn forget_files(&self, files: &[PathBuf]) {
        self.memory.forget_only(files);
    }

    /// Remembers a yes to the decisions with these keys, for this session or for good in this project.
    pub fn approve(&self, keys: Vec<String>, for_good: bool) -> Result<()> {
        if for_good {
            return consent::update(&self.setup, |project| add_missing(&mut project.approvals, keys));
        }
        add_missing(&mut lock(&self.approvals), keys);
        Ok(())
    }

    /// The keys that were approved for this session.
    pub fn session_approvals(&self) -> Vec<String> {
        lock(&self.approvals).clone()
    }

    /// Forgets the approvals with these keys, however long they were to last.
    pub fn revoke(&self, keys: &[String]) -> Result<()> {
        lock(&self.approvals).retain(|key| !keys.contains(key));
        if !self.current().approvals.iter().any(|key| keys.contains(key)) {
            return Ok(());
        }
        consent::update(&self.setup, |project| project.approvals.retain(|key| !keys.contains(key)))
    }

    /// Stores whether the user lets this project's files loosen the policy.
    pub fn set_trusted(&self, trusted: bool) -> Result<()> {
        consent::update(&self.setup, |project| project.trusted = Some(trusted))
    }
}

fn add_missing(known: &mut Vec<String>, keys: Vec<String>) {
    for key in keys {
        if !known.contains(&key) {
            known.push(key);
        }
    }
}
