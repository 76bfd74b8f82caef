//! The rows of a text table or a sheet, a batch of blocks at a time.

use std::collections::HashSet;
use std::io::{Cursor, Read};

use rayon::prelude::*;

use super::block::{BlockReader, Fault};
use super::layout;
use super::records::Splitter;
use crate::infer::grid::{Grid, MOST_VALUES};
use crate::infer::selection::{Heading, Kind, Selection};
use crate::infer::wanted::Wanted;
use crate::message::note::OnNote;
use crate::message::place::{RecordKind, RecordPlace};
use crate::message::problem::Problem;
use crate::read::bytes::Bytes;
use crate::read::format::Format;
use crate::read::pages;
use crate::read::source::{Batch, Rows};
use crate::read::workbook::sheet::{Position, Sheet};

/// The text that one task parses.
const BLOCK_BYTES: usize = 128 << 10;

/// The tasks in one batch.
const BATCH_BLOCKS: usize = 8;

/// The tasks in one batch of a table that is read whole, so that it fills several huge pages.
const WHOLE_BATCH_BLOCKS: usize = 32;

const MOST_RECORD_BYTES: usize = 64 << 20;

/// The layout of even the widest table is judged by this many lines.
const LEAST_SAMPLE_LINES: usize = 8;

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
}

struct Blocks {
    text: Bytes,
    /// What has been read and not given out.
    rest: Vec<u8>,
    ended: bool,
    separator: u8,
    /// Whether lines end with a carriage return alone.
    returns: bool,
}

impl Blocks {
    /// Reads on until there are `size` bytes. The text ends with a line end.
    fn fill(&mut self, size: usize) -> Result<(), Problem> {
        if self.ended || self.rest.len() >= size {
            return Ok(());
        }
        let start = self.rest.len();
        let wanted = size - self.rest.len();
        self.rest.reserve(wanted + 1);
        let mut next_bytes = self.text.by_ref().take(wanted as u64);
        let count = next_bytes
            .read_to_end(&mut self.rest)
            .map_err(|error| error.to_string())?;
        self.ended = count < wanted;
        if self.ended {
            self.rest.push(b'\n');
        }
        if self.returns {
            mend_returns(&mut self.rest[start..]);
        }
        Ok(())
    }

    /// An error in the text is left for later, so that it can be given its line.
    fn next_batch(&mut self, whole: bool) -> Result<Vec<Vec<u8>>, Problem> {
        let mut splitter = Splitter::new(self.separator);
        let mut batch = Vec::new();
        let mut size = BLOCK_BYTES;
        let most_blocks = if whole {
            WHOLE_BATCH_BLOCKS
        } else {
            BATCH_BLOCKS
        };
        while batch.len() < most_blocks {
            self.fill(size)?;
            match splitter.whole_records(&self.rest[..self.rest.len().min(size)]) {
                0 if size >= MOST_RECORD_BYTES || (self.ended && size >= self.rest.len()) => break,
                0 => size *= 2,
                length => {
                    let rest = self.rest.split_off(length);
                    batch.push(std::mem::replace(&mut self.rest, rest));
                }
            }
        }
        Ok(batch)
    }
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

/// Turns each carriage return into a line feed.
fn mend_returns(text: &mut [u8]) {
    for byte in text {
        if *byte == b'\r' {
            *byte = b'\n';
        }
    }
}

impl TextRows {
    pub fn open(
        bytes: Bytes,
        wanted: Wanted,
        format: &Format,
        note: &mut OnNote,
    ) -> Result<Self, Problem> {
        Self::new(format.encoding.decode(bytes), false, wanted, format, note)
    }

    pub fn of_sheet(
        sheet: Sheet,
        wanted: Wanted,
        format: &Format,
        note: &mut OnNote,
    ) -> Result<Self, Problem> {
        let mut rows = Self::new(Box::new(Cursor::new(sheet.csv)), true, wanted, format, note)?;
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
        let used = HashSet::<usize>::from_iter(features.map(|feature| feature.place).chain(label));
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
        text: Bytes,
        is_sheet: bool,
        wanted: Wanted,
        format: &Format,
        note: &mut OnNote,
    ) -> Result<Self, Problem> {
        let mut blocks = Blocks {
            text,
            rest: Vec::new(),
            ended: false,
            separator: b',',
            returns: false,
        };
        let mut size = BLOCK_BYTES;
        let has_enough_lines = |text: &[u8]| {
            memchr::memchr2_iter(b'\n', b'\r', text)
                .nth(LEAST_SAMPLE_LINES)
                .is_some()
        };
        while !blocks.ended && !has_enough_lines(&blocks.rest) {
            if size > 2 * MOST_RECORD_BYTES {
                return Err(format!(
                    "its lines are longer than {} MB; is it a table?",
                    (MOST_RECORD_BYTES / LEAST_SAMPLE_LINES) >> 20
                )
                .into());
            }
            blocks.fill(size)?;
            size *= 2;
        }
        let count = |byte| memchr::memchr_iter(byte, &blocks.rest).count();
        blocks.returns = count(b'\r') > 2 * count(b'\n') - usize::from(blocks.ended) * 2;
        if blocks.returns {
            mend_returns(&mut blocks.rest);
        }
        blocks.separator = if is_sheet {
            b','
        } else {
            layout::separator(&blocks.rest)
        };
        let (heading, start) = layout::heading(
            &blocks.rest,
            blocks.separator,
            is_sheet,
            wanted,
            format,
            note,
        )?;
        let line = 1 + memchr::memchr_iter(b'\n', &blocks.rest[..start]).count() as u64;
        blocks.rest.drain(..start);
        Ok(Self {
            heading,
            blocks,
            ahead: None,
            line,
            is_sheet,
            uncalculated: Vec::new(),
            needs_labels: wanted.needs_labels(),
        })
    }
}

impl Rows for TextRows {
    fn heading(&self) -> &Heading {
        &self.heading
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
                (spent, self.blocks.next_batch(whole))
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
            let ended = self.ahead.insert(ahead?).is_empty();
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
