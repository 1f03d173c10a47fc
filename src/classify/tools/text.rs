//! Programs that print, search and transform text.

use super::prelude::*;
use crate::classify::inline::{self, Language};

#[rustfmt::skip]
pub const TOOLS: &[Tool] = &[
    tool("cat", &[read("").then(cat)]),
    tool("head tail", &[read("").then(shows_or_filters)]).values("-n -c -s --lines --bytes --pid"),
    tool("nl bat batcat less more most", &[
        other("cache --build|--clear"),
        other(".. +*!*"),
        read("").then(shows_or_filters),
    ])
        .values("-l -r -w -b -o --language --line-range --style --theme --pager -O --log-file").attached("-s").runs("--pager").writes("-o -O --log-file"),
    tool("tac rev wc od hexdump hd strings cmp comm paste join fold fmt expand unexpand column pr numfmt tsort look cksum sum
          md5 md5sum sha1sum sha224sum sha256sum sha384sum sha512sum shasum b2sum b3sum base32 basenc zcat bzcat xzcat
          zless diff colordiff difft nm objdump readelf size otool tokei glow",
         &[read("").then(reads_operands)]),
    tool("cloc scc delta", &[read("").then(reads_operands)])
        .values("-o --out --output --report-file --pager").writes("-o --out --output --report-file").runs("--pager"),
    tool("zstdcat", &[
        other("-o|--rm"),
        read("").then(reads_operands),
    ]),
    tool("cut", &[read("").then(reads_operands)]).values("-d -f -c -b"),
    tool("tr seq expr bc factor yes sleep cal ncal tput clear colrm envsubst uuidgen", &[read("")]).no_options(),
    tool("base64 iconv shuf sdiff diff3", &[read("").then(reads_operands)])
        .values("-o -w -f -t -n --output --wrap --diff-program").writes("-o --output").runs("--diff-program"),
    tool("sort gsort", &[read("").then(filters)]).abbreviates()
        .values("-o -k -t -S -T --output --key --field-separator --compress-program").writes("-o --output").runs("--compress-program"),
    tool("uniq", &[read("").then(input_then_output)]).values("-f -s -w"),
    tool("xxd", &[read("").then(input_then_output)]).single_dash().values("-c -g -l -s -o -n -cols -len -seek"),
    tool("grep egrep fgrep ggrep zgrep bzgrep xzgrep pcregrep ugrep", &[
        other("--filter|--save-config|--view|--pager").then(search),
        read("").then(search),
    ]).reads("-f --file")
        .values("-e -f -m -A -B -C -d -D --regexp --file --max-count --include --exclude --exclude-dir --context --after-context --before-context"),
    tool("rg", &[
        read("--files"),
        read("").then(search),
    ]).reads("-f --file").runs("--pre --hostname-bin")
        .values("-e -f -g -t -T -m -A -B -C -j -M -r -d -E --regexp --file --glob --iglob --type --type-not --type-add --max-count \
                 --context --replace --max-depth --sort --color --pre --hostname-bin"),
    tool("ag ack", &[read("").then(search)]).values("-m -A -B -C -G -g --ignore --pager").runs("--pager"),
    tool("sed gsed", &[hook("", sed)]).abbreviates().attached("-i -I").values("-e -f -l --expression --file").reads("-f --file"),
    tool("awk gawk mawk nawk", &[hook("", awk)]).options_first()
        .values("-F -v -f -e -i -l -E --field-separator --assign --file --source --include --load"),
    tool("jq gojq jaq", &[read("").then(jq)]).values("-f --from-file --indent").reads("-f --from-file"),
    tool("yq tomlq xq", &[read("").then(yq)]).values("-o -p -I -s --output-format --input-format --indent --split-exp").writes("-s --split-exp"),
    tool("sd", &[read("").then(sd)]).values("-f -n --flags"),
    tool("perl", &[hook("", perl)]).options_first().values("-e -E -I").attached("-i -M -m -F -x -C -d"),
    tool("man info whatis apropos tldr", &[
        other("-H|--html|-C|--config-file|-o|--output|-u|--update|-c|--catman"),
        read(""),
    ]).values("-P --pager").runs("-P --pager"),
    tool("openssl", &[other("")]).single_dash().values("-in -out -keyout").reads("-in").writes("-out -keyout"),
];

fn cat(args: &Args, effects: &mut Effects) {
    args.operands().for_each(|file| effects.touches(Access::Show, file));
    if args.options.is_empty() && args.operands().all(|file| file.text == "-") {
        effects.prints = args.command.input.clone();
    }
}

fn shows_or_filters(args: &Args, effects: &mut Effects) {
    args.operands().for_each(|file| effects.touches(Access::Show, file));
    passes_paths_on(args, args.positions.is_empty() && args.program != "nl", effects);
}

fn filters(args: &Args, effects: &mut Effects) {
    reads_operands(args, effects);
    passes_paths_on(args, args.positions.is_empty(), effects);
}

