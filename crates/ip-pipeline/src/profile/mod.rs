//! What a model keeps of its training rows, to compare new rows with: counts in a few bins.

mod bins;
mod categories;
mod numbers;
mod predictions;
mod sample;

use ip_data::{Dataset, Features, Table};
use ip_prob::LogProbabilities;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

pub(crate) use bins::Bins;
pub(crate) use categories::CategoryProfile;
pub(crate) use numbers::{LogSizes, NumberProfile};
pub(crate) use predictions::PredictionProfile;

use crate::gaps::{GapRarity, GapScore};
use crate::schema::{Column, Schema};
use crate::tally::places_by_name;
use sample::Sample;

/// What the training rows were like. It holds no name, and no value that under five rows share.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Profile {
    /// One for each column of the schema.
    pub(crate) columns: Vec<ColumnProfile>,
    /// None if no rows were held out.
    pub(crate) predictions: Option<PredictionProfile>,
    /// The share of rows that the novelty threshold was set to flag.
    pub(crate) false_alarms: f64,
    /// How many rows tell as much about the predictions as one independent row.
    pub(crate) design_effect: f32,
    /// None for images.
    pub(crate) gap_limits: Option<GapScore>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct ColumnProfile {
    pub values: ValueProfile,
    /// None if the rows are independent.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub design_effects: Option<DesignEffects>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum ValueProfile {
    Numbers(NumberProfile),
    Categories(CategoryProfile),
}

/// How many grouped rows tell as much as one independent row.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(crate) struct DesignEffects {
    pub gaps: f32,
    pub values: f32,
}

impl Default for DesignEffects {
    fn default() -> Self {
        Self {
            gaps: 1.0,
            values: 1.0,
        }
    }
}

impl Profile {
    /// `groups` has the group of each row. `held_out` are the whole model's predictions of rows
    /// that it had not learnt from.
    pub(crate) fn of_training(
        schema: &Schema,
        data: &Dataset,
        groups: Option<&[u32]>,
        held_out: Option<&LogProbabilities>,
        false_alarms: f64,
    ) -> Self {
        let sample = Sample::of(data.rows(), groups);
        let mut profile = Self {
            columns: Vec::new(),
            predictions: held_out.map(PredictionProfile::of),
            false_alarms,
            design_effect: sample.rows_per_group(),
            gap_limits: None,
        };
        if let Features::Table(table) = &data.features {
            profile.add_columns(schema.columns(), table, &sample);
        }
        profile
    }

    fn add_columns(&mut self, columns: &[Column], table: &Table, sample: &Sample) {
        let places = places_by_name(table);
        self.columns = columns
            .par_iter()
            .map(|column| ColumnProfile::of(column, table, places[&*column.name], sample))
            .collect();
        self.gap_limits = GapRarity::of(columns, table.values.nrows(), table)
            .map(|rarity| rarity.limits_from(table, sample.rows(), self.false_alarms));

        // Predictions are made from the columns, so they are no more alike within a group.
        let effects = self
            .columns
            .iter()
            .filter_map(|column| column.design_effects);
        let largest = effects.fold(1.0, |largest: f32, effects| largest.max(effects.values));
        self.design_effect = self.design_effect.min(largest);
    }

    /// Whether it suits a model with these columns and classes.
    pub(crate) fn is_sound(&self, columns: &[Column], classes: usize) -> bool {
        let suits = |(profile, column): (&ColumnProfile, &Column)| match &profile.values {
            ValueProfile::Numbers(numbers) => column.categories.is_none() && numbers.is_sound(),
            ValueProfile::Categories(categories) => categories.suits(column),
        };
        let mut predictions = self.predictions.iter();
        self.columns.len() == columns.len()
            && self.columns.iter().zip(columns).all(suits)
            && predictions.all(|predictions| predictions.is_sound(classes))
    }
}

impl ColumnProfile {
    fn of(column: &Column, table: &Table, place: usize, sample: &Sample) -> Self {
        let cells = Vec::from_iter(sample.rows().iter().map(|&row| table.values.at(row, place)));
        let Some(names) = table.categories.get(&place) else {
            let numbers = NumberProfile::of(&cells);
            return Self {
                design_effects: design_effects(sample, &cells, |cell| numbers.bin_or_zero(cell)),
                values: ValueProfile::Numbers(numbers),
            };
        };
        let indices = column.find_categories(names);
        let index_of = |cell: f64| indices.get(cell as usize).copied().flatten();
        let filled = cells.iter().filter(|cell| !cell.is_nan());
        let categories = CategoryProfile::of(column, filled.map(|&cell| index_of(cell)));
        Self {
            design_effects: design_effects(sample, &cells, |cell| categories.bin(index_of(cell))),
            values: ValueProfile::Categories(categories),
        }
    }
}

fn design_effects(
    sample: &Sample,
    cells: &[f64],
    bin: impl Fn(f64) -> usize,
) -> Option<DesignEffects> {
    let gaps = cells.iter().map(|cell| Some(usize::from(cell.is_nan())));
    let values = cells
        .iter()
        .map(|&cell| (!cell.is_nan()).then(|| bin(cell)));
    Some(DesignEffects {
        gaps: sample.design_effect(gaps)?,
        values: sample.design_effect(values)?,
    })
}
