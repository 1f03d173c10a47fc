//! The profile of an ordinary session: it writes the project, temp and caches, and reads all but the user's credentials.

use std::fs::{self, DirBuilder, File};
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use nix::unistd::geteuid;

use super::bounds::{holds_any, is_under};
use super::grants::{self, around};
use super::registries::{SHELL_FILES, TokenFile};
use super::repository::Checkout;
use super::ways_out::{READ_KEY, WRITE_KEY};
use super::{Scene, caches, environment, registries, sockets};
use crate::files::real_path;
use crate::policy::Secrets;
use crate::process::protocol::{Confinement, Level};

/// What in a `.pi` folder, or in Pi's own, is run or obeyed.
const STEERS_PI: &[&str] = &["settings.json", "mcp.json", "trust.json", "extensions", "agents", "belay/consent.json"];
/// What in the home runs later, and so stays closed even if a folder above it is opened.
const RUNS_LATER: &[&str] = &[".pi", ".gitconfig", ".config/git"];
/// Where in temp Pi keeps its own code, compiled.
const PIS_CACHES: &[&str] = &["jiti", "node-compile-cache"];
/// Graphics cards and virtualisation, which builds and tests use.
const DEVICES: &[&str] = &["dri", "dxg", "kfd", "kvm", "nvidia0", "nvidia1", "nvidiactl", "nvidia-uvm"];

/// The paths that the profile opens and closes. Working them out changes nothing.
pub struct Bounds {
    /// Its `readable` holds only what the user has revealed.
    pub paths: Confinement,
    pub token_files: Vec<TokenFile>,
    /// The protected paths, and those that would be if they existed, that a command may manage to change.
    pub watched: Vec<PathBuf>,
    pub checkouts: Vec<Checkout>,
    /// What the user has opened, each with whether it is to be a file if it is missing.
    granted: Vec<(PathBuf, bool)>,
    caches: Vec<PathBuf>,
}

impl Bounds {
    pub fn of(scene: &Scene) -> Self {
        let (setup, request, home) = (scene.setup, scene.request, scene.home());
        let (project, agent_dir) = (&setup.first_project, real_path(&setup.agent_dir));
        let checkouts = Checkout::all(setup);
        let mut writable: Vec<_> = checkouts.iter().flat_map(Checkout::folders).collect();
        let shared = temp_folders(scene);
        let editable = [&writable[..], &shared].concat();
        let caches = caches::of(scene, &editable);
        let editable = [editable, caches.clone()].concat();

        let opened = |key, more, prefix| {
            let listed = scene.listed(key, more).into_iter();
            let listed = listed.map(|name| (scene.resolve(&name, project, &editable), is_file_name(&name)));
            let approved = scene.approvals.iter().filter_map(|key| key.strip_prefix(prefix));
            listed
                .chain(approved.map(|name| (name.trim_end_matches('/').into(), is_file_name(name))))
                .collect::<Vec<_>>()
        };
        let granted = opened("sandbox.writable", &request.writable, WRITE_KEY);
        let granted_paths: Vec<_> = granted.iter().map(|(path, _)| path.clone()).collect();
        let readable: Vec<_> =
            opened("sandbox.readable", &request.readable, READ_KEY).into_iter().map(|it| it.0).collect();

        let mut hidden = Secrets::new(&scene.snapshot).outside_project(&setup.agent_dir, &request.env);
        let mut token_files = registries::sort(scene, &mut hidden);
        // The project's programs need its own secrets.
        hidden
            .retain(|path| (!is_under(path, &writable) || path.starts_with(&agent_dir)) && !holds_any(path, &writable));
        hidden.retain(|path| !is_under(path, &readable) && !granted_paths.contains(path));
        token_files.retain(|file| hidden.contains(&file.real));

        let mut own = vec![project.join(".pi"), setup.places.cwd.join(".pi"), agent_dir];
        own.dedup();
        let mut watched: Vec<_> =
            own.iter().flat_map(|folder| STEERS_PI.iter().map(|name| folder.join(name))).collect();
        let mut protected: Vec<_> =
            setup.layers.iter().filter(|it| it.text.is_none()).map(|it| it.file.clone()).collect();
        protected.extend(request.installation.iter().cloned());
        protected.extend(checkouts.iter().flat_map(|checkout| checkout.steering_paths(home)));
        watched
            .extend(protected.iter().cloned().chain(checkouts.iter().flat_map(|checkout| checkout.only_watched(home))));
        protected.extend(shared.iter().flat_map(|temp| PIS_CACHES.iter().map(|name| temp.join(name))));
        protected.extend(own.into_iter().chain(RUNS_LATER.iter().chain(SHELL_FILES).map(|name| home.join(name))));
        let mut protected: Vec<_> = protected.iter().filter(|path| path.exists()).map(|path| real_path(path)).collect();
        // To open a protected folder by its own name opens all that is in it.
        let unlocked: Vec<_> = granted_paths.iter().filter(|path| protected.contains(path)).cloned().collect();
        protected.retain(|path| !holds_any(path, &writable) && !is_under(path, &unlocked));
        // The home is never temp, even when it lies there.
        protected
            .extend((is_under(home, &shared) && !granted_paths.iter().any(|it| it == home)).then(|| home.to_owned()));

        writable.extend(caches.iter().filter(|cache| !holds_any(cache, &hidden)).chain(&granted_paths).cloned());
        let mut paths = Confinement { writable, shared, readable, hidden, ..Confinement::default() };
        protected.retain(|path| paths.is_within_reach(path));
        watched.retain(|path| paths.is_within_reach(path) && !is_under(path, &unlocked));
        paths.protected = protected;
        Self { paths, token_files, watched, checkouts, granted, caches }
    }

