//! Branches and other refs, from loose files, `packed-refs` or a reftable.

use std::collections::BTreeMap;
use std::path::Path;

use super::{MAX_POINTER_BYTES, Repository, reftable, text_of};
use crate::budget::Budget;
use crate::workspace::walk;

const MAX_PACKED_BYTES: u64 = 64 << 20;
const MAX_LOOSE: usize = 10_000;

impl Repository {
    /// What the ref `name` holds: an object's id, or `ref: ` and another ref's name.
    pub fn target(&self, name: &str) -> Option<String> {
        self.loose_target(name).or_else(|| self.packed(&[name]).remove(name))
    }

    /// The refs whose names start with one of `prefixes`, each with what it holds. A prefix is a name or a folder.
    pub fn refs(&self, prefixes: &[&str]) -> BTreeMap<String, String> {
        let mut refs = self.packed(prefixes);
        let mut names: Vec<String> = prefixes.iter().map(|&name| name.to_owned()).collect();
        for prefix in prefixes.iter().filter(|prefix| prefix.ends_with('/')) {
            walk::each_entry(&self.common.join(prefix), MAX_LOOSE, |path, _| {
                let name = path.strip_prefix(&self.common).ok().and_then(Path::to_str);
                names.extend(name.filter(|name| !name.ends_with(".lock")).map(|name| name.replace('\\', "/")));
                true
            });
        }
        refs.extend(names.into_iter().filter_map(|name| self.loose_target(&name).map(|target| (name, target))));
        refs
    }

    fn loose_target(&self, name: &str) -> Option<String> {
        let folder = if name.starts_with("refs/") { &self.common } else { &self.own };
        let text = text_of(&folder.join(name), MAX_POINTER_BYTES);
        // Under reftable these files hold only a warning for older versions of git.
        let is_target = text.starts_with("ref: ") || text.trim().bytes().all(|byte| byte.is_ascii_hexdigit());
        Some(text.trim().to_owned()).filter(|text| is_target && !text.is_empty() && !text.ends_with("/.invalid"))
    }

    fn packed(&self, prefixes: &[&str]) -> BTreeMap<String, String> {
        let is_wanted = |name: &str| prefixes.iter().any(|prefix| name.starts_with(prefix));
        let text = text_of(&self.common.join("packed-refs"), MAX_PACKED_BYTES);
        let lines = text.lines().filter_map(|line| line.split_once(' ')).filter(|(_, name)| is_wanted(name));
        let mut refs: BTreeMap<_, _> = lines.map(|(id, name)| (name.to_owned(), id.to_owned())).collect();
        // A linked work tree's own table has its `HEAD`.
        for folder in [&self.common].into_iter().chain((self.own != self.common).then_some(&self.own)) {
            reftable::read(&folder.join("reftable"), &is_wanted, &mut refs);
        }
        refs
    }
}

/// The branch that `work_tree` has checked out, or else its commit.
pub fn current_branch(work_tree: &Path) -> Option<String> {
    Some(Repository::at(work_tree).target("HEAD")?.trim_start_matches("ref: refs/heads/").to_owned())
}

/// Whether `name` is a branch, a tag or one of origin's branches in `work_tree`.
pub fn has_ref(work_tree: &Path, name: &str, budget: &Budget) -> bool {
    let repository = Repository::at(work_tree);
    let names = ["heads", "tags", "remotes/origin"].map(|kind| format!("refs/{kind}/{name}"));
    let is_packed = || {
        let packed = repository.packed(&names.each_ref().map(String::as_str));
        names.iter().any(|name| packed.contains_key(name))
    };
    names.iter().any(|name| repository.loose_target(name).is_some()) || (budget.allows_slow_work() && is_packed())
}
