//! Carries a tree's input and output, no faster than the other side takes it.

use std::time::Duration;

use tokio::io::AsyncWriteExt;
use tokio::sync::{Semaphore, mpsc, watch};
use tokio::time::{Instant, timeout};

use super::Piece;
use super::platform::{self, Reader, Writer};

/// What a pipe holds at first. One that fills is widened.
const NARROW: usize = 64 * 1024;
const WIDE: usize = 1024 * 1024;
/// Once the first command has exited, output is collected until it pauses this long, or for the limits below.
const LATE_PAUSE: Duration = Duration::from_millis(100);
const LATE_TIME: Duration = Duration::from_millis(500);
const LATE_BYTES: usize = 8 * WIDE;

/// One of a tree's two outputs.
pub struct Output<F> {
    pipe: Reader,
    is_widened: bool,
    /// How much more may be delivered. The rest is read and dropped.
    room: usize,
    was_cut: bool,
    deliver: F,
}

impl<F: Fn(Piece)> Output<F> {
    pub fn new(pipe: Reader, limit: usize, deliver: F) -> Self {
        Self { pipe, is_widened: false, room: limit, was_cut: false, deliver }
    }

    /// Delivers a piece for each credit, and once `closing` is set whatever is left. Gives whether any was dropped.
    pub async fn carry(mut self, credits: &Semaphore, mut closing: watch::Receiver<bool>) -> bool {
        let is_open = tokio::select! {
            () = self.flow(credits) => false,
            _ = closing.wait_for(|is_closing| *is_closing) => true,
        };
        if is_open {
            self.collect_late().await;
        }
        platform::abandon(self.pipe);
        self.was_cut
    }

    async fn flow(&mut self, credits: &Semaphore) {
        loop {
            if self.room > 0
                && let Ok(credit) = credits.acquire().await
            {
                credit.forget();
            }
            if self.pass_on().await == 0 {
                return;
            }
        }
    }

    async fn collect_late(&mut self) {
        let (start, mut total) = (Instant::now(), 0);
        while let Ok(count @ 1..) = timeout(LATE_PAUSE, self.pass_on()).await {
            total += count;
            // A short read has emptied the pipe, so nothing that the first command wrote is lost to the clock.
            if total > LATE_BYTES || (count < NARROW && start.elapsed() > LATE_TIME) {
                return;
            }
        }
    }

    /// Reads and delivers one piece. Gives its size, which is 0 at the end.
    async fn pass_on(&mut self) -> usize {
        let piece = Piece::read(&mut self.pipe).await;
        let count = piece.len();
        let piece = piece.cut(self.room);
        self.room -= piece.len();
        self.was_cut |= piece.len() < count;
        if !piece.is_empty() {
            (self.deliver)(piece);
        }
        if count >= NARROW && !self.is_widened {
            platform::widen(&self.pipe, WIDE);
            self.is_widened = true;
        }
        count
    }
}

/// Writes each piece and says whether it went in. An empty piece closes the pipe.
pub async fn feed(mut pipe: Writer, mut pieces: mpsc::UnboundedReceiver<Vec<u8>>, done: impl Fn(bool)) {
    while let Some(piece) = pieces.recv().await.filter(|piece| !piece.is_empty()) {
        done(pipe.write_all(&piece).await.is_ok() && pipe.flush().await.is_ok());
    }
}
