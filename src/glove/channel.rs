//! One request at a time, and what a failure does to the channel.

use std::io::{ErrorKind, Read, Write};
use std::net::Shutdown;
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant, SystemTime};

use anyhow::{Context, ensure};
use nix::poll::{PollFd, PollFlags, poll};
use tokio::io::Interest;

use super::frame::{self, Decoder};
use super::inherited::Inherited;
use super::settings::OWNER;
use super::{Endpoint, Failure, MAX_TIMEOUT, Mode, Status, legacy, message};

/// Glove's relay takes a request that follows a reply too closely for pipelining, and hangs up.
const PAUSE_AFTER_REPLY: Duration = Duration::from_millis(50);
const QUICK_WAIT_MS: u8 = 1;

/// A descriptor belongs to the process, and so does what has happened on it.
static ADOPTED: Mutex<Option<Channel>> = Mutex::new(None);

/// A way to ask for the wallet's status. Its clones share one state.
#[derive(Clone)]
pub struct Channel(Arc<Shared>);

struct Shared {
    transport: Transport,
    state: Mutex<State>,
}

enum Transport {
    Inherited(Inherited),
    Legacy(Endpoint),
}

#[derive(Default)]
struct State {
    requests: u64,
    is_busy: bool,
    is_disabled: bool,
    quiet_until: Option<Instant>,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Channel {
    /// Opens a channel, writing nothing. A process adopts one descriptor for good: asking again gives the same channel.
    pub fn open(mode: Mode) -> anyhow::Result<Self> {
        let new = |transport| Self(Arc::new(Shared { transport, state: Mutex::default() }));
        match mode {
            Mode::Legacy(endpoint) => {
                ensure!(!legacy::is_this_user(endpoint.owner), "{OWNER} must differ from this process's user");
                Ok(new(Transport::Legacy(endpoint)))
            }
            Mode::Inherited(number) => {
                let mut adopted = lock(&ADOPTED);
                if let Some(channel) = &*adopted {
                    let is_same = matches!(&channel.0.transport, Transport::Inherited(it) if it.number == number);
                    ensure!(is_same, "GLOVE_LOCAL_SERVICE_FDS_V1 names a second descriptor, and a process adopts one");
                    return Ok(channel.clone());
                }
                let inherited = Inherited::adopt(number)
                    .context("the descriptor in GLOVE_LOCAL_SERVICE_FDS_V1 is not an open Unix stream socket")?;
                Ok(adopted.insert(new(Transport::Inherited(inherited))).clone())
            }
        }
    }

    /// Takes the channel's one place, or fails at once. `timeout` counts from now, and is cut to [`MAX_TIMEOUT`].
    pub fn request(&self, timeout: Duration) -> Result<Request, Failure> {
        let mut state = lock(&self.0.state);
        if state.is_disabled {
            return Err(Failure::Disabled);
        }
        if std::mem::replace(&mut state.is_busy, true) {
            return Err(Failure::Busy);
        }
        state.requests += 1;
        let now = Instant::now();
        let limit = match self.0.transport {
            Transport::Inherited(_) => frame::MAX_INHERITED_BYTES,
            Transport::Legacy(_) => frame::MAX_LEGACY_BYTES,
        };
        Ok(Request {
            shared: self.0.clone(),
            number: state.requests,
            earliest: state.quiet_until.unwrap_or(now),
            deadline: now + timeout.min(MAX_TIMEOUT),
            sent_on: None,
            decoder: Decoder::new(limit),
            outcome: None,
        })
    }
}

/// The request in flight. Dropping it unfinished cancels it, which disables an inherited channel.
pub struct Request {
    shared: Arc<Shared>,
    number: u64,
    earliest: Instant,
    deadline: Instant,
    sent_on: Option<Arc<UnixStream>>,
    decoder: Decoder,
    outcome: Option<Result<Status, Failure>>,
}

impl Request {
    /// Tries the exchange on this thread for about a millisecond, which spares a prompt reply two hops between threads.
    /// After `None`, [`Request::finish`] carries on from there.
    pub fn finish_quickly(&mut self) -> Option<Result<Status, Failure>> {
        let outcome = self.outcome.clone().or_else(|| self.exchange_quickly().transpose())?;
        Some(self.settle(outcome))
    }

