//! How freely each term's weight may move: its variance under the prior.
//!
//! A term is freer if it is rare, as in TF-IDF, and if it tells the targets apart on its own, as
//! under naive Bayes. Scaling a term's values would do the same, but would need storing.

use crate::design::Design;
use crate::targets::{Examples, Truth};
use crate::term::Kind;

/// A term's own rows are joined by this many average ones.
const SMOOTHING_ROWS: f64 = 2.0;

/// The variance grows with this power of a term's squared effect, to which a floor is added.
const EFFECT_POWER: f64 = 0.6;
const LEAST_SQUARED_EFFECT: f64 = 0.1;

/// A word has several pieces and loose pairs, so each counts for less.
const PIECE_FACTOR: f64 = 0.4;
const LOOSE_PAIR_FACTOR: f64 = 0.7;

/// Negated words are few, and say much.
const NEGATED_FACTOR: f64 = 2.0;

/// One for each term. Over the rows, the mean variance of a score is 1.
pub(crate) fn variances(design: &Design, examples: &Examples) -> Vec<f32> {
    let terms = design.vocabulary.terms();
    let mut counts = vec![0.0; terms.len()];
    let mut squared_values = vec![0.0; terms.len()];
    for (cells, weight) in design.rows.iter().zip(&examples.weights) {
        for cell in cells {
            let squared_value = weight * f64::from(cell.value).powi(2);
            for &place in &cell.places {
                counts[place as usize] += weight;
                squared_values[place as usize] += squared_value;
            }
        }
    }
    let weights = &examples.weights;
    let squared_effects = match &examples.truth {
        Truth::Classes {
            indices,
            frequencies,
        } => squared_log_ratios(design, indices, frequencies, weights),
        Truth::Amounts(values) => squared_shifts(design, values, weights, &counts),
    };

    let rows = design.rows.len() as f64;
    let variance = |place: usize| {
        let rarity = 1.0 + ((1.0 + rows) / (1.0 + counts[place])).ln();
        let effect = (LEAST_SQUARED_EFFECT + squared_effects[place]).powf(EFFECT_POWER);
        factor_of_kind(terms[place]) * rarity.sqrt() * effect
    };
    let variances = Vec::from_iter((0..terms.len()).map(variance));
    let pairs = variances.iter().zip(&squared_values);
    let total: f64 = pairs.map(|(variance, squares)| variance * squares).sum();
    let normalised = |variance: f64| (variance * rows / total) as f32;
    variances.into_iter().map(normalised).collect()
}

fn factor_of_kind(term: u32) -> f64 {
    let factors = [
        (Kind::Piece, PIECE_FACTOR),
        (Kind::LoosePair, LOOSE_PAIR_FACTOR),
        (Kind::Negated, NEGATED_FACTOR),
    ];
    let found = factors.into_iter().find(|(kind, _)| kind.includes(term));
    found.map_or(1.0, |(_, factor)| factor)
}

/// The square of how far a term moves a class's log-odds, averaged over the classes of its rows.
fn squared_log_ratios(
    design: &Design,
    indices: &[u32],
    frequencies: &[f64],
    weights: &[f64],
) -> Vec<f64> {
    let classes = frequencies.len();
    let mut counts = vec![0.0; design.vocabulary.terms().len() * classes];
    for (row, (&class, weight)) in indices.iter().zip(weights).enumerate() {
        for place in design.places(row) {
            counts[place * classes + class as usize] += weight;
        }
    }
    let of_term = |counts: &[f64]| {
        let total: f64 = counts.iter().sum();
        let part = |(&count, &frequency): (&f64, &f64)| {
            let within = count / frequency + SMOOTHING_ROWS;
            let without = (total - count) / (1.0 - frequency) + SMOOTHING_ROWS;
            count / total * (within / without).ln().powi(2)
        };
        counts.iter().zip(frequencies).map(part).sum()
    };
    counts.chunks(classes).map(of_term).collect()
}

/// The square of the mean amount in a term's rows. Doubled, it is about as large as a log ratio.
fn squared_shifts(design: &Design, values: &[f64], weights: &[f64], counts: &[f64]) -> Vec<f64> {
    let mut totals = vec![0.0; counts.len()];
    for (row, (value, weight)) in values.iter().zip(weights).enumerate() {
        for place in design.places(row) {
            totals[place] += weight * value;
        }
    }
    let of_term = |(total, count): (&f64, &f64)| (2.0 * total / (count + SMOOTHING_ROWS)).powi(2);
    totals.iter().zip(counts).map(of_term).collect()
}
