//! Columns whose values name a person or a thing that has several rows.

use ip_prob::{Inputs, Labels};
use ndarray::{ArrayView1, Axis};

use crate::sample::{Sample, bits, count_distinct};
use crate::votes::Triples;

/// A sample this large holds some hundred pairs from a million rows in groups of four.
const SAMPLE_ROWS: usize = 20_000;

/// A column with fewer values is more likely a category, unless its name says otherwise.
const LEAST_VALUES: usize = 20;
const LEAST_PERSONS: usize = 5;

/// So many are enough in a panel, where another column numbers the rows of each value.
const LEAST_PANEL_VALUES: usize = 10;

/// In a panel, ties in that column are this many times rarer than chance would make them.
const LEAST_EXPECTED_TIES: f64 = 9.0;

const LEAST_PAIRS: usize = 20;
const MOST_PAIRS: usize = 1000;

/// How far to look for a row of the same class under another value.
const MOST_SKIPPED_ROWS: usize = 100;

/// A distant value lies this part of the rows further on, in the order of the values.
const DISTANT_PART: usize = 8;

/// Rows that share a value must agree in their labels this well, as Cohen's kappa.
const LEAST_AGREEMENT: f64 = 0.9;

/// What a column's name suggests.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Naming {
    /// A person's identifier, such as `patient_id`.
    Person,
    /// Another identifier, such as `device_id`.
    Identifier,
    /// Nothing.
    Plain,
}

/// Tells which columns of some labelled rows are identifiers.
pub struct Identifiers {
    sample: Sample,
    classes: Vec<u32>,
    /// How often two unrelated rows have the same class.
    chance_agreement: f64,
}

impl Naming {
    /// Whether a column so named has enough different values for an identifier.
    pub fn fits(self, values: ArrayView1<f64>) -> bool {
        count_distinct(values) >= self.least_values()
    }

    fn least_values(self) -> usize {
        if self == Self::Person {
            LEAST_PERSONS
        } else {
            LEAST_VALUES
        }
    }
}

impl Identifiers {
    /// Reads a sample of the rows. `is_categorical` has one entry a column.
    pub fn among(inputs: &dyn Inputs, is_categorical: Vec<bool>, labels: &Labels) -> Self {
        let all_rows = Vec::from_iter(0..labels.rows());
        let sample = Sample {
            is_categorical,
            ..Sample::of(inputs, &all_rows, SAMPLE_ROWS)
        };
        let labels = labels.select(&sample.rows);
        let shares = labels
            .class_rows()
            .into_iter()
            .map(|rows| rows as f64 / labels.rows().max(1) as f64);
        let chance_agreement = shares.map(|share| share * share).sum();
        Self {
            sample,
            classes: labels.indices().to_vec(),
            chance_agreement,
        }
    }

    /// Whether a column is an identifier whose values repeat. Without a telling name it must behave
    /// as one: rows that share a value have one label, and either are numbered by another column, as
    /// visits are, or resemble each other.
    pub fn includes(&self, column: usize, naming: Naming) -> bool {
        let values = self.sample.values.column(column);
        let mut order = Vec::from_iter((0..values.len()).filter(|&row| !values[row].is_nan()));
        let distinct = count_distinct(values);
        if distinct < naming.least_values().min(LEAST_PANEL_VALUES) || distinct == order.len() {
            return false;
        }
        let has_enough_values = distinct >= naming.least_values();
        let are_whole = values
            .iter()
            .all(|value| value.is_nan() || value.fract() == 0.0);
        if has_enough_values && naming != Naming::Plain && are_whole {
            return true;
        }

        order.sort_by(|&first, &second| values[first].total_cmp(&values[second]));
        let shares_value = |&place: &usize| values[order[place]] == values[order[place - 1]];
        let all_pairs = Vec::from_iter((1..order.len()).filter(shares_value));
        let (copies, pairs): (Vec<usize>, Vec<usize>) = all_pairs
            .iter()
            .partition(|&&place| self.are_copies(order[place], order[place - 1]));
        // Each row had a name of its own until the rows were copied.
        if self.sample.is_categorical[column] && copies.len() >= 9 * pairs.len() {
            return has_enough_values && self.has_measurement(distinct);
        }
        if pairs.len() < LEAST_PAIRS || !self.labels_agree(&order, &pairs) {
            return false;
        }
        self.has_occasions(&order, &all_pairs)
            || (has_enough_values && self.rows_resemble(column, &order, &pairs))
    }

