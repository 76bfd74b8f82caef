//! The experiments that need nothing but the bundled data.

use ip_data::{Dataset, Features, ImageShape, MFEAT_VIEWS, Store};

use super::*;
use crate::reproduce::cache::Cache;
use crate::reproduce::lab::{Cost, Data, Effort};
use crate::reproduce::section::{Block, Cell, Table, mean};

fn lab() -> (Lab, tempfile::TempDir) {
    let folder = tempfile::tempdir().unwrap();
    let store = Store {
        offline: true,
        ..Store::new(crate::workspace().join("datasets"))
    };
    (
        Lab::new(
            store,
            Cache::open(folder.path().into()).unwrap(),
            Effort {
                seeds: Some(1),
                ..Effort::default()
            },
        ),
        folder,
    )
}

fn table(section: &Section) -> &Table {
    section
        .blocks
        .iter()
        .find_map(|block| {
            if let Block::Table(table) = block {
                Some(table)
            } else {
                None
            }
        })
        .unwrap()
}

fn percent(cell: &Cell) -> f64 {
    let Cell::Measured(values) = cell else {
        panic!("{cell} was not measured")
    };
    100.0 * mean(values)
}

#[test]
fn the_coin_toss_gives_the_exact_values() {
    let section = coin_toss::run(&lab().0).unwrap();
    let found = table(&section)
        .rows
        .iter()
        .map(|row| row[2].to_string().parse::<f64>().unwrap());
    assert!(
        found
            .zip([0.5, 0.47, 0.997924])
            .all(|(found, exact)| (found - exact).abs() < 3e-6),
        "{section:?}"
    );
}

#[test]
fn without_downloads_the_digits_are_learnt_and_table_3_says_what_it_lacks() {
    let (lab, _folder) = lab();
    assert!(
        table(&classifiers::digits(&lab).unwrap())
            .rows
            .iter()
            .zip([95.0, 80.0, 95.0])
            .all(|(row, floor)| percent(&row[1]) > floor)
    );
    assert_eq!(
        classifiers::table_3(&lab).unwrap().skipped,
        ["MNIST: needs mnist", "Fashion-MNIST: needs fashion-mnist"]
    );
    assert!(lab.missing_data().len() == 2 && !lab.found_damage());
}

/// `coupled_table.json` was computed with NumPy, from the unrounded files.
#[test]
fn the_coupled_papers_models_match_the_reference() {
    let (reference, (lab, _folder)): (serde_json::Value, _) = (
        serde_json::from_str(include_str!("coupled_table.json")).unwrap(),
        lab(),
    );
    for view in MFEAT_VIEWS {
        let runs = coupled_paper::runs(&lab.data(&format!("mfeat-{view}")).unwrap()).unwrap();
        for (run, model) in runs.iter().zip([
            "naive_bayes",
            "coupled_field",
            "coupled_bayes",
            "multivariate",
        ]) {
            for (figure, found) in [
                ("accuracy", run.summary.accuracy),
                ("probability_accuracy", run.summary.probability_accuracy),
                ("kappa", run.kappa),
            ] {
                let expected = reference[view][model][figure].as_f64().unwrap_or(0.0);
                assert!(
                    (found - expected).abs() <= 0.002,
                    "{view} {model} {figure}: {found} is not {expected}"
                );
            }
        }
    }
}

#[test]
fn the_coupled_papers_table() {
    let (lab, _folder) = lab();
    insta::assert_snapshot!(table(&coupled_paper::run(&lab).unwrap()).markdown());
}

#[test]
fn the_default_coupled_models_beat_the_paper() {
    let (lab, _folder) = lab();
    let section = coupled_defaults::run(&lab).unwrap();
    insta::assert_snapshot!(table(&section).markdown());
    let floors = [
        (49.0, 59.5),
        (77.0, 93.0),
        (77.0, 90.0),
        (78.0, 90.5),
        (50.0, 70.5),
        (44.0, 46.0),
        (0.0, 94.5),
    ];
    for (row, (diagonal, full)) in table(&section).rows.iter().zip(floors) {
        assert!(
            percent(&row[2]) >= diagonal && percent(&row[4]) >= full,
            "{row:?}"
        );
    }
}

