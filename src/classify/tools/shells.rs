//! PowerShell and cmd as programs, and the other ways in which Windows starts a command.

use base64::Engine;

use super::prelude::*;
use crate::shell::{Dialect, SCRIPT_BLOCK, windows};

#[rustfmt::skip]
pub const TOOLS: &[Tool] = &[
    tool("pwsh powershell pwsh-preview", &[hook("", powershell)]).no_options(),
    tool("cmd", &[hook("", cmd)]).no_options(),
    tool("invoke-expression", &[hook("", invoke_expression)]),
    tool("invoke-command start-job start-threadjob", &[hook("", invoke_command)]),
    tool("start-process", &[other("").then(start_process)])
        .values("-RedirectStandardInput -RedirectStandardOutput -RedirectStandardError")
        .reads("-RedirectStandardInput").writes("-RedirectStandardOutput -RedirectStandardError"),
    tool("invoke-history", &[hook("", |_, effects| effects.is_opaque("runs a command from the history"))]),
    tool("[scriptblock]::create [management.automation.scriptblock]::create", &[hook("", |args, effects| runs_code(args.operands(), effects))]).no_options(),
    tool(".invokescript .newscriptblock .addscript .expandstring", &[hook("", |args, effects| runs_code(args.operands().skip(1), effects))]).no_options(),
    tool("[diagnostics.process]::start", &[other("").then(|args, effects| starts(args.operand(0), args.operands().skip(1), effects))]).no_options(),
    tool("cmd:start", &[other("").then(start)]).no_options(),
    tool("runas", &[other("").then(|args, effects| args.operands().for_each(|line| effects.runs(in_cmd(line.clone()))))]).slashes(),
    tool("conhost wt", &[other("").wrapping_after(0)]).options_first().values("-d -p -w"),
    tool("gsudo", &[hook("", |args, effects| effects.runs(in_powershell(Word::joined(args.words_from(0)))))]).options_first().values("-u -i"),
    tool("forfiles", &[
        hook("-c", for_files),
        read(""),
    ]).slashes().values("-p -m -c -d"),
];

/// The options of `pwsh` and `powershell` that take a value, each with its shortest spelling.
#[rustfmt::skip]
const VALUES: &[(&str, &str)] = &[
    ("executionpolicy", "ex"), ("ep", "ep"), ("windowstyle", "w"), ("inputformat", "inp"), ("if", "if"), ("outputformat", "o"),
    ("of", "of"), ("configurationname", "config"), ("configurationfile", "configurationf"), ("settingsfile", "settings"),
    ("psconsolefile", "psc"), ("custompipename", "cus"), ("version", "v"),
];

fn in_powershell(code: Word) -> Nested {
    Nested { dialect: Dialect::PowerShell, ..Nested::script(code) }
}

fn in_cmd(code: Word) -> Nested {
    Nested { dialect: Dialect::Cmd, ..Nested::script(code) }
}

fn is_script_block(word: &Word) -> bool {
    word.is_computed() && word.text == SCRIPT_BLOCK
}

fn powershell(args: &Args, effects: &mut Effects) {
    let mut words = args.words_from(0);
    while let [word, rest @ ..] = words {
        let lower = word.text.to_ascii_lowercase();
        let option = lower
            .strip_prefix(['-', '\u{2013}', '\u{2014}'])
            .or(lower.strip_prefix('/').filter(|it| !it.contains(['/', '.'])));
        let Some(option) = option.map(|it| it.trim_start_matches('-')).filter(|it| !it.is_empty()) else {
            // A first operand is a file to PowerShell 7, and a command to Windows PowerShell.
            let is_file = args.program != "powershell" && !word.text.contains(' ') && !is_script_block(word);
            return if is_file { script_file(args, word, effects) } else { command(args, words, effects) };
        };
        let is = |name: &str, shortest: &str| name.starts_with(option) && option.starts_with(shortest);
        match rest {
            [] if is("version", "v") || is("help", "h") || option == "?" => return effects.is(Category::SafeRead),
            [code, ..] if is("commandwithargs", "commandw") || option == "cwa" => {
                return effects.runs(in_powershell(code.clone()));
            }
            _ if is("command", "c") => return command(args, rest, effects),
            [file, ..] if is("file", "f") => return script_file(args, file, effects),
            [code, ..] if is("encodedcommand", "e") || option == "ec" => return encoded(code, effects),
            [folder, ..] if is("workingdirectory", "wo") || option == "wd" => {
                effects.folder = Some(effects.windows_path(folder))
            }
            [_, ..] if VALUES.iter().any(|(name, shortest)| is(name, shortest)) => {}
            _ => {
                words = rest;
                continue;
            }
        }
        words = &rest[1..];
    }
    effects.runs_input(&args.command.input, in_powershell);
}

fn command(args: &Args, words: &[Word], effects: &mut Effects) {
    match words {
        [block, ..] if is_script_block(block) => effects.is(Category::SafeRead),
        [dash] if dash.text == "-" => effects.runs_input(&args.command.input, in_powershell),
        _ => effects.runs(in_powershell(Word::joined(words))),
    }
}

fn script_file(args: &Args, file: &Word, effects: &mut Effects) {
    if file.text == "-" {
        return effects.runs_input(&args.command.input, in_powershell);
    }
    let file = effects.windows_path(file);
    effects.is(Category::Unknown);
    effects.reads(&file);
    effects.runs_input(&effects.content(args.command, &file), in_powershell);
}

fn encoded(code: &Word, effects: &mut Effects) {
    let bytes = base64::engine::general_purpose::STANDARD.decode(code.text.trim()).ok().filter(|_| code.is_literal());
    match bytes.as_ref().map(|bytes| encoding_rs::UTF_16LE.decode_without_bom_handling(bytes)) {
        Some((text, false)) => effects.runs(in_powershell(Word::literal(text))),
        _ => effects.is_opaque("runs a command that cannot be decoded"),
    }
}

