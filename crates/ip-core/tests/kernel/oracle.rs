//! The equations as written, in double precision, and random problems to put to them.

use std::f64::consts::{E, PI, TAU};
use std::sync::Arc;

use ip_core::{Gaussians, Memory, Query, Targets};
use ip_prob::simd::Arch;
use ip_prob::{Labels, SoftLabels, log_sum_exp};
use ndarray::{Array1, Array2, ArrayView1, Axis};
use rand::{Rng, RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

/// Every instruction set that this processor can run.
pub fn architectures() -> Vec<Arch> {
    let mut all = vec![Arch::Scalar, Arch::new()];
    #[cfg(target_arch = "x86_64")]
    if let Arch::V4(widest) = Arch::new() {
        all.push(Arch::V3(*widest));
    }
    all
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Kind {
    Hard,
    Soft,
    Wide,
}

/// Every number is exact in single precision.
#[derive(Debug, Clone)]
pub struct Problem {
    pub kind: Kind,
    /// The rows' means and log-variances, then the queries'.
    pub parameters: [Array2<f64>; 4],
    pub targets: Array2<f64>,
    pub log_weights: Vec<f32>,
    pub ids: Vec<u32>,
    pub hidden: Option<Vec<u32>>,
    pub seeds: Vec<u64>,
    pub draws: usize,
    pub epsilon: f64,
    pub kappa: f64,
}

pub fn uniform(rng: &mut impl Rng, shape: (usize, usize), reach: f32) -> Array2<f64> {
    Array2::from_shape_simple_fn(shape, || rng.random_range(-reach..reach).into())
}

pub fn single(values: &Array2<f64>) -> Array2<f32> {
    values.mapv(|value| value as f32)
}

impl Problem {
    pub fn random(seed: u64, kind: Kind, rows: usize, queries: usize, dimensions: usize) -> Self {
        let rng = &mut Xoshiro256PlusPlus::seed_from_u64(seed);
        // Scaled so that many rows compete at any number of dimensions.
        let reach = (3.0 / dimensions as f32).sqrt();
        let parameters = [(rows, 2.0), (rows, 0.5), (queries, 2.0), (queries, 0.5)]
            .map(|(count, scale)| uniform(rng, (count, dimensions), scale * reach));
        let targets = match kind {
            // Mostly zeros, which the kernel passes over.
            Kind::Wide => uniform(rng, (rows, 70), 1.0)
                .mapv(|value| if value.abs() < 0.7 { 0.0 } else { value }),
            Kind::Hard | Kind::Soft => {
                let mut targets = Array2::zeros((rows, 3));
                let parts = if kind == Kind::Hard { 1 } else { 4 };
                for (row, _) in (0..rows).flat_map(|row| (0..parts).map(move |part| (row, part))) {
                    targets[[row, rng.random_range(0..3)]] += 1.0 / f64::from(parts);
                }
                targets
            }
        };
        Self {
            kind,
            parameters,
            targets,
            log_weights: (0..rows).map(|_| rng.random_range(-1.0..1.0)).collect(),
            ids: (0..rows).map(|_| rng.random_range(0..8)).collect(),
            hidden: rng
                .random_bool(0.5)
                .then(|| (0..queries).map(|_| rng.random_range(0..8)).collect()),
            seeds: (0..queries).map(|_| rng.random()).collect(),
            draws: rng.random_range(0..4),
            epsilon: 0.0,
            kappa: 0.0,
        }
    }

    pub fn memory(&self) -> Arc<Memory> {
        let means = single(&self.parameters[0]);
        let log_vars = single(&self.parameters[1]);
        let memory = Memory::new(
            Gaussians::new(means.view(), log_vars.view()).unwrap(),
            targets(self.kind, &self.targets),
        );
        let memory = memory.unwrap().with_ids(self.ids.clone()).unwrap();
        let memory = memory.with_kappa(self.kappa).unwrap();
        Arc::new(memory.with_log_weights(self.log_weights.clone()).unwrap())
    }

    pub fn ask<T>(&self, arch: Arch, with: impl FnOnce(&Query) -> T) -> T {
        let means = single(&self.parameters[2]);
        let log_vars = single(&self.parameters[3]);
        let gaussians = Gaussians::new(means.view(), log_vars.view()).unwrap();
        let query = Query::sampled(gaussians, self.draws, &self.seeds).with_arch(arch);
        with(&self.hidden.as_ref().map_or(query, |ids| query.hiding(ids)))
    }

    pub fn log_weights_at(&self, point: ArrayView1<f64>, hidden: Option<u32>) -> Array1<f64> {
        let [means, log_vars, ..] = &self.parameters;
        let distances = ((means - &point).pow2() / log_vars.exp()).sum_axis(Axis(1));
        let standard = distances.mapv(|distance| log_kernel(distance, self.kappa, point.len()));
        let mut log_weights = standard - log_vars.sum_axis(Axis(1)) * 0.5;
        for (row, log_weight) in log_weights.iter_mut().enumerate() {
            *log_weight += if hidden == Some(self.ids[row]) {
                f64::NEG_INFINITY
            } else {
                self.log_weights[row].into()
            };
        }
        log_weights
    }

    /// The values and log-densities that the kernel should give.
    pub fn expected(&self) -> (Array2<f64>, Vec<f64>) {
        let [_, _, means, log_vars] = &self.parameters;
        let log_epsilon = self.epsilon.ln() - means.ncols() as f64 * (TAU * E).sqrt().ln();
        let mut values = Array2::zeros((means.nrows(), self.targets.ncols()));
        let mut densities = Vec::new();
        for (query, mut values) in values.outer_iter_mut().enumerate() {
            let mut noise = Query::noise(self.seeds[query])
                .map(|x| if self.draws > 0 { f64::from(x) } else { 0.0 });
            let draws = self.draws.max(1);
            let mut density = 0.0;
            let mut by_draw = Array2::zeros((draws, values.len()));
            for mut one in by_draw.outer_iter_mut() {
                let point = &means.row(query)
                    + log_vars
                        .row(query)
                        .mapv(|v| (v / 2.0).exp() * noise.next().unwrap());
                let log_weights =
                    self.log_weights_at(point.view(), self.hidden.as_ref().map(|ids| ids[query]));
                let log_g = log_sum_exp(log_weights.iter().copied());
                density += log_g / draws as f64;
                for (value, column) in one.iter_mut().zip(self.targets.columns()) {
                    let terms = log_weights
                        .iter()
                        .zip(column)
                        .filter(|(w, _)| w.is_finite());
                    *value = match (
                        self.kind,
                        log_sum_exp(terms.clone().map(|(w, y)| w + y.abs().ln())),
                    ) {
                        (Kind::Wide, _) => terms.map(|(w, y)| (w - log_g).exp() * y).sum(),
                        (_, f64::NEG_INFINITY) => f64::NEG_INFINITY,
                        (_, log_h) => log_h.max(log_epsilon) - log_g.max(log_epsilon),
                    };
                }
            }
            values.assign(&by_draw.map_axis(Axis(0), |column| match self.kind {
                Kind::Wide => column.sum() / draws as f64,
                _ => log_sum_exp(column.iter().copied()) - (draws as f64).ln(),
            }));
            densities.push(density);
        }
        (values, densities)
    }
}

/// The log-density at a squared distance: the normal one, or Student's t with its usual parameters.
fn log_kernel(distance: f64, kappa: f64, dimensions: usize) -> f64 {
    let half = dimensions as f64 / 2.0;
    if kappa == 0.0 {
        return -0.5 * distance - half * TAU.ln();
    }
    let freedom = -2.0 / kappa - dimensions as f64;
    let squared_scale = -(2.0 + kappa) / kappa / freedom;
    let power = freedom / 2.0 + half;
    let gamma_ratio = libm::lgamma(power) - libm::lgamma(freedom / 2.0);
    let log_peak = gamma_ratio - half * (freedom * PI * squared_scale).ln();
    log_peak - power * (distance / (freedom * squared_scale)).ln_1p()
}

pub fn targets(kind: Kind, table: &Array2<f64>) -> Targets {
    match kind {
        Kind::Hard => {
            let classes = table
                .outer_iter()
                .map(|row| row.iter().position(|&y| y == 1.0).unwrap() as u32);
            Labels::new(classes.collect(), table.ncols())
                .unwrap()
                .into()
        }
        Kind::Soft => SoftLabels::new(single(table)).unwrap().into(),
        Kind::Wide => Targets::wide(single(table).view()).unwrap(),
    }
}

#[track_caller]
pub fn assert_close(
    found: impl Into<f64>,
    expected: f64,
    tolerance: f64,
    context: impl std::fmt::Debug,
) {
    let found = found.into();
    assert!(
        found == expected || (found - expected).abs() <= tolerance,
        "{context:?}: {found} is not {expected}"
    );
}
