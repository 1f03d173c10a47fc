//! A frame is a four-byte big-endian length, then that many bytes.

use super::Failure;

/// The largest payload that Glove's relay passes.
pub const MAX_INHERITED_BYTES: usize = 16_384;
/// The largest payload that the schema allows.
pub const MAX_LEGACY_BYTES: usize = 65_536;

const HEADER_BYTES: usize = 4;

/// `payload` with its header.
pub fn encode(payload: &[u8]) -> Vec<u8> {
    [&(payload.len() as u32).to_be_bytes(), payload].concat()
}

/// Collects exactly one frame from pieces of any size.
pub struct Decoder {
    limit: usize,
    header: Vec<u8>,
    payload: Vec<u8>,
}

impl Decoder {
    /// A decoder for a payload of at most `limit` bytes.
    pub fn new(limit: usize) -> Self {
        Self { limit, header: Vec::new(), payload: Vec::new() }
    }

    /// Takes the next piece. A bad length, or a byte past the frame's end, fails before anything is stored for it.
    pub fn push(&mut self, piece: &[u8]) -> Result<(), Failure> {
        let (header, payload) = piece.split_at(piece.len().min(HEADER_BYTES - self.header.len()));
        self.header.extend_from_slice(header);
        if let Some(length) = self.length() {
            if length == 0 || length > self.limit || self.payload.len() + payload.len() > length {
                return Err(Failure::Protocol);
            }
            self.payload.extend_from_slice(payload);
        }
        Ok(())
    }

    /// The payload, once all of it is here.
    pub fn payload(&self) -> Option<&[u8]> {
        (self.length()? == self.payload.len()).then_some(&self.payload)
    }

    fn length(&self) -> Option<usize> {
        Some(u32::from_be_bytes(self.header.as_slice().try_into().ok()?) as usize)
    }
}
