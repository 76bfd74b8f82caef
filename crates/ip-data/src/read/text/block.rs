//! One task of reading: whole records, into a grid.

use std::collections::HashMap;

use super::cells::{Marks, is_missing, log_probability, plain_number};
use super::records::Splitter;
use crate::read::Problem;
use crate::read::columns::{Kind, Selection};
use crate::read::grid::{Grid, Text, text_cell};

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
    /// Whether rows may stop short of the last column.
    ragged: bool,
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
    pub fn new(selection: &Selection, separator: u8, ragged: bool) -> Self {
        let mut roles = vec![Role::Skip; selection.names.len()];
        for (&(place, kind), feature) in selection.features.iter().zip(0..) {
            roles[place] = match kind {
                Kind::Probabilities => Role::Probability(feature),
                Kind::Side => Role::Exact(feature),
                Kind::IgnoredIdentifier => Role::Bytes(feature),
                _ => Role::Feature(feature),
            };
        }
        selection.label.into_iter().for_each(|place| roles[place] = Role::Label);
        Self { roles, features: selection.features.len(), separator, ragged }
    }

    /// The grid, whose cells overwrite `spare`, and the number of lines.
    pub fn read(&self, mut text: &[u8], mut spare: Vec<f64>) -> Result<(Grid, u64), Fault> {
        let (mut filling, mut splitter, mut line) = (Filling::default(), Splitter::new(self.separator), 0);
        filling.grid.marks = vec![Marks::default(); if self.separator == b',' { 0 } else { self.features }];
        let (mut row, has_label) =
            (vec![f64::NAN; self.features], self.roles.iter().any(|role| matches!(role, Role::Label)));
        let lines = memchr::memchr_iter(b'\n', text).count();
        spare.clear();
        spare.reserve((lines * self.features).min(text.len()));
        filling.grid.cells = spare;
        while !text.is_empty() {
            let (mut count, mut reach, mut label) = (0, 0, None);
            row.fill(f64::NAN);
            let length = splitter.split_with_integers(
                text,
                #[inline(always)]
                |cell, integer| {
                    let role = self.roles.get(count);
                    count += 1;
                    if let (Some(&Role::Feature(feature)), Some(value)) = (role, integer) {
                        (row[feature as usize], reach) = (value.into(), count);
                        return;
                    }
                    let cell = cell.trim_ascii();
                    if cell.is_empty() {
                        return;
                    }
                    reach = count;
                    match role {
                        Some(&Role::Feature(feature)) => {
                            row[feature as usize] = self.number(cell, feature as usize, line, &mut filling)
                        }
                        Some(&Role::Probability(feature)) => {
                            row[feature as usize] =
                                self.probability(cell, feature as usize, line, &mut filling)
                        }
                        Some(&Role::Exact(feature)) => {
                            row[feature as usize] = filling.exact(feature as usize, cell)
                        }
                        Some(&Role::Bytes(feature)) => {
                            row[feature as usize] =
                                filling.exact(feature as usize, cell.escape_ascii().to_string().as_bytes())
                        }
                        Some(Role::Label) => label = Some(filling.text(None, cell)),
                        Some(Role::Skip) | None => {}
                    }
                },
            );
            let length = length.expect("whole records");
            if filling.not_text {
                return Err((line, "is not UTF-8 text; save the table as \"CSV UTF-8\"".into()));
            }
            // Spreadsheets may write empty cells past the table.
            if reach > self.roles.len() || (reach > 0 && count < self.roles.len() && !self.ragged) {
                return Err((
                    line,
                    format!("has {count} cells, but the table has {} columns", self.roles.len()),
                ));
            }
            if reach > 0 {
                let label = has_label.then(|| label.unwrap_or_else(|| filling.text(None, b"")));
                filling.grid.cells.extend_from_slice(&row);
                filling.grid.labels.extend(label);
                filling.grid.lines.push(line);
            }
            line += memchr::memchr_iter(b'\n', &text[..length]).count() as u64;
            text = &text[length..];
        }
        Ok((filling.grid, line))
    }

    #[inline(always)]
    fn number(&self, cell: &[u8], feature: usize, line: u64, filling: &mut Filling) -> f64 {
        match plain_number(cell) {
            Some(value) => {
                if let Some(Marks { point: first @ None, .. }) = filling.grid.marks.get_mut(feature)
                    && cell.contains(&b'.')
                {
                    *first = Some((String::from_utf8_lossy(cell).into(), line));
                }
                value
            }
            None => self.unusual(cell, feature, line, filling),
        }
    }

    /// A missing value, a number with odd padding, a true minus sign or a decimal comma, or text.
    #[inline(never)]
    fn unusual(&self, cell: &[u8], feature: usize, line: u64, filling: &mut Filling) -> f64 {
        let text = std::str::from_utf8(cell).map_or("x", str::trim);
        if is_missing(text) {
            return f64::NAN;
        }
        let plain = text.strip_prefix('−').map(|rest| format!("-{rest}"));
        let plain = plain.as_deref().unwrap_or(text);
        if !cell.is_ascii() && plain_number(plain.as_bytes()).is_some() {
            return self.number(plain.as_bytes(), feature, line, filling);
        }
        let with_comma = filling
            .grid
            .marks
            .get_mut(feature)
            .and_then(|marks| marks.with_comma(plain, line, self.separator == b';'));
        with_comma.unwrap_or_else(|| text_cell(filling.text(Some(feature), cell)))
    }

    fn probability(&self, cell: &[u8], feature: usize, line: u64, filling: &mut Filling) -> f64 {
        match self.number(cell, feature, line, filling) {
            value if value.is_nan() => value,
            value => log_probability(&String::from_utf8_lossy(cell), value)
                .unwrap_or_else(|| text_cell(filling.text(Some(feature), cell))),
        }
    }
}

impl Filling {
    fn exact(&mut self, feature: usize, cell: &[u8]) -> f64 {
        if std::str::from_utf8(cell).is_ok_and(|text| is_missing(text.trim())) {
            return f64::NAN;
        }
        text_cell(self.text(Some(feature), cell))
    }

    fn text(&mut self, feature: Option<usize>, cell: &[u8]) -> usize {
        self.key.clear();
        self.key.extend(feature.map_or(u32::MAX, |feature| feature as u32).to_le_bytes());
        self.key.extend_from_slice(cell);
        if let Some(&index) = self.known.get(&self.key) {
            return index;
        }
        let text = std::str::from_utf8(cell).inspect_err(|_| self.not_text = true).unwrap_or_default();
        self.known.insert(self.key.clone(), self.grid.texts.len());
        self.grid.texts.push(Text { feature, text: text.trim().into() });
        self.grid.texts.len() - 1
    }
}
