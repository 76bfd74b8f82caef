//! The scores and figures of amounts.

use ip_data::Features;
use ip_eval::AmountSummary;
use ip_pipeline::{AmountSegment, weakest_amount_segments};
use ip_plot::{Axis, Chart, Content, Marker, Page, Series};

use super::segments::{self, LISTED_SEGMENTS};
use crate::amount_facts::ScoredAmounts;
use crate::error::Error;
use crate::facts::Facts;
use crate::wording::{amount, count, percent};

const MOST_POINTS: usize = 1000;

/// A chart has this share of its points' span free on each side.
const MARGIN: f64 = 0.04;

/// The rows are cut into up to this many groups by their prediction, of at least this many rows.
const MOST_GROUPS: usize = 10;
const LEAST_GROUP_ROWS: usize = 25;

/// A score's name, how to show it if there is one, and what it means.
type Score = (
    &'static str,
    fn(&AmountSummary) -> Option<String>,
    &'static str,
);

const SCORES: [Score; 7] = [
    (
        "RMSE",
        |it| Some(amount(it.rmse)),
        "The root of the mean squared error. It dwells on the largest errors. Lower is better.",
    ),
    (
        "MAE",
        |it| Some(amount(it.mae)),
        "The mean size of an error. Lower is better.",
    ),
    (
        "R²",
        |it| Some(format!("{:.3}", it.r2?)),
        "The share of the amounts' variance that the predictions explain.",
    ),
    (
        "Bias",
        |it| Some(amount(it.bias)),
        "How much too high the predictions are on average.",
    ),
    (
        "CRPS",
        |it| it.crps.map(amount),
        "The error of the whole distribution. For a single number it is the MAE. Lower is better.",
    ),
    (
        "Coverage",
        |it| Some(percent(it.intervals?.coverage)),
        "The share of the intervals that hold the true amount.",
    ),
    (
        "Mean width",
        |it| Some(amount(it.intervals?.mean_width)),
        "How wide those intervals are on average.",
    ),
];

pub(crate) fn write(page: &mut Page, facts: &Facts, scored: &ScoredAmounts) -> Result<(), Error> {
    page.heading("Scores");
    page.paragraph(&format!(
        "The baseline gives every row the mean of the training rows. Intervals are meant to hold {} of the amounts.",
        percent(scored.coverage)
    ));
    let line = |(name, show, meaning): Score| {
        let [model, baseline] = [&scored.summary, &scored.baseline].map(show);
        let [model, baseline] = [model, baseline].map(|text| text.unwrap_or("–".into()));
        Vec::from([name, &model, &baseline, meaning].map(Content::text))
    };
    page.records(&["Score", "Model", "Baseline", "Meaning"], SCORES.map(line));

    page.heading("Predicted against true");
    page.figure_with_caption(
        &against_true(scored).draw_compact()?,
        "Each point is a row. On the grey line, the prediction is exact.",
    );
    page.figure_with_caption(
        &by_prediction(scored).draw_compact()?,
        "Equal groups of rows with similar predictions, with the mean of their true amounts and of their intervals' ends.",
    );
    write_segments(page, facts, scored)
}

/// Both axes span these points, and the diagonal is drawn.
fn square_chart(title: &str, y: &str, series: Vec<Series>) -> Chart {
    let points = series.iter().flat_map(|series| &series.points);
    let values = points.flat_map(|&(x, y)| [x, y]);
    let low = values.clone().fold(f64::INFINITY, f64::min);
    let high = values.fold(f64::NEG_INFINITY, f64::max);
    let span = if high > low {
        high - low
    } else {
        1.0 + low.abs()
    };
    let range = low - MARGIN * span..high + MARGIN * span;
    let diagonal = vec![(range.start, range.start), (range.end, range.end)];
    let mut chart = Chart::new(
        title,
        Axis::new("Predicted", range.clone()),
        Axis::new(y, range),
    );
    chart.series = series;
    chart.series.push(Series::line("", Series::GREY, diagonal));
    chart
}

fn against_true(scored: &ScoredAmounts) -> Chart {
    let rows = scored.rows.len();
    let shown = (0..rows).step_by(rows.div_ceil(MOST_POINTS));
    let points = shown.map(|row| (scored.means[row], scored.amounts()[row]));
    let series = Series::points("", 0, Marker::Circle, points.collect());
    square_chart("Predicted and true amounts", "True", vec![series])
}

fn by_prediction(scored: &ScoredAmounts) -> Chart {
    let mut order = Vec::from_iter(0..scored.rows.len());
    order.sort_by(|&first, &second| scored.means[first].total_cmp(&scored.means[second]));
    let groups = (order.len() / LEAST_GROUP_ROWS).clamp(1, MOST_GROUPS);
    let curve = |name: &str, colour: usize, height: &dyn Fn(usize) -> f64| {
        let point = |rows: &[usize]| {
            let weight = |row: usize| f64::from(scored.truth.weight(row));
            let total: f64 = rows.iter().map(|&row| weight(row)).sum();
            let mean = |value: &dyn Fn(usize) -> f64| {
                rows.iter()
                    .map(|&row| weight(row) * value(row))
                    .sum::<f64>()
                    / total
            };
            (mean(&|row| scored.means[row]), mean(height))
        };
        let points = order.chunks(order.len().div_ceil(groups)).map(point);
        Series {
            marker: Some(Marker::Circle),
            ..Series::line(name, colour, points.collect())
        }
    };
    let series = vec![
        curve("High end", 1, &|row| scored.intervals[row][1]),
        curve("True mean", 0, &|row| scored.amounts()[row]),
        curve("Low end", 2, &|row| scored.intervals[row][0]),
    ];
    square_chart("Calibration and intervals", "Amount", series)
}

fn write_segments(page: &mut Page, facts: &Facts, scored: &ScoredAmounts) -> Result<(), Error> {
    let Features::Table(table) = &facts.data.features else {
        return Ok(());
    };
    let found = weakest_amount_segments(
        &table.select(&scored.rows),
        &scored.forecast,
        &scored.truth,
        scored.coverage,
        LISTED_SEGMENTS,
    )?;
    page.heading("Weakest segments");
    let definition = segments::DEFINITION;
    if found.is_empty() {
        page.paragraph(&format!(
            "{definition} None has clearly larger errors than all rows together."
        ));
        return Ok(());
    }
    page.paragraph(&format!(
        "{definition} These have a clearly higher MAE than the {} of all rows together. \
         If the coverage is still near {}, the rows are hard and the intervals say so.",
        amount(scored.summary.mae),
        percent(scored.coverage)
    ));
    let line = |segment: &AmountSegment| {
        let summary = &segment.summary;
        let cells = [
            segments::name(&segment.column, &segment.low, &segment.high),
            count(summary.rows),
            amount(summary.mae),
            amount(summary.bias),
            summary.intervals.map_or_default(|it| percent(it.coverage)),
        ];
        cells.map(Content::text).into()
    };
    let columns = ["Segment", "Rows", "MAE", "Bias", "Coverage"];
    page.table(&columns, found.iter().map(line));
    Ok(())
}
