//! Densities against closed forms and quadrature, and samples against the densities.

use std::f64::consts::{PI, TAU};

use coupled::{Error, Gaussian, MultivariateGaussian, PairwiseField};
use ndarray::{Array2, array};
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

const SAMPLES: usize = 40_000;

#[test]
fn known_members_of_the_family_match() {
    let density = |kappa| Gaussian::new(1.0, 2.0, kappa).unwrap().density(2.0);
    let normal = (-0.125f64).exp() / (2.0 * TAU.sqrt());
    let cauchy = 1.0 / (2.0 * PI * 1.25);
    let epanechnikov = 0.75 * (1.0 - 1.0 / 12.0) / 12f64.sqrt();
    for (kappa, expected) in [
        (0.0, normal),
        (1e-13, normal),
        (-1e-13, normal),
        (-1.0, cauchy),
        (1.0, epanechnikov),
    ] {
        assert!((density(kappa) / expected - 1.0).abs() < 1e-12, "{kappa}");
    }
    assert_eq!(Gaussian::new(0.0, 1.0, 1.0).unwrap().density(1.8), 0.0);
    assert!(Gaussian::new(0.0, 1.0, -2.0).is_err() && Gaussian::new(0.0, 0.0, 0.0).is_err());
    assert!(MultivariateGaussian::new(array![0.0, 0.0], Array2::eye(2).view(), -1.0).is_err());
}

#[test]
fn samples_land_in_a_region_as_often_as_the_density_says() {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(0);
    let grid = |step: usize| (step as f64 + 0.5) / 100.0;
    for kappa in [-0.8, -0.3, -0.015, -1e-9, 0.0, 0.019, 0.5, 3.0] {
        let line = Gaussian::new(0.5, 1.5, kappa).unwrap();
        let mass: f64 = (0..200).map(|step| line.density(grid(step)) / 100.0).sum();
        let hits = (0..SAMPLES)
            .filter(|_| (0.0..2.0).contains(&rng.sample(line)))
            .count();
        assert!(
            (hits as f64 / SAMPLES as f64 - mass).abs() < 0.01,
            "one dimension at {kappa}"
        );

        let plane = MultivariateGaussian::new(
            array![0.5, 0.2],
            array![[2.0, 0.9], [0.9, 1.0]].view(),
            kappa,
        )
        .unwrap();
        let mass: f64 = (0..200 * 100)
            .map(|cell| plane.density(array![grid(cell / 100), grid(cell % 100)].view()) / 1e4)
            .sum();
        let inside = |point: &ndarray::Array1<f64>| {
            (0.0..2.0).contains(&point[0]) && (0.0..1.0).contains(&point[1])
        };
        let hits = (&mut rng)
            .sample_iter(&plane)
            .take(SAMPLES)
            .filter(inside)
            .count();
        assert!(
            (hits as f64 / SAMPLES as f64 - mass).abs() < 0.01,
            "two dimensions at {kappa}"
        );
    }
}

#[test]
fn the_normaliser_is_exact_on_both_sides_of_its_series() {
    // In two dimensions the density at the mean is (1 + kappa) / (pi (2 + kappa)).
    for kappa in [-0.9, -0.021, -0.019, -1e-7, 1e-7, 0.019, 0.021, 4.0] {
        let peak = MultivariateGaussian::new(array![0.0, 0.0], Array2::eye(2).view(), kappa)
            .unwrap()
            .density(array![0.0, 0.0].view());
        assert!(
            (peak * PI * (2.0 + kappa) / (1.0 + kappa) - 1.0).abs() < 1e-12,
            "{kappa}"
        );
    }
}

#[test]
fn the_pairwise_field_is_equation_10() {
    let precision = array![[2.0, -1.0, 0.0], [-1.0, 2.0, -1.0], [0.0, -1.0, 2.0]];
    let field = PairwiseField::new(array![0.0, 0.0, 0.0], precision.clone()).unwrap();
    let x = array![0.3, -1.0, 2.0];
    let expected = (-0.5 * x.dot(&precision.dot(&x))).exp() * (4.0 / TAU.powi(3)).sqrt();
    assert!((field.joint().density(x.view()) / expected - 1.0).abs() < 1e-12);
    assert_eq!(
        [field.neighbours(0), field.neighbours(1)],
        [vec![1], vec![0, 2]]
    );
    let given = field
        .conditional(0, array![f64::NAN, -1.0, f64::NAN].view())
        .unwrap();
    assert!((given.density(-0.5) - 1.0 / PI.sqrt()).abs() < 1e-12);
    let alone = Gaussian::new(0.0, 0.5f64.sqrt(), 0.0).unwrap();
    assert!(
        (field.coupled(0.0).unwrap().log_density(x.view())
            - x.mapv(|x| alone.log_density(x)).sum())
        .abs()
            < 1e-12
    );
    for bad in [
        array![[1.0, 2.0], [2.0, 1.0]],
        array![[1.0, 0.5], [0.0, 1.0]],
        array![[1.0, 0.0], [0.0, f64::NAN]],
    ] {
        assert_eq!(
            PairwiseField::new(array![0.0, 0.0], bad),
            Err(Error::NotPositiveDefinite)
        );
    }
}
