//! Open ports: the command's loopback listens on them, and the keeper carries each connection to the real loopback.

use std::io;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, Shutdown, TcpListener, TcpStream};
use std::os::fd::AsRawFd;
use std::os::unix::net::UnixStream;
use std::thread;

use super::in_background;
use crate::start::{receive_descriptors, send_descriptor};

const LOOPBACKS: [IpAddr; 2] = [IpAddr::V4(Ipv4Addr::LOCALHOST), IpAddr::V6(Ipv6Addr::LOCALHOST)];

/// Inside the namespace: hands the keeper a listener for each port, on each loopback address that there is.
pub fn listen(ports: &[u16], keeper: &UnixStream) -> nix::Result<()> {
    for listener in ports.iter().flat_map(|port| LOOPBACKS.map(|address| TcpListener::bind((address, *port)))).flatten()
    {
        send_descriptor(keeper, listener.as_raw_fd())?;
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
