//! The search for keys whose target statistics would help: pairs of columns, and numbers that act as
//! categories. A key helps if the gradients of a cell's earlier rows predict those of its later ones.

use std::cmp::Reverse;

use crate::binning::{Binned, Binning, Feature};
use crate::fold_rows::FoldRows;
use crate::loss::{Derivatives, add};
use crate::statistics::Key;

/// Keys are made of this many columns.
const MOST_COLUMNS: usize = 12;

/// This many keys are kept, if each passes this many standard errors.
const MOST_KEYS: usize = 6;
const LEAST_EVIDENCE: f32 = 4.5;

/// A key may have this many cells.
const MOST_CELLS: usize = 1 << 17;

/// Keys are judged on this many rows.
const MOST_ROWS: usize = 100_000;

/// What is added to a cell's curvature.
const L2: f32 = 2.0;

/// The best keys among the columns of most `uses`. `derivatives` are those after a few trees.
pub(crate) fn useful_keys<const N: usize>(
    binning: &Binning,
    binned: &Binned,
    rows: &FoldRows,
    uses: &[usize],
    derivatives: &[Derivatives<N>],
) -> Vec<Key> {
    let mut columns = Vec::from_iter(0..uses.len());
    columns.sort_by_key(|&column| Reverse(uses[column]));
    columns.truncate(MOST_COLUMNS);

    let codes = |column: usize| binning.features[column].codes();
    let mut keys = Vec::new();
    for (place, &column) in columns.iter().enumerate() {
        if matches!(binning.features[column], Feature::Number(_)) {
            keys.push(Key::single(column));
        }
        for &other in &columns[..place] {
            if codes(column).saturating_mul(codes(other)) <= MOST_CELLS {
                let stride = codes(column) as u32;
                keys.push(Key {
                    column,
                    other,
                    stride,
                });
            }
        }
    }

    let mut sums = vec![[[0.0; 2]; N]; MOST_CELLS];
    let mut judged = Vec::new();
    for key in keys {
        let cells = key.cells(binned, rows.training.min(MOST_ROWS));
        let evidence = evidence(&cells, rows, derivatives, &mut sums);
        if evidence > LEAST_EVIDENCE {
            judged.push((evidence, key));
        }
    }
    judged.sort_by(|a, b| b.0.total_cmp(&a.0));
    judged.truncate(MOST_KEYS);
    judged.into_iter().map(|(_, key)| key).collect()
}

/// How well earlier groups predict each group's gradients, in standard errors. `sums` are zeros
/// before and after.
fn evidence<const N: usize>(
    cells: &[u32],
    rows: &FoldRows,
    derivatives: &[Derivatives<N>],
    sums: &mut [Derivatives<N>],
) -> f32 {
    let mut total = 0.0;
    let mut squares = f32::MIN_POSITIVE;
    for group in rows.groups().take_while(|group| group.end <= cells.len()) {
        let mut agreement = 0.0;
        for row in group.clone() {
            let earlier = &sums[cells[row] as usize];
            for ([sum, curvature], [gradient, _]) in earlier.iter().zip(&derivatives[row]) {
                agreement += gradient * sum / (curvature + L2);
            }
        }
        total += agreement;
        squares += agreement * agreement;
        for row in group {
            add(&mut sums[cells[row] as usize], derivatives[row]);
        }
    }
    for &cell in cells {
        sums[cell as usize] = [[0.0; 2]; N];
    }
    total / squares.sqrt()
}
