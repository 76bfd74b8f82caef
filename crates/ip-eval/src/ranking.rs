use rayon::prelude::*;

use crate::Outcomes;

/// The area under the ROC curve of `(score, is positive)` pairs: the chance that a positive
/// outscores a negative, with ties counting half. None without both kinds, or if a score is NaN.
pub fn auroc(scored: impl IntoIterator<Item = (f64, bool)>) -> Option<f64> {
    let mut scored = Vec::from_iter(scored);
    if scored.iter().any(|(score, _)| score.is_nan()) {
        return None;
    }
    scored.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
    let mut wins = 0.0;
    let mut positives = 0.0;
    let mut negatives = 0.0;
    for tied in scored.chunk_by(|a, b| a.0 == b.0) {
        let above = tied.iter().filter(|(_, positive)| *positive).count() as f64;
        let below = tied.len() as f64 - above;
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
            let scores = predicted.column(class).into_iter().copied();
            let is_positive = self
                .truth
                .indices()
                .iter()
                .map(|&truth| truth as usize == class);
            auroc(scores.zip(is_positive))
        };
        let first_class = if classes == 2 { 1 } else { 0 };
        let areas: Vec<f64> = (first_class..classes)
            .into_par_iter()
            .filter_map(of_class)
            .collect();
        (!areas.is_empty()).then(|| areas.iter().sum::<f64>() / areas.len() as f64)
    }
}
