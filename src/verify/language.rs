//! What a file's name says of it: its language, and whether it is prose or holds tests.

use std::io::Read;
use std::path::Path;

use crate::files::{open_without_waiting, wildcard};
use crate::policy::Profile;

const PROSE: &str = "*.md *.markdown *.rst *.adoc *.txt LICENSE LICENCE COPYING NOTICE AUTHORS README CHANGELOG \
                     CHANGES LICENSE-* CODEOWNERS .gitignore .ignore .mailmap";
const NOT_PROSE: &str = "*requirements*.txt constraints*.txt CMakeLists.txt";
const TEST_FOLDERS: &[&str] = &["test", "tests", "__tests__"];
/// Languages that make no project of their own. `generic` stands for all that have no profile.
const OTHER_LANGUAGES: &[(&str, &str)] = &[
    ("docker", "Dockerfile Dockerfile.* *.Dockerfile Containerfile docker-compose*.y*ml compose.y*ml"),
    ("postgres", "*.sql"),
    ("shell", "*.sh *.bash *.zsh *.bats *.ps1 *.fish *.ksh *.bat *.cmd"),
    (
        "generic",
        "*.c *.h *.cc *.cpp *.hpp *.java *.kt *.scala *.cs *.fs *.swift *.rb *.ex *.exs *.hs *.dart *.zig *.lua *.pl *.tf \
         *.R *.r *.jl *.erl *.clj *.ml *.nim *.groovy *.m *.mm *.cxx *.cu *.pm *.vb *.f90 *.sol *.elm *.cr *.tcl *.awk",
    ),
];

fn is_named<'a>(file: &Path, mut patterns: impl Iterator<Item = &'a str>) -> bool {
    let name = file.file_name().unwrap_or_default().to_string_lossy();
    patterns.any(|pattern| wildcard::matches(pattern, &name))
}

fn is_in(file: &Path, folders: &[&str]) -> bool {
    file.iter().rev().take(3).any(|name| folders.iter().any(|folder| name == *folder))
}

fn is_test_data(file: &Path) -> bool {
    is_in(file, &["fixtures", "__fixtures__", "testdata"])
}

/// Whether no build reads `file`.
pub fn is_prose(file: &Path) -> bool {
    is_named(file, PROSE.split(' ')) && !is_named(file, NOT_PROSE.split(' ')) && !is_test_data(file)
}

/// Whether only a CI service reads `file`, so that the project's checks are not worth asking for.
pub fn is_ci_setting(file: &Path) -> bool {
    let is_inside = is_in(file, &[".github", ".circleci"]);
    file.ends_with(".gitlab-ci.yml") || (is_inside && is_named(file, ["*.yml", "*.yaml"].into_iter()))
}

/// The profile whose checks understand `file`. With none it is data, which any check may read.
pub fn language_of(file: &Path) -> Option<&'static str> {
    if is_test_data(file) {
        return None;
    }
    let claims = |profile: &&Profile| is_named(file, profile.sources.iter().map(String::as_str));
    let other = || OTHER_LANGUAGES.iter().find(|(_, names)| is_named(file, names.split(' '))).map(|(name, _)| *name);
    Profile::all()
        .iter()
        .find(claims)
        .map(|profile| profile.profile.as_str())
        .or_else(other)
        .or_else(|| language_of_script(file))
}

/// What the `#!` line of a file without an extension names.
fn language_of_script(file: &Path) -> Option<&'static str> {
    let mut start = Vec::new();
    file.extension().is_none().then(|| open_without_waiting(file))?.ok()?.take(200).read_to_end(&mut start).ok()?;
    let line = String::from_utf8_lossy(start.strip_prefix(b"#!")?);
    let known = line.lines().next()?.split(['/', ' ', '\t']).rev().find_map(|word| {
        match word.trim_end_matches(|it: char| it.is_ascii_digit() || it == '.') {
            "sh" | "bash" | "zsh" | "dash" | "ksh" | "fish" | "pwsh" => Some("shell"),
            "python" | "uv" => Some("python"),
            "node" | "tsx" | "ts-node" | "bun" | "deno" => Some("node"),
            "php" => Some("php"),
            _ => None,
        }
    });
    known.or(Some("generic"))
}

/// Whether `language` only surrounds a program, so that the program's tests do not run it.
pub fn is_auxiliary(language: &str) -> bool {
    ["docker", "postgres", "shell"].contains(&language)
}

pub fn is_python(file: &Path) -> bool {
    file.extension().is_some_and(|it| it == "py")
}

pub fn is_conftest(file: &Path) -> bool {
    file.file_name().is_some_and(|name| name == "conftest.py")
}

/// Whether `file` is there only for tests, as their code or their data.
pub fn is_for_tests(file: &Path) -> bool {
    is_test_data(file)
        || is_in(file, TEST_FOLDERS)
        || is_named(file, "test.rs tests.rs *_test.rs *_tests.rs".split(' '))
}

/// Whether the name of a file or a test says that it is not meant to stay.
pub fn is_throwaway(name: &str) -> bool {
    let words = "repro reproduce reproduction scratch debug dbg tmp temp try probe sandbox playground bak orig";
    name.to_lowercase().split(|it: char| !it.is_alphabetic()).any(|word| words.split(' ').any(|it| it == word))
}

/// The language of `file`, if a runner would look for tests in it. It is asked of every file of a project.
pub fn test_language(file: &Path) -> Option<&'static str> {
    let (stem, extension) = file.file_name()?.to_str()?.rsplit_once('.')?;
    let (language, is_test) = match extension {
        "rs" => ("rust", true),
        "go" => ("go", stem.ends_with("_test")),
        "py" => ("python", stem.starts_with("test_") || stem.ends_with("_test") || stem == "tests"),
        "js" | "mjs" | "cjs" | "jsx" | "ts" | "mts" | "cts" | "tsx" => {
            let is_marked = stem.split(['.', '-', '_']).any(|part| part == "test" || part == "spec");
            ("node", is_marked || is_in(file, TEST_FOLDERS))
        }
        _ => return None,
    };
    (is_test && !is_test_data(file)).then_some(language)
}
