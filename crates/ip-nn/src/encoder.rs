use candle_core::{Device, Module, Tensor, Var};
use ip_prob::{Inputs, LogProbabilities, Predictions, dispatch};
use ndarray::{ArrayView2, Axis, s};
use rayon::prelude::*;

use crate::{Error, with_matrix};

/// Inputs are clamped to this size, so that no finite row overflows a network.
const MAX_INPUT: f32 = 1e15;

/// A fitted encoder always sees this many rows, padded with zeros. Matrix products pick their
/// order of summation by shape, so one shape keeps a row's bits independent of its batch.
const CHUNK_ROWS: usize = 96;

/// A candle module from a matrix of input rows to a matrix of output rows.
pub trait Encoder: Module + Sync {
    /// The number of values in an input row.
    fn input_width(&self) -> usize;

    /// What training may change, in a fixed order.
    fn variables(&self) -> Vec<Var>;
}

/// The given rows as a tensor of `height` rows; any beyond them are zeros.
pub(crate) fn gather(inputs: &dyn Inputs, rows: &[usize], height: usize) -> Result<Tensor, Error> {
    let width = inputs.width();
    let mut values = vec![0.0; height * width];
    let lines = values.par_chunks_mut(width.max(1)).zip(rows).with_min_len(32);
    let faults = lines.map(|(line, &row)| {
        inputs.read_row(row, line);
        if dispatch!(|_simd| line.iter().fold(true, |all, value| all & (value.abs() <= MAX_INPUT))) {
            return None;
        }
        let column = line.iter().position(|value| !value.is_finite());
        let fault = column.map(|at| ip_prob::Error::NotFinite {
            row: row + 1,
            column: at + 1,
            value: line[at].into(),
        });
        line.iter_mut().for_each(|value| *value = value.clamp(-MAX_INPUT, MAX_INPUT));
        fault
    });
    match faults.reduce(|| None, Option::or) {
        Some(fault) => Err(fault.into()),
        None => Ok(Tensor::from_vec(values, (height, width), &Device::Cpu)?),
    }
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
        let hash = |row: &[f32]| xxhash_rust::xxh3::xxh3_64_with_seed(bytemuck::cast_slice(row), seed);
        self.inputs.outer_iter().map(|row| hash(row.as_slice().expect("rows as gathered"))).collect()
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
    ip_prob::Error::check_count("input columns", encoder.input_width(), inputs.width())?;
    let encode = |first: usize| {
        let rows: Vec<usize> = (first..inputs.row_count().min(first + CHUNK_ROWS)).collect();
        let batch = gather(inputs, &rows, CHUNK_ROWS)?;
        let encoded = encoder.forward(&batch)?;
        ip_prob::Error::check_count("rows from the encoder", CHUNK_ROWS, encoded.dims2()?.0)?;
        with_matrix(&batch, |batch| {
            with_matrix(&encoded, |encoded| {
                let used = s![..rows.len(), ..];
                let chunk = Chunk { inputs: batch.slice(used), encoded: encoded.slice(used) };
                match chunk
                    .encoded
                    .axis_iter(Axis(0))
                    .position(|row| !row.iter().all(|value| value.is_finite()))
                {
                    Some(row) => Err(Error::Overflow { row: first + row + 1 }),
                    None => finish(chunk),
                }
            })?
        })?
    };
    let results: Vec<_> = (0..inputs.row_count()).into_par_iter().step_by(CHUNK_ROWS).map(encode).collect();
    results.into_iter().collect()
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
    let parts = map_encoded(encoder, inputs, predict)?;
    Ok(Predictions {
        log_probabilities: LogProbabilities::concatenate(
            classes,
            parts.iter().map(|part| &part.log_probabilities),
        ),
        novelty: parts.into_iter().flat_map(|part| part.novelty).collect(),
    })
}
