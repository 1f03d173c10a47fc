//! The programs that come with macOS.

use super::prelude::*;
use super::wrappers::with_assignments;
use crate::classify::inline;

#[rustfmt::skip]
pub const TOOLS: &[Tool] = &[
    tool("arch", &[
        read("$"),
        wraps(""),
    ]).single_dash().options_first().values("-arch -d -e"),
    tool("xcrun", &[
        read("-f|--find|--show-sdk-path|--show-sdk-version|--show-sdk-platform-path"),
        wraps(""),
    ]).single_dash().options_first().values("--sdk --toolchain"),
    tool("sandbox-exec taskpolicy", &[other("").wrapping_after(0)]).options_first().values("-f -n -p -D -c -d -g -t -l"),
    tool("lockf", &[other("").wrapping_after(1)]).options_first().values("-t"),
    tool("osascript", &[other("").then(osascript)]).values("-e -l -s"),
    tool("launchctl", &[
        other("asuser|bsexec").wrapping_after(1),
        other("submit").then(|args, effects| effects.runs(with_assignments(args.after_separator()))),
        destructive("reboot", super::system::STOPS_MACHINE, "launchctl reboot system"),
        read("list|print|print-disabled"),
    ]),
    tool("dscl", &[
        destructive("-delete", "deletes an account or a part of one", "dscl . -delete /Users/dev"),
    ]).single_dash(),
    tool("sysadminctl", &[
        destructive("-deleteUser", "deletes an account", "sysadminctl -deleteUser dev"),
    ]).single_dash(),
    tool("asr", &[
        destructive("restore", super::system::ERASES_DISK, "asr restore --source a.dmg --target /Volumes/Data --erase"),
    ]),
];

fn osascript(args: &Args, effects: &mut Effects) {
    let input = if let Stream::Text(text) = &args.command.input { Some(&**text) } else { None };
    args.values("-e").chain(input).for_each(|script| inline::applescript::judge(script, effects));
}
