//! git's settings: the user's, then the repository's. Files that these include are not read.

use std::path::{Path, PathBuf};

use super::{MAX_CONFIG_BYTES, Repository, text_of};

/// Each key, as in `branch.main.remote`, with its value, in the order of the files.
pub struct Config(Vec<(String, String)>);

impl Config {
    /// The settings in force in `repository`.
    pub fn of(repository: &Repository, home: &Path) -> Self {
        Self::in_files(&[home.join(".config/git/config"), home.join(".gitconfig"), repository.common.join("config")])
    }

    /// The settings of `files` alone.
    pub fn in_files(files: &[PathBuf]) -> Self {
        let mut settings = Vec::new();
        for text in files.iter().map(|file| text_of(file, MAX_CONFIG_BYTES)) {
            let mut section = String::new();
            let text = text.replace("\\\r\n", "").replace("\\\n", "");
            for mut line in text.lines().map(str::trim) {
                if let Some((head, rest)) = line.strip_prefix('[').and_then(|head| head.split_once(']')) {
                    // Case counts only in the quoted part.
                    section = match head.split_once(' ') {
                        Some((name, inner)) => format!("{}.{}", name.to_lowercase(), inner.trim().trim_matches('"')),
                        None => head.to_lowercase(),
                    };
                    line = rest;
                }
                if let Some((name, value)) = line.split_once('=').filter(|_| !line.starts_with(['#', ';'])) {
                    settings.push((format!("{section}.{}", name.trim().to_lowercase()), unquoted(value)));
                }
            }
        }
        Self(settings)
    }

    /// The first word of the last value of `key`, whose own name is in lower case.
    pub fn get(&self, key: &str) -> Option<&str> {
        self.whole(key).map(|value| value.split_whitespace().next().unwrap_or_default())
    }

    /// What the alias `name` stands for.
    pub fn alias(&self, name: &str) -> Option<&str> {
        self.whole(&format!("alias.{}", name.to_lowercase()))
    }

    /// Each key with its value.
    pub fn entries(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0.iter().map(|(key, value)| (key.as_str(), value.as_str()))
    }

    /// The last value of `key`.
    pub fn whole(&self, key: &str) -> Option<&str> {
        self.0.iter().rfind(|(name, _)| name == key).map(|(_, value)| value.as_str())
    }

    /// The remote and the branch there that `branch` follows.
    pub fn upstream(&self, branch: &str) -> Option<(&str, &str)> {
        let merge = self.get(&format!("branch.{branch}.merge"))?;
        Some((self.get(&format!("branch.{branch}.remote"))?, merge.trim_start_matches("refs/heads/")))
    }
}

/// A value without its quotes, its escapes and the comment after it.
fn unquoted(value: &str) -> String {
    let (mut plain, mut is_quoted, mut characters) = (String::new(), false, value.chars());
    while let Some(character) = characters.next() {
        match character {
            '"' => is_quoted = !is_quoted,
            '#' | ';' if !is_quoted => break,
            '\\' => plain.extend(characters.next().map(|escaped| match escaped {
                'n' => '\n',
                't' => '\t',
                other => other,
            })),
            _ => plain.push(character),
        }
    }
    plain.trim().to_owned()
}
