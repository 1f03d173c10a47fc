//! JavaScript: package managers, runtimes and the usual tools.

use super::prelude::*;
use crate::classify::inline::{self, Language};
use crate::classify::manifest::{self, Manifest};
use crate::classify::table;
use crate::classify::tasks;
use crate::files::wildcard;

const WITHDRAWS: &str = "withdraws a published package";
const FOLDER: &str = "--prefix -C --dir --cwd";

#[rustfmt::skip]
pub const TOOLS: &[Tool] = &[
    tool("npm", &[
        install("install|i|in|ci|clean-install|add").then(lifecycle),
        install("uninstall|remove|rm|un|r|update|up|upgrade|link|dedupe|prune|rebuild"),
        install("audit fix"),
        deploy("publish|publis|publi|publ|pub|pu", PUBLISHES, "npm pub"),
        teardown("unp*", WITHDRAWS, "npm unpublish shop@1.0.0"),
        deploy("dep|depr*", WITHDRAWS, "npm deprecate shop old"),
        deploy("dist-tag|dist-tags|owner|author|access add|rm|remove|set|grant|revoke", "changes a published package", "npm dist-tag add shop@1.0.0 latest"),
        hook("run|run-script|rum|urn", npm_run),
        hook("test|t|tst", |args, effects| named(args, "test", effects)),
        hook("start", |args, effects| named(args, "start", effects)),
        hook("stop", |args, effects| named(args, "stop", effects)),
        hook("restart", |args, effects| named(args, "restart", effects)),
        wraps("exec|x").then(package_binary),
        read("ls|list|ll|la|root|prefix|explain|why|query"),
        read("config|pkg get|list|ls"),
        read("-v $"),
        network("view|v|info|show|search|outdated|audit|ping|whoami"),
        build("pack"),
    ]).always(|args, effects| in_folder(args, FOLDER, effects))
      .values("-w -C -c -p --workspace --prefix --registry --tag --access --otp --loglevel --cache --userconfig --package --call"),
    tool("pnpm yarn bun", &[
        install("install|i|ci").then(lifecycle),
        install("add|a|remove|rm|uninstall|update|up|upgrade|link|dedupe|prune|rebuild"),
        install("global add|remove"),
        deploy("publish", PUBLISHES, "pnpm publish"),
        deploy("npm publish", PUBLISHES, "yarn npm publish"),
        teardown("unpublish", WITHDRAWS, "pnpm unpublish shop"),
        wraps("exec|dlx|x").then(package_binary),
        wraps("workspace").wrapping_after(1).then(|args, effects| yarn_command(args, 1, &Vec::from_iter(args.operand(0)), effects)),
        wraps("workspaces foreach|run").then(|args, effects| yarn_command(args, 0, &[], effects)),
        hook("-e|--eval|--print $", |args, effects| evaluates(args, "-e --eval --print", effects)),
        wraps("run|run-script").then(script_or_binary),
        read("ls|list|why|root|bin|licenses"),
        read("config get|list"),
        read("workspaces list|info"),
        read("-v $"),
        network("view|info|outdated|audit"),
        other("init|create|config|cache|store|pm|set|version|pack|login|patch"),
        install("$").then(lifecycle),
        wraps("").then(without_run),
    ]).always(|args, effects| in_folder(args, FOLDER, effects))
      .values("-F -C -e --filter --dir --cwd --prefix --registry --tag --access --reporter --package --eval --print --workspace-concurrency"),
    tool("npx pnpx bunx", &[hook("", package_binary)]).options_first().values("-p -c -w --package --call --workspace --registry"),
    tool("npm-run-all run-s run-p", &[hook("", run_all)]),
    tool("turbo lerna", &[
        deploy("publish", PUBLISHES, "lerna publish"),
        other("exec").wrapping_after(0),
        hook("run", each_in_members),
        hook("", each_in_members),
    ])
        .values("-F --filter --scope --concurrency"),
    tool("nx", &[
        hook("run", tasks::each_by_name),
        hook("", |args, effects| tasks::by_name(args.value("-t --target --targets").map_or(args.text(0), |target| &target.text), effects)),
    ])
        .values("-t -p --target --targets --projects"),
    tool("node nodejs tsx ts-node", &[
        read("-v $"),
        build("--test|--check|-c"),
        hook("", node),
    ]).options_first()
        .values("-e -r -C --eval --require --import --loader --env-file --run --input-type --conditions --project"),
    tool("deno", &[
        hook("eval", |args, effects| args.operands().take(1).for_each(|program| inline::judge(Language::JavaScript, program, effects))),
        wraps("task").then(deno_task),
        build("test|check|lint|fmt|compile|bench|doc"),
        install("install|add|remove|cache"),
        deploy("publish|deploy", PUBLISHES, "deno publish"),
    ]),
    tool("tsc tsgo vue-tsc", &[
        read("-v $"),
        build(""),
    ]),
    tool("svelte-check esbuild rollup webpack tsup swc babel jest vitest mocha ava tap karma knip", &[build("")]),
    tool("c8 nyc", &[
        build("report|check-coverage|instrument|merge"),
        build("").wrapping_after(0),
    ]).options_first()
        .values("-r -x -n -e -o -i -t -c --reporter --exclude --include --extension --reports-dir --report-dir --temp-directory --temp-dir
                 --require --config --nycrc-path --src --cwd --lines --branches --functions --statements --source-map"),
    tool("eslint prettier biome oxlint stylelint markdownlint dprint", &[build("").then(fixes)]).values("-c --config --ext --ignore-path --max-warnings"),
    tool("playwright cypress", &[
        install("install|install-deps"),
        build("test|run"),
    ]),
    tool("vite next nuxt nuxi astro remix ng nest parcel react-scripts vue-cli-service storybook docusaurus gatsby expo napi", &[
        build("build|test|lint|check|export|generate|typecheck"),
        install("add|install"),
        deploy("deploy|publish", "deploys the application", "ng deploy"),
    ]),
    tool("nodemon", &[other("")]).values("-x --exec").runs("-x --exec"),
    tool("shx", &[wraps("")]).options_first(),
];

fn fixes(args: &Args, effects: &mut Effects) {
    if args.has("--write --fix -w") {
        args.operands().filter(|file| file.text.contains(['.', '/'])).for_each(|file| effects.writes(file));
    }
}

/// The manifests whose scripts the command runs: the nearest one, or the workspace members that it selects.
fn selected(args: &Args, effects: &Effects) -> Vec<Manifest> {
    let nearest = tasks::manifests(args, manifest::NODE, effects);
    let filters: Vec<&Word> = args.values("-w --workspace -F --filter").collect();
    if filters.is_empty()
        && !args.has("-r --recursive --workspaces --ws")
        && !args.command.words.iter().any(|word| word.text == "-ws")
    {
        return nearest;
    }
    members(&nearest, &filters, effects)
}

/// The members that `filters` select. A filter that names none may be in a notation of its own, so it selects all.
fn members(roots: &[Manifest], filters: &[&Word], effects: &Effects) -> Vec<Manifest> {
    let all: Vec<Manifest> = roots.iter().flat_map(|root| Manifest::members(&root.folder, effects.budget)).collect();
    let (excluding, including): (Vec<&str>, Vec<&str>) =
        filters.iter().map(|it| &*it.text).partition(|it| it.starts_with('!'));
    let chosen: Vec<Vec<bool>> =
        including.iter().take_while(|_| effects.budget.remains()).map(|it| filtered(&all, it)).collect();
    let takes_all = chosen.is_empty() || chosen.iter().any(|members| !members.contains(&true));
    let is_chosen = |(at, member): &(usize, Manifest)| {
        (takes_all || chosen.iter().any(|members| members[*at]))
            && !excluding.iter().any(|it| is_named(member, &it[1..]))
    };
    all.into_iter().enumerate().filter(is_chosen).map(|(_, member)| member).collect()
}

/// A member goes by its name, with or without its scope, or by its folder.
fn is_named(member: &Manifest, filter: &str) -> bool {
    let filter = filter.trim_matches(['{', '}']).trim_start_matches("./").trim_end_matches('/');
    let mut folders = filter.rsplit('/').zip(member.folder.iter().rev());
    wildcard::matches(filter, &member.name)
        || member.name.split_once('/').is_some_and(|(_, name)| wildcard::matches(filter, name))
        || folders.all(|(pattern, name)| wildcard::matches(pattern, &name.to_string_lossy()))
}

/// For each of `all`, whether `filter` selects it. `a...` adds what `a` depends on, and `...a` what depends on it.
fn filtered(all: &[Manifest], filter: &str) -> Vec<bool> {
    let name = filter.trim_start_matches("...").trim_end_matches("...").trim_matches('^');
    let mut chosen: Vec<bool> = all.iter().map(|member| is_named(member, name)).collect();
    let mut pending: Vec<usize> = (0..all.len()).filter(|at| chosen[*at]).collect();
    while let Some(member) = pending.pop().map(|at| &all[at]) {
        for (at, other) in all.iter().enumerate() {
            let follows = (filter.ends_with("...") && member.dependencies.contains(&other.name))
                || (filter.starts_with("...") && other.dependencies.contains(&member.name));
            if follows && !std::mem::replace(&mut chosen[at], true) {
                pending.push(at);
            }
        }
    }
    chosen
}

fn in_members(args: &Args, words: &[Word], filters: &[&Word], effects: &mut Effects) {
    let Some((name, arguments)) = words.split_first() else { return effects.is(Category::Unknown) };
    let members = members(&tasks::manifests(args, manifest::NODE, effects), filters, effects);
    tasks::run_or_judge(&members, name, arguments, effects);
}

fn each_in_members(args: &Args, effects: &mut Effects) {
    effects.is(if args.positions.is_empty() { Category::Unknown } else { Category::SafeRead });
    let filters: Vec<&Word> = args.values("-F --filter --scope").collect();
    args.operands().for_each(|name| in_members(args, std::slice::from_ref(name), &filters, effects));
    effects.runs_packages = true;
}

/// One of Yarn's own commands, or else a script, from the operand `first` on and in the members that `filters` name.
fn yarn_command(args: &Args, first: usize, filters: &[&Word], effects: &mut Effects) {
    match args.text(first) {
        "add" | "remove" | "publish" | "npm" | "exec" | "dlx" => {
            effects.runs(Nested::words([&args.command.words[..1], args.words_from(first)].concat()));
        }
        verb => in_members(args, args.words_from(first + usize::from(verb == "run")), filters, effects),
    }
}

/// npm keeps every option before `--` for itself.
fn npm_run(args: &Args, effects: &mut Effects) {
    let operands: Vec<Word> = args.operands().cloned().collect();
    match operands.split_first() {
        Some((name, arguments)) => tasks::run_or_judge(&selected(args, effects), name, arguments, effects),
        None => effects.is(Category::SafeRead),
    }
}

fn named(args: &Args, name: &str, effects: &mut Effects) {
    let arguments: Vec<Word> = args.operands().cloned().collect();
    tasks::run_or_judge(&selected(args, effects), &Word::literal(name), &arguments, effects);
}

/// A bare install also runs the project's own install scripts.
fn lifecycle(args: &Args, effects: &mut Effects) {
    if args.positions.is_empty() && !args.has("--ignore-scripts -g") && !effects.dry_run {
        for manifest in tasks::manifests(args, manifest::NODE, effects) {
            for name in ["preinstall", "install", "postinstall", "prepare"] {
                tasks::run_script(&manifest, name, &[], effects);
            }
        }
    }
}

/// To Bun, `test` and `build` are its own commands whatever scripts there are.
fn without_run(args: &Args, effects: &mut Effects) {
    match args.program == "bun" && matches!(args.text(0), "test" | "build") && !args.has("-F --filter") {
        true => effects.is(Category::Build),
        false => script_or_binary(args, effects),
    }
}

/// pnpm, Yarn and Bun run a script of that name if there is one, and otherwise a package's program.
fn script_or_binary(args: &Args, effects: &mut Effects) {
    let Some((name, arguments)) = args.words_from(0).split_first() else { return effects.is(Category::SafeRead) };
    let arguments = &arguments[usize::from(arguments.first().is_some_and(|word| word.text == "--"))..];
    let manifests = selected(args, effects);
    let is_script = manifests.iter().any(|manifest| manifest.script(&name.text).is_some());
    let is_builtin_word = matches!(&*name.text, "test" | "watch" | "clean" | "format" | "fmt" | "script" | "env");
    if !is_script && !is_builtin_word && table::find(&name.text).is_some() {
        package_binary(args, effects);
    } else if !is_script && name.text.contains('.') {
        effects.is(Category::Unknown);
        script_arguments(args, 0, effects);
    } else {
        tasks::run_or_judge(&manifests, name, arguments, effects);
    }
}

fn package_binary(args: &Args, effects: &mut Effects) {
    effects.runs_packages = true;
    if let Some(line) = args.value("-c --call").or(args.operand(0).filter(|_| args.has("-c --shell-mode"))) {
        return effects.runs(Nested::script(line.clone()));
    }
    let mut words = args.words_from(0).to_vec();
    let Some(package) = words.first_mut() else { return effects.is(Category::Unknown) };
    if package.is_literal() {
        let name = package
            .text
            .rsplit_once('@')
            .map(|(name, _)| name)
            .filter(|name| !name.is_empty())
            .unwrap_or(&package.text);
        // `@angular/cli` and `netlify-cli` name their program in the other half.
        let name = name
            .strip_suffix("/cli")
            .or(name.strip_suffix("-cli").filter(|name| table::find(name).is_some()))
            .unwrap_or(name);
        *package = Word::literal(name.trim_start_matches('@').rsplit('/').next().unwrap_or(name));
    }
    if words.get(1).is_some_and(|word| word.text == "--") {
        words.remove(1);
    }
    effects.runs(Nested::words(words));
}

fn run_all(args: &Args, effects: &mut Effects) {
    let manifests = tasks::manifests(args, manifest::NODE, effects);
    for pattern in args.operands().filter_map(|task| task.text.split(' ').next()) {
        let names = manifests.iter().flat_map(Manifest::script_names).filter(|name| wildcard::matches(pattern, name));
        let names: Vec<&str> =
            Some(names.collect::<Vec<_>>()).filter(|names| !names.is_empty()).unwrap_or(vec![pattern]);
        names.into_iter().for_each(|name| tasks::run_or_judge(&manifests, &Word::literal(name), &[], effects));
    }
}

fn deno_task(args: &Args, effects: &mut Effects) {
    let Some((name, arguments)) = args.words_from(0).split_first() else { return effects.is(Category::SafeRead) };
    let formats = [manifest::DENO, manifest::DENO_JSONC, manifest::NODE];
    let manifests: Vec<_> = formats.into_iter().flat_map(|format| tasks::manifests(args, format, effects)).collect();
    tasks::run_or_judge(&manifests, name, arguments, effects);
}

fn evaluates(args: &Args, options: &'static str, effects: &mut Effects) {
    args.values(options).for_each(|program| inline::judge(Language::JavaScript, program, effects));
}

fn node(args: &Args, effects: &mut Effects) {
    if let Some(name) = args.value("--run") {
        return tasks::run_or_judge(
            &tasks::manifests(args, manifest::NODE, effects),
            name,
            args.after_separator(),
            effects,
        );
    }
    effects.is(Category::Unknown);
    match args.operand(0) {
        _ if args.has("-e --eval") => evaluates(args, "-e --eval", effects),
        Some(program) if args.has("-p --print") => inline::judge(Language::JavaScript, program, effects),
        Some(file) if file.text.contains("node_modules/") || file.text == "ace" => {
            let path = file.text.rsplit("node_modules/").next().unwrap_or_default().trim_start_matches(".bin/");
            let package = Word::literal(path.split('/').next().unwrap_or_default());
            effects.runs(Nested::words([&[package], args.words_from(1)].concat()));
        }
        Some(file) if file.text != "-" => {
            script_arguments(args, 0, effects);
            inline::judge_input(Language::JavaScript, &effects.content(args.command, file), effects)
        }
        _ => inline::judge_input(Language::JavaScript, &args.command.input, effects),
    }
}
