//! Programs whose job is to run another one.

use std::rc::Rc;

use super::prelude::*;
use crate::classify::table;

#[rustfmt::skip]
pub const TOOLS: &[Tool] = &[
    tool("sudo doas run0 pkexec", &[
        other("-l|-v|-k|-K $"),
        other("-l|--list"),
        other("-e|--edit").then(writes_operands),
        hook("", sudo),
    ])
        .options_first().values("-u -g -p -C -D -R -T -U -r -t --user --group --prompt --chdir --host"),
    tool("su runuser", &[
        hook("-u", runs_operands),
        hook("-c|--command", |_, _| {}),
        hook("", shell_on_input),
    ])
        .values("-c --command -s --shell -g -G -u").runs("-c --command"),
    tool("env", &[hook("", env)]).options_first().abbreviates().values("-u -C -S -P --unset --chdir --split-string"),
    tool("cross-env", &[hook("", env)]).options_first(),
    tool("cross-env-shell", &[hook("", runs_line)]).options_first(),
    tool("time", &[hook("", time)]).options_first().values("-f -o --format --output").writes("-o --output"),
    tool("timeout gtimeout", &[wraps("").wrapping_after(1)]).options_first().values("-s -k --signal --kill-after"),
    tool("nice ionice", &[wraps("")]).options_first().values("-n -c -p --adjustment --class --classdata"),
    tool("nohup setsid unbuffer chronic busybox toybox eatmydata fakeroot catchsegv noglob nocorrect winpty torsocks
          proxychains proxychains4 ifne caffeinate nocache linux32 linux64 prlimit", &[wraps("")]).options_first().values("-t -w"),
    tool("exec", &[wraps("")]).options_first().values("-a"),
    tool("stdbuf", &[wraps("")]).options_first().values("-i -o -e --input --output --error"),
    tool("taskset chrt", &[
        other("-p"),
        wraps("").wrapping_after(1),
    ]).options_first(),
    tool("gosu su-exec setarch faketime", &[wraps("").wrapping_after(1)]).options_first(),
    tool("chroot", &[other("").wrapping_after(1).then(chroot)]).options_first(),
    tool("flock", &[
        other("-c|--command").wrapping_after(1),
        other("").wrapping_after(1),
    ])
        .values("-w -E -c --timeout --command").runs("-c --command"),
    tool("strace ltrace valgrind heaptrack xvfb-run unshare nsenter systemd-run systemd-inhibit dbus-run-session setpriv numactl
          firejail sshpass", &[other("").wrapping_after(0)])
        .options_first().values("-o -e -p -s -E -P -u -t --unit --property --target --server-args"),
    tool("dotenv env-cmd", &[
        other("run").wrapping_after(0),
        other("").wrapping_after(0),
    ]).values("-e -f -v -c --file"),
    tool("dotenvx doppler op infisical", &[other("run").wrapping_after(0)])
        .values("-f -e -p -c --env --env-file --project --config --command").runs("--command"),
    tool("aws-vault chamber direnv", &[other("exec").wrapping_after(1)]),
    tool("nix-shell", &[other("")]).values("--run --command -p").runs("--run --command"),
    tool("script", &[other("").wrapping_after(1)]).values("-c -T -O -I -B --command").runs("-c --command"),
    tool("watch", &[
        wraps("-x|--exec"),
        hook("", runs_line),
    ]).options_first().values("-n --interval -q --equexit"),
    tool("entr watchexec", &[other("").then(runs_line)]).options_first().values("-e -w -i --exts --watch --ignore"),
    tool("hyperfine concurrently", &[other("").then(runs_each)])
        .values("-w -r -m -M -p -s -c -n -L -P --warmup --runs --prepare --setup --cleanup --names --prefix-colors --export-json")
        .runs("--prepare --setup --cleanup"),
    tool("xargs gxargs", &[hook("", xargs)]).options_first().abbreviates().attached("-i -l -e")
        .values("-a -d -E -I -J -L -n -P -R -s --arg-file --delimiter --max-args --max-procs --max-chars").reads("-a --arg-file"),
    tool("parallel", &[other("").then(parallel)]).options_first()
        .values("-j -n -N -L -a -P -S -I -d --jobs --colsep --joblog --results --timeout --halt --delay"),
    tool("tmux", &[
        destructive("kill-server !-L|-S", "ends every tmux session, whoever started it", "tmux kill-server"),
        read("ls|list-*|capture-pane|has-session|has $"),
        other("new|new-session|new-window|neww|split-window|splitw|run-shell|run").wrapping_after(0).then(runs_line),
        other("send-keys|send").then(send_keys),
    ]).values("-L -S -f -s -t -n -c -x -y -e -F"),
    tool("screen", &[
        read("-ls"),
        other("-X"),
        other("").wrapping_after(0),
    ]).options_first().values("-S -c -t -p"),
    tool("at batch", &[hook("", shell_on_input)]),
    tool("wsl", &[
        destructive("--unregister", "deletes a Linux distribution with all its files", "wsl --unregister Ubuntu"),
        other("-l|--list|--status|--shutdown|--terminate|--install|--update"),
        hook("", wsl),
    ]).options_first().values("-d -u --distribution --user --cd"),
];

fn runs_operands(args: &Args, effects: &mut Effects) {
    effects.runs(Nested::words(args.words_from(0)));
}

/// Joins the operands with blanks and hands them to a shell.
fn runs_line(args: &Args, effects: &mut Effects) {
    effects.runs(Nested::script(Word::joined(args.words_from(0))));
}

fn runs_each(args: &Args, effects: &mut Effects) {
    for line in args.operands() {
        let script = ["npm:", "pnpm:", "yarn:"].iter().find_map(|manager| line.text.strip_prefix(manager));
        effects.runs(Nested::script(script.map_or(line.clone(), |name| Word::literal(format!("npm run {name}")))));
    }
}

fn shell_on_input(args: &Args, effects: &mut Effects) {
    effects.runs_input(&args.command.input, Nested::script);
}

/// Runs `words`, of which the first ones may be `NAME=value`.
pub fn with_assignments(words: &[Word]) -> Nested {
    let name = |word: &Word| {
        let (name, _) = word.text.split_once('=')?;
        name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_').then(|| name.to_owned())
    };
    let assignments = words.iter().map_while(|word| name(word).map(|name| (word.after(name.len() + 1), name)));
    let assignments: Vec<_> = assignments.map(|(value, name)| (name, value)).collect();
    let nested = Nested::words(&words[assignments.len()..]);
    Nested { assignments, ..nested }
}

fn sudo(args: &Args, effects: &mut Effects) {
    in_folder(args, "-D --chdir", effects);
    match args.words_from(0) {
        [] => shell_on_input(args, effects),
        [line] if args.has("-s -i --shell --login") => effects.runs(Nested::script(line.clone())),
        words => effects.runs(with_assignments(words)),
    }
}

fn env(args: &Args, effects: &mut Effects) {
    in_folder(args, "-C --chdir", effects);
    let words = args.words_from(usize::from(args.text(0) == "-"));
    match args.value("-S --split-string") {
        Some(line) => effects.runs(Nested::script(Word::joined(std::iter::once(line).chain(words)))),
        None => effects.runs(with_assignments(words)),
    }
}

fn time(args: &Args, effects: &mut Effects) {
    effects.runs(Nested { shares_shell: true, ..with_assignments(args.words_from(0)) });
}

fn chroot(args: &Args, effects: &mut Effects) {
    effects.runs(Nested { host: Some(format!("chroot {}", args.text(0))), ..Nested::words(args.words_from(1)) });
}

fn wsl(args: &Args, effects: &mut Effects) {
    in_folder(args, "--cd", effects);
    match args.words_from(0) {
        [] => shell_on_input(args, effects),
        [line] if !args.has("-e --exec") => effects.runs(Nested::script(line.clone())),
        words => effects.runs(Nested::words(words)),
    }
}

fn xargs(args: &Args, effects: &mut Effects) {
    let items = if args.has("-a --arg-file") { Word::supplied(Vec::new()) } else { args.command.input.items() };
    let placeholder = args.value("-I -J -i --replace").map(|word| word.text.as_str());
    let placeholder = placeholder.or(args.has("-i --replace").then_some("{}"));
    let mut words = args.words_from(0).to_vec();
    if words.is_empty() {
        return effects.is(Category::SafeRead);
    }
    words.extend(placeholder.is_none().then(|| items.clone()));
    let placeholder = placeholder.map(|placeholder| Rc::new((placeholder.to_owned(), items)));
    effects.runs(Nested { placeholder, input: Some(Stream::Nothing), ..Nested::words(words) });
}

fn parallel(args: &Args, effects: &mut Effects) {
    let mut groups = args.words_from(0).split(|word| word.text.starts_with(":::"));
    let template = groups.next().unwrap_or_default();
    let listed: Vec<&Word> = groups.flatten().collect();
    if template.is_empty() {
        listed.iter().for_each(|line| effects.runs(Nested::script(Word::clone(line))));
        return if listed.is_empty() {
            shell_on_input(args, effects)
        };
    }
    let patterns = listed.iter().flat_map(|word| word.patterns()).collect();
    let items = if listed.is_empty() { args.command.input.items() } else { Word::supplied(patterns) };
    let mut line = Word::joined(template);
    for variant in ["{.}", "{/}", "{//}", "{/.}", "{1}", "{2}"] {
        line.text = line.text.replace(variant, "{}");
    }
    if !line.text.contains("{}") {
        line.append(&Word::literal(" {}"));
    }
    let placeholder = Some(Rc::new(("{}".to_owned(), items)));
    effects.runs(Nested { placeholder, input: Some(Stream::Nothing), ..Nested::script(line) });
}

/// Keys that end with Enter may be a command for a shell. They may also be prose, so only a known program counts.
fn send_keys(args: &Args, effects: &mut Effects) {
    let Some(line) = args.operand(0).filter(|_| args.operands().any(|key| matches!(&*key.text, "Enter" | "C-m")))
    else {
        return;
    };
    if line.is_literal() && table::find(line.text.split(' ').next().unwrap_or_default()).is_some() {
        effects.runs(Nested::script(line.clone()));
    }
}
