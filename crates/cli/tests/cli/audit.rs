//! The search for wrong labels.

use std::fmt::Write;
use std::fs;

use crate::decisions::uniform;
use crate::photos::with_photos;
use crate::{Sandbox, assert_has};

const CLASSES: [&str; 3] = ["a", "=b", "c"];

/// The rows, from 0, that have the next class's label.
const FLIPPED: [u64; 10] = [4, 17, 33, 50, 91, 120, 148, 199, 230, 277];

/// Three well separated classes.
fn table(label_of: impl Fn(u64) -> &'static str) -> String {
    let mut text = "x,y,label\n".to_owned();
    for row in 0..300 {
        let x = 2.0 * (row % 3) as f64 + uniform(2 * row);
        writeln!(text, "{x},{},{}", uniform(2 * row + 1), label_of(row)).unwrap();
    }
    text
}

fn flipped_label(row: u64) -> &'static str {
    CLASSES[(row as usize + usize::from(FLIPPED.contains(&row))) % 3]
}

fn cells(csv: &str) -> Vec<Vec<&str>> {
    let lines = csv.lines().skip(1);
    lines.map(|line| line.split(',').collect()).collect()
}

#[test]
fn flipped_labels_come_first_with_their_true_class_at_any_thread_count() {
    let sandbox = Sandbox::new();
    // A record without a label keeps its number.
    fs::write(
        sandbox.path("t.csv"),
        table(flipped_label).replacen('\n', "\n1,1,\n", 1),
    )
    .unwrap();
    let csv = sandbox.run("audit t.csv --epochs 5 --threads 1");
    assert!(csv.starts_with("row,label,suggested,p_label\n"));
    let lines = cells(&csv);
    let row_of = |line: &Vec<&str>| line[0].parse::<u64>().unwrap() - 2;
    let mut rows = Vec::from_iter(lines.iter().map(row_of));
    rows[..10].sort();
    assert_eq!(rows[..10], FLIPPED);
    rows.sort();
    assert!(rows.into_iter().eq(0..300));
    for line in &lines[..10] {
        assert_eq!(line[2], ["a", "'=b", "c"][row_of(line) as usize % 3]);
    }
    assert!(lines.is_sorted_by_key(|line| line[3].parse::<f64>().unwrap()));

    let notes = sandbox.notes("audit t.csv --epochs 5 --threads 3 -o out.csv");
    assert_eq!(fs::read_to_string(sandbox.path("out.csv")).unwrap(), csv);
    assert_has(&notes, "Another class is suggested for 10,");
}

#[test]
fn copies_cannot_vouch_for_each_other() {
    let sandbox = Sandbox::new();
    let text = table(flipped_label);
    let (_, body) = text.split_once('\n').unwrap();
    fs::write(sandbox.path("t.csv"), text.clone() + &body.repeat(3)).unwrap();
    let csv = sandbox.run("audit t.csv --model trees");
    for line in &cells(&csv)[..40] {
        let original = (line[0].parse::<u64>().unwrap() - 1) % 300;
        assert!(
            FLIPPED.contains(&original) && line[1] != line[2],
            "{line:?}"
        );
    }
}

#[test]
fn a_class_of_one_row_is_predicted_too() {
    let sandbox = Sandbox::new();
    let label_of = |row| {
        if row == 5 {
            "cc"
        } else {
            CLASSES[row as usize % 3]
        }
    };
    fs::write(sandbox.path("t.csv"), table(label_of)).unwrap();
    for options in [
        "--epochs 3",
        "--model coupled",
        "--model softmax --epochs 30",
    ] {
        let notes = sandbox.notes(&format!("audit t.csv {options} -o out.csv"));
        assert_has(&notes, "vouch for a row of `cc`");
        let csv = fs::read_to_string(sandbox.path("out.csv")).unwrap();
        assert_eq!(cells(&csv)[0][..3], ["6", "cc", "c"], "{options}");
    }
}

#[test]
fn noise_gets_no_estimate_and_impossible_audits_are_refused() {
    let sandbox = Sandbox::new();
    let noise = table(|row| if uniform(1000 + row) < 0.1 { "a" } else { "b" });
    fs::write(sandbox.path("t.csv"), &noise).unwrap();
    assert_has(
        &sandbox.notes("audit t.csv --model coupled"),
        "cannot tell which labels",
    );

    fs::write(sandbox.path("one.csv"), table(|_| "a")).unwrap();
    fs::write(sandbox.path("few.csv"), "x,label\n1,a\n2,b\n1.5,a\n2.5,b\n").unwrap();
    for (line, message) in [
        ("audit one.csv", "an audit needs"),
        ("audit few.csv", "an audit needs"),
        ("audit t.csv --time x", "--time does not apply"),
        ("audit t.csv --recipe paper", "--recipe must be default"),
        ("audit t.csv -o t.csv", "is an input"),
    ] {
        assert_has(&sandbox.fail(line), message);
    }
}

#[test]
fn a_misfiled_photo_is_named() {
    let sandbox = with_photos();
    fs::create_dir(sandbox.path("train/dwon")).unwrap();
    for (from, to) in [("across/&25&", "down/stray"), ("down/&25&", "dwon/typo")] {
        let from = sandbox.path(&format!("test/{from}.png"));
        fs::copy(from, sandbox.path(&format!("train/{to}.png"))).unwrap();
    }
    for options in ["--epochs 10", "--encoder cnn --epochs 10"] {
        let csv = sandbox.run(&format!("audit train --independent-rows {options}"));
        assert!(csv.starts_with("row,file,label,suggested,p_label\n"));
        let first = cells(&csv)[..2].concat().join(",");
        assert_has(&first, "stray.png,down,across");
        assert_has(&first, "typo.png,dwon,down");
    }
}
