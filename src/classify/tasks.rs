//! Named tasks: judged by their text where a manifest gives it, and otherwise by their name.

use std::rc::Rc;

use super::args::Args;
use super::effects::Effects;
use super::manifest::{Format, Manifest};
use super::{Category, verbs};
use crate::shell::{Nested, Word};

const BUILDING: &[&str] = &[
    "all",
    "assemble",
    "bench",
    "build",
    "bundle",
    "check",
    "checks",
    "ci",
    "clean",
    "compile",
    "cov",
    "coverage",
    "doc",
    "docs",
    "e2e",
    "fmt",
    "format",
    "gen",
    "generate",
    "jar",
    "lint",
    "package",
    "spec",
    "test",
    "tests",
    "tsc",
    "type",
    "typecheck",
    "types",
    "validate",
    "verify",
    "vet",
    "watch",
];
const REHEARSING: &[&str] =
    &["dry", "dryrun", "status", "plan", "diff", "list", "check", "test", "lint", "notes", "local", "help"];
const DEPLOYING: &[&str] = &["deploy", "publish", "release", "ship", "redeploy", "rollout"];
const DESTROYING: &[&str] = &["destroy", "nuke", "wipe"];
/// What a task may delete at no cost.
const REGENERATED: &[&str] = &[
    "cache", "caches", "css", "build", "builds", "dist", "modules", "deps", "tmp", "temp", "logs", "reports",
    "coverage", "pycache",
];
/// Words that only say which of those.
const QUALIFYING: &[&str] =
    &["all", "and", "old", "stale", "unused", "local", "node", "npm", "dir", "dirs", "files", "output", "artifacts"];
const MIGRATING: &[&str] = &["migrate", "seed", "reseed", "dropdb", "resetdb"];
const CHANGING_DATA: &[&str] = &[
    "push", "reset", "drop", "rollback", "setup", "run", "up", "down", "revert", "wipe", "restore", "load", "truncate",
    "fresh",
];

/// Judges a task that cannot be looked up.
pub fn by_name(name: &str, effects: &mut Effects) {
    let words = split_name(name);
    let has = |list: &[&str]| words.iter().any(|word| list.contains(&word.as_str()));
    let is_about_data = has(&["db", "database", "migration", "migrations", "schema", "prisma", "flyway", "liquibase"]);
    if words.first().is_some_and(|first| BUILDING.contains(&first.as_str())) && !has(&["and"]) {
        effects.is(Category::Build);
    } else if effects.dry_run
        || has(REHEARSING)
        || (is_about_data || has(MIGRATING)) && has(&["generate", "make", "new", "create"])
    {
        effects.is(if has(BUILDING) { Category::Build } else { Category::Unknown });
    } else if has(MIGRATING) || (is_about_data && has(CHANGING_DATA)) {
        effects.does(Category::Database, format!("runs the task {name}, whose name says that it changes a database"));
    } else if (has(DESTROYING) || verbs::leading(name).or(verbs::ending(name)).is_some()) && !names_only_output(&words)
    {
        effects
            .does(Category::Destructive, format!("runs the task {name}, whose name says that it destroys something"));
    } else if has(DEPLOYING) {
        effects.does(Category::Deploy, format!("runs the task {name}, whose name says that it deploys or publishes"));
    } else {
        effects.is(if has(BUILDING) { Category::Build } else { Category::Unknown });
    }
}

/// Whether all that the `words` of a name speak of, its verb aside, is made again.
pub fn names_only_output(words: &[String]) -> bool {
    let mut objects = words
        .iter()
        .map(String::as_str)
        .filter(|word| verbs::leading(word).is_none() && !QUALIFYING.contains(word))
        .peekable();
    objects.peek().is_some() && objects.all(|word| REGENERATED.contains(&word))
}

/// Judges each operand as a task's name.
pub fn each_by_name(args: &Args, effects: &mut Effects) {
    each(args, effects, by_name);
}

