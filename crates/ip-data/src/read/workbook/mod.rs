//! An xlsx workbook. Its sheet becomes CSV, so that one reader judges the cells of both.

pub(crate) mod choice;
pub(crate) mod sheet;
