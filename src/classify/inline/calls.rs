//! The calls in an inline program that delete, write, read or run something.

use std::collections::HashMap;

use super::known_calls::{CALLS, Does};
use super::lexer::Language::{JavaScript, Perl, Php, Python, Ruby};
use super::lexer::{Language, Token, tokens};
use crate::classify::effects::{Access, Effects};
use crate::classify::{Category, sql};
use crate::files::wildcard;
use crate::shell::{Nested, Origin, Word};

/// Names that show a program to work through many files.
const LISTERS: &[&str] = &[
    "glob",
    "rglob",
    "iglob",
    "globSync",
    "listdir",
    "scandir",
    "iterdir",
    "walk",
    "readdir",
    "readdirSync",
    "Dir",
    "find",
    "for",
    "forEach",
    "each",
    "foreach",
    "while",
    "map",
    "array_map",
    "stdin",
    "ARGV",
];

pub fn flag(language: Language, source: &str, effects: &mut Effects) {
    let mut pending = vec![source.to_owned()];
    while let Some(source) = pending.pop().filter(|source| effects.budget.spend(source.len() * 8)) {
        let tokens = tokens(language, &source);
        super::requests::flag(&source, &tokens, effects);
        let lists = tokens.iter().any(|token| matches!(token, Token::Name(name) if LISTERS.contains(name)));
        let is_reader = |name: &str| ["read", "load", "file_get"].iter().any(|start| name.starts_with(start));
        let reads = tokens.iter().any(|token| matches!(token, Token::Name(name) if is_reader(name)));
        let mut program =
            Program { language, source: &source, tokens: &tokens, lists, reads, variables: HashMap::new() };
        for at in (0..tokens.len()).take_while(|_| effects.budget.remains()) {
            pending.extend(program.step(at, effects));
        }
    }
}

pub struct Program<'a> {
    language: Language,
    source: &'a str,
    pub tokens: &'a [Token<'a>],
    lists: bool,
    reads: bool,
    /// The variables that hold a known string or list.
    pub variables: HashMap<&'a str, Vec<Word>>,
}

impl<'a> Program<'a> {
    /// Looks at one token. Gives any literal code that the program evaluates.
    fn step(&mut self, at: usize, effects: &mut Effects) -> Option<String> {
        let name = match &self.tokens[at] {
            Token::Name(name) => *name,
            Token::Shell(command) => {
                effects.runs(Nested::script(command.clone()));
                return None;
            }
            // PHP names a callback in a string.
            Token::Text(name) if self.language == Php && name.text == "unlink" && self.lists => {
                effects.deletes(&Word::supplied(Vec::new()), false);
                return None;
            }
            _ => return None,
        };
        let next = |offset: usize| self.tokens.get(at + offset);
        if next(1) == Some(&Token::Mark('=')) && !matches!(next(2), Some(Token::Mark('=' | '>' | '~'))) {
            let value = self.arguments(at + 2).first().map(|tokens| self.values(tokens)).unwrap_or_default();
            effects.budget.spend(value.iter().map(Word::size).sum());
            self.variables.insert(name, value);
            return None;
        }
        if next(1) == Some(&Token::Name("in")) || next(1) == Some(&Token::Name("of")) {
            self.variables.remove(name);
        }
        let has_parentheses = next(1) == Some(&Token::Mark('('));
        // `map(os.remove, names)`
        if self.lists
            && next(1) == Some(&Token::Mark(','))
            && matches!(self.call(at, name), Some(Does::File(Access::Delete | Access::DeleteTree)))
        {
            effects.deletes(&Word::supplied(Vec::new()), false);
        }
        let is_key = matches!(next(1), Some(Token::Mark(':' | '=' | ']' | ',')));
        if !has_parentheses && (is_key || !matches!(self.language, Ruby | Perl)) {
            return None;
        }
        let does = self.call(at, name)?;
        let arguments = self.arguments(at + 1 + usize::from(has_parentheses));
        self.apply(does, at, &arguments, effects)
    }

    fn call(&self, at: usize, name: &str) -> Option<Does> {
        let before = &self.tokens[..at];
        let owner = match before {
            [.., Token::Name("def" | "function" | "sub")] => return None,
            [.., Token::Name(owner), Token::Mark('.')]
            | [.., Token::Name(owner), Token::Mark(':'), Token::Mark(':')] => Some(*owner),
            // `require("fs").rm` and `__import__("os").system`
            [.., Token::Text(module), Token::Mark(')'), Token::Mark('.')] => {
                Some(module.text.trim_start_matches("node:"))
            }
            [.., Token::Mark('.')] if !matches!(self.language, Perl | Php) => Some("?"),
            [.., Token::Mark('-'), Token::Mark('>')] => Some("?"),
            _ => None,
        };
        let fits = |call: &str| match call.split_once('.') {
            // A module may have been imported under another name, or the function on its own.
            Some((module, function)) if function == name => {
                module == "*" || owner == Some(module) || self.may_come_from(module, owner, name)
            }
            Some(_) => false,
            None => call == name && owner.is_none(),
        };
        let mut calls = CALLS.iter().filter(|(language, calls, _)| *language == self.language && calls.contains(name));
        calls.find(|(_, calls, _)| calls.split(' ').any(fits)).map(|(.., does)| *does)
    }

