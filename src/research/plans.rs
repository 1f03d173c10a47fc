//! Saving a plan without touching any other file.

use std::fs::{self, File};
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};

use crate::files::{is_same_path, read_text, real_path, windows};

const MAX_BYTES: u64 = 1 << 20;
const MAX_NAME_CHARACTERS: usize = 60;
const MAX_NAMESAKES: u32 = 1000;

/// The project's folder of plans. A repository could link it to anywhere, so links are refused.
pub fn project_folder(cwd: &Path) -> Result<PathBuf> {
    let folder = real_path(cwd).join(".pi").join("plans");
    ensure!(
        is_same_path(&real_path(&folder), &folder),
        "The project's .pi/plans is a link to another folder. Save the plan with location \"user\"."
    );
    Ok(folder)
}

/// Writes `content` to a file in `folder` that is named after `name`, and gives its path.
///
/// A file of that name is replaced only if it still holds `earlier`, the draft that this one revises.
pub fn save(folder: &Path, name: &str, content: &str, earlier: Option<&str>) -> Result<PathBuf> {
    ensure!(!content.trim().is_empty(), "The plan is empty.");
    ensure!(content.len() as u64 <= MAX_BYTES, "A plan can be 1 MiB at most.");
    let stem = file_stem(name)?;
    let failure = || format!("Cannot save the plan in {}", folder.display());
    fs::create_dir_all(folder).with_context(failure)?;
    for number in 1..=MAX_NAMESAKES {
        let path = folder.join(if number == 1 { format!("{stem}.md") } else { format!("{stem}-{number}.md") });
        match create(&path, content) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => {}
            created => return created.map(|()| path).with_context(failure),
        }
        let held = read_text(&path, MAX_BYTES).ok().flatten().filter(|_| !path.is_symlink());
        if held.is_some_and(|held| held == content || Some(held.as_str()) == earlier) {
            let draft = path.with_added_extension(format!("{}.new", std::process::id()));
            create(&draft, content).and_then(|()| fs::rename(&draft, &path)).with_context(failure)?;
            return Ok(path);
        }
    }
    bail!("{MAX_NAMESAKES} plans are named {stem} already. Choose another name.")
}

fn create(path: &Path, content: &str) -> std::io::Result<()> {
    File::create_new(path)?.write_all(content.as_bytes()).inspect_err(|_| drop(fs::remove_file(path)))
}

/// The words of `name`, joined by hyphens.
fn file_stem(name: &str) -> Result<String> {
    let name = name.trim().to_lowercase();
    let words = name.strip_suffix(".md").unwrap_or(&name).split(|character: char| !character.is_alphanumeric());
    let joined = words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join("-");
    let stem: String = joined.chars().take(MAX_NAME_CHARACTERS).collect();
    ensure!(!stem.is_empty(), "`name` needs a letter or a digit.");
    let stem = stem.trim_end_matches('-');
    // Windows could neither save nor check out `aux.md`.
    Ok(if windows::is_device_name(stem) { format!("{stem}-plan") } else { stem.to_owned() })
}
