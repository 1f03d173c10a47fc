//! Following a session's tool calls, and writing what they did into the ledger.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use super::account::{Account, add_missing};
use super::ledger::{Change, Event, History, Ledger, Outcome, Run};
use super::plan::{Plan, Planned, Step, may_change, plan_for, read_marks};
use super::project::{Projects, Validation, is_prose};
use super::tree::Tree;
use super::{artifacts, ignores};
use crate::files::real_path;
use crate::policy::{Call, Policy};

const HIDDEN: &str = "The rest of the command hid its exit status. Run it on its own.";
const UNFINISHED: &str = "It did not finish.";
const OVERLAPPED: &str = "Files changed while it ran. Run it again, in a call of its own.";
const BAD_ARTIFACT: &str = "The build passed, but its output is not what artifactPolicy names.";

/// How a call ended.
#[derive(Default)]
pub struct Ending {
    /// Whether it succeeded.
    pub is_ok: bool,
    /// A shell's exit status, if it ran to its end.
    pub exit_code: Option<i32>,
    /// What it printed.
    pub output: String,
}

struct Running {
    plan: Plan,
    marks: Option<PathBuf>,
    start: SystemTime,
    /// Whether another call's change was found while this one ran.
    is_overlapped: bool,
}

/// One session's ledger, and the calls that are under way.
pub struct Tracker {
    policy: Arc<Policy>,
    left_out: Vec<PathBuf>,
    tree: Option<Tree>,
    ledger: Ledger,
    running: HashMap<String, Running>,
    /// Whether this turn has had its first look, which passes over whatever the user did before it.
    has_baseline: bool,
    unsaved: Vec<Event>,
    /// How many looks for changes there have been.
    pub looks: u32,
}

impl Tracker {
    /// Starts with an empty ledger. Nothing at the paths in `left_out` is ever a change.
    pub fn new(policy: Arc<Policy>, left_out: Vec<PathBuf>) -> Self {
        let left_out = left_out.iter().map(|path| real_path(path)).collect();
        let (ledger, running, unsaved) = Default::default();
        Self { policy, left_out, tree: None, ledger, running, has_baseline: false, unsaved, looks: 0 }
    }

    /// Replaces the ledger with one of `events`.
    pub fn restore(&mut self, events: Vec<Event>) {
        self.ledger = Ledger::default();
        self.has_baseline = false;
        events.into_iter().for_each(|event| self.ledger.add(event));
    }

    /// The events since this was last called, for the session to store.
    pub fn take_events(&mut self) -> Vec<Event> {
        std::mem::take(&mut self.unsaved)
    }

    /// Whether the project has too many files to look through.
    pub fn is_too_large(&self) -> bool {
        self.tree.as_ref().is_some_and(|tree| tree.is_too_large)
    }

    /// Notes that `call` is about to run. Gives the command to run in its place, which writes to the file `marks`.
    pub fn begin(&mut self, id: String, call: &Call, marks: PathBuf) -> Option<String> {
        let snapshot = self.policy.current();
        let plan = plan_for(call, &snapshot);
        self.running.remove(&id);
        if !plan.steps.is_empty() {
            if !self.has_baseline {
                self.look();
                self.has_baseline = true;
            } else if self.running.is_empty() && plan.checks().next().is_some() {
                self.catch_up();
            }
            let root = &snapshot.rulebook.site().places.project;
            let is_output = |file: &Path| file.ancestors().take_while(|it| *it != root).any(ignores::is_output);
            // What a shell writes inside the project is found by looking, unless it is ignored.
            let is_unseen = |file: &Path| call.command.is_none() || !file.starts_with(root) || self.is_too_large();
            let named: Vec<_> = plan.writes.iter().filter(|file| is_unseen(file) && !is_output(file)).collect();
            self.tree.iter_mut().for_each(|tree| named.iter().for_each(|file| tree.watch(file)));
        }
        let command = plan.instrument(&marks);
        let marks = command.is_some().then_some(marks);
        self.running.insert(id, Running { plan, marks, start: SystemTime::now(), is_overlapped: false });
        command
    }

    /// Forgets a call that began and did not run.
    pub fn abandon(&mut self, id: &str) {
        self.running.remove(id);
    }

    /// Notes that the gate refused `call`, so that the model is not sent back to a check that it may not run.
    pub fn refuse(&mut self, call: &Call) {
        let plan = plan_for(call, &self.policy.current());
        if let ([Step::Check(planned)], []) = (&plan.steps[..], &plan.writes[..]) {
            self.record(Event::Checked(Run::without_result(
                planned.check.clone(),
                Outcome::Unavailable,
                "The gate refused it.",
            )));
        }
    }

