//! Turns every cell of a column into a number, or names those that are none.

use std::collections::BTreeMap;

use super::column::Column;
use crate::cells::amounts::{DecimalMark, Unit};
use crate::cells::yes_no;
use crate::infer::selection::Kind;
use crate::message::note::{Note, OnNote};
use crate::message::problem::{BadCellRemedy, Problem};

/// With more, taking them as missing would leave next to nothing of a column, so it is not advised.
const MOST_BAD_CELLS_FOR_EACH_GOOD_ONE: usize = 10;

/// How to read one column.
pub(crate) struct Rules {
    pub mark: DecimalMark,
    /// Whether yes and no stand for 1 and 0.
    pub takes_yes_no: bool,
    pub bad_cells_missing: bool,
    pub is_training: bool,
}

pub(crate) fn read(column: &mut Column, rules: &Rules, note: &mut OnNote) -> Result<(), Problem> {
    restore_thousands(column, rules.mark);
    if !column.has_text {
        return Ok(());
    }
    let unit = usual_unit(column);
    let mut bad_rows = Vec::new();
    for row in 0..column.cells.len() {
        match value(column, column.cells[row], unit, rules) {
            Some(value) => column.cells[row] = value,
            None => bad_rows.push(row),
        }
    }
    if !bad_rows.is_empty() {
        judge_bad_cells(column, &bad_rows, rules, note)?;
    }
    for row in bad_rows {
        column.cells[row] = f64::NAN;
    }
    Ok(())
}

/// Mends the cells that were read with the other mark as their decimal one.
pub(super) fn restore_thousands(column: &mut Column, mark: DecimalMark) {
    for run in std::mem::take(&mut column.doubtful_runs) {
        if run.mark == mark {
            continue;
        }
        for row in column.rows_of(run) {
            column.cells[row] = (1000.0 * column.cells[row]).round();
        }
    }
}

/// A price may lack its currency. `0.5` beside `12%` or `1:30` is on some other scale.
fn is_bare_number_allowed(unit: Unit) -> bool {
    matches!(unit, Unit::None | Unit::Currency(_))
}

pub(super) fn usual_unit(column: &Column) -> Unit {
    let mut counts = BTreeMap::<Unit, usize>::new();
    for cell in column.filled().filter(|&cell| cell != 0.0) {
        let unit = column.amount(cell).map(|amount| amount.unit);
        if let Some(unit) = unit.or((!cell.is_nan()).then_some(Unit::None)) {
            *counts.entry(unit).or_default() += 1;
        }
    }
    let bare = counts.remove(&Unit::None).unwrap_or(0);
    match counts.into_iter().max_by_key(|&(_, count)| count) {
        Some((unit, count)) if is_bare_number_allowed(unit) || count >= bare => unit,
        _ => Unit::None,
    }
}

/// A cell's number, or NaN if it is missing. A bad cell has neither.
pub(super) fn value(column: &Column, cell: f64, usual: Unit, rules: &Rules) -> Option<f64> {
    let (value, unit) = match (column.amount(cell), column.text(cell)) {
        (Some(amount), _) => (amount.value(rules.mark)?, amount.unit),
        (None, Some(text)) => {
            return yes_no::answer(text)
                .filter(|_| rules.takes_yes_no)
                .map(f64::from);
        }
        (None, None) if cell.is_nan() => return Some(cell),
        (None, None) => (cell, Unit::None),
    };
    let fits =
        unit == usual || value == 0.0 || (unit == Unit::None && is_bare_number_allowed(usual));
    fits.then_some(value)
}

/// Refuses the bad cells in these rows, or makes a note of them if they are to be missing.
fn judge_bad_cells(
    column: &Column,
    rows: &[usize],
    rules: &Rules,
    note: &mut OnNote,
) -> Result<(), Problem> {
    let cells = column.bad_cells(rows);
    let good = column.filled().count() - rows.len();
    if rules.bad_cells_missing && (good > 0 || !rules.is_training) {
        note(Note::BadCellsMissing(cells));
        return Ok(());
    }
    let mut remedies = Vec::new();
    if rows.len() <= MOST_BAD_CELLS_FOR_EACH_GOOD_ONE * good {
        remedies.push(BadCellRemedy::TakeAsMissing);
    }
    if column.kind() == Kind::Undecided {
        remedies.extend([BadCellRemedy::ReadAsText, BadCellRemedy::Ignore]);
    } else if rules.is_training {
        remedies.push(BadCellRemedy::Redeclare);
    }
    Err(Problem::BadCells {
        cells: Box::new(cells),
        remedies,
    })
}
