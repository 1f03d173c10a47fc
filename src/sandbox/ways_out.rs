//! Whether one call goes past the sandbox's bounds, and what the user must be asked first.

use std::path::{Path, PathBuf};

use super::bounds::{holds_any, is_under};
use super::editable::{Editable, is_runner};
use super::refusals::spelled;
use super::work::{Bounds, is_file_name};
use super::{Request, Scene};
use crate::budget::Budget;
use crate::classify::{self, Access, Analysis, Category, Finding, Touch, program_name};
use crate::files::{real_path, resolve_tool_path, wildcard};
use crate::policy::{Call, Policy, access_of, only_reads, shorten};
use crate::process::protocol::Confinement;
use crate::shell::Dialect;

// No command's own key starts with a bare bracket, so no other approval can pass for one of these.
pub const WRITE_KEY: &str = "(sandbox) write ";
pub const READ_KEY: &str = "(sandbox) read ";
const OUTSIDE_KEY: &str = "(sandbox) run outside: ";

/// What a call wants beyond the sandbox.
#[derive(Default)]
pub struct Wish {
    /// Paths to write.
    pub write: Vec<String>,
    /// Hidden paths to read.
    pub read: Vec<String>,
    /// Whether the model asks to run it outside.
    pub outside: bool,
    /// Whether the user is about to be asked about this call anyway.
    pub is_asked: bool,
}

/// One thing to ask the user.
pub struct Question {
    /// What the call would do, as a sentence.
    pub what: String,
    /// The setting that would allow it unasked.
    pub setting: &'static str,
    /// What a remembered yes would cover. With `None`, no yes is remembered.
    pub key: Option<String>,
}

/// How a call runs, once each of its questions has had a yes.
#[derive(Default)]
pub struct Passage {
    /// What to ask first.
    pub questions: Vec<Question>,
    /// Whether it runs outside.
    pub is_outside: bool,
    /// The `PATH` for a command that runs outside.
    pub search_path: Option<String>,
    /// More paths to write.
    pub writable: Vec<String>,
    /// More paths to read.
    pub readable: Vec<String>,
    /// Why a command that the policy lets out stays in this time.
    pub hint: Option<String>,
    /// Why it should not run as it is, and what to do instead.
    pub refusal: Option<String>,
}

impl Policy {
    /// The sandbox's word on `call`.
    pub fn passage(&self, call: &Call, wish: &Wish, request: &Request) -> Passage {
        let scene = self.scene(request);
        let Some((dialect, command)) = call.dialect().zip(call.command.as_ref()) else {
            return Passage { questions: file_question(&scene, call).into_iter().collect(), ..Passage::default() };
        };
        let has_standing_way = !scene.book().settings.texts("sandbox.outside").is_empty()
            || scene.approvals.iter().any(|key| key.starts_with(OUTSIDE_KEY));
        if !has_standing_way && !wish.outside && !wish.is_asked && wish.write.is_empty() && wish.read.is_empty() {
            return Passage::default();
        }
        shell_passage(&Editable { scene: &scene, bounds: &Bounds::of(&scene) }, call, dialect, command, wish)
    }
}

