//! The experiments that need nothing but the bundled data.

use ip_data::{Dataset, Features, ImageShape, MFEAT_VIEWS, Store};

use super::*;
use crate::reproduce::cache::Cache;
use crate::reproduce::lab::{Cost, Data, Effort};
use crate::reproduce::section::{Block, Cell, Table, mean};

fn lab() -> (Lab, tempfile::TempDir) {
    lab_with(Effort {
        seeds: Some(1),
        ..Effort::default()
    })
}

fn lab_with(effort: Effort) -> (Lab, tempfile::TempDir) {
    let folder = tempfile::tempdir().unwrap();
    let store = Store {
        offline: true,
        ..Store::new(crate::workspace::root().join("datasets"))
    };
    let cache = Cache::open(folder.path().into()).unwrap();
    (Lab::new(store, cache, effort), folder)
}

/// The section's first table.
fn table(section: &Section) -> &Table {
    for block in &section.blocks {
        if let Block::Table(table) = block {
            return table;
        }
    }
    panic!("{} has no table", section.title)
}

/// The rows of the section's first table, of which there must be `N`.
fn rows<const N: usize>(section: &Section) -> &[Vec<Cell>; N] {
    let rows = &table(section).rows[..];
    rows.try_into().expect("the expected number of rows")
}

fn number(cell: &Cell) -> f64 {
    cell.to_string().parse().unwrap()
}

fn percent(cell: &Cell) -> f64 {
    let Cell::Measured(values) = cell else {
        panic!("{cell} was not measured")
    };
    100.0 * mean(values)
}

#[test]
fn seeds_that_are_asked_for_are_not_capped() {
    for (seeds, full, expected) in [(None, false, 3), (None, true, 5), (Some(8), true, 8)] {
        let (lab, _folder) = lab_with(Effort {
            seeds,
            full,
            names: Vec::new(),
        });
        assert_eq!(lab.capped_seeds(Cost::Seconds, 5), expected);
    }
}

#[test]
fn the_coin_toss_gives_the_exact_values() {
    let (lab, _folder) = lab();
    let section = coin_toss::run(&lab).unwrap();
    for (row, exact) in rows::<3>(&section).iter().zip([0.5, 0.47, 0.997924]) {
        assert!((number(&row[2]) - exact).abs() < 3e-6, "{row:?}");
    }
}

#[test]
fn without_downloads_the_digits_are_learnt_and_table_3_says_what_it_lacks() {
    let (lab, _folder) = lab();
    let section = classifiers::digits(&lab).unwrap();
    for (row, floor) in rows::<3>(&section).iter().zip([95.0, 80.0, 95.0]) {
        assert!(percent(&row[1]) > floor, "{row:?}");
    }
    assert_eq!(
        classifiers::table_3(&lab).unwrap().skipped,
        ["MNIST: needs mnist", "Fashion-MNIST: needs fashion-mnist"]
    );
    assert!(lab.missing_data().len() == 2 && !lab.found_damage());
}

/// `coupled_table.json` was computed with NumPy, from the unrounded files.
#[test]
fn the_coupled_papers_models_match_the_reference() {
    let reference = include_str!("coupled_table.json");
    let reference: serde_json::Value = serde_json::from_str(reference).unwrap();
    let (lab, _folder) = lab();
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
        (88.0, 94.5),
    ];
    for (row, (diagonal, full)) in rows::<7>(&section).iter().zip(floors) {
        assert!(
            percent(&row[2]) >= diagonal && percent(&row[4]) >= full,
            "{row:?}"
        );
    }
}

