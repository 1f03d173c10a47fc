//! What holds of the ruling on any command.

use std::sync::LazyLock;

use belay::policy::{Action, Call, Options, Policy};

static POLICY: LazyLock<Policy> = LazyLock::new(|| {
    let home = std::env::temp_dir().join("belay-fuzz");
    Policy::load(Options { cwd: home.join("shop"), home: Some(home), ..Options::default() })
});

pub fn check(tool: &str, bytes: &[u8]) {
    let call = Call { tool: tool.to_owned(), explain: true, ..Call::bash(String::from_utf8_lossy(bytes)) };
    let ruling = POLICY.judge(&call);
    assert!(!ruling.opaque || ruling.action() != Action::Allow);
    assert!(!ruling.reason().is_empty());
}
