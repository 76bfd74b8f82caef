//! What was left out or assumed while data was read.

use std::fmt;

use super::place::{BadCells, MOST_RECORDS, RecordKind, positional};
use super::problem::Problem;
use super::quote::{MOST_NAMES, quoted, some_names, some_of};
use super::reason::Reason;
use super::wording::{FieldNames, Setting, Wording};
use crate::cells::dates::DateOrder;
use crate::pixel_scale::PixelScale;

/// How many columns a note on their types lists.
const MOST_TYPED_COLUMNS: usize = 12;

/// Hears each [`Note`].
pub type OnNote<'a> = dyn FnMut(Note) + 'a;

/// Something that was left out or assumed while data was read.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant describes its fields")]
pub enum Note {
    /// This `sheet` was chosen among a workbook's `sheets`.
    ChoseSheet { sheet: String, sheets: Vec<String> },
    /// This many `lines` above the table were taken for titles.
    SkippedTitles { lines: usize },
    /// The first row was taken for data.
    NoHeader,
    /// The header has no name for the first column.
    ShortHeader,
    /// A row that starts with `text` was taken for a second header.
    SkippedSubheader { text: String },
    /// The header was skipped, as the model's columns go by position.
    SkippedHeader,
    /// The `columns` with these indices were left out for having no name.
    UnnamedColumns { columns: Vec<usize> },
    /// The records of this `kind` and these `numbers` were left out for having no label. Some have
    /// the label `possible_class`, which was taken for a missing value.
    UnlabelledRows {
        kind: RecordKind,
        numbers: Vec<u64>,
        possible_class: Option<String>,
    },
    /// The records of this `kind` and these `numbers` were left out for having a weight of 0.
    WeightlessRows { kind: RecordKind, numbers: Vec<u64> },
    /// The last row seems to sum up the others.
    TotalRow,
    /// Cells that are no numbers, or no dates, were taken as missing.
    BadCellsMissing(BadCells),
    /// In a `column`, these two `spellings` and perhaps others were taken for one category.
    MergedSpellings {
        column: String,
        spellings: [String; 2],
    },
    /// These `columns` of digits were read as categories.
    DigitCodes { columns: Vec<String> },
    /// A `column` of dates such as `text` could have been read in another `order`.
    AssumedDateOrder {
        column: String,
        text: String,
        order: DateOrder,
    },
    /// A column of dates gives no features, because of this.
    UnclearDates(Problem),
    /// These `columns` were left out for a `reason`.
    LeftOut {
        reason: Reason,
        columns: Vec<String>,
    },
    /// An array's values became pixels on this scale.
    PixelScale(PixelScale),
    /// Photos of 16 bits a colour were read on this scale.
    DeepPhotoScale(PixelScale),
    /// Anything else, as a sentence that reads the same in every front end.
    Other(String),
}

impl Note {
    /// The note as sentences, with a front end's names for settings.
    pub fn worded(&self, wording: &dyn Wording) -> String {
        let named = |setting| wording.setting(setting);
        match self {
            Self::ChoseSheet { sheet, sheets } => format!(
                "Read the sheet {}. {} picks one of {}.",
                quoted(sheet),
                named(Setting::Sheet),
                some_names(sheets, MOST_NAMES)
            ),
            Self::SkippedTitles { lines } => format!("Skipped {lines} line(s) above the table."),
            Self::NoHeader => format!(
                "The first row is data, so columns go by position. {} says otherwise.",
                named(Setting::HasHeader)
            ),
            Self::ShortHeader => {
                "The header is one name short, so the first column has none.".into()
            }
            Self::SkippedSubheader { text } => format!(
                "Skipped a second header, which starts with {}. {} reads it as data.",
                quoted(text),
                named(Setting::HasHeader)
            ),
            Self::SkippedHeader => "Skipped the header: the model's columns go by position.".into(),
            Self::UnnamedColumns { columns } => {
                let names = some_of(columns.iter().copied().map(positional), MOST_NAMES);
                format!("Left out for having no name: {names}.")
            }
            Self::UnlabelledRows {
                kind,
                numbers,
                possible_class,
            } => {
                let count = numbers.len();
                let listed = some_of(numbers.iter().map(u64::to_string), MOST_RECORDS);
                let fact = format!("Left out {count} row(s) without a label: {kind} {listed}.");
                let Some(class) = possible_class else {
                    return fact;
                };
                let remedy = named(Setting::Missing(""));
                format!("{fact} If {} is a class, give {remedy}.", quoted(class))
            }
            Self::WeightlessRows { kind, numbers } => {
                let count = numbers.len();
                let listed = some_of(numbers.iter().map(u64::to_string), MOST_RECORDS);
                format!("Left out {count} row(s) of weight 0: {kind} {listed}.")
            }
            Self::TotalRow => "The last row looks like a total, not a sample.".into(),
            Self::BadCellsMissing(cells) => {
                format!("Taken as missing in {}: {}.", cells.column, cells.listed())
            }
            Self::MergedSpellings { column, spellings } => format!(
                "In {}, spellings such as {} and {} count as one category. {} keeps them apart.",
                quoted(column),
                quoted(&spellings[0]),
                quoted(&spellings[1]),
                named(Setting::Categorical)
            ),
            Self::DigitCodes { columns } => format!(
                "Read as codes, for their leading zeros or their length: {}. {} keeps one as numbers.",
                some_names(columns, MOST_TYPED_COLUMNS),
                named(Setting::Numeric)
            ),
            Self::AssumedDateOrder {
                column,
                text,
                order,
            } => {
                let other = match order {
                    DateOrder::DayFirst => DateOrder::MonthFirst,
                    _ => DateOrder::DayFirst,
                };
                format!(
                    "In {}, dates such as {} are read {order}, like others that are spelt so. {} says otherwise.",
                    quoted(column),
                    quoted(text),
                    named(Setting::DateOrder(other))
                )
            }
            Self::UnclearDates(problem) => {
                format!("Left out a column of dates: {}.", problem.worded(wording))
            }
            Self::LeftOut { reason, columns } => {
                let names = some_names(columns, MOST_TYPED_COLUMNS);
                let fact = format!("Left out as {reason}: {names}.");
                match reason.remedy() {
                    Some(setting) => format!("{fact} {} keeps one.", named(setting)),
                    None => fact,
                }
            }
            Self::PixelScale(scale) => format!("Pixels are read {scale}."),
            Self::DeepPhotoScale(scale) => format!("Photos of 16 bits are read {scale}."),
            Self::Other(sentence) => sentence.clone(),
        }
    }
}

impl fmt::Display for Note {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.worded(&FieldNames))
    }
}
