//! Starts a keeper, which starts the command. Its standard input is the link, whose closing tells it that we are gone.

use std::io::{ErrorKind, IoSlice, pipe};
use std::os::fd::{AsRawFd, OwnedFd};
use std::process::{Child, Command};

use anyhow::{Result, anyhow};
use nix::sys::socket::{ControlMessage, MsgFlags, sendmsg};
use serde::Serialize;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader, Lines};
use tokio::net::UnixStream;
pub use tokio::net::unix::pipe::{Receiver as Reader, Sender as Writer};
use tokio::task::JoinHandle;

use super::Launch;
use super::protocol::{Order, Report};

pub struct Pipes {
    pub stdin: Option<Writer>,
    pub stdout: Reader,
    pub stderr: Reader,
}

pub struct Link {
    socket: Lines<BufReader<UnixStream>>,
    keeper: Option<Child>,
    reaping: Option<JoinHandle<()>>,
}

pub async fn start(launch: &Launch) -> Result<(Link, Pipes)> {
    let (ours, theirs) = std::os::unix::net::UnixStream::pair()?;
    let ((stdout, their_stdout), (stderr, their_stderr)) = (pipe()?, pipe()?);
    let (their_stdin, stdin) = launch.has_stdin.then(pipe).transpose()?.unzip();
    // The keeper holds the reading ends too, so that nothing dies of SIGPIPE when we stop reading.
    let mut shared = vec![stdout.as_raw_fd(), stderr.as_raw_fd()];
    shared.extend(their_stdin.as_ref().map(AsRawFd::as_raw_fd));
    let rights = [ControlMessage::ScmRights(&shared)];
    sendmsg::<()>(ours.as_raw_fd(), &[IoSlice::new(b"\n")], &rights, MsgFlags::empty(), None)?;
    ours.set_nonblocking(true)?;
    let socket = BufReader::new(UnixStream::from_std(ours)?).lines();
    let pipes = Pipes {
        stdin: stdin.map(|pipe| Writer::from_owned_fd(pipe.into())).transpose()?,
        stdout: Reader::from_owned_fd(stdout.into())?,
        stderr: Reader::from_owned_fd(stderr.into())?,
    };
    // No `pre_exec`: it would turn posix_spawn into a fork of all Node's memory. The job goes over the link, not in
    // the arguments, so that ending processes by their command line does not hit the keeper.
    let mut keeper = Command::new(&launch.keeper);
    keeper.env_clear().stdin(OwnedFd::from(theirs)).stdout(their_stdout).stderr(their_stderr);
    let keeper = spawn(keeper, launch).await.map_err(|error| {
        // Otherwise the system is short of processes, descriptors or memory.
        let is_broken = matches!(error.kind(), ErrorKind::NotFound | ErrorKind::PermissionDenied);
        let advice = if is_broken { ". Reinstall pi-belay" } else { "" };
        anyhow!("Could not start {}: {error}{advice}", launch.keeper.display())
    })?;
    let mut link = Link { socket, keeper: Some(keeper), reaping: None };
    link.write(&launch.job).await;
    Ok((link, pipes))
}

/// Takes `keeper` whole, since it holds the pipes' other ends until it is dropped.
#[cfg_attr(not(target_os = "linux"), expect(unused_variables))]
async fn spawn(mut keeper: Command, launch: &Launch) -> std::io::Result<Child> {
    #[cfg(target_os = "linux")]
    if launch.job.confinement.as_ref().is_some_and(|plan| plan.is_for_work && plan.ability.has_scopes()) {
        return super::scope::spawn(keeper).await;
    }
    keeper.spawn()
}

impl Link {
    pub async fn send(&mut self, order: Order) {
        self.write(&order).await;
    }

    /// The next report, or `None` once the keeper is reaped. It is safe to cancel.
    pub async fn next(&mut self) -> Option<Report> {
        if let Ok(Some(line)) = self.socket.next_line().await {
            return serde_json::from_str(&line).ok();
        }
        if let Some(mut keeper) = self.keeper.take()
            && matches!(keeper.try_wait(), Ok(None))
        {
            self.reaping = Some(tokio::task::spawn_blocking(move || drop(keeper.wait())));
        }
        let _ = self.reaping.as_mut()?.await;
        self.reaping = None;
        None
    }

    /// A keeper that has gone shows in `next`.
    async fn write(&mut self, message: &impl Serialize) {
        let mut line = serde_json::to_vec(message).unwrap_or_default();
        line.push(b'\n');
        let _ = self.socket.get_mut().get_mut().write_all(&line).await;
    }
}

/// Lets a busy pipe hold `bytes`, where the system can.
#[cfg_attr(not(target_os = "linux"), expect(unused_variables))]
pub fn widen(pipe: &Reader, bytes: usize) {
    #[cfg(target_os = "linux")]
    let _ = nix::fcntl::fcntl(pipe, nix::fcntl::FcntlArg::F_SETPIPE_SZ(bytes as i32));
}

/// Stops reading. The keeper takes over on [`Order::Drain`].
pub fn abandon(_: Reader) {}
