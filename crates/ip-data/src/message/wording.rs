//! The settings that a message can point to, and how a front end names them.

use crate::cells::amounts::DecimalMark;
use crate::cells::dates::DateOrder;

/// A setting of [`Roles`](crate::Roles) or [`Format`](crate::Format), perhaps with a value for it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Setting<'a> {
    /// The label column.
    Label,
    /// The columns to leave out.
    Ignore,
    /// The columns to keep as numbers.
    Numeric,
    /// The columns to keep as categories.
    Categorical,
    /// The columns to read as free text.
    Text,
    /// The columns that say whom a row is about.
    Id,
    /// The columns that mark groups.
    Group,
    /// The column that orders the rows.
    Time,
    /// The column of weights.
    Weight,
    /// Whether there is a header.
    Header,
    /// Saying that there is a header.
    HasHeader,
    /// A workbook's sheet.
    Sheet,
    /// The file of an array's labels.
    LabelsFile,
    /// Naming this encoding.
    Encoding(&'a str),
    /// Making this the one spelling of a missing value. If it is empty, only empty cells are missing.
    Missing(&'a str),
    /// Taking bad cells as missing.
    BadCellsMissing,
    /// Giving this decimal mark.
    Decimal(DecimalMark),
    /// Giving this order of day and month.
    DateOrder(DateOrder),
}

/// A front end's own words for what its users can do about a problem or a note.
///
/// `Display` uses the names of this crate's fields. A command line or a binding for another
/// language passes its own wording to [`Error::worded`](crate::Error::worded) and
/// [`Note::worded`](crate::Note::worded).
pub trait Wording {
    /// A setting as users write it.
    fn setting(&self, setting: Setting) -> String;

    /// How to install a named set from a folder of its files. It follows "or" in a sentence.
    fn import_files(&self, set: &str) -> String;

    /// How to install a named set from its archive. It follows "or" in a sentence.
    fn import_archive(&self, set: &str) -> String;
}

/// The wording for Rust programs.
pub(crate) struct FieldNames;

impl Wording for FieldNames {
    fn setting(&self, setting: Setting) -> String {
        match setting {
            Setting::Label => "`Roles::label`".into(),
            Setting::Ignore => "`Roles::ignore`".into(),
            Setting::Numeric => "`Roles::numeric`".into(),
            Setting::Categorical => "`Roles::categorical`".into(),
            Setting::Text => "`Roles::text`".into(),
            Setting::Id => "`ids`".into(),
            Setting::Group => "`Roles::groups`".into(),
            Setting::Time => "`Roles::time`".into(),
            Setting::Weight => "`weight`".into(),
            Setting::Header => "`Format::header`".into(),
            Setting::HasHeader => "`header: Some(true)`".into(),
            Setting::Sheet => "`Format::sheet`".into(),
            Setting::LabelsFile => "`Format::labels`".into(),
            Setting::Encoding(name) => format!("`encoding: {name:?}.parse()?`"),
            Setting::Missing("") => "`missing: Some(vec![])`".into(),
            Setting::Missing(word) => format!("`missing: Some(vec![{word:?}.into()])`"),
            Setting::BadCellsMissing => "`bad_cells_missing: true`".into(),
            Setting::DateOrder(order) => format!("`date_order: Some({order:?})`"),
            Setting::Decimal(mark) => format!("`decimal_mark: Some({mark:?})`"),
        }
    }

    fn import_files(&self, _set: &str) -> String {
        "call `Store::import`".into()
    }

    fn import_archive(&self, _set: &str) -> String {
        "call `Store::import_archive`".into()
    }
}
