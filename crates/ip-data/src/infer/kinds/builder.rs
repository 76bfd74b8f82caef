//! Puts a table together from a grid, column by column.

use std::collections::BTreeMap;

use ndarray::Array2;
use rayon::prelude::*;

use super::categories::{self, Categories};
use super::column::Column;
use super::dates::{self, DateReader, Dates};
use super::decimal::{Conventions, Evidence};
use super::free_text::{self, FreeText};
use super::guess::{self, Guess};
use super::identifiers::Identifiers;
use super::in_place::{append_columns, keep_columns};
use super::numbers;
use super::sides;
use super::useless;
use super::weights;
use crate::cells::amounts::Amount;
use crate::infer::grid::{Grid, Text};
use crate::infer::selection::{Feature, Kind, Selection};
use crate::infer::wanted::{CellRules, Wanted};
use crate::message::note::{Note, OnNote};
use crate::message::problem::Problem;
use crate::message::reason::Reason;
use crate::table::{SideRole, Table, TextColumn};
use crate::texts::Texts;
use crate::values::Values;

/// What is to become of a column.
enum Plan {
    Numbers(Evidence),
    Categories,
    DigitCodes,
    Text,
    /// Its parts follow the other columns, if it has any.
    Dates,
    Side,
}

/// A table that is being put together, column by column.
struct Builder<'a, 'n> {
    wanted: Wanted<'a>,
    selection: &'a Selection,
    rules: &'a CellRules,
    conventions: &'a mut Conventions,
    date_reader: &'a mut DateReader,
    note: &'a mut OnNote<'n>,
    /// All but the values.
    table: Table,
    /// The features that the table keeps.
    kept: Vec<usize>,
    left_out: BTreeMap<Reason, Vec<String>>,
    digit_codes: Vec<String>,
    dates: Vec<Dates>,
    weights: Option<Vec<f32>>,
    identifiers: Identifiers,
}

/// The grid's features with their types, and any weights of its rows. `conventions` and
/// `date_reader` are those of the source's earlier batches.
pub(crate) fn table(
    grid: &mut Grid,
    selection: &Selection,
    wanted: Wanted,
    rules: &CellRules,
    conventions: &mut Conventions,
    date_reader: &mut DateReader,
    note: &mut OnNote,
) -> Result<(Table, Option<Vec<f32>>), Problem> {
    if grid.rows() == 0 && wanted.is_training() {
        return Err("there are no rows".into());
    }
    let mut builder = Builder {
        wanted,
        selection,
        rules,
        conventions,
        date_reader,
        note,
        table: Table::default(),
        kept: Vec::new(),
        left_out: BTreeMap::new(),
        digit_codes: Vec::new(),
        dates: Vec::new(),
        weights: None,
        identifiers: Identifiers::take(grid, selection),
    };
    let values = match grid.singles.take() {
        Some(singles) => Values::Single(builder.add_singles(singles, grid)?),
        None => {
            let cells = std::mem::take(&mut grid.cells);
            Values::Double(builder.add_cells(cells, grid)?)
        }
    };
    let weights = builder.weights.take();
    Ok((builder.finish(values)?, weights))
}

/// What each text is as a number, where its column may hold numbers.
fn amounts(grid: &Grid, selection: &Selection) -> Vec<Option<Amount>> {
    let amount = |text: &Text| match selection.features[text.feature?].kind {
        Kind::Undecided | Kind::Numbers | Kind::Weights => Amount::parse(&text.text),
        _ => None,
    };
    grid.texts.par_iter().map(amount).collect()
}

fn columns<'a>(
    values: &'a mut Array2<f64>,
    grid: &'a Grid,
    selection: &'a Selection,
    amounts: &'a [Option<Amount>],
) -> Vec<Column<'a>> {
    let mut has_text = vec![false; values.ncols()];
    for feature in grid.texts.iter().filter_map(|text| text.feature) {
        has_text[feature] = true;
    }
    let runs = grid.marks.runs_by_feature(values.ncols());
    let column = |(feature, (cells, doubtful_runs))| Column {
        grid,
        selection,
        amounts,
        feature,
        cells,
        has_text: has_text[feature],
        doubtful_runs,
    };
    values
        .columns_mut()
        .into_iter()
        .zip(runs)
        .enumerate()
        .map(column)
        .collect()
}

