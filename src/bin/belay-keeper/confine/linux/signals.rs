//! Whom a command may signal, where no Landlock scope or PID namespace says.
//!
//! The sandbox can have neither, since a later command must be able to stop an earlier one's server. This stops a
//! careless `pkill`. A hostile program can still signal a thread, which runtimes do too often for it to be judged.

use std::fs;
use std::path::Path;

use nix::errno::Errno;
use nix::unistd::{Pid, getpgid, getpid, getppid};

use crate::protocol::Confinement;
use crate::table::{self, Process};

/// A table that changes while it is read could lead round in a circle.
const MAX_ANCESTORS: usize = 1000;

pub struct Signals {
    /// The process whose other keepers' trees may be signalled too.
    owner: Option<i32>,
}

impl Signals {
    pub fn new(plan: &Confinement) -> Self {
        Self { owner: plan.is_for_work.then(|| getppid().as_raw()) }
    }

    /// `target` is a process, or the negative of a group.
    pub fn judge(&self, target: i32) -> nix::Result<()> {
        let is_member = |it: &Process| {
            getpgid(Some(Pid::from_raw(it.pid))).is_ok_and(|group| group.as_raw() == target.wrapping_neg())
        };
        let targets = match target {
            0 => Vec::new(),
            1.. => table::one(target).into_iter().collect(),
            _ => table::all().into_iter().filter(is_member).collect(),
        };
        // One that has just gone has no ancestors, and the kernel says so itself.
        let is_foreign = |process: &Process| !self.is_kept(process) && table::is_alive(process);
        if targets.iter().any(is_foreign) { Err(Errno::EPERM) } else { Ok(()) }
    }

    /// The same for the process that a descriptor of `sender` stands for: a pidfd, or its folder in `/proc`.
    pub fn judge_descriptor(&self, sender: &Path, descriptor: i32) -> nix::Result<()> {
        let facts = fs::read_to_string(sender.join(format!("fdinfo/{descriptor}"))).unwrap_or_default();
        let of_pidfd = facts.lines().find_map(|line| line.strip_prefix("Pid:")?.trim().parse().ok());
        let of_folder =
            || fs::read_link(sender.join(format!("fd/{descriptor}"))).ok()?.file_name()?.to_str()?.parse().ok();
        of_pidfd.or_else(of_folder).filter(|pid| *pid > 0).map_or(Ok(()), |pid| self.judge(pid))
    }

    /// Where orphans go to init, only its session still leads to its keeper.
    fn is_kept(&self, process: &Process) -> bool {
        let own = table::one(getpid().as_raw());
        let is_keeper = |it: &Process| {
            own.as_ref().is_some_and(|own| it.pid == own.pid || (it.name == own.name && Some(it.parent) == self.owner))
        };
        let ancestors = std::iter::successors(table::one(process.parent), |it| table::one(it.parent));
        !is_keeper(process) && ancestors.take(MAX_ANCESTORS).chain(table::one(process.session)).any(|it| is_keeper(&it))
    }
}
