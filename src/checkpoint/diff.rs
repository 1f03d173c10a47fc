//! A prompt's changes as a unified diff in git's form.

use std::collections::HashSet;
use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Result, ensure};
use similar::TextDiff;

use super::history::{History, Prompt};
use super::lease::{self, Baseline};
use super::store::Store;
use super::version::Version;
use crate::workspace::{Kind, ObjectId};

/// Past this, files are only named.
const MAX_BYTES: usize = 64 << 20;
/// After this, a file's diff is still right, but may not be the shortest.
const PATIENCE: Duration = Duration::from_secs(1);

impl Store {
    /// The changes at or under `paths` of the prompt `number`, or else of the latest that has any, with that prompt's
    /// number. `is_secret` is given a path and its content.
    pub fn diff(
        &self,
        number: Option<u32>,
        paths: &[PathBuf],
        session: Option<&str>,
        is_secret: &dyn Fn(&Path, &[u8]) -> bool,
    ) -> Result<Option<(u32, String)>> {
        if !self.exists() {
            return number.map_or(Ok(None), |number| History::default().prompt(number).map(|_| None));
        }
        let (locked, history) = (self.lock()?, History::read(self));
        let is_wanted = |name: &Path| paths.is_empty() || paths.iter().any(|it| self.root().join(name).starts_with(it));
        let has_any = |prompt: &Prompt| prompt.runs().keys().any(|name| is_wanted(&name.0));
        let prompt = number.map(|number| history.prompt(number)).transpose()?;
        let Some(prompt) = prompt.or_else(|| history.latest(session, has_any)) else { return Ok(None) };
        ensure!(paths.is_empty() || has_any(prompt), "Prompt {} changed nothing at that path", prompt.number);
        let secrets = self.secret_ids(prompt, is_secret);

        let mut text = String::new();
        for (name, runs) in prompt.runs().into_iter().filter(|(name, _)| is_wanted(&name.0)) {
            for run in runs {
                let versions =
                    [run.before, run.after].map(|it| it.filter(|it| matches!(it.kind, Kind::File | Kind::Link)));
                if versions == [None, None] {
                    continue;
                }
                let (old, new) = (quoted("a/", &name.shown()), quoted("b/", &name.shown()));
                writeln!(text, "diff --git {old} {new}{}", modes(versions))?;
                let read = |it: Option<Version>| it.map_or(Some(Vec::new()), |it| locked.objects.read(&it.id?));
                let contents = (text.len() < MAX_BYTES).then(|| read(versions[0]).zip(read(versions[1])));
                let Some(Some((before, after))) = contents else {
                    let why = if contents.is_some() { "was not kept" } else { "would make this diff too long" };
                    writeln!(text, "The content of {new} {why}")?;
                    continue;
                };
                let is_hidden = |(version, content): (&Option<Version>, &Vec<u8>)| {
                    let was_secret = version.and_then(|it| it.id).is_some_and(|id| secrets.contains(&id));
                    !content.is_empty() && (was_secret || is_secret(&self.root().join(&name.0), content))
                };
                let [old, new] = [(versions[0], old), (versions[1], new)]
                    .map(|(it, name)| it.map_or("/dev/null".to_owned(), |_| name));
                match [&before, &after].map(|bytes| str::from_utf8(bytes).ok().filter(|text| !text.contains('\0'))) {
                    _ if before == after => {}
                    _ if versions.iter().zip([&before, &after]).any(is_hidden) => {
                        writeln!(text, "Secret files {old} and {new} differ")?;
                    }
                    [Some(before), Some(after)] => {
                        // Git ends a line only at a line feed.
                        let [before, after] = [before, after].map(|it| it.split_inclusive('\n').collect::<Vec<_>>());
                        let diff = TextDiff::configure()
                            .timeout(PATIENCE)
                            .newline_terminated(true)
                            .diff_slices(&before, &after);
                        write!(text, "{}", diff.unified_diff().header(&old, &new))?;
                    }
                    _ => writeln!(text, "Binary files {old} and {new} differ")?,
                }
            }
        }
        Ok(Some((prompt.number, text)))
    }

    /// The contents among the changes of `prompt` that a secret file has too, as after a move or a copy.
    fn secret_ids(&self, prompt: &Prompt, is_secret: &dyn Fn(&Path, &[u8]) -> bool) -> HashSet<ObjectId> {
        let changes = prompt.steps.iter().flat_map(|step| &step.changes);
        let mut files: Vec<_> =
            changes.flat_map(|it| [it.before, it.after].map(|version| (it.path.0.clone(), version))).collect();
        let shown: HashSet<_> = files.iter().filter_map(|(_, version)| version.as_ref()?.id).collect();
        let listings = lease::listings(&self.folder).chain([self.folder.join(lease::LATEST)]);
        for (folder, entries) in listings.filter_map(|file| Baseline::read(&file).ok()).flat_map(|it| it.folders) {
            let twins =
                entries.into_iter().filter(|(_, it)| it.and_then(|it| it.id).is_some_and(|id| shown.contains(&id)));
            files.extend(twins.map(|(name, version)| (folder.0.join(name.0), version)));
        }
        files
            .into_iter()
            .filter(|(path, _)| is_secret(&self.root().join(path), b""))
            .filter_map(|(_, it)| it?.id)
            .collect()
    }
}

fn modes(versions: [Option<Version>; 2]) -> String {
    match versions.map(|it| it.map(|it| if it.kind == Kind::Link { 0o120_000 } else { 0o100_000 | it.mode })) {
        [None, Some(new)] => format!("\nnew file mode {new:o}"),
        [Some(old), None] => format!("\ndeleted file mode {old:o}"),
        [Some(old), Some(new)] if old != new => format!("\nold mode {old:o}\nnew mode {new:o}"),
        _ => String::new(),
    }
}

/// A name cannot start a line of its own.
fn quoted(side: &str, name: &str) -> String {
    let name = format!("{side}{}", name.trim_start_matches('/'));
    if !name.contains(|it: char| it.is_ascii_control() || it == '"' || it == '\\') {
        return name;
    }
    let escape = |it: char| {
        if it.is_ascii_control() || it == '"' || it == '\\' { format!("\\{:03o}", it as u8) } else { it.into() }
    };
    format!("\"{}\"", name.chars().map(escape).collect::<String>())
}
