//! The process table, from `/proc`.

use std::fs;
use std::os::fd::{AsRawFd, FromRawFd, OwnedFd};

use nix::errno::Errno;
use nix::libc;
use nix::sys::signal::{Signal, kill};
use nix::unistd::{Pid, getpid};

use super::Process;

/// Whether the keeper is a subreaper, so that nothing below it can leave.
pub fn adopts_orphans() -> bool {
    nix::sys::prctl::get_child_subreaper().unwrap_or(false)
}

pub fn all() -> Vec<Process> {
    let entries = fs::read_dir("/proc").into_iter().flatten().flatten();
    entries.filter_map(|entry| one(entry.file_name().to_str()?.parse().ok()?)).collect()
}

pub fn one(pid: i32) -> Option<Process> {
    let stat = read(pid, "stat");
    // The name may hold anything, brackets too.
    let (name, rest) = stat.split_once('(')?.1.rsplit_once(") ")?;
    let fields: Vec<_> = rest.split(' ').collect();
    Some(Process {
        pid,
        parent: fields.get(1)?.parse().ok()?,
        session: fields.get(3)?.parse().ok()?,
        started: fields.get(19)?.parse().ok()?,
        name: name.to_owned(),
        // The state is the main thread's, which may have left others running.
        is_zombie: fields[0] == "Z" && fields.get(17)?.parse::<u32>().ok()? <= 1,
    })
}

pub fn arguments(pid: i32) -> Vec<String> {
    read(pid, "cmdline").split_terminator('\0').map(str::to_owned).collect()
}

pub fn memory_bytes(pid: i32) -> u64 {
    let status = read(pid, "status");
    let kilobytes =
        status.lines().find_map(|line| line.strip_prefix("VmRSS:")?.split_whitespace().next()?.parse().ok());
    kilobytes.unwrap_or(0u64) * 1024
}

/// Signals `process`, and never a stranger that has taken over its pid.
pub fn signal(process: &Process, signal: Signal) -> nix::Result<()> {
    // A child's pid cannot be reused before we reap it. So without pidfds a tree still ends, a generation at a time.
    if process.parent == getpid().as_raw() {
        return kill(Pid::from_raw(process.pid), signal);
    }
    // SAFETY: the call takes no pointer.
    let opened = Errno::result(unsafe { libc::syscall(libc::SYS_pidfd_open, process.pid, 0) });
    // With no orphan coming to us either, only the start time can tell, as on macOS.
    if opened.is_err() && !adopts_orphans() && super::is_alive(process) {
        return kill(Pid::from_raw(process.pid), signal);
    }
    // SAFETY: the kernel has just made this descriptor for us.
    let handle = unsafe { OwnedFd::from_raw_fd(opened.or(Err(Errno::ESRCH))? as i32) };
    if one(process.pid).is_none_or(|now| now.started != process.started) {
        return Err(Errno::ESRCH);
    }
    let no_info = std::ptr::null::<libc::siginfo_t>();
    // SAFETY: the descriptor is open, and the kernel takes a null `info`.
    Errno::result(unsafe { libc::syscall(libc::SYS_pidfd_send_signal, handle.as_raw_fd(), signal as i32, no_info, 0) })
        .map(drop)
}

/// Empty once the process has gone.
fn read(pid: i32, file: &str) -> String {
    String::from_utf8_lossy(&fs::read(format!("/proc/{pid}/{file}")).unwrap_or_default()).into_owned()
}
