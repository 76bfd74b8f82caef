#![doc = include_str!("../README.md")]
//!
//! The sign is that paper's: kappa below 0 gives heavy tails, above 0 compact support, and 0 the
//! ordinary functions. Nelson's later work and the `nsc` package use `-kappa / (2 + kappa)` for
//! distributions.
//!
//! - [`algebra`] and [`information`]: the coupled functions, entropy and the generalised mean.
//! - [`Gaussian`], [`MultivariateGaussian`] and [`PairwiseField`]: densities and sampling.
//! - [`bayes`]: the coupled Bayes rule.
//! - [`Config`] and [`Model`]: the coupled Markov field as a classifier.

pub mod algebra;
pub mod bayes;
mod classifier;
mod contenders;
mod error;
mod field;
mod gaussian;
pub mod information;
mod linear;
mod maximise;
mod pooling;

pub use classifier::{
    Categorical, Config, Covariance, Energies, Model, Parameters, Parts, Rule, Spread, Statistics,
};
pub use error::Error;
pub use field::PairwiseField;
pub use gaussian::{Gaussian, MultivariateGaussian};
pub use pooling::Pooling;
