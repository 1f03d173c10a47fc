//! One command's effects, resolved against the file system.

use std::borrow::Cow;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::effects::{Access, Effects, ProjectScript};
use super::loss::{self, Loss};
use super::{Categories, Category, irreplaceable};

use crate::files::{Spot, real_path, real_path_near};
use crate::shell::{Command, Origin, Sequel, Word};

/// Where a program of a well-known name can be taken to be that program.
const SYSTEM_FOLDERS: &[&str] = &["/bin", "/usr/bin", "/sbin", "/usr/sbin", "/usr/local/bin", "/opt/homebrew/bin"];

/// One simple command and what it does.
#[derive(Debug)]
pub struct Finding {
    /// The command.
    pub command: Rc<Command>,
    /// Its categories, apart from what its deletes add. A wrapper has none.
    pub categories: Categories,
    /// What makes it harmful, as the rest of a sentence that starts with the command.
    pub why: Option<Cow<'static, str>>,
    /// Why part of what it runs cannot be known.
    pub opaque: Option<&'static str>,
    /// The files that it is seen to use, devices aside.
    pub touches: Vec<Touch>,
    /// What a remembered approval covers, where that is not simply its arguments.
    pub identity: Option<Vec<Word>>,
    /// The branch that it acts on without naming it.
    pub branch: Option<String>,
    /// Whether it uses the network only to look something up in a fixed service, as `gh pr view` does.
    pub only_fetches: bool,
    /// Every folder that it may act in, which an option such as `git -C` may have named.
    pub folders: Rc<[Spot]>,
    discards: Option<Vec<Spot>>,
    pub(super) runs_packages: bool,
    pub(super) scripts: Vec<ProjectScript>,
}

/// One use of a file.
#[derive(Debug)]
pub struct Touch {
    /// What is done to it.
    pub access: Access,
    /// The argument that names it.
    pub word: Word,
    /// Each path that it may be, with links followed, and before any wildcard is expanded.
    pub real: Vec<Spot>,
    /// The same paths as spelled too, and what their wildcards match now.
    pub spots: Vec<Spot>,
    /// Its absolute path if that is known, and otherwise the argument as typed.
    pub shown: String,
    /// Whether it is certain to lie in a temp folder.
    pub is_temp: bool,
    /// Whether it is certain to lie in a `tmp` folder of the project that git does not track.
    pub is_scratch: bool,
    /// Whether its loss is that of one key, state file or database, which is none if this session made the file.
    pub is_irreplaceable: bool,
    /// Whether this reads a secret.
    pub is_secret: bool,
    /// What is lost by it, as the rest of a sentence that starts with the command.
    pub loss: Option<String>,
}

impl Finding {
    /// Its categories, with `destructive` if it loses a file.
    pub fn all_categories(&self) -> Categories {
        let loses = self.touches.iter().any(|touch| touch.loss.is_some());
        if loses { self.categories.union(Categories::only(Category::Destructive)) } else { self.categories }
    }

    /// The paths that it loses, if it is destructive and all that it loses is the content of files on this machine.
    /// A folder stands for all that is under it, and a computed path for all that it may be.
    pub fn lost_files(&self) -> Option<Vec<&Spot>> {
        let losing: Vec<&Touch> = self.touches.iter().filter(|touch| touch.loss.is_some()).collect();
        let loses_more = self.command.host.is_some()
            || self.opaque.is_some()
            || (self.categories.is_harmful() && self.discards.is_none())
            || losing.iter().any(|touch| matches!(touch.access, Access::Alter | Access::AlterTree));
        let lost = self.discards.iter().flatten().chain(losing.into_iter().flat_map(|touch| &touch.real));
        Some(lost.collect::<Vec<_>>()).filter(|lost| !loses_more && !lost.is_empty())
    }

    /// The command as it would run, without its redirections.
    pub fn text(&self) -> String {
        let command = &self.command;
        let assignments = command.assignments.iter().map(|(name, value)| format!("{name}={}", value.quoted()));
        let is_call = |at: usize, word: &Word| at == 0 && word.text.starts_with('[') && word.text.contains("]::");
        let words = command.words.iter().enumerate();
        let words = words.map(|(at, word)| if is_call(at, word) { word.text.clone() } else { word.quoted() });
        let parts: Vec<String> = if command.words.is_empty() { assignments.collect() } else { words.collect() };
        parts.join(" ")
    }

