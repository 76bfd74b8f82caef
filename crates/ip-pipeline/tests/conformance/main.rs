//! What every kind of model must do.

mod amounts;
mod fixtures;
mod weights;

use ip_data::{Dataset, Features, Table};
use ip_nn::Device;
use ip_pipeline::{Error, Pipeline, Recipe, Settings};
use ndarray::{Array2, Axis};

use crate::fixtures::{edited, every_kind, for_each_model, table, three_classes, usual_models};

#[test]
fn it_learns_and_is_the_same_after_saving() {
    let data = three_classes();
    for model in usual_models() {
        assert_eq!(model.evaluate(&data).unwrap().accuracy, 1.0);
        let opened = Pipeline::from_bytes(&model.to_bytes()).unwrap();
        assert_eq!(
            opened.predict(&data.features).unwrap(),
            model.predict(&data.features).unwrap()
        );
        assert_eq!(
            (opened.description(), opened.to_bytes()),
            (model.description(), model.to_bytes())
        );
    }
}

#[test]
fn it_learns_on_a_device_and_predicts_the_same_on_the_cpu() {
    let data = table(&Vec::from_iter((0..60).map(|row| row % 3)));
    let device = if cfg!(feature = "cuda") {
        Device::Cuda
    } else {
        Device::Candle
    };
    for settings in every_kind()
        .into_iter()
        .filter(|settings| settings.schedule().is_some())
    {
        let mut recipe = Recipe {
            device,
            ..Recipe::of(settings.clone())
        };
        recipe.options.epochs = Some(60);
        let fitted = recipe.fit(&data).unwrap();
        assert_eq!(
            fitted.evaluate(&data).unwrap().accuracy,
            1.0,
            "{settings:?}"
        );
        let opened = Pipeline::from_bytes(&fitted.to_bytes()).unwrap();
        let [found, wanted] =
            [&fitted, &opened].map(|model| model.predict(&data.features).unwrap());
        let gaps = &found.log_probabilities.view().mapv(f64::exp)
            - &wanted.log_probabilities.view().mapv(f64::exp);
        assert!(gaps.iter().all(|gap| gap.abs() < 1e-4), "{settings:?}");
        assert_eq!(
            opened.on(device).unwrap().predict(&data.features).unwrap(),
            found
        );
    }
}

#[test]
fn the_file_does_not_depend_on_the_thread_count() {
    let data = three_classes();
    for settings in every_kind() {
        let file = |threads| {
            let pool = rayon::ThreadPoolBuilder::new()
                .num_threads(threads)
                .build()
                .unwrap();
            pool.install(|| Recipe::of(settings.clone()).fit(&data).unwrap().to_bytes())
        };
        let alone = file(1);
        assert!(alone == file(2) && alone == file(5), "{settings:?}");
    }
}

#[test]
fn neither_the_batch_nor_the_column_order_matters() {
    let data = three_classes();
    for model in usual_models() {
        let all = model.predict(&data.features).unwrap();
        for rows in [&[77][..], &[149, 3, 64]] {
            let part = model.predict(&data.select(rows).features).unwrap();
            assert_eq!(
                part.log_probabilities.view(),
                all.log_probabilities.view().select(Axis(0), rows)
            );
            assert_eq!(
                part.novelty,
                Vec::from_iter(rows.iter().map(|&row| all.novelty[row]))
            );
        }
        let shuffled = edited(&data, |table| {
            table.names = ["c", "extra", "a", "b"].map(String::from).into();
            table.values = table
                .values
                .to_doubles()
                .select(Axis(1), &[2, 0, 0, 1])
                .into();
        });
        assert_eq!(model.predict(&shuffled).unwrap(), all);
        let renamed = edited(&data, |table| table.names[1] = "other".into());
        assert!(
            matches!(model.predict(&renamed), Err(Error::MissingColumns { names }) if names == "`b`")
        );
    }
}

#[test]
fn rows_sum_to_one_however_far_away() {
    let data = three_classes();
    let far = edited(&data, |table| {
        for (row, mut values) in table.values.doubles_mut().outer_iter_mut().enumerate() {
            values[row % 3] =
                if row % 2 == 0 { 1.0 } else { -1.0 } * 10f64.powi(row as i32 * 3).min(f64::MAX);
        }
    });
    for model in usual_models() {
        let predictions = model.predict(&far).unwrap();
        assert!(
            predictions
                .log_probabilities
                .probabilities()
                .sum_axis(Axis(1))
                .iter()
                .all(|sum| (sum - 1.0).abs() < 1e-12)
        );
        assert!(
            predictions
                .novelty
                .iter()
                .all(|novelty| novelty.is_finite())
        );
    }
}

