//! The rows of a file or of a folder's parts, in batches.

use std::collections::VecDeque;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use arrow_array::{ArrayRef, StringArray};
use arrow_schema::Schema;

use super::decoder::{Batches, Decoder};
use super::file::ColumnarFile;
use super::parts::{self, Columnar, Key, PartFolder};
use super::schemas;
use crate::infer::arrow::columns::{Columns, heading};
use crate::infer::arrow::filler::Filler;
use crate::infer::heading::Heading;
use crate::infer::selection::Selection;
use crate::infer::wanted::Wanted;
use crate::message::note::{Note, OnNote};
use crate::message::problem::Problem;
use crate::message::quote::{MOST_NAMES, quoted, some_of};
use crate::read::source::{Batch, Rows};

/// About how many values a batch has, within the two limits on its rows.
const BATCH_VALUES: usize = 1 << 19;
const LEAST_BATCH_ROWS: usize = 256;
const MOST_BATCH_ROWS: usize = 1 << 15;

/// One file of the table, before its rows are read.
struct Part {
    /// Its path within the folder. A file by itself has none.
    name: Option<PathBuf>,
    decoder: Decoder,
    /// The keys of its folders. They follow its own columns.
    keys: Vec<Key>,
    schema: Schema,
}

/// The part that is being read.
struct Reading {
    name: Option<PathBuf>,
    batches: Batches,
    keys: Vec<Key>,
    own_columns: usize,
    /// Where each of the table's columns is among the part's.
    places: Vec<usize>,
}

pub(crate) struct ColumnarRows {
    schema: Schema,
    heading: Heading,
    /// The first part, until it is started.
    first: Option<Part>,
    root: PathBuf,
    later: VecDeque<PathBuf>,
    reading: Option<Reading>,
    /// Rows that have been decoded, but not yet given.
    pending: Option<Columns>,
    rows_given: u64,
}

fn in_part(name: Option<&Path>) -> impl Fn(String) -> Problem {
    move |problem| match name {
        Some(name) => format!("the part {}: {problem}", shown(name)).into(),
        None => problem.into(),
    }
}

/// In full, as the names of parts are long and alike.
fn shown(part: &Path) -> String {
    format!(
        "`{}`",
        part.to_string_lossy().replace(char::is_control, "\u{FFFD}")
    )
}

impl Part {
    fn new(file: ColumnarFile, name: Option<&Path>) -> Result<Self, Problem> {
        let decoder = Decoder::new(file).map_err(in_part(name))?;
        let mut keys = name.map_or_default(parts::keys);
        Ok(Self {
            name: name.map(PathBuf::from),
            schema: schemas::with_keys(&decoder.schema(), &mut keys),
            decoder,
            keys,
        })
    }

    fn open(root: &Path, name: &Path) -> Result<Self, Problem> {
        let blame = in_part(Some(name));
        let file =
            ColumnarFile::open(&root.join(name)).map_err(|error| blame(error.to_string()))?;
        let file = file.ok_or_else(|| blame("this is no Parquet or Arrow file".into()))?;
        Self::new(file, Some(name))
    }

    fn start(self, table: &Schema, wanted: &[usize]) -> Result<Reading, Problem> {
        let name = self.name.as_deref();
        let places = schemas::places_in(&self.schema, table).map_err(in_part(name))?;
        let own_columns = self.schema.fields().len() - self.keys.len();
        let decoded = wanted.iter().map(|&place| places[place]);
        let decoded = decoded.filter(|&place| place < own_columns).collect();
        let batches = self.decoder.start(decoded, batch_rows(wanted));
        Ok(Reading {
            batches: batches.map_err(in_part(name))?,
            name: self.name,
            keys: self.keys,
            own_columns,
            places,
        })
    }
}

impl Reading {
    fn next(&mut self) -> Result<Option<Columns>, Problem> {
        let Some(batch) = self.batches.next().map_err(in_part(self.name.as_deref()))? else {
            return Ok(None);
        };
        let rows = batch.num_rows();
        let array = |&place: &usize| -> Option<ArrayRef> {
            if let Some(key) = place.checked_sub(self.own_columns) {
                let cells = std::iter::repeat_n(&self.keys[key].value, rows);
                return Some(Arc::new(StringArray::from_iter_values(cells)));
            }
            let column = self.batches.places.binary_search(&place).ok()?;
            batch.columns().get(column).cloned()
        };
        let arrays = self.places.iter().map(array).collect();
        Ok(Some(Columns { rows, arrays }))
    }
}