    /// The status, within the request's timeout.
    pub async fn finish(mut self) -> Result<Status, Failure> {
        if let Some(outcome) = self.outcome.clone() {
            return outcome;
        }
        let outcome = tokio::time::timeout_at(self.deadline.into(), self.exchange()).await;
        self.settle(outcome.unwrap_or(Err(Failure::Timeout)))
    }

    fn exchange_quickly(&mut self) -> Result<Option<Status>, Failure> {
        let Transport::Inherited(inherited) = &self.shared.transport else { return Ok(None) };
        if self.sent_on.is_some() || Instant::now() < self.earliest {
            return Ok(None);
        }
        let stream = self.send(inherited.idle_stream()?)?;
        // However the wait ends, the read tells what there is.
        let _ = poll(&mut [PollFd::new(stream.as_fd(), PollFlags::POLLIN)], QUICK_WAIT_MS);
        self.receive(&stream)
    }

    async fn exchange(&mut self) -> Result<Status, Failure> {
        let stream = match (&self.sent_on, &self.shared.transport) {
            (Some(stream), _) => stream.clone(),
            (None, Transport::Legacy(endpoint)) => self.send(Arc::new(endpoint.connect().await?))?,
            (None, Transport::Inherited(inherited)) => {
                tokio::time::sleep_until(self.earliest.into()).await;
                self.send(inherited.idle_stream()?)?
            }
        };
        let watched =
            stream.try_clone().and_then(tokio::net::UnixStream::from_std).map_err(|_| Failure::Disconnected)?;
        let read = || self.receive(&stream).transpose().ok_or(ErrorKind::WouldBlock.into());
        watched.async_io(Interest::READABLE, read).await.unwrap_or(Err(Failure::Disconnected))
    }

    /// With one small frame outstanding at most, a stream that cannot take it whole is broken.
    fn send(&mut self, stream: Arc<UnixStream>) -> Result<Arc<UnixStream>, Failure> {
        let remaining = self.deadline.checked_duration_since(Instant::now()).ok_or(Failure::Timeout)?;
        let bytes = frame::encode(message::request(self.number, remaining).as_bytes());
        (&*stream).write_all(&bytes).map_err(|_| Failure::Write)?;
        Ok(self.sent_on.insert(stream).clone())
    }

    /// Reads all that has arrived, so that bytes after the reply are seen too.
    fn receive(&mut self, mut stream: &UnixStream) -> Result<Option<Status>, Failure> {
        let mut piece = [0; 2048];
        let is_open = loop {
            match stream.read(&mut piece) {
                Ok(length @ 1..) => self.decoder.push(&piece[..length])?,
                other => break other.is_err_and(|error| error.kind() == ErrorKind::WouldBlock),
            }
        };
        let now_ms = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_millis() as u64;
        match self.decoder.payload() {
            Some(payload) => message::read_reply(payload, self.number, now_ms).map(Some),
            None if is_open => Ok(None),
            None => Err(Failure::Disconnected),
        }
    }

    /// Frees the channel's one place, the first time that it is called.
    fn settle(&mut self, outcome: Result<Status, Failure>) -> Result<Status, Failure> {
        if self.outcome.replace(outcome.clone()).is_none() {
            let mut state = lock(&self.shared.state);
            state.is_busy = false;
            if let Transport::Inherited(inherited) = &self.shared.transport {
                state.quiet_until = Some(Instant::now() + PAUSE_AFTER_REPLY);
                if !matches!(outcome, Ok(_) | Err(Failure::Unavailable)) {
                    state.is_disabled = true;
                    let _ = inherited.stream.shutdown(Shutdown::Both);
                }
            }
        }
        outcome
    }
}

impl Drop for Request {
    fn drop(&mut self) {
        if self.outcome.is_none() {
            let _ = self.settle(Err(Failure::Cancelled));
        }
    }
}
