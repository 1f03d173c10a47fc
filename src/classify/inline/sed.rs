//! What a sed script does besides printing.

use crate::classify::Category;
use crate::classify::effects::Effects;
use crate::shell::{Nested, Word};

/// Gives whether it drops lines.
pub fn judge(script: &Word, effects: &mut Effects) -> bool {
    // A line number that a variable holds is the usual computed part, and it adds no command.
    let text = if script.is_computed() { without_variables(&script.text) } else { script.text.clone() };
    let has_command = text.contains(char::is_alphabetic);
    let mut drops_lines = false;
    let is_understood = commands(&text, &mut drops_lines, effects).is_some() && (has_command || !script.is_computed());
    effects.is(if is_understood { Category::SafeRead } else { Category::Unknown });
    drops_lines
}

fn without_variables(text: &str) -> String {
    let mut pieces = text.split('$');
    let mut plain = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let end = match piece.chars().next() {
            Some('{') => piece.find('}').map(|at| at + 1),
            Some('(') => piece.rfind(')').map(|at| at + 1),
            _ => piece.find(|c: char| !c.is_alphanumeric() && c != '_'),
        };
        plain = plain + "1" + &piece[end.unwrap_or(piece.len())..];
    }
    plain
}

/// Reads every command, or gives `None` at one that it does not know.
fn commands(mut rest: &str, drops_lines: &mut bool, effects: &mut Effects) -> Option<()> {
    loop {
        rest = rest.trim_start_matches(|c: char| c.is_whitespace() || c.is_ascii_digit() || ";{}!,$~+IM".contains(c));
        let mut characters = rest.chars();
        let Some(command) = characters.next() else { return Some(()) };
        rest = characters.as_str();
        *drops_lines |= "dDqQ".contains(command);
        rest = match command {
            '/' => past(rest, '/', true)?,
            '\\' => past(characters.clone().as_str().get(1..)?, characters.next()?, true)?,
            's' | 'y' => {
                let delimiter = characters.next()?;
                let flags = past(past(characters.as_str(), delimiter, command == 's')?, delimiter, false)?;
                let after = flags.trim_start_matches(|c: char| c.is_ascii_digit() || "gpiImMe".contains(c));
                if flags[..flags.len() - after.len()].contains('e') {
                    effects.is_opaque("runs the lines that it makes as commands");
                }
                after
            }
            'w' | 'W' | 'r' | 'R' | 'e' => {
                let (line, after) = rest.split_once('\n').unwrap_or((rest, ""));
                let operand = Word::literal(line.trim());
                match command {
                    'w' | 'W' => effects.writes(&operand),
                    'r' | 'R' => effects.reads(&operand),
                    _ if operand.text.is_empty() => effects.is_opaque("runs its input as commands"),
                    _ => {
                        effects.is(Category::Unknown);
                        effects.runs(Nested::script(operand));
                    }
                }
                after
            }
            'a' | 'i' | 'c' | '#' => past(rest, '\n', false).unwrap_or_default(),
            'b' | 't' | 'T' | ':' => rest.trim_start_matches(|c| c != ';' && c != '\n'),
            _ if "=dDgGhHlnNpPqQxzF".contains(command) => rest,
            _ => return None,
        };
    }
}

/// The text after the first `delimiter` that is neither escaped nor, in a regular expression, inside brackets.
fn past(text: &str, delimiter: char, is_regex: bool) -> Option<&str> {
    let mut characters = text.chars();
    loop {
        match characters.next()? {
            found if found == delimiter => return Some(characters.as_str()),
            '\\' => drop(characters.next()),
            '[' if is_regex => {
                let inside = characters.as_str().trim_start_matches('^');
                characters = past_brackets(inside.strip_prefix(']').unwrap_or(inside))?.chars();
            }
            _ => {}
        }
    }
}

/// The text after the `]` that closes a bracket expression, which may hold classes such as `[:space:]`.
fn past_brackets(mut text: &str) -> Option<&str> {
    loop {
        let (before, after) = text.split_once(']')?;
        if !(before.ends_with(':') && before.contains("[:")) {
            return Some(after);
        }
        text = after;
    }
}
