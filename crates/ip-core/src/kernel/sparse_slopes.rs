//! Slopes in many dimensions, where most rows pull on a given query by next to nothing. Here the
//! vectors run along the dimensions, so each query can skip its own rows.
//!
//! From 32 dimensions on, pulls under 1e-5 of the largest on sixteen queries are skipped, when that
//! is quicker than taking them all.

use ip_prob::simd::{LANES, Lanes, Simd, Vector, outlined};

use super::store::Store;

/// A pull under this much of the largest on the sixteen queries is left out. At these sizes the
/// rounding of a score moves the largest by as much.
const NEGLIGIBLE_PULL: f32 = 1e-5;

/// The vectors of a row that are summed in registers, and their values.
const STRIP: usize = 4;
const STRIP_VALUES: usize = STRIP * LANES;

/// Entries whose strips stay in the first-level cache while all sixteen queries use them.
const BAND: usize = 64;

/// What copying a row's strips costs, in queries that use them.
const COPY_COST: usize = 4;

/// The least pull that counts, if skipping the others is quicker than taking all.
#[inline(always)]
pub(super) fn threshold<S: Simd>(simd: S, memory: &Store, pulls: &[Lanes]) -> Option<f32> {
    let width = 2 * memory.dimensions();
    let zero = Vector::splat(simd, 0.0);
    // Only an expanded row's slope is a sum of its coefficients.
    if !memory.plan().expanded || width < STRIP_VALUES {
        return None;
    }
    let mut largest = zero;
    let mut kept = zero;
    for &pull in pulls {
        largest = largest.max((zero - pull).max(Vector::new(simd, pull)));
    }
    let least = NEGLIGIBLE_PULL * largest.lanes.0.into_iter().fold(0.0, f32::max);
    for &pull in pulls {
        kept = kept
            + (zero - pull)
                .max(Vector::new(simd, pull))
                .keep_if_above(zero.filled(least), zero.filled(1.0));
    }
    // Listing the pulls costs about as much as one more strip.
    let sparse_cost =
        (kept.sum() as usize + COPY_COST * pulls.len()) * (width.div_ceil(STRIP_VALUES) + 1);
    (sparse_cost * STRIP_VALUES < LANES * pulls.len() * width).then_some(least)
}

/// A pull, and its entry's place in the band.
#[derive(Clone, Copy, Default)]
struct Term {
    pull: f32,
    place: u32,
}

/// As [`add_slopes`](super::gradient::add_slopes), given the pull of every entry of the plan.
#[inline(always)]
pub(super) fn add_slopes<S: Simd>(
    simd: S,
    memory: &Store,
    pulls: &[Lanes],
    least: f32,
    points: &[Lanes],
    slopes: &mut [Lanes],
) {
    let table: &[f32] = bytemuck::cast_slice(memory.shapes(true));
    let width = 2 * memory.dimensions();
    // The last strip overlaps the one before it, so that it is whole.
    let starts = || {
        (0..width)
            .step_by(STRIP_VALUES)
            .map(|first| first.min(width - STRIP_VALUES))
    };
    let mut sums = vec![[[Lanes::default(); STRIP]; LANES]; width.div_ceil(STRIP_VALUES)];
    let mut terms = [[Term::default(); BAND]; LANES];
    let matters = |(_, pulls): &(_, &Lanes)| {
        (0..LANES).fold(false, |any, lane| any | (pulls.0[lane].abs() > least))
    };
    let rows = memory
        .plan()
        .entries
        .iter()
        .map(|entry| &table[entry.row as usize * width..][..width]);
    let rows = Vec::from_iter(rows.zip(pulls).filter(matters));
    let mut band = [[Lanes::default(); STRIP]; BAND];
    for rows in rows.chunks(BAND) {
        let mut lists: [&[Term]; LANES] = [&[]; LANES];
        for (lane, (list, terms)) in lists.iter_mut().zip(&mut terms).enumerate() {
            let mut count = 0;
            for ((_, pulls), place) in rows.iter().zip(0..) {
                terms[count % BAND] = Term {
                    pull: pulls.0[lane],
                    place,
                };
                count += usize::from(pulls.0[lane].abs() > least);
            }
            *list = &terms[..count];
        }
        for (sums, first) in sums.iter_mut().zip(starts()) {
            // Copied, so that the loads are aligned and their cache misses overlap.
            for (strip, (row, _)) in band.iter_mut().zip(rows) {
                bytemuck::cast_slice_mut(strip).copy_from_slice(&row[first..first + STRIP_VALUES]);
            }
            outlined(
                simd,
                #[inline(always)]
                || add_strips(simd, &band, &lists, sums),
            );
        }
    }
    for (strip, (sums, first)) in sums.iter().zip(starts()).enumerate() {
        let sums: &[[f32; STRIP_VALUES]] = bytemuck::cast_slice(sums);
        for place in (strip * STRIP_VALUES - first..STRIP_VALUES).step_by(2) {
            let mut linear = Lanes::default();
            let mut curvature = Lanes::default();
            for (lane, sums) in sums.iter().enumerate() {
                linear.0[lane] = sums[place];
                curvature.0[lane] = sums[place + 1];
            }
            let dimension = (first + place) / 2;
            let half_linear = Vector::new(simd, linear) * 0.5 + slopes[dimension];
            slopes[dimension] = Vector::new(simd, curvature)
                .negated_mul_add(Vector::new(simd, points[dimension]), half_linear)
                .lanes;
        }
    }
}

