//! Programs that list, make, move and delete files.

use super::prelude::*;
use crate::classify::Finding;

#[rustfmt::skip]
pub const TOOLS: &[Tool] = &[
    tool("ls dir vdir eza exa lsd", &[read("").then(lists)]),
    tool("stat du df dust duf pathchk namei lsattr getfacl locate mdfind", &[read("")]),
    tool("realpath readlink basename dirname", &[read("").then(renames)]),
    tool("file", &[
        other("-C|--compile"),
        read(""),
    ]),
    tool("tree", &[
        other("-R"),
        read(""),
    ]).values("-o -L -I -P -H -T --filelimit").writes("-o"),
    tool("mkdir rmdir mkfifo sync", &[other("")]),
    tool("touch", &[other("").then(writes_operands)]).abbreviates().values("-d -t -r --date --reference"),
    tool("rm grm unlink", &[hook("", remove)]).abbreviates(),
    tool("rimraf del-cli del premove", &[hook("", remove_trees)]),
    tool("trash trash-put", &[other("").then(alters)]),
    tool("trash-empty", &[
        destructive("", "empties the trash", "trash-empty"),
    ]),
    tool("shred gshred srm wipe", &[hook("", wipes)]).abbreviates().values("-n -s --iterations --size --random-source"),
    tool("truncate gtruncate", &[hook("", truncate)]).abbreviates().values("-s -r --size --reference"),
    tool("fallocate", &[
        hook("-p|-z|-c|--punch-hole|--zero-range|--collapse-range", wipes),
        other("").then(writes_operands),
    ])
        .values("-l -o --length --offset"),
    tool("dd", &[other("").then(dd)]),
    tool("cp gcp install", &[
        other("-d|--directory !-r|-R|-p"),
        other("").then(copy),
    ])
        .abbreviates().values("-t -S -m -o -g --target-directory --suffix --mode --owner --group"),
    tool("mv gmv ln", &[other("").then(copy)]).abbreviates().values("-t -S --target-directory --suffix"),
    tool("rename", &[other("").then(alters)]),
    tool("chmod chown chgrp chattr setfacl", &[other("").then(change_mode)]).abbreviates(),
    tool("tee sponge", &[read("").then(tee)]).abbreviates(),
    tool("split csplit", &[other("").then(reads_operands)]).values("-a -b -C -l -n -f"),
    tool("patch", &[
        other("--dry-run"),
        other("").then(patch),
    ])
        .values("-p -i -o -d -r -B -F --input --output --directory").writes("-o --output"),
    tool("dos2unix unix2dos sudoedit vi vim nvim nano emacs ed ex", &[other("").then(edits)]).values("-c -u -S --cmd"),
];

/// `ls -d pattern` prints what the pattern matches.
fn lists(args: &Args, effects: &mut Effects) {
    if args.has("-d") && args.options.len() == 1 && !args.positions.is_empty() {
        effects.prints = Stream::Paths(Word::supplied(args.operands().flat_map(Word::patterns).collect()).into());
    }
}

/// Another name for each of many files still stands for many.
fn renames(args: &Args, effects: &mut Effects) {
    if args.operands().any(|file| matches!(file.origin, Origin::Wildcard | Origin::Supplied)) {
        effects.prints = Stream::Paths(Word::supplied(Vec::new()).into());
    }
}

fn remove(args: &Args, effects: &mut Effects) {
    if args.positions.is_empty() {
        effects.is(Category::Unknown);
    }
    let is_recursive = args.has("-r -R --recursive");
    args.operands().for_each(|file| effects.deletes(file, is_recursive));
}

fn remove_trees(args: &Args, effects: &mut Effects) {
    args.operands()
        .for_each(|file| effects.deletes(&if file.is_literal() { Word::glob(&file.text) } else { file.clone() }, true));
}

fn edits(args: &Args, effects: &mut Effects) {
    reads_operands(args, effects);
    writes_operands(args, effects);
}

fn alters(args: &Args, effects: &mut Effects) {
    args.operands().for_each(|file| effects.touches(Access::Alter, file));
}

fn wipes(args: &Args, effects: &mut Effects) {
    args.operands().for_each(|file| effects.touches(Access::Wipe, file));
}

fn truncate(args: &Args, effects: &mut Effects) {
    let size = args.value("-s --size").map_or("", |size| size.text.as_str());
    let is_empty = size.trim_start_matches('0').is_empty();
    for file in args.operands().take_while(|_| effects.budget.remains()) {
        let shrinks =
            !size.starts_with(['+', '>', '%']) && (is_empty || size.starts_with('-') || may_exist(args, file));
        effects.touches(if shrinks { Access::Wipe } else { Access::Write }, file);
    }
}

fn may_exist(args: &Args, file: &Word) -> bool {
    file.spots(&args.command.folders).iter().any(|spot| spot.path().is_none_or(std::path::Path::exists))
}

