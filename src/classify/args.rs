//! A command's options and operands, split as the program itself would split them.

use crate::files::wildcard;
use crate::shell::{Command, Role, Word, windows};

/// How a program reads its arguments.
#[derive(Clone, Copy, Debug)]
pub struct Syntax {
    /// The options that take a value, separated by blanks.
    pub values: &'static str,
    /// Options that take a value only before the first operand, as `git -C`.
    pub global_values: &'static str,
    /// Short options that take a value only when it is attached, as `sed -i.bak`.
    pub attached: &'static str,
    /// Whether `-name` is one option, and not four letters.
    pub single_dash: bool,
    /// Whether a long option may be cut short.
    pub abbreviates: bool,
    /// Whether everything from the first operand on is an operand.
    pub options_first: bool,
    /// Whether everything is an operand.
    pub no_options: bool,
    /// Whether `/name` and `/name:value` are options, and case makes no difference.
    pub slashes: bool,
}

impl Syntax {
    pub const PLAIN: Self = Self {
        values: "",
        global_values: "",
        attached: "",
        single_dash: false,
        abbreviates: false,
        options_first: false,
        no_options: false,
        slashes: false,
    };
}

/// One option as it was given.
#[derive(Clone, Debug)]
pub struct Opt<'a> {
    /// Its name, without dashes.
    pub name: &'a str,
    pub is_long: bool,
    pub value: Option<Word>,
    /// The index of its word.
    pub at: usize,
}

/// The arguments of one command.
#[derive(Clone, Debug)]
pub struct Args<'a> {
    pub command: &'a Command,
    /// The program's name without its folder.
    pub program: &'a str,
    pub options: Vec<Opt<'a>>,
    /// The indexes of the words that are operands. A matched subcommand is taken off the front.
    pub positions: Vec<usize>,
    /// The index of `--`.
    pub separator: Option<usize>,
    syntax: Syntax,
}

impl<'a> Args<'a> {
    pub fn parse(command: &'a Command, program: &'a str, syntax: Syntax) -> Self {
        let mut args = Self { command, program, options: Vec::new(), positions: Vec::new(), separator: None, syntax };
        if syntax.slashes || !command.roles.is_empty() {
            return args.parse_as_windows();
        }
        let mut words = command.words.iter().enumerate().skip(1);
        while let Some((at, word)) = words.next() {
            let text = word.text.as_str();
            let is_past_options =
                syntax.no_options || args.separator.is_some() || (syntax.options_first && !args.positions.is_empty());
            if is_past_options || text.len() < 2 || !text.starts_with('-') {
                args.positions.push(at);
            } else if text == "--" {
                args.separator = Some(at);
            } else if text.starts_with("--") || syntax.single_dash {
                let spelled = text.split('=').next().unwrap_or(text);
                let mut option = Opt { name: spelled.trim_start_matches('-'), is_long: true, value: None, at };
                if spelled.len() < text.len() {
                    option.value = Some(word.after(spelled.len() + 1));
                } else if args.takes_value(&option) {
                    option.value = words.next().map(|(_, value)| value.clone());
                }
                args.options.push(option);
            } else {
                for (offset, letter) in text.char_indices().skip(1) {
                    let end = offset + letter.len_utf8();
                    let mut option = Opt { name: &text[offset..end], is_long: false, value: None, at };
                    let takes_value = args.takes_value(&option);
                    if end < text.len() && (takes_value || args.is_one_of(&option, syntax.attached)) {
                        option.value = Some(word.after(end));
                    } else if takes_value {
                        option.value = words.next().map(|(_, value)| value.clone());
                    }
                    let ends_word = option.value.is_some() || offset > MAX_LETTERS;
                    args.options.push(option);
                    if ends_word {
                        break;
                    }
                }
            }
        }
        args
    }

    /// A cmdlet's words are bound already. Any other program takes a slash or a dash before an option.
    fn parse_as_windows(mut self) -> Self {
        self.syntax.slashes = true;
        let mut words = self.command.words.iter().enumerate().skip(1);
        while let Some((at, word)) = words.next() {
            let (text, role) = (word.text.as_str(), self.command.roles.get(at));
            let is_option = windows::is_switch(text) || (text.len() > 1 && text.starts_with('-'));
            if role.map_or(!is_option, |role| *role == Role::Operand) {
                self.positions.push(at);
                continue;
            }
            let spelled = text.split(':').next().unwrap_or(text);
            for name in spelled.trim_start_matches(['/', '-']).split('/').take(MAX_LETTERS) {
                let mut option = Opt { name, is_long: false, value: None, at };
                if role.map_or_else(|| spelled == text && self.takes_value(&option), |role| *role == Role::Parameter) {
                    option.value = words.next().map(|(_, value)| value.clone());
                } else if spelled != text {
                    option.value = Some(word.after(spelled.len() + 1));
                }
                self.options.push(option);
            }
        }
        self
    }

    /// Whether case makes no difference to the program.
    pub fn ignores_case(&self) -> bool {
        self.syntax.slashes
    }

