//! Predictions from any tool: one column `p_<class>` a class.

use std::collections::HashSet;
use std::path::Path;

use ip_prob::LogProbabilities;
use ndarray::{Array2, ArrayView2};

use super::bytes::in_file;
use super::container::{self, Container};
use super::format::Format;
use super::formats;
use super::scored_amounts::{self, ScoredAmounts};
use super::source::{Opened, Rows};
use crate::cells::missing::{Missing, is_missing};
use crate::cells::spelling::class_name;
use crate::dataset::NamedLabels;
use crate::error::Error;
use crate::infer::grid::{Grid, text_index};
use crate::infer::heading::Index;
use crate::infer::labels;
use crate::infer::selection::{Feature, Kind, Selection};
use crate::infer::skipped::{Skipped, leave_out_unlabelled};
use crate::infer::wanted::{Known, Wanted};
use crate::message::note::OnNote;
use crate::message::problem::Problem;
use crate::message::quote::quoted;
use crate::message::wording::Setting;
use crate::predictions::cells::{guard_cell, unguard_cell};
use crate::predictions::headings::{PREDICTION_HEADING, amount_heading, label_heading};

/// How far a row's sum may always be from 1.
const LEAST_TOLERANCE: f64 = 1e-3;

/// How far rounding can ever excuse a row's sum being from 1.
const MOST_TOLERANCE: f64 = 0.05;

/// The steps that probabilities may have been rounded to, the coarsest first.
const ROUNDING_STEPS: [f64; 5] = [1e-2, 1e-3, 1e-4, 1e-5, 1e-6];

/// Undoes the guard against formulas, in a format that has one.
type Unguard = fn(&str) -> &str;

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
    /// The cells of the column `set`, if there is one.
    pub sets: Option<Vec<String>>,
    /// As in [`Table::skipped_rows`](crate::Table::skipped_rows): the lines without a prediction.
    pub skipped_rows: Vec<usize>,
}

/// Reads predictions, with the column `label` if they have it. If they must be `labelled`, rows
/// without a label are left out.
///
/// # Errors
/// As [`read`](crate::read()), or if a row's probabilities do not sum to 1 within their rounding.
pub fn read_predictions(
    path: &Path,
    label: Option<&str>,
    labelled: bool,
    note: &mut OnNote,
) -> Result<Scored, Error> {
    read_predictions_as(path, label, labelled, &Format::default(), note)
}

/// [`read_predictions`], for a file whose encoding or sheet must be given.
///
/// # Errors
/// As [`read_predictions`].
pub fn read_predictions_as(
    path: &Path,
    label: Option<&str>,
    labelled: bool,
    format: &Format,
    note: &mut OnNote,
) -> Result<Scored, Error> {
    with_rows(path, format, note, |rows, unguard, note| {
        read_classes(rows, label, labelled, unguard, note)
    })
}

/// A file of predictions of either kind.
#[derive(Debug, Clone, PartialEq)]
pub enum AnyScored {
    /// It has probabilities.
    Classes(Scored),
    /// It has none, but a column `prediction`.
    Amounts(ScoredAmounts),
}

/// Reads predictions of classes or of amounts, with their true values in the column `label`.
///
/// # Errors
/// As [`read_predictions`].
pub fn read_any_predictions(
    path: &Path,
    label: &str,
    format: &Format,
    note: &mut OnNote,
) -> Result<AnyScored, Error> {
    with_rows(path, format, note, |rows, unguard, note| {
        let names = &rows.heading().names;
        let index = Index::new(names);
        let has_probabilities = names.iter().any(|name| class_of(name).is_some());
        if has_probabilities || index.find(PREDICTION_HEADING)?.is_none() {
            return read_classes(rows, Some(label), true, unguard, note).map(AnyScored::Classes);
        }
        let renamed = index.find(&amount_heading(label))?;
        let place = renamed.map_or_else(|| find_label(&index, label, true), |it| Ok(Some(it)))?;
        let label = names[place.expect("the label was required")].clone();
        scored_amounts::read(rows, label, note).map(AnyScored::Amounts)
    })
}

fn with_rows<T>(
    path: &Path,
    format: &Format,
    note: &mut OnNote,
    read: impl FnOnce(&mut dyn Rows, Unguard, &mut OnNote) -> Result<T, Problem>,
) -> Result<T, Error> {
    let file = container::open(path, false)?;
    let unguard: Unguard = match file {
        Container::Columnar(_) => |cell| cell,
        _ => unguard_cell,
    };
    // A file is always taken to have a header where a model's columns have names.
    let named = Known {
        columns: vec![(String::new(), false)],
        ..Known::default()
    };
    let mut npz = None;
    let opened = formats::open(file, &mut npz, path, Wanted::Known(&named), format, note);
    let Opened::Rows(mut rows) = opened.map_err(in_file(path))? else {
        unreachable!("no images were asked for")
    };
    read(&mut *rows, unguard, note).map_err(in_file(path))
}

fn read_classes(
    rows: &mut dyn Rows,
    label: Option<&str>,
    labelled: bool,
    unguard: Unguard,
    note: &mut OnNote,
) -> Result<Scored, Problem> {
    let (mut selection, classes) = select(&rows.heading().names, label, labelled)?;
    if classes.iter().any(|class| is_missing(class)) {
        // A set may hold that class alone.
        selection.missing = Missing::new(Some(Vec::new()));
    }
    let mut grid = rows.read(&selection, true)?.grid;
    clear_missing_labels(&mut grid, &classes, unguard);
    selection.missing = Missing::new(Some(Vec::new()));
    skip_unpredicted(&mut grid, &selection, classes.len());
    if labelled {
        leave_out_unlabelled(&mut grid, &selection, false, note)?;
    }
    scored(grid, &selection, classes, labelled, unguard)
}