    /// The whole confinement. This makes what is missing, since only a path that exists can be granted.
    pub fn prepare(&self, scene: &Scene) -> Result<Confinement> {
        let request = scene.request;
        let passed = scene.listed("sandbox.variables", &request.variables);
        let mut plan = Confinement {
            ability: request.ability,
            is_for_work: true,
            shares_network: scene.book().settings.get("sandbox.network") != "off",
            unset: environment::withheld(&request.env, &passed, &scene.setup.agent_dir),
            ..self.paths.clone()
        };
        plan.set = environment::addresses(&request.env, &plan.unset);
        registries::stand_in(scene, &self.token_files, &mut plan)?;
        plan.services = if plan.shares_network { sockets::services() } else { Vec::new() };

        for cache in self.caches.iter().filter(|cache| !cache.exists()) {
            let _ = fs::create_dir_all(cache);
        }
        // What lies in something writable the command can make for itself.
        let is_stranded = |path: &Path| !path.exists() && !path.parent().is_some_and(|it| self.paths.may_write(it));
        for (path, is_file) in self.granted.iter().filter(|(path, _)| is_stranded(path)) {
            if !is_file {
                plan.writable.retain(|it| it != path);
                plan.outputs.push(path.clone());
            } else if real_path(path) == *path {
                let _ = path.parent().map(fs::create_dir_all);
                let _ = File::create_new(path);
            }
        }
        if request.ability.level == Level::Basic {
            self.go_around_holes(scene, &mut plan);
        }
        let temp = usable_temp(scene, &mut plan)?;
        plan.set.extend(caches::variables(scene, &self.caches, &temp));
        plan.readable = self.readable(scene, &mut plan.hidden);
        // A grant follows the file, so this opens the copy under either name, and never the original.
        plan.readable.extend(plan.replaced.iter().map(|(_, copy)| copy.clone()));
        plan.writable.extend(DEVICES.iter().map(|name| Path::new("/dev").join(name)).filter(|device| device.exists()));
        Ok(plan)
    }

    /// The grants for reading. The secrets that are met on the way join `hidden`.
    pub fn readable(&self, scene: &Scene, hidden: &mut Vec<PathBuf>) -> Vec<PathBuf> {
        let secrets = Secrets::new(&scene.snapshot);
        // The policy's list has npm's settings whatever they hold, and the project's own secrets.
        let is_secret = |path: &Path| secrets.names(path) && !path.ends_with(".npmrc") && !self.paths.may_write(path);
        grants::readable(scene.request.ability, hidden, &self.paths.readable, &is_secret)
    }

    /// With no mounts, a grant covers all that is below it.
    fn go_around_holes(&self, scene: &Scene, plan: &mut Confinement) {
        let holes = [&plan.hidden[..], &plan.protected].concat();
        for (path, _) in self.granted.iter().filter(|(path, _)| !is_under(path, &holes) && holds_any(path, &holes)) {
            plan.writable.retain(|it| it != path || self.checkouts.iter().any(|checkout| checkout.top == *it));
            plan.writable.extend(around(path, &holes, &mut |_| false));
        }
        plan.shared.retain(|temp| !scene.home().starts_with(temp) && !holds_any(temp, &plan.hidden));
    }
}

/// The temp folder that programs will use: the usual one, or one inside it if that could not be opened whole.
fn usable_temp(scene: &Scene, plan: &mut Confinement) -> Result<PathBuf> {
    let usual = scene.setup.places.tmpdir.clone().unwrap_or_else(|| real_path(Path::new("/tmp")));
    if plan.shared.contains(&usual) {
        return Ok(usual);
    }
    let own = usual.join(format!("belay-temp-{}", geteuid()));
    let _ = DirBuilder::new().mode(0o700).create(&own);
    let found = own.symlink_metadata().with_context(|| format!("Could not make {}", own.display()))?;
    ensure!(found.is_dir() && found.uid() == geteuid().as_raw(), "{} is another user's", own.display());
    plan.set.push(("TMPDIR".to_owned(), own.to_string_lossy().into_owned()));
    plan.writable.push(own.clone());
    Ok(own)
}

fn temp_folders(scene: &Scene) -> Vec<PathBuf> {
    let mut folders = vec![real_path(Path::new("/tmp"))];
    folders.extend(scene.setup.places.tmpdir.clone());
    // On macOS, the compilers' caches lie beside the user's temp folder.
    let of_the_user = folders.iter().find(|folder| folder.starts_with("/private/var/folders") && folder.ends_with("T"));
    folders.extend(of_the_user.map(|folder| folder.with_file_name("C")));
    folders.dedup();
    folders.retain(|folder| folder != scene.home());
    folders
}

/// Whether a path that does not exist is meant as a file: it has an ending, and no slash after that.
pub fn is_file_name(name: &str) -> bool {
    !name.ends_with('/') && Path::new(name).extension().is_some()
}