    pub(super) fn conclude(command: Rc<Command>, mut effects: Effects) -> (Self, Sequel) {
        let budget = effects.budget;
        if command.forks_itself {
            effects.does(Category::Destructive, "starts copies of itself without end");
        }
        let folders = effects.folders(&command);
        let own = std::mem::take(&mut effects.files).into_iter().map(|(access, word)| (access, word, &folders));
        let redirected = command.redirections.iter().flat_map(|redirection| {
            let access = match (redirection.writes, redirection.appends) {
                (false, _) => Access::Read,
                (true, false) => Access::Redirect,
                (true, true) => Access::Append,
            };
            let wipe = (redirection.only_empties && command.script_owner.is_none()).then_some(Access::Wipe);
            std::iter::once(access).chain(wipe).map(|access| (access, redirection.file.clone(), &command.folders))
        });
        let mut touches = Vec::new();
        for (access, word, folders) in own.chain(redirected).take_while(|_| budget.remains()) {
            match Device::named(&word) {
                Some(Device::Socket) => effects.is(Category::Network),
                Some(Device::Disk) if access.changes() && access != Access::Mention => {
                    effects.does(Category::Destructive, format!("overwrites the device {}", word.text));
                    effects.discards = None;
                }
                Some(_) => {}
                None => touches.push(Touch::new(access, word, folders, &command, &mut effects)),
            }
        }

        let changes_files = touches.iter().any(|touch| touch.access.changes() && touch.loss.is_none());
        if effects.categories.only_reads() {
            let reads = effects.categories.has(Category::SafeRead);
            if command.script_owner.is_some()
                && (effects.nested.is_empty() || changes_files)
                && touches.iter().all(|touch| touch.loss.is_none())
            {
                effects.is(Category::Build);
            } else if changes_files || (reads && (effects.runs_packages || may_be_something_else(&command))) {
                effects.is(Category::Unknown);
            }
        }
        let only_fetches = effects.only_fetches
            && effects.categories == Categories::only(Category::Network)
            && !effects.runs_packages
            && !may_be_something_else(&command);
        let Effects { categories, why, opaque, identity, branch, discards, runs_packages, scripts, .. } = effects;
        let finding = Self {
            command,
            categories,
            why,
            opaque,
            touches,
            identity,
            branch,
            only_fetches,
            folders,
            discards,
            runs_packages,
            scripts,
        };
        (finding, Sequel { runs: effects.nested, prints: effects.prints })
    }
}

impl Touch {
    fn new(access: Access, word: Word, folders: &[Spot], command: &Command, effects: &mut Effects) -> Self {
        let (site, budget, is_remote) = (effects.site, effects.budget, command.host.is_some());
        let mut spots = word.spots(folders);
        let shown = match (&spots[..], word.origin) {
            ([spot], Origin::Literal) if spot.wild.is_empty() && !is_remote => spot.base.to_string_lossy().into_owned(),
            _ => word.text.clone(),
        };
        let mut touch = Self {
            access,
            word,
            real: Vec::new(),
            spots: Vec::new(),
            shown,
            is_temp: false,
            is_scratch: false,
            is_irreplaceable: false,
            is_secret: false,
            loss: None,
        };
        let real: Vec<Spot> = spots
            .iter()
            .map(|spot| if is_remote { spot.clone() } else { touch.follow(spot, &site.places.project) })
            .collect();
        if access.changes() {
            touch.is_temp = real.iter().all(|spot| site.places.is_temp(spot, budget));
            touch.is_scratch = !is_remote
                && real.iter().all(|spot| loss::is_scratch(spot, site, budget))
                && !(access == Access::DeleteTree && real.iter().any(|spot| loss::holds_a_repository(spot, budget)));
            match loss::judge(&touch, &real, is_remote, site, budget) {
                _ if touch.is_scratch => {}
                Loss::Work(why) => touch.loss = Some(why),
                Loss::BuildOutput => effects.is(Category::Build),
                Loss::Nothing => {
                    touch.loss = irreplaceable::loss(&touch, &real, command, effects);
                    touch.is_irreplaceable = touch.loss.is_some() && !is_remote;
                }
            }
            if access.deletes() && touch.loss.is_none() && !is_remote {
                touch.loss =
                    loss::moved_into(&real, effects).map(|work| format!("deletes {work}, which was just moved there"));
            }
        }
        if spots != real {
            spots.extend_from_slice(&real);
        }
        if touch.word.origin == Origin::Wildcard && !is_remote {
            let found: Vec<_> = real.iter().flat_map(|spot| spot.matches_on_disk(budget)).collect();
            let follow = |path: PathBuf| Spot::exact(if path.is_symlink() { real_path(&path) } else { path });
            spots.extend(found.into_iter().take_while(|_| budget.remains()).map(follow));
        }
        touch.is_secret =
            matches!(access, Access::Read | Access::Show | Access::Mention) && touch.names_a_secret(&spots, effects);
        Self { real, spots, ..touch }
    }

