//! Models of free text, on made-up reviews whose telling words are known.

use std::fs;

use serde_json::Value;

use super::{Sandbox, assert_has};

const ROWS: usize = 240;
const FILLERS: [&str; 12] = [
    "box", "came", "today", "with", "our", "usual", "order", "from", "that", "shop", "near", "home",
];

/// Repeatable, and unrelated between its arguments.
fn pick(row: usize, draw: usize, choices: usize) -> usize {
    let mixed = ((row * 64 + draw) as u64 + 1).wrapping_mul(0x9E37_79B9_7F4A_7C15);
    let mixed = (mixed ^ (mixed >> 29)).wrapping_mul(0xBF58_476D_1CE4_E5B9);
    (mixed >> 33) as usize % choices
}

/// Words that say nothing, and a name that no other row has.
fn chatter(row: usize) -> String {
    let words = (0..7).map(|draw| FILLERS[pick(row, draw, FILLERS.len())]);
    format!("{} quixote{row}", Vec::from_iter(words).join(" "))
}

fn write(sandbox: &Sandbox, name: &str, heading: &str, lines: impl Iterator<Item = String>) {
    let lines = Vec::from_iter(lines).join("\n");
    fs::write(sandbox.path(name), format!("{heading}\n{lines}\n")).unwrap();
}

/// One word and the price each say something of the label.
fn reviews(rows: usize) -> Sandbox {
    let sandbox = Sandbox::new();
    let line = |row: usize| {
        let class = row % 2;
        let is_misleading = pick(row, 10, 10) == 0;
        let word = ["dreadful", "splendid"][class ^ usize::from(is_misleading)];
        let price = 10 + 2 * class + pick(row, 11, 6);
        format!("{price},{word} {},{}", chatter(row), ["bad", "good"][class])
    };
    write(
        &sandbox,
        "reviews.csv",
        "price,review,label",
        (0..rows).map(line),
    );
    sandbox
}

fn number(json: &Value) -> f64 {
    json.as_f64().unwrap()
}

#[test]
fn the_words_of_a_pooled_model_sum_up_and_match_their_deletion() {
    let sandbox = reviews(ROWS);
    let notes = sandbox.notes("fit reviews.csv -o model --epochs 2");
    assert_has(&notes, "a linear model of the text");
    assert!(!notes.contains("copies"), "{notes}");
    let rows = [
        "14,That box came SPLENDID today with our order",
        "14,That box came today with our order",
        "14,",
    ];
    write(
        &sandbox,
        "new.csv",
        "price,review",
        rows.map(String::from).into_iter(),
    );

    let explain = |row| {
        sandbox.json(&format!(
            "explain model new.csv --row {row} --top 50 --json"
        ))
    };
    let whole = explain(1);
    let reasons = whole["features"].as_array().unwrap();
    assert_eq!(whole["prediction"], "good");
    assert_eq!(reasons[0]["feature"], "review");
    assert_eq!(reasons[0]["value"], "splendid");
    let total: f64 = reasons.iter().map(|one| number(&one["evidence"])).sum();
    assert!((number(&whole["base"]) + total - number(&whole["log_odds"])).abs() < 1e-6);

    let good = number(&explain(2)["probabilities"]["good"]);
    let fall = number(&whole["log_odds"]) - (good / (1.0 - good)).ln();
    let ratio = number(&reasons[0]["evidence"]) / fall;
    assert!((0.7..1.4).contains(&ratio), "{ratio}");

    // The last row has no words to fill its third reason with.
    let table = sandbox.run("predict model new.csv --reasons 3");
    assert_has(&table, ",review,splendid,");
    assert_has(table.lines().last().unwrap(), ",,,0");
}

#[test]
fn every_command_takes_a_model_of_text_alone_and_its_file_has_no_words() {
    let sandbox = reviews(ROWS);
    assert_has(
        &sandbox.notes("fit reviews.csv -o model --ignore price"),
        "Fitted text",
    );
    let file = fs::read(sandbox.path("model")).unwrap();
    let file = String::from_utf8_lossy(&file).to_lowercase();
    for word in ["quixote", "splendid", "dreadful"] {
        assert!(!file.contains(word), "{word}");
    }

    assert_has(&sandbox.run("info model"), "no words are stored");
    assert_has(&sandbox.run("explain model reviews.csv"), "“dreadful”");
    let row = sandbox.run("explain model reviews.csv --row 2 --training reviews.csv");
    assert_has(&row, "review has “");
    assert_has(row.lines().last().unwrap(), "quixote");
    sandbox.run("report model reviews.csv -o report.html");
    let report = fs::read_to_string(sandbox.path("report.html")).unwrap();
    assert_has(&report, "“splendid”");
    sandbox.run("drift model reviews.csv");
    sandbox.run("audit reviews.csv --ignore price -o audit.csv");

    let foreign = ["Ce paquet est arrivé très abîmé hier soir".to_owned()];
    write(&sandbox, "foreign.csv", "review", foreign.into_iter());
    let foreign = sandbox.json("explain model foreign.csv --row 1 --json");
    assert_eq!(foreign["is_novel"], true);
}

#[test]
fn copies_of_a_text_do_not_flatter_the_estimate() {
    let sandbox = Sandbox::new();
    let line = |row: usize| {
        let original = row % (ROWS / 3);
        format!(
            "{},{}",
            chatter(original),
            ["bad", "good"][pick(original, 12, 2)]
        )
    };
    write(&sandbox, "copies.csv", "review,label", (0..ROWS).map(line));
    let notes = sandbox.notes("fit copies.csv -o model --text review");
    assert_has(&notes, "Found copies of texts");
    assert_has(&notes, "no better than predicting the class frequencies");
}

#[test]
fn a_model_that_cannot_read_text_says_so() {
    let sandbox = reviews(40);
    let notes = sandbox.notes("fit reviews.csv -o model --model coupled");
    assert_has(&notes, "cannot read the words of `review`");
    write(
        &sandbox,
        "prices.csv",
        "price",
        ["12".to_owned()].into_iter(),
    );
    sandbox.run("predict model prices.csv");

    let refusal = sandbox.fail("fit reviews.csv -o other --model trees --ignore price");
    assert_has(&refusal, "cannot read free text");
    let refusal = sandbox.fail("fit reviews.csv -o other --model text --ignore review");
    assert_has(&refusal, "needs a column of free text");
}
