//! A word after expansion.

use crate::files::{Spot, wildcard};

/// A word may stand for at most this many patterns; past that it stands for anything.
const MAX_PATTERNS: usize = 32;
/// The pattern of a path about which nothing is known.
const ANYWHERE: &str = "/**";

/// How much is known of a word. Later variants know less.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Origin {
    /// Its text is its value.
    #[default]
    Literal,
    /// It holds a wildcard that the shell expands.
    Wildcard,
    /// It holds a value that the text does not give.
    Computed,
    /// It is a command's whole output, kept in one word.
    Output,
    /// It stands for each of the items that a search or a pipeline supplies.
    Supplied,
}

/// One argument, as far as it can be known without running anything.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Word {
    /// Its value, with the unknown parts as typed.
    pub text: String,
    /// How much of it is known.
    pub origin: Origin,
    /// Whether an unknown value stands unquoted in it, so that it may become several words of any form.
    pub may_split: bool,
    /// Unless it is literal, wildcard patterns for the paths that it may name.
    patterns: Vec<String>,
}

impl Word {
    /// A word that is known in full.
    pub fn literal(text: impl Into<String>) -> Self {
        Self { text: text.into(), ..Self::default() }
    }

    /// A wildcard pattern, or a literal word if it holds no wildcard.
    pub fn glob(pattern: &str) -> Self {
        if wildcard::is_pattern(pattern) {
            Self {
                text: pattern.to_owned(),
                origin: Origin::Wildcard,
                may_split: false,
                patterns: vec![pattern.to_owned()],
            }
        } else {
            Self::literal(pattern)
        }
    }

    /// A value that is not known, shown as `typed`.
    pub fn computed(typed: impl Into<String>) -> Self {
        Self::like(typed, Origin::Computed, Vec::new())
    }

    /// The items that a search or a pipeline supplies, which match one of `patterns` if any are given.
    pub fn supplied(patterns: Vec<String>) -> Self {
        Self::like("{}", Origin::Supplied, patterns)
    }

    /// A word that is not literal, shown as `text` and matching one of `patterns` if any are given.
    pub fn like(text: impl Into<String>, origin: Origin, mut patterns: Vec<String>) -> Self {
        if patterns.is_empty() || patterns.len() > MAX_PATTERNS {
            patterns = vec![ANYWHERE.to_owned()];
        }
        Self { text: text.into(), origin, may_split: false, patterns }
    }

    /// Whether its text is its value.
    pub fn is_literal(&self) -> bool {
        self.origin == Origin::Literal
    }

    /// Whether it holds anything that the text does not give. A wildcard does not.
    pub fn is_computed(&self) -> bool {
        self.origin > Origin::Wildcard
    }

    /// Wildcard patterns for the paths that it may name.
    pub fn patterns(&self) -> Vec<String> {
        if self.is_literal() { vec![wildcard::escape(&self.text)] } else { self.patterns.clone() }
    }

    /// The paths that it may name from any of `folders`.
    pub fn spots(&self, folders: &[Spot]) -> Vec<Spot> {
        let mut spots = Vec::new();
        for pattern in self.patterns() {
            for spot in folders.iter().map(|folder| folder.join(&pattern)) {
                if !spots.contains(&spot) {
                    spots.push(spot);
                }
            }
        }
        spots
    }

    /// Marks it as standing outside quotes.
    pub(super) fn unquote(&mut self) {
        let is_free = |pattern: &String| {
            pattern.starts_with(ANYWHERE) || (self.origin == Origin::Computed && pattern.contains('*'))
        };
        self.may_split |= self.patterns.iter().any(is_free);
    }

    /// It, under the name `typed`.
    pub(super) fn shown_as(self, typed: &str) -> Self {
        Self { text: typed.to_owned(), ..self }
    }

