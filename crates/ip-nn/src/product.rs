//! Matrix products.

use ip_prob::dispatch;
use ip_prob::simd::{LaneMatrix, PositionLists};
use ndarray::{Array2, ArrayView2, ArrayViewMut2, Axis};

/// Dense rows go to `gemm` in groups of exactly this many, padded if need be. It picks its order
/// of summation by shape, so one shape keeps a row's bits independent of the other rows.
const GROUP: usize = 16;

/// With at most this many rows, a strip of the right side stays in the first-level cache. Adding
/// up its rows is then as fast as `gemm` even if none can be skipped.
const SHORT: usize = 128;

/// `left * right` on this thread. A row's result depends on that row alone.
///
/// Rows that are mostly zeros, as images and ReLU outputs are, cost only their other values.
pub(crate) fn product(left: ArrayView2<f32>, right: &LaneMatrix) -> LaneMatrix {
    assert_eq!(left.ncols(), right.rows());
    let (mut out, depth) = (LaneMatrix::zeros(left.nrows(), right.columns()), left.ncols());
    let most_nonzeros = if depth <= SHORT { depth } else { depth * 3 / 5 };
    let mut dense_rows = Vec::new();
    dispatch!(|simd| {
        let lists = nonzero_columns(left);
        dense_rows.extend((0..left.nrows()).filter(|&row| lists.list(row).len() > most_nonzeros));
        for strip in right.strips() {
            for (row, values) in left.outer_iter().enumerate() {
                if lists.list(row).len() <= most_nonzeros {
                    right.add_rows(
                        simd,
                        lists.list(row),
                        |column| values[column],
                        strip.clone(),
                        out.row_mut(row),
                    );
                }
            }
        }
    });
    if !dense_rows.is_empty() {
        let (mut group, mut result) =
            (Array2::zeros((GROUP, depth)), LaneMatrix::zeros(GROUP, right.columns()));
        for rows in dense_rows.chunks(GROUP) {
            group.outer_iter_mut().zip(rows).for_each(|(mut place, &row)| place.assign(&left.row(row)));
            gemm(result.padded_view_mut(), group.view(), right.padded_view(), gemm::Parallelism::None);
            rows.iter().enumerate().for_each(|(place, &row)| out.copy_row(row, &result, place));
        }
    }
    out
}

/// For each row, the columns that are not 0. Values are read in the order in which they lie.
#[inline(always)]
fn nonzero_columns(matrix: ArrayView2<f32>) -> PositionLists {
    let (mut lists, rows) = (PositionLists::with_capacity(matrix.len()), matrix.nrows());
    let bit = |value: f32, place: usize| u32::from(value.to_bits() != 0) << place;
    if matrix.stride_of(Axis(0)) == 1 && rows > 1 {
        let mut bits = vec![0u32; rows * matrix.ncols().div_ceil(32)];
        for (index, column) in matrix.columns().into_iter().enumerate() {
            for (bits, &value) in
                bits[index / 32 * rows..].iter_mut().zip(column.as_slice().expect("a stride of 1"))
            {
                *bits |= bit(value, index % 32);
            }
        }
        for row in 0..rows {
            for (word, &bits) in bits[row..].iter().step_by(rows).enumerate() {
                lists.push(32 * word, bits);
            }
            lists.end_list();
        }
    } else {
        for row in matrix.outer_iter() {
            let row = row.as_standard_layout();
            let (whole, rest) = row.as_slice().expect("standard layout").as_chunks::<32>();
            for (word, values) in whole.iter().enumerate() {
                let mut bits = 0;
                for (place, &value) in values.iter().enumerate() {
                    bits |= bit(value, place);
                }
                lists.push(32 * word, bits);
            }
            lists.push(
                32 * whole.len(),
                rest.iter().enumerate().fold(0, |bits, (place, &value)| bits | bit(value, place)),
            );
            lists.end_list();
        }
    }
    lists
}

/// `left * right` on all threads, with the same result at any number of them.
pub(crate) fn threaded_product(left: ArrayView2<f32>, right: ArrayView2<f32>) -> Array2<f32> {
    let mut out = Array2::zeros((left.nrows(), right.ncols()));
    gemm(out.view_mut(), left, right, gemm::Parallelism::Rayon(0));
    out
}

#[allow(unsafe_code)]
fn gemm(
    mut out: ArrayViewMut2<f32>,
    left: ArrayView2<f32>,
    right: ArrayView2<f32>,
    threads: gemm::Parallelism,
) {
    let ((rows, depth), columns) = (left.dim(), right.ncols());
    assert!(right.nrows() == depth && out.dim() == (rows, columns));
    let (row_stride, column_stride) = (out.strides()[0], out.strides()[1]);
    // SAFETY: each pointer comes with the shape and strides of its own view, the shapes agree, and
    // `out` is borrowed exclusively, so it overlaps neither factor.
    unsafe {
        gemm::gemm(
            rows,
            columns,
            depth,
            out.as_mut_ptr(),
            column_stride,
            row_stride,
            false,
            left.as_ptr(),
            left.strides()[1],
            left.strides()[0],
            right.as_ptr(),
            right.strides()[1],
            right.strides()[0],
            0.0,
            1.0,
            false,
            false,
            false,
            threads,
        );
    }
}
