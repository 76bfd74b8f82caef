//! An array as a table, with one row for each step along its first axis.

use std::collections::HashMap;
use std::ops::Range;

use super::Array;
use super::element::Element;
use crate::NamedLabels;
use crate::read::columns::{Heading, Selection};
use crate::read::grid::{Grid, Rows, Text, text_cell};
use crate::read::text::MOST_VALUES;
use crate::read::{Problem, labels};

const BATCH_VALUES: usize = 1 << 17;

pub(in crate::read) struct ArrayLabels {
    element: Element,
    bytes: Vec<u8>,
}

impl ArrayLabels {
    pub(super) fn read(mut array: Array) -> Result<Self, Problem> {
        if array.width() > 1 {
            return Err(format!(
                "labels must be one value a sample, not one-hot, but have the shape {:?}",
                array.shape
            ));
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

    pub(super) fn classes(&self, strict: bool) -> Result<NamedLabels, Problem> {
        let mut grid = Grid {
            lines: (1..=self.rows() as u64).collect(),
            unit: "sample",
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
        let index = *known.entry(value).or_insert_with(|| {
            grid.texts.push(Text {
                feature: None,
                text: element.text(value),
            });
            grid.texts.len() - 1
        });
        grid.labels.push(index);
    }
}

pub(super) struct ArrayRows<'a> {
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
        heading
            .names
            .extend(labels.as_ref().map(|_| "label".into()));
        Self {
            array,
            labels,
            heading,
            done: 0,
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
                .extend(selection.features.iter().map(|&(place, _)| row[place]));
        }
        for (place, cell) in grid.cells[first..]
            .iter_mut()
            .enumerate()
            .filter(|(_, cell)| cell.is_infinite())
        {
            grid.texts.push(Text {
                feature: Some(place % selection.features.len()),
                text: cell.to_string(),
            });
            *cell = text_cell(grid.texts.len() - 1);
        }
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

    fn read(&mut self, selection: &Selection, whole: bool) -> Result<(Grid, bool), Problem> {
        if whole && self.array.shape[0] * selection.features.len() > MOST_VALUES {
            return Err(format!(
                "the array has the shape {:?}, but a table may have {MOST_VALUES} values",
                self.array.shape
            ));
        }
        let mut grid = Grid {
            unit: "row",
            ..Grid::default()
        };
        loop {
            self.add_batch(selection, &mut grid)?;
            if self.done == self.array.shape[0] {
                return self.array.check_end().map(|()| (grid, true));
            }
            if !whole {
                return Ok((grid, false));
            }
        }
    }
}
