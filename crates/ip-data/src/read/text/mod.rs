//! Text tables, read in blocks of whole records on every thread.

mod block;
mod cells;
mod layout;
mod records;
mod subheader;

use std::collections::HashSet;
use std::io::{Cursor, Read};

use rayon::prelude::*;

use super::columns::{Heading, Kind, Selection};
use super::container::Bytes;
use super::grid::{Grid, Rows};
use super::workbook::{Position, Sheet};
use super::{Format, Note, Problem, Wanted, pages};
use block::BlockReader;
use records::Splitter;

/// The text of one task, and of one batch of tasks.
const BLOCK_BYTES: usize = 128 << 10;
const BATCH_BLOCKS: usize = 8;

/// For a table that is read whole, so that a batch fills several huge pages.
const WHOLE_BATCH_BLOCKS: usize = 32;

const MOST_RECORD_BYTES: usize = 64 << 20;

/// The most values in a table that is held whole: 16 GB.
pub(super) const MOST_VALUES: usize = 2_000_000_000;

pub(super) struct TextRows {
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
        self.ended = self
            .text
            .by_ref()
            .take(wanted as u64)
            .read_to_end(&mut self.rest)
            .map_err(|error| error.to_string())?
            < wanted;
        self.rest.extend(self.ended.then_some(b'\n'));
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
        while batch.len()
            < if whole {
                WHOLE_BATCH_BLOCKS
            } else {
                BATCH_BLOCKS
            }
        {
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

fn mend_returns(text: &mut [u8]) {
    text.iter_mut()
        .filter(|byte| **byte == b'\r')
        .for_each(|byte| *byte = b'\n');
}

impl TextRows {
    pub fn open(
        bytes: Bytes,
        wanted: Wanted,
        format: &Format,
        note: &mut Note,
    ) -> Result<Self, Problem> {
        Self::new(format.encoding.decode(bytes), false, wanted, format, note)
    }

    pub fn of_sheet(
        sheet: Sheet,
        wanted: Wanted,
        format: &Format,
        note: &mut Note,
    ) -> Result<Self, Problem> {
        let mut rows = Self::new(Box::new(Cursor::new(sheet.csv)), true, wanted, format, note)?;
        let first_line = rows.line - u64::from(!rows.heading.positional);
        rows.uncalculated = sheet.uncalculated;
        rows.uncalculated
            .retain(|cell| u64::from(cell.row) + 1 >= first_line);
        Ok(rows)
    }

    /// A formula without a value matters only in a column that is used.
    fn check_formulas(&mut self, selection: &Selection) -> Result<(), Problem> {
        if self.uncalculated.is_empty() {
            return Ok(());
        }
        let features = selection
            .features
            .iter()
            .filter(|(_, kind)| *kind != Kind::IgnoredIdentifier);
        let label = selection.label.filter(|_| self.needs_labels);
        let used = HashSet::<usize>::from_iter(features.map(|&(place, _)| place).chain(label));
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
            )),
        }
    }

    fn new(
        text: Bytes,
        is_sheet: bool,
        wanted: Wanted,
        format: &Format,
        note: &mut Note,
    ) -> Result<Self, Problem> {
        let mut blocks = Blocks {
            text,
            rest: Vec::new(),
            ended: false,
            separator: b',',
            returns: false,
        };
        let mut size = BLOCK_BYTES;
        // Enough of even the widest table to judge it by.
        while !blocks.ended
            && memchr::memchr2_iter(b'\n', b'\r', &blocks.rest)
                .nth(8)
                .is_none()
        {
            if size > 2 * MOST_RECORD_BYTES {
                return Err(format!(
                    "its lines are longer than {} MB; is it a table?",
                    MOST_RECORD_BYTES >> 23
                ));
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
        let line = 1 + blocks
            .rest
            .drain(..start)
            .filter(|&byte| byte == b'\n')
            .count() as u64;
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

    fn read(&mut self, selection: &Selection, whole: bool) -> Result<(Grid, bool), Problem> {
        self.check_formulas(selection)?;
        let reader = BlockReader::new(selection, self.blocks.separator, self.is_sheet);
        let unit = if self.is_sheet { "row" } else { "line" };
        let mut grid = Grid {
            unit,
            separator: self.blocks.separator,
            ..Grid::default()
        };
        // A batch joins the grid while the next is parsed, as touching new memory is slow. Its cells
        // are then used again, or the allocator would hand them back to the system each time.
        let mut parsed = Vec::new();
        let mut spares = Vec::new();
        loop {
            let batch = self
                .ahead
                .take()
                .map_or_else(|| self.blocks.next_batch(whole), Ok)?;
            spares.resize(batch.len(), Vec::new());
            let parse = || {
                batch
                    .par_iter()
                    .zip(spares)
                    .map(|(block, spare)| reader.read(block, spare))
                    .collect::<Vec<_>>()
            };
            let (parts, ahead);
            ((spares, ahead), parts) = rayon::join(
                || {
                    (
                        append_all(&mut grid, &mut parsed),
                        self.blocks.next_batch(whole),
                    )
                },
                parse,
            );
            for part in parts {
                let (part, lines) = part.map_err(|(line, problem)| {
                    format!("{} {} {problem}", grid.unit, self.line + line)
                })?;
                parsed.push((part, self.line));
                self.line += lines;
            }
            if grid.cells.len() > MOST_VALUES {
                return Err(format!(
                    "the table has over {MOST_VALUES} values; use a sample of it"
                ));
            }
            let ended = self.ahead.insert(ahead?).is_empty();
            if ended && !self.blocks.rest.is_empty() {
                return Err(format!(
                    "line {} has a quote that is never closed, or is over {} MB long",
                    self.line,
                    MOST_RECORD_BYTES >> 20
                ));
            }
            if ended || !whole {
                append_all(&mut grid, &mut parsed);
                return Ok((grid, ended));
            }
        }
    }
}
