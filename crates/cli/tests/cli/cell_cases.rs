//! Cells and files that are easily misread. Each folder of `cases/` holds one kind.

use std::fs;

use crate::{Sandbox, assert_has};

/// Fits the quickest kind of model, saves it as `m`, and returns the notes.
#[track_caller]
fn fit(sandbox: &Sandbox, arguments: &str) -> String {
    sandbox.notes(&format!("fit {arguments} --model coupled -o m"))
}

#[track_caller]
fn assert_accuracy(sandbox: &Sandbox, least: f64) {
    let accuracy = sandbox.json("evaluate m fresh.csv --json")["accuracy"]
        .as_f64()
        .unwrap();
    assert!(accuracy >= least, "{accuracy}");
}

/// Either file may stand for `clean.csv`, in training and in prediction.
#[track_caller]
fn assert_reads_as_clean(sandbox: &Sandbox, arguments: &str) {
    fit(sandbox, "clean.csv");
    let expected = sandbox.run("predict m clean.csv");
    assert_eq!(sandbox.run(&format!("predict m {arguments}")), expected);
    fit(sandbox, arguments);
    assert_eq!(sandbox.run(&format!("predict m {arguments}")), expected);
    assert_eq!(sandbox.run("predict m clean.csv"), expected);
}

#[test]
fn declared_categories_keep_their_spelling() {
    let sandbox = Sandbox::of_case("exact-codes");
    assert_has(
        &fit(&sandbox, "train.csv --categorical code"),
        "`code` (4 kinds)",
    );
    assert_accuracy(&sandbox, 0.99);
}

#[test]
fn padded_codes_are_categories_and_are_found_without_their_zeros() {
    let sandbox = Sandbox::of_case("padded-codes");
    assert_has(&fit(&sandbox, "train.csv"), "categories: `code`");
    assert_accuracy(&sandbox, 0.97);

    let padded = fs::read_to_string(sandbox.path("fresh.csv")).unwrap();
    let unpadded = padded.lines().map(|line| {
        let (others, code) = line.rsplit_once(',').unwrap();
        format!("{others},{}\n", code.trim_start_matches('0'))
    });
    fs::write(sandbox.path("unpadded.csv"), String::from_iter(unpadded)).unwrap();
    assert_eq!(
        sandbox.run("predict m unpadded.csv"),
        sandbox.run("predict m fresh.csv")
    );

    assert_has(
        &fit(&sandbox, "train.csv --numeric code"),
        "numbers: `x0`, `x1`, `code`",
    );
}

#[test]
fn bands_are_categories() {
    let sandbox = Sandbox::of_case("bands");
    assert_has(&fit(&sandbox, "train.csv"), "categories: `code`");
    assert_accuracy(&sandbox, 0.99);
}

#[test]
fn identifiers_are_left_out_though_only_some_have_letters() {
    let sandbox = Sandbox::of_case("mixed-tickets");
    assert_has(
        &fit(&sandbox, "train.csv"),
        "Left out as identifiers: `ticket`",
    );
    assert_accuracy(&sandbox, 0.82);
}

#[test]
fn money_percentages_and_thousands_are_numbers() {
    assert_reads_as_clean(&Sandbox::of_case("money"), "dressed.csv");
}

#[test]
fn one_stands_for_true_and_true_for_one() {
    let sandbox = Sandbox::of_case("true-as-one");
    for training in ["train.csv", "respelt.csv"] {
        fit(&sandbox, training);
        assert_eq!(
            sandbox.run("predict m respelt.csv"),
            sandbox.run("predict m train.csv")
        );
    }
}

#[test]
fn a_column_of_unseen_or_newly_missing_values_is_named() {
    let sandbox = Sandbox::of_case("recoded-column");
    fit(&sandbox, "train.csv");
    fs::write(
        sandbox.path("gaps.csv"),
        "x0,x1,label,code\n1,,no,east\n2,,yes,west\n3,1,no,east\n",
    )
    .unwrap();
    for command in ["predict", "evaluate", "report -o page.html"] {
        assert_has(
            &sandbox.notes(&format!("{command} m fresh.csv")),
            "In `code`, 200 of 200 values",
        );
        assert_has(
            &sandbox.notes(&format!("{command} m gaps.csv")),
            "`x1` is missing in 2 of 3 rows",
        );
        assert_eq!(sandbox.notes(&format!("{command} m train.csv")), "");
    }
}