    /// Whether some column, such as the week of a visit, all but never has one value in both rows of
    /// a pair, though by chance it often would.
    fn has_occasions(&self, order: &[usize], pairs: &[usize]) -> bool {
        self.sample.values.columns().into_iter().any(|values| {
            let count_equal = |pairs: &mut dyn Iterator<Item = (usize, usize)>| {
                pairs
                    .filter(|&(row, other)| values[row] == values[other])
                    .count() as f64
            };
            let observed =
                count_equal(&mut pairs.iter().map(|&place| (order[place], order[place - 1])));
            // The sample is in random order, so its neighbours are unrelated.
            let by_chance = count_equal(&mut (1..values.len()).map(|row| (row, row - 1)));
            let expected = by_chance * pairs.len() as f64 / (values.len() - 1) as f64;
            expected >= LEAST_EXPECTED_TIES * (observed + 1.0)
        })
    }

    fn are_copies(&self, row: usize, other: usize) -> bool {
        let values = &self.sample.values;
        values
            .row(row)
            .iter()
            .zip(values.row(other))
            .all(|(&value, &other)| bits(value) == bits(other))
    }

    /// Whether some column of numbers has about as many values as this.
    fn has_measurement(&self, distinct: usize) -> bool {
        let mut columns = self
            .sample
            .values
            .columns()
            .into_iter()
            .zip(&self.sample.is_categorical);
        columns.any(|(values, is_categorical)| {
            !is_categorical && 2 * count_distinct(values) >= distinct
        })
    }

    /// A pair is a place in `order`, together with the place before it.
    fn labels_agree(&self, order: &[usize], pairs: &[usize]) -> bool {
        let agreeing = pairs
            .iter()
            .filter(|&&place| self.classes[order[place]] == self.classes[order[place - 1]]);
        let agreement = agreeing.count() as f64 / pairs.len() as f64;
        agreement - self.chance_agreement > LEAST_AGREEMENT * (1.0 - self.chance_agreement)
    }

    /// The unrelated row has the same class and the next value, so that a real feature, on which the
    /// label and the other columns depend smoothly, shows no resemblance.
    fn rows_resemble(&self, column: usize, order: &[usize], pairs: &[usize]) -> bool {
        let values = &self.sample.values;
        let classmate_from = |place: usize, anchor: usize| {
            let mut later = order[place..].iter().take(MOST_SKIPPED_ROWS).copied();
            later.find(|&row| self.classes[row] == self.classes[anchor])
        };
        let mut by_value = Vec::new();
        let mut by_nearness = Vec::new();
        for &place in pairs.iter().step_by(pairs.len().div_ceil(MOST_PAIRS)) {
            let anchor = order[place];
            let next_place =
                order.partition_point(|&row| values[[row, column]] <= values[[anchor, column]]);
            let Some(next) = classmate_from(next_place, anchor) else {
                continue;
            };
            by_value.push([anchor, order[place - 1], next]);
            let distant_place = order.len().min(next_place + order.len() / DISTANT_PART);
            by_nearness.extend(
                classmate_from(distant_place, anchor).map(|distant| [anchor, next, distant]),
            );
        }
        let by_value = self.triples(&by_value);
        let by_nearness = self.triples(&by_nearness);
        // A column that never differs within a value, or that rises with it, is the same fact in
        // other words.
        let is_another_fact = |&other: &usize| {
            by_value.anchors.column(other) != by_value.related.column(other)
                && !by_nearness.tally(&[other]).reaches(0.7, 2.0)
        };
        let others = Vec::from_iter((0..values.ncols()).filter(is_another_fact));
        by_value.tally(&others).reaches(0.75, 4.0)
    }

    /// Each triple is an anchor, a related row and an unrelated row of the sample.
    fn triples(&self, triples: &[[usize; 3]]) -> Triples {
        let rows = |role: usize| {
            self.sample.values.select(
                Axis(0),
                &Vec::from_iter(triples.iter().map(|triple| triple[role])),
            )
        };
        Triples {
            anchors: rows(0),
            related: rows(1),
            unrelated: rows(2),
            is_categorical: self.sample.is_categorical.clone(),
        }
    }
}
