//! Counts new rows batch by batch, and compares them with a model's profile.

use std::collections::BTreeSet;

use ip_data::{BadCells, Features, Table, match_names};
use ndarray::Array2;
use rayon::prelude::*;

use super::column::ColumnMonitor;
use super::report::{Change, NoveltyDrift, Part, PredictionDrift, Report};
use super::shares::{Histograms, LEAST_PSI, Share};
use super::statistics::Chance;
use crate::amounts::AmountDescription;
use crate::description::Description;
use crate::error::Error;
use crate::pipeline::Pipeline;
use crate::profile::PredictionProfile;
use crate::schema::Column;
use crate::tally::places_by_name;

/// Held-out probabilities may come from models of fewer rows, so they must move further to matter.
const LEAST_PROBABILITY_PSI: f64 = 0.25;

/// A model that gives all rows nearly one probability has a large PSI for any move, however slight.
const LEAST_LOG_ODDS_MOVE: f64 = 0.2;

/// The most rows times classes that are predicted at once, and the fewest rows.
const BATCH_VALUES: usize = 1 << 17;
const LEAST_BATCH_ROWS: usize = 256;

/// Watches the rows that a model is given. Its memory does not grow with their number, and its
/// report does not depend on how they are cut into batches.
#[derive(Debug)]
pub struct Monitor<'a> {
    pipeline: &'a Pipeline,
    columns: Vec<ColumnMonitor<'a>>,
    predictions: Option<PredictionProfile>,
    rows: usize,
    novel_rows: usize,
}

impl<'a> Monitor<'a> {
    /// A monitor that has seen no rows.
    pub fn new(pipeline: &'a Pipeline) -> Self {
        let description = pipeline.description();
        let profile = description.profile.as_ref();
        let monitor = |(index, column)| {
            ColumnMonitor::new(column, profile.map(|profile| &profile.columns[index]))
        };
        let held_out = profile.and_then(|profile| profile.predictions.as_ref());
        Self {
            pipeline,
            columns: description
                .schema
                .columns()
                .iter()
                .enumerate()
                .map(monitor)
                .collect(),
            predictions: held_out
                .map(|before| PredictionProfile::empty(before.classes.len(), before.bins.clone())),
            rows: 0,
            novel_rows: 0,
        }
    }

    /// Predicts and counts more rows. A column that is absent, or has changed between numbers and
    /// categories, is predicted as missing.
    ///
    /// # Errors
    /// As [`Pipeline::predict`], but for those two cases. Some of the rows may have been counted.
    pub fn add(&mut self, features: &Features) -> Result<(), Error> {
        let rows = features.inputs().row_count();
        let most = (BATCH_VALUES / self.description().classes.len().max(1)).max(LEAST_BATCH_ROWS);
        if rows <= most {
            return self.add_batch(features);
        }
        for start in (0..rows).step_by(most) {
            self.add_batch(&features.select(&Vec::from_iter(start..rows.min(start + most))))?;
        }
        Ok(())
    }

    fn add_batch(&mut self, features: &Features) -> Result<(), Error> {
        let description = self.description();
        let columns = description.schema.columns();
        let table = match features {
            Features::Table(table) => Some(table),
            _ => None,
        };
        let mended = table
            .and_then(|table| mended(table, columns))
            .map(Features::Table);
        let rows = mended.as_ref().unwrap_or(features);
        let predicted = match description.amounts {
            Some(_) => self.pipeline.forecast(rows)?.by_band_of_mean()?,
            None => self.pipeline.predict(rows)?,
        };

        self.rows += predicted.novelty.len();
        if let Some(threshold) = description.novelty_threshold {
            let novel = predicted
                .novelty
                .iter()
                .filter(|&&novelty| novelty > threshold);
            self.novel_rows += novel.count();
        }
        if let Some(predictions) = &mut self.predictions {
            predictions.add(&predicted.log_probabilities);
        }
        if let Some(table) = table {
            let places = places_by_name(table);
            let missing = table.missing_counts();
            let monitors = self.columns.par_iter_mut().zip(columns);
            monitors.for_each(|(monitor, column)| match places.get(&*column.name) {
                Some(&place) => monitor.add(table, place, missing[place]),
                None => monitor.add_absent(table.values.nrows()),
            });
        }
        Ok(())
    }

    /// Counts records without any cell. They get no prediction, and are novel.
    pub(super) fn add_empty_records(&mut self, records: usize) {
        self.rows += records;
        self.novel_rows += records;
        for column in &mut self.columns {
            column.add_missing(records);
        }
    }

    /// Says that cells which a reader took as missing held text.
    pub fn add_bad_cells(&mut self, cells: &BadCells) {
        let columns = self.description().schema.columns();
        let source = |column: &Column| match &column.date_part {
            Some(part) => part.date.clone(),
            None => column.name.clone(),
        };
        let sources = Vec::from_iter(columns.iter().map(source));
        let names = Vec::from_iter(BTreeSet::from_iter(sources.iter().cloned()));
        let spellings = [
            cells.column.name.clone(),
            format!("column {}", cells.column.index + 1),
        ];
        if let Some(index) = match_names(&spellings, &names).into_iter().flatten().next() {
            let example = cells.examples.first().map(|(_, text)| text);
            for (monitor, source) in self.columns.iter_mut().zip(&sources) {
                if *source == names[index] {
                    monitor.add_text(cells.count, example);
                }
            }
        }
    }

