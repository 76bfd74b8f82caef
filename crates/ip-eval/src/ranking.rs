use rayon::prelude::*;

use crate::Outcomes;

/// The area under the ROC curve of `(score, is positive)` pairs: the chance that a positive
/// outscores a negative, with ties counting half. None without both kinds, or if a score is NaN.
pub fn auroc(scored: impl IntoIterator<Item = (f64, bool)>) -> Option<f64> {
    weighted_auroc(
        scored
            .into_iter()
            .map(|(score, is_positive)| (score, is_positive, 1.0)),
    )
}

/// [`auroc`] of `(score, is positive, weight)` triples.
fn weighted_auroc(scored: impl Iterator<Item = (f64, bool, f32)>) -> Option<f64> {
    let mut scored = Vec::from_iter(scored);
    if scored.iter().any(|(score, ..)| score.is_nan()) {
        return None;
    }
    scored.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
    let mut wins = 0.0;
    let mut positives = 0.0;
    let mut negatives = 0.0;
    for tied in scored.chunk_by(|a, b| a.0 == b.0) {
        let weight_of = |side: bool| -> f64 {
            let rows = tied
                .iter()
                .filter(|&&(_, is_positive, _)| is_positive == side);
            rows.map(|&(.., weight)| f64::from(weight)).sum()
        };
        let above = weight_of(true);
        let below = weight_of(false);
        wins += above * (negatives + below / 2.0);
        positives += above;
        negatives += below;
    }
    (positives > 0.0 && negatives > 0.0).then(|| wins / (positives * negatives))
}

impl Outcomes<'_> {
    /// The mean [`auroc`] of each class against the rest, over the classes that occur. With two
    /// classes it is the second's. None if only one occurs.
    pub fn auroc(&self) -> Option<f64> {
        let predicted = self.predicted.view();
        let classes = self.predicted.classes();
        let of_class = |class: usize| {
            let scored = |(row, &truth): (usize, &u32)| {
                let is_positive = truth as usize == class;
                (predicted[[row, class]], is_positive, self.truth.weight(row))
            };
            weighted_auroc(self.truth.indices().iter().enumerate().map(scored))
        };
        let first_class = if classes == 2 { 1 } else { 0 };
        let areas: Vec<f64> = (first_class..classes)
            .into_par_iter()
            .filter_map(of_class)
            .collect();
        (!areas.is_empty()).then(|| areas.iter().sum::<f64>() / areas.len() as f64)
    }
}
