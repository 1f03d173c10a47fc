//! The commands of cmd, and the programs that come with Windows.
//!
//! A name that starts with `cmd:` means this only to cmd or PowerShell. A switch such as `/s` is written `-s` here.

use super::files::writes_into;
use super::prelude::*;
use super::system::{ERASES_DISK, FLUSHES_FIREWALL, STOPS_MACHINE};

const DELETES_SETUP: &str = "deletes a part of the system's set-up";

#[rustfmt::skip]
pub const TOOLS: &[Tool] = &[
    tool("cmd:dir cmd:cd cmd:chdir cmd:ver cmd:vol cmd:cls cmd:title cmd:pause cmd:setlocal cmd:endlocal cmd:echo. chcp
          cmd:goto tasklist systeminfo driverquery getmac quser", &[read("")]).no_options(),
    tool("cmd:type", &[read("").then(|args, effects| each(args, Access::Show, effects))]).slashes(),
    tool("cmd:fc comp", &[read("").then(|args, effects| each(args, Access::Read, effects))]).slashes(),
    tool("findstr", &[read("").then(finds)]).slashes(),
    tool("cmd:rd cmd:rmdir", &[
        hook("-s", |args, effects| each(args, Access::DeleteTree, effects)),
        other(""),
    ]).slashes(),
    tool("cmd:del cmd:erase", &[hook("", deletes)]).slashes(),
    tool("cmd:copy cmd:move cmd:ren cmd:rename xcopy", &[
        other("-l"),
        other("").then(copies),
    ]).slashes(),
    tool("robocopy", &[
        other("-l"),
        other("").then(robocopy),
    ]).slashes(),
    tool("cmd:md cmd:mklink setx", &[other("")]).slashes(),
    tool("attrib", &[
        read("$"),
        other("").then(|args, effects| each(args, Access::Alter, effects)),
    ]).slashes(),
    tool("icacls cacls takeown", &[other("").then(changes_access)]).slashes().values("-f"),
    tool("sdelete sdelete64", &[hook("", |args, effects| each(args, Access::Wipe, effects))]).slashes().values("-p"),
    tool("cipher", &[
        destructive("-w", "makes deleted files unrecoverable", "cipher /w:C:"),
    ]).slashes(),
    tool("format format.com", &[
        destructive("*:|*:/|*:\\\\", ERASES_DISK, "format D:"),
    ]).slashes(),
    tool("diskpart", &[
        destructive("", "can erase or repartition a disk", "diskpart /s a.txt"),
    ]).slashes(),
    tool("fsutil", &[
        destructive("file setzerodata|seteof", "overwrites a file's content", "fsutil file seteof a.db 0"),
        destructive("usn deletejournal", DELETES_SETUP, "fsutil usn deletejournal C:"),
    ]).slashes(),
    tool("vssadmin wbadmin", &[
        destructive("delete|resize", "deletes backups", "vssadmin delete shadows /all"),
        read("list|get"),
    ]).slashes(),
    tool("bcdedit", &[
        destructive("-delete|-deletevalue|-set|-import", "changes how the machine starts", "bcdedit /delete a"),
        read("-enum"),
    ]).slashes(),
    tool("manage-bde", &[
        destructive("-off|-delete|-wipefreespace", "changes a disk's encryption", "manage-bde -off C:"),
        read("-status"),
    ]).slashes(),
    tool("reg", &[
        destructive("delete", "deletes from the registry", "reg delete HKCU/Shop"),
        destructive("restore|import", "overwrites a part of the registry", "reg import a.reg"),
        read("query|compare"),
    ]).slashes().values("-v -t -d"),
    tool("sc", &[
        destructive("delete", DELETES_SETUP, "sc.exe delete shop"),
        read("query|queryex|qc"),
    ]).slashes(),
    tool("schtasks", &[
        destructive("-delete", DELETES_SETUP, "schtasks /delete /tn backup"),
        read("-query"),
    ]).slashes(),
    tool("net", &[
        destructive("user|localgroup|group * $ -delete|-del", "deletes an account", "net user dev /delete"),
        destructive("share -delete", DELETES_SETUP, "net share docs /delete"),
        read("user|share|use|start $"),
    ]).slashes(),
    tool("netsh", &[
        destructive("advfirewall reset", FLUSHES_FIREWALL, "netsh advfirewall reset"),
        destructive("advfirewall set .. off", FLUSHES_FIREWALL, "netsh advfirewall set allprofiles state off"),
        read(".. show"),
    ]).slashes(),
    tool("wevtutil", &[
        destructive("cl|clear-log", "deletes system logs", "wevtutil cl System"),
        read("qe|el|gl"),
    ]).slashes(),
    tool("wmic", &[
        other("process .. delete"),
        destructive(".. delete", DELETES_SETUP, "wmic shadowcopy delete"),
        other(".. call|set|create"),
        read(".. get|list"),
    ]).slashes(),
    tool("logoff", &[
        destructive("", STOPS_MACHINE, "logoff"),
    ]).slashes(),
    tool("ipconfig", &[
        other("-release|-renew|-flushdns|-registerdns|-release6|-renew6"),
        read(""),
    ]).slashes(),
    tool("tracert pathping bitsadmin", &[network("")]).slashes(),
    tool("certutil", &[
        network("-urlcache"),
        read("-hashfile").then(|args, effects| args.operands().take(1).for_each(|file| effects.reads(file))),
    ]).slashes(),
    tool("msiexec", &[install("")]).slashes(),
    tool("dism", &[install("-enable-feature|-disable-feature|-add-capability|-remove-capability|-add-package|-remove-package")]).slashes(),
    tool("vcpkg", &[
        install("install|remove|upgrade"),
        read("list"),
    ]),
    tool("msbuild devenv vstest.console cl csc nmake", &[build("")]).no_options(),
    tool("msdeploy", &[
        deploy("!-whatif", "changes a live site", "msdeploy -verb:sync"),
    ]).slashes(),
    tool("sqlpackage", &[
        database("-action=publish|-a=publish|-action=import|-a=import", MIGRATES, "sqlpackage /Action:Publish"),
    ]).slashes(),
];

/// These programs expand wildcards themselves. cmd also ends an argument at a comma.
fn files(args: &Args, effects: &Effects) -> Vec<Word> {
    let split = |word: &Word| match word.is_literal() && word.text.contains([',', ';']) {
        true => word.text.split([',', ';']).map(Word::literal).collect(),
        false => vec![word.clone()],
    };
    let files = args.operands().filter(|file| !file.text.eq_ignore_ascii_case("nul")).flat_map(split);
    files.map(|file| effects.windows_pattern(&file)).collect()
}

fn each(args: &Args, access: Access, effects: &mut Effects) {
    files(args, effects).iter().for_each(|file| effects.touches(access, file));
}

/// With `/s`, the last part of `file` is looked for in every folder under the rest.
fn at_any_depth(file: &Word) -> Word {
    let deep = |pattern: &String| {
        pattern.rsplit_once('/').map_or(format!("**/{pattern}"), |(folder, name)| format!("{folder}/**/{name}"))
    };
    Word::like(&file.text, Origin::Supplied, file.patterns().iter().map(deep).collect())
}

fn finds(args: &Args, effects: &mut Effects) {
    args.values("-f -g").for_each(|file| effects.reads(file));
    for file in args.operands().skip(usize::from(!args.has("-c -g"))) {
        let file = effects.windows_pattern(file);
        effects.reads(&if args.has("-s") { at_any_depth(&file) } else { file });
    }
}

/// `del folder` deletes the files in it.
fn deletes(args: &Args, effects: &mut Effects) {
    if args.positions.is_empty() {
        effects.is(Category::Unknown);
    }
    for file in files(args, effects).into_iter().take_while(|_| effects.budget.remains()) {
        let is_folder =
            file.spots(&args.command.folders).iter().any(|spot| spot.path().is_some_and(|path| path.is_dir()));
        let has_ending = file.text.rsplit('/').next().is_some_and(|name| name.contains(['.', '*']));
        match args.has("-s") {
            true if has_ending && !is_folder => effects.deletes(&at_any_depth(&file), false),
            recurses => effects.deletes(&file, recurses || is_folder),
        }
    }
}

fn copies(args: &Args, effects: &mut Effects) {
    let files = files(args, effects);
    match &files[..] {
        [target] if args.text(0).eq_ignore_ascii_case("nul") => effects.touches(Access::Wipe, target),
        [source, rest @ ..] => {
            effects.touches(if args.program.ends_with("copy") { Access::Read } else { Access::Alter }, source);
            rest.last().into_iter().for_each(|target| writes_into(args, &[source], target, false, effects));
        }
        [] => {}
    }
}

fn robocopy(args: &Args, effects: &mut Effects) {
    let [source, target, names @ ..] = &files(args, effects)[..] else { return };
    // What follows `/XF` or `/XD` is left out.
    let first_option = args.options.first().map_or(usize::MAX, |option| option.at);
    let named = names
        .iter()
        .zip(args.positions.iter().skip(2))
        .take_while(|_| effects.budget.remains())
        .filter(|(_, at)| **at < first_option);
    named.for_each(|(name, _)| effects.reads(&super::items::joined([source, name])));
    effects.reads(source);
    effects.writes(target);
    if args.has("-mir -purge") {
        effects.deletes(target, true);
    }
    if args.has("-mov -move") {
        effects.touches(Access::Alter, source);
    }
}

fn changes_access(args: &Args, effects: &mut Effects) {
    let access = if args.has("-t -r") { Access::AlterTree } else { Access::Alter };
    if let Some(file) = args.value("-f").or(args.operand(0)).filter(|_| !args.options.is_empty()) {
        effects.touches(access, &effects.windows_pattern(file));
    }
}