#[inline(always)]
fn add_strips<S: Simd>(
    simd: S,
    band: &[[Lanes; STRIP]; BAND],
    lists: &[&[Term]; LANES],
    out: &mut [[Lanes; STRIP]; LANES],
) {
    for (list, out) in lists.iter().zip(out).filter(|(list, _)| !list.is_empty()) {
        let mut sums = [Vector::splat(simd, 0.0); STRIP];
        for term in *list {
            for (sum, &values) in sums.iter_mut().zip(&band[term.place as usize % BAND]) {
                *sum = sum
                    .filled(term.pull)
                    .mul_add(Vector::new(simd, values), *sum);
            }
        }
        for (out, sum) in out.iter_mut().zip(sums) {
            *out = (sum + *out).lanes;
        }
    }
}

#[cfg(test)]
mod tests {
    use ip_prob::Labels;
    use ip_prob::simd::Scalar;
    use ndarray::Array2;

    use super::*;
    use crate::Gaussians;

    #[test]
    fn skipping_gives_the_slopes_of_the_whole_sum() {
        // Several bands, and a last strip that overlaps.
        let rows = 152;
        let dimensions = 150;
        let wave = |place: usize| (place as f32 * 0.37).sin();
        let values = Array2::from_shape_fn((rows, 2 * dimensions), |(row, column)| {
            wave(row * 301 + column)
        });
        let memory = Store::new(
            Gaussians::from_halves(values.view()).unwrap(),
            Labels::new(vec![0; rows], 1).unwrap().into(),
        )
        .unwrap();
        let lanes = |of: &dyn Fn(usize) -> f32, count| {
            Vec::from_iter(
                (0..count).map(|first| Lanes(std::array::from_fn(|lane| of(first * LANES + lane)))),
            )
        };
        let pulls = lanes(
            &|place| wave(place) * if place % 7 == 0 { 1.0 } else { 1e-8 },
            rows,
        );
        let points = lanes(&wave, dimensions);
        let mut sparse = vec![Lanes::default(); dimensions];
        let mut whole = sparse.clone();
        add_slopes(
            Scalar,
            &memory,
            &pulls,
            threshold(Scalar, &memory, &pulls).unwrap(),
            &points,
            &mut sparse,
        );
        crate::kernel::gradient::add_slopes(
            Scalar,
            &memory,
            &memory.plan().entries,
            &pulls,
            &points,
            &mut whole,
        );
        let [sparse, whole]: [&[f32]; 2] =
            [bytemuck::cast_slice(&sparse), bytemuck::cast_slice(&whole)];
        assert!(
            sparse.iter().zip(whole).all(|(a, b)| (a - b).abs() < 1e-4)
                && whole.iter().any(|slope| slope.abs() > 1.0)
        );
    }
}
