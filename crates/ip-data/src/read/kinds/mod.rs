//! Gives each column its type, or leaves it out.

mod categories;
mod column;
mod decimal;
mod guess;
mod numbers;
mod sides;
mod times;
mod useless;

use std::collections::BTreeMap;

use ndarray::Array2;
use rayon::prelude::*;

pub(super) use decimal::Conventions;
pub use useless::{is_named_as_identifier, name_words};

use super::cells::amounts::Amount;
use super::columns::{Kind, Selection};
use super::grid::{Grid, Text};
use super::{Format, Note, Problem, Wanted, quoted, some_of};
use crate::{SideRole, Table};
use column::Column;
use decimal::Evidence;
use guess::Guess;
use useless::Reason;

/// What is to become of a column.
enum Plan {
    Numbers(Evidence),
    Categories,
    DigitCodes,
    Side,
}

/// A table that is being put together, column by column.
struct Builder<'a, 'n> {
    wanted: Wanted<'a>,
    format: &'a Format,
    conventions: &'a mut Conventions,
    note: &'a mut Note<'n>,
    /// All but the values.
    table: Table,
    /// The features that the table keeps.
    kept: Vec<usize>,
    left_out: BTreeMap<Reason, Vec<String>>,
    digit_codes: Vec<String>,
}

/// `conventions` are those of the file's earlier batches.
pub(super) fn table(
    grid: &mut Grid,
    selection: &Selection,
    wanted: Wanted,
    format: &Format,
    conventions: &mut Conventions,
    note: &mut Note,
) -> Result<Table, Problem> {
    if grid.rows() == 0 && matches!(wanted, Wanted::All(_)) {
        return Err("there are no rows".into());
    }
    selection.missing.clear_numbers(&mut grid.cells);
    let shape = (grid.rows(), selection.features.len());
    let mut values =
        Array2::from_shape_vec(shape, std::mem::take(&mut grid.cells)).expect("whole rows");
    let amounts = amounts(grid, selection);
    let columns = columns(&mut values, grid, selection, &amounts);

    let mut builder = Builder {
        wanted,
        format,
        conventions,
        note,
        table: Table::default(),
        kept: Vec::new(),
        left_out: BTreeMap::new(),
        digit_codes: Vec::new(),
    };
    let plans = columns
        .iter()
        .map(|column| builder.plan(column))
        .collect::<Result<Vec<_>, _>>()?;
    for (mut column, plan) in columns.into_iter().zip(plans) {
        match plan {
            Plan::Numbers(evidence) => builder.add_numbers(&mut column, &evidence)?,
            Plan::Categories => builder.add_categories(&mut column, false)?,
            Plan::DigitCodes => builder.add_categories(&mut column, true)?,
            Plan::Side => builder.add_side(&column)?,
        }
    }
    builder.finish(values, selection)
}

