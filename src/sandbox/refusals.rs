//! From a command's error messages to the paths that its confinement refused. The kernel tells only the command.

use std::os::unix::fs::FileTypeExt;
use std::path::{Path, PathBuf};

use nix::unistd::{AccessFlags, access};

use super::Plan;
use super::work::is_file_name;
use crate::classify::Places;
use crate::files::{real_path, resolve_tool_path};
use crate::process::protocol::Level;

const MAX_REFUSALS: usize = 5;
const WRITING_WORDS: &[&str] = &["create", "writ", "touch", "remove", "mkdir", "unlink", "rename", "tee:"];
const QUOTES: &[char] = &['\'', '"', '`', '‘', '’', '“', '”'];

/// One thing that a command was refused.
#[derive(Debug, PartialEq)]
pub struct Refusal {
    /// `write`, `read` or `connect`.
    pub act: &'static str,
    /// Where, as the user would write it.
    pub path: String,
    /// The entry of `writable` or `readable` that would allow it.
    pub entry: String,
    /// Why it is better allowed once than by a setting, as the rest of a sentence that starts with the path.
    pub caution: Option<&'static str>,
}

impl Plan {
    /// What each of `complaints` shows to have been refused. One is an error's line, after the few lines before it.
    pub fn refusals(&self, complaints: &[String]) -> Vec<Refusal> {
        let mut found: Vec<Refusal> = Vec::new();
        for complaint in complaints {
            let mut lines = complaint.lines().rev();
            let error = lines.next().unwrap_or_default();
            // Some programs name the path first, and the cause on a line of its own.
            let earlier = lines.flat_map(names_in).filter(|name| name.starts_with('/'));
            let earlier = earlier.filter(|_| !names_in(error).iter().any(|name| name.contains('/')));
            let refusal = names_in(error).into_iter().chain(earlier).find_map(|name| self.refusal(name, error));
            found.extend(refusal.filter(|refusal| found.iter().all(|known| known.entry != refusal.entry)));
        }
        found.truncate(MAX_REFUSALS);
        found
    }

    /// `path` as the user would write it.
    pub fn spelled(&self, path: &Path) -> String {
        spelled(path, &self.snapshot.rulebook.site.places)
    }

    fn refusal(&self, name: &str, error: &str) -> Option<Refusal> {
        let (plan, places) = (&self.confinement, &self.snapshot.rulebook.site.places);
        let path = real_path(&resolve_tool_path(name, &places.cwd, &places.home));
        let existing = path.ancestors().find(|it| it.exists())?;
        let error = error.to_lowercase();
        let is_by_mount = ["read-only", "erofs", "busy"].iter().any(|sign| error.contains(sign));
        // What the user could not do either is no refusal of ours.
        let is_users = || access(existing, AccessFlags::W_OK).is_ok();
        let is_write =
            is_by_mount || WRITING_WORDS.iter().any(|word| error.replace(&name.to_lowercase(), "").contains(word));
        let refusal = |act, entry: String, caution| Refusal { act, path: spelled(&path, places), entry, caution };
        if path.metadata().is_ok_and(|found| found.file_type().is_socket()) {
            return is_users().then(|| refusal("connect", spelled(&path, places), None));
        }
        if plan.hides(&path) && !is_write {
            return Some(refusal("read", spelled(&path, places), None));
        }
        let protected = plan.protected.iter().filter(|it| path.starts_with(it) && **it != places.home).min();
        let is_held = match plan.ability.level {
            Level::Full => is_by_mount,
            Level::Basic => protected.is_none() && !path.starts_with("/proc"),
            Level::Seatbelt => true,
        };
        if !is_held || plan.may_write(&path) || !is_users() {
            return None;
        }
        let entry = protected.cloned().unwrap_or_else(|| entry_for(&path, places));
        let caution = if protected.is_some() || self.snapshot.rulebook.protected.contains(&path) {
            Some("which runs later or steers a program")
        } else {
            is_wide(&entry, places).then_some("whose name is new each time")
        };
        let slash = if entry != path && !entry.exists() && entry.extension().is_some() { "/" } else { "" };
        Some(refusal("write", spelled(&entry, places) + slash, caution))
    }
}

