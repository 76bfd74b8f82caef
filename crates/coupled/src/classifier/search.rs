//! Choosing the blend, the shrinkage and kappa by cross-validation.

use std::collections::BTreeMap;

use ip_prob::{Inputs, InvalidSetting, Labels, Splitter, log_sum_exp};
use ndarray::{Array1, ArrayView1};
use rayon::prelude::*;

use super::block::BLOCK_ROWS;
use super::estimate::Estimate;
use super::model::Evidence;
use super::rivals::Rivals;
use super::{Config, Covariance, Model, Parameters, Rule, Statistics};
use crate::Error;
use crate::information::log_weighted_mean;
use crate::maximise::{Candidate, LARGEST_SIZE, maximise};

const FOLDS: usize = 5;

/// The folds are always the same, so that the field needs no seed.
const SEED: u64 = 0;

/// Enough held-out rows to tell three parameters apart.
const VALIDATION_ROWS: usize = 4000;

/// With many classes, the most held-out rows times classes, down to a quarter of those rows.
const VALIDATION_VALUES: usize = 1_000_000;

/// With full covariances, the most held-out rows times classes times a row's missing columns cubed,
/// down to the same number of rows.
const MOST_GAP_WORK: f64 = 1e9;

/// Above this many classes, a held-out row's rivals are merged.
const MOST_SEPARATE_CLASSES: usize = 200;

/// Eq. 11 divides by `2 + kappa`, so the size of its kappa must stay below 2.
const LARGEST_SIZE_IN_A_FIELD: f64 = 1.95;

/// With nothing held out, nothing justifies confidence, so the tails are heavy.
const UNVALIDATED_KAPPA: f64 = -1.0;

/// The grid that is searched has these blends and [`SHRINKAGES`].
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

/// What a fold's model says about a block of its held-out rows, before kappa is applied.
struct HeldOutBlock<'a> {
    rows: &'a [usize],
    verdicts: Verdicts,
}

enum Verdicts {
    ByClass {
        evidence: Evidence,
        log_priors: Array1<f64>,
    },
    Merged(Vec<Rivals>),
}

impl<'a> HeldOutBlock<'a> {
    fn new(
        model: &Model,
        inputs: &dyn Inputs,
        labels: &Labels,
        rows: &'a [usize],
    ) -> Result<Self, Error> {
        let parts = model.parts();
        let is_merged =
            labels.classes() > MOST_SEPARATE_CLASSES && parts.parameters.rule == Rule::Energy;
        let verdicts = match model.evidence(inputs, rows)? {
            Evidence::Distances(distances) if is_merged => {
                let priors = parts.log_priors.exp();
                let rivals = |(distances, &row): (_, &usize)| {
                    Rivals::of(distances, priors.view(), labels.indices()[row] as usize)
                };
                Verdicts::Merged(distances.outer_iter().zip(rows).map(rivals).collect())
            }
            evidence => Verdicts::ByClass {
                evidence,
                log_priors: parts.log_priors.clone(),
            },
        };
        Ok(Self { rows, verdicts })
    }

    /// Each row's log-probability of its true class.
    fn log_true(&self, labels: &Labels, rule: Rule, kappa: f64) -> Vec<f64> {
        let scores = match &self.verdicts {
            Verdicts::ByClass {
                evidence,
                log_priors,
            } => evidence.log_scores(log_priors, rule, kappa),
            Verdicts::Merged(rows) => return rows.iter().map(|row| row.log_true(kappa)).collect(),
        };
        let of_row = |(scores, &row): (ArrayView1<f64>, &usize)| {
            let truth = scores[labels.indices()[row] as usize];
            -log_sum_exp(scores.iter().map(|score| score - truth))
        };
        scores.outer_iter().zip(self.rows).map(of_row).collect()
    }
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
    InvalidSetting::check(width > 0, "the number of columns", "at least 1", width)?;
    let classes = labels.classes();
    let covariance_values = classes as f64 * (width as f64).powi(2);
    let sets_in_memory = (MOST_COVARIANCE_VALUES as f64 / covariance_values) as usize;
    let full_is_affordable =
        sets_in_memory > 0 && covariance_values * width as f64 <= MOST_AUTOMATIC_WORK;
    let must_be_full = config.covariance == Covariance::Full;
    let tries_both =
        config.covariance == Covariance::Auto && config.rule != Rule::Bayes && full_is_affordable;
    InvalidSetting::check(
        !must_be_full || sets_in_memory > 0,
        "covariance",
        format_args!("diagonal for {width} columns and {classes} classes"),
        "full",
    )?;
    if labels.rows() == 0 {
        return Err(Error::NoRows);
    }
    let is_all_set = config.blend.is_some() && config.shrinkage.is_some() && config.kappa.is_some();
    if is_all_set && !tries_both {
        let learnable = splitter.learnable_rows(labels.rows());
        let statistics = Statistics::of_rows(inputs, labels, &learnable)?;
        return Ok((config.parameters(must_be_full), statistics));
    }

