//! `reference.json` was computed from the equations with 60-digit arithmetic.

use std::sync::Arc;

use ip_core::{Gaussians, Memory, Query};
use ndarray::{Array2, Axis, aview1};
use serde::Deserialize;

use crate::oracle::{Kind, architectures, assert_close, single, targets};

#[derive(Deserialize)]
struct Reference {
    coin_toss_heads: f64,
    cases: Vec<Case>,
}

#[derive(Deserialize)]
struct Case {
    name: String,
    z: Vec<f32>,
    means: Vec<Vec<f64>>,
    log_vars: Vec<Vec<f64>>,
    targets: Vec<Vec<f64>>,
    posterior: Vec<f64>,
    log_total_density: f64,
    d_first_class_d_leading_z: Vec<f64>,
}

fn reference() -> Reference {
    serde_json::from_str(include_str!("reference.json")).unwrap()
}

fn table(rows: &[Vec<f64>]) -> Array2<f64> {
    Array2::from_shape_vec((rows.len(), rows[0].len()), rows.concat()).unwrap()
}

fn check(case: &Case, kind: Kind, query: &Query) {
    let means = single(&table(&case.means));
    let log_vars = single(&table(&case.log_vars));
    let gaussians = Gaussians::new(means.view(), log_vars.view()).unwrap();
    let memory = Arc::new(Memory::new(gaussians, targets(kind, &table(&case.targets))).unwrap());
    let probability = |value: f32| {
        if kind == Kind::Wide {
            value
        } else {
            value.exp()
        }
    };
    let context = (&case.name, kind);

    let (taped, tape) = memory.posterior_with_tape(query, 0.0, &[0]).unwrap();
    for posterior in [&memory.posterior(query).unwrap(), &taped] {
        for (&value, &expected) in posterior.values.iter().zip(&case.posterior) {
            assert_close(probability(value), expected, 1e-4, context);
        }
        let density = case.log_total_density;
        assert_close(
            posterior.log_density[0],
            density,
            1e-3 + 1e-6 * density.abs(),
            context,
        );
    }

    let mut upstream = Array2::zeros(taped.values.dim());
    upstream[[0, 0]] = if kind == Kind::Wide {
        1.0
    } else {
        probability(taped.values[[0, 0]])
    };
    let gradient = tape.backward(upstream.view()).unwrap().queries.means;
    let largest = case
        .d_first_class_d_leading_z
        .iter()
        .fold(0.0, |most: f64, slope| most.max(slope.abs()));
    for (&found, &expected) in gradient.iter().zip(&case.d_first_class_d_leading_z) {
        assert_close(found, expected, (1e-3 * largest).max(1e-6), context);
    }
}

#[test]
fn every_case_matches_on_every_path() {
    let cases = reference().cases;
    assert_eq!(cases.len(), 6);
    for case in &cases {
        let hard = case.targets.iter().all(|row| row.contains(&1.0));
        for kind in [Kind::Hard, Kind::Soft, Kind::Wide]
            .into_iter()
            .filter(|&kind| hard || kind != Kind::Hard)
        {
            for arch in architectures() {
                check(
                    case,
                    kind,
                    &Query::at(aview1(&case.z).insert_axis(Axis(0))).with_arch(arch),
                );
            }
        }
    }
}

#[test]
fn draws_converge_on_the_coin_toss_integral() {
    let means = ndarray::array![[3.0], [-3.0]];
    let log_vars = Array2::zeros((2, 1));
    let rows = Gaussians::new(means.view(), log_vars.view()).unwrap();
    let memory = Memory::new(rows, targets(Kind::Hard, &Array2::eye(2))).unwrap();
    let means = Array2::from_elem((400, 1), 3.0);
    let log_vars = Array2::zeros((400, 1));
    let seeds: Vec<u64> = (0..400).collect();
    let query = Query::sampled(
        Gaussians::new(means.view(), log_vars.view()).unwrap(),
        500,
        &seeds,
    );
    let heads = memory
        .posterior(&query)
        .unwrap()
        .values
        .column(0)
        .exp()
        .mean()
        .unwrap();
    // The standard error of 200,000 draws is 7e-5.
    assert_close(heads, reference().coin_toss_heads, 3e-4, "heads");
}
