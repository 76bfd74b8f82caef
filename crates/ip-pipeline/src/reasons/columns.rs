//! The contributions of a table's columns.
//!
//! Each row is walked to from a few representatives of the background. Those give each column a
//! bias that is the same for every row. True Shapley values average 0 over the background itself, so
//! the bias is measured there and taken off. What error remains comes from interactions, so a model
//! with more of those gets more walks.

use ndarray::{Array2, Array3, ArrayView2, Axis};

use super::mixtures::predict_scaled;
use super::screening::strengths;
use super::table_walks::TableWalks;
use crate::background::{Background, read_rows};
use crate::batch::Batch;
use crate::error::Error;
use crate::pipeline::Pipeline;
use crate::schema::Column;

/// The name of the part that holds the weakest columns of a very wide table.
const OTHER_COLUMNS: &str = "(other columns)";

/// It ends the name of a text column that is also read as categories.
const AS_WORDS: &str = " (words)";

/// A table with more columns has this many parts.
const MOST_PARTS: usize = 256;

/// The numbers of walks that are tried, as far as they have at most this many steps in all.
const WALKS: [usize; 8] = [4, 6, 8, 12, 16, 24, 32, 64];
const MOST_STEPS: usize = 1024;

/// They are tried on this many rows of the background.
const TRIAL_ROWS: usize = 24;

/// The squared error that is allowed, as a share of the squared contributions. It is that of a
/// correlation of 0.99. Walks through few columns are cheap, so those are held to 0.998.
const TOLERANCE: f64 = 0.02;
const FEW_COLUMNS: usize = 12;
const TOLERANCE_OF_FEW_COLUMNS: f64 = 0.004;

#[derive(Debug)]
pub(super) struct ColumnReasons<'a> {
    columns: &'a [Column],
    text_columns: &'a [String],
    walks: TableWalks<'a>,
    /// By class and part.
    biases: Array2<f64>,
}

impl<'a> ColumnReasons<'a> {
    pub fn new(pipeline: &'a Pipeline) -> Result<Self, Error> {
        let columns = pipeline.description.schema.columns();
        let empty_row = Background::empty_row(columns.len());
        let background = pipeline.background.as_ref().unwrap_or(&empty_row);
        let walks = enough_walks(pipeline, background, &parts(pipeline, background)?)?;
        let credits = walks.credits_of_every_class(background.0.view())?;
        Ok(Self {
            columns,
            text_columns: pipeline.description.schema.text_columns(),
            walks,
            biases: credits.mean_axis(Axis(0)).expect("a background has rows"),
        })
    }

    /// The name of each part.
    pub fn names(&self) -> Vec<String> {
        let name = |part: &Vec<usize>| match part[..] {
            [column] => self.name_of(column),
            _ => OTHER_COLUMNS.into(),
        };
        self.walks.parts().iter().map(name).collect()
    }

    fn name_of(&self, column: usize) -> String {
        let Some(text_column) = column.checked_sub(self.columns.len()) else {
            return self.columns[column].name.clone();
        };
        let name = &self.text_columns[text_column];
        if self.columns.iter().any(|column| column.name == *name) {
            format!("{name}{AS_WORDS}")
        } else {
            name.clone()
        }
    }

    /// The background's mean log-odds of a class.
    pub fn base(&self, class: usize) -> f64 {
        self.walks.mean_start(class) + self.biases.row(class).sum()
    }

    /// By row, by each of that row's `classes`, and by part.
    pub fn contributions(
        &self,
        batch: &Batch,
        classes: ArrayView2<usize>,
    ) -> Result<Array3<f64>, Error> {
        let rows = read_rows(batch.columns(), &Vec::from_iter(0..batch.rows()));
        let mut credits = self.walks.credits(rows.view(), batch.texts(), classes)?;
        for (mut credits, &class) in credits.rows_mut().into_iter().zip(classes) {
            credits -= &self.biases.row(class);
        }
        Ok(credits)
    }
}

/// The columns of each part. The text columns come last.
fn parts(pipeline: &Pipeline, background: &Background) -> Result<Vec<Vec<usize>>, Error> {
    let mut columns = Vec::from_iter(0..background.0.ncols());
    let mut others = None;
    if columns.len() > MOST_PARTS {
        let strengths = strengths(pipeline, background)?;
        columns.sort_by(|&first, &second| strengths[second].total_cmp(&strengths[first]));
        others = Some(columns.split_off(MOST_PARTS - 1));
    }
    let single = columns.into_iter().map(|column| vec![column]);
    let text_columns = 0..pipeline.description.schema.text_columns().len();
    let texts = text_columns.map(|column| vec![background.0.ncols() + column]);
    Ok(single.chain(others).chain(texts).collect())
}

/// The fewest walks that agree with the most.
fn enough_walks<'a>(
    pipeline: &'a Pipeline,
    background: &Background,
    parts: &[Vec<usize>],
) -> Result<TableWalks<'a>, Error> {
    let walks_of = |count| {
        TableWalks::new(
            pipeline,
            parts.into(),
            background.representatives(count / 2),
        )
    };
    let affordable = WALKS.partition_point(|count| count * parts.len() <= MOST_STEPS);
    let (&most, fewer) = WALKS[..affordable.max(1)].split_last().expect("one count");
    let thorough = walks_of(most)?;
    // A single row has no spread to judge by.
    if fewer.is_empty() || background.0.nrows() == 1 {
        return Ok(thorough);
    }

    let rows = background.sample(TRIAL_ROWS);
    let predicted = predict_scaled(pipeline, &rows)?;
    let trial = |walks: &TableWalks| -> Result<Array2<f64>, Error> {
        let credits = walks.credits_of_every_class(rows.view())?;
        let unbiased = &credits - &credits.mean_axis(Axis(0)).expect("some rows");
        let of_top_class = |(row, part)| unbiased[[row, predicted.top_class(row), part]];
        Ok(Array2::from_shape_fn(
            (rows.nrows(), parts.len()),
            of_top_class,
        ))
    };
    let expected = trial(&thorough)?;
    let tolerance = if parts.len() <= FEW_COLUMNS {
        TOLERANCE_OF_FEW_COLUMNS
    } else {
        TOLERANCE
    };
    for &count in fewer {
        let walks = walks_of(count)?;
        if (trial(&walks)? - &expected).pow2().sum() <= tolerance * expected.pow2().sum() {
            return Ok(walks);
        }
    }
    Ok(thorough)
}
