//! Belay's own command. Whether to undo is the user's to say.

use super::prelude::*;

#[rustfmt::skip]
pub const TOOLS: &[Tool] = &[
    tool("belay pi-belay belay.js", &[
        destructive("undo|redo", "puts the project's files back to an earlier state", "belay undo --yes"),
    ]).values("--cwd"),
];