/// What each text is as a number, where its column may hold numbers.
fn amounts(grid: &Grid, selection: &Selection) -> Vec<Option<Amount>> {
    let amount = |text: &Text| match selection.features[text.feature?].1 {
        Kind::Undecided | Kind::Numbers => Amount::parse(&text.text),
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
    fn plan(&mut self, column: &Column) -> Result<Plan, Problem> {
        let guess = match column.kind() {
            Kind::Side | Kind::IgnoredIdentifier => return Ok(Plan::Side),
            Kind::Undecided => guess::guess(column, self.format.bad_cells_missing),
            Kind::Categories => Guess::Categories,
            Kind::Numbers | Kind::Probabilities => Guess::Numbers,
        };
        Ok(match guess {
            Guess::Numbers => Plan::Numbers(self.conventions.examine(column)?),
            Guess::Categories => Plan::Categories,
            Guess::DigitCodes => Plan::DigitCodes,
        })
    }

    fn add_numbers(&mut self, column: &mut Column, evidence: &Evidence) -> Result<(), Problem> {
        let known = if let Wanted::Known(known) = self.wanted {
            Some(known)
        } else {
            None
        };
        let trained_mark =
            known.and_then(|known| known.decimal_marks.get(&column.feature).copied());
        let rules = numbers::Rules {
            mark: self.conventions.settle(column, evidence, trained_mark)?,
            takes_yes_no: known.is_some_and(|known| known.zero_or_one.contains(&column.feature)),
            bad_cells_missing: self.format.bad_cells_missing,
            is_training: known.is_none(),
        };
        numbers::read(column, &rules, self.note)?;
        if column.kind() == Kind::Undecided {
            let is_leading = column.place() == 0 && column.selection.positions.is_some();
            let has_company = column.selection.features.len() > 1;
            if let Some(reason) =
                useless::numbers(column.cells.view(), &column.name(), is_leading, has_company)
            {
                return self.leave_out(column, reason);
            }
        }
        if rules.is_training && evidence.has_thousands(rules.mark) {
            self.table.decimal_marks.insert(self.kept.len(), rules.mark);
        }
        self.keep(column);
        Ok(())
    }

    fn add_categories(&mut self, column: &mut Column, is_digit_code: bool) -> Result<(), Problem> {
        let is_guess = column.kind() == Kind::Undecided;
        let categories = categories::read(column, is_guess);
        if is_guess
            && let Some(reason) = useless::categories(column.cells.view(), &categories.names)
        {
            return self.leave_out(column, reason);
        }
        if let Some([first, second]) = &categories.merged {
            (self.note)(format!(
                "In {}, spellings such as {} and {} count as one category. --categorical keeps them apart.",
                quoted(&column.name()),
                quoted(first),
                quoted(second)
            ));
        }
        if is_digit_code {
            self.digit_codes.push(quoted(&column.name()));
        }
        self.table
            .categories
            .insert(self.kept.len(), categories.names);
        self.keep(column);
        Ok(())
    }

    fn add_side(&mut self, column: &Column) -> Result<(), Problem> {
        if column.kind() == Kind::IgnoredIdentifier {
            self.table
                .side_columns
                .extend(sides::read(column, SideRole::Identifier)?);
        }
        for &(_, role) in column
            .selection
            .sides
            .iter()
            .filter(|(place, _)| *place == column.place())
        {
            self.table.side_columns.extend(sides::read(column, role)?);
        }
        Ok(())
    }

    fn keep(&mut self, column: &Column) {
        let name = match self.wanted {
            Wanted::Known(known) => known.columns[column.feature].0.clone(),
            Wanted::All(_) => column.name(),
        };
        if column.kind() != Kind::Undecided && matches!(self.wanted, Wanted::All(_)) {
            self.table.declared.insert(self.kept.len());
        }
        self.table.names.push(name);
        self.kept.push(column.feature);
    }

    fn leave_out(&mut self, column: &Column, reason: Reason) -> Result<(), Problem> {
        if reason.may_identify() {
            self.table
                .side_columns
                .extend(sides::read(column, SideRole::Identifier)?);
        }
        self.left_out
            .entry(reason)
            .or_default()
            .push(quoted(&column.name()));
        Ok(())
    }

    fn finish(self, values: Array2<f64>, selection: &Selection) -> Result<Table, Problem> {
        if !self.digit_codes.is_empty() {
            (self.note)(format!(
                "Read as codes, for their leading zeros or their length: {}. --numeric keeps one as numbers.",
                some_of(self.digit_codes, 12)
            ));
        }
        for (reason, names) in self.left_out {
            (self.note)(format!(
                "Left out as {reason}: {}.{}",
                some_of(names, 12),
                reason.remedy()
            ));
        }
        if self.kept.is_empty() && matches!(self.wanted, Wanted::All(_)) {
            return Err("no columns are left beside the label".into());
        }
        Ok(Table {
            values: keep_columns(values, &self.kept),
            positions: selection.positions,
            missing: selection.missing.given.clone(),
            ..self.table
        })
    }
}

/// In place, so that a large table is never held twice.
fn keep_columns(values: Array2<f64>, kept: &[usize]) -> Array2<f64> {
    let (rows, width) = values.dim();
    if kept.len() == width {
        return values;
    }
    let mut cells = values.into_raw_vec_and_offset().0;
    for row in 0..rows {
        for (to, from) in kept.iter().enumerate() {
            cells[row * kept.len() + to] = cells[row * width + from];
        }
    }
    cells.truncate(rows * kept.len());
    Array2::from_shape_vec((rows, kept.len()), cells).expect("whole rows")
}
