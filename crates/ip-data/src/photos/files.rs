//! A list of image files, and how they are read.

use std::path::PathBuf;

use image::RgbImage;
use ip_prob::Inputs;

use super::decode;
use super::resize;
use crate::image_shape::ImageShape;
use crate::message::quote::{quoted, some_of};
use crate::pixel_scale::PixelScale;

/// How many skipped files a note names.
const MOST_NAMED: usize = 100;

/// Image files of any sizes, each of which has decoded once. As [`Inputs`] they have their usual
/// shape; [`Features::pixels`](crate::Features::pixels) gives any other.
#[derive(Debug, Clone, PartialEq)]
pub struct Photos {
    /// The folder that they are in.
    pub root: PathBuf,
    /// Each one's path from there.
    pub files: Vec<PathBuf>,
    /// The median height and width, in colour if any is.
    pub usual: ImageShape,
    /// The scale of any that have 16 bits a colour. Unset, it is their full range.
    pub deep_scale: Option<PixelScale>,
    /// What else is in the folder, and why each was left out.
    pub skipped: Vec<(PathBuf, String)>,
}

/// A path with forward slashes, on any system.
pub(crate) fn with_slashes(file: &std::path::Path) -> String {
    Vec::from_iter(file.iter().map(|part| part.to_string_lossy())).join("/")
}

impl Photos {
    /// Other files of the same folder, which are read in the same way.
    pub(crate) fn with_files(&self, files: Vec<PathBuf>) -> Self {
        Self {
            root: self.root.clone(),
            files,
            usual: self.usual,
            deep_scale: self.deep_scale,
            skipped: Vec::new(),
        }
    }

    /// Where a photo is.
    pub fn path(&self, row: usize) -> PathBuf {
        self.root.join(&self.files[row])
    }

    pub(crate) fn open(&self, row: usize) -> Result<RgbImage, String> {
        let image = decode::open(&self.path(row))?;
        Ok(decode::to_bytes(
            image,
            self.deep_scale.unwrap_or(PixelScale::SIXTEEN_BITS),
        ))
    }

    /// A photo's path from the folder, with forward slashes.
    pub fn name(&self, row: usize) -> String {
        with_slashes(&self.files[row])
    }

    /// Names and counts the skipped files, if there are any.
    pub fn skipped_note(&self) -> Option<String> {
        if self.skipped.is_empty() {
            return None;
        }
        let line = |(file, why): &(PathBuf, String)| {
            let name = quoted(&file.file_name().unwrap_or_default().to_string_lossy());
            let folder = file.parent().map(with_slashes).unwrap_or_default();
            if folder.is_empty() {
                format!("\n  {name}: {why}")
            } else {
                format!("\n  {name} in {}: {why}", quoted(&folder))
            }
        };
        let lines = some_of(self.skipped.iter().map(line), MOST_NAMED).replace(", \n", "\n");
        let count = self.skipped.len();
        let root = self.root.display();
        Some(format!("Skipped {count} of what {root} holds:{lines}"))
    }
}

impl Inputs for Photos {
    fn row_count(&self) -> usize {
        self.files.len()
    }

    fn width(&self) -> usize {
        self.usual.values()
    }

    /// A file that no longer decodes gives NaN.
    fn read_row(&self, row: usize, out: &mut [f32]) {
        match self.open(row) {
            Ok(image) => {
                let levels = resize::planes(&image, self.usual);
                for (out, level) in out.iter_mut().zip(levels) {
                    *out = f32::from(level) * (1.0 / 255.0);
                }
            }
            Err(_) => out.fill(f32::NAN),
        }
    }
}
