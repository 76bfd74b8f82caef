//! The options that change single settings of a model.

use anyhow::Result;
use cipnn::Keep;
use clap::{Args, ValueEnum};
use coupled::Covariance;
use ip_nn::{Schedule, softmax};
use ip_pipeline::{AutoConfig, EncoderKind, Settings};
use ip_terminal::failure::Usage;

#[derive(Clone, Copy, ValueEnum)]
pub enum Kind {
    /// The coupled field and CIPNN, weighed on held-out rows
    Auto,
    /// An exact posterior over remembered training rows
    Cipnn,
    /// An auto-encoder whose decoder is that posterior
    Cipae,
    /// An exact count over discrete latent variables
    Ipnn,
    /// The coupled Markov field: quick, and good with few rows
    Coupled,
    /// CIPNN's network with a softmax on top
    Softmax,
}

/// A model takes the options that it uses. Any that are left do not apply to it.
#[derive(Args, Clone, serde::Serialize)]
pub struct Options {
    /// Passes over the training rows; turns early stopping off
    #[arg(long, value_name = "N", help_heading = "Training")]
    epochs: Option<usize>,

    /// Rows in a step
    #[arg(long, value_name = "ROWS", help_heading = "Training")]
    batch: Option<usize>,

    /// Adam's highest learning rate
    #[arg(long, value_name = "RATE", help_heading = "Training")]
    learning_rate: Option<f32>,

    /// What a step shrinks the weights by, over the learning rate
    #[arg(long, value_name = "D", help_heading = "Training")]
    weight_decay: Option<f32>,

    /// The share of the inputs that are set to 0
    #[arg(long, value_name = "SHARE", help_heading = "Training")]
    input_dropout: Option<f32>,

    /// The standard deviation of the noise added to each input
    #[arg(long, value_name = "SD", help_heading = "Training")]
    input_noise: Option<f32>,

    /// Widths of the hidden layers, such as 128,36
    #[arg(
        long,
        value_name = "WIDTHS",
        value_delimiter = ',',
        help_heading = "Training"
    )]
    hidden: Option<Vec<usize>>,

    /// Latent dimensions
    #[arg(long, value_name = "N", help_heading = "Posterior")]
    latent: Option<usize>,

    /// Recent rows remembered during training
    #[arg(long, value_name = "T", help_heading = "Posterior")]
    memory: Option<usize>,

    /// Training rows that the finished model keeps
    #[arg(long, value_name = "ROWS", help_heading = "Posterior")]
    keep: Option<usize>,

    /// The regulariser's factor, from 0 to 1: one value, or one a dimension
    #[arg(
        long,
        value_name = "G",
        value_delimiter = ',',
        help_heading = "Posterior"
    )]
    gamma: Option<Vec<f32>>,

    /// The regulariser's weight
    #[arg(long, value_name = "B", help_heading = "Posterior")]
    beta: Option<f32>,

    /// The weight of the loss that gives each class a latent axis, if there are enough
    #[arg(long, value_name = "W", help_heading = "Posterior")]
    anchor: Option<f32>,

    /// The least that a density, or an IPNN's count, is taken to be during training
    #[arg(long, value_name = "E", help_heading = "Posterior")]
    epsilon: Option<f64>,

    /// The number of values of each latent variable, such as 2,2,5
    #[arg(
        long,
        value_name = "SIZES",
        value_delimiter = ',',
        help_heading = "IPNN"
    )]
    split: Option<Vec<usize>>,

    /// Recent batches counted during training
    #[arg(long, value_name = "BATCHES", help_heading = "IPNN")]
    window: Option<usize>,

    /// The weight of the loss that makes the variables independent
    #[arg(long, value_name = "W", help_heading = "IPNN")]
    independence: Option<f32>,

    /// The classes' covariances [default: auto]
    #[arg(long, value_enum, ignore_case = true, help_heading = "Coupled field")]
    covariance: Option<CovarianceKind>,

    /// The coupling, 0 or below [default: chosen by cross-validation]
    #[arg(long, value_name = "K", help_heading = "Coupled field")]
    kappa: Option<f64>,

    /// The point of the Risk Profile to tune for: -0.67 robust, 0 accurate, 1 decisive [default: 0]
    #[arg(long, value_name = "R", help_heading = "Coupled field")]
    risk: Option<f64>,
}

#[derive(Clone, Copy, ValueEnum, serde::Serialize)]
enum CovarianceKind {
    Auto,
    Diagonal,
    Full,
}

fn take<T>(option: &mut Option<impl Into<T>>, setting: &mut T) {
    if let Some(value) = option.take() {
        *setting = value.into();
    }
}

