//! Confines the first command, and so its whole tree. The keeper stays outside.

mod folders;
#[cfg(any(target_os = "macos", test))]
mod seatbelt;
#[cfg_attr(target_os = "linux", path = "linux/mod.rs")]
#[cfg_attr(target_os = "macos", path = "macos.rs")]
mod system;

use std::io::{self, Write};
use std::process::{Command, Stdio};

use anyhow::{Result, bail};
use nix::unistd::Pid;

pub use folders::Folders;

use crate::protocol::{Confinement, Job};

/// Holds the system to less than it can do: `none`, or `full` or `basic` with an optional `:` and Landlock version.
const LIMIT: &str = "BELAY_SANDBOX_LEVEL";

/// Prints what this system can enforce, having tried it. Fails, saying why, if that is nothing.
pub fn probe() -> Result<u8> {
    let limit = std::env::var(LIMIT).unwrap_or_default();
    let (level, abi) = limit.split_once(':').map_or((&*limit, Ok(u8::MAX)), |(level, abi)| (level, abi.parse()));
    let ability = match (level, abi) {
        ("none", _) => bail!("{LIMIT} is none"),
        ("" | "full" | "basic", Ok(abi)) => system::probe(level != "basic", abi)?,
        _ => bail!("{LIMIT} must be full, basic or none, or a level with a Landlock version, such as basic:4"),
    };
    writeln!(io::stdout(), "{}", serde_json::to_string(&ability)?)?;
    Ok(0)
}

/// Starts the job confined, or not at all. The folders last until they are dropped.
pub fn launch_confined(job: &Job, plan: &Confinement, stdin: Stdio) -> Result<(Pid, Folders)> {
    let folders = Folders::make(plan)?;
    let temp = folders.temp.as_ref().map(|temp| temp.to_string_lossy().into_owned()).unwrap_or_default();
    let set = plan.set.iter().map(|(name, value)| (name.clone(), value.replace(Confinement::TEMP, &temp))).collect();
    let plan = Confinement { writable: folders.writable(plan), set, ..plan.clone() };
    Ok((system::start(job, plan, stdin)?, folders))
}

fn change_environment(command: &mut Command, plan: &Confinement) {
    for name in &plan.unset {
        command.env_remove(name);
    }
    command.envs(plan.set.iter().map(|(name, value)| (name, value)));
}
