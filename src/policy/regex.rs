//! A rule's `commandRegex`: JavaScript's syntax, under a budget.

use std::ops::Range;
use std::time::{Duration, Instant};

use anyhow::Result;
use fancy_regex::{Regex, RegexBuilder, RegexInput};

const TIME: Duration = Duration::from_millis(100);
/// One step of backtracking can scan the whole text, so the steps allowed at each position shrink as the text grows.
const WORK: usize = 1 << 28;
const MAX_COMPILED_BYTES: usize = 1 << 20;
const SHORT_TEXT: usize = 1024;

/// The pattern ran past its budget, so nobody knows whether it matches.
#[derive(Debug)]
pub struct OverBudget;

#[derive(Debug)]
pub struct CommandRegex {
    pattern: String,
    for_short_text: Regex,
    /// Whether it has `.` or a negated class, which can match the operator between two commands.
    pub has_wildcard: bool,
}

impl CommandRegex {
    pub fn new(javascript: &str) -> Result<Self> {
        let pattern = translate(javascript);
        let unescaped = javascript.replace(r"\\", "").replace(r"\.", "").replace("[.]", "");
        let has_wildcard = [".", "[^", r"\S", r"\W", r"\D"].iter().any(|wildcard| unescaped.contains(wildcard));
        Ok(Self { for_short_text: compile(&pattern, SHORT_TEXT)?, pattern, has_wildcard })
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
    Ok(RegexBuilder::new(pattern)
        .delegate_size_limit(MAX_COMPILED_BYTES)
        .backtrack_limit((WORK / text_length).max(256))
        .build()?)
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
                Some(class @ ('w' | 'd' | 's' | 'W' | 'D' | 'S')) => {
                    // JavaScript's letters and digits are ASCII.
                    pattern += &match (class, in_class) {
                        ('w', true) => "0-9A-Za-z_".to_owned(),
                        ('w', false) => "[0-9A-Za-z_]".to_owned(),
                        ('d', false) => "[0-9]".to_owned(),
                        _ => format!("\\{class}"),
                    };
                    pattern.extend((in_class && characters.peek() == Some(&'-')).then_some('\\'));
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
