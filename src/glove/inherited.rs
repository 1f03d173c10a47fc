//! The inherited descriptor. Only calls that Glove's offline filter allows are made on it.

use std::io::{ErrorKind, Read};
use std::os::fd::{BorrowedFd, RawFd};
use std::os::unix::net::UnixStream;
use std::sync::Arc;

use nix::fcntl::{FcntlArg, FdFlag, fcntl};
use nix::libc::{dev_t, ino_t};
use nix::sys::socket::{SockType, UnixAddr, getsockname, getsockopt, sockopt};
use nix::sys::stat::fstat;

use super::Failure;

/// An adopted socket. All traffic goes over a duplicate, so a reuse of the number can never redirect it.
pub struct Inherited {
    pub number: RawFd,
    pub stream: Arc<UnixStream>,
    identity: (dev_t, ino_t),
}

fn borrow(number: RawFd) -> BorrowedFd<'static> {
    // SAFETY: the number is never closed, read or written through this borrow. If it is not open, calls give EBADF.
    unsafe { BorrowedFd::borrow_raw(number) }
}

fn identity(number: RawFd) -> Option<(dev_t, ino_t)> {
    fstat(borrow(number)).ok().map(|stat| (stat.st_dev, stat.st_ino))
}

impl Inherited {
    /// Takes `number` if it is a Unix stream socket. Anything else is left as it is: it may be another's.
    pub fn adopt(number: RawFd) -> Option<Self> {
        // The filter allows these two questions about the original number only.
        let is_stream = number >= 3 && getsockopt(&borrow(number), sockopt::SockType) == Ok(SockType::Stream);
        if !is_stream || getsockname::<UnixAddr>(number).is_err() {
            return None;
        }
        fcntl(borrow(number), FcntlArg::F_SETFD(FdFlag::FD_CLOEXEC)).ok()?;
        let stream = UnixStream::from(borrow(number).try_clone_to_owned().ok()?);
        stream.set_nonblocking(true).ok()?;
        Some(Self { number, stream: Arc::new(stream), identity: identity(number)? })
    }

    /// The stream, if it is still the adopted one and has been silent since the last reply.
    pub fn idle_stream(&self) -> Result<Arc<UnixStream>, Failure> {
        if identity(self.number) != Some(self.identity) {
            return Err(Failure::Reused);
        }
        match (&*self.stream).read(&mut [0]) {
            Err(error) if error.kind() == ErrorKind::WouldBlock => Ok(self.stream.clone()),
            Ok(1) => Err(Failure::Protocol),
            _ => Err(Failure::Disconnected),
        }
    }
}
