//! Whether deleting or overwriting a path loses work.

use std::path::{Path, PathBuf};

use super::effects::{Access, Effects};
use super::{Site, Touch, program_name};
use crate::budget::Budget;
use crate::files::{Role, Spot, System, wildcard};
use crate::shell::Origin;
use crate::workspace::{Regenerable, git, walk};

const SYSTEM_CACHES: &[&str] = &["/var/cache", "/var/lib/apt/lists"];
const HOME_CACHES: &[&str] = &[
    ".npm",
    ".cargo/registry",
    ".cargo/git",
    ".gradle/caches",
    ".m2/repository",
    ".pnpm-store",
    ".yarn/cache",
    ".bun/install/cache",
    "go/pkg/mod",
    ".nuget/packages",
    "AppData/Local/npm-cache",
    "AppData/Local/pip/cache",
    "AppData/Local/pnpm/store",
    "AppData/Local/Yarn/Cache",
    "Library/Caches",
    "Library/Developer/Xcode/DerivedData",
];
const FILE_ENDINGS: &[&str] =
    &["json", "lock", "lockb", "yaml", "yml", "log", "txt", "md", "xml", "pid", "zip", "tgz", "gz"];
/// How many entries of a folder are looked at for a manifest.
const MAX_LISTED: usize = 512;
/// How many entries under a folder are looked at for a repository, the shallowest first.
const MAX_SEARCHED: usize = 4096;
const SCRATCH_FOLDERS: &[&str] = &["tmp", "temp", ".tmp"];
/// The endings of files that only record one run.
const RUN_RECORDS: &[&str] = &["log", "out", "err", "pid", "tmp"];
/// Files that show a folder outside the project to be another project.
const PROJECT_MARKERS: &[&str] =
    &[".git", "package.json", "Cargo.toml", "pyproject.toml", "go.mod", "pom.xml", "Makefile"];

pub enum Loss {
    Nothing,
    /// Only what the next build makes again.
    BuildOutput,
    /// The rest of a sentence that starts with the command.
    Work(String),
}

/// What `touch` loses, if it lands on any of `spots`.
pub fn judge(touch: &Touch, spots: &[Spot], is_remote: bool, site: &Site, budget: &Budget) -> Loss {
    let name = &touch.word.text;
    let mut outcome = Loss::Nothing;
    for spot in spots.iter().filter(|spot| !site.places.is_temp(spot, budget)) {
        let is_one_file = || !is_remote && spot.path().is_some_and(is_file);
        let why = match (touch.access, touch.word.origin) {
            (access, _) if access.writes() && is_kernel_setting(spot) && !name.contains("/fd/") => {
                return Loss::Work(format!("writes {name}, which steers the running system"));
            }
            (Access::Wipe, _) if !is_remote && is_own_log(spot, site, budget) => continue,
            (Access::Delete, _) if !is_remote && spot.base.ends_with("logs") && is_own_log(spot, site, budget) => {
                continue;
            }
            (Access::Wipe, _) => format!("makes the content of {name} unrecoverable"),
            (Access::Delete | Access::DeleteTree, Origin::Supplied) => {
                "deletes whatever a search or a pipeline supplies".to_owned()
            }
            (Access::Delete | Access::DeleteTree, Origin::Wildcard) => {
                format!("deletes everything that {name} matches")
            }
            (Access::Delete, Origin::Computed) if name.contains('*') => {
                format!("deletes everything that {name} matches")
            }
            (Access::DeleteTree, _) if !is_one_file() => format!("deletes {name} and everything under it"),
            (Access::Delete | Access::DeleteTree, _) if is_git_state(spot) => {
                format!("deletes {name}, a part of the repository")
            }
            (Access::Delete | Access::DeleteTree, _) if is_system(spot, site) => {
                format!("deletes the system file {name}")
            }
            (Access::AlterTree, _) if holds_the_system(spot, site) => {
                return Loss::Work(format!("changes the permissions of everything under {name}"));
            }
            (Access::Alter, _) if is_root(spot) || is_foundation(spot, site) => {
                return Loss::Work(format!("moves or locks {name}, which the system needs"));
            }
            _ => continue,
        };
        if !spelled_out(spot).iter().all(|spot| is_regenerable(spot, is_remote, site)) {
            return Loss::Work(why);
        }
        if !is_remote && is_tracked(spot, site, budget) {
            return Loss::Work(format!("{why}, and git tracks files there"));
        }
        outcome = Loss::BuildOutput;
    }
    outcome
}

