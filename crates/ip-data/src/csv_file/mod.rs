//! Tables of numbers, with a label column, from CSV files. `docs/data.md` gives the rules.

mod cells;
mod header;
mod labels;
mod records;

use std::path::Path;

use ndarray::{Array2, Axis};

use crate::{Dataset, Error, Features, Table};
use cells::Numbers;
use header::Header;
use labels::LabelColumn;
use records::Records;

/// Which columns of a file to read. A column is named in any letter case.
#[derive(Debug, Clone, Copy)]
pub enum Wanted<'a> {
    /// For training: the label, and every other column as a feature.
    All {
        /// The label's name, or its position from 1.
        label: &'a str,
        /// Names or positions to leave out.
        ignore: &'a [String],
    },
    /// For a fitted model: its columns, and its label if the file has it.
    Known {
        /// The features, which the table will hold under these names and in this order.
        columns: &'a [String],
        /// The label's name.
        label: &'a str,
        /// Whether every row must have a label.
        labelled: bool,
    },
}

/// Reads a CSV file. `note` hears of anything that was left out.
///
/// # Errors
/// If the file cannot be read, a wanted column is missing, or a cell is not what it must be. The
/// message names the line and the column.
pub fn read_csv(path: &Path, wanted: Wanted, note: &mut dyn FnMut(String)) -> Result<Dataset, Error> {
    let file = std::fs::File::open(path).map_err(Error::io(path))?;
    read(file, wanted, note).map_err(|problem| Error::Malformed { path: path.into(), problem })
}

fn read(file: impl std::io::Read, wanted: Wanted, note: &mut dyn FnMut(String)) -> Result<Dataset, String> {
    let (mut records, mut record) = (Records::open(file)?, csv::StringRecord::new());
    if records.title_lines() > 0 {
        note(format!("Skipped {} line(s) above the table.", records.title_lines()));
    }
    if !records.next(&mut record)? {
        return Err("the file is empty".into());
    }
    let header = Header::new(&record, wanted, note)?;
    let must_label = !matches!(wanted, Wanted::Known { labelled: false, .. });
    let (mut numbers, mut labels, mut values) =
        (Numbers::new(records.delimiter()), LabelColumn::default(), Vec::new());
    let mut rows = 0;
    while (rows == 0 && !header.is_present) || records.next(&mut record)? {
        let (line, width) = (records.line(), header.names.len());
        // Spreadsheets may write empty cells past the table.
        if record.len() < width || record.iter().skip(width).any(|cell| !cell.trim().is_empty()) {
            return Err(format!("line {line} has {} cells, but the table has {width} columns", record.len()));
        }
        let at = |column: usize, problem: String| {
            format!(
                "line {line}, column {} (`{}`): {problem}",
                column + 1,
                header.names[column].escape_debug()
            )
        };
        for &column in &header.features {
            values.push(numbers.parse(record[column].trim(), line).map_err(|problem| at(column, problem))?);
        }
        if let Some(column) = header.label {
            labels.push(record[column].trim(), must_label).map_err(|problem| at(column, problem))?;
        }
        rows += 1;
    }
    numbers.finish()?;
    if must_label && labels.ends_with_a_total() {
        return Err("the last row looks like a total, not a sample; remove it".into());
    }
    let values = Array2::from_shape_vec((rows, header.features.len()), values).expect("whole rows");
    let table = match wanted {
        Wanted::Known { columns, .. } => Table { names: columns.to_vec(), values },
        Wanted::All { .. } => without_row_numbers(
            header.features.iter().map(|&column| header.names[column].clone()).collect(),
            values,
            note,
        )?,
    };
    Ok(Dataset {
        features: Features::Table(table),
        labels: header.label.map(|column| labels.finish(&header.names[column])),
    })
}

/// In a file sorted by class, row numbers would give the label away.
fn without_row_numbers(
    mut names: Vec<String>,
    mut values: Array2<f64>,
    note: &mut dyn FnMut(String),
) -> Result<Table, String> {
    let counts_up = |column: usize| {
        values.nrows() >= 20
            && values.column(column).windows(2).into_iter().all(|pair| pair[1] == pair[0] + 1.0)
    };
    let (counters, kept): (Vec<usize>, Vec<usize>) =
        (0..names.len()).partition(|&column| names.len() > 1 && counts_up(column));
    if !counters.is_empty() {
        counters.iter().for_each(|&column| {
            note(format!("Left out `{}`, which numbers the rows.", names[column].escape_debug()))
        });
        names = kept.iter().map(|&column| names[column].clone()).collect();
        values = values.select(Axis(1), &kept).as_standard_layout().into_owned();
    }
    if names.is_empty() {
        Err("no columns are left beside the label".into())
    } else {
        Ok(Table { names, values })
    }
}

#[cfg(test)]
mod tests;
