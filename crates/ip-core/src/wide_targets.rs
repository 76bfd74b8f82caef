//! How wide targets are stored: as the kernel reads them, a few rows side by side.

use std::ops::Range;

use ndarray::{Array2, ArrayView2};

use crate::limits::ROWS_AT_ONCE;

/// One vector a row of a memory, such as an image. Zeros cost the kernel almost nothing.
#[derive(Debug, Clone, PartialEq)]
pub struct WideTargets {
    rows: usize,
    width: usize,
    groups: Vec<Group>,
}

/// One column of a group of neighbouring rows.
#[derive(Debug, Clone, Copy, PartialEq, Default)]
pub(crate) struct GroupColumn {
    pub values: [f32; ROWS_AT_ONCE],
    pub index: u32,
}

/// The columns in which a group of rows is not all 0, in order.
type Group = Vec<GroupColumn>;

fn pack(dense: &[[f32; ROWS_AT_ONCE]]) -> Group {
    let mut columns = vec![GroupColumn::default(); dense.len()];
    let mut count = 0;
    for (&values, index) in dense.iter().zip(0..) {
        // Written always and kept sometimes: a branch here would be a coin toss.
        columns[count] = GroupColumn { values, index };
        count += usize::from(values.iter().fold(0, |bits, value| bits | value.to_bits()) != 0);
    }
    columns[..count].to_vec()
}

impl WideTargets {
    pub(crate) fn new(values: ArrayView2<f32>) -> Self {
        let (rows, width) = values.dim();
        let group = |rows: ArrayView2<f32>| {
            let mut dense = vec![[0.0; ROWS_AT_ONCE]; width];
            for (place, row) in rows.outer_iter().enumerate() {
                ndarray::Zip::from(&mut dense[..])
                    .and(row)
                    .for_each(|column, &value| column[place] = value);
            }
            pack(&dense)
        };
        Self {
            rows,
            width,
            groups: values
                .axis_chunks_iter(ndarray::Axis(0), ROWS_AT_ONCE)
                .map(group)
                .collect(),
        }
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.rows
    }

    /// The number of values in a row.
    pub fn width(&self) -> usize {
        self.width
    }

    /// The values of the given rows.
    ///
    /// # Panics
    /// If a row is out of range.
    pub fn select(&self, rows: &[usize]) -> Array2<f32> {
        let mut values = Array2::zeros((rows.len(), self.width));
        for (mut out, &row) in values.outer_iter_mut().zip(rows) {
            assert!(row < self.rows, "row {row} of {}", self.rows);
            self.row(row).for_each(|(index, value)| out[index] = value);
        }
        values
    }

    /// A row's values that may not be 0, with their columns.
    fn row(&self, row: usize) -> impl Iterator<Item = (usize, f32)> {
        let columns = self.groups[row / ROWS_AT_ONCE].iter();
        columns.map(move |column| (column.index as usize, column.values[row % ROWS_AT_ONCE]))
    }

    /// Gives the rows `places` the values of the last rows of `source`. Rows past the end are appended.
    pub(crate) fn copy_rows(&mut self, places: &[usize], source: &Self) {
        let mut from = source.rows - places.len();
        for places in places.chunk_by(|a, b| a / ROWS_AT_ONCE == b / ROWS_AT_ONCE) {
            let group = places[0] / ROWS_AT_ONCE;
            if group == self.groups.len() {
                self.groups.push(Group::new());
            }
            let first = group * ROWS_AT_ONCE;
            if from.is_multiple_of(ROWS_AT_ONCE)
                && places.iter().copied().eq(first..first + ROWS_AT_ONCE)
            {
                self.groups[group].clone_from(&source.groups[from / ROWS_AT_ONCE]);
            } else {
                let mut dense = vec![[0.0; ROWS_AT_ONCE]; self.width];
                self.groups[group]
                    .iter()
                    .for_each(|column| dense[column.index as usize] = column.values);
                for (&place, from) in places.iter().zip(from..) {
                    dense
                        .iter_mut()
                        .for_each(|column| column[place - first] = 0.0);
                    source
                        .row(from)
                        .for_each(|(index, value)| dense[index][place - first] = value);
                }
                self.groups[group] = pack(&dense);
            }
            from += places.len();
        }
        self.rows = places
            .iter()
            .fold(self.rows, |rows, place| rows.max(place + 1));
    }

    /// The columns of a group that lie within `band`.
    #[inline(always)]
    pub(crate) fn columns(&self, group: usize, band: &Range<usize>) -> &[GroupColumn] {
        let columns = &self.groups[group][..];
        if band.len() == self.width {
            return columns;
        }
        let before = |limit| columns.partition_point(|column| (column.index as usize) < limit);
        &columns[before(band.start)..before(band.end)]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rows_copied_to_any_places_read_back_the_same() {
        let values = Array2::from_shape_fn((12, 7), |(row, column)| {
            ((row * 3 + column) % 5 / 3 * row) as f32
        });
        let source = WideTargets::new(values.view());
        let mut memory = WideTargets::new(Array2::zeros((0, 7)).view());
        let mut origins = Vec::new();
        for places in [
            &[0, 1, 2, 3, 4][..],
            &[5, 6, 7, 8, 9, 0, 1],
            &[4, 5, 6, 7],
            &[2, 3, 0, 1],
        ] {
            memory.copy_rows(places, &source);
            origins.resize(memory.rows(), 0);
            places
                .iter()
                .zip(12 - places.len()..)
                .for_each(|(&place, from)| origins[place] = from);
            assert_eq!(
                memory.select(&Vec::from_iter(0..memory.rows())),
                values.select(ndarray::Axis(0), &origins)
            );
        }
    }
}
