//! What a call may change, as far as its text says.

use std::path::{Path, PathBuf};

use super::{Call, Policy, Profile, Snapshot};
use crate::budget::Budget;
use crate::classify::{self, Finding, program_name};
use crate::files::{Spot, real_path, resolve_tool_path};
use crate::workspace::{Reach, Regenerable, Setup};

/// A wildcard that matches more files than this is left to the walk.
const MAX_MATCHES: usize = 2000;

/// Where the checkpoint stores lie, in Pi's own folder.
pub const CHECKPOINTS: &str = "belay/checkpoints";

impl Policy {
    /// The folder that holds a checkpoint store for each project.
    pub fn checkpoints_folder(&self) -> PathBuf {
        self.setup.agent_dir.join(CHECKPOINTS)
    }
}

impl Snapshot {
    /// The workspace of this policy's project, without the paths in `left_out`.
    pub fn workspace(&self, left_out: &[PathBuf]) -> Setup {
        let site = &self.rulebook.site;
        // `build` is output beside a manifest, and may well be source anywhere else.
        let of_profiles =
            Profile::all().iter().flat_map(Profile::regenerable).filter(|it| it.is_cache || !it.beside.is_empty());
        let of_the_user = self.rulebook.settings.texts("filePolicy.regenerable");
        Setup {
            root: site.places.project.clone(),
            may_walk: !site.places.home.starts_with(&site.places.project),
            left_out: left_out.iter().map(|path| real_path(path)).collect(),
            regenerable: of_profiles.chain(of_the_user.into_iter().map(Regenerable::output)).collect(),
        }
    }

    /// What the user may mean by `path`: the entry itself, or what a link there leads to.
    pub fn spellings_of(&self, path: &str) -> [PathBuf; 2] {
        let places = &self.rulebook.site.places;
        let path = resolve_tool_path(path, &places.cwd, &places.home);
        [in_real_folder(&path), real_path(&path)]
    }

    /// The reach of `call`. Whatever runs a program that does more than read may change anything.
    pub fn reach(&self, call: &Call) -> Reach {
        let (site, budget) = (&self.rulebook.site, Budget::full());
        let is_kept = |file: &PathBuf| !site.places.is_temp(&Spot::exact(file), &budget);
        let Some((dialect, command)) = call.dialect().zip(call.command.as_ref()) else {
            let file = call.file(&site.places).map(|file| file.real).filter(is_kept);
            return match call.tool.as_str() {
                "read" => Reach::default(),
                "write" | "edit" => Reach { typed: file.into_iter().collect(), ..Reach::default() },
                _ => Reach { is_anywhere: true, ..Reach::default() },
            };
        };
        let analysis = classify::analyse(command, dialect, site, &budget);
        let is_read = !call.is_too_long && analysis.unreadable.is_empty() && analysis.findings.iter().all(only_reads);
        let touches = analysis.findings.iter().filter(|it| it.command.host.is_none()).flat_map(|it| &it.touches);
        let changing =
            touches.filter(|it| it.access.changes() && it.access != classify::Access::Mention && !it.is_temp);
        // A delete or a move acts on a link itself, and a write on what it leads to.
        let spots = changing.flat_map(|touch| touch.spots.iter().filter_map(Spot::path).take(MAX_MATCHES));
        let mut typed: Vec<_> = spots.map(in_real_folder).filter(is_kept).collect();
        typed.sort();
        typed.dedup();
        Reach { is_anywhere: !is_read, typed, named: Vec::new() }
    }
}

fn in_real_folder(path: &Path) -> PathBuf {
    path.parent().zip(path.file_name()).map_or_else(|| path.to_owned(), |(folder, name)| real_path(folder).join(name))
}

/// Whether the command changes nothing but temp files.
pub fn only_reads(finding: &Finding) -> bool {
    let changes = finding.touches.iter().any(|touch| touch.access.changes() && !touch.is_temp);
    let is_tee = program_name(&finding.command) == "tee";
    (finding.categories.only_reads() || is_tee) && finding.opaque.is_none() && !changes
}
