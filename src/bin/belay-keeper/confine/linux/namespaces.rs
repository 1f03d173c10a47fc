//! Namespaces of the command's own: mounts always, a network if it may not share one, and pids on older kernels.

use std::fs;
use std::os::fd::AsRawFd;

use anyhow::{Context, Result};
use nix::errno::Errno;
use nix::libc;
use nix::mount::{MsFlags, mount};
use nix::sched::{CloneFlags, unshare};
use nix::sys::signal::{SigHandler, SigSet, Signal, kill, signal};
use nix::sys::socket::{AddressFamily, SockFlag, SockType, socket};
use nix::unistd::{ForkResult, Pid, fork, getegid, geteuid, pause};

use crate::start::close_strays;

/// Takes mounts of its own, and with `has_own_network` only a fresh loopback to talk to.
pub fn enter(has_own_network: bool) -> Result<()> {
    let (user, group) = (geteuid(), getegid());
    let mut kinds = CloneFlags::CLONE_NEWNS;
    kinds.set(CloneFlags::CLONE_NEWNET, has_own_network);
    // In a user namespace root would lose its way into other users' files.
    if !user.is_root() || unshare(kinds).is_err() {
        unshare(kinds | CloneFlags::CLONE_NEWUSER).context("unshare")?;
        fs::write("/proc/self/setgroups", "deny").context("setgroups")?;
        fs::write("/proc/self/uid_map", format!("{user} {user} 1")).context("uid_map")?;
        fs::write("/proc/self/gid_map", format!("{group} {group} 1")).context("gid_map")?;
    }
    if has_own_network {
        raise_loopback().context("raising the loopback")?;
    }
    Ok(())
}

/// Returns in a child that can name no process outside its tree. The caller stays behind, and ends as that child does.
pub fn hide_other_processes() -> nix::Result<()> {
    unshare(CloneFlags::CLONE_NEWPID)?;
    // The first process of a namespace ignores most signals, so the command must be the second.
    // SAFETY: this process has one thread.
    let ForkResult::Parent { child: first } = (unsafe { fork() })? else { adopt_orphans() };
    // SAFETY: as above.
    match unsafe { fork() } {
        Ok(ForkResult::Parent { child }) => stand_in(child, first),
        Ok(ForkResult::Child) => {
            // A container that covers parts of /proc allows no new one. The old one still serves /proc/self.
            let flags = MsFlags::MS_NOSUID | MsFlags::MS_NODEV | MsFlags::MS_NOEXEC;
            let _ = mount(Some("proc"), "/proc", Some("proc"), flags, None::<&str>);
            Ok(())
        }
        Err(error) => kill(first, Signal::SIGKILL).and(Err(error)),
    }
}

/// The keeper waits for a descriptor to close as the sign that the command has started, and signals the command itself.
fn step_aside() {
    let _ = SigSet::all().thread_block();
    close_strays();
}

fn adopt_orphans() -> ! {
    step_aside();
    // SAFETY: no handler is set. The kernel then reaps the children.
    let _ = unsafe { signal(Signal::SIGCHLD, SigHandler::SigIgn) };
    loop {
        pause();
    }
}

fn stand_in(command: Pid, first: Pid) -> ! {
    step_aside();
    let mut status = 0;
    // SAFETY: `status` outlives the call, and the rest take plain numbers.
    unsafe {
        libc::waitpid(command.as_raw(), &raw mut status, 0);
        libc::kill(first.as_raw(), libc::SIGKILL);
        libc::waitpid(first.as_raw(), std::ptr::null_mut(), 0);
        if libc::WIFSIGNALED(status) {
            libc::prctl(libc::PR_SET_DUMPABLE, 0);
            libc::signal(libc::WTERMSIG(status), libc::SIG_DFL);
            libc::kill(libc::getpid(), libc::WTERMSIG(status));
            let _ = SigSet::empty().thread_set_mask();
        }
        libc::_exit(libc::WEXITSTATUS(status))
    }
}

fn raise_loopback() -> nix::Result<()> {
    let handle = socket(AddressFamily::Inet, SockType::Datagram, SockFlag::SOCK_CLOEXEC, None)?;
    let mut ifr_name = [0; libc::IFNAMSIZ];
    (ifr_name[0], ifr_name[1]) = (b'l' as _, b'o' as _);
    // SAFETY: the request is plain numbers, for which zero is valid.
    let mut request = libc::ifreq { ifr_name, ..unsafe { std::mem::zeroed() } };
    request.ifr_ifru.ifru_flags = libc::IFF_UP as _;
    // SAFETY: this request reads an `ifreq`.
    Errno::result(unsafe { libc::ioctl(handle.as_raw_fd(), libc::SIOCSIFFLAGS as _, &raw const request) }).map(drop)
}
