//! A parsed script, reduced to what decides which commands run and with what words.
//!
//! Blocks refer to each other by index, so that neither walking nor dropping a script recurses.

use super::powershell::Element;

/// A range of bytes in a script's text.
pub type Span = std::ops::Range<usize>;

/// An index into [`Script::blocks`].
pub type BlockId = usize;

/// The language of a script.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Dialect {
    /// Bash, and the shells that are like it.
    #[default]
    Bash,
    /// PowerShell 7, or Windows PowerShell.
    PowerShell,
    /// What `cmd /c` takes.
    Cmd,
}

impl Dialect {
    /// The language of the commands that one of Pi's tools runs.
    pub fn of_tool(tool: &str) -> Option<Self> {
        match tool {
            "bash" => Some(Self::Bash),
            "powershell" => Some(Self::PowerShell),
            _ => None,
        }
    }
}

/// A whole script. Block 0 is its top level.
#[derive(Debug, Default)]
pub struct Script {
    /// The text that was parsed.
    pub text: String,
    /// Its language.
    pub dialect: Dialect,
    /// Every sequence of stages in it.
    pub blocks: Vec<Vec<Stage>>,
    /// The first place where its shell may read the text differently.
    pub doubt: Option<Span>,
}

/// One command of a list or a pipeline.
#[derive(Debug, Default)]
pub struct Stage {
    /// How it follows the stage before it.
    pub link: Link,
    /// Whether `!` inverts its status.
    pub negated: bool,
    /// Its text, redirections included.
    pub span: Span,
    /// What it is.
    pub body: Body,
    /// Its redirections, in order.
    pub redirects: Vec<Redirect>,
    /// The command and process substitutions that run before it.
    pub substitutions: Vec<BlockId>,
}

/// The operator before a stage.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Link {
    /// `;`, a newline, or nothing.
    #[default]
    Then,
    /// `&&`
    And,
    /// `||`
    Or,
    /// `|` or `|&`
    Pipe,
}

/// The kinds of stage. `if`, `case` and `while` become groups joined by `&&` and `||`, which allow every path
/// through the original and a few more.
#[derive(Debug, Default)]
pub enum Body {
    /// A test or arithmetic, which runs only its substitutions.
    #[default]
    Test,
    /// A simple command.
    Simple {
        /// The assignments before its name, or those that `export` and its kin make.
        assignments: Vec<Assignment>,
        /// Its name and arguments.
        words: Vec<Spelling>,
    },
    /// A command or an expression of PowerShell or cmd.
    Element(Element),
    /// A block that runs in this shell.
    Group(BlockId),
    /// A block that runs in a copy of this shell.
    Subshell(BlockId),
    /// A block that runs any number of times.
    Loop {
        /// The variable of a `for` loop, and the words that it takes. In PowerShell it holds them already.
        each: Option<(String, Vec<Spelling>)>,
        /// What is repeated.
        body: BlockId,
    },
    /// A function's definition.
    Function {
        /// Its name.
        name: String,
        /// What a call runs.
        body: BlockId,
    },
}

/// `name=value` or `name=(values)`.
#[derive(Debug)]
pub struct Assignment {
    /// The variable.
    pub name: String,
    /// What it is given.
    pub value: Assigned,
}

/// The right-hand side of an assignment.
#[derive(Debug)]
pub enum Assigned {
    /// One word, which is neither split nor globbed.
    Scalar(Spelling),
    /// The words of an array.
    Array(Vec<Spelling>),
    /// An append, or one element of an array.
    Part,
}

/// A redirection that matters. Duplicating and closing descriptors does not.
#[derive(Debug)]
pub struct Redirect {
    /// What it does with its word.
    pub kind: RedirectKind,
    /// The file, or the text of a here-document.
    pub word: Spelling,
}

/// What a redirection does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RedirectKind {
    /// Opens a file for reading.
    Read,
    /// Empties a file and opens it for writing.
    Write,
    /// Opens a file for writing at its end.
    Append,
    /// Feeds text to standard input.
    Feed,
}

/// A word before expansion.
pub type Spelling = Vec<Part>;

/// A piece of a word.
#[derive(Clone, Debug)]
pub struct Part {
    /// What it is.
    pub piece: Piece,
    /// Whether quotes or a backslash protect it from splitting and globbing.
    pub quoted: bool,
}

/// The kinds of [`Part`]. Each span is the piece as typed.
#[derive(Clone, Debug)]
pub enum Piece {
    /// Plain text.
    Text(String),
    /// `$name` or `${name...}`.
    Variable(Span),
    /// `$(...)` or backticks.
    Output(BlockId, Span),
    /// `<(...)` or `>(...)`.
    Pipe(BlockId, Span),
    /// Arithmetic, or a part that did not parse.
    Unknown(Span),
}
