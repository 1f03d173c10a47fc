//! Following a session's tool calls, and writing what they did into the ledger.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use super::account::{Account, Rigour, add_missing};
use super::artifacts;
use super::changes::Changes;
use super::check::Suite;
use super::counts::{Counts, Printed};
use super::language::is_prose;
use super::ledger::{Change, Event, History, Ledger, Outcome, Run};
use super::plan::{Plan, Planned, Step, may_change, plan_for, read_marks};
use super::project::{Projects, Validation};
use super::revisions::Revisions;
use super::stored::Stored;
use crate::policy::{Call, Policy};
use crate::workspace::{Reach, Workspace};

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
    /// Whether that is only a part of it.
    pub is_cut: bool,
}

struct Running {
    plan: Plan,
    /// Whether only the walk after its batch tells what it changed.
    needs_walk: bool,
    marks: Option<PathBuf>,
    start: SystemTime,
    /// Whether another call's change was found while this one ran.
    is_overlapped: bool,
}

impl Running {
    /// The last step that could have made `change`. What only a check could have made is output.
    fn maker_of(&self, change: &Change) -> Option<usize> {
        let rewrites = |step: &Step| matches!(step, Step::Check(it) if it.check.fixes) && change.before.is_some();
        self.plan.steps.iter().rposition(|step| may_change(step, &change.path) || rewrites(step))
    }

    fn names(&self, file: &Path) -> bool {
        !self.needs_walk && self.plan.writes.iter().any(|it| it == file)
    }
}

/// One session's ledger, and the calls that are under way.
pub struct Tracker {
    policy: Arc<Policy>,
    changes: Changes,
    ledger: Ledger,
    running: HashMap<String, Running>,
    /// The calls that have ended, and wait for the walk after their batch.
    ended: Vec<(Running, Ending)>,
    /// Whether this turn has had its first walk, which passes over whatever the user did before it.
    has_baseline: bool,
    /// Whether any call of this turn could change something.
    has_begun: bool,
    /// Whether the run is to be trusted unseen.
    is_strict: bool,
    revisions: Revisions,
    stored: Stored,
}

impl Tracker {
    /// Starts with an empty ledger. Each call must enter `workspace` before it begins, and leave before it finishes.
    pub fn new(policy: Arc<Policy>, workspace: Arc<Workspace>, is_strict: bool) -> Self {
        let (ledger, running, ended, stored, has_baseline, has_begun) = Default::default();
        let (revisions, changes) = (Revisions::new(workspace.hash_kind()), Changes::new(workspace));
        Self { policy, changes, ledger, running, ended, has_baseline, has_begun, is_strict, revisions, stored }
    }

    /// Whether nothing has happened yet that would send it looking through the project.
    pub fn is_fresh(&self) -> bool {
        !self.has_begun && self.ledger.open.is_empty()
    }

    /// Replaces the ledger with one of `events`.
    pub fn restore(&mut self, events: Vec<Event>) {
        self.ledger = Ledger::default();
        (self.has_baseline, self.has_begun) = (false, false);
        events.into_iter().for_each(|event| self.ledger.add(event));
        self.stored = Stored::of(&self.ledger);
    }

    /// The events since this was last called, for the session to store.
    pub fn take_events(&mut self) -> Vec<Event> {
        self.stored.take()
    }

    /// Notes that `call` is about to run. Gives the command to run in its place, which writes to the file `marks`.
    pub fn begin(&mut self, id: String, call: &Call, reach: &Reach, marks: PathBuf) -> Option<String> {
        let snapshot = self.policy.current();
        let plan = plan_for(call, &snapshot);
        let is_again = self.running.remove(&id).is_some();
        self.changes.follow();
        if !is_again && !self.is_walk_awaited() {
            // No call can have made these, but a job that one left running may have.
            let meanwhile = self.changes.claim(|file| !self.running.values().any(|call| call.names(file)));
            self.record_changes(if self.has_baseline { meanwhile } else { Vec::new() });
        }
        self.has_baseline |= reach.is_anywhere;
        self.has_begun |= !plan.steps.is_empty();
        let site = snapshot.rulebook.site();
        let is_output = |file: &Path| {
            let mut folders = file.ancestors().skip(1).take_while(|it| *it != site.places.project);
            folders.any(|folder| site.regenerable.iter().any(|it| !it.beside.is_empty() && it.fits(folder)))
        };
        for file in plan.writes.iter().filter(|file| !is_output(file)) {
            // What a shell writes inside the project is found by the walk, unless it is ignored.
            if call.command.is_none() || !self.changes.is_walked(file) {
                self.changes.count(file);
            }
        }
        // By the second time, other calls of the batch may be writing.
        if !is_again && reach.is_anywhere {
            self.revisions.keep_all(self.changes.latest());
        } else if !is_again {
            plan.writes.iter().for_each(|file| self.revisions.keep(file));
        }
        let command = plan.instrument(&marks);
        let (marks, start) = (command.is_some().then_some(marks), SystemTime::now());
        self.running.insert(id, Running { plan, needs_walk: reach.is_anywhere, marks, start, is_overlapped: false });
        command
    }

