//! A supervised tree as a JavaScript class.

use std::time::Duration;

use napi::bindgen_prelude::{BufferSlice, Function, ToNapiValue, spawn};
use napi::threadsafe_function::ThreadsafeFunctionCallMode;
use napi::{Env, Result, sys};
use napi_derive::napi;

use crate::process::protocol::{self, Job, Order};
use crate::process::{self, Event, Piece, Stream};

/// How this system holds a tree together.
#[napi]
pub fn supervision_level() -> &'static str {
    process::level()
}

/// What to start, and how to hold it.
#[napi(object)]
#[expect(missing_docs, reason = "see `process::Launch` and `Job`")]
pub struct Launch {
    pub keeper: String,
    pub program: String,
    pub args: Vec<String>,
    pub cwd: String,
    /// Each name and value, joined by `=`, and all joined by NUL. One text crosses faster than many.
    pub env: String,
    pub has_stdin: bool,
    pub timeout_ms: Option<f64>,
    pub grace_ms: u32,
    pub max_output_bytes: Option<f64>,
    pub keep: Vec<String>,
    pub log: Option<String>,
    /// From `Policy.confinement`.
    pub confinement: Option<String>,
}

/// A live process of a tree.
#[napi(object)]
#[expect(missing_docs, reason = "see `protocol::Member`")]
pub struct Member {
    pub pid: u32,
    pub command: String,
    pub memory_bytes: f64,
    pub stays: bool,
}

/// What happens to a tree.
#[napi(discriminant_case = "camelCase", object_from_js = false)]
#[expect(missing_docs, reason = "see `process::Event`")]
pub enum TreeEvent {
    Started {
        pid: u32,
    },
    Failed {
        reason: String,
    },
    Output {
        is_stderr: bool,
        #[napi(ts_type = "Buffer")]
        data: Piece,
    },
    Written {
        went_in: bool,
    },
    Finished {
        code: Option<i32>,
        signal: Option<i32>,
        timed_out: bool,
        truncated: bool,
        is_adopted: bool,
    },
    Members {
        members: Vec<Member>,
    },
    Ended,
}

/// It crosses as a copy. V8 frees its own buffers far sooner than it finalises borrowed ones.
impl ToNapiValue for Piece {
    unsafe fn to_napi_value(env: sys::napi_env, piece: Self) -> Result<sys::napi_value> {
        // SAFETY: the caller vouches for `env`.
        unsafe { ToNapiValue::to_napi_value(env, &BufferSlice::copy_from(&Env::from_raw(env), &*piece)?) }
    }
}

/// A command and all that it starts.
#[napi]
pub struct Tree(process::Tree);

#[napi]
impl Tree {
    /// Starts it on a worker. Waiting for `listener`'s events does not keep Node running.
    #[napi(constructor, catch_unwind)]
    pub fn new(launch: Launch, listener: Function<TreeEvent, ()>) -> Result<Self> {
        let listener = listener.build_threadsafe_function().weak::<true>().build()?;
        let (tree, work) = process::Tree::start(launch.try_into()?, move |event| {
            listener.call(TreeEvent::from(event), ThreadsafeFunctionCallMode::NonBlocking);
        });
        spawn(work);
        Ok(Self(tree))
    }

    /// Ends the tree. Programs that are meant to stay go too only if `all`.
    #[napi(catch_unwind)]
    pub fn end(&self, all: bool) {
        self.0.order(if all { Order::EndAll } else { Order::End });
    }

    /// Lets the tree outlive this process.
    #[napi(catch_unwind)]
    pub fn release(&self) {
        self.0.order(Order::Release);
    }

    /// Asks for a `members` event.
    #[napi(catch_unwind)]
    pub fn list(&self) {
        self.0.order(Order::List);
    }

    /// Queues input, which a `written` event answers. An empty piece closes the input.
    #[napi(catch_unwind)]
    pub fn write(&self, piece: &[u8]) {
        self.0.write(piece.to_vec());
    }

    /// Asks for one more piece of an output.
    #[napi(catch_unwind)]
    pub fn resume(&self, is_stderr: bool) {
        self.0.resume(if is_stderr { Stream::Stderr } else { Stream::Stdout });
    }
}

/// The pairs in the text of [`Launch::env`].
pub(super) fn variables(env: &str) -> Vec<(String, String)> {
    let pairs = env.split('\0').filter_map(|pair| pair.split_once('='));
    pairs.map(|(name, value)| (name.to_owned(), value.to_owned())).collect()
}

impl TryFrom<Launch> for process::Launch {
    type Error = napi::Error;

    fn try_from(launch: Launch) -> Result<Self> {
        let Launch { program, args, cwd, grace_ms, keep, .. } = launch;
        let confinement = launch.confinement.as_deref().map(serde_json::from_str).transpose()?;
        let log = launch.log.map(Into::into);
        Ok(Self {
            job: Job { program, args, cwd, env: variables(&launch.env), grace_ms, keep, log, confinement },
            keeper: launch.keeper.into(),
            has_stdin: launch.has_stdin,
            timeout: launch.timeout_ms.and_then(|ms| Duration::try_from_secs_f64(ms / 1000.0).ok()),
            max_output_bytes: launch.max_output_bytes.map_or(usize::MAX, |bytes| bytes as usize),
        })
    }
}

impl From<protocol::Member> for Member {
    fn from(protocol::Member { pid, command, memory_bytes, stays }: protocol::Member) -> Self {
        Self { pid, command, memory_bytes: memory_bytes as f64, stays }
    }
}

impl From<Event> for TreeEvent {
    fn from(event: Event) -> Self {
        match event {
            Event::Started(pid) => Self::Started { pid },
            Event::Failed(reason) => Self::Failed { reason },
            Event::Output(stream, data) => Self::Output { is_stderr: matches!(stream, Stream::Stderr), data },
            Event::Written(went_in) => Self::Written { went_in },
            Event::Finished(process::Outcome { status, timed_out, truncated, is_adopted }) => {
                Self::Finished { code: status.code, signal: status.signal, timed_out, truncated, is_adopted }
            }
            Event::Members(members) => Self::Members { members: members.into_iter().map(Member::from).collect() },
            Event::Ended => Self::Ended,
        }
    }
}
