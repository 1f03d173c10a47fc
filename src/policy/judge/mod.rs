//! Applying a rulebook to one call.

mod file_tools;
mod redirection;
mod shell_tools;

use std::path::Path;

#[cfg(unix)]
pub use file_tools::access_of;

use super::memory::Memory;
use super::rule::Rule;
use super::rulebook::Rulebook;
use super::settings::Ground;
use super::{Action, Call, Decision, Ruling};
use crate::budget::{Budget, Limit};
use crate::classify::{Category, Identity};

const ASK_ADVICE: &str = "Use a safer way, or tell the user what you need and why. Do not work around this.";
const PROTECTED_ADVICE: &str = "Tell the user what to change there.";

/// Judges `call`.
pub fn judge(book: &Rulebook, call: &Call, memory: &Memory, budget: &Budget) -> Ruling {
    let rules = book.rules.iter().filter(|rule| rule.enabled && rule.fits_tool(&call.tool));
    let mut judge = Judge { book, call, memory, budget, rules: rules.collect(), ruling: Ruling::default() };
    if call.is_too_long {
        budget.exceed(Limit::Size);
    }
    // A user's pattern cannot be interrupted at will.
    if call.command.is_some() && judge.rules.iter().any(|rule| rule.regex.is_some()) && !budget.allows_slow_work() {
        let unchecked: Vec<_> = judge.rules.extract_if(.., |rule| rule.regex.is_some()).collect();
        unchecked.into_iter().take(1).for_each(|rule| judge.over_budget(rule));
    }
    match call.dialect() {
        Some(dialect) => judge.shell_call(dialect),
        None => judge.file_call(),
    }
    let mut ruling = judge.ruling;
    if ruling.categories.only_reads() {
        ruling.categories.add(Category::SafeRead);
    }
    if !book.is_on {
        ruling.decisions.clear();
        ruling.allowed_by = Some(Ground { action: Action::Allow, ..book.settings.ground("features.gate") });
    }
    ruling.drop_repeats();
    ruling
}

struct Judge<'a> {
    book: &'a Rulebook,
    call: &'a Call,
    memory: &'a Memory,
    budget: &'a Budget,
    /// The enabled rules for this tool.
    rules: Vec<&'a Rule>,
    ruling: Ruling,
}

impl Judge<'_> {
    /// Records what `ground` says. `describe` is only called if that is more than "allow".
    fn decide(&mut self, ground: &Ground, describe: impl FnOnce(&Self, Decision) -> Decision) {
        if ground.action == Action::Allow {
            self.ruling.allowed_by.get_or_insert_with(|| ground.clone());
        } else {
            let blank = Decision {
                ground: ground.clone(),
                command: None,
                span: None,
                what: String::new(),
                advice: ASK_ADVICE,
                identity: None,
            };
            let decision = describe(self, blank);
            self.ruling.decisions.push(decision);
        }
    }

    /// The identity of a call about which nothing more general can be said: its exact text.
    fn exact_identity(&self) -> Option<Identity> {
        let text = self.call.command.as_ref().or(self.call.path.as_ref()).map_or("", String::as_str);
        let is_exact = self.call.command.is_none();
        // Every decision carries a copy, so a long text is asked about each time.
        (text.len() <= 8192 && !self.call.is_too_long).then(|| Identity {
            text: format!("{} {text}", self.call.tool).trim_end().to_owned(),
            is_exact,
            as_spelled: None,
        })
    }

    fn fits_project(&self, rule: &Rule, folder: &Path) -> bool {
        rule.fits_project(folder, &self.book.site.places.project, |profile| self.book.is_in_force(profile, folder))
    }

    /// Applies a rule that does more than allow to the call as a whole.
    fn apply_to_call(&mut self, rule: &Rule, span: Option<crate::shell::Span>) {
        if !rule.spares_reads || !self.ruling.categories.only_reads() {
            self.decide(&rule.ground, |judge, blank| Decision {
                span,
                identity: judge.exact_identity(),
                ..by_rule(rule, &judge.call.summary(), blank)
            });
        }
    }

    fn over_budget(&mut self, rule: &Rule) {
        self.decide(&Ground { action: rule.ground.action.max(Action::Ask), ..rule.ground.clone() }, |judge, blank| {
            Decision {
                what: format!(
                    "`{}` could not be checked against a commandRegex within its budget.",
                    judge.call.summary()
                ),
                advice: "Split the command, or ask the user to simplify the pattern.",
                ..blank
            }
        });
    }
}

fn by_rule(rule: &Rule, subject: &str, blank: Decision) -> Decision {
    match rule.message.as_str() {
        "" => Decision { what: format!("`{subject}` matches a rule."), ..blank },
        message => Decision { what: format!("`{subject}`: {message}"), advice: "", ..blank },
    }
}
