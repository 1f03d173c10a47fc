//! The records that the store keeps, one JSON value to a line. They are stored, so their form is promised.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Write};
use std::path::Path;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::git_state::GitChanges;
use super::store::private_file;
use super::version::{Name, Version};

/// Milliseconds since 1970.
pub type Time = i64;

pub fn now() -> Time {
    crate::workspace::now() / 1_000_000
}

/// A line of a prompt's file.
#[derive(Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "camelCase")]
pub enum Record {
    Prompt {
        session: String,
        time: Time,
        text: String,
    },
    /// A call is about to run. It matters only if its batch never ends.
    Began {
        batch: Batch,
        named: Vec<(Name, Option<Version>)>,
    },
    Ended(Step),
    Refused {
        call: String,
        why: String,
    },
}

/// The calls that ran together.
#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Batch {
    /// Its session's lease and its number there, as `lease/number`.
    pub key: String,
    pub began: Time,
    /// The conversation's entry that it follows.
    pub anchor: String,
    pub calls: Vec<String>,
    pub is_anywhere: bool,
}

impl Batch {
    pub fn lease(&self) -> &str {
        self.key.split('/').next().unwrap_or_default()
    }
}

/// What a batch changed.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Step {
    pub batch: Batch,
    pub ended: Time,
    pub changes: Vec<Change>,
    #[serde(default)]
    pub git: GitChanges,
    /// Whether Pi died during it, so that the changes are all that differed when the store was next opened.
    #[serde(default, skip_serializing_if = "is_false")]
    pub was_cut_short: bool,
}

impl Step {
    pub fn during(&self) -> (Time, Time) {
        (self.batch.began, self.ended)
    }
}

pub fn overlap(one: (Time, Time), other: (Time, Time)) -> bool {
    one.0 < other.1 && other.0 < one.1
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Change {
    pub path: Name,
    pub before: Option<Version>,
    pub after: Option<Version>,
    /// Whether a call of the batch named this path.
    #[serde(default, skip_serializing_if = "is_false")]
    pub is_named: bool,
    #[serde(default, skip_serializing_if = "is_false")]
    pub is_ignored: bool,
    /// Whether the store could not keep what was there before.
    #[serde(default, skip_serializing_if = "is_false")]
    pub is_lost: bool,
    /// Whether what is there now was moved in from a place that is not kept.
    #[serde(default, skip_serializing_if = "is_false")]
    pub is_moved_in: bool,
    /// Whether another session may have made it. That is worked out on reading.
    #[serde(skip)]
    pub is_contested: bool,
}

/// A line of a restore's file.
#[derive(Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "camelCase")]
pub enum RestoreRecord {
    /// Written before any file is touched.
    Intent(Intent),
    /// `failed` holds the indexes of the items that were not done.
    Done { time: Time, failed: Vec<usize> },
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Intent {
    pub time: Time,
    pub cause: Cause,
    pub items: Vec<Item>,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum Cause {
    Undo {
        prompt: u32,
        is_whole: bool,
    },
    Redo {
        restore: u32,
    },
    /// A move in the conversation's tree.
    Visit,
}

/// One path's part in a restore.
#[derive(Clone, Serialize, Deserialize)]
pub struct Item {
    pub path: Name,
    pub from: Option<Version>,
    pub to: Option<Version>,
    /// The batches whose change to it this takes back (true) or makes again (false).
    pub flips: Vec<(String, bool)>,
}

fn is_false(flag: &bool) -> bool {
    !flag
}

/// Starts a fresh line, so that one which was torn by a kill or a full disk spoils no other.
pub fn append(file: &Path, record: &impl Serialize) -> io::Result<usize> {
    let mut line = vec![b'\n'];
    serde_json::to_writer(&mut line, record)?;
    private_file().append(true).create(true).open(file)?.write_all(&line)?;
    Ok(line.len())
}

/// The records of `file`, and how many lines could not be read.
pub fn read<T: DeserializeOwned>(file: &Path) -> io::Result<(Vec<T>, usize)> {
    let (mut records, mut damaged) = (Vec::new(), 0);
    for line in BufReader::new(File::open(file)?).split(b'\n') {
        let line = line?;
        match serde_json::from_slice(&line) {
            Ok(record) => records.push(record),
            Err(_) => damaged += usize::from(!line.is_empty()),
        }
    }
    Ok((records, damaged))
}
