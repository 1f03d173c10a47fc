//! The keeper: one small process above each supervised command, which ends the command's whole tree when its owner
//! says so or dies.
//!
//! With no arguments it serves the addon, over the socket on its standard input. With arguments it wraps a command
//! that someone else starts. Windows has Job Objects, and needs no keeper.

#[cfg(unix)]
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

/// As `env` and `timeout` use it: the wrapper failed, not the command.
const OWN_FAILURE: u8 = 125;

fn main() -> ExitCode {
    #[cfg(unix)]
    let outcome = if std::env::args_os().len() > 1 { wrapper::run() } else { start::serve_addon() };
    #[cfg(not(unix))]
    let outcome: anyhow::Result<u8> = Err(anyhow::anyhow!("this system needs no keeper"));
    ExitCode::from(outcome.unwrap_or_else(|error| {
        let _ = writeln!(std::io::stderr(), "belay-keeper: {error:#}");
        OWN_FAILURE
    }))
}
