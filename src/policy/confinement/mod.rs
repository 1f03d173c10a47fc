//! Works out what a confined command may read and write. Landlock only grants, so the grants go around the secrets.

mod environment;
mod grants;
mod outputs;
mod search;
mod stores;

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::{Policy, Secrets};
use crate::files::{real_path, resolve_tool_path};
use crate::process::protocol::Confinement;
use crate::workspace::git::Repository;
use grants::around;
use outputs::Outputs;
use search::Found;

/// Where PostgreSQL's clients look for a port's socket, which they prefer to the port itself.
const POSTGRES_SOCKET_FOLDERS: &[&str] = &["/var/run/postgresql", "/tmp"];

/// One command's environment, and what it is allowed on top of the policy.
#[derive(Default)]
pub struct Request {
    /// Whether the system gives it namespaces of its own.
    pub is_isolated: bool,
    /// The environment that it would otherwise get.
    pub env: Vec<(String, String)>,
    /// More paths to write.
    pub writable: Vec<String>,
    /// Secrets to read all the same.
    pub readable: Vec<String>,
    /// Variables to pass all the same.
    pub variables: Vec<String>,
    /// Ports to open.
    pub ports: Vec<u16>,
}

impl Policy {
    /// The confinement for one command, from the files as they stand now.
    pub fn confinement(&self, request: &Request) -> Result<Confinement> {
        let snapshot = self.current();
        let (book, agent_dir) = (&snapshot.rulebook, &self.setup.agent_dir);
        let places = &book.site.places;
        let listed = |key, more: &[String]| -> Vec<String> {
            book.settings.texts(key).into_iter().map(str::to_owned).chain(more.iter().cloned()).collect()
        };
        let paths = |key, more| -> Vec<PathBuf> {
            let paths = listed(key, more).into_iter().map(|it| resolve_tool_path(&it, &places.project, &places.home));
            // The repository decides where its own links lead, so those are not followed.
            paths.map(|path| if path.starts_with(&places.project) { path } else { real_path(&path) }).collect()
        };

        let (secrets, mut outputs) = (Secrets::new(&snapshot), Outputs::new(book));
        let Found { mut hidden, configuration } = search::project(&places.project, &secrets, &mut outputs)?;
        hidden.extend(secrets.outside_project(agent_dir, &request.env));
        let allowed = paths("confinement.readable", &request.readable);
        hidden = hidden.iter().map(|path| real_path(path)).collect();
        hidden.retain(|path| !allowed.iter().any(|allowed| path.starts_with(allowed)));
        hidden.extend(search::other_names(&places.project, &hidden)?);
        // Terminals and disks. The keeper grants the harmless devices one by one.
        let with_devices = [&hidden[..], &["/dev".into()]].concat();
        let mut readable = around(Path::new("/"), &with_devices, &|path| secrets.names(path) && path.is_file());
        readable.extend(allowed);
        if places.project.starts_with("/dev/shm") {
            readable.extend(around(&places.project, &hidden, &|_| false));
        }

        let configuration = [Repository::at(&places.project).own, places.project.join(".git"), agent_dir.clone()]
            .into_iter()
            .chain(configuration)
            .chain([&places.project, &places.cwd, &places.home].map(|folder| folder.join(".pi")))
            .chain(self.setup.layers.iter().map(|layer| layer.file.clone()).filter(|file| file.exists()));
        let fixed: Vec<_> = configuration.map(|path| real_path(&path)).chain(hidden).collect();
        let (mut outputs, mut writable) = (outputs.with_missing(), Vec::new());
        outputs.retain(|path| !fixed.iter().any(|fixed| fixed.starts_with(path) || path.starts_with(fixed)));
        for path in paths("confinement.writable", &request.writable) {
            let grants = if path.exists() { &mut writable } else { &mut outputs };
            grants.extend(around(&path, &fixed, &|_| false));
        }

        let ports = book.settings.get("confinement.ports").as_array().into_iter().flatten();
        let mut ports: Vec<u16> = ports.filter_map(|port| port.as_u64()?.try_into().ok()).collect();
        ports.extend(&request.ports);
        for folder in POSTGRES_SOCKET_FOLDERS {
            writable.extend(ports.iter().map(|port| real_path(Path::new(folder)).join(format!(".s.PGSQL.{port}"))));
        }
        // A name that is not UTF-8 cannot cross to the keeper, and so is granted nothing.
        for paths in [&mut readable, &mut writable, &mut outputs] {
            paths.retain(|path| path.to_str().is_some());
        }
        let passed = listed("confinement.variables", &request.variables);
        Ok(Confinement {
            is_isolated: request.is_isolated,
            readable,
            writable,
            outputs,
            temp_parent: places.tmpdir.clone().unwrap_or_else(|| real_path(Path::new("/tmp"))),
            ports,
            unset: environment::withheld(&request.env, &passed, agent_dir),
            set: environment::redirections(&request.env, &passed),
        })
    }
}
