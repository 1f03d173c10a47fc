//! Confines the first command, and so its whole tree. The keeper stays outside, where the tree cannot signal it.

mod folders;
mod namespaces;
mod ports;
mod rules;

use std::io::{self, Read, Write};
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::process::Command;

use anyhow::{Context, Result, anyhow, bail};
use nix::errno::Errno;
use nix::libc;
use nix::unistd::{Pid, geteuid};

pub use folders::Folders;

use crate::protocol::{Confinement, Job};
use crate::start::launch;

/// Prints the level that this system can give: `isolated` or `closed`. Fails, saying why, if it can give neither.
pub fn probe() -> Result<u8> {
    rules::check_kernel()?;
    // Glove ends its whole sandbox at the first `unshare` or `mount`.
    let may_try = std::env::var_os("GLOVE_SANDBOXED").is_none_or(|value| value != "1");
    // Some systems allow the first step and refuse a later one, so all are tried.
    let is_isolated = may_try && namespaces::enter(&[]).is_ok();
    writeln!(io::stdout(), "{}", if is_isolated { "isolated" } else { "closed" })?;
    Ok(0)
}

/// Starts `command` confined, or not at all. The folders last until they are dropped.
pub fn launch_confined(mut command: Command, job: &Job, plan: &Confinement) -> Result<(Pid, Folders)> {
    let folders = Folders::make(plan).with_context(|| {
        format!("Could not make the confined command's temp folder in {}", plan.temp_parent.display())
    })?;
    for name in &plan.unset {
        command.env_remove(name);
    }
    for (name, value) in &plan.set {
        command.env(name, value.replace(Confinement::TEMP, &folders.temp.to_string_lossy()));
    }
    let (mut ours, mut theirs) = UnixStream::pair()?;
    let (copy, writable, cwd) = (plan.clone(), folders.writable(plan), job.cwd.clone());
    let setup = move || {
        let mut private = Vec::new();
        let mut enter = || {
            if copy.is_isolated {
                private = namespaces::enter(&writable)?;
                // It was entered before the mounts that may now cover it.
                std::env::set_current_dir(&cwd)?;
                ports::listen(&copy.ports, &theirs)?;
            }
            drop_capabilities().context("capset")?;
            rules::enforce(&copy, writable.iter().chain(&private))
        };
        enter().map_err(|error| {
            let _ = write!(theirs, "{error:#}");
            io::Error::from(Errno::EPERM)
        })
    };
    // SAFETY: the keeper has one thread until the command has started, so the forked child may do anything.
    unsafe { command.pre_exec(setup) };
    match launch(command) {
        Ok(root) => {
            ports::forward(&ours);
            Ok((root, folders))
        }
        Err(error) => {
            let mut cause = String::new();
            ours.read_to_string(&mut cause)?;
            match cause.trim_start_matches('\0') {
                "" => Err(anyhow!(job.failure(&error))),
                cause => bail!("The command did not run, since it could not be confined: {cause}"),
            }
        }
    }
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
