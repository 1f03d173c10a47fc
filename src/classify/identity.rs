//! What a remembered approval covers.

use super::args::Opt;
use super::branches::{Push, switches_to};
use super::{Access, Finding, Site, Touch, program_name, table};
use crate::files::Spot;
use crate::shell::{Origin, Stream, Word};
use crate::workspace::git::work_tree;

/// How the names of variables and options end whose values are left out, since an identity is stored and shown.
const CREDENTIALS: &[&str] = &["PASSWORD", "PASS", "_PWD", "TOKEN", "_SECRET", "ACCESS_KEY", "API_KEY", "API-KEY"];
/// Variables that change how a program talks, and not what it does.
const COSMETIC_VARIABLES: &[&str] = &["CI", "DEBUG", "NO_COLOR", "FORCE_COLOR", "LANG", "LC_ALL", "TERM", "PAGER"];
/// Programs, and subcommands, after which the same words may reach another host or branch.
const REDIRECTING_PROGRAMS: &[&str] = &["source", ".", "eval", "kubectx", "kubens"];
#[rustfmt::skip]
const REDIRECTING_VERBS: &[&str] = &[
    "use", "use-context", "set-context", "set", "select", "set-url", "switch", "checkout", "login", "link", "activate",
];

/// The commands that count as the same one.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Identity {
    /// The program, its subcommand, flags, targets and host, in a fixed order.
    pub text: String,
    /// Whether the text says it all. If not, the same text may do something else next time.
    pub is_exact: bool,
    /// For a push, the text for this one spelling of it, under which a yes may be stored.
    pub as_spelled: Option<String>,
}

impl Identity {
    fn add(&mut self, label: &str, words: &[Word]) {
        self.is_exact &= !words.iter().any(Word::is_computed);
        let label = (!label.is_empty() && !words.is_empty()).then(|| label.to_owned());
        for part in label.into_iter().chain(words.iter().map(|word| without_password(word.quoted()))) {
            self.text += if self.text.is_empty() { "" } else { " " };
            self.text += &part;
        }
    }
}

/// The identity of the last of `findings`, or of just its `touch`. The others are the commands before it.
pub fn identity(findings: &[Finding], touch: Option<&Touch>, site: &Site) -> Option<Identity> {
    let spelled = compose(findings, touch, None)?;
    match Push::of(findings, site).filter(|_| touch.is_none()).and_then(|push| push.plain_words()) {
        Some(push) => Some(Identity {
            as_spelled: spelled.is_exact.then_some(spelled.text),
            ..compose(findings, None, Some(push))?
        }),
        None => Some(spelled),
    }
}

/// The arguments of a `push` name its branch and its remote, which leaves only git's own set-up to matter.
fn compose(findings: &[Finding], touch: Option<&Touch>, push: Option<Vec<Word>>) -> Option<Identity> {
    let (finding, earlier) = findings.split_last()?;
    let command = &finding.command;
    let program = program_name(command);
    let mut identity = Identity { is_exact: finding.opaque.is_none(), ..Identity::default() };
    if let Some(touch) = touch.filter(|_| matches!(&*program, "rm" | "remove-item")) {
        identity.add("", &[Word::literal("rm")]);
        identity.add("", (touch.access == Access::DeleteTree).then(|| Word::literal("-r")).as_slice());
        identity.add("", &[target(touch, command.host.is_some())]);
    } else {
        let is_push = push.is_some();
        let steers_git = |name: &str| {
            (name.starts_with("GIT_") && name != "GIT_TERMINAL_PROMPT") || matches!(name, "HOME" | "HUSKY")
        };
        let set = command.exported.iter().chain(&command.assignments).filter(|(name, _)| !is_push || steers_git(name));
        identity.add("", &variables(set));
        identity.add("", &[Word::literal(&*program)]);
        identity.add("", &push.or(finding.identity.clone()).unwrap_or_else(|| arguments(finding, &program)));
        identity.add("for", touch.map(|touch| target(touch, command.host.is_some())).as_slice());
        identity.add("from", finding.branch.as_ref().filter(|_| !is_push).map(Word::literal).as_slice());
        let mut inner = finding;
        while let Some(outer) = inner.command.parent.and_then(|parent| earlier.get(parent)) {
            identity.add("under", wrapper_words(outer, inner));
            inner = outer;
        }
        earlier.iter().for_each(|other| {
            identity.add("after", &if is_push { git_set_up(other) } else { redirecting_words(other) })
        });
        let top =
            finding.folders.first().filter(|_| is_push).and_then(|folder| work_tree(&folder.base)).map(Spot::exact);
        let folders = if top.is_some() { top.as_slice() } else { &command.folders };
        for folder in folders.iter().filter(|_| command.host.is_none()) {
            let path = folder.spelled().to_string_lossy().into_owned();
            identity.add("in", &[if folder.wild.is_empty() { Word::literal(path) } else { Word::computed(path) }]);
        }
    }
    if let Some(host) = command.host.as_deref() {
        identity.add("on", &[if host.contains(['$', '`', '{']) { Word::computed(host) } else { Word::literal(host) }]);
    }
    Some(identity)
}

