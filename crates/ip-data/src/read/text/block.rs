//! One task of reading: whole records, into a grid.

use std::borrow::Cow;

use super::records::{Record, Splitter};
use crate::infer::grid::Grid;
use crate::infer::identifiers::Purpose;
use crate::infer::marks::Marks;
use crate::infer::parser::{CellParser, Filling};
use crate::infer::selection::{Feature, Kind, Selection};

/// What to do with a column of the file.
#[derive(Clone, Copy)]
enum Role {
    Skip,
    Label,
    Feature(u32),
    Probability(u32),
    /// Text that keeps its spelling, even where it is a number.
    Exact(u32),
    /// Exact text in any encoding.
    Bytes(u32),
}

pub(crate) struct BlockReader {
    roles: Vec<Role>,
    /// For each column, the feature that takes a whole number as it is, or one past any feature.
    integer_slots: Vec<u32>,
    /// For each column up to the last that is copied, which copy it fills, and why.
    copy_slots: Vec<Option<(usize, Purpose)>>,
    copies: usize,
    features: usize,
    parser: CellParser,
}

/// What is wrong with a line, which is counted from the block's start.
pub(crate) enum Fault {
    NotText { line: u64 },
    WrongWidth { line: u64, cells: usize },
}

/// Kept out of the loop over cells, in which it is rare.
#[inline(never)]
fn copy_cell(cell: &[u8], copy: usize, purpose: Purpose, filling: &mut Filling) {
    let text = String::from_utf8_lossy(cell);
    filling.not_text |= purpose == Purpose::Declared && matches!(text, Cow::Owned(_));
    filling.grid.copies[copy].add_to_row(text.trim());
}

impl BlockReader {
    pub fn new(selection: &Selection, separator: u8, is_sheet: bool) -> Self {
        let mut roles = vec![Role::Skip; selection.names.len()];
        for (&Feature { place, kind }, feature) in selection.features.iter().zip(0..) {
            roles[place] = match kind {
                Kind::Probabilities => Role::Probability(feature),
                Kind::Categories | Kind::Text | Kind::Dates | Kind::Side => Role::Exact(feature),
                Kind::IgnoredIdentifier => Role::Bytes(feature),
                Kind::Undecided | Kind::Numbers | Kind::Weights => Role::Feature(feature),
            };
        }
        if let Some(place) = selection.label {
            roles[place] = Role::Label;
        }
        let slot = |role: &Role| {
            if let Role::Feature(feature) = role {
                *feature
            } else {
                u32::MAX
            }
        };
        let mut integer_slots = Vec::from_iter(roles.iter().map(slot));
        let mut copy_slots = Vec::new();
        for (index, copy) in selection.copies.iter().enumerate() {
            integer_slots[copy.place] = u32::MAX;
            copy_slots.resize(copy_slots.len().max(copy.place + 1), None);
            copy_slots[copy.place] = Some((index, copy.purpose));
        }
        Self {
            integer_slots,
            copy_slots,
            copies: selection.copies.len(),
            roles,
            features: selection.features.len(),
            parser: CellParser {
                missing: selection.missing.clone(),
                separator,
                is_sheet,
            },
        }
    }

    /// The grid, whose cells overwrite `spare`, and the number of lines.
    pub fn read(&self, mut text: &[u8], mut spare: Vec<f64>) -> Result<(Grid, u64), Fault> {
        let parser = &self.parser;
        let mut filling = Filling::default();
        let mut splitter = Splitter::new(parser.separator);
        let mut line = 0;
        filling.grid.marks = Marks::new(self.features);
        filling.grid.copies_mut(self.copies);
        let mut row = vec![f64::NAN; self.features];
        let has_label = self.roles.iter().any(|role| matches!(role, Role::Label));
        spare.clear();
        let line_breaks = memchr::memchr_iter(b'\n', text).count();
        spare.reserve((line_breaks * self.features).min(text.len()));
        filling.grid.cells = spare;
        while !text.is_empty() {
            // The number of cells up to the last filled one.
            let mut reach = 0;
            let mut label = None;
            row.fill(f64::NAN);
            let slots = &self.integer_slots[..];
            let values = &mut row[..];
            let record = splitter.split_with_integers(
                text,
                #[inline(always)]
                |place, cell, integer| {
                    if let Some(integer) = integer
                        && let Some(&slot) = slots.get(place)
                        && let Some(value) = values.get_mut(slot as usize)
                    {
                        *value = integer.into();
                        reach = place + 1;
                        return;
                    }
                    let cell = cell.trim_ascii();
                    if cell.is_empty() {
                        return;
                    }
                    reach = place + 1;
                    if let Some(&Some((copy, purpose))) = self.copy_slots.get(place) {
                        copy_cell(cell, copy, purpose, &mut filling);
                    }
                    match self.roles.get(place) {
                        Some(&Role::Feature(feature)) => {
                            values[feature as usize] =
                                parser.number(cell, feature as usize, line, &mut filling)
                        }
                        Some(&Role::Probability(feature)) => {
                            values[feature as usize] =
                                parser.probability(cell, feature as usize, &mut filling)
                        }
                        Some(&Role::Exact(feature)) => {
                            values[feature as usize] =
                                parser.exact(cell, feature as usize, &mut filling)
                        }
                        Some(&Role::Bytes(feature)) => {
                            let escaped = cell.escape_ascii().to_string();
                            values[feature as usize] =
                                parser.exact(escaped.as_bytes(), feature as usize, &mut filling)
                        }
                        Some(Role::Label) => label = Some(filling.text(None, cell)),
                        Some(Role::Skip) | None => {}
                    }
                },
            );
            let Record {
                length,
                cells: count,
                lines,
            } = record.expect("whole records");
            if filling.not_text {
                return Err(Fault::NotText { line });
            }
            // Spreadsheets may write empty cells past the table, and a sheet's rows may stop short.
            let is_long = reach > self.roles.len();
            let is_short = reach > 0 && count < self.roles.len() && !parser.is_sheet;
            if is_long || is_short {
                return Err(Fault::WrongWidth { line, cells: count });
            }
            if reach > 0 {
                let label = has_label.then(|| label.unwrap_or_else(|| filling.text(None, b"")));
                filling.grid.cells.extend_from_slice(&row);
                filling.grid.labels.extend(label);
                filling.grid.lines.push(line);
                for copy in &mut filling.grid.copies {
                    copy.end_row();
                }
            } else if parser.is_sheet || count > 1 || text[..length].contains(&b'"') {
                // An empty record, unlike a blank line, has its separators or its quotes.
                filling.grid.skipped_lines.push(line);
            }
            line += lines as u64;
            text = &text[length..];
        }
        Ok((filling.grid, line))
    }
}
