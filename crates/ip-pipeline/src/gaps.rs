//! Whether a row lacks more than the training rows did.

use ip_data::Table;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::schema::Column;
use crate::tally::places_by_name;

/// Each limit may flag this much of a model's share of false alarms.
const SHARE_OF_FALSE_ALARMS: f64 = 0.1;

/// The limit of surprise lies this many nats above the training rows', as a few rows set it.
const SURPRISE_MARGIN: f64 = 3.0;

/// For a model that stores no limits: the share of rows that may be flagged by chance, and how much
/// of an empty row's surprise is allowed.
const OLDER_FALSE_ALARMS: f64 = 0.002;
const OLDER_SURPRISE_SHARE: f64 = 0.9;

/// How unusual a row's gaps are, or may be.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct GapScore {
    /// Its gaps in columns that had none in training.
    new_gaps: u32,
    /// The sum over its gaps of minus the logarithm of their share in training.
    pub surprise: f64,
}

impl GapScore {
    pub fn passes(self, limits: Self) -> bool {
        self.new_gaps > limits.new_gaps || self.surprise > limits.surprise
    }
}

/// How often each column of a table was missing in training.
pub(crate) struct GapRarity {
    columns: Vec<ColumnGaps>,
    training_rows: f64,
}

struct ColumnGaps {
    place: usize,
    training_gaps: f64,
}

impl GapRarity {
    /// None if the schema does not say, or the table lacks a column.
    pub fn of(columns: &[Column], training_rows: usize, table: &Table) -> Option<Self> {
        let places = places_by_name(table);
        let training_rows = training_rows as f64;
        let gaps = |column: &Column| {
            Some(ColumnGaps {
                place: *places.get(&*column.name)?,
                training_gaps: (f64::from(column.missing_share?) * training_rows).round(),
            })
        };
        Some(Self {
            columns: columns.iter().map(gaps).collect::<Option<_>>()?,
            training_rows,
        })
    }

    /// The gaps of a new row.
    pub fn of_row(&self, table: &Table, row: usize) -> GapScore {
        self.measure(|place| table.values.at(row, place).is_nan(), 0.0)
    }

    /// `own_gaps` is 1 for a training row, which is measured against the others alone.
    fn measure(&self, is_missing: impl Fn(usize) -> bool, own_gaps: f64) -> GapScore {
        let mut found = GapScore::default();
        for column in self
            .columns
            .iter()
            .filter(|column| is_missing(column.place))
        {
            let gaps = (column.training_gaps - own_gaps).max(0.0);
            found.new_gaps += u32::from(gaps == 0.0);
            found.surprise -= ((gaps + 0.5) / (self.training_rows + 1.0)).ln();
        }
        found
    }

    /// The limits that nearly all of these training rows keep to.
    pub fn limits_from(&self, training: &Table, rows: &[usize], false_alarms: f64) -> GapScore {
        let measure =
            |&row: &usize| self.measure(|place| training.values.at(row, place).is_nan(), 1.0);
        let mut found: Vec<GapScore> = rows.par_iter().map(measure).collect();
        let passing = (SHARE_OF_FALSE_ALARMS * false_alarms * rows.len() as f64) as usize;
        found.sort_unstable_by_key(|row| row.new_gaps);
        let new_gaps = found.iter().nth_back(passing).map_or(0, |row| row.new_gaps);
        found.sort_unstable_by(|a, b| a.surprise.total_cmp(&b.surprise));
        let surprise = found
            .iter()
            .nth_back(passing)
            .map_or(0.0, |row| row.surprise);
        GapScore {
            new_gaps,
            surprise: (surprise + SURPRISE_MARGIN).ceil(),
        }
    }

    /// Cautious limits for a model that does not know which gaps came together.
    pub fn older_limits(&self) -> GapScore {
        let singles = self
            .columns
            .iter()
            .filter(|column| column.training_gaps == 1.0);
        let expected = singles.count() as f64 / self.training_rows;
        let new_gaps = if expected <= OLDER_FALSE_ALARMS {
            0.0
        } else {
            // Three deviations of a Poisson count.
            (expected + 3.0 * expected.sqrt()).ceil()
        };
        let of_empty_row = self.measure(|_| true, 0.0).surprise;
        GapScore {
            new_gaps: new_gaps as u32,
            surprise: (OLDER_SURPRISE_SHARE * of_empty_row).max(-OLDER_FALSE_ALARMS.ln()),
        }
    }
}
