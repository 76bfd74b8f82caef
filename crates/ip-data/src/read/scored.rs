//! Predictions from any tool: one column `p_<class>` a class.

use std::collections::HashSet;
use std::path::Path;

use ip_prob::LogProbabilities;
use ndarray::Array2;

use super::cells::missing::Missing;
use super::columns::{Index, Kind, Selection};
use super::container::{self, Opened};
use super::grid::{Grid, text_index};
use super::skipped::{Skipped, leave_out_unlabelled};
use super::{Format, Known, Note, Problem, Wanted, is_missing, labels, malformed, quoted};
use crate::{Error, NamedLabels, label_heading, unguard_cell};

/// A row's sum may always be this far from 1, and by its rounding at most that far.
const LEAST_TOLERANCE: f64 = 1e-3;
const MOST_TOLERANCE: f64 = 0.05;

/// A file of predictions.
#[derive(Debug, Clone, PartialEq)]
pub struct Scored {
    /// The name of each class, in the order of the probabilities.
    pub classes: Vec<String>,
    /// Rescaled to sum to 1 exactly.
    pub log_probabilities: LogProbabilities,
    /// The label column, with classes of its own. Where it is empty, the class is `""`.
    pub labels: Option<NamedLabels>,
    /// The column `row`, if there is one.
    pub row_numbers: Option<Vec<f64>>,
    /// As in [`Table::skipped_rows`](crate::Table::skipped_rows): the lines without a prediction.
    pub skipped_rows: Vec<usize>,
}

/// Reads predictions, with the column `label` if they have it. If they must be `labelled`, rows
/// without a label are left out.
///
/// # Errors
/// As [`read`](super::read), or if a row's probabilities do not sum to 1 within their rounding.
pub fn read_predictions(
    path: &Path,
    label: Option<&str>,
    labelled: bool,
    note: &mut Note,
) -> Result<Scored, Error> {
    read_predictions_as(path, label, labelled, &Format::default(), note)
}

/// [`read_predictions`], for a file whose encoding or sheet must be given.
///
/// # Errors
/// The same.
pub fn read_predictions_as(
    path: &Path,
    label: Option<&str>,
    labelled: bool,
    format: &Format,
    note: &mut Note,
) -> Result<Scored, Error> {
    let mut file = container::open(path)?;
    // A file is always taken to have a header where a model's columns have names.
    let named = Known {
        columns: vec![(String::new(), false)],
        ..Known::default()
    };
    let mut read = || {
        let Opened::Rows(mut rows) = file.contents(path, Wanted::Known(&named), format, note)?
        else {
            unreachable!("no images were asked for")
        };
        let (mut selection, classes) = select(&rows.heading().names, label, labelled)?;
        let mut grid = rows.read(&selection, true)?.0;
        clear_missing_labels(&mut grid, &classes);
        selection.missing = Missing::new(Some(Vec::new()));
        skip_unpredicted(&mut grid, &selection, classes.len());
        if labelled {
            leave_out_unlabelled(&mut grid, &selection, false, note)?;
        }
        scored(grid, &selection, classes, labelled)
    };
    read().map_err(malformed(path))
}

fn select(
    names: &[String],
    label: Option<&str>,
    labelled: bool,
) -> Result<(Selection, Vec<String>), Problem> {
    let index = Index::new(names);
    let label = match label {
        // `predict` renames a label that clashes with its own columns.
        Some(label) => match index
            .find(&label_heading(label))?
            .or(index.find(&crate::guard_cell(label))?)
        {
            None => index
                .find_or_count(label, "--label")
                .map(Some)
                .or_else(|problem| if labelled { Err(problem) } else { Ok(None) })?,
            found => found,
        },
        None => None,
    };
    let class_of = |(place, name): (usize, &String)| {
        Some((
            place,
            labels::class_name(name.strip_prefix("p_").or(name.strip_prefix("P_"))?.trim())
                .to_owned(),
        ))
    };
    let (places, classes): (Vec<usize>, Vec<String>) = names
        .iter()
        .enumerate()
        .filter(|&(place, _)| Some(place) != label)
        .filter_map(class_of)
        .unzip();
    if classes.is_empty() {
        return Err(format!(
            "each class's probability must be in a column called p_<class>, but the columns are {}",
            index.all()
        ));
    }
    let mut seen = HashSet::new();
    if let Some(twice) = classes.iter().find(|class| !seen.insert(*class)) {
        return Err(format!(
            "two columns hold the probability of {}",
            quoted(twice)
        ));
    }
    let row = index
        .find("row")?
        .filter(|&place| Some(place) != label)
        .map(|place| (place, Kind::Numbers));
    let features = places
        .into_iter()
        .map(|place| (place, Kind::Probabilities))
        .chain(row)
        .collect();
    Ok((
        Selection {
            names: names.into(),
            features,
            label,
            ..Selection::default()
        },
        classes,
    ))
}

