//! What the figures need of a trained model, small enough to cache.

use anyhow::{Result, bail};
use ip_core::{Gaussians, Memory, Query, Targets};
use ip_eval::Outcomes;
use ip_nn::{encode_all, quietly};
use ip_prob::{Classifier, Inputs, LogProbabilities};
use ndarray::{ArrayView2, s};
use serde::{Deserialize, Serialize};

use crate::reproduce::lab::{Data, Lab};
use crate::reproduce::section::Cell;

/// What is trained. An auto-encoder is then scored with labels on its memory.
#[derive(Serialize)]
pub enum Trained {
    Cipnn(cipnn::Config),
    Cipae(cipae::Config),
    Vae(cipae::Config),
}

#[derive(Serialize, Deserialize)]
pub struct LatentRun {
    pub accuracy: f64,
    pub training_accuracy: f64,
    /// Of the remembered Gaussians, each of which sees itself, as a row does while it is trained on.
    pub remembered_accuracy: f64,
    /// The median variance of the test rows' Gaussians.
    pub variance: f32,
    /// The first and the last latent mean of each test row.
    pub test_points: Vec<[f32; 2]>,
    latent: usize,
    means: Vec<f32>,
    log_vars: Vec<f32>,
    log_weights: Vec<f32>,
    ids: Vec<u32>,
}

pub fn runs(lab: &Lab, data: &Data, models: &[(Trained, u64)]) -> Result<Vec<Vec<LatentRun>>> {
    lab.runs(data, "latent", models, |model, seed| model.run(data, seed))
}

/// As [`runs`], without those that diverge.
pub fn surviving_runs(
    lab: &Lab,
    data: &Data,
    models: &[(Trained, u64)],
) -> Result<Vec<Vec<LatentRun>>> {
    let runs = lab.runs(data, "latent", models, |model, seed| {
        match model.run(data, seed) {
            Err(error) if matches!(error.downcast_ref(), Some(ip_nn::Error::Diverged { .. })) => {
                Ok(None)
            }
            run => run.map(Some),
        }
    })?;
    Ok(runs
        .into_iter()
        .map(|runs| runs.into_iter().flatten().collect())
        .collect())
}

pub fn accuracy(runs: &[LatentRun]) -> Cell {
    Cell::measured(runs, |run| run.accuracy)
}

impl Trained {
    fn run(&self, data: &Data, seed: u64) -> Result<LatentRun> {
        let model = self.fit(data, seed)?;
        LatentRun::new(&model, data, [data.train.inputs(), data.test.inputs()])
    }

    fn fit(&self, data: &Data, seed: u64) -> Result<cipnn::Model> {
        let images = data.train.inputs();
        let [labels, _] = data.labels();
        let mut config = match self {
            Self::Cipnn(config) => {
                let mut config = config.clone();
                config.schedule.seed = seed;
                return Ok(config.fit(images, labels.clone(), &mut quietly)?);
            }
            Self::Cipae(config) | Self::Vae(config) => config.clone(),
        };
        config.schedule.seed = seed;
        let (encoder, memory) = match self {
            Self::Vae(_) => config
                .fit_vae(&images, &mut quietly)
                .map(|vae| (vae.encoder, vae.memory))?,
            _ => config
                .fit(&images, &mut quietly)
                .map(|model| (model.encoder, model.decoder.into_memory()))?,
        };
        Ok(
            cipnn::Model::new(encoder, cipae::labelled(memory, labels)?, Vec::new())?
                .with_draws(config.prediction_draws, seed)?,
        )
    }
}

impl LatentRun {
    /// `train` and `test` are the halves of `data` as the model takes them.
    pub fn new(model: &cipnn::Model, data: &Data, [train, test]: [&dyn Inputs; 2]) -> Result<Self> {
        let score = |inputs, truth| {
            anyhow::Ok(Outcomes::new(&model.log_probabilities(inputs)?, truth)?.accuracy())
        };
        let memory = model.memory();
        let encoded = encode_all(model.encoder(), test)?;
        let latent = memory.dimensions();
        let [labels, truth] = data.labels();
        let mut log_vars = Vec::from_iter(encoded.slice(s![.., latent..]).iter().copied());
        log_vars.sort_by(f32::total_cmp);
        let Targets::Hard(own) = memory.targets() else {
            bail!("no labels")
        };
        let seeds = Vec::from_iter(0..memory.rows() as u64);
        let remembered = memory
            .posterior(&Query::sampled(memory.gaussians(), model.draws().0, &seeds))?
            .values
            .mapv(f64::from);
        let remembered = LogProbabilities::from_scores(remembered)?;
        Ok(Self {
            remembered_accuracy: Outcomes::new(&remembered, own)?.accuracy(),
            accuracy: score(test, truth)?,
            training_accuracy: score(train, labels)?,
            variance: log_vars[log_vars.len() / 2].exp(),
            test_points: encoded
                .outer_iter()
                .map(|row| [row[0], row[latent - 1]])
                .collect(),
            latent,
            means: memory.gaussians().means().iter().copied().collect(),
            log_vars: memory.gaussians().log_vars().iter().copied().collect(),
            log_weights: memory.log_weights().into(),
            ids: memory.ids().into(),
        })
    }

    /// The model's memory, with labels as its targets.
    pub fn memory(&self, data: &Data) -> Result<Memory> {
        let table = |values| ArrayView2::from_shape((self.ids.len(), self.latent), values);
        let [labels, _] = data.labels();
        let rows = Vec::from_iter(self.ids.iter().map(|&row| row as usize));
        let gaussians = Gaussians::new(table(&self.means)?, table(&self.log_vars)?)?;
        let memory = Memory::new(gaussians, labels.select(&rows))?;
        Ok(memory
            .with_ids(self.ids.clone())?
            .with_log_weights(self.log_weights.clone())?)
    }

    /// The same memory with the training images as its targets.
    pub fn decoder(&self, data: &Data) -> Result<cipae::Decoder> {
        Ok(cipae::Decoder::new(
            self.memory(data)?,
            data.train.inputs(),
        )?)
    }
}
