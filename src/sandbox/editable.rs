//! Whether a command could run code that the model can edit. If so, no standing way out of the sandbox covers it.

use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use super::Scene;
use super::repository::Checkout;
use super::work::Bounds;
use crate::classify::{Analysis, Category, Finding, program_name};
use crate::files::{real_path, resolve_tool_path};
use crate::workspace::git::{Config, work_tree};

/// Programs whose job is to run the project's files, their arguments or their input. A version may follow the name.
const RUNNERS: &str = "sh bash zsh dash ksh fish pwsh env eval source . exec command xargs find awk gawk sed sudo doas \
                       node nodejs deno bun bunx npm npx pnpm pnpx yarn corepack tsx ts-node python pypy pip pipx uv uvx \
                       poetry pdm hatch pipenv tox nox pytest ruby bundle gem rake rails perl php composer lua Rscript \
                       java mvn gradle sbt dotnet go cargo swift xcodebuild make cmake ninja bazel just task mise nix \
                       direnv pre-commit lefthook husky ansible ansible-playbook vagrant terraform tofu terragrunt \
                       pulumi cdk sst serverless sls sam wrangler vercel netlify firebase fastlane goreleaser tmux screen";
const SCRIPT_ENDINGS: &[&str] = &["sh", "bash", "js", "mjs", "cjs", "ts", "py", "rb", "pl", "php", "ps1", "jar"];
/// What git may need the user's keys for, or is chained to such a command, with the hooks that each runs. `*` is any.
const GIT_COMMANDS: &[(&str, &str)] = &[
    ("push", "pre-push reference-transaction"),
    ("fetch", "reference-transaction pre-auto-gc"),
    ("tag", "reference-transaction"),
    ("ls-remote", ""),
    ("clone", ""),
    ("pull", "*"),
    ("commit", "*"),
    ("merge", "*"),
    ("add", "post-index-change"),
];
/// The starts of git's options that name a program, a setting or a folder of hooks. Git takes any abbreviation.
const GIT_PROGRAM_OPTIONS: &[&str] = &["--rece", "--ex", "--upl", "--con", "--te"];
/// The subcommands of a forge's client that have git change something, and those that store a program to run.
const FORGE_GIT_COMMANDS: &[&str] = &["checkout", "co", "merge", "sync", "develop", "close"];
const FORGE_PROGRAM_COMMANDS: &[&str] = &["alias", "config", "ext", "extension", "extensions"];
/// The sections of git's settings, and the endings of their names, that can name a program.
const PROGRAM_SECTIONS: &[&str] = &["include", "includeif", "filter", "credential", "hook", "protocol", "url", "lfs"];
const PROGRAM_ENDINGS: &[&str] = &[
    "command",
    "cmd",
    "program",
    "pager",
    "editor",
    "askpass",
    "fsmonitor",
    "receivepack",
    "uploadpack",
    "driver",
    "textconv",
    "external",
    "vcs",
    "gitproxy",
    ".update",
];

pub struct Editable<'a> {
    pub scene: &'a Scene<'a>,
    pub bounds: &'a Bounds,
}

