//! The settings that say which tests run.

use std::path::Path;

/// In the order in which pytest looks for them.
pub const PYTEST_SETTINGS: [&str; 7] =
    ["pytest.toml", ".pytest.toml", "pytest.ini", ".pytest.ini", "pyproject.toml", "tox.ini", "setup.cfg"];

/// Whether `file` may say which tests run.
pub fn may_hold_script(file: &Path) -> bool {
    let name = file.file_name().and_then(|name| name.to_str()).unwrap_or_default();
    ["package.json", "Makefile", "Cargo.toml"].contains(&name)
        || PYTEST_SETTINGS.contains(&name)
        || is_runner_setting(name)
}

pub fn is_runner_setting(name: &str) -> bool {
    ["jest.config.", "vitest.config.", ".mocharc."].iter().any(|start| name.starts_with(start))
}

/// The part of `text` that says which tests run.
pub fn script_in(file: &Path, text: &str) -> String {
    let name = file.file_name().and_then(|name| name.to_str()).unwrap_or_default();
    let section = |starts: &dyn Fn(&str) -> bool, goes_on: &dyn Fn(&str) -> bool| {
        let mut lines =
            text.lines().filter(|line| !line.trim_start().starts_with(['#', ';'])).skip_while(|line| !starts(line));
        let first = lines.next();
        first.into_iter().chain(lines.take_while(|line| goes_on(line))).flat_map(str::split_whitespace).collect()
    };
    match name {
        "package.json" => {
            let manifest: serde_json::Value = serde_json::from_str(text).unwrap_or_default();
            let own = manifest["scripts"]["test"].as_str().filter(|it| !it.contains("no test specified"));
            let Some(own) = own else { return String::new() };
            let scripts = manifest["scripts"].as_object().into_iter().flatten();
            let called = scripts.filter(|(name, _)| name.starts_with("test:") && own.contains(*name));
            let settings = ["jest", "ava", "mocha"].map(|runner| &manifest[runner]);
            called.map(|(_, text)| text).chain(settings).fold(own.to_owned(), |all, more| all + &more.to_string())
        }
        "Cargo.toml" => {
            let lines = text.lines().map(|line| line.replace(' ', ""));
            lines
                .filter(|line| ["test=false", "doctest=false", "autotests=false"].iter().any(|it| line.starts_with(it)))
                .collect()
        }
        "Makefile" => section(&|line| line.starts_with("test:"), &|line| line.starts_with('\t')),
        _ if is_runner_setting(name) => text.split_whitespace().collect(),
        _ if may_hold_script(file) => {
            section(&|line| line.starts_with('[') && line.contains("pytest"), &|line| !line.starts_with('['))
        }
        _ => String::new(),
    }
}