    let full_sets = (must_be_full || tries_both).then_some(sets_in_memory);
    let (folds, statistics) = folds(inputs, labels, splitter, full_sets)?;
    let search = Search {
        config,
        inputs,
        labels,
        folds,
    };
    let mut best = search.best_covariance(must_be_full)?;
    if tries_both {
        let full = search.best_covariance(true)?;
        best = best.or_better(full);
    }
    Ok((best.choice, statistics))
}

/// The folds, and the statistics of all rows that may be learnt from. `full` is how many sets of
/// full covariances fit in memory, if they are wanted.
fn folds(
    inputs: &dyn Inputs,
    labels: &Labels,
    splitter: &Splitter,
    full: Option<usize>,
) -> Result<(Vec<Fold>, Statistics), Error> {
    let mut affordable = VALIDATION_VALUES / labels.classes();
    if full.is_some() {
        let work_a_row = labels.classes() as f64 * mean_cubed_gaps(inputs);
        affordable = affordable.min((MOST_GAP_WORK / work_a_row) as usize);
    }
    let wanted = affordable.clamp(VALIDATION_ROWS / 4, VALIDATION_ROWS);
    let count = FOLDS.max(labels.rows() / wanted);
    let used = (wanted * count)
        .div_ceil(labels.rows())
        .min(FOLDS)
        .min(full.unwrap_or(FOLDS));
    let splits = splitter.folds(labels, count, used, SEED);

    let parts = parts(inputs, labels, splitter, &splits)?;
    let merged = |parts: &[&Part]| -> Result<Statistics, Error> {
        let mut total = Statistics::of_rows(inputs, labels, &[])?;
        for part in parts {
            total.merge(&part.statistics)?;
        }
        Ok(total)
    };

    let mut folds = Vec::new();
    for (index, split) in splits.iter().enumerate() {
        let own_parts = Vec::from_iter(
            parts
                .iter()
                .filter(|part| part.absent_from & (1 << index) == 0),
        );
        let training = full
            .map(|_| Vec::from_iter(own_parts.iter().flat_map(|part| part.rows.iter().copied())));
        let rows = training.as_ref().map(|rows| (inputs, labels, &rows[..]));
        let estimate = Estimate::new(&merged(&own_parts)?, rows)?;
        let stride = (split.held_out.len() / wanted).max(1);
        let held_out = split.held_out.iter().copied().step_by(stride).collect();
        folds.push(Fold { estimate, held_out });
    }
    Ok((folds, merged(&Vec::from_iter(&parts))?))
}

/// The cube of the number of missing values in a row, averaged over a sample.
fn mean_cubed_gaps(inputs: &dyn Inputs) -> f64 {
    let sample = (0..inputs.row_count()).step_by(inputs.row_count().div_ceil(BLOCK_ROWS));
    let mut values = vec![0.0; inputs.width()];
    let mut total = 0.0;
    for row in sample.clone() {
        inputs.read_row_f64(row, &mut values);
        let gaps = values.iter().filter(|value| value.is_nan()).count();
        total += (gaps as f64).powi(3);
    }
    total / sample.len() as f64
}

/// Rows that the same folds train on. Each part is summarised once, and folds merge the parts.
struct Part {
    /// One bit for each fold that does not train on them.
    absent_from: usize,
    rows: Vec<usize>,
    statistics: Statistics,
}

