//! Every command, on amounts.

use std::fs;

use crate::{Sandbox, assert_has};

/// A flat's size, its district and its price.
fn flat(row: u32) -> (f64, &'static str, f64) {
    let draw = |step: u32| (f64::from(row * 3 + step).powi(2)).sin();
    let size = (80.0 + 50.0 * draw(0)).round();
    let (district, premium) = [("north", 0.0), ("south", 400.0)][row as usize % 2];
    (
        size,
        district,
        (20.0 * size + premium + 50.0 * draw(1)).round() + 0.5,
    )
}

fn write_flats(sandbox: &Sandbox, name: &str, rows: std::ops::Range<u32>) {
    let lines = rows.map(flat);
    let lines = lines.map(|(size, district, price)| format!("{size},{district},{price}\n"));
    let text = "size,district,price\n".to_owned() + &String::from_iter(lines);
    fs::write(sandbox.path(name), text).unwrap();
}

const FIT: &str = "--label price --model trees --independent-rows";

fn fitted() -> Sandbox {
    let sandbox = Sandbox::new();
    write_flats(&sandbox, "old.csv", 0..400);
    write_flats(&sandbox, "new.csv", 400..700);
    let notes = sandbox.notes(&format!("fit old.csv -o m {FIT}"));
    assert_has(&notes, "they are amounts. --task classes overrules that");
    sandbox
}

#[test]
fn predictions_are_scored_alike_by_evaluate_and_score() {
    let sandbox = fitted();
    let levels = Vec::from_iter((0..20).map(|step| (f64::from(2 * step + 1) / 40.0).to_string()));
    let evaluated = sandbox.json("evaluate m new.csv --json");
    assert!(evaluated["r2"].as_f64().unwrap() > 0.99);
    assert!((evaluated["coverage"].as_f64().unwrap() - 0.9).abs() < 0.06);
    for file in ["p.csv", "p.parquet"] {
        let options = format!("--coverage 0.9 --quantiles {}", levels.join(","));
        sandbox.run(&format!("predict m new.csv {options} -o {file}"));
        let scored = sandbox.json(&format!("score {file} --label price --json"));
        for score in ["rows", "rmse", "mae", "r2", "coverage", "mean_width"] {
            assert_eq!(scored[score], evaluated[score], "{score}");
        }
        let ratio = scored["crps"].as_f64().unwrap() / evaluated["crps"].as_f64().unwrap();
        assert!((ratio - 1.0).abs() < 0.02, "{ratio}");
    }
    let predicted = sandbox.run("predict m new.csv --coverage 0.8 --quantiles 0.5 --reasons 1");
    let header =
        "row,prediction,novelty,is_novel,low,high,q_0.5,reason_1,value_1,contribution_1,price";
    assert_eq!(predicted.lines().next(), Some(header));
    assert_has(
        &sandbox.fail("predict m new.csv --cost a=2"),
        "applies to classes",
    );
    assert_has(&sandbox.fail("predict m new.csv --quantiles 50"), "below 1");
}

#[test]
fn explain_drift_info_and_report_speak_of_amounts() {
    let sandbox = fitted();
    let explained = sandbox.json("explain m new.csv --row 2 --training old.csv --json");
    let (.., price) = flat(401);
    assert_eq!(explained["label"], price);
    assert!((explained["prediction"].as_f64().unwrap() - price).abs() < 100.0);
    for similar in explained["training_rows"].as_array().unwrap() {
        let (.., own) = flat(similar["row"].as_u64().unwrap() as u32 - 1);
        assert!(
            similar["label"] == own && (own - price).abs() < 600.0,
            "{similar}"
        );
    }
    let drivers = sandbox.json("explain m new.csv --json");
    assert_eq!(drivers["features"][0]["feature"], "size");

    assert_eq!(sandbox.json("drift m new.csv --json")["drifted"], false);
    sandbox.run(&format!("fit old.csv -o v --validation new.csv {FIT}"));
    let validated = sandbox.json("drift v new.csv --json");
    assert!(validated["predictions"]["psi"].as_f64().unwrap() < 1e-9);
    let large = (0..300).map(flat).filter(|&(size, ..)| size > 110.0);
    let large = String::from_iter(large.map(|(size, district, _)| format!("{size},{district}\n")));
    fs::write(
        sandbox.path("large.csv"),
        "size,district\n".to_owned() + &large,
    )
    .unwrap();
    let output = sandbox.command("drift m large.csv").output().unwrap();
    assert_has(
        &String::from_utf8_lossy(&output.stdout),
        "Predictions: means",
    );

    let info = sandbox.json("info m --json");
    let whole = info["estimates"].as_array().unwrap().last().unwrap();
    assert!(whole["summary"]["rmse"].as_f64().unwrap() < 60.0);
    for (data, heading) in [
        ("new", "Predicted against true"),
        ("large", "have no labels"),
    ] {
        sandbox.run(&format!("report m {data}.csv -o r.html"));
        assert_has(
            &fs::read_to_string(sandbox.path("r.html")).unwrap(),
            heading,
        );
    }
}

