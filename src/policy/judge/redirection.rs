//! Writing a file through a redirection or `tee`.

use std::path::{Path, PathBuf};

use super::Judge;
use super::shell_tools::Subject;
use crate::classify::{self, Access, Finding, Touch, program_name};
use crate::files::Spot;
use crate::policy::memory::Seen;
use crate::policy::settings::BUILT_IN;
use crate::policy::{Decision, Loss};
use crate::shell::{Dialect, Origin};
use crate::workspace::walk;

const TYPED_ADVICE: &str = "Use the write or edit tool.";
const UNREAD_ADVICE: &str = "Read the file first, or send the output to a new file.";
const OWN_INPUT_ADVICE: &str = "Edit it in place, or send the output to a new file and move that.";
const COMPUTED_ADVICE: &str = "Name the file, or send the output to a new file in a named folder.";
const ADVICE: &str = "Use the write or edit tool. Output may go to /dev/null or to a file under /tmp.";
const WINDOWS_ADVICE: &str = "Use the write or edit tool. Output may go to $null or to a file under $env:TEMP.";

/// How many entries are looked at for the files that a search may supply.
const MAX_SEARCHED: usize = 4096;
/// How many earlier commands may have made a file.
const MAX_RECALLED: usize = 64;

impl Judge<'_> {
    /// By default this stops only what the `write` tool does as well, and output that would replace unseen work.
    /// A policy that sets `filePolicy.redirect` means every redirection.
    pub(super) fn redirection(&mut self, subject: Subject, touch: &Touch) {
        let (ground, file) = (&self.book.redirect, &touch.word.text);
        let (what, advice) = if ground.source != BUILT_IN {
            let advice = if subject.finding.command.dialect == Dialect::Bash { ADVICE } else { WINDOWS_ADVICE };
            (format!("writes {file} through the shell"), advice)
        } else if empties_its_input(subject, touch) {
            (format!("empties {file} before reading it"), OWN_INPUT_ADVICE)
        } else if touch.is_scratch
            || (touch.access == Access::Append && !is_created(subject, touch, &self.book.site.places.project))
        {
            return;
        } else if classify::writes_typed_text(subject.all, subject.so_far.len() - 1)
            && !is_elevated(subject)
            && !touch.real.iter().all(|spot| classify::is_own_log(spot, &self.book.site, self.budget))
        {
            (format!("writes {file} through the shell"), TYPED_ADVICE)
        } else if touch.access != Access::Append && touch.loss.is_none() && self.replaces_unseen_work(touch) {
            if let Some(losses) = &mut self.ruling.losses {
                losses.extend(touch.real.iter().map(|it| Loss { spot: it.clone(), is_by_git: false }));
                if self.call.is_held {
                    return;
                }
            }
            if touch.real.iter().all(|spot| spot.path().is_some()) {
                (
                    format!("replaces {file}, which has not been read, and whose content git does not hold"),
                    UNREAD_ADVICE,
                )
            } else {
                (format!("writes {file}, which is computed and may be a file with unread work in it"), COMPUTED_ADVICE)
            }
        } else {
            return;
        };
        self.about(subject, ground, Some(touch), |text, blank| Decision {
            what: format!("`{text}` {what}."),
            advice,
            ..blank
        });
    }

    fn replaces_unseen_work(&self, touch: &Touch) -> bool {
        let is_unseen_work = |file: &Path| {
            self.memory.seen(file) < Seen::Whole
                && !self.memory.made(file)
                && !classify::is_replaceable(file, &self.book.site, self.budget)
        };
        touch.real.iter().any(|spot| match (spot.path(), &spot.wild[..]) {
            (Some(file), _) => is_unseen_work(file),
            _ if classify::is_run_record(spot) => false,
            // In a known folder, a name with a computed part, such as a date, is taken to be a new one.
            (_, [name]) if touch.word.origin == Origin::Computed && name.contains(|it| it != '*') => false,
            _ => self
                .files_at(spot)
                .is_none_or(|files| files.iter().any(|file| !self.budget.remains() || is_unseen_work(file))),
        })
    }

    /// The files that `spot` may be, if they can be listed.
    fn files_at(&self, spot: &Spot) -> Option<Vec<PathBuf>> {
        if !spot.wild.iter().any(|part| part == "**") {
            return Some(spot.matches_on_disk(self.budget));
        }
        if spot.base.parent().is_none() || !self.budget.allows_slow_work() {
            return None;
        }
        let mut files = Vec::new();
        walk::each_entry(&spot.base, MAX_SEARCHED, |path, kind| {
            files.extend((kind.is_file() && spot.contains(path)).then(|| path.to_owned()));
            !path.ends_with(".git") && !path.ends_with("node_modules")
        })?;
        Some(files)
    }
}

/// Whether the file is one that the command, or one piped into it, reads. The shell empties it first.
fn empties_its_input(subject: Subject, touch: &Touch) -> bool {
    let command = &subject.finding.command;
    let is_same = |other: &Touch| {
        matches!(other.access, Access::Read | Access::Show | Access::Mention)
            && other.real == touch.real
            && (touch.word.is_literal() || other.word.text == touch.word.text)
    };
    let upstream = subject.all.get(command.upstream.clone()).unwrap_or_default();
    touch.access == Access::Redirect
        && command.dialect == Dialect::Bash
        && upstream
            .iter()
            .chain([subject.finding])
            .any(|it| it.command.host.is_none() && it.touches.iter().any(is_same))
}

/// Whether appending brings a file of the project into being. A list such as `.gitignore` is added to without a look.
fn is_created(subject: Subject, touch: &Touch, project: &Path) -> bool {
    let is_list = |file: &Path| file.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."));
    let is_missing =
        |spot: &Spot| spot.path().is_some_and(|file| file.starts_with(project) && !file.exists() && !is_list(file));
    let mut earlier = subject.so_far.iter().rev().skip(1).take(MAX_RECALLED).flat_map(|it| &it.touches);
    touch.real.iter().all(is_missing) && !earlier.any(|it| it.access.writes() && it.real == touch.real)
}

/// Whether it runs under `sudo`, which the `write` tool cannot.
fn is_elevated(subject: Subject) -> bool {
    let parent = |finding: &Finding| subject.all.get(finding.command.parent?);
    std::iter::successors(parent(subject.finding), |finding| parent(finding))
        .any(|wrapper| matches!(&*program_name(&wrapper.command), "sudo" | "doas" | "run0" | "pkexec"))
}
