//! How a file is to be read.

use std::path::PathBuf;

use super::encoding::Encoding;
use crate::cells::amounts::DecimalMark;
use crate::cells::dates::DateOrder;
use crate::infer::wanted::CellRules;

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
    /// The order of day and month in columns whose own cells leave it in doubt, as `01/02/2026` does.
    pub date_order: Option<DateOrder>,
}

impl Format {
    /// The part that applies to cells from any source.
    pub fn cell_rules(&self) -> CellRules {
        CellRules {
            bad_cells_missing: self.bad_cells_missing,
            missing: self.missing.clone(),
            decimal_mark: self.decimal_mark,
            date_order: self.date_order,
        }
    }
}