/// A label such as `NA` is a class if it has a column of probabilities.
fn clear_missing_labels(grid: &mut Grid, classes: &[String]) {
    for text in grid.texts.iter_mut().filter(|text| text.feature.is_none()) {
        let is_gap = is_missing(&text.text) && !classes.contains(&text.text);
        text.text = if is_gap { "" } else { unguard_cell(&text.text) }.into();
    }
}

/// `predict` writes a line with nothing but its number for an empty record.
fn skip_unpredicted(grid: &mut Grid, selection: &Selection, classes: usize) {
    let is_empty = |cell: &f64| cell.is_nan() && text_index(*cell).is_none();
    let is_unpredicted = |&row: &usize| {
        let probabilities = &grid.cells[row * selection.features.len()..][..classes];
        probabilities.iter().all(is_empty)
            && (selection.label.is_none() || grid.label(row).is_empty())
    };
    let rows = Vec::from_iter((0..grid.rows()).filter(is_unpredicted));
    grid.skip_rows(&rows);
}

fn scored(
    mut grid: Grid,
    selection: &Selection,
    classes: Vec<String>,
    labelled: bool,
) -> Result<Scored, Problem> {
    let cells = Array2::from_shape_vec(
        (grid.rows(), selection.features.len()),
        std::mem::take(&mut grid.cells),
    )
    .expect("whole rows");
    let (logs, others) = cells.view().split_at(ndarray::Axis(1), classes.len());
    if let Some(((row, class), &cell)) = logs.indexed_iter().find(|(_, cell)| cell.is_nan()) {
        let text = text_index(cell).map_or("an empty cell".into(), |index| {
            quoted(&grid.texts[index].text)
        });
        return Err(format!(
            "{}: {text} is not a probability",
            grid.place(row, selection.features[class].0, selection)
        ));
    }
    let rounded_to = |step: &f64| {
        logs.iter()
            .all(|log| (log.exp() / step - (log.exp() / step).round()).abs() < 1e-4)
    };
    let step = [1e-2, 1e-3, 1e-4, 1e-5, 1e-6]
        .into_iter()
        .find(rounded_to)
        .unwrap_or(0.0);
    let tolerance =
        (0.5 * step * classes.len() as f64).clamp(LEAST_TOLERANCE, MOST_TOLERANCE) + 1e-9;
    let sums = logs
        .outer_iter()
        .map(|row| row.iter().map(|log| log.exp()).sum::<f64>());
    if let Some((row, sum)) = sums
        .enumerate()
        .find(|(_, sum)| (sum - 1.0).abs() > tolerance)
    {
        return Err(format!(
            "the probabilities of data row {} ({} {}) sum to {sum:.4}, not 1",
            row + 1,
            grid.unit,
            grid.lines[row]
        ));
    }
    Ok(Scored {
        skipped_rows: Skipped::default().places(&grid),
        classes,
        log_probabilities: LogProbabilities::from_scores(logs.to_owned())
            .map_err(|error| error.to_string())?,
        labels: labels::classes(&grid, selection, labelled)?,
        row_numbers: others
            .columns()
            .into_iter()
            .next()
            .map(|rows| rows.to_vec())
            .filter(|rows| !rows.iter().any(|row| row.is_nan())),
    })
}
