//! System package managers and version managers.

use super::prelude::*;
use crate::classify::tasks;

#[rustfmt::skip]
pub const TOOLS: &[Tool] = &[
    tool("apt apt-get aptitude dnf yum microdnf zypper apk brew port snap flatpak choco winget scoop pkg", &[
        install("remove|rm|purge|erase|uninstall|autoremove|autopurge|del").then(removes),
        deploy("push", PUBLISHES, "choco push a.nupkg"),
        install("install|reinstall|add|in|upgrade|dist-upgrade|full-upgrade|update|remove|uninstall|purge|autoremove|del|erase|build-dep|tap|bundle"),
        read("list|show|info|policy|depends|deps|--prefix|leaves"),
        read("--prefix"),
        network("search|outdated|download"),
    ]).values("-o -t -c").dry_run("-s --simulate --assumeno"),
    tool("apt-cache dpkg-query", &[
        other("gencaches"),
        read(""),
    ]),
    tool("dpkg", &[
        install("-r|-P|--remove|--purge").then(removes),
        install("-i|--install"),
        read("-l|-L|-s|-S|--list|--listfiles|--status|--search|--print-architecture"),
    ]),
    tool("rpm", &[
        read("-q|--query !--pipe"),
        install("-e|--erase").then(removes),
        install("-i|-U|--install|--upgrade"),
    ]),
    tool("pacman yay paru", &[
        read("-Q"),
        network("-S -s|-i"),
        install("-R").then(removes),
        install("-S|-U"),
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

/// Packages that the machine cannot do without.
const VITAL: &[&str] =
    &["libc6", "glibc", "systemd", "coreutils", "bash", "sudo", "apt", "dpkg", "python3", "openssh-server"];

fn removes(args: &Args, effects: &mut Effects) {
    let is_many = |name: &&Word| {
        name.origin == Origin::Supplied || name.text.contains(['*', '?', '^', '[']) || name.text.starts_with('~')
    };
    if effects.dry_run {
        return;
    }
    if let Some(name) = args.operands().find(is_many) {
        effects.does(
            Category::Destructive,
            format!("removes every package that {} fits, and all that need them", name.text),
        );
    } else if let Some(name) = args.operands().find(|name| VITAL.contains(&&*name.text) && args.program != "brew") {
        effects.does(Category::Destructive, format!("removes {}, which the system needs", name.text));
    }
}

fn after_separator(args: &Args, effects: &mut Effects) {
    effects.runs(Nested::words(args.after_separator()));
}

fn nix_command(args: &Args, effects: &mut Effects) {
    if let Some(option) = args.options.iter().find(|option| args.is_one_of(option, "-c --command")) {
        effects.runs(Nested::words(&args.command.words[option.at + 1..]));
    }
}
