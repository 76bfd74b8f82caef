//! A trunk, and the traces of training images, as named tensors.

use ip_data::Thumbnail;
use ip_nn::{Layout, Trunk};
use ip_prob::Error as DataError;
use ndarray::{Array1, aview1};

use super::models::Result;
use super::tensors::Tensors;
use crate::vision::Traces;
use crate::{Album, Description, Schema};

pub(super) fn store(trunk: Option<&Trunk>, traces: &Traces, tensors: &mut Tensors) {
    for (name, values) in trunk.into_iter().flat_map(Trunk::tensors) {
        tensors.put(&format!("trunk.{name}"), values.view());
    }
    if !traces.fingerprints.is_empty() {
        tensors.put(
            "fingerprints.rows",
            aview1(&Vec::from_iter(traces.fingerprints.keys().copied())),
        );
        tensors.put(
            "fingerprints.hashes",
            aview1(&Vec::from_iter(traces.fingerprints.values().copied())),
        );
    }
    if let Some(Album { entries, .. }) = &traces.album {
        let (jpegs, files): (Vec<_>, Vec<_>) = entries
            .values()
            .map(|(thumbnail, file)| (&thumbnail.0[..], file))
            .unzip();
        tensors.put(
            "album.rows",
            aview1(&Vec::from_iter(entries.keys().copied())),
        );
        tensors.put(
            "album.lengths",
            aview1(&Vec::from_iter(jpegs.iter().map(|jpeg| jpeg.len() as u32))),
        );
        tensors.put("album.jpegs", aview1(&jpegs.concat()));
        tensors.put(
            "album.files",
            aview1(&serde_json::to_vec(&files).expect("plain data")),
        );
    }
}

pub(super) fn restore(
    description: &Description,
    tensors: &Tensors,
) -> Result<(Option<Trunk>, Traces)> {
    let &Schema::Images(shape) = &description.schema else {
        return if description.trunk.is_none() {
            Ok((None, Traces::default()))
        } else {
            Err("a table has no trunk".into())
        };
    };
    if ![1, 3].contains(&shape.channels) {
        return Err("an image has 1 or 3 channels".into());
    }
    let trunk = |layout: Layout| -> Result<_> {
        // With a trunk, no tensor vouches for the schema's size.
        Layout {
            height: shape.height,
            width: shape.width,
            ..layout
        }
        .check()?;
        Ok(Trunk::from_tensors(layout, |name| {
            tensors.get(&format!("trunk.{name}")).ok()
        })?)
    };
    let album = || -> Result<_> {
        let (rows, lengths): (Array1<u32>, Array1<u32>) =
            (tensors.get("album.rows")?, tensors.get("album.lengths")?);
        let [jpegs, files] = ["album.jpegs", "album.files"]
            .map(|name| tensors.get(name).map(|bytes: Array1<u8>| bytes.to_vec()));
        let (jpegs, files): (_, Vec<Option<String>>) = (jpegs?, serde_json::from_slice(&files?)?);
        DataError::check_count("thumbnails", rows.len(), lengths.len().min(files.len()))?;
        let mut rest = &jpegs[..];
        let entry = |((row, length), file)| {
            Some((
                row,
                (Thumbnail(rest.split_off(..length as usize)?.into()), file),
            ))
        };
        let entries = rows
            .into_iter()
            .zip(lengths)
            .zip(files)
            .map(entry)
            .collect::<Option<_>>();
        Ok(Album {
            shape: Album::shape_for(shape),
            entries: entries.ok_or("a thumbnail is cut short")?,
        })
    };
    let mut traces = Traces {
        album: tensors.has("album.rows").then(album).transpose()?,
        ..Traces::default()
    };
    if tensors.has("fingerprints.rows") {
        let rows: Array1<u32> = tensors.get("fingerprints.rows")?;
        let hashes: Array1<u64> = tensors.get("fingerprints.hashes")?;
        DataError::check_count("fingerprints", rows.len(), hashes.len())?;
        traces.fingerprints = rows.into_iter().zip(hashes).collect();
    }
    Ok((description.trunk.map(trunk).transpose()?, traces))
}
