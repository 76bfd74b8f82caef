//! From class masses to log-probabilities: the epsilon clamp, the mean over draws, and back.

use std::f64::consts::{E, TAU};

use ip_prob::simd::{LANES, Lanes, Simd, Vector};

use super::sweep::Sweep;

/// The log-probability of a class with no row.
pub(super) const ABSENT: Lanes = Lanes([f32::NEG_INFINITY; LANES]);

/// The epsilon of Eq. 21, on the scale of the log-densities.
#[derive(Debug, Clone, Copy)]
pub(super) struct Clamp {
    log_epsilon: f64,
}

impl Clamp {
    pub fn new(epsilon: f64, dimensions: usize) -> Self {
        Self {
            log_epsilon: epsilon.ln() - 0.5 * dimensions as f64 * (TAU * E).ln(),
        }
    }

    /// `ln(epsilon / G)`: the least that `ln(H / G)` counts as.
    #[inline(always)]
    fn floor<S: Simd>(self, simd: S, sweep: &Sweep) -> Vector<S> {
        if self.log_epsilon == f64::NEG_INFINITY {
            return Vector::splat(simd, f32::NEG_INFINITY);
        }
        Vector::new(
            simd,
            Lanes(
                sweep
                    .log_density
                    .map(|density| (self.log_epsilon - density).min(1e30) as f32),
            ),
        )
    }
}

/// `ln(max(H, epsilon) / max(G, epsilon))`. A class with no visible row stays at minus infinity.
#[inline(always)]
fn clamped<S: Simd>(log_posterior: Vector<S>, floor: Vector<S>) -> Vector<S> {
    let absent = floor.filled(f32::NEG_INFINITY);
    log_posterior.if_above(
        absent,
        log_posterior.max(floor) - floor.max(floor.filled(0.0)),
        absent,
    )
}

/// Whether no lane sees a row of a class. Most of a thousand classes are missing from a short window.
#[inline(always)]
fn is_absent(log_posterior: &Lanes) -> bool {
    log_posterior
        .0
        .iter()
        .fold(true, |all, &log| all & (log == f32::NEG_INFINITY))
}

/// The running mean of each class's probability over draws, as `sum * exp(peak) / draws`.
#[derive(Debug)]
pub(crate) struct DrawMean {
    peaks: Vec<Lanes>,
    sums: Vec<Lanes>,
}

impl DrawMean {
    pub fn new(classes: usize) -> Self {
        Self {
            peaks: vec![Lanes([f32::MIN; LANES]); classes],
            sums: vec![Lanes::default(); classes],
        }
    }

    #[inline(always)]
    pub(super) fn add<S: Simd>(&mut self, simd: S, sweep: &Sweep, clamp: Clamp) {
        let floor = clamp.floor(simd, sweep);
        for (class, &log_posterior) in sweep.log_posterior.iter().enumerate() {
            if !is_absent(&log_posterior) {
                self.add_at(class, clamped(Vector::new(simd, log_posterior), floor));
            }
        }
    }

    #[inline(always)]
    pub fn add_at<S: Simd>(&mut self, place: usize, log_probability: Vector<S>) {
        let old = log_probability.filled(0.0) + self.peaks[place];
        let new = old.max(log_probability);
        self.sums[place] =
            ((old - new).exp() * self.sums[place] + (log_probability - new).exp()).lanes;
        self.peaks[place] = new.lanes;
    }

    #[inline(always)]
    pub fn log_probabilities<S: Simd>(&self, simd: S, draws: usize) -> Vec<Lanes> {
        let mut values = Vec::with_capacity(self.sums.len());
        for (&peak, &sum) in self.peaks.iter().zip(&self.sums) {
            values.push(
                match sum.0.iter().fold(0, |bits, sum| bits | sum.to_bits()) {
                    0 => ABSENT,
                    _ => ((Vector::new(simd, sum) / draws as f32).ln() + peak).lanes,
                },
            );
        }
        values
    }
}

/// The gradient with respect to each `ln H` of one draw, given the one with respect to the mean's
/// log-probabilities.
#[inline(always)]
pub(super) fn mass_gradient<S: Simd>(
    simd: S,
    sweep: &Sweep,
    clamp: Clamp,
    mean: &DrawMean,
    upstream: &[Lanes],
) -> Vec<Lanes> {
    let zero = Vector::splat(simd, 0.0);
    let floor = clamp.floor(simd, sweep);
    let mut gradient = vec![Lanes::default(); upstream.len()];
    let mut through_total = zero;
    let mut held_back = zero;
    let mut present = Vec::with_capacity(upstream.len());
    for (class, &upstream) in upstream.iter().enumerate() {
        if is_absent(&sweep.log_posterior[class]) {
            continue;
        }
        present.push(class);
        let log_posterior = Vector::new(simd, sweep.log_posterior[class]);
        let sum = Vector::new(simd, mean.sums[class]).max(zero.filled(1.0));
        let this_draw = (clamped(log_posterior, floor) - mean.peaks[class]).exp() / sum * upstream;
        let this_draw = zero.if_above(floor, this_draw, zero);
        through_total = through_total + this_draw;
        held_back = held_back + log_posterior.if_above(floor, zero, this_draw);
        gradient[class] = log_posterior.if_above(floor, this_draw, zero).lanes;
    }
    // For a class near probability 1 the two paths cancel. The gradients add up to minus what the
    // clamp held back, so that class takes what the others leave.
    let dominant = zero.filled(-0.25);
    let mut remainder = zero - held_back;
    for &class in &present {
        let gradient = &mut gradient[class];
        let log_posterior = sweep.log_posterior[class];
        let log_posterior = Vector::new(simd, log_posterior);
        let both_paths = Vector::new(simd, *gradient) - log_posterior.exp() * through_total;
        remainder = remainder - log_posterior.if_above(dominant, zero, both_paths);
        *gradient = both_paths.lanes;
    }
    for &class in &present {
        let gradient = &mut gradient[class];
        let log_posterior = sweep.log_posterior[class];
        *gradient = Vector::new(simd, log_posterior)
            .if_above(dominant, remainder, Vector::new(simd, *gradient))
            .lanes;
    }
    gradient
}
