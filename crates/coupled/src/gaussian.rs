//! The coupled Gaussian (Eqs. 4 and 11).

use std::f64::consts::PI;

use ip_prob::InvalidSetting;
use ndarray::{Array1, Array2, ArrayView1, ArrayView2};
use rand::{Rng, RngExt};
use rand_distr::{Distribution, Gamma, StandardNormal};

use crate::Error;
use crate::algebra::log_exp;
use crate::linear::{Whitening, product};

/// At a smaller size of kappa, the distribution is the normal one.
const SMALLEST_COUPLING: f64 = 1e-20;

/// From here on, the logarithm of the gamma function is taken from Stirling's series.
const STIRLING_FROM: f64 = 50.0;

/// The distribution at the origin with unit scale, in some number of dimensions.
#[derive(Debug, Clone, Copy, PartialEq)]
struct Standard {
    kappa: f64,
    log_normaliser: f64,
    /// The chi-squared variable that a normal draw is divided by. None for the normal itself.
    mixing: Option<Gamma<f64>>,
}

impl Standard {
    fn new(kappa: f64, dimensions: usize) -> Result<Self, InvalidSetting> {
        let half = dimensions as f64 / 2.0;
        let requirement = format_args!(
            "finite and above {} for a density in {dimensions} dimensions",
            -1.0 / half
        );
        InvalidSetting::check(
            kappa.is_finite() && kappa * half > -1.0,
            "kappa",
            requirement,
            kappa,
        )?;
        let mut standard = Self {
            kappa,
            log_normaliser: half * (PI * (2.0 + kappa)).ln(),
            mixing: None,
        };
        if kappa.abs() > SMALLEST_COUPLING {
            // The integral is a ratio of gamma functions at `shape + half` and `shape`.
            let power = 1.0 / kappa.abs();
            let shift = if kappa < 0.0 { -half } else { 1.0 };
            standard.log_normaliser -=
                half * (shift / power).ln_1p() + log_gamma_excess(power + shift, half);
            standard.mixing = Gamma::new(power + shift, 2.0).ok();
        }
        Ok(standard)
    }

    fn log_density(&self, squared_distance: f64) -> f64 {
        log_exp(-squared_distance / (2.0 + self.kappa), self.kappa) - self.log_normaliser
    }

    /// What turns a standard normal draw of this squared length into a draw from here.
    fn stretch<R: Rng + ?Sized>(&self, squared_length: f64, rng: &mut R) -> f64 {
        let Some(mixing) = self.mixing else {
            return 1.0;
        };
        let mut divisor = mixing.sample(rng);
        if self.kappa > 0.0 {
            divisor += squared_length;
        }
        ((2.0 + self.kappa) / (self.kappa.abs() * divisor)).sqrt()
    }
}

/// `ln(Gamma(x + step) / Gamma(x)) - step ln x`, which the gamma functions lose when `x` is large.
fn log_gamma_excess(x: f64, step: f64) -> f64 {
    if x < STIRLING_FROM {
        return libm::lgamma(x + step) - libm::lgamma(x) - step * x.ln();
    }
    let stirling = |x: f64| (1.0 / 12.0 - (1.0 / 360.0 - 1.0 / (1260.0 * x * x)) / (x * x)) / x;
    (x + step - 0.5) * (step / x).ln_1p() - step + stirling(x + step) - stirling(x)
}

/// Eq. 4: the density proportional to `exp_k(-(x - mean)^2 / ((2 + kappa) scale^2))`.
///
/// Below 0 it is Student's t with `-(2 + kappa) / kappa` degrees of freedom. Above 0 it is 0 beyond
/// `scale * sqrt((2 + kappa) / kappa)` from the mean. Sample it through [`Distribution`].
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Gaussian {
    mean: f64,
    scale: f64,
    standard: Standard,
}

impl Gaussian {
    /// The distribution with these parameters.
    ///
    /// # Errors
    /// Unless all are finite, the scale is above 0 and kappa is above -2.
    pub fn new(mean: f64, scale: f64, kappa: f64) -> Result<Self, Error> {
        InvalidSetting::check(mean.is_finite(), "mean", "finite", mean)?;
        InvalidSetting::check(
            scale > 0.0 && scale.is_finite(),
            "scale",
            "finite and above 0",
            scale,
        )?;
        Ok(Self {
            mean,
            scale,
            standard: Standard::new(kappa, 1)?,
        })
    }

    /// The natural logarithm of the density.
    pub fn log_density(&self, x: f64) -> f64 {
        let standardised = (x - self.mean) / self.scale;
        self.standard.log_density(standardised.powi(2)) - self.scale.ln()
    }

    /// The density.
    pub fn density(&self, x: f64) -> f64 {
        self.log_density(x).exp()
    }
}

impl Distribution<f64> for Gaussian {
    fn sample<R: Rng + ?Sized>(&self, rng: &mut R) -> f64 {
        let normal: f64 = rng.sample(StandardNormal);
        self.mean + self.scale * normal * self.standard.stretch(normal * normal, rng)
    }
}

/// Eq. 11: the density proportional to `exp_k(-Q / (2 + kappa))`, where Q is the squared distance
/// from the mean under a scale matrix. In d dimensions it exists only for kappa above `-2 / d`.
/// Sample it through [`Distribution`].
#[derive(Debug, Clone, PartialEq)]
pub struct MultivariateGaussian {
    mean: Array1<f64>,
    whitening: Whitening,
    /// Turns standard draws into ours.
    colouring: Array2<f64>,
    standard: Standard,
}

impl MultivariateGaussian {
    /// The distribution with this scale matrix, which at kappa = 0 is the covariance.
    ///
    /// # Errors
    /// If the matrix does not fit the mean or is not positive definite, or kappa is too low.
    pub fn new(mean: Array1<f64>, scale: ArrayView2<f64>, kappa: f64) -> Result<Self, Error> {
        InvalidSetting::check(
            mean.iter().all(|value| value.is_finite()),
            "mean",
            "finite",
            &mean,
        )?;
        let whitening = Whitening::checked(scale, mean.len())?;
        let standard = Standard::new(kappa, mean.len())?;
        Ok(Self {
            colouring: product(scale.reborrow(), whitening.matrix.view()),
            mean,
            whitening,
            standard,
        })
    }

    /// The mean, or centre.
    pub fn mean(&self) -> ArrayView1<'_, f64> {
        self.mean.view()
    }

    /// The natural logarithm of the density.
    ///
    /// # Panics
    /// If `x` has another length than the mean.
    pub fn log_density(&self, x: ArrayView1<f64>) -> f64 {
        assert_eq!(x.len(), self.mean.len(), "one value for each dimension");
        let whitened = (&x - &self.mean).dot(&self.whitening.matrix);
        self.standard.log_density(whitened.dot(&whitened)) - self.whitening.log_volume
    }

    /// The density.
    ///
    /// # Panics
    /// If `x` has another length than the mean.
    pub fn density(&self, x: ArrayView1<f64>) -> f64 {
        self.log_density(x).exp()
    }
}

impl Distribution<Array1<f64>> for MultivariateGaussian {
    fn sample<R: Rng + ?Sized>(&self, rng: &mut R) -> Array1<f64> {
        let normal: Array1<f64> =
            Array1::from_shape_simple_fn(self.mean.len(), || rng.sample(StandardNormal));
        let stretch = self.standard.stretch(normal.dot(&normal), rng);
        self.colouring.dot(&normal) * stretch + &self.mean
    }
}
