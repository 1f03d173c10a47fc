//! What a change did to the tests in a file. The old text comes from git's objects, or from a copy where git has none.

use std::collections::{HashMap, HashSet};
use std::hash::{DefaultHasher, Hasher};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::language::test_language;
use super::ledger::Change;
use super::outline::{Entry, is_conftest, may_hold_script, script_in, tests_in};
use crate::files::{open_without_waiting, read_text};
use crate::workspace::git::{self, Packs, Repository};
use crate::workspace::{HashKind, Node, ObjectId, Snapshot, blob_id};

const MAX_FILE_BYTES: u64 = 1 << 20;
const MAX_KEPT_BYTES: usize = 32 << 20;
/// Of one batch of changes, this many files are compared, until this many tests differ.
const MAX_FILES: usize = 200;
const MAX_TESTS: usize = 1000;
const FEW_FILES: usize = 10;

/// A test, or something that holds tests.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct Test {
    /// Its name or title.
    pub name: String,
    /// Whether it is a class, a `describe`, a module or the file.
    pub is_group: bool,
    /// How many marks keep it from running.
    pub skips: u32,
    /// A digest of its body, by which it is known under another name.
    #[serde(default)]
    pub body: String,
}

/// What one change did to a file's tests. A test whose marks changed is both lost and gained.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Revision {
    /// The file.
    pub path: PathBuf,
    /// What it no longer has.
    pub lost: Vec<Test>,
    /// What it has now.
    pub gained: Vec<Test>,
    /// Digests of its test script before and after, if that changed. Where there is none, the digest is empty.
    pub script: Option<(String, String)>,
}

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
        if bears_on_tests(file) && self.kept_bytes < MAX_KEPT_BYTES {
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

    /// What `changes`, which have just been made, did to tests.
    pub fn of(&mut self, changes: &[Change]) -> Vec<Revision> {
        let mut changes: Vec<&Change> = changes.iter().filter(|it| bears_on_tests(&it.path)).collect();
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
        for change in changes.into_iter().take(MAX_FILES) {
            let old = change.before.as_ref().map(|_| self.old_text(change, &mut stores));
            let new = change.after.as_ref().map(|_| self.read(&change.path));
            // New files come last, and may hold what the others lost.
            let most = if old.is_none() && revisions.iter().any(has_lost) { 3 * MAX_TESTS } else { MAX_TESTS };
            if tests > most || matches!(old, Some(None)) || matches!(new, Some(None)) {
                continue;
            }
            let revision = compare(&change.path, old.flatten().as_deref(), new.flatten().as_deref());
            let count = revision.lost.len() + revision.gained.len();
            tests += count;
            revisions.extend((count > 0 || revision.script.is_some()).then_some(revision));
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

fn compare(file: &Path, old: Option<&str>, new: Option<&str>) -> Revision {
    // A new conftest.py can skip the tests that were there before it.
    let old = old.or_else(|| is_conftest(file).then_some(""));
    let [old_tests, new_tests] = [old, new].map(|text| text.map(|text| tests_in(file, text)).unwrap_or_default());
    // A test's place is the number of unchanged ones before it.
    let (mut lost, mut lost_places, mut place) = (Vec::new(), Vec::new(), 0);
    let mut others: Vec<(usize, Entry)> = new_tests.into_iter().enumerate().collect();
    for was in old_tests {
        if let Some(at) = others.iter().position(|(_, it)| it.name == was.name && it.skips == was.skips) {
            others.remove(at);
            place += 1;
        } else {
            lost.push(was);
            lost_places.push(place);
        }
    }
    let (places, mut gained): (Vec<usize>, Vec<Entry>) =
        others.into_iter().enumerate().map(|(before, (at, it))| (at - before, it)).unzip();
    let mut heirs = HashSet::new();
    // A test that was renamed goes on under its old name. One that was rewritten in its place is known by its new body.
    for by_place in [false, true] {
        for at in 0..lost.len().min(MAX_FILES) {
            let is_heir = |other: &usize| {
                let it = &gained[*other];
                !it.is_group
                    && !heirs.contains(other)
                    && lost.iter().all(|old| old.name != it.name)
                    && if by_place { places[*other] == lost_places[at] } else { are_alike(&lost[at], it) }
            };
            if lost[at].is_group || gained.iter().any(|it| it.name == lost[at].name) {
                continue;
            }
            let Some(heir) = (0..gained.len().min(MAX_FILES)).find(is_heir) else { continue };
            heirs.insert(heir);
            if by_place {
                lost[at].body.clone_from(&gained[heir].body);
            } else {
                gained[heir].name.clone_from(&lost[at].name);
            }
        }
    }
    let digest = |text: Option<&str>| {
        let (script, mut hasher) = (script_in(file, text.unwrap_or_default()), DefaultHasher::new());
        hasher.write(script.as_bytes());
        if script.is_empty() { script } else { format!("{:x}", hasher.finish()) }
    };
    let tests = |entries: Vec<Entry>| {
        let tests = entries.into_iter().take(MAX_TESTS);
        tests
            .map(|it| Test { body: digest_of_body(&it), name: it.name, is_group: it.is_group, skips: it.skips })
            .collect()
    };
    let script = Some((digest(old), digest(new))).filter(|(old, new)| old != new);
    Revision { path: file.to_owned(), lost: tests(lost), gained: tests(gained), script }
}

fn words<'a>(entry: &Entry<'a>) -> impl Iterator<Item = &'a str> {
    let words = entry.body.iter().copied().flat_map(|line| line.split(|it: char| !it.is_alphanumeric() && it != '_'));
    words.filter(|word| !word.is_empty())
}

fn digest_of_body(entry: &Entry) -> String {
    let mut hasher = DefaultHasher::new();
    words(entry).for_each(|word| hasher.write(word.as_bytes()));
    format!("{:x}", hasher.finish())
}

/// Whether two bodies share at least half of their words.
fn are_alike(one: &Entry, other: &Entry) -> bool {
    let (one, other): (HashSet<_>, HashSet<_>) = (words(one).collect(), words(other).collect());
    2 * one.intersection(&other).count() >= one.union(&other).count()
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
