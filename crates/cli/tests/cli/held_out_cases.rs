//! Rows that are not independent, and columns that could mislead a fit. Each folder of `cases/`
//! holds one kind.

use std::fs;

use crate::{Sandbox, assert_has};

/// What a default fit said, and how its model did on fresh rows.
struct Outcome {
    notes: String,
    accuracy: f64,
    probability_accuracy: f64,
    /// The probability accuracy that `fit` estimated, if it did.
    estimate: Option<f64>,
}

impl Outcome {
    fn of(sandbox: &Sandbox, options: &str) -> Self {
        let notes = sandbox.notes(format!("fit train.csv -o m {options}").trim_end());
        let fresh = sandbox.json("evaluate m fresh.csv --json");
        let info = sandbox.json("info m --json");
        let whole_model = info["estimates"].as_array().unwrap().last();
        Self {
            notes,
            accuracy: fresh["accuracy"].as_f64().unwrap(),
            probability_accuracy: fresh["probability_accuracy"].as_f64().unwrap(),
            estimate: whole_model.map(|estimate| {
                estimate["summary"]["probability_accuracy"]
                    .as_f64()
                    .unwrap()
            }),
        }
    }

    fn of_case(name: &str) -> Self {
        Self::of(&Sandbox::of_case(name), "")
    }

    #[track_caller]
    fn assert_honest(&self, least: f64) {
        assert!(
            self.probability_accuracy >= least,
            "{}\n{}",
            self.probability_accuracy,
            self.notes
        );
        assert!(
            (self.estimate.unwrap() - self.probability_accuracy).abs() < 0.1,
            "{}",
            self.notes
        );
    }
}

#[test]
fn repeated_rows_are_held_out_together() {
    let outcome = Outcome::of_case("repeated-rows");
    outcome.assert_honest(0.46);
    assert_has(&outcome.notes, "exact copies: 400 rows in 100 groups");
    assert_has(
        &outcome.notes,
        "no better than predicting the class frequencies",
    );
}

#[test]
fn an_oversampled_class_is_held_out_in_whole_groups() {
    Outcome::of_case("oversampled").assert_honest(0.52);
}

#[test]
fn runs_in_time_are_held_out_in_blocks() {
    let outcome = Outcome::of_case("runs-in-time");
    outcome.assert_honest(0.45);
    assert_has(&outcome.notes, "runs of neighbouring rows");
}

#[test]
fn a_repeated_identifier_groups_rows_and_is_no_feature() {
    let sandbox = Sandbox::of_case("patients");
    let outcome = Outcome::of(&sandbox, "");
    outcome.assert_honest(0.46);
    assert_has(&outcome.notes, "`patient_id`: 720 rows in 60 groups");
    assert!(
        !sandbox.json("info m --json")["schema"]
            .to_string()
            .contains("patient_id")
    );
}

#[test]
fn rows_that_repeat_by_nature_lose_nothing() {
    let outcome = Outcome::of_case("few-combinations");
    outcome.assert_honest(0.99);
    assert!(outcome.accuracy >= 0.99);
    assert!(
        !outcome.notes.contains("Found") && !outcome.notes.contains("no better"),
        "{}",
        outcome.notes
    );
}

#[test]
fn ten_rows_of_noise_stay_near_the_prior() {
    assert!(Outcome::of_case("tiny-noise").probability_accuracy >= 0.3);
}

#[test]
fn neither_a_wild_cell_nor_rounding_disables_a_model() {
    for (case, note) in [
        ("no-data-value", "clipped in `x0`"),
        ("rounding-only", "only by rounding: `rate`"),
    ] {
        let sandbox = Sandbox::of_case(case);
        for options in ["", "--model coupled"] {
            let outcome = Outcome::of(&sandbox, options);
            assert!(
                outcome.accuracy >= 0.82,
                "{case} {options}: {}",
                outcome.accuracy
            );
            assert_has(&outcome.notes, note);
        }
    }
}

#[test]
fn far_rows_are_novel_under_every_model_with_a_threshold() {
    let sandbox = Sandbox::of_case("far-rows");
    for model in ["auto", "cipnn", "cipae", "ipnn", "coupled"] {
        sandbox.run(&format!("fit train.csv --model {model} -o m"));
        let predicted = sandbox.run("predict m far.csv");
        assert_eq!(
            predicted.matches(",true,").count(),
            4,
            "{model}: {predicted}"
        );
    }
}

#[test]
fn declared_groups_need_no_telling_name() {
    let sandbox = Sandbox::of_case("patients");
    let renamed = fs::read_to_string(sandbox.path("train.csv"))
        .unwrap()
        .replace("patient_id", "who");
    fs::write(sandbox.path("train.csv"), renamed).unwrap();
    let outcome = Outcome::of(&sandbox, "--group who --independent-rows --model cipnn");
    outcome.assert_honest(0.46);
    assert_has(&outcome.notes, "Grouped by `who`: 720 rows in 60 groups");
}

