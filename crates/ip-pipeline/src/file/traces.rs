//! The traces of training rows, as named tensors.

use ip_data::{IdColumn, ImageShape, Thumbnail};
use ip_prob::Error as DataError;
use ndarray::{Array1, aview1};

use crate::album::Album;
use crate::tensors::{RestoreError, Tensors};
use crate::traces::{RememberedIds, Traces};

pub(super) fn store(traces: &Traces, tensors: &mut Tensors) {
    if !traces.fingerprints.is_empty() {
        let rows = Vec::from_iter(traces.fingerprints.keys().copied());
        let hashes = Vec::from_iter(traces.fingerprints.values().copied());
        tensors.put("fingerprints.rows", aview1(&rows));
        tensors.put("fingerprints.hashes", aview1(&hashes));
    }
    let RememberedIds { records, columns } = &traces.ids;
    if !columns.is_empty() {
        let named_texts = columns
            .iter()
            .map(|column| (&column.name, Vec::from_iter(column.texts.iter())));
        let json = serde_json::to_vec(&Vec::from_iter(named_texts)).expect("plain data");
        tensors.put("ids.rows", aview1(records));
        tensors.put("ids.texts", aview1(&json));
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

/// `shape` is that of the images in the model's schema. A table has none.
pub(super) fn restore(
    tensors: &Tensors,
    shape: Option<ImageShape>,
) -> Result<Traces, RestoreError> {
    let mut traces = Traces::default();
    let Some(shape) = shape else {
        if tensors.has("ids.rows") {
            traces.ids = restore_ids(tensors)?;
        }
        return Ok(traces);
    };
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

fn restore_ids(tensors: &Tensors) -> Result<RememberedIds, RestoreError> {
    let records: Array1<u32> = tensors.get("ids.rows")?;
    if !records.iter().is_sorted() {
        return Err("the identifiers' rows are out of order".into());
    }
    let json = tensors
        .bytes("ids.texts")
        .ok_or("the identifiers are missing")?;
    let mut columns = Vec::new();
    for (name, texts) in serde_json::from_slice::<Vec<(String, Vec<String>)>>(json)? {
        DataError::check_count("identifiers", records.len(), texts.len())?;
        columns.push(IdColumn {
            name,
            texts: texts.iter().collect(),
            is_declared: true,
            is_integers: false,
        });
    }
    Ok(RememberedIds {
        records: records.to_vec(),
        columns,
    })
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
