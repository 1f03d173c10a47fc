//! The notation of the tables in `tools/`, and the lookup of a command in them.
//!
//! A [`Tool`] names some programs, says which of their options take a value, and lists [`Row`]s. The first row whose
//! [`Pattern`] fits decides. A command that fits none is `unknown`.

use std::borrow::Cow;
use std::collections::HashMap;
use std::sync::LazyLock;

use super::args::{Args, Syntax};
use super::effects::Effects;
use super::{Categories, Category, tools};
use crate::files::wildcard;
use crate::shell::{Command, Nested};

/// Code for what a row cannot say. Its operands start after the row's subcommand.
pub type Hook = fn(&Args, &mut Effects);

/// One or more programs that are used alike.
pub struct Tool {
    names: &'static str,
    syntax: Syntax,
    dry_run: &'static str,
    cosmetic: &'static str,
    reads: &'static str,
    writes: &'static str,
    runs: &'static str,
    always: Option<Hook>,
    rows: &'static [Row],
}

/// Starts the entry of the programs in `names`, which blanks separate.
pub const fn tool(names: &'static str, rows: &'static [Row]) -> Tool {
    Tool {
        names,
        syntax: Syntax::PLAIN,
        dry_run: "",
        cosmetic: "",
        reads: "",
        writes: "",
        runs: "",
        always: None,
        rows,
    }
}

impl Tool {
    /// These options take a value.
    pub const fn values(mut self, options: &'static str) -> Self {
        self.syntax.values = options;
        self
    }

    /// These options take a value before the subcommand, and mean something else after it.
    pub const fn global_values(mut self, options: &'static str) -> Self {
        self.syntax.global_values = options;
        self
    }

    /// These short options take a value only when it is attached.
    pub const fn attached(mut self, options: &'static str) -> Self {
        self.syntax.attached = options;
        self
    }

    /// Long options have one dash, or either number.
    pub const fn single_dash(mut self) -> Self {
        self.syntax.single_dash = true;
        self
    }

    /// Long options may be cut short.
    pub const fn abbreviates(mut self) -> Self {
        self.syntax.abbreviates = true;
        self
    }

    /// Options end at the first operand.
    pub const fn options_first(mut self) -> Self {
        self.syntax.options_first = true;
        self
    }

    /// Every argument is an operand.
    pub const fn no_options(mut self) -> Self {
        self.syntax.no_options = true;
        self
    }

    /// These options, like `--dry-run`, make a harmful row harmless.
    pub const fn dry_run(mut self, options: &'static str) -> Self {
        self.dry_run = options;
        self
    }

    /// These options, like `--verbose`, make no difference to a remembered approval.
    pub const fn cosmetic(mut self, options: &'static str) -> Self {
        self.cosmetic = options;
        self
    }

    /// The values of these options are files that it reads.
    pub const fn reads(mut self, options: &'static str) -> Self {
        self.reads = options;
        self
    }

    /// The values of these options are files that it writes.
    pub const fn writes(mut self, options: &'static str) -> Self {
        self.writes = options;
        self
    }

    /// The values of these options are commands that it runs.
    pub const fn runs(mut self, options: &'static str) -> Self {
        self.runs = options;
        self
    }

    /// Runs `hook` before any row's.
    pub const fn always(mut self, hook: Hook) -> Self {
        self.always = Some(hook);
        self
    }
}

/// One way to use a tool, and what it does.
#[derive(Clone, Copy)]
pub struct Row {
    pattern: &'static str,
    categories: Categories,
    why: &'static str,
    hook: Option<Hook>,
    /// How many operands stand between the subcommand and a wrapped command.
    wraps_after: Option<usize>,
}

/// The constructors of rows. `why` is the rest of a sentence that starts with the command.
pub mod row {
    use super::{Categories, Category, Hook, Row};

    const fn of(pattern: &'static str, categories: Categories, why: &'static str) -> Row {
        Row { pattern, categories, why, hook: None, wraps_after: None }
    }

