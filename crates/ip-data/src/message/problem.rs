//! What is wrong with some data.

use std::fmt;

use super::place::{BadCells, CellPlace, RecordPlace};
use super::quote::{MOST_NAMES, quoted, some_names};
use super::wording::{FieldNames, Setting, Wording};
use crate::cells::amounts::DecimalMark;
use crate::cells::dates::DateOrder;

/// What is wrong with some data. Each problem that involves a [`Setting`] has a variant of its own.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant describes its fields")]
pub enum Problem {
    /// The `name` that was given for a `role` is none of the `columns`.
    NoSuchColumn {
        name: String,
        role: Setting<'static>,
        columns: Vec<String>,
    },
    /// The `name` that was given for a `role` is the label's.
    ColumnIsLabel {
        name: String,
        role: Setting<'static>,
    },
    /// A label column was named for an array that has labels of its own.
    LabelsGivenTwice,
    /// An array of images has no labels.
    UnlabelledImages,
    /// The `name` that was given is none of the workbook's `sheets`.
    NoSuchSheet { name: String, sheets: Vec<String> },
    /// A file of labels was given for a table.
    LabelsFileForTable,
    /// A sheet was named for a file that is no workbook.
    SheetWithoutWorkbook,
    /// A header, a sheet or a file of labels was given for photos.
    FormatForPhotos,
    /// A `record` is not UTF-8. Unset, it is the table's first row.
    NotText { record: Option<RecordPlace> },
    /// The `mark` in the `text` of a `cell` could mark decimals or thousands.
    AmbiguousMark {
        cell: Box<CellPlace>,
        mark: DecimalMark,
        text: String,
    },
    /// In the `text` of a `cell`, the day could be either of two numbers.
    AmbiguousDate { cell: Box<CellPlace>, text: String },
    /// The `text` of a `cell` is a date only in another order than its column's.
    MixedDateOrders { cell: Box<CellPlace>, text: String },
    /// A column of dates has other cells.
    BadDates(Box<BadCells>),
    /// The `label` of some `rows`, first seen in `cell`, could be a class or a missing value.
    AmbiguousLabel {
        cell: Box<CellPlace>,
        label: String,
        rows: usize,
    },
    /// A column of numbers has other `cells`, and these `remedies` apply.
    BadCells {
        cells: Box<BadCells>,
        remedies: Vec<BadCellRemedy>,
    },
    /// Anything else, as a clause that reads the same in every front end.
    Other(String),
}

/// A way around [`Problem::BadCells`], short of mending them.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum BadCellRemedy {
    /// Take the cells as missing.
    TakeAsMissing,
    /// Declare the column to hold categories.
    ReadAsText,
    /// Leave the column out.
    Ignore,
    /// Declare as categories a column that was declared as numbers.
    Redeclare,
}

