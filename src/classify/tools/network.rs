//! Programs that talk to other hosts.

use super::files::writes_into;
use super::prelude::*;
use crate::classify::http::is_loopback;
use crate::classify::identity::option_word;
use crate::classify::leak;

#[rustfmt::skip]
pub const TOOLS: &[Tool] = &[
    tool("nc ncat netcat socat telnet websocat mail mailx sendmail mutt", &[network("").then(sends_input)]),
    tool("aria2c ftp lftp sftp ping ping6 dig nslookup host traceroute tracepath mtr whois nmap ab wrk hey lynx w3m ssh-keyscan
          ssh-copy-id mosh ngrok", &[network("")]),
    tool("ssh autossh", &[network("").wrapping_after(1).then(ssh)])
        .values("-b -c -D -E -e -F -I -i -J -L -l -m -O -o -p -Q -R -S -W -w -B"),
    tool("scp", &[hook("", transfer)]).values("-c -F -i -J -l -o -P -S"),
    tool("rsync", &[hook("", rsync)]).dry_run("-n --list-only").cosmetic("-v -z -h -P --progress")
        .values("-e -f -T -B --rsh --exclude --include --filter --exclude-from --files-from --rsync-path --chmod --chown \
                 --include-from --log-file --bwlimit --timeout --port --info --link-dest --backup-dir --max-size --password-file"),
    tool("rclone", &[
        destructive("delete|deletefile|purge|sync|cleanup|rmdirs", "deletes files in a remote store", "rclone purge remote:a"),
        network("copy|copyto|move|moveto").then(transfer),
        network(""),
    ]).dry_run("-n"),
];

fn sends_input(args: &Args, effects: &mut Effects) {
    if !args.operands().any(|host| is_loopback(&host.text)) || args.program.contains("mail") {
        leak::sends_input(args.command, effects);
    }
}

fn ssh(args: &Args, effects: &mut Effects) {
    let routing = args.options.iter().filter(|option| args.is_one_of(option, "-l -p -J -F -o"));
    let routing = routing.map(|option| option_word(option).text);
    let host = std::iter::once(args.text(0).to_owned()).chain(routing).collect::<Vec<_>>().join(" ");
    let remote = |code| Nested { host: Some(host), ..Nested::script(code) };
    leak::sends_input(args.command, effects);
    match args.words_from(1) {
        [] if matches!(args.command.input, Stream::Nothing | Stream::File(_)) => {}
        [] => effects.runs_input(&args.command.input, remote),
        words => effects.runs(remote(Word::joined(words))),
    }
}

fn is_remote(word: &Word) -> bool {
    word.text.split('/').next().is_some_and(|first| first.contains(':'))
}

fn transfer(args: &Args, effects: &mut Effects) {
    let operands: Vec<&Word> = args.operands().collect();
    effects.is(if operands.iter().any(|word| is_remote(word)) { Category::Network } else { Category::Unknown });
    let Some((target, sources)) = operands.split_last().filter(|_| !effects.dry_run) else { return };
    sources.iter().filter(|source| !is_remote(source)).for_each(|source| effects.reads(source));
    if args.last_operands().any(|target| is_remote(target) && !is_loopback(&target.text)) {
        let local = sources.iter().filter(|source| !is_remote(source)).take_while(|_| effects.budget.remains());
        local.for_each(|source| leak::sends_file(args.command, source, effects));
    } else if !is_remote(target) {
        writes_into(args, sources, target, sources.len() > 1, effects);
    }
}

fn rsync(args: &Args, effects: &mut Effects) {
    transfer(args, effects);
    if effects.dry_run {
        return;
    }
    let deletes = args.options.iter().any(|option| option.name == "del" || option.name.starts_with("delete"));
    for target in args.last_operands().filter(|_| deletes) {
        if is_remote(target) {
            effects.does(Category::Destructive, format!("deletes whatever in {} the source lacks", target.text));
        } else {
            effects.deletes(target, true);
        }
    }
    if args.has("--remove-source-files") {
        args.operands().rev().skip(1).for_each(|source| effects.deletes(source, true));
    }
}
