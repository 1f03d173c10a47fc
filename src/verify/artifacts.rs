//! Whether a build that passed left the output that the policy names.

use std::fs::File;
use std::io::{self, BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use super::check::Check;
use super::project::{folder_of_setting, nearest_project};
use crate::budget::Budget;
use crate::files::{Spot, wildcard};
use crate::policy::Snapshot;
use crate::workspace::{MAX_FILES, walk};

/// File times come from a coarser clock than ours.
const CLOCK_SLACK: Duration = Duration::from_millis(20);

/// A sentence for each fault in the output of `build`, which began at `start`.
pub fn faults(snapshot: &Snapshot, build: &Check, start: SystemTime) -> Vec<String> {
    let (settings, root) = (&snapshot.rulebook.settings, &snapshot.rulebook.site().places.project);
    let is_on = |key: &str| settings.get(&format!("artifactPolicy.{key}")) == true;
    // In a monorepo, one package's build does not answer for another's output.
    let is_its_own = |path: &Path| build.projects.iter().any(|it| nearest_project(path, root).starts_with(it));
    let mut faults = Vec::new();

    let folder = Spot::exact(folder_of_setting(&snapshot.rulebook, snapshot, "artifactPolicy.outputs"));
    for name in settings.texts("artifactPolicy.outputs") {
        let spot = folder.join(name);
        if !is_its_own(&spot.base) {
            continue;
        }
        let found = if wildcard::is_pattern(name) { spot.matches_on_disk(&Budget::full()) } else { vec![spot.base] };
        let found: Vec<PathBuf> = found.into_iter().filter(|path| path.exists()).collect();
        let files = || found.iter().flat_map(|path| files_at(path));
        let is_new = |file: std::fs::Metadata| file.modified().is_ok_and(|time| time + CLOCK_SLACK >= start);
        if found.is_empty() {
            faults.extend(is_on("verifyOutputExists").then(|| format!("{name} does not exist.")));
        } else if is_on("verifyNonEmptyOutputDir") && !files().any(|file| file.len() > 0) {
            faults.push(format!("{name} is empty."));
        } else if is_on("verifyOutputTimestamp") && !files().any(is_new) {
            faults.push(format!("{name} is older than this build."));
        }
    }

    let folder = folder_of_setting(&snapshot.rulebook, snapshot, "artifactPolicy.copies");
    let copies = settings.get("artifactPolicy.copies").as_array().into_iter().flatten();
    let copies = copies.filter_map(|copy| copy["from"].as_str().zip(copy["to"].as_str()));
    for (from, to) in
        copies.filter(|(from, _)| is_on("verifyHashWhenCopyingArtifacts") && is_its_own(&folder.join(from)))
    {
        match are_equal(&folder.join(from), &folder.join(to)) {
            Ok(true) => {}
            Ok(false) => faults.push(format!("{to} differs from {from}.")),
            Err(error) => faults.push(format!("{to} cannot be compared with {from}: {error}.")),
        }
    }
    faults
}

fn files_at(path: &Path) -> impl Iterator<Item = std::fs::Metadata> + use<> {
    let mut paths = vec![path.to_owned()];
    walk::each_entry(path, MAX_FILES, |inner, _| {
        paths.push(inner.to_owned());
        true
    });
    paths.into_iter().filter_map(|path| path.metadata().ok()).filter(|metadata| metadata.is_file())
}

fn are_equal(one: &Path, other: &Path) -> io::Result<bool> {
    let open = |path: &Path| match path.metadata()?.is_file() {
        true => File::open(path).map(BufReader::new),
        false => Err(io::Error::other("one is not a regular file")),
    };
    let (mut one, mut other) = (open(one)?, open(other)?);
    loop {
        let (left, right) = (one.fill_buf()?, other.fill_buf()?);
        let length = left.len().min(right.len());
        if length == 0 || left[..length] != right[..length] {
            return Ok(left.is_empty() && right.is_empty());
        }
        one.consume(length);
        other.consume(length);
    }
}
