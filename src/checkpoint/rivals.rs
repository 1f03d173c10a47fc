//! Telling whose a change is, when two sessions worked in one folder at the same time.
//!
//! A walk sees every change made meanwhile. One that another session or a restore named is that one's. Where nothing
//! tells whose it is, it is contested.

use std::collections::HashMap;

use super::history::History;
use super::journal::{Time, overlap};
use super::version::{Name, Version};

type BeforeAndAfter = [Option<Version>; 2];

/// A batch or a restore that ran beside another prompt's batch.
struct Rival {
    prompt: Option<u32>,
    during: (Time, Time),
    /// Whether it named each path, and what it made of it, if that is known yet.
    paths: HashMap<Name, (bool, Option<BeforeAndAfter>)>,
    may_be_anywhere: bool,
}

impl History {
    pub(super) fn tell_sessions_apart(&mut self) {
        let steps = || self.prompts.iter().flat_map(|it| it.steps.iter().map(|step| (it.number, step)));
        let changing: Vec<_> =
            steps().filter(|(_, step)| !step.changes.is_empty()).map(|(at, it)| (at, it.during())).collect();
        let matters = |prompt, time| changing.iter().any(|(at, other)| Some(*at) != prompt && overlap(time, *other));
        let mut rivals = Vec::new();
        // A batch that was cut short has only guesses, which must not take anything from a batch that knows.
        for (number, step) in steps().filter(|(_, step)| !step.was_cut_short && !step.changes.is_empty()) {
            if matters(Some(number), step.during()) {
                let paths = step.changes.iter().map(|it| (it.path.clone(), (it.is_named, Some([it.before, it.after]))));
                rivals.push(Rival {
                    prompt: Some(number),
                    during: step.during(),
                    paths: paths.collect(),
                    may_be_anywhere: false,
                });
            }
        }
        for prompt in &self.prompts {
            rivals.extend(prompt.open.values().map(|(batch, named)| Rival {
                prompt: Some(prompt.number),
                during: (batch.began, Time::MAX),
                paths: named.keys().map(|path| (path.clone(), (true, None))).collect(),
                may_be_anywhere: batch.is_anywhere,
            }));
        }
        for restore in &self.restores {
            let during = (restore.intent.time, restore.done.as_ref().map_or(restore.intent.time, |done| done.0));
            if matters(None, during) {
                let paths = restore.items().map(|it| (it.path.clone(), (true, Some([it.from, it.to])))).collect();
                rivals.push(Rival { prompt: None, during, paths, may_be_anywhere: false });
            }
        }
        for prompt in &mut self.prompts {
            for step in &mut prompt.steps {
                let time = step.during();
                for rival in rivals.iter().filter(|it| it.prompt != Some(prompt.number) && overlap(time, it.during)) {
                    step.changes.retain_mut(|change| {
                        let (is_theirs, made) = match rival.paths.get(&change.path) {
                            Some(known) => *known,
                            None if rival.may_be_anywhere => (false, None),
                            None => return true,
                        };
                        change.is_contested |= is_theirs || !change.is_named;
                        !(is_theirs && !change.is_named && made == Some([change.before, change.after]))
                    });
                }
            }
        }
    }
}
