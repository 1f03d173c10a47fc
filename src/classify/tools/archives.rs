//! Archivers and compressors.

use super::prelude::*;

#[rustfmt::skip]
pub const TOOLS: &[Tool] = &[
    tool("tar gtar bsdtar", &[hook("", tar)]).abbreviates()
        .values("-f -C -T -X -I --file --directory --exclude --use-compress-program --to-command --checkpoint-action")
        .runs("-I --use-compress-program --to-command"),
    tool("unzip", &[
        read("-l|-v|-t|-Z|-p|-z"),
        other(""),
    ]).values("-d -x -P").writes("-d"),
    tool("zipinfo", &[read("")]),
    tool("zip", &[other("").then(zip)]).values("-x -i -P"),
    tool("7z 7za 7zz", &[read("l|t")]),
    tool("gzip gunzip bzip2 bunzip2 xz unxz zstd unzstd pigz", &[
        read("-l|-t|-c|--list|--test|--stdout !--rm").then(reads_operands),
        other("").then(writes_operands),
    ]).values("-S -o").writes("-o"),
];

fn tar(args: &Args, effects: &mut Effects) {
    // The first word may be a run of options with no dash, as in `tar czf out.tgz`.
    let bundled = if args.positions.first() == Some(&1) { args.text(0) } else { "" };
    let mut operands = args.operands().skip(usize::from(!bundled.is_empty()));
    let archive = args.value("-f --file").or_else(|| if bundled.contains('f') { operands.next() } else { None });
    let packs = bundled.contains(['c', 'r', 'u']) || args.has("-c -r -u --create --append --update");
    let only_prints = bundled.contains(['t', 'O']) || args.has("-t -O --list --to-stdout");
    effects.is(
        if only_prints && !packs && !args.has("--checkpoint-action --index-file --rsh-command --info-script -F") {
            Category::SafeRead
        } else {
            Category::Unknown
        },
    );
    if packs {
        archive.into_iter().for_each(|archive| effects.writes(archive));
        for file in operands {
            effects.reads(file);
            if args.has("--remove-files") {
                effects.deletes(file, true);
            }
        }
    } else if !only_prints {
        args.values("-C --directory").for_each(|folder| effects.writes(folder));
    }
}

fn zip(args: &Args, effects: &mut Effects) {
    args.operand(0).into_iter().for_each(|archive| effects.writes(archive));
    args.operands().skip(1).for_each(|file| effects.reads(file));
}
