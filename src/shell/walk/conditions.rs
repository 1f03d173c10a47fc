//! What a test before a stage says about the files when that stage runs.

use crate::shell::script::{Body, Link, Script, Stage};

/// How many stages back a test is looked for.
const MAX_DISTANCE: usize = 4;

/// The file that must be missing for the last of `stages` to run, as in `[ -f a ] || b` and `[ ! -f a ] && b`.
pub fn missing_file<'a>(script: &'a Script, stages: &[Stage]) -> Option<&'a str> {
    let (stage, earlier) = stages.split_last()?;
    if !matches!(stage.link, Link::And | Link::Or) {
        return None;
    }
    let head = earlier.iter().rev().take(MAX_DISTANCE).find(|stage| stage.link != Link::And)?;
    let (file, wants_it) = file_test(script, head).filter(|_| head.link == Link::Then)?;
    (wants_it == (stage.link == Link::Or)).then_some(file)
}

/// The file that `stage` tests, and whether it succeeds if that file is there.
fn file_test<'a>(script: &'a Script, stage: &Stage) -> Option<(&'a str, bool)> {
    let stage = match stage.body {
        Body::Group(block) => script.blocks[block].first().filter(|_| script.blocks[block].len() == 1)?,
        _ => stage,
    };
    let mut words = script.text.get(stage.span.clone())?.split_whitespace().skip_while(|word| *word == "!").peekable();
    words.next().filter(|name| matches!(*name, "[" | "[[" | "test"))?;
    let is_negated = words.next_if_eq(&"!").is_some() != stage.negated;
    words.next().filter(|test| matches!(*test, "-e" | "-f" | "-s"))?;
    let file = words.next()?.trim_matches(['"', '\'']);
    words.all(|word| word.starts_with(']')).then_some((file, !is_negated))
}