    /// Notes how the call `id` ended, and what it changed.
    pub fn finish(&mut self, id: &str, ending: &Ending) {
        let Some(call) = self.running.remove(id) else { return };
        let steps = &call.plan.steps;
        let mut changes = if steps.is_empty() { Vec::new() } else { self.look() };
        // Another branch's files are not the model's work. Under work of its own, they do outdate its checks.
        if call.plan.only_switches && self.ledger.open.is_empty() && self.running.is_empty() {
            changes.clear();
        }

        // Each change belongs to the last step that could have made it. What only a check could have made is output.
        let mut by_step = vec![Vec::new(); steps.len()];
        let mut by_others = Vec::new();
        for change in changes {
            let path = &change.path;
            let rewrites =
                |step: &Step| matches!(step, Step::Check(planned) if planned.check.fixes) && change.before.is_some();
            let mut others = self.running.values().flat_map(|other| &other.plan.steps);
            match steps.iter().rposition(|step| may_change(step, path) || rewrites(step)) {
                Some(at) => by_step[at].push(change),
                None if others.any(|step| may_change(step, path) || rewrites(step)) => by_others.push(change),
                None if call.plan.checks().next().is_none() && !self.is_checking() => by_others.push(change),
                None => {}
            }
        }
        let marks = call.marks.as_deref().map(read_marks).unwrap_or_default();
        for (step, files) in steps.iter().zip(by_step) {
            self.record_changes(files);
            if let Step::Check(planned) = step
                && let Some(run) = self.conclude(planned, &call, &marks, ending)
            {
                self.record(Event::Checked(run));
            }
        }
        self.record_changes(by_others);

        let is_unread = |file: &&PathBuf| self.ledger.open.get(*file).is_some_and(|open| !open.is_read_back);
        let files: Vec<PathBuf> = call.plan.shows.iter().filter(is_unread).cloned().collect();
        if ending.is_ok && !call.is_overlapped && !files.is_empty() {
            self.record(Event::ReadBack { files });
        }
    }

    fn is_checking(&self) -> bool {
        self.running.values().any(|call| call.plan.checks().next().is_some())
    }

    fn conclude(
        &self,
        planned: &Planned,
        call: &Running,
        marks: &HashMap<String, i32>,
        ending: &Ending,
    ) -> Option<Run> {
        let check = planned.check.clone();
        let is_armed = marks.contains_key("armed");
        let implied =
            ending.exit_code.filter(|code| if *code == 0 { planned.is_decisive } else { planned.is_last && !is_armed });
        let run = match marks.get(&planned.span.start.to_string()).copied().or(implied) {
            Some(status) if planned.is_own_status => Run::ended(check, status, &ending.output),
            None if ending.exit_code.is_none() => Run::without_result(check, Outcome::Unknown, UNFINISHED),
            // The shell never came to it.
            None if is_armed => return None,
            _ => Run::without_result(check, Outcome::Unknown, HIDDEN),
        };
        if run.outcome != Outcome::Passed {
            return Some(run);
        }
        if call.is_overlapped {
            return Some(Run::without_result(run.check, Outcome::Unknown, OVERLAPPED));
        }
        let lines = if run.check.kind == "build" {
            artifacts::faults(&self.policy.current(), &run.check, call.start)
        } else {
            Vec::new()
        };
        Some(if lines.is_empty() {
            run
        } else {
            Run { outcome: Outcome::BadArtifact, lines, hint: Some(BAD_ARTIFACT.to_owned()), ..run }
        })
    }

    /// Records what changed while no call ran, as by a job in the background.
    pub fn catch_up(&mut self) {
        if self.has_baseline {
            let changes = self.look();
            self.record_changes(changes);
        }
    }

    /// Gives `read` how the work stands.
    pub fn account<T>(&self, read: impl FnOnce(&Account) -> T) -> T {
        read(&Account::of(&self.ledger, &Projects::new(&self.policy.current())))
    }

    /// Ends a turn. What is verified by now is closed.
    pub fn settle(&mut self) {
        let changes = self.ledger.histories.values().map(History::last_change);
        let has_news = changes.chain(self.ledger.runs.last().map(|run| run.0)).any(|it| it > self.ledger.turn_start);
        let files = self.account(|account| account.verified());
        if has_news || !files.is_empty() {
            self.record(Event::Settled { files });
        }
        self.running.clear();
        self.has_baseline = false;
    }

    /// The commands that validate the open changes, or if they have none, the working directory.
    pub fn validations(&self) -> Vec<Validation> {
        let snapshot = self.policy.current();
        let projects = Projects::new(&snapshot);
        let mut all = Vec::new();
        self.ledger.open.keys().for_each(|file| add_missing(&mut all, projects.validations(file)));
        if all.is_empty() { projects.validations(&snapshot.rulebook.site().places.cwd) } else { all }
    }

    fn look(&mut self) -> Vec<Change> {
        self.looks += 1;
        let tree = self.tree.get_or_insert_with(|| {
            let book = &self.policy.current().rulebook;
            Tree::new(
                &book.site().places.project,
                self.left_out.clone(),
                &book.settings.texts("filePolicy.regenerable"),
            )
        });
        tree.look()
    }

    fn record_changes(&mut self, files: Vec<Change>) {
        if files.is_empty() {
            return;
        }
        let snapshot = self.policy.current();
        let projects = Projects::new(&snapshot);
        for call in self.running.values_mut() {
            let is_checked = |file: &Path| call.plan.checks().any(|planned| projects.covers(&planned.check, file));
            let matters = |file: &PathBuf| call.plan.shows.contains(file) || (!is_prose(file) && is_checked(file));
            call.is_overlapped |= files.iter().any(|change| matters(&change.path));
        }
        self.record(Event::Changed { files });
    }

    fn record(&mut self, event: Event) {
        self.unsaved.push(event.clone());
        self.ledger.add(event);
    }
}
