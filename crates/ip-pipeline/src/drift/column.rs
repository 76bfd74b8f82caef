//! The running counts of one column, and their comparison with its profile.

use ip_data::{DatePart, Table};

use super::numbers::number_changes;
use super::report::{Change, ColumnDrift, Part, Shift};
use super::shares::{Histograms, LEAST_PSI, Share};
use super::statistics::Chance;
use crate::profile::{CategoryProfile, ColumnProfile, LogSizes, NumberProfile, ValueProfile};
use crate::schema::Column;
use crate::tally::Tally;

#[derive(Debug)]
enum Counts<'a> {
    Numbers {
        before: &'a NumberProfile,
        after: NumberProfile,
        sizes: LogSizes,
    },
    Categories {
        before: &'a CategoryProfile,
        after: Vec<u64>,
    },
    WithoutProfile,
}

#[derive(Debug)]
pub(super) struct ColumnMonitor<'a> {
    column: &'a Column,
    profile: Option<&'a ColumnProfile>,
    counts: Counts<'a>,
    /// Its missing cells include those of the next three kinds.
    tally: Tally,
    absent_rows: usize,
    text_cells: usize,
    number_cells: usize,
    text_example: Option<String>,
}

impl<'a> ColumnMonitor<'a> {
    pub fn new(column: &'a Column, profile: Option<&'a ColumnProfile>) -> Self {
        let counts = match profile.map(|profile| &profile.values) {
            Some(ValueProfile::Numbers(before)) => Counts::Numbers {
                before,
                after: NumberProfile::empty(before.bins.clone()),
                sizes: LogSizes::default(),
            },
            Some(ValueProfile::Categories(before)) => Counts::Categories {
                before,
                after: vec![0; before.counts.len()],
            },
            None => Counts::WithoutProfile,
        };
        Self {
            column,
            profile,
            counts,
            tally: Tally::default(),
            absent_rows: 0,
            text_cells: 0,
            number_cells: 0,
            text_example: None,
        }
    }

    pub fn add_absent(&mut self, rows: usize) {
        self.absent_rows += rows;
        self.add_missing(rows);
    }

    pub fn add_missing(&mut self, rows: usize) {
        self.tally.missing += rows;
    }

    /// Says that some cells, which are counted as missing, held text.
    pub fn add_text(&mut self, cells: usize, example: Option<&String>) {
        self.text_cells += cells;
        self.text_example = self.text_example.take().or_else(|| example.cloned());
    }

    /// Counts the table's column at `place`, in which `missing` cells are missing.
    pub fn add(&mut self, table: &Table, place: usize, missing: usize) {
        let rows = table.values.nrows();
        match (&self.column.categories, table.categories.get(&place)) {
            (None, Some(names)) => self.add_text(rows - missing, names.first()),
            (Some(_), None) => self.number_cells += rows - missing,
            _ => return self.add_values(table, place, missing),
        }
        self.add_missing(rows);
    }

    fn add_values(&mut self, table: &Table, place: usize, missing: usize) {
        self.add_missing(missing);
        let tally = &mut self.tally;
        match &mut self.counts {
            Counts::Numbers { after, sizes, .. } => {
                for &cell in &table.values.column(place) {
                    after.add(cell, sizes);
                }
            }
            Counts::Categories { before, after } => {
                tally.add_categories(self.column, table, place, |index| {
                    after[before.bin(index)] += 1
                });
            }
            Counts::WithoutProfile => tally.add_categories(self.column, table, place, |_| {}),
        }
    }

    pub fn report(&self, training_rows: usize, rows: usize, chance: Chance) -> ColumnDrift {
        let effects = self.profile.and_then(|profile| profile.design_effects);
        let effects = effects.unwrap_or_default();
        let gap_chance = chance.with_design_effect(effects.gaps);
        let value_chance = chance.with_design_effect(effects.values);

        let mut changes = Vec::from_iter(self.gap_change(training_rows, rows, gap_chance));
        changes.extend(self.new_categories(training_rows, rows, value_chance));
        match &self.counts {
            _ if self.follows_the_calendar() => {}
            Counts::Numbers {
                before,
                after,
                sizes,
            } => changes.extend(number_changes(before, after, *sizes, value_chance)),
            // New categories take their share from the others, which needs no second mention.
            Counts::Categories { .. }
                if matches!(changes.last(), Some(Change::NewCategories { .. })) => {}
            Counts::Categories { before, after } => {
                changes.extend(self.category_change(before, after, value_chance));
            }
            Counts::WithoutProfile => {}
        }
        ColumnDrift {
            column: self.column.name.clone(),
            drifted: !changes.is_empty(),
            psi: self
                .psi(training_rows)
                .filter(|_| !self.follows_the_calendar()),
            missing_share: self.tally.missing as f64 / rows as f64,
            text_cells: self.text_cells,
            changes,
        }
    }

