//! Expanding a word with what is known of the shell.

use std::collections::HashMap;

use super::script::{BlockId, Part, Piece, Script, Span, Spelling};
use super::state::{ARGUMENTS, Start, State};
use super::{Origin, Stream, Word, braces};
use crate::budget::Budget;
use crate::files::{Spot, wildcard, windows};

/// What each substitution printed, by its script and its block.
pub type Outputs = HashMap<(*const Script, BlockId), Stream>;

pub struct Expander<'a> {
    pub script: &'a Script,
    pub state: &'a State,
    pub outputs: &'a Outputs,
    pub start: Start<'a>,
    pub budget: &'a Budget,
}

impl Expander<'_> {
    /// The arguments that `spellings` become.
    pub fn words(&self, spellings: &[Spelling]) -> Vec<Word> {
        let mut words = Vec::with_capacity(spellings.len());
        for spelling in spellings {
            if !braces::has_braces(spelling) {
                self.split(spelling, &mut words);
            } else if let Some(choices) = braces::expand(spelling).filter(|_| self.budget.remains()) {
                choices.iter().for_each(|choice| self.split(choice, &mut words));
            } else {
                words.push(Word::like(self.whole(spelling).text, Origin::Supplied, Vec::new()));
            }
        }
        words
    }

    /// The one word that `spelling` becomes where nothing is split or globbed, as in an assignment.
    pub fn whole(&self, spelling: &Spelling) -> Word {
        let mut word = Word::default();
        for index in 0..spelling.len() {
            match &self.values(spelling, index, false)[..] {
                [value] => word.append(value),
                values => word.append(&Word::joined(values)),
            }
        }
        word
    }

    /// What reading the file that `spelling` names gives, if it is a process substitution.
    pub fn piped(&self, spelling: &Spelling) -> Option<Stream> {
        let [Part { piece: Piece::Pipe(block, _), .. }] = &spelling[..] else { return None };
        Some(self.output(*block).cloned().unwrap_or(Stream::Unknown))
    }

    fn split(&self, spelling: &Spelling, words: &mut Vec<Word>) {
        if let [Part { piece: Piece::Text(text), quoted }] = &spelling[..]
            && (*quoted || !text.contains(['~', '*', '?', '[']))
        {
            return words.extend(self.budget.spend(text.len()).then(|| Word::literal(text)));
        }
        let mut current: Option<Word> = None;
        for (index, part) in spelling.iter().enumerate() {
            let is_split = !part.quoted && !matches!(part.piece, Piece::Text(_));
            for (nth, mut value) in self.values(spelling, index, true).into_iter().enumerate() {
                words.extend(current.take_if(|_| nth > 0));
                if is_split && value.origin == Origin::Output && spelling.len() == 1 {
                    value.origin = Origin::Supplied;
                }
                if is_split && !matches!(part.piece, Piece::Unknown(_)) {
                    value.unquote();
                }
                if !is_split || !value.is_literal() {
                    current.get_or_insert_default().append(&value);
                } else if self.state.variables.contains_key("IFS") {
                    current.get_or_insert_default().append(&Word::like(value.text, Origin::Supplied, Vec::new()));
                } else {
                    for (nth, field) in value.text.split([' ', '\t', '\n']).enumerate() {
                        words.extend(current.take_if(|_| nth > 0));
                        if !field.is_empty() && self.budget.spend(size_of::<Word>()) {
                            current.get_or_insert_default().append(&Word::glob(field));
                        }
                    }
                }
            }
        }
        words.extend(current);
    }

    fn typed(&self, span: &Span) -> &str {
        self.script.text.get(span.clone()).unwrap_or_default()
    }

    fn output(&self, block: BlockId) -> Option<&Stream> {
        self.outputs.get(&(std::ptr::from_ref(self.script), block))
    }

    fn values(&self, spelling: &Spelling, index: usize, globs: bool) -> Vec<Word> {
        let (part, is_first) = (&spelling[index], index == 0);
        if !self.budget.remains() {
            return Vec::new();
        }
        let values = match &part.piece {
            Piece::Text(text) if part.quoted => vec![Word::literal(text)],
            Piece::Text(text) => {
                let (mut word, rest) = self.tilde(text).filter(|_| is_first).unwrap_or((Word::default(), text));
                word.append(&if globs { Word::glob(rest) } else { Word::literal(rest) });
                vec![word]
            }
            Piece::Variable(span) if self.is_harmless_unset_temp(span, &spelling[index + 1..]) => {
                vec![Word::literal("/tmp")]
            }
            Piece::Variable(span) => self.parameter(self.typed(span)),
            Piece::Output(block, span) => vec![match self.output(*block) {
                Some(Stream::Text(text)) if text.is_literal() => Word::literal(text.text.trim_end_matches('\n')),
                Some(Stream::Text(text)) => Word::like(self.typed(span), text.origin, text.patterns()),
                Some(Stream::Paths(paths)) => Word::like(self.typed(span), Origin::Supplied, paths.patterns()),
                _ => Word::like(self.typed(span), Origin::Output, Vec::new()),
            }],
            Piece::Pipe(_, span) => vec![Word::like(self.typed(span), Origin::Computed, vec!["/dev/fd/63".into()])],
            Piece::Unknown(span) => vec![Word::computed(self.typed(span))],
        };
        if self.budget.spend(values.iter().map(Word::size).sum()) { values } else { Vec::new() }
    }

    /// With `TMPDIR` unset, `$TMPDIR/name` is `/name`. That is as good as temp, unless something is there to lose.
    fn is_harmless_unset_temp(&self, span: &Span, rest: &[Part]) -> bool {
        let is_unset = self.start.tmpdir.is_none() && !self.state.variables.contains_key("TMPDIR");
        if !matches!(self.typed(span), "$TMPDIR" | "${TMPDIR}") || !is_unset {
            return false;
        }
        let texts =
            rest.iter().map_while(|part| if let Piece::Text(text) = &part.piece { Some(text.as_str()) } else { None });
        let path: String = texts.collect();
        let name = path.strip_prefix('/').and_then(|path| path.split('/').next()).unwrap_or_default();
        name.starts_with(char::is_alphanumeric)
            && Spot::exact("/").join(&format!("{name}*")).matches_on_disk(self.budget).is_empty()
    }

    fn tilde<'t>(&self, text: &'t str) -> Option<(Word, &'t str)> {
        let (prefix, rest) = text.split_at(text.find('/').unwrap_or(text.len()));
        let folder = match prefix.strip_prefix('~')? {
            "" => self.variable("HOME").and_then(|words| words.into_iter().next()),
            "+" => self.variable("PWD").and_then(|words| words.into_iter().next()),
            _ => None,
        };
        Some((folder.unwrap_or_else(|| Word::computed(prefix)), rest))
    }

    fn variable(&self, name: &str) -> Option<Vec<Word>> {
        if let Ok(position @ 1..) = name.parse::<usize>() {
            let arguments = self.state.get(ARGUMENTS)?;
            // A word that stands for many arguments fills every position after it too.
            let many = arguments.iter().take(position).find(|word| word.origin == Origin::Supplied);
            return Some(vec![many.or(arguments.get(position - 1))?.clone()]);
        }
        if let Some(variable) = self.state.variables.get(name) {
            return variable.value.as_deref().map(<[Word]>::to_vec);
        }
        let path = match (name, &*self.state.folders) {
            ("HOME", _) => self.start.home,
            ("TMPDIR", _) => self.start.tmpdir?,
            ("PWD", [folder]) => folder.path()?,
            _ if cfg!(windows) => &windows::folder_in_variable(name, self.start.home)?,
            _ => return None,
        };
        Some(vec![Word::literal(path.to_string_lossy())])
    }

    /// The words of `$name`, `${name}`, `${name[@]}`, and of the few operators whose result can be known.
    fn parameter(&self, typed: &str) -> Vec<Word> {
        let inner =
            typed.strip_prefix("${").and_then(|inner| inner.strip_suffix('}')).or(typed.get(1..)).unwrap_or_default();
        let length = inner.find(|c: char| !c.is_ascii_alphanumeric() && c != '_').unwrap_or(inner.len());
        let (name, operator) = if matches!(inner, "@" | "*") { (ARGUMENTS, "[@]") } else { inner.split_at(length) };
        let value = self.variable(name);
        if operator == "[@]" {
            return value.unwrap_or_else(|| vec![Word::like(typed, Origin::Supplied, Vec::new())]);
        }
        let first = value.and_then(|words| words.into_iter().next());
        let keeps_value = operator.is_empty() || operator.trim_start_matches(':').starts_with(['-', '=', '?']);
        vec![match first {
            Some(word) if keeps_value && word.is_computed() && word.text != "{}" => word.shown_as(typed),
            Some(word) if keeps_value && (operator.is_empty() || !word.text.is_empty()) => word,
            Some(word) if operator.starts_with("%.") => without_ending(&word, &operator[1..], typed),
            Some(word) if matches!(word.origin, Origin::Wildcard | Origin::Supplied) => {
                Word::like(typed, Origin::Supplied, Vec::new())
            }
            None if name == "TMPDIR" && !self.state.variables.contains_key(name) && is_plain_default(operator) => {
                Word::literal(&operator[2..])
            }
            _ => Word::computed(typed),
        }]
    }
}

fn is_plain_default(operator: &str) -> bool {
    operator.starts_with(":-/") && !operator.contains(['$', '`', '"', '\'']) && !wildcard::is_pattern(operator)
}

/// `${file%.md}` or `${file%.*}`, which stays in the folder of `file`.
fn without_ending(word: &Word, ending: &str, typed: &str) -> Word {
    let stem = |pattern: &String| {
        let (stem, own) = pattern.rsplit_once('.')?;
        (own.chars().all(char::is_alphanumeric) && (ending == ".*" || ending[1..] == *own)).then(|| stem.to_owned())
    };
    let stems = word.patterns().iter().map(stem).collect::<Option<Vec<_>>>().filter(|_| !word.may_split);
    let is_many = matches!(word.origin, Origin::Wildcard | Origin::Supplied);
    Word::like(typed, if is_many { Origin::Supplied } else { Origin::Computed }, stems.unwrap_or_default())
}
