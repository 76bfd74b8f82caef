//! From pulls to gradients. An entry's pull is the loss's gradient with respect to the natural
//! logarithm of its weight.
//!
//! The forward pass keeps each tile's slopes or each row's weight, whichever is smaller.

use std::f32::consts::LN_2;
use std::ops::Range;

use ip_prob::InvalidSetting;
use ip_prob::simd::{Lanes, Simd, Vector};
use ndarray::ArrayViewMut1;

use super::plan::{Entry, Tile};
use super::scores::{first_few, shapes};
use super::shape::Shape;
use super::specialised::specialised;
use super::store::Store;

/// A curvature times this is a precision.
pub(super) const PRECISION_PER_CURVATURE: f32 = 2.0 * LN_2;

/// Adds `pull * (mean - point) * curvature` of each entry to `slopes`, one vector a dimension.
#[inline(always)]
pub(super) fn add_slopes<S: Simd>(
    simd: S,
    memory: &Store,
    entries: &[Entry],
    pulls: &[Lanes],
    points: &[Lanes],
    slopes: &mut [Lanes],
) {
    specialised!(add_group_slopes(
        simd, memory, entries, pulls, points, slopes
    ));
}

#[inline(always)]
fn add_group_slopes<S: Simd, const ROWS: usize, const EXPANDED: bool>(
    simd: S,
    table: &[Shape],
    entries: &[Entry],
    pulls: &[Lanes],
    points: &[Lanes],
    slopes: &mut [Lanes],
    dimensions: usize,
) {
    let factor = Vector::splat(simd, if EXPANDED { 0.5 } else { 1.0 });
    // A few slopes are summed in registers, and meet the factor at the end.
    let few_points = first_few(points, dimensions);
    let mut few = [Lanes::default(); 3];
    let points = if ROWS == 1 {
        &few_points[..dimensions]
    } else {
        &points[..dimensions]
    };
    let sums = if ROWS == 1 {
        &mut few[..dimensions]
    } else {
        &mut slopes[..dimensions]
    };
    for (group, given) in entries
        .as_chunks::<ROWS>()
        .0
        .iter()
        .zip(pulls.as_chunks::<ROWS>().0)
    {
        let shapes = shapes(table, group, dimensions);
        let mut pulls = [factor; ROWS];
        for (pull, &given) in pulls.iter_mut().zip(given) {
            *pull = if ROWS == 1 {
                Vector::new(simd, given)
            } else {
                factor * given
            };
        }
        for dimension in 0..dimensions {
            let mut sum = Vector::new(simd, sums[dimension]);
            let point = Vector::new(simd, points[dimension]);
            for row in 0..ROWS {
                sum = shapes[row][dimension].add_slope::<_, EXPANDED>(point, pulls[row], sum);
            }
            sums[dimension] = sum.lanes;
        }
    }
    if ROWS == 1 {
        for (slope, sum) in slopes.iter_mut().zip(few) {
            *slope = (factor * sum + *slope).lanes;
        }
    }
}

/// Multiplies each pull by its damping, if there are any.
#[inline(always)]
pub(super) fn damp<S: Simd>(simd: S, pulls: &mut [Lanes], dampings: &[Lanes]) {
    for (pull, &damping) in pulls.iter_mut().zip(dampings) {
        *pull = (Vector::new(simd, *pull) * damping).lanes;
    }
}

/// The memory rows whose own gradient is wanted.
#[derive(Debug)]
pub(crate) struct Chosen {
    pub rows: Vec<usize>,
    /// The entries of those rows, in the plan's order.
    pub(super) entries: Vec<ChosenEntry>,
}

#[derive(Debug, Clone, Copy)]
pub(super) struct ChosenEntry {
    /// The entry's index in the plan.
    pub entry: usize,
    /// Its row's place among the chosen rows.
    pub place: usize,
}

impl Chosen {
    pub fn new(memory: &Store, rows: &[usize]) -> Result<Self, InvalidSetting> {
        if rows.is_empty() {
            return Ok(Self {
                rows: Vec::new(),
                entries: Vec::new(),
            });
        }
        let mut places = vec![None; memory.rows()];
        for (place, &row) in rows.iter().enumerate() {
            let fresh = places
                .get_mut(row)
                .is_some_and(|slot| slot.replace(place).is_none());
            InvalidSetting::check(fresh, "a chosen row", "in the memory, and chosen once", row)?;
        }
        let entries = memory.plan().entries.iter().enumerate();
        let entries = entries
            .filter_map(|(index, entry)| {
                let place = places[entry.row as usize]?;
                Some(ChosenEntry {
                    entry: index,
                    place,
                })
            })
            .collect();
        Ok(Self {
            rows: rows.to_vec(),
            entries,
        })
    }

    /// Where the entries of a tile lie in `self.entries`.
    pub(super) fn within(&self, tile: &Tile) -> Range<usize> {
        let before = |limit| self.entries.partition_point(|chosen| chosen.entry < limit);
        before(tile.entries.start)..before(tile.entries.end)
    }
}

/// The pulls on the chosen rows from one draw of one block.
pub(crate) struct RowPulls<'a> {
    points: &'a [Lanes],
    /// The pulls through the rows' distances, which heavy tails damp.
    pulls: Vec<Lanes>,
    /// The pulls through the rows' heights, if they differ.
    undamped: Option<Vec<Lanes>>,
}

impl<'a> RowPulls<'a> {
    /// `dampings` has one vector a row, if the kernel is coupled.
    #[inline(always)]
    pub(super) fn new<S: Simd>(
        simd: S,
        points: &'a [Lanes],
        mut pulls: Vec<Lanes>,
        dampings: &[Lanes],
    ) -> Self {
        let undamped = (!dampings.is_empty()).then(|| pulls.clone());
        damp(simd, &mut pulls, dampings);
        Self {
            points,
            pulls,
            undamped,
        }
    }
}

/// The gradient for the Gaussian of the chosen row at `place`.
#[inline(always)]
pub(crate) fn row_gradient<S: Simd>(
    simd: S,
    shapes: &[Shape],
    draws: &[RowPulls],
    place: usize,
    mut d_means: ArrayViewMut1<f32>,
    mut d_log_vars: ArrayViewMut1<f32>,
) {
    let zero = Vector::splat(simd, 0.0);
    let mut total_pull = zero;
    for draw in draws {
        total_pull = total_pull + draw.undamped.as_ref().unwrap_or(&draw.pulls)[place];
    }
    let total_pull = total_pull.sum();
    for (dimension, &Shape { mean, curvature }) in shapes.iter().enumerate() {
        let mut first_moment = zero;
        let mut second_moment = zero;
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