    fn may_come_from(&self, module: &str, owner: Option<&str>, name: &str) -> bool {
        match (self.language, owner) {
            (Python, Some(alias)) => self.source.contains(&format!("{module} as {alias}")),
            (Python, None) => self.source.contains(&format!("from {module} import")),
            (JavaScript, _) => {
                module == "child_process" && name == "exec" && owner != Some("?") && self.source.contains(module)
            }
            _ => false,
        }
    }

    fn apply(&self, does: Does, at: usize, arguments: &[&[Token]], effects: &mut Effects) -> Option<String> {
        let argument = |index: usize| self.value(arguments.get(index).copied().unwrap_or_default());
        let is_method = matches!(self.tokens[..at], [.., Token::Mark('.')]);
        let is_keyword = |tokens: &&[Token]| matches!(tokens, [Token::Name(_), Token::Mark('='), ..]);
        let acts_on_receiver = is_method
            && (matches!(self.tokens[at], Token::Name("write_text" | "write_bytes"))
                || arguments.iter().all(is_keyword));
        let target = if acts_on_receiver { self.receiver(at) } else { argument(0) };
        match does {
            Does::File(access) => self.touch(access, target, effects),
            Does::Remove => {
                let is_recursive = arguments.iter().any(|tokens| tokens.contains(&Token::Name("recursive")));
                self.touch(if is_recursive { Access::DeleteTree } else { Access::Delete }, target, effects);
            }
            Does::Open if self.language == Perl => {
                self.open_in_perl(&argument(1), arguments.get(2).map(|_| argument(2)), effects)
            }
            Does::Open => {
                let is_mode =
                    |text: &str| text.len() <= 3 && !text.is_empty() && text.chars().all(|c| "rwaxbt+".contains(c));
                let mut texts = arguments.iter().copied().flatten();
                let access = texts.find_map(|token| match token {
                    Token::Text(mode) if !is_mode(&mode.text) => None,
                    Token::Text(mode) if mode.text.contains('w') => Some(Access::Overwrite),
                    Token::Text(mode) if mode.text.contains(['a', 'x', '+']) => Some(Access::Write),
                    _ => None,
                });
                let file = if is_method && is_mode(&target.text) { self.receiver(at) } else { target };
                self.touch(access.unwrap_or(Access::Read), file, effects);
            }
            Does::Transfer(access) => {
                self.touch(access, argument(0), effects);
                self.touch(Access::Overwrite, argument(1), effects);
            }
            Does::Run => self.run(arguments, effects),
            Does::Eval if target.is_literal() => return Some(target.text),
            Does::Eval => effects.is_opaque("evaluates code that is computed"),
            Does::Query if target.is_literal() && !self.source.contains(":memory:") => {
                let is_statement = |change: &&String| {
                    ["INSERT ", "UPDATE ", "DELETE ", "DROP ", "TRUNCATE ", "ALTER "]
                        .iter()
                        .any(|verb| change.starts_with(verb))
                };
                if let Some(change) = sql::summarise(&target.text).changes.iter().find(is_statement) {
                    effects.does(Category::Database, format!("changes a database with {change}"));
                }
            }
            Does::Query => {}
        }
        None
    }

    fn touch(&self, access: Access, file: Word, effects: &mut Effects) {
        let file = match file.text.strip_prefix('~') {
            Some(rest) if file.is_literal() => Word::literal(format!("{}{rest}", effects.site.places.home.display())),
            _ if file.origin == Origin::Computed && self.lists => Word::supplied(file.patterns()),
            _ if file.is_literal() && self.language == Perl && wildcard::is_pattern(&file.text) => {
                Word::glob(&file.text)
            }
            _ => file,
        };
        // A program that reads as well most likely writes back what it read.
        let is_edit = access == Access::Overwrite && self.reads;
        effects.touches(if is_edit { Access::Write } else { access }, &file);
    }

    /// `open(F, ">file")`, `open(F, ">", "file")` and `open(F, "command |")`.
    fn open_in_perl(&self, mode: &Word, file: Option<Word>, effects: &mut Effects) {
        let marks = mode.text.len() - mode.text.trim_start_matches(['<', '>', '+', '|', ' ']).len();
        let file = file.unwrap_or_else(|| mode.after(marks));
        if mode.text.contains('|') {
            let command = file.text.trim_end_matches('|');
            effects.runs(Nested::script(if file.is_literal() {
                Word::literal(command)
            } else {
                Word::computed(command)
            }));
        } else {
            self.touch(if mode.text.contains('>') { Access::Write } else { Access::Read }, file, effects);
        }
    }

    fn run(&self, arguments: &[&[Token]], effects: &mut Effects) {
        let is_positional = |tokens: &&&[Token]| {
            !matches!(tokens, [Token::Mark('{' | '(' | '$'), ..] | [Token::Name(_), Token::Mark('=' | ':'), ..])
        };
        let Some((first, more)) = arguments.split_first() else { return };
        let mut words = self.values(first);
        let is_list = words.len() > 1 || matches!(first, [Token::Mark('['), ..]);
        let takes_more = |tokens: &&&[Token]| match self.language {
            Ruby | Perl => true,
            JavaScript => matches!(tokens, [Token::Mark('['), ..]),
            _ => false,
        };
        words.extend(more.iter().filter(is_positional).filter(takes_more).flat_map(|tokens| self.values(tokens)));
        effects.runs(match &words[..] {
            [line] if !is_list => Nested::script(line.clone()),
            _ => Nested::words(words),
        });
    }
}
