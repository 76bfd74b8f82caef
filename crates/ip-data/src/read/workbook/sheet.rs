//! One sheet as CSV.

use std::collections::{BTreeMap, HashMap};
use std::fmt;
use std::io::{self, Write};

use calamine::{DataRef, ExcelDateTime, Xlsx};

use crate::message::problem::Problem;
use crate::read::bytes::Seekable;

/// A time of day or a duration is a small count of days. Spreadsheets show one that is not marked
/// as a duration as a date in early 1900.
const FIRST_TRUE_DATE: f64 = 61.0;
const LAST_DATE: f64 = 3e6;

/// A cell's place. Both count from 0.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Default)]
pub(crate) struct Position {
    pub row: u32,
    pub column: u32,
}

impl Position {
    fn below(self) -> Self {
        Self {
            row: self.row + 1,
            ..self
        }
    }
}

/// As spreadsheets name it: `B7`.
impl fmt::Display for Position {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let mut letters = String::new();
        let mut rest = u64::from(self.column) + 1;
        while rest > 0 {
            letters.insert(0, char::from(b'A' + ((rest - 1) % 26) as u8));
            rest = (rest - 1) / 26;
        }
        write!(formatter, "{letters}{}", u64::from(self.row) + 1)
    }
}

#[derive(Default)]
pub(crate) struct Sheet {
    /// Row n of the sheet is line n. Rows end at their last filled cell.
    pub csv: Vec<u8>,
    /// The number of columns, up to the last that holds anything.
    pub width: u64,
    /// The formulas that have no value. The CSV has `#N/A` for them.
    pub uncalculated: Vec<Position>,
}

#[derive(Clone, Copy)]
pub(crate) struct Options {
    /// The most bytes of text, and the most cells of the grid.
    pub limit: u64,
    /// Whether a formula's value of zero is only a stand-in.
    pub is_uncalculated: bool,
}

/// The last row of each merged range, by its first cell.
type Merges = HashMap<Position, u32>;

pub(crate) fn read(
    workbook: &mut Xlsx<Box<dyn Seekable>>,
    name: &str,
    options: Options,
) -> Result<Sheet, Problem> {
    let unmerged = write_cells(workbook, name, &Merges::new(), options)?;
    // Merged ranges are listed after the cells. Only a sheet with gaps is worth another pass.
    if unmerged.cells == unmerged.rows * unmerged.sheet.width {
        return Ok(unmerged.sheet);
    }
    let ranges = workbook
        .merge_cells_by_sheet_name(name)
        .map_err(|error| error.to_string())?;
    let mut merges = Merges::new();
    for range in ranges {
        let (row, column) = range.start;
        let (last_row, _) = range.end;
        if last_row > row {
            merges.insert(Position { row, column }, last_row);
        }
    }
    if merges.is_empty() {
        return Ok(unmerged.sheet);
    }
    drop(unmerged);
    Ok(write_cells(workbook, name, &merges, options)?.sheet)
}

fn write_cells(
    workbook: &mut Xlsx<Box<dyn Seekable>>,
    name: &str,
    merges: &Merges,
    options: Options,
) -> Result<Writer, Problem> {
    let mut cells = workbook
        .worksheet_cells_reader(name)
        .map_err(|error| error.to_string())?;
    let mut writer = Writer {
        limit: options.limit,
        ..Writer::default()
    };
    let mut text = Vec::new();
    while let Some(cell) = cells
        .next_cell_with_formula_metadata()
        .map_err(|error| error.to_string())?
    {
        let position = Position {
            row: cell.pos.0,
            column: cell.pos.1,
        };
        let is_stand_in = match cell.value {
            DataRef::Empty => true,
            DataRef::Float(value) => options.is_uncalculated && value == 0.0,
            _ => false,
        };
        text.clear();
        if cell.formula.is_some() && is_stand_in {
            writer.sheet.uncalculated.push(position);
            text.extend(b"#N/A");
        } else {
            write_value(&cell.value, &mut text).expect("memory takes any text");
        }
        if text.is_empty() {
            continue;
        }
        writer.repeat_merged_up_to(position)?;
        // A merged range hides whatever else its cells hold.
        if writer.last_repeated != Some(position) {
            writer.write(position, &text)?;
        }
        if let Some(&last_row) = merges.get(&position) {
            writer
                .repeats
                .insert(position.below(), (last_row, text.clone()));
        }
    }
    writer.repeat_merged_up_to(Position {
        column: u32::MAX,
        ..writer.last.unwrap_or_default()
    })?;
    Ok(writer)
}

