//! Whether the label, or what other columns say about it, changes with time.
//!
//! The rows are cut into stretches of time. A series moves if the stretches' means differ by more
//! than chance, in a one-way analysis of variance, and by enough to matter.

use std::cmp::Reverse;
use std::collections::HashMap;

use ip_data::{DatePart, DatePartKind, Table};
use ip_nn::Rng;
use ip_prob::Labels;
use rand::SeedableRng;
use rand::seq::SliceRandom;

/// The most rows, classes and other columns that are looked at.
const MOST_ROWS: usize = 20_000;
const MOST_CLASSES: usize = 8;
const MOST_COLUMNS: usize = 64;

/// The fewest stretches, and how many times as many each finer cut has.
const FEWEST_STRETCHES: usize = 4;
const FINER: usize = 4;

/// A stretch has at least this many rows, and is expected to have this many of the class.
const LEAST_STRETCH_ROWS: usize = 5;
const LEAST_CLASS_ROWS: f64 = 2.0;

/// A movement is this many standard deviations from chance, and this share of the variance.
const LEAST_DEVIATIONS: f64 = 4.0;
const LEAST_SHARE: f64 = 0.01;

/// Months that differ are a trend if a straight line has this share of their variance.
const LEAST_TREND_SHARE: f64 = 0.5;

/// A column that is this well correlated with a date is that date as a number.
const LEAST_COPY_CORRELATION: f64 = 0.999;

/// A column's standard scores are clipped to this, so that no single row decides.
const MOST_SCORE: f64 = 2.0;

/// A sample of the rows that have a date, in its order.
pub(super) struct Timeline<'a> {
    table: &'a Table,
    date: &'a str,
    rows: Vec<usize>,
    times: Vec<f64>,
    classes: Vec<Series>,
}

/// Whether each row is of one class, less what its weekday and its hour explain.
struct Series {
    values: Vec<f64>,
    /// The class's share, or that of all others if it is smaller.
    share: f64,
}

impl<'a> Timeline<'a> {
    pub fn of(table: &'a Table, labels: &Labels, times: &[f64], date: &'a str) -> Self {
        let mut rows = Vec::from_iter((0..times.len()).filter(|&row| !times[row].is_nan()));
        // Rows of one time must not keep the order of a file that is sorted by class.
        rows.shuffle(&mut Rng::seed_from_u64(0));
        rows.truncate(MOST_ROWS);
        rows.sort_by(|&a, &b| times[a].total_cmp(&times[b]));
        let mut timeline = Self {
            table,
            date,
            times: rows.iter().map(|&row| times[row]).collect(),
            rows,
            classes: Vec::new(),
        };
        let labels = labels.select(&timeline.rows);
        let class_rows = labels.class_rows();
        let mut commonest =
            Vec::from_iter((0..class_rows.len()).filter(|&class| class_rows[class] > 0));
        commonest.sort_by_key(|&class| Reverse(class_rows[class]));
        for class in commonest.into_iter().take(MOST_CLASSES) {
            let is_of_class = labels
                .indices()
                .iter()
                .map(|&own| f64::from(own as usize == class));
            let share = class_rows[class] as f64 / labels.rows() as f64;
            let centred = Vec::from_iter(is_of_class.map(|value| value - share));
            let values = timeline.less_part(centred, DatePartKind::Weekday);
            timeline.classes.push(Series {
                values: timeline.less_part(values, DatePartKind::Hour),
                share: share.min(1.0 - share),
            });
        }
        timeline
    }

    pub fn median(&self) -> f64 {
        self.percentile(50)
    }

    /// The years that it spans, but for the odd wild date.
    pub fn years(&self) -> f64 {
        self.percentile(99) - self.percentile(1)
    }

    fn percentile(&self, percent: usize) -> f64 {
        let time = self.times.get(self.times.len() * percent / 100);
        time.copied().unwrap_or(f64::NAN)
    }

    pub fn label_moves(&self) -> bool {
        self.classes.iter().any(|class| class.moves(&class.values)) || self.relations_move()
    }

    /// Whether the month explains all movement, and not as a trend.
    pub fn is_seasonal(&self) -> bool {
        let time = standard_scores(&self.times);
        let is_explained = |class: &Series| {
            let rest = self.less_part(class.values.clone(), DatePartKind::Month);
            let of_months = dot(&class.values, &class.values) - dot(&rest, &rest);
            let of_trend = dot(&class.values, &time).powi(2) / time.len() as f64;
            !class.moves(&class.values)
                || (!class.moves(&rest) && of_trend < LEAST_TREND_SHARE * of_months)
        };
        self.classes.iter().all(is_explained) && !self.relations_move()
    }

