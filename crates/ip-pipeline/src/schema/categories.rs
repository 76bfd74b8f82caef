//! What a model keeps of a column's categories. A rare one's name may be a person's, so it is
//! hashed or forgotten.

use std::cmp::Reverse;

use ip_data::HashedNames;
use ndarray::ArrayView1;

/// A name stays readable if it has this many rows, and one in this many of the filled rows.
const LEAST_READABLE_ROWS: usize = 10;
const READABLE_ONE_IN: usize = 100;

/// From this many categories with a single row, new rows are expected to bring new categories.
const LEAST_SINGLES_IN_A_TAIL: usize = 100;

/// The categories that a model knows. It numbers the readable ones first.
#[derive(Default)]
pub(super) struct KnownCategories {
    pub readable: Vec<String>,
    /// The commonest first.
    pub hashed: Option<HashedNames>,
    /// The share of new values that it is expected not to know, if the column has a long tail.
    pub unseen_share: Option<f32>,
}

impl KnownCategories {
    /// `values` are indices of `names`.
    pub fn of(names: &[String], values: ArrayView1<f64>) -> Self {
        let mut counts = vec![0; names.len()];
        for &value in values.iter().filter(|value| !value.is_nan()) {
            if let Some(count) = counts.get_mut(value as usize) {
                *count += 1;
            }
        }
        let rows: usize = counts.iter().sum();
        let with_rows = |wanted: usize| counts.iter().filter(|&&count| count == wanted).count();
        let singles = with_rows(1);
        let has_tail = singles >= LEAST_SINGLES_IN_A_TAIL;
        // Where most categories come once, as names do, few of those will come again.
        let forgets_singles = has_tail && 2 * singles > names.len();

        let least_readable = LEAST_READABLE_ROWS.max(rows.div_ceil(READABLE_ONE_IN));
        let least_hashed = 1 + usize::from(forgets_singles);
        let mut readable = Vec::new();
        let mut rare = Vec::new();
        for (place, (name, &count)) in names.iter().zip(&counts).enumerate() {
            if count >= least_readable || HashedNames::is_plain_code(name) {
                readable.push(name.clone());
            } else if count >= least_hashed {
                rare.push((Reverse(count), place));
            }
        }

        // Good and Turing's estimate: the rows that would be unknown if each were left out in turn.
        let unseen_rows = singles + if forgets_singles { 2 * with_rows(2) } else { 0 };
        Self {
            readable,
            hashed: (!rare.is_empty()).then(|| HashedNames::of(names, rare)),
            unseen_share: has_tail.then(|| unseen_rows as f32 / rows as f32),
        }
    }
}
