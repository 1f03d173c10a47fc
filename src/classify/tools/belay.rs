//! Belay's own command. Whether to undo is the user's to say.

use super::prelude::*;

#[rustfmt::skip]
pub const TOOLS: &[Tool] = &[
    tool("belay pi-belay belay.js", &[
        teardown("undo|redo", "puts the project's files back to an earlier state"),
    ]).values("--cwd"),
];
