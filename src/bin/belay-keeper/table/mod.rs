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
