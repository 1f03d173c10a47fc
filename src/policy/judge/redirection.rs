//! Writing a file through a redirection or `tee`.

use std::path::Path;

use super::Judge;
use super::shell_tools::Subject;
use crate::classify::{self, Access, Finding, Touch, program_name};
use crate::policy::memory::Seen;
use crate::policy::settings::BUILT_IN;
use crate::policy::{Decision, Loss};
use crate::shell::{Dialect, Origin};

const TYPED_ADVICE: &str = "Use the write or edit tool.";
const UNREAD_ADVICE: &str = "Read the file first, or send the output to a new file.";
const ADVICE: &str = "Use the write or edit tool. Output may go to /dev/null or to a file under /tmp.";
const WINDOWS_ADVICE: &str = "Use the write or edit tool. Output may go to $null or to a file under $env:TEMP.";

impl Judge<'_> {
    /// By default this stops only what the `write` tool does as well, and output that would replace unseen work.
    /// A policy that sets `filePolicy.redirect` means every redirection.
    pub(super) fn redirection(&mut self, subject: Subject, touch: &Touch) {
        let (ground, file) = (&self.book.redirect, &touch.word.text);
        let (what, advice) = if ground.source != BUILT_IN {
            let advice = if subject.finding.command.dialect == Dialect::Bash { ADVICE } else { WINDOWS_ADVICE };
            (format!("writes {file} through the shell"), advice)
        } else if touch.access == Access::Append || touch.is_scratch {
            return;
        } else if classify::writes_typed_text(subject.all, subject.so_far.len() - 1) && !is_elevated(subject) {
            (format!("writes {file} through the shell"), TYPED_ADVICE)
        } else if touch.loss.is_none() && self.replaces_unseen_work(touch) {
            if let Some(losses) = &mut self.ruling.losses {
                losses.extend(touch.real.iter().map(|it| Loss { spot: it.clone(), is_by_git: false }));
                if self.call.is_held {
                    return;
                }
            }
            (format!("replaces {file}, which has not been read, and whose content git does not hold"), UNREAD_ADVICE)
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
        // A name with a computed part, such as a date, is taken to be a new one.
        let files = touch.real.iter().flat_map(|spot| match spot.path() {
            Some(file) => vec![file.to_owned()],
            None if matches!(touch.word.origin, Origin::Wildcard | Origin::Supplied) => {
                spot.matches_on_disk(self.budget)
            }
            None => Vec::new(),
        });
        files.take_while(|_| self.budget.remains()).any(|file| is_unseen_work(&file))
    }
}

/// Whether it runs under `sudo`, which the `write` tool cannot.
fn is_elevated(subject: Subject) -> bool {
    let parent = |finding: &Finding| subject.all.get(finding.command.parent?);
    std::iter::successors(parent(subject.finding), |finding| parent(finding))
        .any(|wrapper| matches!(&*program_name(&wrapper.command), "sudo" | "doas" | "run0" | "pkexec"))
}