fn cmd(args: &Args, effects: &mut Effects) {
    let words = args.words_from(0);
    let switch = |word: &Word| {
        let after = word.text.trim_start_matches('/');
        let length = word.text.len() - after.len() + 1;
        (length > 1 && after.starts_with(['c', 'C', 'k', 'K', 'r', 'R'])).then_some(length)
    };
    let Some((at, length)) = words.iter().enumerate().find_map(|(at, word)| Some((at, switch(word)?))) else {
        return effects.runs_input(&args.command.input, in_cmd);
    };
    let attached = Some(words[at].after(length)).filter(|word| !word.text.is_empty());
    let words: Vec<Word> = attached.into_iter().chain(words[at + 1..].iter().cloned()).collect();
    let is_one_command = words.first().is_some_and(|name| name.is_literal() && !name.text.contains(' '))
        && !words
            .iter()
            .any(|word| word.text.contains(['&', '|', '<', '>']) || matches!(&*word.text, "if" | "for" | "call"));
    if is_one_command && words.iter().any(Word::is_computed) {
        return effects.runs(Nested { dialect: Dialect::Cmd, ..Nested::words(words) });
    }
    let needs_quotes = |word: &Word| words.len() > 1 && word.text.contains(' ') && !word.text.contains('"');
    let quoted = |word: &Word| Word::like(format!("\"{}\"", word.text), word.origin, Vec::new());
    let parts: Vec<Word> =
        words.iter().map(|word| if needs_quotes(word) { quoted(word) } else { word.clone() }).collect();
    let mut line = Word::joined(&parts);
    // cmd drops the quotes around a whole line, unless they only hold a program's path.
    let inner = line.text.trim().strip_prefix('"').and_then(|text| text.strip_suffix('"'));
    if let Some(inner) = inner.filter(|inner| words.len() == 1 && !inner.to_ascii_lowercase().ends_with(".exe")) {
        line.text = inner.to_owned();
    }
    effects.runs(in_cmd(line));
}

fn runs_code<'a>(code: impl Iterator<Item = &'a Word>, effects: &mut Effects) {
    code.for_each(|code| effects.runs(Nested { shares_shell: true, ..in_powershell(code.clone()) }));
}

fn invoke_expression(args: &Args, effects: &mut Effects) {
    match &args.command.input {
        _ if !args.positions.is_empty() => runs_code(args.operands(), effects),
        Stream::File(_) => effects.is_opaque("runs whatever code is piped into it"),
        input => effects.runs_input(input, |code| Nested { shares_shell: true, ..in_powershell(code) }),
    }
}

/// The commands in a script block are found where it is written.
fn invoke_command(args: &Args, effects: &mut Effects) {
    let is_remote = args.has("-ComputerName -HostName -Session -ConnectionUri") || args.positions.len() > 1;
    effects.is(if is_remote { Category::Network } else { Category::SafeRead });
    if let Some(file) = args.value("-FilePath") {
        script_file(args, file, effects);
    } else if args.operands().next_back().is_some_and(|code| !is_script_block(code)) {
        effects.is_opaque("runs a script block that is computed");
    }
}

fn start_process(args: &Args, effects: &mut Effects) {
    in_folder(args, "-WorkingDirectory", effects);
    starts(args.operand(0), args.values("-ArgumentList"), effects);
}

/// Runs `program` with one line of arguments, which it splits at the blanks outside double quotes.
fn starts<'a>(program: Option<&Word>, line: impl Iterator<Item = &'a Word>, effects: &mut Effects) {
    let Some(program) = program.filter(|program| !program.text.contains("://")) else { return };
    let mut words = vec![effects.windows_path(program)];
    for part in line {
        let mut is_quoted = false;
        let pieces = part.text.split(|character: char| {
            is_quoted ^= character == '"';
            character.is_whitespace() && !is_quoted
        });
        let pieces: Vec<String> =
            pieces.filter(|piece| !piece.is_empty()).map(|piece| piece.replace('"', "")).collect();
        if part.is_computed() && pieces.len() == 1 {
            words.push(part.clone());
            continue;
        }
        let word = |piece: String| {
            if part.is_computed() && piece.contains('$') { Word::computed(piece) } else { Word::literal(piece) }
        };
        words.extend(pieces.into_iter().map(word));
    }
    effects.runs(Nested::words(words));
}

/// `start "title" /b program arguments`
fn start(args: &Args, effects: &mut Effects) {
    let words = args.words_from(0);
    let is_leading = |word: &Word| windows::is_switch(&word.text) || word.text.is_empty() || word.text.contains(' ');
    let at = words.iter().take_while(|word| is_leading(word)).count();
    if words.get(at).is_some_and(|program| !program.text.contains("://")) {
        effects.runs(Nested { dialect: Dialect::Cmd, ..Nested::words(&words[at..]) });
    }
}

fn for_files(args: &Args, effects: &mut Effects) {
    let folder = args.value("-p").map_or(".", |folder| &folder.text);
    let depth = if args.has("-s") { "/**" } else { "" };
    let files = format!("{folder}{depth}/{}", args.value("-m").map_or("*", |mask| &mask.text));
    for line in args.values("-c") {
        if !effects.budget.spend(files.len().saturating_mul(line.text.matches('@').count())) {
            return;
        }
        let each = |word: &str| if word.contains('@') { files.clone() } else { word.to_owned() };
        effects.runs(in_cmd(Word::literal(line.text.split(' ').map(each).collect::<Vec<_>>().join(" "))));
    }
}
