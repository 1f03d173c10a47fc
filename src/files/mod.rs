//! Paths as Pi and the shell spell them, and file access that cannot hang or run away.

mod beneath;
pub mod git;
mod paths;
mod read;
mod spelling;
mod spot;
mod update;
pub mod wildcard;

pub use beneath::{Limits, Refusal, RelativePath, Root};
pub use paths::{normalize, real_path, real_path_near};
pub use read::{Stamp, read_text};
pub use spelling::{resolve_read_path, resolve_tool_path};
pub use spot::Spot;
pub use update::update_text;
