use std::fs;

use crate::Sandbox;

#[test]
fn impossible_settings_are_named_before_any_data_is_read() {
    let sandbox = Sandbox::new();
    let options = [
        "--latent 0",
        "--latent 10001",
        "--memory 1",
        "--keep 0",
        "--gamma 1.5",
        "--gamma 0.5,0.5",
        "--beta -1",
        "--epsilon nan",
        "--epochs 0",
        "--batch 0",
        "--learning-rate 0",
        "--hidden 8,0",
    ];
    let mut messages = Vec::from_iter(
        options.map(|option| sandbox.fail(&format!("fit mnist:train --model cipnn -o m {option}"))),
    );
    messages.push(sandbox.fail("fit mnist:train --model softmax --latent 3 -o m"));
    messages.push(sandbox.fail("fit mfeat-mor:train --model cipnn --hidden 99999,99999 -o m"));
    messages.extend(
        [
            "--model ipnn --split 4096,4096,2",
            "--model ipnn --split 2,1",
            "--model auto --recipe paper",
            "--false-alarms 0.9",
        ]
        .map(|options| sandbox.fail(&format!("fit mnist:train -o m {options}"))),
    );
    insta::assert_snapshot!(messages.concat());
}

#[cfg(unix)]
#[test]
fn bad_files_are_named() {
    let sandbox = Sandbox::new();
    sandbox.run("fit mfeat-mor:train --model softmax --epochs 1 -o m");
    let mut model = fs::read(sandbox.path("m")).unwrap();
    fs::write(sandbox.path("cut"), &model[..model.len() / 2]).unwrap();
    let middle = model.len() / 2;
    model[middle] ^= 1;
    fs::write(sandbox.path("flipped"), model).unwrap();
    fs::write(sandbox.path("text"), "a,b,c\n1,2,3\n").unwrap();
    fs::create_dir(sandbox.path("mfeat")).unwrap();
    fs::write(sandbox.path("mfeat/mfeat-fou"), "1 2 3").unwrap();
    let lines = [
        "info cut",
        "info flipped",
        "info text",
        "info nothing",
        "evaluate m mfeat-fou:test",
        "evaluate m mfeat-zer:test",
        "evaluate m mnist:test",
        "evaluate m mnist",
        "evaluate m mfeat-mor:test --draws 2",
        "predict m mfeat-mor:test -o ./m",
        "explain m mfeat-mor:test --row 1 --training mfeat-mor:train",
        "reconstruct m mfeat-mor:test -o out.png",
        "fit mfeat-mor:train -o nowhere/m",
    ];
    insta::assert_snapshot!(lines.map(|line| sandbox.fail(line)).concat());
}

#[test]
fn an_existing_model_survives_a_diverging_or_killed_fit() {
    let sandbox = Sandbox::new();
    fs::write(sandbox.path("m"), "the old model").unwrap();
    for model in ["cipnn", "softmax"] {
        let message = sandbox.fail(&format!(
            "fit mfeat-mor:train --model {model} --epochs 2 --learning-rate 1000 -o m"
        ));
        assert!(
            message.contains("[1] error: mfeat-mor:train: training diverged at step")
                && message.contains("--learning-rate"),
            "{message}"
        );
    }
    let mut child = sandbox
        .command("fit mfeat-mor:train --model cipnn --epochs 1000000 -o m")
        .spawn()
        .unwrap();
    std::thread::sleep(std::time::Duration::from_millis(500));
    child.kill().unwrap();
    assert!(!child.wait().unwrap().success());
    assert_eq!(fs::read(sandbox.path("m")).unwrap(), b"the old model");
}
