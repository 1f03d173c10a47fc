//! Any text gets a ruling, with no crash and no hang. The text is judged, never run.
#![no_main]

use std::sync::LazyLock;

use belay::policy::{Action, Call, Options, Policy};

static POLICY: LazyLock<Policy> = LazyLock::new(|| {
    let home = std::env::temp_dir().join("belay-fuzz");
    Policy::load(Options { cwd: home.join("shop"), home: Some(home), ..Options::default() })
});

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let ruling = POLICY.judge(&Call { explain: true, ..Call::bash(String::from_utf8_lossy(bytes)) });
    assert!(!ruling.opaque || ruling.action() != Action::Allow);
    assert!(!ruling.reason().is_empty());
});