#[test]
fn an_audit_puts_slipped_decimal_points_first() {
    let sandbox = Sandbox::new();
    let line = |row: u32| {
        let (size, district, price) = flat(row);
        let slip = match row {
            10 => 10.0,
            200 => 0.1,
            _ => 1.0,
        };
        format!("{size},{district},{}\n", price * slip)
    };
    let text = "size,district,price\n".to_owned() + &String::from_iter((0..400).map(line));
    fs::write(sandbox.path("t.csv"), text).unwrap();
    let audit = sandbox.run(&format!("audit t.csv {FIT}"));
    let mut first = Vec::from_iter(
        audit
            .lines()
            .take(3)
            .map(|it| it.split(',').next().unwrap()),
    );
    first.sort_unstable();
    assert_eq!(first, ["11", "201", "row"]);
}

#[test]
fn amounts_are_read_however_they_are_spelt_and_a_stray_one_is_named() {
    let sandbox = fitted();
    let expected = sandbox.run("predict m new.csv");
    let write = |separator: &str, spell: &dyn Fn(u32, u32) -> String| {
        let line = |row: u32| {
            let (size, district, price) = flat(row);
            let price = spell(row, price as u32);
            [&size.to_string(), district, &price].join(separator) + "\n"
        };
        let header = ["size", "district", "price\n"].join(separator);
        fs::write(
            sandbox.path("t.csv"),
            header + &String::from_iter((0..400).map(line)),
        )
        .unwrap();
    };
    let grouped = |whole: u32, mark: char| match whole / 1000 {
        0 => whole.to_string(),
        thousands => format!("{thousands}{mark}{:03}", whole % 1000),
    };
    let fit = format!("fit t.csv -o t {FIT}");
    write(",", &|_, whole| format!("\"${}.50\"", grouped(whole, ',')));
    sandbox.run(&fit);
    assert_eq!(sandbox.run("predict t new.csv"), expected);
    write(";", &|_, whole| format!("{},50 €", grouped(whole, '.')));
    sandbox.run(&fit);
    assert_eq!(sandbox.run("predict t new.csv"), expected);
    write(";", &|_, whole| grouped(whole, '.'));
    assert_has(&sandbox.fail(&fit), "--decimal");
    write(",", &|row, whole| {
        if row == 7 {
            "ask".into()
        } else {
            whole.to_string()
        }
    });
    assert_has(
        &sandbox.fail(&fit),
        "line 9, column 3 (`price`): the amount `ask`",
    );
}

#[test]
fn codes_and_few_numbers_are_classes_unless_the_task_says_otherwise() {
    let sandbox = Sandbox::new();
    let is_regression = |label: fn(u32) -> u32, options: &str| {
        let lines = (0..150).map(|row| format!("{},{}\n", flat(row).0, label(row)));
        let text = "size,label\n".to_owned() + &String::from_iter(lines);
        fs::write(sandbox.path("t.csv"), text).unwrap();
        sandbox.run(&format!("fit t.csv -o m --model trees{options}"));
        sandbox.json("info m --json")["model"] == "regression"
    };
    assert!(!is_regression(|row| row % 26, ""));
    assert!(!is_regression(|row| row % 5, ""));
    assert!(is_regression(|row| row % 5, " --task amounts"));
    assert!(is_regression(|row| 150 / (row + 1), ""));
    assert!(!is_regression(|row| 150 / (row + 1), " --task classes"));
    let refusal = sandbox.fail("fit t.csv -o m --task amounts --model coupled");
    assert_has(&refusal, "predicts classes");
}

#[test]
fn sales_that_grow_with_the_date_go_on_growing_and_are_judged_on_later_days() {
    let sandbox = Sandbox::new();
    // Of each month, only the first 28 days.
    let date = |row: u32| {
        format!(
            "{}-{:02}-{:02}",
            2020 + row / 336,
            1 + row / 28 % 12,
            1 + row % 28
        )
    };
    let sales = |row: u32| 100.0 + f64::from(row) + 5.0 * f64::from(row).powi(2).sin();
    let lines = (0..600).map(|row| format!("{},{}\n", date(row), sales(row)));
    fs::write(
        sandbox.path("t.csv"),
        "day,label\n".to_owned() + &String::from_iter(lines),
    )
    .unwrap();
    fs::write(sandbox.path("new.csv"), format!("day\n{}\n", date(700))).unwrap();
    for options in ["", " --time day"] {
        let notes = sandbox.notes(&format!("fit t.csv -o m --model trees{options}"));
        assert_has(&notes, "On 120 later rows");
        let explained = sandbox.json("explain m new.csv --row 1 --json");
        let predicted = explained["prediction"].as_f64().unwrap();
        assert!((predicted - 800.0).abs() < 25.0, "{predicted}");
        assert_eq!(explained["is_novel"], true);
    }
}
