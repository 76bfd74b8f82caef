//! The columns that make a row novel.

use std::fmt;

use ip_data::{Features, Table, quoted};
use serde::{Deserialize, Serialize};

use crate::error::Error;
use crate::pipeline::Pipeline;
use crate::profile::ValueProfile;
use crate::schema::Column;
use crate::tally::places_by_name;

/// The most columns that are tried in one step, the oddest first.
const MOST_TRIED: usize = 64;

/// A step takes one more column for each so many that are taken, which bounds the steps.
const TAKEN_PER_EXTRA: usize = 8;

/// Where a known category ranks among numbers, whose oddness is 1 at the edge of the usual range.
const CATEGORY_ODDNESS: f64 = 0.25;

/// A column that makes its row novel.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct NovelColumn {
    /// Its name.
    pub column: String,
    /// What is new about its value.
    pub cause: NovelCause,
}

/// What is new about a value. It displays as words that follow "is".
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum NovelCause {
    /// It is missing, though training rows had it.
    Missing,
    /// It is far outside the usual range.
    FarOutside,
    /// It is a category that the model never saw.
    UnseenCategory,
    /// It is unusual beside the row's other values.
    Unusual,
}

impl fmt::Display for NovelCause {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(match self {
            Self::Missing => "missing, though training rows had it",
            Self::FarOutside => "far outside the usual range",
            Self::UnseenCategory => "a category that the model never saw",
            Self::Unusual => "unusual beside the row's other values",
        })
    }
}

impl fmt::Display for NovelColumn {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{} is {}", quoted(&self.column), self.cause)
    }
}

/// A cell of the row that a typical value could replace.
#[derive(Clone, Copy)]
struct Suspect<'a> {
    column: &'a Column,
    place: usize,
    typical: f64,
    cause: NovelCause,
    oddness: f64,
}

impl Suspect<'_> {
    /// Whether no training row had anything like it, whatever the other cells hold.
    fn is_new_by_itself(&self) -> bool {
        match self.cause {
            NovelCause::FarOutside => true,
            NovelCause::Missing => self.column.missing_share == Some(0.0),
            // A column with a long tail often has unseen categories.
            NovelCause::UnseenCategory => self.column.unseen_share.is_none(),
            NovelCause::Unusual => false,
        }
    }
}

/// One row, whose novelty is asked for again and again with some cells replaced.
struct Search<'a> {
    pipeline: &'a Pipeline,
    row: Table,
    threshold: f64,
}

impl Pipeline {
    /// A few columns such that the row is no longer novel with typical values in them: the median,
    /// or the commonest category. Those that are new by themselves come first.
    ///
    /// There are none for a row that is not novel, for an image, and for a model without a
    /// threshold. If no typical values make the row ordinary, they are those that bring it closest.
    ///
    /// # Errors
    /// If there is no such row, and as [`Pipeline::predict`].
    pub fn novel_columns(
        &self,
        features: &Features,
        row: usize,
    ) -> Result<Vec<NovelColumn>, Error> {
        let rows = features.inputs().row_count();
        let requirement = format_args!("below {rows}");
        ip_prob::InvalidSetting::check(row < rows, "row", requirement, row)?;
        let (Features::Table(table), Some(threshold)) =
            (features, self.description.novelty_threshold)
        else {
            return Ok(Vec::new());
        };
        let mut search = Search {
            pipeline: self,
            row: table.select(&[row]),
            threshold,
        };
        if search.novelty(&[])? <= threshold {
            return Ok(Vec::new());
        }
        let suspects = search.suspects();
        let found = search.without_needless(search.enough_of(suspects)?)?;
        let named = |suspect: Suspect| NovelColumn {
            column: suspect.column.name.clone(),
            cause: suspect.cause,
        };
        Ok(found.into_iter().map(named).collect())
    }
}

