//! The keeper's one loop: reap, obey the owner, drain the pipes, and see an ending through.

use std::fs::File;
use std::io::{BufRead, BufReader, ErrorKind, Read, Write};
use std::os::fd::{AsFd, IntoRawFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::sync::atomic::{AtomicI32, Ordering};
use std::time::{Duration, Instant};

use anyhow::Result;
use nix::errno::Errno;
use nix::libc;
use nix::poll::{PollFd, PollFlags, PollTimeout, poll};
use nix::sys::signal::{SaFlags, SigAction, SigHandler, SigSet, Signal, sigaction};
use nix::unistd::Pid;

use crate::protocol::{Job, Order, Report};
use crate::table::{self, Process};
use crate::tree::Tree;

/// How often an ending looks at what is left.
const ENDING_TICK: Duration = Duration::from_millis(20);
/// How often to look for what no descriptor announces: a wrapper's owner, and descendants where orphans go to init.
const SLOW_TICK: Duration = Duration::from_millis(200);

static SIGNAL_SOCKET: AtomicI32 = AtomicI32::new(-1);

/// Signals, as bytes to poll for.
pub struct Signals(UnixStream);

impl Signals {
    pub fn catch() -> Result<Self> {
        extern "C" fn note(signal: libc::c_int) {
            let (errno, byte) = (Errno::last_raw(), signal as u8);
            // SAFETY: `write` may be called in a handler, and the descriptor is never closed.
            unsafe { libc::write(SIGNAL_SOCKET.load(Ordering::Relaxed), (&raw const byte).cast(), 1) };
            Errno::set_raw(errno);
        }
        let (reader, writer) = UnixStream::pair()?;
        writer.set_nonblocking(true)?;
        SIGNAL_SOCKET.store(writer.into_raw_fd(), Ordering::Relaxed);
        let action = SigAction::new(SigHandler::Handler(note), SaFlags::SA_RESTART, SigSet::empty());
        use Signal::{SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGXFSZ};
        // Caught and not ignored, so that the command starts with the defaults. Node ignores SIGXFSZ.
        for signal in [SIGCHLD, SIGTERM, SIGINT, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2, SIGXFSZ] {
            // SAFETY: the handler only calls `write`.
            unsafe { sigaction(signal, &action) }?;
        }
        SigSet::empty().thread_set_mask()?;
        Ok(Self(reader))
    }

    /// Whether one of those that came was meant to end this process.
    fn take(&mut self) -> bool {
        let mut bytes = [0; 256];
        let count = self.0.read(&mut bytes).unwrap_or(0);
        bytes[..count].iter().any(|signal| i32::from(*signal) != libc::SIGCHLD)
    }
}

/// The socket to the owner, until the owner closes it.
pub struct Link(Option<BufReader<UnixStream>>);

impl Link {
    pub fn new(socket: BufReader<UnixStream>) -> Self {
        Self(Some(socket))
    }

    /// An owner that has gone shows in `next_order`.
    pub fn report(&mut self, report: &Report) {
        if let (Some(socket), Ok(line)) = (&mut self.0, serde_json::to_string(report)) {
            let _ = socket.get_mut().write_all((line + "\n").as_bytes());
        }
    }

    fn has_unread(&self) -> bool {
        self.0.as_ref().is_some_and(|socket| !socket.buffer().is_empty())
    }

    fn next_order(&mut self) -> Option<Order> {
        let mut line = String::new();
        let order = self.0.as_mut()?.read_line(&mut line).ok().and_then(|_| serde_json::from_str(&line).ok());
        if order.is_none() {
            self.0 = None;
        }
        order
    }
}

enum Phase {
    Owned,
    Ending { kill_at: Instant },
    LetGo,
}

/// A tree under watch.
pub struct Watch {
    tree: Tree,
    phase: Phase,
    grace: Duration,
    link: Link,
    signals: Signals,
    outputs: Vec<File>,
    is_draining: bool,
    /// No later command could reach or signal what a restricted mode's command leaves behind.
    ends_with_root: bool,
    /// In the wrapper form the link lasts only as long as the first command, and this process is the owner.
    owner: Option<Process>,
}

impl Watch {
    pub fn new(root: Pid, job: &Job, mut link: Link, signals: Signals) -> Self {
        link.report(&Report::Started(root.as_raw() as u32));
        let (tree, grace) = (Tree::new(root, &job.keep), Duration::from_millis(job.grace_ms.into()));
        Self {
            tree,
            phase: Phase::Owned,
            grace,
            link,
            signals,
            outputs: Vec::new(),
            is_draining: false,
            ends_with_root: job.confinement.as_ref().is_some_and(|plan| !plan.is_for_work),
            owner: None,
        }
    }

    pub fn draining(self, outputs: Vec<OwnedFd>) -> Self {
        Self { outputs: outputs.into_iter().map(File::from).collect(), ..self }
    }

    pub fn owned_by(self, owner: Process) -> Self {
        Self { owner: Some(owner), ..self }
    }

    /// Returns once the whole tree is reaped.
    pub fn run(mut self) {
        loop {
            let (root_status, is_empty) = self.tree.reap();
            if let Some(status) = root_status {
                self.link.report(&Report::Exited { status, was_last: is_empty || self.ends_with_root });
                if self.ends_with_root && !is_empty {
                    self.obey(Order::EndAll);
                }
            }
            if is_empty {
                return;
            }
            if self.owner.take_if(|owner| !table::is_alive(owner)).is_some() {
                self.obey(Order::End);
            }
            if let Phase::Ending { kill_at } = self.phase
                && !self.tree.press(Instant::now() >= kill_at)
            {
                self.obey(Order::Release);
            }
            self.wait();
        }
    }

    fn obey(&mut self, order: Order) {
        match (order, &self.phase) {
            (Order::Drain, _) => self.is_draining = true,
            (Order::List, _) => self.link.report(&Report::Members(self.tree.describe())),
            (_, Phase::LetGo) | (Order::End, Phase::Ending { .. }) => {}
            (Order::Release, _) => {
                self.phase = Phase::LetGo;
                self.link.report(&Report::LetGo);
            }
            (Order::End | Order::EndAll, _) => {
                self.tree.terminate(order == Order::End);
                self.phase = Phase::Ending { kill_at: Instant::now() + self.grace };
            }
        }
    }

    /// Sleeps until something happens, and deals with it.
    fn wait(&mut self) {
        let tick = match self.phase {
            _ if self.link.has_unread() => Some(Duration::ZERO),
            Phase::Ending { .. } => Some(ENDING_TICK),
            _ => (self.owner.is_some() || !table::adopts_orphans()).then_some(SLOW_TICK),
        };
        let mut sources = vec![self.signals.0.as_fd()];
        sources.extend(self.link.0.as_ref().map(|socket| socket.get_ref().as_fd()));
        sources.extend(self.outputs.iter().filter(|_| self.is_draining).map(AsFd::as_fd));
        let mut polled: Vec<_> = sources.into_iter().map(|fd| PollFd::new(fd, PollFlags::POLLIN)).collect();
        let _ = poll(&mut polled, PollTimeout::from(tick.map(|tick| tick.as_millis() as u16)));
        let ready: Vec<bool> = polled.iter().map(|fd| fd.any().unwrap_or(true)).collect();
        let mut ready = ready.into_iter();

        if ready.next() == Some(true) && self.signals.take() {
            self.obey(Order::End);
        }
        if self.link.0.is_some() && (ready.next() == Some(true) || self.link.has_unread()) {
            let order = self.link.next_order();
            self.is_draining |= order.is_none();
            let is_handed_over = self.owner.is_some() && self.tree.has_root_exited();
            if let Some(order) = order.or((!is_handed_over).then_some(Order::End)) {
                self.obey(order);
            }
        }
        self.outputs.retain_mut(|pipe| ready.next() != Some(true) || discard_some(pipe));
    }
}

/// Gives whether the pipe is still open.
fn discard_some(pipe: &mut File) -> bool {
    pipe.read(&mut [0; 64 * 1024]).map_or_else(|error| error.kind() == ErrorKind::WouldBlock, |count| count > 0)
}