    /// Adds `next` to its end.
    pub fn append(&mut self, next: &Self) {
        if self.text.is_empty() && self.is_literal() {
            return self.clone_from(next);
        }
        if next.is_literal() && (self.is_literal() || next.text.is_empty()) {
            return self.text.push_str(&next.text);
        }
        // After a known start, an unknown value is taken to stay within its component.
        let tails: Vec<_> = next.patterns().into_iter().map(|tail| tail.replacen(ANYWHERE, "*", 1)).collect();
        let join = |head: &String, tail: &String| match head.ends_with("**") && !tail.starts_with('/') {
            true => format!("{head}/*{tail}"),
            false => format!("{head}{tail}"),
        };
        let patterns = self.patterns().iter().flat_map(|head| tails.iter().map(move |tail| join(head, tail))).collect();
        let origin = self.origin.max(next.origin);
        let origin = if origin == Origin::Output { Origin::Computed } else { origin };
        let may_split = self.may_split || next.may_split;
        *self = Self { may_split, ..Self::like(std::mem::take(&mut self.text) + &next.text, origin, patterns) };
    }

    /// The word without its first `length` bytes, as the value in `--option=value`.
    pub fn after(&self, length: usize) -> Self {
        let (head, tail) = self.text.split_at_checked(length).unwrap_or_default();
        if self.is_literal() {
            return Self::literal(tail);
        }
        let head = wildcard::escape(head);
        let tails = self.patterns.iter().map(|pattern| pattern.strip_prefix(&head));
        let known =
            tails.map(|tail| tail.filter(|tail| !self.is_computed() || !tail.starts_with('*')).map(str::to_owned));
        Self::like(tail, self.origin, known.collect::<Option<_>>().unwrap_or_default())
    }

    /// The word with `value` in the place of each `placeholder`, as `find -exec` and `xargs -I` make it.
    pub fn replacing(&self, placeholder: &str, value: &Self) -> Self {
        if self.origin == Origin::Supplied || placeholder.is_empty() || !self.text.contains(placeholder) {
            return self.clone();
        }
        if !self.is_literal() || self.text.matches(placeholder).nth(MAX_PATTERNS).is_some() {
            return Self::like(self.text.replace(placeholder, "{}"), Origin::Supplied, Vec::new());
        }
        let mut word = Self::default();
        for (index, piece) in self.text.split(placeholder).enumerate() {
            if index > 0 {
                word.append(value);
            }
            word.append(&Self::literal(piece));
        }
        word
    }

    /// The words with a blank between them, as `eval` and `ssh` join them.
    pub fn joined<'a>(words: impl IntoIterator<Item = &'a Self>) -> Self {
        let mut origin = Origin::Literal;
        let texts = words.into_iter().inspect(|word| origin = origin.max(word.origin)).map(|word| word.text.as_str());
        let text = texts.collect::<Vec<_>>().join(" ");
        if origin > Origin::Wildcard { Self::computed(text) } else { Self::literal(text) }
    }

    /// The words, each on a line of its own.
    pub fn lines(words: &[Self]) -> Self {
        let text = words.iter().map(|word| word.text.as_str()).collect::<Vec<_>>().join("\n");
        if words.iter().any(Self::is_computed) { Self::computed(text) } else { Self::literal(text) }
    }

    /// One word that stands for each of `words`, or with none, for anything.
    pub fn any_of(words: &[Self]) -> Self {
        match words {
            [word] => word.clone(),
            _ => Self {
                may_split: words.iter().any(|word| word.may_split),
                ..Self::supplied(words.iter().take(MAX_PATTERNS + 1).flat_map(Self::patterns).collect())
            },
        }
    }

    /// Roughly the memory that a copy takes.
    pub fn size(&self) -> usize {
        size_of::<Self>() + self.text.len() + self.patterns.iter().map(String::len).sum::<usize>()
    }

    /// Its text, quoted if a shell would otherwise read it differently.
    pub fn quoted(&self) -> String {
        let is_plain = |character: char| character.is_alphanumeric() || "_-+=/.,:@%^~".contains(character);
        if !self.is_literal() || (!self.text.is_empty() && self.text.chars().all(is_plain)) {
            return self.text.clone();
        }
        format!("'{}'", self.text.replace('\'', r"'\''"))
    }
}
