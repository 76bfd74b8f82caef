//! One task of reading: whole records, into a grid.

use std::collections::HashMap;

use super::cells::{comma_number, log_probability, may_be_digit_code, plain_number};
use super::records::Splitter;
use crate::DecimalMark;
use crate::read::Problem;
use crate::read::cells::is_digit_code;
use crate::read::cells::missing::Missing;
use crate::read::columns::{Kind, Selection};
use crate::read::encoding::NOT_TEXT;
use crate::read::grid::{Grid, Text, text_cell};
use crate::read::marks::Marks;

/// What to do with a column of the file.
#[derive(Clone, Copy)]
enum Role {
    Skip,
    Label,
    Feature(u32),
    Probability(u32),
    /// Text that keeps its spelling, even where it is a number.
    Exact(u32),
    /// The same, in any encoding.
    Bytes(u32),
}

pub(super) struct BlockReader {
    roles: Vec<Role>,
    features: usize,
    separator: u8,
    /// In a sheet, rows may stop short of the last column, and a plain number was stored as one.
    is_sheet: bool,
    missing: Missing,
}

/// A fault on a line that was counted from the block's start.
pub(super) type Fault = (u64, Problem);

#[derive(Default)]
struct Filling {
    grid: Grid,
    /// The index of each text, under its column's four bytes and its own.
    known: HashMap<Vec<u8>, usize>,
    key: Vec<u8>,
    not_text: bool,
}

impl BlockReader {
    pub fn new(selection: &Selection, separator: u8, is_sheet: bool) -> Self {
        let mut roles = vec![Role::Skip; selection.names.len()];
        for (&(place, kind), feature) in selection.features.iter().zip(0..) {
            roles[place] = match kind {
                Kind::Probabilities => Role::Probability(feature),
                Kind::Categories | Kind::Side => Role::Exact(feature),
                Kind::IgnoredIdentifier => Role::Bytes(feature),
                Kind::Undecided | Kind::Numbers => Role::Feature(feature),
            };
        }
        selection
            .label
            .into_iter()
            .for_each(|place| roles[place] = Role::Label);
        Self {
            roles,
            features: selection.features.len(),
            separator,
            is_sheet,
            missing: selection.missing.clone(),
        }
    }

    /// The grid, whose cells overwrite `spare`, and the number of lines.
    pub fn read(&self, mut text: &[u8], mut spare: Vec<f64>) -> Result<(Grid, u64), Fault> {
        let mut filling = Filling::default();
        let mut splitter = Splitter::new(self.separator);
        let mut line = 0;
        filling.grid.marks = Marks::new(self.features);
        let mut row = vec![f64::NAN; self.features];
        let has_label = self.roles.iter().any(|role| matches!(role, Role::Label));
        let lines = memchr::memchr_iter(b'\n', text).count();
        spare.clear();
        spare.reserve((lines * self.features).min(text.len()));
        filling.grid.cells = spare;
        while !text.is_empty() {
            let mut count = 0;
            let mut reach = 0;
            let mut label = None;
            row.fill(f64::NAN);
            let length = splitter.split_with_integers(
                text,
                #[inline(always)]
                |cell, integer| {
                    let role = self.roles.get(count);
                    count += 1;
                    if let (Some(&Role::Feature(feature)), Some(value)) = (role, integer) {
                        row[feature as usize] = value.into();
                        reach = count;
                        return;
                    }
                    let cell = cell.trim_ascii();
                    if cell.is_empty() {
                        return;
                    }
                    reach = count;
                    match role {
                        Some(&Role::Feature(feature)) => {
                            row[feature as usize] =
                                self.number(cell, feature as usize, line, &mut filling)
                        }
                        Some(&Role::Probability(feature)) => {
                            row[feature as usize] =
                                self.probability(cell, feature as usize, &mut filling)
                        }
                        Some(&Role::Exact(feature)) => {
                            row[feature as usize] = self.exact(cell, feature as usize, &mut filling)
                        }
                        Some(&Role::Bytes(feature)) => {
                            let escaped = cell.escape_ascii().to_string();
                            row[feature as usize] =
                                self.exact(escaped.as_bytes(), feature as usize, &mut filling)
                        }
                        Some(Role::Label) => label = Some(filling.text(None, cell)),
                        Some(Role::Skip) | None => {}
                    }
                },
            );
            let length = length.expect("whole records");
            if filling.not_text {
                return Err((line, NOT_TEXT.into()));
            }
            // Spreadsheets may write empty cells past the table.
            if reach > self.roles.len() || (reach > 0 && count < self.roles.len() && !self.is_sheet)
            {
                return Err((
                    line,
                    format!(
                        "has {count} cells, but the table has {} columns",
                        self.roles.len()
                    ),
                ));
            }
            if reach > 0 {
                let label = has_label.then(|| label.unwrap_or_else(|| filling.text(None, b"")));
                filling.grid.cells.extend_from_slice(&row);
                filling.grid.labels.extend(label);
                filling.grid.lines.push(line);
            } else if self.is_sheet || count > 1 || text[..length].contains(&b'"') {
                // An empty record, unlike a blank line, has its separators or its quotes.
                filling.grid.skipped_lines.push(line);
            }
            line += memchr::memchr_iter(b'\n', &text[..length]).count() as u64;
            text = &text[length..];
        }
        Ok((filling.grid, line))
    }

    #[inline(always)]
    fn number(&self, cell: &[u8], feature: usize, line: u64, filling: &mut Filling) -> f64 {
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

    /// No probability has thousands, so either mark is a decimal one.
    fn probability(&self, cell: &[u8], feature: usize, filling: &mut Filling) -> f64 {
        // A sheet puts a no-break space before a number that it holds as text.
        let cell = cell.strip_prefix("\u{A0}".as_bytes()).unwrap_or(cell);
        let value = plain_number(cell).or_else(|| comma_number(cell));
        let log = value.and_then(|value| log_probability(&String::from_utf8_lossy(cell), value));
        log.unwrap_or_else(|| self.exact(cell, feature, filling))
    }

    fn exact(&self, cell: &[u8], feature: usize, filling: &mut Filling) -> f64 {
        if std::str::from_utf8(cell).is_ok_and(|text| self.missing.matches(text.trim())) {
            return f64::NAN;
        }
        text_cell(filling.text(Some(feature), cell))
    }
}

impl Filling {
    fn text(&mut self, feature: Option<usize>, cell: &[u8]) -> usize {
        self.key.clear();
        self.key.extend(
            feature
                .map_or(u32::MAX, |feature| feature as u32)
                .to_le_bytes(),
        );
        self.key.extend_from_slice(cell);
        if let Some(&index) = self.known.get(&self.key) {
            return index;
        }
        let text = std::str::from_utf8(cell)
            .inspect_err(|_| self.not_text = true)
            .unwrap_or_default();
        self.known.insert(self.key.clone(), self.grid.texts.len());
        self.grid.texts.push(Text {
            feature,
            text: text.trim().into(),
        });
        self.grid.texts.len() - 1
    }
}
