//! The algebra against 60-digit values, and its identities on seeded random arguments.

use std::collections::BTreeMap;

use coupled::algebra::{divide, exp, ln, log_exp, log_product, power, product, subtract, sum};
use coupled::information::*;
use coupled::{Gaussian, bayes};
use ip_prob::LogProbabilities;
use ndarray::array;
use rand::{RngExt, SeedableRng};

#[track_caller]
fn assert_close(found: f64, expected: f64, context: impl std::fmt::Debug) {
    assert!(
        found == expected || (found / expected - 1.0).abs() < 1e-10,
        "{context:?}: {found} is not {expected}"
    );
}

#[test]
fn the_reference_values_match() {
    let cases: Vec<BTreeMap<String, f64>> =
        serde_json::from_str(include_str!("reference/algebra.json")).unwrap();
    assert_eq!(cases.len(), 8);
    let p = [0.5, 0.3, 0.15, 0.05];
    for case in cases {
        let kappa = case["kappa"];
        for (name, &expected) in &case {
            let found = match name.split('(').next().unwrap() {
                "kappa" => continue,
                "exp" => exp(-0.7, kappa),
                "ln" => ln(0.2, kappa),
                "product" => product(&[0.9, 0.8, 0.7], kappa),
                "coupled_probability" => coupled_probabilities(&p, kappa)[0],
                "entropy" => entropy(&p, kappa),
                "generalized_mean" => generalised_mean(&p, kappa),
                "gaussian_pdf" => Gaussian::new(0.5, 1.5, kappa).unwrap().density(2.0),
                other => panic!("{other} is not checked"),
            };
            assert_close(found, expected, (name, kappa));
        }
    }
}

#[test]
fn the_identities_hold() {
    let mut rng = rand_xoshiro::Xoshiro256PlusPlus::seed_from_u64(0);
    for _ in 0..2000 {
        let k =
            rng.random_range(-1.0..1.0) * [1.0, 1e-3, 1e-13, 1e-310, 0.0][rng.random_range(0..5)];
        let [x, y, z]: [f64; 3] = [(); 3].map(|()| rng.random_range(0.76..1.24));
        let a = x - 0.75;
        let b = y - 0.75;
        let pairs = [
            (exp(ln(x, k), k), x),
            (ln(exp(a, k), k), a),
            (product(&[exp(a, k), exp(b, k)], k), exp(a + b, k)),
            (exp(sum(a, b, k), k), exp(a, k) * exp(b, k)),
            (subtract(sum(a, b, k), b, k), a),
            (sum(sum(a, b, k), z, k), sum(a, sum(z, b, k), k)),
            (
                product(&[product(&[x, y], k), z], k),
                product(&[z, y, 1.0, x], k),
            ),
            (divide(product(&[x, y], k), y, k), x),
            (power(x, 3.0, k), product(&[x; 3], k)),
            (
                generalised_mean(&[x, y], k),
                product(&[power(x, 0.5, k), power(y, 0.5, k)], k),
            ),
        ];
        for (identity, (left, right)) in pairs.into_iter().enumerate() {
            assert_close(left, right, (identity, k, x, y));
        }
        // The normalised entropy of independent variables adds by the coupled sum at -kappa.
        let p = [a, 1.0 - a];
        let q = [b, 1.0 - b];
        let joint = [p[0] * q[0], p[0] * q[1], p[1] * q[0], p[1] * q[1]];
        assert_close(
            entropy(&joint, k),
            sum(entropy(&p, k), entropy(&q, k), -k),
            k,
        );
        assert!(divergence(&p, &p, k) == 0.0 && divergence(&p, &q, k) >= -1e-15);
        assert!(generalised_mean(&p, k) <= generalised_mean(&p, k + 0.1) + 1e-15);
    }
}

