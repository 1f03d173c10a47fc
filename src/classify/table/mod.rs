//! Looking a command up in the tables.

#[cfg(test)]
mod checks;
mod notation;
mod pattern;

use std::borrow::Cow;
use std::collections::HashMap;
use std::sync::LazyLock;

pub use notation::{Row, Tool, row, tool};
pub use pattern::Pattern;
use pattern::first_operands;

use super::args::{Args, Opt, Syntax};
use super::effects::Effects;
use super::{Category, tools};
use crate::files::wildcard;
use crate::shell::{Command, Dialect, Nested, Role, Word};

/// Programs that are installed under their version too.
#[rustfmt::skip]
const VERSIONED: &[&str] = &["python", "pypy", "ipython", "pip", "php", "ruby", "perl", "node", "gcc", "g++", "clang", "clang++", "bash", "ksh"];

pub struct Entry {
    tool: &'static Tool,
    patterns: Vec<Pattern>,
    has_subcommands: bool,
}

static ENTRIES: LazyLock<Vec<Entry>> = LazyLock::new(|| {
    let entry = |tool: &'static Tool| {
        let pattern = |row: &Row| Pattern::new(row.pattern.split_whitespace().map(Cow::from));
        let patterns: Vec<_> = tool.rows.iter().map(pattern).collect();
        Entry { tool, has_subcommands: patterns.iter().any(Pattern::names_a_subcommand), patterns }
    };
    tools::FAMILIES.iter().copied().flatten().map(entry).collect()
});

static INDEX: LazyLock<HashMap<&str, &Entry>> = LazyLock::new(|| {
    ENTRIES.iter().flat_map(|entry| entry.tool.names.split_whitespace().map(move |name| (name, entry))).collect()
});

/// The entry of `program`, also under a version or a variant, as in `python3.12` or `mkfs.ext4`.
pub fn find(program: &str) -> Option<&'static Entry> {
    let bare = || program.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.' || c == '-');
    let unversioned = || Some(bare()).filter(|name| VERSIONED.contains(name));
    let family = || program.starts_with("mkfs.").then_some("mkfs");
    INDEX.get(program).or_else(|| INDEX.get(unversioned()?)).or_else(|| INDEX.get(family()?)).copied()
}

/// The entry for `command`, whose name may mean something else to cmd than to bash.
fn entry_of(command: &Command, program: &str) -> Option<&'static Entry> {
    let is_cmd = command.dialect == Dialect::Cmd && command.words.first().is_some_and(|name| !name.text.contains('/'));
    is_cmd.then(|| find(&format!("cmd:{program}"))).flatten().or_else(|| find(program))
}

/// A command's program, without its folder or `.exe`. Some file systems ignore case, so it is in lower case.
pub fn program_name(command: &Command) -> Cow<'_, str> {
    let path = command.words.first().map_or("", |word| word.text.as_str());
    let name = path.rsplit(['/', '\\']).next().unwrap_or(path);
    let bare =
        |name: &str| [".exe", ".cmd", ".bat"].iter().find_map(|ending| name.strip_suffix(ending)).unwrap_or(name).len();
    if name.bytes().any(|byte| byte.is_ascii_uppercase()) {
        let name = name.to_ascii_lowercase();
        return name[..bare(&name)].to_owned().into();
    }
    name[..bare(name)].into()
}

/// Finds what `command` does.
pub fn classify(command: &Command, effects: &mut Effects) {
    let Some(name) = command.words.first() else { return };
    let program = program_name(command);
    // A computed folder leaves the program's name known, unless blanks in it could make a command of their own.
    let last = || name.text.rsplit('/').next().unwrap_or_default();
    let is_named =
        name.is_literal() || name.patterns().iter().all(|pattern| pattern.ends_with(&format!("/{}", last())));
    if !is_named || (!name.is_literal() && wildcard::is_pattern(&program)) {
        return effects.is_opaque("has a name that is computed");
    }
    let is_rehearsal = !command.roles.is_empty() && command.words.iter().zip(&command.roles).any(is_what_if);
    match entry_of(command, &program) {
        _ if is_rehearsal && !command.is_function => effects.is(Category::Unknown),
        Some(entry) => entry.apply(Args::parse(command, &program, entry.tool.syntax), effects),
        None if command.is_function => {}
        None => tools::unlisted(&Args::parse(command, &program, Syntax::PLAIN), effects),
    }
}

