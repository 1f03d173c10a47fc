//! What the research tools may do: which sites they reach, how they start git, and where plans go.

pub mod config;
pub mod git;
pub mod plans;
pub mod sites;
