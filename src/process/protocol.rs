//! What the addon and its keeper say to each other: one JSON value a line. Both are built from this file.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

/// The first message: what to start.
#[derive(Debug, Default, Deserialize, Serialize)]
pub struct Job {
    /// A path, or a name to look up in the job's `PATH`.
    pub program: String,
    /// Its arguments.
    pub args: Vec<String>,
    /// Its working directory.
    pub cwd: String,
    /// Its whole environment.
    pub env: Vec<(String, String)>,
    /// How long the tree has between SIGTERM and SIGKILL.
    pub grace_ms: u32,
    /// Programs that are meant to stay: each a name, then words that its arguments must hold.
    pub keep: Vec<String>,
    /// With this, the tree is confined.
    pub confinement: Option<Confinement>,
}

/// What enforces a confinement.
#[derive(Clone, Copy, Debug, Default, Deserialize, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    /// Landlock and seccomp, inside namespaces of the command's own.
    Full,
    /// Landlock and seccomp. Nothing inside a writable folder can be held back.
    #[default]
    Basic,
    /// macOS's own sandbox.
    Seatbelt,
}

/// What the keeper's probe has seen this system do.
#[derive(Clone, Copy, Debug, Default, Deserialize, Serialize)]
pub struct Ability {
    /// The best level that held.
    pub level: Level,
    /// The version of Landlock to use, or 0 on macOS.
    pub abi: u8,
}

impl Ability {
    /// Whether Landlock can keep signals and abstract sockets within a group of processes.
    pub fn has_scopes(self) -> bool {
        self.abi >= 6
    }
}

/// All that a confined tree may do. No path is granted through a link.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct Confinement {
    /// What enforces it.
    pub ability: Ability,
    /// Whether it is the sandbox's, whose commands may leave servers running and signal each other's. Otherwise the
    /// tree ends with its first command, and can signal nothing else.
    pub is_for_work: bool,
    /// Files and folders to read and execute. Seatbelt reads all that is not hidden, so there these are the exceptions.
    pub readable: Vec<PathBuf>,
    /// Files and folders not to read. Landlock needs them only where they lie in something writable.
    pub hidden: Vec<PathBuf>,
    /// Files and folders to write, and sockets to connect to.
    pub writable: Vec<PathBuf>,
    /// Folders to write that other programs use too, and whose sockets therefore stay closed.
    pub shared: Vec<PathBuf>,
    /// Folders to write, which are made if they are missing, and then removed if they are left empty.
    pub outputs: Vec<PathBuf>,
    /// What stays read-only inside those. The level `basic` cannot hold it.
    pub protected: Vec<PathBuf>,
    /// Sockets, and folders of them, to connect to without writing there.
    pub services: Vec<PathBuf>,
    /// Sockets, and folders of them, to cover with a mount where Landlock is too old to close them.
    pub covered: Vec<PathBuf>,
    /// Where its private temp folder is made, if it gets one.
    pub temp_parent: Option<PathBuf>,
    /// Whether it has the machine's network.
    pub shares_network: bool,
    /// If it has not, the TCP ports of this machine to connect to.
    pub ports: Vec<u16>,
    /// Variables to remove.
    pub unset: Vec<String>,
    /// Variables to set.
    pub set: Vec<(String, String)>,
}

impl Confinement {
    /// Stands for the private temp folder in the values of `set`.
    pub const TEMP: &str = "<private temp>";
}

impl Job {
    /// Why the job did not start, naming the directory or the program.
    pub fn failure(&self, error: &std::io::Error) -> String {
        let Self { program, cwd, .. } = self;
        match std::fs::metadata(cwd) {
            Ok(found) if !found.is_dir() => format!("The working directory is not a directory: {cwd}"),
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => {
                format!("The working directory does not exist: {cwd}")
            }
            Err(error) => format!("The working directory {cwd} cannot be used: {error}"),
            Ok(_) if error.kind() == std::io::ErrorKind::NotFound => match self.interpreter() {
                Some(interpreter) => format!("The interpreter of {program} was not found: {interpreter:?}"),
                None => format!("The program was not found: {program}"),
            },
            Ok(_) => format!("Could not start {program} in {cwd}: {error}"),
        }
    }

    /// What the program's `#!` line names, a carriage return included. The system reports its absence as the program's.
    fn interpreter(&self) -> Option<String> {
        let path = self.env.iter().find(|(name, _)| name == "PATH" && !self.program.contains('/'));
        let folders = std::env::split_paths(path.map_or("", |(_, value)| value));
        let file = folders.map(|it| Path::new(&self.cwd).join(it).join(&self.program)).find(|it| it.is_file())?;
        let mut head = Vec::new();
        File::open(file).ok()?.take(256).read_to_end(&mut head).ok()?;
        let line = String::from_utf8_lossy(head.strip_prefix(b"#!")?);
        line.split([' ', '\t', '\n']).find(|word| !word.is_empty()).map(str::to_owned)
    }
}

/// From the owner.
#[derive(Clone, Copy, Debug, Deserialize, PartialEq, Serialize)]
pub enum Order {
    /// End the tree, but for the programs that are meant to stay.
    End,
    /// End the whole tree.
    EndAll,
    /// Let the tree outlive its owner.
    Release,
    /// The owner has stopped reading the tree's output.
    Drain,
    /// Answer with [`Report::Members`].
    List,
}

/// To the owner. The link closes once the whole tree is reaped.
#[derive(Debug, Deserialize, Serialize)]
pub enum Report {
    /// The first command runs, with this pid.
    Started(u32),
    /// It could not be started.
    Failed(String),
    /// It has ended.
    Exited {
        /// How.
        status: Status,
        /// Whether nothing of the tree will run on.
        was_last: bool,
    },
    /// What runs now.
    Members(Vec<Member>),
    /// What still runs is no longer the owner's: it was released, is meant to stay, or is another user's.
    LetGo,
}

/// How a process ended.
#[derive(Clone, Copy, Debug, Default, Deserialize, Serialize)]
pub struct Status {
    /// Its exit code, unless a signal ended it.
    pub code: Option<i32>,
    /// That signal.
    pub signal: Option<i32>,
}

/// A live process of a tree.
#[derive(Debug, Deserialize, Serialize)]
pub struct Member {
    /// Its pid.
    pub pid: u32,
    /// Its command line.
    pub command: String,
    /// Its resident memory.
    pub memory_bytes: u64,
    /// Whether it is meant to stay.
    pub stays: bool,
}