/// The class whose probabilities are under a heading.
fn class_of(heading: &str) -> Option<&str> {
    heading.strip_prefix("p_").or(heading.strip_prefix("P_"))
}

fn select(
    names: &[String],
    label: Option<&str>,
    labelled: bool,
) -> Result<(Selection, Vec<String>), Problem> {
    let index = Index::new(names);
    let label = match label {
        Some(name) => find_label(&index, name, labelled)?,
        None => None,
    };
    let mut features = Vec::new();
    let mut classes = Vec::new();
    for (place, name) in names.iter().enumerate() {
        if Some(place) != label
            && let Some(class) = class_of(name)
        {
            features.push(Feature {
                place,
                kind: Kind::Probabilities,
            });
            classes.push(class_name(class.trim()).to_owned());
        }
    }
    if classes.is_empty() {
        return Err(format!(
            "each class's probability must be in a column called p_<class>, but the columns are {}",
            index.listed()
        )
        .into());
    }
    let mut seen = HashSet::new();
    if let Some(twice) = classes.iter().find(|class| !seen.insert(*class)) {
        return Err(format!("two columns hold the probability of {}", quoted(twice)).into());
    }
    for (name, kind) in [("row", Kind::Numbers), ("set", Kind::Side)] {
        if let Some(place) = index.find(name)?
            && Some(place) != label
        {
            features.push(Feature { place, kind });
        }
    }
    let selection = Selection {
        names: names.into(),
        features,
        label,
        ..Selection::default()
    };
    Ok((selection, classes))
}

fn find_label(index: &Index, name: &str, is_required: bool) -> Result<Option<usize>, Problem> {
    // A file of predictions renames a label that clashes with its own columns.
    let renamed = index.find(&label_heading(name))?;
    let guarded = index.find(&guard_cell(name))?;
    if let Some(place) = renamed.or(guarded) {
        return Ok(Some(place));
    }
    match index.resolve(name, Setting::Label) {
        Err(problem) if is_required => Err(problem),
        place => Ok(place.ok()),
    }
}

/// A label such as `NA` is a class if it has a column of probabilities.
fn clear_missing_labels(grid: &mut Grid, classes: &[String], unguard: Unguard) {
    for text in grid.texts.iter_mut().filter(|text| text.feature.is_none()) {
        let is_gap = is_missing(&text.text) && !classes.contains(&text.text);
        text.text = if is_gap { "" } else { unguard(&text.text) }.into();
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
    unguard: Unguard,
) -> Result<Scored, Problem> {
    let cells = Array2::from_shape_vec(
        (grid.rows(), selection.features.len()),
        std::mem::take(&mut grid.cells),
    )
    .expect("whole rows");
    let (logs, _) = cells.view().split_at(ndarray::Axis(1), classes.len());
    if let Some(((row, class), &cell)) = logs.indexed_iter().find(|(_, cell)| cell.is_nan()) {
        let text = text_index(cell).map_or("an empty cell".into(), |index| {
            quoted(&grid.texts[index].text)
        });
        return Err(format!(
            "{}: {text} is not a probability",
            grid.place(row, selection.features[class].place, selection)
        )
        .into());
    }
    let tolerance = tolerance(logs);
    let sums = logs
        .outer_iter()
        .map(|row| row.iter().map(|log| log.exp()).sum::<f64>());
    if let Some((row, sum)) = sums
        .enumerate()
        .find(|(_, sum)| (sum - 1.0).abs() > tolerance)
    {
        return Err(format!(
            "the probabilities of data row {} ({}) sum to {sum:.4}, not 1",
            row + 1,
            grid.record(row)
        )
        .into());
    }
    let column_of = |kind: Kind| {
        let mut features = selection.features.iter();
        Some(cells.column(features.position(|feature| feature.kind == kind)?))
    };
    let row_numbers = column_of(Kind::Numbers).map(|column| column.to_vec());
    let text_of = |&cell: &f64| match text_index(cell) {
        Some(index) => unguard(&grid.texts[index].text).into(),
        None if cell.is_nan() => String::new(),
        None => cell.to_string(),
    };
    Ok(Scored {
        sets: column_of(Kind::Side).map(|column| column.iter().map(text_of).collect()),
        skipped_rows: Skipped::default().places(&grid),
        classes,
        log_probabilities: LogProbabilities::from_scores(logs.to_owned())
            .map_err(|error| error.to_string())?,
        labels: labels::classes(&grid, selection, labelled)?,
        row_numbers: row_numbers.filter(|rows| !rows.iter().any(|row| row.is_nan())),
    })
}

/// How far a row's sum may be from 1, given the rounding that these log-probabilities show.
fn tolerance(logs: ArrayView2<f64>) -> f64 {
    const STEP_ERROR: f64 = 1e-4;
    const SUM_ERROR: f64 = 1e-9;
    let is_whole = |steps: f64| (steps - steps.round()).abs() < STEP_ERROR;
    let is_rounded_to = |step: &f64| logs.iter().all(|log| is_whole(log.exp() / step));
    let step = ROUNDING_STEPS
        .into_iter()
        .find(is_rounded_to)
        .unwrap_or(0.0);
    let most_rounding = 0.5 * step * logs.ncols() as f64;
    most_rounding.clamp(LEAST_TOLERANCE, MOST_TOLERANCE) + SUM_ERROR
}
