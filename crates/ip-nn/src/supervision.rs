use ip_core::Targets;
use ip_prob::{InvalidSetting, Labels, SoftLabels};

use crate::error::Error;

/// A further label of each row, explained by some of the latent dimensions alone.
#[derive(Debug, Clone, PartialEq)]
pub struct Degree {
    /// Hard or soft labels, one a training row.
    pub labels: Targets,
    /// The latent dimensions, or discrete variables, that must explain them, counted from 0.
    pub dimensions: Vec<usize>,
    /// The weight of these labels' cross-entropy in the loss.
    pub weight: f32,
}

/// What a classifier learns from: a main label over all latent dimensions, and any further degrees.
#[derive(Debug, Clone, PartialEq)]
pub struct Supervision {
    /// Hard or soft labels, one a training row. Any weights should have a mean of 1.
    pub labels: Targets,
    /// Multi-degree labels.
    pub degrees: Vec<Degree>,
}

impl Supervision {
    /// The main labels, then each degree's.
    pub fn all_labels(&self) -> impl Iterator<Item = &Targets> {
        [&self.labels]
            .into_iter()
            .chain(self.degrees.iter().map(|degree| &degree.labels))
    }

    /// Checks that the labels fit each other and a latent space of so many dimensions.
    ///
    /// # Errors
    /// If they do not, or are wide targets.
    pub fn check(&self, latent: usize) -> Result<(), Error> {
        for labels in self.all_labels() {
            ip_prob::Error::check_count("labels in a degree", self.labels.rows(), labels.rows())?;
            InvalidSetting::check(
                !matches!(labels, Targets::Wide(_)),
                "labels",
                "hard or soft",
                "wide",
            )?;
        }
        for Degree {
            dimensions, weight, ..
        } in &self.degrees
        {
            check_dimensions(dimensions, latent)?;
            InvalidSetting::check_amount("a degree's weight", *weight)?;
        }
        Ok(())
    }
}

/// Where the means and log-variances of some dimensions lie in an encoder's output.
pub fn columns_of(dimensions: &[usize], latent: usize) -> Vec<usize> {
    dimensions
        .iter()
        .copied()
        .chain(dimensions.iter().map(|dimension| latent + dimension))
        .collect()
}

/// Checks a choice of latent dimensions.
///
/// # Errors
/// If there are none, one is repeated, or one is not below `latent`.
pub fn check_dimensions(dimensions: &[usize], latent: usize) -> Result<(), InvalidSetting> {
    let distinct: std::collections::BTreeSet<_> = dimensions.iter().collect();
    let valid =
        distinct.len() == dimensions.len() && distinct.last().is_some_and(|&&last| last < latent);
    let requirement = format_args!("one or more distinct numbers below {latent}");
    InvalidSetting::check(
        valid,
        "the chosen dimensions",
        requirement,
        format_args!("{dimensions:?}"),
    )
}

/// Any weights are [normalised](Labels::normalised).
impl From<Labels> for Supervision {
    fn from(labels: Labels) -> Self {
        Self {
            labels: labels.normalised().into(),
            degrees: Vec::new(),
        }
    }
}

impl From<SoftLabels> for Supervision {
    fn from(labels: SoftLabels) -> Self {
        Self {
            labels: labels.into(),
            degrees: Vec::new(),
        }
    }
}
