//! Users' files: text tables, workbooks and arrays. `docs/data.md` gives the rules.

mod array;
pub(crate) mod cells;
mod columns;
mod container;
mod encoding;
mod foreign;
mod grid;
mod kinds;
mod labels;
mod marks;
mod pages;
mod scored;
mod skipped;
mod text;
mod total_row;
mod workbook;
mod zipped;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

pub use array::labels_beside;
pub(crate) use array::parse_images;
pub use cells::amounts::DecimalMark;
pub use cells::missing::is_missing;
pub use encoding::Encoding;
pub use kinds::{is_named_as_identifier, name_words};
pub(crate) use labels::{sort_names, spelling};
pub use scored::{Scored, read_predictions, read_predictions_as};

use crate::{Dataset, Error, Features, photos};
use cells::missing::Missing;
use columns::Selection;
use container::Opened;
use grid::Rows;

/// What a file's reader says is wrong. The file's name is added once, at the top.
type Problem = String;

/// Hears of anything that was left out or assumed.
pub type Note<'a> = dyn FnMut(String) + 'a;

/// How to read a file. The default suits nearly all.
#[derive(Debug, Clone, Default)]
pub struct Format {
    /// Whether the first row names the columns. Unset, its cells decide.
    pub header: Option<bool>,
    /// A workbook's sheet. Unset, it is the first visible one that holds a table.
    pub sheet: Option<String>,
    /// An npy or IDX file with the label of each row of an array.
    pub labels: Option<PathBuf>,
    /// Whether a cell that is no number, in a column of numbers, is missing instead of an error.
    pub bad_cells_missing: bool,
    /// The spellings of a missing value, beside the empty cell. Unset, they are a fitted model's,
    /// or else the usual ones.
    pub missing: Option<Vec<String>>,
    /// The encoding of a text file.
    pub encoding: Encoding,
    /// The decimal mark of columns whose own cells leave it in doubt, as `1,200` does.
    pub decimal_mark: Option<DecimalMark>,
}

/// The parts that columns play in training. A column is given by its name in any letter case, by
/// its position from 1, or as `last`.
#[derive(Debug, Clone, Default)]
pub struct Roles {
    /// The label. Unset, it is the column called `label`.
    pub label: Option<String>,
    /// Whether the data may have no label, if none was given.
    pub label_optional: bool,
    /// Columns to leave out.
    pub ignore: Vec<String>,
    /// Columns to keep as numbers, whatever they look like.
    pub numeric: Vec<String>,
    /// Columns to keep as categories, exactly as they are spelt.
    pub categorical: Vec<String>,
    /// Columns whose equal values mark rows that belong together. They are no features.
    pub groups: Vec<String>,
    /// The column of dates or numbers that orders the rows. It is no feature.
    pub time: Option<String>,
}

/// The columns of a fitted model.
#[derive(Debug, Clone, Default)]
pub struct Known {
    /// Each feature's name, and whether it holds categories. The table gets them in this order.
    pub columns: Vec<(String, bool)>,
    /// The places of the columns of numbers that held only 0 and 1. They also take no and yes.
    pub zero_or_one: BTreeSet<usize>,
    /// As in [`Table::decimal_marks`](crate::Table::decimal_marks).
    pub decimal_marks: BTreeMap<usize, DecimalMark>,
    /// As in [`Table::missing`](crate::Table::missing).
    pub missing: Option<Vec<String>>,
    /// As in [`Table::positions`](crate::Table::positions).
    pub positions: Option<usize>,
    /// Whether the model takes images.
    pub images: bool,
    /// The scale of the model's training images. Unset, the images' own values decide.
    pub pixel_scale: Option<crate::PixelScale>,
    /// The label's name.
    pub label: String,
    /// Whether the label must be there. A table's rows that lack it are then left out.
    pub labelled: bool,
}

/// Which columns of a file to read.
#[derive(Debug, Clone, Copy)]
pub enum Wanted<'a> {
    /// For training: the label, and every other column that can be learnt from.
    All(&'a Roles),
    /// For a fitted model: its columns, and its label if the file has it.
    Known(&'a Known),
}

impl Wanted<'_> {
    fn needs_labels(&self) -> bool {
        !matches!(
            self,
            Self::Known(Known {
                labelled: false,
                ..
            })
        )
    }

    fn missing(&self, format: &Format) -> Missing {
        let stored = if let Self::Known(known) = self {
            known.missing.as_ref()
        } else {
            None
        };
        Missing::new(format.missing.as_ref().or(stored).cloned())
    }
}

