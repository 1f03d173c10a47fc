//! The built-in commands that change what is known of the shell.

use std::path::Path;
use std::rc::Rc;

use super::state::{ARGUMENTS, Start, State};
use super::{Command, FRESH_TEMP_NAME, Word};
use crate::files::Spot;

const MAX_MADE_FOLDERS: usize = 64;
const MAX_PUSHED_FOLDERS: usize = 8;
const MAX_FOLDERS: usize = 32;

/// Whether the assignments that come with a command of this name stay in the shell.
pub fn declares(name: &str) -> bool {
    matches!(name, "export" | "declare" | "typeset" | "local" | "readonly")
}

/// Whether `words` are one of the usual ways to print nothing.
pub fn prints_nothing(words: &[Word]) -> bool {
    let texts: Vec<&str> = words.iter().take(4).map(|word| word.text.as_str()).collect();
    matches!(
        texts[..],
        [] | [":" | "true"] | ["cat", "/dev/null"] | ["printf", ""] | ["echo", "-n"] | ["echo", "-n", ""]
    )
}

/// Applies `command` to `state`. `made` holds the folders that the script has made so far.
pub fn apply(command: &Command, state: &mut State, made: &mut Vec<Spot>, start: Start) {
    state.cannot_fail = only_prepares_temp(command, start);
    let Some((name, arguments)) = command.words.split_first() else { return };
    let is_option = |word: &&Word| word.text.len() > 1 && word.text.starts_with('-');
    let has_option = |letters: &[char]| arguments.iter().filter(is_option).any(|word| word.text.contains(letters));
    let mut operands = arguments.iter().filter(|word| !is_option(word));
    match name.text.as_str() {
        "cd" => {
            let home = Word::literal(start.home.to_string_lossy());
            change_folder(operands.next().unwrap_or(&home), state, made);
        }
        "pushd" => push_folder(operands.next().unwrap_or(&Word::computed("$DIRSTACK")), state, made),
        "popd" => pop_folder(state),
        "mkdir" => make_folders(operands, state, made),
        "exit" | "return" => state.unreachable = true,
        "shift" => {
            let count = operands.next().map_or(Some(1), |count| count.text.parse().ok());
            let rest = state.get(ARGUMENTS).zip(count).and_then(|(all, count)| all.get(count..).map(<[Word]>::to_vec));
            state.set(ARGUMENTS, rest.filter(|rest| !rest.is_empty()));
        }
        "set" => set_options(arguments, state),
        "read" | "mapfile" | "readarray" => {
            let is_one_name = operands.clone().filter(|word| !word.text.is_empty()).count() == 1;
            let items = if is_one_name { command.input.items() } else { Word::supplied(Vec::new()) };
            for variable in operands.map(|word| word.text.as_str()).chain(["REPLY"]) {
                state.set(variable, Some(vec![Word::like(format!("${variable}"), items.origin, items.patterns())]));
            }
        }
        "printf" if has_option(&['v']) => operands.take(1).for_each(|variable| state.set(&variable.text, None)),
        "unset" | "getopts" => operands.for_each(|variable| state.set(&variable.text, None)),
        name if declares(name) => {
            // A reference, or a change of case, makes a later read give something other than what was assigned.
            if name != "export" && has_option(&['n', 'l', 'u', 'i']) {
                Rc::make_mut(&mut state.variables).values_mut().for_each(|variable| variable.value = None);
            }
            let assigned = command.assignments.iter().map(|(variable, _)| variable.as_str());
            for variable in assigned.chain(operands.map(|word| word.text.as_str())) {
                match variable.split_once('=') {
                    Some((variable, _)) => state.set(variable, None),
                    None if name == "export" || has_option(&['x']) => state.export(variable),
                    None => {}
                }
            }
        }
        _ => {}
    }
}

/// `mkdir -p /tmp/a`, `rm -rf /tmp/a` or `a=$(mktemp -d)`, which open many a script with `&&`.
fn only_prepares_temp(command: &Command, start: Start) -> bool {
    let is_temp = |word: &Word| {
        word.text.starts_with("/tmp/") || start.tmpdir.is_some_and(|temp| Path::new(&word.text).starts_with(temp))
    };
    match (&command.words[..], &command.assignments[..]) {
        ([], [(_, value)]) => is_fresh(value),
        ([name, path], _) => name.text == "mkdir" && is_temp(path) && !Path::new(&path.text).exists(),
        ([name, option, paths @ ..], _) => {
            matches!((&*name.text, &*option.text), ("mkdir", "-p") | ("rm", "-rf")) && paths.iter().all(is_temp)
        }
        _ => false,
    }
}

fn is_fresh(path: &Word) -> bool {
    path.patterns().iter().all(|pattern| pattern.ends_with(FRESH_TEMP_NAME))
}

pub fn make_folders<'a>(folders: impl Iterator<Item = &'a Word>, state: &State, made: &mut Vec<Spot>) {
    if made.len() < MAX_MADE_FOLDERS {
        made.extend(folders.take(MAX_MADE_FOLDERS).flat_map(|folder| folder.spots(&state.folders)));
    }
}

pub fn push_folder(target: &Word, state: &mut State, made: &[Spot]) {
    if state.pushed_folders.len() == MAX_PUSHED_FOLDERS {
        state.pushed_folders.remove(0);
    }
    state.pushed_folders.push(state.folders.clone());
    change_folder(target, state, made);
}

pub fn pop_folder(state: &mut State) {
    let folders = state.pushed_folders.pop().unwrap_or_else(|| [Spot::anywhere()].into());
    state.previous_folders = Some(std::mem::replace(&mut state.folders, folders));
    state.folders_on_failure = None;
}

pub fn change_folder(target: &Word, state: &mut State, made: &[Spot]) {
    let folders: Rc<[Spot]> = match target.text.as_str() {
        "-" => state.previous_folders.clone().unwrap_or_else(|| [Spot::anywhere()].into()),
        _ => Some(target.spots(&state.folders))
            .filter(|all| all.len() <= MAX_FOLDERS)
            .unwrap_or(vec![Spot::anywhere()])
            .into(),
    };
    let exists = |folder: &Spot| made.contains(folder) || folder.path().is_some_and(Path::is_dir);
    let before = std::mem::replace(&mut state.folders, folders);
    let is_fresh_temp = is_fresh(target);
    state.folders_on_failure = (!is_fresh_temp && !state.folders.iter().all(exists)).then(|| before.clone());
    state.cannot_fail = state.folders_on_failure.is_none()
        && (is_fresh_temp || state.folders.iter().all(|folder| made.contains(folder)));
    state.previous_folders = Some(before);
}

fn set_options(arguments: &[Word], state: &mut State) {
    let mut words = arguments.iter().enumerate();
    while let Some((index, word)) = words.next() {
        let Some(letters) = word.text.strip_prefix(['-', '+']).filter(|letters| *letters != "-") else {
            return state.set(ARGUMENTS, Some(arguments[index + usize::from(word.text == "--")..].to_vec()));
        };
        let named = if letters.ends_with('o') { words.next().map(|(_, name)| name.text.as_str()) } else { None };
        if letters.contains('e') || named == Some("errexit") {
            state.exits_on_failure = word.text.starts_with('-');
        }
    }
}
