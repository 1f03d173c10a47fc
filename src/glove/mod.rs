//! The guest's end of Glove's channel, over which a sandboxed agent may ask for a wallet's status and nothing else.
//!
//! ```no_run
//! use belay::glove::{Channel, MAX_TIMEOUT, Mode, Settings};
//!
//! # async fn example() -> anyhow::Result<()> {
//! let settings = Settings {
//!     fds: Some(r#"{"sage-observe":3}"#.into()),
//!     alias: Some("sage-observe".into()),
//!     ..Settings::default()
//! };
//! if let Some(mode) = Mode::choose(&settings)? {
//!     let status = Channel::open(mode)?.request(MAX_TIMEOUT)?.finish().await?;
//!     assert!(!status.allowed_chain_ids.is_empty());
//! }
//! # Ok(())
//! # }
//! ```

#[cfg(unix)]
mod channel;
#[cfg(not(unix))]
#[path = "unsupported.rs"]
mod channel;
mod failure;
pub mod frame;
#[cfg(unix)]
mod inherited;
#[cfg(unix)]
mod legacy;
pub mod message;
mod settings;

use std::time::Duration;

pub use channel::{Channel, Request};
pub use failure::Failure;
pub use message::Status;
pub use settings::{Endpoint, Mode, Settings};

/// The longest deadline that the service accepts.
pub const MAX_TIMEOUT: Duration = Duration::from_secs(5);