    /// The comparison of all rows so far with the training rows.
    ///
    /// # Errors
    /// If there were no rows.
    pub fn report(&self) -> Result<Report, Error> {
        if self.rows == 0 {
            return Err(Error::NoRowsToCompare);
        }
        let description = self.description();
        let chance = Chance::among(self.columns.len());
        let report =
            |column: &ColumnMonitor| column.report(description.profiled_rows(), self.rows, chance);
        let columns = Vec::from_iter(self.columns.iter().map(report));

        let profile = description.profile.as_ref();
        let chance =
            chance.with_design_effect(profile.map_or(1.0, |profile| profile.design_effect));
        let predictions = self.prediction_drift(chance);
        let novelty = description
            .novelty_threshold
            .map(|_| self.novelty_drift(chance));
        Ok(Report {
            rows: self.rows,
            drifted: columns.iter().any(|column| column.drifted)
                || predictions.as_ref().is_some_and(|found| found.drifted)
                || novelty.is_some_and(|found| found.drifted),
            has_profile: profile.is_some(),
            columns,
            predictions,
            novelty,
        })
    }

    pub(super) fn pipeline(&self) -> &'a Pipeline {
        self.pipeline
    }

    fn description(&self) -> &'a Description {
        self.pipeline.description()
    }

    fn held_out(&self) -> Option<&'a PredictionProfile> {
        self.description().profile.as_ref()?.predictions.as_ref()
    }

    fn prediction_drift(&self, chance: Chance) -> Option<PredictionDrift> {
        let before = self.held_out()?;
        let after = self.predictions.as_ref()?;
        let names = &self.description().classes;

        let classes = Histograms::new(&before.classes, &after.classes);
        let class_move = classes
            .largest_move()
            .filter(|_| classes.has_drifted(LEAST_PSI, chance));
        let class_change = class_move.map(|(class, share)| Change::Distribution {
            part: match &self.description().amounts {
                Some(AmountDescription { bands, .. }) => Part::Range {
                    above: class.checked_sub(1).map(|below| bands.tops[below]),
                    up_to: bands.tops.get(class).copied(),
                },
                None => Part::Category(names[class].clone()),
            },
            share,
            among_nonzero: false,
        });
        let has_probabilities = self.description().amounts.is_none();
        let probabilities = Histograms::new(&before.counts, &after.counts);
        let probability_change = probabilities
            .largest_change(&before.bins, false)
            .filter(|_| has_probabilities)
            .filter(|_| before.log_odds_distance(after) >= LEAST_LOG_ODDS_MOVE)
            .filter(|_| probabilities.has_drifted(LEAST_PROBABILITY_PSI, chance));
        Some(PredictionDrift {
            drifted: class_change.is_some() || probability_change.is_some(),
            psi: classes
                .psi()
                .max(f64::from(has_probabilities) * probabilities.psi()),
            class_shares: names.iter().cloned().zip(classes.shifts()).collect(),
            class_change,
            probability_of: (has_probabilities && names.len() == 2).then(|| names[1].clone()),
            probability_change,
        })
    }

    fn novelty_drift(&self, chance: Chance) -> NoveltyDrift {
        let description = self.description();
        let novel = Share {
            count: self.novel_rows as f64,
            rows: self.rows as f64,
        };
        // The threshold is only as sure as the held-out rows that set it.
        let threshold_rows = match self.held_out() {
            Some(held_out) => held_out.rows(),
            None => description.profiled_rows() as f64,
        };
        let expected = description
            .profile
            .as_ref()
            .map(|profile| profile.false_alarms);
        let rise =
            expected.and_then(|share| Share::of(share, threshold_rows).rise_to(novel, chance));
        NoveltyDrift {
            drifted: rise.is_some(),
            share: novel.value(),
            expected,
        }
    }
}

/// The model's columns, with those that the table cannot give left empty. None if it gives them all.
fn mended(table: &Table, columns: &[Column]) -> Option<Table> {
    let by_name = places_by_name(table);
    let usable_place = |column: &Column| {
        let place = by_name.get(&*column.name).copied();
        place.filter(|place| table.categories.contains_key(place) == column.categories.is_some())
    };
    let places = Vec::from_iter(columns.iter().map(usable_place));
    if places.iter().all(Option::is_some) {
        return None;
    }
    let cell = |(row, index): (usize, usize)| {
        places[index].map_or(f64::NAN, |place| table.values.at(row, place))
    };
    let values = Array2::from_shape_fn((table.values.nrows(), columns.len()), cell);
    let names = columns.iter().map(|column| column.name.clone()).collect();
    let mut mended = Table::of_numbers(names, values);
    for (index, column) in columns.iter().enumerate() {
        if column.categories.is_some() {
            let names = places[index].map(|place| table.categories[&place].clone());
            mended.categories.insert(index, names.unwrap_or_default());
        }
    }
    Some(mended)
}
