//! The column that orders the rows.

use super::column::Column;
use super::dates::ambiguous;
use crate::cells::amounts::{Amount, DecimalMark};
use crate::cells::dates::{DateOrder, DateParser};
use crate::message::problem::Problem;
use crate::message::quote::quoted;

/// A number for each row that rises with time. `settled` reads the dates, if it is known how.
pub(crate) fn read(column: &Column, settled: Option<DateParser>) -> Result<Vec<f64>, Problem> {
    if let Some(row) = column
        .cells
        .iter()
        .position(|&cell| cell.is_nan() && column.text(cell).is_none())
    {
        return Err(format!(
            "{}: the time is missing; fill it in, or remove the row",
            column.locate(row)
        )
        .into());
    }
    let mut readings: Vec<Vec<f64>> = Vec::new();
    let mut farthest_fault = 0;
    let parsers = settled.map_or_else(|| possible_parsers(column), |parser| vec![parser]);
    for parser in parsers {
        match read_with(column, |text| Some(parser.parse(text)?.instant())) {
            Ok(times) => readings.push(times),
            Err(row) => farthest_fault = farthest_fault.max(row),
        }
    }
    let Some(first) = readings.pop() else {
        let with_mark = |mark| read_with(column, |text| Amount::parse(text)?.value(mark));
        let numbers = with_mark(DecimalMark::Point).or_else(|_| with_mark(DecimalMark::Comma));
        return numbers.map_err(|row| unreadable(column, farthest_fault.max(row)));
    };
    match readings
        .iter()
        .find_map(|other| first_disagreement(&first, other))
    {
        None => Ok(first),
        Some(row) => Err(ambiguous(column, row)),
    }
}

/// Short years seldom come first, except in the shortened ISO form.
fn possible_parsers(column: &Column) -> Vec<DateParser> {
    let first_text = column.filled().find_map(|cell| column.text(cell));
    let has_dashes = first_text.is_some_and(|text| text.contains('-'));
    let orders = DateOrder::ALL.into_iter();
    let possible = orders.filter(|&order| has_dashes || order != DateOrder::YearFirst);
    possible.map(DateParser::of).collect()
}

/// Every row's time, or the first row that has none.
fn read_with(column: &Column, parse: impl Fn(&str) -> Option<f64>) -> Result<Vec<f64>, usize> {
    let time =
        |(row, &cell): (usize, &f64)| column.text(cell).map_or(Some(cell), &parse).ok_or(row);
    column.cells.iter().enumerate().map(time).collect()
}

fn unreadable(column: &Column, row: usize) -> Problem {
    format!(
        "{}: {} is no time, or is not written like those above it; \
         write every time as a number, or every one as 2026-01-31 or 2026-01-31 14:30 is written",
        column.locate(row),
        quoted(&column.spelt(column.cells[row]))
    )
    .into()
}

/// A row that two readings put in different places.
fn first_disagreement(first: &[f64], second: &[f64]) -> Option<usize> {
    if first == second {
        return None;
    }
    let mut rows = Vec::from_iter(0..first.len());
    rows.sort_by(|&a, &b| first[a].total_cmp(&first[b]));
    let differs =
        |&&[a, b]: &&[usize; 2]| first[a].total_cmp(&first[b]) != second[a].total_cmp(&second[b]);
    let &[earlier, later] = rows.array_windows().find(differs)?;
    Some(if first[earlier] == second[earlier] {
        later
    } else {
        earlier
    })
}
