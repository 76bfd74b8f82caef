//! The experiments. To add one, write a function from a [`Lab`] to a [`Section`] and list it here.

mod against_softmax;
mod auto_encoders;
mod classifiers;
mod coin_toss;
mod coupled_defaults;
mod coupled_paper;
mod discrete;
mod large_latent;
mod latent_figures;
mod latent_run;
mod panels;
mod photo_run;
mod photos;
#[cfg(test)]
mod tests;

use anyhow::Result;

use super::lab::Lab;
use super::section::Section;

pub struct Experiment {
    pub name: &'static str,
    /// Parts that run only when named, or with `--full`.
    pub slow_cells: &'static [&'static str],
    pub run: fn(&Lab) -> Result<Section>,
}

impl Experiment {
    const fn new(name: &'static str, run: fn(&Lab) -> Result<Section>) -> Self {
        Self {
            name,
            slow_cells: &[],
            run,
        }
    }

    /// What it can be asked for by.
    pub fn names(&self) -> impl Iterator<Item = &'static str> {
        [self.name]
            .into_iter()
            .chain(self.slow_cells.iter().copied())
    }
}

pub const EXPERIMENTS: &[Experiment] = &[
    Experiment::new("coin-toss", coin_toss::run),
    Experiment::new("digits", classifiers::digits),
    Experiment {
        slow_cells: &large_latent::SLOW_CELLS,
        ..Experiment::new("table-2", large_latent::table_2)
    },
    Experiment::new("table-3", classifiers::table_3),
    Experiment::new(photos::NAMES[0], photos::cifar_10),
    Experiment::new(photos::NAMES[1], photos::stl_10),
    Experiment::new("figure-3", latent_figures::figure_3),
    Experiment::new("figure-4", latent_figures::figure_4),
    Experiment::new("figure-5", auto_encoders::figure_5),
    Experiment::new("figure-6", latent_figures::figure_6),
    Experiment::new(photos::NAMES[2], photos::figure_7),
    Experiment::new("figure-8", latent_figures::figure_8),
    Experiment::new("figure-9", latent_figures::figure_9),
    Experiment::new(photos::NAMES[3], photos::figure_9d),
    Experiment::new("clustering", discrete::clustering),
    Experiment::new(discrete::BINARY_TO_DECIMAL, discrete::binary_to_decimal),
    Experiment {
        slow_cells: &[against_softmax::ABLATION],
        ..Experiment::new("against-softmax", against_softmax::run)
    },
    Experiment::new("coupled-table-1", coupled_paper::run),
    Experiment::new("coupled-defaults", coupled_defaults::run),
];
