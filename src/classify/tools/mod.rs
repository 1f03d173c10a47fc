//! The tables, one file for each family of programs.
//!
//! To add a tool, add its entry to a family's `TOOLS`, one row to a line. A harmful row carries an example.

mod aliases;
mod archives;
mod backups;
mod belay;
mod builtins;
mod cloud;
mod cmdlets;
mod compiled;
mod containers;
mod data;
mod databases;
mod discards;
mod dotnet;
mod files;
mod find;
mod forges;
mod git;
mod hosting;
mod http;
mod infrastructure;
mod items;
mod macos;
mod migrations;
mod mobile;
mod network;
mod node;
mod packages;
mod php;
mod processes;
mod python;
mod ruby;
mod shells;
mod system;
mod text;
mod windows;
mod wrappers;

pub use processes::stops_a_service;

use super::args::{Args, Syntax};
use super::effects::{Access, Effects};
use super::table::Tool;
use super::{Category, tasks, verbs};
use crate::shell::{Command, Dialect, Nested, Stream};

pub const FAMILIES: &[&[Tool]] = &[
    archives::TOOLS,
    backups::TOOLS,
    belay::TOOLS,
    builtins::TOOLS,
    cloud::TOOLS,
    cmdlets::TOOLS,
    compiled::TOOLS,
    containers::TOOLS,
    data::TOOLS,
    databases::TOOLS,
    dotnet::TOOLS,
    files::TOOLS,
    find::TOOLS,
    forges::TOOLS,
    git::TOOLS,
    hosting::TOOLS,
    http::TOOLS,
    infrastructure::TOOLS,
    items::TOOLS,
    macos::TOOLS,
    migrations::TOOLS,
    mobile::TOOLS,
    network::TOOLS,
    node::TOOLS,
    packages::TOOLS,
    php::TOOLS,
    processes::TOOLS,
    python::TOOLS,
    ruby::TOOLS,
    shells::TOOLS,
    system::TOOLS,
    text::TOOLS,
    windows::TOOLS,
    wrappers::TOOLS,
];

/// What every family's file uses.
mod prelude {
    pub use super::{in_folder, reads_operands, script_arguments, writes_operands};
    pub use crate::classify::Category;
    pub use crate::classify::args::Args;
    pub use crate::classify::effects::{Access, Effects};
    pub use crate::classify::table::row::*;
    pub use crate::classify::table::{Tool, tool};
    pub use crate::shell::{Nested, Origin, Stream, Word};

    pub const PUBLISHES: &str = "publishes a package";
    pub const DELETES_DATA: &str = "deletes stored data";
    pub const MIGRATES: &str = "changes a database's schema or data";
}

/// A program that no table knows may read or change any file that it is handed.
pub fn unlisted(args: &Args, effects: &mut Effects) {
    if !args.command.roles.is_empty() {
        return cmdlets::unlisted(args, effects);
    } else if args.program.starts_with('[') && args.program.contains("]::") {
        return dotnet::unlisted(args, effects);
    }
    effects.is(Category::Unknown);
    if let Stream::Text(text) = effects.content(args.command, &args.command.words[0])
        && text.text.lines().next().is_some_and(|first| !first.starts_with("#!") || first.contains("sh"))
    {
        let name = args.command.words[0].text.to_ascii_lowercase();
        let dialect = match name.rsplit('.').next() {
            Some("ps1") => Dialect::PowerShell,
            Some("bat" | "cmd") => Dialect::Cmd,
            _ => Dialect::Bash,
        };
        effects.runs_input(&Stream::Text(text), |code| Nested { dialect, ..Nested::script(code) });
    }
    // What a package's program calls `deploy` or `db:migrate` is just that.
    let verb = args.text(0);
    if effects.runs_packages && (matches!(verb, "deploy" | "publish") || verb.contains(':') && verb.contains("migrat"))
    {
        effects.dry_run = args.has("--dry-run --help -h");
        tasks::by_name(verb, effects);
    }
    verbs::judge(args, effects);
    let is_setting =
        |index: usize| args.positions[index] > 1 && args.command.words[args.positions[index] - 1].text.contains("env");
    let operands =
        args.operands().enumerate().filter(|(index, word)| word.text.contains(['.', '/']) && !is_setting(*index));
    operands.for_each(|(_, word)| effects.touches(Access::Mention, word));
}

pub fn reads_operands(args: &Args, effects: &mut Effects) {
    args.operands().for_each(|file| effects.reads(file));
}

pub fn writes_operands(args: &Args, effects: &mut Effects) {
    args.operands().for_each(|file| effects.writes(file));
}

/// Judges what a script that cannot be read is told to do. Its name is the operand at `script`.
pub fn script_arguments(args: &Args, script: usize, effects: &mut Effects) {
    if args.positions.len() > script + 1 {
        let command = Command { words: args.words_from(script).to_vec(), ..args.command.clone() };
        verbs::judge(&Args::parse(&command, args.program, Syntax::PLAIN), effects);
    }
}

/// Takes the working folder from one of `options`.
pub fn in_folder(args: &Args, options: &'static str, effects: &mut Effects) {
    effects.folder = args.value(options).cloned();
}
