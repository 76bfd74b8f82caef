//! What the first rows show: the separator, title lines, and whether there is a header.

use super::cells::is_number;
use super::records::{Splitter, WHITESPACE};
use super::subheader;
use crate::read::columns::{Heading, MOST_COLUMNS, counted, position_of};
use crate::read::encoding::NOT_TEXT;
use crate::read::{Format, Note, Problem, Wanted, is_missing, quoted, spelling};

const SAMPLE_ROWS: usize = 60;

/// A row that holds anything, and where it starts and ends in the text.
struct Row {
    cells: Vec<String>,
    start: usize,
    end: usize,
}

impl Row {
    fn filled(&self) -> usize {
        self.cells.iter().filter(|cell| !cell.is_empty()).count()
    }

    /// The cells up to the last filled one.
    fn reach(&self) -> usize {
        self.cells
            .iter()
            .rposition(|cell| !cell.is_empty())
            .map_or(0, |last| last + 1)
    }
}

fn survey(sample: &[u8], separator: u8) -> Vec<Row> {
    let mut splitter = Splitter::new(separator);
    let mut rows = Vec::new();
    let mut start = 0;
    while rows.len() < SAMPLE_ROWS {
        let mut cells = Vec::new();
        let keep = |cell: &[u8]| {
            cells.extend(
                (cells.len() <= MOST_COLUMNS)
                    .then(|| String::from_utf8_lossy(cell).trim().to_owned()),
            )
        };
        let Some(length) = splitter.split(&sample[start..], keep) else {
            break;
        };
        rows.extend(
            Some(Row {
                cells,
                start,
                end: start + length,
            })
            .filter(|row| row.filled() > 0),
        );
        start += length;
    }
    rows
}

/// The commonest of the sizes above 1, and how many rows have it. A tie goes to the wider.
fn usual(sizes: impl Iterator<Item = usize> + Clone) -> (usize, usize) {
    sizes
        .clone()
        .filter(|&size| size > 1)
        .map(|size| (sizes.clone().filter(|&other| other == size).count(), size))
        .max()
        .unwrap_or((0, 1))
}

