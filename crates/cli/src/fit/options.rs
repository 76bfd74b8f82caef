//! The options that change single settings of a model.

use clap::{Args, ValueEnum};
use coupled::Covariance;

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
    /// Boosted trees, whose scores are the latent space of a posterior
    Trees,
    /// A linear model of the words in the text columns, under a posterior
    Text,
    /// CIPNN's network with a softmax on top
    Softmax,
}

#[derive(Args)]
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

#[derive(Clone, Copy, ValueEnum)]
enum CovarianceKind {
    Auto,
    Diagonal,
    Full,
}

impl Kind {
    pub fn name(self) -> String {
        self.to_possible_value()
            .expect("no kind is hidden")
            .get_name()
            .into()
    }
}

impl CovarianceKind {
    fn for_library(self) -> Covariance {
        match self {
            Self::Auto => Covariance::Auto,
            Self::Diagonal => Covariance::Diagonal,
            Self::Full => Covariance::Full,
        }
    }
}

impl Options {
    pub fn for_library(&self) -> ip_pipeline::Options {
        ip_pipeline::Options {
            epochs: self.epochs,
            batch: self.batch,
            learning_rate: self.learning_rate,
            weight_decay: self.weight_decay,
            input_dropout: self.input_dropout,
            input_noise: self.input_noise,
            hidden: self.hidden.clone(),
            latent: self.latent,
            memory: self.memory,
            keep: self.keep,
            gamma: self.gamma.clone(),
            beta: self.beta,
            anchor: self.anchor,
            epsilon: self.epsilon,
            split: self.split.clone(),
            window: self.window,
            independence: self.independence,
            covariance: self.covariance.map(CovarianceKind::for_library),
            kappa: self.kappa,
            risk: self.risk,
        }
    }
}
