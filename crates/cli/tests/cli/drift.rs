//! Drift, and the columns that make a row novel.

use std::fs;

use indet::drift::Monitor;
use indet::parts::ip_data::{self, Format, Wanted};
use indet::{Features, NovelCause, Pipeline};
use serde_json::Value;

use crate::{Sandbox, assert_has};

const HEADER: [&str; 9] = [
    "height", "span", "income", "flag", "sparse", "region", "code", "gappy", "label",
];

type Row = [String; 9];

/// Seeded rows. `span` follows `height`, and `sparse` is nearly always missing.
fn rows(count: usize, seed: u64) -> Vec<Row> {
    let mut state = seed;
    let mut uniform = move || {
        state = state
            .wrapping_mul(6364136223846793005)
            .wrapping_add(1442695040888963407);
        (state >> 11) as f64 / (1_u64 << 53) as f64
    };
    let row = |_| {
        let [
            height,
            noise,
            income,
            flag,
            sparse,
            region,
            code,
            gappy,
            label,
        ] = std::array::from_fn(|_| uniform());
        let below =
            |value: f64, share: f64| (value < share).then(|| format!("{:.3}", value / share));
        [
            format!("{:.1}", 150.0 + 40.0 * height),
            format!("{:.1}", 150.0 + 40.0 * height + 3.0 * noise),
            format!("{:.2}", (8.0 * income).exp()),
            u8::from(flag < 0.01).to_string(),
            below(sparse, 0.06).unwrap_or_default(),
            ["north", "north", "north", "south", "east"][(5.0 * region) as usize].into(),
            ["1", "1", "1", "2", "3"][(5.0 * code) as usize].into(),
            below(gappy, 0.8).unwrap_or_default(),
            if label < height { "tall" } else { "short" }.into(),
        ]
    };
    (0..count).map(row).collect()
}

fn write(sandbox: &Sandbox, name: &str, rows: &[Row]) {
    let lines = Vec::from_iter(rows.iter().map(|row| row.join(",")));
    let text = format!("{}\n{}\n", HEADER.join(","), lines.join("\n"));
    fs::write(sandbox.path(name), text).unwrap();
}

fn fitted() -> Sandbox {
    let sandbox = Sandbox::new();
    write(&sandbox, "train.csv", &rows(1500, 1));
    sandbox.run("fit train.csv --model coupled -o m");
    sandbox
}

fn place(column: &str) -> usize {
    HEADER.iter().position(|name| *name == column).unwrap()
}

fn drifted(report: &Value) -> Vec<&str> {
    let columns = report["columns"].as_array().unwrap().iter();
    columns
        .filter(|column| column["drifted"] == true)
        .map(|column| column["column"].as_str().unwrap())
        .collect()
}

fn features(sandbox: &Sandbox, model: &Pipeline, rows: &[Row]) -> Features {
    write(sandbox, "rows.csv", rows);
    let known = model.known(false);
    let path = sandbox.path("rows.csv");
    let data = ip_data::read(
        &path,
        Wanted::Known(&known),
        &Format::default(),
        &mut |_| {},
    );
    data.unwrap().features
}

#[test]
fn a_broken_column_is_named_alone_and_in_words() {
    let sandbox = fitted();
    type Break = fn(&str) -> String;
    let emptied: Break = |_| String::new();
    let divided: Break = |cell| (cell.parse::<f64>().unwrap() / 30.0).to_string();
    let swapped: Break = |cell| {
        let pairs = [("1", "2"), ("2", "1"), ("north", "east"), ("east", "north")];
        let pair = pairs.into_iter().find(|(from, _)| *from == cell);
        pair.map_or(cell, |(_, to)| to).into()
    };
    let renamed: Break = |cell| format!("x{cell}");
    for (column, change, words) in [
        ("height", emptied, "missing 0% -> 100%"),
        ("height", divided, "about 30 times smaller"),
        ("height", renamed, "text instead of numbers in 100% of rows"),
        ("income", divided, "times smaller"),
        ("flag", divided, "about 30 times smaller"),
        ("flag", emptied, "missing 0% -> 100%"),
        ("sparse", emptied, "% -> 100%"),
        ("sparse", divided, "times smaller"),
        ("region", renamed, "new categories 0% -> 100%"),
        ("region", swapped, "`region`: `"),
        ("code", swapped, "`code`: the value"),
    ] {
        let mut rows = rows(800, 2);
        for cell in rows.iter_mut().map(|row| &mut row[place(column)]) {
            if !cell.is_empty() {
                *cell = change(cell);
            }
        }
        write(&sandbox, "new.csv", &rows);
        assert_eq!(drifted(&sandbox.json("drift m new.csv --json")), [column]);
        assert_has(&sandbox.run("drift m new.csv"), words);
    }
}

#[test]
fn like_rows_do_not_drift_and_batches_change_nothing() {
    let sandbox = fitted();
    let model = Pipeline::open(sandbox.path("m")).unwrap();
    for (seed, count) in (2..).zip([3, 10, 30, 100, 300, 1000, 5000]) {
        let features = features(&sandbox, &model, &rows(count, seed));
        let mut whole = Monitor::new(&model);
        whole.add(&features).unwrap();
        let report = whole.report().unwrap();
        assert!(!report.drifted, "{report:#?}");

        let mut in_batches = Monitor::new(&model);
        for batch in Vec::from_iter(0..count).chunks(70) {
            in_batches.add(&features.select(batch)).unwrap();
        }
        assert_eq!(in_batches.report().unwrap(), report);
    }
}

