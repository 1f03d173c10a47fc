//! System package managers and version managers.

use super::prelude::*;
use crate::classify::tasks;

#[rustfmt::skip]
pub const TOOLS: &[Tool] = &[
    tool("apt apt-get aptitude dnf yum microdnf zypper apk brew port snap flatpak choco winget scoop pkg", &[
        destructive("remove|purge|erase \\*", "removes every package from the system", "apt purge '*'"),
        deploy("push", PUBLISHES, "choco push a.nupkg"),
        install("install|reinstall|add|in|upgrade|dist-upgrade|full-upgrade|update|remove|uninstall|purge|autoremove|del|erase|build-dep|tap|bundle"),
        read("list|show|info|policy|depends|deps|--prefix|leaves"),
        read("--prefix"),
        network("search|outdated|download"),
    ]).values("-o -t -c"),
    tool("apt-cache dpkg-query", &[read("")]),
    tool("dpkg", &[
        install("-i|-r|-P|--install|--remove|--purge"),
        read("-l|-L|-s|-S|--list|--listfiles|--status|--search|--print-architecture"),
    ]),
    tool("rpm", &[
        read("-q|--query"),
        install("-i|-U|-e|--install|--upgrade|--erase"),
    ]),
    tool("pacman yay paru", &[
        read("-Q"),
        network("-S -s|-i"),
        install("-S|-R|-U"),
    ]),
    tool("nix-env", &[install("-i|-e|-u|--install|--uninstall")]),
    tool("nix", &[
        install("profile install|remove"),
        build("build|flake"),
        other("develop|shell -c|--command").then(nix_command),
    ]),
    tool("mise rtx", &[
        other("exec|x").then(after_separator),
        hook("run|r", tasks::each_by_name),
        install("install|i|use|upgrade"),
        read("ls|list|current|which"),
    ]),
    tool("asdf nvm fnm pyenv rbenv volta sdk corepack", &[
        wraps("exec"),
        install("install|uninstall|enable|prepare"),
        read("ls|list|current|versions|which"),
    ]),
    tool("cpan cpanm", &[install("")]),
];

fn after_separator(args: &Args, effects: &mut Effects) {
    effects.runs(Nested::words(args.after_separator()));
}

fn nix_command(args: &Args, effects: &mut Effects) {
    if let Some(option) = args.options.iter().find(|option| args.is_one_of(option, "-c --command")) {
        effects.runs(Nested::words(&args.command.words[option.at + 1..]));
    }
}