/// The bundled pixel averages stand in for both sets of images; for Fashion-MNIST, the pixels are
/// in reverse order. Each training image is there four times, so that ten epochs have enough steps.
fn lab_of_small_images() -> (Lab, tempfile::TempDir) {
    let (lab, folder) = lab();
    let digits = lab.data("mfeat-pix").unwrap();
    let images = |half: &Dataset, copies: usize, step: isize| {
        let half = half.select(&Vec::from_iter(0..half.rows()).repeat(copies));
        let Features::Table(table) = half.features else {
            panic!("a table")
        };
        let values = table.values.to_doubles();
        let levels = values.slice(ndarray::s![.., ..;step]);
        let bytes = levels.mapv(|level| (level * 42.5) as u8);
        let pixels = ip_prob::Pixels(bytes.as_standard_layout().into_owned());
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
    for (name, step) in [("mnist", 1), ("fashion-mnist", -1)] {
        let train = images(&digits.train, 4, step);
        let test = images(&digits.test, 1, step);
        lab.substitute(name, Data::new(name, train, test));
    }
    (lab, folder)
}

/// The section's table and figure names. Rounding differs between processors and training
/// amplifies it, so a measured cell shows only whether it passes its row's floor.
fn outline(section: &Section, floors: &[f64]) -> String {
    let mut outline = Table::new(&table(section).columns);
    for (row, floor) in table(section).rows.iter().zip(floors.iter().cycle()) {
        let judged = |cell: &Cell| match cell {
            Cell::Measured(_) if percent(cell) >= *floor => format!("{floor} or more").into(),
            other => other.clone(),
        };
        outline.rows.push(row.iter().map(judged).collect());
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

// Guessing scores 10, or under 2 on the bit patterns.
small_runs! {
    table_2: |lab| large_latent::with_sizes(lab, &SIZES[..3], &SIZES), [50.0];
    table_3: classifiers::table_3, [50.0];
    figure_3: latent_figures::figure_3, [30.0];
    figure_4: |lab| latent_figures::figure_4_with(lab, 11), [50.0];
    figure_5: auto_encoders::figure_5, [30.0];
    figure_6: latent_figures::figure_6, [50.0];
    figure_9: latent_figures::figure_9, [50.0];
    binary_to_decimal: |lab| discrete::with_bits(lab, 6, 300), [30.0, 95.0];
}

#[test]
fn figure_8_shows_overfitting_without_the_regulariser_and_underfitting_with_too_much() {
    let (lab, _folder) = lab_of_small_images();
    let section = latent_figures::figure_8(&lab).unwrap();
    println!("{}", section.markdown(""));
    let training = |row: &[Cell]| percent(&row[1]);
    let test = |row: &[Cell]| percent(&row[2]);
    let variance = |row: &[Cell]| number(&row[3]);
    let [none, regularised @ ..] = rows::<6>(&section);

    // The Gaussians shrink to points, and so each training row finds only itself.
    assert!(variance(none) < 0.1);
    assert!(training(none) > 95.0);
    assert!(test(none) < 50.0);
    for row in regularised {
        assert!((0.4..1.2).contains(&variance(row)), "{row:?}");
        assert!(test(row) > 30.0, "{row:?}");
    }
    let [_, usual_gamma, .., least_gamma] = regularised;
    assert!(test(usual_gamma) > 75.0);
    assert!(test(least_gamma) < test(usual_gamma) - 10.0);

    let Some(Block::Figure { drawing, .. }) = section.blocks.last() else {
        panic!("the section ends in its figure")
    };
    assert_eq!(drawing.svg().matches("<image").count(), 6);
}

#[test]
fn the_binary_variable_parts_the_digits_into_two_clusters() {
    let (lab, _folder) = lab_of_small_images();
    let section = discrete::clustering(&lab).unwrap();
    println!("{}", section.markdown(""));
    let [row] = rows(&section);
    let digits_with_one = row[0].to_string().split(", ").count();
    assert!((2..=8).contains(&digits_with_one), "{row:?}");
    assert!(percent(&row[2]) > 40.0, "{row:?}");
}

#[test]
fn cipnn_and_softmax_learn_are_calibrated_and_notice_the_other_set() {
    let (lab, _folder) = lab_of_small_images();
    let section = against_softmax::run(&lab).unwrap();
    println!("{}", section.markdown(""));
    for row in rows::<6>(&section) {
        let accuracy = percent(&row[2]);
        let calibration_error = percent(&row[5]);
        let novelty_auroc = percent(&row[6]);
        assert!(accuracy > 90.0, "{row:?}");
        assert!(calibration_error < 8.0, "{row:?}");
        assert!(novelty_auroc > 60.0, "{row:?}");
    }
}
