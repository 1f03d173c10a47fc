//! Calls of Pi's file tools, and of tools that Belay does not know.

use super::{Judge, PROTECTED_ADVICE};
use crate::classify::{Access, Category, Identity};
use crate::files::{PathSet, Spot};
use crate::policy::call::NamedFile;
use crate::policy::memory::Seen;
use crate::policy::rule::Rule;
use crate::policy::{Action, Decision};

/// Words in an unknown tool's name which say that it changes the file that it is given.
const WRITING_WORDS: &[&str] = &["write", "edit", "patch", "replace", "create", "append"];
const DELETING_WORDS: &[&str] = &["delete", "remove", "move"];

impl Judge<'_> {
    pub(super) fn file_call(&mut self) {
        let (book, tool) = (self.book, self.call.tool.as_str());
        let only_reads = matches!(tool, "read" | "grep" | "find" | "ls");
        self.ruling.categories.add(if only_reads { Category::SafeRead } else { Category::Unknown });
        let file = self.call.file(&book.site.places);
        let mut is_allowed_by_path = false;
        for rule in self.rules.clone() {
            match self.fits_call(rule, file.as_ref()) {
                true if rule.ground.action > Action::Allow => self.apply_to_call(rule, None),
                true => {
                    is_allowed_by_path |= rule.paths.is_some();
                    self.ruling.allowed_by = Some(rule.ground.clone());
                }
                false => {}
            }
        }
        if let Some(glob) = self.call.glob.as_ref().filter(|_| tool == "grep") {
            let folder = Spot::exact(file.as_ref().map_or(&book.site.places.cwd, |file| &file.real));
            if book.site.may_be_secret(&folder.join(glob), true) {
                self.ruling.secrets.push(glob.clone());
                let what = format!("`grep` reads the secret files that {glob} matches.");
                self.decide(&book.read_secret, |_, blank| Decision { what, ..blank });
            }
        }
        let Some(NamedFile { spelled, real }) = file else { return };
        let shown = spelled.to_string_lossy().into_owned();
        let identity = |verb: &str| {
            Some(Identity { text: format!("{verb} {}", real.display()), is_exact: true, as_spelled: None })
        };
        let is_among = |set: &PathSet| set.contains(&spelled) || set.contains(&real);

        if matches!(tool, "read" | "grep") && is_among(&book.site.secrets) {
            self.ruling.secrets.push(shown.clone());
            if !is_allowed_by_path {
                let what = format!("`{tool}` reads the secret file {shown}.");
                self.decide(&book.read_secret, |_, blank| Decision { what, identity: identity("read"), ..blank });
            }
        }
        let writes = matches!(tool, "edit" | "write");
        if access_of(tool).is_some_and(Access::changes) && !is_allowed_by_path && is_among(&book.protected) {
            let what = format!("`{tool}` changes {shown}, which steers Belay, runs later or grants access.");
            self.decide(&book.change_protected, |_, blank| Decision {
                what,
                advice: PROTECTED_ADVICE,
                identity: identity("change"),
                ..blank
            });
        }
        if writes {
            let seen = if self.memory.is_kept { self.memory.seen(&real) } else { Seen::Whole };
            let needed = if tool == "write" { Seen::Whole } else { Seen::Part };
            if seen < needed && real.metadata().is_ok_and(|file| file.is_file() && file.len() > 0) {
                let (what, advice) = match seen {
                    Seen::Nothing => (
                        format!("`{tool}` would change {shown}, which has not been read in this session."),
                        "Read the file first, in a call of its own, and then try again.",
                    ),
                    _ => (
                        format!("`write` would replace all of {shown}, of which only a part has been read."),
                        "Use the edit tool, or read the rest of the file first.",
                    ),
                };
                self.decide(&book.edit_unread, |_, blank| Decision {
                    what,
                    advice,
                    identity: identity("edit unread"),
                    ..blank
                });
            }
            self.ruling.writes.push(shown);
        }
    }

    fn fits_call(&mut self, rule: &Rule, file: Option<&NamedFile>) -> bool {
        let fits_path = |file: &NamedFile| match rule.ground.action {
            // A link must not carry an allowance to somewhere else.
            Action::Allow => rule.fits_path(&file.real),
            _ => rule.fits_path(&file.spelled) || rule.fits_path(&file.real),
        };
        if rule.names_a_command()
            || !rule.fits_access(access_of(&self.call.tool).unwrap_or(Access::Mention))
            || !(rule.paths.is_none() || file.is_some_and(fits_path))
            || !self.fits_project(rule, &self.book.site.places.cwd)
        {
            return false;
        }
        match &self.call.command {
            None => rule.regex.is_none(),
            Some(command) => rule.regex_matches(command).unwrap_or_else(|_| {
                self.over_budget(rule);
                false
            }),
        }
    }
}

/// What `tool` does to the file that it is given, if its name tells.
pub fn access_of(tool: &str) -> Option<Access> {
    let has = |words: &[&str]| words.iter().any(|word| tool.to_lowercase().contains(word));
    match tool {
        "read" | "grep" => Some(Access::Read),
        _ if has(WRITING_WORDS) => Some(Access::Write),
        _ => has(DELETING_WORDS).then_some(Access::Delete),
    }
}
