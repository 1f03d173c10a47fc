//! Why a request gave no status. No variant holds anything that the peer or the system said.

use std::fmt;

/// Why a request gave no status.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Failure {
    /// Another request is in flight.
    Busy,
    /// The service answered with a well-formed error, or with an observation that is not recent.
    Unavailable,
    /// An earlier failure has disabled the channel.
    Disabled,
    /// The peer broke the framing or the schema, or spoke unasked.
    Protocol,
    /// The deadline passed.
    Timeout,
    /// The caller gave up.
    Cancelled,
    /// The peer is gone.
    Disconnected,
    /// The request could not be written whole.
    Write,
    /// The descriptor's number no longer names the socket that was adopted.
    Reused,
    /// The legacy endpoint failed this check.
    Untrusted(&'static str),
}

impl Failure {
    /// A stable name for programs.
    pub fn code(self) -> &'static str {
        match self {
            Self::Busy => "busy",
            Self::Unavailable => "unavailable",
            Self::Disabled => "disabled",
            Self::Protocol => "protocol",
            Self::Timeout => "timeout",
            Self::Cancelled => "cancelled",
            Self::Disconnected => "disconnected",
            Self::Write => "write",
            Self::Reused => "reused",
            Self::Untrusted(_) => "untrusted",
        }
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(match self {
            Self::Busy => "another request is in flight",
            Self::Unavailable => "the service has no recent status",
            Self::Disabled => "an earlier failure has disabled the channel",
            Self::Protocol => "the service broke the protocol",
            Self::Timeout => "the service did not answer in time",
            Self::Cancelled => "the request was cancelled",
            Self::Disconnected => "the service is not connected",
            Self::Write => "the request could not be written",
            Self::Reused => "the inherited descriptor was closed or replaced",
            Self::Untrusted(check) => check,
        })
    }
}

impl std::error::Error for Failure {}
