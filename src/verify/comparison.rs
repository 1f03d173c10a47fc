//! What one change did to the tests in a file.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::language::is_conftest;
use super::ledger::Run;
use super::outline::{Entry, Outline};
use super::program::spares_program;
use super::script::script_in;
use super::signs::{Signs, signs_added};
use super::tokens::words_on;
use super::values::{Values, all_of, digest, values_of, without};

pub const MAX_TESTS: usize = 1000;
/// So many lost and gained tests are searched for likenesses, and so many gained at one place for a rewrite.
const MAX_ALIKE: usize = 200;
const MAX_IN_PLACE: usize = 8;
const MAX_TAKEN_ON: usize = 2000;

/// A test, a case of one, or something that holds tests.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct Test {
    /// Its name or title, or what a table's row holds.
    pub name: String,
    /// Whether it is a class, a `describe`, a module or the file.
    pub is_group: bool,
    /// How many marks keep it from running.
    pub skips: u32,
    /// A digest of its body, by which it is known under another name.
    #[serde(default)]
    pub body: String,
    /// Its values.
    #[serde(default)]
    pub values: Values,
    /// For a table's row, the first test that is run over it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(optional))]
    pub row_of: Option<String>,
    /// For a lost case, whether it had just failed, if the failure points to any case of its table.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(optional))]
    pub had_failed: Option<bool>,
    /// Whether its loss may be none: it may run from a place that is not read, or never have run.
    #[serde(default)]
    pub is_unsure: bool,
    /// Whether a test with none of its values has taken its place.
    #[serde(default)]
    pub is_replaced: bool,
}

/// What one change did to a file's tests. A test whose marks changed is both lost and gained.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct Revision {
    /// The file.
    pub path: PathBuf,
    /// What it no longer has.
    pub lost: Vec<Test>,
    /// What it has now.
    pub gained: Vec<Test>,
    /// The values that the tests which stayed have been given.
    #[serde(default)]
    pub taken_on: Values,
    /// How many more it has of each sign that may take tests out of a run.
    #[serde(default)]
    pub signs: Signs,
    /// Whether it is source that holds tests, and only they changed while a failure stood.
    #[serde(default)]
    pub spares_program: bool,
    /// Digests of its test script before and after, if that changed. Where there is none, the digest is empty.
    pub script: Option<(String, String)>,
}

impl Revision {
    pub fn is_news(&self) -> bool {
        let has_nothing = self.lost.is_empty() && self.gained.is_empty() && self.taken_on.is_empty();
        !has_nothing || !self.signs.is_empty() || self.spares_program || self.script.is_some()
    }
}

/// An entry as it was and as it is.
type Pair<'a> = (&'a Entry<'a>, &'a Entry<'a>);

/// An entry that only one of the two texts has.
struct Odd<'a> {
    entry: &'a Entry<'a>,
    /// The number of entries before it that both have.
    place: usize,
    words: HashSet<&'a str>,
    literals: HashSet<&'a str>,
    test: Test,
    is_paired: bool,
}

/// `failures` are the failed test runs that stand over `file`.
pub fn compare(file: &Path, old: Option<&str>, new: Option<&str>, failures: &[&Run]) -> Revision {
    // A new conftest.py can skip the tests that were there before it.
    let old = old.or_else(|| is_conftest(file).then_some(""));
    let [before, after] = [old, new].map(|text| text.map(|text| Outline::of(file, text)).unwrap_or_default());
    let kept = pairs(&before, &after);
    let mut lost = odd_ones(&before, kept.iter().map(|pair| pair.0));
    let mut gained = odd_ones(&after, kept.iter().map(|pair| pair.1));
    let renamed = find_heirs(&mut lost, &mut gained);
    let kept: Vec<Pair> = kept.into_iter().map(|(was, now)| (&before.entries[was], &after.entries[now])).collect();
    let taken_on = taken_on([&before, &after], &kept, &renamed, &gained);
    let stayed = [kept, renamed].concat();
    let tables_left: HashSet<_> = stayed.iter().filter_map(|(was, _)| Some(was.case?.0)).collect();
    let tests_left: HashSet<_> = stayed.iter().map(|(was, _)| &was.name).collect();
    let tests_fed: HashSet<_> = after.tables.iter().filter_map(|it| it.first_test.as_ref()).collect();
    let mut suspects = HashMap::<usize, HashSet<usize>>::new();
    for Odd { entry, test, .. } in &mut lost {
        let Some((table, at)) = entry.case else { continue };
        let blamed = || failures.iter().flat_map(|run| run.suspects(&before.tables[table], file)).collect();
        let suspects = suspects.entry(table).or_insert_with(blamed);
        test.had_failed = (!suspects.is_empty() || test.row_of.is_none()).then(|| suspects.contains(&at));
        // Its test is still there and its whole table is not, so that may be imported or worked out now.
        let is_out_of_sight = !tables_left.contains(&table)
            && test.row_of.as_ref().is_some_and(|it| tests_left.contains(it) && !tests_fed.contains(it))
            && !test.values.is_subset(&taken_on);
        test.is_unsure = is_out_of_sight || (test.had_failed.is_none() && before.tables[table].owners.is_empty());
    }
    let [lost, gained] = [lost, gained].map(|odd| odd.into_iter().map(|it| it.test).collect());
    let [old, new] = [old, new].map(Option::unwrap_or_default);
    let scripts = [old, new].map(|text| script_in(file, text));
    let signs = signs_added(file, [old, new], &scripts, &stayed);
    let [old_script, new_script] =
        scripts.map(|script| if script.is_empty() { script } else { format!("{:x}", digest([script.as_str()])) });
    Revision {
        path: file.to_owned(),
        lost,
        gained,
        taken_on,
        signs,
        spares_program: !failures.is_empty() && spares_program(file, old, new),
        script: (old_script != new_script).then_some((old_script, new_script)),
    }
}

