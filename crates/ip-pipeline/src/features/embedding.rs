//! An encoder's features, and their cache.

use std::fs;
use std::path::{Path, PathBuf};

use ip_data::Features;
use ip_nn::create_private_folder;
use ip_prob::Selection;
use ndarray::{Array2, ArrayView1, Axis};
use xxhash_rust::xxh3::{xxh3_64, xxh3_128};

use super::encoder::ImageEncoder;
use crate::error::Error;

/// Pixels that are resized and held at a time, within these numbers of images.
const BATCH_PIXELS: usize = 8_000_000;
const BATCH_IMAGES: [usize; 2] = [48, 4096];

/// How features are computed. The default has no cache.
#[derive(Debug, Clone, Default)]
pub struct Embedding {
    /// A folder with the features of each image that a frozen encoder has seen, by a hash of the
    /// weights and one of the pixels. It may be deleted at any time.
    pub cache: Option<PathBuf>,
    /// Whether new features stay out of it.
    pub read_only: bool,
    /// Hears how many images are done, and how many there are.
    pub progress: Option<fn(usize, usize)>,
}

/// An entry is the features and their hash, so one that was cut short is simply computed again.
fn recall(path: &Path, count: usize) -> Option<Vec<f32>> {
    let bytes = fs::read(path).ok()?;
    let (values, hash) = bytes.split_last_chunk()?;
    (values.len() == 4 * count && xxh3_64(values).to_ne_bytes() == *hash)
        .then(|| bytemuck::pod_collect_to_vec(values))
}

fn keep(path: &Path, features: &[f32]) -> std::io::Result<()> {
    let values: &[u8] = bytemuck::cast_slice(features);
    create_private_folder(path.parent().expect("in the cache"))?;
    fs::write(path, [values, &xxh3_64(values).to_ne_bytes()].concat())
}

impl Embedding {
    /// The features of each image, which is first stretched to the encoder's size.
    ///
    /// # Errors
    /// If they are a table, or a photo no longer decodes.
    pub fn features(
        &self,
        encoder: &dyn ImageEncoder,
        images: &Features,
    ) -> Result<Array2<f32>, Error> {
        if images.image_shape().is_none() {
            return Err(Error::WrongInputs {
                expected: "images".into(),
                found: "a table".into(),
            });
        }
        let shape = encoder.shape();
        let width = encoder.width();
        let rows = images.inputs().row_count();
        let folder = self
            .cache
            .as_ref()
            .map(|cache| cache.join(format!("{:016x}", encoder.fingerprint())));
        let batch = (BATCH_PIXELS / (shape.height * shape.width))
            .clamp(BATCH_IMAGES[0], BATCH_IMAGES[1])
            / 48
            * 48;
        let mut all = Array2::zeros((rows, width));
        for (mut out, first) in all
            .axis_chunks_iter_mut(Axis(0), batch)
            .zip((0..).step_by(batch))
        {
            self.progress.inspect(|progress| progress(first, rows));
            let pixels = images.pixels(&Vec::from_iter(first..first + out.nrows()), shape)?;
            let entry = |row: usize| {
                let folder = folder.as_ref()?;
                let name = format!(
                    "{:032x}",
                    xxh3_128(pixels.0.row(row).to_slice().expect("a row"))
                );
                Some(folder.join(&name[..2]).join(&name[2..]))
            };
            let mut missing = Vec::new();
            for (row, mut out) in out.outer_iter_mut().enumerate() {
                match entry(row).and_then(|path| recall(&path, width)) {
                    Some(features) => out.assign(&ArrayView1::from(&features)),
                    None => missing.push(row),
                }
            }
            for (features, &row) in encoder
                .encode(&Selection {
                    inputs: &pixels,
                    rows: &missing,
                })?
                .outer_iter()
                .zip(&missing)
            {
                out.row_mut(row).assign(&features);
                if let Some(path) = entry(row).filter(|_| !self.read_only) {
                    // A cache that cannot be written costs time and nothing else.
                    let _ = keep(&path, features.to_slice().expect("a row"));
                }
            }
        }
        self.progress.inspect(|progress| progress(rows, rows));
        Ok(all)
    }
}