fn shell_passage(editable: &Editable, call: &Call, dialect: Dialect, command: &str, wish: &Wish) -> Passage {
    let (scene, site) = (editable.scene, editable.scene.book().site());
    let analysis = classify::analyse(command, dialect, site, &Budget::full());
    let obstacle = if call.is_too_long { Some("is too long to read".to_owned()) } else { editable.obstacle(&analysis) };
    let identity = obstacle.is_none().then(|| classify::identity(&analysis.findings[..1], None, site)).flatten();
    let key = identity.filter(|identity| identity.is_exact).map(|identity| format!("{OUTSIDE_KEY}{}", identity.text));
    let patterns = scene.book().settings.texts("sandbox.outside");
    let named = |finding: &Finding| patterns.iter().find(|pattern| starts_as(finding, pattern));
    let outside = Passage {
        is_outside: true,
        search_path: obstacle.is_none().then(|| editable.safe_path()),
        ..Passage::default()
    };

    let is_remembered = key.as_ref().is_some_and(|key| scene.approvals.contains(key));
    if is_remembered || (obstacle.is_none() && named(&analysis.findings[0]).is_some()) {
        return outside;
    }
    // A yes to the gate would be of no use inside, so the same prompt asks to go outside.
    let asks_for_paths = !wish.write.is_empty() || !wish.read.is_empty();
    let leaving = if wish.is_asked && !asks_for_paths { needing_rights(editable, &analysis) } else { Vec::new() };
    if let Some(first) = leaving.first().filter(|_| !wish.outside && takes_more_along(editable, &analysis, &leaving)) {
        let refusal = format!(
            "`{}` needs the user's yes and must run outside the sandbox, and the rest of this call may not go with it. \
             Nothing ran. Give it a call of its own.",
            shorten(&analysis.findings[*first].text())
        );
        return Passage { refusal: Some(refusal), ..Passage::default() };
    }
    if wish.outside || !leaving.is_empty() {
        let once = obstacle.map(|why| format!(" A yes counts only once, since it {why}.")).unwrap_or_default();
        let what = format!("It would run outside the sandbox, with all your rights and keys.{once}");
        return Passage { questions: vec![Question { what, setting: "sandbox.outside", key }], ..outside };
    }

    let stays_in = analysis.findings.iter().find_map(named).zip(obstacle);
    let hint = stays_in.map(|(name, why)| {
        format!("The policy lets `{name}` run outside the sandbox, but this call ran inside, since it {why}.")
    });
    let mut passage = Passage { hint, ..Passage::default() };
    let resolve = |name: &String| real_path(&resolve_tool_path(name, &site.places.cwd, scene.home()));
    for (name, path) in wish.write.iter().map(|name| (name, resolve(name))) {
        // A missing folder must not pass for a file by its name.
        let slash = if is_file_name(&path.to_string_lossy()) && name.ends_with('/') { "/" } else { "" };
        let is_socket = path.exists() && !path.is_dir() && !path.is_file();
        if !editable.bounds.paths.may_write(&path) || (is_socket && !is_under(&path, &editable.bounds.paths.writable)) {
            passage.questions.push(write_question(editable, &path, slash));
            passage.writable.push(format!("{}{slash}", path.display()));
        }
    }
    let hidden = hidden_paths(scene, editable.bounds);
    for path in wish.read.iter().map(resolve).filter(|path| hidden.hides(path) || holds_any(path, &hidden.hidden)) {
        passage.questions.push(read_question(scene, &path));
        passage.readable.push(path.to_string_lossy().into_owned());
    }
    passage
}

/// Whether the command is the program that `pattern` starts with, followed by its other words.
fn starts_as(finding: &Finding, pattern: &str) -> bool {
    let (mut wanted, mut words) = (pattern.split_whitespace(), finding.command.words.iter().skip(1));
    wanted.next() == Some(&program_name(&finding.command))
        && wanted.all(|part| words.next().is_some_and(|word| wildcard::matches(part, &word.text)))
}

/// The outermost commands that cannot do inside what the gate asks about.
fn needing_rights(editable: &Editable, analysis: &Analysis) -> Vec<usize> {
    let needs_rights = |finding: &Finding| {
        let (program, categories) = (program_name(&finding.command), finding.categories);
        let is_local = match &*program {
            "git" => !finding.command.words.iter().any(|word| word.text == "push"),
            // The sandbox is the best place for these to miss their aim.
            "kill" | "pkill" | "killall" | "fuser" => true,
            _ => is_runner(&program) || finding.touches.iter().any(|touch| touch.access.changes()),
        };
        let is_named =
            |touch: &&Touch| touch.access.changes() && touch.access != Access::Mention && !touch.word.is_computed();
        let mut changed = finding.touches.iter().filter(is_named).flat_map(|touch| &touch.real);
        categories.has(Category::Deploy)
            || (categories.is_harmful() && finding.command.host.is_some())
            || (categories.has(Category::Destructive) && !is_local)
            || (!is_runner(&program) && changed.any(|spot| !editable.bounds.paths.may_write(&spot.base)))
    };
    let found = analysis.findings.iter().enumerate().filter(|(_, finding)| needs_rights(finding));
    found.map(|(index, _)| outermost(analysis, index)).collect()
}