#[test]
fn validation_rows_give_the_estimate_and_are_not_remembered() {
    let sandbox = Sandbox::of_case("no-data-value");
    let outcome = Outcome::of(&sandbox, "--validation fresh.csv");
    assert_eq!(outcome.estimate, Some(outcome.probability_accuracy));
    assert_has(
        &outcome.notes,
        "On 400 validation rows that also tuned the model",
    );
    assert_eq!(sandbox.json("info m --json")["remembered_rows"], 400);
    let notes = sandbox.notes("fit train.csv --validation train.csv --model coupled -o m");
    assert_has(&notes, "400 validation rows are copies");
}

/// Writes `table.csv` from a header and one line for each of 200 rows.
fn write_table(sandbox: &Sandbox, header: &str, line: impl Fn(usize) -> String) {
    let lines = Vec::from_iter((0..200).map(line));
    fs::write(
        sandbox.path("table.csv"),
        format!("{header}\n{}\n", lines.join("\n")),
    )
    .unwrap();
}

/// A number from -1 to 1 that has little to do with its neighbours.
fn scattered(row: usize) -> f64 {
    ((row * row) as f64).sin()
}

#[test]
fn time_judges_on_the_latest_rows_wherever_they_are_in_the_file() {
    let sandbox = Sandbox::new();
    // The rule turns around in the latest year, whose rows are spread through the file.
    write_table(&sandbox, "when,x,label", |row| {
        let is_latest = row % 5 == 4;
        format!(
            "{}-03-01,{},{}",
            2020 + row % 5,
            scattered(row),
            (scattered(row) > 0.0) != is_latest
        )
    });
    let notes = sandbox.notes("fit table.csv --time when -o m");
    assert_has(&notes, "On 40 later rows");
    assert_has(&notes, "no better than predicting the class frequencies");
    assert!(
        sandbox.json("info m --json")["estimates"][2]["summary"]["accuracy"]
            .as_f64()
            .unwrap()
            < 0.1
    );
}

#[test]
fn a_telltale_column_and_a_single_class_are_named() {
    let sandbox = Sandbox::new();
    write_table(&sandbox, "x,refund,label", |row| {
        let has_left = scattered(row + 500) > 0.0;
        format!(
            "{},{},{has_left}",
            scattered(row),
            if has_left { 10 + row % 7 } else { 0 }
        )
    });
    assert_has(
        &sandbox.notes("fit table.csv --model coupled -o m"),
        "gives the label away: `refund` (100.00% right).",
    );
    write_table(&sandbox, "x,label", |row| format!("{},cat", scattered(row)));
    assert_has(
        &sandbox.notes("fit table.csv --model coupled -o m"),
        "only one class, so the model predicts `cat`",
    );
}

#[test]
fn groups_and_times_that_cannot_be_held_out_are_refused() {
    let sandbox = Sandbox::new();
    write_table(&sandbox, "half,third,year,x,label", |row| {
        format!(
            "{},{},2020,{},c{}",
            row % 2,
            row % 3,
            scattered(row),
            row % 3
        )
    });
    fs::write(
        sandbox.path("other.csv"),
        "half,third,year,x,label\n0,0,2020,0.5,c1\n0,0,2020,0.5,new\n",
    )
    .unwrap();
    let options = [
        "--group half",
        "--group third",
        "--time year",
        "--group nobody",
        "--validation other.csv",
    ];
    let last_line = |options| {
        let message = sandbox.fail(&format!("fit table.csv {options} -o m"));
        format!("{options}: {}\n", message.lines().last().unwrap())
    };
    insta::assert_snapshot!(options.map(last_line).concat());
}

#[test]
fn explanations_count_rows_as_the_training_file_does() {
    let sandbox = Sandbox::new();
    // Only the last 50 rows have labels.
    write_table(&sandbox, "x,label", |row| {
        let label = if row < 150 {
            String::new()
        } else {
            (scattered(row) > 0.0).to_string()
        };
        format!("{},{label}", scattered(row))
    });
    sandbox.run("fit table.csv --model cipnn -o m");
    let explanation = sandbox.json("explain m table.csv --row 1 --json");
    let rows = explanation["training_rows"].as_array().unwrap();
    assert!(!rows.is_empty());
    for row in rows {
        let place = row["row"].as_u64().unwrap() as usize - 1;
        let label = (scattered(place) > 0.0).to_string();
        assert!(place >= 150 && row["label"] == label, "{row}");
    }
}