#[test]
fn infinity_is_refused_with_its_place() {
    let data = three_classes();
    let broken = Dataset {
        features: edited(&data, |table| {
            table.values.doubles_mut()[[100, 2]] = f64::INFINITY
        }),
        ..data.clone()
    };
    for model in usual_models() {
        let refit = Recipe::of(model.settings().clone())
            .fit(&broken)
            .unwrap_err();
        for error in [model.predict(&broken.features).unwrap_err(), refit] {
            assert!(error.to_string().contains("row 101, column 3"), "{error}");
        }
    }
}

#[test]
fn missing_values_are_taken_in_training_and_in_prediction() {
    let data = three_classes();
    let gappy = Dataset {
        features: edited(&data, |table| {
            (4..150)
                .step_by(12)
                .for_each(|row| table.values.doubles_mut()[[row, 2]] = f64::NAN)
        }),
        ..data.clone()
    };
    for training in [&data, &gappy] {
        for_each_model(training, |model| {
            assert_eq!(
                model
                    .log_probabilities(&gappy.features)
                    .unwrap()
                    .top_class(4),
                1
            )
        });
    }
}

#[test]
fn categories_match_by_name_and_an_unseen_one_is_coped_with() {
    let data = three_classes();
    let with = |names: &[&str], index: fn(usize) -> usize| {
        edited(&data, |table| {
            *table = Table::of_numbers(
                vec!["colour".into()],
                Array2::from_shape_fn((150, 1), |(row, _)| index(row) as f64),
            );
            table
                .categories
                .insert(0, names.iter().map(|&name| name.into()).collect());
        })
    };
    let training = Dataset {
        features: with(&["blue", "green", "red"], |row| row % 3),
        ..data.clone()
    };
    let other = with(&["mauve", "RED", "green", "blue"], |row| {
        if row == 0 { 0 } else { 3 - row % 3 }
    });
    for_each_model(&training, |model| {
        let predicted = Pipeline::from_bytes(&model.to_bytes())
            .unwrap()
            .log_probabilities(&other)
            .unwrap();
        assert!(
            (1..150).all(|row| predicted.top_class(row) == row % 3)
                && predicted.view().row(0).iter().all(|log| log.is_finite())
        );
    });
}

#[test]
fn usual_rows_are_novel_as_often_as_asked_and_far_ones_always() {
    const RATE: f64 = 0.1;
    let all = table(&Vec::from_iter((0..4500).map(|row| row % 3)));
    let training = all.select(&Vec::from_iter(0..2500));
    let usual = all.select(&Vec::from_iter(2500..4500));
    let far = edited(&usual, |table| {
        table
            .values
            .doubles_mut()
            .column_mut(0)
            .mapv_inplace(|value| value + 30.0)
    });
    let mut without_threshold = Vec::new();
    for settings in every_kind() {
        let mut recipe = Recipe {
            false_alarms: Some(RATE),
            ..Recipe::of(settings.clone())
        };
        recipe.options.epochs = settings.schedule().map(|_| 4);
        let model = match recipe.fit(&training) {
            Err(Error::NoThreshold) => {
                without_threshold.push(settings.name());
                continue;
            }
            fitted => fitted.unwrap(),
        };
        let threshold = model.description().novelty_threshold.unwrap();
        let novel_share = |features| {
            let novelty = model.predict(features).unwrap().novelty;
            novelty
                .iter()
                .filter(|&&novelty| novelty > threshold)
                .count() as f64
                / novelty.len() as f64
        };
        // At least 350 held-out rows and 2,000 usual ones make a standard deviation of 0.017.
        let false_alarms = novel_share(&usual.features);
        // Trees alone have no density, and flag only the far rows.
        let rate = if settings.name() == "trees" {
            0.0
        } else {
            RATE
        };
        assert!(
            (false_alarms - rate).abs() < 0.045,
            "{false_alarms} for {settings:?}"
        );
        assert_eq!(novel_share(&far), 1.0);
    }
    // The papers' two recipes keep only their last window.
    assert_eq!(without_threshold, ["cipnn", "ipnn", "softmax"]);
}

