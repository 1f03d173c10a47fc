//! What a confined command may do. There are two profiles, and the keeper enforces both: `review`, for a mode that may
//! not change the project, and `work`, the sandbox of an ordinary session.

mod bounds;
mod caches;
mod editable;
mod environment;
mod grants;
mod outputs;
mod refusals;
mod registries;
mod repository;
mod review;
mod search;
mod sockets;
mod stores;
mod watch;
mod ways_out;
mod work;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;

pub use refusals::Refusal;
pub use ways_out::{Passage, Question, Wish};

use crate::files::{real_path, resolve_tool_path};
use crate::policy::{Policy, Rulebook, Setup, Snapshot};
use crate::process::protocol::{Ability, Confinement};
use watch::Watch;

/// One command's environment, and what it is allowed on top of the policy.
#[derive(Default)]
pub struct Request {
    /// Whether it gets the profile `work`.
    pub is_for_work: bool,
    /// What the system can enforce.
    pub ability: Ability,
    /// The environment that it would otherwise get.
    pub env: Vec<(String, String)>,
    /// More paths to write.
    pub writable: Vec<String>,
    /// Secrets to read all the same.
    pub readable: Vec<String>,
    /// Variables to pass all the same.
    pub variables: Vec<String>,
    /// Ports to open.
    pub ports: Vec<u16>,
    /// The folders of Belay's own code.
    pub installation: Vec<PathBuf>,
}

/// One command's confinement, with what it takes to tell afterwards how that went.
pub struct Plan {
    /// For the keeper.
    pub confinement: Confinement,
    /// The package managers' settings that are hidden for the tokens in them.
    pub token_files: Vec<PathBuf>,
    snapshot: Arc<Snapshot>,
    watch: Watch,
}

/// All that a plan is made from.
struct Scene<'a> {
    setup: &'a Setup,
    snapshot: Arc<Snapshot>,
    request: &'a Request,
    /// The keys to which the user has said yes.
    approvals: Vec<String>,
}

impl Scene<'_> {
    fn book(&self) -> &Rulebook {
        &self.snapshot.rulebook
    }

    fn home(&self) -> &Path {
        &self.setup.places.home
    }

    fn variable(&self, wanted: &str) -> Option<&str> {
        self.request.env.iter().find(|(name, value)| name == wanted && !value.is_empty()).map(|(_, value)| &**value)
    }

    /// The policy's list at `key`, and `more`.
    fn listed(&self, key: &str, more: &[String]) -> Vec<String> {
        self.book().settings.texts(key).into_iter().map(str::to_owned).chain(more.iter().cloned()).collect()
    }

    /// `name` from `project`. A link in `editable` is not followed, since whoever can write there decides where it leads.
    fn resolve(&self, name: &str, project: &Path, editable: &[PathBuf]) -> PathBuf {
        let path = resolve_tool_path(name, project, self.home());
        if bounds::is_editable(&path, editable, self.home()) { path } else { real_path(&path) }
    }
}

impl Policy {
    /// Plans one command's confinement, from the files as they stand now.
    pub fn confinement(&self, request: &Request) -> Result<Plan> {
        let scene = self.scene(request);
        let (mut confinement, token_files, watched) = if request.is_for_work {
            let bounds = work::Bounds::of(&scene);
            (bounds.prepare(&scene)?, bounds.token_files, bounds.watched)
        } else {
            (review::confinement(&scene)?, Vec::new(), Vec::new())
        };
        confinement.covered = sockets::to_cover(&scene, &confinement);
        // A name that is not UTF-8 cannot cross to the keeper, and so is granted nothing.
        let Confinement { readable, writable, outputs, .. } = &mut confinement;
        for paths in [readable, writable, outputs] {
            paths.retain(|path| path.to_str().is_some());
        }
        // Landlock hides by granting nothing, so a secret's name need not cross at all.
        confinement.hidden.retain(|path| path.to_str().is_some() || !cfg!(target_os = "linux"));
        Ok(Plan { confinement, token_files, snapshot: scene.snapshot, watch: Watch::begin(watched) })
    }

    /// The protected files that have changed since `plan` was made. If a policy file is among them, the sandbox keeps
    /// the bounds that it had, so that no command can widen the next one's.
    pub fn changes_under(&self, plan: &Plan) -> Vec<PathBuf> {
        let changed = plan.watch.changes();
        if self.setup.layers.iter().any(|layer| changed.contains(&layer.file)) {
            self.pin_sandbox(Some(plan.snapshot.clone()));
        }
        changed
    }

    fn scene<'a>(&'a self, request: &'a Request) -> Scene<'a> {
        let snapshot = if request.is_for_work { self.for_sandbox() } else { self.current() };
        let approvals = [self.session_approvals(), self.current().approvals.clone()].concat();
        Scene { setup: &self.setup, snapshot, request, approvals }
    }
}
