//! Ending processes and stopping services.

use super::prelude::*;
use crate::classify::{Finding, program_name, table};
use crate::shell::Command;

/// Names that many unrelated processes share, Pi's own among them.
#[rustfmt::skip]
const BROAD_NAMES: &[&str] = &[
    "pi", "pi-coding-agent", "node", "nodejs", "bun", "deno", "npm", "npx", "pnpm", "yarn", "python", "pythonw", "py", "ruby", "java",
    "javaw", "php", "perl", "dotnet", "go", "cargo", "beam.smp", "sh", "bash", "zsh", "fish", "pwsh", "powershell", "cmd", "conhost", "ssh",
    "sshd", "tmux", "screen", "terminal", "iterm", "windowsterminal", "code", "cursor", "electron", "chrome", "google chrome", "chromium",
    "firefox", "safari", "msedge", "docker", "dockerd", "containerd", "postgres", "mysqld", "mongod", "systemd", "launchd", "xorg",
    "gnome-shell", "windowserver", "loginwindow", "lsass", "csrss", "winlogon", "wininit", "svchost", "server", "dev", "run",
    "node_modules", "npm run", "npm exec",
];
const FINDERS: &[&str] = &["pgrep", "pidof", "ps", "get-process"];
/// Programs that name one process, or those that hold one port.
const NARROW_FINDERS: &[&str] =
    &["lsof", "fuser", "ss", "netstat", "cat", "jobs", "get-nettcpconnection", "get-content"];
const PGREP_VALUES: &str =
    "-u -U -g -G -P -s -t -F -d --euid --uid --user --parent --pgroup --session --terminal --pidfile --signal";
#[rustfmt::skip]
const SERVICE_MANAGERS: &[&str] = &[
    "systemctl", "service", "rc-service", "launchctl", "supervisorctl", "pm2", "sv", "monit", "brew", "snap", "docker", "podman",
    "docker-compose", "podman-compose", "nginx", "apachectl", "apache2ctl", "pg_ctl", "pg_ctlcluster", "caddy", "sc", "net",
];
const STOPPING: &[&str] =
    &["stop", "restart", "disable", "mask", "kill", "down", "rm", "delete", "unload", "bootout", "quit", "shutdown"];

#[rustfmt::skip]
pub const TOOLS: &[Tool] = &[
    tool("kill", &[
        read("-l"),
        hook("", kill),
    ]).single_dash().values("-s -n"),
    tool("killall5", &[
        destructive("", "kills every process", "killall5"),
    ]),
    tool("pkill killall", &[
        other("-0|-l|--list|-INFO"),
        destructive("-u|-U|--user $", "kills every process of a user", "pkill -u dev"),
        other("").then(by_name),
    ]).single_dash().values(PGREP_VALUES),
    tool("pgrep pidof", &[read("")]).values(PGREP_VALUES),
    tool("taskkill", &[other("").then(taskkill)]).slashes().values("-im -pid -fi"),
    tool("stop-process", &[other("").then(stop_process)]),
];

/// Whether `pattern`, a name or a regular expression, fits many unrelated processes.
fn is_broad(pattern: &str) -> bool {
    pattern.split('|').any(|choice| {
        let plain =
            choice.replace(".*", "").replace(['^', '$', '[', ']', '(', ')', '*', '\\'], "").to_ascii_lowercase();
        let name = if plain.contains("bin/") { plain.rsplit('/').next().unwrap_or_default() } else { plain.trim() };
        let name = name.trim_end_matches(".exe").trim_end_matches(|it: char| it.is_ascii_digit() || it == '.');
        let is_number = plain.starts_with(|it: char| it.is_ascii_digit());
        BROAD_NAMES.contains(&name) || (!is_number && plain.trim().len() < 3)
    })
}

/// A container's processes are its own.
fn kills_broadly(args: &Args, name: &str, effects: &mut Effects) {
    if args.command.host.is_none() || args.command.is_on_another_machine() {
        effects.does(Category::Destructive, format!("kills every process that {name} fits, whoever started it"));
    }
}

fn broad_among<'a>(mut names: impl Iterator<Item = &'a Word>) -> Option<&'a str> {
    names.find(|name| !name.is_computed() && is_broad(&name.text)).map(|name| &*name.text)
}

/// Whether `pkill` or `pgrep` keeps to the children, the group or the file of one process.
fn is_narrowed(args: &Args) -> bool {
    args.has("-P -g -s -F --parent --pgroup --session --pidfile")
}

fn by_name(args: &Args, effects: &mut Effects) {
    // To `killall`, a short name such as `dd` is a whole one.
    let is_pattern = |name: &&Word| {
        args.program == "pkill"
            || name.text.len() != 2
            || name.text.contains(['*', '.'])
            || BROAD_NAMES.contains(&&*name.text)
    };
    if args.has("-v --inverse") && args.program == "pkill" {
        kills_broadly(args, "anything else", effects);
    } else if let Some(name) = broad_among(args.operands().filter(is_pattern)).filter(|_| !is_narrowed(args)) {
        kills_broadly(args, name, effects);
    }
}

