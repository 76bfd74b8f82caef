//! A column of numbers as the weights of the rows.

use super::column::Column;
use super::numbers::{self, Rules};
use crate::message::problem::Problem;
use crate::message::quote::quoted;

pub(crate) struct Weights {
    /// Each row's weight over `mean`.
    pub relative: Vec<f32>,
    pub mean: f64,
}

/// The rows' weights. Rescaling here, in double precision, makes the result the
/// same in any unit. Rows of weight 0 must have been left out.
pub(crate) fn read(column: &mut Column, rules: &Rules) -> Result<Weights, Problem> {
    numbers::restore_thousands(column, rules.mark);
    let unit = numbers::usual_unit(column);
    let mut weights = Vec::with_capacity(column.cells.len());
    for (row, &cell) in column.cells.iter().enumerate() {
        match numbers::value(column, cell, unit, rules) {
            Some(weight) if weight >= 0.0 && weight.is_finite() => weights.push(weight),
            value => return Err(bad_weight(column, row, value)),
        }
    }
    // In units of the heaviest, no sum overflows.
    let heaviest = weights.iter().copied().fold(f64::MIN_POSITIVE, f64::max);
    let shares = weights.iter().map(|weight| weight / heaviest);
    let mean = shares.clone().sum::<f64>() / weights.len() as f64;
    let relative = |share: f64| ((share / mean) as f32).max(f32::MIN_POSITIVE);
    Ok(Weights {
        relative: shares.map(relative).collect(),
        mean: mean * heaviest,
    })
}

fn bad_weight(column: &Column, row: usize, value: Option<f64>) -> Problem {
    let text = quoted(&column.spelt(column.cells[row]));
    let fault = match value {
        Some(weight) if weight.is_nan() => "is missing".into(),
        Some(weight) if weight < 0.0 => format!("{text} is negative"),
        _ => format!("{text} is not a plain number"),
    };
    let place = column.locate(row);
    format!("{place}: the weight {fault}; give a number above 0, or 0 to leave the row out").into()
}
