//! The words that move a model most, over some rows.

use std::collections::BTreeMap;

use super::words::WordContribution;

/// So many words are listed.
const LISTED_WORDS: usize = 16;

/// A word of fewer rows says little of the model, and may identify someone.
const LEAST_ROWS: usize = 3;

pub(super) struct WordEffect<'a> {
    pub word: &'a str,
    pub rows: usize,
    /// For each class, its mean contribution in those rows.
    pub means: Vec<f64>,
}

impl WordEffect<'_> {
    /// Between the mean, which favours rare words, and the total, which favours "the".
    fn strength(&self) -> f64 {
        let size: f64 = self.means.iter().map(|mean| mean.abs()).sum();
        size * (self.rows as f64).powf(0.25)
    }
}

/// The strongest words of one feature, by falling effect on the first class. `words` are by class
/// and row.
pub(super) fn strongest(
    words: &[Vec<Vec<WordContribution>>],
    feature: usize,
) -> Vec<WordEffect<'_>> {
    let mut values = BTreeMap::<&str, Vec<Vec<f64>>>::new();
    for (class, rows) in words.iter().enumerate() {
        for one in rows.iter().flatten().filter(|one| one.feature == feature) {
            let by_class = values.entry(&one.word);
            by_class.or_insert_with(|| vec![Vec::new(); words.len()])[class].push(one.value);
        }
    }
    let mean = |values: &Vec<f64>| values.iter().sum::<f64>() / values.len().max(1) as f64;
    let mut effects = Vec::from_iter(values.into_iter().map(|(word, by_class)| WordEffect {
        word,
        rows: by_class.iter().map(Vec::len).max().unwrap_or_default(),
        means: by_class.iter().map(mean).collect(),
    }));
    effects.retain(|effect| effect.rows >= LEAST_ROWS);
    effects.sort_by(|first, second| second.strength().total_cmp(&first.strength()));
    effects.truncate(LISTED_WORDS);
    effects.sort_by(|first, second| second.means[0].total_cmp(&first.means[0]));
    effects
}
