//! Dropping and adding columns, so that a large table is never held twice.

use ndarray::Array2;

/// Drops the other columns.
pub(super) fn keep_columns<T: Copy>(values: Array2<T>, kept: &[usize]) -> Array2<T> {
    let (rows, width) = values.dim();
    if kept.len() == width {
        return values;
    }
    let mut cells = values.into_raw_vec_and_offset().0;
    for row in 0..rows {
        for (to, from) in kept.iter().enumerate() {
            cells[row * kept.len() + to] = cells[row * width + from];
        }
    }
    cells.truncate(rows * kept.len());
    Array2::from_shape_vec((rows, kept.len()), cells).expect("whole rows")
}

/// Adds columns after the others.
pub(super) fn append_columns(values: Array2<f64>, added: &[Vec<f64>]) -> Array2<f64> {
    if added.is_empty() {
        return values;
    }
    let (rows, width) = values.dim();
    let new_width = width + added.len();
    let mut cells = values.into_raw_vec_and_offset().0;
    cells.reserve_exact(rows * added.len());
    cells.resize(rows * new_width, f64::NAN);
    for row in (0..rows).rev() {
        let start = row * new_width;
        cells.copy_within(row * width..(row + 1) * width, start);
        for (cell, column) in cells[start + width..].iter_mut().zip(added) {
            *cell = column[row];
        }
    }
    Array2::from_shape_vec((rows, new_width), cells).expect("whole rows")
}
