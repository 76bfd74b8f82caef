//! From a stream of text to batches of blocks, each of whole records.

use std::borrow::Cow;
use std::io::Read;

use super::records::Splitter;
use crate::message::problem::Problem;
use crate::read::arrivals::{Arrival, Arrivals};
use crate::read::bytes::Bytes;

/// The text that one task parses.
const BLOCK_BYTES: usize = 128 << 10;

/// The tasks in one batch.
const BATCH_BLOCKS: usize = 8;

/// The tasks in one batch of a table that is read whole, so that it fills several huge pages.
const WHOLE_BATCH_BLOCKS: usize = 32;

pub(super) const MOST_RECORD_BYTES: usize = 64 << 20;

/// The layout of even the widest table is judged by this many lines.
const LEAST_SAMPLE_LINES: usize = 8;

pub(super) enum Supply {
    /// Text that is worth waiting for until a batch is full.
    Stored(Bytes),
    /// Text whose writer may be waiting for an answer.
    Live(Arrivals),
}

pub(super) struct Blocks {
    supply: Supply,
    /// What has been read and not given out.
    pub rest: Vec<u8>,
    pub ended: bool,
    pub separator: u8,
    /// Whether lines end with a carriage return alone.
    returns: bool,
}

impl Blocks {
    pub fn new(supply: Supply) -> Self {
        Self {
            supply,
            rest: Vec::new(),
            ended: false,
            separator: b',',
            returns: false,
        }
    }

    pub fn is_live(&self) -> bool {
        matches!(self.supply, Supply::Live(_))
    }

    /// Reads on until there are `size` bytes, or no more have arrived.
    fn fill(&mut self, size: usize) -> Result<(), Problem> {
        while !self.ended && self.rest.len() < size {
            let start = self.rest.len();
            match &mut self.supply {
                Supply::Stored(text) => {
                    let wanted = size - start;
                    self.rest.reserve(wanted + 1);
                    let mut next_bytes = text.by_ref().take(wanted as u64);
                    let count = next_bytes.read_to_end(&mut self.rest).map_err(failed)?;
                    self.mend_from(start);
                    if count < wanted {
                        self.add(Arrival::End);
                    }
                }
                Supply::Live(arrivals) => match arrivals.poll().map_err(failed)? {
                    Arrival::NothingYet => break,
                    arrival => self.add(arrival),
                },
            }
        }
        Ok(())
    }

    /// Waits for more of a live text.
    pub fn wait(&mut self) -> Result<(), Problem> {
        if let Supply::Live(arrivals) = &self.supply {
            self.add(arrivals.wait().map_err(failed)?);
        }
        Ok(())
    }

    /// The text is made to end with a line end.
    fn add(&mut self, arrival: Arrival) {
        let start = self.rest.len();
        match arrival {
            Arrival::Text(text) => self.rest.extend(text),
            Arrival::NothingYet => {}
            Arrival::End => {
                self.ended = true;
                self.rest.push(b'\n');
            }
        }
        self.mend_from(start);
    }

    fn mend_from(&mut self, start: usize) {
        if self.returns {
            mend_returns(&mut self.rest[start..]);
        }
    }

    /// Reads enough to judge the layout by. It returns false if that has not all arrived yet.
    pub fn fill_sample(&mut self) -> Result<bool, Problem> {
        let mut size = BLOCK_BYTES;
        loop {
            self.fill(size)?;
            if !self.ended && self.rest.len() < size {
                return Ok(false);
            }
            let mut line_ends = memchr::memchr2_iter(b'\n', b'\r', &self.rest);
            if self.ended || line_ends.nth(LEAST_SAMPLE_LINES).is_some() {
                return Ok(true);
            }
            if size > MOST_RECORD_BYTES {
                return Err(format!(
                    "its lines are longer than {} MB; is it a table?",
                    (MOST_RECORD_BYTES / LEAST_SAMPLE_LINES) >> 20
                )
                .into());
            }
            size *= 2;
        }
    }

    fn has_lone_returns(&self) -> bool {
        // A line feed may yet follow the last return, and the one after the end is our own.
        let last = if self.ended { b"\n" } else { b"\r" };
        let text = self.rest.strip_suffix(last).unwrap_or(&self.rest);
        let count = |byte| memchr::memchr_iter(byte, text).count();
        count(b'\r') > 2 * count(b'\n')
    }

    /// The text so far, with a line feed at the end of each line.
    pub fn sample(&self) -> Cow<'_, [u8]> {
        let mut sample = Cow::from(&self.rest);
        if self.has_lone_returns() {
            mend_returns(sample.to_mut());
        }
        sample
    }

    /// Takes the sample's line ends for the whole text's, and drops all before `start`. Returns the
    /// number of lines that were dropped.
    pub fn start_at(&mut self, start: usize) -> usize {
        self.returns = self.has_lone_returns();
        self.mend_from(0);
        let dropped = self.rest.drain(..start);
        memchr::memchr_iter(b'\n', dropped.as_slice()).count()
    }

    /// Of a live text, this waits for one record and takes any others that have arrived. An error
    /// in the text is left for later, so that it can be given its line.
    pub fn next_batch(&mut self, whole: bool) -> Result<Vec<Vec<u8>>, Problem> {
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
            let is_starved = !self.ended && self.rest.len() < size;
            match splitter.whole_records(&self.rest[..self.rest.len().min(size)]) {
                0 if is_starved && batch.is_empty() => self.wait()?,
                0 if is_starved || size >= MOST_RECORD_BYTES => break,
                0 if self.ended && size >= self.rest.len() => break,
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

fn failed(error: std::io::Error) -> Problem {
    error.to_string().into()
}

/// Turns each carriage return into a line feed.
fn mend_returns(text: &mut [u8]) {
    for byte in text {
        if *byte == b'\r' {
            *byte = b'\n';
        }
    }
}
