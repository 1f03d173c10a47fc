//! From the text of bash, PowerShell or cmd to the simple commands that it would run.
//!
//! [`parse`] turns text into a [`script::Script`], noting wherever the grammar cannot be trusted. [`walk`] follows
//! that script as its shell would, without running anything, and shows each command to a [`Visitor`]. The visitor hands
//! back whatever the command runs in turn, and that is walked too. Nothing here recurses on its input.

mod audit;
mod braces;
mod builtins;
mod cmd;
mod command;
mod expand;
mod lower;
mod mask;
mod parse;
mod powershell;
pub mod script;
mod spell;
mod state;
mod tree;
mod unwrap;
mod walk;
pub mod windows;
mod word;

pub use command::{Command, Redirection, Role, Sequel, Stream, Visitor};
pub use parse::parse;
pub use powershell::name_pattern;
pub use script::{Dialect, Span};
pub use spell::decode_escapes;
pub use state::Start;
pub use unwrap::{Code, Nested};
pub use walk::walk;
pub use word::{Origin, Word};

/// Stands for a script block of PowerShell, whose commands are followed where it is written.
pub const SCRIPT_BLOCK: &str = "{...}";
/// Stands for the name that `mktemp` makes up.
pub const FRESH_TEMP_NAME: &str = "tmp.XXXXXXXXXX";