fn batch_rows(wanted: &[usize]) -> usize {
    (BATCH_VALUES / wanted.len().max(1)).clamp(LEAST_BATCH_ROWS, MOST_BATCH_ROWS)
}

impl ColumnarRows {
    pub fn open(table: Columnar, wanted: Wanted, note: &mut OnNote) -> Result<Self, Problem> {
        match table {
            Columnar::File(file) => {
                let part = Part::new(file, None)?;
                Self::new(
                    part.schema.clone(),
                    part,
                    PathBuf::new(),
                    VecDeque::new(),
                    wanted,
                )
            }
            Columnar::Folder(folder) => Self::of_folder(folder, wanted, note),
        }
    }

    /// Checks every part's schema before any row is read.
    fn of_folder(folder: PartFolder, wanted: Wanted, note: &mut OnNote) -> Result<Self, Problem> {
        if !folder.others.is_empty() {
            let others = folder
                .others
                .iter()
                .map(|file| quoted(&file.to_string_lossy()));
            let others = some_of(others, MOST_NAMES);
            note(Note::Other(format!(
                "Skipped files that are not Parquet or Arrow: {others}."
            )));
        }
        let mut later = VecDeque::from(folder.parts);
        let first = Part::open(&folder.root, &later.pop_front().expect("one part at least"))?;
        let mut schema = first.schema.clone();
        for name in &later {
            let part = Part::open(&folder.root, name)?;
            schema = schemas::merged(&schema, &part.schema).map_err(in_part(Some(name)))?;
        }
        Self::new(schema, first, folder.root, later, wanted)
    }

    fn new(
        schema: Schema,
        first: Part,
        root: PathBuf,
        later: VecDeque<PathBuf>,
        wanted: Wanted,
    ) -> Result<Self, Problem> {
        let mut rows = Self {
            heading: heading(&schema)?,
            schema,
            first: Some(first),
            root,
            later,
            reading: None,
            pending: None,
            rows_given: 0,
        };
        if wanted.is_training() {
            let is_readable = |place: &usize| rows.heading.is_readable(*place);
            let readable = Vec::from_iter((0..rows.heading.names.len()).filter(is_readable));
            rows.pending = rows.decode(&readable)?;
            rows.heading.codes = rows.pending.as_ref().map_or_default(Columns::codes);
        }
        Ok(rows)
    }

    /// The next rows of the columns at these places, unless all have been read.
    fn decode(&mut self, wanted: &[usize]) -> Result<Option<Columns>, Problem> {
        if let Some(pending) = self.pending.take() {
            return Ok(Some(pending));
        }
        loop {
            if let Some(reading) = &mut self.reading {
                match reading.next()? {
                    Some(columns) if columns.rows == 0 => continue,
                    Some(columns) => return Ok(Some(columns)),
                    None => self.reading = None,
                }
            }
            let part = if let Some(first) = self.first.take() {
                first
            } else if let Some(name) = self.later.pop_front() {
                Part::open(&self.root, &name)?
            } else {
                return Ok(None);
            };
            self.reading = Some(part.start(&self.schema, wanted)?);
        }
    }
}

impl Rows for ColumnarRows {
    fn heading(&self) -> &Heading {
        &self.heading
    }

    fn read(&mut self, selection: &Selection, whole: bool) -> Result<Batch, Problem> {
        let mut filler = Filler::new(&self.schema, selection, self.rows_given)?;
        let wanted = Vec::from_iter(selection.places());
        let mut is_last = true;
        while let Some(mut columns) = self.decode(&wanted)? {
            if !whole {
                self.pending = columns.split_off(batch_rows(&wanted));
            }
            filler.add(&columns)?;
            self.rows_given += columns.rows as u64;
            // It does not look ahead, as the writer of a stream may be waiting for the answer.
            if !whole {
                is_last = false;
                break;
            }
        }
        Ok(Batch {
            grid: filler.finish(),
            is_last,
        })
    }
}