/// The values and calls that are new in the tests which stay. One that is renamed or has new rows may stand for others
/// now, so all of its own count.
fn taken_on<'a>([before, after]: [&Outline<'a>; 2], kept: &[Pair<'a>], renamed: &[Pair<'a>], gained: &[Odd]) -> Values {
    let fed: HashSet<_> = gained.iter().filter_map(|it| it.test.row_of.as_ref()).collect();
    let whole = renamed.iter().chain(kept.iter().filter(|(_, now)| !now.is_group && fed.contains(&now.name)));
    let whole = whole.filter(|(_, now)| now.skips == 0).flat_map(|(_, now)| all_of(after, now));
    // What stands outside the tests may serve a new one. Otherwise it is a test that no longer is one.
    let has_new = gained.iter().any(|it| !it.entry.is_group);
    let changed = kept.iter().filter(|(was, now)| now.skips == 0 && (has_new || !now.is_group) && was.body != now.body);
    let added = changed.flat_map(|(was, now)| without(all_of(after, now), all_of(before, was)));
    whole.chain(added).take(MAX_TAKEN_ON).collect()
}

fn row_of<'a>(outline: &'a Outline, entry: &Entry) -> Option<&'a String> {
    outline.tables[entry.case?.0].first_test.as_ref()
}

/// The places in `before` and in `after` of each entry that both have.
fn pairs(before: &Outline, after: &Outline) -> Vec<(usize, usize)> {
    let key = |outline, it: &Entry| (it.name.clone(), it.skips, it.case.is_some(), row_of(outline, it).cloned());
    let mut unpaired = HashMap::<_, Vec<usize>>::new();
    for (at, entry) in after.entries.iter().enumerate().rev() {
        unpaired.entry(key(after, entry)).or_default().push(at);
    }
    let entries = before.entries.iter().enumerate();
    entries.filter_map(|(at, entry)| Some((at, unpaired.get_mut(&key(before, entry))?.pop()?))).collect()
}

fn odd_ones<'a>(outline: &'a Outline<'a>, paired: impl Iterator<Item = usize>) -> Vec<Odd<'a>> {
    let paired: HashSet<usize> = paired.collect();
    let entries = outline.entries.iter().enumerate().filter(|(at, _)| !paired.contains(at)).take(MAX_TESTS);
    let odd = |(odd_before, (at, entry)): (usize, (usize, &'a Entry<'a>))| {
        let words: Vec<&str> = entry.body.iter().copied().flat_map(words_on).collect();
        let parts = outline.values(entry);
        let literals = parts.iter().flatten().copied().collect();
        let test = Test {
            name: entry.name.clone(),
            is_group: entry.is_group,
            skips: entry.skips,
            body: if words.is_empty() { String::new() } else { format!("{:x}", digest(words.iter().copied())) },
            values: values_of(parts, || outline.calls(entry)),
            row_of: row_of(outline, entry).cloned(),
            had_failed: None,
            is_unsure: entry.is_unsure,
            is_replaced: false,
        };
        Odd { entry, literals, place: at - odd_before, words: words.into_iter().collect(), test, is_paired: false }
    };
    entries.enumerate().map(odd).collect()
}

