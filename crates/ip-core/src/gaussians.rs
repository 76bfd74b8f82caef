use std::ops::RangeInclusive;

use ndarray::{Array2, ArrayView2, Axis};

use crate::error::Error;

/// Diagonal Gaussians: one a row, one column a latent dimension.
#[derive(Debug, Clone, Copy)]
pub struct Gaussians<'a> {
    pub(crate) means: ArrayView2<'a, f32>,
    pub(crate) log_vars: ArrayView2<'a, f32>,
}

impl<'a> Gaussians<'a> {
    /// Gaussians with these means and logarithms of variances.
    ///
    /// # Errors
    /// If the shapes differ, or there are no dimensions.
    pub fn new(means: ArrayView2<'a, f32>, log_vars: ArrayView2<'a, f32>) -> Result<Self, Error> {
        ip_prob::Error::check_count("rows of log-variances", means.nrows(), log_vars.nrows())?;
        ip_prob::Error::check_count("log-variances a row", means.ncols(), log_vars.ncols())?;
        ip_prob::InvalidSetting::check(
            means.ncols() > 0,
            "the number of dimensions",
            "at least 1",
            0,
        )?;
        Ok(Self { means, log_vars })
    }

    /// Reads an encoder's output: in each row, the means and then the log-variances.
    ///
    /// # Errors
    /// If the width is odd or 0.
    pub fn from_halves(encoded: ArrayView2<'a, f32>) -> Result<Self, Error> {
        let (means, log_vars) = encoded.split_at(Axis(1), encoded.ncols() / 2);
        Self::new(means, log_vars)
    }

    /// The means.
    pub fn means(&self) -> ArrayView2<'a, f32> {
        self.means
    }

    /// The logarithms of the variances.
    pub fn log_vars(&self) -> ArrayView2<'a, f32> {
        self.log_vars
    }
}

/// A gradient with respect to Gaussians, one a row.
#[derive(Debug, Clone, PartialEq)]
pub struct GaussianGradient {
    /// With respect to the means, or to the points of [`Query::at`](crate::Query::at).
    pub means: Array2<f32>,
    /// With respect to the log-variances.
    pub log_vars: Array2<f32>,
}

impl GaussianGradient {
    /// No gradient, for so many Gaussians.
    pub fn zeros(rows: usize, dimensions: usize) -> Self {
        Self {
            means: Array2::zeros((rows, dimensions)),
            log_vars: Array2::zeros((rows, dimensions)),
        }
    }
}

/// The first value outside `-limit..=limit`, with its row counted from 1.
pub(crate) fn first_beyond(values: ArrayView2<f32>, limit: f32) -> Option<(usize, f32)> {
    first_outside(values, -limit..=limit)
}

pub(crate) fn first_outside(
    values: ArrayView2<f32>,
    range: RangeInclusive<f32>,
) -> Option<(usize, f32)> {
    let (least, most) = range.into_inner();
    let within = |value: &f32| (least <= *value) & (*value <= most);
    // The scan that passes has no early exit, so that it vectorises.
    let row = values
        .outer_iter()
        .position(|row| !row.fold(true, |all, value| all & within(value)))?;
    values
        .row(row)
        .iter()
        .find(|value| !within(value))
        .map(|&value| (row + 1, value))
}

/// The values row after row, whatever their layout.
pub(crate) fn flatten(values: ArrayView2<f32>) -> Vec<f32> {
    let mut flat = Vec::with_capacity(values.len());
    for row in values.outer_iter() {
        match row.as_slice() {
            Some(row) => flat.extend_from_slice(row),
            None => flat.extend(row),
        }
    }
    flat
}
