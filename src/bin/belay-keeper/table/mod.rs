//! The system's process table.

#[cfg_attr(target_os = "linux", path = "linux.rs")]
#[cfg_attr(target_os = "macos", path = "macos.rs")]
mod system;

pub use system::{adopts_orphans, all, arguments, memory_bytes, one, signal};

/// A pid and a start time. Unlike a pid alone, it is never reused.
pub type Identity = (i32, u64);

pub struct Process {
    pub pid: i32,
    pub parent: i32,
    pub session: i32,
    /// In the system's own unit.
    pub started: u64,
    pub name: String,
    pub is_zombie: bool,
}

impl Process {
    pub fn identity(&self) -> Identity {
        (self.pid, self.started)
    }
}

/// Whether `process` still runs, and has not just passed on its pid.
pub fn is_alive(process: &Process) -> bool {
    one(process.pid).is_some_and(|now| now.started == process.started && !now.is_zombie)
}

#[cfg(test)]
mod tests {
    use nix::unistd::{getpid, getppid, getsid};

    use super::*;

    #[test]
    fn the_table_holds_this_process_and_the_first_one_which_is_another_users() {
        let (all, own) = (all(), one(getpid().as_raw()).unwrap());
        assert_eq!((own.parent, own.session), (getppid().as_raw(), getsid(None).unwrap().as_raw()));
        assert!(own.name.starts_with("belay") && is_alive(&own));
        assert!(all.iter().any(|it| it.identity() == own.identity()));
        assert!(all.iter().any(|it| it.pid == 1 && it.started <= own.started));
        assert!(all.iter().all(|it| it.pid > 0));
    }
}
