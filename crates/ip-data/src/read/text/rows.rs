//! The rows of a text table or a sheet, a batch of blocks at a time.

use std::collections::HashSet;
use std::io::Cursor;

use rayon::prelude::*;

use super::block::{BlockReader, Fault};
use super::blocks::{Blocks, MOST_RECORD_BYTES, Supply};
use super::early_layout::{self, Progress};
use super::layout;
use crate::infer::grid::{Grid, MOST_VALUES};
use crate::infer::heading::Heading;
use crate::infer::identifiers::Purpose;
use crate::infer::selection::{Kind, Selection};
use crate::infer::wanted::Wanted;
use crate::message::note::OnNote;
use crate::message::place::{RecordKind, RecordPlace};
use crate::message::problem::Problem;
use crate::read::arrivals::Arrivals;
use crate::read::bytes::Bytes;
use crate::read::format::Format;
use crate::read::pages;
use crate::read::source::{Batch, Rows};
use crate::read::workbook::sheet::{Position, Sheet};

pub(crate) struct TextRows {
    heading: Heading,
    blocks: Blocks,
    /// The next batch, read while the last was parsed.
    ahead: Option<Vec<Vec<u8>>>,
    /// The number of the next line.
    line: u64,
    is_sheet: bool,
    /// The formulas without a value, from the header down.
    uncalculated: Vec<Position>,
    needs_labels: bool,
    /// Whether only the header has arrived.
    awaits_rows: bool,
}

/// Adds each part, given with its first line, and returns their spent cells.
fn append_all(grid: &mut Grid, parts: &mut Vec<(Grid, u64)>) -> Vec<Vec<f64>> {
    pages::reserve(
        &mut grid.cells,
        parts.iter().map(|(part, _)| part.cells.len()).sum(),
    );
    let append = |(mut part, line)| {
        grid.append(&mut part, line);
        part.cells
    };
    parts.drain(..).map(append).collect()
}

impl TextRows {
    /// If it `is_live`, a batch has the rows that have arrived, however few.
    pub fn open(
        bytes: Bytes,
        is_live: bool,
        wanted: Wanted,
        format: &Format,
        note: &mut OnNote,
    ) -> Result<Self, Problem> {
        let text = format.encoding.decode(bytes);
        let supply = if is_live {
            Supply::Live(Arrivals::of(text).map_err(|error| error.to_string())?)
        } else {
            Supply::Stored(text)
        };
        Self::new(supply, false, wanted, format, note)
    }

    pub fn of_sheet(
        sheet: Sheet,
        wanted: Wanted,
        format: &Format,
        note: &mut OnNote,
    ) -> Result<Self, Problem> {
        let supply = Supply::Stored(Box::new(Cursor::new(sheet.csv)));
        let mut rows = Self::new(supply, true, wanted, format, note)?;
        let first_line = rows.line - u64::from(!rows.heading.positional);
        rows.uncalculated = sheet.uncalculated;
        rows.uncalculated
            .retain(|cell| u64::from(cell.row) + 1 >= first_line);
        Ok(rows)
    }

    fn record_kind(&self) -> RecordKind {
        if self.is_sheet {
            RecordKind::Row
        } else {
            RecordKind::Line
        }
    }

    /// Gives its place in the file to a fault of the block that starts at the next line.
    fn problem(&self, fault: Fault, selection: &Selection) -> Problem {
        let record = |line: u64| RecordPlace {
            kind: self.record_kind(),
            number: self.line + line,
        };
        match fault {
            Fault::NotText { line } => Problem::NotText {
                record: Some(record(line)),
            },
            Fault::WrongWidth { line, cells } => {
                let record = record(line);
                let columns = selection.names.len();
                format!("{record} has {cells} cells, but the table has {columns} columns").into()
            }
        }
    }

    /// A formula without a value matters only in a column that is used.
    fn check_formulas(&mut self, selection: &Selection) -> Result<(), Problem> {
        if self.uncalculated.is_empty() {
            return Ok(());
        }
        let features = selection
            .features
            .iter()
            .filter(|feature| feature.kind != Kind::IgnoredIdentifier);
        let label = selection.label.filter(|_| self.needs_labels);
        let mut used =
            HashSet::<usize>::from_iter(features.map(|feature| feature.place).chain(label));
        let declared = selection
            .copies
            .iter()
            .filter(|copy| copy.purpose == Purpose::Declared);
        used.extend(declared.map(|copy| copy.place));
        match std::mem::take(&mut self.uncalculated)
            .iter()
            .find(|cell| used.contains(&(cell.column as usize)))
        {
            None => Ok(()),
            Some(cell) => Err(format!(
                "row {}, {}: the formula in {cell} was never calculated; open the workbook in a spreadsheet, \
                 have it recalculate, and save it",
                u64::from(cell.row) + 1,
                selection.describe(cell.column as usize)
            ).into()),
        }
    }

