//! The parts of a tool call that a policy looks at.

use std::path::PathBuf;

use crate::classify::Places;
use crate::files::{real_path, resolve_read_path, resolve_tool_path};
use crate::shell::Dialect;

/// One call of any of Pi's tools.
#[derive(Clone, Debug, Default)]
pub struct Call {
    /// The tool's name.
    pub tool: String,
    /// Its `command` argument, if that is text.
    pub command: Option<String>,
    /// Its `path` argument, if that is text.
    pub path: Option<String>,
    /// The `glob` argument of `grep`.
    pub glob: Option<String>,
    /// Whether `command` is only the start of one that is past the size limit.
    pub is_too_long: bool,
    /// Whether the ruling should list each command that was found.
    pub explain: bool,
    /// Whether a checkpoint holds all of its ruling's `losses`.
    pub is_held: bool,
}

/// The file that a call names.
pub struct NamedFile {
    /// Its absolute path.
    pub spelled: PathBuf,
    /// The same with links followed.
    pub real: PathBuf,
}

impl Call {
    /// A call of the `bash` tool.
    pub fn bash(command: impl Into<String>) -> Self {
        Self { tool: "bash".to_owned(), command: Some(command.into()), ..Self::default() }
    }

    /// The language of its command, if its tool is a shell.
    pub fn dialect(&self) -> Option<Dialect> {
        Dialect::of_tool(&self.tool)
    }

    /// The file that Pi would open for its `path`.
    pub(crate) fn file(&self, places: &Places) -> Option<NamedFile> {
        let resolve = if self.tool == "read" { resolve_read_path } else { resolve_tool_path };
        let spelled = resolve(self.path.as_ref()?, &places.cwd, &places.home);
        Some(NamedFile { real: real_path(&spelled), spelled })
    }

    /// The call on one line, for a message.
    pub(super) fn summary(&self) -> String {
        match (&self.command, &self.path) {
            (Some(command), _) => super::ruling::shorten(command),
            (None, Some(path)) => super::ruling::shorten(&format!("{} {path}", self.tool)),
            (None, None) => super::ruling::shorten(&self.tool),
        }
    }
}
