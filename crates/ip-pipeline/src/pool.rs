//! How several members' predictions become one.

use coupled::Pooling;
use ip_prob::{Labels, LogProbabilities, Predictions};
use ndarray::{Array1, aview1};

use crate::error::Error;
use crate::novelty::NoveltyScale;
use crate::tensors::{RestoreError, Tensors};

/// The share of a class that has no rows. It is too small to matter, and has a logarithm.
pub(crate) const LEAST_PRIOR: f64 = 1e-300;

/// What held-out rows decided about the members.
#[derive(Debug, Clone, PartialEq)]
pub struct Pool {
    /// The coupled product of their probabilities.
    pub pooling: Pooling,
    /// The class frequencies, which every member's probabilities include.
    pub prior: Vec<f64>,
    /// The scale of each member's novelty.
    pub novelty_scales: Vec<NoveltyScale>,
}

pub(crate) fn class_frequencies(labels: &Labels) -> Vec<f64> {
    let total = labels.total_weight();
    let share = |weight: f64| (weight / total).max(LEAST_PRIOR);
    labels.class_weights().into_iter().map(share).collect()
}

pub(crate) fn probabilities_of(each: &[Predictions]) -> Vec<&LogProbabilities> {
    each.iter()
        .map(|member| &member.log_probabilities)
        .collect()
}

impl Pool {
    /// `each` has every member's predictions of rows that it had not learnt from.
    pub(crate) fn fit(
        each: &[Predictions],
        truth: &Labels,
        prior: Vec<f64>,
    ) -> Result<Self, Error> {
        Ok(Self {
            pooling: Pooling::fit(&probabilities_of(each), &prior, truth)?,
            prior,
            novelty_scales: each
                .iter()
                .map(|member| NoveltyScale::of(&member.novelty))
                .collect(),
        })
    }

    /// A row is as novel as the most surprised member finds it.
    pub(crate) fn combine(&self, each: &[Predictions]) -> Result<Predictions, Error> {
        let mut novelty = vec![f64::NEG_INFINITY; each[0].novelty.len()];
        for (member, scale) in each.iter().zip(&self.novelty_scales) {
            let mut scaled = member.novelty.clone();
            scale.apply(&mut scaled);
            for (most, scaled) in novelty.iter_mut().zip(scaled) {
                *most = most.max(scaled);
            }
        }
        let log_probabilities = match each {
            [only] => only.log_probabilities.clone(),
            _ => self.pooling.apply(&probabilities_of(each), &self.prior)?,
        };
        Ok(Predictions {
            log_probabilities,
            novelty,
        })
    }

    pub(crate) fn store(&self, tensors: &mut Tensors) {
        let Pooling {
            powers,
            weights,
            kappa,
            sharpness,
        } = &self.pooling;
        tensors.put("powers", aview1(powers));
        tensors.put("weights", aview1(weights));
        tensors.put("coupling", aview1(&[*kappa, *sharpness]));
        tensors.put("prior", aview1(&self.prior));
        NoveltyScale::store(&self.novelty_scales, tensors);
    }

    pub(crate) fn restore(tensors: &Tensors) -> Result<Self, RestoreError> {
        let list = |name: &str| tensors.get(name).map(|values: Array1<f64>| values.to_vec());
        let [kappa, sharpness] = list("coupling")?
            .try_into()
            .map_err(|_| "expected kappa and a power")?;
        Ok(Self {
            pooling: Pooling {
                powers: list("powers")?,
                weights: list("weights")?,
                kappa,
                sharpness,
            },
            prior: list("prior")?,
            novelty_scales: NoveltyScale::restore(tensors)?,
        })
    }
}
