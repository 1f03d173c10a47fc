//! Glove's channel as a JavaScript class.

use std::sync::Mutex;
use std::time::Duration;

use napi::bindgen_prelude::{Either, PromiseRaw};
use napi::{Env, Error, Result};
use napi_derive::napi;
use tokio::sync::oneshot;

use crate::glove::{self, Failure};

/// The values of Glove's five variables.
#[napi(object, object_to_js = false)]
pub struct GloveSettings {
    /// `GLOVE_LOCAL_SERVICE_FDS_V1`.
    pub fds: Option<String>,
    /// `GLOVE_GUEST_CHANNEL_SERVICE_ALIAS`.
    pub alias: Option<String>,
    /// `GLOVE_GUEST_CHANNEL_ENDPOINT`.
    pub endpoint: Option<String>,
    /// `GLOVE_GUEST_CHANNEL_ROOT`.
    pub root: Option<String>,
    /// `GLOVE_GUEST_CHANNEL_OWNER_UID`.
    pub owner_uid: Option<String>,
}

/// What varies in a valid status.
#[napi(object, object_from_js = false)]
pub struct GloveStatus {
    /// Whether a wallet is connected.
    pub connected: bool,
    /// When that was observed, in Unix milliseconds.
    pub fresh_at_ms: f64,
    /// The operator's name for the wallet server.
    pub wallet_server_alias: String,
    /// The chains that the wallet may use.
    pub allowed_chain_ids: Vec<f64>,
}

/// Why there is no status.
#[napi(object, object_from_js = false)]
pub struct GloveFailure {
    /// For programs.
    pub code: &'static str,
    /// For people.
    pub message: String,
}

type Outcome = Either<GloveStatus, GloveFailure>;

fn outcome(result: std::result::Result<glove::Status, Failure>) -> Outcome {
    match result {
        Ok(status) => Either::A(GloveStatus {
            connected: status.connected,
            fresh_at_ms: status.fresh_at_ms as f64,
            wallet_server_alias: status.wallet_server_alias,
            allowed_chain_ids: status.allowed_chain_ids.into_iter().map(|id| id as f64).collect(),
        }),
        Err(failure) => Either::B(GloveFailure { code: failure.code(), message: failure.to_string() }),
    }
}

/// A way to ask for the wallet's status.
#[napi]
pub struct GloveChannel {
    channel: glove::Channel,
    /// The number of the call that is waiting, and the way to cancel it.
    waiting: Mutex<Option<(u32, oneshot::Sender<()>)>>,
}

/// The channel that `settings` declare, or nothing if they are all absent. It writes nothing and does not block.
#[napi(catch_unwind)]
pub fn open_glove(settings: GloveSettings) -> Result<Option<GloveChannel>> {
    let GloveSettings { fds, alias, endpoint, root, owner_uid } = settings;
    let channel = glove::Mode::choose(&glove::Settings { fds, alias, endpoint, root, owner_uid })
        .and_then(|mode| mode.map(glove::Channel::open).transpose())
        .map_err(|error| Error::from_reason(error.to_string()))?;
    Ok(channel.map(|channel| GloveChannel { channel, waiting: Mutex::default() }))
}

#[napi]
impl GloveChannel {
    /// Asks for the status. Only an outcome that takes over a millisecond comes as a promise.
    #[napi(catch_unwind, ts_return_type = "GloveStatus | GloveFailure | Promise<GloveStatus | GloveFailure>")]
    pub fn status<'env>(
        &self,
        env: &'env Env,
        call: u32,
        timeout_ms: u32,
    ) -> Result<Either<Outcome, PromiseRaw<'env, Outcome>>> {
        let mut request = match self.channel.request(Duration::from_millis(timeout_ms.into())) {
            Ok(request) => request,
            Err(failure) => return Ok(Either::A(outcome(Err(failure)))),
        };
        if let Some(result) = request.finish_quickly() {
            return Ok(Either::A(outcome(result)));
        }
        let (cancel, cancelled) = oneshot::channel();
        if let Ok(mut waiting) = self.waiting.lock() {
            *waiting = Some((call, cancel));
        }
        let finished = async move {
            Ok(outcome(tokio::select! {
                result = request.finish() => result,
                Ok(()) = cancelled => Err(Failure::Cancelled),
            }))
        };
        env.spawn_future(finished).map(Either::B)
    }

    /// Cancels the call with this number, if it is still waiting.
    #[napi(catch_unwind)]
    pub fn cancel(&self, call: u32) {
        let waiting = self.waiting.lock().ok().and_then(|mut it| it.take_if(|(number, _)| *number == call));
        if let Some((_, cancel)) = waiting {
            let _ = cancel.send(());
        }
    }
}
