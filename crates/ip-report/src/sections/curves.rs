//! How well the probabilities rank the rows, and whether they mean what they say.

use ip_eval::{CurvePoint, OneVsRest};
use ip_plot::{Axis, Chart, Marker, Page, Series};

use crate::error::Error;
use crate::facts::{Facts, Labelled};

const MOST_CLASSES: usize = 6;
const CURVE_POINTS: usize = 200;

/// A reliability curve has up to this many bins, of at least this many rows.
const MOST_BINS: usize = 10;
const LEAST_BIN_ROWS: usize = 25;

/// A class's name, and the rows in the order of its probability.
type Ranking<'a> = (&'a str, OneVsRest);

pub(crate) fn write(page: &mut Page, facts: &Facts, labelled: &Labelled) -> Result<(), Error> {
    let outcomes = labelled.outcomes();
    let classes = labelled.shown_classes(MOST_CLASSES);
    let ranking = |&class: &usize| {
        (
            &*facts.description.classes[class],
            outcomes.one_vs_rest(class),
        )
    };
    let rankings = Vec::from_iter(classes.iter().map(ranking));
    page.heading("Curves");
    if !rankings.is_empty() {
        let rows = match classes[..] {
            [class] => format!("the {} rows", facts.class(class)),
            _ => "a class's rows".into(),
        };
        page.paragraph(&format!(
            "A row is flagged if its probability reaches a threshold. Recall is the share of {rows} that are flagged. \
             Precision is the share of the flagged rows that are flagged rightly. False alarms are the share of the \
             other rows that are flagged."
        ));
        page.figure_with_caption(
            &roc(&rankings).draw_compact()?,
            "Each point is one threshold. Nearer the top left is better.",
        );
        let shares = classes
            .iter()
            .map(|&class| labelled.assessment.per_class[class].share);
        page.figure_with_caption(
            &precision_recall(&rankings, &Vec::from_iter(shares)).draw_compact()?,
            "What finding more of the class costs in precision. Nearer the top right is better.",
        );
        page.figure_with_caption(
            &reliability(&rankings, labelled.rows.len()).draw_compact()?,
            "Each point is an equal group of rows with similar probabilities. On the grey line, the probabilities mean what they say.",
        );
    }
    let mut profile = ip_plot::risk_profile("Risk Profile", &[("", outcomes)]);
    profile.y.label = "Mean probability".into();
    page.figure_with_caption(
        &profile.draw_compact()?,
        "Means of the probability given to the true class. The left side dwells on the worst rows, so an overconfident model falls steeply there.",
    );
    Ok(())
}

fn unit_chart(title: &str, x: &str, y: &str) -> Chart {
    Chart::new(title, Axis::new(x, 0.0..1.0), Axis::new(y, 0.0..1.0))
}

fn add_curves(
    chart: &mut Chart,
    rankings: &[Ranking],
    curve: fn(&OneVsRest, usize) -> Vec<CurvePoint>,
) {
    for (colour, (name, ranking)) in rankings.iter().enumerate() {
        let points = curve(ranking, CURVE_POINTS).into_iter();
        let points = points.map(|point| (point.x, point.y)).collect();
        chart.series.push(Series::line(name, colour, points));
    }
}

fn diagonal(name: &str, end: f64) -> Series {
    Series::line(name, Series::GREY, vec![(0.0, 0.0), (end, end)])
}

fn roc(rankings: &[Ranking]) -> Chart {
    let mut chart = unit_chart("ROC curve", "False alarms", "Recall");
    add_curves(&mut chart, rankings, OneVsRest::roc_curve);
    chart.series.push(diagonal("A guess", 1.0));
    chart
}

fn precision_recall(rankings: &[Ranking], shares: &[f64]) -> Chart {
    let mut chart = unit_chart("Precision-recall curve", "Recall", "Precision");
    add_curves(&mut chart, rankings, OneVsRest::precision_recall_curve);
    if let &[share] = shares {
        let level = vec![(0.0, share), (1.0, share)];
        chart
            .series
            .push(Series::line("A guess", Series::GREY, level));
    }
    chart
}

fn reliability(rankings: &[Ranking], rows: usize) -> Chart {
    let bins = (rows / LEAST_BIN_ROWS).clamp(2, MOST_BINS);
    let mut series = Vec::new();
    let mut largest = 0.0_f64;
    for (colour, (name, ranking)) in rankings.iter().enumerate() {
        let bins = ranking.reliability_curve(bins).into_iter();
        let points = Vec::from_iter(bins.map(|bin| (bin.predicted, bin.observed)));
        for &(predicted, observed) in &points {
            largest = largest.max(predicted).max(observed);
        }
        series.push(Series {
            marker: Some(Marker::Circle),
            ..Series::line(name, colour, points)
        });
    }
    // A rare class would otherwise fill only a corner.
    let end = (1.1 * largest).clamp(0.01, 1.0);
    series.push(diagonal("Perfect calibration", end));
    Chart {
        title: "Reliability curve".into(),
        x: Axis::new("Predicted probability", 0.0..end),
        y: Axis::new("Share in the class", 0.0..end),
        series,
    }
}
