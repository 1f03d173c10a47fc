//! The texts of test files before and after a change. The old one comes from git's objects, or from a copy where git has none.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use super::comparison::{MAX_TESTS, Revision, compare};
use super::language::{is_conftest, is_python, test_language};
use super::ledger::{Change, Run};
use super::script::may_hold_script;
use crate::files::{open_without_waiting, read_text};
use crate::workspace::git::{self, Packs, Repository};
use crate::workspace::{HashKind, Node, ObjectId, Snapshot, blob_id};

const MAX_FILE_BYTES: u64 = 1 << 20;
const MAX_KEPT_BYTES: usize = 32 << 20;
/// Of one batch of changes, this many files are compared, until `MAX_TESTS` tests differ.
const MAX_FILES: usize = 200;
const FEW_FILES: usize = 10;

/// The texts of test files as they were last seen.
pub struct Revisions {
    hash: HashKind,
    kept: HashMap<PathBuf, (ObjectId, String)>,
    kept_bytes: usize,
    seen: Snapshot,
}

fn bears_on_tests(file: &Path) -> bool {
    test_language(file).is_some() || may_hold_script(file) || is_conftest(file)
}

impl Revisions {
    pub fn new(hash: HashKind) -> Self {
        Self { hash, kept: HashMap::new(), kept_bytes: 0, seen: Snapshot::default() }
    }

    /// Keeps what `file` holds now, if it bears on tests.
    pub fn keep(&mut self, file: &Path) {
        if (bears_on_tests(file) || is_python(file)) && self.kept_bytes < MAX_KEPT_BYTES {
            self.read(file);
        }
    }

    fn read(&mut self, file: &Path) -> Option<String> {
        let text = read_text(file, MAX_FILE_BYTES).ok()??;
        self.kept_bytes -= self.kept.remove(file).map_or(0, |(_, old)| old.len());
        if self.kept_bytes < MAX_KEPT_BYTES {
            self.kept.insert(file.to_owned(), (blob_id(self.hash, text.as_bytes())?, text.clone()));
            self.kept_bytes += text.len();
        }
        Some(text)
    }

    /// Keeps the test files of `latest` that git could not give back, before a script that may change any.
    pub fn keep_all(&mut self, latest: Snapshot) {
        let earlier = std::mem::replace(&mut self.seen, latest.clone());
        let mut stores = Stores::new(self.hash);
        for listing in latest.listings_since(&earlier).0 {
            for (name, id) in listing.entries().filter_map(|(name, node)| Some((name, node?.id?))) {
                let file = listing.path.join(name);
                if bears_on_tests(&file)
                    && self.kept.get(&file).is_none_or(|(kept, _)| *kept != id)
                    && !listing.work_tree().is_some_and(|top| stores.of(top).holds(&id))
                {
                    self.keep(&file);
                }
            }
        }
    }

    /// What `changes`, which have just been made, did to tests. `failures` gives the failed runs over a file.
    pub fn of<'a>(&mut self, changes: &[Change], failures: impl Fn(&Path) -> Vec<&'a Run>) -> Vec<Revision> {
        // Any Python file may have doc tests, but is not worth reading among many.
        let is_read = |it: &&Change| bears_on_tests(&it.path) || (is_python(&it.path) && changes.len() <= FEW_FILES);
        let mut changes: Vec<&Change> = changes.iter().filter(is_read).collect();
        // A file that only moved has lost nothing, and a moved folder must not use up the limits.
        let is_small = changes.len() <= FEW_FILES;
        let added: HashSet<_> = changes.iter().filter(|it| it.before.is_none()).map(|it| it.after.clone()).collect();
        let gone: HashSet<_> = changes.iter().filter(|it| it.after.is_none()).map(|it| it.before.clone()).collect();
        changes.retain(|it| match (&it.before, &it.after) {
            _ if is_small => true,
            (None, after) => !gone.contains(after),
            (before, None) => !added.contains(before),
            _ => true,
        });
        let has_lost = |it: &Revision| !it.lost.is_empty();
        changes.sort_by_key(|it| it.before.is_none());
        let (mut stores, mut revisions, mut tests) = (Stores::new(self.hash), Vec::new(), 0);
        let mut rows = 0;
        for change in changes.into_iter().take(MAX_FILES) {
            let old = change.before.as_ref().map(|_| self.old_text(change, &mut stores));
            let new = change.after.as_ref().map(|_| self.read(&change.path));
            // New files come last, and may hold what the others lost.
            let most = if old.is_none() && revisions.iter().any(has_lost) { 3 * MAX_TESTS } else { MAX_TESTS };
            if tests > most || matches!(old, Some(None)) || matches!(new, Some(None)) {
                continue;
            }
            let (old, new) = (old.flatten(), new.flatten());
            let mut revision = compare(&change.path, old.as_deref(), new.as_deref(), &failures(&change.path));
            for list in [&mut revision.lost, &mut revision.gained] {
                // Rows are many, and must not use up what the tests of later files need.
                list.retain(|it| it.row_of.is_none() || rows < 3 * MAX_TESTS);
                let own = list.iter().filter(|it| it.row_of.is_some()).count();
                (rows, tests) = (rows + own, tests + list.len() - own);
            }
            revisions.extend(revision.is_news().then_some(revision));
        }
        revisions
    }

    fn old_text(&self, change: &Change, stores: &mut Stores) -> Option<String> {
        // An undo does not say what was there, but starts from what the model left.
        let kept = self.kept.get(&change.path).filter(|(id, _)| change.was.is_none_or(|was| was.id == Some(*id)));
        kept.map(|(_, text)| text.clone()).or_else(|| {
            let bytes = stores.of(git::work_tree(&change.path)?).read(&change.was?)?;
            Some(String::from_utf8_lossy(&bytes).into_owned())
        })
    }
}

/// The objects of each repository that has been asked.
struct Stores {
    hash: HashKind,
    open: HashMap<PathBuf, Store>,
}

impl Stores {
    fn new(hash: HashKind) -> Self {
        Self { hash, open: HashMap::new() }
    }

    fn of(&mut self, work_tree: &Path) -> &Store {
        self.open.entry(work_tree.to_owned()).or_insert_with(|| {
            let objects = Repository::at(work_tree).common.join("objects");
            Store { packs: Packs::in_folder(&objects.join("pack"), self.hash), objects }
        })
    }
}

struct Store {
    objects: PathBuf,
    packs: Packs,
}

impl Store {
    fn loose(&self, id: &ObjectId) -> PathBuf {
        let name = id.to_string();
        self.objects.join(&name[..2]).join(&name[2..])
    }

    fn holds(&self, id: &ObjectId) -> bool {
        self.packs.holder(id).is_some() || self.loose(id).is_file()
    }

    fn read(&self, node: &Node) -> Option<Vec<u8>> {
        let id = node.id.filter(|_| node.size <= MAX_FILE_BYTES)?;
        self.packs.read(&id).or_else(|| {
            let header = format!("blob {}\0", node.size);
            let mut bytes = vec![0; header.len() + node.size as usize];
            let mut file = std::io::BufReader::new(open_without_waiting(&self.loose(&id)).ok()?);
            let length = gix_zlib::stream::inflate::read(&mut file, &mut Default::default(), &mut bytes).ok()?;
            Some(bytes[..length].strip_prefix(header.as_bytes())?.to_vec())
        })
    }
}
