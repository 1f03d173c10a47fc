//! What a policy can do with a call.

/// Ordered by severity, so that combining actions is taking their maximum.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Action {
    /// It runs.
    #[default]
    Allow,
    /// It runs, and the model and the person are told something.
    Warn,
    /// It runs if a person says so.
    Ask,
    /// It does not run.
    Block,
}

impl Action {
    /// The action that a policy file calls `name`. The schema admits no others, and one that slipped through blocks.
    pub fn named(name: &str) -> Self {
        match name {
            "allow" | "preflight" => Self::Allow,
            "warn" | "require_reason" | "warn_if_multiple_lockfiles" | "require_artifact_verified" => Self::Warn,
            "ask" | "require_approval" | "require_explicit_user_request" | "require_backup_or_dry_run" => Self::Ask,
            _ => Self::Block,
        }
    }

    /// Its plain name.
    pub fn name(self) -> &'static str {
        ["allow", "warn", "ask", "block"][self as usize]
    }
}