impl Problem {
    /// The problem and what to do about it, with a front end's names for settings.
    pub fn worded(&self, wording: &dyn Wording) -> String {
        let named = |setting| wording.setting(setting);
        match self {
            Self::NoSuchColumn {
                name,
                role,
                columns,
            } => format!(
                "there is no column {}; give {} a position from 1, `last`, or one of {}",
                quoted(name),
                named(*role),
                some_names(columns, MOST_NAMES)
            ),
            Self::ColumnIsLabel { name, role } => format!(
                "{} is the label; give {} another column",
                quoted(name),
                named(*role)
            ),
            Self::LabelsGivenTwice => format!(
                "the array has its own labels; leave out {}",
                named(Setting::Label)
            ),
            Self::UnlabelledImages => format!(
                "the images have no labels; put `y` in the npz file, or give {} a file of them",
                named(Setting::LabelsFile)
            ),
            Self::NoSuchSheet { name, sheets } => format!(
                "there is no sheet {}; give {} one of {}",
                quoted(name),
                named(Setting::Sheet),
                some_names(sheets, MOST_NAMES)
            ),
            Self::LabelsFileForTable => format!(
                "{} applies to arrays; a table holds its labels in a column",
                named(Setting::LabelsFile)
            ),
            Self::SheetWithoutWorkbook => {
                format!("{} applies to xlsx workbooks only", named(Setting::Sheet))
            }
            Self::FormatForPhotos => format!(
                "{}, {} and {} do not apply to photos",
                named(Setting::Header),
                named(Setting::Sheet),
                named(Setting::LabelsFile)
            ),
            Self::NotText { record } => format!(
                "{} is not UTF-8 text; name its encoding, as in {}, or save it as \"CSV UTF-8\"",
                record.map_or("the first row".into(), |record| record.to_string()),
                named(Setting::Encoding("windows-1252"))
            ),
            Self::AmbiguousMark { cell, mark, text } => format!(
                "{cell}: the `{}` in {} could mark decimals or thousands; give {} or {}",
                mark.symbol(),
                quoted(text),
                named(Setting::Decimal(DecimalMark::Point)),
                named(Setting::Decimal(DecimalMark::Comma))
            ),
            Self::AmbiguousDate { cell, text } => {
                let given = |order| named(Setting::DateOrder(order));
                let mut orders = vec![given(DateOrder::DayFirst), given(DateOrder::MonthFirst)];
                let mut numbers = text.split(|letter: char| !letter.is_ascii_digit());
                let has_short_year = numbers.all(|number| number.len() != 4);
                orders.extend(has_short_year.then(|| given(DateOrder::YearFirst)));
                format!(
                    "{cell}: in {} the day cannot be told from the month{}; give {}",
                    quoted(text),
                    if has_short_year { " or the year" } else { "" },
                    orders.join(" or ")
                )
            }
            Self::MixedDateOrders { cell, text } => format!(
                "{cell}: {} has its day and month in another order than the column's other dates \
                 were read in; write them all alike, and give {} or {}",
                quoted(text),
                named(Setting::DateOrder(DateOrder::DayFirst)),
                named(Setting::DateOrder(DateOrder::MonthFirst))
            ),
            Self::BadDates(cells) => format!(
                "{} holds dates, but {} of its cells are none: {}.\nMend them{}",
                cells.column,
                cells.count,
                cells.listed(),
                alternatives(&[BadCellRemedy::TakeAsMissing], wording)
            ),
            Self::AmbiguousLabel { cell, label, rows } => format!(
                "{cell}: {} could be a class or a missing label. Give {} if it is a class, \
                 so that only empty cells are missing, or {} to leave out its {rows} row(s)",
                quoted(label),
                named(Setting::Missing("")),
                named(Setting::Missing(label))
            ),
            Self::BadCells { cells, remedies } => format!(
                "{} holds numbers, but {} of its cells are not plain, finite ones: {}.\nMend them{}",
                cells.column,
                cells.count,
                cells.listed(),
                alternatives(remedies, wording)
            ),
            Self::Other(clause) => clause.clone(),
        }
    }
}

impl BadCellRemedy {
    fn worded(self, wording: &dyn Wording) -> String {
        let named = |setting| wording.setting(setting);
        match self {
            Self::TakeAsMissing => format!(
                "{} to treat them as missing",
                named(Setting::BadCellsMissing)
            ),
            Self::ReadAsText => {
                format!("{} to read the column as text", named(Setting::Categorical))
            }
            Self::Ignore => format!("{} to leave it out", named(Setting::Ignore)),
            Self::Redeclare => format!(
                "{} in place of {}",
                named(Setting::Categorical),
                named(Setting::Numeric)
            ),
        }
    }
}

/// The end of the sentence that starts "Mend them".
fn alternatives(remedies: &[BadCellRemedy], wording: &dyn Wording) -> String {
    let remedies = Vec::from_iter(remedies.iter().map(|remedy| remedy.worded(wording)));
    match &remedies[..] {
        [] => String::new(),
        [only] => format!(", or use {only}"),
        [others @ .., last] => format!(", or use {}, or {last}", others.join(", ")),
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.worded(&FieldNames))
    }
}

impl std::error::Error for Problem {}

impl From<String> for Problem {
    fn from(clause: String) -> Self {
        Self::Other(clause)
    }
}

impl From<&str> for Problem {
    fn from(clause: &str) -> Self {
        Self::Other(clause.into())
    }
}
