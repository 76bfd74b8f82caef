//! From what the user says and what the rows show, to the splitter of a fit.

mod dates;
mod identifiers;
mod movement;

use ip_data::{Dataset, Features, Known, SideColumn, SideRole};
use ip_leaks::{Extent, Search, Sets};
use ip_prob::{Inputs, Labels, Splitter};

use crate::error::Error;
use crate::findings::{Findings, Relation, RelationKind, TimeHandling};
use crate::schema::Schema;

/// With fewer groups, none is left to train on once an estimate and the tuning have had theirs.
const LEAST_DECLARED_GROUPS: usize = 3;

/// What is known about how the rows are related. A table's [side columns](ip_data::SideColumn) are
/// honoured too. By default, related rows are looked for.
#[derive(Debug, Clone, Copy, Default)]
pub struct Splitting<'a> {
    /// One number a row. Rows with the same number are held out together.
    pub groups: Option<&'a [u32]>,
    /// One time a row. The model is tuned and judged on rows later than those that it learns from.
    pub times: Option<&'a [f64]>,
    /// Labelled rows to tune and judge on, instead of any training rows. They are never learnt from.
    pub validation: Option<&'a Dataset>,
    /// Looks for no copies, runs, identifiers or change with time, because new rows will repeat old ones as these do.
    pub independent_rows: bool,
}

impl Splitting<'_> {
    /// The columns to read from a file of validation rows, so that they match the training rows.
    /// The column of weights is among them, if both have it.
    ///
    /// # Errors
    /// If the training table does not have one name a column.
    pub fn validation_columns(training: &Dataset) -> Result<Known, Error> {
        let features = match &training.features {
            Features::Table(table) => Known {
                weight: table.weight_column.clone(),
                weight_optional: true,
                ..Schema::of_table(table, &[], false)?.known()
            },
            _ => Known {
                images: true,
                ..Known::default()
            },
        };
        Ok(Known {
            label: training
                .labels
                .as_ref()
                .map(|named| named.column.clone())
                .unwrap_or_default(),
            amounts: training.amounts().is_some(),
            labelled: training.labels.is_some(),
            pixel_scale: training.features.pixel_scale(),
            ..features
        })
    }
}

/// The groups among the rows, as they are collected. Validation rows follow the training rows.
pub(crate) struct Grouping<'a> {
    splitting: Splitting<'a>,
    data: &'a Dataset,
    /// Of the training rows and the validation rows.
    labels: &'a Labels,
    sets: Sets,
    has_declared_groups: bool,
    relations: Vec<Relation>,
    clock: Option<dates::Clock>,
}

fn side_columns(data: &Dataset, role: SideRole) -> impl Iterator<Item = &SideColumn> {
    let columns = if let Features::Table(table) = &data.features {
        &table.side_columns[..]
    } else {
        &[]
    };
    columns.iter().filter(move |column| column.role == role)
}

impl<'a> Grouping<'a> {
    /// Starts from the groups that the user gave.
    pub fn of(
        splitting: Splitting<'a>,
        data: &'a Dataset,
        labels: &'a Labels,
    ) -> Result<Self, Error> {
        let sets = Sets::of_single_rows(labels.rows());
        let mut grouping = Self {
            splitting,
            data,
            labels,
            sets,
            has_declared_groups: false,
            relations: Vec::new(),
            clock: None,
        };
        if let Some(groups) = splitting.groups {
            grouping.declare("groups", groups.iter().map(|&group| f64::from(group)))?;
        }
        for column in side_columns(data, SideRole::Group) {
            grouping.declare(&column.name, column.values.iter().copied())?;
        }
        Ok(grouping)
    }

    fn declare(
        &mut self,
        name: &str,
        values: impl ExactSizeIterator<Item = f64>,
    ) -> Result<(), Error> {
        ip_prob::Error::check_count("groups", self.data.rows(), values.len())?;
        let sets = Sets::of_equal_values(values);
        self.sets.merge(&sets);
        self.has_declared_groups = true;
        self.record(
            RelationKind::Declared {
                column: name.into(),
            },
            sets.extent(),
        );
        Ok(())
    }

    fn record(&mut self, kind: RelationKind, extent: Option<Extent>) {
        if let Some(Extent { rows, groups }) = extent {
            self.relations.push(Relation { kind, rows, groups });
        }
    }

