//! The experiments that need nothing but the bundled data.

use ip_data::{MFEAT_VIEWS, Store};

use super::*;
use crate::reproduce::cache::Cache;
use crate::reproduce::section::{Block, Cell, Table, mean};

fn lab() -> (Lab, tempfile::TempDir) {
    let (folder, store) = (
        tempfile::tempdir().unwrap(),
        Store { offline: true, ..Store::new(crate::workspace().join("datasets")) },
    );
    (Lab::new(store, Cache::open(folder.path().into()).unwrap(), Some(1), false), folder)
}

fn table(section: &Section) -> &Table {
    section
        .blocks
        .iter()
        .find_map(|block| if let Block::Table(table) = block { Some(table) } else { None })
        .unwrap()
}

fn percent(cell: &Cell) -> f64 {
    let Cell::Measured(values) = cell else { panic!("{cell} was not measured") };
    100.0 * mean(values)
}

#[test]
fn the_coin_toss_gives_the_exact_values() {
    let section = coin_toss::run(&lab().0).unwrap();
    let found = table(&section).rows.iter().map(|row| row[2].to_string().parse::<f64>().unwrap());
    assert!(
        found.zip([0.5, 0.47, 0.997924]).all(|(found, exact)| (found - exact).abs() < 3e-6),
        "{section:?}"
    );
}

#[test]
fn without_downloads_the_digits_are_learnt_and_table_3_says_what_it_lacks() {
    let (lab, _folder) = lab();
    assert!(table(&classifiers::digits(&lab).unwrap()).rows.iter().all(|row| percent(&row[1]) > 95.0));
    assert_eq!(
        classifiers::table_3(&lab).unwrap().skipped,
        ["MNIST: needs mnist", "Fashion-MNIST: needs fashion-mnist"]
    );
    assert!(lab.missing_data().len() == 2 && !lab.found_damage());
}

/// `coupled_table.json` was computed with NumPy, from the unrounded files.
#[test]
fn the_coupled_papers_models_match_the_reference() {
    let (reference, (lab, _folder)): (serde_json::Value, _) =
        (serde_json::from_str(include_str!("coupled_table.json")).unwrap(), lab());
    for view in MFEAT_VIEWS {
        let runs = coupled_paper::runs(&lab.data(&format!("mfeat-{view}")).unwrap()).unwrap();
        for (run, model) in runs.iter().zip(["naive_bayes", "coupled_field", "coupled_bayes", "multivariate"])
        {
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
    let floors =
        [(49.0, 59.5), (77.0, 93.0), (77.0, 90.0), (78.0, 90.5), (50.0, 70.5), (44.0, 46.0), (0.0, 94.5)];
    for (row, (diagonal, full)) in table(&section).rows.iter().zip(floors) {
        assert!(percent(&row[2]) >= diagonal && percent(&row[4]) >= full, "{row:?}");
    }
}
