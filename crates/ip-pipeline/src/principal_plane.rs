//! The first two principal components of some rows, at a cost that is linear in the rows.

use faer::{Mat, MatRef, Side};
use ndarray::{Array2, Axis};

/// Rows that are farther from the median than this share of all rows are pulled in.
const UNCLIPPED_SHARE: f64 = 0.9;

/// The covariance of up to this many columns is decomposed whole.
const MOST_EXACT_COLUMNS: usize = 128;

/// Rows with more columns are first reduced to this many.
const SUBSPACE_COLUMNS: usize = 16;

/// How often the subspace is refined. Each time reads the rows twice.
const SUBSPACE_PASSES: usize = 6;

/// Each row's coordinates along the two directions of most variance. A row counts only by its
/// direction once it is far out, so that a few wild rows cannot claim the plane.
pub(crate) fn principal_plane(mut values: Array2<f64>) -> Vec<[f32; 2]> {
    if values.is_empty() {
        return Vec::new();
    }
    values -= &values.map_axis(Axis(0), |column| quantile(column.to_vec(), 0.5));
    let clipped = clipped_and_centred(&values);
    let axes = if clipped.ncols() <= MOST_EXACT_COLUMNS {
        principal_axes(clipped.as_ref())
    } else {
        let subspace = leading_subspace(clipped.as_ref());
        let reduced = &clipped * &subspace;
        &subspace * principal_axes(reduced.as_ref())
    };
    let axes = Array2::from_shape_fn((axes.nrows(), 2), |place| axes[place]);
    let points = values.dot(&axes);
    points
        .outer_iter()
        .map(|point| [point[0] as f32, point[1] as f32])
        .collect()
}

fn quantile(mut values: Vec<f64>, share: f64) -> f64 {
    let place = (values.len() as f64 * share) as usize;
    let (_, value, _) = values.select_nth_unstable_by(place, f64::total_cmp);
    *value
}

/// The rows, with the longest shortened to the length of the others, less their mean.
fn clipped_and_centred(values: &Array2<f64>) -> Mat<f64> {
    let lengths = values.map_axis(Axis(1), |row| row.dot(&row).sqrt().max(f64::MIN_POSITIVE));
    let longest = quantile(lengths.to_vec(), UNCLIPPED_SHARE);
    let scales = lengths.mapv(|length| (longest / length).min(1.0));
    let means = scales.dot(values) / values.nrows() as f64;
    Mat::from_fn(values.nrows(), values.ncols(), |row, column| {
        values[[row, column]] * scales[row] - means[column]
    })
}

/// The two leading eigenvectors of the covariance, as columns. One that does not exist is 0.
fn principal_axes(centred: MatRef<f64>) -> Mat<f64> {
    let mut axes = Mat::zeros(centred.ncols(), 2);
    let scatter = centred.transpose() * centred;
    if let Ok(eigen) = scatter.self_adjoint_eigen(Side::Lower) {
        // The eigenvalues rise.
        let vectors = eigen.U().col_iter().rev();
        for (mut axis, vector) in axes.col_iter_mut().zip(vectors) {
            axis.copy_from(vector);
        }
    }
    axes
}

/// Orthonormal columns whose span nearly holds the leading principal axes, found as in a
/// randomised SVD. A decomposition of the whole covariance would be cubic in the columns.
fn leading_subspace(centred: MatRef<f64>) -> Mat<f64> {
    // Any start without a pattern will do, and a fixed one needs no seed.
    let mut subspace = Mat::from_fn(centred.ncols(), SUBSPACE_COLUMNS, |row, column| {
        let place = (row * SUBSPACE_COLUMNS + column + 1) as f64;
        (place * place).sin()
    });
    for _ in 0..SUBSPACE_PASSES {
        let stretched = centred.transpose() * (centred * &subspace);
        subspace = stretched.qr().compute_thin_Q();
    }
    subspace
}

#[cfg(test)]
mod tests {
    use super::*;

    const WIDTHS: [usize; 2] = [3, MOST_EXACT_COLUMNS + 1];

    #[test]
    fn the_plane_has_the_two_widest_directions_despite_a_wild_row() {
        let value = |(row, column): (usize, usize)| match column {
            1 => 9.0 * (row as f64 * 0.7).sin(),
            2 => 3.0 * (row as f64 * 2.9).sin(),
            _ => 0.5 * ((row * (column + 1)).pow(2) as f64).sin(),
        };
        for width in WIDTHS {
            let mut values = Array2::from_shape_fn((400, width), value);
            values[[0, 0]] = 1e9;
            let points = principal_plane(values.clone());
            for (row, point) in points.iter().enumerate().skip(1) {
                for (axis, &found) in point.iter().enumerate() {
                    let error = f64::from(found.abs()) - values[[row, axis + 1]].abs();
                    assert!(error.abs() < 0.4, "{width} columns, row {row}: {error}");
                }
            }
        }
    }

    #[test]
    fn rows_on_a_line_or_at_one_point_stay_there() {
        for width in [1].into_iter().chain(WIDTHS) {
            let mut values = Array2::ones((5, width));
            assert_eq!(principal_plane(values.clone()), [[0.0; 2]; 5]);
            values[[0, 0]] = 4.0;
            let [along, across] = principal_plane(values)[0];
            assert!((along.abs() - 3.0).abs() < 1e-6, "{width}: {along}");
            assert!(across.abs() < 1e-6, "{width}: {across}");
        }
    }
}
