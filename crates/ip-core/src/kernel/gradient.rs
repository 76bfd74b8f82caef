//! From pulls to gradients. An entry's pull is the loss's gradient with respect to the natural
//! logarithm of its weight.

use std::f32::consts::LN_2;

use ip_prob::InvalidSetting;
use ip_prob::simd::{Lanes, Simd, Vector};
use ndarray::ArrayViewMut1;

use super::plan::Entry;
use super::scores::shapes;
use super::{ROWS_AT_ONCE, unrolled};
use crate::Memory;

/// A curvature times this is a precision.
pub(super) const PRECISION_PER_CURVATURE: f32 = 2.0 * LN_2;

/// Adds `pull * (point - mean) * curvature` of each entry to `slopes`, one vector a dimension.
#[inline(always)]
pub(super) fn add_slopes<S: Simd>(
    simd: S,
    memory: &Memory,
    entries: &[Entry],
    pulls: &[Lanes],
    points: &[Lanes],
    slopes: &mut [Lanes],
) {
    let groups = entries.as_chunks::<ROWS_AT_ONCE>().0.iter().zip(pulls.as_chunks::<ROWS_AT_ONCE>().0);
    unrolled!(points.len(), |dimensions| {
        let (points, slopes) = (&points[..dimensions], &mut slopes[..dimensions]);
        for (group, pulls) in groups {
            let shapes = shapes(memory, group, dimensions);
            for dimension in 0..dimensions {
                let point = Vector::new(simd, points[dimension]);
                // Starting from 0 keeps successive groups from waiting on each other.
                let mut slope = point.filled(0.0);
                for (&pull, (means, curvatures)) in pulls.iter().zip(shapes) {
                    // The pull comes first: it is 0 wherever the other product could overflow.
                    slope = (point - means[dimension])
                        .mul_add(Vector::new(simd, pull) * curvatures[dimension], slope);
                }
                slopes[dimension] = (slope + slopes[dimension]).lanes;
            }
        }
    });
}

/// The memory rows whose own gradient is wanted.
pub(crate) struct Chosen {
    pub(super) rows: usize,
    /// Each of their entries in order, with its row's place among the chosen.
    pub(super) entries: Vec<(usize, usize)>,
}

impl Chosen {
    pub fn new(memory: &Memory, rows: &[usize]) -> Result<Self, InvalidSetting> {
        if rows.is_empty() {
            return Ok(Self { rows: 0, entries: Vec::new() });
        }
        let mut places = vec![None; memory.rows()];
        for (place, &row) in rows.iter().enumerate() {
            let fresh = places.get_mut(row).is_some_and(|slot| slot.replace(place).is_none());
            InvalidSetting::check(fresh, "a chosen row", "in the memory, and chosen once", row)?;
        }
        let entries = memory.plan().entries.iter().enumerate();
        let entries =
            entries.filter_map(|(index, entry)| Some((index, places[entry.row as usize]?))).collect();
        Ok(Self { rows: rows.len(), entries })
    }
}

/// The pulls on the chosen rows from one draw of one block.
pub(crate) struct RowPulls<'a> {
    pub(super) points: &'a [Lanes],
    pub(super) pulls: Vec<Lanes>,
}

/// The gradient for the Gaussian of the chosen row at `place`.
#[inline(always)]
pub(crate) fn row_gradient<S: Simd>(
    simd: S,
    (means, curvatures): (&[f32], &[f32]),
    draws: &[RowPulls],
    place: usize,
    mut d_means: ArrayViewMut1<f32>,
    mut d_log_vars: ArrayViewMut1<f32>,
) {
    let zero = Vector::splat(simd, 0.0);
    let mut total_pull = zero;
    for draw in draws {
        total_pull = total_pull + draw.pulls[place];
    }
    let total_pull = total_pull.sum();
    for (dimension, (&mean, &curvature)) in means.iter().zip(curvatures).enumerate() {
        let (mut first_moment, mut second_moment) = (zero, zero);
        for draw in draws {
            let offset = Vector::new(simd, draw.points[dimension]) - mean;
            let pulled = offset * draw.pulls[place];
            first_moment = first_moment + pulled;
            second_moment = pulled.mul_add(offset, second_moment);
        }
        let precision = curvature * PRECISION_PER_CURVATURE;
        d_means[dimension] = precision * first_moment.sum();
        d_log_vars[dimension] = 0.5 * (precision * second_moment.sum() - total_pull);
    }
}
