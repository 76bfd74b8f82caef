//! Identifiers, from the training file to the predictions.

use indet::Pipeline;

use crate::*;

/// A unique `account`, a `patient_id` with four rows and one label, and a `branch` of three kinds.
/// The third row has no label.
fn visits() -> Sandbox {
    let mut file = String::from("account,patient_id,branch,x,label\n");
    for row in 0..240 {
        let patient = row * 7 % 60;
        let class = if row == 2 {
            ""
        } else {
            ["no", "yes"][patient % 2]
        };
        let x = (patient % 2) as f64 + (row as f64).sin();
        let branch = ["=north", "south", "007"][row % 3];
        file += &format!("{},P{patient:03},{branch},{x:.4},{class}\n", account(row));
    }
    let sandbox = Sandbox::new();
    fs::write(sandbox.path("visits.csv"), file).unwrap();
    sandbox
}

fn account(row: usize) -> String {
    format!("0900719925474{:06}", row * 4099)
}

fn holds(sandbox: &Sandbox, file: &str, text: &str) -> bool {
    String::from_utf8_lossy(&fs::read(sandbox.path(file)).unwrap()).contains(text)
}

#[test]
fn recognised_identifiers_are_copied_and_never_stored() {
    let sandbox = visits();
    sandbox.run("fit visits.csv -o m --model cipnn --epochs 1");
    let info = sandbox.json("info m --json");
    assert_eq!(
        info["identifiers"],
        serde_json::json!(["account", "patient_id"])
    );
    assert!(!holds(&sandbox, "m", &account(1)) && !holds(&sandbox, "m", "P007"));

    let predicted = sandbox.run("predict m visits.csv --id branch --id x");
    assert_has(&predicted, "row,account,patient_id,branch,x,prediction,");
    assert_has(&predicted, "\n1,0900719925474000000,P000,'=north,0.0000,");
    assert_has(&predicted, "\n3,0900719925474008198,P014,007,0.9093,");

    fs::write(sandbox.path("p.csv"), &predicted).unwrap();
    let scored = sandbox.json("score p.csv --json");
    let evaluated = sandbox.json("evaluate m visits.csv --json");
    assert!(scored["accuracy"].is_number());
    assert_eq!(scored["accuracy"], evaluated["accuracy"]);
    let fused = sandbox.run("fuse p.csv p.csv --label label");
    assert_eq!(fused.lines().count(), predicted.lines().count());

    fs::write(sandbox.path("bare.csv"), "branch,x\nsouth,1\n").unwrap();
    assert_has(&sandbox.run("predict m bare.csv"), "row,prediction,");
    assert_has(
        &sandbox.notes("predict m bare.csv"),
        "Found no identifier `account`, `patient_id` to copy.",
    );
    assert_has(
        &sandbox.fail("predict m bare.csv --id account"),
        "there is no column `account`; give --id",
    );
}

#[test]
fn declared_identifiers_group_rows_and_are_stored_by_record() {
    let sandbox = visits();
    let notes = sandbox.notes("fit visits.csv -o m --model cipnn --epochs 1 --id patient_id");
    assert_has(&notes, "share their `patient_id`: 239 rows in 60 groups");
    assert_has(
        &sandbox.run("info m"),
        "holds training data: the identifiers (patient_id), ",
    );
    assert!(!holds(&sandbox, "m", &account(1)));

    let model = Pipeline::open(sandbox.path("m")).unwrap();
    for record in (0..240).filter(|&record| record != 2) {
        let patient = format!("P{:03}", record * 7 % 60);
        assert_eq!(model.training_ids(record), [("patient_id", &*patient)]);
    }
    assert!(model.training_ids(2).is_empty() && model.training_ids(240).is_empty());

    sandbox.run("fit visits.csv -o field --model coupled --id patient_id --ignore account");
    assert!(!holds(&sandbox, "field", "P007"));
    assert_has(
        &sandbox.run("predict field visits.csv"),
        "row,patient_id,prediction,",
    );
    assert_has(
        &sandbox.fail("fit visits.csv -o m --id label"),
        "`label` is the label; give --id another column",
    );
}