/// The parts of the rows that may be learnt from. The part that every fold trains on comes last.
fn parts(
    inputs: &dyn Inputs,
    labels: &Labels,
    splitter: &Splitter,
    splits: &[ip_prob::Fold],
) -> Result<Vec<Part>, Error> {
    let every_fold = (1 << splits.len()) - 1;
    let mut absences = vec![every_fold; labels.rows()];
    for (index, split) in splits.iter().enumerate() {
        for &row in &split.training {
            absences[row] ^= 1 << index;
        }
    }
    let mut rows_by_absence = vec![Vec::new(); every_fold + 1];
    for row in splitter.learnable_rows(labels.rows()) {
        rows_by_absence[absences[row]].push(row);
    }
    let mut parts = Vec::new();
    for absent_from in (1..=every_fold).chain([0]) {
        let rows = std::mem::take(&mut rows_by_absence[absent_from]);
        if !rows.is_empty() {
            let statistics = Statistics::of_rows(inputs, labels, &rows)?;
            parts.push(Part {
                absent_from,
                rows,
                statistics,
            });
        }
    }
    Ok(parts)
}

impl Search<'_> {
    /// Climbs the grid of blends and shrinkages until no neighbour is better.
    fn best_covariance(&self, full: bool) -> Result<Candidate<Parameters>, Error> {
        let blends = match self.config.blend {
            Some(blend) => vec![blend],
            None => BLENDS.to_vec(),
        };
        let shrinkages = match self.config.shrinkage {
            Some(shrinkage) => vec![shrinkage],
            // On a diagonal, shrinking is blending.
            None if !full && blends.len() > 1 => vec![0.0],
            None => SHRINKAGES.to_vec(),
        };
        let mut tried = BTreeMap::new();
        let mut candidate_at = |blend: usize, shrinkage: usize| -> Result<_, Error> {
            if let Some(&known) = tried.get(&(blend, shrinkage)) {
                return Ok(known);
            }
            let candidate = self.best_kappa(Parameters {
                blend: blends[blend],
                shrinkage: shrinkages[shrinkage],
                ..self.config.parameters(full)
            })?;
            tried.insert((blend, shrinkage), candidate);
            Ok(candidate)
        };
        let mut blend = blends.len() / 2;
        let mut shrinkage = shrinkages.len() / 2;
        'climb: loop {
            let current = candidate_at(blend, shrinkage)?;
            for (blend_step, shrinkage_step) in [(1, 0), (-1, 0), (0, 1), (0, -1)] {
                let next_blend = blend.wrapping_add_signed(blend_step);
                let next_shrinkage = shrinkage.wrapping_add_signed(shrinkage_step);
                let is_on_grid = next_blend < blends.len() && next_shrinkage < shrinkages.len();
                if is_on_grid && candidate_at(next_blend, next_shrinkage)?.beats(&current) {
                    blend = next_blend;
                    shrinkage = next_shrinkage;
                    continue 'climb;
                }
            }
            return Ok(current);
        }
    }

    /// The parameters with the kappa that scores best on the held-out rows, unless kappa is set.
    fn best_kappa(&self, parameters: Parameters) -> Result<Candidate<Parameters>, Error> {
        let blocks = self.held_out_blocks(parameters)?;
        let rows = blocks.iter().flat_map(|block| block.rows);
        let weights = Vec::from_iter(rows.map(|&row| f64::from(self.labels.weight(row))));
        let score = |kappa: f64| {
            let log_true: Vec<f64> = blocks
                .par_iter()
                .flat_map_iter(|block| block.log_true(self.labels, parameters.rule, kappa))
                .collect();
            log_weighted_mean(weights.iter().copied().zip(log_true), self.config.risk)
        };
        let largest_size = match parameters.rule {
            Rule::Field => LARGEST_SIZE_IN_A_FIELD,
            Rule::Energy | Rule::Bayes => LARGEST_SIZE,
        };
        let kappa = match self.config.kappa {
            Some(kappa) => kappa,
            None if blocks.is_empty() => UNVALIDATED_KAPPA,
            None => -maximise(|size| score(-size), largest_size),
        };
        Ok(Candidate {
            choice: Parameters {
                kappa,
                ..parameters
            },
            score: score(kappa),
        })
    }

    fn held_out_blocks(&self, parameters: Parameters) -> Result<Vec<HeldOutBlock<'_>>, Error> {
        let mut blocks = Vec::new();
        for fold in &self.folds {
            let model = fold.estimate.model(parameters)?;
            let block = |rows| HeldOutBlock::new(&model, self.inputs, self.labels, rows);
            let of_fold = fold.held_out.par_chunks(BLOCK_ROWS).map(block);
            blocks.extend(of_fold.collect::<Result<Vec<_>, Error>>()?);
        }
        Ok(blocks)
    }
}
