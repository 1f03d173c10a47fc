//! What the classifier knows of the machine and the project.

use std::path::{Path, PathBuf};

use crate::budget::Budget;
use crate::files::{PathSet, Spot, real_path, wildcard};
use crate::shell::Start;
use crate::workspace::{Regenerable, git};

/// Names that a wildcard is tried against, since the files that it matches may not be there to list.
const TYPICAL_SECRETS: &[&str] = &[".env", ".env.local", ".env.production", "id_rsa", "id_ed25519", "credentials"];

/// The folders that paths are judged against, with their links followed.
#[derive(Clone, Debug)]
pub struct Places {
    /// Where commands start.
    pub cwd: PathBuf,
    /// The user's home.
    pub home: PathBuf,
    /// The git work tree that holds `cwd`, or else `cwd`.
    pub project: PathBuf,
    /// `$TMPDIR`, if it is set.
    pub tmpdir: Option<PathBuf>,
    temp: Vec<PathBuf>,
}

impl Places {
    /// Resolves the places. Each path must be absolute.
    pub fn new(cwd: &Path, home: &Path, tmpdir: Option<&Path>) -> Self {
        let (cwd, home) = (real_path(cwd), real_path(home));
        // A home that is itself a repository of dotfiles is not the project.
        let project = git::work_tree(&cwd).filter(|tree| !home.starts_with(tree)).unwrap_or(&cwd).to_owned();
        let tmpdir = tmpdir.filter(|folder| folder.is_absolute() && folder.parent().is_some()).map(real_path);
        let usual = Spot::exact(&cwd).join("/tmp").base;
        let mut temp: Vec<_> = [real_path(&usual), usual].into_iter().chain(tmpdir.clone()).collect();
        temp.dedup();
        Self { cwd, home, project, tmpdir, temp }
    }

    pub(super) fn start(&self) -> Start<'_> {
        Start { cwd: &self.cwd, home: &self.home, tmpdir: self.tmpdir.as_deref() }
    }

    /// Whether `spot` lies in a temp folder, clear of a project or a home that lies there too.
    pub fn is_temp(&self, spot: &Spot, budget: &Budget) -> bool {
        self.temp.iter().any(|temp| {
            let is_inside = spot.base.starts_with(temp) && (spot.base != *temp || !spot.wild.is_empty());
            is_inside
                && [&self.project, &self.home].iter().all(|kept| !kept.starts_with(temp) || !spot.reaches(kept, budget))
        })
    }
}

/// Everything that an analysis depends on, apart from the text and the disk.
#[derive(Clone, Debug)]
pub struct Site {
    /// The folders that matter.
    pub places: Places,
    /// The files whose content is secret.
    pub secrets: PathSet,
    /// What may be deleted freely, unless git tracks it.
    pub regenerable: Vec<Regenerable>,
    /// More of that, under names such as `bin` that mean nothing without git's word. A mark may be `*.ending`.
    pub deletable: Vec<Regenerable>,
}

impl Site {
    /// Whether `spot` names a secret, or has a wildcard that is meant to.
    pub fn may_be_secret(&self, spot: &Spot, matches_dotfiles: bool) -> bool {
        let Some(last) = spot.wild.last() else { return self.secrets.contains(&spot.base) };
        let spelled = spot.spelled();
        let is_aimed = |name: &&&str| match name.starts_with('.') {
            true => last.starts_with('.') || (matches_dotfiles && last.contains("env")),
            false => last != "**",
        };
        let mut typical = TYPICAL_SECRETS.iter().filter(is_aimed).filter(|name| wildcard::matches(last, name));
        self.secrets.contains(&spelled) || typical.any(|name| self.secrets.contains(&spelled.with_file_name(name)))
    }
}