/// Some lines of a list of paths are still such paths.
fn passes_paths_on(args: &Args, only_selects_lines: bool, effects: &mut Effects) {
    if only_selects_lines
        && matches!(args.command.input, Stream::Paths(_))
        && !args.has("-c -o --bytes --only-matching")
    {
        effects.prints = args.command.input.clone();
    }
}

fn input_then_output(args: &Args, effects: &mut Effects) {
    args.operand(0).into_iter().for_each(|file| effects.reads(file));
    args.operand(1).into_iter().for_each(|file| effects.writes(file));
}

fn search(args: &Args, effects: &mut Effects) {
    let files = args.operands().skip(usize::from(!args.has("-e -f --regexp --file")));
    passes_paths_on(args, files.len() == 0 && args.program.ends_with("grep") && !args.has("-r -R -l"), effects);
    files.for_each(|file| effects.reads(file));
    let names = args.values("--include -g --glob --iglob").filter(|name| !name.text.starts_with('!'));
    names.for_each(|name| effects.reads(&Word::like(&name.text, Origin::Supplied, vec![format!("**/{}", name.text)])));
}

fn sed(args: &Args, effects: &mut Effects) {
    let in_place = args.has("-i -I --in-place");
    // BSD sed takes the backup suffix as a separate word.
    let is_suffix = |word: &&Word| {
        in_place && args.may_be_a_value(0) && (word.text.is_empty() || matches!(&*word.text, ".bak" | ".orig"))
    };
    let mut operands = args.operands().peekable();
    let has_backup =
        operands.next_if(is_suffix).into_iter().chain(args.values("-i -I --in-place")).any(|it| !it.text.is_empty());
    if args.has("-f --file") {
        effects.is(Category::Unknown);
    }
    let script = if args.has("-e -f --expression --file") { None } else { operands.next() };
    let mut drops_lines = args.has("-n --quiet --silent");
    for script in args.values("-e --expression").chain(script) {
        drops_lines |= inline::sed::judge(script, effects);
    }
    for file in operands {
        effects.touches(if in_place { Access::Write } else { Access::Show }, file);
        if in_place && drops_lines && !has_backup {
            effects.overwrites(file);
        }
    }
}

fn awk(args: &Args, effects: &mut Effects) {
    let mut operands = args.operands();
    if args.has("-f -E -l -i -o -p -d --file --load --include") {
        effects.is(Category::Unknown);
    }
    let program = if args.has("-f -E -e --file --source") { None } else { operands.next() };
    args.values("-e --source").chain(program).for_each(|program| inline::awk::judge(program, effects));
    let access = if args.has("-i=inplace --include=inplace") { Access::Write } else { Access::Read };
    operands.filter(|word| !word.text.contains('=')).for_each(|file| effects.touches(access, file));
}

fn jq(args: &Args, effects: &mut Effects) {
    let follows = |at: usize, distance: usize, options: &str| {
        args.options.iter().any(|option| option.at + distance == at && args.is_one_of(option, options))
    };
    let mut has_filter = args.has("-f --from-file");
    for &at in args.positions.iter().take_while(|_| effects.budget.remains()) {
        let is_variable = follows(at, 1, "--arg --argjson --rawfile --slurpfile") || follows(at, 2, "--arg --argjson");
        if follows(at, 2, "--rawfile --slurpfile") || (!is_variable && std::mem::replace(&mut has_filter, true)) {
            effects.reads(&args.command.words[at]);
        }
    }
}

fn yq(args: &Args, effects: &mut Effects) {
    let operands: Vec<_> =
        args.operands().skip(usize::from(matches!(args.text(0), "e" | "eval" | "ea" | "eval-all"))).collect();
    let access = if args.has("-i --inplace --in-place") { Access::Write } else { Access::Read };
    operands.iter().skip(usize::from(operands.len() > 1)).for_each(|file| effects.touches(access, file));
}

fn sd(args: &Args, effects: &mut Effects) {
    let access = if args.has("-p --preview") { Access::Read } else { Access::Write };
    args.operands().skip(2).for_each(|file| effects.touches(access, file));
}

fn perl(args: &Args, effects: &mut Effects) {
    if args.has("-v") && args.command.words.len() == 2 {
        return effects.is(Category::SafeRead);
    }
    one_liner(Language::Perl, "-e -E", args, effects);
}

/// Perl and Ruby: a program in options, else in a file, else on standard input. `-i` edits the files after it.
pub fn one_liner(language: Language, options: &'static str, args: &Args, effects: &mut Effects) {
    effects.is(Category::Unknown);
    args.values(options).for_each(|program| inline::judge(language, program, effects));
    let is_inline = args.has(options);
    if !is_inline && matches!(args.text(0), "" | "-") {
        inline::judge_input(language, &args.command.input, effects);
    }
    if !is_inline {
        script_arguments(args, 0, effects);
    }
    let files = args.operands().skip(usize::from(!is_inline));
    if args.has("-i") {
        files.for_each(|file| effects.writes(file));
    } else if args.has("-n -p -a") {
        files.for_each(|file| effects.reads(file));
    }
}
