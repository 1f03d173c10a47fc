//! What Landlock cannot give: file modes and times that cannot change, and closed paths inside writable ones.

use std::collections::{BTreeMap, BTreeSet};
use std::os::fd::{AsRawFd, OwnedFd};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use nix::errno::Errno;
use nix::fcntl::OFlag;
use nix::libc::{MOUNT_ATTR_NODEV, MOUNT_ATTR_RDONLY};
use nix::mount::{MsFlags, mount};
use nix::{NixPath, libc};

use super::open_without_links;
use crate::protocol::Confinement;

const NOTHING: Option<&str> = None;
/// Shared memory and terminals of the command's own: each a place, a file system and its options.
const PRIVATE: &[(&str, &str, &str)] =
    &[("/dev/shm", "tmpfs", "mode=1777"), ("/dev/pts", "devpts", "newinstance,ptmxmode=0666")];

#[derive(Clone, Copy, PartialEq)]
enum Mount {
    Writable,
    ReadOnly,
    /// With something that cannot be opened.
    Covered,
}

/// The places that a command shares with the machine when it cannot have its own.
pub fn shared_devices() -> Vec<PathBuf> {
    PRIVATE.iter().map(|(place, ..)| place.into()).collect()
}

/// Leaves only what `plan` opens on writable mounts. Gives the private mounts.
pub fn arrange(plan: &Confinement) -> Result<Vec<PathBuf>> {
    // First of all, so that nothing below shows outside.
    mount(NOTHING, "/", NOTHING, MsFlags::MS_REC | MsFlags::MS_PRIVATE, NOTHING).context("making mounts private")?;
    change(Path::new("/"), MOUNT_ATTR_RDONLY, 0, libc::AT_RECURSIVE).context("making mounts read-only")?;
    let layers = layers(plan);
    let pins = pins(&layers);
    for (path, kind) in &layers {
        match place(path, *kind) {
            Ok(()) | Err(Errno::ENOENT) => {}
            Err(error) => return Err(error).with_context(|| format!("mounting {}", path.display())),
        }
    }
    for pin in pins {
        let folder = PathBuf::from(format!("/proc/self/fd/{}", pin.as_raw_fd()));
        bind(&folder, &folder).context("pinning a folder")?;
    }
    let cwd = std::env::current_dir().unwrap_or_default();
    let covers_nothing = |place: &str| !layers.keys().chain([&&*cwd]).any(|path| path.starts_with(place));
    let mounted = PRIVATE.iter().filter(|(place, kind, options)| {
        covers_nothing(place) && mount(Some(*kind), *place, Some(*kind), MsFlags::MS_NOSUID, Some(*options)).is_ok()
    });
    Ok(mounted.map(|(place, ..)| place.into()).collect())
}

/// The mounts to make, each after those above it.
fn layers(plan: &Confinement) -> BTreeMap<&Path, Mount> {
    let open = || plan.writable.iter().chain(&plan.shared);
    let is_granted = |path: &&PathBuf| open().any(|it| path.starts_with(it));
    let covered = plan.covered.iter().filter(|_| plan.ability.abi < 9).chain(plan.hidden.iter().filter(is_granted));
    let wanted: BTreeMap<_, _> = (open().map(|path| (path.as_path(), Mount::Writable)))
        .chain(plan.protected.iter().map(|path| (path.as_path(), Mount::ReadOnly)))
        .chain(covered.map(|path| (path.as_path(), Mount::Covered)))
        .collect();
    let mut layers = BTreeMap::new();
    for (path, kind) in wanted {
        let around = path.ancestors().find_map(|folder| layers.get(folder).copied()).unwrap_or(Mount::ReadOnly);
        if kind != around && around != Mount::Covered && open_without_links(path, OFlag::O_PATH).is_some() {
            layers.insert(path, kind);
        }
    }
    layers
}

/// The folders that could be renamed to take a closed path away. A folder with a mount on it cannot be, and these are
/// opened before the layers hide them, so that their mounts stand in the way of no other rename.
fn pins(layers: &BTreeMap<&Path, Mount>) -> Vec<OwnedFd> {
    let is_writable = |path: &Path| path.ancestors().find_map(|it| layers.get(it)) == Some(&Mount::Writable);
    let above = layers.keys().flat_map(|path| path.ancestors().skip(1));
    let loose: BTreeSet<_> = above.filter(|folder| !layers.contains_key(folder) && is_writable(folder)).collect();
    loose.into_iter().filter_map(|folder| open_without_links(folder, OFlag::O_PATH)).collect()
}

fn bind(source: &Path, path: &Path) -> nix::Result<()> {
    mount(Some(source), path, NOTHING, MsFlags::MS_BIND | MsFlags::MS_REC, NOTHING)
}

fn place(path: &Path, kind: Mount) -> nix::Result<()> {
    match kind {
        Mount::Writable => bind(path, path).map(|()| {
            // A mount that was read-only to begin with stays so, and must not hold back the one above it.
            let _ = change(path, 0, MOUNT_ATTR_RDONLY, libc::AT_RECURSIVE)
                .or_else(|_| change(path, 0, MOUNT_ATTR_RDONLY, 0));
        }),
        Mount::ReadOnly => bind(path, path).and_then(|()| change(path, MOUNT_ATTR_RDONLY, 0, libc::AT_RECURSIVE)),
        Mount::Covered if path.is_dir() => {
            mount(Some("tmpfs"), path, Some("tmpfs"), MsFlags::MS_RDONLY, Some("mode=0"))
        }
        Mount::Covered => {
            bind(Path::new("/dev/null"), path).and_then(|()| change(path, MOUNT_ATTR_RDONLY | MOUNT_ATTR_NODEV, 0, 0))
        }
    }
}

fn change(path: &Path, attr_set: u64, attr_clr: u64, flags: libc::c_int) -> nix::Result<()> {
    let change = libc::mount_attr { attr_set, attr_clr, propagation: 0, userns_fd: 0 };
    let size = size_of_val(&change);
    // SAFETY: the path and the attributes outlive the call, and the size is theirs.
    let result = path.with_nix_path(|path| unsafe {
        libc::syscall(libc::SYS_mount_setattr, libc::AT_FDCWD, path.as_ptr(), flags, &raw const change, size)
    })?;
    Errno::result(result).map(drop)
}
