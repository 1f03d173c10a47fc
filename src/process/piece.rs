//! A piece of output, in a buffer that is used again. Fresh buffers cost a fast stream a page fault for every 4 KiB.

use std::ops::Deref;
use std::sync::Mutex;

use tokio::io::{AsyncRead, AsyncReadExt};

/// The most that is read at once.
const SIZE: usize = 120 * 1024;
/// A piece this small is copied, so that a queue of them does not hold a whole buffer each.
const SMALL: usize = SIZE / 8;
const MAX_SPARE: usize = 20;

static SPARE: Mutex<Vec<Vec<u8>>> = Mutex::new(Vec::new());

/// Bytes that a command wrote.
pub struct Piece(Vec<u8>);

impl Piece {
    /// Waits for bytes and takes what has come. It is empty at the end, and safe to cancel.
    pub(super) async fn read(pipe: &mut (impl AsyncRead + Unpin)) -> Self {
        let spare = SPARE.lock().ok().and_then(|mut spare| spare.pop());
        let mut piece = Self(spare.unwrap_or_else(|| Vec::with_capacity(SIZE)));
        let _ = pipe.read_buf(&mut piece.0).await;
        piece
    }

    /// Its first `limit` bytes.
    pub(super) fn cut(mut self, limit: usize) -> Self {
        self.0.truncate(limit);
        if self.len() <= SMALL { Self(self.to_vec()) } else { self }
    }
}

impl Deref for Piece {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.0
    }
}

impl Drop for Piece {
    fn drop(&mut self) {
        if self.0.capacity() >= SIZE
            && let Ok(mut spare) = SPARE.lock()
            && spare.len() < MAX_SPARE
        {
            self.0.clear();
            spare.push(std::mem::take(&mut self.0));
        }
    }
}
