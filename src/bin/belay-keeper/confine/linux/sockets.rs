//! What a command may connect to, where Landlock is too old to say.
//!
//! The call goes on after the keeper has looked, so a program that sets out to can change the address in between.
//! This stops Docker's client and a careless script. Only mounts and Landlock stop a hostile one.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};
use std::os::fd::AsRawFd;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{FileExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use nix::errno::Errno;
use nix::libc;

use crate::protocol::{Confinement, Level};

/// A file's times may lag the clock by this much.
const TICK: Duration = Duration::from_millis(10);

pub struct Sockets {
    open: Vec<PathBuf>,
    /// Where a socket is the command's own if it is younger than the command.
    shared: Vec<PathBuf>,
    began: SystemTime,
    /// The only ports to reach, if nothing else keeps the command from the network.
    ports: Option<Vec<u16>>,
    judges_paths: bool,
    judges_names: bool,
}

impl Sockets {
    pub fn new(plan: &Confinement) -> Self {
        let has_own_network = plan.ability.level == Level::Full && !plan.shares_network;
        Self {
            open: [&plan.writable[..], &plan.services].concat(),
            shared: plan.shared.iter().cloned().chain(["/dev/shm".into()]).collect(),
            began: SystemTime::now() - TICK,
            ports: (!has_own_network && !plan.shares_network).then(|| plan.ports.clone()),
            judges_paths: plan.ability.abi < 9,
            judges_names: !plan.ability.has_scopes() && !has_own_network,
        }
    }

    /// Whether `process` may connect to the address that it holds at `place`.
    pub fn judge_connect(&self, process: &Path, place: u64, length: u32) -> nix::Result<()> {
        let mut address = vec![0; (length as usize).min(size_of::<libc::sockaddr_storage>())];
        let read = File::open(process.join("mem")).and_then(|memory| memory.read_exact_at(&mut address, place));
        // A program may keep its memory to itself, as key agents do, and must not lose the network for it.
        match if read.is_ok() { self.may_connect(process, &address) } else { Ok(self.ports.is_none()) } {
            Ok(true) => Ok(()),
            Err(error) if error.kind() == ErrorKind::NotFound => Err(Errno::ENOENT),
            _ => Err(Errno::EACCES),
        }
    }

    fn may_connect(&self, process: &Path, address: &[u8]) -> io::Result<bool> {
        let Some((family, rest)) = address.split_first_chunk() else { return Ok(true) };
        let is_open = |host: Option<IpAddr>| {
            let port = rest.first_chunk().map(|port| u16::from_be_bytes(*port));
            let is_here = host.is_some_and(|host| host.to_canonical().is_loopback() || host.is_unspecified());
            self.ports.as_ref().is_none_or(|ports| is_here && port.is_some_and(|port| ports.contains(&port)))
        };
        Ok(match (i32::from(u16::from_ne_bytes(*family)), rest) {
            (libc::AF_INET, _) => is_open(bytes_at::<4>(rest, 2).map(|host| Ipv4Addr::from(host).into())),
            (libc::AF_INET6, _) => is_open(bytes_at::<16>(rest, 6).map(|host| Ipv6Addr::from(host).into())),
            // X11, D-Bus and containerd name their abstract sockets like paths.
            (libc::AF_UNIX, [0, name @ ..]) => !(self.judges_names && name.starts_with(b"/")),
            (libc::AF_UNIX, _) if self.judges_paths => {
                let path = rest.split(|byte| *byte == 0).next().unwrap_or_default();
                self.is_open_socket(process, Path::new(OsStr::from_bytes(path)))?
            }
            _ => true,
        })
    }

    fn is_open_socket(&self, process: &Path, path: &Path) -> io::Result<bool> {
        let seen_by_it = match (path.strip_prefix("/proc/self"), path.strip_prefix("/")) {
            (Ok(rest), _) => process.join(rest),
            (_, Ok(rest)) => process.join("root").join(rest),
            _ => process.join("cwd").join(path),
        };
        let socket = File::options().read(true).custom_flags(libc::O_PATH).open(seen_by_it)?;
        let (real, found) = (fs::read_link(format!("/proc/self/fd/{}", socket.as_raw_fd()))?, socket.metadata()?);
        let lies_in = |folders: &[PathBuf]| folders.iter().any(|folder| real.starts_with(folder));
        Ok(lies_in(&self.open) || (lies_in(&self.shared) && found.created().or(found.modified())? >= self.began))
    }
}

fn bytes_at<const N: usize>(bytes: &[u8], start: usize) -> Option<[u8; N]> {
    bytes.get(start..)?.first_chunk().copied()
}

/// Whether the descriptor that `socket` names under `/proc` is a Unix socket.
pub fn is_unix(socket: &Path) -> bool {
    let mut protocol = [0u8; 32];
    // SAFETY: both names end in a zero, and the size is the buffer's.
    let _ = nix::NixPath::with_nix_path(socket, |path| unsafe {
        libc::getxattr(path.as_ptr(), c"system.sockprotoname".as_ptr(), protocol.as_mut_ptr().cast(), protocol.len())
    });
    protocol.starts_with(b"UNIX")
}
