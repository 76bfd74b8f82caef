use std::ops::Range;

use ip_prob::{Inputs, Predictions, dispatch};
use ndarray::{Array2, ArrayView2, ArrayViewMut2, Axis};
use rayon::prelude::*;

use crate::device::Device;
use crate::error::Error;

/// Inputs are clamped to this size, so that no finite row overflows a network.
const MAX_INPUT: f32 = 1e15;

/// Rows in one task of a fitted model.
pub(crate) const CHUNK_ROWS: usize = 64;

/// A network from input rows to output rows: the built-in [`Mlp`](crate::Mlp), or any candle
/// module in a [`CandleEncoder`](crate::CandleEncoder).
pub trait Encoder: Send + Sync {
    /// The number of values in an input row.
    fn input_width(&self) -> usize;

    /// The output for each row, which must not depend on the other rows.
    ///
    /// # Errors
    /// If the rows have the wrong width.
    fn encode(&self, inputs: ArrayView2<f32>) -> Result<Array2<f32>, Error>;

    /// Starts training it, with a fresh optimiser.
    fn learner(&mut self) -> Box<dyn Learner + '_>;

    /// Where it runs, and where a fitted model computes the posterior on top of it.
    fn device(&self) -> Device {
        Device::Cpu
    }
}

/// An [`Encoder`] in training.
pub trait Learner {
    /// Encodes the given rows, and keeps what its gradient needs.
    ///
    /// # Errors
    /// If there are none, or they have the wrong width or are not finite.
    fn forward(&mut self, inputs: &dyn Inputs, rows: &[usize]) -> Result<Array2<f32>, Error>;

    /// Takes one Adam step, given the loss's gradient with respect to the last batch's output.
    ///
    /// # Errors
    /// If the gradient does not fit that output.
    fn update(&mut self, gradient: Array2<f32>, learning_rate: f32) -> Result<(), Error>;

    /// Makes each later step also shrink the weights, by this times the learning rate. A trunk's are
    /// left alone, and so are all those of a learner that does not implement this.
    fn set_weight_decay(&mut self, _decay: f32) {}

    /// Keeps a copy of the weights as they stand.
    ///
    /// # Errors
    /// If they cannot be copied.
    fn save(&mut self) -> Result<(), Error>;

    /// Goes back to the last copy, if there is one.
    ///
    /// # Errors
    /// As [`Learner::save`].
    fn restore(&mut self) -> Result<(), Error>;

    /// Ends the training. An encoder on a [`Device`] has its new weights only after this.
    ///
    /// # Errors
    /// If they cannot be copied back, or are not finite.
    fn finish(&mut self) -> Result<(), Error> {
        Ok(())
    }

    /// Why its [`Checkpoint`](crate::Checkpoint) cannot be written, if it has one that cannot.
    fn checkpoint_failure(&self) -> Option<std::io::ErrorKind> {
        None
    }

    /// The encoder as it stands.
    fn encoder(&self) -> &dyn Encoder;
}

/// The given rows, with values past 1e15 clamped.
///
/// # Errors
/// If a value is not finite.
pub fn gather(inputs: &dyn Inputs, rows: &[usize]) -> Result<Array2<f32>, Error> {
    let mut batch = Array2::zeros((rows.len(), inputs.width()));
    gather_into(inputs, rows, batch.view_mut())?;
    Ok(batch)
}

pub(crate) fn gather_into(
    inputs: &dyn Inputs,
    rows: &[usize],
    mut batch: ArrayViewMut2<f32>,
) -> Result<(), Error> {
    inputs.prefetch(rows);
    for (mut line, &row) in batch.outer_iter_mut().zip(rows) {
        inputs.read_row(row, line.as_slice_mut().expect("standard layout"));
    }
    let values = batch.as_slice().expect("standard layout");
    // The bits of NaN and of infinity are above those of every finite size.
    let largest_bits = dispatch!(|_simd| values
        .iter()
        .fold(0, |most, value| value.abs().to_bits().max(most)));
    if largest_bits > MAX_INPUT.to_bits() {
        if let Some(((place, column), &value)) =
            batch.indexed_iter().find(|(_, value)| !value.is_finite())
        {
            return Err(ip_prob::Error::NotFinite {
                row: rows[place] + 1,
                column: column + 1,
                value: value.into(),
            }
            .into());
        }
        batch.mapv_inplace(|value| value.clamp(-MAX_INPUT, MAX_INPUT));
    }
    Ok(())
}