/// The separator that gives the most rows one width. In a tie the comma loses, as it may be a
/// decimal mark. Spaces also pad cells, so they must do better than any other.
pub(super) fn separator(sample: &[u8]) -> u8 {
    if has_quoted_names_between_spaces(sample) {
        return WHITESPACE;
    }
    let agreement =
        |separator: u8| usual(survey(sample, separator).iter().map(|row| row.cells.len())).0;
    let (rows, best) = [b',', b'|', b';', b'\t']
        .map(|separator| (agreement(separator), separator))
        .into_iter()
        .max_by_key(|pair| pair.0)
        .expect("four");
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

/// The columns, and where in `sample` the data starts. Rows of a sheet are `ragged`: they end at
/// their last filled cell.
pub(super) fn heading(
    sample: &[u8],
    separator: u8,
    ragged: bool,
    wanted: Wanted,
    format: &Format,
    note: &mut Note,
) -> Result<(Heading, usize), Problem> {
    let rows = survey(sample, separator);
    let width = usual(rows.iter().map(|row| row.cells.len())).1;
    let titles = (0..rows.len())
        .take_while(|&place| is_title(&rows[place], &rows[place + 1..], width, separator))
        .count();
    if titles > 0 {
        note(format!("Skipped {titles} line(s) above the table."));
    }
    let Some((first, below)) = rows[titles..].split_first() else {
        return Err(if sample.contains(&b'"') {
            "a quote is never closed"
        } else {
            "the file is empty"
        }
        .into());
    };
    if first.cells.len() > MOST_COLUMNS {
        return Err(format!("the table has over {MOST_COLUMNS} columns"));
    }
    if first
        .cells
        .iter()
        .any(|cell| cell.contains(['\0', '\u{FFFD}']))
    {
        return Err(format!("the first row {NOT_TEXT}"));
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
        .unwrap_or_else(|| is_header(&names, below, wanted));
    let by_position = matches!(wanted, Wanted::Known(known) if known.columns.iter().all(|(name, _)| position_of(name).is_some()));
    if !has_header {
        note(
            "The first row is data, so columns go by position. --header yes says otherwise.".into(),
        );
        let widest = if ragged {
            rows[titles..].iter().map(Row::reach).max().unwrap_or(0)
        } else {
            first.cells.len()
        };
        // Empty records above the first row count too, except for a sheet's margin.
        let start = if ragged || titles > 0 { first.start } else { 0 };
        return Ok((Heading::without_names(widest), start));
    }
    if is_short {
        note("The header is one name short, so the first column has none.".into());
    }
    let mut start = first.end;
    let below_cells = Vec::from_iter(below.iter().map(|row| &row.cells[..]));
    if format.header.is_none() {
        let subheaders = subheader::count(
            &names,
            &below_cells,
            &wanted.missing(format),
            wanted.needs_labels(),
        );
        for row in &below[..subheaders] {
            let text = row
                .cells
                .iter()
                .find(|cell| !cell.is_empty())
                .expect("a filled row");
            note(format!(
                "Skipped a second header, which starts with {}. --header yes reads it as data.",
                quoted(text)
            ));
            start = row.end;
        }
    }
    if by_position && !names.iter().any(|name| position_of(name).is_some()) {
        note("Skipped the header: the model's columns go by position.".into());
        return Ok((Heading::without_names(names.len()), start));
    }
    Ok((
        Heading {
            names,
            positional: false,
            own_labels: false,
        },
        start,
    ))
}

/// A title or comment is text that fills much less than the rows below it.
fn is_title(row: &Row, below: &[Row], width: usize, separator: u8) -> bool {
    let (filled, text) = (
        row.filled(),
        row.cells
            .iter()
            .find(|cell| !cell.is_empty())
            .expect("a filled row"),
    );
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

fn is_header(first: &[String], below: &[Row], wanted: Wanted) -> bool {
    let has_name = |name: &str| first.iter().any(|cell| spelling(cell) == spelling(name));
    let (label, ignored) = match wanted {
        Wanted::Known(known)
            if !known
                .columns
                .iter()
                .all(|(name, _)| position_of(name).is_some()) =>
        {
            return true;
        }
        Wanted::Known(known) => (
            position_of(&known.label)
                .filter(|_| known.positions.is_none_or(|width| width == first.len())),
            Vec::new(),
        ),
        Wanted::All(roles) => {
            let label = roles.label.as_deref().unwrap_or("label");
            if label.parse::<usize>().is_err() && has_name(label) {
                return true;
            }
            (
                counted(label, first.len()),
                Vec::from_iter(
                    roles
                        .ignore
                        .iter()
                        .filter_map(|given| counted(given, first.len())),
                ),
            )
        }
    };
    let is_text = |cell: &str| !is_number(cell) && !is_missing(cell);
    let column = |place: usize| {
        below
            .iter()
            .filter_map(move |row| row.cells.get(place))
            .filter(|cell| !is_missing(cell))
    };
    let holds_numbers = |place| {
        column(place)
            .map(|cell| if is_number(cell) { 1 } else { -1 })
            .sum::<i32>()
            > 0
    };
    let recurs = |place: usize| column(place).any(|cell| *cell == first[place]);
    let label_is_named = label
        .filter(|&place| place < first.len())
        .is_some_and(|place| {
            let usual_name = ["label", "class", "target", "outcome", "category", "type"]
                .contains(&&*spelling(&first[place]));
            is_text(&first[place]) && !recurs(place) && (usual_name || holds_numbers(place))
        });
    // pandas numbers its columns from 0.
    if label_is_named
        || (first.len() > 2
            && first
                .iter()
                .zip(0..)
                .all(|(cell, place)| cell.parse() == Ok(place)))
    {
        return true;
    }
    let vote = |place: usize| {
        if is_text(&first[place]) {
            1
        } else {
            -i32::from(is_number(&first[place]))
        }
    };
    match (0..first.len())
        .filter(|&place| holds_numbers(place))
        .map(vote)
        .sum::<i32>()
    {
        // A model that was fitted without a header is likely to get none.
        0 if matches!(wanted, Wanted::Known(_)) => false,
        0 => {
            !(0..first.len()).any(recurs)
                && (0..first.len())
                    .all(|place| !is_number(&first[place]) || ignored.contains(&place))
        }
        votes => votes > 0,
    }
}
