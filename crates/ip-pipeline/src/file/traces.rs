//! The traces of training images, as named tensors.

use ip_data::{ImageShape, Thumbnail};
use ip_prob::Error as DataError;
use ndarray::{Array1, aview1};

use crate::album::Album;
use crate::tensors::{RestoreError, Tensors};
use crate::traces::Traces;

pub(super) fn store(traces: &Traces, tensors: &mut Tensors) {
    if !traces.fingerprints.is_empty() {
        let rows = Vec::from_iter(traces.fingerprints.keys().copied());
        let hashes = Vec::from_iter(traces.fingerprints.values().copied());
        tensors.put("fingerprints.rows", aview1(&rows));
        tensors.put("fingerprints.hashes", aview1(&hashes));
    }
    if let Some(Album { entries, .. }) = &traces.album {
        let rows = Vec::from_iter(entries.keys().copied());
        let jpegs = Vec::from_iter(entries.values().map(|(thumbnail, _)| &thumbnail.0[..]));
        let lengths = Vec::from_iter(jpegs.iter().map(|jpeg| jpeg.len() as u32));
        let files = Vec::from_iter(entries.values().map(|(_, file)| file));
        tensors.put("album.rows", aview1(&rows));
        tensors.put("album.lengths", aview1(&lengths));
        tensors.put("album.jpegs", aview1(&jpegs.concat()));
        tensors.put(
            "album.files",
            aview1(&serde_json::to_vec(&files).expect("plain data")),
        );
    }
}

/// `shape` is that of the images in the model's schema.
pub(super) fn restore(tensors: &Tensors, shape: ImageShape) -> Result<Traces, RestoreError> {
    let mut traces = Traces::default();
    if tensors.has("album.rows") {
        traces.album = Some(restore_album(tensors, shape)?);
    }
    if tensors.has("fingerprints.rows") {
        let rows: Array1<u32> = tensors.get("fingerprints.rows")?;
        let hashes: Array1<u64> = tensors.get("fingerprints.hashes")?;
        DataError::check_count("fingerprints", rows.len(), hashes.len())?;
        traces.fingerprints = rows.into_iter().zip(hashes).collect();
    }
    Ok(traces)
}

fn restore_album(tensors: &Tensors, shape: ImageShape) -> Result<Album, RestoreError> {
    let rows: Array1<u32> = tensors.get("album.rows")?;
    let lengths: Array1<u32> = tensors.get("album.lengths")?;
    let mut jpegs = tensors
        .bytes("album.jpegs")
        .ok_or("the thumbnails are missing")?;
    let files = tensors
        .bytes("album.files")
        .ok_or("the thumbnails' names are missing")?;
    let files: Vec<Option<String>> = serde_json::from_slice(files)?;
    DataError::check_count("thumbnails", rows.len(), lengths.len().min(files.len()))?;
    let mut album = Album {
        shape: Album::shape_for(shape),
        entries: Default::default(),
    };
    for ((row, length), file) in rows.into_iter().zip(lengths).zip(files) {
        let jpeg = jpegs
            .split_off(..length as usize)
            .ok_or("a thumbnail is cut short")?;
        album.entries.insert(row, (Thumbnail(jpeg.into()), file));
    }
    Ok(album)
}
