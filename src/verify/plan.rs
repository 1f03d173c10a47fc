//! What a shell command will do, in order, and how to learn the exit status of each check in it.
//!
//! A check `X` is run as `{ X && note 0 || note $?; }`, where `note` appends the status to a file and returns it. So
//! the shell sees the same status and the same output as before, with or without `set -e` and `pipefail`.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use super::check::{Check, Family};
use super::ledger::Change;
use super::required::Required;
use crate::budget::Budget;
use crate::classify::{self, Access, Category, Finding, Site, program_name};
use crate::files::{Spot, read_text, real_path, resolve_read_path, resolve_tool_path};
use crate::policy::{Call, Snapshot, only_reads};
use crate::shell::script::{Body, Link, RedirectKind, Script, Stage};
use crate::shell::{self, Dialect, Span};
use crate::workspace::git;

/// `head` would cut a check short, so the rest of its output is read and dropped, up to this much.
const MAX_DRAINED_BYTES: usize = 256 << 20;
const MAX_MARK_BYTES: u64 = 1 << 20;
/// Git commands that leave the work tree's files alone.
const GIT_BOOKKEEPING: &[&str] = &["add", "commit", "push", "fetch", "tag", "branch"];

/// One typed command that matters.
pub enum Step {
    /// It validates.
    Check(Planned),
    /// It changes these files, or with `None`, any.
    Change(Option<Vec<PathBuf>>),
}

pub struct Planned {
    pub check: Check,
    pub span: Span,
    /// Whether the typed command's status is the check's own.
    pub is_own_status: bool,
    /// Whether the whole line can succeed only if this does.
    pub is_decisive: bool,
    /// Whether nothing runs after it.
    pub is_last: bool,
    /// Whether some of what it prints may go elsewhere.
    pub is_diverted: bool,
}

#[derive(Default)]
pub struct Plan {
    pub steps: Vec<Step>,
    /// The files that it is seen to write, temp files aside.
    pub writes: Vec<PathBuf>,
    /// The files that it prints whole.
    pub shows: Vec<PathBuf>,
    /// Whether all that it changes comes from moving to a branch's latest commit.
    pub only_switches: bool,
    /// Whether it has git fill submodules, or another part of a sparse checkout.
    fills_submodules: bool,
    moves_sparse_checkout: bool,
    script: Script,
}

/// Each typed command of `findings`, with what it runs.
pub fn families(findings: &[Finding]) -> impl Iterator<Item = Family<'_>> {
    findings.chunk_by(|_, next| next.command.parent.is_some()).scan(0, |offset, members| {
        *offset += members.len();
        Some(Family { members, offset: *offset - members.len() })
    })
}

impl Plan {
    pub fn of(text: &str, dialect: Dialect, site: &Site, required: &Required) -> Self {
        let analysis = classify::analyse(text, dialect, site, &Budget::full());
        let mut plan = Self::default();
        let (mut is_stashed, mut switches) = (false, 0);
        for family in families(&analysis.findings) {
            let typed = &family.members[0];
            // What runs between `git stash` and `git stash pop` says nothing of the work.
            let has = |word: &str| typed.command.words.iter().any(|it| it.text == word);
            if program_name(&typed.command) == "git" && has("stash") && !has("list") {
                is_stashed = !has("pop") && !has("apply");
            }
            if program_name(&typed.command) == "git" {
                plan.fills_submodules |= has("submodule") && has("update");
                plan.moves_sparse_checkout |= has("sparse-checkout");
            }
            let writes = named_files(family.members, |access| access.changes() && access != Access::Mention);
            plan.writes.extend(writes.iter().cloned());
            match required.recognise(&family, &site.places.project).filter(|_| !is_stashed) {
                Some((check, is_own_status)) => {
                    let span = typed.command.span.clone();
                    plan.steps.push(Step::Check(Planned {
                        check,
                        span,
                        is_own_status,
                        is_decisive: false,
                        is_last: false,
                        is_diverted: typed.command.is_piped || typed.touches.iter().any(|it| it.access.writes()),
                    }));
                }
                None if family.members.iter().all(only_reads) => {
                    plan.shows.extend(named_files(family.members, |it| it == Access::Show && !typed.command.is_piped));
                }
                None => {
                    switches += usize::from(is_switch(typed));
                    plan.steps.push(Step::Change(is_fully_named(family.members).then_some(writes)));
                }
            }
        }
        if !analysis.unreadable.is_empty() {
            plan.steps.push(Step::Change(None));
        }
        let unnamed = plan.steps.iter().filter(|step| matches!(step, Step::Change(None))).count();
        let fixes = plan.checks().any(|planned| planned.check.fixes);
        plan.only_switches = switches > 0 && switches == unnamed && plan.writes.is_empty() && !fixes;
        if plan.checks().next().is_some() {
            plan.script = shell::parse(text.to_owned(), dialect, 0, &Budget::full()).unwrap_or_default();
            plan.find_decisive();
        }
        plan
    }

