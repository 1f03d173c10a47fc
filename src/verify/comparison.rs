//! What one change did to the tests in a file.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::hash::{DefaultHasher, Hasher};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::ledger::Run;
use super::outline::{Entry, Outline, is_conftest};
use super::script::script_in;

pub const MAX_TESTS: usize = 1000;
/// So many lost and gained tests are searched for likenesses, and so many gained at one place for a rewrite.
const MAX_ALIKE: usize = 200;
const MAX_IN_PLACE: usize = 8;
const MAX_VALUES: usize = 64;

/// Short digests of the strings, numbers and constants in a test. By these it is known in another form.
pub type Values = BTreeSet<u16>;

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
    /// For a lost case, whether it had just failed. Only the cases beside it tell that.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(optional))]
    pub had_failed: Option<bool>,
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
    /// The values that each of the tests which stayed has been given.
    #[serde(default)]
    pub taken_on: Vec<Values>,
    /// Digests of its test script before and after, if that changed. Where there is none, the digest is empty.
    pub script: Option<(String, String)>,
}

/// An entry that only one of the two texts has.
struct Odd<'a> {
    entry: &'a Entry<'a>,
    /// The number of entries before it that both have.
    place: usize,
    words: HashSet<&'a str>,
    test: Test,
    is_paired: bool,
}

/// `failures` are the failed test runs that stand over `file`.
pub fn compare(file: &Path, old: Option<&str>, new: Option<&str>, failures: &[&Run]) -> Revision {
    // A new conftest.py can skip the tests that were there before it.
    let old = old.or_else(|| is_conftest(file).then_some(""));
    let [before, after] = [old, new].map(|text| text.map(|text| Outline::of(file, text)).unwrap_or_default());
    let mut kept = pairs(&before, &after);
    let mut lost = odd_ones(&before, kept.iter().map(|pair| pair.0));
    let mut gained = odd_ones(&after, kept.iter().map(|pair| pair.1));
    let mut suspects = HashMap::<usize, HashSet<usize>>::new();
    for was in &mut lost {
        was.test.had_failed = was.entry.case.map(|(table, at)| {
            let blamed = || failures.iter().flat_map(|run| run.suspects(&before.tables[table], file)).collect();
            suspects.entry(table).or_insert_with(blamed).contains(&at)
        });
    }
    let mut renamed = find_heirs(&mut lost, &mut gained);
    kept.retain(|(was, now)| before.entries[*was].body != after.entries[*now].body);
    renamed.extend(kept.into_iter().map(|(was, now)| (&before.entries[was], &after.entries[now])));
    let taken_on = renamed.into_iter().filter(|(_, now)| now.skips == 0).map(|(was, now)| {
        let mut counts = HashMap::<&str, i32>::new();
        before.values(was).into_iter().for_each(|value| *counts.entry(value).or_default() += 1);
        digests(after.values(now).into_iter().filter(|value| {
            let left = counts.entry(value).or_default();
            *left -= 1;
            *left < 0
        }))
    });
    let taken_on = taken_on.filter(|values| values.len() > 1).take(MAX_TESTS).collect();
    let [old, new] = [old, new].map(|text| {
        let script = script_in(file, text.unwrap_or_default());
        if script.is_empty() { script } else { format!("{:x}", digest([script.as_str()])) }
    });
    let [lost, gained] = [lost, gained].map(|odd| odd.into_iter().map(|it| it.test).collect());
    Revision { path: file.to_owned(), lost, gained, taken_on, script: (old != new).then_some((old, new)) }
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
        let words = entry.body.iter().flat_map(|line| line.split(|it: char| !it.is_alphanumeric() && it != '_'));
        let words: Vec<&str> = words.filter(|word| !word.is_empty()).collect();
        let test = Test {
            name: entry.name.clone(),
            is_group: entry.is_group,
            skips: entry.skips,
            body: if words.is_empty() { String::new() } else { format!("{:x}", digest(words.iter().copied())) },
            values: digests(outline.values(entry)),
            row_of: row_of(outline, entry).cloned(),
            had_failed: None,
        };
        Odd { entry, place: at - odd_before, words: words.into_iter().collect(), test, is_paired: false }
    };
    entries.enumerate().map(odd).collect()
}

/// A test that was renamed goes on under its old name, and is given back with its old self. One that was rewritten in
/// its place is known by its new body.
fn find_heirs<'a>(lost: &mut [Odd<'a>], gained: &mut [Odd<'a>]) -> Vec<(&'a Entry<'a>, &'a Entry<'a>)> {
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
        }
    }
    renamed
}

/// Whether two bodies share at least half of their words.
fn are_alike(one: &Odd, other: &Odd) -> bool {
    2 * one.words.intersection(&other.words).count() >= one.words.union(&other.words).count()
}

/// A case is nothing but its values, so one that has nothing left of them is another case.
fn is_rewrite(was: &Odd, now: &Odd) -> bool {
    let spelled = |it: &Odd| it.entry.body.concat();
    was.entry.case.is_none()
        || was.test.values.len() < 2
        || !was.test.values.is_disjoint(&now.test.values)
        || strsim::sorensen_dice(&spelled(was), &spelled(now)) >= 0.5
}

fn digest<'a>(words: impl IntoIterator<Item = &'a str>) -> u64 {
    let mut hasher = DefaultHasher::new();
    words.into_iter().for_each(|word| hasher.write(word.as_bytes()));
    hasher.finish()
}

fn digests<'a>(values: impl IntoIterator<Item = &'a str>) -> Values {
    values.into_iter().take(MAX_VALUES).map(|value| digest([value]) as u16).collect()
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
            assert!(same.lost.is_empty() && same.gained.is_empty() && same.taken_on.is_empty(), "{text}");
            let names = |tests: Vec<Test>| tests.into_iter().map(|it| (it.name, it.skips)).collect::<Vec<_>>();
            let lost = names(compare(file, Some(&text), None, &[&failure]).lost);
            found += lost.len() - 1;
            assert_eq!(lost, names(compare(file, None, Some(&text), &[]).gained), "{text}");
        }
        assert!(found > 100, "only {found} tests and cases were made");
    }
}