fn is_what_if((word, role): (&Word, &Role)) -> bool {
    *role == Role::Switch && word.text == "-WhatIf"
}

/// The options that make no difference to what a command does, as its program's table reads them.
pub fn significant_args<'a>(command: &'a Command, program: &'a str) -> Args<'a> {
    let tool = entry_of(command, program).map(|entry| entry.tool);
    let all = Args::parse(command, program, tool.map_or(Syntax::PLAIN, |tool| tool.syntax));
    let cosmetic = tool.map_or("", |tool| tool.cosmetic);
    let mut args = all.clone();
    args.options
        .retain(|option| !all.is_one_of(option, "--verbose --quiet --no-color") && !all.is_one_of(option, cosmetic));
    args
}

impl Entry {
    fn apply(&self, mut args: Args, effects: &mut Effects) {
        let tool = self.tool;
        let matched = self.row_for(&args);
        if let Some((Row { wraps_after: Some(operands), .. }, consumed)) = matched {
            args.end_options_at(consumed + operands);
        }
        if self.asks_for_help(&args) {
            return effects.is(Category::SafeRead);
        }
        if !args.options.is_empty() {
            args.values(tool.reads).for_each(|file| effects.reads(file));
            args.values(tool.writes).for_each(|file| effects.writes(file));
            args.values(tool.runs).for_each(|code| effects.runs(Nested::script(code.clone())));
            effects.dry_run = is_dry_run(&args, tool.dry_run);
        }
        if let Some(always) = tool.always {
            always(&args, effects);
        }
        let Some((row, consumed)) = matched else { return effects.is(Category::Unknown) };
        if effects.dry_run && row.categories.iter().any(Category::is_harmful) {
            return effects.is(Category::Unknown);
        }
        args.positions.drain(..consumed);
        row.categories.iter().for_each(|category| effects.does(category, row.why));
        match (row.hook, row.wraps_after) {
            (Some(hook), _) => hook(&args, effects),
            (None, Some(operands)) => effects.runs(Nested::words(args.words_from(operands))),
            (None, None) => {}
        }
    }

    /// The first row that fits, and how many operands it names.
    fn row_for(&self, args: &Args) -> Option<(&'static Row, usize)> {
        let rows = || self.tool.rows.iter().zip(&self.patterns);
        let fitting = |first| rows().find_map(|(row, pattern)| Some((row, pattern, pattern.consumes(args, first)?)));
        let mut fits = first_operands(args).filter_map(fitting);
        let plain = fits.next()?;
        let is_named = |(_, pattern, _): &(_, &Pattern, _)| pattern.names_a_subcommand();
        // A row that names no subcommand is a fallback, so it yields to one that an unknown option's value hid.
        let may_yield = !is_named(&plain) && plain.0.hook.is_none() && plain.0.wraps_after.is_none();
        let (row, _, consumed) = if may_yield { fits.find(is_named).unwrap_or(plain) } else { plain };
        Some((row, consumed))
    }

    fn asks_for_help(&self, args: &Args) -> bool {
        let words = &args.command.words;
        if words.len() == 2 && matches!(words[1].text.as_str(), "--version" | "-version" | "--help") {
            return true;
        }
        if args.ignores_case() {
            return args.has("-?");
        }
        let is_help = |option: &&Opt| option.value.is_none() && matches!(option.name, "help" | "h");
        let Some(help) = args.options.iter().find(is_help) else {
            return self.has_subcommands && (args.text(0) == "help" || (words.len() == 2 && args.text(0) == "version"));
        };
        // BSD tools take `--help` after an operand for one more file, and `-h` means many things.
        let stands_alone = help.name == "help" || words[help.at].text == "-h";
        stands_alone
            && (self.has_subcommands || (help.name == "help" && args.positions.first().is_none_or(|at| help.at < *at)))
    }
}

fn is_dry_run(args: &Args, own: &str) -> bool {
    let given =
        args.options.iter().rfind(|option| args.is_one_of(option, "--dry-run --dryrun") || args.is_one_of(option, own));
    let is_off = |value: &Word| value.is_computed() || matches!(value.text.as_str(), "none" | "false" | "0");
    given.is_some_and(|option| !option.value.as_ref().is_some_and(is_off)) && !args.has("--no-dry-run")
}
