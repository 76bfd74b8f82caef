//! CIPAE as a member. It learns without the labels, and then classifies: the paper's Figure 2b.

use cipae::Config;
use ip_core::Memory;
use ip_nn::{Device, Keep, Network, Observer, Schedule, Stream, remember_rows};
use ip_prob::{
    Classifier, Inputs, InvalidSetting, LogProbabilities, Pixels, Predictions, Selection,
};
use ndarray::{Array2, Axis};

use super::posterior;
use crate::batch::Batch;
use crate::error::Error;
use crate::member::{Member, MemberConfig, Purpose, Shape, Trained, Vote};
use crate::options::{Options, take};
use crate::task::{Draft, Task};
use crate::tensors::{RestoreError, Tensors};

/// A fitted CIPAE.
#[derive(Debug)]
pub struct AutoEncoder {
    /// Its encoder and memory, with labels as targets.
    pub classifier: cipnn::Model,
    /// The image of each remembered row, unless it was fitted on a table.
    pub images: Option<Pixels>,
}

/// Standardised columns, squeezed between 0 and 1 so that they can be rebuilt as pixels are.
struct Squeezed<'a>(&'a dyn Inputs);

impl Inputs for Squeezed<'_> {
    fn row_count(&self) -> usize {
        self.0.row_count()
    }

    fn width(&self) -> usize {
        self.0.width()
    }

    fn read_row(&self, row: usize, out: &mut [f32]) {
        self.0.read_row(row, out);
        for value in out {
            *value = 0.5 + 0.5 * value.tanh();
        }
    }
}

impl MemberConfig for Config {
    fn kind(&self) -> &'static str {
        "cipae"
    }

    fn recipe(purpose: Purpose) -> Self {
        if purpose.paper {
            Self::paper()
        } else {
            Self::default()
        }
    }

    fn check(&self) -> Result<(), InvalidSetting> {
        Config::check(self)
    }

    fn take_options(&mut self, options: &mut Options) {
        options.take_keep(&mut self.keep);
        take(&mut options.latent, &mut self.latent);
        take(&mut options.memory, &mut self.memory);
        take(&mut options.gamma, &mut self.gamma);
        take(&mut options.beta, &mut self.beta);
    }

    fn network_mut(&mut self) -> Option<(&mut Vec<usize>, &mut Schedule)> {
        Some((&mut self.hidden, &mut self.schedule))
    }

    fn draws_mut(&mut self) -> Option<&mut usize> {
        Some(&mut self.prediction_draws)
    }

    fn needs_labels(&self) -> bool {
        false
    }

    fn holds_out_alone(&self) -> bool {
        self.keep != Keep::Window
    }

    /// Of several folds' encoders, the first is kept.
    fn train(&self, task: &Task, observer: &mut Observer) -> Result<Trained, Error> {
        let pixels = task.pixels()?;
        let Draft {
            model: draft,
            rows: draft_rows,
            held_out,
        } = task.train_first_draft(
            observer,
            |rows, observer| train_on_rows(self, task, pixels.as_ref(), rows, observer),
            |draft, fold| {
                let mut held_out =
                    draft.predict(task.set.batch.select(&fold.held_out).vectors())?;
                posterior::allow_for_held_out_rows(&mut held_out, task, fold);
                Ok(held_out)
            },
        )?;

        let trunk = draft.encoder().trunk.clone();
        let config = self.clone();
        let trained = Trained::new(held_out, move |set, rows| {
            let (memory, rows) = match config.keep {
                Keep::Rows(budget) if rows != draft_rows => {
                    let examples = set.select(rows);
                    let rng = &mut config.schedule.rng(Stream::Keep);
                    let targets = [&examples.labels.into()];
                    (
                        remember_rows(
                            draft.encoder(),
                            examples.batch.vectors(),
                            &targets,
                            budget,
                            rng,
                        )?,
                        rows,
                    )
                }
                _ => (draft.memory().clone(), &draft_rows[..]),
            };
            finish(&config, draft.encoder(), memory, rows, pixels.as_ref())
        });
        Ok(Trained { trunk, ..trained })
    }

    fn restore(&self, tensors: &Tensors, shape: &Shape) -> Result<Box<dyn Member>, RestoreError> {
        let classifier = posterior::restore(tensors, shape)?
            .with_draws(self.prediction_draws, self.schedule.seed)?;
        let mut images = None;
        if let Some(values) = shape.image_values {
            let stored: Array2<u8> = tensors.get("memory.images")?;
            ip_prob::Error::check_count("values in an image", values, stored.ncols())?;
            images = Some(Pixels(stored));
        }
        Ok(Box::new(AutoEncoder { classifier, images }))
    }
}

