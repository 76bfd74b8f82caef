//! Reasons, similar rows and the report, on a table with identifiers.

use std::fs;

use crate::{Sandbox, assert_has};

/// Customers with a low income default, unless they own a home. Each id tells its row.
fn fit_customers(options: &str) -> Sandbox {
    let line = |row: usize| {
        let income = 10 + row * 37 % 91;
        let home = ["own", "rent", "=rent"][row * row % 7 % 3];
        let defaults = (income < 45 && home != "own") != row.is_multiple_of(23);
        let label = if defaults { "default" } else { "paid" };
        format!("C{row:04},{income},{home},{},{label}\n", row * 13 % 29)
    };
    let sandbox = Sandbox::new();
    let lines = String::from_iter((1..=300).map(line));
    fs::write(
        sandbox.path("t.csv"),
        format!("customer,income,home,day,label\n{lines}"),
    )
    .unwrap();
    let new = "customer,income,home,day\nN1,12,=rent,3\nN2,,own,4\n";
    fs::write(sandbox.path("new.csv"), new).unwrap();
    sandbox.run(&format!(
        "fit t.csv --id customer --independent-rows {options} -o m"
    ));
    sandbox
}

#[test]
fn predict_gives_the_reasons_that_explain_does() {
    let sandbox = fit_customers("--model trees");
    let csv = sandbox.run("predict m new.csv --reasons 9");
    let lines = Vec::from_iter(csv.lines().map(|line| Vec::from_iter(line.split(','))));
    assert_eq!(lines[0][7..10], ["reason_1", "value_1", "contribution_1"]);
    assert_eq!(lines[0].last(), Some(&"contribution_3"));
    assert_eq!(lines[1][7..9], ["income", "12"]);
    assert_eq!(lines[1][10..12], ["home", "'=rent"]);

    let found = sandbox.json("explain m new.csv --row 1 --json");
    assert_eq!(found["ids"]["customer"], "N1");
    assert_eq!(
        found["features"][0]["evidence"].as_f64(),
        lines[1][9].parse().ok()
    );
    assert_has(
        &sandbox.run("explain m new.csv --row 2"),
        "income is missing",
    );

    // A dear enough mistake turns the decision, and the reasons with it.
    let csv = sandbox.run("predict m new.csv --reasons 1 --cost paid=1e9");
    assert_has(&csv, &format!(",paid,income,12,-{:.6}", &lines[1][9][..6]));
}

#[test]
fn similar_rows_have_their_ids_and_with_the_training_table_their_cells() {
    let sandbox = fit_customers("--model trees");
    let bare = sandbox.json("explain m new.csv --row 1 --json");
    let full = sandbox.json("explain m new.csv --row 1 --training t.csv --json");
    for (place, one) in full["training_rows"].as_array().unwrap().iter().enumerate() {
        let row = one["row"].as_u64().unwrap();
        assert_eq!(
            bare["training_rows"][place]["ids"]["customer"],
            format!("C{row:04}")
        );
        assert_eq!(one["cells"]["income"], (10 + row * 37 % 91) as f64);
    }
    assert!(bare["training_rows"][9].is_object() && bare["training_rows"][0]["cells"].is_null());

    let text = fs::read_to_string(sandbox.path("t.csv")).unwrap();
    let (header, rows) = text.split_once('\n').unwrap();
    let reversed = Vec::from_iter(rows.lines().rev()).join("\n");
    fs::write(sandbox.path("sorted.csv"), format!("{header}\n{reversed}")).unwrap();
    let refusal = sandbox.fail("explain m new.csv --row 1 --training sorted.csv");
    assert_has(&refusal, "not the table that the model was fitted on");
}

#[test]
fn any_model_has_drivers_and_a_report_says_what_is_worrying() {
    let sandbox = fit_customers("--model softmax");
    let drivers = sandbox.json("explain m t.csv --json");
    assert_eq!(drivers["features"][2]["feature"], "day");

    let sandbox = fit_customers("--model trees");
    sandbox.run("report m t.csv --cost default=4 --coverage 0.9 -o r.html");
    let page = fs::read_to_string(sandbox.path("r.html")).unwrap();
    assert_has(&page, "the rows that the model was fitted on");
    assert_has(&page, "a threshold of 20.0%");
    // Its label was flipped, so it is among the worst mistakes.
    assert_has(&page, "data-column=\"customer\">C0046<");
}