/// The bundled pixel averages stand in for both sets of images. Each is there four times, so that
/// ten epochs have enough steps to learn from.
fn lab_of_small_images() -> (Lab, tempfile::TempDir) {
    let (lab, folder) = lab();
    let digits = lab.data("mfeat-pix").unwrap();
    let images = |half: &Dataset, copies: usize| {
        let half = half.select(&Vec::from_iter(0..half.rows()).repeat(copies));
        let Features::Table(table) = half.features else {
            panic!("a table")
        };
        let pixels = ip_prob::Pixels(table.values.to_doubles().mapv(|level| (level * 42.5) as u8));
        Dataset {
            features: Features::Images(
                ImageShape {
                    channels: 1,
                    height: 16,
                    width: 15,
                },
                pixels,
            ),
            ..half
        }
    };
    for name in ["mnist", "fashion-mnist"] {
        lab.substitute(
            name,
            Data::new(name, images(&digits.train, 4), images(&digits.test, 1)),
        );
    }
    (lab, folder)
}

/// The section's table and figure names. Rounding differs between processors and training
/// amplifies it, so a measured cell shows only whether it passes its row's floor.
fn outline(section: &Section, floors: &[f64]) -> String {
    let mut outline = Table::new(&table(section).columns);
    for (row, floor) in table(section).rows.iter().zip(floors.iter().cycle()) {
        let judged = |(cell, column): (&Cell, &String)| match cell {
            Cell::Measured(_) if percent(cell) >= *floor => format!("{floor} or more").into(),
            _ if column == "Variance" => "any".into(),
            other => other.clone(),
        };
        outline.rows.push(
            row.iter()
                .zip(&table(section).columns)
                .map(judged)
                .collect(),
        );
    }
    let figures = section.blocks.iter().filter_map(|block| match block {
        Block::Figure { name, drawing, .. } => Some(format!(
            "{name}: {} pictures\n",
            drawing.svg().matches("<image").count()
        )),
        _ => None,
    });
    outline.markdown() + &String::from_iter(figures) + &section.skipped.join("\n")
}

macro_rules! small_runs {
    ($($name:ident: $run:expr, $floors:expr;)*) => {$(
        #[test]
        fn $name() {
            let (lab, _folder) = lab_of_small_images();
            let section = $run(&lab).unwrap();
            println!("{}", section.markdown(""));
            insta::assert_snapshot!(outline(&section, &$floors));
        }
    )*};
}

const SIZES: [large_latent::Size; 4] = [
    (5, "", Cost::Seconds),
    (12, "", Cost::Seconds),
    (100, "", Cost::Seconds),
    (10_000, "", Cost::Longer),
];

// Guessing scores 10, or under 2 on the bit patterns. Figure 8's first model is meant to fail.
small_runs! {
    table_2: |lab| large_latent::with_sizes(lab, &SIZES[..3], &SIZES), [50.0];
    table_3: classifiers::table_3, [50.0];
    figure_3: latent_figures::figure_3, [30.0];
    figure_4: latent_figures::figure_4, [50.0];
    figure_5: auto_encoders::figure_5, [30.0];
    figure_6: latent_figures::figure_6, [50.0];
    figure_8: latent_figures::figure_8, [0.0, 15.0, 50.0, 50.0, 40.0, 20.0];
    figure_9: latent_figures::figure_9, [50.0];
    binary_to_decimal: |lab| discrete::with_bits(lab, 6, 300), [30.0, 95.0];
}

#[test]
fn clustering() {
    let section = discrete::clustering(&lab_of_small_images().0).unwrap();
    insta::assert_snapshot!(table(&section).columns.join(" | "));
    let [row] = &table(&section).rows[..] else {
        panic!("one run has one outcome")
    };
    assert!(
        row[0].to_string().contains('1') && percent(&row[2]) > 30.0,
        "{row:?}"
    );
}

#[test]
fn cipnn_and_softmax_learn_and_are_calibrated() {
    let section = against_softmax::run(&lab_of_small_images().0).unwrap();
    assert_eq!(table(&section).rows.len(), 6);
    for row in &table(&section).rows {
        // One set stands in for both, so nothing is new to a model.
        assert!(
            percent(&row[2]) > 90.0 && percent(&row[4]) < 8.0 && percent(&row[5]) == 50.0,
            "{row:?}"
        );
    }
}
