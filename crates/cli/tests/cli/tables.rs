use std::fs;

use crate::Sandbox;

/// Two classes whose names a spreadsheet would run, told apart by `size` alone.
fn write_table(sandbox: &Sandbox) {
    let row = |row: usize| {
        format!(
            "{},{},note {row},{}\n",
            row % 2 * 10 + row % 3,
            if row == 4 {
                "NA"
            } else {
                ["1", "2", "4"][row % 3]
            },
            ["=1+1", "\"a,b\""][row % 2]
        )
    };
    fs::write(
        sandbox.path("t.csv"),
        "size,noise,text,Prediction\n".to_owned() + &String::from_iter((0..40).map(row)),
    )
    .unwrap();
}

#[test]
fn a_csv_file_goes_from_fit_to_predictions() {
    let sandbox = Sandbox::new();
    write_table(&sandbox);
    sandbox
        .run("fit t.csv --model coupled --covariance full --label prediction --ignore text -o m");
    let report = sandbox.json("evaluate m t.csv --json");
    assert!(
        report["accuracy"] == 1.0
            && report["confusion_matrix"] == serde_json::json!([[20, 0], [0, 20]]),
        "{report}"
    );
    assert!(
        ["decisiveness", "robustness", "probability_accuracy"]
            .iter()
            .all(|name| report[name].as_f64().unwrap() > 0.95)
    );
    assert_eq!(sandbox.json("info m --json")["chosen"]["full"], true);

    let csv = sandbox.run("predict m t.csv");
    let lines = Vec::from_iter(csv.lines());
    assert_eq!(
        lines[0],
        "row,prediction,p_=1+1,\"p_a,b\",novelty,is_novel,true_Prediction"
    );
    assert!(
        lines[1].starts_with("1,'=1+1,")
            && lines[1].ends_with(",'=1+1")
            && lines[2].starts_with("2,\"a,b\","),
        "{csv}"
    );
    fs::write(sandbox.path("new.csv"), "NOISE;Size\n;10,5\n").unwrap();
    assert!(
        sandbox
            .run("predict m new.csv")
            .lines()
            .nth(1)
            .unwrap()
            .starts_with("1,\"a,b\",")
    );
}

#[test]
fn evaluate_shows_the_risk_profile() {
    let sandbox = Sandbox::new();
    sandbox.run("fit mfeat-zer:train --model coupled --recipe paper --kappa -0.15 -o m");
    insta::assert_snapshot!(sandbox.run("evaluate m mfeat-zer:test"));
}

#[test]
fn faults_in_a_table_name_their_place_and_remedy() {
    let sandbox = Sandbox::new();
    write_table(&sandbox);
    let lines = [
        "fit t.csv --model coupled -o m",
        "fit t.csv --model coupled --label 4 --numeric text -o m",
        "fit t.csv --model coupled --label 4 --ignore 3 -o t.csv",
        "fit t.csv --model coupled --kappa 0.5 -o m",
        "fit t.csv --model coupled --epochs 3 -o m",
        "fit mnist:train --label y -o m",
    ];
    insta::assert_snapshot!(lines.map(|line| sandbox.fail(line)).concat());
}

#[test]
fn standard_input_is_read_and_never_overwritten() {
    let sandbox = Sandbox::new();
    write_table(&sandbox);
    let piped = |line: &str| {
        sandbox
            .command(line)
            .stdin(fs::File::open(sandbox.path("t.csv")).unwrap())
            .output()
            .unwrap()
    };
    let notes = String::from_utf8(piped("fit - --model coupled --label last -o m").stderr).unwrap();
    insta::assert_snapshot!(notes.split("Fitted").next().unwrap());
    assert_eq!(
        String::from_utf8(piped("predict m -").stdout).unwrap(),
        sandbox.run("predict m t.csv")
    );
    assert_eq!(piped("predict m - -o t.csv").status.code(), Some(2));
}
