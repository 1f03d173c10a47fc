//! Programs that talk to other hosts.

use super::files::writes_into;
use super::prelude::*;
use crate::classify::identity::option_word;

#[rustfmt::skip]
pub const TOOLS: &[Tool] = &[
    tool("curl", &[network("").then(curl)]).reads("-T --upload-file -K --config").writes("-o --output -D --dump-header -c --cookie-jar")
        .values("-o -d -F -H -X -u -T -K -A -b -c -e -m -w -x -D -r --output --data --data-binary --data-raw --data-urlencode --json \
                 --form --header --request --user --upload-file --config --dump-header --cookie --cookie-jar --write-out --url"),
    tool("wget", &[network("")]).reads("--post-file --body-file -i").writes("-O --output-document -o")
        .values("-O -o -P -i -U -T -t --output-document --post-file --body-file --header"),
    tool("http https xh aria2c nc ncat netcat socat telnet ftp lftp sftp ping ping6 dig nslookup host traceroute tracepath mtr whois
          nmap grpcurl websocat ab wrk hey lynx w3m ssh-keyscan ssh-copy-id mosh ngrok", &[network("")]),
    tool("ssh autossh", &[network("").wrapping_after(1).then(ssh)])
        .values("-b -c -D -E -e -F -I -i -J -L -l -m -O -o -p -Q -R -S -W -w -B"),
    tool("scp", &[hook("", transfer)]).values("-c -F -i -J -l -o -P -S"),
    tool("rsync", &[hook("", rsync)]).dry_run("-n --list-only").cosmetic("-v -z -h -P --progress")
        .values("-e -f -T -B --rsh --exclude --include --filter --exclude-from --files-from --rsync-path --chmod --chown"),
    tool("rclone", &[
        destructive("delete|deletefile|purge|sync|cleanup|rmdirs", "deletes files in a remote store", "rclone purge remote:a"),
        network(""),
    ]).dry_run("-n"),
];

fn curl(args: &Args, effects: &mut Effects) {
    for body in args.values("-d -F -H --data --data-binary --data-urlencode --json --form --header") {
        let file = body.text.find(['@', '<']).filter(|&at| at == 0 || body.text[..at].ends_with('='));
        file.into_iter().for_each(|at| effects.reads(&body.after(at + 1)));
    }
    for url in args.operands().filter(|url| url.text.starts_with("file://")) {
        effects.reads(&url.after("file://".len()));
    }
}

fn ssh(args: &Args, effects: &mut Effects) {
    let routing = args.options.iter().filter(|option| args.is_one_of(option, "-l -p -J -F -o"));
    let routing = routing.map(|option| option_word(option).text);
    let host = std::iter::once(args.text(0).to_owned()).chain(routing).collect::<Vec<_>>().join(" ");
    let remote = |code| Nested { host: Some(host), ..Nested::script(code) };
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
    if !is_remote(target) {
        writes_into(args, sources, target, sources.len() > 1, effects);
    }
}

fn rsync(args: &Args, effects: &mut Effects) {
    transfer(args, effects);
    let Some(target) = args.operands().next_back().filter(|_| !effects.dry_run) else { return };
    if args.options.iter().any(|option| option.name == "del" || option.name.starts_with("delete")) {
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
