use ndarray::{Array1, Array2, ArrayView1};

use crate::linear::Whitening;
use crate::{Error, Gaussian, MultivariateGaussian};

/// Eq. 10: a Gaussian Markov field, whose precision matrix gives the weight of each pair.
#[derive(Debug, Clone, PartialEq)]
pub struct PairwiseField {
    precision: Array2<f64>,
    joint: MultivariateGaussian,
}

impl PairwiseField {
    /// The field with this mean and precision.
    ///
    /// # Errors
    /// If the precision does not fit the mean, or is not symmetric and positive definite.
    pub fn new(mean: Array1<f64>, precision: Array2<f64>) -> Result<Self, Error> {
        let covariance = Whitening::checked(precision.view(), mean.len())?.inverse();
        Ok(Self {
            joint: MultivariateGaussian::new(mean, covariance.view(), 0.0)?,
            precision,
        })
    }

    /// The joint distribution, for densities and samples.
    pub fn joint(&self) -> &MultivariateGaussian {
        &self.joint
    }

    /// The variables that share a non-zero weight with this one.
    ///
    /// # Panics
    /// If there is no such variable.
    pub fn neighbours(&self, variable: usize) -> Vec<usize> {
        let weights = self.precision.row(variable);
        (0..weights.len())
            .filter(|&other| other != variable && weights[other] != 0.0)
            .collect()
    }

    /// One variable given the rest. Only its neighbours' entries of `values` are read.
    ///
    /// # Errors
    /// If there is not one value a variable, or a neighbour's is not finite.
    ///
    /// # Panics
    /// If there is no such variable.
    pub fn conditional(&self, variable: usize, values: ArrayView1<f64>) -> Result<Gaussian, Error> {
        let weights = self.precision.row(variable);
        let mean = self.joint.mean();
        ip_prob::Error::check_count("values", mean.len(), values.len())?;
        let pull: f64 = self
            .neighbours(variable)
            .into_iter()
            .map(|other| weights[other] * (values[other] - mean[other]))
            .sum();
        let precision = weights[variable];
        let scale = precision.sqrt().recip();
        Gaussian::new(mean[variable] - pull / precision, scale, 0.0)
    }

    /// Eq. 11: the pairs' weights dropped, and one coupling put in their place.
    ///
    /// # Errors
    /// If kappa is too low for a density.
    pub fn coupled(&self, kappa: f64) -> Result<MultivariateGaussian, Error> {
        let scale = Array2::from_diag(&self.precision.diag().recip());
        MultivariateGaussian::new(self.joint.mean().to_owned(), scale.view(), kappa)
    }
}
