//! How far standardised rows lie from each class. Missing columns are marginalised out.

use std::collections::BTreeMap;

use ip_prob::dispatch;
use ndarray::{Array2, ArrayView1, ArrayView2, Axis, Zip, s};

use crate::Error;
use crate::linear::{Cholesky, Whitening, product};

/// A row has many gaps if it lacks this many columns, and one in this many. It then pays to work out
/// the whole inverse covariance once for a block.
const LEAST_MANY_GAPS: usize = 16;
const MANY_GAPS_ONE_IN: usize = 8;

/// A row against one class, over the row's observed columns.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Distance {
    pub squared: f64,
    /// Half the log-determinant of the class's covariance.
    pub log_volume: f64,
}

/// Each row's missing columns.
pub(super) fn missing_columns(block: ArrayView2<f64>) -> Vec<Vec<usize>> {
    let of_row = |row: ArrayView1<f64>| {
        // Most rows are whole, and this test is vectorised.
        let has_gaps = row.fold(false, |any, value| any | value.is_nan());
        if !has_gaps {
            return Vec::new();
        }
        (0..row.len())
            .filter(|&column| row[column].is_nan())
            .collect()
    };
    block.outer_iter().map(of_row).collect()
}

/// `sum((row - means)^2 * precisions)` over the values that are not NaN.
#[inline(always)]
fn weighted_squares(row: &[f64], means: &[f64], precisions: &[f64]) -> f64 {
    const WIDTH: usize = 16;
    // NaN fails the comparison, so a missing value adds 0.
    let term = |x: f64, mean: f64, precision: f64| match (x - mean) * (x - mean) * precision {
        term if term > 0.0 => term,
        _ => 0.0,
    };
    let mut sums = [0.0; WIDTH];
    let (row_chunks, _) = row.as_chunks::<WIDTH>();
    let (mean_chunks, _) = means.as_chunks::<WIDTH>();
    let (precision_chunks, _) = precisions.as_chunks::<WIDTH>();
    for ((row, means), precisions) in row_chunks.iter().zip(mean_chunks).zip(precision_chunks) {
        for i in 0..WIDTH {
            sums[i] += term(row[i], means[i], precisions[i]);
        }
    }
    let rest =
        (row.len() / WIDTH * WIDTH..row.len()).map(|i| term(row[i], means[i], precisions[i]));
    sums.iter().sum::<f64>() + rest.sum::<f64>()
}

/// Distances from a class with these precisions, whose log-volume over all columns is given.
pub(super) fn diagonal(
    block: ArrayView2<f64>,
    missing: &[Vec<usize>],
    means: &[f64],
    precisions: &[f64],
    log_volume: f64,
) -> Vec<Distance> {
    let mut distances = Vec::with_capacity(missing.len());
    dispatch!(
        |_simd| for (row, missing) in block.outer_iter().zip(missing) {
            let row = row.to_slice().expect("standard layout");
            let unobserved = missing.iter().map(|&column| 0.5 * precisions[column].ln());
            distances.push(Distance {
                squared: weighted_squares(row, means, precisions),
                log_volume: log_volume + unobserved.sum::<f64>(),
            });
        }
    );
    distances
}

/// Distances from a class with this whitening matrix and log-volume.
pub(super) fn full(
    block: ArrayView2<f64>,
    missing: &[Vec<usize>],
    means: ArrayView1<f64>,
    whitening: ArrayView2<f64>,
    log_volume: f64,
) -> Result<Vec<Distance>, Error> {
    let (whitened, log_volumes) = whiten(block, missing, means, whitening, log_volume)?;
    Ok(whitened
        .outer_iter()
        .zip(log_volumes)
        .map(|(row, log_volume)| Distance {
            squared: row.dot(&row),
            log_volume,
        })
        .collect())
}

