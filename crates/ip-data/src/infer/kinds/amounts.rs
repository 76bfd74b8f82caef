//! A label column of numbers, as the amounts of a regression.

use std::collections::HashMap;

use ip_prob::Labels;
use ndarray::Array1;
use rayon::prelude::*;

use super::column::Column;
use super::decimal::Conventions;
use super::numbers::{self, Rules};
use crate::cells::amounts::{Amount, DecimalMark};
use crate::cells::digits::is_digit_code;
use crate::cells::spelling::class_name;
use crate::dataset::NamedLabels;
use crate::infer::grid::{Grid, Text, text_cell};
use crate::infer::selection::{Feature, Kind, Selection};
use crate::infer::wanted::{Task, Wanted};
use crate::message::problem::Problem;
use crate::message::quote::quoted;
use crate::texts::number_text;

/// Whole numbers are amounts if they have more different values than this, and others than that.
const MOST_WHOLE_CLASSES: usize = 20;
const MOST_FRACTIONAL_CLASSES: usize = 10;

/// So are this many different numbers or more, if most rows have one of their own.
const LEAST_AMOUNTS: usize = 6;

/// Whole numbers that count up from 0 or 1 are codes of classes, if none is rarer than this share of
/// the mean, and that is at least so many rows.
const LEAST_CODE_SHARE: f64 = 0.25;
const LEAST_CODE_ROWS: f64 = 4.0;

/// The labels are numbers if at most one row in this many has something else, which is then an error.
const STRAY_ONE_IN: usize = 20;

/// The task is judged on this many rows.
const JUDGED_ROWS: usize = 200_000;

/// The largest size of an amount. Larger ones could not be squared and summed.
pub const MOST_AMOUNT: f64 = 1e100;

/// Whether the label is to be read as amounts.
pub(crate) fn are_wanted(grid: &Grid, wanted: Wanted) -> bool {
    match wanted {
        Wanted::Known(known) => known.amounts,
        Wanted::All(roles) => match roles.task {
            Some(task) => task == Task::Amounts,
            None => look_like_amounts(grid),
        },
    }
}

fn look_like_amounts(grid: &Grid) -> bool {
    let mut rows_of = HashMap::<&str, usize>::new();
    let step = grid.labels.len().div_ceil(JUDGED_ROWS).max(1);
    for &text in grid.labels.iter().step_by(step) {
        *rows_of
            .entry(class_name(&grid.texts[text].text))
            .or_default() += 1;
    }
    let rows: usize = rows_of.values().sum();
    let number = |text: &str| {
        let amount = Amount::parse(text).filter(|_| !is_digit_code(text))?;
        DecimalMark::BOTH
            .into_iter()
            .find_map(|mark| amount.value(mark))
    };
    let numbers = rows_of.iter();
    let numbers = Vec::from_iter(numbers.filter_map(|(text, &rows)| Some((number(text)?, rows))));
    let number_rows: usize = numbers.iter().map(|(_, rows)| rows).sum();
    if (rows - number_rows) * STRAY_ONE_IN > rows {
        return false;
    }
    if numbers.len() >= LEAST_AMOUNTS && 2 * numbers.len() > rows {
        return true;
    }
    if numbers.iter().any(|(number, _)| number.fract() != 0.0) {
        return numbers.len() > MOST_FRACTIONAL_CLASSES;
    }
    numbers.len() > MOST_WHOLE_CLASSES && !are_codes(&numbers, number_rows)
}

/// `numbers` are whole and different, each with its rows.
fn are_codes(numbers: &[(f64, usize)], rows: usize) -> bool {
    let count = numbers.len() as f64;
    let mean_rows = rows as f64 / count;
    let is_code = |&(number, rows): &(f64, usize)| {
        (0.0..=count).contains(&number) && rows as f64 >= LEAST_CODE_SHARE * mean_rows
    };
    mean_rows >= LEAST_CODE_ROWS && numbers.iter().all(is_code)
}

/// The label column, read as any column of numbers is. If not `strict`, the amounts are only carried
/// along, and those that cannot be read are missing.
pub(crate) fn read(
    grid: &Grid,
    selection: &Selection,
    conventions: &mut Conventions,
    strict: bool,
) -> Result<Option<NamedLabels>, Problem> {
    let Some(place) = selection.label else {
        return Ok(None);
    };
    let mut with_label = Selection {
        names: selection.names.clone(),
        features: selection.features.clone(),
        positions: selection.positions,
        ..Selection::default()
    };
    with_label.features.push(Feature {
        place,
        kind: Kind::Numbers,
    });
    let parse = |text: &Text| {
        let is_amount = text.feature.is_none() && !selection.missing.matches(&text.text);
        is_amount.then(|| Amount::parse(&text.text))?
    };
    let parsed: Vec<_> = grid.texts.par_iter().map(parse).collect();
    let mut cells = Array1::from_iter(grid.labels.iter().map(|&text| text_cell(text)));
    let column = Column {
        grid,
        selection: &with_label,
        amounts: &parsed,
        feature: selection.features.len(),
        cells: cells.view_mut(),
        has_text: true,
        doubtful_runs: Vec::new(),
    };
    let amounts = match numbers_of(&column, conventions, strict) {
        Err(_) if !strict => vec![f64::NAN; grid.rows()],
        amounts => amounts?,
    };
    Ok(Some(NamedLabels::of_amounts(
        selection.name(place),
        Labels::of_amounts(amounts),
    )))
}

/// Whether the source has types, and spelt the labels itself. Other columns' marks are then no guide.
fn came_as_numbers(column: &Column) -> bool {
    let is_shortest = |text: &str| text.parse().is_ok_and(|it| number_text(it) == text);
    let mut texts = column.cells.iter().filter_map(|&cell| column.text(cell));
    column.grid.separator == 0 && texts.all(|text| text.is_empty() || is_shortest(text))
}

fn numbers_of(
    column: &Column,
    conventions: &mut Conventions,
    strict: bool,
) -> Result<Vec<f64>, Problem> {
    let evidence = conventions.examine(column)?;
    let mark = match conventions.settle(column, &evidence, None) {
        Ok(DecimalMark::Comma) | Err(_) if came_as_numbers(column) => DecimalMark::Point,
        mark => mark?,
    };
    let rules = Rules {
        mark,
        takes_yes_no: false,
        bad_cells_missing: false,
        is_training: strict,
    };
    let unit = numbers::usual_unit(column);
    let amount = |(row, &cell): (usize, &f64)| match numbers::value(column, cell, unit, &rules) {
        Some(amount) if amount.abs() <= MOST_AMOUNT => Ok(amount),
        _ if !strict => Ok(f64::NAN),
        value => {
            let fault = match value {
                Some(_) => format!("is beyond the limit of {MOST_AMOUNT:e}"),
                None => "is not a number like the others".into(),
            };
            let text = quoted(&column.spelt(cell));
            let place = column.locate(row);
            Err(format!(
                "{place}: the amount {text} {fault}; correct it, or empty it to leave the row out"
            )
            .into())
        }
    };
    column.cells.iter().enumerate().map(amount).collect()
}
