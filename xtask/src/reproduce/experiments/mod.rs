//! The experiments. To add one, write a function from a [`Lab`] to a [`Section`] and list it here.

mod classifiers;
mod coin_toss;
mod coupled_defaults;
mod coupled_paper;
#[cfg(test)]
mod tests;

use anyhow::Result;

use super::lab::Lab;
use super::section::Section;

pub struct Experiment {
    pub name: &'static str,
    /// Slow experiments run only when named, or with `--full`.
    pub slow: bool,
    pub run: fn(&Lab) -> Result<Section>,
}

pub const EXPERIMENTS: &[Experiment] = &[
    Experiment { name: "coin-toss", slow: false, run: coin_toss::run },
    Experiment { name: "digits", slow: false, run: classifiers::digits },
    Experiment { name: "table-3", slow: false, run: classifiers::table_3 },
    Experiment { name: "coupled-table-1", slow: false, run: coupled_paper::run },
    Experiment { name: "coupled-defaults", slow: false, run: coupled_defaults::run },
];