/// Whether `folder` holds every program's files.
fn is_wide(folder: &Path, places: &Places) -> bool {
    let in_home = folder.strip_prefix(&places.home).ok().and_then(Path::to_str);
    places.project.starts_with(folder)
        || places.home.starts_with(folder)
        || in_home.is_some_and(|it| [".cache", ".config", ".local", ".local/share", ".local/state"].contains(&it))
}

/// The narrowest path that is likely to be enough for a program that wanted to write `path`.
fn entry_for(path: &Path, places: &Places) -> PathBuf {
    let missing = path.ancestors().take_while(|it| !it.exists()).filter(|it| !is_wide(it, places)).last();
    let is_file = if path.exists() { !path.is_dir() } else { is_file_name(&path.to_string_lossy()) };
    let entry = match missing {
        Some(missing) if is_made_up(missing) => missing.parent(),
        Some(folder) if folder != path => missing,
        _ => path.parent().filter(|parent| is_file && !is_wide(parent, places)),
    };
    entry.unwrap_or(path).to_owned()
}

/// Whether a program seems to have drawn the name of `path` at random.
fn is_made_up(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    name.chars().filter(char::is_ascii_digit).count() >= 5 || (name.starts_with(".tmp") && name.len() > 8)
}

/// `path` as a policy would name it.
pub fn spelled(path: &Path, places: &Places) -> String {
    let in_project = path.strip_prefix(&places.project).ok().filter(|_| !places.home.starts_with(&places.project));
    match (in_project, path.strip_prefix(&places.home)) {
        (Some(rest), _) if !rest.as_os_str().is_empty() => rest.to_string_lossy().into_owned(),
        (_, Ok(rest)) => format!("~/{}", rest.display()),
        _ => path.to_string_lossy().into_owned(),
    }
}

/// What in a line may be a path, the likeliest first: what is quoted, and else what stands before the error.
fn names_in(line: &str) -> Vec<&str> {
    // The apostrophe of "couldn't" opens no quote.
    let is_apostrophe = |at: usize| line[..at].ends_with('n') && line[at..].starts_with("'t ");
    let marks: Vec<_> = line.match_indices(QUOTES).filter(|(at, _)| !is_apostrophe(*at)).collect();
    let quoted = marks.chunks_exact(2).map(|pair| &line[pair[0].0 + pair[0].1.len()..pair[1].0]);
    let parts: Vec<_> = line.split(": ").collect();
    // The first of several parts is the program, and the last is the error.
    let middle = parts.get(1..parts.len() - 1).unwrap_or_default();
    let whole = middle.iter().rev().copied().filter(|part| part.starts_with('/'));
    let last_word = middle.last().and_then(|part| part.rsplit(' ').next()).filter(|_| marks.is_empty());
    let words = line.split(' ').skip(usize::from(parts.len() > 2)).map(|word| word.trim_matches([':', ',', '(', ')']));
    let absolute = words.map(|word| word.trim_start_matches("unix://")).filter(|word| word.starts_with('/'));
    let last_word = last_word.filter(|word| !["connect", "EACCES", "EROFS", "EPERM", "EBUSY"].contains(word));
    quoted.rev().chain(whole).chain(last_word).chain(absolute).filter(|name| !name.is_empty()).collect()
}

#[cfg(test)]
mod tests {
    use super::names_in;

    #[test]
    fn the_path_comes_first_in_each_programs_message() {
        for (line, path) in [
            ("touch: cannot touch '/h/my file': Read-only file system", "/h/my file"),
            ("mkdir: cannot create directory ‘.tap’: Read-only file system", ".tap"),
            ("/bin/bash: line 1: /h/my file: Permission denied", "/h/my file"),
            ("test.sh: 1: cannot create src/main.js: Read-only file system", "src/main.js"),
            ("Error: EROFS: read-only file system, mkdir '/h/a'", "/h/a"),
            ("OSError: [Errno 30] Read-only file system: '/h/a'", "/h/a"),
            ("mv: cannot move 'a' to '/h/a': Permission denied", "/h/a"),
            ("error: couldn't create `/h/a`: Permission denied (os error 13)", "/h/a"),
            ("open /h/a: permission denied", "/h/a"),
            ("error: could not write config file .git/config: Device or resource busy", ".git/config"),
            ("dial unix /run/docker.sock: connect: permission denied", "/run/docker.sock"),
            ("Error: connect EACCES /h/a.sock", "/h/a.sock"),
        ] {
            assert_eq!(names_in(line).first(), Some(&path), "{line}");
        }
    }
}
