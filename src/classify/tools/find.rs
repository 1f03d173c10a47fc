//! `find` and `fd`, whose actions apply to whatever their tests name.

use std::rc::Rc;

use super::prelude::*;
use crate::budget::MAX_DEPTH;

#[rustfmt::skip]
pub const TOOLS: &[Tool] = &[
    tool("find gfind bfs", &[read("").then(find)]).no_options(),
    tool("fd fdfind", &[read("").then(fd)]).values("-e -t -d -E -S -j -c --extension --type --max-depth --exclude --size"),
];

/// The tests that hold at one point of an expression, at one depth of parentheses.
struct Tests {
    /// What the present run of tests joined by "and" narrows the files to. `None` is any file.
    current: Option<Vec<String>>,
    /// What the runs before each `-o` named, or `None` once one of them could be any file.
    earlier: Option<Vec<String>>,
    is_negated: bool,
}

impl Tests {
    fn new(is_negated: bool) -> Self {
        Self { current: None, earlier: Some(Vec::new()), is_negated }
    }

    fn alternatives(&self) -> Option<Vec<String>> {
        Some([self.earlier.as_deref()?, self.current.as_deref()?].concat()).filter(|names| names.len() <= 32)
    }
}

fn find(args: &Args, effects: &mut Effects) {
    let words = args.words_from(0);
    let leading =
        words.iter().take_while(|word| matches!(&*word.text, "-H" | "-L" | "-P" | "-E" | "-x" | "-s" | "--")).count();
    let is_root = |word: &&Word| !word.text.starts_with('-') && !matches!(&*word.text, "(" | "!");
    let mut roots: Vec<String> = words[leading..].iter().take_while(is_root).flat_map(Word::patterns).collect();
    let mut expression = words[leading..].iter().skip_while(is_root);
    if roots.is_empty() {
        roots.push(".".to_owned());
    }
    let is_shallow = words.windows(2).any(|pair| pair[0].text == "-maxdepth" && pair[1].text == "1");
    let depth = if is_shallow { "" } else { "**/" };
    let found = |names: Option<&[String]>| {
        let any = ["*".to_owned()];
        let under = |root: &String| {
            names.unwrap_or(&any).iter().map(|name| format!("{root}/{depth}{name}")).collect::<Vec<_>>()
        };
        Word::supplied(roots.iter().take(33).flat_map(under).collect())
    };
    let mut open = vec![Tests::new(false)];
    let (mut negates, mut printed, mut prints_paths) = (false, None, true);
    while let Some(word) = expression.next().filter(|_| effects.budget.remains()) {
        let narrowed = open.iter().rev().take(MAX_DEPTH).take_while(|tests| !tests.is_negated);
        let files = found(narrowed.filter_map(|tests| tests.current.as_deref()).next());
        let is_negated = std::mem::take(&mut negates);
        let mut narrows_to = None;
        match word.text.as_str() {
            "!" | "-not" => negates = !is_negated,
            "(" => open.push(Tests::new(is_negated)),
            ")" if open.len() > 1 => {
                narrows_to = open.pop().filter(|tests| !tests.is_negated).and_then(|tests| tests.alternatives())
            }
            "-o" | "-or" | "," => {
                let tests = open.last_mut().expect("the outermost tests stay open");
                (tests.earlier, tests.current) = (tests.alternatives(), None);
            }
            test @ ("-name" | "-iname" | "-path" | "-ipath" | "-wholename") => {
                let pattern = expression.next().filter(|pattern| !is_negated && !pattern.is_computed());
                let name = pattern.map(|pattern| pattern.text.trim_start_matches("./").trim_start_matches("*/"));
                narrows_to =
                    name.map(|name| vec![if test == "-iname" { name.to_lowercase() } else { name.to_owned() }]);
            }
            "-delete" => effects.deletes(&files, false),
            action @ ("-exec" | "-execdir" | "-ok" | "-okdir") => {
                let mut previous = "";
                let command = expression.by_ref().take_while(|word| {
                    let ends = word.text == ";" || (word.text == "+" && previous.contains("{}"));
                    previous = &word.text;
                    !ends
                });
                let folder = action.ends_with("dir").then(|| found(None));
                let nested = Nested::words(command.cloned().collect::<Vec<_>>());
                effects.runs(Nested { placeholder: Some(Rc::new(("{}".to_owned(), files))), folder, ..nested });
                prints_paths = false;
            }
            "-fprint" | "-fprint0" | "-fprintf" | "-fls" => {
                expression.next().into_iter().for_each(|file| effects.writes(file))
            }
            "-print" | "-print0" => prints_paths &= printed.replace(files).is_none(),
            "-printf" | "-regex" | "-iregex" | "-newer" | "-type" | "-user" | "-lname" => {
                prints_paths &= word.text != "-printf";
                expression.next();
            }
            _ => {}
        }
        if let Some(tests) = open.last_mut() {
            tests.current = tests.current.take().filter(|names| names != &["*"]).or(narrows_to);
        }
    }
    if prints_paths {
        effects.prints = Stream::Paths(Rc::new(printed.unwrap_or_else(|| found(open[0].alternatives().as_deref()))));
    }
}

fn fd(args: &Args, effects: &mut Effects) {
    let words = &args.command.words;
    let exec =
        args.options.iter().find(|option| args.is_one_of(option, "-x -X --exec --exec-batch")).map(|option| option.at);
    let is_own = |at: usize| exec.is_none_or(|exec| at < exec);
    let operands: Vec<&Word> = args.positions.iter().filter(|at| is_own(**at)).map(|at| &words[*at]).collect();
    let endings = args.options.iter().filter(|option| is_own(option.at) && args.is_one_of(option, "-e --extension"));
    let mut names: Vec<String> =
        endings.filter_map(|option| Some(format!("*.{}", option.value.as_ref()?.text))).collect();
    if names.is_empty() {
        let pattern = operands.first().map_or("", |pattern| pattern.text.as_str());
        let exact =
            pattern.strip_prefix('^').and_then(|pattern| pattern.strip_suffix('$')).map(|name| name.replace('\\', ""));
        names.push(if args.has("-g --glob") { pattern.to_owned() } else { exact.unwrap_or("*".to_owned()) });
    }
    let roots: Vec<String> = operands.iter().skip(1).take(33).flat_map(|root| root.patterns()).collect();
    let roots = if roots.is_empty() { vec![".".to_owned()] } else { roots };
    let files = Word::supplied(
        roots.iter().flat_map(|root| names.iter().map(move |name| format!("{root}/**/{name}"))).collect(),
    );
    let Some(exec) = exec else { return effects.prints = Stream::Paths(Rc::new(files)) };
    let mut command: Vec<Word> = words[exec + 1..].iter().take_while(|word| word.text != ";").cloned().collect();
    if !command.iter().any(|word| word.text.contains("{}")) {
        command.push(files.clone());
    }
    effects.runs(Nested { placeholder: Some(Rc::new(("{}".to_owned(), files))), ..Nested::words(command) });
}