    pub const fn read(pattern: &'static str) -> Row {
        of(pattern, Categories::only(Category::SafeRead), "")
    }

    pub const fn build(pattern: &'static str) -> Row {
        of(pattern, Categories::only(Category::Build), "")
    }

    pub const fn install(pattern: &'static str) -> Row {
        of(pattern, Categories::only(Category::Install), "")
    }

    pub const fn network(pattern: &'static str) -> Row {
        of(pattern, Categories::only(Category::Network), "")
    }

    pub const fn other(pattern: &'static str) -> Row {
        of(pattern, Categories::only(Category::Unknown), "")
    }

    pub const fn destructive(pattern: &'static str, why: &'static str) -> Row {
        of(pattern, Categories::only(Category::Destructive), why)
    }

    pub const fn deploy(pattern: &'static str, why: &'static str) -> Row {
        of(pattern, Categories::only(Category::Deploy), why)
    }

    /// Destroys something on a live system, so it is both `destructive` and `deploy`.
    pub const fn teardown(pattern: &'static str, why: &'static str) -> Row {
        of(pattern, Categories::only(Category::Destructive).union(Categories::only(Category::Deploy)), why)
    }

    pub const fn database(pattern: &'static str, why: &'static str) -> Row {
        of(pattern, Categories::only(Category::Database), why)
    }

    /// Leaves the whole decision to `hook`.
    pub const fn hook(pattern: &'static str, hook: Hook) -> Row {
        of(pattern, Categories::NONE, "").then(hook)
    }

    /// Runs its operands as a command, and does nothing itself.
    pub const fn wraps(pattern: &'static str) -> Row {
        of(pattern, Categories::NONE, "").wrapping_after(0)
    }
}

impl Row {
    /// Also runs `hook`.
    pub const fn then(mut self, hook: Hook) -> Self {
        self.hook = Some(hook);
        self
    }

    /// A command starts after this many operands. It is run as it stands, unless the row has a hook to do that.
    pub const fn wrapping_after(mut self, operands: usize) -> Self {
        self.wraps_after = Some(operands);
        self
    }
}

/// What a command's arguments must look like. Blanks separate the terms, and bars a term's alternatives.
///
/// | Term | Fits |
/// |---|---|
/// | `push`, `delete-*` | the next operand |
/// | `..` | any operands, up to one that the next term fits |
/// | `$` | the end of the operands |
/// | `-f`, `--force`, `-X=DELETE` | that option, anywhere |
/// | `!-n` | the absence of that option |
#[derive(Clone, Debug)]
pub struct Pattern {
    terms: Vec<Term>,
}