fn dd(args: &Args, effects: &mut Effects) {
    let setting =
        |name: &str| args.operands().rfind(|word| word.text.starts_with(name)).map(|word| word.after(name.len()));
    let (input, output) = (setting("if="), setting("of="));
    input.iter().for_each(|file| effects.reads(file));
    if let Some(file) = output {
        // Filling a new file of a stated size, as a fixture, loses nothing.
        let is_filler = input.is_some_and(|input| input.text.starts_with("/dev/"));
        let is_new_fixture = setting("count=").is_some() && setting("conv=").is_none() && !may_exist(args, &file);
        let overwrites = if is_filler { !is_new_fixture } else { may_exist(args, &file) };
        effects.touches(if overwrites { Access::Wipe } else { Access::Write }, &file);
    }
}

fn copy(args: &Args, effects: &mut Effects) {
    let mut sources: Vec<&Word> = args.operands().collect();
    let folder = args.value("-t --target-directory");
    let Some(target) = folder.or_else(|| if sources.len() > 1 { sources.pop() } else { None }) else { return };
    let moves = args.program.ends_with("mv");
    for source in &sources {
        match () {
            () if moves && target.text == "/dev/null" => effects.touches(Access::Wipe, source),
            () if source.text == "/dev/null" && args.program != "install" => {
                return effects.touches(Access::Wipe, target);
            }
            () if moves => effects.touches(Access::Alter, source),
            () if args.program != "ln" => effects.reads(source),
            // A hard link is another way in to the same file.
            () if !args.has("-s --symbolic") => effects.touches(Access::Alter, source),
            () => {}
        }
    }
    // `sed s/a/b/ .env > new && mv new .env` is an edit in place.
    let is_edit = |earlier: &Finding| {
        let uses = |file: &Word, changes: bool| {
            earlier.touches.iter().any(|it| it.word == *file && it.access.changes() == changes)
        };
        uses(target, false) && sources.iter().all(|source| uses(source, true))
    };
    if sources.len() == 1 && effects.recent().any(is_edit) {
        return effects.writes(target);
    }
    let is_folder = folder.is_some() || sources.len() > 1;
    writes_into(args, &sources, target, is_folder, effects);
}

/// Records the files that copying `sources` to `target` writes.
pub fn writes_into(args: &Args, sources: &[&Word], target: &Word, is_folder: bool, effects: &mut Effects) {
    let is_existing_folder =
        || target.spots(&args.command.folders).iter().any(|spot| spot.path().is_some_and(|path| path.is_dir()));
    // These keep a file that is there, or a copy of it. With no terminal, so does asking.
    let keeps = match args.program {
        "cp" | "gcp" | "mv" | "gmv" => args.has("-n -i -b --no-clobber --interactive --backup --update=none"),
        "ln" => !args.has("-f --force"),
        "rsync" | "install" => args.has("-b --backup --ignore-existing"),
        _ => false,
    };
    let access = if keeps { Access::Write } else { Access::Overwrite };
    if !is_folder && !target.text.ends_with('/') && !is_existing_folder() {
        return effects.touches(access, target);
    }
    for source in sources.iter().take_while(|_| effects.budget.remains()) {
        let start = source.text.trim_end_matches('/').rfind(['/', ':']).map_or(0, |slash| slash + 1);
        let mut file = target.clone();
        file.append(&Word::literal(if target.text.ends_with('/') { "" } else { "/" }));
        file.append(&if source.is_computed() { Word::computed(&source.text[start..]) } else { source.after(start) });
        effects.touches(access, &file);
    }
}

fn change_mode(args: &Args, effects: &mut Effects) {
    let is_recursive = args.has("-R --recursive");
    args.operands()
        .for_each(|file| effects.touches(if is_recursive { Access::AlterTree } else { Access::Alter }, file));
    if is_recursive && args.program == "chmod" && matches!(args.text(0), "0" | "000" | "0000" | "a-rwx") {
        effects.does(Category::Destructive, "takes every permission from a whole tree");
    }
}

fn tee(args: &Args, effects: &mut Effects) {
    // `sponge` edits in place, as `sed -i` does.
    let access = match args.program {
        "tee" if args.has("-a --append") => Access::Append,
        "tee" => Access::Redirect,
        _ => Access::Write,
    };
    args.operands().for_each(|file| effects.touches(access, file));
    effects.prints = args.command.input.clone();
}

fn patch(args: &Args, effects: &mut Effects) {
    in_folder(args, "-d --directory", effects);
    match args.operand(0) {
        Some(file) => effects.writes(file),
        None => writes_patched_files(args, effects),
    }
}

/// Records the files that a patch on standard input names.
pub fn writes_patched_files(args: &Args, effects: &mut Effects) {
    let Stream::Text(patch) = &args.command.input else { return };
    let headers = patch.text.lines().filter_map(|line| line.strip_prefix("+++ ")?.split('\t').next());
    headers.for_each(|file| effects.writes(&Word::literal(file.strip_prefix("b/").unwrap_or(file))));
}
