//! The private temp folder and the missing output folders: made before the command, and tidied after its tree.

use std::fs::{self, DirBuilder, File, Permissions};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use nix::fcntl::OFlag;
use nix::unistd::mkdtemp;

use super::system::open_without_links;
use crate::protocol::Confinement;

/// The sticky bit marks an output folder as made by a keeper, for whichever keeper is the last to use it.
const MADE_HERE: u32 = 0o1000;

pub struct Folders {
    pub temp: Option<PathBuf>,
    /// Each with a shared lock, which keeps a keeper that finishes sooner from removing it.
    outputs: Vec<(PathBuf, File)>,
    /// The folders that were missing above those, outermost first. They are not writable.
    parents: Vec<(PathBuf, File)>,
}

impl Folders {
    pub fn make(plan: &Confinement) -> Result<Self> {
        let make_in = |parent: &PathBuf| {
            mkdtemp(&parent.join("belay-XXXXXX"))
                .with_context(|| format!("Could not make the confined command's temp folder in {}", parent.display()))
        };
        let temp = plan.temp_parent.as_ref().map(make_in).transpose()?;
        let held = |path: &Path| Some((path.to_owned(), hold(path)?));
        let (mut outputs, mut parents) = (Vec::new(), Vec::new());
        for path in &plan.outputs {
            let missing: Vec<_> = path.ancestors().skip(1).take_while(|parent| !parent.exists()).collect();
            parents.extend(missing.into_iter().rev().filter_map(held));
            outputs.extend(held(path));
        }
        Ok(Self { temp, outputs, parents })
    }

    pub fn writable(&self, plan: &Confinement) -> Vec<PathBuf> {
        let outputs = self.outputs.iter().map(|(path, _)| path);
        outputs.chain(&plan.writable).chain(&self.temp).cloned().collect()
    }
}

impl Drop for Folders {
    fn drop(&mut self) {
        if let Some(temp) = self.temp.as_ref().filter(|temp| fs::remove_dir_all(temp).is_err()) {
            unlock_all(temp);
            let _ = fs::remove_dir_all(temp);
        }
        for (path, folder) in self.outputs.iter().chain(self.parents.iter().rev()) {
            let mode = folder.metadata().map_or(0, |found| found.mode());
            if mode & MADE_HERE != 0 && folder.try_lock().is_ok() && fs::remove_dir(path).is_err() {
                let _ = folder.set_permissions(Permissions::from_mode(mode & !MADE_HERE));
            }
        }
    }
}

/// Makes the folder if it is missing, and locks it.
fn hold(path: &Path) -> Option<File> {
    open_without_links(path.parent()?, OFlag::O_RDONLY | OFlag::O_DIRECTORY)?;
    // Another keeper may remove it between any two of these steps.
    (0..5).find_map(|_| {
        let _ = DirBuilder::new().mode(0o777 | MADE_HERE).create(path);
        let folder = File::from(open_without_links(path, OFlag::O_RDONLY | OFlag::O_DIRECTORY)?);
        if matches!(folder.try_lock_shared(), Err(fs::TryLockError::WouldBlock)) {
            std::thread::sleep(std::time::Duration::from_millis(20));
            return None;
        }
        folder.metadata().is_ok_and(|found| found.nlink() > 0).then_some(folder)
    })
}

/// Tools leave read-only folders behind, whose entries cannot be removed.
fn unlock_all(top: &Path) {
    let mut pending = vec![top.to_owned()];
    while let Some(folder) = pending.pop() {
        let _ = fs::set_permissions(&folder, Permissions::from_mode(0o700));
        let entries = folder.read_dir().into_iter().flatten().flatten();
        pending.extend(entries.filter(|it| it.file_type().is_ok_and(|kind| kind.is_dir())).map(|it| it.path()));
    }
}