    pub fn checks(&self) -> impl Iterator<Item = &Planned> {
        self.steps.iter().filter_map(|step| if let Step::Check(planned) = step { Some(planned) } else { None })
    }

    /// Whether `change` is only git bringing out or putting away what the repository at `root` already had.
    pub fn checks_out(&self, change: &Change, root: &Path) -> bool {
        if !(self.fills_submodules || self.moves_sparse_checkout)
            || self.writes.iter().any(|it| change.path.starts_with(it))
        {
            return false;
        }
        let Some(top) = git::work_tree(&change.path) else { return false };
        let is_due = (self.fills_submodules && top != root)
            || (self.moves_sparse_checkout && (change.before.is_none() || change.after.is_none()));
        is_due && (change.after.is_none() || git::Index::of(top).holds(&change.path))
    }

    fn find_decisive(&mut self) {
        let Some(top) = self.script.blocks.first().filter(|_| self.script.doubt.is_none()) else { return };
        let start = top.iter().rposition(|stage| stage.link != Link::And).unwrap_or(0);
        // An earlier `exit 0` would end the line well without running anything after it.
        let leaves = |stage: &Stage| {
            let name = self.script.text.get(stage.span.clone()).and_then(|text| text.split_whitespace().next());
            let name = name.map(str::to_ascii_lowercase);
            matches!(name.as_deref(), Some("exit" | "exec" | "trap" | "return"))
        };
        let may_leave = self.script.blocks.iter().flatten().any(leaves);
        let must_pass = |it: &Stage| {
            matches!(it.body, Body::Simple { .. } | Body::Element(_)) && !it.negated && it.link != Link::Or
        };
        let chain = top.iter().enumerate().skip(start).filter(|(_, it)| must_pass(it) && !may_leave);
        let decisive: HashMap<usize, bool> = chain.map(|(at, stage)| (stage.span.start, at + 1 == top.len())).collect();
        for step in &mut self.steps {
            if let Step::Check(planned) = step {
                let is_last = decisive.get(&planned.span.start);
                (planned.is_decisive, planned.is_last) = (is_last.is_some(), is_last == Some(&true));
            }
        }
    }

    /// The command with each check's status appended to `marks`, as its place in the text and the status. `None` if the
    /// command's own status says all, or if it cannot be rewritten safely.
    pub fn instrument(&self, marks: &Path) -> Option<String> {
        let is_alone = self.script.blocks.first()?.len() == 1 && self.checks().all(|planned| planned.is_last);
        if is_alone || self.script.dialect != Dialect::Bash || self.script.doubt.is_some() {
            return None;
        }
        let starts: BTreeSet<usize> = self.checks().map(|planned| planned.span.start).collect();
        let mut wraps: Vec<(&Span, String)> = Vec::new();
        for block in &self.script.blocks {
            let holds_a_check = |stage: &Stage| starts.range(stage.span.clone()).next().is_some();
            for (at, stage) in block.iter().enumerate().filter(|(_, stage)| holds_a_check(stage)) {
                if starts.contains(&stage.span.start) && can_wrap(stage) {
                    wraps.push((&stage.span, format!("__belay_note {}", stage.span.start)));
                }
                let reader = block.get(at + 1).filter(|next| next.link == Link::Pipe && can_wrap(next));
                wraps.extend(reader.filter(|it| !holds_a_check(it)).map(|it| (&it.span, "__belay_drain".to_owned())));
            }
        }
        wraps.sort_by_key(|(span, _)| span.start);
        let marks = shell::Word::literal(marks.to_str()?.replace('\\', "/")).quoted();
        let mut text = format!(
            "__belay_note() {{ {{ echo \"$1 $2\" >>{marks} || :; }} 2>/dev/null; return \"$2\"; }}; \
             __belay_drain() {{ command head -c {MAX_DRAINED_BYTES} >/dev/null 2>&1 || :; return \"$1\"; }}; \
             __belay_note armed 0; "
        );
        let mut done = 0;
        for (span, then) in wraps {
            // A stage inside one that is wrapped already is left alone.
            let Some(between) = self.script.text.get(done..span.start) else { continue };
            text += &format!("{between}{{ {} && {then} 0 || {then} $?; }}", self.script.text.get(span.clone())?);
            done = span.end;
        }
        text += &self.script.text[done..];
        (done > 0).then_some(text)
    }
}

