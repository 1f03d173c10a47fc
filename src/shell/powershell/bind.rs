//! From a command as it was typed to the cmdlet or program that it names, with its arguments in one spelling.

use super::cmdlets::{COMMON, PARAMETER_ALIASES, Signature, aliases};
use crate::shell::{Dialect, Origin, Role, Start, Word, windows};

/// Parameters whose values are paths, with wildcards and without.
const PATTERNS: &[&str] = &["Path"];
#[rustfmt::skip]
const PATHS: &[&str] = &[
    "LiteralPath", "FilePath", "Destination", "DestinationPath", "OutFile", "InFile", "InputFile", "WorkingDirectory",
    "RedirectStandardInput", "RedirectStandardOutput", "RedirectStandardError",
];
/// Aliases that are programs off Windows, and that models use there with those programs' options.
const UNIX_NAMES: &[&str] = &["rm", "ls", "cp", "mv", "cat", "mkdir", "rmdir", "tee", "kill", "ps"];
/// Aliases that are also commands of cmd, and that models use with its options.
const CMD_NAMES: &[&str] = &["rd", "rmdir", "del", "erase", "dir", "copy", "move"];

/// One argument after expansion.
pub enum Argument {
    /// `-Name`, and whether the next value is joined to it, as by a colon.
    Parameter(String, bool),
    /// A value or an array of them, and whether it was typed without quotes.
    Values(Vec<Word>, bool),
}

/// A command that is ready to be shown.
pub struct Invocation {
    pub words: Vec<Word>,
    /// What each word is, if it is a cmdlet.
    pub roles: Vec<Role>,
    pub dialect: Dialect,
}

/// Resolves `name` and binds `arguments`. A function of the script's own takes each array as one word.
pub fn invoke(name: Word, arguments: &[Argument], dialect: Dialect, is_function: bool, start: Start) -> Invocation {
    let lower = name.text.to_lowercase();
    let is_qualified = |(module, _): &(&str, &str)| module.starts_with("microsoft.powershell.");
    let lower = lower.split_once('\\').filter(is_qualified).map_or(lower.as_str(), |(_, name)| name);
    let has_value = |fits: fn(&str) -> bool| {
        arguments
            .iter()
            .any(|it| matches!(it, Argument::Values(words, true) if words.iter().any(|word| fits(&word.text))))
    };
    if dialect == Dialect::Cmd
        || (CMD_NAMES.contains(&lower) && has_value(|text| text.len() <= 4 && windows::is_switch(text)))
    {
        return program(&name, arguments, Dialect::Cmd, start);
    }
    // Windows PowerShell has these aliases, and PowerShell 7 runs the programs.
    let has_parameter = |names: &[&str]| {
        let is_one = |given: &str| names.iter().any(|name| given.len() > 2 && starts_with(name, given));
        arguments.iter().any(|it| matches!(it, Argument::Parameter(given, _) if is_one(given)))
    };
    let is_service_verb = |text: &str| windows::SERVICE_VERBS.iter().any(|verb| text.eq_ignore_ascii_case(verb));
    let lower = match lower {
        "curl" | "wget" if has_parameter(&["Uri", "OutFile", "UseBasicParsing", "Method", "InFile"]) => "iwr",
        "sc" if !has_value(is_service_verb) && !arguments.is_empty() => "set-content",
        other => other,
    };
    let signature = Signature::find(lower).filter(|_| name.is_literal()).or(is_function.then_some(aliases("")));
    let Some(signature) = signature else { return program(&name, arguments, dialect, start) };
    let is_unknown =
        |it: &Argument| matches!(it, Argument::Parameter(given, _) if parameter(&signature, given).is_none());
    if UNIX_NAMES.contains(&lower)
        && (arguments.iter().any(is_unknown) || has_value(|text| text.len() > 1 && text.starts_with('-')))
    {
        return program(&name, arguments, dialect, start);
    }
    let mut bound = Invocation { words: Vec::new(), roles: Vec::new(), dialect };
    bound.push(Role::Operand, signature.name().filter(|_| !is_function).map_or(name, Word::literal));
    bound.bind(&signature, arguments, is_function, start);
    bound
}

fn starts_with(name: &str, start: &str) -> bool {
    name.get(..start.len()).is_some_and(|head| head.eq_ignore_ascii_case(start))
}