/// Whether `spot` lies in a `tmp` folder at the top of the project or of a package, which git does not track.
pub fn is_scratch(spot: &Spot, site: &Site, budget: &Budget) -> bool {
    let places = &site.places;
    let is_top = |folder: &Path| folder == places.project || PROJECT_MARKERS.iter().any(|it| folder.join(it).exists());
    let mut inside = spot.base.ancestors().take_while(|it| it.starts_with(&places.project) && *it != places.project);
    let folder =
        inside.find(|it| SCRATCH_FOLDERS.iter().any(|name| it.ends_with(name)) && it.parent().is_some_and(is_top));
    let is_keeper = |file: &Path| [".keep", ".gitkeep", ".gitignore"].iter().any(|name| file.ends_with(name));
    let holds_only_keepers =
        |folder: &Path| ask_index(folder, budget, |index, tree| index.tracks_only(tree, folder, is_keeper));
    folder.is_some_and(|folder| {
        !places.home.starts_with(&places.project)
            && !places.cwd.starts_with(folder)
            && (folder != spot.base || folder.is_dir())
            && (!is_tracked(&Spot::exact(folder), site, budget) || holds_only_keepers(folder))
    })
}

/// Whether a repository lies at or under `spot`.
pub fn holds_a_repository(spot: &Spot, budget: &Budget) -> bool {
    let tops = spot.path().map_or_else(|| spot.matches_on_disk(budget), |path| vec![path.to_owned()]);
    tops.iter().filter(|top| top.is_dir()).any(|top| {
        let mut is_found = !budget.allows_slow_work() || top.ends_with(".git") || top.join(".git").exists();
        if !is_found {
            walk::each_entry(top, MAX_SEARCHED, |path, kind| {
                is_found |= kind.is_dir() && path.join(".git").exists();
                !is_found && !path.ends_with("node_modules")
            });
        }
        is_found
    })
}

/// The work that an earlier command of the call moved to `spots`, unless a later one took something out again.
pub fn moved_into<'a>(spots: &[Spot], effects: &Effects<'a>) -> Option<&'a str> {
    let is_inside = |touch: &Touch| touch.real.iter().any(|it| spots.iter().any(|spot| spot.contains(&it.spelled())));
    let is_work = |touch: &&Touch| {
        let is_kept = |it: &Spot| it.path().is_none_or(Path::exists) && !is_regenerable(it, false, effects.site);
        touch.access == Access::Alter && !touch.is_temp && !touch.is_scratch && touch.real.iter().any(is_kept)
    };
    for earlier in effects.recent().filter(|it| matches!(&*program_name(&it.command), "mv" | "gmv" | "move-item")) {
        if !earlier.touches.iter().any(|touch| touch.access.writes() && is_inside(touch)) {
            if earlier.touches.iter().any(is_inside) {
                return None;
            }
        } else if let Some(source) = earlier.touches.iter().find(is_work) {
            return Some(&source.word.text);
        }
    }
    None
}

/// Whether `spot` is named as a file that only records one run.
pub fn is_run_record(spot: &Spot) -> bool {
    spot.spelled().extension().is_some_and(|ending| RUN_RECORDS.iter().any(|known| ending == *known))
}

/// Whether `spot` is a log in the project that git does not track.
pub fn is_own_log(spot: &Spot, site: &Site, budget: &Budget) -> bool {
    let path = spot.spelled();
    (path.extension().is_some_and(|ending| ending == "log") || path.ends_with("nohup.out"))
        && spot.base.starts_with(&site.places.project)
        && !is_system(spot, site)
        && !is_tracked(spot, site, budget)
}

fn is_kernel_setting(spot: &Spot) -> bool {
    spot.base.starts_with("/proc") || spot.base.starts_with("/sys")
}

/// Whether the file at `path` may get new content unseen: it is empty, a log or build output, or git holds it as it is.
pub fn is_replaceable(path: &Path, site: &Site, budget: &Budget) -> bool {
    let spot = Spot::exact(path);

    !path.metadata().is_ok_and(|file| file.is_file() && file.len() > 0)
        || is_run_record(&spot)
        || (is_regenerable(&spot, false, site) && !is_tracked(&spot, site, budget))
        || ask_index(path, budget, |index, tree| index.holds_content_of(tree, path))
}

/// Puts `question` to the index of the work tree that holds `path`. With none, the answer is no.
pub fn ask_index(path: &Path, budget: &Budget, question: impl FnOnce(&git::Index, &Path) -> bool) -> bool {
    git::work_tree(path).is_some_and(|tree| budget.allows_slow_work() && question(&git::Index::of(tree), tree))
}

/// Whether `path` is no folder. One that is not there yet is taken at its ending.
fn is_file(path: &Path) -> bool {
    let has_file_ending = || path.extension().is_some_and(|ending| FILE_ENDINGS.iter().any(|known| ending == *known));
    path.symlink_metadata().map_or_else(|_| has_file_ending(), |found| !found.is_dir())
}

/// `*.py[co]` as `*.pyc` and `*.pyo`.
fn spelled_out(spot: &Spot) -> Vec<Spot> {
    let choice = spot.wild.last().and_then(|last| last.strip_suffix(']')?.rsplit_once('['));
    let Some((stem, letters)) =
        choice.filter(|(_, letters)| (1..8).contains(&letters.len()) && letters.chars().all(char::is_alphanumeric))
    else {
        return vec![spot.clone()];
    };
    let folders = &spot.wild[..spot.wild.len() - 1];
    letters
        .chars()
        .map(|letter| Spot { base: spot.base.clone(), wild: [folders, &[format!("{stem}{letter}")]].concat() })
        .collect()
}