    /// Forgets a call that began and did not run.
    pub fn abandon(&mut self, id: &str) {
        self.running.remove(id);
        self.conclude_batch();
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

    /// The files that `call` is seen to write.
    pub fn writes_of(&self, call: &Call) -> Vec<PathBuf> {
        plan_for(call, &self.policy.current()).writes
    }

    /// Notes how the call `id` ended, and what it changed.
    pub fn finish(&mut self, id: &str, ending: Ending) {
        let Some(call) = self.running.remove(id) else { return };
        if call.needs_walk {
            self.ended.push((call, ending));
            return self.conclude_batch();
        }
        self.changes.follow();
        let changes = self.changes.claim(|file| call.names(file));
        self.conclude_call(&call, &ending, changes);
    }

    fn is_walk_awaited(&self) -> bool {
        self.running.values().any(|call| call.needs_walk)
    }

    /// Shares out what the walk after a batch found, once the last call that needs it has ended.
    fn conclude_batch(&mut self) {
        if self.ended.is_empty() || self.is_walk_awaited() {
            return;
        }
        self.changes.follow();
        let mut changes = self.changes.claim(|file| !self.running.values().any(|call| call.names(file)));
        let calls = || self.ended.iter().map(|(call, _)| call);
        // Another branch's files are not the model's work. Under work of its own, they do outdate its checks.
        if calls().all(|call| call.plan.only_switches) && self.ledger.open.is_empty() && self.running.is_empty() {
            changes.clear();
        }
        let root = self.changes.root();
        changes.retain(|it| {
            self.ledger.open.contains_key(&it.path) || !calls().any(|call| call.plan.checks_out(it, root))
        });
        let has_checked = calls().any(|call| call.plan.checks().next().is_some());
        let mut shares = vec![Vec::new(); self.ended.len()];
        let mut by_any = Vec::new();
        for change in changes {
            let mut makers = calls().enumerate().filter(|(_, call)| call.maker_of(&change).is_some());
            match (makers.next(), makers.next()) {
                (Some((at, _)), None) => shares[at].push(change),
                (None, _) if has_checked => {}
                _ => by_any.push(change),
            }
        }
        self.record_changes(by_any);
        for share in shares {
            let (call, ending) = self.ended.remove(0);
            self.conclude_call(&call, &ending, share);
        }
    }

    /// Records the steps of `call` in order, each after the changes that it made.
    fn conclude_call(&mut self, call: &Running, ending: &Ending, changes: Vec<Change>) {
        let mut by_step = vec![Vec::new(); call.plan.steps.len()];
        for change in changes {
            if let Some(at) = call.maker_of(&change) {
                by_step[at].push(change);
            }
        }
        let marks = call.marks.as_deref().map(read_marks).unwrap_or_default();
        for (step, files) in call.plan.steps.iter().zip(by_step) {
            self.record_changes(files);
            if let Step::Check(planned) = step
                && let Some(run) = self.conclude(planned, call, &marks, ending)
            {
                self.record(Event::Checked(run));
            }
        }
        let is_unread = |file: &&PathBuf| self.ledger.open.get(*file).is_some_and(|open| !open.is_read_back);
        let files: Vec<PathBuf> = call.plan.shows.iter().filter(is_unread).cloned().collect();
        if ending.is_ok && !call.is_overlapped && !files.is_empty() {
            self.record(Event::ReadBack { files });
        }
    }

    fn conclude(
        &self,
        planned: &Planned,
        call: &Running,
        marks: &HashMap<String, i32>,
        ending: &Ending,
    ) -> Option<Run> {
        let check = planned.check.clone();
        let shares_totals = |other: &Planned| {
            let (own, theirs) = (&check.profiles, &other.check.profiles);
            let is_alike = own.is_empty() || theirs.is_empty() || own.iter().any(|it| theirs.contains(it));
            other.span != planned.span && other.check.may_run_tests() && is_alike
        };
        let (is_partial, is_shared) = (ending.is_cut || planned.is_diverted, call.plan.checks().any(shares_totals));
        let printed = Printed { text: &ending.output, is_partial, is_shared };
        let is_armed = marks.contains_key("armed");
        let implied =
            ending.exit_code.filter(|code| if *code == 0 { planned.is_decisive } else { planned.is_last && !is_armed });
        let run = match marks.get(&planned.span.start.to_string()).copied().or(implied) {
            Some(status) if planned.is_own_status => self.measure(Run::ended(check, status, printed)),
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

    /// Adds whether `run` took in all the tests of its projects.
    fn measure(&self, mut run: Run) -> Run {
        if !run.is_of_tests() {
            return run;
        }
        self.with_projects(|projects| {
            run.is_narrowed = Some(!projects.is_whole(&run.check));
            for suite in &mut run.check.suites {
                if let Some(reach) = projects.usual_reach(suite) {
                    suite.reach = reach;
                }
            }
            let is_bare = |it: &Suite| run.check.covers.iter().all(|folder| !projects.has_tests(folder, &it.language));
            let found_none = run.exit_code == Some(0) && run.counts == Some(Counts::default());
            // Where there are no tests to find, `cargo test` and `go test` have still compiled the code.
            if found_none && run.check.suites.first().is_some_and(is_bare) {
                (run.outcome, run.hint, run.check.kind) = (Outcome::Passed, None, "build".to_owned());
                run.check.suites.clear();
            }
        });
        run
    }

    fn with_projects<T>(&self, read: impl FnOnce(&Projects) -> T) -> T {
        read(&Projects::new(&self.policy, &self.policy.current(), self.changes.latest()))
    }

    /// Records what changed while no call ran, as by a job in the background.
    pub fn catch_up(&mut self) {
        if self.has_begun {
            self.changes.look(self.has_baseline);
            let changes = self.changes.claim(|_| true);
            self.record_changes(changes);
        }
    }

    /// Follows the user's undo or redo of `files`. It outdates their checks, and is no new work of the model's.
    pub fn follow_restore(&mut self, files: Vec<PathBuf>) {
        let change = |path: PathBuf| {
            let (before, after) = (self.ledger.histories.get(&path)?.present.clone(), self.changes.digest_now(&path));
            (before != after).then(|| Change::new(path, before, after))
        };
        let files: Vec<_> = files.into_iter().filter_map(change).collect();
        let closed =
            files.iter().map(|it| it.path.clone()).filter(|path| !self.ledger.open.contains_key(path)).collect();
        if !files.is_empty() {
            self.record_changes(files);
            self.record(Event::Settled { files: closed });
        }
    }

    /// Gives `read` how the work stands. If a person `is_asking`, every failure that still stands is in it.
    pub fn account<T>(&self, is_asking: bool, read: impl FnOnce(&Account) -> T) -> T {
        let rigour = Rigour { is_strict: self.is_strict, is_asked: is_asking };
        self.with_projects(|projects| read(&Account::of(&self.ledger, projects, rigour)))
    }

    /// Ends a turn. What is verified by now is closed.
    pub fn settle(&mut self) {
        let changes = self.ledger.histories.values().map(History::last_change);
        let has_news = changes.chain(self.ledger.runs.last().map(|run| run.0)).any(|it| it > self.ledger.turn_start());
        let files = self.account(false, |account| account.verified());
        if has_news || !files.is_empty() {
            self.record(Event::Settled { files });
        }
        self.running.clear();
        self.ended.clear();
        (self.has_baseline, self.has_begun) = (false, false);
    }

    /// The commands that validate the open changes, or if they have none, the working directory.
    pub fn validations(&self) -> Vec<Validation> {
        self.with_projects(|projects| {
            let (mut all, mut added) = (Vec::new(), Vec::new());
            for file in self.ledger.open.keys() {
                add_missing(&mut all, projects.validations(file));
                if !projects.required.own.applies_to(file) {
                    add_missing(&mut all, projects.tests_of(file));
                }
                add_missing(&mut added, projects.required.added.lacking(file, |_| false));
            }
            if all.is_empty() {
                let cwd = &projects.snapshot.rulebook.site().places.cwd;
                all = projects.validations(cwd);
                add_missing(&mut added, projects.required.added.lacking(cwd, |_| false));
            }
            add_missing(&mut all, added);
            all
        })
    }

    fn record_changes(&mut self, files: Vec<Change>) {
        if files.is_empty() {
            return;
        }
        let snapshot = self.policy.current();
        let projects = Projects::new(&self.policy, &snapshot, self.changes.latest());
        for call in self.running.values_mut().chain(self.ended.iter_mut().map(|(call, _)| call)) {
            let is_checked = |file: &Path| call.plan.checks().any(|planned| projects.covers(&planned.check, file));
            let matters = |file: &PathBuf| call.plan.shows.contains(file) || (!is_prose(file) && is_checked(file));
            call.is_overlapped |= files.iter().any(|change| matters(&change.path));
        }
        let revisions = self.revisions.of(&files, |file| {
            let failures = self.ledger.failures_at(usize::MAX, |check| projects.covers(check, file));
            failures.into_iter().map(|(_, run)| run).collect()
        });
        self.record(Event::Changed { files });
        if !revisions.is_empty() {
            self.record(Event::Revised { files: revisions });
        }
    }

    fn record(&mut self, event: Event) {
        self.ledger.add(event.clone());
        self.stored.add(event, &self.ledger, self.changes.root());
    }
}
