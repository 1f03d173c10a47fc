//! A rule's `commandRegex`: JavaScript's syntax, under a budget.

use std::ops::Range;
use std::time::{Duration, Instant};

use anyhow::Result;
use fancy_regex::{Regex, RegexBuilder, RegexInput};

const TIME: Duration = Duration::from_millis(100);
/// One step of backtracking can scan the whole text, so the steps allowed at each position shrink as the text grows.
const WORK: usize = 1 << 28;
const SHORT_TEXT: usize = 1024;

/// The pattern ran past its budget, so nobody knows whether it matches.
#[derive(Debug)]
pub struct OverBudget;

#[derive(Debug)]
pub struct CommandRegex {
    pattern: String,
    for_short_text: Regex,
}

impl CommandRegex {
    pub fn new(javascript: &str) -> Result<Self> {
        let pattern = translate(javascript);
        Ok(Self { for_short_text: compile(&pattern, SHORT_TEXT)?, pattern })
    }

    /// Where it first matches. The engine has no clock, so it is run from one position at a time.
    pub fn find(&self, text: &str) -> Result<Option<Range<usize>>, OverBudget> {
        let deadline = Instant::now() + TIME;
        let for_long_text = (text.len() > SHORT_TEXT)
            .then(|| compile(&self.pattern, text.len()))
            .transpose()
            .map_err(|_| OverBudget)?;
        let regex = for_long_text.as_ref().unwrap_or(&self.for_short_text);
        for start in text.char_indices().map(|(at, _)| at).chain([text.len()]) {
            if let Some(found) =
                regex.find_input(RegexInput::new(text).from_pos(start).anchored(true)).map_err(|_| OverBudget)?
            {
                return Ok(Some(found.range()));
            }
            if start.is_multiple_of(16) && Instant::now() > deadline {
                return Err(OverBudget);
            }
        }
        Ok(None)
    }
}

fn compile(pattern: &str, text_length: usize) -> Result<Regex> {
    Ok(RegexBuilder::new(pattern).backtrack_limit((WORK / text_length).max(256)).build()?)
}

/// Escapes what is plain text to JavaScript and syntax to the engine.
fn translate(javascript: &str) -> String {
    let javascript = javascript.replace("[^]", r"[\s\S]");
    let mut pattern = String::new();
    let mut in_class = false;
    let mut characters = javascript.chars().peekable();
    while let Some(character) = characters.next() {
        match character {
            '\\' => match characters.next() {
                Some(plain @ ('<' | '>' | 'A' | 'z' | 'Z' | 'h' | 'H' | 'e' | 'a' | 'K' | 'G' | 'R')) => {
                    pattern.push(plain)
                }
                Some(class @ ('w' | 'd' | 's' | 'W' | 'D' | 'S')) if in_class && characters.peek() == Some(&'-') => {
                    pattern.extend(['\\', class, '\\']);
                }
                escaped => pattern.extend(std::iter::once('\\').chain(escaped)),
            },
            '[' | '&' | '~' if in_class => pattern.extend(['\\', character]),
            _ => {
                in_class = character == '[' || (in_class && character != ']');
                pattern.push(character);
            }
        }
    }
    pattern
}
