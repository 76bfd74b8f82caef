//! Each word's part in a score, and in any prediction that is built on the score.
//!
//! A model holds no text, so the words come from the text that is being explained.

use std::collections::HashMap;
use std::ops::Range;

use crate::model::Model;
use crate::term;
use crate::terms::{of_text, term_value};
use crate::tokens::{Shape, Token, normalise, tokens};

/// In a script without spaces, neighbouring letters are named together if the credit of one is at
/// least this share of the other's, up to so many letters.
const LEAST_CREDIT_RATIO: f64 = 0.3;
const MOST_JOINED_LETTERS: usize = 8;

/// A word or a mark of a text, wherever it stands there.
#[derive(Debug, Clone, PartialEq)]
pub struct Word {
    /// In lower case.
    pub text: String,
    /// Its part in the score.
    pub credit: f64,
    /// Its bytes in the normalised text.
    spans: Vec<Range<usize>>,
}

/// What one edit of a text did.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Change {
    /// To [`Model::total_credit`].
    pub credit: f64,
    /// To the prediction that is being explained.
    pub prediction: f64,
}

impl Model {
    /// The different words of a text in a column, in order. Their credits sum to
    /// [`Model::total_credit`]. A pair of words gives half of its weight to each.
    pub fn words(&self, text: &str, column: usize, direction: &[f64]) -> Vec<Word> {
        let text = normalise(text);
        let tokens = tokens(&text);
        let credits = self.token_credits(&text, &tokens, column, direction);
        let mut words = Vec::<Word>::new();
        let mut places = HashMap::new();
        for run in runs(&tokens, &credits) {
            let span = tokens[run.start].span.start..tokens[run.end - 1].span.end;
            let spelling = &text[span.clone()];
            let place = *places.entry(spelling).or_insert(words.len());
            if place == words.len() {
                words.push(Word {
                    text: spelling.into(),
                    credit: 0.0,
                    spans: Vec::new(),
                });
            }
            words[place].credit += credits[run].iter().sum::<f64>();
            words[place].spans.push(span);
        }
        words
    }

    /// What a text in a column adds to the scores, along a `direction` that has one factor an output.
    pub fn total_credit(&self, text: &str, column: usize, direction: &[f64]) -> f64 {
        let mut scores = vec![0.0; self.outputs()];
        self.add_scores(&of_text(text, column), &mut scores);
        along(direction, &scores)
    }

    fn token_credits(
        &self,
        text: &str,
        tokens: &[Token],
        column: usize,
        direction: &[f64],
    ) -> Vec<f64> {
        let mut found = Vec::new();
        term::find(text, tokens, column, |occurrence| found.push(occurrence));
        found.sort_unstable();
        let by_term = found.chunk_by(|first, second| first.term == second.term);
        let value = f64::from(term_value(by_term.clone().count()));
        let mut credits = vec![0.0; tokens.len()];
        for occurrences in by_term {
            let Some(weights) = self.weights_of(occurrences[0].term) else {
                continue;
            };
            let owners = occurrences.iter().flat_map(|one| one.tokens);
            let part = value * along(direction, weights) / owners.clone().count() as f64;
            for token in owners {
                credits[token] += part;
            }
        }
        credits
    }
}

fn along<T: Copy + Into<f64>>(direction: &[f64], values: &[T]) -> f64 {
    let pairs = direction.iter().zip(values);
    pairs.map(|(factor, &value)| factor * value.into()).sum()
}

/// The tokens that are named together.
fn runs(tokens: &[Token], credits: &[f64]) -> Vec<Range<usize>> {
    let follows_on = |place: usize| {
        let [before, own] = [&tokens[place - 1], &tokens[place]];
        let ratio = credits[place] / credits[place - 1];
        before.shape == Shape::Letter
            && own.shape == Shape::Letter
            && before.span.end == own.span.start
            && (LEAST_CREDIT_RATIO..=LEAST_CREDIT_RATIO.recip()).contains(&ratio)
    };
    let mut runs = Vec::<Range<usize>>::new();
    for place in 0..tokens.len() {
        match runs.last_mut() {
            Some(run) if run.len() < MOST_JOINED_LETTERS && follows_on(place) => run.end += 1,
            _ => runs.push(place..place + 1),
        }
    }
    runs
}

/// A text without one of its own [words](Model::words).
///
/// # Panics
/// Perhaps, if the word is of another text.
pub fn without_word(text: &str, word: &Word) -> String {
    let text = normalise(text);
    let mut rest = String::with_capacity(text.len());
    let mut start = 0;
    for span in &word.spans {
        rest.extend([&text[start..span.start], " "]);
        start = span.end;
    }
    rest + &text[start..]
}

/// Turns credits of a score into parts of a prediction, so that they sum to the text's `total` part.
///
/// They are scaled by how far the prediction follows the score: over the whole text, and over the
/// `changes` that were tried. What is then lacking goes to the words that point that way, so that
/// none changes its sign.
pub fn rescale(words: &mut [Word], total: f64, changes: &[Change]) {
    let whole = Change {
        credit: words.iter().map(|word| word.credit).sum(),
        prediction: total,
    };
    let changes = changes.iter().chain([&whole]);
    let products = changes.clone().map(|one| one.credit * one.prediction);
    let squares: f64 = changes.map(|one| one.credit.powi(2)).sum();
    let slope = (products.sum::<f64>() / squares.max(f64::MIN_POSITIVE)).max(0.0);

    let lacking = total - slope * whole.credit;
    let claim = |word: &Word| (word.credit * lacking.signum()).max(0.0);
    let claims: f64 = words.iter().map(claim).sum();
    let even_share = (words.len() as f64).recip();
    for word in words {
        let share = if claims > 0.0 {
            claim(word) / claims
        } else {
            even_share
        };
        word.credit = slope * word.credit + share * lacking;
    }
}
