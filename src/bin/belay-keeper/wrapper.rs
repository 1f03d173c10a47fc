//! The wrapper form, for a command that someone else starts.
//!
//! Whoever starts it may kill it, group and all, so it forks: the front stands in for the command, and the keeper
//! behind it, in a session of its own, takes the front's early death as the order to end the tree.

use std::io::{BufRead, BufReader, ErrorKind, Write};
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::process::Command;

use anyhow::{Context, Result, bail};
use nix::unistd::{ForkResult, fork, getppid};

use crate::protocol::{Job, Report};
use crate::start::{close_strays, launch, take_charge};
use crate::table::{self, Process};
use crate::watch::{Link, Watch};

pub const USAGE: &str = "usage: belay-keeper [--owner PID] [--grace MS] [--keep PROGRAM]... -- PROGRAM [ARGUMENT]...";
const DEFAULT_GRACE_MS: u32 = 1000;

/// Runs the command, and gives its exit code as a shell would.
pub fn run() -> Result<u8> {
    close_strays();
    let mut job = Job { cwd: ".".to_owned(), grace_ms: DEFAULT_GRACE_MS, ..Job::default() };
    let mut owner = getppid().as_raw();
    let mut words = std::env::args_os().skip(1);
    while let Some(option) = words.next().filter(|word| word != "--") {
        let value = words.next().and_then(|word| word.into_string().ok()).context(USAGE)?;
        match option.to_str() {
            Some("--owner") => owner = value.parse().context(USAGE)?,
            Some("--grace") => job.grace_ms = value.parse().context(USAGE)?,
            Some("--keep") => job.keep.push(value),
            _ => bail!(USAGE),
        }
    }
    let program = words.next().context(USAGE)?;
    job.program = program.to_string_lossy().into_owned();
    let mut command = Command::new(program);
    command.args(words);

    // In a container or on another host, that pid is a stranger's or nobody's.
    let Some(owner) = ancestor(owner) else { return Ok(not_started(&job, &command.exec())) };
    let (front, back) = UnixStream::pair()?;
    // SAFETY: this process has one thread.
    if let ForkResult::Parent { .. } = unsafe { fork() }? {
        drop(back);
        return stand_in(front);
    }
    drop(front);
    let signals = take_charge()?;
    let mut link = Link::new(BufReader::new(back));
    match launch(command) {
        Ok(root) => Watch::new(root, &job, link, signals).owned_by(owner).run(),
        Err(error) => {
            let status = crate::protocol::Status { code: Some(not_started(&job, &error).into()), signal: None };
            link.report(&Report::Exited { status, was_last: true });
        }
    }
    Ok(0)
}

fn ancestor(pid: i32) -> Option<Process> {
    std::iter::successors(table::one(getppid().as_raw()), |process| table::one(process.parent)).find(|it| it.pid == pid)
}

fn stand_in(socket: UnixStream) -> Result<u8> {
    for line in BufReader::new(socket).lines() {
        if let Report::Exited { status, .. } = serde_json::from_str(&line?)? {
            return Ok(status.code.or(status.signal.map(|signal| 128 + signal)).unwrap_or(1) as u8);
        }
    }
    bail!("the keeper was killed")
}

fn not_started(job: &Job, error: &std::io::Error) -> u8 {
    let _ = writeln!(std::io::stderr(), "belay-keeper: {}", job.failure(error));
    if error.kind() == ErrorKind::NotFound { 127 } else { 126 }
}