fn outermost(analysis: &Analysis, index: usize) -> usize {
    std::iter::successors(Some(index), |at| analysis.findings[*at].command.parent).last().unwrap_or(index)
}

/// Whether the call has more in it than `leaving`, reads and plain git.
fn takes_more_along(editable: &Editable, analysis: &Analysis, leaving: &[usize]) -> bool {
    let is_harmless = |finding: &Finding| match &*program_name(&finding.command) {
        "git" => editable.in_command(finding).is_none(),
        _ => only_reads(finding),
    };
    let mut others =
        analysis.findings.iter().enumerate().filter(|(at, _)| !leaving.contains(&outermost(analysis, *at)));
    !analysis.unreadable.is_empty() || others.any(|(_, finding)| !is_harmless(finding))
}

/// Pi's file tools run in Pi's own process, so they are held to the bounds by their paths.
fn file_question(scene: &Scene, call: &Call) -> Option<Question> {
    let access = access_of(&call.tool)?;
    let searched = || (call.tool == "grep").then(|| scene.setup.places.cwd.clone());
    let path = call.file(&scene.setup.places).map(|file| file.real).or_else(searched)?;
    let bounds = Bounds::of(scene);
    if access.changes() {
        let is_closed = !bounds.paths.may_write(&path) || is_under(&path, &bounds.watched);
        return is_closed.then(|| write_question(&Editable { scene, bounds: &bounds }, &path, ""));
    }
    let hidden = hidden_paths(scene, &bounds);
    let is_of_a_process =
        path.starts_with("/proc") && (call.tool == "grep" || path.ends_with("environ") || path.ends_with("mem"));
    let is_hidden = hidden.hides(&path) || (call.tool == "grep" && holds_any(&path, &hidden.hidden));
    (is_hidden || is_of_a_process).then(|| read_question(scene, &path))
}

/// The bounds with the secrets that only a look into the home finds, such as `~/.env`.
fn hidden_paths(scene: &Scene, bounds: &Bounds) -> Confinement {
    let mut paths = bounds.paths.clone();
    bounds.readable(scene, &mut paths.hidden);
    paths
}

fn write_question(editable: &Editable, path: &Path, slash: &str) -> Question {
    let (scene, bounds) = (editable.scene, editable.bounds);
    let on_path: Vec<PathBuf> = editable.search_path().map(|folder| real_path(&folder)).collect();
    let is_program =
        holds_any(path, &on_path) || path.parent().is_some_and(|it| on_path.iter().any(|folder| folder == it));
    let is_steering =
        |path: &Path| scene.book().protected.contains(path) || scene.book().protected.contains(&path.join("any"));
    let is_protected = bounds.paths.protected.iter().any(|it| path.starts_with(it) && it != scene.home());
    let runs_later = is_program
        || is_protected
        || is_steering(path)
        || is_under(path, &bounds.watched)
        || scene.home().starts_with(path);
    let verb = if bounds.paths.hides(path) { "read and write the secret" } else { "write" };
    let why =
        if runs_later { "which runs later or steers a program. A yes counts only once" } else { "outside the sandbox" };
    Question {
        what: format!("It would {verb} {}, {why}.", spelled(path, &scene.setup.places)),
        setting: "sandbox.writable",
        key: (!runs_later).then(|| format!("{WRITE_KEY}{}{slash}", path.display())),
    }
}

fn read_question(scene: &Scene, path: &Path) -> Question {
    let is_wide = scene.home().starts_with(path) || path.starts_with("/proc");
    let which = if path.is_dir() { "the secrets in" } else { "the secret" };
    Question {
        what: format!("It would read {which} {}, which the sandbox hides.", spelled(path, &scene.setup.places)),
        setting: "sandbox.readable",
        key: (!is_wide).then(|| format!("{READ_KEY}{}", path.display())),
    }
}
