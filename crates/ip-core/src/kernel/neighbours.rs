//! An order in which points that are close come together: that of a k-d tree's leaves.

use ndarray::ArrayView2;

/// About this many points decide which coordinate is cut.
const SAMPLE: usize = 64;

/// Reorders `rows` so that each run of `leaf` of them is a small box. It halves them, again and
/// again, along the coordinate that varies most.
pub(crate) fn sort_into_leaves(points: ArrayView2<f32>, rows: &mut [usize], leaf: usize) {
    if rows.len() <= leaf {
        return;
    }
    let mut least = vec![f32::MAX; points.ncols()];
    let mut most = vec![f32::MIN; points.ncols()];
    for &row in rows.iter().step_by(rows.len().div_ceil(SAMPLE)) {
        for (column, &value) in points.row(row).iter().enumerate() {
            least[column] = least[column].min(value);
            most[column] = most[column].max(value);
        }
    }
    let extent = |&column: &usize| most[column] - least[column];
    let widest = (0..points.ncols())
        .max_by(|a, b| extent(a).total_cmp(&extent(b)))
        .unwrap_or(0);
    let values = points.column(widest);
    let middle = rows.len().div_ceil(2).next_multiple_of(leaf);
    // Ties go by row, so that the leaves do not depend on how the library selects.
    rows.select_nth_unstable_by(middle, |&a, &b| {
        values[a].total_cmp(&values[b]).then(a.cmp(&b))
    });
    let (lower, upper) = rows.split_at_mut(middle);
    rayon::join(
        || sort_into_leaves(points, lower, leaf),
        || sort_into_leaves(points, upper, leaf),
    );
}
