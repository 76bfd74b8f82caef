//! From the text of a cell to its value in a grid: a number, a gap, or text for its column to judge.

use std::collections::HashMap;

use super::grid::{Grid, text_cell};
use super::selection::Kind;
use crate::cells::amounts::DecimalMark;
use crate::cells::digits::is_digit_code;
use crate::cells::missing::Missing;
use crate::cells::numbers::{comma_number, log_probability, may_be_digit_code, plain_number};

/// How one source's cells are parsed. A cell is given trimmed.
pub(crate) struct CellParser {
    pub missing: Missing,
    /// What separates the cells.
    pub separator: u8,
    /// In a sheet, a plain number was stored as a number.
    pub is_sheet: bool,
}

/// A grid that is being filled. It holds each text of a column once.
#[derive(Default)]
pub(crate) struct Filling {
    pub grid: Grid,
    /// Whether some text was not UTF-8.
    pub not_text: bool,
    /// The index of each text, under its column's four bytes and its own.
    known: HashMap<Vec<u8>, usize>,
    key: Vec<u8>,
}

impl CellParser {
    /// For text that is in no text file. It is taken as the cells of a CSV file would be.
    pub fn like_csv(missing: Missing) -> Self {
        Self {
            missing,
            separator: b',',
            is_sheet: false,
        }
    }

    /// A cell of a feature of any kind.
    pub fn parse(
        &self,
        cell: &[u8],
        kind: Kind,
        feature: usize,
        line: u64,
        filling: &mut Filling,
    ) -> f64 {
        match kind {
            Kind::Undecided | Kind::Numbers | Kind::Weights => {
                self.number(cell, feature, line, filling)
            }
            Kind::Probabilities => self.probability(cell, feature, filling),
            Kind::Categories | Kind::Text | Kind::Dates | Kind::Side | Kind::IgnoredIdentifier => {
                self.exact(cell, feature, filling)
            }
        }
    }

    /// A cell of a column that may hold numbers.
    #[inline(always)]
    pub fn number(&self, cell: &[u8], feature: usize, line: u64, filling: &mut Filling) -> f64 {
        match plain_number(cell) {
            Some(value) if !may_be_digit_code(cell, value) => {
                self.observe_point(cell, feature, line, filling);
                value
            }
            _ => self.unusual(cell, feature, line, filling),
        }
    }

    /// A sheet's own numbers say nothing about the decimal mark of those that it holds as text.
    #[inline(always)]
    fn observe_point(&self, cell: &[u8], feature: usize, line: u64, filling: &mut Filling) {
        if !self.is_sheet {
            filling
                .grid
                .marks
                .observe(cell, feature, DecimalMark::Point, line);
        }
    }

    /// A missing value, a number with a decimal comma, or text that the whole column will decide on.
    #[inline(never)]
    fn unusual(&self, cell: &[u8], feature: usize, line: u64, filling: &mut Filling) -> f64 {
        let text = std::str::from_utf8(cell).map(str::trim);
        if text.is_ok_and(|text| self.missing.matches(text)) {
            return f64::NAN;
        }
        if let Some(value) = plain_number(cell).filter(|_| !text.is_ok_and(is_digit_code)) {
            self.observe_point(cell, feature, line, filling);
            return value;
        }
        // Where commas separate the cells, one within a cell is more often part of a category.
        if self.separator != b','
            && let Some(value) = comma_number(cell)
        {
            filling
                .grid
                .marks
                .observe(cell, feature, DecimalMark::Comma, line);
            return value;
        }
        text_cell(filling.text(Some(feature), cell))
    }

    /// The logarithm of a probability. None has thousands, so either mark is a decimal one.
    pub fn probability(&self, cell: &[u8], feature: usize, filling: &mut Filling) -> f64 {
        // A sheet puts a no-break space before a number that it holds as text.
        let cell = cell.strip_prefix("\u{A0}".as_bytes()).unwrap_or(cell);
        let value = plain_number(cell).or_else(|| comma_number(cell));
        let log = value.and_then(|value| log_probability(&String::from_utf8_lossy(cell), value));
        log.unwrap_or_else(|| self.exact(cell, feature, filling))
    }

    /// A cell that keeps its spelling, even where it is a number.
    pub fn exact(&self, cell: &[u8], feature: usize, filling: &mut Filling) -> f64 {
        if std::str::from_utf8(cell).is_ok_and(|text| self.missing.matches(text.trim())) {
            return f64::NAN;
        }
        text_cell(filling.text(Some(feature), cell))
    }
}

impl Filling {
    /// The index of a text of this feature, or of the label.
    pub fn text(&mut self, feature: Option<usize>, cell: &[u8]) -> usize {
        let column = feature.map_or(u32::MAX, |feature| feature as u32);
        self.key.clear();
        self.key.extend(column.to_le_bytes());
        self.key.extend_from_slice(cell);
        if let Some(&index) = self.known.get(&self.key) {
            return index;
        }
        let text = std::str::from_utf8(cell);
        self.not_text |= text.is_err();
        let index = self
            .grid
            .add_text(feature, text.unwrap_or_default().trim().into());
        self.known.insert(self.key.clone(), index);
        index
    }
}
