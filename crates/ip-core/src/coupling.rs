//! The coupled Gaussian as a row's kernel: its kappa, and the constants that follow from it.

use std::f64::consts::{LN_2, PI, TAU};

use ip_prob::InvalidSetting;

/// Nearer to 0 than this, the normaliser would be lost to rounding.
const LIGHTEST_KAPPA: f64 = -1e-6;

/// Checks that the coupled Gaussian of `kappa` is a density with no zeros in so many dimensions.
///
/// # Errors
/// Unless `kappa` is 0, or at most -0.000001 and above `-2 / dimensions`.
pub fn check_kappa(kappa: f64, dimensions: usize) -> Result<(), InvalidSetting> {
    let heaviest = -2.0 / dimensions as f64;
    let is_heavy_tailed = heaviest < kappa && kappa <= LIGHTEST_KAPPA;
    let requirement = format_args!(
        "0, or at most {LIGHTEST_KAPPA} and above {heaviest} in {dimensions} latent dimensions"
    );
    InvalidSetting::check(kappa == 0.0 || is_heavy_tailed, "kappa", requirement, kappa)
}

/// The logarithm of the integral of a kernel with unit variances and a peak of 1.
pub(crate) fn log_normaliser(kappa: f64, dimensions: usize) -> f64 {
    let half = 0.5 * dimensions as f64;
    if kappa == 0.0 {
        return half * TAU.ln();
    }
    let exponent = -1.0 / kappa;
    let log_gamma_ratio = libm::lgamma(exponent - half) - libm::lgamma(exponent);
    half * (PI * (2.0 * exponent - 1.0)).ln() + log_gamma_ratio
}

/// A kernel `(1 + rate * distance)^-exponent`, where the distance is the number of bits that the
/// Gaussian would lose.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Coupling {
    pub exponent: f64,
    pub rate: f64,
}

impl Coupling {
    /// None for the Gaussian.
    pub fn of(kappa: f64) -> Option<Self> {
        (kappa != 0.0).then(|| Self {
            exponent: -1.0 / kappa,
            rate: -2.0 * LN_2 * kappa / (2.0 + kappa),
        })
    }

    /// The bits of weight that this kernel loses at `distance`.
    pub fn lost_bits(self, distance: f64) -> f64 {
        self.exponent * (self.rate * distance).ln_1p() / LN_2
    }

    /// The slope of [`Self::lost_bits`], which scales the Gaussian's gradient.
    pub fn damping(self, distance: f64) -> f64 {
        self.exponent * self.rate / LN_2 / (1.0 + self.rate * distance)
    }
}
