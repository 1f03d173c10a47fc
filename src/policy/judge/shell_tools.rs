//! Calls of `bash` and `powershell`.

use super::{Judge, PROTECTED_ADVICE, by_rule};
use crate::budget::{Limit, MAX_COMMAND_BYTES};
use crate::classify::{self, Access, Analysis, Category, Finding, Identity, Touch};
use crate::policy::rule::Rule;
use crate::policy::ruling::{Judged, shorten};
use crate::policy::settings::Ground;
use crate::policy::{Action, Decision, Loss, only_reads};
use crate::shell::{Dialect, Span};

const OPAQUE_ADVICE: &str = "Write the command out plainly, or put the code in a script file and run that.";
/// Past this many, further commands are still counted, but no longer put into words.
const MAX_DECISIONS: usize = 256;

/// A rule for this call, with the part of the whole text that its pattern matches.
type Candidate<'a> = (&'a Rule, Option<Span>);

/// One command, with those around it.
#[derive(Clone, Copy)]
pub(super) struct Subject<'f> {
    /// Every command of the call.
    pub all: &'f [Finding],
    pub so_far: &'f [Finding],
    pub finding: &'f Finding,
}

impl<'a> Judge<'a> {
    pub(super) fn shell_call(&mut self, dialect: Dialect) {
        let call = self.call;
        let text = call.command.as_deref().unwrap_or_default();
        let mut analysis = match call.command {
            Some(_) => classify::analyse(text, dialect, &self.book.site, self.budget),
            None => Analysis { findings: Vec::new(), unreadable: vec![(0..0, "has no command in it")] },
        };
        for touch in analysis.findings.iter_mut().flat_map(|finding| &mut finding.touches) {
            if touch.is_irreplaceable && touch.real.iter().all(|spot| self.memory.made(&spot.base)) {
                touch.loss = None;
            }
        }
        self.ruling.losses = losses_of(&analysis);
        let candidates = self.candidates(text);
        let limit = self.budget.exceeded();
        let mut allowing: Vec<Option<&Rule>> = Vec::with_capacity(analysis.findings.len());
        for (index, finding) in analysis.findings.iter().enumerate() {
            let inherited = finding.command.script_owner.and_then(|owner| allowing[owner]);
            allowing.push(self.command(
                Subject { all: &analysis.findings, so_far: &analysis.findings[..=index], finding },
                &candidates,
                inherited,
            ));
        }
        for (span, why) in analysis.unreadable.iter().filter(|(_, why)| Some(*why) != limit.map(Limit::why)) {
            self.unreadable(text, span, why, &analysis.findings, &allowing, &candidates);
        }
        if let Some(limit) = self.budget.exceeded() {
            self.unjudged(text, limit, &candidates);
        }
        for (rule, matched) in candidates {
            let is_about_call = if rule.regex.is_some() {
                rule.is_regex_alone() && matched.is_some()
            } else {
                !rule.names_a_command() && rule.paths.is_none()
            };
            let is_said = self.ruling.decisions.iter().any(|decision| decision.ground == rule.ground);
            if is_about_call
                && !is_said
                && rule.ground.action > Action::Allow
                && self.fits_project(rule, &self.book.site.places.cwd)
            {
                self.apply_to_call(rule, matched);
            }
        }
    }

