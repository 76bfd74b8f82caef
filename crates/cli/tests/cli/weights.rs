//! `--weight`.

use std::fs;

use crate::{Sandbox, assert_has};

/// Rows whose `x` is noise. Those of class `a` weigh nine times `unit`, and the others `unit`.
fn write(sandbox: &Sandbox, name: &str, unit: f64) {
    let line = |row: usize| {
        let x = (row as f64).powi(2).sin();
        let (class, weight) = [("a", 9.0), ("b", 1.0)][row % 2];
        format!("{x},{},{class}\n", weight * unit)
    };
    let text = "x,w,label\n".to_owned() + &String::from_iter((0..400).map(line));
    fs::write(sandbox.path(name), text).unwrap();
}

#[test]
fn weights_count_in_the_fit_and_in_its_evaluation() {
    let sandbox = Sandbox::new();
    write(&sandbox, "t.csv", 1.0);
    write(&sandbox, "small.csv", 0.001);
    let notes = sandbox.notes("fit t.csv --model coupled --weight w -o m");
    assert_has(
        &notes,
        "weights `w`, with an effective sample size of 244 rows",
    );
    sandbox.run("fit small.csv --model coupled --weight 2 -o n");
    let file = |name| fs::read(sandbox.path(name)).unwrap();
    assert!(file("m") == file("n"));

    let accuracy = |line| sandbox.json(line)["accuracy"].as_f64().unwrap();
    assert_eq!(accuracy("evaluate m t.csv --json"), 0.5);
    assert!((accuracy("evaluate m t.csv --weight w --json") - 0.9).abs() < 1e-6);
    fs::write(sandbox.path("new.csv"), "x\n0.5\n").unwrap();
    assert_has(&sandbox.run("predict m new.csv"), "\n1,a,");
}

#[test]
fn validation_rows_are_weighted_if_they_have_the_column() {
    let sandbox = Sandbox::new();
    write(&sandbox, "t.csv", 1.0);
    let baseline = || {
        let info = sandbox.json("info m --json");
        info["findings"]["verdict"]["baseline"]["summary"]["accuracy"]
            .as_f64()
            .unwrap()
    };
    let fit = "fit t.csv --model coupled --weight w --validation v.csv -o m";
    fs::write(sandbox.path("v.csv"), "w,x,label\n30,0.1,a\n10,0.2,b\n").unwrap();
    sandbox.run(fit);
    assert_eq!(baseline(), 0.75);
    fs::write(sandbox.path("v.csv"), "x,label\n0.1,a\n0.2,b\n").unwrap();
    assert_has(&sandbox.notes(fit), "so they count equally");
    assert_eq!(baseline(), 0.5);

    fs::write(sandbox.path("v.csv"), "w,x,label\n3,0.1,a\n-1,0.2,b\n").unwrap();
    assert_has(
        &sandbox.fail(fit),
        "v.csv: line 3, column 1 (`w`): the weight `-1` is negative",
    );
}
