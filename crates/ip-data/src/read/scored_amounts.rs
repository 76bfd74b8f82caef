//! Predicted amounts from any tool: a column `prediction`, and perhaps intervals and quantiles.

use ip_prob::Labels;

use super::source::Rows;
use crate::dataset::Features;
use crate::infer::inference::Inference;
use crate::infer::wanted::{CellRules, Known, Wanted};
use crate::message::note::OnNote;
use crate::message::problem::Problem;
use crate::message::quote::quoted;
use crate::predictions::headings::{INTERVAL_HEADINGS, PREDICTION_HEADING, quantile_level};

/// A file of predicted amounts.
#[derive(Debug, Clone, PartialEq)]
pub struct ScoredAmounts {
    /// The column `prediction`.
    pub means: Vec<f64>,
    /// The columns `low` and `high`, if it has both.
    pub intervals: Option<Vec<[f64; 2]>>,
    /// Each column `q_<level>`, with its level.
    pub quantiles: Vec<(f64, Vec<f64>)>,
    /// The true amounts.
    pub truth: Labels,
}

/// `label` is the name of the column of true amounts.
pub(super) fn read(
    rows: &mut dyn Rows,
    label: String,
    note: &mut OnNote,
) -> Result<ScoredAmounts, Problem> {
    let others = Vec::from_iter(rows.heading().names.iter().filter(|name| **name != label));
    let has = |wanted: &&str| others.iter().any(|name| name.eq_ignore_ascii_case(wanted));
    let has_intervals = INTERVAL_HEADINGS.iter().all(has);
    let quantiles = others.iter();
    let quantiles =
        Vec::from_iter(quantiles.filter_map(|it| Some((quantile_level(it)?, it.as_str()))));
    let mut names = vec![PREDICTION_HEADING];
    names.extend(quantiles.iter().map(|&(_, name)| name));
    names.extend(INTERVAL_HEADINGS.iter().filter(|_| has_intervals));
    let levels = Vec::from_iter(quantiles.iter().map(|&(level, _)| level));
    let known = Known {
        columns: names.iter().map(|&name| (name.into(), false)).collect(),
        label,
        labelled: true,
        amounts: true,
        ..Known::default()
    };

    let rules = CellRules::default();
    let mut inference = Inference::new(rows.heading(), Wanted::Known(&known), &rules, note)?;
    let grid = rows.read(inference.selection(), true)?.grid;
    let data = inference.dataset(grid, true, note)?;
    let Features::Table(table) = &data.features else {
        unreachable!("rows make a table")
    };
    let mut columns = Vec::new();
    for (place, name) in table.names.iter().enumerate() {
        let column = table.values.column(place).to_vec();
        if let Some(row) = column.iter().position(|cell| cell.is_nan()) {
            let row = data.record_of(row) + 1;
            return Err(format!("data row {row} has an amount, but no {}", quoted(name)).into());
        }
        columns.push(column);
    }
    let mut columns = columns.into_iter();
    let means = columns.next().expect("the predictions come first");
    let quantiles = levels.into_iter().zip(&mut columns).collect();
    let ends = columns.next().zip(columns.next());
    Ok(ScoredAmounts {
        means,
        intervals: ends.map(|(low, high)| low.into_iter().zip(high).map(Into::into).collect()),
        quantiles,
        truth: data.labels.expect("labels were required").labels,
    })
}
