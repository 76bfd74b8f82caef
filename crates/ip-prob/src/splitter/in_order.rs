//! Folds of neighbouring rows, stratified by class.

use super::Fold;
use crate::Labels;

pub(super) fn folds(labels: &Labels, count: usize, used: usize) -> Vec<Fold> {
    let mut run_of_row = vec![0; labels.rows()];
    for rows in labels.rows_by_class() {
        for (place, &row) in rows.iter().enumerate() {
            run_of_row[row] = place * count / rows.len();
        }
    }
    let fold = |index: usize| {
        // Where only some runs are used, they are spread evenly, in case the rows are sorted.
        let run = (2 * index + 1) * count / (2 * used);
        let (held_out, training) = (0..labels.rows()).partition(|&row| run_of_row[row] == run);
        Fold { training, held_out }
    };
    (0..used).map(fold).collect()
}