impl Options {
    /// A recipe with these options applied. The defaults differ between tables and images.
    pub fn settings(
        mut self,
        kind: Kind,
        paper: bool,
        images: bool,
        encoder: EncoderKind,
    ) -> Result<Settings> {
        let auto = if images {
            AutoConfig::for_images()
        } else {
            AutoConfig::default()
        };
        let recipe = match kind {
            Kind::Auto => Settings::Auto(auto),
            Kind::Cipnn => Settings::Cipnn(if paper {
                cipnn::Config::paper()
            } else {
                auto.cipnn
            }),
            Kind::Cipae => Settings::Cipae(if paper {
                cipae::Config::paper()
            } else {
                Default::default()
            }),
            Kind::Ipnn => Settings::Ipnn(if paper {
                ipnn::Config::paper()
            } else {
                Default::default()
            }),
            Kind::Coupled if paper => Settings::Coupled(coupled::Config::paper()),
            Kind::Coupled => Settings::Coupled(Default::default()),
            Kind::Softmax if paper => Settings::Softmax(softmax::Config::paper()),
            Kind::Softmax if images => Settings::Softmax(softmax::Config::for_images()),
            Kind::Softmax => Settings::Softmax(Default::default()),
        };
        let mut settings = encoder.adapt(recipe, paper);
        if let Some((hidden, schedule)) = settings.network_mut() {
            self.take_network(hidden, schedule);
        }
        match &mut settings {
            Settings::Auto(AutoConfig { coupled, cipnn }) => {
                self.take_coupled(coupled);
                self.take_cipnn(cipnn);
            }
            Settings::Cipnn(config) => self.take_cipnn(config),
            Settings::Cipae(cipae::Config {
                latent,
                memory,
                keep,
                gamma,
                beta,
                ..
            }) => self.take_posterior(latent, memory, keep, gamma, beta),
            Settings::Ipnn(config) => self.take_ipnn(config),
            Settings::Coupled(config) => self.take_coupled(config),
            _ => {}
        }
        self.refuse_the_rest(settings.name())?;
        settings.check()?;
        Ok(settings)
    }

    fn take_network(&mut self, hidden: &mut Vec<usize>, schedule: &mut Schedule) {
        take(&mut self.hidden, hidden);
        take(&mut self.epochs, &mut schedule.epochs);
        take(&mut self.batch, &mut schedule.batch);
        take(&mut self.weight_decay, &mut schedule.weight_decay);
        take(&mut self.input_dropout, &mut schedule.input_dropout);
        take(&mut self.input_noise, &mut schedule.input_noise);
        take(&mut self.learning_rate, &mut schedule.learning_rate);
    }

    fn take_posterior(
        &mut self,
        latent: &mut usize,
        memory: &mut usize,
        keep: &mut Keep,
        gamma: &mut Vec<f32>,
        beta: &mut f32,
    ) {
        take(&mut self.latent, latent);
        take(&mut self.memory, memory);
        take(&mut self.keep.take().map(Keep::Rows), keep);
        take(&mut self.gamma, gamma);
        take(&mut self.beta, beta);
    }

    fn take_cipnn(
        &mut self,
        cipnn::Config {
            latent,
            memory,
            keep,
            gamma,
            beta,
            epsilon,
            anchor,
            ..
        }: &mut cipnn::Config,
    ) {
        self.take_posterior(latent, memory, keep, gamma, beta);
        take(&mut self.epsilon, epsilon);
        take(&mut self.anchor, anchor);
    }

    fn take_ipnn(&mut self, config: &mut ipnn::Config) {
        take(&mut self.split, &mut config.split);
        take(&mut self.window, &mut config.window);
        take(&mut self.independence, &mut config.independence);
        take(
            &mut self.epsilon.take().map(|epsilon| epsilon as f32),
            &mut config.epsilon,
        );
    }

    fn take_coupled(&mut self, config: &mut coupled::Config) {
        config.covariance = match self.covariance.take() {
            None => config.covariance,
            Some(CovarianceKind::Auto) => Covariance::Auto,
            Some(CovarianceKind::Diagonal) => Covariance::Diagonal,
            Some(CovarianceKind::Full) => Covariance::Full,
        };
        take(&mut self.kappa, &mut config.kappa);
        take(&mut self.risk, &mut config.risk);
    }

    fn refuse_the_rest(&self, model: &str) -> Result<()> {
        let given = serde_json::to_value(self)?;
        match given
            .as_object()
            .into_iter()
            .flatten()
            .find(|(_, value)| !value.is_null())
        {
            Some((name, _)) => Err(Usage(format!(
                "--{} does not apply to --model {model}",
                name.replace('_', "-")
            ))
            .into()),
            None => Ok(()),
        }
    }
}
