//! The cmdlets that list, read, write, move and delete files and other items.

use std::path::Path;
use std::rc::Rc;

use super::files::writes_into;
use super::prelude::*;
use crate::shell::{FRESH_TEMP_NAME, windows};

#[rustfmt::skip]
pub const TOOLS: &[Tool] = &[
    tool("get-childitem", &[read("").then(lists)]),
    tool("get-item resolve-path convert-path", &[read("").then(|args, effects| effects.prints = Stream::of(selected(args, false, effects)))]),
    tool("join-path", &[read("").then(joins)]),
    tool("split-path", &[read("").then(splits)]),
    tool("get-location", &[read("").then(super::builtins::pwd)]),
    tool("get-content", &[read("").then(shows)]),
    tool("select-string select-xml", &[read("").then(searches)]),
    tool("get-filehash format-hex import-csv import-clixml import-powershelldatafile",
         &[read("").then(|args, effects| each_file(args, Access::Read, effects))]),
    tool("remove-item", &[hook("", removes)]),
    tool("clear-content clear-item", &[other("").then(|args, effects| loses(args, Access::Wipe, effects))]),
    tool("set-content add-content out-file", &[read("").then(fills)]),
    tool("tee-object", &[read("").then(tees)]),
    tool("export-csv export-clixml start-transcript", &[other("").then(writes_operands)]),
    tool("new-item", &[other("").then(makes)]),
    tool("new-temporaryfile", &[other("").then(temp_file)]),
    tool("set-item", &[other("").then(sets)]),
    tool("copy-item move-item", &[other("").then(copies)]),
    tool("rename-item", &[other("").then(renames)]),
    tool("set-acl set-itemproperty new-itemproperty unblock-file", &[other("").then(|args, effects| each_file(args, Access::Alter, effects))]),
    tool("remove-itemproperty clear-itemproperty", &[
        destructive("", "deletes a value from the registry", "Remove-ItemProperty HKCU:/Shop Name"),
    ]),
    tool("compress-archive", &[other("").then(|args, effects| each_file(args, Access::Read, effects))]).values("-DestinationPath").writes("-DestinationPath"),
    tool("expand-archive", &[other("")]).values("-DestinationPath").writes("-DestinationPath"),
];

/// Drives whose items last only as long as the shell.
const SESSION_DRIVES: &[&str] = &["env", "variable", "alias", "function"];

/// The drive of `path` in lower case, if it holds something other than files.
fn provider(path: &Word) -> Option<String> {
    let (drive, _) = path.text.split_once(':').filter(|(drive, _)| drive.len() > 1)?;
    let drive = drive.to_ascii_lowercase();
    let is_known = SESSION_DRIVES.contains(&&*drive) || ["cert", "wsman", "iis"].contains(&&*drive);
    (is_known || drive.starts_with("hk") || drive.ends_with("registry")).then_some(drive)
}

/// The paths that a cmdlet is given, by name or through the pipeline.
fn paths(args: &Args, effects: &Effects) -> Vec<Word> {
    if !args.positions.is_empty() || args.command.input == Stream::Nothing {
        return args.operands().cloned().collect();
    }
    args.command.input.values().iter().map(|path| effects.windows_pattern(path)).collect()
}

fn each_file(args: &Args, access: Access, effects: &mut Effects) {
    let files = selected(args, false, effects);
    files.iter().filter(|file| provider(file).is_none()).for_each(|file| effects.touches(access, file));
}

/// The patterns that `-Filter` or `-Include` narrows the names to.
fn names(args: &Args) -> Vec<String> {
    let given: Vec<&Word> = args.values(if args.has("-Include") { "-Include" } else { "-Filter" }).collect();
    let name = |word: &&Word| {
        if word.is_computed() || word.text.len() > 255 { "*".to_owned() } else { word.text.replace('\\', "/") }
    };
    if given.len() > 32 { Vec::new() } else { given.iter().map(name).collect() }
}

/// The paths, narrowed by `-Filter` or `-Include`.
fn selected(args: &Args, recurses: bool, effects: &Effects) -> Vec<Word> {
    let (paths, names) = (paths(args, effects), names(args));
    let narrow =
        |path: Word| match path.text.strip_suffix('*').filter(|folder| folder.is_empty() || folder.ends_with('/')) {
            Some(_) if !names.is_empty() => Word::like(&path.text, Origin::Supplied, under(&path, &names, recurses)),
            None if !names.is_empty() && recurses => {
                Word::like(&path.text, Origin::Supplied, under(&path, &names, true))
            }
            _ => path,
        };
    paths.into_iter().take_while(|_| effects.budget.remains()).map(narrow).collect()
}

