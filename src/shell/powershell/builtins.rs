//! The cmdlets, and the commands of cmd, that change what is known of the shell.

use crate::files::Spot;
use crate::shell::builtins::{change_folder, make_folders, pop_folder, push_folder};
use crate::shell::state::State;
use crate::shell::{Command, Start, Word, windows};

/// Applies `command` to `state`. `made` holds the folders that the script has made so far.
pub fn apply(command: &Command, state: &mut State, made: &mut Vec<Spot>, start: Start) {
    let Some((name, arguments)) = command.words.split_first() else { return };
    let variable = |name: &Word| format!("${}", name.text.trim_start_matches('+').to_lowercase());
    for parameter in ["OutVariable", "PipelineVariable", "ErrorVariable", "Variable"] {
        command.parameter(parameter).for_each(|name| state.set(&variable(name), None));
    }
    let is_cmdlet = !command.roles.is_empty();
    let operands: Vec<&Word> = match is_cmdlet {
        true => command.operands().collect(),
        false => arguments.iter().filter(|word| !windows::is_switch(&word.text)).collect(),
    };
    let value = || Some(command.parameter("Value").cloned().collect::<Vec<_>>()).filter(|value| !value.is_empty());
    match (name.text.to_ascii_lowercase().as_str(), &operands[..]) {
        ("set-location", []) if command.input == Default::default() => {
            change_folder(&Word::literal(windows::slashed(start.home)), state, made);
        }
        ("set-location", []) => change_folder(&command.input.items(), state, made),
        ("set-location" | "cd" | "chdir", [folder]) => change_folder(folder, state, made),
        ("cd" | "chdir", [_, ..]) => change_folder(&Word::joined(operands), state, made),
        ("cd..", []) => change_folder(&Word::literal(".."), state, made),
        ("cd/", []) => change_folder(&Word::literal("/"), state, made),
        ("push-location" | "pushd", _) => push_folder(operands.first().unwrap_or(&&Word::literal(".")), state, made),
        ("pop-location" | "popd", _) => pop_folder(state),
        ("new-item" | "mkdir" | "md", _) if command.parameter("Name").next().is_none() => {
            make_folders(operands.into_iter(), state, made);
        }
        ("set-variable" | "new-variable" | "clear-variable" | "remove-variable", _) => {
            operands.iter().for_each(|name| state.set(&variable(name), value()));
        }
        ("set-item" | "new-item" | "set-content" | "remove-item", [item]) if item.text.contains(':') => {
            match item.text.to_uppercase().split_once(':').map(|(drive, name)| (drive, name.trim_matches('/'))) {
                Some(("ENV", name)) => {
                    state.set(name, value());
                    state.export(name);
                }
                Some(("VARIABLE", name)) => state.set(&variable(&Word::literal(name)), value()),
                _ => {}
            }
        }
        ("set-alias" | "new-alias", [name]) => state.set(&format!("alias:{}", name.text.to_lowercase()), value()),
        ("set", [_, ..]) => {
            let line = Word::joined(operands);
            if let Some((name, _)) = line.text.split_once('=') {
                // cmd expands a whole line before it runs any of it, so the old value may still be the one in use.
                state.set(&name.to_uppercase(), None);
                state.export(&name.to_uppercase());
            }
        }
        (drive, []) if drive.trim_matches('/').len() == 2 && drive.trim_matches('/').ends_with(':') => {
            state.folders = [Spot::anywhere()].into();
        }
        _ => {}
    }
}