    /// Whether one of the file's own columns is the date as a number.
    pub fn has_numeric_copy(&self) -> bool {
        let time = standard_scores(&self.times);
        let correlation = |scores: Vec<f64>| dot(&scores, &time) / time.len() as f64;
        self.other_columns()
            .any(|scores| correlation(scores).abs() >= LEAST_COPY_CORRELATION)
    }

    /// Whether a class's covariance with some other column moves.
    fn relations_move(&self) -> bool {
        let moves_with = |class: &Series, scores: &[f64]| {
            let product =
                |(value, score): (&f64, &f64)| value * score.clamp(-MOST_SCORE, MOST_SCORE);
            let products = Vec::from_iter(class.values.iter().zip(scores).map(product));
            let variance = dot(&products, &products) / products.len() as f64;
            class.can_fill(FEWEST_STRETCHES * FINER)
                && differ(
                    &products,
                    FEWEST_STRETCHES,
                    variance.max(class.variance() / 2.0),
                )
        };
        self.other_columns()
            .any(|scores| self.classes.iter().any(|class| moves_with(class, &scores)))
    }

    /// The standard scores of the columns that come from no date.
    fn other_columns(&self) -> impl Iterator<Item = Vec<f64>> {
        let places =
            (0..self.table.names.len()).filter(|place| !self.table.date_parts.contains_key(place));
        places
            .take(MOST_COLUMNS)
            .map(|place| standard_scores(&self.column(place)))
    }

    fn column(&self, place: usize) -> Vec<f64> {
        self.rows
            .iter()
            .map(|&row| self.table.values.at(row, place))
            .collect()
    }

    /// The values less their mean for each whole value of one part of the date, if that is a feature.
    fn less_part(&self, mut values: Vec<f64>, kind: DatePartKind) -> Vec<f64> {
        let wanted = DatePart {
            date: self.date.into(),
            kind,
        };
        let Some((&place, _)) = self
            .table
            .date_parts
            .iter()
            .find(|(_, part)| **part == wanted)
        else {
            return values;
        };
        let levels = Vec::from_iter(self.column(place).into_iter().map(|level| level as usize));
        let mut by_level = HashMap::<usize, Vec<f64>>::new();
        for (&level, &value) in levels.iter().zip(&values) {
            by_level.entry(level).or_default().push(value);
        }
        let means = HashMap::<usize, f64>::from_iter(
            by_level.iter().map(|(&level, own)| (level, mean(own))),
        );
        for (value, level) in values.iter_mut().zip(levels) {
            *value -= means[&level];
        }
        values
    }
}

impl Series {
    fn variance(&self) -> f64 {
        self.share * (1.0 - self.share)
    }

    fn can_fill(&self, stretches: usize) -> bool {
        let rows = self.values.len() / stretches;
        rows >= LEAST_STRETCH_ROWS && rows as f64 * self.share >= LEAST_CLASS_ROWS
    }

    /// Whether these values of its rows move, slowly or in short runs.
    fn moves(&self, values: &[f64]) -> bool {
        let cuts = std::iter::successors(Some(FEWEST_STRETCHES), |count| Some(count * FINER));
        let mut cuts = cuts.take_while(|&stretches| self.can_fill(stretches));
        cuts.any(|stretches| differ(values, stretches, self.variance()))
    }
}

/// Whether the means of about so many stretches differ, given the variance of one value.
fn differ(values: &[f64], stretches: usize, variance: f64) -> bool {
    let overall = mean(values);
    let parts = values.chunks(values.len().div_ceil(stretches));
    let freedom = (parts.len() - 1) as f64;
    let squares = parts.map(|part| part.len() as f64 * (mean(part) - overall).powi(2));
    let chi_squared = squares.sum::<f64>() / variance;
    // Wilson and Hilferty: the cube root of a chi-squared variable is nearly normal.
    let spread = 2.0 / (9.0 * freedom);
    let deviations = ((chi_squared / freedom).cbrt() - 1.0 + spread) / spread.sqrt();
    deviations >= LEAST_DEVIATIONS && chi_squared - freedom >= LEAST_SHARE * values.len() as f64
}

/// Missing values, and those of a constant column, score 0.
fn standard_scores(values: &[f64]) -> Vec<f64> {
    let filled = Vec::from_iter(values.iter().copied().filter(|value| !value.is_nan()));
    let centre = mean(&filled);
    let squares = Vec::from_iter(filled.iter().map(|value| (value - centre).powi(2)));
    let deviation = mean(&squares).sqrt();
    let scores = values.iter().map(|value| (value - centre) / deviation);
    scores
        .map(|score| if score.is_finite() { score } else { 0.0 })
        .collect()
}

fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

fn dot(first: &[f64], second: &[f64]) -> f64 {
    first.iter().zip(second).map(|(a, b)| a * b).sum()
}
