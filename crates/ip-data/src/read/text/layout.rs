//! What the first rows show: the separator, title lines, and whether there is a header.

use super::records::{Splitter, WHITESPACE};
use super::subheader;
use crate::cells::missing::is_missing;
use crate::cells::numbers::is_number;
use crate::cells::spelling::spelling;
use crate::infer::heading::{Heading, MOST_COLUMNS, counted};
use crate::infer::identifiers::starts_like_codes;
use crate::infer::wanted::{Known, Wanted};
use crate::message::note::{Note, OnNote};
use crate::message::place::position_of;
use crate::message::problem::Problem;
use crate::read::format::Format;

pub(super) const SAMPLE_ROWS: usize = 60;

const USUAL_LABEL_NAMES: [&str; 6] = ["label", "class", "target", "outcome", "category", "type"];

/// A row that holds anything, and where it starts and ends in the text.
pub(super) struct Row {
    pub cells: Vec<String>,
    start: usize,
    pub end: usize,
}

impl Row {
    pub fn filled(&self) -> usize {
        self.cells.iter().filter(|cell| !cell.is_empty()).count()
    }

    fn first_text(&self) -> &str {
        let first = self.cells.iter().find(|cell| !cell.is_empty());
        first.expect("a filled row")
    }

    /// The cells up to the last filled one.
    fn reach(&self) -> usize {
        self.cells
            .iter()
            .rposition(|cell| !cell.is_empty())
            .map_or(0, |last| last + 1)
    }
}

pub(super) fn survey(sample: &[u8], separator: u8) -> Vec<Row> {
    let mut splitter = Splitter::new(separator);
    let mut rows = Vec::new();
    let mut start = 0;
    while rows.len() < SAMPLE_ROWS {
        let mut cells = Vec::new();
        let keep = |cell: &[u8]| {
            if cells.len() <= MOST_COLUMNS {
                cells.push(String::from_utf8_lossy(cell).trim().to_owned());
            }
        };
        let Some(length) = splitter.split(&sample[start..], keep) else {
            break;
        };
        let row = Row {
            cells,
            start,
            end: start + length,
        };
        if row.filled() > 0 {
            rows.push(row);
        }
        start += length;
    }
    rows
}

/// The commonest number of cells above 1 in a row.
struct UsualWidth {
    cells: usize,
    /// How many rows have it.
    rows: usize,
}

/// A tie goes to the wider rows.
fn usual_width(rows: &[Row]) -> UsualWidth {
    let widths = rows.iter().map(|row| row.cells.len());
    let with_count = |cells| UsualWidth {
        cells,
        rows: widths.clone().filter(|&other| other == cells).count(),
    };
    widths
        .clone()
        .filter(|&cells| cells > 1)
        .map(with_count)
        .max_by_key(|width| (width.rows, width.cells))
        .unwrap_or(UsualWidth { cells: 1, rows: 0 })
}

/// The separator that gives the most rows one width. In a tie the comma loses, as it may be a
/// decimal mark. Spaces also pad cells, so they must do better than any other.
fn separator(sample: &[u8]) -> u8 {
    if has_quoted_names_between_spaces(sample) {
        return WHITESPACE;
    }
    let agreement = |separator: u8| usual_width(&survey(sample, separator)).rows;
    let best = (*b",|;\t")
        .into_iter()
        .max_by_key(|&separator| agreement(separator))
        .expect("four separators");
    let rows = agreement(best);
    let numbers = |separator| {
        survey(sample, separator)
            .iter()
            .flat_map(|row| &row.cells)
            .filter(|cell| is_number(cell))
            .count()
    };
    match rows {
        _ if agreement(WHITESPACE) > rows && numbers(WHITESPACE) > numbers(best) => WHITESPACE,
        0 => b',',
        _ => best,
    }
}

/// As R's `write.table` writes them. The cells below may all be text, and hold commas.
fn has_quoted_names_between_spaces(sample: &[u8]) -> bool {
    let first_line = sample
        .split(|&byte| byte == b'\n')
        .next()
        .unwrap_or_default()
        .trim_ascii();
    let parts = Vec::from_iter(first_line.split(|&byte| byte == b'"'));
    let [[], inner @ .., []] = &parts[..] else {
        return false;
    };
    inner.len() >= 3
        && inner
            .iter()
            .skip(1)
            .step_by(2)
            .all(|between| between == b" ")
}

