//! Rows with their scores, and the choice of those that stand for the rest.

use ip_prob::{Labels, log_sum_exp};
use ip_trees::Model;
use ndarray::{Array2, ArrayView1, Axis};

use super::strata::{Row, quotas, stratify};
use crate::batch::Batch;
use crate::error::Error;
use crate::task::Task;
use crate::training_set::TrainingSet;

/// About this many rows are remembered, and at least one a class.
const REMEMBERED_ROWS: usize = 1500;

/// Takes their mean from each row's scores, which a softmax ignores. Log-odds stay as they are.
pub(crate) fn centred(mut scores: Array2<f32>) -> Array2<f32> {
    if scores.ncols() > 1 {
        for mut row in scores.rows_mut() {
            let mean = row.iter().sum::<f32>() / row.len() as f32;
            row -= mean;
        }
    }
    scores
}

/// A model whose scores are a latent space.
pub(crate) trait Scorer {
    /// The centred scores of each row.
    fn points(&self, batch: &Batch) -> Result<Array2<f32>, Error>;
}

impl Scorer for Model {
    fn points(&self, batch: &Batch) -> Result<Array2<f32>, Error> {
        Ok(centred(self.scores(batch.columns())?))
    }
}

/// Rows of a training set, each with a latent point.
#[derive(Clone)]
pub(crate) struct Scored {
    pub rows: Vec<usize>,
    pub points: Array2<f32>,
}

/// A few scored rows that stand for many.
pub(crate) struct Representatives {
    pub scored: Scored,
    /// Each is weighted by all the rows that it stands for.
    pub labels: Labels,
}

impl Scored {
    fn append(&mut self, other: &Self) {
        self.rows.extend(&other.rows);
        let appended = self.points.append(Axis(0), other.points.view());
        appended.expect("the scores of one model");
    }

    fn select(&self, places: &[usize]) -> Self {
        Self {
            rows: places.iter().map(|&place| self.rows[place]).collect(),
            points: self.points.select(Axis(0), places),
        }
    }

    /// About `budget` of the rows, shared evenly between the classes and weighted to `class_weights`.
    pub fn representatives(
        &self,
        labels: &Labels,
        class_weights: &[f64],
        budget: usize,
    ) -> Result<Representatives, Error> {
        let labels = labels.select(&self.rows);
        let by_class = labels.rows_by_class();
        let quotas = quotas(&labels.class_rows(), budget);
        let mut places = Vec::new();
        let mut weights = Vec::new();
        for (class, own) in by_class.into_iter().enumerate() {
            let row = |place| Row {
                place,
                weight: labels.weight(place).into(),
                loss: loss(self.points.row(place), class),
            };
            for (place, share) in stratify(own.into_iter().map(row).collect(), quotas[class]) {
                let weight = (share * class_weights[class]) as f32;
                places.push(place);
                weights.push(weight.clamp(f32::MIN_POSITIVE, f32::MAX));
            }
        }
        Ok(Representatives {
            scored: self.select(&places),
            labels: labels.select(&places).with_weights(weights)?,
        })
    }
}

/// The log loss of a row of `class`, under the softmax of its scores.
fn loss(scores: ArrayView1<f32>, class: usize) -> f64 {
    if scores.len() == 1 {
        let log_odds = f64::from(scores[0]);
        let against = if class == 0 { log_odds } else { -log_odds };
        return log_sum_exp([0.0, against].into_iter());
    }
    log_sum_exp(scores.iter().map(|&score| f64::from(score))) - f64::from(scores[class])
}

/// What the folds say of a task's rows.
pub(crate) struct OutOfFold {
    /// The held-out rows of each fold in turn, as scored by its forest.
    pub held_out: Scored,
    /// For each row of the set, whether any forest learnt from it.
    is_learnt: Vec<bool>,
}

impl OutOfFold {
    pub fn new(model: &Model, task: &Task) -> Result<Self, Error> {
        let mut held_out = Scored {
            rows: Vec::new(),
            points: Array2::zeros((0, model.outputs())),
        };
        for (index, fold) in task.folds.iter().enumerate() {
            let batch = task.set.batch.select(&fold.held_out);
            held_out.append(&Scored {
                rows: fold.held_out.clone(),
                points: centred(model.fold_scores(index, batch.columns())?),
            });
        }
        Ok(Self::of(held_out, task))
    }

    pub fn of(held_out: Scored, task: &Task) -> Self {
        let mut is_learnt = vec![false; task.set.labels.rows()];
        for &row in task.folds.iter().flat_map(|fold| &fold.training) {
            is_learnt[row] = true;
        }
        Self {
            held_out,
            is_learnt,
        }
    }

    /// Those of `rows` that are to be remembered. They are scored by forests that did not learn
    /// them, except where a class has too few such rows, as when there is only one fold.
    pub fn remembered(
        &self,
        model: &impl Scorer,
        set: &TrainingSet,
        rows: &[usize],
    ) -> Result<Representatives, Error> {
        let mut lacks_score = vec![false; set.labels.rows()];
        for &row in rows {
            lacks_score[row] = true;
        }
        let mut places = Vec::from_iter(0..self.held_out.rows.len());
        places.retain(|&place| std::mem::take(&mut lacks_score[self.held_out.rows[place]]));
        let mut candidates = self.held_out.select(&places);

        let unscored = rows.iter().copied().filter(|&row| lacks_score[row]);
        let (learnt, mut others): (Vec<_>, Vec<_>) = unscored.partition(|&row| self.is_learnt[row]);
        let labels = set.labels.select(rows);
        let budget = REMEMBERED_ROWS.max(labels.classes());
        let mut wanted = quotas(&labels.class_rows(), budget);
        for &row in candidates.rows.iter().chain(&others) {
            let wanted = &mut wanted[set.labels.indices()[row] as usize];
            *wanted = wanted.saturating_sub(1);
        }
        for (own, wanted) in set
            .labels
            .select(&learnt)
            .rows_by_class()
            .iter()
            .zip(wanted)
        {
            others.extend((0..wanted).map(|index| learnt[own[index * own.len() / wanted]]));
        }

        let points = model.points(&set.batch.select(&others))?;
        candidates.append(&Scored {
            rows: others,
            points,
        });
        candidates.representatives(set.labels, &labels.class_weights(), budget)
    }
}
