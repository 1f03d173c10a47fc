//! Which files make up the policy, and in what order.

use std::env;
use std::path::{Path, PathBuf};

use crate::classify::Places;
use crate::files::{normalize, resolve_tool_path};

const POLICY_FILE: &str = ".pi/minimax-policy.json";
const TASK_FILE: &str = ".pi/minimax-policy.session.json";

/// What to load a policy for.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// The working directory.
    pub cwd: PathBuf,
    /// The user's home. By default, the real one.
    pub home: Option<PathBuf>,
    /// Pi's own folder. By default `PI_CODING_AGENT_DIR` if `home` is not given, and otherwise `.pi/agent` in the home.
    pub agent_dir: Option<PathBuf>,
    /// A last layer that needs no consent. By default, the file that `BELAY_POLICY` names.
    pub policy_file: Option<PathBuf>,
    /// The text of a layer that comes just before that file, and needs no consent either.
    pub policy_text: Option<String>,
    /// The host's word on whether the project is trusted. By default, the user's stored answer.
    pub trusted: Option<bool>,
    /// Whether a file must be read before it is edited, which only a session can know.
    pub tracks_reads: bool,
    /// For a subagent, its parent's working directory, whose layers apply in place of those of `cwd`.
    pub parent_cwd: Option<PathBuf>,
}

/// One file that may hold a part of the policy.
#[derive(Clone, Debug)]
pub struct Layer {
    /// `global`, `workspace`, `project`, `task` or `explicit`.
    pub scope: &'static str,
    /// Where it would be.
    pub file: PathBuf,
    /// Its content, if a host gave that. `file` is then only a label.
    pub text: Option<String>,
}

impl Layer {
    /// Whether whoever wrote the repository may have written it.
    pub fn needs_consent(&self) -> bool {
        !matches!(self.scope, "global" | "explicit")
    }

    /// The folder from which its globs start.
    pub(super) fn folder<'a>(&'a self, places: &'a Places) -> &'a Path {
        self.file.ancestors().nth(2).filter(|_| self.needs_consent()).unwrap_or(&places.project)
    }
}

/// [`Options`] with every default filled in.
pub struct Setup {
    pub places: Places,
    /// The project in which the user started Pi. A subagent may have been sent elsewhere.
    #[cfg_attr(windows, expect(dead_code, reason = "Windows has no sandbox"))]
    pub first_project: PathBuf,
    pub agent_dir: PathBuf,
    pub layers: Vec<Layer>,
    pub trusted: Option<bool>,
    pub tracks_reads: bool,
}

impl Setup {
    pub fn new(options: Options) -> Self {
        let variable = |name: &str| env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
        let absolute = |path: &Path| normalize(&std::path::absolute(path).unwrap_or_else(|_| path.to_owned()));
        let agent_dir =
            options.agent_dir.or_else(|| variable("PI_CODING_AGENT_DIR").filter(|_| options.home.is_none()));
        let home = options.home.or_else(env::home_dir).unwrap_or_else(|| "/".into());
        let places = Places::new(&absolute(&options.cwd), &absolute(&home), variable("TMPDIR").as_deref());
        let origin = options.parent_cwd.map_or_else(|| places.clone(), |cwd| Places::new(&cwd, &places.home, None));
        let resolve = |path: PathBuf| resolve_tool_path(&path.to_string_lossy(), &origin.cwd, &origin.home);

        let layer = |scope, folder: &Path, file| Layer { scope, file: normalize(&folder.join(file)), text: None };
        let mut layers = vec![layer("global", &origin.home, POLICY_FILE)];
        let folders: Vec<&Path> = origin.cwd.ancestors().filter(|folder| *folder != origin.home).collect();
        let scope = |folder: &Path| if folder == origin.cwd { "project" } else { "workspace" };
        layers.extend(folders.into_iter().rev().map(|folder| layer(scope(folder), folder, POLICY_FILE)));
        layers.extend((origin.project != origin.cwd).then(|| layer("task", &origin.project, TASK_FILE)));
        layers.push(layer("task", &origin.cwd, TASK_FILE));
        let given = |text| Layer { scope: "explicit", file: "the host's policy".into(), text: Some(text) };
        layers.extend(options.policy_text.map(given));
        let explicit = options.policy_file.or_else(|| variable("BELAY_POLICY"));
        layers.extend(explicit.map(|file| Layer { scope: "explicit", file: resolve(file), text: None }));

        let agent_dir = agent_dir.map_or_else(|| origin.home.join(".pi").join("agent"), resolve);
        Self {
            places,
            first_project: origin.project.clone(),
            agent_dir,
            layers,
            trusted: options.trusted,
            tracks_reads: options.tracks_reads,
        }
    }
}