/// A here-document's body lies outside its stage.
fn can_wrap(stage: &Stage) -> bool {
    matches!(stage.body, Body::Simple { .. }) && stage.redirects.iter().all(|it| it.kind != RedirectKind::Feed)
}

/// `git switch`, `git pull` and `git checkout` of a branch. The checkout of a file is destructive, and so is `--force`.
fn is_switch(finding: &Finding) -> bool {
    let words: Vec<&str> = finding.command.words.iter().skip(1).map(|word| word.text.as_str()).collect();
    let moves = match (&*program_name(&finding.command), &words[..]) {
        ("git", ["switch" | "pull", ..] | ["checkout", "-b", ..]) | ("gh", ["pr", "checkout", ..]) => true,
        ("git", ["checkout", rest @ ..]) => rest.iter().filter(|word| !["-q", "--quiet"].contains(word)).count() == 1,
        _ => false,
    };
    moves && !finding.categories.has(Category::Destructive)
}

fn named_files(findings: &[Finding], wanted: impl Fn(Access) -> bool) -> Vec<PathBuf> {
    let touches = findings.iter().filter(|it| it.command.host.is_none()).flat_map(|finding| &finding.touches);
    let spots = touches.filter(|touch| wanted(touch.access) && !touch.is_temp).flat_map(|touch| &touch.real);
    spots.filter_map(|spot| spot.path().map(Path::to_owned)).collect()
}

/// Whether the command changes no files but those that it names.
fn is_fully_named(findings: &[Finding]) -> bool {
    findings.iter().all(|finding| match &*program_name(&finding.command) {
        "git" => finding.command.words.get(1).is_some_and(|verb| GIT_BOOKKEEPING.contains(&&*verb.text)),
        "sed" | "rm" | "remove-item" | "set-content" | "add-content" | "mkdir" | "touch" | "chmod" => {
            finding.touches.iter().all(|touch| touch.word.is_literal())
        }
        _ => only_reads(finding),
    })
}

pub fn may_change(step: &Step, file: &Path) -> bool {
    matches!(step, Step::Change(named) if named.as_ref().is_none_or(|named| named.iter().any(|it| file.starts_with(it))))
}

pub fn plan_for(call: &Call, snapshot: &Snapshot) -> Plan {
    let site = snapshot.rulebook.site();
    let (mut plan, places) = (Plan::default(), &site.places);
    match (call.tool.as_str(), &call.command, &call.path) {
        ("bash" | "powershell", Some(command), _) if !call.is_too_long => {
            return Plan::of(command, call.dialect().unwrap_or_default(), site, &Required::of(snapshot));
        }
        ("read", _, Some(path)) => plan.shows.push(real_path(&resolve_read_path(path, &places.cwd, &places.home))),
        ("write" | "edit", _, Some(path)) => {
            let file = real_path(&resolve_tool_path(path, &places.cwd, &places.home));
            if !places.is_temp(&Spot::exact(&file), &Budget::full()) {
                plan.steps.push(Step::Change(Some(vec![file.clone()])));
                plan.writes.push(file);
            }
        }
        _ => plan.steps.push(Step::Change(None)),
    }
    plan
}

/// Each check's status, by its place in the command. Of several runs in a loop, a failure counts.
pub fn read_marks(file: &Path) -> HashMap<String, i32> {
    let text = read_text(file, MAX_MARK_BYTES).ok().flatten().unwrap_or_default();
    std::fs::remove_file(file).ok();
    let mut marks = HashMap::new();
    for (place, status) in text.lines().filter_map(|line| line.split_once(' ')) {
        let worst = marks.entry(place.to_owned()).or_insert(0);
        *worst = status.parse().unwrap_or(1).max(*worst);
    }
    marks
}