impl Editable<'_> {
    /// Why the whole call may not leave on a standing yes, as the rest of a sentence that starts with "it".
    pub fn obstacle(&self, analysis: &Analysis) -> Option<String> {
        // What a container or another host runs is not run with the user's rights here.
        let mut here = analysis.findings.iter().filter(|finding| finding.command.host.is_none());
        let Some(finding) = here.next().filter(|_| analysis.unreadable.is_empty()) else {
            return Some("cannot be read in full".to_owned());
        };
        let chained = || here.next().map(|_| "is not the only command of its call".to_owned());
        self.in_command(finding).or_else(chained)
    }

    /// The same for one command, whatever stands around it.
    pub fn in_command(&self, finding: &Finding) -> Option<String> {
        let (command, program) = (&finding.command, program_name(&finding.command));
        if finding.opaque.is_some() || command.is_function || command.words.iter().any(|word| !word.is_literal()) {
            return Some("has a part that is only known when it runs".to_owned());
        }
        if !command.assignments.is_empty() || !command.exported.is_empty() {
            return Some("sets a variable".to_owned());
        }
        if command.redirections.iter().any(|it| it.file.text != "/dev/null") {
            return Some("redirects a file".to_owned());
        }
        if is_runner(&program) || (finding.categories.has(Category::Build) && !matches!(&*program, "docker" | "podman"))
        {
            return Some("runs code that the model can edit".to_owned());
        }
        let cwd = command.folders.first().and_then(|folder| folder.path()).unwrap_or(&self.scene.setup.places.cwd);
        let (name, arguments) = command.words.split_first()?;
        let arguments: Vec<&str> = arguments.iter().map(|word| word.text.as_str()).collect();
        let own = match name.text.contains('/') {
            true => Some(cwd.join(&name.text)),
            false => self.search_path().map(|folder| folder.join(&name.text)).find(|file| file.is_file()),
        };
        let named = || arguments.iter().flat_map(|word| word.split(['=', ' '])).map(|word| self.resolve(word, cwd));
        let script = named().filter(|file| is_script(file) && !matches!(&*program, "git" | "docker" | "podman"));
        if let Some(file) = own.into_iter().chain(script).find(|file| self.is_open(file)) {
            return Some(format!("may run {}, which the model can edit", file.display()));
        }
        match &*program {
            "git" => self.in_git(finding, &arguments, cwd),
            "gh" | "glab" | "hub" => self.in_forge_client(finding, &arguments),
            _ => None,
        }
    }

    /// The `PATH` without the folders that the model can put a program in.
    pub fn safe_path(&self) -> String {
        let folders = self.search_path().filter(|folder| !self.is_open(folder));
        std::env::join_paths(folders).unwrap_or_default().to_string_lossy().into_owned()
    }

    pub fn search_path(&self) -> impl Iterator<Item = PathBuf> {
        let cwd = &self.scene.setup.places.cwd;
        std::env::split_paths(self.scene.variable("PATH").unwrap_or_default()).map(|folder| cwd.join(folder))
    }

    fn resolve(&self, name: &str, cwd: &Path) -> PathBuf {
        resolve_tool_path(name, cwd, self.scene.home())
    }

    /// A link counts where it lies and where it leads, and so does each folder above it.
    fn is_open(&self, path: &Path) -> bool {
        let in_real_folder = |it: &Path| Some(real_path(it.parent()?).join(it.file_name()?));
        let links = path.ancestors().filter(|it| it.is_symlink()).filter_map(in_real_folder);
        links.chain([real_path(path)]).any(|path| self.bounds.paths.may_write(&path))
    }

    fn in_git(&self, finding: &Finding, arguments: &[&str], cwd: &Path) -> Option<String> {
        let Some((name, hooks)) = GIT_COMMANDS.iter().find(|(name, _)| arguments.first() == Some(name)) else {
            return Some("is not a plain push, fetch, pull, clone, add, commit, merge or tag".to_owned());
        };
        let names_program = |word: &&str| {
            let is_short =
                *name == "clone" && !word.starts_with("--") && word.starts_with('-') && word.contains(['u', 'c']);
            is_short || GIT_PROGRAM_OPTIONS.iter().any(|start| word.starts_with(start))
        };
        if arguments.iter().any(names_program) {
            return Some("has an option that names a program".to_owned());
        }
        let mut remotes =
            arguments.iter().flat_map(|word| word.split('=')).filter(|_| !matches!(*name, "add" | "commit" | "tag"));
        if let Some(remote) = remotes.find(|remote| self.is_editable_remote(remote, cwd)) {
            return Some(format!("would run the hooks of {remote}, which the model can edit"));
        }
        self.in_repository(finding, hooks)
    }

    fn in_forge_client(&self, finding: &Finding, arguments: &[&str]) -> Option<String> {
        if arguments.first().is_some_and(|first| FORGE_PROGRAM_COMMANDS.contains(first)) || arguments.contains(&"--") {
            return Some("can name a program to run".to_owned());
        }
        let has = |names: &[&str]| arguments.iter().take(2).any(|word| names.contains(word));
        let pushes = has(&["create", "fork"]) && has(&["pr", "mr", "repo"]);
        self.in_repository(
            finding,
            if has(FORGE_GIT_COMMANDS) {
                "*"
            } else if pushes {
                GIT_COMMANDS[0].1
            } else {
                ""
            },
        )
    }

    /// A hook is in the way even if it is protected, since it runs the project's tools.
    fn in_repository(&self, finding: &Finding, hooks: &str) -> Option<String> {
        let is_here = |checkout: &&Checkout| {
            finding.folders.iter().all(|folder| folder.path().and_then(work_tree) == Some(&checkout.top))
        };
        let Some(checkout) = self.bounds.checkouts.iter().find(is_here).filter(|it| it.repository.is_some()) else {
            let is_in_none = finding
                .folders
                .iter()
                .all(|folder| folder.path().is_some_and(|it| work_tree(it).is_none() && !it.join("HEAD").exists()));
            return (!is_in_none).then(|| "acts on a repository that is not the project's".to_owned());
        };
        let is_run = |name: &str| (hooks == "*" && !name.contains('.')) || hooks.split(' ').any(|hook| hook == name);
        let folders = checkout.hooks(self.scene.home());
        let mut present = folders.iter().flat_map(|folder| folder.read_dir()).flatten().flatten();
        if let Some(hook) = present.find(|entry| is_run(&entry.file_name().to_string_lossy())) {
            return Some(format!("would run the hook {}", hook.path().display()));
        }
        let config = Config::in_files(&checkout.configs());
        let names_program = |(key, value): &(&str, &str)| {
            PROGRAM_SECTIONS.contains(&key.split('.').next().unwrap_or(key)) && *key != "lfs.repositoryformatversion"
                || PROGRAM_ENDINGS.iter().any(|ending| key.ends_with(ending))
                || (key.ends_with("url") || key.ends_with("remote") || key.ends_with("pushdefault"))
                    && self.is_editable_remote(value, &checkout.top)
        };
        let setting = config.entries().find(names_program);
        setting.map(|(key, _)| {
            format!("obeys the repository's setting {key}, which may lead to code that the model can edit")
        })
    }

    fn is_editable_remote(&self, remote: &str, cwd: &Path) -> bool {
        let is_repository =
            |path: PathBuf| (path.join("HEAD").exists() || path.join(".git").exists()) && self.is_open(&path);
        let is_own = remote == ".";
        remote.starts_with("ext::")
            || !is_own
                && !remote.is_empty()
                && ["", ".git"].iter().any(|ending| is_repository(self.resolve(&format!("{remote}{ending}"), cwd)))
    }
}

pub fn is_runner(program: &str) -> bool {
    let bare = program.trim_end_matches(|it: char| it.is_ascii_digit() || it == '.');
    RUNNERS.split(' ').any(|runner| runner.eq_ignore_ascii_case(program) || runner == bare)
}

fn is_script(file: &Path) -> bool {
    let has_ending = file.extension().is_some_and(|ending| SCRIPT_ENDINGS.iter().any(|it| ending == *it));
    file.metadata().is_ok_and(|found| found.is_file() && (has_ending || found.permissions().mode() & 0o111 != 0))
}
