//! Who belongs to the tree, who is meant to stay, and how the rest are ended.

use std::collections::{HashMap, HashSet};
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;
use std::time::{Duration, Instant};

use nix::errno::Errno;
use nix::libc;
use nix::sys::signal::Signal;
use nix::unistd::{Pid, getpid};

use crate::protocol::{Member, Status};
use crate::table::{self, Identity, Process};

/// A busy pipe wakes the keeper far more often than the process table is worth reading.
const MIN_SURVEY_GAP: Duration = Duration::from_millis(10);
/// Another user's process cannot be stopped, and may fork for ever.
const MAX_FREEZE_ROUNDS: usize = 10;
/// Enough to tell one process from another.
const MAX_COMMAND_CHARS: usize = 500;

/// The first command and all its descendants.
pub struct Tree {
    /// Until it is reaped.
    root: Option<Pid>,
    keeper: i32,
    keep: Vec<String>,
    /// Those seen at the last survey. Where orphans go to init, only this remembers them.
    known: HashSet<Identity>,
    /// Those that an ending leaves alone.
    spared: HashSet<Identity>,
    surveyed_at: Option<Instant>,
    pressed_at: Option<Instant>,
}

impl Tree {
    pub fn new(root: Pid, keep: &[String]) -> Self {
        let (known, spared, surveyed_at, pressed_at) = Default::default();
        Self {
            root: Some(root),
            keeper: getpid().as_raw(),
            keep: keep.to_vec(),
            known,
            spared,
            surveyed_at,
            pressed_at,
        }
    }

    pub fn has_root_exited(&self) -> bool {
        self.root.is_none()
    }

    /// Reaps what has died. Gives the first command's status if it was among them, and whether nothing is left.
    pub fn reap(&mut self) -> (Option<Status>, bool) {
        let mut root_status = None;
        let has_children = loop {
            let mut raw = 0;
            // SAFETY: `raw` outlives the call. nix's wrapper loses the status of a death by a real-time signal.
            let pid = unsafe { libc::waitpid(-1, &raw mut raw, libc::WNOHANG) };
            if pid <= 0 {
                break pid == 0;
            }
            if self.root.take_if(|root| root.as_raw() == pid).is_some() {
                let status = ExitStatus::from_raw(raw);
                root_status = Some(Status { code: status.code(), signal: status.signal() });
            }
        };
        let has_strays = !table::adopts_orphans()
            && ((root_status.is_none() && is_recent(self.surveyed_at)) || !self.survey().is_empty());
        (root_status, !has_children && !has_strays)
    }

    /// Asks every member to end, and wakes the stopped ones so that they can.
    pub fn terminate(&mut self, may_spare: bool) {
        let members = self.survey();
        self.spared = if may_spare { self.staying(&members) } else { HashSet::new() };
        for member in members.iter().filter(|member| !self.spared.contains(&member.identity())) {
            let _ = (table::signal(member, Signal::SIGTERM), table::signal(member, Signal::SIGCONT));
        }
    }

    /// Goes on with an ending, by force if `is_overdue`. Gives whether there is anything to wait for.
    pub fn press(&mut self, is_overdue: bool) -> bool {
        if is_recent(self.pressed_at) || (!is_overdue && self.spared.is_empty()) {
            return true;
        }
        let doomed = if is_overdue && !table::adopts_orphans() { self.freeze() } else { self.doomed() };
        self.pressed_at = Some(Instant::now());
        for member in doomed.iter().filter(|_| is_overdue) {
            // Another user's process would be waited for in vain.
            if table::signal(member, Signal::SIGKILL) == Err(Errno::EPERM) {
                self.spared.insert(member.identity());
            }
        }
        // With nobody spared, only `reap` can tell that all are gone.
        !doomed.is_empty() || self.spared.is_empty()
    }

    /// The members that are neither spared nor below one that is.
    fn doomed(&mut self) -> Vec<Process> {
        let mut members = self.survey();
        self.spared = with_descendants(&members, |member| self.spared.contains(&member.identity()));
        members.retain(|member| !self.spared.contains(&member.identity()));
        members
    }

    /// Stops the doomed until no new one appears. A child born as its parent is killed would go to init unseen.
    fn freeze(&mut self) -> Vec<Process> {
        let mut stopped = HashSet::new();
        for _ in 0..MAX_FREEZE_ROUNDS {
            let (doomed, before) = (self.doomed(), stopped.len());
            for member in doomed.iter().filter(|member| stopped.insert(member.identity())) {
                let _ = table::signal(member, Signal::SIGSTOP);
            }
            if stopped.len() == before {
                return doomed;
            }
        }
        self.doomed()
    }