/// The rows' offsets from the class where its covariance is the identity, and its log-volume over
/// each row's observed columns.
pub(super) fn whiten(
    block: ArrayView2<f64>,
    missing: &[Vec<usize>],
    means: ArrayView1<f64>,
    whitening: ArrayView2<f64>,
    log_volume: f64,
) -> Result<(Array2<f64>, Vec<f64>), Error> {
    // The rest of the block is padding.
    let rows = s![..missing.len(), ..];
    let mut offsets = Array2::zeros(block.dim());
    Zip::from(offsets.slice_mut(rows))
        .and(block.slice(rows))
        .and_broadcast(means)
        .for_each(|offset, x, mean| *offset = if x.is_nan() { 0.0 } else { x - mean });
    let mut whitened = product(offsets.view(), whitening.reborrow());
    let mut log_volumes = vec![log_volume; missing.len()];
    let mut patterns: BTreeMap<&[usize], Vec<usize>> = BTreeMap::new();
    for (row, columns) in missing.iter().enumerate() {
        if !columns.is_empty() {
            patterns.entry(columns).or_default().push(row);
        }
    }
    // A Gaussian's marginal distance is the least distance over the missing values, which is what
    // remains after projecting out the directions in which they move the whitened row.
    let many_gaps = LEAST_MANY_GAPS.max(block.ncols() / MANY_GAPS_ONE_IN);
    let gappy = Vec::from_iter(patterns.extract_if(.., |columns, _| columns.len() >= many_gaps));
    if !gappy.is_empty() {
        marginalise_many(&gappy, whitening, &mut whitened, &mut log_volumes)?;
    }
    for (columns, rows) in patterns {
        let directions = whitening.select(Axis(0), columns);
        let precision = regularised(product(directions.view(), directions.t()));
        let among_missing = Whitening::new(precision.view())?;
        for row in rows {
            let slopes = directions.dot(&whitened.row(row));
            let best = among_missing.matrix.dot(&slopes.dot(&among_missing.matrix));
            whitened
                .row_mut(row)
                .scaled_add(-1.0, &best.dot(&directions));
            log_volumes[row] += among_missing.log_volume;
        }
    }
    Ok((whitened, log_volumes))
}

/// Under a pseudo-inverse, the directions of the missing columns may be dependent.
fn regularised(mut precision: Array2<f64>) -> Array2<f64> {
    precision
        .diag_mut()
        .mapv_inplace(|value| value * (1.0 + 1e-12) + 1e-30);
    precision
}

/// The same projection for rows with many gaps, as products of the whole block. Each pattern is its
/// missing columns and its rows. Other rows stay as they are.
fn marginalise_many(
    patterns: &[(&[usize], Vec<usize>)],
    whitening: ArrayView2<f64>,
    whitened: &mut Array2<f64>,
    log_volumes: &mut [f64],
) -> Result<(), Error> {
    let precision = regularised(product(whitening, whitening.t()));
    let slopes = product(whitened.view(), whitening.t());
    let mut shifts = Array2::zeros(whitened.dim());
    for (columns, rows) in patterns {
        let among_missing = Cholesky::of_part(precision.view(), columns)?;
        for &row in rows {
            let best = among_missing.solve(|place| slopes[[row, columns[place]]]);
            for (&column, &shift) in columns.iter().zip(best.iter()) {
                shifts[[row, column]] = shift;
            }
            log_volumes[row] += among_missing.log_volume();
        }
    }
    *whitened -= &product(shifts.view(), whitening);
    Ok(())
}

#[cfg(test)]
mod tests {
    use ndarray::Array1;

    use super::*;

    #[test]
    fn a_row_with_many_gaps_is_judged_by_its_observed_columns_alone() {
        const WIDTH: usize = 40;
        let wave = |(row, column): (usize, usize)| ((row * WIDTH + column) as f64).powi(2).sin();
        let factors = Array2::from_shape_fn((WIDTH, WIDTH), wave);
        let covariance = product(factors.view(), factors.t()) + Array2::<f64>::eye(WIDTH);
        let whole = Whitening::new(covariance.view()).unwrap();
        // The rows lack every second column, every tenth, and the first alone.
        let periods = [2, 10, WIDTH];
        let block = Array2::from_shape_fn((periods.len(), WIDTH), |(row, column)| {
            match column % periods[row] {
                0 => f64::NAN,
                _ => wave((row, column)),
            }
        });
        let missing = missing_columns(block.view());
        let means = Array1::zeros(WIDTH);
        let found = full(
            block.view(),
            &missing,
            means.view(),
            whole.matrix.view(),
            whole.log_volume,
        )
        .unwrap();
        for (row, found) in block.outer_iter().zip(found) {
            let observed = Vec::from_iter((0..WIDTH).filter(|&column| !row[column].is_nan()));
            let part = covariance
                .select(Axis(0), &observed)
                .select(Axis(1), &observed);
            let marginal = Whitening::new(part.view()).unwrap();
            let whitened = row.select(Axis(0), &observed).dot(&marginal.matrix);
            assert!((found.squared - whitened.dot(&whitened)).abs() < 1e-8);
            assert!((found.log_volume - marginal.log_volume).abs() < 1e-8);
        }
    }
}