/// Neighbouring rows, before and after the encoder.
#[derive(Debug, Clone, Copy)]
pub struct Chunk<'a> {
    inputs: ArrayView2<'a, f32>,
    /// The encoder's output, which is finite.
    pub encoded: ArrayView2<'a, f32>,
}

impl Chunk<'_> {
    /// A noise seed for each row that depends on its values and on `seed`, never on its position.
    pub fn noise_seeds(&self, seed: u64) -> Vec<u64> {
        let hash =
            |row: &[f32]| xxhash_rust::xxh3::xxh3_64_with_seed(bytemuck::cast_slice(row), seed);
        self.inputs
            .outer_iter()
            .map(|row| hash(row.as_slice().expect("rows as gathered")))
            .collect()
    }
}

/// Encodes all rows in parallel, and returns what `finish` makes of each chunk, in order.
///
/// # Errors
/// The first of: rows of the wrong width, a value that is not finite before or after the encoder,
/// or an error from `finish`.
pub fn map_encoded<T: Send>(
    encoder: &dyn Encoder,
    inputs: &dyn Inputs,
    finish: impl Fn(Chunk) -> Result<T, Error> + Sync,
) -> Result<Vec<T>, Error> {
    map_encoded_rows(encoder, inputs, 0..inputs.row_count(), finish)
}

/// [`map_encoded`] for some of the rows.
///
/// # Errors
/// As [`map_encoded`].
pub fn map_encoded_rows<T: Send>(
    encoder: &dyn Encoder,
    inputs: &dyn Inputs,
    rows: Range<usize>,
    finish: impl Fn(Chunk) -> Result<T, Error> + Sync,
) -> Result<Vec<T>, Error> {
    let end = rows.end.min(inputs.row_count());
    ip_prob::Error::check_count("input columns", encoder.input_width(), inputs.width())?;
    let encode = |first: usize| {
        let rows: Vec<usize> = (first..end.min(first + CHUNK_ROWS)).collect();
        let batch = gather(inputs, &rows)?;
        let encoded = encoder.encode(batch.view())?;
        ip_prob::Error::check_count("rows from the encoder", rows.len(), encoded.nrows())?;
        let overflow = encoded
            .outer_iter()
            .position(|row| !row.iter().all(|value| value.is_finite()));
        if let Some(row) = overflow {
            return Err(Error::Overflow {
                row: first + row + 1,
            });
        }
        finish(Chunk {
            inputs: batch.view(),
            encoded: encoded.view(),
        })
    };
    let results: Vec<_> = (rows.start..end)
        .into_par_iter()
        .step_by(CHUNK_ROWS)
        .map(encode)
        .collect();
    results.into_iter().collect()
}

/// The encoder's output for every row.
///
/// # Errors
/// As [`map_encoded`].
pub fn encode_all(encoder: &dyn Encoder, inputs: &dyn Inputs) -> Result<Array2<f32>, Error> {
    stack_rows(map_encoded(encoder, inputs, |chunk| {
        Ok(chunk.encoded.to_owned())
    })?)
}

/// Joins what [`map_encoded`] made of each chunk.
///
/// # Errors
/// If the widths differ.
pub fn stack_rows(parts: Vec<Array2<f32>>) -> Result<Array2<f32>, Error> {
    let mut all = Array2::zeros((0, parts.first().map_or(0, Array2::ncols)));
    for part in parts {
        ip_prob::Error::check_count("values a row", all.ncols(), part.ncols())?;
        all.append(Axis(0), part.view()).expect("the same width");
    }
    Ok(all)
}

/// [`map_encoded`] for classifiers: joins each chunk's predictions.
///
/// # Errors
/// As [`map_encoded`].
pub fn predict_encoded(
    encoder: &dyn Encoder,
    inputs: &dyn Inputs,
    classes: usize,
    predict: impl Fn(Chunk) -> Result<Predictions, Error> + Sync,
) -> Result<Predictions, Error> {
    Ok(Predictions::concatenate(
        classes,
        map_encoded(encoder, inputs, predict)?,
    ))
}