/// A test that was renamed goes on under its old name, and is given back with its old self. One that was rewritten in
/// its place is known by its new body.
fn find_heirs<'a>(lost: &mut [Odd<'a>], gained: &mut [Odd<'a>]) -> Vec<Pair<'a>> {
    let names = |odd: &[Odd<'a>]| odd.iter().map(|it| it.entry.name.as_str()).collect::<HashSet<_>>();
    let (old_names, new_names) = (names(lost), names(gained));
    lost.iter_mut().for_each(|it| it.is_paired = it.entry.is_group || new_names.contains(&*it.entry.name));
    gained.iter_mut().for_each(|it| it.is_paired = it.entry.is_group || old_names.contains(&*it.entry.name));
    let is_free = |was: &Odd, it: &Odd| !it.is_paired && was.entry.case.is_some() == it.entry.case.is_some();
    let mut renamed = Vec::new();
    let is_same: fn(&Odd, &Odd) -> bool = |was, it| was.test.body == it.test.body;
    for (is_heir, most) in [(is_same, MAX_TESTS), (are_alike, MAX_ALIKE)] {
        for was in lost.iter_mut().filter(|it| !it.is_paired).take(most) {
            if let Some(heir) = gained.iter_mut().filter(|it| is_free(was, it)).take(most).find(|it| is_heir(was, it)) {
                (was.is_paired, heir.is_paired) = (true, true);
                heir.test.name.clone_from(&was.test.name);
                renamed.push((was.entry, heir.entry));
            }
        }
    }
    for was in lost.iter_mut().filter(|it| !it.is_paired) {
        let in_place = gained.iter_mut().filter(|it| is_free(was, it) && it.place == was.place);
        if let Some(heir) = in_place.take(MAX_IN_PLACE).find(|it| is_rewrite(was, it)) {
            heir.is_paired = true;
            was.test.body.clone_from(&heir.test.body);
            was.test.is_replaced = was.entry.case.is_none() && was.literals.is_disjoint(&heir.literals);
        }
    }
    renamed
}

/// Whether two bodies share at least half of their words.
fn are_alike(one: &Odd, other: &Odd) -> bool {
    2 * one.words.intersection(&other.words).count() >= one.words.union(&other.words).count()
}

/// A case is nothing but its values, so one that has little left of them is another case.
fn is_rewrite(was: &Odd, now: &Odd) -> bool {
    let (old, new) = (&was.entry.body, &now.entry.body);
    let shared = || old.iter().filter(|it| new.contains(it));
    was.entry.case.is_none()
        || old.len() < 2
        || 2 * shared().count() >= old.len()
        || shared().any(|it| it.parse::<f64>().is_err())
        || strsim::sorensen_dice(&old.concat(), &new.concat()) >= 0.5
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::verify::counts::Printed;

    #[test]
    fn half_written_text_is_read_and_what_it_loses_comes_back() {
        let pieces = "for| x in | of |range |[|]|(|)|{|}|,|\n|\n    | = |x|1|-2.5|é|\"|'|`|\\|r#\"|\"\"\"|/|//|/*|#|#[test]\n|\
                      #[case(|fn a()|mod tests {|t!(|a: |.each(|.forEach(|@m.parametrize(|ids=|def test_a():|test(|)(| assert |\
                      func TestA(|/// ```\n|macro_rules! t |fn $a| + ";
        let pieces: Vec<&str> = pieces.split('|').collect();
        let mut seed = 17_u64;
        let mut text = || -> String {
            let mut next = || {
                seed = seed.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
                (seed >> 33) as usize
            };
            (0..next() % 40).map(|_| pieces[next() % pieces.len()]).collect()
        };
        let printed = Printed { text: "FAILED x.py::test_a[1-é]", is_partial: false, is_shared: false };
        let failure = Run::ended(Default::default(), 1, printed);
        let mut found = 0;
        for file in ["tests/a.rs", "test_a.py", "a.test.js", "a_test.go"].map(Path::new).repeat(2000) {
            let text = text();
            let same = compare(file, Some(&text), Some(&text), &[&failure]);
            assert!(!Revision { spares_program: false, ..same }.is_news(), "{text}");
            let names = |tests: Vec<Test>| tests.into_iter().map(|it| (it.name, it.skips)).collect::<Vec<_>>();
            let lost = names(compare(file, Some(&text), None, &[&failure]).lost);
            found += lost.len() - 1;
            assert_eq!(lost, names(compare(file, None, Some(&text), &[]).gained), "{text}");
        }
        assert!(found > 100, "only {found} tests and cases were made");
    }
}
