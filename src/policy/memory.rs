//! What one conversation has shown the model of the files, and which of them it made.

use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::{Duration, SystemTime};

use super::{Call, lock};
use crate::budget::Budget;
use crate::classify::{self, Access, Site};
use crate::files::read_text;

/// The lines of a larger file are not counted, so only a read that reaches its end shows all of it.
const MAX_COUNTED_BYTES: u64 = 4 << 20;
/// A file system's clock may lag the system's by a tick.
const TICK: Duration = Duration::from_millis(20);
const EVERY_LINE: Range<usize> = 1..usize::MAX;

/// A call that has run.
pub struct Finished {
    /// The call.
    pub call: Call,
    /// When it ran.
    pub time: Range<SystemTime>,
    /// Whether it succeeded.
    pub succeeded: bool,
    /// For `read`, the lines that it showed, from 1. For a shell, none if its output was cut.
    pub lines: Range<usize>,
}

/// How much of a file the model has seen or written.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Seen {
    Nothing,
    Part,
    Whole,
}

pub struct Memory {
    /// Whether anyone reports the calls that have run.
    pub is_kept: bool,
    files: Mutex<Files>,
}

/// Each path has its links followed.
#[derive(Default)]
struct Files {
    /// The lines that were shown of each file, in the order of their starts.
    shown: HashMap<PathBuf, Vec<Range<usize>>>,
    /// The files that a call named and brought into being.
    made: HashSet<PathBuf>,
    /// When each command ran, with the files that it edited. An edit in place makes an old file look new.
    runs: Vec<(Range<SystemTime>, Vec<PathBuf>)>,
}

impl Memory {
    pub fn new(is_kept: bool) -> Self {
        Self { is_kept, files: Mutex::default() }
    }

    pub fn seen(&self, file: &Path) -> Seen {
        let files = lock(&self.files);
        let Some(parts) = files.shown.get(file) else { return Seen::Nothing };
        let reach = parts.iter().fold(1, |reach, part| if part.start <= reach { reach.max(part.end) } else { reach });
        if reach == EVERY_LINE.end { Seen::Whole } else { Seen::Part }
    }

    /// Whether `file` came into being while one of the conversation's calls ran.
    pub fn made(&self, file: &Path) -> bool {
        let (born, files) = (birth(file), lock(&self.files));
        // Commands that run together, or within a tick of each other, cannot be told apart.
        let candidates = || files.runs.iter().filter(|(time, _)| born.is_some_and(|born| time.contains(&born)));
        let is_edited = candidates().any(|(_, edited)| edited.iter().any(|it| it == file));
        files.made.contains(file) || (candidates().next().is_some() && !is_edited)
    }

    pub fn forget(&self) {
        *lock(&self.files) = Files::default();
    }

    pub fn forget_only(&self, restored: &[PathBuf]) {
        let mut files = lock(&self.files);
        for file in restored {
            files.shown.remove(file);
            files.made.remove(file);
        }
    }

    pub fn note(&self, finished: &Finished, site: &Site) {
        let Finished { call, succeeded, lines, .. } = finished;
        let time = finished.time.start - TICK..finished.time.end + TICK;
        let (mut shown, mut replaced, mut edited) = (Vec::new(), Vec::new(), Vec::new());
        if let (Some(dialect), Some(command)) = (call.dialect(), &call.command) {
            let findings = classify::analyse(command, dialect, site, &Budget::full()).findings;
            for finding in findings.iter().filter(|finding| finding.command.host.is_none()) {
                let is_seen = !finding.command.is_piped && !finding.touches.iter().any(|touch| touch.access.writes());
                for touch in &finding.touches {
                    for file in touch.spots.iter().filter_map(|spot| spot.path()).map(Path::to_owned) {
                        match touch.access {
                            Access::Show if is_seen && lines.is_empty() => shown.push((file, 0..0)),
                            Access::Show if is_seen => {
                                let lines = lines_shown(&finding.command, &file);
                                shown.push((file, lines));
                            }
                            Access::Redirect => {
                                shown.push((file.clone(), EVERY_LINE));
                                replaced.push(file);
                            }
                            Access::Overwrite => replaced.push(file),
                            Access::Write => edited.push(file),
                            _ => {}
                        }
                    }
                }
            }
        } else if let Some(file) = call.file(&site.places).map(|file| file.real) {
            match call.tool.as_str() {
                "read" => shown.push((file, lines.clone())),
                "edit" => shown.push((file, 0..0)),
                "write" => {
                    shown.push((file.clone(), EVERY_LINE));
                    replaced.push(file);
                }
                _ => {}
            }
        }
        replaced.retain(|file| !edited.contains(file) && birth(file).is_some_and(|born| time.contains(&born)));
        let mut files = lock(&self.files);
        files.made.extend(replaced);
        files.runs.extend(call.dialect().map(|_| (time, edited)));
        for (file, lines) in shown.into_iter().filter(|_| *succeeded) {
            let parts = files.shown.entry(file).or_default();
            parts.insert(parts.partition_point(|part| part.start <= lines.start), lines);
            parts.dedup();
        }
    }
}

fn birth(file: &Path) -> Option<SystemTime> {
    file.metadata().and_then(|file| file.created()).ok()
}

/// The lines of `file` that `command` prints. Those up to its last line reach to the end, however it grows.
fn lines_shown(command: &crate::shell::Command, file: &Path) -> Range<usize> {
    let Ok(Some(text)) = read_text(file, MAX_COUNTED_BYTES) else { return 0..0 };
    let length = text.lines().count();
    let lines = classify::shown_lines(command, length);
    lines.start..if lines.end > length { EVERY_LINE.end } else { lines.end }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::policy::{Options, Policy};

    #[test]
    fn a_file_that_one_command_edited_was_not_made_by_the_command_beside_it() {
        let folder = tempfile::tempdir().unwrap();
        let cwd = crate::files::real_path(folder.path());
        let policy = Policy::load(Options { cwd: cwd.clone(), home: Some(cwd.join("home")), ..Options::default() });
        let began = SystemTime::now();
        for name in [".env", "new.db"] {
            std::fs::write(cwd.join(name), "A=2").unwrap();
        }
        for command in ["./seed", "sed -i s/1/2/ .env"] {
            let time = began..SystemTime::now();
            policy.note(&Finished { call: Call::bash(command), time, succeeded: true, lines: EVERY_LINE });
        }
        assert!(!policy.memory.made(&cwd.join(".env")));
        assert_eq!(policy.memory.made(&cwd.join("new.db")), birth(&cwd.join("new.db")).is_some());
    }
}
