//! One Landlock scope for all sandboxed commands: they can signal each other, and reach each other's abstract sockets,
//! but nothing else of the user's.
//!
//! A scope is inherited, and cannot be joined. So one thread takes it on, and starts every such keeper.

use std::io;
use std::process::{Child, Command};
use std::sync::{LazyLock, mpsc};
use std::thread;

use landlock::{ABI, Access, Ruleset, RulesetAttr, RulesetError, Scope};
use tokio::sync::oneshot;

type Order = (Command, oneshot::Sender<io::Result<Child>>);

static STARTER: LazyLock<mpsc::Sender<Order>> = LazyLock::new(|| {
    let (sender, orders) = mpsc::channel::<Order>();
    // If the thread or its scope is not to be had, the channel closes.
    let _ = thread::Builder::new().name("belay-scope".to_owned()).spawn(move || -> Result<(), RulesetError> {
        Ruleset::default().scope(Scope::from_all(ABI::V6))?.create()?.restrict_self()?;
        for (mut command, reply) in orders {
            let _ = reply.send(command.spawn());
        }
        Ok(())
    });
    sender
});

/// Starts `command` inside the scope.
pub async fn spawn(command: Command) -> io::Result<Child> {
    let (reply, started) = oneshot::channel();
    let _ = STARTER.send((command, reply));
    started.await.map_err(|_| io::Error::other("the sandbox's signal scope could not be made"))?
}
