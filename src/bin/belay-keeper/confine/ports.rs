//! Open ports: the command's loopback listens on them, and the keeper carries each connection to the real loopback.

use std::io::{self, IoSlice};
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, Shutdown, TcpListener, TcpStream};
use std::os::fd::AsRawFd;
use std::os::unix::net::UnixStream;
use std::thread;

use nix::sys::socket::{ControlMessage, MsgFlags, sendmsg};

use crate::start::receive_descriptors;

const LOOPBACKS: [IpAddr; 2] = [IpAddr::V4(Ipv4Addr::LOCALHOST), IpAddr::V6(Ipv6Addr::LOCALHOST)];

/// Inside the namespace: hands the keeper a listener for each port, on each loopback address that there is.
pub fn listen(ports: &[u16], keeper: &UnixStream) -> nix::Result<()> {
    for listener in ports.iter().flat_map(|port| LOOPBACKS.map(|address| TcpListener::bind((address, *port)))).flatten()
    {
        let rights = [ControlMessage::ScmRights(&[listener.as_raw_fd()])];
        sendmsg::<()>(keeper.as_raw_fd(), &[IoSlice::new(b"\0")], &rights, MsgFlags::MSG_DONTWAIT, None)?;
    }
    Ok(())
}

/// Outside it: serves those listeners for as long as the keeper lives.
pub fn forward(command: &UnixStream) {
    while let Some(listener) = receive_descriptors(command).ok().and_then(|mut received| received.pop()) {
        in_background(move || {
            for inner in TcpListener::from(listener).incoming().map_while(Result::ok) {
                in_background(move || drop(relay(&inner)));
            }
        });
    }
}

fn relay(inner: &TcpStream) -> io::Result<()> {
    let port = inner.local_addr()?.port();
    let outer = TcpStream::connect(&LOOPBACKS.map(|address| (address, port).into())[..])?;
    let carry = |mut from: &TcpStream, mut to: &TcpStream| {
        let _ = (to.set_nodelay(true), io::copy(&mut from, &mut to), to.shutdown(Shutdown::Write));
    };
    thread::scope(|scope| {
        thread::Builder::new().spawn_scoped(scope, || carry(inner, &outer))?;
        carry(&outer, inner);
        Ok(())
    })
}

/// With no thread to be had, the connection is dropped. A panic would leave the tree without its keeper.
fn in_background(work: impl FnOnce() + Send + 'static) {
    let _ = thread::Builder::new().spawn(work);
}
