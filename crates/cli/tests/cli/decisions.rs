//! Costs and conformal sets.

use std::fmt::Write;
use std::fs;
use std::ops::Range;

use indet::{DecisionRule, Pipeline};

use crate::{Sandbox, assert_has};

const PREDICTIONS: &str = "p_<=50K,p_None,label,set
0.9,0.1,<=50K,<=50K
0.7,0.3,None,<=50K|None
0.6,0.4,<=50K,None
0.2,0.8,None,None
0.95,0.05,<=50K,
";

/// A number from 0 to 1 that looks random, and is the same for the same key.
pub fn uniform(key: u64) -> f64 {
    let mut bits = key.wrapping_add(1);
    for _ in 0..3 {
        bits = bits.wrapping_mul(0x9E37_79B9_7F4A_7C15);
        bits ^= bits >> 29;
    }
    bits as f64 / u64::MAX as f64
}

/// Two noisy columns, and a class `bad` in about one row of six.
fn write_table(sandbox: &Sandbox, name: &str, rows: Range<u64>) {
    let mut text = "a,b,label\n".to_owned();
    for row in rows {
        let [a, b, chance] = [0, 1, 2].map(|column| uniform(3 * row + column));
        let label = if chance < 0.5 * a * a { "bad" } else { "good" };
        writeln!(text, "{a},{b},{label}").unwrap();
    }
    fs::write(sandbox.path(name), text).unwrap();
}

#[test]
fn score_gives_costs_and_judges_the_sets_of_a_file() {
    let sandbox = Sandbox::new();
    fs::write(sandbox.path("p.csv"), PREDICTIONS).unwrap();
    let line = "score p.csv --cost none=4 --cost <=50k=1 --coverage 0.9";
    let scores = sandbox.json(&format!("{line} --json"));
    assert_eq!(scores["positive_class"], 1);
    assert_eq!(scores["precision"], 1.0);
    assert_eq!(scores["recall"], 0.5);
    assert_eq!(scores["baseline"]["accuracy"], 0.6);
    assert_eq!(scores["cost"]["decision"], 0.2);
    assert_eq!(scores["cost"]["most_probable"], 0.8);
    assert_eq!(scores["cost"]["best_constant"], 0.6);
    assert_eq!(scores["sets"]["coverage"], 0.6);
    assert_eq!(scores["sets"]["per_class"][1]["mean_size"], 1.5);
    assert_has(
        &sandbox.run(line),
        "60.00% (target: 90.00%; the file's own sets)",
    );

    fs::write(sandbox.path("q.csv"), PREDICTIONS.replace(",set", ",other")).unwrap();
    assert_has(
        &sandbox.notes("score q.csv --coverage 0.9"),
        "on its own rows",
    );
}

#[test]
fn impossible_costs_and_coverages_are_named() {
    let sandbox = Sandbox::new();
    fs::write(sandbox.path("p.csv"), PREDICTIONS.replace("|None", "|test")).unwrap();
    write_table(&sandbox, "t.csv", 0..60);
    sandbox.run("fit t.csv --model softmax --epochs 1 -o m");
    let old = concat!(
        env!("CARGO_MANIFEST_DIR"),
        "/tests/cli/models/v5-cipnn.safetensors"
    );
    fs::copy(old, sandbox.path("old")).unwrap();
    for (line, message) in [
        (
            "score p.csv --cost x=2",
            "[2] error: --cost: a cost is given for `x`",
        ),
        ("score p.csv --cost None=2 --cost none=3", "two costs"),
        (
            "score p.csv --cost None=-2",
            "--cost must be finite and 0 or more",
        ),
        ("score p.csv --cost None", "such as default=5"),
        (
            "score p.csv --coverage 90",
            "--coverage must be above 0 and below 1",
        ),
        (
            "score p.csv --coverage 0.9",
            "p.csv: data row 2, column `set`: `test`",
        ),
        (
            "evaluate m t.csv --coverage 0.9",
            "this model held none out",
        ),
        (
            "evaluate old t.csv --coverage 0.9",
            "format 5 cannot give sets",
        ),
    ] {
        assert_has(&sandbox.fail(line), message);
    }
}

#[test]
fn every_model_that_holds_rows_out_covers_each_class() {
    let sandbox = Sandbox::new();
    write_table(&sandbox, "t.csv", 0..900);
    write_table(&sandbox, "v.csv", 900..1800);
    write_table(&sandbox, "new.csv", 2000..5000);
    for options in [
        "--epochs 3",
        "--model coupled",
        "--model trees",
        "--model softmax --epochs 5 --validation v.csv",
    ] {
        sandbox.run(&format!("fit t.csv {options} -o m"));
        let scores = sandbox.json("evaluate m new.csv --coverage 0.9 --cost bad=5 --json");
        for class in scores["sets"]["per_class"].as_array().unwrap() {
            let coverage = class["coverage"].as_f64().unwrap();
            assert!((0.83..0.97).contains(&coverage), "{options}: {coverage}");
        }
        assert_eq!(scores["baseline_is_from_training"], true);
    }
}

#[test]
fn the_library_names_decisions_and_sets() {
    let sandbox = Sandbox::new();
    write_table(&sandbox, "t.csv", 0..300);
    sandbox.run("fit t.csv --model coupled -o m");
    let model = Pipeline::open(sandbox.path("m")).unwrap();
    let data = model.read(sandbox.path("t.csv")).unwrap();
    let predicted = model.log_probabilities(&data.features).unwrap();
    let rule = DecisionRule {
        costs: vec![("BAD".into(), 3.0)],
        coverage: Some(0.9),
    };
    let decider = model.decider(&rule).unwrap();
    let [decisions, sets] = decider.columns(&predicted).try_into().unwrap();
    let listed = decider.decide(&predicted).sets.unwrap();
    assert_eq!([decisions.name, sets.name], ["decision", "set"]);
    for (row, p_bad) in predicted.probabilities().column(0).iter().enumerate() {
        assert_eq!(decisions.cells[row] == "bad", *p_bad > 0.25);
        assert_eq!(sets.cells[row] == "bad|good", listed[row] == [0, 1]);
    }
    assert!(sets.cells.contains(&"bad|good".into()));
    let notes = sandbox.notes("evaluate m t.csv --coverage 0.99");
    assert_has(&notes, "Every set holds `bad`:");
}