#[test]
fn an_absent_column_is_a_finding_but_no_rows_are_an_error() {
    let sandbox = fitted();
    let text = fs::read_to_string(sandbox.path("train.csv")).unwrap();
    fs::write(sandbox.path("new.csv"), text.replacen("height", "other", 1)).unwrap();
    let report = sandbox.json("drift m new.csv --json");
    assert_eq!(drifted(&report), ["height"]);
    assert_eq!(report["columns"][0]["changes"][0]["kind"], "absent");
    assert_eq!(report["novelty"]["drifted"], true);

    write(&sandbox, "none.csv", &[]);
    assert_has(&sandbox.fail("drift m none.csv"), "no rows");
}

#[test]
fn predictions_drift_with_the_rows() {
    let sandbox = fitted();
    let mut rows = rows(2000, 2);
    rows.retain(|row| row[place("height")].as_str() > "175");
    write(&sandbox, "new.csv", &rows);
    let report = sandbox.json("drift m new.csv --json");
    assert_eq!(drifted(&report), ["height", "span"]);
    assert_eq!(report["predictions"]["drifted"], true);
}

#[test]
fn novel_columns_are_the_planted_ones_and_typical_values_undo_them() {
    let sandbox = fitted();
    let model = Pipeline::open(sandbox.path("m")).unwrap();
    let threshold = model.description().novelty_threshold.unwrap();
    let typical = ["170", "171.5", "55", "0", "", "north", "1", "0.5", "tall"].map(String::from);
    let is_novel = |row: &Row| {
        let features = features(&sandbox, &model, std::slice::from_ref(row));
        model.predict(&features).unwrap().novelty[0] > threshold
    };
    let planted = |cells: &[(&str, &str)]| {
        let mut row = typical.clone();
        for &(column, cell) in cells {
            row[place(column)] = cell.into();
        }
        row
    };
    assert!(!is_novel(&planted(&[("gappy", "")])));
    assert!(is_novel(&planted(&Vec::from_iter(
        HEADER[..8].iter().map(|&name| (name, ""))
    ))));

    for (column, cell, cause) in [
        ("income", "", NovelCause::Missing),
        ("height", "1700", NovelCause::FarOutside),
        ("span", "152", NovelCause::Unusual),
    ] {
        let row = planted(&[(column, cell), ("gappy", "0.6")]);
        let found = model.novel_columns(&features(&sandbox, &model, std::slice::from_ref(&row)), 0);
        let found = Vec::from_iter(
            found
                .unwrap()
                .into_iter()
                .map(|found| (found.column, found.cause)),
        );
        assert_eq!(found, [(column.to_owned(), cause)]);
    }

    let both = [planted(&[("region", "west"), ("income", "")])];
    let found = model
        .novel_columns(&features(&sandbox, &model, &both), 0)
        .unwrap();
    assert_eq!(
        Vec::from_iter(found.iter().map(ToString::to_string)),
        [
            "`income` is missing, though training rows had it",
            "`region` is a category that the model never saw",
        ]
    );

    // Each row gets the span of another, which seldom suits its height.
    let mut fresh = rows(80, 3);
    for (row, other) in fresh.iter_mut().zip(rows(80, 4)) {
        row[place("span")] = other[place("span")].clone();
    }
    let features = features(&sandbox, &model, &fresh);
    let novelty = model.predict(&features).unwrap().novelty;
    let novel = Vec::from_iter((0..fresh.len()).filter(|&row| novelty[row] > threshold));
    assert!(novel.len() >= 10, "{}", novel.len());
    for index in novel {
        let mut row = fresh[index].clone();
        for found in model.novel_columns(&features, index).unwrap() {
            row[place(&found.column)] = typical[place(&found.column)].clone();
        }
        assert!(!is_novel(&row), "{:?}", fresh[index]);
    }
    assert!(model.novel_columns(&features, fresh.len()).is_err());
}

#[test]
fn images_have_predictions_and_novelty_but_no_columns() {
    let sandbox = Sandbox::of_case("pixel-scale");
    sandbox.run("fit floats.npz --model coupled -o m");
    let report = sandbox.json("drift m floats.npz --json");
    assert_eq!(report["columns"], serde_json::json!([]));
    assert_eq!(report["novelty"]["expected"], 0.01);
    assert_eq!(report["predictions"]["class_change"], Value::Null);

    let older = sandbox.notes("drift format-3.safetensors floats.npz");
    assert_has(&older, "too old");
}

#[test]
fn groups_and_a_model_that_learnt_nothing_raise_no_alarm() {
    let sandbox = Sandbox::of_case("patients");
    sandbox.run("fit train.csv --model coupled -o m");
    let report = sandbox.json("drift m fresh.csv --json");
    assert_eq!(report["drifted"], false, "{report:#}");
}
