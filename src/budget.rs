//! The limits on judging one call.

use std::cell::Cell;
use std::time::{Duration, Instant};

/// The longest command that is analysed.
pub const MAX_COMMAND_BYTES: usize = 4 << 20;
/// How deeply substitutions, groups and wrapped commands may nest.
pub const MAX_DEPTH: usize = 64;
/// The most arguments to one command of PowerShell, whose binding cannot be interrupted.
pub const MAX_ARGUMENTS: usize = 10_000;
const MAX_EXPANDED_BYTES: usize = 64 << 20;
/// About a quarter of a second's work. Counting it makes a verdict the same on a busy machine as on an idle one.
const MAX_STEPS: usize = 250_000;
/// For work that the steps do not count well.
const FULL_TIME: Duration = Duration::from_secs(5);
const INLINE_TIME: Duration = Duration::from_micros(800);

/// A limit that an analysis ran into.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Limit {
    /// The text is longer than [`MAX_COMMAND_BYTES`].
    Size,
    /// The text nests deeper than [`MAX_DEPTH`].
    Depth,
    /// A command has more than [`MAX_ARGUMENTS`].
    Arguments,
    /// The analysis takes too many steps.
    Work,
    /// The deadline passed.
    Time,
    /// Variables and braces expand to too much text.
    Memory,
}

impl Limit {
    /// Completes "the command ...".
    pub fn why(self) -> &'static str {
        match self {
            Self::Size => "is longer than the 4 MiB that Belay analyses",
            Self::Depth => "nests deeper than the 64 levels that Belay analyses",
            Self::Arguments => "has more than the 10,000 arguments that Belay analyses",
            Self::Work => "is too intricate to analyse",
            Self::Time => "could not be analysed in time",
            Self::Memory => "expands to more than the 64 MiB that Belay analyses",
        }
    }
}

/// The work, time and memory left for one analysis. Once a limit is hit, every later question fails too.
#[derive(Debug)]
pub struct Budget {
    deadline: Instant,
    inline: bool,
    steps: Cell<usize>,
    bytes: Cell<usize>,
    exceeded: Cell<Option<Limit>>,
}

impl Budget {
    /// The documented limits, for a worker thread.
    pub fn full() -> Self {
        Self::lasting(FULL_TIME)
    }

    /// A first try on the event loop. If it runs out, the work is done again under [`Budget::full`].
    pub fn inline() -> Self {
        Self { inline: true, ..Self::lasting(INLINE_TIME) }
    }

    /// A worker's budget with another deadline.
    pub fn lasting(time: Duration) -> Self {
        let (steps, bytes, exceeded) = Default::default();
        Self { deadline: Instant::now() + time, inline: false, steps, bytes, exceeded }
    }

    /// Counts one step, of about a microsecond. Gives whether the analysis may go on.
    pub fn remains(&self) -> bool {
        self.take_steps(1)
    }

    /// The same for a piece of work that is worth `steps`.
    pub fn take_steps(&self, steps: usize) -> bool {
        self.steps.set(self.steps.get() + steps);
        if self.steps.get() > MAX_STEPS {
            self.exceed(Limit::Work);
        } else if Instant::now() > self.deadline {
            self.exceed(Limit::Time);
        }
        self.exceeded.get().is_none()
    }

    /// Accounts for text that is about to be allocated.
    pub fn spend(&self, bytes: usize) -> bool {
        self.bytes.set(self.bytes.get().saturating_add(bytes));
        if self.bytes.get() > MAX_EXPANDED_BYTES {
            self.exceed(Limit::Memory);
        }
        self.exceeded.get().is_none()
    }

    /// Whether work that cannot be interrupted may start. On the event loop it may not.
    pub fn allows_slow_work(&self) -> bool {
        if self.inline {
            self.exceed(Limit::Time);
        }
        self.remains()
    }

    /// Ends the analysis. The first limit is the one reported.
    pub fn exceed(&self, limit: Limit) {
        self.exceeded.set(self.exceeded.get().or(Some(limit)));
    }

    /// The limit that was hit, if any.
    pub fn exceeded(&self) -> Option<Limit> {
        self.exceeded.get()
    }
}
