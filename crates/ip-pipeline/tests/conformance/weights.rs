//! What every kind of model must do with row weights.

use ip_data::Dataset;
use ip_pipeline::{Recipe, Settings};
use ndarray::Array2;

use crate::fixtures::{edited, every_kind, table, three_classes, usual_models};

fn weighted(mut data: Dataset, weight: impl Fn(usize) -> f32) -> Dataset {
    let weights = (0..data.rows()).map(weight).collect();
    let named = data.labels.as_mut().unwrap();
    named.labels = named.labels.clone().with_weights(weights).unwrap();
    data
}

#[test]
fn a_class_weighted_nine_to_one_gets_those_odds() {
    const ROWS: usize = 1200;
    // Both classes have the same eight kinds of row, so even a short window holds many of each.
    let noise = edited(&table(&[0; ROWS]), |table| {
        let switch = |(row, column): (usize, usize)| ((row / 2) >> column) as f64 % 2.0;
        table.values = Array2::from_shape_fn((ROWS, 3), switch).into();
    });
    let data = Dataset {
        features: noise,
        ..table(&[0, 1].repeat(ROWS / 2))
    };
    let data = weighted(data, |row| [9.0, 1.0][row % 2]);
    // The paper's field has equal priors, whatever the rows.
    let equal_priors = Settings::from(coupled::Config::paper()).to_json();
    for settings in every_kind() {
        if settings.to_json() == equal_priors {
            continue;
        }
        let model = Recipe::of(settings.clone()).fit(&data).unwrap();
        // The members must have the odds themselves, and not only through the last blend.
        let (trust, prior) = model
            .description()
            .blend
            .as_ref()
            .map_or((1.0, 0.0), |blend| (blend.trust, blend.prior[0]));
        let predicted = model.log_probabilities(&data.features).unwrap();
        let share = predicted.probabilities().column(0).mean().unwrap();
        let unblended = (share - (1.0 - trust) * prior) / trust;
        for share in [share, unblended] {
            assert!((share - 0.9).abs() < 0.03, "{share} for {settings:?}");
        }
        if let Some(verdict) = &model.description().findings.verdict {
            assert!((verdict.baseline.summary.accuracy - 0.9).abs() < 0.02);
        }
    }
}

#[test]
fn only_relative_weights_matter() {
    for (settings, usual) in every_kind().into_iter().zip(usual_models()) {
        let file = |data: Dataset| Recipe::of(settings.clone()).fit(&data).unwrap().to_bytes();
        let in_unit =
            |unit: f32| file(weighted(three_classes(), |row| unit * (1 + row % 4) as f32));
        let unweighted = usual.to_bytes();
        let unequal = in_unit(1.0);
        assert!(unequal == in_unit(1000.0), "{settings:?}");
        assert!(unequal != unweighted, "{settings:?}");
        assert!(
            file(weighted(three_classes(), |_| 7.0)) == unweighted,
            "{settings:?}"
        );
    }
}
