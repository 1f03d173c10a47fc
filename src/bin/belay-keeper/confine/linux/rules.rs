//! The Landlock ruleset.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use landlock::{
    ABI, Access, AccessFs, AccessNet, NetPort, PathBeneath, Ruleset, RulesetAttr, RulesetCreatedAttr, RulesetStatus,
    Scope,
};
use nix::fcntl::OFlag;
use nix::libc;

use super::open_without_links;
use crate::protocol::{Confinement, Level};

const DEVICES: &[&str] =
    &["/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom", "/dev/tty", "/dev/ptmx"];

/// The kernel's version of Landlock, or 0 if it has none.
pub fn abi() -> u8 {
    const ASK_FOR_VERSION: u32 = 1;
    // SAFETY: with this flag, the call takes no attributes.
    let version = unsafe { libc::syscall(libc::SYS_landlock_create_ruleset, 0usize, 0usize, ASK_FOR_VERSION) };
    version.try_into().unwrap_or(0)
}

/// Confines this process for good. `devices` are folders of shared memory and terminals.
pub fn enforce(plan: &Confinement, devices: &[PathBuf]) -> Result<()> {
    let abi = ABI::from(i32::from(plan.ability.abi));
    let all = AccessFs::from_all(abi);
    let holds_ports = plan.ability.level == Level::Basic && !plan.shares_network && abi >= ABI::V4;
    let mut ruleset = Ruleset::default().handle_access(all)?;
    if holds_ports {
        ruleset = ruleset.handle_access(AccessNet::from_all(abi))?;
    }
    // The sandbox's commands share one scope, which their owner has set.
    if plan.ability.has_scopes() && !plan.is_for_work {
        ruleset = ruleset.scope(Scope::from_all(abi))?;
    }
    let mut ruleset = ruleset.create()?;
    let mut grant = |path: &Path, access| match open_without_links(path, OFlag::O_PATH) {
        Some(file) => (&mut ruleset).add_rule(PathBeneath::new(file, access)).map(drop),
        None => Ok(()),
    };
    // Names are no secret, and the folders that hold a secret can be granted nothing more.
    grant(Path::new("/"), AccessFs::ReadDir.into())?;
    for path in &plan.readable {
        grant(path, AccessFs::ReadFile | AccessFs::Execute)?;
    }
    let writing = all & !(AccessFs::MakeChar | AccessFs::MakeBlock);
    for path in plan.writable.iter().map(PathBuf::as_path).chain(DEVICES.iter().map(Path::new)) {
        grant(path, writing)?;
    }
    // A command needs no right to reach the sockets that it made itself.
    for path in plan.shared.iter().chain(devices) {
        grant(path, writing & !AccessFs::ResolveUnix)?;
    }
    for path in plan.services.iter().filter(|_| all.contains(AccessFs::ResolveUnix)) {
        grant(path, AccessFs::ResolveUnix.into())?;
    }
    for port in plan.ports.iter().filter(|_| holds_ports) {
        (&mut ruleset).add_rule(NetPort::new(*port, AccessNet::ConnectTcp))?;
    }
    let status = ruleset.restrict_self()?;
    ensure!(status.ruleset != RulesetStatus::NotEnforced && status.no_new_privs, "Landlock is not enforced");
    Ok(())
}
