//! Rows with their scores, and the choice of those that stand for the rest.

use ip_prob::Labels;
use ip_trees::Model;
use ndarray::{Array2, ArrayView1, Axis};

use crate::error::Error;
use crate::task::Task;
use crate::training_set::TrainingSet;

/// About this many rows are remembered.
const REMEMBERED_ROWS: usize = 1500;

/// Takes their mean from each row's scores, which a softmax ignores. Log-odds stay as they are.
pub(super) fn centred(mut scores: Array2<f32>) -> Array2<f32> {
    if scores.ncols() > 1 {
        for mut row in scores.rows_mut() {
            let mean = row.iter().sum::<f32>() / row.len() as f32;
            row -= mean;
        }
    }
    scores
}

/// Rows of a training set, each with a latent point.
#[derive(Clone)]
pub(super) struct Scored {
    pub rows: Vec<usize>,
    pub points: Array2<f32>,
}

/// A few scored rows that stand for many.
pub(super) struct Representatives {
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
    /// A class's rows are evenly spaced along its own score, which is less noisy than a random choice.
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
        for (class, mut own) in by_class.into_iter().enumerate() {
            let scores = self.points.column(class.min(self.points.ncols() - 1));
            for (place, share) in evenly_spaced(&mut own, scores, &labels, quotas[class]) {
                places.push(place);
                weights.push(
                    ((share * class_weights[class]) as f32).clamp(f32::MIN_POSITIVE, f32::MAX),
                );
            }
        }
        Ok(Representatives {
            scored: self.select(&places),
            labels: labels.select(&places).with_weights(weights)?,
        })
    }
}

/// Even shares of a budget. What a small class cannot use goes to the larger ones.
fn quotas(class_rows: &[usize], mut budget: usize) -> Vec<usize> {
    let mut classes = Vec::from_iter(0..class_rows.len());
    classes.sort_by_key(|&class| class_rows[class]);
    let mut quotas = vec![0; classes.len()];
    for (index, &class) in classes.iter().enumerate() {
        quotas[class] = class_rows[class].min(budget / (classes.len() - index));
        budget -= quotas[class];
    }
    quotas
}

/// Up to `count` of `places`, at even steps of weight in order of score, each with its share of all.
fn evenly_spaced(
    places: &mut [usize],
    scores: ArrayView1<f32>,
    labels: &Labels,
    count: usize,
) -> Vec<(usize, f64)> {
    let total: f64 = places
        .iter()
        .map(|&place| f64::from(labels.weight(place)))
        .sum();
    let share = |place: usize| f64::from(labels.weight(place)) / total;
    if places.len() <= count {
        return places.iter().map(|&place| (place, share(place))).collect();
    }
    places.sort_by(|&a, &b| scores[a].total_cmp(&scores[b]));
    let mut chosen = Vec::new();
    let mut passed = 0.0;
    let mut steps_taken = 0.0;
    for &place in &*places {
        passed += share(place);
        let steps = (passed * count as f64).round();
        if steps > steps_taken {
            chosen.push((place, (steps - steps_taken) / count as f64));
            steps_taken = steps;
        }
    }
    chosen
}

/// What the folds say of a task's rows.
pub(super) struct OutOfFold {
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
        let mut is_learnt = vec![false; task.set.labels.rows()];
        for (index, fold) in task.folds.iter().enumerate() {
            let batch = task.set.batch.select(&fold.held_out);
            held_out.append(&Scored {
                rows: fold.held_out.clone(),
                points: centred(model.fold_scores(index, batch.columns())?),
            });
            for &row in &fold.training {
                is_learnt[row] = true;
            }
        }
        Ok(Self {
            held_out,
            is_learnt,
        })
    }

    /// Those of `rows` that are to be remembered. They are scored by forests that did not learn
    /// them, except where a class has too few such rows, as when there is only one fold.
    pub fn remembered(
        &self,
        model: &Model,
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
        let mut wanted = quotas(&labels.class_rows(), REMEMBERED_ROWS);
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

        let points = centred(model.scores(set.batch.select(&others).columns())?);
        candidates.append(&Scored {
            rows: others,
            points,
        });
        candidates.representatives(set.labels, &labels.class_weights(), REMEMBERED_ROWS)
    }
}
