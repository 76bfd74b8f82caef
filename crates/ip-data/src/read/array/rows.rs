//! An array as a table, with one row for each step along its first axis.

use std::collections::HashMap;
use std::ops::Range;

use super::element::{Class, Element};
use super::stream::Array;
use crate::dataset::NamedLabels;
use crate::infer::grid::{BATCH_VALUES, Grid, MOST_VALUES};
use crate::infer::heading::Heading;
use crate::infer::labels;
use crate::infer::selection::Selection;
use crate::message::place::RecordKind;
use crate::message::problem::Problem;
use crate::read::source::{Batch, Rows};

pub(crate) struct ArrayLabels {
    element: Element,
    bytes: Vec<u8>,
}

impl ArrayLabels {
    pub(crate) fn read(mut array: Array) -> Result<Self, Problem> {
        if array.width() > 1 {
            return Err(format!(
                "labels must be one value a sample, not one-hot, but have the shape {:?}",
                array.shape
            )
            .into());
        }
        Ok(Self {
            element: array.element,
            bytes: array.take_all()?,
        })
    }

    pub fn rows(&self) -> usize {
        self.bytes.len() / self.element.size
    }

    fn add_to(&self, grid: &mut Grid, rows: Range<usize>) {
        let size = self.element.size;
        add_labels(
            grid,
            self.element,
            self.bytes[rows.start * size..rows.end * size].chunks(size),
        );
    }

    pub(crate) fn classes(&self, strict: bool) -> Result<NamedLabels, Problem> {
        let mut grid = Grid {
            lines: (1..=self.rows() as u64).collect(),
            record_kind: RecordKind::Sample,
            ..Grid::default()
        };
        self.add_to(&mut grid, 0..self.rows());
        let selection = Selection {
            names: vec!["label".into()],
            label: Some(0),
            ..Selection::default()
        };
        Ok(labels::classes(&grid, &selection, strict)?.expect("a label was selected"))
    }
}

fn add_labels<'a>(grid: &mut Grid, element: Element, values: impl Iterator<Item = &'a [u8]>) {
    let mut known = HashMap::new();
    for value in values {
        let index = *known
            .entry(value)
            .or_insert_with(|| grid.add_text(None, element.text(value)));
        grid.labels.push(index);
    }
}

pub(crate) struct ArrayRows<'a> {
    array: Array<'a>,
    labels: Option<ArrayLabels>,
    heading: Heading,
    done: usize,
}

impl<'a> ArrayRows<'a> {
    pub fn new(array: Array<'a>, labels: Option<ArrayLabels>) -> Self {
        let mut heading = Heading {
            own_labels: labels.is_some(),
            ..Heading::without_names(array.width())
        };
        // Only a first column is recognised without a name, and a double may round it.
        if array.element.class != Class::Float && array.element.size == size_of::<u64>() {
            heading.codes.push(0);
        }
        if labels.is_some() {
            heading.names.push("label".into());
        }
        Self {
            array,
            labels,
            heading,
            done: 0,
        }
    }

    /// `bytes` are the values of these rows.
    fn copy_texts(&self, selection: &Selection, bytes: &[u8], rows: Range<usize>, grid: &mut Grid) {
        let width = self.array.width();
        let copies = grid.copies_mut(selection.copies.len());
        for (texts, copy) in copies.iter_mut().zip(&selection.copies) {
            for row in rows.clone() {
                let (element, values, index) = match &self.labels {
                    Some(labels) if copy.place == width => (labels.element, &labels.bytes[..], row),
                    _ => (
                        self.array.element,
                        bytes,
                        (row - rows.start) * width + copy.place,
                    ),
                };
                texts.push(&element.text(&values[index * element.size..][..element.size]));
            }
        }
    }

    fn add_batch(&mut self, selection: &Selection, grid: &mut Grid) -> Result<(), Problem> {
        let element = self.array.element;
        let width = self.array.width();
        let rows = self.done..self.array.shape[0].min(self.done + BATCH_VALUES.div_ceil(width));
        let bytes = self.array.take_rows(rows.len())?;
        let mut numbers = Vec::new();
        element.push_numbers(&bytes, &mut numbers);
        let first = grid.cells.len();
        for row in numbers.chunks(width) {
            grid.cells
                .extend(selection.features.iter().map(|feature| row[feature.place]));
        }
        if numbers.iter().any(|number| number.is_infinite()) {
            for index in first..grid.cells.len() {
                let feature = index % selection.features.len();
                grid.cells[index] = grid.number_cell(feature, grid.cells[index]);
            }
        }
        grid.narrow();
        self.copy_texts(selection, &bytes, rows.clone(), grid);
        match (&self.labels, selection.label) {
            (Some(labels), _) => labels.add_to(grid, rows.clone()),
            (None, Some(place)) => add_labels(
                grid,
                element,
                bytes.chunks(element.size).skip(place).step_by(width),
            ),
            (None, None) => {}
        }
        grid.lines.extend(rows.start as u64 + 1..=rows.end as u64);
        self.done = rows.end;
        Ok(())
    }
}

impl Rows for ArrayRows<'_> {
    fn heading(&self) -> &Heading {
        &self.heading
    }

    fn read(&mut self, selection: &Selection, whole: bool) -> Result<Batch, Problem> {
        if whole && self.array.shape[0] * selection.features.len() > MOST_VALUES {
            return Err(format!(
                "the array has the shape {:?}, but a table may have {MOST_VALUES} values",
                self.array.shape
            )
            .into());
        }
        let mut grid = if self.array.element.fits_single() {
            Grid::for_singles(selection)
        } else {
            Grid::default()
        };
        loop {
            self.add_batch(selection, &mut grid)?;
            let is_last = self.done == self.array.shape[0];
            if is_last {
                self.array.check_end()?;
            }
            if is_last || !whole {
                return Ok(Batch { grid, is_last });
            }
        }
    }
}
