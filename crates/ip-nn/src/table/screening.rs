//! Choosing among more columns than a network can take.

use ip_prob::{Inputs, Labels};
use ndarray::Array2;

use super::coder::{ColumnCoder, TableCoder};

/// A network takes all columns up to the first number, or up to the number of rows, and never more
/// than the second.
const LEAST_COLUMNS: usize = 128;
const MOST_COLUMNS: usize = 1024;

/// Columns are scored on this many rows.
const SAMPLE_ROWS: usize = 4000;

/// The columns that a network is to take, in order. Of too many, it takes every column of categories,
/// and the columns of numbers whose codes differ most between the classes.
pub(super) fn choose_columns(
    coder: &TableCoder,
    codes: &dyn Inputs,
    labels: &Labels,
) -> Vec<usize> {
    let mut columns = Vec::from_iter(0..codes.width());
    let most = labels.rows().clamp(LEAST_COLUMNS, MOST_COLUMNS);
    if columns.len() <= most {
        return columns;
    }
    let mut scores = explained_shares(codes, labels);
    for (score, column) in scores.iter_mut().zip(coder.columns()) {
        if matches!(column, ColumnCoder::Slots(_)) {
            *score = f64::INFINITY;
        }
    }
    columns.sort_by(|&first, &second| scores[second].total_cmp(&scores[first]));
    columns.truncate(most);
    columns.sort_unstable();
    columns
}

/// For each column, the share of its variance that lies between the classes.
fn explained_shares(codes: &dyn Inputs, labels: &Labels) -> Vec<f64> {
    let mut sums = Array2::<f64>::zeros((labels.classes(), codes.width()));
    let mut class_rows = vec![0.0; labels.classes()];
    let mut squares = vec![0.0; codes.width()];
    let mut values = vec![0.0; codes.width()];
    for row in (0..labels.rows()).step_by(labels.rows().div_ceil(SAMPLE_ROWS).max(1)) {
        codes.read_row_f64(row, &mut values);
        let class = labels.indices()[row] as usize;
        class_rows[class] += 1.0;
        for ((sum, square), value) in sums
            .row_mut(class)
            .iter_mut()
            .zip(&mut squares)
            .zip(&values)
        {
            *sum += value;
            *square += value * value;
        }
    }
    let rows = class_rows.iter().sum::<f64>();
    let share = |(sums, squares): (ndarray::ArrayView1<f64>, f64)| {
        let of_mean = sums.sum().powi(2) / rows;
        let of_class = |(sum, rows): (&f64, &f64)| sum * sum / rows.max(1.0);
        let between = sums.iter().zip(&class_rows).map(of_class).sum::<f64>() - of_mean;
        between / (squares - of_mean).max(1.0)
    };
    sums.columns().into_iter().zip(squares).map(share).collect()
}