/// Judges each task by itself, so that a harmless one hides no other.
pub fn each(args: &Args, effects: &mut Effects, judge: fn(&str, &mut Effects)) {
    let mut names =
        args.operands().filter(|word| !word.text.contains('=') && word.text.parse::<u32>().is_err()).peekable();
    if names.peek().is_none() {
        effects.is(Category::Build);
    }
    names.for_each(|name| judge(&name.text, effects));
}

/// The lower-case words of `db:migrate`, `deploy-prod` or `publishToMavenLocal`.
pub fn split_name(name: &str) -> Vec<String> {
    let mut spaced = String::new();
    let mut previous = ' ';
    for character in name.chars() {
        if character.is_uppercase() && previous.is_lowercase() {
            spaced.push(' ');
        }
        spaced.push(if character.is_alphanumeric() { character.to_ascii_lowercase() } else { ' ' });
        previous = character;
    }
    spaced.split_whitespace().map(str::to_owned).collect()
}

/// The nearest manifest for each folder that the command may run in.
pub fn manifests(args: &Args, format: Format, effects: &Effects) -> Vec<Manifest> {
    let folders = effects.folders(args.command);
    let folders = folders.iter().filter(|_| args.command.host.is_none()).flat_map(|folder| match folder.path() {
        Some(path) => vec![path.to_owned()],
        None => folder.matches_on_disk(effects.budget),
    });
    folders.filter_map(|folder| Manifest::nearest(&folder, format, effects.budget)).collect()
}

/// Runs the script `name` with `arguments`, and those before and after it. Gives whether there is such a script.
pub fn run_script(manifest: &Manifest, name: &str, arguments: &[Word], effects: &mut Effects) -> bool {
    if manifest.script(name).is_none() {
        return false;
    }
    for (name, arguments) in
        [(format!("pre{name}"), &[][..]), (name.to_owned(), arguments), (format!("post{name}"), &[])]
    {
        for text in manifest.script(&name).unwrap_or_default() {
            let text = composer_command(text) + if arguments.is_empty() { "" } else { r#" "$@""# };
            let script = (manifest.folder.clone(), format!("{text} {}", Word::joined(arguments).text));
            if effects.scripts.iter().any(|running| **running == script)
                || text.trim_start().starts_with('#')
                || text.is_empty()
            {
                effects.is(Category::Build);
            } else if effects.budget.spend(script.1.len()) {
                effects.scripts.push(Rc::new(script));
                effects.runs(Nested {
                    arguments: Some(arguments.to_vec()),
                    folder: Some(Word::literal(manifest.folder.to_string_lossy())),
                    assignments: vec![("npm_execpath".to_owned(), Word::literal("npm"))],
                    is_project_script: true,
                    ..Nested::script(Word::literal(text))
                });
            }
        }
    }
    true
}

/// Composer writes `@php`, `@composer` and `@another-script`.
fn composer_command(text: &str) -> String {
    match text.strip_prefix('@') {
        Some(rest) if rest.starts_with("php ") || rest.starts_with("composer ") => rest.to_owned(),
        Some(rest) => format!("composer run-script {rest}"),
        None => text.trim_end().to_owned(),
    }
}

/// Runs the script `name` of each of `manifests` that has it. If none has, the name decides.
pub fn run_or_judge(manifests: &[Manifest], name: &Word, arguments: &[Word], effects: &mut Effects) {
    if name.is_computed() {
        return effects.is_opaque("runs a script whose name is computed");
    }
    let found = manifests.iter().filter(|manifest| run_script(manifest, &name.text, arguments, effects)).count();
    if found == 0 {
        effects.dry_run = arguments.iter().any(|word| matches!(&*word.text, "--dry-run" | "--help"));
        // `npm run typeorm migration:run`: a script that only stands for a tool.
        let is_verb = |word: &&Word| {
            (word.text.contains(':') && word.text.contains("migrat")) || verbs::leading(&word.text).is_some()
        };
        let is_check = split_name(&name.text).iter().any(|word| BUILDING.contains(&word.as_str()));
        let verb = arguments.first().filter(is_verb).filter(|_| !is_check);
        by_name(&verb.unwrap_or(name).text, effects);
    }
}
