//! Bounded reads and package references as JavaScript functions.

use std::path::Path;

use napi::Result;
use napi::bindgen_prelude::Either;
use napi_derive::napi;

use super::on_worker;
use crate::files::{self, Limits, RelativePath, Root};
use crate::references;

/// Why a file was not read.
#[napi(object, object_from_js = false)]
pub struct ReadRefusal {
    /// The kind of failure.
    #[napi(ts_type = "'missing' | 'private' | 'malformed' | 'ambiguous' | 'escaping' | 'changed' | 'oversized'")]
    pub code: &'static str,
    /// A sentence that names no folder on disk.
    pub reason: String,
}

fn or_refusal<T>(outcome: std::result::Result<T, files::Refusal>) -> Either<T, ReadRefusal> {
    outcome.map_or_else(|files::Refusal { code, reason }| Either::B(ReadRefusal { code, reason }), Either::A)
}

/// The text of the file at `path` beneath `root`.
#[napi]
pub async fn read_beneath(
    root: String,
    path: String,
    max_bytes: u32,
    max_lines: u32,
) -> Result<Either<String, ReadRefusal>> {
    let limits = Limits { bytes: max_bytes.into(), lines: max_lines.into() };
    let read = move || RelativePath::parse(&path).and_then(|path| Root::open(Path::new(&root))?.read(&path, limits));
    on_worker(move || Ok(or_refusal(read()))).await
}

/// A folder that a package publishes.
#[napi(object, object_to_js = false)]
pub struct ReferenceMount {
    /// What its public paths start with.
    pub prefix: String,
    /// Where it is in the package.
    pub directory: String,
    /// The endings of the files that it publishes.
    #[napi(ts_type = "readonly string[]")]
    pub extensions: Vec<String>,
}

/// A published file.
#[napi(object, object_from_js = false)]
pub struct Reference {
    /// Its public path, normalised.
    pub path: String,
    /// The prefix of its mount.
    pub mount: String,
    /// Its content.
    pub text: String,
}

/// The file that the package at `root` publishes as `path`.
#[napi]
pub async fn read_reference(
    root: String,
    mounts: Vec<ReferenceMount>,
    path: String,
) -> Result<Either<Reference, ReadRefusal>> {
    let mount = |ReferenceMount { prefix, directory, extensions }| references::Mount { prefix, directory, extensions };
    let mounts: Vec<_> = mounts.into_iter().map(mount).collect();
    let reference = |references::Reference { path, mount, text }| Reference { path, mount, text };
    on_worker(move || Ok(or_refusal(references::read(Path::new(&root), &mounts, &path).map(reference)))).await
}
