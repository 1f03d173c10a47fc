//! A socket reached by its path, which is trusted only as far as nobody else could have put it there.

use std::fs::{Metadata, symlink_metadata};
use std::os::unix::fs::{FileTypeExt, MetadataExt};
use std::os::unix::net::UnixStream;
use std::path::Path;

use nix::unistd::{geteuid, getuid};

use super::{Endpoint, Failure};

const WRITABLE_BY_OTHERS: u32 = 0o022;
const STICKY: u32 = 0o1000;

/// Device, inode, owner and mode.
type Identity = (u64, u64, u32, u32);

pub fn is_this_user(uid: u32) -> bool {
    uid == getuid().as_raw() || uid == geteuid().as_raw()
}

fn require(holds: bool, otherwise: &'static str) -> Result<(), Failure> {
    holds.then_some(()).ok_or(Failure::Untrusted(otherwise))
}

fn unfollowed(path: &Path) -> Result<Metadata, Failure> {
    let found = symlink_metadata(path).map_err(|_| Failure::Untrusted("the endpoint is missing or out of reach"))?;
    require(!found.is_symlink(), "the endpoint's path holds a symbolic link")?;
    Ok(found)
}

impl Endpoint {
    /// A new connection, on which nothing has been written, once every check has passed.
    pub(super) async fn connect(&self) -> Result<UnixStream, Failure> {
        self.connect_to(self.inspect_on_worker().await?).await
    }

    async fn connect_to(&self, inspected: Identity) -> Result<UnixStream, Failure> {
        let stream = tokio::net::UnixStream::connect(&self.path).await.map_err(|_| Failure::Disconnected)?;
        require(self.inspect_on_worker().await? == inspected, "the socket changed while connecting")?;
        let is_owners = stream.peer_cred().is_ok_and(|peer| peer.uid() == self.owner);
        require(is_owners, "the listening process is not the owner's")?;
        stream.into_std().map_err(|_| Failure::Disconnected)
    }

    /// A stalled file system must not outlast the deadline.
    async fn inspect_on_worker(&self) -> Result<Identity, Failure> {
        let endpoint = self.clone();
        tokio::task::spawn_blocking(move || endpoint.inspect()).await.unwrap_or(Err(Failure::Cancelled))
    }

    /// A canonically spelled path in which no part is a link is its own real path.
    fn inspect(&self) -> Result<Identity, Failure> {
        require(!is_this_user(self.owner), "the owner is this process's own user")?;
        for folder in self.path.ancestors().skip(1) {
            let found = unfollowed(folder)?;
            let is_closed = found.mode() & WRITABLE_BY_OTHERS == 0;
            require(found.is_dir(), "a part of the endpoint's path is not a directory")?;
            if folder.starts_with(&self.root) {
                let is_owners = [self.owner, 0].contains(&found.uid()) && !is_this_user(found.uid());
                require(is_owners, "a directory from the root down belongs to the wrong user")?;
                require(is_closed, "a directory from the root down is writable by others")?;
            } else {
                require(is_closed || found.mode() & STICKY != 0, "a directory above the root is writable by others")?;
            }
        }
        let socket = unfollowed(&self.path)?;
        require(socket.file_type().is_socket(), "the endpoint is not a socket")?;
        require(socket.uid() == self.owner, "the socket belongs to the wrong user")?;
        Ok((socket.dev(), socket.ino(), socket.uid(), socket.mode()))
    }
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::chown;
    use std::os::unix::net::UnixListener;

    use super::*;

    /// No test from outside can be sure to land between the first look and the connection.
    #[test]
    fn a_socket_swapped_after_the_first_look_is_refused() {
        if !geteuid().is_root() {
            return; // Only root can give a socket to another user.
        }
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path().canonicalize().unwrap();
        let endpoint = Endpoint { path: root.join("wallet"), root: root.clone(), owner: 65534 };
        let _listeners = ["wallet", "other"].map(|name| UnixListener::bind(root.join(name)).unwrap());
        for path in [&root, &endpoint.path, &root.join("other")] {
            chown(path, Some(endpoint.owner), None).unwrap();
        }
        let inspected = endpoint.inspect().unwrap();
        std::fs::rename(root.join("other"), &endpoint.path).unwrap();

        let runtime = tokio::runtime::Builder::new_current_thread().enable_io().build().unwrap();
        let failure = runtime.block_on(endpoint.connect_to(inspected)).unwrap_err();
        assert_eq!(failure, Failure::Untrusted("the socket changed while connecting"));
    }
}
