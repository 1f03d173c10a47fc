//! Paths as Pi and the shell spell them, and file access that cannot hang or run away.

mod beneath;
pub mod case;
mod path_set;
mod paths;
mod read;
mod spelling;
mod spot;
mod system;
mod update;
pub mod wildcard;
pub mod windows;

pub use beneath::{Limits, Refusal, RelativePath, Root};
pub use path_set::PathSet;
pub use paths::{is_same_path, normalize, path_under, real_path, real_path_near};
pub use read::{Stamp, open_without_waiting, read_text};
pub use spelling::{resolve_read_path, resolve_tool_path};
pub use spot::Spot;
pub use system::{Role, System};
pub use update::update_text;
