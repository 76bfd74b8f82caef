//! The learners of a mean. Each has one model for each fold, and predicts their mean.

use ip_amounts::{Linear, NetworkConfig, Scale};
use ip_nn::{Observer, TableCoder, TableNetwork, encode_all};
use ip_prob::Labels;

use crate::batch::Batch;
use crate::error::Error;
use crate::members::table_parts::coded;
use crate::members::{text, trees};
use crate::task::Task;
use crate::training_set::{TrainingSet, without_bands};

#[derive(Debug, Clone)]
pub(super) struct Learner {
    pub models: Models,
    /// Between its scores and amounts.
    pub scale: Scale,
}

#[derive(Debug, Clone)]
pub(super) enum Models {
    Linear {
        mean: Linear,
        /// A model from a file has only their mean.
        by_fold: Vec<Linear>,
    },
    Trees(ip_trees::Model),
    Networks(TableCoder, Vec<TableNetwork>),
    /// Its model learns every row, as a linear one gains nothing from a mean of folds.
    Text {
        model: ip_text::Model,
        /// A model from a file has none.
        folds: Option<Box<ip_text::CrossValidation>>,
    },
}

/// What to train.
#[derive(Clone, Copy)]
pub(super) enum Method<'a> {
    Linear,
    Trees(&'a ip_trees::Config),
    Networks(&'a NetworkConfig),
    Text(&'a ip_text::Config),
}

impl Learner {
    /// Learns `amounts`, of which there is one for each row of the task's set. The task has folds.
    pub fn train(
        method: Method,
        scale: Scale,
        amounts: &[f64],
        task: &Task,
        observer: &mut Observer,
    ) -> Result<Self, Error> {
        let targets = amounts.iter().map(|&amount| scale.target(amount));
        let labels = task.set.labels.clone().with_amounts(targets.collect())?;
        let models = match method {
            Method::Linear => {
                let by_fold = Linear::fit(task.set.batch.columns(), &labels, task.folds);
                Models::Linear {
                    mean: Linear::mean(&by_fold),
                    by_fold,
                }
            }
            Method::Trees(config) => {
                let set = &TrainingSet {
                    labels: &without_bands(labels),
                    ..*task.set
                };
                Models::Trees(trees::grow(config, &Task { set, ..*task }, observer)?)
            }
            Method::Networks(config) => train_networks(config, &labels, task, observer)?,
            Method::Text(config) => {
                let targets = ip_text::Targets::Amounts {
                    values: labels.amounts().unwrap_or_default(),
                    weights: labels.weights(),
                };
                let folds = text::cross_validate(config, task, targets, observer)?;
                Models::Text {
                    model: config.fit(task.set.batch.texts(), targets, task.rows, folds.tuning)?,
                    folds: Some(Box::new(folds)),
                }
            }
        };
        Ok(Self { models, scale })
    }

    pub fn name(&self) -> String {
        let prefix = if self.scale.is_logarithmic() {
            "log "
        } else {
            ""
        };
        format!("{prefix}{}", self.models.kind())
    }

    /// Each row's amount, by one fold's model or else by all.
    pub fn predict(&self, batch: &Batch, fold: Option<usize>) -> Result<Vec<f64>, Error> {
        let scores = self.models.scores(batch, fold)?.into_iter();
        Ok(scores.map(|score| self.scale.amount(score)).collect())
    }

    /// The amounts of each fold's held-out rows in turn.
    pub fn predict_held_out(&self, task: &Task) -> Result<Vec<f64>, Error> {
        if let Models::Text {
            folds: Some(folds), ..
        } = &self.models
        {
            return Ok(folds
                .scores
                .iter()
                .map(|&it| self.scale.amount(it))
                .collect());
        }
        let mut amounts = Vec::new();
        for (index, fold) in task.folds.iter().enumerate() {
            amounts.extend(self.predict(&task.set.batch.select(&fold.held_out), Some(index))?);
        }
        Ok(amounts)
    }
}

fn train_networks(
    config: &NetworkConfig,
    labels: &Labels,
    task: &Task,
    observer: &mut Observer,
) -> Result<Models, Error> {
    let learnt = task.set.batch.select(task.rows);
    let coder = TableCoder::fit(learnt.columns(), config.table.pieces);
    let codes = coded(&coder, task.set.batch).held();
    let networks =
        task.train_on_folds(config.schedule.seed, observer, |fold, seed, observer| {
            let mut config = config.clone();
            config.schedule.seed = seed;
            Ok(config.fit(&coder, codes.vectors(), labels, fold, observer)?)
        })?;
    drop(codes);
    Ok(Models::Networks(coder, networks))
}

impl Models {
    pub fn kind(&self) -> &'static str {
        match self {
            Self::Linear { .. } => "linear",
            Self::Trees(_) => "trees",
            Self::Networks(..) => "networks",
            Self::Text { .. } => "text",
        }
    }

    fn scores(&self, batch: &Batch, fold: Option<usize>) -> Result<Vec<f64>, Error> {
        if batch.rows() == 0 {
            return Ok(Vec::new());
        }
        let columns = batch.columns();
        match self {
            Self::Linear { mean, by_fold } => {
                Ok(fold.map_or(mean, |fold| &by_fold[fold]).scores(columns)?)
            }
            Self::Trees(model) => {
                let scores = match fold {
                    Some(fold) => model.fold_scores(fold, columns)?,
                    None => model.scores(columns)?,
                };
                Ok(scores.into_iter().map(f64::from).collect())
            }
            Self::Text { model, folds } => {
                // Only the first fold's model is kept, and stands for any.
                let model = fold.and(folds.as_ref()).map_or(model, |it| &it.first_model);
                Ok(model.scores(batch.texts()).into_iter().collect())
            }
            Self::Networks(coder, networks) => {
                let networks = fold.map_or(&networks[..], |fold| &networks[fold..=fold]);
                let codes = coded(coder, batch).held();
                let mut means = vec![0.0; batch.rows()];
                for network in networks {
                    let encoded = encode_all(network, codes.vectors())?;
                    for (mean, &score) in means.iter_mut().zip(encoded.column(0)) {
                        *mean += f64::from(score) / networks.len() as f64;
                    }
                }
                Ok(means)
            }
        }
    }
}
