//! The scores that a forest gives a row.

/// The width of a band for more than two classes.
pub(crate) const BAND: usize = 4;

/// Scores count as no further from 0 than this, which keeps their exponentials in range.
pub(crate) const MOST_SCORE: f32 = 30.0;

/// The number of scores that a model gives a row. Amounts form one class.
pub(crate) fn outputs(classes: usize) -> usize {
    if classes <= 2 { 1 } else { classes }
}

/// The number of scores with their padding.
pub(crate) fn padded_outputs(classes: usize) -> usize {
    if classes <= 2 {
        1
    } else {
        classes.next_multiple_of(BAND)
    }
}

/// The padded scores that give these probabilities.
pub(crate) fn scores_of(prior: &[f32]) -> Vec<f32> {
    match prior {
        [_] => vec![-MOST_SCORE],
        [first, second] => vec![(second / first).ln()],
        _ => {
            let mut scores = Vec::from_iter(prior.iter().map(|share| share.ln()));
            scores.resize(padded_outputs(prior.len()), -MOST_SCORE);
            scores
        }
    }
}