impl Builder<'_, '_> {
    /// Gives a type to each column of `cells`, and returns the values of those that are kept.
    fn add_cells(&mut self, mut cells: Vec<f64>, grid: &Grid) -> Result<Array2<f64>, Problem> {
        self.selection.missing.clear_numbers(&mut cells);
        let shape = (grid.rows(), self.selection.features.len());
        let mut values = Array2::from_shape_vec(shape, cells).expect("whole rows");
        let amounts = amounts(grid, self.selection);
        let columns = columns(&mut values, grid, self.selection, &amounts);
        let date_features = self.read_dates(&columns)?;
        let plan = |column: &Column| {
            if column.kind() != Kind::Side && date_features.contains(&column.feature) {
                return Ok(Plan::Dates);
            }
            self.plan(column)
        };
        let plans = columns.iter().map(plan).collect::<Result<Vec<_>, _>>()?;
        let known_texts = self.wanted.known().map_or_default(|known| &known.texts[..]);
        for (name, &feature) in known_texts.iter().zip(&self.selection.texts) {
            let column = &columns[feature];
            self.add_text(name.clone(), column.texts(&column.cells));
        }
        for (mut column, plan) in columns.into_iter().zip(plans) {
            match plan {
                Plan::Numbers(evidence) => self.add_numbers(&mut column, &evidence)?,
                Plan::Categories => self.add_categories(&mut column, false)?,
                Plan::DigitCodes => self.add_categories(&mut column, true)?,
                Plan::Text if self.wanted.is_training() => {
                    self.add_text(column.name(), column.texts(&column.cells))
                }
                Plan::Text | Plan::Dates => {}
                Plan::Side => self.add_side(&column)?,
            }
        }
        let dates = std::mem::take(&mut self.dates);
        let parts = dates::add_parts(dates, self.wanted, self.selection, &mut self.table);
        Ok(append_columns(keep_columns(values, &self.kept), &parts))
    }

    /// Returns the features that hold dates.
    fn read_dates(&mut self, columns: &[Column]) -> Result<Vec<usize>, Problem> {
        let mut features = Vec::new();
        if let Some(known) = self.wanted.known() {
            self.dates = self.date_reader.read(columns, known, self.note)?;
        } else {
            let found = self.date_reader.find(columns, self.note);
            self.dates = found.dates;
            features = found.unclear;
        }
        features.extend(self.dates.iter().map(|dates| dates.feature));
        Ok(features)
    }

    /// [`Self::add_cells`] for singles. They hold no text, so a column is either kept as it is or
    /// is no feature. Only the second kind is copied to doubles.
    fn add_singles(&mut self, mut singles: Vec<f32>, grid: &Grid) -> Result<Array2<f32>, Problem> {
        self.selection.missing.clear_numbers(&mut singles);
        let shape = (grid.rows(), self.selection.features.len());
        let values = Array2::from_shape_vec(shape, singles).expect("whole rows");
        for (feature, numbers) in values.columns().into_iter().enumerate() {
            let kind = self.selection.features[feature].kind;
            let is_side = matches!(kind, Kind::Side | Kind::IgnoredIdentifier);
            let reason = match kind {
                Kind::Undecided => useless::numbers(numbers, self.selection, feature),
                _ => None,
            };
            let holds_weights = self.selection.weights == Some(feature);
            if !is_side && !holds_weights && reason.is_none() {
                self.keep(feature);
                continue;
            }
            let mut doubles = numbers.mapv(f64::from);
            let mut column = Column {
                grid,
                selection: self.selection,
                amounts: &[],
                feature,
                cells: doubles.view_mut(),
                has_text: false,
                doubtful_runs: Vec::new(),
            };
            match reason {
                Some(reason) => {
                    self.leave_out(&column, reason, |row| column.spelt(column.cells[row]))?
                }
                None if holds_weights => self.add_numbers(&mut column, &Evidence::default())?,
                None => self.add_side(&column)?,
            }
        }
        Ok(keep_columns(values, &self.kept))
    }

    fn plan(&mut self, column: &Column) -> Result<Plan, Problem> {
        let guess = match self.selection.kind_of_cells(column.feature) {
            Kind::Side | Kind::IgnoredIdentifier => return Ok(Plan::Side),
            Kind::Dates => return Ok(Plan::Dates),
            Kind::Text => return Ok(Plan::Text),
            Kind::Undecided => guess::guess(column, self.rules.bad_cells_missing),
            Kind::Categories => Guess::Categories,
            Kind::Numbers | Kind::Probabilities | Kind::Weights => Guess::Numbers,
        };
        Ok(match guess {
            Guess::Numbers => Plan::Numbers(self.conventions.examine(column)?),
            Guess::Categories => Plan::Categories,
            Guess::DigitCodes => Plan::DigitCodes,
        })
    }

    fn add_numbers(&mut self, column: &mut Column, evidence: &Evidence) -> Result<(), Problem> {
        let known = self.wanted.known();
        let trained_mark =
            known.and_then(|known| known.decimal_marks.get(&column.feature).copied());
        let rules = numbers::Rules {
            mark: self.conventions.settle(column, evidence, trained_mark)?,
            takes_yes_no: known.is_some_and(|known| known.zero_or_one.contains(&column.feature)),
            bad_cells_missing: self.rules.bad_cells_missing,
            is_training: known.is_none(),
        };
        if self.selection.weights == Some(column.feature) {
            let weights = weights::read(column, &rules)?;
            self.weights = Some(weights.relative);
            self.table.weight_unit = Some(weights.mean);
            self.table.weight_column = Some(column.name());
        }
        if column.kind() == Kind::Weights {
            return Ok(());
        }
        // Reading them as numbers would lose any leading zeros.
        let may_identify = column.has_text && column.kind() == Kind::Undecided;
        let unread = may_identify.then(|| column.cells.to_vec());
        numbers::read(column, &rules, self.note)?;
        if column.kind() == Kind::Undecided
            && let Some(reason) =
                useless::numbers(column.cells.view(), self.selection, column.feature)
        {
            let cell = |row: usize| {
                unread
                    .as_ref()
                    .map_or(column.cells[row], |cells| cells[row])
            };
            return self.leave_out(column, reason, |row| column.spelt(cell(row)));
        }
        if rules.is_training && evidence.has_thousands(rules.mark) {
            self.table.decimal_marks.insert(self.kept.len(), rules.mark);
        }
        self.keep(column.feature);
        Ok(())
    }

