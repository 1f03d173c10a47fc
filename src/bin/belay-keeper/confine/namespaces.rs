//! What Landlock cannot give: a network of the command's own, and file modes and times that cannot change.

use std::fs;
use std::os::fd::AsRawFd;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use nix::errno::Errno;
use nix::fcntl::OFlag;
use nix::mount::{MsFlags, mount};
use nix::sched::{CloneFlags, unshare};
use nix::sys::socket::{AddressFamily, SockFlag, SockType, socket};
use nix::unistd::{getegid, geteuid};
use nix::{NixPath, libc};

use super::rules::open_without_links;

const NOTHING: Option<&str> = None;
/// Shared memory and terminals of the command's own: each a place, a file system and its options.
const PRIVATE: &[(&str, &str, &str)] =
    &[("/dev/shm", "tmpfs", "mode=1777"), ("/dev/pts", "devpts", "newinstance,ptmxmode=0666")];

/// Leaves only `writable` on writable mounts, and only a fresh loopback to talk to. Gives the private mounts.
pub fn enter(writable: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let (user, group) = (geteuid(), getegid());
    let kinds = CloneFlags::CLONE_NEWNET | CloneFlags::CLONE_NEWNS;
    // In a user namespace root would lose its way into other users' files.
    if !user.is_root() || unshare(kinds).is_err() {
        unshare(kinds | CloneFlags::CLONE_NEWUSER).context("unshare")?;
        fs::write("/proc/self/setgroups", "deny").context("setgroups")?;
        fs::write("/proc/self/uid_map", format!("{user} {user} 1")).context("uid_map")?;
        fs::write("/proc/self/gid_map", format!("{group} {group} 1")).context("gid_map")?;
    }
    raise_loopback().context("raising the loopback")?;

    // First of all, so that nothing below shows outside.
    mount(NOTHING, "/", NOTHING, MsFlags::MS_REC | MsFlags::MS_PRIVATE, NOTHING).context("making mounts private")?;
    let writable: Vec<_> = writable.iter().filter(|path| open_without_links(path, OFlag::O_PATH).is_some()).collect();
    for path in &writable {
        mount(Some(*path), *path, NOTHING, MsFlags::MS_BIND | MsFlags::MS_REC, NOTHING)
            .with_context(|| format!("binding {}", path.display()))?;
    }
    set_read_only(Path::new("/"), true).context("making mounts read-only")?;
    for path in &writable {
        // One that was read-only to begin with stays so.
        let _ = set_read_only(path, false);
    }
    let covers_nothing = |place: &str| {
        let cwd = std::env::current_dir().unwrap_or_default();
        !writable.iter().copied().chain([&cwd]).any(|path| path.starts_with(place))
    };
    let mounted = PRIVATE.iter().filter(|(place, kind, options)| {
        covers_nothing(place) && mount(Some(*kind), *place, Some(*kind), MsFlags::MS_NOSUID, Some(*options)).is_ok()
    });
    Ok(mounted.map(|(place, ..)| place.into()).collect())
}

fn set_read_only(path: &Path, is_read_only: bool) -> nix::Result<()> {
    let (attr_set, attr_clr) = if is_read_only { (libc::MOUNT_ATTR_RDONLY, 0) } else { (0, libc::MOUNT_ATTR_RDONLY) };
    let change = libc::mount_attr { attr_set, attr_clr, propagation: 0, userns_fd: 0 };
    let (flags, size) = (libc::AT_RECURSIVE, size_of_val(&change));
    // SAFETY: the path and the attributes outlive the call, and the size is theirs.
    let result = path.with_nix_path(|path| unsafe {
        libc::syscall(libc::SYS_mount_setattr, libc::AT_FDCWD, path.as_ptr(), flags, &raw const change, size)
    })?;
    Errno::result(result).map(drop)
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