fn target(touch: &Touch, is_remote: bool) -> Word {
    let paths: Vec<_> = touch.real.iter().map(|spot| spot.spelled().to_string_lossy().into_owned()).collect();
    let paths = paths.join(" or ");
    let has_own_wildcards = touch.word.origin == Origin::Wildcard || touch.real.iter().all(|spot| spot.wild.is_empty());
    let is_known = is_remote || (has_own_wildcards && !paths.contains("**"));
    if is_known && !touch.word.is_computed() { Word::glob(&paths) } else { Word::computed(&touch.word.text) }
}

fn variables<'a>(all: impl Iterator<Item = &'a (String, Word)>) -> Vec<Word> {
    let telling = all.filter(|(name, _)| !is_credential(name) && !COSMETIC_VARIABLES.contains(&name.as_str()));
    telling.map(|(name, value)| prefixed(&format!("{name}="), value)).collect()
}

/// The words of a wrapper that may change whom `inner` talks to, as `dotenv -e .env.production` does and `time` does not.
fn wrapper_words<'a>(outer: &'a Finding, inner: &Finding) -> &'a [Word] {
    let name = inner.command.words.first().map(|word| &word.text);
    let words = &outer.command.words;
    let own = &words[..words.iter().take_while(|word| Some(&word.text) != name && !word.text.contains(' ')).count()];
    let sets_environment =
        own.iter().any(|word| word.text.starts_with("--env") || matches!(&*word.text, "-u" | "--user" | "-e"));
    if sets_environment || !outer.categories.only_reads() { own } else { &[] }
}

/// The words of an earlier command, if it may point a later one at another host or branch.
fn redirecting_words(other: &Finding) -> Vec<Word> {
    let command = &other.command;
    let has_verb = command.words.iter().skip(1).take(4).any(|word| REDIRECTING_VERBS.contains(&word.text.as_str()));
    match &*program_name(command) {
        "" | "export" | "declare" => {
            let computed = command.words.iter().filter(|word| word.is_computed()).cloned();
            variables(command.assignments.iter()).into_iter().chain(computed).collect()
        }
        program if REDIRECTING_PROGRAMS.contains(&program) || (has_verb && !other.categories.only_reads()) => {
            command.words.clone()
        }
        "git" if switches_to(other).is_some() => command.words.clone(),
        _ => Vec::new(),
    }
}

/// The words of an earlier command, if it changes where git pushes to.
fn git_set_up(other: &Finding) -> Vec<Word> {
    let words = &other.command.words;
    let is_set_up = program_name(&other.command) == "git"
        && !other.categories.only_reads()
        && matches!(table::significant_args(&other.command, "git").text(0), "remote" | "config");
    if is_set_up { words.clone() } else { Vec::new() }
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
pub(super) fn option_word(option: &Opt) -> Word {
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
    CREDENTIALS.iter().any(|ending| name.ends_with(ending))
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
