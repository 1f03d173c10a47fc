//! Trail's `wiring.json` as an index from each file to what depends on it.
//!
//! The format is that of Graft's `src/graph/types.ts`. Fields that are not named here are ignored.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use anyhow::{Context, Result, ensure};
use serde::Deserialize;

use crate::files::{Stamp, read_text};

const MAX_BYTES: u64 = 512 << 20;
const FORMAT_VERSION: u64 = 1;

#[derive(Deserialize)]
struct Wiring {
    meta: Meta,
    nodes: Vec<Node>,
    edges: Vec<Edge>,
}

#[derive(Deserialize)]
struct Meta {
    version: u64,
    #[serde(default)]
    scopes: Vec<Scope>,
}

#[derive(Deserialize)]
struct Scope {
    prefix: String,
}

/// A file, or a symbol in one.
#[derive(Deserialize)]
pub struct Node {
    id: String,
    /// The symbol's name, or the file's base name.
    pub name: String,
    /// Its file, from the graph's root.
    pub path: String,
}

#[derive(Deserialize)]
struct Edge {
    source: String,
    target: String,
    relation: String,
}

/// One version of the graph.
pub struct Graph {
    nodes: Vec<Node>,
    /// For every indexed file, the edges that enter it from other files: each a relation and its source node.
    incoming: HashMap<String, Vec<(String, usize)>>,
    /// Every edge, those within a file too.
    pub edge_count: usize,
    /// The folders of the sub-projects.
    pub scopes: Vec<String>,
}

impl Graph {
    fn parse(text: &str) -> Result<Self> {
        let Wiring { meta, nodes, edges } = serde_json::from_str(text)?;
        ensure!(meta.version == FORMAT_VERSION, "its format is version {}, not {FORMAT_VERSION}", meta.version);
        let by_id: HashMap<&str, usize> = nodes.iter().enumerate().map(|(at, node)| (node.id.as_str(), at)).collect();
        let mut incoming: HashMap<_, Vec<_>> = nodes.iter().map(|node| (node.path.clone(), Vec::new())).collect();
        let edge_count = edges.len();
        for Edge { source, target, relation } in edges {
            // An import's target may be a package, which is no node.
            let (Some(&source), Some(&target)) = (by_id.get(&*source), by_id.get(&*target)) else { continue };
            if nodes[source].path != nodes[target].path
                && let Some(edges) = incoming.get_mut(&nodes[target].path)
            {
                edges.push((relation, source));
            }
        }
        let scopes = meta.scopes.into_iter().map(|scope| scope.prefix).filter(|prefix| !prefix.is_empty()).collect();
        Ok(Self { nodes, incoming, edge_count, scopes })
    }

    /// Its files and symbols.
    pub fn node_count(&self) -> usize {
        self.nodes.len()
    }

    /// What depends on `file`, each with its relation, or `None` if the file is not indexed.
    pub fn dependents(&self, file: &str) -> Option<impl Iterator<Item = (&str, &Node)>> {
        Some(self.incoming.get(file)?.iter().map(|(relation, source)| (relation.as_str(), &self.nodes[*source])))
    }
}

/// The graph on disk, parsed once for each change.
#[derive(Default)]
pub struct GraphCache(Mutex<Option<Parsed>>);

struct Parsed {
    version: (PathBuf, Stamp),
    /// A broken file is not read again either, until it changes.
    graph: Result<Arc<Graph>, String>,
}

impl GraphCache {
    /// The graph in `file`, or `None` if there is no such file.
    pub fn get(&self, file: &Path) -> Result<Option<Arc<Graph>>> {
        let mut cached = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let Some(stamp) = Stamp::of(file) else { return Ok(None) };
        let version = (file.to_owned(), stamp);
        let parsed = cached.take().filter(|parsed| parsed.version == version).unwrap_or_else(|| {
            let graph = read_text(file, MAX_BYTES).and_then(|text| Graph::parse(&text.context("it is gone")?));
            Parsed { version, graph: graph.map(Arc::new).map_err(|error| format!("{}: {error:#}", file.display())) }
        });
        cached.insert(parsed).graph.clone().map(Some).map_err(anyhow::Error::msg)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_graph_is_parsed_once_for_each_change() {
        let file = std::env::temp_dir().join(format!("belay-wiring-{}.json", std::process::id()));
        let write =
            |nodes| std::fs::write(&file, format!(r#"{{"meta":{{"version":1}},"nodes":[{nodes}],"edges":[]}}"#));
        let cache = GraphCache::default();
        write("").unwrap();
        let first = cache.get(&file).unwrap().unwrap();
        assert!(Arc::ptr_eq(&first, &cache.get(&file).unwrap().unwrap()));
        write(r#"{"id":"a","name":"a","path":"a"}"#).unwrap();
        assert_eq!(cache.get(&file).unwrap().unwrap().node_count(), 1);
        std::fs::remove_file(&file).unwrap();
        assert!(cache.get(&file).unwrap().is_none());
    }
}