fn kills_pi(args: &Args, id: &str) -> bool {
    let id = id.trim_start_matches('-');
    args.command.host.is_none() && (matches!(id, "$PPID" | "${PPID}") || id.parse() == Ok(std::process::id()))
}

fn kill(args: &Args, effects: &mut Effects) {
    if args.has("-0 -s=0") {
        return effects.is(Category::SafeRead);
    }
    effects.is(Category::Unknown);
    // After the signal, -1 stands for every process.
    let ids = || args.operands().chain(args.command.words.iter().skip(2).filter(|word| word.text.starts_with('-')));
    let is_own_parent = |id: &Word| id.text.contains("ppid") && id.text.contains("$$") && !id.text.contains("--ppid");
    if ids().any(|id| matches!(&*id.text, "1" | "-1")) {
        effects.does(Category::Destructive, "kills every process, or the one that all depend on");
    } else if ids().any(|id| kills_pi(args, &id.text) || is_own_parent(id)) {
        effects.does(Category::Destructive, "kills Pi itself");
    } else if ids().any(|id| id.origin > Origin::Computed) {
        kills_what_was_found(args, effects);
    }
}

/// The ids come from the last search for processes, less whatever later commands of its pipeline take out.
fn kills_what_was_found(args: &Args, effects: &mut Effects) {
    let mut filters: Vec<&Finding> = Vec::new();
    for finding in effects.recent().take(12).filter(|finding| finding.command.is_piped) {
        let program = program_name(&finding.command);
        if NARROW_FINDERS.contains(&&*program) {
            return;
        } else if !FINDERS.contains(&&*program) {
            filters.push(finding);
            continue;
        }
        let finder = table::significant_args(&finding.command, &program);
        let mut names: Vec<String> = filters.into_iter().filter_map(kept_by).collect();
        match &*program {
            "ps" if finder.has("-p -s -g -t --pid --ppid --sid") => return,
            "ps" if !finder.has("-C") => {}
            _ if finder.has("-Id") || (program == "pgrep" && is_narrowed(&finder)) => return,
            _ => names.extend(
                finder.operands().next().map(|name| broad_among(finder.operands()).unwrap_or(&name.text).to_owned()),
            ),
        }
        if names.iter().all(|name| is_broad(name)) {
            kills_broadly(args, names.first().map_or("any name", String::as_str), effects);
        }
        return;
    }
}

/// The pattern of the lines that a filter keeps.
fn kept_by(filter: &Finding) -> Option<String> {
    let program = program_name(&filter.command);
    let args = table::significant_args(&filter.command, &program);
    match &*program {
        "grep" | "egrep" | "fgrep" | "rg" if !args.has("-v") => {
            args.value("-e").or(args.operand(0)).map(|it| it.text.clone())
        }
        "awk" => args.text(0).split(['/', '"']).nth(1).map(str::to_owned),
        "where-object" => {
            Some(args.options.iter().find_map(|it| it.value.as_ref()).map_or("a test", |it| &it.text).to_owned())
        }
        _ => None,
    }
}

fn taskkill(args: &Args, effects: &mut Effects) {
    if let Some(name) = broad_among(args.values("-im")).filter(|_| !args.has("-fi")) {
        kills_broadly(args, name, effects);
    } else if args.values("-pid").any(|id| kills_pi(args, &id.text)) {
        effects.does(Category::Destructive, "kills Pi itself");
    }
}

fn stop_process(args: &Args, effects: &mut Effects) {
    if let Some(name) = broad_among(args.values("-Name")) {
        kills_broadly(args, name, effects);
    } else if args.operands().any(|id| kills_pi(args, &id.text)) {
        effects.does(Category::Destructive, "kills Pi itself");
    } else if args.command.input != Stream::Nothing || args.operands().any(Word::is_computed) {
        kills_what_was_found(args, effects);
    }
}

/// Stopping a service here is part of everyday work. On another machine, others depend on it.
pub fn stops_a_service(command: &Command, program: &str, effects: &mut Effects) {
    let is_far = |word: &Word| word.text.contains("ssh://") || word.text.contains("tcp://");
    let is_elsewhere = command.is_on_another_machine()
        || match program {
            "systemctl" => {
                command.words.iter().any(|word| word.text.starts_with("-H") || word.text.starts_with("--host"))
            }
            "docker" | "docker-compose" => {
                command.words.iter().take(3).chain(command.variable("DOCKER_HOST")).any(is_far)
            }
            _ => false,
        };
    if !is_elsewhere || effects.categories.only_reads() {
        return;
    }
    let is_manager = SERVICE_MANAGERS.contains(&program) || command.words[0].text.starts_with("/etc/init.d/");
    let args = table::significant_args(command, program);
    let is_told_to =
        is_manager && effects.nested.is_empty() && args.operands().take(4).any(|verb| STOPPING.contains(&&*verb.text));
    let kills = matches!(program, "kill" | "pkill" | "killall") && !args.has("-0 -HUP -1 -USR1 -USR2");
    if is_told_to || kills || matches!(program, "stop-service" | "restart-service") {
        effects.does(Category::Deploy, "stops a service on another host");
    }
}
