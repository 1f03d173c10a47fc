//! macOS: the system's own launcher applies a Seatbelt profile, and becomes the command.

use std::os::fd::OwnedFd;
use std::path::Path;
use std::process::Stdio;

use anyhow::{Result, anyhow};
use nix::fcntl::{OFlag, open};
use nix::libc;
use nix::sys::stat::Mode;
use nix::unistd::Pid;

use super::{change_environment, seatbelt};
use crate::protocol::{Ability, Confinement, Job, Level};
use crate::start::{command_of, launch};

const LAUNCHER: &str = "/usr/bin/sandbox-exec";

pub fn probe(_may_use_namespaces: bool, _newest_abi: u8) -> Result<Ability> {
    seatbelt::check(Path::new(LAUNCHER))?;
    Ok(Ability { level: Level::Seatbelt, abi: 0 })
}

pub fn start(job: &Job, plan: Confinement, stdin: Stdio) -> Result<Pid> {
    let mut command = command_of(job, &seatbelt::words(Path::new(LAUNCHER), &plan), stdin);
    change_environment(&mut command, &plan);
    launch(command).map_err(|error| anyhow!(job.failure(&error)))
}

/// Opens `path` unless it has gone or has a link in it.
pub fn open_without_links(path: &Path, flags: OFlag) -> Option<OwnedFd> {
    open(path, flags | OFlag::O_CLOEXEC | OFlag::from_bits_retain(libc::O_NOFOLLOW_ANY), Mode::empty()).ok()
}