/// `pixels` are the images to rebuild. A table rebuilds its own columns.
fn train_on_rows(
    config: &Config,
    task: &Task,
    pixels: Option<&Pixels>,
    rows: &[usize],
    observer: &mut Observer,
) -> Result<cipnn::Model<Network>, Error> {
    let network = task.network(|width| config.new_encoder(width))?;
    let squeezed = Squeezed(task.set.batch.vectors());
    let training = task.set.select(rows);
    let examples = cipae::Examples {
        inputs: training.batch.vectors(),
        images: &Selection {
            inputs: pixels.map_or(&squeezed, |pixels| pixels),
            rows,
        },
        labels: Some(&training.labels),
    };
    let cipae::Model { encoder, decoder } = config.fit_encoder(network, examples, observer)?;
    let memory = cipae::labelled(decoder.into_memory(), &training.labels)?;
    Ok(cipnn::Model::new(encoder, memory, Vec::new())?)
}

/// The memory's identities are places among `rows`.
fn finish(
    config: &Config,
    network: &Network,
    mut memory: Memory,
    rows: &[usize],
    pixels: Option<&Pixels>,
) -> Result<Box<dyn Member>, Error> {
    memory.renumber(|place| rows[place as usize] as u32);
    let remembered = Vec::from_iter(memory.ids().iter().map(|&row| row as usize));
    let images = pixels.map(|pixels| Pixels(pixels.0.select(Axis(0), &remembered)));
    let classifier = cipnn::Model::new(network.top.clone(), memory, Vec::new())?
        .with_draws(config.prediction_draws, config.schedule.seed)?;
    Ok(Box::new(AutoEncoder { classifier, images }))
}

impl Member for AutoEncoder {
    fn predict(&self, batch: &Batch) -> Result<Predictions, Error> {
        Ok(self.classifier.predict(batch.vectors())?)
    }

    fn log_probabilities(&self, batch: &Batch) -> Result<LogProbabilities, Error> {
        Ok(self.classifier.log_probabilities(batch.vectors())?)
    }

    fn store(&self, tensors: &mut Tensors) {
        posterior::store(&self.classifier, tensors);
        if let Some(images) = &self.images {
            tensors.put("memory.images", images.0.view());
        }
    }

    fn votes(&self, row: &Batch) -> Result<Vec<Vec<Vote>>, Error> {
        posterior::votes_of_each(self.posteriors(), row)
    }

    fn latent_points(&self, batch: &Batch) -> Result<Option<(&'static str, Array2<f64>)>, Error> {
        posterior::latent_points(&self.classifier, batch).map(Some)
    }

    fn posteriors(&self) -> &[cipnn::Model] {
        std::slice::from_ref(&self.classifier)
    }

    fn renumber_rows(&mut self, new_number: &dyn Fn(u32) -> u32) {
        self.classifier.renumber_rows(new_number);
    }

    fn set_draws(&mut self, draws: usize) -> Result<(), InvalidSetting> {
        self.classifier.set_draws(draws)
    }

    fn move_to(&mut self, device: Device) -> Result<(), Error> {
        Ok(self.classifier.move_to(device)?)
    }
}
