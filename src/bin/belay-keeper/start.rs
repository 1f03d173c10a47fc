//! Taking a job from the addon, and starting its first command.

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io::{self, BufRead, BufReader, IoSliceMut};
use std::os::fd::{AsFd, AsRawFd, FromRawFd, OwnedFd, RawFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, anyhow};
use nix::fcntl::{FcntlArg, FdFlag, fcntl};
use nix::libc;
use nix::sys::socket::{ControlMessageOwned, MsgFlags, recvmsg};
use nix::unistd::{Pid, dup2_stderr, dup2_stdin, dup2_stdout, setsid};

use crate::confine::launch_confined;
use crate::protocol::{Job, Report};
use crate::watch::{Link, Signals, Watch};
use crate::wrapper::USAGE;

/// Serves one job, until its tree is reaped.
pub fn serve_addon() -> Result<u8> {
    close_strays();
    let socket = UnixStream::from(io::stdin().as_fd().try_clone_to_owned()?);
    // The reading ends of the command's two outputs, then of its input if it has one.
    let mut outputs = receive_descriptors(&socket).context(USAGE)?;

    let stdin = if outputs.len() > 2 { outputs.pop().map(Stdio::from) } else { None };
    let mut socket = BufReader::new(socket);
    let mut line = String::new();
    socket.read_line(&mut line)?;
    let job: Job = serde_json::from_str(&line)?;
    let mut link = Link::new(socket);

    let signals = take_charge()?;
    let stdin = stdin.unwrap_or_else(Stdio::null);
    let launched = match &job.confinement {
        None => match launch(command_of(&job, &[], stdin)) {
            Ok(root) => Ok((root, None)),
            Err(error) => Err(anyhow!(job.failure(&error))),
        },
        Some(plan) => launch_confined(&job, plan, stdin).map(|(root, folders)| (root, Some(folders))),
    };
    match launched {
        Ok((root, _folders)) => Watch::new(root, &job, link, signals).draining(outputs).run(),
        Err(error) => link.report(&Report::Failed(format!("{error:#}"))),
    }
    Ok(0)
}

/// The job's first command, after the words of a `launcher` if it has one.
pub fn command_of(job: &Job, launcher: &[OsString], stdin: Stdio) -> Command {
    let own = [&job.program].into_iter().chain(&job.args).map(OsStr::new);
    let mut words = launcher.iter().map(OsString::as_os_str).chain(own);
    let mut command = Command::new(words.next().unwrap_or_default());
    command.args(words).current_dir(&job.cwd).stdin(stdin);
    command.env_clear().envs(job.env.iter().map(|(name, value)| (name, value)));
    command
}

/// Leaves the owner's session, and with it the terminal and its signals, and becomes the parent of every orphan below.
pub fn take_charge() -> Result<Signals> {
    setsid().context("setsid")?;
    // An emulator may refuse, as in a container for another processor. The tree is then followed as on macOS.
    #[cfg(target_os = "linux")]
    let _ = nix::sys::prctl::set_child_subreaper(true);
    Signals::catch()
}

/// Starts the first command in a group of its own, so that its `kill 0` misses the keeper.
pub fn launch(mut command: Command) -> io::Result<Pid> {
    let null = File::options().read(true).write(true).open("/dev/null")?;
    let root = Pid::from_raw(command.process_group(0).spawn()?.id() as i32);
    // From here on a failure must not leave the tree unwatched. Holding these would only delay an end of file.
    let _ = (dup2_stdin(&null), dup2_stdout(&null), dup2_stderr(&null), std::env::set_current_dir("/"));
    Ok(root)
}

/// Closes every descriptor but the standard three. Nothing that owns one may be used afterwards.
pub fn close_strays() {
    #[cfg(target_os = "linux")]
    // SAFETY: nothing in this process will use a descriptor above 2 that is open now.
    if unsafe { libc::syscall(libc::SYS_close_range, 3, libc::c_uint::MAX, 0) } == 0 {
        return;
    }
    let names = std::fs::read_dir("/dev/fd").into_iter().flatten().flatten();
    let open: Vec<RawFd> = names.filter_map(|entry| entry.file_name().to_str()?.parse().ok()).collect();
    for stray in open.into_iter().filter(|fd| *fd > 2) {
        // SAFETY: as above. The listing's own descriptor is closed by now, which only makes this call fail.
        unsafe { libc::close(stray) };
    }
}

/// The descriptors, three at most, that come with the next byte.
pub fn receive_descriptors(socket: &UnixStream) -> Result<Vec<OwnedFd>> {
    let (mut byte, mut space) = ([0], nix::cmsg_space!([RawFd; 3]));
    let mut data = [IoSliceMut::new(&mut byte)];
    let message = recvmsg::<()>(socket.as_raw_fd(), &mut data, Some(&mut space), MsgFlags::empty())?;
    let Some(ControlMessageOwned::ScmRights(received)) = message.cmsgs()?.next() else {
        anyhow::bail!("no descriptors were passed");
    };
    let own = |fd| {
        // SAFETY: the kernel has just made this descriptor for us.
        let pipe = unsafe { OwnedFd::from_raw_fd(fd) };
        fcntl(&pipe, FcntlArg::F_SETFD(FdFlag::FD_CLOEXEC))?;
        Ok(pipe)
    };
    received.into_iter().map(own).collect()
}

/// Sends `descriptor` with one zero byte.
#[cfg(target_os = "linux")]
pub fn send_descriptor(socket: &UnixStream, descriptor: RawFd) -> nix::Result<()> {
    use nix::sys::socket::{ControlMessage, sendmsg};
    let rights = [ControlMessage::ScmRights(&[descriptor])];
    sendmsg::<()>(socket.as_raw_fd(), &[io::IoSlice::new(b"\0")], &rights, MsgFlags::MSG_DONTWAIT, None).map(drop)
}
