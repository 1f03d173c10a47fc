//! Settings that tools need, such as a mirror's address, in files that may also hold a token.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::Scene;
use super::environment::{has_password, has_secret_name, without_logins};
use crate::files::{read_text, real_path, update_text};
use crate::process::protocol::Confinement;

const MAX_BYTES: u64 = 1 << 20;
const OF_GIT: &str = "GIT_CONFIG_GLOBAL";
/// Each file from the home, and the variable that has its tool read another in its place, if there is one.
const SETTINGS: &[(&str, &str)] = &[
    (".npmrc", "NPM_CONFIG_USERCONFIG"),
    (".pip/pip.conf", "PIP_CONFIG_FILE"),
    (".config/pip/pip.conf", "PIP_CONFIG_FILE"),
    (".config/uv/uv.toml", "UV_CONFIG_FILE"),
    (".config/git/config", OF_GIT),
    (".gitconfig", OF_GIT),
    (".config/pnpm/rc", ""),
    (".config/pnpm/auth.ini", ""),
    (".yarnrc", ""),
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
/// Where secret variables usually come from.
pub const SHELL_FILES: &[&str] =
    &[".bashrc", ".bash_profile", ".profile", ".zshrc", ".zshenv", ".zprofile", ".config/fish/config.fish"];

/// A file with a token in it.
pub struct TokenFile {
    /// As its tool names it.
    pub file: PathBuf,
    pub real: PathBuf,
    pub is_of_a_shell: bool,
    variable: &'static str,
    without_tokens: String,
}

/// Has `hidden` hold just those files that have a token in them, and gives those.
pub fn sort(scene: &Scene, hidden: &mut Vec<PathBuf>) -> Vec<TokenFile> {
    let mut found = Vec::new();
    let of_shells = SHELL_FILES.iter().map(|name| (scene.home().join(name), "", true));
    for (file, variable, is_of_a_shell) in files(scene).map(|(file, variable)| (file, variable, false)).chain(of_shells)
    {
        let Ok(Some(text)) = read_text(&file, MAX_BYTES) else { continue };
        let (real, is_secret) = (real_path(&file), if is_of_a_shell { exports_a_secret } else { sets_a_secret });
        if text.lines().any(|line| is_secret(line) || has_password(line)) {
            // A shell's `if` may not be left empty.
            let without_tokens = without_tokens(&text, &file, is_secret, if is_of_a_shell { "true\n" } else { "" });
            hidden.push(real.clone());
            found.push(TokenFile { file, real, is_of_a_shell, variable, without_tokens });
        } else if file.ends_with(".npmrc") {
            // The policy's own list has it, whatever it holds.
            hidden.retain(|path| *path != real);
        }
    }
    found
}

/// Gives each tool a copy of its settings without the tokens: by a mount where there are mounts, and by a variable.
pub fn stand_in(scene: &Scene, token_files: &[TokenFile], plan: &mut Confinement) -> Result<()> {
    for TokenFile { file, real, variable, without_tokens, .. } in token_files {
        let mut copy = keep(scene, (file, 0), without_tokens)?;
        plan.replaced.push((real.clone(), copy.clone()));
        // Git reads two files, and the variable takes the place of both.
        if *variable == OF_GIT && scene.variable(OF_GIT).is_none() {
            let text_of = |(file, _): (PathBuf, _)| {
                Some(self::without_tokens(&read_text(&file, MAX_BYTES).ok()??, &file, sets_a_secret, ""))
            };
            let both: String = files(scene).filter(|(_, variable)| *variable == OF_GIT).filter_map(text_of).collect();
            copy = keep(scene, (file, 1), &both)?;
        }
        let spelled = scene.request.env.iter().map(|(name, _)| &**name).find(|it| it.eq_ignore_ascii_case(variable));
        let name = spelled.unwrap_or(variable).to_owned();
        plan.set.extend((!name.is_empty()).then(|| (name, copy.to_string_lossy().into_owned())));
    }
    // Go and Python's `requests` stumble over one that they cannot read.
    let netrc = scene.variable("NETRC").map_or_else(|| scene.home().join(".netrc"), PathBuf::from);
    plan.set.extend(plan.hidden.contains(&real_path(&netrc)).then(|| ("NETRC".to_owned(), "/dev/null".to_owned())));
    Ok(())
}

/// Has Pi's folder hold `text`, in the one file for `purpose`.
fn keep(scene: &Scene, purpose: impl Hash, text: &str) -> Result<PathBuf> {
    let mut name = DefaultHasher::new();
    purpose.hash(&mut name);
    let copy = real_path(&scene.setup.agent_dir.join(format!("belay/sandbox/settings-{:x}", name.finish())));
    if read_text(&copy, MAX_BYTES)?.as_deref() != Some(text) {
        update_text(&copy, MAX_BYTES, |_| Ok(text.to_owned()))?;
    }
    Ok(copy)
}

/// The usual files, and then those that a variable names, which so have the last word.
fn files(scene: &Scene) -> impl Iterator<Item = (PathBuf, &'static str)> {
    let named = |variable: &str| scene.variable(variable).or_else(|| scene.variable(&variable.to_lowercase()));
    let usual = SETTINGS.iter().map(|(name, variable)| (scene.home().join(name), *variable));
    usual.chain(SETTINGS.iter().filter_map(move |(_, variable)| Some((named(variable)?.into(), *variable))))
}

/// Whether a line of a shell's gives a secret variable a value that stands there. A short one is a switch.
fn exports_a_secret(line: &str) -> bool {
    let mut words = line.split([' ', '\t', '=', '"', '\'']).filter(|word| !word.is_empty() && !word.starts_with('-'));
    let name = words.find(|word| !["#", "export", "set", "declare"].contains(word)).unwrap_or_default();
    let is_variable =
        name.trim_start_matches('#').chars().all(|it| it.is_ascii_uppercase() || it.is_ascii_digit() || it == '_');
    is_variable
        && has_secret_name(name)
        && words.next().is_some_and(|it| it.len() > 5 && !it.starts_with(['$', '`', '(', '/', '~']))
}

/// Whether the line gives a secret's name a value of its own, and not a variable's.
fn sets_a_secret(line: &str) -> bool {
    let line = line.trim().trim_start_matches(['#', ';', '<']);
    let parts = line.split_once('=').filter(|(key, _)| !key.contains(": ")).or_else(|| line.split_once([':', '>']));
    // Yarn 1 has only a blank between the two.
    let Some((key, value)) = line.split_once("\" ").filter(|_| line.starts_with('"')).or(parts) else { return false };
    let (key, value) = (key.rsplit([':', '/']).next().unwrap_or(key).trim(), value.trim().trim_matches(['"', '\'']));
    let is_switch = ["", "true", "false", "web", "legacy"].contains(&value);
    let is_secret = (has_secret_name(key) && !key.eq_ignore_ascii_case("signingkey") && !key.contains("provider"))
        || key == "npmAuthIdent"
        || key.starts_with("BUNDLE_") && key.contains("__") && value.contains(':') && !value.contains("://")
        || ["authorization:", "password", "token ="].iter().any(|word| value.to_lowercase().contains(word));
    is_secret && !is_switch && !value.starts_with('$') && !line.starts_with('[')
}

fn without_tokens(text: &str, file: &Path, is_secret: fn(&str) -> bool, filler: &str) -> String {
    let lines = text.lines().map(|line| {
        // Git takes an included file's path from the file that names it.
        match line.split_once('=').map(|(key, value)| (key.trim(), value.trim().trim_matches('"'))) {
            _ if is_secret(line) => filler.to_owned(),
            Some(("path", name)) if filler.is_empty() && !name.starts_with(['/', '~']) => {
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
            "\"//npm.example.com/:_authToken\" \"abc\"",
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
    fn an_exported_key_is_told_from_a_shells_other_lines() {
        let lines = [
            "export OPENAI_API_KEY=\"sk-abcdef\"",
            "set -gx GH_TOKEN abcdefgh",
            "export GH_TOKEN=$(gh auth token)",
            "export SSH_AUTH_SOCK=~/agent.sock",
            "bindkey -v search-backward",
            "export USE_AUTH=1",
        ];
        assert_eq!(lines.map(exports_a_secret), [true, true, false, false, false, false]);
    }

    #[test]
    fn the_copy_keeps_the_mirror_and_the_included_file() {
        let text = "index-url = https://me:abc@mirror.example.com/simple\n_auth=abc\n\tpath = work.inc\n";
        let expected = "index-url = https://mirror.example.com/simple\npath = \"/home/work.inc\"\n";
        assert_eq!(without_tokens(text, Path::new("/home/.gitconfig"), sets_a_secret, ""), expected);
    }
}
