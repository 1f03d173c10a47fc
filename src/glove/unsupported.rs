//! Where there are no Unix sockets, no channel opens.

use std::time::Duration;

use super::{Failure, Mode, Status};

/// A channel, of which this system has none.
pub enum Channel {}

/// A request, of which this system has none.
pub enum Request {}

impl Channel {
    /// Always fails.
    pub fn open(_: Mode) -> anyhow::Result<Self> {
        anyhow::bail!("Glove's channel needs Unix sockets, which this system lacks")
    }

    /// Cannot be called.
    pub fn request(&self, _: Duration) -> Result<Request, Failure> {
        match *self {}
    }
}

impl Request {
    /// Cannot be called.
    pub fn finish_quickly(&mut self) -> Option<Result<Status, Failure>> {
        match *self {}
    }

    /// Cannot be called.
    pub async fn finish(self) -> Result<Status, Failure> {
        match self {}
    }
}
