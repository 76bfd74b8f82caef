use ip_core::{Gaussians, Memory, Query, Targets};
use ip_nn::{
    Device, Encoder, Error, MAX_DRAWS, PlacedMemory, check_dimensions, columns_of, map_encoded,
    stack_rows,
};
use ip_prob::{Inputs, InvalidSetting, Labels};
use ndarray::{Array2, ArrayView2, Axis};

use crate::pixels;

/// Remembered images, which turn a latent point into their posterior mean (Eq. 18).
#[derive(Debug, Clone)]
pub struct Decoder {
    memory: Memory,
    /// The size of the encoder's latent space.
    latent: usize,
    /// The latent dimensions that the memory has.
    dimensions: Vec<usize>,
    draws: usize,
    seed: u64,
}

/// The training rows behind a memory, of which there are `count`.
fn training_rows(memory: &Memory, count: usize) -> Result<Vec<usize>, InvalidSetting> {
    let rows = Vec::from_iter(memory.ids().iter().map(|&row| row as usize));
    let needed = rows.iter().max().map_or(0, |last| last + 1);
    InvalidSetting::check(
        needed <= count,
        "the number of training rows",
        format_args!("at least {needed}"),
        count,
    )?;
    Ok(rows)
}

/// An auto-encoder's memory with the training rows' labels as its targets (Figure 2b).
///
/// # Errors
/// If a remembered row has no label.
pub fn labelled(memory: Memory, labels: &Labels) -> Result<Memory, Error> {
    let labels = labels.select(&training_rows(&memory, labels.rows())?);
    Ok(memory.with_targets(labels)?)
}

/// Every pair of values, in the order of a picture's pixels: `first` runs to the right, and
/// `second` upwards.
pub fn plane(first: &[f32], second: &[f32]) -> Array2<f32> {
    let points = second
        .iter()
        .rev()
        .flat_map(|&y| first.iter().map(move |&x| [x, y]));
    Vec::from_iter(points).into()
}

impl Decoder {
    /// The decoder of any memory whose identities are indices of `images`, such as a classifier's
    /// with its training images (Figure 2a).
    ///
    /// # Errors
    /// If a remembered row has no image, and as [`Decoder::from_rows`].
    pub fn new(memory: Memory, images: &dyn Inputs) -> Result<Self, Error> {
        let rows = training_rows(&memory, images.row_count())?;
        let remembered = ip_prob::Selection {
            inputs: images,
            rows: &rows,
        };
        Self::from_rows(memory, &remembered)
    }

    /// The decoder of a memory, given one image for each of its rows.
    ///
    /// # Errors
    /// If the memory is empty, the counts differ, or a value is not from 0 to 1.
    pub fn from_rows(memory: Memory, images: &dyn Inputs) -> Result<Self, Error> {
        InvalidSetting::check(
            memory.rows() > 0,
            "the number of remembered rows",
            "at least 1",
            0,
        )?;
        let images = pixels::read(images, &Vec::from_iter(0..images.row_count()))?;
        let latent = memory.dimensions();
        let memory = memory.with_targets(Targets::wide(images.view())?)?;
        Ok(Self {
            memory,
            latent,
            dimensions: (0..latent).collect(),
            draws: 0,
            seed: 0,
        })
    }

    /// Averages reconstructions over `draws` points from each input, or takes the latent mean for
    /// 0. An input's noise depends on its values and `seed` alone.
    ///
    /// # Errors
    /// Above [`MAX_DRAWS`].
    pub fn with_draws(self, draws: usize, seed: u64) -> Result<Self, InvalidSetting> {
        InvalidSetting::check_range("draws", draws, 0, MAX_DRAWS)?;
        Ok(Self {
            draws,
            seed,
            ..self
        })
    }

    /// A decoder that sees only some of this one's dimensions, counted from 0 (Eq. 19).
    ///
    /// # Errors
    /// If there are none, one is repeated, or one is out of range.
    pub fn subspace(&self, dimensions: &[usize]) -> Result<Self, Error> {
        check_dimensions(dimensions, self.dimensions.len())?;
        let memory = self.memory.subspace(dimensions)?;
        Ok(Self {
            memory,
            dimensions: dimensions
                .iter()
                .map(|&place| self.dimensions[place])
                .collect(),
            ..*self
        })
    }

    /// The remembered rows, with their images as targets.
    pub fn memory(&self) -> &Memory {
        &self.memory
    }

    /// Gives up the remembered rows.
    pub fn into_memory(self) -> Memory {
        self.memory
    }

    /// The image at each latent point.
    ///
    /// # Errors
    /// If the points have another number of dimensions, or are not finite.
    pub fn decode(&self, points: ArrayView2<f32>) -> Result<Array2<f32>, Error> {
        ask(&Device::Cpu.place(&self.memory)?, &Query::at(points))
    }

    /// The image at each value of a single dimension.
    ///
    /// # Errors
    /// As [`Decoder::decode`].
    pub fn decode_line(&self, values: &[f32]) -> Result<Array2<f32>, Error> {
        self.decode(ndarray::aview1(values).insert_axis(Axis(1)))
    }

    /// The image at each point of a [`plane`] over two dimensions.
    ///
    /// # Errors
    /// As [`Decoder::decode`].
    pub fn decode_plane(&self, first: &[f32], second: &[f32]) -> Result<Array2<f32>, Error> {
        self.decode(plane(first, second).view())
    }

    /// Encodes each input and decodes it again, on the encoder's device.
    ///
    /// # Errors
    /// If the inputs do not fit the encoder or are not finite, or the encoder does not fit the memory.
    pub fn reconstruct(
        &self,
        encoder: &dyn Encoder,
        inputs: &dyn Inputs,
    ) -> Result<Array2<f32>, Error> {
        let columns = columns_of(&self.dimensions, self.latent);
        let memory = encoder.device().place(&self.memory)?;
        let parts = map_encoded(encoder, inputs, |chunk| {
            ip_prob::Error::check_count("encoder outputs", 2 * self.latent, chunk.encoded.ncols())?;
            let encoded = chunk.encoded.select(Axis(1), &columns);
            let seeds = chunk.noise_seeds(self.seed);
            let gaussians = Gaussians::from_halves(encoded.view())?;
            ask(&memory, &Query::sampled(gaussians, self.draws, &seeds))
        })?;
        if parts.is_empty() {
            Ok(Array2::zeros((0, self.memory.targets().width())))
        } else {
            stack_rows(parts)
        }
    }
}

fn ask(memory: &PlacedMemory, query: &Query) -> Result<Array2<f32>, Error> {
    // The shares sum to 1 only within rounding.
    Ok(memory
        .posterior(query)?
        .values
        .mapv_into(|value| value.min(1.0)))
}
