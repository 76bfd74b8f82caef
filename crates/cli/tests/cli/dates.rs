//! Dates as features. `cases/dates/write.py` made the files.

use crate::*;

const SPELLINGS: [&str; 6] = [
    "iso.csv",
    "day-first.csv",
    "month-first.csv",
    "sheet.xlsx",
    "dates.parquet",
    "zoned.parquet",
];

const ROWS: usize = 1200;

/// A number from 0 to 1 that looks random, and depends only on these two.
fn noise(row: usize, stream: usize) -> f64 {
    let angle = 12.9898 * row as f64 + 78.233 * stream as f64;
    (43_758.545_3 * angle.sin()).rem_euclid(1.0)
}

/// Two rows a day, with the label that `is_yes` gives a row and its `x`.
fn write_orders(
    sandbox: &Sandbox,
    name: &str,
    rows: impl Iterator<Item = usize>,
    is_yes: impl Fn(usize, f64) -> bool,
) {
    let line = |row: usize| {
        let day = row / 2;
        let date = format!(
            "{}-{:02}-{:02}",
            2024 + day / 336,
            day / 28 % 12 + 1,
            day % 28 + 1
        );
        let x = noise(row, 1);
        format!("{date},{x:.4},{}\n", is_yes(row, x))
    };
    let text = "ordered,x,label\n".to_owned() + &String::from_iter(rows.map(line));
    fs::write(sandbox.path(name), text).unwrap();
}

fn estimated_accuracy(sandbox: &Sandbox) -> f64 {
    let info = sandbox.json("info m --json");
    let estimate = info["estimates"].as_array().unwrap().last().unwrap();
    estimate["summary"]["accuracy"].as_f64().unwrap()
}

fn accuracy_on(sandbox: &Sandbox, name: &str) -> f64 {
    sandbox.json(&format!("evaluate m {name} --json"))["accuracy"]
        .as_f64()
        .unwrap()
}

#[test]
fn a_weekday_is_learnt_from_every_spelling_and_predicted_from_every_other() {
    let sandbox = Sandbox::of_case("dates");
    // A Friday and a Sunday, years after the training rows.
    let later = "ordered,label\n2031-01-03,busy\n5 Jan 2031,quiet\n";
    fs::write(sandbox.path("later.csv"), later).unwrap();
    let mut expected = None;
    for name in SPELLINGS {
        sandbox.run(&format!("fit {name} --model coupled -o m"));
        assert_eq!(accuracy_on(&sandbox, "later.csv"), 1.0, "{name}");
        for other in ["iso.csv", name] {
            let predicted = sandbox.run(&format!("predict m {other}"));
            assert_eq!(
                *expected.get_or_insert(predicted.clone()),
                predicted,
                "{name}"
            );
        }
    }
    for name in SPELLINGS {
        assert_eq!(
            Some(sandbox.run(&format!("predict m {name}"))),
            expected,
            "{name}"
        );
    }
    fs::write(sandbox.path("one.csv"), "ordered\n03/01/2031\n").unwrap();
    assert_has(&sandbox.fail("predict m one.csv"), "--date-order day-first");
    let reasons = sandbox.run("predict m one.csv --date-order day-first --reasons 1");
    assert_has(&reasons, "ordered (weekday),Friday");
}

#[test]
fn a_label_that_runs_with_time_is_judged_on_later_rows() {
    let sandbox = Sandbox::new();
    let in_runs = |row: usize, _| noise(row / 20, 2) < 0.5;
    write_orders(&sandbox, "later.csv", ROWS..2 * ROWS, in_runs);
    write_orders(&sandbox, "sorted.csv", 0..ROWS, in_runs);
    write_orders(
        &sandbox,
        "shuffled.csv",
        (0..ROWS).map(|row| row * 467 % ROWS),
        in_runs,
    );
    for name in ["sorted.csv", "shuffled.csv"] {
        let notes = sandbox.notes(&format!("fit {name} --model trees -o m"));
        assert_has(&notes, "judged on later rows");
        let excess = estimated_accuracy(&sandbox) - accuracy_on(&sandbox, "later.csv");
        assert!(excess < 0.15, "{name}: {excess}");
    }
    sandbox.run("fit sorted.csv --model trees --independent-rows -o m");
    let excess = estimated_accuracy(&sandbox) - accuracy_on(&sandbox, "later.csv");
    assert!(excess > 0.3, "{excess}");
}

#[test]
fn a_date_that_follows_a_file_sorted_by_class_is_left_out() {
    let sandbox = Sandbox::new();
    write_orders(&sandbox, "sorted.csv", 0..ROWS, |row, _| 2 * row > ROWS);
    let notes = sandbox.notes("fit sorted.csv --model coupled -o m");
    assert_has(&notes, "Left out `ordered`");
    assert!(estimated_accuracy(&sandbox) < 0.6);
}

#[test]
fn much_later_dates_are_neither_novel_nor_drift() {
    let sandbox = Sandbox::new();
    let drifting = |row: usize, x: f64| {
        x + 0.3 * noise(row, 3) > 0.9 - 0.4 * row.min(ROWS) as f64 / ROWS as f64
    };
    write_orders(&sandbox, "train.csv", 0..ROWS, drifting);
    write_orders(&sandbox, "later.csv", 9 * ROWS..9 * ROWS + 300, drifting);
    assert_has(
        &sandbox.notes("fit train.csv --model coupled -o m"),
        "`ordered (year)`",
    );
    assert!(accuracy_on(&sandbox, "later.csv") > 0.8);
    let output = sandbox
        .command("drift m later.csv --json")
        .output()
        .unwrap();
    let report: serde_json::Value = serde_json::from_slice(&output.stdout).unwrap();
    let columns = report["columns"].as_array().unwrap();
    assert!(
        columns.iter().all(|column| column["drifted"] == false),
        "{report}"
    );
    assert!(
        report["novelty"]["share"].as_f64().unwrap() < 0.05,
        "{report}"
    );
}
