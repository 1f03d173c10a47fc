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
use super::{Category, disposable, tools, verbs};
use crate::files::wildcard;
use crate::shell::{Code, Command, Dialect, Nested, Role, Word};

/// Programs that are installed under their version too.
#[rustfmt::skip]
const VERSIONED: &[&str] = &["python", "pypy", "ipython", "pip", "php", "ruby", "perl", "node", "gcc", "g++", "clang", "clang++", "bash", "ksh"];

/// Programs to which `help` or `version` is one more task or script.
const TASK_RUNNERS: &[&str] =
    &["make", "gmake", "just", "task", "mage", "rake", "gradle", "gradlew", "yarn", "ant", "sbt"];
/// Options of wrappers that are known to take no value.
const SWITCHES: &str =
    "--rm --yes --quiet --silent --verbose --interactive --tty --detach --init --privileged --bun --frozen";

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
    tools::stops_a_service(command, &program, effects);
    disposable::spare(command, &program, effects);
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
            args.values(tool.writes).for_each(|file| effects.overwrites(file));
            args.values(tool.runs).for_each(|code| effects.runs(Nested::script(code.clone())));
            effects.dry_run = is_dry_run(&args, tool.dry_run);
        }
        if let Some(always) = tool.always {
            always(&args, effects);
        }
        let is_fallback =
            |row: &Row| row.pattern.is_empty() && row.hook.is_none() && row.categories.has(Category::Network);
        if matched.is_none_or(|(row, _)| self.has_subcommands && is_fallback(row)) && !effects.dry_run {
            verbs::judge(&args, effects);
        }
        let Some((row, consumed)) = matched else { return effects.is(Category::Unknown) };
        if effects.dry_run && row.categories.is_harmful() {
            return effects.is(Category::Unknown);
        }
        args.positions.drain(..consumed);
        row.categories.iter().for_each(|category| effects.does(category, row.why));
        match (row.hook, row.wraps_after) {
            (Some(hook), _) => hook(&args, effects),
            (None, Some(operands)) => effects.runs(Nested::words(args.words_from(operands))),
            (None, None) => {}
        }
        look_past_unknown_options(&args, effects);
    }

    /// The first row that fits, and how many operands it names.
    fn row_for(&self, args: &Args) -> Option<(&'static Row, usize)> {
        let rows = || self.tool.rows.iter().zip(&self.patterns);
        let fitting = |first| {
            let is_wary = |row: &Row| !args.options.is_empty() && row.categories.is_harmful();
            rows().find_map(|(row, pattern)| Some((row, pattern, pattern.consumes(args, first, is_wary(row))?)))
        };
        let mut fits = first_operands(args).filter_map(fitting);
        let plain = fits.next()?;
        let is_named = |(_, pattern, _): &(&Row, &Pattern, usize)| pattern.names_a_subcommand();
        // A row that names no subcommand is a fallback, so it yields to one that an unknown option's value hid.
        let does_more = plain.0.hook.is_some() || plain.0.wraps_after.is_some();
        let is_better = |fit: &(&Row, &Pattern, usize)| is_named(fit) && (!does_more || fit.0.categories.is_harmful());
        let (row, _, consumed) = if is_named(&plain) { plain } else { fits.find(is_better).unwrap_or(plain) };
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
            let is_asked = args.text(0) == "help" || (words.len() == 2 && args.text(0) == "version");
            return is_asked && self.has_subcommands && !TASK_RUNNERS.contains(&args.program);
        };
        // BSD tools take `--help` after an operand for one more file, and `-h` means many things.
        let stands_alone = help.name == "help" || words[help.at].text == "-h";
        stands_alone
            && (self.has_subcommands || (help.name == "help" && args.positions.first().is_none_or(|at| help.at < *at)))
    }
}

fn is_dry_run(args: &Args, own: &str) -> bool {
    (args.is_switched_on("--dry-run --dryrun") || args.is_switched_on(own)) && !args.has("--no-dry-run")
}

/// If a wrapper has options that its table does not know, the word taken for the wrapped program may be a value.
fn look_past_unknown_options(args: &Args, effects: &mut Effects) {
    let Some(nested @ Nested { code: Code::Words(words), .. }) = effects.nested.last() else { return };
    let is_unknown = |option: &&Opt| option.is_long && option.value.is_none() && !args.is_one_of(option, SWITCHES);
    let is_program = |word: &Word| find(word.text.rsplit('/').next().unwrap_or_default()).is_some();
    let first_operand = args.positions.first().copied().unwrap_or_default();
    if !args.options.iter().filter(is_unknown).any(|option| option.at + 1 == first_operand) {
        return;
    }
    // More options may follow that value.
    let is_option = |word: &&Word| word.text.starts_with('-');
    let reach = 2 + 2 * words.iter().take(16).filter(is_option).count();
    if let Some(at @ 1..) = words.iter().take(reach).position(is_program) {
        effects.nested.push(Nested { code: Code::Words(words[at..].to_vec()), ..nested.clone() });
    }
}
