use std::process::Stdio;

use crate::Sandbox;

#[test]
fn fit_evaluate_and_predict_agree() {
    let sandbox = Sandbox::new();
    for options in [
        "--model cipnn",
        "--model cipnn --recipe paper --learning-rate 0.003",
        "--model softmax",
        "--model ipnn",
        "--model auto",
    ] {
        assert_eq!(
            sandbox.run(&format!("fit mfeat-kar:train {options} --epochs 20 -o m")),
            ""
        );
        let summary = sandbox.json("evaluate m mfeat-kar:test --json");
        assert!(
            summary["rows"] == 1000
                && summary["accuracy"].as_f64().unwrap()
                    > if options.ends_with("ipnn") { 0.7 } else { 0.88 },
            "{options}: {summary}"
        );

        let csv = sandbox.run("predict m mfeat-kar:test");
        let mut lines = csv.lines().map(|line| line.split(',').collect::<Vec<_>>());
        let header = lines.next().unwrap();
        assert_eq!(
            [&header[..3], &header[header.len() - 1..]].concat(),
            ["row", "prediction", "p_0", "label"]
        );
        let mut right = 0.0;
        let mut log_likelihood = 0.0;
        for (cells, number) in lines.zip(1..) {
            let probabilities: Vec<f64> = cells[2..12]
                .iter()
                .map(|cell| cell.parse().unwrap())
                .collect();
            assert!(
                cells[0] == number.to_string()
                    && (probabilities.iter().sum::<f64>() - 1.0).abs() < 1e-12
            );
            let label = cells[header.len() - 1];
            right += f64::from(cells[1] == label);
            log_likelihood += probabilities[label.parse::<usize>().unwrap()].ln();
        }
        assert_eq!(summary["accuracy"], right / 1000.0);
        assert!(
            (summary["probability_accuracy"].as_f64().unwrap() - (log_likelihood / 1000.0).exp())
                .abs()
                < 1e-9
        );

        sandbox.run("predict m mfeat:test -o out.csv");
        assert_eq!(
            std::fs::read_to_string(sandbox.path("out.csv")).unwrap(),
            csv
        );
    }
}

#[test]
fn the_seed_decides_the_file_and_the_threads_do_not() {
    let sandbox = Sandbox::new();
    let file = |options| {
        sandbox.run(&format!(
            "fit mfeat-pix:train --model cipnn --epochs 2 -o m {options}"
        ));
        std::fs::read(sandbox.path("m")).unwrap()
    };
    assert!(file("--threads 1") == file("--threads 3"));
    assert!(file("--seed 0") != file("--seed 1"));
}

#[test]
fn info_shows_the_settings_and_draws_can_be_changed() {
    let sandbox = Sandbox::new();
    sandbox.run("fit mfeat-mor:train --model cipnn --recipe paper --epochs 1 --latent 2 --gamma 0.8,0.9 --keep 50 -o m");
    insta::assert_snapshot!(sandbox.run("info m"));
    let info = sandbox.json("info m --json");
    assert!(
        info["holds_training_data"] == true
            && info["remembered_rows"] == 50
            && info["settings"]["latent"] == 2
    );
    let predict = |options| sandbox.run(&format!("predict m mfeat-mor:test{options}"));
    assert!(predict("") == predict(" --draws 2") && predict("") != predict(" --draws 0"));
}

#[test]
fn a_closed_pipe_ends_quietly() {
    let sandbox = Sandbox::new();
    sandbox.run("fit mfeat-mor:train --model softmax --epochs 1 -o m");
    let mut child = sandbox
        .command("predict m mfeat-mor:test")
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    drop(child.stdout.take());
    let output = child.wait_with_output().unwrap();
    assert!(
        output.status.success() && output.stderr.is_empty(),
        "{output:?}"
    );
}

#[test]
fn help_reads_well() {
    let sandbox = Sandbox::new();
    insta::assert_snapshot!(sandbox.run("-h") + &sandbox.run("fit -h"));
}

#[test]
fn every_shell_gets_its_completions() {
    for shell in ["bash", "zsh", "fish", "powershell", "elvish"] {
        assert!(
            Sandbox::new()
                .run(&format!("completions {shell}"))
                .contains("bad-cells"),
            "{shell}"
        );
    }
}