    fn new(
        supply: Supply,
        is_sheet: bool,
        wanted: Wanted,
        format: &Format,
        note: &mut OnNote,
    ) -> Result<Self, Problem> {
        let mut rows = Self {
            heading: Heading::with_names(Vec::new()),
            blocks: Blocks::new(supply),
            ahead: None,
            line: 1,
            is_sheet,
            uncalculated: Vec::new(),
            needs_labels: wanted.needs_labels(),
            awaits_rows: false,
        };
        rows.lay_out(wanted, format, note)?;
        Ok(rows)
    }

    /// Finds the heading. The first time, a live text's header is enough; the second waits for a row.
    fn lay_out(
        &mut self,
        wanted: Wanted,
        format: &Format,
        note: &mut OnNote,
    ) -> Result<(), Problem> {
        loop {
            let is_whole_sample = self.blocks.fill_sample()?;
            let sample = self.blocks.sample();
            let progress = match wanted.known().filter(|_| !is_whole_sample) {
                Some(known) => early_layout::progress(&sample, known, format.header),
                None => Progress::Rows(layout::outline(&sample, self.is_sheet)),
            };
            let heading = |outline, note: &mut OnNote| {
                layout::heading(&sample, outline, self.is_sheet, wanted, format, note)
            };
            match progress {
                Progress::Rows(outline) => {
                    let (heading, start) = heading(outline, note)?;
                    self.heading = heading;
                    self.blocks.separator = outline.separator;
                    self.line += self.blocks.start_at(start) as u64;
                    self.awaits_rows = false;
                    return Ok(());
                }
                Progress::Header(outline) if !self.awaits_rows => {
                    self.heading = heading(outline, &mut drop)?.0;
                    self.awaits_rows = true;
                    return Ok(());
                }
                _ => self.blocks.wait()?,
            }
        }
    }
}

impl Rows for TextRows {
    fn heading(&self) -> &Heading {
        &self.heading
    }

    fn awaits_rows(&self) -> bool {
        self.awaits_rows
    }

    fn wait_for_rows(
        &mut self,
        wanted: Wanted,
        format: &Format,
        note: &mut OnNote,
    ) -> Result<(), Problem> {
        self.lay_out(wanted, format, note)
    }

    fn read(&mut self, selection: &Selection, whole: bool) -> Result<Batch, Problem> {
        self.check_formulas(selection)?;
        let reader = BlockReader::new(selection, self.blocks.separator, self.is_sheet);

        let mut grid = Grid {
            record_kind: self.record_kind(),
            separator: self.blocks.separator,
            ..Grid::default()
        };
        // A batch joins the grid while the next is parsed, as touching new memory is slow. Its cells
        // are then used again, or the allocator would hand them back to the system each time.
        let mut parsed = Vec::new();
        let mut spares = Vec::new();
        loop {
            let batch = match self.ahead.take() {
                Some(batch) => batch,
                None => self.blocks.next_batch(whole)?,
            };
            let is_live = self.blocks.is_live();
            spares.resize(batch.len(), Vec::new());
            let parse = || {
                batch
                    .par_iter()
                    .zip(spares)
                    .map(|(block, spare)| reader.read(block, spare))
                    .collect::<Vec<_>>()
            };
            let append_and_read_on = || {
                let spent = append_all(&mut grid, &mut parsed);
                // The next rows of a live text may wait for the answer to these.
                (spent, (!is_live).then(|| self.blocks.next_batch(whole)))
            };
            let ((spent, ahead), parts) = rayon::join(append_and_read_on, parse);
            spares = spent;
            for part in parts {
                let (part, lines) = part.map_err(|fault| self.problem(fault, selection))?;
                parsed.push((part, self.line));
                self.line += lines;
            }
            if grid.cells.len() > MOST_VALUES {
                return Err(
                    format!("the table has over {MOST_VALUES} values; use a sample of it").into(),
                );
            }
            self.ahead = ahead.transpose()?;
            let ended = self.ahead.as_ref().unwrap_or(&batch).is_empty();
            grid.is_awaited = is_live && !self.blocks.ended;
            if ended && !self.blocks.rest.is_empty() {
                return Err(format!(
                    "line {} has a quote that is never closed, or is over {} MB long",
                    self.line,
                    MOST_RECORD_BYTES >> 20
                )
                .into());
            }
            if ended || !whole {
                append_all(&mut grid, &mut parsed);
                return Ok(Batch {
                    grid,
                    is_last: ended,
                });
            }
        }
    }
}