/// The parameter that `given` names or abbreviates, and whether it takes a value.
fn parameter(signature: &Signature, given: &str) -> Option<(&'static str, bool)> {
    let named = |list: &'static str| list.split_whitespace().map(|it| (it.trim_end_matches('='), it.ends_with('=')));
    let own = || signature.positional.split_whitespace().map(|name| (name, true)).chain(named(signature.named));
    let exactly = |wanted: &str| own().chain(named(COMMON)).find(|(name, _)| name.eq_ignore_ascii_case(wanted));
    let aliased = || PARAMETER_ALIASES.iter().find(|(alias, _)| alias.eq_ignore_ascii_case(given));
    // PowerShell refuses an ambiguous name. It is read as the switch that was meant, as `-f` for `-Force`.
    let abbreviated = || own().filter(|(name, _)| starts_with(name, given)).min_by_key(|(_, takes_value)| *takes_value);
    let is_unix_recurse = || matches!(given.to_ascii_lowercase().as_str(), "rf" | "fr");
    exactly(given)
        .or_else(|| exactly(aliased()?.1))
        .or_else(abbreviated)
        .or_else(|| named(COMMON).find(|(name, _)| given.len() > 1 && starts_with(name, given)))
        .or_else(|| exactly("Recurse").filter(|_| is_unix_recurse()))
}

impl Invocation {
    fn push(&mut self, role: Role, word: Word) {
        self.words.push(word);
        self.roles.push(role);
    }

    fn bind(&mut self, signature: &Signature, arguments: &[Argument], is_function: bool, start: Start) {
        let mut given: Vec<(Option<&str>, Option<&[Word]>)> = Vec::new();
        let mut arguments = arguments.iter().peekable();
        while let Some(argument) = arguments.next() {
            let (typed, is_joined) = match argument {
                Argument::Values(words, true) if words.len() == 1 && words[0].text == "--" => continue,
                Argument::Values(words, _) => {
                    given.push((None, Some(words)));
                    continue;
                }
                Argument::Parameter(typed, is_joined) => (typed, *is_joined),
            };
            let known = parameter(signature, typed);
            let (name, takes_value) = known.unwrap_or((typed, is_joined || signature.positional.is_empty()));
            let value =
                match arguments.next_if(|next| (takes_value || is_joined) && matches!(next, Argument::Values(..))) {
                    Some(Argument::Values(words, _)) => Some(&words[..]),
                    _ => None,
                };
            let is_on = match value {
                _ if takes_value => true,
                Some([word]) if word.is_literal() => !matches!(word.text.as_str(), "False" | "0"),
                // A computed switch is taken at its more harmful setting.
                Some(_) => name != "WhatIf",
                None => true,
            };
            given.extend(is_on.then_some((Some(name), value.filter(|_| takes_value))));
        }
        let positional = || signature.positional.split_whitespace();
        let main = positional().next().unwrap_or_default();
        let stands_for =
            |name: &str, wanted: &str| name == wanted || (name == "LiteralPath" && wanted.ends_with("Path"));
        let is_named = |wanted: &&str| given.iter().any(|(name, _)| name.is_some_and(|name| stands_for(name, wanted)));
        let mut free = positional().filter(|name| !is_named(name));
        let mut last = main;
        for (name, values) in &given {
            if name.is_none() {
                last = free.next().unwrap_or(last);
            }
            let name = name.unwrap_or(last);
            let Some(values) = values else {
                self.push(Role::Switch, Word::literal(format!("-{name}")));
                continue;
            };
            let as_one = (is_function && values.len() != 1).then(|| [Word::any_of(values)]);
            for value in as_one.as_ref().map_or(*values, |one| one) {
                let is_operand = stands_for(name, main);
                if !is_operand {
                    self.push(Role::Parameter, Word::literal(format!("-{name}")));
                }
                let value = match PATTERNS.contains(&name) {
                    _ if is_function => value.clone(),
                    false if !PATHS.contains(&name) => value.clone(),
                    has_wildcards => windows::path(value, has_wildcards, start),
                };
                self.push(if is_operand { Role::Operand } else { Role::Value }, value);
            }
        }
    }
}

/// A program gets each item of an array as an argument of its own.
fn program(name: &Word, arguments: &[Argument], dialect: Dialect, start: Start) -> Invocation {
    let mut words = vec![windows::path(name, false, start)];
    let mut joins = false;
    for argument in arguments {
        match argument {
            Argument::Parameter(name, is_joined) => {
                words.push(Word::literal(format!("-{name}")));
                joins = *is_joined;
            }
            Argument::Values(values, is_bare) => {
                for value in values {
                    let is_many = value.origin == Origin::Output;
                    let value = windows::argument(value, *is_bare, start);
                    match words.last_mut().filter(|_| std::mem::take(&mut joins)) {
                        Some(option) => {
                            option.append(&Word::literal(if value.text.starts_with('.') { "" } else { ":" }));
                            option.append(&value);
                        }
                        None if is_many => words.push(Word::like(&value.text, Origin::Supplied, value.patterns())),
                        None => words.push(value),
                    }
                }
            }
        }
    }
    Invocation { words, roles: Vec::new(), dialect }
}
