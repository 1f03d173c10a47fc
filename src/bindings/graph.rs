//! Trail's code graph as a JavaScript class.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use napi::Result;
use napi_derive::napi;

use super::on_worker;
use crate::files::{real_path, resolve_tool_path};
use crate::graph::{Graph, GraphCache};

/// A symbol or file that depends on another file.
#[napi(object)]
pub struct Dependent {
    /// Such as `imports` or `calls`.
    pub relation: String,
    /// The symbol's name, or the file's base name.
    pub name: String,
    /// Its file.
    pub path: String,
}

/// An indexed file.
#[napi(object)]
pub struct GraphFile {
    /// From the graph's root, with forward slashes.
    pub path: String,
    /// The first few of what depends on it.
    pub dependents: Vec<Dependent>,
    /// How many there are in all.
    pub dependent_count: u32,
}

/// What the graph says of itself and of some files.
#[napi(object)]
pub struct GraphView {
    /// Its files and symbols.
    pub node_count: u32,
    /// The relations between them.
    pub edge_count: u32,
    /// The folders of the sub-projects.
    pub scopes: Vec<String>,
    /// Those of the files asked for that are indexed.
    pub files: Vec<GraphFile>,
}

/// The graph of one repository. It is parsed off the event loop, once for each change.
#[napi]
pub struct CodeGraph {
    root: PathBuf,
    cwd: PathBuf,
    home: PathBuf,
    cache: Arc<GraphCache>,
}

#[napi]
impl CodeGraph {
    /// Tools' paths start at `cwd`.
    #[napi(constructor)]
    pub fn new(root: String, cwd: String, home: String) -> Self {
        Self { root: real_path(Path::new(&root)), cwd: cwd.into(), home: home.into(), cache: Arc::default() }
    }

    /// A path as a tool spelled it, from the graph's root and with forward slashes. `null` if it lies outside.
    #[napi(catch_unwind)]
    pub fn locate(&self, spelled: String) -> Option<String> {
        let path = real_path(&resolve_tool_path(&spelled, &self.cwd, &self.home));
        Some(path.strip_prefix(&self.root).ok()?.to_str()?.replace(std::path::MAIN_SEPARATOR, "/"))
    }

    /// What `wiring_file` says of `files`, or `null` if there is no graph.
    #[napi]
    pub async fn view(
        &self,
        wiring_file: String,
        files: Vec<String>,
        max_dependents: u32,
    ) -> Result<Option<GraphView>> {
        let cache = Arc::clone(&self.cache);
        on_worker(move || {
            Ok(cache.get(Path::new(&wiring_file))?.map(|graph| GraphView {
                node_count: graph.node_count() as u32,
                edge_count: graph.edge_count as u32,
                scopes: graph.scopes.clone(),
                files: files.into_iter().filter_map(|path| graph_file(&graph, path, max_dependents)).collect(),
            }))
        })
        .await
    }
}

fn graph_file(graph: &Graph, path: String, max_dependents: u32) -> Option<GraphFile> {
    let dependent_count = graph.dependents(&path)?.count() as u32;
    let dependents = graph
        .dependents(&path)?
        .take(max_dependents as usize)
        .map(|(relation, node)| Dependent {
            relation: relation.into(),
            name: node.name.clone(),
            path: node.path.clone(),
        })
        .collect();
    Some(GraphFile { path, dependents, dependent_count })
}
