//! What a command prints: text that the model typed, or some lines of a file.

use std::ops::Range;

use super::{Finding, program_name, table};
use crate::shell::{Command, Stream, Word};

/// With this many lines that hold no variable, a text was typed even if a few others do.
const MANY_LINES: usize = 4;

/// Whether all that the command at `at` sends through its redirection is text that the `write` tool could have written.
pub fn writes_typed_text(findings: &[Finding], at: usize) -> bool {
    let command = &findings[at].command;
    // A group's or a loop's redirection comes before the commands in it, as a wrapper does before what it runs.
    let is_inside = |inner: &&Finding| match command.words.is_empty() {
        true => command.span.start <= inner.command.span.start && inner.command.span.end <= command.span.end,
        false => inner.command.parent.is_some_and(|parent| parent >= at),
    };
    let end = at + 1 + findings[at + 1..].iter().take_while(is_inside).count();
    let is_wrapper = |index: &usize| findings.get(index + 1).is_some_and(|next| next.command.parent == Some(*index));
    (at..end).filter(|index| !is_wrapper(index)).all(|index| prints_typed_text(&findings[index].command, findings))
}

fn prints_typed_text(command: &Command, findings: &[Finding]) -> bool {
    let passes_it_on = || match &command.input {
        Stream::Text(text) => is_typed(text),
        Stream::List(lines) => lines.iter().all(is_typed),
        // What `printf` makes of most formats is not worked out.
        _ => {
            matches!(findings.get(command.upstream.clone()), Some([source]) if source.command.words.iter().all(is_typed)
            && program_name(&source.command) == "printf")
        }
    };
    let arguments = command.words.get(1..).unwrap_or_default();
    match &*program_name(command) {
        "" | ":" | "true" => true,
        "write-output" if arguments.is_empty() => passes_it_on(),
        "echo" | "echo." | "printf" | "write-output" => arguments.iter().all(is_typed),
        "cat" => arguments.iter().all(|word| word.text == "-") && passes_it_on(),
        "set-content" | "out-file" | "tee-object" if command.input == Stream::Nothing => {
            command.parameter("Value").chain(command.parameter("InputObject")).all(is_typed)
        }
        "tee" | "set-content" | "out-file" | "tee-object" => passes_it_on(),
        _ => false,
    }
}

fn is_typed(text: &Word) -> bool {
    let plain = || text.text.lines().filter(|line| !line.contains(['$', '`'])).count();
    text.is_literal() || plain() >= MANY_LINES.max(text.text.lines().count() / 2 + 1)
}

/// The lines, from 1, that a command which shows a file of `length` lines prints. It is empty if that is not known.
pub fn shown_lines(command: &Command, length: usize) -> Range<usize> {
    let program = program_name(command);
    let args = table::significant_args(command, &program);
    // `head -20`
    let bare =
        || command.words.iter().find_map(|word| word.text.strip_prefix('-').filter(|it| it.parse::<usize>().is_ok()));
    let count = args.value("-n --lines -TotalCount -Head -First -Tail -Last").map(|count| &*count.text).or_else(bare);
    let first = |count: usize| 1..count.saturating_add(1);
    let last = |count: usize| length.saturating_sub(count) + 1..length + 1;
    let lines = match (&*program, count) {
        ("head" | "tail", _) if args.has("-c --bytes") => None,
        ("head", count) => count.unwrap_or("10").parse().ok().map(first),
        ("tail", Some(from)) if from.starts_with('+') => from.parse().ok().map(|from| from..length + 1),
        ("tail", count) => count.unwrap_or("10").parse().ok().map(last),
        ("get-content", Some(count)) => {
            count.parse().ok().map(|it| if args.has("-Tail -Last") { last(it) } else { first(it) })
        }
        ("sed" | "gsed", _) => {
            let script = args.value("-e --expression").map_or(args.text(0), |script| &script.text);
            let line = |text: &str| if text == "$" { Some(length) } else { text.parse().ok() };
            let ends = script.strip_suffix('p').and_then(|range| range.split_once(','));
            ends.and_then(|(from, to)| Some(line(from)?..line(to)?.saturating_add(1)))
        }
        _ if args.has("-r --line-range") => None,
        _ => Some(first(length)),
    };
    lines.unwrap_or(0..0)
}
