//! Rows whose cells come partly from a row that is being explained, and partly from a reference.

use ip_prob::{Inputs, narrow};
use ip_text::Terms;
use ndarray::{ArrayView2, Zip};

use super::outputs::Outputs;
use crate::error::Error;
use crate::pipeline::Pipeline;
use crate::schema::Column;

/// A place on a walk.
#[derive(Debug, Clone, Copy)]
pub(super) struct Stop {
    pub row: usize,
    pub walk: usize,
    /// The columns whose turn is this or earlier have the row's values.
    pub turn: u32,
}

/// The row at each of some stops. They are put together as they are read.
#[derive(Clone, Copy)]
pub(super) struct Mixtures<'a> {
    pub rows: ArrayView2<'a, f64>,
    /// The reference that each walk starts from.
    pub starts: ArrayView2<'a, f64>,
    /// For each walk, the turn of each column.
    pub turns: ArrayView2<'a, u32>,
    pub stops: &'a [Stop],
}

impl Mixtures<'_> {
    fn read<T>(&self, place: usize, out: &mut [T], convert: impl Fn(f64) -> T) {
        let stop = self.stops[place];
        Zip::from(out)
            .and(self.rows.row(stop.row))
            .and(self.starts.row(stop.walk))
            .and(self.turns.row(stop.walk))
            .for_each(|out, &own, &start, &turn| {
                *out = convert(if turn <= stop.turn { own } else { start });
            });
    }
}

impl Inputs for Mixtures<'_> {
    fn row_count(&self) -> usize {
        self.stops.len()
    }

    fn width(&self) -> usize {
        self.rows.ncols()
    }

    fn read_row(&self, row: usize, out: &mut [f32]) {
        self.read(row, out, narrow);
    }

    fn read_row_f64(&self, row: usize, out: &mut [f64]) {
        self.read(row, out, std::convert::identity);
    }
}

/// Scaled rows, with the knowledge of which columns hold categories.
#[derive(Clone, Copy)]
struct Typed<'a> {
    rows: &'a dyn Inputs,
    columns: &'a [Column],
}

impl Inputs for Typed<'_> {
    fn row_count(&self) -> usize {
        self.rows.row_count()
    }

    fn width(&self) -> usize {
        self.rows.width()
    }

    fn categories(&self, column: usize) -> Option<usize> {
        self.columns[column].category_count()
    }

    fn read_row(&self, row: usize, out: &mut [f32]) {
        self.rows.read_row(row, out);
    }

    fn read_row_f64(&self, row: usize, out: &mut [f64]) {
        self.rows.read_row_f64(row, out);
    }
}

/// The whole model's prediction of rows that its schema has already scaled, with every text empty.
pub(super) fn predict_scaled(pipeline: &Pipeline, rows: &dyn Inputs) -> Result<Outputs, Error> {
    let text_columns = pipeline.description.schema.text_columns().len();
    predict_with_texts(pipeline, rows, Terms::blank(rows.row_count(), text_columns))
}

/// The same with these texts.
pub(super) fn predict_with_texts(
    pipeline: &Pipeline,
    rows: &dyn Inputs,
    texts: Terms,
) -> Result<Outputs, Error> {
    let schema = &pipeline.description.schema;
    let batch = schema.batch_of_scaled(Typed {
        rows,
        columns: schema.columns(),
    });
    Outputs::of(pipeline, &batch.with_texts(texts))
}
