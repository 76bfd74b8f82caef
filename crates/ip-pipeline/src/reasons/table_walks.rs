//! The walks from a few reference rows to each row of a table.
//!
//! Text columns are numbered after the others. A reference's texts are empty.

use ip_text::Terms;
use ndarray::{Array2, Array3, ArrayView2, Axis, s};
use rayon::prelude::*;

use super::mixtures::{Mixtures, Stop, predict_scaled, predict_with_texts};
use super::walks::orders;
use crate::error::Error;
use crate::pipeline::Pipeline;

/// A task predicts about this many stops, or fewer if they have more than this many probabilities.
const TASK_STOPS: usize = 4096;
const TASK_PROBABILITIES: usize = 1 << 18;

#[derive(Debug)]
pub(super) struct TableWalks<'a> {
    pipeline: &'a Pipeline,
    /// The columns of each part.
    parts: Vec<Vec<usize>>,
    /// The reference of each walk, and its log-odds of each class.
    starts: Array2<f64>,
    start_log_odds: Array2<f64>,
    /// For each walk, its parts in order, and the turn of each column.
    orders: Vec<Vec<usize>>,
    turns: Array2<u32>,
}

impl<'a> TableWalks<'a> {
    /// Two walks from each of `references`, in opposite orders.
    pub fn new(
        pipeline: &'a Pipeline,
        parts: Vec<Vec<usize>>,
        references: Array2<f64>,
    ) -> Result<Self, Error> {
        let twice = Vec::from_iter((0..2 * references.nrows()).map(|walk| walk / 2));
        let starts = references.select(Axis(0), &twice);
        let orders = orders(parts.len(), starts.nrows());
        let width = starts.ncols() + pipeline.description.schema.text_columns().len();
        let mut turns = Array2::zeros((starts.nrows(), width));
        for (walk, order) in orders.iter().enumerate() {
            for (&part, turn) in order.iter().zip(0..) {
                for &column in &parts[part] {
                    turns[[walk, column]] = turn;
                }
            }
        }
        Ok(Self {
            pipeline,
            parts,
            start_log_odds: predict_scaled(pipeline, &starts)?.all(),
            starts,
            orders,
            turns,
        })
    }

    /// The columns of each part.
    pub fn parts(&self) -> &[Vec<usize>] {
        &self.parts
    }

    /// The mean log-odds of a class where the walks start.
    pub fn mean_start(&self, class: usize) -> f64 {
        self.start_log_odds.column(class).sum() / self.starts.nrows() as f64
    }

    /// Each part's mean credit: by row, by each of that row's `classes`, and by part.
    pub fn credits(
        &self,
        rows: ArrayView2<f64>,
        texts: &Terms,
        classes: ArrayView2<usize>,
    ) -> Result<Array3<f64>, Error> {
        let task_stops = TASK_STOPS.min(TASK_PROBABILITIES / self.start_log_odds.ncols());
        let task_rows = task_stops.div_ceil(self.orders.len() * self.parts.len().max(1));
        let task_rows = task_rows.max(1);
        let mut credits = Array3::zeros((rows.nrows(), classes.ncols(), self.parts.len()));
        let tasks = Vec::from_iter(credits.axis_chunks_iter_mut(Axis(0), task_rows));
        tasks
            .into_par_iter()
            .enumerate()
            .try_for_each(|(task, mut credits)| {
                let first = task * task_rows;
                let places = first..first + credits.len_of(Axis(0));
                let texts = texts.select(&Vec::from_iter(places.clone()));
                let own = s![places, ..];
                credits.assign(&self.walk(rows.slice(own), &texts, classes.slice(own))?);
                Ok::<_, Error>(())
            })?;
        Ok(credits)
    }

    /// The same by row, class and part, for rows whose texts are empty.
    pub fn credits_of_every_class(&self, rows: ArrayView2<f64>) -> Result<Array3<f64>, Error> {
        let shape = (rows.nrows(), self.start_log_odds.ncols());
        let classes = Array2::from_shape_fn(shape, |(_, class)| class);
        let texts = Terms::blank(rows.nrows(), self.turns.ncols() - rows.ncols());
        self.credits(rows, &texts, classes.view())
    }

    /// The steps of one walk to a row. A part that the row shares with the start needs none.
    fn steps(&self, rows: ArrayView2<f64>, texts: &Terms, row: usize, walk: usize) -> Vec<Stop> {
        let differs = |&column: &usize| match column.checked_sub(rows.ncols()) {
            Some(text_column) => !texts.cell(row, text_column).is_empty(),
            None => rows[[row, column]].to_bits() != self.starts[[walk, column]].to_bits(),
        };
        let turns = self.orders[walk].iter().zip(0..);
        turns
            .filter(|&(&part, _)| self.parts[part].iter().any(differs))
            .map(|(_, turn)| Stop { row, walk, turn })
            .collect()
    }

    /// At each stop, those of its row's texts whose turn has come.
    fn texts_at(&self, stops: &[Stop], texts: &Terms) -> Terms {
        let turns = self.turns.slice(s![.., self.starts.ncols()..]);
        let mut shown = texts.select(&Vec::from_iter(stops.iter().map(|stop| stop.row)));
        for column in 0..texts.columns() {
            for (place, stop) in stops.iter().enumerate() {
                if turns[[stop.walk, column]] > stop.turn {
                    shown.clear(place, column);
                }
            }
        }
        shown
    }

    fn walk(
        &self,
        rows: ArrayView2<f64>,
        texts: &Terms,
        classes: ArrayView2<usize>,
    ) -> Result<Array3<f64>, Error> {
        // Every walk to a row ends there, so the rows come first and are predicted once.
        let arrival = |row| Stop {
            row,
            walk: 0,
            turn: u32::MAX,
        };
        let mut stops = Vec::from_iter((0..rows.nrows()).map(arrival));
        let mut paths = Vec::new();
        for row in 0..rows.nrows() {
            for walk in 0..self.orders.len() {
                let steps = self.steps(rows, texts, row, walk);
                if let Some((_, on_the_way)) = steps.split_last() {
                    let places = (stops.len()..).take(on_the_way.len()).chain([row]);
                    stops.extend(on_the_way);
                    paths.push((steps, places));
                }
            }
        }
        let mixtures = Mixtures {
            rows: rows.view(),
            starts: self.starts.view(),
            turns: self.turns.slice(s![.., ..rows.ncols()]),
            stops: &stops,
        };
        let predicted = predict_with_texts(self.pipeline, &mixtures, self.texts_at(&stops, texts))?;

        let mut credits = Array3::zeros((rows.nrows(), classes.ncols(), self.parts.len()));
        for (steps, places) in paths {
            let Stop { row, walk, .. } = steps[0];
            for (slot, &class) in classes.row(row).iter().enumerate() {
                let mut before = self.start_log_odds[[walk, class]];
                for (step, place) in steps.iter().zip(places.clone()) {
                    let after = predicted.at(place, class);
                    let part = self.orders[walk][step.turn as usize];
                    credits[[row, slot, part]] += after - before;
                    before = after;
                }
            }
        }
        Ok(credits / self.orders.len() as f64)
    }
}