/// Reads a whole file, a folder of photos, or standard input for `-`. The kind of file is told by
/// its first bytes.
///
/// # Errors
/// If the file cannot be read, a wanted column is missing, or a cell is not what it must be. The
/// error names the line and the column.
pub fn read(
    path: &Path,
    wanted: Wanted,
    format: &Format,
    note: &mut Note,
) -> Result<Dataset, Error> {
    let mut whole = None;
    read_parts(path, wanted, format, true, note, &mut |data| -> Result<
        (),
        Error,
    > {
        whole = Some(data);
        Ok(())
    })?;
    Ok(whole.expect("one part at least"))
}

/// Gives `each` the rows of a file about a megabyte at a time, at least once. Each batch has its
/// own numbering of classes, categories and skipped rows.
///
/// # Errors
/// As [`read`], or from `each`.
pub fn read_batches<E: From<Error>>(
    path: &Path,
    known: &Known,
    format: &Format,
    note: &mut Note,
    each: &mut dyn FnMut(Dataset) -> Result<(), E>,
) -> Result<(), E> {
    read_parts(path, Wanted::Known(known), format, false, note, each)
}

fn malformed(path: &Path) -> impl Fn(Problem) -> Error {
    move |problem| Error::Malformed {
        path: container::shown(path).into(),
        problem,
    }
}

fn read_parts<E: From<Error>>(
    path: &Path,
    wanted: Wanted,
    format: &Format,
    whole: bool,
    note: &mut Note,
    each: &mut dyn FnMut(Dataset) -> Result<(), E>,
) -> Result<(), E> {
    if path.is_dir()
        || (matches!(wanted, Wanted::Known(Known { images: true, .. })) && photos::is_photo(path))
    {
        if format.header.is_some() || format.sheet.is_some() || format.labels.is_some() {
            return Err(malformed(path)(
                "--header, --sheet and --labels do not apply to photos".into(),
            )
            .into());
        }
        return photos::read_parts(path, wanted, whole, note, each);
    }
    let mut file = container::open(path)?;
    let blame = malformed(path);
    let mut rows: Box<dyn Rows> = match file.contents(path, wanted, format, note).map_err(&blame)? {
        Opened::Images(images) => return each(*images),
        Opened::Rows(rows) => rows,
    };
    let selection = Selection::new(rows.heading(), wanted, format, note).map_err(&blame)?;
    let mut conventions = kinds::Conventions::new(format.decimal_mark);
    let mut skipped = skipped::Skipped::default();
    loop {
        let (mut grid, ended) = rows.read(&selection, whole).map_err(&blame)?;
        if wanted.needs_labels() {
            let is_training = matches!(wanted, Wanted::All(_));
            skipped::leave_out_unlabelled(&mut grid, &selection, is_training, note)
                .map_err(&blame)?;
        }
        let labels = labels::classes(&grid, &selection, wanted.needs_labels()).map_err(&blame)?;
        if ended {
            total_row::check(&grid, labels.as_ref(), wanted.needs_labels(), note)
                .map_err(&blame)?;
        }
        let mut table = kinds::table(
            &mut grid,
            &selection,
            wanted,
            format,
            &mut conventions,
            note,
        )
        .map_err(&blame)?;
        table.skipped_rows = skipped.places(&grid);
        each(Dataset {
            features: Features::Table(table),
            labels,
        })?;
        if ended {
            return Ok(());
        }
    }
}

/// Up to 40 characters of a user's text, safe to print.
pub fn quoted(text: &str) -> String {
    let shown = String::from_iter(text.chars().take(40).map(|letter| {
        if letter.is_control() {
            '\u{FFFD}'
        } else {
            letter
        }
    }));
    format!(
        "`{shown}{}`",
        if text.chars().nth(40).is_some() {
            "…"
        } else {
            ""
        }
    )
}

/// The first `most` items of a list, for a message.
pub fn some_of(items: impl IntoIterator<Item = String>, most: usize) -> String {
    let mut items = items.into_iter();
    let shown = Vec::from_iter(items.by_ref().take(most)).join(", ");
    match items.count() {
        0 => shown,
        more => format!("{shown} and {more} more"),
    }
}
