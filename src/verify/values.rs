//! What a test is known by when it takes another form, as when it becomes a row of a table.

use std::collections::{BTreeSet, HashMap};
use std::hash::{DefaultHasher, Hasher};

use super::outline::{Entry, Outline};

const MAX_VALUES: usize = 64;

/// Short digests of the strings, numbers and constants in a test, or with hardly any, of the names that it calls.
pub type Values = BTreeSet<u16>;

pub fn digest<'a>(words: impl IntoIterator<Item = &'a str>) -> u64 {
    let mut hasher = DefaultHasher::new();
    words.into_iter().for_each(|word| hasher.write(word.as_bytes()));
    hasher.finish()
}

pub fn values_of<'a>(parts: Vec<Vec<&str>>, calls: impl FnOnce() -> Vec<&'a str>) -> Values {
    let calls = if parts.iter().map(Vec::len).sum::<usize>() < 2 { calls() } else { Vec::new() };
    if calls.is_empty() { literals(parts) } else { names(calls) }.into_iter().take(MAX_VALUES).collect()
}

/// The values and calls of `entry`, as often as it has each.
pub fn all_of<'a>(outline: &Outline<'a>, entry: &Entry<'a>) -> Vec<u16> {
    [literals(outline.values(entry)), names(outline.calls(entry))].concat()
}

/// Those of `all` that are more often there than in `known`.
pub fn without(all: Vec<u16>, known: Vec<u16>) -> Vec<u16> {
    let mut left = HashMap::<u16, i32>::new();
    known.into_iter().for_each(|value| *left.entry(value).or_default() += 1);
    all.into_iter().filter(|value| *left.entry(*value).and_modify(|it| *it -= 1).or_insert(-1) < 0).collect()
}

fn names(calls: Vec<&str>) -> Vec<u16> {
    calls.into_iter().map(|name| digest([name]) as u16).collect()
}

/// Small numbers and short strings are in every test, so those of one assertion count only together and in their order.
fn literals(parts: Vec<Vec<&str>>) -> Vec<u16> {
    let of_part = |part: Vec<&str>| {
        let (long, short): (Vec<&str>, Vec<&str>) = part.into_iter().partition(|it| it.len() > 2);
        let together = (!short.is_empty()).then(|| digest([short.join(",").as_str()]));
        long.into_iter().map(|it| digest([it])).chain(together).map(|it| it as u16).collect::<Vec<_>>()
    };
    parts.into_iter().flat_map(of_part).collect()
}
