//! The keeper: one small process above each supervised command, which ends the command's whole tree when its owner
//! says so or dies.
//!
//! With no arguments it serves the addon, over the socket on its standard input. With arguments it wraps a command
//! that someone else starts. Windows has Job Objects, and needs no keeper.

#[cfg(unix)]
mod confine;
#[cfg(unix)]
#[cfg_attr(not(target_os = "linux"), expect(dead_code, reason = "Seatbelt needs a part of it"))]
#[path = "../../process/protocol.rs"]
mod protocol;
#[cfg(unix)]
mod start;
#[cfg(unix)]
mod table;
#[cfg(unix)]
mod tree;
#[cfg(unix)]
mod watch;
#[cfg(unix)]
mod wrapper;

use std::io::Write;
use std::process::ExitCode;

// Every command pays for the keeper's start, and so for each shared library that it loads. This replaces libgcc_s.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
#[link(name = "gcc_eh", kind = "static", modifiers = "-bundle,+whole-archive")]
unsafe extern "C" {}

/// As `env` and `timeout` use it: the wrapper failed, not the command.
const OWN_FAILURE: u8 = 125;

fn main() -> ExitCode {
    #[cfg(unix)]
    let outcome = match std::env::args_os().nth(1) {
        None => start::serve_addon(),
        Some(first) if first == "--probe" => confine::probe(),
        Some(_) => wrapper::run(),
    };
    #[cfg(not(unix))]
    let outcome: anyhow::Result<u8> = Err(anyhow::anyhow!("this system needs no keeper"));
    ExitCode::from(outcome.unwrap_or_else(|error| {
        let _ = writeln!(std::io::stderr(), "belay-keeper: {error:#}");
        OWN_FAILURE
    }))
}
