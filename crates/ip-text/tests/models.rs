//! Models of made-up reviews, whose telling words are known.

use std::ops::ControlFlow;

use ip_prob::{Fold, Labels, Splitter};
use ip_text::{Change, Config, CrossValidation, Error, Model, Targets, Terms, rescale};
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

const ROWS: usize = 400;
const TRAINING_ROWS: usize = 300;
const ENGLISH: [&str; 3] = ["dreadful", "passable", "wonderful"];

/// Each text has the word of its class among random ones.
fn reviews(telling: &[&str], space: &str) -> (Terms, Labels) {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(0);
    let classes = Vec::from_iter((0..ROWS).map(|row| row % telling.len()));
    let text = |&class: &usize| {
        let filler = |_| char::from_u32(0x4E00 + rng.random_range(0..60)).unwrap();
        let mut words = Vec::from_iter((0..8).map(filler).map(String::from));
        words.insert(rng.random_range(0..8), telling[class].into());
        words.join(space)
    };
    let texts = Vec::from_iter(classes.iter().map(text));
    let terms = Terms::of_columns(ROWS, &[texts.iter().map(String::as_str).collect()]);
    let indices = classes.iter().map(|&class| class as u32).collect();
    (terms, Labels::new(indices, telling.len()).unwrap())
}

fn fold() -> Fold {
    Fold {
        training: (0..TRAINING_ROWS).collect(),
        held_out: (TRAINING_ROWS..ROWS).collect(),
    }
}

fn cross_validate(terms: &Terms, targets: Targets) -> CrossValidation {
    let carry_on = |_| ControlFlow::Continue(());
    let outcome = Config::default().cross_validate(terms, targets, &[fold()], &carry_on);
    outcome.unwrap()
}

fn score(model: &Model, text: &str) -> Vec<f64> {
    let scores = model.scores(&Terms::of_columns(1, &[vec![text]]));
    scores.into_iter().collect()
}

#[test]
fn pieces_carry_a_class_over_to_a_misspelling() {
    let (terms, labels) = reviews(&ENGLISH, " ");
    let outcome = cross_validate(&terms, Targets::Classes(&labels));
    for (scores, row) in outcome.scores.outer_iter().zip(TRAINING_ROWS..) {
        assert!(scores.iter().all(|&other| other <= scores[row % 3]));
    }
    let scores = score(&outcome.first_model, "Wonderfull");
    assert!(scores[2] > scores[0].max(scores[1]) + 1.0, "{scores:?}");
}

#[test]
fn words_are_found_in_a_script_without_spaces() {
    let (terms, labels) = reviews(&["難吃", "美味"], "");
    let model = cross_validate(&terms, Targets::Classes(&labels)).first_model;
    let text = "丁七美味万丈";
    let words = model.words(text, 0, &[1.0]);
    let total: f64 = words.iter().map(|word| word.credit).sum();
    assert!((total + model.intercepts()[0] - score(&model, text)[0]).abs() < 1e-9);
    let strongest = words.iter().max_by(|a, b| a.credit.total_cmp(&b.credit));
    assert_eq!(strongest.unwrap().text, "美味");
}

#[test]
fn text_that_says_nothing_gives_the_prior() {
    let (terms, _) = reviews(&ENGLISH, " ");
    let spread = |seed| {
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
        let classes = (0..ROWS).map(|_| u32::from(rng.random_bool(0.25)));
        let labels = Labels::new(classes.collect(), 2).unwrap();
        let folds = Splitter::default().folds(&labels, 4, 4, 0);
        let targets = Targets::Classes(&labels);
        let carry_on = |_| ControlFlow::Continue(());
        let outcome = Config::default().cross_validate(&terms, targets, &folds, &carry_on);
        let scores = outcome.unwrap().scores;
        assert!((scores.mean().unwrap() + 3f64.ln()).abs() < 0.4);
        scores.std(0.0)
    };
    // Chance gives some draws of the labels a weak pattern.
    let spreads = Vec::from_iter((1..=12).map(spread));
    assert!(spreads.iter().sum::<f64>() / 12.0 < 0.15, "{spreads:?}");
}

#[test]
fn weights_decide_between_equal_texts() {
    let terms = Terms::of_columns(ROWS, &[["red", "red", "blue", "blue"].repeat(ROWS / 4)]);
    let weights = [9.0, 1.0, 1.0, 3.0].repeat(ROWS / 4);
    let values = [0.0, 1000.0].repeat(ROWS / 2);
    let amounts = Targets::Amounts {
        values: &values,
        weights: Some(&weights),
    };
    let model = cross_validate(&terms, amounts).first_model;
    assert!((score(&model, "red")[0] - 100.0).abs() < 25.0);
    assert!((score(&model, "blue")[0] - 750.0).abs() < 25.0);

    let labels = Labels::new([0, 1].repeat(ROWS / 2), 2).unwrap();
    let labels = labels.with_weights(weights).unwrap();
    let model = cross_validate(&terms, Targets::Classes(&labels)).first_model;
    assert!((score(&model, "red")[0] + 9f64.ln()).abs() < 0.15);
    assert!((score(&model, "blue")[0] - 3f64.ln()).abs() < 0.15);
}

#[test]
fn amounts_are_learnt_and_survive_being_taken_apart() {
    let (terms, _) = reviews(&ENGLISH, " ");
    let values = Vec::from_iter((0..ROWS).map(|row| 1e9 + [0.0, 10.0, 50.0][row % 3]));
    let targets = Targets::Amounts {
        values: &values,
        weights: None,
    };
    let outcome = cross_validate(&terms, targets);
    let errors = &outcome.scores.column(0) - &ndarray::aview1(&values[TRAINING_ROWS..]);
    assert!(errors.pow2().mean().unwrap().sqrt() < 3.0);

    let model = Config::default().fit(&terms, targets, &fold().training, outcome.tuning);
    let model = model.unwrap();
    let rebuild = |terms: &[u32]| {
        let weights = model.weights().to_owned();
        Model::new(terms.into(), weights, model.intercepts().into())
    };
    let rebuilt = rebuild(model.terms()).unwrap();
    assert_eq!(rebuilt.scores(&terms), model.scores(&terms));
    assert_eq!(rebuild(&[]).unwrap_err(), Error::Misshapen);
}

#[test]
fn rescaled_credits_reach_their_total_and_keep_their_signs() {
    let (terms, labels) = reviews(&ENGLISH[..2], " ");
    let model = cross_validate(&terms, Targets::Classes(&labels)).first_model;
    let mut words = model.words("dreadful passable", 0, &[1.0]);
    words[0].credit = -2.0;
    words[1].credit = 2.0;
    // The credits cancel, so only the change tells that the prediction moves half as far.
    let change = Change {
        credit: 2.0,
        prediction: 1.0,
    };
    rescale(&mut words, 0.25, &[change]);
    assert_eq!([words[0].credit, words[1].credit], [-1.0, 1.25]);
}
