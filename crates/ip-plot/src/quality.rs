//! Charts of how good named models' probabilities are.

use ip_eval::{CALIBRATION_BINS, DECISIVENESS, Outcomes, PROBABILITY_ACCURACY, ROBUSTNESS};

use crate::{Axis, Chart, Marker, Series};

/// Each model's Risk Profile from kappa -1 to 1, with the three named points marked.
pub fn risk_profile(title: &str, models: &[(&str, Outcomes)]) -> Chart {
    let named = [
        ("Robustness", ROBUSTNESS, Marker::Square),
        ("Probability accuracy", PROBABILITY_ACCURACY, Marker::Circle),
        ("Decisiveness", DECISIVENESS, Marker::Diamond),
    ];
    let mut series = Vec::new();
    for (colour, (name, outcomes)) in models.iter().enumerate() {
        let point = |kappa: f64| (kappa, outcomes.risk_profile(kappa));
        let kappas = (-100..=100).map(|hundredths| f64::from(hundredths) / 100.0);
        series.push(Series::line(name, colour, kappas.map(point).collect()));
        for (_, kappa, marker) in named {
            series.push(Series::points("", colour, marker, vec![point(kappa)]));
        }
    }
    // These have no points, and only explain the markers in the legend.
    for (name, _, marker) in named {
        series.push(Series::points(name, Series::BLACK, marker, Vec::new()));
    }
    let y = Axis::new("Generalised mean of the true class's probability", 0.0..1.0);
    Chart {
        title: title.into(),
        x: Axis::new("Risk bias κ", -1.0..1.0),
        y,
        series,
    }
}

/// Each model's reliability curve, beside the diagonal of perfect calibration. Bins with under 1%
/// of the rows are too noisy to show.
pub fn reliability(title: &str, models: &[(&str, Outcomes)]) -> Chart {
    let mut series = vec![Series::line(
        "Perfect calibration",
        Series::GREY,
        vec![(0.0, 0.0), (1.0, 1.0)],
    )];
    for (colour, (name, outcomes)) in models.iter().enumerate() {
        let bins = outcomes.reliability_curve(CALIBRATION_BINS);
        let rows: usize = bins.iter().map(|bin| bin.rows).sum();
        let points = bins
            .iter()
            .filter(|bin| 100 * bin.rows >= rows)
            .map(|bin| (bin.confidence, bin.accuracy))
            .collect();
        series.push(Series {
            marker: Some(Marker::Circle),
            ..Series::line(name, colour, points)
        });
    }
    let x = Axis::new("Probability of the predicted class", 0.0..1.0);
    Chart {
        title: title.into(),
        x,
        y: Axis::new("Share of those predictions that are right", 0.0..1.0),
        series,
    }
}
