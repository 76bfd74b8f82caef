//! Inputs that are made of other inputs, without a copy.

use crate::Inputs;

/// Rows, each with the number of its group.
#[derive(Debug, Clone, Copy)]
pub struct Grouped<'a, T> {
    /// The rows.
    pub inputs: T,
    /// One number a row.
    pub groups: &'a [u32],
}

impl<T: Inputs> Inputs for Grouped<'_, T> {
    fn row_count(&self) -> usize {
        self.inputs.row_count()
    }

    fn width(&self) -> usize {
        self.inputs.width()
    }

    fn categories(&self, column: usize) -> Option<usize> {
        self.inputs.categories(column)
    }

    fn group(&self, row: usize) -> Option<u32> {
        self.groups.get(row).copied()
    }

    fn prefetch(&self, rows: &[usize]) {
        self.inputs.prefetch(rows);
    }

    fn read_row(&self, row: usize, out: &mut [f32]) {
        self.inputs.read_row(row, out);
    }

    fn read_row_f64(&self, row: usize, out: &mut [f64]) {
        self.inputs.read_row_f64(row, out);
    }
}

/// The rows of `first`, and then those of `second`, which has the same columns.
#[derive(Debug, Clone, Copy)]
pub struct Chain<T> {
    /// The earlier rows.
    pub first: T,
    /// The later rows.
    pub second: T,
}

impl<T: Inputs> Chain<T> {
    /// The part that holds a row, and the row's place in it.
    fn locate(&self, row: usize) -> (&T, usize) {
        match row.checked_sub(self.first.row_count()) {
            Some(later) => (&self.second, later),
            None => (&self.first, row),
        }
    }
}

impl<T: Inputs> Inputs for Chain<T> {
    fn row_count(&self) -> usize {
        self.first.row_count() + self.second.row_count()
    }

    fn width(&self) -> usize {
        self.first.width()
    }

    fn categories(&self, column: usize) -> Option<usize> {
        self.first.categories(column)
    }

    fn read_row(&self, row: usize, out: &mut [f32]) {
        let (part, row) = self.locate(row);
        part.read_row(row, out);
    }

    fn read_row_f64(&self, row: usize, out: &mut [f64]) {
        let (part, row) = self.locate(row);
        part.read_row_f64(row, out);
    }
}
