//! The numbers of a table, in double or single precision.

use ip_prob::Inputs;
use ndarray::{Array2, Axis, CowArray, Ix1, Ix2, Zip};

/// The numbers of a [`Table`](crate::Table), one row a sample. NaN is a missing value.
///
/// Rows and columns are given out as `f64`: borrowed from doubles, and copied from singles. Two
/// sets of values are equal if their numbers are, whatever their precision.
#[derive(Debug, Clone)]
pub enum Values {
    /// Eight bytes a value.
    Double(Array2<f64>),
    /// Four bytes a value.
    Single(Array2<f32>),
}

impl Values {
    /// The number of rows and the number of columns.
    pub fn dim(&self) -> (usize, usize) {
        match self {
            Self::Double(values) => values.dim(),
            Self::Single(values) => values.dim(),
        }
    }

    /// The number of rows.
    pub fn nrows(&self) -> usize {
        self.dim().0
    }

    /// The number of columns.
    pub fn ncols(&self) -> usize {
        self.dim().1
    }

    /// One value.
    #[inline]
    pub fn at(&self, row: usize, column: usize) -> f64 {
        match self {
            Self::Double(values) => values[[row, column]],
            Self::Single(values) => values[[row, column]].into(),
        }
    }

    /// The values of one row.
    #[inline]
    pub fn row(&self, row: usize) -> CowArray<'_, f64, Ix1> {
        match self {
            Self::Double(values) => values.row(row).into(),
            Self::Single(values) => values.row(row).mapv(f64::from).into(),
        }
    }

    /// The values of each row in turn.
    pub fn rows(&self) -> impl Iterator<Item = CowArray<'_, f64, Ix1>> {
        (0..self.nrows()).map(|row| self.row(row))
    }

    /// The values of one column.
    pub fn column(&self, column: usize) -> CowArray<'_, f64, Ix1> {
        match self {
            Self::Double(values) => values.column(column).into(),
            Self::Single(values) => values.column(column).mapv(f64::from).into(),
        }
    }

    /// All the values at once. A copy of singles takes twice their memory.
    pub fn to_doubles(&self) -> CowArray<'_, f64, Ix2> {
        match self {
            Self::Double(values) => values.view().into(),
            Self::Single(values) => values.mapv(f64::from).into(),
        }
    }

    /// The values for editing. Singles become doubles first.
    pub fn doubles_mut(&mut self) -> &mut Array2<f64> {
        match self {
            Self::Double(values) => values,
            Self::Single(values) => {
                *self = Self::Double(values.mapv(f64::from));
                self.doubles_mut()
            }
        }
    }

    /// A copy of the given rows, in the same precision.
    #[must_use]
    pub fn select(&self, rows: &[usize]) -> Self {
        match self {
            Self::Double(values) => Self::Double(values.select(Axis(0), rows)),
            Self::Single(values) => Self::Single(values.select(Axis(0), rows)),
        }
    }

    /// Whether any value is infinite.
    pub fn has_infinity(&self) -> bool {
        // Without an early exit, the loop is vectorised.
        match self {
            Self::Double(values) => values.fold(false, |any, value| any | value.is_infinite()),
            Self::Single(values) => values.fold(false, |any, value| any | value.is_infinite()),
        }
    }

    /// The number of missing values in each column.
    pub(crate) fn missing_counts(&self) -> Vec<usize> {
        match self {
            Self::Double(values) => count_by_column(values, f64::is_nan),
            Self::Single(values) => count_by_column(values, f32::is_nan),
        }
    }
}

fn count_by_column<T: Copy>(values: &Array2<T>, is_counted: impl Fn(T) -> bool) -> Vec<usize> {
    let mut counts = vec![0; values.ncols()];
    for row in values.outer_iter() {
        Zip::from(&mut counts[..])
            .and(row)
            .for_each(|count, &value| *count += usize::from(is_counted(value)));
    }
    counts
}

impl Default for Values {
    fn default() -> Self {
        Self::Double(Array2::default((0, 0)))
    }
}

impl From<Array2<f64>> for Values {
    fn from(values: Array2<f64>) -> Self {
        Self::Double(values)
    }
}

impl From<Array2<f32>> for Values {
    fn from(values: Array2<f32>) -> Self {
        Self::Single(values)
    }
}

impl PartialEq for Values {
    fn eq(&self, other: &Self) -> bool {
        self.dim() == other.dim() && self.rows().eq(other.rows())
    }
}

impl PartialEq<Array2<f64>> for Values {
    fn eq(&self, other: &Array2<f64>) -> bool {
        self.dim() == other.dim() && self.rows().eq(other.rows())
    }
}

impl Inputs for Values {
    fn row_count(&self) -> usize {
        self.nrows()
    }

    fn width(&self) -> usize {
        self.ncols()
    }

    fn read_row(&self, row: usize, out: &mut [f32]) {
        match self {
            Self::Double(values) => values.read_row(row, out),
            Self::Single(values) => values.read_row(row, out),
        }
    }

    fn read_row_f64(&self, row: usize, out: &mut [f64]) {
        match self {
            Self::Double(values) => values.read_row_f64(row, out),
            Self::Single(values) => values.read_row_f64(row, out),
        }
    }
}
