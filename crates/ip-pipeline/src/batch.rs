//! The features of some rows, in the forms that members take.

use std::sync::Arc;

use ip_prob::{Chain, Grouped, Inputs, Selection};
use ip_text::Terms;
use ndarray::Array2;
use rayon::prelude::*;

/// Vectors are worked out once, and not at every reading, up to this many values.
const MOST_HELD_VALUES: usize = 64_000_000;

/// The features of some rows. For images, columns and vectors are the same pixels or encoded features.
pub struct Batch<'a> {
    columns: Box<dyn Inputs + 'a>,
    vectors: Box<dyn Inputs + 'a>,
    texts: Terms,
    /// Whether reading a vector computes it.
    is_lazy: bool,
}

impl<'a> Batch<'a> {
    /// One value a column: a scaled number, the index of a category, or NaN if it is missing.
    /// [`Inputs::categories`] tells which columns hold categories.
    pub fn columns(&self) -> &dyn Inputs {
        &*self.columns
    }

    /// Finite numbers for a network: categories are one-hot, and gaps are filled and flagged.
    pub fn vectors(&self) -> &dyn Inputs {
        &*self.vectors
    }

    /// The sparse terms of the text columns, which are in neither of the other forms.
    pub fn texts(&self) -> &Terms {
        &self.texts
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.columns.row_count()
    }

    /// Some of its rows, without a copy.
    pub fn select<'s>(&'s self, rows: &'s [usize]) -> Batch<'s> {
        Batch {
            columns: Box::new(Selection {
                inputs: self.columns(),
                rows,
            }),
            vectors: Box::new(Selection {
                inputs: self.vectors(),
                rows,
            }),
            texts: self.texts.select(rows),
            is_lazy: self.is_lazy,
        }
    }

    /// Rows that are the same as columns and as vectors.
    pub(crate) fn of(inputs: impl Inputs + Send + 'a) -> Self {
        let shared = Arc::new(inputs);
        Self {
            texts: Terms::blank(shared.row_count(), 0),
            columns: Box::new(Arc::clone(&shared)),
            vectors: Box::new(shared),
            is_lazy: false,
        }
    }

    /// A table's rows, which are computed as they are read.
    pub(crate) fn of_table(columns: impl Inputs + 'a, vectors: impl Inputs + 'a) -> Self {
        Self {
            texts: Terms::blank(columns.row_count(), 0),
            columns: Box::new(columns),
            vectors: Box::new(vectors),
            is_lazy: true,
        }
    }

    pub(crate) fn is_lazy(&self) -> bool {
        self.is_lazy
    }

    /// Computes the vectors once, for every network and epoch that will read them.
    pub(crate) fn held(self) -> Self {
        let rows = self.rows();
        let width = self.vectors.width();
        if !self.is_lazy || !(1..=MOST_HELD_VALUES).contains(&rows.saturating_mul(width)) {
            return self;
        }
        let mut values = vec![0.0f32; rows * width];
        let vectors = self.vectors();
        values
            .par_chunks_mut(width)
            .enumerate()
            .for_each(|(row, out)| vectors.read_row(row, out));
        let values = Array2::from_shape_vec((rows, width), values).expect("whole rows");
        Self {
            vectors: Box::new(values),
            is_lazy: false,
            ..self
        }
    }

    /// Its rows, and then those of `later`.
    pub(crate) fn followed_by(self, later: Self) -> Self {
        Self {
            columns: Box::new(Chain {
                first: self.columns,
                second: later.columns,
            }),
            vectors: Box::new(Chain {
                first: self.vectors,
                second: later.vectors,
            }),
            texts: self.texts.followed_by(later.texts),
            is_lazy: self.is_lazy,
        }
    }

    /// The same rows with these texts.
    pub(crate) fn with_texts(self, texts: Terms) -> Self {
        Self { texts, ..self }
    }

    /// Tells networks the group of each row.
    pub(crate) fn with_groups(self, groups: &'a [u32]) -> Self {
        Self {
            vectors: Box::new(Grouped {
                inputs: self.vectors,
                groups,
            }),
            ..self
        }
    }
}
