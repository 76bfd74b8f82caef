//! Choosing the blend, the shrinkage and kappa by cross-validation.
//!
//! Rescaling a column changes scores by rounding. So that it cannot change the choice, a candidate
//! must win by a margin, and kappa is interpolated and rounded rather than bisected.

use std::collections::BTreeMap;

use ip_prob::{Inputs, InvalidSetting, Labels, Splitter, log_sum_exp};
use ndarray::Array1;
use rayon::prelude::*;

use super::estimate::Estimate;
use super::model::Evidence;
use super::{BLOCK_ROWS, Config, Covariance, Parameters, Rule, Statistics};
use crate::Error;
use crate::information::log_generalised_mean;

const FOLDS: usize = 5;

/// The folds are always the same, so that the field needs no seed.
const SEED: u64 = 0;

/// Enough held-out rows to tell three parameters apart.
const VALIDATION_ROWS: usize = 4000;

/// With many classes, the most held-out rows times classes, down to a quarter of those rows.
const VALIDATION_VALUES: usize = 1_000_000;

const MARGIN: f64 = 1e-8;
const BLENDS: [f64; 10] = [0.0, 0.01, 0.03, 0.1, 0.25, 0.45, 0.65, 0.8, 0.92, 1.0];
const SHRINKAGES: [f64; 11] = [
    1e-6, 1e-4, 1e-3, 0.004, 0.015, 0.04, 0.1, 0.2, 0.35, 0.55, 0.8,
];

/// The most numbers in one set of full covariances: 1 GB.
const MOST_COVARIANCE_VALUES: usize = 125_000_000;

/// `Covariance::Auto` tries full covariances up to this many classes times columns cubed.
const MOST_AUTOMATIC_WORK: f64 = 1e10;

struct Fold {
    estimate: Estimate,
    held_out: Vec<usize>,
}

struct Search<'a> {
    config: &'a Config,
    inputs: &'a dyn Inputs,
    labels: &'a Labels,
    folds: Vec<Fold>,
}

/// The chosen parameters, and the statistics of all rows that may be learnt from.
pub(super) fn search(
    config: &Config,
    inputs: &dyn Inputs,
    labels: &Labels,
    splitter: &Splitter,
) -> Result<(Parameters, Statistics), Error> {
    config.check()?;
    ip_prob::Error::check_count("labels", inputs.row_count(), labels.rows())?;
    splitter.check(labels.rows())?;
    let width = inputs.width();
    let values = (labels.classes() as f64) * (inputs.width() as f64).powi(2);
    InvalidSetting::check(width > 0, "the number of columns", "at least 1", width)?;
    let sets = (MOST_COVARIANCE_VALUES as f64 / values) as usize;
    let kinds: &[bool] = match config.covariance {
        Covariance::Full => &[true],
        Covariance::Auto
            if config.rule != Rule::Bayes
                && sets > 0
                && values * width as f64 <= MOST_AUTOMATIC_WORK =>
        {
            &[false, true]
        }
        _ => &[false],
    };
    let full = kinds.contains(&true);
    let classes = labels.classes();
    InvalidSetting::check(
        !full || sets > 0,
        "covariance",
        format_args!("diagonal for {width} columns and {classes} classes"),
        "full",
    )?;
    if labels.rows() == 0 {
        return Err(Error::NoRows);
    }
    if kinds.len() == 1
        && config
            .blend
            .and(config.shrinkage)
            .and(config.kappa)
            .is_some()
    {
        let statistics =
            Statistics::of_rows(inputs, labels, &splitter.learnable_rows(labels.rows()))?;
        return Ok((config.parameters(full), statistics));
    }

    let (folds, statistics) = folds(inputs, labels, splitter, full.then_some(sets))?;
    let search = Search {
        config,
        inputs,
        labels,
        folds,
    };
    let mut best = search.best_covariance(kinds[0])?;
    if let Some(&full) = kinds.get(1) {
        best = better(best, search.best_covariance(full)?);
    }
    Ok((best.1, statistics))
}

fn better<T>(first: (f64, T), second: (f64, T)) -> (f64, T) {
    if second.0 > first.0 + MARGIN {
        second
    } else {
        first
    }
}

/// The folds, and the statistics of all rows that may be learnt from. `full` is how many sets of
/// full covariances fit in memory, if they are wanted.
fn folds(
    inputs: &dyn Inputs,
    labels: &Labels,
    splitter: &Splitter,
    full: Option<usize>,
) -> Result<(Vec<Fold>, Statistics), Error> {
    let wanted = (VALIDATION_VALUES / labels.classes()).clamp(VALIDATION_ROWS / 4, VALIDATION_ROWS);
    let count = FOLDS.max(labels.rows() / wanted);
    let used = (wanted * count)
        .div_ceil(labels.rows())
        .min(FOLDS)
        .min(full.unwrap_or(FOLDS));
    let splits = splitter.folds(labels, count, used, SEED);

    // Of a large set, nearly every row is in every fold's training rows, and is summarised once.
    let mut uses = vec![0; labels.rows()];
    for &row in splits.iter().flat_map(|split| &split.training) {
        uses[row] += 1;
    }
    let learnable = splitter.learnable_rows(labels.rows());
    let is_shared = |row: &usize| uses[*row] == splits.len();
    let shared_rows = Vec::from_iter(learnable.iter().copied().filter(is_shared));
    let shared = Statistics::of_rows(inputs, labels, &shared_rows)?;
    let statistics_of = |rows: &[usize]| -> Result<Statistics, Error> {
        let own_rows = Vec::from_iter(rows.iter().copied().filter(|row| !is_shared(row)));
        let mut statistics = shared.clone();
        statistics.merge(&Statistics::of_rows(inputs, labels, &own_rows)?)?;
        Ok(statistics)
    };

    let mut folds = Vec::new();
    for split in &splits {
        let rows = full.map(|_| (inputs, labels, &split.training[..]));
        let estimate = Estimate::new(&statistics_of(&split.training)?, rows)?;
        let stride = (split.held_out.len() / wanted).max(1);
        let held_out = split.held_out.iter().copied().step_by(stride).collect();
        folds.push(Fold { estimate, held_out });
    }
    Ok((folds, statistics_of(&learnable)?))
}

