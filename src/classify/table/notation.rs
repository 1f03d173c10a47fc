//! The notation of the tables in `tools/`.
//!
//! A [`Tool`] names some programs, says which of their options take a value, and lists [`Row`]s. The first row whose
//! [`Pattern`](super::Pattern) fits decides. A command that fits none is judged by its verb.

use crate::classify::args::{Args, Syntax};
use crate::classify::effects::Effects;
use crate::classify::{Categories, Category};

/// Code for what a row cannot say. Its operands start after the row's subcommand.
pub type Hook = fn(&Args, &mut Effects);

/// One or more programs that are used alike.
pub struct Tool {
    pub(super) names: &'static str,
    pub(super) syntax: Syntax,
    pub(super) dry_run: &'static str,
    pub(super) cosmetic: &'static str,
    pub(super) reads: &'static str,
    pub(super) writes: &'static str,
    pub(super) runs: &'static str,
    pub(super) always: Option<Hook>,
    pub(super) rows: &'static [Row],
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

    /// `/name` and `/name:value` are options, and case makes no difference. The rows write them with a dash.
    pub const fn slashes(mut self) -> Self {
        self.syntax.slashes = true;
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
    pub(super) pattern: &'static str,
    pub(super) categories: Categories,
    pub(super) why: &'static str,
    /// For a harmful row, a command that it decides.
    #[cfg_attr(not(test), expect(dead_code, reason = "a test proves each"))]
    pub(super) example: &'static str,
    pub(super) hook: Option<Hook>,
    /// How many operands stand between the subcommand and a wrapped command.
    pub(super) wraps_after: Option<usize>,
}

/// The constructors of rows. `why` is the rest of a sentence that starts with the command.
/// A harmful row ends with an example, which is only ever judged.
pub mod row {
    use super::{Categories, Category, Hook, Row};

    const fn of(pattern: &'static str, categories: Categories, why: &'static str) -> Row {
        Row { pattern, categories, why, example: "", hook: None, wraps_after: None }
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

    pub const fn destructive(pattern: &'static str, why: &'static str, example: &'static str) -> Row {
        Row { example, ..of(pattern, Categories::only(Category::Destructive), why) }
    }

    pub const fn deploy(pattern: &'static str, why: &'static str, example: &'static str) -> Row {
        Row { example, ..of(pattern, Categories::only(Category::Deploy), why) }
    }

    /// Destroys something on a live system, so it is both `destructive` and `deploy`.
    pub const fn teardown(pattern: &'static str, why: &'static str, example: &'static str) -> Row {
        Row {
            example,
            ..of(pattern, Categories::only(Category::Destructive).union(Categories::only(Category::Deploy)), why)
        }
    }

    pub const fn database(pattern: &'static str, why: &'static str, example: &'static str) -> Row {
        Row { example, ..of(pattern, Categories::only(Category::Database), why) }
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
