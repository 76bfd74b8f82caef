//! The layout of a table whose rows are still arriving. A model's columns stand in for the rows
//! that cannot be waited for.

use std::collections::HashSet;

use super::layout::{self, Outline, Row, SAMPLE_ROWS, goes_by_position, survey};
use super::records::WHITESPACE;
use super::subheader::{self, is_value};
use crate::cells::missing::is_missing;
use crate::cells::numbers::is_number;
use crate::cells::spelling::spelling;
use crate::infer::wanted::Known;
use crate::message::place::position_of;

/// The surest first: a comma may be a decimal mark, and spaces also pad cells.
const SEPARATORS: [u8; 5] = [b'\t', b';', b'|', b',', WHITESPACE];

/// What the lines so far show.
pub(super) enum Progress {
    /// They may all be titles.
    NoTable,
    /// The header is there, but no row that is surely data.
    Header(Outline),
    Rows(Outline),
}

pub(super) fn progress(sample: &[u8], known: &Known, header: Option<bool>) -> Progress {
    let surveys = SEPARATORS.map(|separator| (separator, survey(sample, separator)));
    let usual = || Progress::Rows(layout::outline(sample, false));
    if surveys.iter().all(|(_, rows)| rows.len() == SAMPLE_ROWS) {
        return usual();
    }
    let model = Expected::of(known);
    let mut starts = Vec::new();
    for (separator, rows) in &surveys {
        let titles = rows.iter().position(|row| model.starts_at(row, *separator));
        starts.extend(titles.map(|titles| (*separator, titles, &rows[titles..])));
    }
    // A line of one cell fits any separator, and then the comma is the usual one.
    let best = starts.into_iter().min_by_key(|&(separator, _, rows)| {
        (rows[0].end, rows[0].cells.len() == 1 && separator != b',')
    });
    let Some((separator, titles, [first, below @ ..])) = best else {
        // Where the columns are not the model's, the error need not wait.
        let mut rows = surveys
            .iter()
            .flat_map(|(separator, rows)| rows.iter().filter(|_| *separator != WHITESPACE));
        return if rows.any(|row| model.is_plainly_data(row)) {
            usual()
        } else {
            Progress::NoTable
        };
    };
    let is_header = header.unwrap_or_else(|| !model.by_position || model.is_plainly_text(first));
    let outline = Outline {
        separator,
        titles,
        is_header,
    };
    let may_be_subheader = |row: &Row| header.is_none() && model.is_plainly_text(row);
    if is_header && below.len() <= subheader::MOST_ROWS && below.iter().all(may_be_subheader) {
        Progress::Header(outline)
    } else {
        Progress::Rows(outline)
    }
}

/// What a model expects of a table.
struct Expected<'a> {
    known: &'a Known,
    by_position: bool,
    /// The spellings of its columns' names.
    names: HashSet<String>,
}

impl<'a> Expected<'a> {
    fn of(known: &'a Known) -> Self {
        let names = known.sources();
        let given_names = names.filter(|name| position_of(name).is_none());
        Self {
            known,
            by_position: goes_by_position(known),
            names: given_names.map(|name| spelling(name)).collect(),
        }
    }

    /// Whether a row can be the table's first. A header that lacks a few names counts, so that
    /// they are missed at once.
    fn starts_at(&self, row: &Row, separator: u8) -> bool {
        if self.by_position {
            return self.has_trained_width(row, separator);
        }
        let is_name = |cell: &&String| {
            let uncommented = cell.strip_prefix("# ").unwrap_or(cell);
            self.names.contains(&spelling(cell)) || self.names.contains(&spelling(uncommented))
        };
        let names = row.cells.iter().filter(is_name).count();
        // A title may well mention some columns.
        let is_sentence = separator == WHITESPACE && names < self.names.len();
        2 * names > self.names.len() && !is_sentence
    }

    fn has_trained_width(&self, row: &Row, separator: u8) -> bool {
        let trained = self.known.positions.unwrap_or(self.known.sources().count());
        let width = row.cells.len();
        let lacks_label = width + 1 == trained && position_of(&self.known.label).is_some();
        let may_be_title = separator == WHITESPACE || (row.filled() == 1 && width > 2);
        let has_number = row.cells.iter().any(|cell| is_number(cell));
        (width == trained || lacks_label) && (has_number || !may_be_title)
    }

    /// Whether a row has too many numbers and cells for a title.
    fn is_plainly_data(&self, row: &Row) -> bool {
        let numbers = row.cells.iter().filter(|cell| is_number(cell)).count();
        numbers >= 2 && 2 * row.cells.len() > self.known.sources().count()
    }

    /// Whether a row has no value, and more text than the columns that may hold some.
    fn is_plainly_text(&self, row: &Row) -> bool {
        let columns = self.known.columns.iter();
        let numeric = columns
            .filter(|(_, is_categorical)| !is_categorical)
            .count();
        let own_gaps = self.known.missing.as_deref().unwrap_or_default();
        let is_text = |cell: &&String| !is_missing(cell) && !own_gaps.contains(cell);
        let texts = row.cells.iter().filter(is_text).count();
        texts + numeric > row.cells.len() && !row.cells.iter().any(|cell| is_value(cell))
    }
}