    fn takes_value(&self, option: &Opt) -> bool {
        self.is_one_of(option, self.syntax.values)
            || (self.positions.is_empty() && self.is_one_of(option, self.syntax.global_values))
    }

    /// Whether `option` is one of `spellings`, which blanks or bars separate. `--name=value` also tests the value.
    pub fn is_one_of(&self, option: &Opt, spellings: &str) -> bool {
        let is_this = |spelling: &str| {
            let (spelling, value) =
                spelling.split_once('=').map_or((spelling, None), |(name, value)| (name, Some(value)));
            let name = spelling.trim_start_matches('-');
            let has_form =
                self.syntax.single_dash || self.syntax.slashes || option.is_long == (spelling.len() > name.len() + 1);
            let is_cut_short = || self.syntax.abbreviates && option.is_long && self.abbreviates(option.name, name);
            has_form
                && (name == option.name
                    || (self.syntax.slashes && name.eq_ignore_ascii_case(option.name))
                    || is_cut_short())
                && value.is_none_or(|value| {
                    option.value.as_ref().is_some_and(|given| {
                        given.text.eq_ignore_ascii_case(value) || wildcard::matches(value, &given.text)
                    })
                })
        };
        !option.name.is_empty()
            && (self.syntax.slashes || spellings.contains(option.name))
            && spellings.split([' ', '|']).any(is_this)
    }

    /// `--force` is an option of its own, so it is never taken for a short `--force-with-lease`.
    fn abbreviates(&self, given: &str, name: &str) -> bool {
        name.strip_prefix(given).is_some_and(|rest| !rest.starts_with('-') || given == "dry")
    }

    /// Whether any of `spellings` was given.
    pub fn has(&self, spellings: &str) -> bool {
        self.options.iter().any(|option| self.is_one_of(option, spellings))
    }

    /// The values given to any of `spellings`.
    pub fn values(&self, spellings: &'static str) -> impl Iterator<Item = &Word> {
        let given = self.options.iter().filter(move |option| self.is_one_of(option, spellings));
        given.filter_map(|option| option.value.as_ref())
    }

    /// The last value given to any of `spellings`.
    pub fn value(&self, spellings: &'static str) -> Option<&Word> {
        self.values(spellings).last()
    }

    pub fn operands(&self) -> impl DoubleEndedIterator<Item = &'a Word> + ExactSizeIterator + Clone {
        self.positions.iter().map(|&at| &self.command.words[at])
    }

    pub fn operand(&self, index: usize) -> Option<&'a Word> {
        self.positions.get(index).map(|&at| &self.command.words[at])
    }

    /// The text of an operand, or nothing if there is none.
    pub fn text(&self, index: usize) -> &'a str {
        self.operand(index).map_or("", |word| &word.text)
    }

    /// The operand at `index` and every word after it, options included.
    pub fn words_from(&self, index: usize) -> &'a [Word] {
        self.positions.get(index).map_or(&[], |&at| &self.command.words[at..])
    }

    /// The words after `--`.
    pub fn after_separator(&self) -> &'a [Word] {
        self.separator.map_or(&[], |at| &self.command.words[at + 1..])
    }

    /// Forgets the options from the operand at `index` on, which belong to a wrapped command.
    pub fn end_options_at(&mut self, index: usize) {
        if let Some(&end) = self.positions.get(index) {
            self.options.retain(|option| option.at < end);
            self.separator.take_if(|at| *at > end);
        }
    }

    /// Whether the operand at `index` follows an option that the table does not know to take a value.
    pub fn may_be_a_value(&self, index: usize) -> bool {
        self.option_before(index).is_some()
    }

    /// That option.
    pub fn option_before(&self, index: usize) -> Option<&Opt<'a>> {
        let at = *self.positions.get(index)?;
        let before = self.options[..self.options.partition_point(|option| option.at < at)].last()?;
        (before.value.is_none() && before.at + 1 == at).then_some(before)
    }

    /// Whether the last of `spellings` is on. `--dry-run=none` and `--dry-run false` are not.
    pub fn is_switched_on(&self, spellings: &str) -> bool {
        let is_off = |value: &Word| matches!(value.text.as_str(), "none" | "false" | "0");
        self.options.iter().rfind(|option| self.is_one_of(option, spellings)).is_some_and(|option| {
            match &option.value {
                Some(value) => !value.is_computed() && !is_off(value),
                None => !self.command.words.get(option.at + 1).is_some_and(is_off),
            }
        })
    }

    /// The operands that may be the last one, since those after them may be the values of unknown options.
    pub fn last_operands(&self) -> impl Iterator<Item = &'a Word> {
        let is_value = |index: &usize| *index > 1 && self.option_before(*index).is_some_and(|option| option.is_long);
        let values = (0..self.positions.len()).rev().take_while(is_value).count();
        self.operands().rev().take(values + 1)
    }
}

/// No program has more short options than this, so a longer word is not read to its end.
const MAX_LETTERS: usize = 128;
