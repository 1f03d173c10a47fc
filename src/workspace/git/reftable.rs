//! The refs in a stack of reftables, which no library that Belay could use reads yet.

use std::collections::BTreeMap;
use std::io::Read;
use std::path::Path;

use super::{MAX_CONFIG_BYTES, text_of};
use crate::files::open_without_waiting;

const MAX_TABLE_BYTES: u64 = 64 << 20;

/// Applies the wanted records of each table in `folder` to `refs`, the oldest first. A damaged table ends early.
pub fn read(folder: &Path, is_wanted: &dyn Fn(&str) -> bool, refs: &mut BTreeMap<String, String>) {
    for name in text_of(&folder.join("tables.list"), MAX_CONFIG_BYTES).lines() {
        let mut table = Vec::new();
        open_without_waiting(&folder.join(name)).and_then(|it| it.take(MAX_TABLE_BYTES).read_to_end(&mut table)).ok();
        each_record(&table, &mut |name, target| match target {
            _ if !is_wanted(name) => {}
            Some(target) => drop(refs.insert(name.to_owned(), target)),
            None => drop(refs.remove(name)),
        });
    }
}

/// Gives `take` each ref with its target, or with `None` if the record deletes it.
fn each_record(table: &[u8], take: &mut dyn FnMut(&str, Option<String>)) -> Option<()> {
    let (mut header, id_length) = match table.strip_prefix(b"REFT")?.first()? {
        1 => (24, 20),
        _ => (28, if table.get(24..28)? == b"s256" { 32 } else { 20 }),
    };
    // The first block counts the file's header in its length. The ref blocks come before all others.
    let mut start = 0;
    while *table.get(start + header)? == b'r' {
        let length = number(table.get(start + header + 1..start + header + 4)?);
        let block = table.get(start..start + length)?;
        let restarts = number(block.get(length.checked_sub(2)?..)?);
        let mut records = Bytes(block.get(header + 4..length.checked_sub(2 + 3 * restarts)?)?);
        let mut name = Vec::new();
        while !records.0.is_empty() {
            name.truncate(records.varint()?);
            let suffix_and_kind = records.varint()?;
            name.extend(records.take(suffix_and_kind >> 3)?);
            records.varint()?;
            let target = match suffix_and_kind & 7 {
                0 => None,
                // An annotated tag has a second id, for what it points at.
                ids @ (1 | 2) => {
                    Some(records.take(ids * id_length)?[..id_length].iter().map(|it| format!("{it:02x}")).collect())
                }
                _ => {
                    let length = records.varint()?;
                    Some(format!("ref: {}", String::from_utf8_lossy(records.take(length)?)))
                }
            };
            take(&String::from_utf8_lossy(&name), target);
        }
        start += length + table.get(start + length..)?.iter().take_while(|padding| **padding == 0).count();
        header = 0;
    }
    Some(())
}

fn number(bytes: &[u8]) -> usize {
    bytes.iter().fold(0, |number, byte| number << 8 | usize::from(*byte))
}

struct Bytes<'a>(&'a [u8]);

impl<'a> Bytes<'a> {
    fn take(&mut self, count: usize) -> Option<&'a [u8]> {
        self.0.split_off(..count)
    }

    /// Each further byte adds one before it shifts, so that no number has two spellings.
    fn varint(&mut self) -> Option<usize> {
        let mut byte = self.take(1)?[0];
        let mut value = usize::from(byte & 0x7f);
        while byte & 0x80 != 0 {
            byte = self.take(1)?[0];
            value = value.checked_add(1)?.checked_mul(128)? | usize::from(byte & 0x7f);
        }
        Some(value)
    }
}
