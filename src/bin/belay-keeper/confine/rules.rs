//! The Landlock ruleset.

use std::os::fd::OwnedFd;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use landlock::{
    ABI, Access, AccessFs, AccessNet, CompatLevel, Compatible, NetPort, PathBeneath, Ruleset, RulesetAttr,
    RulesetCreatedAttr, RulesetStatus, Scope,
};
use nix::fcntl::{AT_FDCWD, OFlag, OpenHow, ResolveFlag, openat2};

use crate::protocol::Confinement;

/// The first that can keep a command from signalling Pi.
const OLDEST: ABI = ABI::V6;
/// Later ones add Unix sockets and UDP, which are closed where the kernel knows how.
const NEWEST: ABI = ABI::V10;
const DEVICES: &[&str] =
    &["/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom", "/dev/tty", "/dev/ptmx"];

pub fn check_kernel() -> Result<()> {
    required()?.create()?;
    Ok(())
}

fn required() -> Result<Ruleset> {
    let ruleset = Ruleset::default().set_compatibility(CompatLevel::HardRequirement);
    let ruleset = ruleset.handle_access(AccessFs::from_all(OLDEST)).and_then(|it| it.scope(Scope::from_all(OLDEST)));
    ruleset.ok().context("it needs Linux 6.12 or later with Landlock turned on")
}

/// Confines this process for good.
pub fn enforce<'a>(plan: &Confinement, writable: impl Iterator<Item = &'a PathBuf>) -> Result<()> {
    let mut ruleset =
        required()?.set_compatibility(CompatLevel::BestEffort).handle_access(AccessFs::from_all(NEWEST))?;
    if !plan.is_isolated {
        ruleset = ruleset.handle_access(AccessNet::from_all(NEWEST))?;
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
    for path in writable.map(PathBuf::as_path).chain(DEVICES.iter().map(Path::new)) {
        grant(path, AccessFs::from_all(NEWEST) & !(AccessFs::MakeChar | AccessFs::MakeBlock))?;
    }
    for port in plan.ports.iter().filter(|_| !plan.is_isolated) {
        (&mut ruleset).add_rule(NetPort::new(*port, AccessNet::ConnectTcp | AccessNet::BindTcp))?;
    }
    let status = ruleset.restrict_self()?;
    ensure!(status.ruleset != RulesetStatus::NotEnforced && status.no_new_privs, "Landlock is not enforced");
    Ok(())
}

/// Opens `path` unless it has gone or has a link in it, since a grant through a link would expose the link's target.
pub fn open_without_links(path: &Path, flags: OFlag) -> Option<OwnedFd> {
    let how = OpenHow::new().flags(flags | OFlag::O_CLOEXEC).resolve(ResolveFlag::RESOLVE_NO_SYMLINKS);
    openat2(AT_FDCWD, path, how).ok()
}
