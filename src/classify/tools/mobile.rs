//! Phones, their simulators, and the app stores.

use super::prelude::*;

const WIPES_DEVICE: &str = "erases a device or a part of it";
const DELETES_APP_DATA: &str = "deletes an app's data from a device";
const SHIPS: &str = "ships the application to a store";

#[rustfmt::skip]
pub const TOOLS: &[Tool] = &[
    tool("adb", &[
        read("devices"),
        destructive("uninstall !-k", DELETES_APP_DATA, "adb uninstall com.shop"),
        destructive("sideload", WIPES_DEVICE, "adb sideload update.zip"),
        other("shell|exec-out").wrapping_after(0).then(on_device),
    ]).global_values("-s -t -H -P"),
    tool("pm", &[
        destructive("clear|uninstall !-k", DELETES_APP_DATA, "adb shell pm clear com.shop"),
    ]),
    tool("recovery", &[
        destructive("--wipe_data", WIPES_DEVICE, "adb shell recovery --wipe_data"),
    ]),
    tool("fastboot", &[
        destructive("-w", WIPES_DEVICE, "fastboot -w"),
        destructive("erase|format|format:*|flash|flashall|update", WIPES_DEVICE, "fastboot flash boot boot.img"),
        destructive("oem|flashing unlock|lock|unlock_critical", WIPES_DEVICE, "fastboot flashing unlock"),
    ]).values("-s"),
    tool("idevicerestore", &[
        destructive("", WIPES_DEVICE, "idevicerestore --latest"),
    ]),
    tool("simctl", &[other("delete unavailable $")]),
    tool("fastlane", &[
        deploy(".. release|deploy|beta|deliver|pilot|supply|upload_to_*", SHIPS, "fastlane ios release"),
        destructive(".. match_nuke", "revokes the team's certificates", "fastlane run match_nuke"),
    ]),
    tool("altool", &[
        deploy("--upload-app|--upload-package", SHIPS, "xcrun altool --upload-app -f a.ipa"),
    ]),
    tool("shorebird appcenter code-push", &[
        deploy(".. release|release-*|patch|promote|rollback", "ships an update to users' devices", "shorebird patch android"),
    ]),
];

fn on_device(args: &Args, effects: &mut Effects) {
    let host = format!("device {}", args.value("-s").map_or("", |serial| &serial.text));
    effects.runs(Nested { host: Some(host.trim_end().to_owned()), ..Nested::script(Word::joined(args.words_from(0))) });
}
