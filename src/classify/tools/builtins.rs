//! The shell's own commands, and shells.

use super::prelude::*;
use crate::shell::{FRESH_TEMP_NAME, decode_escapes};

/// How much of `printf`'s output is worked out.
const MAX_PRINTED_BYTES: usize = 1 << 20;

#[rustfmt::skip]
pub const TOOLS: &[Tool] = &[
    tool(": true false test [ cd pushd popd dirs exit return break continue shift wait read getopts let
          set unset export declare typeset local readonly type times ulimit umask unalias caller", &[read("")]).no_options(),
    tool("mapfile readarray", &[read("")]).values("-C -c -d -n -O -s -u").runs("-C"),
    tool("jobs", &[
        wraps("-x"),
        read(""),
    ]).options_first(),
    tool("echo", &[read("").then(echo)]).no_options(),
    tool("printf", &[read("").then(printf)]).options_first().values("-v"),
    tool("pwd", &[read("").then(pwd)]),
    tool("mktemp", &[other("").then(mktemp)]).values("-p --suffix"),
    tool("history", &[
        destructive("-c", "erases the shell's history", "history -c"),
        other("-w|-a|-d"),
        read(""),
    ]),
    tool("shopt", &[
        hook("expand_aliases -s", |_, effects| effects.is_opaque("lets aliases rename commands")),
        read(""),
    ]),
    tool("hash", &[
        other("-p"),
        read(""),
    ]),
    tool("alias", &[
        read("$"),
        other(""),
    ]),
    tool("eval", &[hook("", eval)]).no_options(),
    tool("trap", &[
        read("-l|-p"),
        hook("", trap),
    ]).options_first(),
    tool("source .", &[hook("", source)]).no_options(),
    tool("command", &[
        read("-v|-V"),
        hook("", builtin),
    ]).options_first(),
    tool("builtin", &[hook("", builtin)]).options_first(),
    tool("sh bash zsh dash ksh ash mksh fish csh tcsh", &[hook("", shell)])
        .options_first().values("-o -O --rcfile --init-file"),
];

fn echo(args: &Args, effects: &mut Effects) {
    let is_option = |word: &&Word| {
        word.text.strip_prefix('-').is_some_and(|rest| !rest.is_empty() && rest.chars().all(|c| "neE".contains(c)))
    };
    let options: Vec<_> = args.operands().take_while(is_option).collect();
    let line = match args.words_from(options.len()) {
        [word] if word.is_computed() => word.clone(),
        words if words.iter().all(Word::is_literal) => Word::joined(words),
        _ => return,
    };
    let decodes = line.is_literal() && options.iter().any(|option| option.text.contains('e'));
    effects.prints = Stream::text(if decodes { Word::literal(decode_escapes(&line.text)) } else { line });
}

fn printf(args: &Args, effects: &mut Effects) {
    let Some(format) = args.operand(0).filter(|_| args.operands().all(Word::is_literal)) else { return };
    let format = decode_escapes(&format.text);
    let mut values = args.operands().skip(1).peekable();
    let mut printed = String::new();
    loop {
        let mut pieces = format.split('%');
        printed += pieces.next().unwrap_or_default();
        for piece in pieces {
            let Some(rest) = piece.strip_prefix(['s', 'd']) else { return };
            printed += values.next().map_or("", |value| &value.text);
            printed += rest;
        }
        if printed.len() > MAX_PRINTED_BYTES {
            return;
        }
        if values.peek().is_none() || !format.contains('%') {
            return effects.prints = Stream::text(Word::literal(printed));
        }
    }
}

pub fn pwd(args: &Args, effects: &mut Effects) {
    if let [folder] = &*args.command.folders
        && let Some(path) = folder.path()
    {
        effects.prints = Stream::text(Word::literal(path.to_string_lossy()));
    }
}

fn mktemp(args: &Args, effects: &mut Effects) {
    let inherited = args.command.assignments.iter().chain(&args.command.exported).find(|(name, _)| name == "TMPDIR");
    let temp = effects.site.places.tmpdir.as_ref().map_or("/tmp".into(), |folder| folder.to_string_lossy());
    let mut path = match (args.value("-p --tmpdir"), args.operand(0), inherited) {
        (Some(folder), ..) => folder.clone(),
        (None, Some(template), _) if !args.has("-t --tmpdir") => template.clone(),
        (None, _, Some((_, folder))) => folder.clone(),
        _ => Word::literal(temp),
    };
    path.append(&Word::literal(format!("/{FRESH_TEMP_NAME}")));
    effects.prints = Stream::text(Word::like("", Origin::Computed, path.patterns()));
}

fn eval(args: &Args, effects: &mut Effects) {
    let words = args.operands().skip_while(|word| word.text == "--");
    effects.runs(Nested { shares_shell: true, ..Nested::script(Word::joined(words)) });
}

fn trap(args: &Args, effects: &mut Effects) {
    let Some(handler) = args.operand(0).filter(|handler| handler.text != "-") else { return };
    // `trap "rm -rf $dir" EXIT` holds a fresh temp folder, which the same variable still names.
    let holds_only_variables =
        handler.patterns().iter().all(|pattern| !pattern.contains('*')) && !handler.text.contains("$(");
    let handler = if holds_only_variables { Word::literal(&handler.text) } else { handler.clone() };
    effects.runs(Nested { sees_variables: true, ..Nested::script(handler) });
}

fn builtin(args: &Args, effects: &mut Effects) {
    effects.runs(Nested { shares_shell: true, ..Nested::words(args.words_from(0)) });
}

fn source(args: &Args, effects: &mut Effects) {
    match args.operand(0) {
        Some(file) => script_file(args, file, effects),
        None => effects.is(Category::Unknown),
    }
}

fn shell(args: &Args, effects: &mut Effects) {
    // `+e` and `+o name` are options too, and the real ones may follow them.
    let is_option = |word: &Word| word.text.len() > 1 && word.text.starts_with(['+', '-']);
    let words = args.words_from(0);
    let takes_value = |at: usize| at > 0 && is_option(&words[at - 1]) && words[at - 1].text.ends_with(['o', 'O']);
    let (options, words) =
        words.split_at((0..words.len()).take_while(|&at| is_option(&words[at]) || takes_value(at)).count());
    let has_command =
        args.has("-c --command") || options.iter().any(|option| is_option(option) && option.text.contains('c'));
    match words.split_first() {
        _ if args.has("-n") => effects.is(Category::Build),
        Some((code, rest)) if has_command => {
            let arguments = rest.get(1..).unwrap_or_default().to_vec();
            let assignments = rest.first().map(|name| ("0".to_owned(), name.clone())).into_iter().collect();
            effects.runs(Nested { arguments: Some(arguments), assignments, ..Nested::script(code.clone()) });
        }
        Some((file, _)) if !args.has("-s") && file.text != "-" => {
            script_arguments(args, options.len(), effects);
            script_file(args, file, effects);
        }
        _ => effects.runs_input(&args.command.input, Nested::script),
    }
}

fn script_file(args: &Args, file: &Word, effects: &mut Effects) {
    if file.text.starts_with("<(") {
        effects.is_opaque("runs code that another command prints");
    } else if matches!(&*file.text, "/dev/stdin" | "/dev/fd/0") {
        effects.runs_input(&args.command.input, Nested::script);
    } else {
        effects.is(Category::Unknown);
        effects.reads(file);
        effects.runs_input(&effects.content(args.command, file), Nested::script);
    }
}