/// Patterns for what a search from `root` finds, if only `names` count.
fn under(root: &Word, names: &[String], recurses: bool) -> Vec<String> {
    let depth = if recurses { "**/" } else { "" };
    let mut found = Vec::new();
    for pattern in root.patterns() {
        let (folder, leaf) = pattern.rsplit_once('/').unwrap_or((".", &pattern));
        let (folder, leaf) = if root.origin == Origin::Wildcard && leaf.contains(['*', '?']) {
            (folder, leaf)
        } else {
            (&*pattern, "*")
        };
        let leaves = if names.is_empty() { &[leaf.to_owned()] } else { names };
        found.extend(leaves.iter().map(|leaf| format!("{folder}/{depth}{leaf}")));
    }
    found
}

fn lists(args: &Args, effects: &mut Effects) {
    let mut roots = paths(args, effects);
    if roots.is_empty() {
        roots.push(Word::literal("."));
    }
    // `-Name` gives paths that start from the root, and not from here.
    if args.has("-Name") && roots.iter().any(|root| root.text != ".") {
        return;
    }
    if let Some(root) = roots.iter().find(|root| provider(root).is_some()) {
        return effects.prints = Stream::text(root.clone());
    }
    let is_file =
        |root: &Word| root.spots(&args.command.folders).iter().any(|spot| spot.path().is_some_and(Path::is_file));
    let (names, recurses) = (names(args), args.has("-Recurse -Depth"));
    let found = |root: &Word| if is_file(root) { root.patterns() } else { under(root, &names, recurses) };
    effects.prints = Stream::Paths(Rc::new(Word::supplied(roots.iter().take(33).flat_map(found).collect())));
}

/// `parts` as one path.
pub fn joined<'a>(parts: impl IntoIterator<Item = &'a Word>) -> Word {
    let mut path = Word::default();
    for part in parts {
        if !path.text.is_empty() && !path.text.ends_with(['/', '\\']) {
            path.append(&Word::literal("/"));
        }
        // A part that a command printed is one name.
        path.append(&if part.origin == Origin::Output { Word::computed(&part.text) } else { part.clone() });
    }
    path
}

fn joins(args: &Args, effects: &mut Effects) {
    let join = |parent: &Word| joined(std::iter::once(parent).chain(args.values("-ChildPath -AdditionalChildPath")));
    effects.prints =
        Stream::of(paths(args, effects).iter().take_while(|_| effects.budget.remains()).map(join).collect());
}

fn splits(args: &Args, effects: &mut Effects) {
    if let [path] = &paths(args, effects)[..] {
        let parts = path
            .text
            .trim_end_matches('/')
            .rsplit_once('/')
            .filter(|(folder, _)| path.is_literal() && !folder.is_empty());
        effects.prints = Stream::text(match parts {
            Some((_, leaf)) if args.has("-Leaf") => Word::literal(leaf),
            Some((folder, _)) if args.options.iter().all(|option| option.name == "Parent") => Word::literal(folder),
            _ => Word::like(
                "$(Split-Path)",
                if path.origin == Origin::Supplied { path.origin } else { Origin::Computed },
                Vec::new(),
            ),
        });
    }
}

fn shows(args: &Args, effects: &mut Effects) {
    each_file(args, Access::Show, effects);
    if let (Some(file), 1) = (args.operand(0), args.positions.len()) {
        effects.prints = effects.content(args.command, file);
    }
}

/// Files that come through the pipeline are searched, and text that does is only text.
fn searches(args: &Args, effects: &mut Effects) {
    args.values("-Path -LiteralPath").for_each(|file| effects.reads(file));
    args.values("-InputObject").filter(|item| item.origin != Origin::Output).for_each(|file| effects.reads(file));
    if matches!(args.command.input, Stream::Paths(_) | Stream::List(_) | Stream::Text(_)) {
        let files = args.command.input.values().into_iter().filter(|file| !file.text.contains(char::is_whitespace));
        files.filter(|file| file.origin != Origin::Output).for_each(|file| effects.reads(&file));
    }
}

fn removes(args: &Args, effects: &mut Effects) {
    loses(args, if args.has("-Recurse") { Access::DeleteTree } else { Access::Delete }, effects);
}

fn loses(args: &Args, access: Access, effects: &mut Effects) {
    let paths = selected(args, access == Access::DeleteTree, effects);
    if paths.is_empty() || args.has("-Stream") {
        return effects.is(Category::Unknown);
    }
    for path in paths.iter().take_while(|_| effects.budget.remains()) {
        match provider(path) {
            Some(drive) if SESSION_DRIVES.contains(&&*drive) => effects.is(Category::Unknown),
            Some(_) => effects.does(Category::Destructive, format!("deletes {} from the system's settings", path.text)),
            // Without `-Recurse` a full folder is refused or asked about, but deleting it is what was meant.
            None if access == Access::Delete && is_full_folder(args, path) => effects.deletes(path, true),
            None => effects.touches(access, path),
        }
    }
}