/// Where a table starts, and what separates its cells.
#[derive(Clone, Copy)]
pub(super) struct Outline {
    pub separator: u8,
    /// The number of filled rows above it.
    pub titles: usize,
    /// Whether its first row is already known to name the columns.
    pub is_header: bool,
}

/// The outline that the rows of `sample` show by themselves.
pub(super) fn outline(sample: &[u8], is_sheet: bool) -> Outline {
    let separator = if is_sheet { b',' } else { separator(sample) };
    let rows = survey(sample, separator);
    let width = usual_width(&rows).cells;
    let titles = (0..rows.len())
        .take_while(|&place| is_title(&rows[place], &rows[place + 1..], width, separator))
        .count();
    Outline {
        separator,
        titles,
        is_header: false,
    }
}

/// The columns, and where in `sample` the data starts. Rows of a sheet are `ragged`: they end at
/// their last filled cell.
pub(super) fn heading(
    sample: &[u8],
    outline: Outline,
    ragged: bool,
    wanted: Wanted,
    format: &Format,
    note: &mut OnNote,
) -> Result<(Heading, usize), Problem> {
    let Outline {
        separator, titles, ..
    } = outline;
    let rows = survey(sample, separator);
    if titles > 0 {
        note(Note::SkippedTitles { lines: titles });
    }
    let Some((first, below)) = rows[titles..].split_first() else {
        let problem = if sample.contains(&b'"') {
            "a quote is never closed"
        } else {
            "the file is empty"
        };
        return Err(problem.into());
    };
    if first.cells.len() > MOST_COLUMNS {
        return Err(format!("the table has over {MOST_COLUMNS} columns").into());
    }
    if first
        .cells
        .iter()
        .any(|cell| cell.contains(['\0', '\u{FFFD}']))
    {
        return Err(Problem::NotText { record: None });
    }
    let mut names = first.cells.clone();
    // NumPy writes its header as a comment.
    match &mut names[..] {
        [mark, _, ..] if mark == "#" && separator == WHITESPACE => drop(names.remove(0)),
        [name, ..] if name.starts_with("# ") && !name.starts_with("# of ") => {
            name.replace_range(..2, "")
        }
        _ => {}
    }
    let is_short = !ragged
        && !below.is_empty()
        && below.iter().all(|row| row.cells.len() == names.len() + 1)
        && below.iter().any(|row| row.reach() > names.len());
    if is_short {
        names.insert(0, String::new());
    }
    let has_header = format
        .header
        .unwrap_or_else(|| outline.is_header || is_header(&names, below, wanted));
    let by_position = wanted.known().is_some_and(goes_by_position);
    if !has_header {
        note(Note::NoHeader);
        let widest = if ragged {
            rows[titles..].iter().map(Row::reach).max().unwrap_or(0)
        } else {
            first.cells.len()
        };
        // Empty records above the first row count too, except for a sheet's margin.
        let start = if ragged || titles > 0 { first.start } else { 0 };
        return Ok((
            with_codes(Heading::without_names(widest), below, wanted),
            start,
        ));
    }
    if is_short {
        note(Note::ShortHeader);
    }
    let mut start = first.end;
    let below_cells = Vec::from_iter(below.iter().map(|row| &row.cells[..]));
    if format.header.is_none() {
        let subheaders = subheader::count(
            &names,
            &below_cells,
            &wanted.missing(format.missing.as_ref()),
            wanted.needs_labels(),
        );
        for row in &below[..subheaders] {
            note(Note::SkippedSubheader {
                text: row.first_text().into(),
            });
            start = row.end;
        }
    }
    if by_position && !names.iter().any(|name| position_of(name).is_some()) {
        note(Note::SkippedHeader);
        return Ok((Heading::without_names(names.len()), start));
    }
    Ok((with_codes(Heading::with_names(names), below, wanted), start))
}

