//! Package managers' settings, which name the mirrors that must keep working and may hold tokens that must not be seen.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::Scene;
use super::environment::{has_password, has_secret_name, without_logins};
use crate::files::{read_text, real_path, update_text};

const MAX_BYTES: u64 = 1 << 20;
/// Each file from the home, and the variable that has its tool read another in its place, if there is one.
const SETTINGS: &[(&str, &str)] = &[
    (".npmrc", "NPM_CONFIG_USERCONFIG"),
    (".config/pip/pip.conf", "PIP_CONFIG_FILE"),
    (".pip/pip.conf", "PIP_CONFIG_FILE"),
    (".config/uv/uv.toml", "UV_CONFIG_FILE"),
    (".gitconfig", "GIT_CONFIG_GLOBAL"),
    (".config/pnpm/rc", ""),
    (".config/pnpm/auth.ini", ""),
    (".yarnrc.yml", ""),
    (".bunfig.toml", ""),
    (".cargo/config.toml", ""),
    (".config/go/env", ""),
    (".m2/settings.xml", ""),
    (".gradle/gradle.properties", ""),
    (".bundle/config", ""),
    (".condarc", ""),
    (".nuget/NuGet/NuGet.Config", ""),
];

/// Has `hidden` hold just those settings that have a token in them, and gives those.
pub fn sort(scene: &Scene, hidden: &mut Vec<PathBuf>) -> Vec<PathBuf> {
    let mut with_tokens = Vec::new();
    for file in files(scene).map(|(file, _)| file) {
        let Ok(Some(text)) = read_text(&file, MAX_BYTES) else { continue };
        let real = real_path(&file);
        if text.lines().any(|line| sets_a_secret(line) || has_password(line)) {
            hidden.push(real);
            with_tokens.push(file);
        } else if file.ends_with(".npmrc") {
            // The policy's own list has it, whatever it holds.
            hidden.retain(|path| *path != real);
        }
    }
    with_tokens
}

/// The variables that lead each tool to a copy of its settings without the tokens.
pub fn stand_ins(scene: &Scene, with_tokens: &[PathBuf], hidden: &[PathBuf]) -> Result<Vec<(String, String)>> {
    let mut set = Vec::new();
    for (file, variable) in files(scene).filter(|(file, variable)| with_tokens.contains(file) && !variable.is_empty()) {
        let text = without_tokens(&read_text(&file, MAX_BYTES)?.unwrap_or_default(), &file);
        let mut name = DefaultHasher::new();
        file.hash(&mut name);
        let copy = scene.setup.agent_dir.join(format!("belay/sandbox/settings-{:x}", name.finish()));
        if read_text(&copy, MAX_BYTES)?.as_ref() != Some(&text) {
            update_text(&copy, MAX_BYTES, |_| Ok(text))?;
        }
        let spelled = scene.request.env.iter().map(|(name, _)| &**name).find(|it| it.eq_ignore_ascii_case(variable));
        set.push((spelled.unwrap_or(variable).to_owned(), copy.to_string_lossy().into_owned()));
    }
    // Go and Python's `requests` stumble over one that they cannot read.
    let netrc = scene.variable("NETRC").map_or_else(|| scene.home().join(".netrc"), PathBuf::from);
    set.extend(hidden.contains(&real_path(&netrc)).then(|| ("NETRC".to_owned(), "/dev/null".to_owned())));
    Ok(set)
}

/// The usual files, and then those that a variable names, which so have the last word.
fn files(scene: &Scene) -> impl Iterator<Item = (PathBuf, &'static str)> {
    let named = |variable: &str| scene.variable(variable).or_else(|| scene.variable(&variable.to_lowercase()));
    let usual = SETTINGS.iter().map(|(name, variable)| (scene.home().join(name), *variable));
    usual.chain(SETTINGS.iter().filter_map(move |(_, variable)| Some((named(variable)?.into(), *variable))))
}

/// Whether the line gives a secret's name a value of its own, and not a variable's.
fn sets_a_secret(line: &str) -> bool {
    let line = line.trim().trim_start_matches(['#', ';', '<']);
    let parts = line.split_once('=').filter(|(key, _)| !key.contains(": ")).or_else(|| line.split_once([':', '>']));
    let Some((key, value)) = parts else { return false };
    let (key, value) = (key.rsplit([':', '/']).next().unwrap_or(key).trim(), value.trim().trim_matches(['"', '\'']));
    let is_switch = ["", "true", "false", "web", "legacy"].contains(&value);
    let is_secret = (has_secret_name(key) && !key.eq_ignore_ascii_case("signingkey") && !key.contains("provider"))
        || key == "npmAuthIdent"
        || key.starts_with("BUNDLE_") && key.contains("__") && value.contains(':') && !value.contains("://")
        || ["authorization:", "password", "token ="].iter().any(|word| value.to_lowercase().contains(word));
    is_secret && !is_switch && !value.starts_with('$')
}

fn without_tokens(text: &str, file: &Path) -> String {
    let lines = text.lines().filter(|line| !sets_a_secret(line)).map(|line| {
        // Git takes an included file's path from the file that names it.
        match line.split_once('=').map(|(key, value)| (key.trim(), value.trim().trim_matches('"'))) {
            Some(("path", name)) if !name.starts_with(['/', '~']) => {
                format!("path = {:?}\n", file.with_file_name(name))
            }
            _ if has_password(line) => without_logins(line) + "\n",
            _ => format!("{line}\n"),
        }
    });
    lines.collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_token_is_told_from_a_setting() {
        let tokens = [
            "//npm.example.com/:_authToken=abc",
            "; _password = abc",
            "npmAuthToken: abc==",
            "<password>abc</password>",
            "mavenPassword=abc",
            "token = \"abc\"",
            "BUNDLE_GEMS__EXAMPLE__COM: \"user:abc\"",
            "\textraheader = AUTHORIZATION: basic abc",
        ];
        let settings = [
            "registry=https://mirror.example.com/",
            "@shop:registry=https://auth.example.com/",
            "//npm.example.com/:_authToken=${NPM_TOKEN}",
            "always-auth=true",
            "\tsigningkey = 0123ABCD",
            "[credential \"https://example.com\"]",
            "\thelper = store",
            "global-credential-providers = [\"cargo:token\"]",
        ];
        assert_eq!(tokens.into_iter().filter(|line| !sets_a_secret(line)).collect::<Vec<_>>(), [""; 0]);
        assert_eq!(settings.into_iter().filter(|line| sets_a_secret(line)).collect::<Vec<_>>(), [""; 0]);
    }

    #[test]
    fn the_copy_keeps_the_mirror_and_the_included_file() {
        let text = "index-url = https://me:abc@mirror.example.com/simple\n_auth=abc\n\tpath = work.inc\n";
        let expected = "index-url = https://mirror.example.com/simple\npath = \"/home/work.inc\"\n";
        assert_eq!(without_tokens(text, Path::new("/home/.gitconfig")), expected);
    }
}