    /// Joins rows that share an identifier. Returns the places of the table's columns that are no
    /// features for that reason.
    pub fn join_by_identifiers(&mut self) -> Vec<usize> {
        let Features::Table(table) = &self.data.features else {
            return Vec::new();
        };
        let training_labels = self.labels.select(&Vec::from_iter(0..self.data.rows()));
        let mut left_out = Vec::new();
        for candidate in identifiers::candidates(table, &training_labels) {
            let sets = Sets::of_equal_values(candidate.values.iter().copied());
            if !self.sets.merge_if_splittable(&sets, self.labels) {
                continue;
            }
            let has_other_features = left_out.len() + 1 < table.names.len();
            let dropped = candidate
                .place
                .filter(|_| candidate.is_only_a_name && has_other_features);
            left_out.extend(dropped);
            let is_feature = candidate.place.is_some() && dropped.is_none();
            self.record(
                RelationKind::Identifier {
                    column: candidate.name.into(),
                    is_feature,
                },
                sets.extent(),
            );
        }
        left_out
    }

    /// Finds any date that the label changes with. To the places of the columns that are `left_out`,
    /// it adds the parts of dates that would mislead or teach nothing.
    pub fn examine_dates(&mut self, mut left_out: Vec<usize>, holds_out: bool) -> Vec<usize> {
        let Features::Table(table) = &self.data.features else {
            return left_out;
        };
        let labels = self.labels.select(&Vec::from_iter(0..self.data.rows()));
        let examined = dates::examine(table, &labels);
        let has_other_features = left_out.len() + examined.left_out.len() < table.names.len();
        if has_other_features || !table.text_columns.is_empty() {
            left_out.extend(examined.left_out);
        }
        let chooses_folds =
            holds_out && self.times().is_none() && self.splitting.validation.is_none();
        self.clock = examined.clock.filter(|clock| match clock.finding.handling {
            TimeHandling::LeftOut => left_out.contains(&clock.place),
            _ => chooses_folds,
        });
        left_out
    }

    /// Joins copies, near copies and runs. `inputs` include the validation rows.
    pub fn join_similar_rows(&mut self, inputs: &dyn Inputs) {
        let mut search = Search::new(inputs, self.labels);
        let is_in_time_order = self.clock.as_ref().is_some_and(dates::Clock::replaces_runs);
        if self.is_declared() || self.splitting.validation.is_some() || is_in_time_order {
            search = search.without_runs();
        }
        let found = search.join_related_rows(&mut self.sets);
        self.record(RelationKind::Copies, found.copies);
        self.record(RelationKind::NearCopies, found.near_copies);
        self.record(RelationKind::Runs, found.runs);
    }

    fn times(&self) -> Option<&'a [f64]> {
        let of_column = || {
            side_columns(self.data, SideRole::Time)
                .next()
                .map(|column| &column.values[..])
        };
        self.splitting.times.or_else(of_column)
    }

    /// Whether the user gave groups or times, so that failing to honour them is an error.
    pub fn is_declared(&self) -> bool {
        self.has_declared_groups || self.times().is_some()
    }

    /// The splitter, and what it keeps together. Unless runs were looked for, or the user has ruled
    /// them out, neighbouring rows stay together.
    pub fn finish(self, has_examined_rows: bool) -> Result<(Splitter, Findings), Error> {
        let rows = self.data.rows();
        let leaders = self.sets.leaders();
        let mut splitter = if has_examined_rows {
            Splitter::default()
        } else {
            Splitter::keeping_neighbours()
        };
        if !self.relations.is_empty() {
            splitter = splitter.with_groups(&leaders);
        }
        if self.splitting.validation.is_some() {
            splitter = splitter.with_validation_from(rows);
        } else if let Some(times) = self.times() {
            splitter = splitter.with_times(times.to_vec());
        }
        splitter.check(self.labels.rows())?;
        let time = self
            .clock
            .map(|clock| clock.apply(&mut splitter, self.labels));
        if self.has_declared_groups && !splitter.has_validation() {
            let groups = splitter.count_groups(&splitter.learnable_rows(rows));
            if groups < LEAST_DECLARED_GROUPS.min(rows) {
                return Err(Error::TooFewGroups {
                    groups,
                    least: LEAST_DECLARED_GROUPS,
                });
            }
        }
        let validation_copies = leaders[rows..]
            .iter()
            .filter(|&&leader| (leader as usize) < rows)
            .count();
        Ok((
            splitter,
            Findings {
                relations: self.relations,
                validation_copies,
                time,
                ..Findings::default()
            },
        ))
    }
}
