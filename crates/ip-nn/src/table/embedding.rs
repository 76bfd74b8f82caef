//! The embeddings in training.
//!
//! The table that cells look up is made anew at each step from what is learnt. For a column of
//! numbers, that is a multiple of the value and the rise of each piece, so that a row teaches every
//! piece between itself and the median. A gate on each column lets the useless ones fade.

use ip_prob::simd::LaneMatrix;
use ndarray::{Array2, ArrayView2, aview1};
use rand::RngExt;

use super::coder::{ColumnCoder, TableCoder};
use super::lookup::{Lookup, Lookups};
use super::parameter::{Moments, Step};
use super::settings::TableSettings;
use crate::schedule::Rng;

/// Up to this many slots, categories start apart from each other. Beyond it they start at 0, so that
/// a rare one adds no noise.
const MOST_SCATTERED_SLOTS: usize = 16;

/// Embeddings are as wide as they can be, while a row's come to no more than this many values.
const MOST_VALUES: usize = 256;

/// A column of categories has a value for each, up to this many, in as many look-ups as that takes.
const MOST_CATEGORY_VALUES: usize = 8;

/// A piece rises by this times what is learnt for it, and so learns more slowly than the rest.
const RISE: f32 = 0.5;

/// Gates learn this many times as fast as the rest.
const GATE_SPEED: f32 = 3.0;

/// A standardised number is softly clipped at this.
const CLIP: f32 = 3.0;

/// What is learnt, or its gradient.
#[derive(Debug, Clone)]
pub(super) struct Learnt {
    /// One row a slot: a category's embedding, or the rise of a piece. The median knot has no rise,
    /// and its row holds the multiple of the value instead.
    pub rows: Vec<f32>,
    /// One a look-up.
    pub gates: Vec<f32>,
}

#[derive(Debug, Clone)]
pub(super) struct Embedding {
    /// The table as it stands.
    pub lookups: Lookups,
    /// For each look-up, the clipped value at each knot. Categories have none.
    knot_values: Vec<Vec<f32>>,
    learnt: Learnt,
    row_moments: Moments,
    gate_moments: Moments,
    /// The table before the gates.
    ungated: Vec<f32>,
    /// Its rows end with one more, like the table's.
    pub gradient: Learnt,
    settings: TableSettings,
}

impl Embedding {
    /// Embeddings of the given columns of `coder`.
    pub fn new(
        coder: &TableCoder,
        columns: &[usize],
        settings: TableSettings,
        rng: &mut Rng,
    ) -> Self {
        let fits = |width: &usize| width * columns.len() <= MOST_VALUES;
        let width = [4, 2].into_iter().find(fits).unwrap_or(1);
        let mut lookups = Vec::new();
        let mut knot_values = Vec::new();
        let mut rows = Vec::new();
        for &column in columns {
            let coder = &coder.columns()[column];
            let slots = coder.slots();
            let (values, repeats) = match coder {
                ColumnCoder::Knots(knots) => (knots.iter().copied().map(soft_clip).collect(), 1),
                ColumnCoder::Slots(_) => {
                    let values = (slots - 2).clamp(1, MOST_CATEGORY_VALUES);
                    (Vec::new(), values.div_ceil(width))
                }
            };
            for _ in 0..repeats {
                let first_slot = rows.len() / width;
                lookups.push(Lookup {
                    column,
                    first_slot,
                    slots,
                });
                rows.extend(first_rows(coder, width, rng));
                knot_values.push(values.clone());
            }
        }
        let learnt = Learnt {
            gates: vec![1.0; lookups.len()],
            rows,
        };
        let table = Array2::zeros((learnt.rows.len() / width + 1, width));
        let mut embedding = Self {
            gradient: Learnt {
                rows: vec![0.0; table.len()],
                gates: vec![0.0; lookups.len()],
            },
            ungated: vec![0.0; learnt.rows.len()],
            lookups: Lookups { lookups, table },
            knot_values,
            row_moments: Moments::of(&learnt.rows),
            gate_moments: Moments::of(&learnt.gates),
            learnt,
            settings,
        };
        embedding.tabulate();
        embedding
    }

    fn width(&self) -> usize {
        self.lookups.table.ncols()
    }

    /// The places of a look-up's values among those of all rows.
    fn span(&self, lookup: &Lookup) -> std::ops::Range<usize> {
        lookup.first_slot * self.width()..(lookup.first_slot + lookup.slots) * self.width()
    }

    fn tabulate(&mut self) {
        let width = self.width();
        for (index, lookup) in self.lookups.lookups.iter().enumerate() {
            let span = self.span(lookup);
            let ungated = &mut self.ungated[span.clone()];
            ungated.copy_from_slice(&self.learnt.rows[span.clone()]);
            sum_rises(ungated, &self.knot_values[index], width);
            let table = &mut self.lookups.table.as_slice_mut().expect("standard layout")[span];
            for (value, ungated) in table.iter_mut().zip(&*ungated) {
                *value = self.learnt.gates[index] * ungated;
            }
        }
    }