impl Search<'_> {
    /// Climbs the grid of blends and shrinkages until no neighbour is better.
    fn best_covariance(&self, full: bool) -> Result<(f64, Parameters), Error> {
        let blends = self
            .config
            .blend
            .map_or(BLENDS.to_vec(), |blend| vec![blend]);
        let shrinkages = match self.config.shrinkage {
            Some(shrinkage) => vec![shrinkage],
            // On a diagonal, shrinking is blending.
            None if !full && blends.len() > 1 => vec![0.0],
            None => SHRINKAGES.to_vec(),
        };
        let mut tried = BTreeMap::new();
        let mut here = (blends.len() / 2, shrinkages.len() / 2);
        let mut score = |place: (usize, usize)| -> Result<(f64, Parameters), Error> {
            if let Some(&known) = tried.get(&place) {
                return Ok(known);
            }
            let parameters = Parameters {
                blend: blends[place.0],
                shrinkage: shrinkages[place.1],
                ..self.config.parameters(full)
            };
            Ok(*tried.entry(place).or_insert(self.best_kappa(parameters)?))
        };
        'climb: loop {
            let current = score(here)?;
            for (along, across) in [(1, 0), (-1, 0), (0, 1), (0, -1)] {
                let next = (
                    here.0.wrapping_add_signed(along),
                    here.1.wrapping_add_signed(across),
                );
                if next.0 < blends.len()
                    && next.1 < shrinkages.len()
                    && score(next)?.0 > current.0 + MARGIN
                {
                    here = next;
                    continue 'climb;
                }
            }
            return Ok(current);
        }
    }

    fn best_kappa(&self, parameters: Parameters) -> Result<(f64, Parameters), Error> {
        let mut blocks: Vec<(Evidence, Array1<f64>, &[usize])> = Vec::new();
        for fold in &self.folds {
            let model = fold.estimate.model(parameters)?;
            let block = |rows| {
                Ok((
                    model.evidence(self.inputs, rows)?,
                    model.parts().log_priors.clone(),
                    rows,
                ))
            };
            blocks.extend(
                fold.held_out
                    .par_chunks(BLOCK_ROWS)
                    .map(block)
                    .collect::<Result<Vec<_>, Error>>()?,
            );
        }
        let score = |kappa: f64| {
            let log_true = blocks
                .par_iter()
                .flat_map_iter(|(evidence, log_priors, rows)| {
                    let scores = evidence.log_scores(log_priors, parameters.rule, kappa);
                    let of_row = |(scores, &row): (ndarray::ArrayView1<f64>, &usize)| {
                        let truth = scores[self.labels.indices()[row] as usize];
                        -log_sum_exp(scores.iter().map(|score| score - truth))
                    };
                    Vec::from_iter(scores.outer_iter().zip(*rows).map(of_row))
                });
            log_generalised_mean(log_true.collect::<Vec<f64>>().into_iter(), self.config.risk)
        };
        let kappa = match self.config.kappa {
            Some(kappa) => kappa,
            // With nothing held out, nothing justifies confidence.
            None if blocks.is_empty() => -1.0,
            None => -maximise(
                |size| score(-size),
                if parameters.rule == Rule::Field {
                    1.95
                } else {
                    20.0
                },
            ),
        };
        Ok((
            score(kappa),
            Parameters {
                kappa,
                ..parameters
            },
        ))
    }
}

/// The best size from `largest` down to about 1e-4: a grid in its logarithm, then two parabolas.
pub(crate) fn maximise(score: impl Fn(f64) -> f64, largest: f64) -> f64 {
    let top = largest.ln();
    let at = |log_size: f64| (score(log_size.exp()), log_size);
    let grid = (0..)
        .map(|step| top - f64::from(step))
        .take_while(|&log_size| log_size > -9.5);
    let mut best = grid
        .map(at)
        .reduce(better)
        .expect("a grid of several points");
    for step in [0.5, 0.15] {
        let middle = if best.1 + step > top {
            at(top - step)
        } else {
            best
        };
        let below = at(middle.1 - step);
        let above = at(middle.1 + step);
        let bend = 2.0 * middle.0 - below.0 - above.0;
        let shift = if bend > MARGIN {
            (0.5 * (above.0 - below.0) / bend).clamp(-1.0, 1.0)
        } else {
            0.0
        };
        best = [middle, below, above, at(middle.1 + shift * step)]
            .into_iter()
            .fold(best, better);
    }
    format!("{:.2e}", best.1.exp()).parse().expect("a number")
}