fn is_full_folder(args: &Args, path: &Word) -> bool {
    let is_full =
        |folder: &Path| !folder.is_symlink() && folder.read_dir().is_ok_and(|mut entries| entries.next().is_some());
    path.is_literal() && path.spots(&args.command.folders).iter().any(|spot| spot.path().is_some_and(is_full))
}

/// These stand in for `>`, so they are held to the same rule.
fn fills(args: &Args, effects: &mut Effects) {
    let text: Vec<Word> = match &args.command.input {
        Stream::Nothing => args.values("-Value -InputObject").cloned().collect(),
        input => input.values(),
    };
    let appends = args.program == "add-content" || args.has("-Append");
    let empties = !appends && text.iter().all(|word| word.text.is_empty());
    if args.positions.is_empty() && !args.has("-Variable") {
        effects.is(Category::Unknown);
    }
    for file in
        args.operands().take_while(|_| effects.budget.remains()).filter(|file| !file.text.eq_ignore_ascii_case("nul"))
    {
        if provider(file).is_some() {
            return sets(args, effects);
        }
        // Writing back what the same call read is an edit in place, as by `sed -i`.
        let access = if appends { Access::Append } else { Access::Redirect };
        effects.touches(if effects.was_read(file) { Access::Write } else { access }, file);
        if empties && may_hold_work(args, file) {
            effects.touches(Access::Wipe, file);
        }
    }
    effects.prints = Stream::text(Word::lines(&text));
}

fn tees(args: &Args, effects: &mut Effects) {
    fills(args, effects);
    effects.prints = args.command.input.clone();
}

pub fn may_hold_work(args: &Args, file: &Word) -> bool {
    let has_content = |path: &Path| path.metadata().is_ok_and(|found| found.is_file() && found.len() > 0);
    file.spots(&args.command.folders)
        .iter()
        .any(|spot| spot.path().map_or(file.origin != Origin::Computed, has_content))
}

fn sets(args: &Args, effects: &mut Effects) {
    effects.is(Category::Unknown);
    if args.operands().any(|item| matches!(provider(item).as_deref(), Some("alias" | "function"))) {
        effects.is_opaque("gives a command another meaning");
    }
}

fn makes(args: &Args, effects: &mut Effects) {
    let here = [Word::literal(".")];
    let folders: Vec<&Word> = if args.positions.is_empty() { here.iter().collect() } else { args.operands().collect() };
    let made = folders
        .into_iter()
        .take_while(|_| effects.budget.remains())
        .map(|path| joined(std::iter::once(path).chain(args.value("-Name"))));
    let made: Vec<Word> = made.map(|path| effects.windows_path(&path)).collect();
    let kind = args.value("-ItemType").map_or(String::new(), |kind| kind.text.to_ascii_lowercase());
    for path in made.iter().take_while(|_| effects.budget.remains()).filter(|_| !kind.starts_with('d')) {
        if provider(path).is_some() {
            return sets(args, effects);
        }
        // With `-Force`, a file that is there already is emptied.
        let empties = args.has("-Force") && !args.has("-Value") && path.is_literal() && may_hold_work(args, path);
        effects.touches(if empties { Access::Wipe } else { Access::Write }, path);
    }
    effects.prints = Stream::of(made);
}

pub fn temp_file(_: &Args, effects: &mut Effects) {
    let path = Word::literal(format!("{}/{FRESH_TEMP_NAME}", windows::temp(effects.site.places.start())));
    effects.prints = Stream::text(Word::like("$(New-TemporaryFile)", Origin::Computed, path.patterns()));
}

fn copies(args: &Args, effects: &mut Effects) {
    let sources = selected(args, false, effects);
    let access = if args.program == "move-item" { Access::Alter } else { Access::Read };
    sources.iter().for_each(|source| effects.touches(access, source));
    let here = Word::literal(".");
    let sources: Vec<&Word> = sources.iter().collect();
    writes_into(args, &sources, args.value("-Destination").unwrap_or(&here), sources.len() > 1, effects);
}

fn renames(args: &Args, effects: &mut Effects) {
    for path in paths(args, effects).into_iter().take_while(|_| effects.budget.remains()) {
        effects.touches(Access::Alter, &path);
        if let Some(name) = args.value("-NewName").filter(|name| name.is_literal() && path.is_literal()) {
            let folder = path.text.rfind('/').map_or("", |slash| &path.text[..=slash]);
            effects.writes(&Word::literal(format!(
                "{folder}{}",
                name.text.rsplit(['/', '\\']).next().unwrap_or_default()
            )));
        }
    }
}
