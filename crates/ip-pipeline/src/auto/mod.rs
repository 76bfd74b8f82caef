//! `auto`: the coupled field and a few CIPNNs, pooled as held-out rows advise.

mod fit;

use coupled::Pooling;
use ip_prob::{Classifier, InvalidSetting, LogProbabilities, Predictions, log_sum_exp};
use ndarray::Array2;
use serde::{Deserialize, Serialize};

pub(crate) use fit::fit;

use crate::Error;
use crate::schema::Views;

/// The settings of the two models. The default suits tables.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct AutoConfig {
    /// The coupled field's.
    pub coupled: coupled::Config,
    /// Each CIPNN's. Its seed is that of every random choice.
    pub cipnn: cipnn::Config,
}

impl Default for AutoConfig {
    fn default() -> Self {
        Self {
            coupled: coupled::Config::default(),
            cipnn: cipnn::Config::for_tables(),
        }
    }
}

impl AutoConfig {
    /// The settings for images.
    pub fn for_images() -> Self {
        Self {
            coupled: coupled::Config {
                covariance: coupled::Covariance::Diagonal,
                ..Default::default()
            },
            cipnn: cipnn::Config::for_images(),
        }
    }

    pub(crate) fn check(&self) -> Result<(), InvalidSetting> {
        self.coupled.check()?;
        InvalidSetting::check(
            self.coupled.priors,
            "the field's priors",
            "the classes' frequencies",
            "equal",
        )?;
        self.cipnn.check()
    }
}

/// A fitted `auto` model.
#[derive(Debug)]
pub struct Auto {
    /// The coupled field.
    pub field: coupled::Model,
    /// The CIPNNs, whose probabilities are averaged. There are none if the rows were too few.
    pub networks: Vec<cipnn::Model>,
    /// How the two are combined.
    pub weighing: Weighing,
}

/// What held-out rows decided.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Weighing {
    /// The pooling of the field, first, with the CIPNNs.
    pub pooling: Pooling,
    /// The scale of the field's novelty, then of each CIPNN's.
    pub novelty_scales: Vec<NoveltyScale>,
}

/// Where one model's novelty lay on held-out rows.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct NoveltyScale {
    /// The median, which becomes 0.
    pub usual: f64,
    /// The distance from there to the 95th percentile, which becomes 1.
    pub unit: f64,
}

impl NoveltyScale {
    fn of(novelty: &[f64]) -> Self {
        let mut sorted = novelty.to_vec();
        sorted.sort_by(f64::total_cmp);
        let at = |twentieths: usize| {
            sorted
                .get(sorted.len() * twentieths / 20)
                .copied()
                .unwrap_or(0.0)
        };
        Self {
            usual: at(10),
            unit: (at(19) - at(10)).max(1e-3),
        }
    }

    fn apply(self, novelty: f64) -> f64 {
        (novelty - self.usual) / self.unit
    }
}

impl Auto {
    /// Each class's share of the training rows. One without rows gets a share too small to matter.
    fn prior(&self) -> Vec<f64> {
        self.field
            .parts()
            .log_priors
            .iter()
            .map(|log| log.exp().max(1e-300))
            .collect()
    }

    /// The CIPNNs' mean probabilities, and their mean scaled novelty.
    fn ask_networks(&self, views: &Views) -> Result<Option<Predictions>, Error> {
        let each = self
            .networks
            .iter()
            .map(|network| network.predict(&*views.for_network))
            .collect::<Result<Vec<_>, _>>()?;
        let Some(first) = each.first() else {
            return Ok(None);
        };
        let logs = Vec::from_iter(each.iter().map(|one| one.log_probabilities.view()));
        let sums = Array2::from_shape_fn(logs[0].dim(), |place| {
            log_sum_exp(logs.iter().map(|logs| logs[place]))
        });
        let scaled = |row: usize| {
            each.iter()
                .zip(&self.weighing.novelty_scales[1..])
                .map(move |(one, scale)| scale.apply(one.novelty[row]))
        };
        let novelty = (0..first.novelty.len())
            .map(|row| scaled(row).sum::<f64>() / each.len() as f64)
            .collect();
        Ok(Some(Predictions {
            log_probabilities: LogProbabilities::from_scores(sums)?,
            novelty,
        }))
    }

    pub(crate) fn predict(&self, views: &Views) -> Result<Predictions, Error> {
        let field = self.field.predict(&*views.for_field)?;
        self.weighing
            .combine(&field, self.ask_networks(views)?.as_ref(), &self.prior())
    }
}

impl Weighing {
    /// A row is as novel as the more surprised of the two finds it. The networks' novelty is
    /// already scaled.
    fn combine(
        &self,
        field: &Predictions,
        networks: Option<&Predictions>,
        prior: &[f64],
    ) -> Result<Predictions, Error> {
        let scaled = field
            .novelty
            .iter()
            .map(|&novelty| self.novelty_scales[0].apply(novelty));
        let Some(networks) = networks else {
            return Ok(Predictions {
                novelty: scaled.collect(),
                ..field.clone()
            });
        };
        let models = [&field.log_probabilities, &networks.log_probabilities];
        Ok(Predictions {
            log_probabilities: self.pooling.apply(models, prior)?,
            novelty: scaled
                .zip(&networks.novelty)
                .map(|(field, &networks)| field.max(networks))
                .collect(),
        })
    }
}
