//! Results as lines of CSV.

use std::fmt::Write as _;
use std::io::{self, Write};

use rayon::prelude::*;

use super::cells::{csv_cell, write_csv_row};
use super::column::{Cells, ExtraColumn, NUMBER_HEADING, OutputRecord};

/// Records that one thread turns into text at a time.
const TASK_RECORDS: usize = 1024;

pub(super) fn write_header(out: impl Write, columns: &[ExtraColumn]) -> io::Result<()> {
    let names = columns.iter().map(|column| column.name.as_str());
    write_csv_row(out, [NUMBER_HEADING].into_iter().chain(names))
}

pub(super) fn write_lines(
    mut out: impl Write,
    records: &[OutputRecord],
    columns: &[ExtraColumn],
) -> io::Result<()> {
    let parts: Vec<String> = records
        .par_chunks(TASK_RECORDS)
        .map(|records| lines(records, columns))
        .collect();
    parts
        .iter()
        .try_for_each(|part| out.write_all(part.as_bytes()))
}

fn lines(records: &[OutputRecord], columns: &[ExtraColumn]) -> String {
    let mut text = String::new();
    for record in records {
        let _ = write!(text, "{}", record.number);
        for column in columns {
            text.push(',');
            if let Some(row) = record.row {
                push_cell(&mut text, &column.cells, row);
            }
        }
        text.push('\n');
    }
    text
}

fn push_cell(line: &mut String, cells: &Cells, row: usize) {
    match cells {
        Cells::Text(texts) | Cells::Integers(texts) => line.push_str(&csv_cell(texts.get(row))),
        Cells::Numbers(numbers) if numbers[row].is_nan() => {}
        Cells::Numbers(numbers) => line.push_str(ryu::Buffer::new().format(numbers[row])),
        Cells::Probabilities(logs) => push_probability(line, logs[row]),
        Cells::Flags(flags) => line.push_str(match flags[row] {
            Some(true) => "true",
            Some(false) => "false",
            None => "",
        }),
    }
}

/// Writes a probability in full, even one too small for a double.
fn push_probability(line: &mut String, log_probability: f64) {
    let probability = log_probability.exp();
    if probability.is_normal() || log_probability == f64::NEG_INFINITY {
        line.push_str(ryu::Buffer::new().format(probability));
    } else {
        let decades = log_probability / std::f64::consts::LN_10;
        let exponent = decades.floor();
        let mantissa = 10f64.powf(decades - exponent);
        let _ = write!(line, "{mantissa:.12}e{exponent:.0}");
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tiny_probabilities_keep_their_digits() {
        let text = |log_probability| {
            let mut text = String::new();
            push_probability(&mut text, log_probability);
            text
        };
        // e^-1000 = 5.0759588975e-435
        assert!(text(-1000.0).starts_with("5.0759588975") && text(-1000.0).ends_with("e-435"));
        assert_eq!([text(0.0), text(f64::NEG_INFINITY)], ["1.0", "0.0"]);
    }
}
