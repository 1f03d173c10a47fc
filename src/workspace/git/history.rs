//! Commits: finding one by name, and counting those that one has and another lacks.

use std::collections::{BinaryHeap, HashMap};
use std::io::Read;

use gix_hash::ObjectId;

use super::{Config, Packs, Repository};
use crate::files::open_without_waiting;

/// Past this many commits, the answer is not known.
const MAX_WALKED: usize = 5000;
/// The headers that matter come first in a commit or a tag.
const HEAD_BYTES: usize = 4096;

/// A repository's commits.
pub struct History<'a> {
    repository: &'a Repository,
    packs: Packs,
}

struct Commit {
    id: ObjectId,
    tree: ObjectId,
    parents: Vec<ObjectId>,
    time: i64,
}

impl<'a> History<'a> {
    /// That of `repository`.
    pub fn of(repository: &'a Repository) -> Self {
        Self { repository, packs: Packs::in_folder(&repository.common.join("objects/pack"), repository.hash_kind()) }
    }

    /// The commit that `revision` names: a ref, an id or `@{u}`, followed by any `~n` and `^n`.
    pub fn resolve(&self, revision: &str, config: &Config) -> Option<ObjectId> {
        let (name, mut steps) = revision.split_at(revision.find(['~', '^']).unwrap_or(revision.len()));
        let mut commit = self.commit(self.named(name, config)?)?;
        let mut walked = 0;
        while !steps.is_empty() {
            let (mark, rest) = steps.split_at_checked(1)?;
            let (digits, rest) = rest.split_at(rest.find(['~', '^']).unwrap_or(rest.len()));
            let count: usize = if digits.is_empty() { 1 } else { digits.parse().ok()? };
            let (generations, parent) = if mark == "~" { (count, 0) } else { (count.min(1), count.saturating_sub(1)) };
            walked = generations.checked_add(walked).filter(|walked| *walked <= MAX_WALKED)?;
            for _ in 0..generations {
                commit = self.commit(*commit.parents.get(parent)?)?;
            }
            steps = rest;
        }
        Some(commit.id)
    }

    /// The tree of the commit `id`.
    pub fn tree_of(&self, id: ObjectId) -> Option<ObjectId> {
        Some(self.commit(id)?.tree)
    }

    /// How many commits `from` has that `to` lacks.
    pub fn count_only_in(&self, from: ObjectId, to: ObjectId) -> Option<usize> {
        // Each commit that was reached, with its time and whether `to` has it.
        let mut reached: HashMap<ObjectId, (i64, bool)> = HashMap::new();
        let mut pending = BinaryHeap::new();
        let mut arriving = vec![(from, false), (to, true)];
        for _ in 0..MAX_WALKED {
            for (id, is_kept) in arriving.drain(..) {
                if reached.get(&id).is_none_or(|(_, was_kept)| is_kept && !was_kept) {
                    let commit = self.commit(id)?;
                    reached.insert(id, (commit.time, is_kept));
                    pending.push((commit.time, is_kept, id, commit.parents));
                }
            }
            let lost = || reached.values().filter(|(_, is_kept)| !is_kept).map(|(time, _)| *time);
            // What is older than every lost commit leads to none of them.
            match pending.pop().filter(|(time, is_kept, ..)| !is_kept || lost().any(|lost| lost <= *time)) {
                Some((.., id, parents)) => arriving.extend(parents.into_iter().map(|parent| (parent, reached[&id].1))),
                None => return Some(lost().count()),
            }
        }
        None
    }

    fn named(&self, name: &str, config: &Config) -> Option<ObjectId> {
        let name = match name {
            "@" => "HEAD".to_owned(),
            "@{u}" | "@{upstream}" => {
                let head = self.repository.target("HEAD")?;
                let (remote, branch) = config.upstream(head.strip_prefix("ref: refs/heads/")?)?;
                format!("{remote}/{branch}")
            }
            _ if name.contains("..") || name.starts_with(['/', '\\']) || name.contains(':') => return None,
            _ => name.to_owned(),
        };
        let places = ["", "refs/tags/", "refs/heads/", "refs/remotes/"];
        let Some(target) = places.iter().find_map(|place| self.repository.target(&format!("{place}{name}"))) else {
            return ObjectId::from_hex(name.as_bytes()).ok().or_else(|| self.ancestor_starting_with(&name, config));
        };
        let target = match target.strip_prefix("ref: ") {
            Some(other) => self.repository.target(other)?,
            None => target,
        };
        ObjectId::from_hex(target.as_bytes()).ok()
    }

    fn ancestor_starting_with(&self, start: &str, config: &Config) -> Option<ObjectId> {
        let is_short_id = start.len() >= 4 && start.bytes().all(|byte| byte.is_ascii_hexdigit());
        let head = self.commit(is_short_id.then(|| self.named("HEAD", config))??);
        let ancestors = std::iter::successors(head, |commit| self.commit(*commit.parents.first()?));
        ancestors.take(MAX_WALKED).map(|commit| commit.id).find(|id| id.to_string().starts_with(start))
    }

    /// The commit `id`, or the one that the tag `id` points at.
    fn commit(&self, id: ObjectId) -> Option<Commit> {
        let ids = |text: &str, key: &str| -> Vec<ObjectId> {
            let values = text.lines().take_while(|line| !line.is_empty()).filter_map(|line| line.strip_prefix(key));
            values.filter_map(|hex| ObjectId::from_hex(hex.as_bytes()).ok()).collect()
        };
        let text = self.start_of(id)?;
        let (id, text) = match ids(&text, "object ").first() {
            Some(tagged) => (*tagged, self.start_of(*tagged)?),
            None => (id, text),
        };
        let time = text.lines().find(|line| line.starts_with("committer "))?.rsplit(' ').nth(1)?.parse().ok()?;
        Some(Commit { id, tree: *ids(&text, "tree ").first()?, parents: ids(&text, "parent "), time })
    }

    fn start_of(&self, id: ObjectId) -> Option<String> {
        if let Some(packed) = self.packs.read(&id) {
            return Some(String::from_utf8_lossy(&packed).into_owned());
        }
        let (hex, mut deflated, mut bytes) = (id.to_string(), Vec::new(), vec![0; HEAD_BYTES]);
        let file =
            open_without_waiting(&self.repository.common.join("objects").join(&hex[..2]).join(&hex[2..])).ok()?;
        file.take(2 * HEAD_BYTES as u64).read_to_end(&mut deflated).ok()?;
        let (.., length) = gix_zlib::Inflate::default().once(&deflated, &mut bytes).ok()?;
        Some(String::from_utf8_lossy(&bytes[..length]).split_once('\0')?.1.to_owned())
    }
}