    /// The live members, parents first.
    pub fn describe(&mut self) -> Vec<Member> {
        let members = self.survey();
        let staying = self.staying(&members);
        let describe = |member: &Process| Member {
            pid: member.pid as u32,
            command: table::arguments(member.pid).join(" ").trim().chars().take(MAX_COMMAND_CHARS).collect(),
            memory_bytes: table::memory_bytes(member.pid),
            stays: staying.contains(&member.identity()),
        };
        members.iter().filter(|member| !member.is_zombie).map(describe).collect()
    }

    /// The members, parents first.
    fn survey(&mut self) -> Vec<Process> {
        let mut all = table::all();
        all.retain(|process| process.pid != self.keeper);
        // The keeper leads the session, so while it lives no stranger can have that session's id.
        self.known = with_descendants(&all, |process| {
            process.parent == self.keeper || process.session == self.keeper || self.known.contains(&process.identity())
        });
        all.retain(|process| self.known.contains(&process.identity()));
        // Only a zombie of the keeper's own is worth waiting for. A container's init may never reap the others.
        all.retain(|process| !process.is_zombie || process.parent == self.keeper);
        all.sort_by_key(|process| (process.started, process.pid));
        self.surveyed_at = Some(Instant::now());
        all
    }

    /// A named program stays once it is in the background. In the foreground it is the command that is being ended.
    fn staying(&self, members: &[Process]) -> HashSet<Identity> {
        with_descendants(members, |member| {
            let is_in_background =
                self.root.is_none_or(|root| member.session != self.keeper && member.pid != root.as_raw());
            is_in_background && !self.keep.is_empty() && {
                let arguments = table::arguments(member.pid);
                self.keep.iter().any(|pattern| is_named_by(pattern, &member.name, &arguments))
            }
        })
    }
}

fn is_recent(time: Option<Instant>) -> bool {
    time.is_some_and(|at| at.elapsed() < MIN_SURVEY_GAP)
}

/// Those of `all` that `is_seed` picks, and everything below them.
fn with_descendants(all: &[Process], is_seed: impl Fn(&Process) -> bool) -> HashSet<Identity> {
    let mut children: HashMap<i32, Vec<&Process>> = HashMap::new();
    for process in all {
        children.entry(process.parent).or_default().push(process);
    }
    let mut pending: Vec<_> = all.iter().filter(|process| is_seed(process)).collect();
    let mut found = HashSet::new();
    while let Some(parent) = pending.pop() {
        found.insert(parent.identity());
        // A child that is older than its parent names a pid that has since been reused.
        pending.extend(children.remove(&parent.pid).into_iter().flatten().filter(|it| it.started >= parent.started));
    }
    found
}

/// Whether a process is the program that `pattern` starts with, and has its other words among its arguments.
fn is_named_by(pattern: &str, name: &str, arguments: &[String]) -> bool {
    // Servers retitle themselves: "tmux: server", "redis-server *:6379".
    let words: Vec<_> = arguments.iter().flat_map(|argument| argument.split_whitespace()).collect();
    let titles = [name.split_whitespace().next(), words.first().copied(), arguments.first().map(String::as_str)];
    fn program(title: &str) -> &str {
        title.rsplit('/').next().unwrap_or(title).trim_end_matches(':')
    }
    let mut wanted = pattern.split_whitespace();
    wanted.next().is_some_and(|first| titles.into_iter().flatten().any(|title| program(title) == program(first)))
        && wanted.all(|word| words.contains(&word))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pattern_names_a_program_and_its_arguments() {
        let named = |pattern, name, line: &[&str]| {
            is_named_by(pattern, name, &line.iter().map(ToString::to_string).collect::<Vec<_>>())
        };
        assert!(named("tmux", "tmux: server", &["tmux", "new", "-d"]));
        assert!(named("redis-server", "redis-server", &["/usr/bin/redis-server *:6379"]));
        assert!(named("java GradleDaemon", "main", &["/opt/My JDK/bin/java", "-Xmx1g", "GradleDaemon"]));
        assert!(!named("java GradleDaemon", "java", &["java", "-jar", "app.jar"]));
        assert!(!named("postgres", "tail", &["tail", "-f", "postgres"]));
        assert!(!named("", "sleep", &["sleep"]));
    }

    #[test]
    fn a_reused_pid_does_not_bring_in_the_old_holders_children() {
        let process =
            |pid, parent, started| Process { pid, parent, session: 1, started, name: String::new(), is_zombie: false };
        let all = [process(10, 1, 500), process(11, 10, 501), process(12, 10, 100)];
        assert_eq!(with_descendants(&all, |it| it.pid == 10), HashSet::from([(10, 500), (11, 501)]));
    }
}
