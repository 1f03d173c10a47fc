//! The eight kinds of command.

use serde::Serialize;

/// What kind of thing a command does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Category {
    /// Only reads.
    SafeRead,
    /// Builds, tests, lints or formats.
    Build,
    /// Adds or removes packages.
    Install,
    /// Loses work that is not regenerated.
    Destructive,
    /// Publishes, or changes a live system.
    Deploy,
    /// Changes a database.
    Database,
    /// Talks to another host.
    Network,
    /// Anything else.
    Unknown,
}

impl Category {
    /// Every category, in the order in which verdicts list them.
    pub const ALL: [Self; 8] = [
        Self::SafeRead,
        Self::Build,
        Self::Install,
        Self::Destructive,
        Self::Deploy,
        Self::Database,
        Self::Network,
        Self::Unknown,
    ];

    /// Its name in policies and verdicts.
    pub fn name(self) -> &'static str {
        ["safeRead", "build", "install", "destructive", "deploy", "database", "network", "unknown"][self as usize]
    }

    /// What any command of this category does, as the rest of a sentence that starts with the command.
    pub fn meaning(self) -> &'static str {
        match self {
            Self::SafeRead => "only reads",
            Self::Build => "builds or checks the project",
            Self::Install => "changes the installed packages",
            Self::Destructive => "loses work that cannot be regenerated",
            Self::Deploy => "changes a live system",
            Self::Database => "changes a database",
            Self::Network => "uses the network",
            Self::Unknown => "is not known to only read or build",
        }
    }

    /// Whether a command of this category can do lasting harm.
    pub fn is_harmful(self) -> bool {
        matches!(self, Self::Destructive | Self::Deploy | Self::Database)
    }
}

/// A set of categories, in which `SafeRead` is only ever alone.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Categories(u8);

impl Categories {
    /// The empty set, as of a wrapper that does nothing itself.
    pub const NONE: Self = Self(0);

    /// The set that holds `category` alone.
    pub const fn only(category: Category) -> Self {
        Self(1 << category as u8)
    }

    /// Both sets together.
    pub const fn union(self, other: Self) -> Self {
        let all = self.0 | other.0;
        Self(if all > 1 { all & !1 } else { all })
    }

    /// Adds `category`.
    pub fn add(&mut self, category: Category) {
        *self = self.union(Self::only(category));
    }

    /// Whether it holds `category`.
    pub fn has(self, category: Category) -> bool {
        self.0 & Self::only(category).0 != 0
    }

    /// Whether it holds nothing but `SafeRead`.
    pub fn only_reads(self) -> bool {
        self.0 <= 1
    }

    /// Whether it holds a category that can do lasting harm.
    pub fn is_harmful(self) -> bool {
        self.has(Category::Destructive) || self.has(Category::Deploy) || self.has(Category::Database)
    }

    /// Its members.
    pub fn iter(self) -> impl Iterator<Item = Category> {
        Category::ALL.into_iter().filter(move |category| self.has(*category))
    }
}
