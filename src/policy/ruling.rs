//! The outcome of judging one call, and how it is put into words.

use super::settings::Ground;
use super::{Action, Call};
use crate::classify::{Categories, Category, Identity};
use crate::files::Spot;
use crate::shell::Span;

/// How much of a command a message quotes.
const MAX_QUOTED_CHARACTERS: usize = 160;
/// How many decisions a reason spells out.
const MAX_REASONS: usize = 4;

/// One thing that a setting or a rule says about a part of a call.
#[derive(Clone, Debug)]
pub struct Decision {
    /// The setting or the rule, and what it does.
    pub ground: Ground,
    /// The index of the command that it is about, if it is about one.
    pub command: Option<usize>,
    /// The part of the command line that it is about.
    pub span: Option<Span>,
    /// What the call does, as a sentence.
    pub what: String,
    /// What the model can do instead.
    pub advice: &'static str,
    /// What a remembered yes would cover. With `None`, no yes is remembered.
    pub identity: Option<Identity>,
}

impl Decision {
    /// The decision as one sentence, with its rule and that rule's file.
    pub fn sentence(&self) -> String {
        format!("{} [{}, {}]", self.what, self.ground.rule, self.ground.source)
    }
}

/// One simple command of a call.
#[derive(Clone, Debug)]
pub struct Judged {
    /// The command as it would run.
    pub text: String,
    /// Its name and first arguments, unquoted.
    pub first_words: Vec<String>,
    /// Its categories. A wrapper has none.
    pub categories: Categories,
    /// The index of the command that runs it.
    pub parent: Option<usize>,
    /// What decided about it.
    pub ground: Option<Ground>,
}

/// Files whose content a call would lose.
#[derive(Clone, Debug)]
pub struct Loss {
    /// Where. A folder stands for all that is in it.
    pub spot: Spot,
    /// Whether git discards them, and with them what is only staged.
    pub is_by_git: bool,
}

/// Everything that was decided about one call.
#[derive(Clone, Debug, Default)]
pub struct Ruling {
    /// The categories of all its commands.
    pub categories: Categories,
    /// The files that it is seen to write.
    pub writes: Vec<String>,
    /// The secret files that it is seen to read.
    pub secrets: Vec<String>,
    /// Whether part of what it would run cannot be known.
    pub opaque: bool,
    /// Whatever does more than allow it.
    pub decisions: Vec<Decision>,
    /// Its commands, if the call asked for an explanation.
    pub commands: Vec<Judged>,
    /// The first setting or rule that allowed a part of it.
    pub allowed_by: Option<Ground>,
    /// The milder action that it would get if the project were trusted.
    pub if_trusted: Option<Action>,
    /// Whether there may be something to say about the policy's files.
    pub has_notices: bool,
    /// What it would lose, if all of that is files which a checkpoint could hold.
    pub losses: Option<Vec<Loss>>,
}

impl Ruling {
    /// Allow, ask or block: the strictest of its decisions.
    pub fn action(&self) -> Action {
        let strictest = self.decisions.iter().map(|decision| decision.ground.action).max();
        strictest.filter(|action| *action > Action::Warn).unwrap_or(Action::Allow)
    }

    /// The decisions that have this action.
    pub fn with_action(&self, action: Action) -> impl Iterator<Item = &Decision> {
        self.decisions.iter().filter(move |decision| decision.ground.action == action)
    }

    /// What, by which rule, from which file, and what to do instead.
    pub fn reason(&self) -> String {
        let action = self.action();
        if action == Action::Allow {
            let by = |ground: &Ground| format!("Allowed [{}, {}]", ground.rule, ground.source);
            return self.allowed_by.as_ref().map_or_else(|| "Allowed: no rule stops it".to_owned(), by);
        }
        let mut lines: Vec<String> = self.with_action(action).take(MAX_REASONS).map(Decision::sentence).collect();
        let more = self.with_action(action).count() - lines.len();
        lines.extend((more > 0).then(|| format!("And {more} more.")));
        for advice in self.with_action(action).map(|decision| decision.advice).filter(|advice| !advice.is_empty()) {
            if !lines.iter().any(|line| line == advice) {
                lines.push(advice.to_owned());
            }
        }
        if self.if_trusted.is_some() {
            lines.push("The project's own policy is milder, but the user has not trusted this project.".to_owned());
        }
        lines.join("\n")
    }

    /// Drops the questions to which the user has already said yes.
    pub(super) fn approving(mut self, is_approved: impl Fn(&str) -> bool) -> Self {
        let is_settled = |decision: &mut Decision| {
            decision.ground.action == Action::Ask
                && decision
                    .identity
                    .as_ref()
                    .is_some_and(|it| is_approved(&it.text) || it.as_spelled.as_deref().is_some_and(&is_approved))
        };
        let settled: Vec<Decision> = self.decisions.extract_if(.., is_settled).collect();
        for decision in settled {
            let source = "see /belay".to_owned();
            let ground = Ground { action: Action::Allow, rule: "remembered approval".to_owned(), source };
            if let Some(command) = decision.command.and_then(|index| self.commands.get_mut(index)) {
                command.ground = Some(ground.clone());
            }
            self.allowed_by = Some(ground);
        }
        self
    }

    /// Adds what an untrusted project's policy says, which can only make the ruling stricter.
    pub(super) fn tighten(&mut self, with_project: Self) {
        self.if_trusted = Some(with_project.action()).filter(|milder| *milder < self.action());
        self.categories = self.categories.union(with_project.categories);
        self.opaque |= with_project.opaque;
        for (ours, theirs) in self.commands.iter_mut().zip(with_project.commands) {
            let action = |command: &Judged| command.ground.as_ref().map(|ground| ground.action);
            if action(&theirs) > action(ours) {
                *ours = theirs;
            }
        }
        self.secrets.extend(with_project.secrets);
        self.decisions.extend(with_project.decisions);
        self.drop_repeats();
    }

    /// While a policy file is broken, only reads run unasked.
    pub(super) fn hold_for_broken_policy(&mut self, call: &Call, error: &str) {
        if self.categories != Categories::only(Category::SafeRead) || self.opaque {
            self.decisions.insert(
                0,
                Decision {
                    ground: Ground { action: Action::Ask, rule: "broken policy".to_owned(), source: error.to_owned() },
                    command: None,
                    span: None,
                    what: format!("`{}` does more than read, and a policy file cannot be loaded.", call.summary()),
                    advice: "Until the user mends that file, only reads run unasked.",
                    identity: None,
                },
            );
        }
    }

    /// Keeps the first of each file and decision. A loop's commands are judged more than once.
    pub(super) fn drop_repeats(&mut self) {
        for files in [&mut self.writes, &mut self.secrets].into_iter().filter(|files| files.len() > 1) {
            let mut seen = std::collections::HashSet::new();
            files.retain(|file| seen.insert(file.clone()));
        }
        let mut seen = std::collections::HashSet::new();
        self.decisions.retain(|it| {
            seen.insert((
                it.what.clone(),
                it.ground.action as u8,
                it.identity.as_ref().map(|identity| identity.text.clone()),
            ))
        });
    }
}

/// `text` on one line, cut to a length that a message can quote.
pub fn shorten(text: &str) -> String {
    let mut characters = text.trim().chars().map(|character| if character.is_whitespace() { ' ' } else { character });
    let start: String = characters.by_ref().take(MAX_QUOTED_CHARACTERS).collect();
    if characters.next().is_some() { start + "…" } else { start }
}