#[test]
fn rows_without_a_label_are_left_out_and_counted() {
    let sandbox = Sandbox::of_case("unlabelled-rows");
    let training = fs::read_to_string(sandbox.path("train.csv")).unwrap();
    let unlabelled = training.lines().filter(|line| line.ends_with(',')).count();
    let note = format!("Left out {unlabelled} row(s) without a label");
    assert_has(&fit(&sandbox, "train.csv"), &note);
    assert_accuracy(&sandbox, 0.82);

    assert_has(&sandbox.notes("evaluate m train.csv"), &note);
    sandbox.run("predict m train.csv -o p.csv");
    assert_eq!(
        sandbox.run("score p.csv"),
        sandbox.run("evaluate m train.csv")
    );
}

#[test]
fn a_class_may_be_called_na() {
    let sandbox = Sandbox::of_case("class-named-na");
    assert_has(&sandbox.fail("fit train.csv -o m"), "--missing ''");
    assert_has(&fit(&sandbox, "train.csv --missing NA"), "without a label");
    assert_has(&fit(&sandbox, "train.csv --missing="), "`NA` ");

    // The model remembers it.
    let rows = fs::read_to_string(sandbox.path("train.csv"))
        .unwrap()
        .lines()
        .count()
        - 1;
    assert_eq!(sandbox.json("evaluate m train.csv --json")["rows"], rows);
    sandbox.run("predict m train.csv -o p.csv");
    assert_eq!(
        sandbox.run("score p.csv"),
        sandbox.run("evaluate m train.csv")
    );
}

#[test]
fn an_empty_record_keeps_its_line() {
    let sandbox = Sandbox::of_case("blank-record");
    fit(&sandbox, "train.csv");
    assert_has(
        &sandbox.notes("predict m five.csv -o p.csv"),
        "No prediction for 1 empty record(s): row 2",
    );
    let predictions = fs::read_to_string(sandbox.path("p.csv")).unwrap();
    let lines = Vec::from_iter(predictions.lines().skip(1));
    assert_eq!(
        Vec::from_iter(lines.iter().map(|line| &line[..2])),
        ["1,", "2,", "3,", "4,", "5,"]
    );
    assert_eq!(lines[1], "2,,,,,");

    assert_has(
        &sandbox.fail("explain m five.csv --row 2"),
        "row 2 is empty",
    );
    let novelty = sandbox.json("explain m five.csv --row 3 --json")["novelty"]
        .as_f64()
        .unwrap();
    let written: f64 = lines[2].split(',').nth(4).unwrap().parse().unwrap();
    assert!((novelty - written).abs() < 1e-6);
    let fused = sandbox.run("fuse p.csv p.csv --kappa 0 --prior no=0.5,yes=0.5");
    assert_eq!(fused.lines().nth(2), Some("2,,,"));

    let spaced = fs::read_to_string(sandbox.path("five.csv"))
        .unwrap()
        .replace('\n', "\n\n");
    fs::write(sandbox.path("spaced.csv"), spaced + ",,,\n,,,\n").unwrap();
    assert_eq!(sandbox.run("predict m spaced.csv"), predictions);
}

#[test]
fn a_surveys_questions_are_no_data() {
    let sandbox = Sandbox::of_case("two-headers");
    assert_has(&fit(&sandbox, "survey.csv"), "Skipped a second header");
    assert!(!sandbox.run("predict m survey.csv").contains('?'));
    assert_has(
        &fit(&sandbox, "survey.csv --header yes"),
        "`Would you order again?` 1",
    );
}

#[test]
fn another_encoding_is_read_once_it_is_named() {
    let sandbox = Sandbox::of_case("windows-1252");
    assert_has(
        &sandbox.fail("fit excel.csv -o m"),
        "--encoding windows-1252",
    );
    assert_reads_as_clean(&sandbox, "excel.csv --encoding windows-1252");

    fs::write(
        sandbox.path("p.csv"),
        b"p_s\xED,p_no,label\n0.9,0.1,s\xED\n",
    )
    .unwrap();
    assert_has(&sandbox.fail("score p.csv"), "--encoding windows-1252");
    assert_eq!(
        sandbox.json("score p.csv --encoding windows-1252 --json")["accuracy"],
        1.0
    );
}

#[test]
fn a_formula_that_was_never_calculated_is_an_error() {
    let sandbox = Sandbox::of_case("formulas");
    fit(&sandbox, "train.csv");
    assert_has(
        &sandbox.fail("predict m new.xlsx"),
        "the formula in A2 was never calculated",
    );
}

#[test]
fn a_merged_cell_fills_each_of_its_rows() {
    assert_reads_as_clean(&Sandbox::of_case("merged-cells"), "merged.xlsx");
}