/// Notes which columns of training data start like codes.
fn with_codes(mut heading: Heading, rows: &[Row], wanted: Wanted) -> Heading {
    let holds_codes = |&place: &usize| {
        starts_like_codes(
            rows.iter()
                .filter_map(|row| Some(row.cells.get(place)?.as_str())),
        )
    };
    if wanted.is_training() {
        heading.codes = (0..heading.names.len()).filter(holds_codes).collect();
    }
    heading
}

/// A title or comment is text that fills much less than the rows below it.
fn is_title(row: &Row, below: &[Row], width: usize, separator: u8) -> bool {
    let filled = row.filled();
    let text = row.first_text();
    let fullest = below.iter().map(Row::filled).max().unwrap_or(0);
    let is_comment = text.starts_with(['#', ';', '%'])
        && !(width..=width + usize::from(separator == WHITESPACE)).contains(&row.cells.len());
    // Over a row of names, even a title as wide as the table cannot be its header.
    let over_names = || {
        let is_all_text = |row: &Row| {
            row.cells.len() == width
                && row
                    .cells
                    .iter()
                    .all(|cell| !is_number(cell) && !is_missing(cell))
        };
        let numbered = below.iter().position(|row| {
            row.cells.len() == width && row.cells.iter().any(|cell| is_number(cell))
        });
        numbered.is_some_and(|first| first > 0 && first < 4 && is_all_text(&below[first - 1]))
            && (filled != width || separator == WHITESPACE)
    };
    let is_sparse = (filled == 1 && (fullest > 2 || (fullest == 2 && row.cells.len() == 1)))
        || (row.cells.len() + 1 < width && filled + 1 < fullest);
    !below.is_empty() && !is_number(text) && (is_comment || is_sparse || over_names())
}

/// Whether a model was fitted on columns that had no names.
pub(super) fn goes_by_position(known: &Known) -> bool {
    known.sources().all(|name| position_of(name).is_some())
}

/// Whether the `first` row names the columns.
fn is_header(first: &[String], below: &[Row], wanted: Wanted) -> bool {
    let width = first.len();
    let mut ignored = Vec::new();
    let label = match wanted {
        Wanted::Known(known) if !goes_by_position(known) => return true,
        Wanted::Known(known) if known.positions.is_some_and(|trained| trained != width) => None,
        Wanted::Known(known) => position_of(&known.label),
        Wanted::All(roles) => {
            let label = roles.label.as_deref().unwrap_or("label");
            let is_position = label.parse::<usize>().is_ok();
            if !is_position && first.iter().any(|cell| spelling(cell) == spelling(label)) {
                return true;
            }
            ignored.extend(
                roles
                    .ignore
                    .iter()
                    .chain(&roles.ids)
                    .filter_map(|given| counted(given, width)),
            );
            counted(label, width)
        }
    };

    let is_text = |place: usize| !is_number(&first[place]) && !is_missing(&first[place]);
    let column = |place: usize| {
        below
            .iter()
            .filter_map(move |row| row.cells.get(place))
            .filter(|cell| !is_missing(cell))
    };
    let holds_numbers = |place: usize| {
        let numbers = column(place).filter(|cell| is_number(cell)).count();
        2 * numbers > column(place).count()
    };
    let recurs = |place: usize| column(place).any(|cell| *cell == first[place]);

    if let Some(place) = label
        && place < width
        && is_text(place)
        && !recurs(place)
    {
        let is_usual_name = USUAL_LABEL_NAMES.contains(&spelling(&first[place]).as_str());
        if is_usual_name || holds_numbers(place) {
            return true;
        }
    }
    // pandas numbers its columns from 0.
    let counts_from_zero = first
        .iter()
        .zip(0..)
        .all(|(cell, place)| cell.parse() == Ok(place));
    if width > 2 && counts_from_zero {
        return true;
    }

    let over_numbers = Vec::from_iter((0..width).filter(|&place| holds_numbers(place)));
    let names = over_numbers.iter().filter(|&&place| is_text(place)).count();
    let numbers = over_numbers
        .iter()
        .filter(|&&place| is_number(&first[place]))
        .count();
    if names != numbers {
        return names > numbers;
    }
    // A model that was fitted without a header is likely to get none.
    let may_be_name = |place: usize| !is_number(&first[place]) || ignored.contains(&place);
    wanted.is_training() && !(0..width).any(recurs) && (0..width).all(may_be_name)
}