#[test]
fn the_cut_off_and_zeros_are_exact() {
    assert_eq!(
        [
            exp(-2.0, 0.5),
            exp(-3.0, 0.5),
            exp(2.0, -0.5),
            exp(3.0, -0.5)
        ],
        [0.0, 0.0, f64::INFINITY, f64::INFINITY]
    );
    // The double nearest a third is short by 2^-54 of it.
    assert_close(
        exp(-1.0 / 3.0, 3.0),
        2f64.powi(-18),
        "just inside the cut-off",
    );
    assert_close(product(&[1e-20, 1.0], 1.0), 1e-20, "a tiny factor");
    assert_eq!(
        [
            product(&[0.2, 0.3], 1.0),
            product(&[0.0, 0.5], -1.0),
            product(&[3.0, 3.0], -1.0)
        ],
        [0.0, 0.0, f64::INFINITY]
    );
    assert_eq!(
        [-1.0, 0.0].map(|kappa| generalised_mean(&[0.0, 0.5], kappa)),
        [0.0, 0.0]
    );
    assert_eq!(
        [
            generalised_mean(&[0.0, 0.0], 1.0),
            entropy(&[1.0, 0.0], -0.5),
            entropy(&[1.0, 0.0], 2.0)
        ],
        [0.0; 3]
    );
    assert_close(generalised_mean(&[0.0, 0.5], 1.0), 0.25, "the plain mean");
    assert!(
        exp(f64::NAN, 0.5).is_nan()
            && product(&[-1.0, 0.1], 0.5).is_nan()
            && generalised_mean(&[], 1.0).is_nan()
    );
    assert_close(
        log_exp(-1e308, -10.0),
        -309.0 * 10f64.ln() / 10.0,
        "a base past the largest double",
    );
}

#[test]
fn thousands_of_factors_neither_underflow_nor_overflow() {
    let many = |log_factor: f64, kappa| log_product(std::iter::repeat_n(log_factor, 5000), kappa);
    assert_close(many(-3.0, 0.0), -15_000.0, "independent");
    assert_close(many(-3.0, -1e-17), -15_000.0, "nearly so");
    assert_close(
        many(0.5f64.ln(), -1.0),
        -5001f64.ln(),
        "1 / (5000 * 2 - 4999)",
    );
    assert_close(
        many(-2000.0, -1.0),
        -2000.0 - 5000f64.ln(),
        "factors below the smallest double",
    );
    assert_close(
        log_generalised_mean([-3000.0, -3000.0].into_iter(), 1.0),
        -3000.0,
        "their mean",
    );
}

#[test]
fn moments_use_the_normalised_coupled_probability() {
    // At kappa = -1 the weights are 0.2^2 and 0.8^2 over 0.68.
    let values = [0.0, 17.0];
    let probabilities = [0.2, 0.8];
    assert_close(moment(&values, &probabilities, 1, -1.0), 16.0, "mean");
    assert_close(variance(&values, &probabilities, -1.0), 16.0, "variance");
    assert_close(
        cross_entropy(&probabilities, &[0.25, 0.5], -1.0),
        (3.0 + 16.0) / 17.0,
        "cross-entropy",
    );
}

#[test]
fn the_bayes_rule_is_equation_9() {
    let likelihoods = array![[0.8, 0.2], [0.5, 0.5], [0.8, 0.2]];
    let prior = [0.25, 0.75];
    // At kappa = -1 the products are 1 / 2.5 and 1 / 10.
    for (kappa, first) in [(0.0, 16.0 / 19.0), (-1.0, 4.0 / 7.0)] {
        assert_close(
            bayes::posterior(likelihoods.ln().view(), &prior, kappa).unwrap()[0],
            first,
            kappa,
        );
        let with_prior = (&likelihoods * &ndarray::aview1(&prior)).ln();
        let models = Vec::from_iter(with_prior.outer_iter().map(|row| {
            LogProbabilities::from_scores(row.to_owned().insert_axis(ndarray::Axis(0))).unwrap()
        }));
        assert_close(
            bayes::fuse(&Vec::from_iter(&models), &prior, kappa)
                .unwrap()
                .probabilities()[[0, 0]],
            first,
            kappa,
        );
    }
    let cut_off = bayes::posterior(array![[0.9, 0.1], [0.1, 0.9]].ln().view(), &prior, 2.0);
    assert_eq!(cut_off, Err(coupled::Error::CutOff { row: 1, kappa: 2.0 }));
}
