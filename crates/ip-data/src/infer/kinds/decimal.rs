//! Which decimal mark each column of numbers has, and so what `1,200` and `1.200` mean in it.

use std::collections::HashMap;

use super::column::Column;
use crate::cells::amounts::DecimalMark::{self, Comma, Point};
use crate::cells::amounts::Unit;
use crate::message::problem::Problem;

/// A mark is proven if at least one in this many of a column's cells needs it.
const CELLS_FOR_EACH_PROOF: usize = 10;

/// What one column's own cells show.
#[derive(Default)]
pub(crate) struct Evidence {
    /// The mark that they leave no doubt of.
    proven: Option<DecimalMark>,
    /// The mark that a few cells need. Those may be damaged, so other columns overrule them.
    hinted: Option<DecimalMark>,
    /// By mark, a row in which it could be either kind.
    doubtful_rows: [Option<usize>; 2],
    currency: Option<Unit>,
    /// Whether some price has neither mark, as `792 €` has.
    has_round_price: bool,
    /// By mark, whether some cell that needs it as the decimal one also has the other mark.
    shows_thousands: [bool; 2],
}

impl Evidence {
    /// Whether the column separates thousands, given that this is its decimal mark.
    pub fn has_thousands(&self, mark: DecimalMark) -> bool {
        self.doubtful_rows[mark.other() as usize].is_some() || self.shows_thousands[mark as usize]
    }

    fn add_texts(&mut self, column: &Column) {
        let mut proofs = [0; 2];
        for (row, &cell) in column.cells.iter().enumerate() {
            let Some(amount) = column.amount(cell) else {
                continue;
            };
            let is_price = matches!(amount.unit, Unit::Currency(_));
            if is_price {
                self.currency = Some(amount.unit);
            }
            if let Some(mark) = amount.proves() {
                proofs[mark as usize] += 1;
                let has_other_mark = column
                    .text(cell)
                    .is_some_and(|text| text.contains(mark.other().symbol()));
                self.shows_thousands[mark as usize] |= has_other_mark;
            } else if let Some(mark) = amount.doubtful_mark() {
                self.doubtful_rows[mark as usize].get_or_insert(row);
            } else {
                self.has_round_price |= is_price;
            }
        }
        let commoner = if proofs[Comma as usize] > proofs[Point as usize] {
            Comma
        } else {
            Point
        };
        match proofs[commoner as usize] {
            0 => {}
            count if CELLS_FOR_EACH_PROOF * count >= column.filled().count() => {
                self.proven = Some(commoner)
            }
            _ => self.hinted = Some(commoner),
        }
    }

    /// The mark that a column of prices implies by itself. Prices seldom have three decimals, and
    /// never beside others that have none.
    fn implied_by_prices(&self) -> Option<DecimalMark> {
        let currency = self.currency?;
        match self.doubtful_rows {
            [Some(_), Some(_)] => None,
            [Some(_), None] if self.has_round_price => Some(Comma),
            [None, Some(_)] if self.has_round_price => Some(Point),
            _ => currency.implies_decimal_point().then_some(Point),
        }
    }

    /// The mark that files like this one have as a rule.
    fn usual(&self, column: &Column) -> Option<DecimalMark> {
        let separator = column.grid.separator;
        if separator != b',' && has_zeros_unlike_decimals(column) {
            return None;
        }
        match self.doubtful_rows {
            [Some(_), None] if self.currency.is_none() => Some(Point),
            [None, Some(_)] if separator == b';' => Some(Comma),
            [None, Some(_)] if separator == b',' || self.currency.is_some() => Some(Point),
            _ => None,
        }
    }
}

/// What is known of a file's decimal marks. It lasts from batch to batch, so that they all agree.
#[derive(Default)]
pub(crate) struct Conventions {
    /// The mark that the user gave for columns that leave it in doubt.
    given: Option<DecimalMark>,
    /// By mark, whether some column has proven it.
    proven: [bool; 2],
    /// The mark that each feature has been read with.
    settled: HashMap<usize, DecimalMark>,
}

impl Conventions {
    pub fn new(given: Option<DecimalMark>) -> Self {
        Self {
            given,
            ..Self::default()
        }
    }

