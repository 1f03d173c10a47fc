//! PowerShell's cmdlets, apart from those for files. Names are in lower case, and aliases are resolved before this.

use std::rc::Rc;

use super::databases::runs_sql;
use super::prelude::*;
use super::system::{DELETES_VOLUME, ERASES_DISK, FLUSHES_FIREWALL, REPARTITIONS, STOPS_MACHINE};
use crate::classify::args::Opt;
use crate::classify::table;
use crate::shell::{FRESH_TEMP_NAME, SCRIPT_BLOCK, name_pattern};

/// How the nouns of the cmdlets for a cloud or a directory start.
const LIVE_SYSTEMS: &[&str] = &[
    "az",
    "mg",
    "ec2",
    "s3",
    "rds",
    "iam",
    "cfn",
    "lmfunction",
    "ddb",
    "gce",
    "gcs",
    "aduser",
    "adgroup",
    "adcomputer",
    "adobject",
    "adorg",
];

#[rustfmt::skip]
pub const TOOLS: &[Tool] = &[
    tool("test-path test-json test-modulemanifest set-location push-location pop-location cd.. measure-object measure-command
          group-object compare-object format-table format-list format-wide format-custom out-string out-host out-null out-default
          write-host write-error write-warning write-verbose write-debug write-information write-progress clear-host start-sleep
          convertto-json convertfrom-json convertto-csv convertfrom-csv convertto-xml convertto-html convertfrom-stringdata
          convertto-securestring join-string add-member new-timespan set-strictmode set-variable new-variable
          clear-variable remove-variable wait-job receive-job wait-process", &[read("")]),
    tool("using", &[read("namespace")]),
    tool("get-command", &[read("").then(|args, effects| effects.prints = Stream::of(args.operands().cloned().collect()))]),
    tool("get-help get-member get-alias get-variable get-module get-installedmodule get-installedpsresource get-package
          get-psrepository get-date get-host get-culture get-uiculture get-timezone get-uptime get-error get-history
          get-job get-service get-psdrive get-psprovider get-acl get-itemproperty get-itempropertyvalue get-executionpolicy
          get-computerinfo get-ciminstance get-wmiobject get-hotfix get-winevent get-eventlog get-counter get-disk get-volume
          get-partition get-physicaldisk get-nettcpconnection get-netudpendpoint get-netipaddress get-netipconfiguration
          get-netadapter get-netroute get-netfirewallrule get-dnsclientcache get-localuser get-localgroup get-localgroupmember
          get-scheduledtask get-appxpackage get-authenticodesignature get-clipboard get-verb get-vm get-smbshare
          get-windowsoptionalfeature get-windowsfeature get-mppreference get-pssession get-netipinterface
          get-psreadlineoption get-winsystemlocale get-scheduledtaskinfo out-gridview", &[read("")]),
    tool("new-guid get-random [guid]::newguid [io.path]::getrandomfilename", &[read("").then(fresh_name)]),
    tool("write-output", &[read("").then(echoes)]),
    tool("where-object", &[read("").then(filters)]),
    tool("sort-object get-unique", &[read("").then(passes_on)]),
    tool("select-object", &[read("").then(selects)]),
    tool("foreach-object", &[hook("", for_each)]),
    tool("set-alias new-alias", &[read("").then(aliases)]),
    tool("new-object", &[hook("", constructs)]),
    tool("get-process", &[read("")]),
    tool("start-bitstransfer", &[network("")]).values("-Destination").writes("-Destination"),
    tool("test-connection test-netconnection test-wsman resolve-dnsname send-mailmessage find-module find-package find-script
          find-psresource save-module update-help enter-pssession new-pssession", &[network("")]),
    tool("install-module install-script install-package install-packageprovider install-psresource update-module update-script
          update-psresource uninstall-module uninstall-script uninstall-package uninstall-psresource add-appxpackage
          remove-appxpackage install-windowsfeature uninstall-windowsfeature add-windowscapability remove-windowscapability
          enable-windowsoptionalfeature disable-windowsoptionalfeature", &[install("")]),
    tool("publish-module publish-script publish-psresource", &[
        deploy("", PUBLISHES, "Publish-Module -Name Shop"),
    ]),
    tool("invoke-pester invoke-scriptanalyzer invoke-formatter invoke-build invoke-psake", &[build("")]),
    tool("invoke-sqlcmd", &[
        database("-InputFile", "runs a file of SQL", "Invoke-Sqlcmd -InputFile a.sql"),
        hook("", |args, effects| runs_sql(args, args.operands().collect(), effects)),
    ]),
    tool("invoke-dbaquery invoke-sqlitequery", &[hook("", |args, effects| runs_sql(args, args.values("-Query").collect(), effects))]),
    tool("update-database restore-sqldatabase restore-dbadatabase remove-dbadatabase drop-database", &[
        database("", MIGRATES, "Update-Database"),
    ]),
    tool("format-volume clear-disk reset-physicaldisk", &[
        destructive("", ERASES_DISK, "Format-Volume -DriveLetter D"),
    ]),
    tool("initialize-disk remove-partition resize-partition", &[
        destructive("", REPARTITIONS, "Initialize-Disk 1"),
    ]),
    tool("remove-virtualdisk remove-storagepool remove-vm remove-vmsnapshot remove-vmcheckpoint", &[
        destructive("", DELETES_VOLUME, "Remove-VM web"),
    ]),
    tool("stop-computer restart-computer", &[
        destructive("", STOPS_MACHINE, "Restart-Computer"),
    ]),
    tool("restore-computer reset-computermachinepassword remove-computer disable-computerrestore disable-bitlocker clear-tpm",
         &[
        destructive("", "resets or weakens the machine", "Clear-Tpm"),
    ]),
    tool("clear-recyclebin", &[
        destructive("", "empties the Recycle Bin", "Clear-RecycleBin"),
    ]),
    tool("clear-eventlog remove-eventlog", &[
        destructive("", "deletes system logs", "Clear-EventLog System"),
    ]),
    tool("remove-localuser remove-localgroup", &[
        destructive("", "deletes an account", "Remove-LocalUser dev"),
    ]),
    tool("remove-service unregister-scheduledtask remove-smbshare remove-website remove-iissite remove-webapppool
          remove-ciminstance remove-wmiobject", &[
        destructive("", "deletes a part of the system's set-up", "Unregister-ScheduledTask backup"),
    ]),
    tool("remove-netfirewallrule", &[
        destructive("", FLUSHES_FIREWALL, "Remove-NetFirewallRule -All"),
    ]),
    tool("set-netfirewallprofile", &[
        destructive("-Enabled=False", FLUSHES_FIREWALL, "Set-NetFirewallProfile -Enabled False"),
    ]),
    tool("remove-netipaddress remove-netroute disable-netadapter", &[
        destructive("", "drops the machine's network settings", "Disable-NetAdapter Ethernet"),
    ]),
];

/// A cmdlet that no table knows is judged by its verb, if its noun is a live system's.
pub fn unlisted(args: &Args, effects: &mut Effects) {
    let (verb, noun) = args.program.split_once('-').unwrap_or_default();
    match verb {
        _ if !LIVE_SYSTEMS.iter().any(|start| noun.starts_with(start)) || noun.ends_with("context") => {
            effects.is(Category::Unknown)
        }
        "remove" | "clear" => {
            effects.does(Category::Destructive, "deletes from a live system");
            effects.is(Category::Deploy);
        }
        "new" | "set" | "update" | "publish" | "write" | "start" | "stop" | "restart" | "restore" | "switch" => {
            effects.is(Category::Deploy)
        }
        _ => effects.is(Category::Network),
    }
    let values = args.options.iter().filter_map(|option| option.value.as_ref()).chain(args.operands());
    for file in values.filter(|word| word.text.contains(['.', '/', '\\']) && word.text != SCRIPT_BLOCK) {
        effects.touches(Access::Mention, &effects.windows_path(file));
    }
}

/// A random name matches nothing that is there already. Given a list, `Get-Random` picks from it.
fn fresh_name(args: &Args, effects: &mut Effects) {
    if args.positions.is_empty() && args.command.input == Stream::Nothing && !args.has("-InputObject") {
        effects.prints = Stream::text(Word::like("<random>", Origin::Computed, vec![FRESH_TEMP_NAME.to_owned()]));
    }
}

fn echoes(args: &Args, effects: &mut Effects) {
    effects.prints = if args.positions.is_empty() {
        args.command.input.clone()
    } else {
        Stream::of(args.operands().cloned().collect())
    };
}

/// Some of a list's items are still such items.
fn passes_on(args: &Args, effects: &mut Effects) {
    if matches!(args.command.input, Stream::Paths(_) | Stream::List(_) | Stream::Text(_)) {
        effects.prints = args.command.input.clone();
    }
}

/// A test of the name narrows a listing of everything, as `-Filter` would.
fn filters(args: &Args, effects: &mut Effects) {
    passes_on(args, effects);
    let Stream::Paths(paths) = &args.command.input else { return };
    let name = |test: &Opt| {
        let value = test.value.as_ref().filter(|value| value.is_literal() && args.positions.len() == 1)?;
        name_pattern(args.text(0), &format!("-{}", test.name), &value.text)
    };
    let names =
        args.options.iter().map(name).collect::<Option<Vec<_>>>().filter(|names| (1..=32).contains(&names.len()));
    let patterns = paths.patterns();
    let folders = patterns.iter().map(|pattern| pattern.strip_suffix("/*")).collect::<Option<Vec<_>>>();
    if let (Some(names), Some(folders)) = (names, folders) {
        let narrowed = folders.iter().flat_map(|folder| names.iter().map(move |name| format!("{folder}/{name}")));
        effects.prints = Stream::Paths(Rc::new(Word::supplied(narrowed.collect())));
    }
}

fn is_path_property(name: &Word) -> bool {
    ["fullname", "path", "pspath"].iter().any(|known| name.text.eq_ignore_ascii_case(known))
}

fn selects(args: &Args, effects: &mut Effects) {
    if args.values("-ExpandProperty").all(is_path_property) && args.operands().all(Word::is_literal) {
        passes_on(args, effects);
    }
}

/// A script block's commands are found where it is written. A name is a property or a method of each item.
fn for_each(args: &Args, effects: &mut Effects) {
    effects.is(Category::SafeRead);
    let mut given = args.operands().chain(args.values("-MemberName -Parallel -Begin -End"));
    if matches!(args.command.input, Stream::Paths(_)) {
        // What it makes of files may be any other files.
        effects.prints = Stream::Paths(Rc::new(Word::supplied(Vec::new())));
    }
    let Some(member) = given.find(|word| word.text != SCRIPT_BLOCK) else { return };
    let method = format!(".{}", member.text.to_ascii_lowercase());
    if !member.is_literal() || member.text.contains(['*', '?']) {
        effects.is_opaque("runs a script block or a method that is computed");
    } else if is_path_property(member) {
        passes_on(args, effects);
    } else if table::find(&method).is_some() || args.positions.len() > 1 || args.has("-ArgumentList") {
        let arguments = args.operands().filter(|word| *word != member).chain(args.values("-ArgumentList")).cloned();
        let call = [Word::literal(method), args.command.input.items()].into_iter().chain(arguments);
        effects.runs(Nested::words(call.collect::<Vec<_>>()));
    }
}

fn aliases(args: &Args, effects: &mut Effects) {
    if args.positions.len() != 1 || !args.operands().all(Word::is_literal) {
        effects.is_opaque("gives a command a name that is computed");
    }
}

fn constructs(args: &Args, effects: &mut Effects) {
    let Some(name) = args.operand(0).filter(|name| name.is_literal()) else { return effects.is(Category::Unknown) };
    let name = name
        .text
        .get(..7)
        .filter(|start| start.eq_ignore_ascii_case("system."))
        .map_or(&*name.text, |_| &name.text[7..]);
    let call = std::iter::once(Word::literal(format!("[{name}]::new"))).chain(args.values("-ArgumentList").cloned());
    effects.runs(Nested::words(call.collect::<Vec<_>>()));
}
