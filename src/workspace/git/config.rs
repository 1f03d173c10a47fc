//! git's settings: the user's, then the repository's. Files that these include are not read.

use std::path::Path;

use super::{MAX_CONFIG_BYTES, Repository, text_of};

/// Each key, as in `branch.main.remote`, with its value, in the order of the files.
pub struct Config(Vec<(String, String)>);

impl Config {
    /// The settings in force in `repository`.
    pub fn of(repository: &Repository, home: &Path) -> Self {
        let files = [home.join(".config/git/config"), home.join(".gitconfig"), repository.common.join("config")];
        let mut settings = Vec::new();
        for text in files.iter().map(|file| text_of(file, MAX_CONFIG_BYTES)) {
            let mut section = String::new();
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
                    let value = value.split([' ', '\t']).find(|word| !word.is_empty()).unwrap_or_default();
                    settings.push((
                        format!("{section}.{}", name.trim().to_lowercase()),
                        value.trim_matches('"').to_owned(),
                    ));
                }
            }
        }
        Self(settings)
    }

    /// The first word of the last value of `key`, whose own name is in lower case.
    pub fn get(&self, key: &str) -> Option<&str> {
        self.0.iter().rfind(|(name, _)| name == key).map(|(_, value)| value.as_str())
    }

    /// The remote and the branch there that `branch` follows.
    pub fn upstream(&self, branch: &str) -> Option<(&str, &str)> {
        let merge = self.get(&format!("branch.{branch}.merge"))?;
        Some((self.get(&format!("branch.{branch}.remote"))?, merge.trim_start_matches("refs/heads/")))
    }
}