    /// Must see every column of numbers before [`Self::settle`] is asked about any.
    pub(crate) fn examine(&mut self, column: &Column) -> Result<Evidence, Problem> {
        let mut evidence = Evidence::default();
        for run in &column.doubtful_runs {
            if evidence.doubtful_rows[run.mark as usize].is_none() {
                evidence.doubtful_rows[run.mark as usize] = column.rows_of(run).next();
            }
        }
        if column.has_text {
            evidence.add_texts(column);
        }
        evidence.proven = self.proven_by_plain_cells(column)?.or(evidence.proven);
        if let Some(mark) = evidence.proven {
            self.proven[mark as usize] = true;
        }
        Ok(evidence)
    }

    fn proven_by_plain_cells(&self, column: &Column) -> Result<Option<DecimalMark>, Problem> {
        let unit = column.grid.record_kind;
        let proofs = DecimalMark::BOTH.map(|mark| column.grid.marks.proof(column.feature, mark));
        let (mark, line) = match proofs {
            [None, None] => return Ok(None),
            [Some(line), None] => (Point, line),
            [None, Some(line)] => (Comma, line),
            [Some(point), Some(comma)] => {
                return Err(format!(
                    "{} has a decimal point on {unit} {point} and a decimal comma on {unit} {comma}; use one of them",
                    column.describe()
                ).into());
            }
        };
        if self.settled.get(&column.feature) == Some(&mark.other()) {
            return Err(format!(
                "{} has the decimal mark `{}` on {unit} {line}, unlike the cells above it; use one decimal mark",
                column.describe(),
                mark.symbol()
            ).into());
        }
        Ok(Some(mark))
    }

    /// A column's decimal mark. `trained` is the one that it had in a model's training file, if it
    /// separated thousands there.
    pub(crate) fn settle(
        &mut self,
        column: &Column,
        evidence: &Evidence,
        trained: Option<DecimalMark>,
    ) -> Result<DecimalMark, Problem> {
        let of_file = match self.proven {
            [true, false] => Some(Point),
            [false, true] => Some(Comma),
            _ => None,
        };
        let known = self
            .settled
            .get(&column.feature)
            .copied()
            .or(evidence.proven);
        let hinted = evidence
            .hinted
            .map(|hint| self.given.or(of_file).unwrap_or(hint));
        let doubt = DecimalMark::BOTH
            .into_iter()
            .find_map(|mark| Some((mark, evidence.doubtful_rows[mark as usize]?)));
        let mark = match (known.or(hinted), doubt) {
            (Some(mark), _) => mark,
            // No cell depends on the mark.
            (None, None) => return Ok(Point),
            (None, Some((doubtful, row))) => {
                let trained = trained.filter(|&mark| mark == doubtful.other());
                let inferred = match (of_file, trained) {
                    (Some(first), Some(second)) if first != second => None,
                    (None, None) if self.proven == [false; 2] => evidence.usual(column),
                    _ => of_file.or(trained),
                };
                let mark = self.given.or(evidence.implied_by_prices()).or(inferred);
                mark.ok_or_else(|| ambiguous(column, doubtful, row))?
            }
        };
        self.settled.insert(column.feature, mark);
        Ok(mark)
    }
}

/// Whether a cell such as `1.200` stands beside one such as `950`. A program that kept the zeros of
/// the first as decimals would have written `950.000`.
fn has_zeros_unlike_decimals(column: &Column) -> bool {
    let mut is_doubtful = vec![false; column.cells.len()];
    for run in &column.doubtful_runs {
        is_doubtful[column.rows_of(run)].fill(true);
    }
    // A label's cells are all text.
    let number = |(&cell, &is_doubtful): (&f64, &bool)| match column.amount(cell) {
        Some(amount) if amount.unit == Unit::None => {
            let mark = amount.doubtful_mark();
            let value = amount.value(mark.unwrap_or(Point));
            (value.unwrap_or(f64::NAN), mark.is_some())
        }
        _ => (cell, is_doubtful),
    };
    let cells = || column.cells.iter().zip(&is_doubtful).map(number);
    let ends_in_zero = |cell: f64| (1000.0 * cell).round() % 10.0 == 0.0;
    cells().any(|(cell, is_doubtful)| is_doubtful && ends_in_zero(cell))
        && cells().any(|(cell, is_doubtful)| !is_doubtful && cell.abs() >= 1.0)
}

fn ambiguous(column: &Column, mark: DecimalMark, row: usize) -> Problem {
    let cell = column.cells[row];
    let text = match column.text(cell) {
        Some(text) => text.into(),
        None => format!("{cell:.3}").replace('.', &mark.symbol().to_string()),
    };
    Problem::AmbiguousMark {
        cell: Box::new(column.locate(row)),
        mark,
        text,
    }
}