    /// Follows links as the command would. Deleting a link leaves its target alone.
    fn follow(&self, spot: &Spot, project: &Path) -> Spot {
        let keeps_link = matches!(self.access, Access::Delete | Access::DeleteTree)
            && spot.wild.is_empty()
            && !self.word.text.ends_with(['/', '.'])
            && spot.base.is_symlink();
        match (spot.base.parent(), spot.base.file_name()) {
            (Some(parent), Some(name)) if keeps_link => Spot::exact(real_path_near(parent, project).join(name)),
            _ if self.access.changes() || spot.base.symlink_metadata().is_ok() => {
                Spot { base: real_path_near(&spot.base, project), wild: spot.wild.clone() }
            }
            _ => spot.clone(),
        }
    }

    fn names_a_secret(&self, spots: &[Spot], effects: &Effects) -> bool {
        let (site, budget) = (effects.site, effects.budget);
        let in_lower_case =
            |spot: &Spot| Some(Spot::exact(spot.path()?.with_file_name(spot.base.file_name()?.to_ascii_lowercase())));
        let matches_dotfiles = self.word.origin == Origin::Supplied;
        spots.iter().take_while(|_| budget.remains()).any(|spot| {
            site.may_be_secret(spot, matches_dotfiles)
                || (effects.ignores_case && in_lower_case(spot).is_some_and(|spot| site.may_be_secret(&spot, false)))
        })
    }
}

enum Device {
    Disk,
    Socket,
    Harmless,
}

impl Device {
    fn named(word: &Word) -> Option<Self> {
        let path = if word.is_literal() { Cow::from(&word.text) } else { word.patterns().into_iter().next()?.into() };
        let on_windows = [r"\\.\", "//./"].iter().find_map(|prefix| path.strip_prefix(prefix));
        if on_windows.is_some_and(|name| name.to_ascii_lowercase().starts_with("physicaldrive")) {
            return Some(Self::Disk);
        }
        let name = path.strip_prefix("/dev/").filter(|name| !name.starts_with("shm") && !name.contains(".."))?;
        let starts = |prefixes: &[&str]| prefixes.iter().any(|prefix| name.starts_with(prefix));
        Some(if starts(&["tcp/", "udp/"]) {
            Self::Socket
        } else if starts(&["null", "zero", "full", "std", "fd/", "tty", "pts/", "random", "urandom", "console", "cu."])
        {
            Self::Harmless
        } else {
            Self::Disk
        })
    }
}

/// Whether a reading program's name or environment could make it run something else.
fn may_be_something_else(command: &Command) -> bool {
    let folder = command.words.first().and_then(|name| name.text.rsplit_once('/'));
    folder.is_some_and(|(folder, _)| !SYSTEM_FOLDERS.contains(&folder))
        || command.assignments.iter().chain(&command.exported).any(|(name, value)| steers_programs(name, &value.text))
}

fn steers_programs(name: &str, value: &str) -> bool {
    const STARTS: &[&str] =
        &["LD_", "DYLD_", "GIT_", "LESS", "PYTHON", "PERL", "RUBY", "BASH_", "XDG_CONFIG", "RUSTUP_"];
    const ENDS: &[&str] = &[
        "PAGER",
        "EDITOR",
        "_OPTIONS",
        "_OPTS",
        "_CONFIG",
        "_CONFIG_PATH",
        "_WRAPPER",
        "_COMMAND",
        "_PROXY",
        "_proxy",
    ];
    const NAMES: &[&str] = &[
        "PATH",
        "ENV",
        "VISUAL",
        "PS4",
        "SHELLOPTS",
        "GCONV_PATH",
        "AWKPATH",
        "BROWSER",
        "HOME",
        "GH_HOST",
        "GH_REPO",
        "GH_CONFIG_DIR",
        "GITLAB_HOST",
    ];
    let is_inert = matches!(value, "" | "cat" | "0" | "1" | "true" | "false") && name != "PATH";
    !is_inert
        && (NAMES.contains(&name)
            || STARTS.iter().any(|start| name.starts_with(start))
            || ENDS.iter().any(|end| name.ends_with(end)))
}