#[derive(Default)]
struct Writer {
    sheet: Sheet,
    limit: u64,
    last: Option<Position>,
    /// The counts of filled cells, and of the rows that have any.
    cells: u64,
    rows: u64,
    /// The next cell of each merged range that has begun, with the range's last row and its text.
    repeats: BTreeMap<Position, (u32, Vec<u8>)>,
    last_repeated: Option<Position>,
}

impl Writer {
    /// Gives each row of a merged range the range's value.
    fn repeat_merged_up_to(&mut self, end: Position) -> Result<(), Problem> {
        while let Some(next) = self.repeats.first_entry().filter(|next| *next.key() <= end) {
            let (position, (last_row, text)) = next.remove_entry();
            self.write(position, &text)?;
            self.last_repeated = Some(position);
            if position.row < last_row {
                self.repeats.insert(position.below(), (last_row, text));
            }
        }
        Ok(())
    }

    fn write(&mut self, position: Position, text: &[u8]) -> Result<(), Problem> {
        if self.last.is_some_and(|last| position <= last) {
            return Err(format!("the cell {position} is out of order").into());
        }
        let last = self.last.unwrap_or_default();
        let new_lines = position.row - last.row;
        let commas = if new_lines > 0 {
            position.column
        } else {
            position.column - last.column
        };
        self.cells += 1;
        self.rows += u64::from(self.last.is_none() || new_lines > 0);
        self.sheet.width = self.sheet.width.max(u64::from(position.column) + 1);
        let csv = &mut self.sheet.csv;
        if (self.rows * self.sheet.width).max(csv.len() as u64 + u64::from(new_lines)) > self.limit
        {
            return Err(
                "it is far larger than its file, and nearly all empty or repeated; \
                        save just the table, or save it as CSV"
                    .into(),
            );
        }
        csv.resize(csv.len() + new_lines as usize, b'\n');
        csv.resize(csv.len() + commas as usize, b',');
        csv.extend(text);
        self.last = Some(position);
        Ok(())
    }
}

fn write_value(value: &DataRef, csv: &mut Vec<u8>) -> io::Result<()> {
    let mut text = |text: &str| write_text(text, csv);
    match value {
        DataRef::String(value) | DataRef::DateTimeIso(value) | DataRef::DurationIso(value) => {
            text(value)
        }
        DataRef::SharedString(value) => text(value),
        DataRef::Bool(value) => text(if *value { "TRUE" } else { "FALSE" }),
        DataRef::Error(error) => text(&error.to_string()),
        DataRef::DateTime(time)
            if time.is_datetime() && (FIRST_TRUE_DATE..LAST_DATE).contains(&time.as_f64()) =>
        {
            write_date(time, csv)
        }
        DataRef::DateTime(time) => write!(csv, "{}", time.as_f64()),
        DataRef::Int(value) => write!(csv, "{value}"),
        DataRef::Float(value) => write!(csv, "{value}"),
        DataRef::Empty => Ok(()),
    }
}

fn write_text(text: &str, csv: &mut Vec<u8>) -> io::Result<()> {
    // Text such as `1.200` must not pass for one of the sheet's own numbers, as its point may
    // separate thousands. Behind a no-break space it is read as text, and then trimmed.
    let looks_plain = text.contains('.') && text.trim().parse::<f64>().is_ok();
    let padding = if looks_plain { "\u{A0}" } else { "" };
    write!(
        csv,
        "\"{padding}{}\"",
        text.replace('"', "\"\"").replace(['\r', '\n'], " ")
    )
}

fn write_date(time: &ExcelDateTime, csv: &mut Vec<u8>) -> io::Result<()> {
    let (year, month, day, hour, minute, second, _) = time.to_ymd_hms_milli();
    write!(csv, "{year:04}-{month:02}-{day:02}")?;
    if time.as_f64().fract() != 0.0 {
        write!(csv, " {hour:02}:{minute:02}:{second:02}")?;
    }
    Ok(())
}