    #[cfg(test)]
    pub fn change(&mut self, change: impl FnOnce(&mut Learnt)) {
        change(&mut self.learnt);
        self.tabulate();
    }

    /// Works out the gradient of what is learnt, given that of the embeddings of `codes`.
    pub fn find_gradient(&mut self, codes: ArrayView2<f32>, of_embeddings: &LaneMatrix) {
        let width = self.width();
        self.gradient.rows.fill(0.0);
        self.lookups
            .add_gradient(codes, of_embeddings, &mut self.gradient.rows);
        for (index, lookup) in self.lookups.lookups.iter().enumerate() {
            let span = self.span(lookup);
            let of_rows = &mut self.gradient.rows[span.clone()];
            self.gradient.gates[index] = aview1(of_rows).dot(&aview1(&self.ungated[span]));
            for value in of_rows.iter_mut() {
                *value *= self.learnt.gates[index];
            }
            spread_over_rises(of_rows, &self.knot_values[index], width);
        }
    }

    /// Takes a step, given the gradient of the embeddings of `codes`.
    pub fn update(&mut self, step: Step, codes: ArrayView2<f32>, gradient: &LaneMatrix) {
        self.find_gradient(codes, gradient);
        self.row_moments.step(
            step,
            self.settings.embedding_decay,
            &mut self.learnt.rows,
            &self.gradient.rows,
        );
        let gate_step = step.faster(GATE_SPEED);
        self.gate_moments
            .step(gate_step, 0.0, &mut self.learnt.gates, &self.gradient.gates);
        let shrinkage = self.settings.gate_penalty * gate_step.learning_rate;
        for gate in &mut self.learnt.gates {
            *gate = (gate.abs() - shrinkage).max(0.0).copysign(*gate);
        }
        self.tabulate();
    }

    /// The table of the running means.
    pub fn average(&self) -> Lookups {
        let mut lookups = self.lookups.clone();
        let table = lookups.table.as_slice_mut().expect("standard layout");
        for (index, lookup) in self.lookups.lookups.iter().enumerate() {
            let span = self.span(lookup);
            let rows = &mut table[span.clone()];
            rows.copy_from_slice(&self.row_moments.average[span]);
            sum_rises(rows, &self.knot_values[index], self.width());
            for value in rows {
                *value *= self.gate_moments.average[index];
            }
        }
        lookups
    }
}

/// What a look-up starts from. A broken line starts straight.
fn first_rows(coder: &ColumnCoder, width: usize, rng: &mut Rng) -> Vec<f32> {
    let slots = coder.slots();
    let mut rows = vec![0.0; slots * width];
    let scattered = match coder {
        ColumnCoder::Knots(knots) if width == 1 => {
            rows[knots.len() / 2] = 1.0;
            0..0
        }
        ColumnCoder::Knots(knots) => knots.len() / 2..knots.len() / 2 + 1,
        ColumnCoder::Slots(_) if slots <= MOST_SCATTERED_SLOTS => 1..slots - 1,
        ColumnCoder::Slots(_) => 0..0,
    };
    rows[scattered.start * width..scattered.end * width].fill_with(|| rng.random_range(-1.0..1.0));
    rows
}

fn soft_clip(value: f32) -> f32 {
    value / (value / CLIP).hypot(1.0)
}

/// Turns a column's learnt rows into its embedding at each knot. The row of a missing value, and the
/// rows of a column without knots, stay as they are.
fn sum_rises(rows: &mut [f32], knot_values: &[f32], width: usize) {
    let median = knot_values.len() / 2;
    for place in (0..width).filter(|_| !knot_values.is_empty()) {
        let multiple = std::mem::replace(&mut rows[median * width + place], 0.0);
        let mut walk = |knots: &mut dyn Iterator<Item = usize>| {
            let mut height = 0.0;
            for knot in knots {
                let value = &mut rows[knot * width + place];
                height += RISE * *value;
                *value = height + multiple * knot_values[knot];
            }
        };
        walk(&mut (median..knot_values.len()));
        walk(&mut (0..median).rev());
    }
}

/// The transpose of [`sum_rises`], which takes a gradient back through it.
fn spread_over_rises(rows: &mut [f32], knot_values: &[f32], width: usize) {
    let median = knot_values.len() / 2;
    for place in (0..width).filter(|_| !knot_values.is_empty()) {
        let mut of_multiple = rows[median * width + place] * knot_values[median];
        let mut walk = |knots: &mut dyn Iterator<Item = usize>| {
            let mut beyond = 0.0;
            for knot in knots {
                let value = &mut rows[knot * width + place];
                of_multiple += *value * knot_values[knot];
                beyond += *value;
                *value = RISE * beyond;
            }
        };
        walk(&mut (median + 1..knot_values.len()).rev());
        walk(&mut (0..median));
        rows[median * width + place] = of_multiple;
    }
}
