//! What a remembered approval covers.

use super::{Finding, Touch, program_name, table};
use crate::shell::{Origin, Stream, Word};

/// Variables and options whose values are left out, since an identity is stored and shown.
const CREDENTIAL_MARKS: &[&str] = &["PASS", "TOKEN", "SECRET", "PWD", "_KEY", "-KEY", "AUTH"];
/// Variables that change how a program talks, and not what it does.
const COSMETIC_VARIABLES: &[&str] = &["CI", "DEBUG", "NO_COLOR", "FORCE_COLOR", "LANG", "LC_ALL", "TERM", "PAGER"];

/// The commands that count as the same one.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Identity {
    /// The program, its subcommand, flags, targets and host, in a fixed order.
    pub text: String,
    /// Whether the text says it all. If not, the same text may do something else next time.
    pub is_exact: bool,
}

/// The identity of the last of `findings`, or of just its `touch`. The others are the commands before it.
pub fn identity(findings: &[Finding], touch: Option<&Touch>) -> Identity {
    let Some((finding, earlier)) = findings.split_last() else {
        return Identity { text: String::new(), is_exact: false };
    };
    let command = &finding.command;
    let program = program_name(command);
    let mut parts = vec![Word::literal(&*program)];
    if let Some(touch) = touch {
        let paths = touch.real.iter().map(|spot| spot.spelled().to_string_lossy().into_owned());
        let paths = paths.collect::<Vec<_>>().join(" or ");
        parts.extend((touch.access == super::Access::DeleteTree).then(|| Word::literal("-r")));
        let is_known = touch.word.origin == Origin::Wildcard || touch.real.iter().all(|spot| spot.wild.is_empty());
        let is_known = command.host.is_some() || (is_known && !paths.contains("**"));
        parts.push(if touch.word.is_computed() || !is_known {
            Word::computed(&touch.word.text)
        } else {
            Word::glob(&paths)
        });
    } else {
        parts.extend(finding.identity.clone().unwrap_or_else(|| arguments(finding, &program)));
        let variables = command.exported.iter().chain(&command.assignments);
        let variables =
            variables.filter(|(name, _)| !is_credential(name) && !COSMETIC_VARIABLES.contains(&name.as_str()));
        parts.splice(0..0, variables.map(|(name, value)| prefixed(&format!("{name}="), value)));
    }
    let mut is_exact = !parts.iter().any(Word::is_computed) && finding.opaque.is_none();
    let mut text = parts.iter().map(|part| without_password(part.quoted())).collect::<Vec<_>>().join(" ");
    if touch.is_none() {
        text.extend(finding.setting.iter().map(|setting| format!(" {setting}")));
        // A sourced file, or a change of context, may point the same words at another host.
        let sets_scene =
            |other: &&Finding| {
                matches!(&*program_name(&other.command), "source" | "." | "kubectx" | "kubens")
                    || other.command.words.iter().any(|word| {
                        matches!(&*word.text, "use-context" | "workspace" | "set-url" | "switch" | "checkout")
                    })
            };
        earlier.iter().filter(sets_scene).for_each(|other| text += &format!(" after {}", other.text()));
        for folder in command.folders.iter().filter(|_| command.host.is_none()) {
            is_exact &= folder.wild.is_empty();
            text += &format!(" in {}", folder.spelled().display());
        }
    }
    if let Some(host) = &command.host {
        is_exact &= !host.contains(['$', '`', '{']);
        text += &format!(" on {host}");
    }
    Identity { text, is_exact }
}

fn arguments(finding: &Finding, program: &str) -> Vec<Word> {
    let args = table::significant_args(&finding.command, program);
    let mut options: Vec<Word> = args.options.iter().map(option_word).collect();
    options.sort_by(|one, other| one.text.split('=').next().cmp(&other.text.split('=').next()));
    let input = match &finding.command.input {
        Stream::Nothing => None,
        Stream::File(file) => Some(prefixed("<", file)),
        _ => Some(Word::computed("<(input)")),
    };
    args.operands().cloned().chain(options).chain(input).collect()
}

/// An option and its value as one word.
pub(super) fn option_word(option: &super::args::Opt) -> Word {
    let name = format!("{}{}", if option.is_long { "--" } else { "-" }, option.name);
    match option.value.as_ref().filter(|_| !is_credential(&name)) {
        Some(value) => prefixed(&(name + "="), value),
        None => Word::literal(name),
    }
}

fn prefixed(prefix: &str, value: &Word) -> Word {
    let mut word = Word::literal(prefix);
    word.append(value);
    word
}

fn is_credential(name: &str) -> bool {
    let name = name.to_ascii_uppercase();
    CREDENTIAL_MARKS.iter().any(|mark| name.contains(mark))
}

/// Drops the password from `scheme://user:password@host`.
fn without_password(text: String) -> String {
    let stripped = text.split_once("://").and_then(|(scheme, rest)| {
        let (login, host) = rest.rsplit_once('@')?;
        let (user, password) = login.split_once(':')?;
        (!user.contains('/') && !password.contains('/')).then(|| format!("{scheme}://{user}@{host}"))
    });
    stripped.unwrap_or(text)
}
