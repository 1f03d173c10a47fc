//! The package managers' and compilers' caches. Each is named exactly: their parents hold settings and programs too.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::{LazyLock, Mutex, PoisonError};

use nix::unistd::geteuid;

use super::Scene;
use super::bounds::is_editable;
use crate::files::{Stamp, read_text, real_path};
use crate::process::protocol::Level;

/// The programs for which a missing cache is made, and its places, of which the first that can be spelled counts.
/// `$CACHE` and `$DATA` are the system's usual folders, and `$XDG` is `~/.cache` even on macOS.
#[rustfmt::skip]
const CACHES: &[(&str, &[&str])] = &[
    ("npm", &["$npm_config_cache", "$NPM_CONFIG_CACHE", "~/.npm"]),
    ("npm", &["$npm_config_devdir", "$CACHE/node-gyp"]),
    ("pnpm", &["$pnpm_config_store_dir", "$npm_config_store_dir", "$PNPM_HOME/store", "$DATA/pnpm/store"]),
    ("pnpm", &["$CACHE/pnpm"]),
    ("pnpm", &["$XDG_STATE_HOME/pnpm", "~/.local/state/pnpm"]),
    ("yarn", &["$YARN_CACHE_FOLDER", if cfg!(target_os = "macos") { "$CACHE/Yarn" } else { "$CACHE/yarn" }]),
    ("yarn", &["$YARN_GLOBAL_FOLDER", "~/.yarn/berry"]),
    ("pnpm yarn", &["$COREPACK_HOME", "$XDG/node/corepack"]),
    ("bun", &["$BUN_INSTALL_CACHE_DIR", "$BUN_INSTALL/install/cache", "~/.bun/install/cache"]),
    ("deno", &["$DENO_DIR", "$CACHE/deno"]),
    ("playwright", &["$PLAYWRIGHT_BROWSERS_PATH", "$CACHE/ms-playwright"]),
    ("puppeteer", &["$PUPPETEER_CACHE_DIR", "~/.cache/puppeteer"]),
    ("cypress", &["$CYPRESS_CACHE_FOLDER", "$CACHE/Cypress"]),
    ("electron", &["$CACHE/electron"]),
    ("prisma", &["$XDG/prisma"]),
    ("pip pip3 python3", &["$PIP_CACHE_DIR", "$CACHE/pip"]),
    ("uv", &["$UV_CACHE_DIR", "$XDG/uv"]),
    ("uv", &["$UV_PYTHON_INSTALL_DIR", "$XDG_DATA_HOME/uv/python", "~/.local/share/uv/python"]),
    ("poetry", &["$POETRY_CACHE_DIR", "$CACHE/pypoetry"]),
    ("pdm", &["$PDM_CACHE_DIR", "$CACHE/pdm"]),
    ("pipenv", &["$PIPENV_CACHE_DIR", "$CACHE/pipenv"]),
    ("tox virtualenv", &["$XDG_DATA_HOME/virtualenv", "~/.local/share/virtualenv"]),
    ("pre-commit", &["$PRE_COMMIT_HOME", "$XDG/pre-commit"]),
    ("cargo", &["$CARGO_HOME/registry", "~/.cargo/registry"]),
    ("cargo", &["$CARGO_HOME/git", "~/.cargo/git"]),
    // Cargo's locks, without which it would share the cache with the user's own builds unguarded.
    ("", &["$CARGO_HOME/.package-cache", "~/.cargo/.package-cache"]),
    ("", &["$CARGO_HOME/.package-cache-mutate", "~/.cargo/.package-cache-mutate"]),
    ("cargo", &["$CARGO_TARGET_DIR"]),
    ("go", &["$GOCACHE", "$CACHE/go-build"]),
    ("go", &["$GOMODCACHE", "$GOPATH/pkg/mod", "~/go/pkg/mod"]),
    ("go", &["$GOPATH/pkg/sumdb", "~/go/pkg/sumdb"]),
    ("golangci-lint", &["$GOLANGCI_LINT_CACHE", "$CACHE/golangci-lint"]),
    ("ccache", &["$CCACHE_DIR", "$CACHE/ccache"]),
    ("sccache", &["$SCCACHE_DIR", "$CACHE/sccache"]),
    ("zig", &["$ZIG_GLOBAL_CACHE_DIR", "$XDG/zig"]),
    ("mvn", &["~/.m2/repository"]),
    ("mvn", &["~/.m2/wrapper"]),
    ("gradle", &["$GRADLE_USER_HOME/caches", "~/.gradle/caches"]),
    ("gradle", &["$GRADLE_USER_HOME/wrapper", "~/.gradle/wrapper"]),
    ("gradle", &["$GRADLE_USER_HOME/daemon", "~/.gradle/daemon"]),
    ("gradle", &["$GRADLE_USER_HOME/native", "~/.gradle/native"]),
    ("gradle", &["$GRADLE_USER_HOME/.tmp", "~/.gradle/.tmp"]),
    ("composer", &["$COMPOSER_CACHE_DIR", "$CACHE/composer"]),
    ("bundle", &["$BUNDLE_USER_CACHE", "~/.bundle/cache"]),
    ("dotnet", &["$NUGET_PACKAGES", "~/.nuget/packages"]),
    ("dart", &["$PUB_CACHE/hosted", "~/.pub-cache/hosted"]),
];

