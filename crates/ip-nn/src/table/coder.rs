//! From cells to codes.

use ip_prob::Inputs;
use ndarray::Array2;
use rayon::prelude::*;

/// Knots are chosen on this many rows, or as many as make this many values.
const SAMPLE_ROWS: usize = 16_384;
const SAMPLE_VALUES: usize = 8_000_000;

/// Categories are counted on this many rows.
const COUNTED_ROWS: usize = 500_000;

/// A category with fewer rows is rare.
const LEAST_ROWS: usize = 5;

/// How one column's cells become codes. A missing value has the last slot.
#[derive(Debug, Clone, PartialEq)]
pub enum ColumnCoder {
    /// Rising values, each with a slot. A number between two of them gets a code between theirs, and
    /// one outside them the nearest.
    Knots(Vec<f32>),
    /// The slot of each category. Rare ones share slot 0 with those that were never seen.
    Slots(Vec<u32>),
}

impl ColumnCoder {
    /// The rows of its table of embeddings.
    pub fn slots(&self) -> usize {
        match self {
            Self::Knots(knots) => knots.len() + 1,
            Self::Slots(slots) => slots.iter().max().map_or(0, |&last| last as usize) + 2,
        }
    }

    /// Knots lie evenly in the mean of two ranks: among the rows, and among the different values. So
    /// a value that fills most rows leaves knots for the others.
    fn of_numbers(mut values: Vec<f32>, pieces: usize) -> Self {
        values.retain(|value| !value.is_nan());
        values.sort_unstable_by(f32::total_cmp);
        let runs = Vec::from_iter(values.chunk_by(|first, second| first == second));
        if runs.len() <= pieces + 1 {
            let knots = Vec::from_iter(runs.iter().map(|run| run[0]));
            return Self::Knots(if knots.is_empty() { vec![0.0] } else { knots });
        }
        let mut knots = Vec::new();
        let mut rows_below = 0;
        let mut next_place = 0.0;
        for (rank, run) in runs.iter().enumerate() {
            let among_rows = (rows_below as f32 + 0.5 * run.len() as f32) / values.len() as f32;
            let among_values = rank as f32 / (runs.len() - 1) as f32;
            let place = 0.5 * (among_rows + among_values) * pieces as f32;
            if place >= next_place || rank + 1 == runs.len() {
                knots.push(run[0]);
                next_place = place.floor() + 1.0;
            }
            rows_below += run.len();
        }
        Self::Knots(knots)
    }

    fn of_categories(counts: &[usize]) -> Self {
        let mut last_slot = 0;
        let slot = |&count: &usize| {
            if count < LEAST_ROWS {
                return 0;
            }
            last_slot += 1;
            last_slot
        };
        Self::Slots(counts.iter().map(slot).collect())
    }

    #[inline]
    fn code(&self, value: f32, missing: f32) -> f32 {
        match self {
            _ if value.is_nan() => missing,
            Self::Slots(slots) => slots.get(value as usize).map_or(0.0, |&slot| slot as f32),
            Self::Knots(knots) => {
                let above = knots.partition_point(|&knot| knot <= value);
                let Some(below) = above.checked_sub(1) else {
                    return 0.0;
                };
                let Some(next) = knots.get(above) else {
                    return below as f32;
                };
                // Halves, so that no difference of finite numbers overflows.
                let share = (0.5 * value - 0.5 * knots[below]) / (0.5 * next - 0.5 * knots[below]);
                // Knots too close to halve give NaN, which `min` passes over.
                below as f32 + share.min(1.0)
            }
        }
    }
}

/// Turns rows of numbers, categories and gaps into the codes that a table's encoder takes.
#[derive(Debug, Clone, PartialEq)]
pub struct TableCoder {
    columns: Vec<ColumnCoder>,
    /// Each column's code of a missing value.
    missing: Vec<f32>,
}

impl TableCoder {
    /// A coder of these columns.
    pub fn new(columns: Vec<ColumnCoder>) -> Self {
        let missing = columns
            .iter()
            .map(|column| (column.slots() - 1) as f32)
            .collect();
        Self { columns, missing }
    }

    /// The coder for some rows, with up to `pieces` pieces in a column of numbers. NaN is a missing
    /// value, [`Inputs::categories`] says which columns hold categories, and numbers should be
    /// standardised. It does not look at labels.
    pub fn fit(inputs: &dyn Inputs, pieces: usize) -> Self {
        let wanted = SAMPLE_ROWS
            .min(SAMPLE_VALUES / inputs.width().max(1))
            .max(1);
        let stride = inputs.row_count().div_ceil(wanted).max(1);
        let mut sample = Array2::zeros((inputs.row_count().div_ceil(stride), inputs.width()));
        for (place, mut row) in sample.outer_iter_mut().enumerate() {
            inputs.read_row(place * stride, row.as_slice_mut().expect("standard layout"));
        }
        let counts = count_categories(inputs);
        let coder = |column: usize| match inputs.categories(column) {
            Some(_) => ColumnCoder::of_categories(&counts[column]),
            None => ColumnCoder::of_numbers(sample.column(column).to_vec(), pieces),
        };
        Self::new((0..inputs.width()).into_par_iter().map(coder).collect())
    }

    /// The coder of each column.
    pub fn columns(&self) -> &[ColumnCoder] {
        &self.columns
    }

    /// The codes of rows that have its columns. They are worked out as they are read.
    pub fn codes<'a>(&'a self, inputs: &'a dyn Inputs) -> Codes<'a> {
        Codes {
            coder: self,
            inputs,
        }
    }
}

/// Rows as a [`TableCoder`] gives them.
#[derive(Clone, Copy)]
pub struct Codes<'a> {
    coder: &'a TableCoder,
    inputs: &'a dyn Inputs,
}

impl Inputs for Codes<'_> {
    fn row_count(&self) -> usize {
        self.inputs.row_count()
    }

    fn width(&self) -> usize {
        self.inputs.width()
    }

    fn group(&self, row: usize) -> Option<u32> {
        self.inputs.group(row)
    }

    fn read_row(&self, row: usize, out: &mut [f32]) {
        self.inputs.read_row(row, out);
        let TableCoder { columns, missing } = self.coder;
        for ((code, column), &missing) in out.iter_mut().zip(columns).zip(missing) {
            *code = column.code(*code, missing);
        }
    }
}

/// For each column, the rows of each category. A column of numbers has none.
fn count_categories(inputs: &dyn Inputs) -> Vec<Vec<usize>> {
    let no_counts = |column| vec![0; inputs.categories(column).unwrap_or(0)];
    let mut counts = Vec::from_iter((0..inputs.width()).map(no_counts));
    if counts.iter().all(Vec::is_empty) {
        return counts;
    }
    let mut values = vec![0.0; inputs.width()];
    for row in (0..inputs.row_count()).step_by(inputs.row_count().div_ceil(COUNTED_ROWS).max(1)) {
        inputs.read_row(row, &mut values);
        for (counts, value) in counts.iter_mut().zip(&values) {
            if let Some(count) = counts.get_mut(*value as usize).filter(|_| !value.is_nan()) {
                *count += 1;
            }
        }
    }
    counts
}