#[derive(Clone, Debug)]
enum Term {
    Operand(Vec<Cow<'static, str>>),
    Skip,
    End,
    Option { spellings: Cow<'static, str>, present: bool },
}

impl Pattern {
    /// A pattern with one term in each of `terms`.
    pub fn new(terms: impl IntoIterator<Item = Cow<'static, str>>) -> Self {
        let term = |term: Cow<'static, str>| match (term.as_bytes(), &term) {
            (b"..", _) => Term::Skip,
            (b"$", _) => Term::End,
            ([b'!', b'-', ..], _) => Term::Option { spellings: term[1..].to_owned().into(), present: false },
            ([b'-', _, ..], _) => Term::Option { spellings: term, present: true },
            (_, Cow::Borrowed(text)) => Term::Operand(text.split('|').map(Cow::from).collect()),
            (_, Cow::Owned(text)) => Term::Operand(text.split('|').map(|choice| choice.to_owned().into()).collect()),
        };
        Self { terms: terms.into_iter().map(term).collect() }
    }

    /// Whether `command` fits, its options being read as its program's table says.
    pub fn fits(&self, command: &Command) -> bool {
        let program = program_name(command);
        let syntax = find(&program).map_or(Syntax::PLAIN, |entry| entry.tool.syntax);
        let args = Args::parse(command, &program, syntax);
        first_operands(&args).any(|first| self.consumes(&args, first).is_some())
    }

    /// If the arguments fit from the operand `first` on, the index of the first operand that is left over.
    fn consumes(&self, args: &Args, first: usize) -> Option<usize> {
        let (mut next, mut skips) = (first, false);
        for term in &self.terms {
            match term {
                Term::Skip => skips = true,
                Term::End if next < args.positions.len() => return None,
                Term::Option { spellings, present } if args.has(spellings) != *present => return None,
                Term::End | Term::Option { .. } => {}
                Term::Operand(choices) => {
                    let fits = |text: &str| {
                        choices
                            .iter()
                            .any(|choice| choice == text || (choice.contains('*') && wildcard::matches(choice, text)))
                    };
                    let reach = if std::mem::take(&mut skips) { usize::MAX } else { 1 };
                    next += 1 + args.operands().skip(next).take(reach).position(|word| fits(&word.text))?;
                }
            }
        }
        Some(next)
    }

    fn names_a_subcommand(&self) -> bool {
        self.terms.iter().any(|term| matches!(term, Term::Operand(choices) if choices[0] != "*"))
    }
}

/// Where the subcommand may start. An option that the table does not know may have taken an operand for its value.
fn first_operands(args: &Args) -> impl Iterator<Item = usize> {
    (0..4).take_while(|&first| first == 0 || args.may_be_a_value(first - 1))
}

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
    let unversioned = || program.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.' || c == '-');
    let family = || program.starts_with("mkfs.").then_some("mkfs");
    INDEX.get(program).or_else(|| INDEX.get(unversioned())).or_else(|| INDEX.get(family()?)).copied()
}

/// A command's program, without its folder or `.exe`. Some file systems ignore case, so it is in lower case.
pub fn program_name(command: &Command) -> Cow<'_, str> {
    let path = command.words.first().map_or("", |word| word.text.as_str());
    let name = path.rsplit('/').next().unwrap_or(path);
    let bare = |name: &str| [".exe", ".cmd"].iter().find_map(|ending| name.strip_suffix(ending)).unwrap_or(name).len();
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
    let is_named = name.is_literal() || name.patterns().iter().all(|pattern| pattern.ends_with(&format!("/{program}")));
    if !is_named || (!name.is_literal() && wildcard::is_pattern(&program)) {
        return effects.is_opaque("has a name that is computed");
    }
    match find(&program) {
        Some(entry) => entry.apply(Args::parse(command, &program, entry.tool.syntax), effects),
        None if command.is_function => {}
        None => tools::unlisted(&Args::parse(command, &program, Syntax::PLAIN), effects),
    }
}

/// The options that make no difference to what a command does, as its program's table reads them.
pub fn significant_args<'a>(command: &'a Command, program: &'a str) -> Args<'a> {
    let tool = find(program).map(|entry| entry.tool);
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
        let is_help = |option: &&super::args::Opt| option.value.is_none() && matches!(option.name, "help" | "h");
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
    let is_off =
        |value: &crate::shell::Word| value.is_computed() || matches!(value.text.as_str(), "none" | "false" | "0");
    given.is_some_and(|option| !option.value.as_ref().is_some_and(is_off)) && !args.has("--no-dry-run")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_program_has_two_entries() {
        let mut seen = std::collections::HashSet::new();
        let names = ENTRIES.iter().flat_map(|entry| entry.tool.names.split_whitespace());
        assert_eq!(names.filter(|name| !seen.insert(*name)).collect::<Vec<_>>(), Vec::<&str>::new());
    }

    #[test]
    fn every_option_that_names_a_file_or_a_command_takes_a_value() {
        for Entry { tool, .. } in ENTRIES.iter() {
            for option in [tool.reads, tool.writes, tool.runs].iter().flat_map(|options| options.split_whitespace()) {
                assert!(tool.syntax.values.split_whitespace().any(|value| value == option), "{} {option}", tool.names);
            }
        }
    }
}
