//! Python: the interpreter, package managers and the usual tools.

use super::prelude::*;
use crate::classify::inline::{self, Language};
use crate::classify::tasks;

#[rustfmt::skip]
pub const TOOLS: &[Tool] = &[
    tool("python pypy py ipython", &[
        read("-V $"),
        hook("", python),
    ]).no_options(),
    tool("pip pipx", &[
        install("install|uninstall|download|wheel|upgrade|inject|reinstall"),
        wraps("run").then(in_environment),
        read("list|show|freeze|check|inspect"),
        read("-V $"),
        network("index|search"),
    ]).values("-r -c -e -i -t --index-url --python --spec"),
    tool("uv", &[
        wraps("run").then(in_environment),
        wraps("tool run").then(in_environment),
        install("add|remove|sync|lock"),
        install("pip|tool|python install|uninstall|sync|upgrade|compile"),
        read("pip|tool|python list|show|freeze|tree|find"),
        build("build"),
        deploy("publish", PUBLISHES, "uv publish"),
    ]).always(|args, effects| in_folder(args, "--directory", effects)).values(UV_VALUES),
    tool("uvx", &[hook("", in_environment)]).options_first().values(UV_VALUES),
    tool("poetry pdm pipenv hatch rye flit pixi maturin", &[
        wraps("run").then(in_environment),
        install("add|remove|install|uninstall|update|lock|sync|develop"),
        build("build|check|test|fmt"),
        deploy("publish|upload", PUBLISHES, "poetry publish"),
        read("show|list|graph"),
    ]).values("-C -P -e --directory --project --environment"),
    tool("conda mamba micromamba", &[
        wraps("run").then(in_environment),
        destructive("env remove", "deletes a whole environment", "conda env remove -n shop"),
        destructive("remove --all", "deletes a whole environment", "conda remove -n shop --all"),
        install("install|create|update|remove|uninstall"),
        install("env create|update"),
        read("list|info"),
        read("env list"),
    ]).values("-n -p -c --name --prefix --channel --cwd"),
    tool("pip-compile pip-sync", &[install("")]),
    tool("twine", &[
        deploy("upload", PUBLISHES, "twine upload a.whl"),
        build("check"),
    ]),
    tool("setup.py", &[
        deploy(".. upload", PUBLISHES, "python setup.py sdist upload"),
        install("install|develop"),
        build("build*|sdist|bdist*|test|check"),
    ]),
    tool("pytest py.test unittest tox nox mypy pyright basedpyright ty pylint flake8 bandit pyflakes pycodestyle
          py_compile compileall doctest sphinx-build pre-commit", &[build("")]),
    tool("coverage", &[
        build("run").then(covered_module),
        build(""),
    ]).no_options(),
    tool("ruff", &[
        build("format !--check|--diff").then(writes_operands),
        build("check --fix").then(writes_operands),
        build(""),
    ])
        .values("--config --select --ignore --line-length"),
    tool("black isort", &[
        build("!--check|--check-only|--diff").then(writes_operands),
        build(""),
    ]).values("-l --line-length --profile --config"),
    tool("mkdocs", &[
        deploy("gh-deploy", "publishes the site", "mkdocs gh-deploy"),
        build("build"),
    ]),
    tool("invoke inv fab poe", &[hook("", tasks::each_by_name)]),
];

const UV_VALUES: &str = "-p -w --python --with --with-requirements --with-editable --from --project --directory --package --extra \
                         --group --only-group --no-group --env-file --index --index-url --config-file --cache-dir";

fn python(args: &Args, effects: &mut Effects) {
    let words = args.words_from(0);
    let mut at = 0;
    while let Some(word) = words.get(at).filter(|word| word.text.len() > 1 && word.text.starts_with('-')) {
        at += 1;
        // `-c` and `-m` end the options, and may close a run of them or hold their value.
        let Some(letter) = word.text.find(['c', 'm', 'W', 'X']).filter(|_| !word.text.starts_with("--")) else {
            continue;
        };
        let attached = (letter + 1 < word.text.len()).then(|| word.after(letter + 1));
        at += usize::from(attached.is_none());
        let Some(value) = attached.or_else(|| words.get(at - 1).cloned()) else { break };
        match &word.text[letter..=letter] {
            "c" => return inline::judge(Language::Python, &value, effects),
            "m" => return module(value, &words[at..], effects),
            _ => {}
        }
    }
    match words.get(at) {
        Some(file) if file.text.ends_with("manage.py") || file.text.ends_with("setup.py") => {
            effects.runs(Nested::words(&words[at..]))
        }
        Some(file) if file.text != "-" => {
            script_arguments(args, at, effects);
            inline::judge_input(Language::Python, &effects.content(args.command, file), effects)
        }
        _ => inline::judge_input(Language::Python, &args.command.input, effects),
    }
}

/// `coverage run -m pytest`
fn covered_module(args: &Args, effects: &mut Effects) {
    let words = args.words_from(0);
    let end = words.iter().position(|word| word.text == "-m" || word.text.ends_with(".py"));
    if let Some([option, name, arguments @ ..]) = end.map(|at| &words[at..])
        && option.text == "-m"
    {
        module(name.clone(), arguments, effects);
    }
}

fn module(name: Word, arguments: &[Word], effects: &mut Effects) {
    effects.runs_packages = true;
    let program = match name.text.as_str() {
        "build" => return effects.is(Category::Build),
        "django" => Word::literal("django-admin"),
        "json.tool" => return effects.is(Category::Unknown),
        _ => name,
    };
    effects.runs(Nested::words([&[program], arguments].concat()));
}

/// `uv run` and its kin, which also take a module or a script in the place of a program.
fn in_environment(args: &Args, effects: &mut Effects) {
    effects.runs_packages = true;
    let mut words = args.words_from(0).to_vec();
    match words.first_mut() {
        None => return effects.is(Category::Unknown),
        Some(name) if name.text == "-" => return inline::judge_input(Language::Python, &args.command.input, effects),
        Some(name) if name.is_literal() => name.text.truncate(name.text.find(['@', '=']).unwrap_or(name.text.len())),
        Some(_) => {}
    }
    effects.runs(Nested::words(words));
}
