//! Linux: Landlock holds files, mounts hold what it cannot, and seccomp closes the ways around both.

mod filter;
mod mounts;
mod namespaces;
mod ports;
mod rules;
mod sockets;

use std::io::{self, Read, Write};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Stdio;

use anyhow::{Context, Result, anyhow, bail, ensure};
use nix::errno::Errno;
use nix::fcntl::{AT_FDCWD, OFlag, OpenHow, ResolveFlag, openat2};
use nix::libc;
use nix::sys::wait::{WaitStatus, waitpid};
use nix::unistd::{ForkResult, Pid, fork, geteuid, getpid, getppid};

use super::change_environment;
use crate::protocol::{Ability, Confinement, Job, Level};
use crate::start::{command_of, launch};

/// The ways back to the keeper while the command is being confined.
struct Channels {
    /// For its ports' listeners, or the cause of a failure.
    ports: UnixStream,
    /// For the descriptor on which the kernel puts its questions about sockets.
    questions: UnixStream,
}

pub fn probe(may_use_namespaces: bool, newest_abi: u8) -> Result<Ability> {
    let abi = rules::abi().min(newest_abi);
    // Before version 2, a file cannot be renamed into another folder.
    ensure!(abi >= 2, "it needs Linux 5.19 or later with Landlock turned on");
    // Glove ends its whole sandbox at the first `unshare` or `mount`.
    let in_glove = std::env::var_os("GLOVE_SANDBOXED").is_some_and(|value| value == "1");
    let (_ours, theirs) = channels()?;
    let attempt = |level| {
        let ability = Ability { level, abi };
        enter(&Confinement { ability, ..Confinement::default() }, "/", &[], &theirs).map(|()| ability)
    };
    // Some systems allow the first step and refuse a later one, so a child tries them all.
    if may_use_namespaces && !in_glove {
        // SAFETY: this process has one thread.
        match unsafe { fork() }? {
            ForkResult::Child => std::process::exit(attempt(Level::Full).is_err().into()),
            ForkResult::Parent { child } if waitpid(child, None)? == WaitStatus::Exited(child, 0) => {
                return Ok(Ability { level: Level::Full, abi });
            }
            ForkResult::Parent { .. } => {}
        }
    }
    attempt(Level::Basic)
}

pub fn start(job: &Job, plan: Confinement, stdin: Stdio) -> Result<Pid> {
    let mut command = command_of(job, &[], stdin);
    change_environment(&mut command, &plan);
    let (mut ours, mut theirs) = channels()?;
    let (judge, cwd, owners) = (sockets::Judge::new(&plan), job.cwd.clone(), [getpid(), getppid()]);
    let setup = move || {
        enter(&plan, &cwd, &owners, &theirs).map_err(|error| {
            let _ = write!(theirs.ports, "{error:#}");
            io::Error::from(Errno::EPERM)
        })
    };
    // SAFETY: the keeper has one thread until the command has started, so the forked child may do anything.
    unsafe { command.pre_exec(setup) };
    match launch(command) {
        Ok(root) => {
            judge.serve(&ours.questions);
            ports::forward(&ours.ports);
            Ok(root)
        }
        Err(error) => {
            let mut cause = String::new();
            ours.ports.read_to_string(&mut cause)?;
            match cause.trim_start_matches('\0') {
                "" => Err(anyhow!(job.failure(&error))),
                cause => bail!("The command did not run, since it could not be confined: {cause}"),
            }
        }
    }
}

fn channels() -> io::Result<(Channels, Channels)> {
    let (ports, questions) = (UnixStream::pair()?, UnixStream::pair()?);
    Ok((Channels { ports: ports.0, questions: questions.0 }, Channels { ports: ports.1, questions: questions.1 }))
}

/// Confines this process for good. It may not signal `owners`.
fn enter(plan: &Confinement, cwd: &str, owners: &[Pid], keeper: &Channels) -> Result<()> {
    let is_full = plan.ability.level == Level::Full;
    let has_own_pids = is_full && !plan.is_for_work && !plan.ability.has_scopes();
    let mut devices = if plan.is_for_work { mounts::shared_devices() } else { Vec::new() };
    if is_full {
        namespaces::enter(!plan.shares_network)?;
        devices = mounts::arrange(plan)?;
        // It was entered before the mounts that may now cover it.
        std::env::set_current_dir(cwd)?;
        ports::listen(&plan.ports, &keeper.ports)?;
    }
    if has_own_pids {
        namespaces::hide_other_processes().context("making a PID namespace")?;
    }
    drop_capabilities().context("capset")?;
    rules::enforce(plan, &devices)?;
    filter::install(plan, if has_own_pids { &[] } else { owners }, &keeper.questions).context("seccomp")
}

/// Root could otherwise read other processes' environments and undo its mounts. It keeps only its way past file
/// modes, which Landlock still overrules. `no_new_privs` stops `exec` from handing the rest back.
fn drop_capabilities() -> nix::Result<()> {
    const VERSION_3: u32 = 0x2008_0522;
    const DAC_OVERRIDE: u32 = 1 << 1;
    // The header is a version and a pid. The data is effective, permitted and inheritable, for low bits then high.
    let (mut header, mut held) = ([VERSION_3, 0], [0u32; 6]);
    // SAFETY: both arrays have the layout that this version asks for.
    Errno::result(unsafe { libc::syscall(libc::SYS_capget, header.as_mut_ptr(), held.as_mut_ptr()) })?;
    let kept = if geteuid().is_root() { held[1] & DAC_OVERRIDE } else { 0 };
    let wanted = [kept, kept, 0, 0, 0, 0];
    // SAFETY: as above.
    Errno::result(unsafe { libc::syscall(libc::SYS_capset, header.as_mut_ptr(), wanted.as_ptr()) }).map(drop)
}

/// Opens `path` unless it has gone or has a link in it, since a grant through a link would expose the link's target.
pub fn open_without_links(path: &Path, flags: OFlag) -> Option<OwnedFd> {
    let how = OpenHow::new().flags(flags | OFlag::O_CLOEXEC).resolve(ResolveFlag::RESOLVE_NO_SYMLINKS);
    openat2(AT_FDCWD, path, how).ok()
}

/// With no thread to be had, the work is dropped. A panic would leave the tree without its keeper.
fn in_background(work: impl FnOnce() + Send + 'static) {
    let _ = std::thread::Builder::new().spawn(work);
}