    fn add_categories(&mut self, column: &mut Column, is_digit_code: bool) -> Result<(), Problem> {
        let is_guess = column.kind() == Kind::Undecided;
        let unread = is_guess.then(|| column.cells.to_vec());
        let categories = categories::read(column, is_guess);
        if let Some(unread) = unread
            && !self.judge_categories(column, &categories, &unread)?
        {
            return Ok(());
        }
        if let Some(spellings) = categories.merged {
            (self.note)(Note::MergedSpellings {
                column: column.name(),
                spellings,
            });
        }
        if is_digit_code {
            self.digit_codes.push(column.name());
        }
        self.table
            .categories
            .insert(self.kept.len(), categories.names);
        self.keep(column.feature);
        Ok(())
    }

    /// Whether a column that was taken for categories is to be kept as such. It may be text as well,
    /// or instead. `unread` are the cells that it had at first.
    fn judge_categories(
        &mut self,
        column: &Column,
        categories: &Categories,
        unread: &[f64],
    ) -> Result<bool, Problem> {
        let Categories { names, counts, .. } = categories;
        let reason = useless::categories(column.cells.view(), names, counts, &column.name());
        let text = match reason {
            None | Some(Reason::Identifier) => free_text::recognise(names, counts, &column.name()),
            Some(_) => None,
        };
        if text.is_some() {
            self.add_text(column.name(), column.texts(unread));
        }
        let category = |row: usize| match column.cells[row] {
            cell if cell.is_nan() => String::new(),
            cell => names[cell as usize].clone(),
        };
        match (text, reason) {
            (Some(FreeText::Sentences), _) => return Ok(reason.is_none() && useless::recur(counts)),
            (_, None) => return Ok(true),
            // Phrases that seldom repeat, such as titles, still say whom a row is about.
            (Some(FreeText::Phrases), Some(_)) => self.add_identifier(column, category)?,
            (None, Some(reason)) => self.leave_out(column, reason, category)?,
        }
        Ok(false)
    }

    fn add_text(&mut self, name: String, texts: Texts) {
        self.table.text_columns.push(TextColumn { name, texts });
    }

    fn add_identifier(
        &mut self,
        column: &Column,
        text: impl Fn(usize) -> String,
    ) -> Result<(), Problem> {
        self.identifiers.recognise(column, text);
        let groups = sides::read(column, SideRole::Identifier, None)?;
        self.table.side_columns.extend(groups);
        Ok(())
    }

    fn add_side(&mut self, column: &Column) -> Result<(), Problem> {
        if column.kind() == Kind::IgnoredIdentifier {
            self.table
                .side_columns
                .extend(sides::read(column, SideRole::Identifier, None)?);
        }
        let dates = self
            .dates
            .iter()
            .find(|dates| dates.feature == column.feature);
        let parser = dates.map(|dates| dates.parser);
        for &(place, role) in &self.selection.sides {
            if place == column.place() {
                self.table
                    .side_columns
                    .extend(sides::read(column, role, parser)?);
            }
        }
        Ok(())
    }

    fn keep(&mut self, feature: usize) {
        let Feature { place, kind } = self.selection.features[feature];
        let name = match self.wanted {
            Wanted::Known(known) => known.columns[feature].0.clone(),
            Wanted::All(_) => self.selection.name(place),
        };
        if kind != Kind::Undecided && self.wanted.is_training() {
            self.table.declared.insert(self.kept.len());
        }
        self.table.names.push(name);
        self.kept.push(feature);
    }

    /// `text` spells a row's cell.
    fn leave_out(
        &mut self,
        column: &Column,
        reason: Reason,
        text: impl Fn(usize) -> String,
    ) -> Result<(), Problem> {
        if reason.may_identify() {
            self.add_identifier(column, text)?;
        }
        self.left_out.entry(reason).or_default().push(column.name());
        Ok(())
    }

    fn finish(self, values: Values) -> Result<Table, Problem> {
        if !self.digit_codes.is_empty() {
            (self.note)(Note::DigitCodes {
                columns: self.digit_codes,
            });
        }
        for (reason, columns) in self.left_out {
            (self.note)(Note::LeftOut { reason, columns });
        }
        if self.table.names.is_empty()
            && self.table.text_columns.is_empty()
            && self.wanted.is_training()
        {
            return Err("no columns are left beside the label".into());
        }
        Ok(Table {
            values,
            identifiers: self.identifiers.finish(self.wanted),
            positions: self.selection.positions,
            missing: self.selection.missing.given.clone(),
            ..self.table
        })
    }
}
