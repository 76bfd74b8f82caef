//! Matrix products.

use std::ops::Range;

use ip_prob::dispatch;
use ip_prob::simd::{LANES, LaneMatrix, Lanes, Simd, Vector};
use ndarray::{Array2, ArrayView1, ArrayView2, ArrayViewMut2, Axis, Zip, s};

/// A right side of more values than this outgrows the cache, and goes to `gemm`.
const LARGE: usize = 1 << 19;

/// `gemm` gets exactly this many rows, padded if need be. It picks its order of summation by
/// shape, so one shape keeps a row's bits independent of the other rows.
const GEMM_ROWS: usize = 16;

/// `left * right` on this thread. A row's result depends on that row alone.
///
/// Columns where neighbouring rows are all 0, as many are in images and ReLU outputs, are skipped.
/// That changes no bit of a sum.
pub(crate) fn product(left: ArrayView2<f32>, right: &LaneMatrix) -> LaneMatrix {
    partial_product(left, right, 0..right.rows())
}

/// [`product`] with only some rows of `right`, and the matching columns of `left`.
pub(crate) fn partial_product(
    left: ArrayView2<f32>,
    right: &LaneMatrix,
    depth: Range<usize>,
) -> LaneMatrix {
    assert_eq!(left.ncols(), right.rows());
    let left = left.slice_move(s![.., depth.clone()]);
    let stride = right.stride();
    let mut out = LaneMatrix::zeros(left.nrows(), right.columns());
    if right.padded().len() <= LARGE {
        dispatch!(|simd| multiply_pairs(
            simd,
            left,
            &right.vectors()[depth.start * stride..],
            stride,
            out.vectors_mut()
        ));
        return out;
    }
    let mut group = Array2::zeros((GEMM_ROWS, left.ncols()));
    let mut result = Array2::zeros((GEMM_ROWS, right.padded_width()));
    for (rows, mut out) in left.axis_chunks_iter(Axis(0), GEMM_ROWS).zip(
        out.padded_view_mut()
            .axis_chunks_iter_mut(Axis(0), GEMM_ROWS),
    ) {
        group.slice_mut(s![..rows.nrows(), ..]).assign(&rows);
        gemm(
            result.view_mut(),
            group.view(),
            right.padded_view().slice(s![depth.clone(), ..]),
            gemm::Parallelism::None,
        );
        out.assign(&result.slice(s![..rows.nrows(), ..]));
    }
    out
}

/// Two rows at a time by two vectors at a time: eight sums in AVX2's registers.
#[inline(always)]
fn multiply_pairs<S: Simd>(
    simd: S,
    left: ArrayView2<f32>,
    right: &[Lanes],
    stride: usize,
    out: &mut [Lanes],
) {
    let mut buffer = vec![PairColumn::default(); left.ncols()];
    for (pair, out) in out.chunks_mut(2 * stride).enumerate() {
        let upper = left.row(2 * pair);
        let lower = left.row((2 * pair + 1).min(left.nrows() - 1));
        let columns = nonzero_columns(upper, lower, stride, &mut buffer);
        for first in (0..stride - 1).step_by(2) {
            multiply_strip::<_, 2>(simd, columns, &right[first..], &mut out[first..], stride);
        }
        if stride % 2 == 1 {
            multiply_strip::<_, 1>(
                simd,
                columns,
                &right[stride - 1..],
                &mut out[stride - 1..],
                stride,
            );
        }
    }
}

/// One column of a pair of rows on the left, and where its row starts on the right.
#[derive(Clone, Copy, Default)]
struct PairColumn {
    values: [f32; 2],
    start: u32,
}

#[inline(always)]
fn nonzero_columns<'a>(
    upper: ArrayView1<f32>,
    lower: ArrayView1<f32>,
    stride: usize,
    columns: &'a mut [PairColumn],
) -> &'a [PairColumn] {
    // Written always and kept sometimes: a branch here would be a coin toss.
    let mut offer = |(count, start): (usize, u32), &upper: &f32, &lower: &f32| {
        columns[count] = PairColumn {
            values: [upper, lower],
            start,
        };
        (
            count + usize::from(upper.to_bits() | lower.to_bits() != 0),
            start + stride as u32,
        )
    };
    let (count, _) = match (upper.as_slice(), lower.as_slice()) {
        (Some(upper), Some(lower)) => {
            // Blank margins are passed over a vector at a time.
            let runs = || upper.chunks(LANES).zip(lower.chunks(LANES));
            let used = |(upper, lower): (&[f32], &[f32])| {
                upper
                    .iter()
                    .zip(lower)
                    .fold(0, |bits, (a, b)| bits | a.to_bits() | b.to_bits())
                    != 0
            };
            let first = runs().position(used).map_or(0, |run| run * LANES);
            let end = runs()
                .rposition(used)
                .map_or(0, |run| upper.len().min((run + 1) * LANES));
            let pairs = upper[first..end].iter().zip(&lower[first..end]);
            pairs.fold((0, (first * stride) as u32), |state, (upper, lower)| {
                offer(state, upper, lower)
            })
        }
        _ => Zip::from(upper).and(lower).fold((0, 0), offer),
    };
    &columns[..count]
}

#[inline(always)]
fn multiply_strip<S: Simd, const WIDTH: usize>(
    simd: S,
    columns: &[PairColumn],
    right: &[Lanes],
    out: &mut [Lanes],
    stride: usize,
) {
    let mut sums = [[Vector::splat(simd, 0.0); WIDTH]; 2];
    for column in columns {
        let strip = &right[column.start as usize..column.start as usize + WIDTH];
        for (sums, &value) in sums.iter_mut().zip(&column.values) {
            for (sum, &strip) in sums.iter_mut().zip(strip) {
                *sum = sum.filled(value).mul_add(Vector::new(simd, strip), *sum);
            }
        }
    }
    for (row, sums) in sums.into_iter().enumerate() {
        if let Some(out) = out.get_mut(row * stride..row * stride + WIDTH) {
            for (out, sum) in out.iter_mut().zip(sums) {
                *out = sum.lanes;
            }
        }
    }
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
    let (rows, depth) = left.dim();
    let columns = right.ncols();
    assert!(right.nrows() == depth && out.dim() == (rows, columns));
    let row_stride = out.strides()[0];
    let column_stride = out.strides()[1];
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
