use ndarray::{Array2, ArrayView2, ArrayViewMut2, Axis};

/// Products of fewer multiplications than this are not worth sharing between threads.
const TASK_WORK: usize = 1 << 21;

/// `left * right`, threaded. The pieces depend on the shapes alone, so the result is the same at
/// any thread count.
pub(crate) fn product(left: ArrayView2<f32>, right: ArrayView2<f32>) -> Array2<f32> {
    let mut out = Array2::zeros((left.nrows(), right.ncols()));
    product_into(out.view_mut(), left, right);
    out
}

fn product_into(out: ArrayViewMut2<f32>, left: ArrayView2<f32>, right: ArrayView2<f32>) {
    let (rows, columns) = out.dim();
    if out.len() * left.ncols() < TASK_WORK || rows.max(columns) < 64 {
        return serial_product_into(out, left, right);
    }
    // Halving the longer side repeats the least reading.
    if rows > columns {
        let ((top, bottom), (upper, lower)) =
            (out.split_at(Axis(0), rows / 2), left.split_at(Axis(0), rows / 2));
        rayon::join(|| product_into(top, upper, right), || product_into(bottom, lower, right));
    } else {
        let middle = (columns / 2).next_multiple_of(16);
        let ((first, second), (near, far)) = (out.split_at(Axis(1), middle), right.split_at(Axis(1), middle));
        rayon::join(|| product_into(first, left, near), || product_into(second, left, far));
    }
}

#[allow(unsafe_code)]
fn serial_product_into(mut out: ArrayViewMut2<f32>, left: ArrayView2<f32>, right: ArrayView2<f32>) {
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
            gemm::Parallelism::None,
        );
    }
}
