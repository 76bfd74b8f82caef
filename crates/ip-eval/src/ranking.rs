use rayon::prelude::*;

use crate::Outcomes;

/// A row's score for one class against the rest.
#[derive(Clone, Copy)]
pub(crate) struct Ranked {
    pub score: f64,
    pub is_positive: bool,
    pub weight: f32,
}

/// The rows that have one score.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Tie {
    pub score: f64,
    pub rows: usize,
    pub positive_rows: usize,
    pub positive_weight: f64,
    pub negative_weight: f64,
}

impl Tie {
    /// Adds the rows of a lower score, and takes that score.
    pub fn absorb(&mut self, lower: &Self) {
        self.score = lower.score;
        self.rows += lower.rows;
        self.positive_rows += lower.positive_rows;
        self.positive_weight += lower.positive_weight;
        self.negative_weight += lower.negative_weight;
    }

    pub fn weight(&self) -> f64 {
        self.positive_weight + self.negative_weight
    }

    fn of(tied: &[Ranked]) -> Self {
        let mut tie = Self {
            score: tied[0].score,
            rows: tied.len(),
            ..Self::default()
        };
        for row in tied {
            if row.is_positive {
                tie.positive_rows += 1;
                tie.positive_weight += f64::from(row.weight);
            } else {
                tie.negative_weight += f64::from(row.weight);
            }
        }
        tie
    }
}

/// The rows by score, the highest first.
pub(crate) fn ties(mut rows: Vec<Ranked>) -> Vec<Tie> {
    rows.sort_unstable_by(|a, b| b.score.total_cmp(&a.score));
    let tied = rows.chunk_by(|a, b| a.score == b.score);
    tied.map(Tie::of).collect()
}

pub(crate) fn area_under_roc(ties: &[Tie]) -> Option<f64> {
    let mut wins = 0.0;
    let mut above = Tie::default();
    for tie in ties {
        wins += tie.negative_weight * (above.positive_weight + tie.positive_weight / 2.0);
        above.absorb(tie);
    }
    let pairs = above.positive_weight * above.negative_weight;
    (pairs > 0.0).then(|| wins / pairs)
}

/// The area under the ROC curve of `(score, is positive)` pairs: the chance that a positive
/// outscores a negative, with ties counting half. None without both kinds, or if a score is NaN.
pub fn auroc(scored: impl IntoIterator<Item = (f64, bool)>) -> Option<f64> {
    let rows = Vec::from_iter(scored.into_iter().map(|(score, is_positive)| Ranked {
        score,
        is_positive,
        weight: 1.0,
    }));
    if rows.iter().any(|row| row.score.is_nan()) {
        return None;
    }
    area_under_roc(&ties(rows))
}

impl Outcomes<'_> {
    /// The rows by their log-probability of a class, the highest first.
    pub(crate) fn ties_for(&self, class: usize) -> Vec<Tie> {
        let predicted = self.predicted.view();
        let ranked = |(row, &truth): (usize, &u32)| Ranked {
            score: predicted[[row, class]],
            is_positive: truth as usize == class,
            weight: self.truth.weight(row),
        };
        let rows = self.truth.indices().iter().enumerate();
        ties(rows.map(ranked).collect())
    }

    /// The mean [`auroc`] of each class against the rest, over the classes that occur. With two
    /// classes it is the second's. None if only one occurs.
    pub fn auroc(&self) -> Option<f64> {
        let classes = self.predicted.classes();
        let first_class = if classes == 2 { 1 } else { 0 };
        let areas: Vec<f64> = (first_class..classes)
            .into_par_iter()
            .filter_map(|class| area_under_roc(&self.ties_for(class)))
            .collect();
        (!areas.is_empty()).then(|| areas.iter().sum::<f64>() / areas.len() as f64)
    }
}
