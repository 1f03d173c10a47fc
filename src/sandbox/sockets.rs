//! Unix sockets: those that ordinary work needs, and those through which a command could act outside.

use std::path::{Path, PathBuf};

use nix::unistd::geteuid;

use super::Scene;
use super::bounds::{holds_any, is_under};
use crate::process::protocol::{Confinement, Level};

/// Name lookups, the system's log, and the local databases, which a shared network reaches anyway.
const SERVICES: &[&str] = &[
    "/run/systemd/resolve",
    "/run/systemd/userdb",
    "/run/systemd/journal",
    "/run/nscd",
    "/run/avahi-daemon",
    "/var/lib/sss/pipes/nss",
    "/run/postgresql",
    "/run/mysqld",
    "/run/redis",
    "/tmp/.s.PGSQL.5432",
    "/tmp/mysql.sock",
];
const ON_THE_SYSTEM: &[&str] = &[
    "/var/run/docker.sock",
    "/run/containerd",
    "/run/podman",
    "/run/libvirt",
    "/run/dbus",
    "/run/screen",
    "/run/snapd.socket",
    "/run/systemd/private",
    "/var/lib/incus/unix.socket",
    "/var/snap/lxd/common/lxd/unix.socket",
    "/tmp/.X11-unix",
];
const IN_THE_HOME: &[&str] = &[
    ".gnupg/S.gpg-agent",
    ".gnupg/S.gpg-agent.ssh",
    ".gnupg/S.gpg-agent.extra",
    ".1password",
    ".docker/run",
    ".docker/desktop",
    ".colima",
    ".git-credential-cache",
    ".cache/git/credential",
];
/// Not the whole runtime folder, since version managers put programs there.
const IN_RUNTIME_FOLDER: &[&str] = &["bus", "systemd", "gnupg", "keyring", "gcr", "docker.sock", "podman", "wayland-0"];
const NAMED_BY: &[&str] =
    &["SSH_AUTH_SOCK", "TMUX", "DOCKER_HOST", "CONTAINER_HOST", "VSCODE_GIT_IPC_HANDLE", "VSCODE_IPC_HOOK_CLI", "NVIM"];

pub fn services() -> Vec<PathBuf> {
    existing(SERVICES.iter().map(PathBuf::from)).collect()
}

/// The well-known sockets that `plan` does not open, on a system that must be told of each.
pub fn to_cover(scene: &Scene, plan: &Confinement) -> Vec<PathBuf> {
    if plan.ability.abi >= 9 || plan.ability.level == Level::Basic {
        return Vec::new();
    }
    let user = geteuid();
    let runtime = scene.variable("XDG_RUNTIME_DIR").map_or_else(|| format!("/run/user/{user}"), str::to_owned);
    let tmux = Path::new(scene.variable("TMUX_TMPDIR").unwrap_or("/tmp")).join(format!("tmux-{user}"));
    let named =
        NAMED_BY.iter().filter_map(|name| scene.variable(name)?.trim_start_matches("unix://").split(',').next());
    let all = (ON_THE_SYSTEM.iter().copied().chain(named).map(PathBuf::from))
        .chain(IN_THE_HOME.iter().map(|name| scene.home().join(name)))
        .chain(IN_RUNTIME_FOLDER.iter().map(|name| Path::new(&runtime).join(name)))
        .chain([tmux, scene.setup.agent_dir.join("belay/subagents")]);
    let is_opened = |path: &Path| is_under(path, &plan.writable) || holds_any(path, &plan.writable);
    existing(all.filter(|path| path.is_absolute())).filter(|path| !is_opened(path)).collect()
}

fn existing(paths: impl Iterator<Item = PathBuf>) -> impl Iterator<Item = PathBuf> {
    paths.filter_map(|path| path.canonicalize().ok())
}