impl<'a> Search<'a> {
    /// The cells that are not typical already, the oddest first.
    fn suspects(&mut self) -> Vec<Suspect<'a>> {
        let columns = self.pipeline.description.schema.columns();
        let by_name = places_by_name(&self.row);
        let places = Vec::from_iter(columns.iter().map(|column| by_name[&*column.name]));
        let mut suspects = Vec::new();
        for (index, (column, place)) in columns.iter().zip(places).enumerate() {
            let value = self.row.values.at(0, place);
            let typical = self.typical(index, place);
            if value == typical || (value.is_nan() && typical.is_nan()) {
                continue;
            }
            let (cause, oddness) = judge(column, value, self.row.categories.get(&place));
            suspects.push(Suspect {
                column,
                place,
                typical,
                cause,
                oddness,
            });
        }
        suspects.sort_by(|a, b| b.oddness.total_cmp(&a.oddness));
        suspects
    }

    /// The typical cell of the model's column with this index. The row learns a category for it.
    fn typical(&mut self, index: usize, place: usize) -> f64 {
        let description = &self.pipeline.description;
        let column = &description.schema.columns()[index];
        if column.missing_share.is_some_and(|share| share > 0.5) {
            return f64::NAN;
        }
        let Some(names) = self.row.categories.get_mut(&place) else {
            return column.usual.map_or(column.mean, |usual| usual.centre);
        };
        let profile = description.profile.as_ref();
        let counts = match profile.map(|profile| &profile.columns[index].values) {
            Some(ValueProfile::Categories(categories)) => categories.readable(),
            _ => &[],
        };
        let commonest = (0..counts.len()).max_by_key(|&category| counts[category]);
        let commonest = commonest.unwrap_or(0);
        let indices = column.find_categories(names);
        let known = indices.iter().position(|&index| index == Some(commonest));
        known.unwrap_or_else(|| {
            // Where every name is rare, a new one is typical.
            let name = column.categories.iter().flatten().nth(commonest);
            names.push(name.cloned().unwrap_or_default());
            names.len() - 1
        }) as f64
    }

    /// Takes the suspects that lower the novelty most, until the row is ordinary.
    fn enough_of(&self, suspects: Vec<Suspect<'a>>) -> Result<Vec<Suspect<'a>>, Error> {
        let (mut taken, mut rest): (Vec<_>, Vec<_>) =
            suspects.into_iter().partition(Suspect::is_new_by_itself);
        let mut least_novelty = self.novelty(&taken)?;
        let mut best_length = taken.len();
        while least_novelty > self.threshold && !rest.is_empty() {
            let tried = Vec::from_iter(rest.drain(..rest.len().min(MOST_TRIED)));
            let mut ranked = Vec::from_iter(
                self.novelty_with_each(&taken, &tried)?
                    .into_iter()
                    .zip(tried),
            );
            ranked.sort_by(|a, b| a.0.total_cmp(&b.0));
            let mut ranked = ranked.into_iter().map(|(_, suspect)| suspect);
            let step = 1 + taken.len() / TAKEN_PER_EXTRA;
            taken.extend(ranked.by_ref().take(step));
            rest.splice(..0, ranked);

            let novelty = self.novelty(&taken)?;
            if novelty < least_novelty {
                least_novelty = novelty;
                best_length = taken.len();
            }
        }
        taken.truncate(best_length);
        Ok(taken)
    }

    /// Drops those that later ones have made needless.
    fn without_needless(&self, mut taken: Vec<Suspect<'a>>) -> Result<Vec<Suspect<'a>>, Error> {
        for index in (0..taken.len()).rev().take(MOST_TRIED) {
            if taken[index].is_new_by_itself() {
                break;
            }
            let suspect = taken.remove(index);
            if self.novelty(&taken)? > self.threshold {
                taken.insert(index, suspect);
            }
        }
        Ok(taken)
    }

    fn novelty(&self, replaced: &[Suspect]) -> Result<f64, Error> {
        let row = Features::Table(self.copies(1, replaced));
        Ok(self.pipeline.predict(&row)?.novelty[0])
    }

    /// The novelty with the `replaced` cells typical, and each of the `tried` ones in turn.
    fn novelty_with_each(
        &self,
        replaced: &[Suspect],
        tried: &[Suspect],
    ) -> Result<Vec<f64>, Error> {
        let mut rows = self.copies(tried.len(), replaced);
        for (row, suspect) in tried.iter().enumerate() {
            rows.values.doubles_mut()[[row, suspect.place]] = suspect.typical;
        }
        Ok(self.pipeline.predict(&Features::Table(rows))?.novelty)
    }

    fn copies(&self, count: usize, replaced: &[Suspect]) -> Table {
        let mut rows = self.row.select(&vec![0; count]);
        let values = rows.values.doubles_mut();
        for suspect in replaced {
            values.column_mut(suspect.place).fill(suspect.typical);
        }
        rows
    }
}

/// What would be new about a value, and how odd it is by itself. `names` are the table's categories.
fn judge(column: &Column, value: f64, names: Option<&Vec<String>>) -> (NovelCause, f64) {
    if value.is_nan() {
        let missing_share = column.missing_share.map_or(0.0, f64::from);
        return (NovelCause::Missing, 1.0 - missing_share);
    }
    if let Some(names) = names {
        return match column.find_categories(names).get(value as usize) {
            Some(None) => (NovelCause::UnseenCategory, 1.0),
            _ => (NovelCause::Unusual, CATEGORY_ODDNESS),
        };
    }
    match column.usual.map_or(0.0, |usual| usual.remoteness(value)) {
        remoteness if remoteness > 1.0 => (NovelCause::FarOutside, remoteness),
        remoteness => (NovelCause::Unusual, remoteness),
    }
}