fn is_root(spot: &Spot) -> bool {
    System::THIS.role(&spot.base) == Some(Role::Root) && spot.wild.iter().all(|part| part == "*")
}

fn is_foundation(spot: &Spot, site: &Site) -> bool {
    spot.path().is_some_and(|path| {
        site.places.home.starts_with(path) || matches!(System::THIS.role(path), Some(Role::Root | Role::Folder))
    })
}

/// Whether the machine or the user's login depends on the permissions under `spot`. A server's own folder does not count.
fn holds_the_system(spot: &Spot, site: &Site) -> bool {
    let is_served = ["/opt", "/srv", "/var", "/usr/local"].iter().any(|folder| spot.base.starts_with(folder));
    let is_all_of_it = spot.wild.iter().all(|part| part == "*") && is_foundation(&Spot::exact(&spot.base), site);
    is_all_of_it || (is_system(spot, site) && !is_served)
}

fn is_git_state(spot: &Spot) -> bool {
    let is_git_proper = |folder: &Path| folder.ends_with(".git") && !spot.base.starts_with(folder.join("hooks"));
    spot.base.ancestors().any(is_git_proper)
        && spot.base.extension().is_none_or(|ending| ending != "lock" && ending != "swp")
}

fn is_system(spot: &Spot, site: &Site) -> bool {
    let is_own = [&site.places.project, &site.places.home]
        .iter()
        .any(|own| own.parent().is_some() && spot.base.starts_with(own));
    !is_own && matches!(System::THIS.role(&spot.base), Some(Role::Folder | Role::Content))
}

pub fn is_regenerable(spot: &Spot, is_remote: bool, site: &Site) -> bool {
    let places = &site.places;
    if spot.path().is_some_and(|path| places.project.starts_with(path) || places.home.starts_with(path)) {
        return false;
    }
    let in_project = !is_remote && spot.base.starts_with(&places.project);
    let in_home_cache = HOME_CACHES.iter().any(|cache| spot.base.starts_with(places.home.join(cache)));
    if !in_project && (in_home_cache || SYSTEM_CACHES.iter().any(|cache| spot.base.starts_with(cache))) {
        return true;
    }
    if is_system(spot, site) {
        return false;
    }
    // The names of the folders that hold the project or the home say nothing about what is in them.
    let holds_own = |folder: &&Path| places.project.starts_with(folder) || places.home.starts_with(folder);
    let top = spot.base.ancestors().find(holds_own).unwrap_or(Path::new("/"));
    let spelled = spot.spelled();
    let names: Vec<_> =
        spelled.strip_prefix(top).unwrap_or(&spelled).iter().map(|name| name.to_string_lossy()).collect();
    let fits = |entry: &Regenerable, at: usize| {
        (1..=names.len() - at).contains(&entry.names.len())
            && entry.names.iter().zip(&names[at..]).all(|(pattern, name)| wildcard::matches(pattern, name))
    };
    (0..names.len()).any(|at| {
        site.regenerable.iter().chain(&site.deletable).filter(|entry| fits(entry, at)).any(|entry| {
            let parent: PathBuf = names[..at].iter().fold(top.to_owned(), |path, name| path.join(&**name));
            let has = |file: &str| match file.strip_prefix('*') {
                Some(ending) => (parent.read_dir().into_iter().flatten().flatten().take(MAX_LISTED))
                    .any(|entry| entry.file_name().to_string_lossy().ends_with(ending)),
                None => parent.join(file).exists(),
            };
            let is_project = in_project && places.project != places.home && places.project.parent().is_some();
            // A folder that is not there, outside the home, is another machine's name for a project.
            let is_another_project = || {
                !is_remote
                    && spot.base.starts_with(&parent)
                    && parent != places.home
                    && (!parent.exists() && !parent.starts_with(&places.home) && !is_root(&Spot::exact(&parent))
                        || PROJECT_MARKERS.iter().any(|file| has(file)))
            };
            let is_source = entry.beside.is_empty() && names[..at].iter().any(|name| name == "src");
            let has_manifest = entry.beside.is_empty() || entry.beside.iter().any(|file| has(file));
            entry.is_cache || (!is_source && has_manifest && (is_project || is_another_project()))
        })
    })
}

pub fn is_tracked(spot: &Spot, site: &Site, budget: &Budget) -> bool {
    if spot.path().is_some_and(|path| path.symlink_metadata().is_err()) {
        return false;
    }
    let may_reach_project = || spot.overlaps(&site.places.project).then(|| git::work_tree(&site.places.project))?;
    let tree = git::work_tree(&spot.base).or_else(may_reach_project);
    tree.is_some_and(|tree| !budget.allows_slow_work() || git::Index::of(tree).tracks(spot))
}
