//! The keeper's word on each `connect` and `listen`, where Landlock is too old to have one.
//!
//! The call goes on after the keeper has looked, so a program that sets out to can change the address in between.
//! This stops Docker's client and a careless script. Only mounts and Landlock stop a hostile one.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};
use std::os::fd::{AsFd, AsRawFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{FileExt, OpenOptionsExt};
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use nix::errno::Errno;
use nix::libc::{self, seccomp_notif, seccomp_notif_resp};
use nix::poll::{PollFd, PollFlags, PollTimeout, poll};

use super::in_background;
use crate::protocol::{Confinement, Level};
use crate::start::receive_descriptors;

/// A file's times may lag the clock by this much.
const TICK: Duration = Duration::from_millis(10);

pub struct Judge {
    open: Vec<PathBuf>,
    /// Where a socket is the command's own if it is younger than the command.
    shared: Vec<PathBuf>,
    began: SystemTime,
    /// The only ports to reach, if nothing else keeps the command from the network.
    ports: Option<Vec<u16>>,
    judges_paths: bool,
    judges_names: bool,
}

impl Judge {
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

    /// Answers for as long as the tree lives, if the command has sent a descriptor to answer on.
    pub fn serve(self, command: &UnixStream) {
        if let Some(questions) = receive_descriptors(command).ok().and_then(|mut received| received.pop()) {
            in_background(move || while self.answer_next(&questions) {});
        }
    }

    /// Gives whether there may be more.
    fn answer_next(&self, questions: &OwnedFd) -> bool {
        let mut waiting = [PollFd::new(questions.as_fd(), PollFlags::POLLIN)];
        if poll(&mut waiting, PollTimeout::NONE).is_err() {
            return true;
        }
        if !waiting[0].revents().is_some_and(|events| events.contains(PollFlags::POLLIN)) {
            return false;
        }
        // SAFETY: the question is plain numbers, and the kernel wants them all zero.
        let mut question: seccomp_notif = unsafe { std::mem::zeroed() };
        // SAFETY: this request fills in a question. It fails if the asker has gone.
        if unsafe { libc::ioctl(questions.as_raw_fd(), libc::SECCOMP_IOCTL_NOTIF_RECV, &raw mut question) } == 0 {
            let (error, flags) = match self.judge(&question) {
                Ok(()) => (0, libc::SECCOMP_USER_NOTIF_FLAG_CONTINUE as u32),
                Err(refusal) => (-(refusal as i32), 0),
            };
            let answer = seccomp_notif_resp { id: question.id, val: 0, error, flags };
            // SAFETY: this request reads an answer.
            unsafe { libc::ioctl(questions.as_raw_fd(), libc::SECCOMP_IOCTL_NOTIF_SEND, &raw const answer) };
        }
        true
    }

    fn judge(&self, question: &seccomp_notif) -> nix::Result<()> {
        let process = PathBuf::from(format!("/proc/{}", question.pid));
        let [socket, place, length, ..] = question.data.args;
        let is_allowed = if i64::from(question.data.nr) == libc::SYS_listen {
            Ok(is_unix(&process.join(format!("fd/{}", socket as i32))))
        } else {
            let mut address = vec![0; (length as u32 as usize).min(size_of::<libc::sockaddr_storage>())];
            let read = File::open(process.join("mem")).and_then(|memory| memory.read_exact_at(&mut address, place));
            // A program may keep its memory to itself, as key agents do, and must not lose the network for it.
            if read.is_ok() { self.may_connect(&process, &address) } else { Ok(self.ports.is_none()) }
        };
        match is_allowed {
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

fn is_unix(socket: &Path) -> bool {
    let mut protocol = [0u8; 32];
    // SAFETY: both names end in a zero, and the size is the buffer's.
    let _ = nix::NixPath::with_nix_path(socket, |path| unsafe {
        libc::getxattr(path.as_ptr(), c"system.sockprotoname".as_ptr(), protocol.as_mut_ptr().cast(), protocol.len())
    });
    protocol.starts_with(b"UNIX")
}
