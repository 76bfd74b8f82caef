//! Between rows, and vectors that hold one column of sixteen rows.

use ip_prob::simd::{LANES, Lanes};
use ndarray::{ArrayView2, ArrayViewMut2};

/// One vector a column and one lane a row. Spare lanes repeat the last row.
pub(crate) fn to_lanes(rows: ArrayView2<f32>) -> Vec<Lanes> {
    let lines: [_; LANES] = std::array::from_fn(|lane| rows.row(lane.min(rows.nrows() - 1)));
    let copies = lines
        .each_ref()
        .map(|line| line.as_slice().is_none().then(|| line.to_vec()));
    let lines: [&[f32]; LANES] = std::array::from_fn(|lane| {
        &copies[lane]
            .as_deref()
            .or(lines[lane].as_slice())
            .expect("one or the other")[..rows.ncols()]
    });
    (0..rows.ncols())
        .map(|column| Lanes(std::array::from_fn(|lane| lines[lane][column])))
        .collect()
}

/// Undoes [`to_lanes`], into rows in standard layout.
pub(crate) fn from_lanes(columns: &[Lanes], mut rows: ArrayViewMut2<f32>) {
    /// Columns that stay in the first-level cache while every row takes its lane.
    const BAND: usize = 128;
    for (band, columns) in columns.chunks(BAND).enumerate() {
        for (row, lane) in rows.outer_iter_mut().zip(0..LANES) {
            let row = &mut row.into_slice().expect("standard layout")[band * BAND..];
            row.iter_mut()
                .zip(columns)
                .for_each(|(value, column)| *value = column.0[lane]);
        }
    }
}