#[test]
fn a_cipnn_explanation_adds_up_to_its_probabilities() {
    let data = table(&Vec::from_iter(
        (0..400).map(|row| u32::from(row % 40 == 0)),
    ));
    let blurred = Dataset {
        features: edited(&data, |table| {
            table
                .values
                .doubles_mut()
                .indexed_iter_mut()
                .for_each(|((row, column), value)| *value = ((row * 3 + column) as f64).sin())
        }),
        ..data
    };
    let config = cipnn::Config {
        hidden: vec![8],
        keep: cipnn::Keep::Rows(40),
        ..Default::default()
    };
    let model = Recipe::of(Settings::from(config)).fit(&blurred).unwrap();
    let rare = Vec::from_iter(
        model
            .explain(&blurred.features, 7, 99)
            .unwrap()
            .training_rows
            .into_iter()
            .filter(|row| row.label == "c1"),
    );
    let probabilities = model
        .log_probabilities(&blurred.features)
        .unwrap()
        .probabilities();
    assert!((rare.iter().map(|row| row.weight).sum::<f64>() - probabilities[[7, 1]]).abs() < 1e-4);
    // The rare class is kept whole, held-out rows too, and keeps its prior of 1 in 40.
    assert!(rare.len() == 10 && (probabilities.column(1).mean().unwrap() - 0.025).abs() < 0.02);
}

#[test]
fn auto_does_not_flatter_itself_on_random_labels() {
    let random = |seed: usize| {
        (seed as u64 + 1)
            .wrapping_mul(0x9E37_79B9_7F4A_7C15)
            .rotate_left(29)
            .wrapping_mul(0xBF58_476D_1CE4_E5B9)
            >> 40
    };
    let data = table(&Vec::from_iter(
        (0..500).map(|row| (random(row) % 2) as u32),
    ));
    let values = Array2::from_shape_fn((500, 20), |(row, column)| {
        random(999 + row * 20 + column) as f64
    });
    let data = Dataset {
        features: Features::Table(Table::of_numbers(
            (0..20).map(|name| name.to_string()).collect(),
            values,
        )),
        ..data
    };
    let model = Recipe::of(Settings::auto(false)).fit(&data).unwrap();
    let estimates = &model.description().estimates;
    assert_eq!(estimates.len(), 4);
    for estimate in estimates {
        assert_eq!(estimate.summary.rows, 100);
        assert!(estimate.summary.probability_accuracy < 0.53, "{estimate:?}");
    }
    // A member may be too sure of noise, but the pool must not be.
    assert!(
        estimates[3].summary.probability_accuracy > 0.48,
        "{estimates:?}"
    );
}

#[test]
fn no_rows_predict_nothing_and_fit_nothing() {
    let data = three_classes();
    let empty = data.select(&[]);
    for model in usual_models() {
        assert_eq!(
            model
                .log_probabilities(&empty.features)
                .unwrap()
                .view()
                .dim(),
            (0, 3)
        );
        let refit = Recipe::of(model.settings().clone())
            .fit(&empty)
            .unwrap_err();
        for error in [model.evaluate(&empty).unwrap_err(), refit] {
            assert!(error.to_string().contains("no rows"), "{error}");
        }
    }
}

#[test]
fn one_class_is_certain_and_an_unseen_label_is_a_miss() {
    for_each_model(&table(&[0; 20]), |model| {
        assert_eq!(
            model
                .log_probabilities(&three_classes().features)
                .unwrap()
                .probabilities(),
            Array2::<f64>::ones((150, 1))
        );
        let summary = model.evaluate(&table(&[0, 0, 0, 1])).unwrap();
        assert_eq!(
            (summary.accuracy, summary.probability_accuracy),
            (0.75, 0.0)
        );
    });
}

#[test]
fn a_class_seen_once_keeps_some_probability() {
    let data = table(&Vec::from_iter((0..60).map(|row| row % 2).chain([2])));
    for_each_model(&data, |model| {
        let predicted = model.log_probabilities(&data.features).unwrap();
        assert!(predicted.view().iter().all(|value| value.is_finite()));
        assert!(predicted.view()[[60, 2]] > predicted.view()[[0, 2]]);
    });
}

#[test]
fn damage_anywhere_in_a_file_is_noticed() {
    for model in usual_models() {
        let sound = model.to_bytes();
        // Much of the header, and a sample of the numbers.
        let header = 8 + u64::from_le_bytes(sound[..8].try_into().unwrap()) as usize;
        for place in (0..header)
            .step_by(1 + header / 1500)
            .chain((header..sound.len()).step_by(sound.len() / 50))
        {
            let mut flipped = sound.clone();
            flipped[place] ^= 1;
            assert!(
                Pipeline::from_bytes(&flipped).is_err(),
                "a flipped bit in byte {place}"
            );
            assert!(
                Pipeline::from_bytes(&sound[..place]).is_err(),
                "cut at {place}"
            );
        }
        let mut newer = sound.clone();
        let version = sound
            .windows(17)
            .position(|text| text == br#"format_version\":"#)
            .unwrap()
            + 17;
        newer[version] = b'9';
        assert!(matches!(
            Pipeline::from_bytes(&newer),
            Err(Error::NewerFormat { found: 9, .. })
        ));
    }
}