    fn ground_of(&self, category: Category) -> &'a Ground {
        let is_recoverable = category == Category::Destructive && self.call.is_held && self.ruling.losses.is_some();
        if is_recoverable { &self.book.recoverable } else { self.book.category(category) }
    }

    fn candidates(&mut self, text: &str) -> Vec<Candidate<'a>> {
        let mut candidates = Vec::with_capacity(self.rules.len());
        for rule in std::mem::take(&mut self.rules) {
            let in_budget = || text.len() <= MAX_COMMAND_BYTES && self.budget.remains();
            match rule.regex.as_ref().map(|regex| in_budget().then(|| regex.find(text).ok()).flatten()) {
                None => candidates.push((rule, None)),
                Some(Some(matched)) => candidates.push((rule, matched)),
                Some(None) => self.over_budget(rule),
            }
        }
        candidates
    }

    /// What was not judged might be anything, so it gets the strictest action that any command could, and asks at least.
    fn unjudged(&mut self, text: &str, limit: Limit, candidates: &[Candidate<'a>]) {
        self.ruling.opaque = true;
        self.ruling.categories.add(Category::Unknown);
        let book = self.book;
        let in_force = |rule: &&Rule| self.fits_project(rule, &book.site.places.cwd);
        let rules = candidates.iter().map(|(rule, _)| *rule).filter(in_force).map(|rule| &rule.ground);
        let settings =
            Category::ALL.iter().map(|it| book.category(*it)).chain([&book.read_secret, &book.change_protected]);
        let block = settings.chain(rules).find(|ground| ground.action == Action::Block);
        let own = Ground { action: book.opaque.action.max(Action::Ask), ..book.opaque.clone() };
        self.decide(block.unwrap_or(&own), |judge, blank| Decision {
            span: Some(0..text.len()),
            what: format!("`{}` {}, so it may do anything.", shorten(text), limit.why()),
            advice: OPAQUE_ADVICE,
            identity: judge.exact_identity(),
            ..blank
        });
    }

    fn unreadable(
        &mut self,
        text: &str,
        span: &Span,
        why: &str,
        findings: &[Finding],
        allowing: &[Option<&Rule>],
        candidates: &[Candidate],
    ) {
        self.ruling.opaque = true;
        self.ruling.categories.add(Category::Unknown);
        let has_allowed_owner = || {
            findings.iter().zip(allowing).any(|(finding, rule)| {
                rule.is_some() && finding.command.span == *span && finding.command.parent.is_none()
            })
        };
        let allows_all = |(rule, matched): &&Candidate| {
            let covers =
                if rule.regex.is_some() { *matched == Some(0..text.len()) && rule.allows_whole_lines() } else { true };
            rule.ground.action == Action::Allow
                && covers
                && !rule.names_a_command()
                && rule.paths.is_none()
                && self.fits_project(rule, &self.book.site.places.cwd)
        };
        if let Some((rule, _)) = candidates.iter().find(allows_all) {
            self.ruling.allowed_by = Some(rule.ground.clone());
        } else if self.ruling.decisions.len() < MAX_DECISIONS && !has_allowed_owner() {
            let part = text.get(span.clone()).filter(|part| part.trim().len() > 8).unwrap_or(text);
            self.decide(&self.book.opaque, |judge, blank| Decision {
                span: Some(span.clone()),
                what: format!("`{}` {why}.", shorten(part)),
                advice: OPAQUE_ADVICE,
                identity: judge.exact_identity(),
                ..blank
            });
        }
    }

    /// Judges one command. Gives the rule that allows it, if one does.
    fn command(
        &mut self,
        subject: Subject,
        candidates: &[Candidate<'a>],
        inherited: Option<&'a Rule>,
    ) -> Option<&'a Rule> {
        let (book, finding) = (self.book, subject.finding);
        let first_decision = self.ruling.decisions.len();
        self.ruling.categories = self.ruling.categories.union(finding.all_categories());
        self.ruling.opaque |= finding.opaque.is_some();

        let (mut allowing, mut allowing_paths) = (inherited, Vec::new());
        for (rule, matched) in candidates {
            if !self.fits_command(rule, matched.as_ref(), subject) {
                continue;
            }
            match rule.ground.action {
                Action::Allow if rule.paths.is_some() => allowing_paths.push(*rule),
                Action::Allow => allowing = Some(rule),
                _ if rule.paths.is_some()
                    && !finding
                        .touches
                        .iter()
                        .filter(|touch| rule.fits_access(touch.access))
                        .flat_map(|touch| &touch.spots)
                        .any(|spot| rule.fits_path(&spot.spelled())) => {}
                _ if rule.is_about_commands() || rule.paths.is_some() => {
                    self.about(subject, &rule.ground, None, |text, blank| by_rule(rule, text, blank));
                }
                _ => {}
            }
        }
        if let Some(rule) = allowing {
            self.ruling.allowed_by = Some(rule.ground.clone());
        } else if let Some(why) = finding.opaque {
            self.about(subject, &book.opaque, None, |text, blank| Decision {
                what: format!("`{text}` {why}."),
                advice: OPAQUE_ADVICE,
                ..blank
            });
        }
        let strictest = finding
            .categories
            .iter()
            .min_by_key(|category| (std::cmp::Reverse(self.ground_of(*category).action), !category.is_harmful()));
        if let (Some(category), None) = (strictest, allowing) {
            let why = finding.why.as_deref().filter(|_| category.is_harmful()).unwrap_or(category.meaning());
            self.about(subject, self.ground_of(category), None, |text, blank| Decision {
                what: format!("`{text}` {why}."),
                ..blank
            });
        }
        for touch in &finding.touches {
            // Every spot must fit, so that a link cannot carry an allowance elsewhere.
            let is_allowed = allowing_paths.iter().any(|rule| {
                rule.fits_access(touch.access) && touch.spots.iter().all(|spot| rule.fits_path(&spot.spelled()))
            });
            self.touch(subject, touch, is_allowed, allowing.is_some());
        }
        if self.call.explain {
            let own = self.ruling.decisions[first_decision..]
                .iter()
                .map(|decision| &decision.ground)
                .max_by_key(|ground| ground.action);
            let ground = own
                .or(allowing.map(|rule| &rule.ground))
                .or(strictest.map(|category| book.category(category)))
                .cloned();
            let (categories, parent) = (finding.all_categories(), finding.command.parent);
            let first_words = finding.command.words.iter().take(8).map(|word| word.text.clone()).collect();
            self.ruling.commands.push(Judged {
                text: shorten(&finding.text()),
                first_words,
                categories,
                parent,
                ground,
            });
        }
        allowing
    }

    /// Whether `rule` fits, its paths aside. `matched` is where its pattern matches the whole text.
    fn fits_command(&mut self, rule: &Rule, matched: Option<&Span>, subject: Subject) -> bool {
        let (finding, command) = (subject.finding, &subject.finding.command);
        let places = &self.book.site.places;
        let mut folders = command.folders.iter().map(|folder| folder.path().unwrap_or(&places.cwd));
        if !rule.fits_last(subject.so_far, &self.book.site) || !folders.any(|folder| self.fits_project(rule, folder)) {
            return false;
        }
        let covers = matched.is_some_and(|span| span.start <= command.span.start && command.span.end <= span.end);
        if rule.regex.is_none() || (covers && rule.allows_whole_lines()) {
            return true;
        }
        let outcome = self.budget.remains().then(|| rule.regex_matches(&finding.text()).ok()).flatten();
        outcome.unwrap_or_else(|| {
            if self.ruling.decisions.len() < MAX_DECISIONS {
                self.over_budget(rule);
            }
            false
        })
    }

    fn touch(&mut self, subject: Subject, touch: &Touch, is_path_allowed: bool, is_command_allowed: bool) {
        let (book, command, file) = (self.book, &subject.finding.command, &touch.shown);
        let is_local = command.host.is_none();
        if touch.access.writes() && is_local {
            self.ruling.writes.push(file.clone());
        }
        if touch.is_secret {
            self.ruling.secrets.push(file.clone());
        }
        if is_path_allowed {
            return;
        }
        if touch.is_secret && book.read_secret.action > Action::Allow {
            self.about(subject, &book.read_secret, Some(touch), |text, blank| Decision {
                what: format!("`{text}` reads the secret file {file}."),
                ..blank
            });
        }
        if let Some(why) = touch.loss.as_ref().filter(|_| !is_command_allowed) {
            self.about(subject, self.ground_of(Category::Destructive), Some(touch), |text, blank| Decision {
                what: format!("`{text}` {why}."),
                ..blank
            });
        }
        if touch.access.changes() && touch.spots.iter().any(|spot| book.protected.contains(&spot.spelled())) {
            let verb = if touch.access == Access::Mention { "may change" } else { "changes" };
            self.about(subject, &book.change_protected, Some(touch), |text, blank| Decision {
                what: format!("`{text}` {verb} {file}, which steers Belay, runs later or grants access."),
                advice: PROTECTED_ADVICE,
                ..blank
            });
        }
        if touch.access.redirects()
            && is_local
            && !touch.is_temp
            && command.script_owner.is_none()
            && !is_command_allowed
        {
            self.redirection(subject, touch);
        }
    }

    /// Records what `ground` says about a command, or about one of its files. `describe` gets the command's text.
    pub(super) fn about(
        &mut self,
        subject: Subject,
        ground: &Ground,
        touch: Option<&Touch>,
        describe: impl FnOnce(&str, Decision) -> Decision,
    ) {
        let is_said = || {
            self.ruling
                .decisions
                .iter()
                .any(|decision| decision.ground.action >= ground.action && decision.identity.is_none())
        };
        let is_full = self.ruling.decisions.len() >= MAX_DECISIONS;
        if is_full && (ground.action == Action::Allow || is_said()) {
            return;
        }
        self.decide(ground, |judge, blank| {
            let (finding, span) = (subject.finding, subject.finding.command.span.clone());
            let typed =
                || judge.call.command.as_deref().and_then(|text| text.get(span.clone())).unwrap_or_default().to_owned();
            let is_as_typed = finding.command.parent.is_none()
                && (finding.command.words.first().is_none_or(|name| {
                    name.text.starts_with(['[', '.']) && finding.command.dialect == Dialect::PowerShell
                }) || touch.is_some_and(|touch| touch.access.redirects()));
            let text = shorten(&if is_as_typed { typed() } else { finding.text() });
            // A question that stands for the ones left out cannot have been answered before.
            let identity = (!is_full && ground.action == Action::Ask)
                .then(|| classify::identity(subject.so_far, touch, &judge.book.site))
                .flatten();
            let identity: Option<Identity> =
                identity.and_then(|identity| if identity.is_exact { Some(identity) } else { judge.exact_identity() });
            describe(&text, Decision { command: Some(subject.so_far.len() - 1), span: Some(span), identity, ..blank })
        });
    }
}

/// What the destructive commands lose, unless one loses more than files. Any other work could put anything in their way.
fn losses_of(analysis: &Analysis) -> Option<Vec<Loss>> {
    let destructive = || analysis.findings.iter().filter(|it| it.all_categories().has(Category::Destructive));
    if destructive().next().is_none() {
        return Some(Vec::new());
    }
    let mut touches = analysis.findings.iter().flat_map(|finding| &finding.touches);
    let is_other_work = |it: &Finding| !only_reads(it) && it.lost_files().is_none();
    if !analysis.unreadable.is_empty()
        || touches.any(|it| it.access == Access::Alter)
        || analysis.findings.iter().any(is_other_work)
    {
        return None;
    }
    let mut losses = Vec::new();
    for finding in destructive() {
        let is_by_git = classify::program_name(&finding.command) == "git";
        losses.extend(finding.lost_files()?.into_iter().map(|spot| Loss { spot: spot.clone(), is_by_git }));
    }
    Some(losses)
}