/// Variables that send a tool to a folder in temp. Its usual one is the home itself, or holds cookies or programs.
const IN_TEMP: [(&str, &str); 4] = [
    ("CHROME_CONFIG_HOME", "chrome"),
    ("NODE_COMPILE_CACHE", "node"),
    ("SPAWN_WRAP_SHIM_ROOT", "nyc"),
    ("UV_TOOL_DIR", "uv"),
];

/// The caches that exist or whose program does, but for those in `editable`, where a link could lead anywhere.
pub fn of(scene: &Scene, editable: &[PathBuf]) -> Vec<PathBuf> {
    let project = &scene.setup.places.project;
    let on_path: Vec<_> = std::env::split_paths(scene.variable("PATH").unwrap_or_default()).collect();
    let mut folders = vec![project.join("node_modules/.bin"), project.join(".venv/bin")];
    folders.extend(on_path.iter().cloned());
    let installed = programs_in(folders);
    let is_installed = |program: &str| installed.contains(program);
    let cache_of = |(programs, places): &(&str, &[&str])| {
        let place = places.iter().find_map(|place| expand(place, scene)).filter(|place| place.is_absolute())?;
        let is_used = programs.split(' ').any(is_installed) || place.exists();
        (is_used && !is_editable(&place, editable, scene.home())).then(|| real_path(&place))
    };
    let is_narrow = |cache: &PathBuf| !scene.home().starts_with(cache) && !on_path.contains(cache);
    CACHES.iter().filter_map(cache_of).filter(is_narrow).collect()
}

/// What keeps tools from trying what would fail, unless the user has set it. `temp` is a folder that they can write.
pub fn variables(scene: &Scene, caches: &[PathBuf], temp: &Path) -> Vec<(String, String)> {
    let mut set =
        Vec::from(IN_TEMP.map(|(name, folder)| (name, format!("{}/belay-{folder}-{}", temp.display(), geteuid()))));
    // No hard link leads from one mount to another.
    set.extend((scene.request.ability.level == Level::Full).then(|| ("UV_LINK_MODE", "copy".to_owned())));
    if let Some(store) = pnpm_store(scene, caches) {
        set.extend(["npm_config_store_dir", "pnpm_config_store_dir"].map(|name| (name, store.display().to_string())));
    }
    set.into_iter()
        .filter(|(name, _)| scene.variable(name).is_none())
        .map(|(name, value)| (name.to_owned(), value))
        .collect()
}

/// pnpm's usual store, if it must be told. It tries a link beside its global programs, and on failing would start a
/// new store in the project. npm warns of the variable, so npm's own projects are spared it.
fn pnpm_store(scene: &Scene, caches: &[PathBuf]) -> Option<PathBuf> {
    let store = ["$PNPM_HOME/store", "$DATA/pnpm/store"].iter().find_map(|place| expand(place, scene))?;
    let (project, cwd) = (&scene.setup.places.project, &scene.setup.places.cwd);
    let has = |name| project.join(name).exists() || cwd.join(name).exists();
    let names_its_own = || {
        let in_home = [".npmrc", ".config/pnpm/rc", ".config/pnpm/config.yaml", "Library/Preferences/pnpm/rc"];
        let in_project = [".npmrc", "pnpm-workspace.yaml"].map(|name| project.join(name));
        let files = in_home.iter().map(|name| scene.home().join(name)).chain(in_project);
        let mut texts = files.filter_map(|file| read_text(&file, 1 << 20).ok()?);
        texts.any(|text| text.contains("store-dir") || text.contains("storeDir"))
    };
    let is_needed = caches.contains(&real_path(&store))
        && (has("pnpm-lock.yaml") || (has("package.json") && !has("package-lock.json")));
    (is_needed && scene.request.ability.level != Level::Full && !names_its_own()).then_some(store)
}

/// Those of the table's programs that are in `folders`. Looking for each costs more than a command does, so a folder
/// is looked at again only once it has changed.
fn programs_in(folders: Vec<PathBuf>) -> HashSet<&'static str> {
    type Seen = HashMap<PathBuf, (Stamp, Vec<&'static str>)>;
    static SEEN: LazyLock<Mutex<Seen>> = LazyLock::new(Mutex::default);
    let (mut seen, mut found) = (SEEN.lock().unwrap_or_else(PoisonError::into_inner), HashSet::new());
    for (stamp, folder) in folders.into_iter().filter_map(|folder| Some((Stamp::of(&folder)?, folder))) {
        if seen.get(&folder).is_none_or(|(known, _)| *known != stamp) {
            let programs = CACHES.iter().flat_map(|(programs, _)| programs.split_whitespace());
            let present = programs.filter(|program| folder.join(program).is_file()).collect();
            seen.insert(folder.clone(), (stamp, present));
        }
        found.extend(seen[&folder].1.iter().copied());
    }
    found
}

fn expand(place: &str, scene: &Scene) -> Option<PathBuf> {
    let (start, rest) = place.split_once('/').unwrap_or((place, ""));
    let usual = |variable, on_linux, on_macos| {
        let default = || scene.home().join(if cfg!(target_os = "macos") { on_macos } else { on_linux });
        scene.variable(variable).map_or_else(default, PathBuf::from)
    };
    let start = match start {
        "~" => scene.home().to_owned(),
        "$CACHE" if cfg!(target_os = "macos") => scene.home().join("Library/Caches"),
        "$CACHE" | "$XDG" => usual("XDG_CACHE_HOME", ".cache", ".cache"),
        "$DATA" => usual("XDG_DATA_HOME", ".local/share", "Library"),
        _ => std::env::split_paths(scene.variable(&start[1..])?).next()?,
    };
    Some(start.components().chain(Path::new(rest).components()).collect())
}
