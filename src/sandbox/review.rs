//! The profile of a restricted mode: it writes build output alone, reads no secret, and has no network.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::bounds::is_under;
use super::grants::{self, around};
use super::outputs::Outputs;
use super::search::{self, Found};
use super::{Scene, environment};
use crate::files::real_path;
use crate::policy::Secrets;
use crate::process::protocol::Confinement;
use crate::workspace::git::Repository;

/// Where PostgreSQL's clients look for a port's socket, which they prefer to the port itself.
const POSTGRES_SOCKET_FOLDERS: &[&str] = &["/var/run/postgresql", "/tmp"];

pub fn confinement(scene: &Scene) -> Result<Confinement> {
    let (book, request, agent_dir, places) = (scene.book(), scene.request, &scene.setup.agent_dir, &scene.setup.places);
    let paths = |key, more| -> Vec<PathBuf> {
        let resolve = |name: String| scene.resolve(&name, &places.project, std::slice::from_ref(&places.project));
        scene.listed(key, more).into_iter().map(resolve).collect()
    };

    let (secrets, mut outputs) = (Secrets::new(&scene.snapshot), Outputs::new(book));
    let Found { hidden, configuration } = search::project(&places.project, &secrets, &mut outputs)?;
    let mut hidden: Vec<_> = hidden.iter().map(|path| real_path(path)).collect();
    hidden.extend(secrets.outside_project(agent_dir, &request.env));
    let allowed = paths("confinement.readable", &request.readable);
    hidden.retain(|path| !is_under(path, &allowed));
    hidden.extend(search::other_names(&places.project, &hidden)?);
    let mut readable = grants::readable(request.ability, &mut hidden, &allowed, &|path| secrets.names(path));
    if places.project.starts_with("/dev/shm") {
        readable.extend(around(&places.project, &hidden, &mut |_| false));
    }

    let configuration = [Repository::at(&places.project).own, places.project.join(".git"), agent_dir.clone()]
        .into_iter()
        .chain(configuration)
        .chain([&places.project, &places.cwd, &places.home].map(|folder| folder.join(".pi")))
        .chain(scene.setup.layers.iter().map(|layer| layer.file.clone()).filter(|file| file.exists()));
    let fixed: Vec<_> = configuration.map(|path| real_path(&path)).chain(hidden.iter().cloned()).collect();
    let (mut outputs, mut writable) = (outputs.with_missing(), Vec::new());
    outputs.retain(|path| !fixed.iter().any(|fixed| fixed.starts_with(path) || path.starts_with(fixed)));
    for path in paths("confinement.writable", &request.writable) {
        let grants = if path.exists() { &mut writable } else { &mut outputs };
        grants.extend(around(&path, &fixed, &mut |_| false));
    }

    let ports = book.settings.get("confinement.ports").as_array().into_iter().flatten();
    let mut ports: Vec<u16> = ports.filter_map(|port| port.as_u64()?.try_into().ok()).collect();
    ports.extend(&request.ports);
    let sockets_in = |folder| {
        let folder = real_path(Path::new(folder));
        ports.iter().map(move |port| folder.join(format!(".s.PGSQL.{port}")))
    };
    let passed = scene.listed("confinement.variables", &request.variables);
    Ok(Confinement {
        ability: request.ability,
        readable,
        hidden,
        writable,
        outputs,
        services: POSTGRES_SOCKET_FOLDERS.iter().flat_map(sockets_in).collect(),
        temp_parent: Some(places.tmpdir.clone().unwrap_or_else(|| real_path(Path::new("/tmp")))),
        ports,
        unset: environment::withheld(&request.env, &passed, agent_dir),
        set: environment::redirections(&request.env, &passed),
        ..Confinement::default()
    })
}
