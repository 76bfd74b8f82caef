//! From class masses to log-probabilities: the epsilon clamp, the mean over draws, and back.

use ip_prob::simd::{LANES, Lanes, Simd, Vector};

use super::sweep::{ABSENT, Sweep};
use crate::clamp::log_clamp;

/// Keeps `ln(epsilon / G)` finite in single precision.
const HIGHEST_FLOOR: f64 = 1e30;

/// A class whose log-probability is above this holds most of the weight.
const DOMINANT: f32 = -0.25;

/// The epsilon of Eq. 21, on the scale of the log-densities.
#[derive(Debug, Clone, Copy)]
pub(super) struct Clamp {
    log_epsilon: f64,
}

impl Clamp {
    pub fn new(epsilon: f64, dimensions: usize) -> Self {
        Self {
            log_epsilon: log_clamp(epsilon, dimensions),
        }
    }

    /// `ln(epsilon / G)`: the least that `ln(H / G)` counts as.
    #[inline(always)]
    fn floor<S: Simd>(self, simd: S, sweep: &Sweep) -> Vector<S> {
        if self.log_epsilon == f64::NEG_INFINITY {
            return Vector::splat(simd, f32::NEG_INFINITY);
        }
        let floors = sweep
            .log_density
            .map(|density| (self.log_epsilon - density).min(HIGHEST_FLOOR) as f32);
        Vector::new(simd, Lanes(floors))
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
    pub(super) fn add<S: Simd>(&mut self, simd: S, present: &[usize], sweep: &Sweep, clamp: Clamp) {
        let floor = clamp.floor(simd, sweep);
        for &class in present {
            let log_posterior = Vector::new(simd, sweep.log_posterior[class]);
            self.add_at(class, clamped(log_posterior, floor));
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

    /// The logarithm of the mean at each of the places `present`, and minus infinity at the others.
    #[inline(always)]
    pub fn log_probabilities<S: Simd>(
        &self,
        simd: S,
        present: impl Iterator<Item = usize>,
        draws: usize,
    ) -> Vec<Lanes> {
        let mut values = vec![ABSENT; self.sums.len()];
        for place in present {
            let mean = Vector::new(simd, self.sums[place]) / draws as f32;
            values[place] = (mean.ln() + self.peaks[place]).lanes;
        }
        values
    }
}

/// The gradient with respect to each `ln H` of one draw, given the one with respect to the mean's
/// log-probabilities.
#[inline(always)]
pub(super) fn mass_gradient<S: Simd>(
    simd: S,
    present: &[usize],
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
    for &class in present {
        let upstream = upstream[class];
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
    let dominant = zero.filled(DOMINANT);
    let mut remainder = zero - held_back;
    for &class in present {
        let gradient = &mut gradient[class];
        let log_posterior = Vector::new(simd, sweep.log_posterior[class]);
        let both_paths = Vector::new(simd, *gradient) - log_posterior.exp() * through_total;
        remainder = remainder - log_posterior.if_above(dominant, zero, both_paths);
        *gradient = both_paths.lanes;
    }
    for &class in present {
        let gradient = &mut gradient[class];
        let log_posterior = sweep.log_posterior[class];
        *gradient = Vector::new(simd, log_posterior)
            .if_above(dominant, remainder, Vector::new(simd, *gradient))
            .lanes;
    }
    gradient
}
