//! Reading blobs out of git's pack files.

use std::path::{Path, PathBuf};

use gix_hash::ObjectId;
use gix_pack::Bundle;
use gix_pack::data::decode::header::ResolvedBase;
use gix_zlib::Inflate;

use crate::workspace::HashKind;

/// The packs of one folder, the largest first. They are mapped into memory, so none is held for long.
#[derive(Default)]
pub struct Packs(Vec<Bundle>);

impl Packs {
    /// Those in `folder` that can be read.
    pub fn in_folder(folder: &Path, hash: HashKind) -> Self {
        let files = folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
        let indexes = files.filter(|file| file.extension().is_some_and(|ending| ending == "idx"));
        let mut bundles: Vec<_> = indexes.filter_map(|index| Bundle::at(index, hash).ok()).collect();
        bundles.sort_by_key(|bundle| std::cmp::Reverse(bundle.index.num_objects()));
        Self(bundles)
    }

    /// The path of each one's data, in the order that [`Self::holder`] counts.
    pub fn files(&self) -> Vec<PathBuf> {
        self.0.iter().map(|bundle| bundle.pack.path().to_owned()).collect()
    }

    /// Which pack holds `id`.
    pub fn holder(&self, id: &ObjectId) -> Option<usize> {
        self.0.iter().position(|bundle| bundle.index.object_hash() == id.kind() && bundle.index.lookup(id).is_some())
    }

    /// The bytes of the object `id`.
    pub fn read(&self, id: &ObjectId) -> Option<Vec<u8>> {
        let (bundle, mut buffer) = (&self.0[self.holder(id)?], Vec::new());
        let (object, _) = bundle.find(id, &mut buffer, &mut Inflate::default(), &mut gix_pack::cache::Never).ok()??;
        Some(object.data.to_vec())
    }

    /// The length of the object `id`, from its header alone.
    pub(super) fn size_of(&self, id: &ObjectId, inflate: &mut Option<Inflate>) -> Option<u64> {
        self.0.iter().find_map(|Bundle { index, pack }| {
            let entry_of = |id: &gix_hash::oid| pack.entry(index.pack_offset_at_index(index.lookup(id)?)).ok();
            let entry = entry_of(id)?;
            if entry.header.is_base() {
                return Some(entry.decompressed_size);
            }
            let base = |id: &gix_hash::oid| Ok(entry_of(id).map(ResolvedBase::InPack));
            Some(pack.decode_header(entry, inflate.get_or_insert_default(), &base).ok()?.object_size)
        })
    }
}
