//! The work trees that the sandbox opens, and what in their repositories runs later.

use std::fs;
use std::path::{Path, PathBuf};

use crate::files::{normalize, real_path, resolve_tool_path};
use crate::policy::Setup;
use crate::workspace::git::{Config, Repository};
use crate::workspace::walk::each_entry;

/// The entries of `.git/modules` that are looked at.
const MAX_MODULE_ENTRIES: usize = 10_000;

pub struct Checkout {
    pub top: PathBuf,
    /// Its repository, if that is known to be its own.
    pub repository: Option<Repository>,
    /// The git folders of its submodules.
    modules: Vec<PathBuf>,
}

impl Checkout {
    /// The project, unless it holds the home. A subagent also has its own, if that is a work tree of the same repository.
    pub fn all(setup: &Setup) -> Vec<Self> {
        let mut all = vec![Self::at(&setup.first_project)];
        if setup.places.project != setup.first_project {
            let (own, common) =
                (Self::at(&setup.places.project), |it: &Self| Some(it.repository.as_ref()?.common.clone()));
            all.extend((common(&own).is_some() && common(&own) == common(&all[0])).then_some(own));
        }
        all.retain(|checkout| !setup.places.home.starts_with(&checkout.top));
        all
    }

    fn at(top: &Path) -> Self {
        let Repository { own, common } = Repository::at(top);
        let found = Repository { own: real_path(&own), common: real_path(&common) };
        let repository = Some(found).filter(|found| points_back(found, top));
        let mut modules = Vec::new();
        if let Some(Repository { own, .. }) = &repository {
            each_entry(&own.join("modules"), MAX_MODULE_ENTRIES, |path, kind| {
                let is_module = kind.is_dir() && path.join("config").is_file() && path.join("HEAD").is_file();
                modules.extend(is_module.then(|| path.to_owned()));
                !path.parent().is_some_and(|parent| modules.iter().any(|it| it == parent)) || path.ends_with("modules")
            });
        }
        Self { top: top.to_owned(), repository, modules }
    }

    /// The work tree, and the git folder if that lies elsewhere.
    pub fn folders(&self) -> Vec<PathBuf> {
        let common = self.repository.iter().map(|it| &it.common).filter(|common| !common.starts_with(&self.top));
        [&self.top].into_iter().chain(common).cloned().collect()
    }

    fn git_folders(&self) -> impl Iterator<Item = &PathBuf> {
        let own = self.repository.iter().filter(|it| it.own != it.common).map(|it| &it.own);
        self.repository.iter().map(|it| &it.common).chain(own).chain(&self.modules)
    }

    /// The files that its settings may stand in.
    pub fn configs(&self) -> Vec<PathBuf> {
        self.git_folders().flat_map(|folder| ["config", "config.worktree"].map(|name| folder.join(name))).collect()
    }

    /// The folders from which git runs hooks.
    pub fn hooks(&self, home: &Path) -> Vec<PathBuf> {
        let config = self.repository.as_ref().map(|repository| Config::of(repository, home));
        let named = config.as_ref().and_then(|config| config.whole("core.hookspath"));
        let named = named.map(|name| resolve_tool_path(name, &self.top, home));
        self.git_folders().map(|folder| folder.join("hooks")).chain(named).collect()
    }

    /// Its hooks and settings, and the pointers that could lead git to others.
    pub fn steering_paths(&self, home: &Path) -> Vec<PathBuf> {
        let dot_git = self.top.join(".git");
        let pointers = self.git_folders().flat_map(|folder| ["commondir", "gitdir"].map(|name| folder.join(name)));
        let pointers = pointers.chain(dot_git.is_file().then_some(dot_git));
        self.hooks(home).into_iter().chain(self.configs()).chain(pointers).collect()
    }

    /// The `.git` file of each submodule. Git removes one with its submodule, so these are only watched.
    pub fn submodule_pointers(&self) -> Vec<PathBuf> {
        self.modules.iter().filter_map(|module| Some(work_tree_of(module)?.join(".git"))).collect()
    }
}

/// A command can write any path into `.git`. So a folder outside the work tree counts only if it names that work tree.
fn points_back(Repository { own, common }: &Repository, top: &Path) -> bool {
    let is_linked = || {
        let named = fs::read_to_string(own.join("gitdir")).unwrap_or_default();
        own.parent() == Some(&common.join("worktrees")) && real_path(&own.join(named.trim())) == top.join(".git")
    };
    let is_submodule = || own == common && work_tree_of(own).is_some_and(|tree| real_path(&tree) == top);
    common.is_dir() && ((own == common && own.starts_with(top)) || is_linked() || is_submodule())
}

fn work_tree_of(git_folder: &Path) -> Option<PathBuf> {
    Some(normalize(&git_folder.join(Config::in_files(&[git_folder.join("config")]).whole("core.worktree")?)))
}
