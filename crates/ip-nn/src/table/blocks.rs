//! Dense products of small matrices, four rows and one vector at a time.
//!
//! A batch and a layer both fit in the cache, so nothing is packed. A row's result depends on that
//! row alone.

use ip_prob::dispatch;
use ip_prob::simd::{LaneMatrix, Lanes, Simd, Vector};

/// The rows of a block. A batch is padded to whole blocks.
pub(super) const BLOCK_ROWS: usize = 4;

/// `out = left * right`, for as many rows as `out` has, which must be whole blocks.
pub(super) fn multiply(left: &LaneMatrix, right: &LaneMatrix, out: &mut LaneMatrix) {
    let depth = right.rows();
    let left_width = left.padded_width();
    let stride = right.stride();
    dispatch!(|simd| for vector in 0..stride {
        // One strip of `right` stays in the nearest cache while every row passes it.
        let strip = Vec::from_iter(right.vectors().iter().skip(vector).step_by(stride).copied());
        let blocks = left.padded().chunks_exact(BLOCK_ROWS * left_width);
        for (block, out) in blocks.zip(out.vectors_mut().chunks_exact_mut(BLOCK_ROWS * stride)) {
            let rows: [&[f32]; BLOCK_ROWS] =
                std::array::from_fn(|row| &block[row * left_width..][..depth]);
            let strip = &strip[..depth];
            let mut sums = [Vector::splat(simd, 0.0); BLOCK_ROWS];
            for place in 0..depth {
                let values = [
                    rows[0][place],
                    rows[1][place],
                    rows[2][place],
                    rows[3][place],
                ];
                accumulate(simd, &mut sums, values, strip[place]);
            }
            for (row, sum) in sums.into_iter().enumerate() {
                out[row * stride + vector] = sum.lanes;
            }
        }
    });
}

/// `out = transpose(left) * right`.
pub(super) fn multiply_transposed(left: &LaneMatrix, right: &LaneMatrix, out: &mut LaneMatrix) {
    let stride = right.stride();
    let rows = out.rows();
    let quads = left.padded().as_chunks::<BLOCK_ROWS>().0;
    let quads_a_row = left.padded_width() / BLOCK_ROWS;
    // Each block's values lie together, as a stride of a power of two would thrash the cache.
    let mut panels = Vec::with_capacity(rows.div_ceil(BLOCK_ROWS) * left.rows());
    for block in 0..rows.div_ceil(BLOCK_ROWS) {
        panels.extend(quads.chunks_exact(quads_a_row).map(|row| row[block]));
    }
    dispatch!(|simd| for vector in 0..stride {
        let strip = Vec::from_iter(right.vectors().iter().skip(vector).step_by(stride).copied());
        for (panel, first) in panels
            .chunks_exact(left.rows())
            .zip((0..).step_by(BLOCK_ROWS))
        {
            let mut sums = [Vector::splat(simd, 0.0); BLOCK_ROWS];
            for (&values, &lanes) in panel.iter().zip(&strip) {
                accumulate(simd, &mut sums, values, lanes);
            }
            for (row, sum) in (first..rows).zip(sums) {
                out.vectors_mut()[row * stride + vector] = sum.lanes;
            }
        }
    });
}

#[inline(always)]
fn accumulate<S: Simd>(
    simd: S,
    sums: &mut [Vector<S>; BLOCK_ROWS],
    values: [f32; BLOCK_ROWS],
    lanes: Lanes,
) {
    let lanes = Vector::new(simd, lanes);
    for (sum, value) in sums.iter_mut().zip(values) {
        *sum = Vector::splat(simd, value).mul_add(lanes, *sum);
    }
}