    /// Whether its values change merely because time passes, which is no drift.
    fn follows_the_calendar(&self) -> bool {
        self.column
            .date_part
            .iter()
            .any(DatePart::follows_the_calendar)
    }

    /// Why cells have no usable value, if their share has drifted.
    fn gap_change(&self, training_rows: usize, rows: usize, chance: Chance) -> Option<Change> {
        let of_new_rows = |count: usize| Share {
            count: count as f64,
            rows: rows as f64,
        };
        let never = Share::of(0.0, training_rows as f64);
        if self.absent_rows > 0 {
            return Some(Change::Absent);
        }
        if self.number_cells > 0 {
            return Some(Change::Numbers);
        }
        let text = of_new_rows(self.text_cells);
        let has_only_text = self.text_cells > 0 && self.tally.missing == rows;
        if has_only_text || never.rise_to(text, chance).is_some() {
            return Some(Change::Text {
                share: text.value(),
                example: self.text_example.clone().unwrap_or_default(),
            });
        }
        let Some(missing_share) = self.column.missing_share else {
            return (self.tally.missing == rows).then_some(Change::Empty);
        };
        Share::of(missing_share.into(), training_rows as f64)
            .drift_to(of_new_rows(self.tally.missing), chance)
            .map(Change::Missing)
    }

    fn new_categories(&self, training_rows: usize, rows: usize, chance: Chance) -> Option<Change> {
        let example = self.tally.example.clone()?;
        let expected = match &self.counts {
            Counts::Categories { before, .. } => before.unseen_share,
            _ => self.column.unseen_share.unwrap_or(0.0),
        };
        let filled_share = 1.0 - self.column.missing_share.map_or(0.0, f64::from);
        let unseen = Share {
            count: self.tally.unseen as f64,
            rows: (rows - self.tally.missing) as f64,
        };
        let share = Share::of(expected.into(), filled_share * training_rows as f64)
            .rise_to(unseen, chance)?;
        Some(Change::NewCategories { share, example })
    }

    fn category_change(
        &self,
        before: &CategoryProfile,
        after: &[u64],
        chance: Chance,
    ) -> Option<Change> {
        let histograms = Histograms::new(&before.counts, after);
        let (bin, share) = if histograms.has_drifted(LEAST_PSI, chance) {
            histograms.largest_move()?
        } else {
            // Rare categories were chosen for being so, which moves their share by itself.
            let is_readable = |(bin, _): &(usize, Shift)| *bin < before.readable().len();
            histograms.commonest_drift(chance).filter(is_readable)?
        };
        let name = self.column.categories.as_ref()?.get(bin);
        Some(Change::Distribution {
            part: name.cloned().map_or(Part::RareCategories, Part::Category),
            share,
            among_nonzero: false,
        })
    }

    fn psi(&self, training_rows: usize) -> Option<f64> {
        let mut histograms = match &self.counts {
            Counts::Numbers { before, after, .. } => {
                let mut histograms = Histograms::new(&before.counts, &after.counts);
                histograms.push(before.zeros as f64, after.zeros as f64);
                histograms
            }
            Counts::Categories { before, after } => Histograms::new(&before.counts, after)
                .with_unseen_apart(before.unseen_share, self.tally.unseen),
            Counts::WithoutProfile => return None,
        };
        // The profile may be of a sample, so its gaps follow from its filled cells.
        let missing_share = f64::from(self.column.missing_share?);
        let gaps = histograms.totals()[0] * missing_share / (1.0 - missing_share);
        histograms.push(gaps.min(training_rows as f64), self.tally.missing as f64);
        Some(histograms.psi())
    }
}
