//! The parts of a table where a model does worst.

use ip_data::Table;
use ip_eval::{AmountOutcomes, AmountSummary, ClusteredMean, Outcomes, Summary};
use ip_prob::{Labels, LogProbabilities};
use rayon::prelude::*;
use serde::Serialize;

use crate::amounts::Forecast;
use crate::cell::Cell;
use crate::error::Error;
use crate::value_groups::value_groups;

/// A column of numbers is cut into about this many segments, and one of categories has this many.
const RANGES: usize = 5;
const CATEGORIES: usize = 30;

/// A smaller segment says too little.
const LEAST_ROWS: usize = 30;

/// One hopeless row costs at most this many nats, so that it cannot decide the order.
const MOST_LOSS: f64 = 10.0;

/// The rows that have one category, a range of numbers, or a gap in one column.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Segment {
    /// The column's name.
    pub column: String,
    /// The lowest of their values.
    pub low: Cell,
    /// The highest, which for a category or a gap is the same.
    pub high: Cell,
    /// The model's scores on them.
    pub summary: Summary,
    /// The accuracy that its probabilities promised there.
    pub expected_accuracy: f64,
}

/// The worst segment of each column, the worst first. A segment counts if the whole 95% interval of
/// its log loss lies above the table's.
///
/// # Errors
/// If there are no rows, or not one prediction and one label for each.
pub fn weakest_segments(
    table: &Table,
    predicted: &LogProbabilities,
    truth: &Labels,
    count: usize,
) -> Result<Vec<Segment>, Error> {
    ip_prob::Error::check_count("predictions", table.values.nrows(), predicted.rows())?;
    let outcomes = Outcomes::new(predicted, truth)?;
    let logs = outcomes.true_log_probabilities();
    let losses = Vec::from_iter(logs.iter().map(|log| (-log).min(MOST_LOSS)));
    let describe = |(column, rows): (usize, Vec<usize>)| {
        let predicted = predicted.select(&rows);
        let truth = truth.select(&rows);
        let confidence = |row: usize| {
            f64::from(truth.weight(row)) * predicted.view()[[row, predicted.top_class(row)]].exp()
        };
        Ok(Segment {
            column: table.names[column].clone(),
            low: Cell::at(table, rows[0], column),
            high: Cell::at(table, rows[rows.len() - 1], column),
            summary: Outcomes::new(&predicted, &truth)?.summary(),
            expected_accuracy: (0..rows.len()).map(confidence).sum::<f64>() / truth.total_weight(),
        })
    };
    let worst = worst_rows(table, &losses, truth, count);
    worst.into_iter().map(describe).collect()
}

/// A [`Segment`] with the scores of amounts.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct AmountSegment {
    /// The column's name.
    pub column: String,
    /// The lowest of their values.
    pub low: Cell,
    /// The highest.
    pub high: Cell,
    /// The model's scores on them.
    pub summary: AmountSummary,
}

/// [`weakest_segments`] by the absolute error, scored with intervals of this coverage.
///
/// # Errors
/// As that.
pub fn weakest_amount_segments(
    table: &Table,
    forecast: &Forecast,
    truth: &Labels,
    coverage: f64,
    count: usize,
) -> Result<Vec<AmountSegment>, Error> {
    let means = forecast.means();
    ip_prob::Error::check_count("predictions", table.values.nrows(), means.len())?;
    let outcomes = AmountOutcomes::new(&means, truth)?;
    let losses = Vec::from_iter((0..means.len()).map(|row| outcomes.error(row).abs()));
    let describe = |(column, rows): (usize, Vec<usize>)| {
        Ok(AmountSegment {
            column: table.names[column].clone(),
            low: Cell::at(table, rows[0], column),
            high: Cell::at(table, rows[rows.len() - 1], column),
            summary: forecast
                .select(&rows)
                .score(&truth.select(&rows), coverage)?,
        })
    };
    let worst = worst_rows(table, &losses, truth, count);
    worst.into_iter().map(describe).collect()
}

/// The column and the rows of each of the worst segments, by one loss a row.
fn worst_rows(
    table: &Table,
    losses: &[f64],
    truth: &Labels,
    count: usize,
) -> Vec<(usize, Vec<usize>)> {
    let loss_of = |rows: &[usize]| {
        let losses = Vec::from_iter(rows.iter().map(|&row| losses[row]));
        ClusteredMean::of_rows(&losses, truth.select(rows).weights())
    };
    let overall = ClusteredMean::of_rows(losses, truth.weights()).mean;
    let worst_of = |column: usize| {
        let is_category = table.categories.contains_key(&column);
        let groups = value_groups(table, column, if is_category { CATEGORIES } else { RANGES });
        let with_least_loss = |rows: Vec<usize>| {
            let loss = loss_of(&rows);
            (loss.mean - loss.margin, (column, rows))
        };
        groups
            .into_iter()
            .filter(|rows| rows.len() >= LEAST_ROWS)
            .map(with_least_loss)
            .filter(|&(least_loss, _)| least_loss > overall)
            .max_by(|first, second| first.0.total_cmp(&second.0))
    };
    let columns = (0..table.names.len()).into_par_iter();
    let mut worst: Vec<_> = columns.filter_map(worst_of).collect();
    worst.sort_by(|first, second| second.0.total_cmp(&first.0));
    worst.into_iter().take(count).map(|(_, it)| it).collect()
}

#[cfg(test)]
mod tests {
    use ndarray::Array2;

    use super::*;

    #[test]
    fn the_range_where_every_second_prediction_fails_is_found() {
        let value = |(row, column)| if column == 0 { row % 7 } else { row } as f64;
        let names = vec!["harmless".into(), "age".into()];
        let table = Table::of_numbers(names, Array2::from_shape_fn((500, 2), value));
        let scores = Array2::from_shape_fn((500, 2), |(_, class)| [0.9f64, 0.1][class].ln());
        let predicted = LogProbabilities::from_scores(scores).unwrap();
        let classes = (0..500).map(|row| u32::from(row >= 400 && row % 2 == 0));
        let truth = Labels::new(classes.collect(), 2).unwrap();

        let [found] = &weakest_segments(&table, &predicted, &truth, 5).unwrap()[..] else {
            panic!("one segment is weak");
        };
        assert_eq!(found.column, "age");
        assert_eq!(
            [found.low.to_string(), found.high.to_string()],
            ["400", "499"]
        );
        assert_eq!((found.summary.rows, found.summary.accuracy), (100, 0.5));
        assert!((found.expected_accuracy - 0.9).abs() < 1e-12);
    }
}
