//! `score`, `fuse`, `explain`, `report` and `reconstruct`.

use std::fs;

use crate::Sandbox;

const HOSTILE: [&str; 3] = ["<script>alert(1)</script>", "=1+1", "-1"];

/// Classes, categories and a column name that must stay text.
fn fit_hostile(sandbox: &Sandbox) {
    let line = |row: usize| {
        format!(
            "{:.2},{},{}\n",
            (row % 3) as f64 + (row as f64).sin(),
            HOSTILE[row % 7 % 3],
            HOSTILE[row % 3]
        )
    };
    fs::write(
        sandbox.path("t.csv"),
        "<img src=x>,@cell,row\n".to_owned() + &String::from_iter((0..90).map(line)),
    )
    .unwrap();
    sandbox.run("fit t.csv --label row --hidden 8 --epochs 20 -o m");
}

#[test]
fn hostile_names_stay_text_and_survive_predict_then_score() {
    let sandbox = Sandbox::new();
    fit_hostile(&sandbox);
    sandbox.run("predict m t.csv -o p.csv");
    let csv = fs::read_to_string(sandbox.path("p.csv")).unwrap();
    assert!(
        csv.split([',', '\n'])
            .all(|cell| !cell.starts_with(['=', '@']))
            && csv.contains(",'=1+1")
    );
    let direct = sandbox.json("evaluate m t.csv --json");
    let scored = sandbox.json("score p.csv --label row --json");
    assert!(
        direct["classes"] == scored["classes"]
            && direct["confusion_matrix"] == scored["confusion_matrix"]
    );
    assert!(
        (direct["robustness"].as_f64().unwrap() - scored["robustness"].as_f64().unwrap()).abs()
            < 1e-12
    );

    sandbox.run("report m t.csv -o r.html");
    let page = fs::read_to_string(sandbox.path("r.html")).unwrap();
    assert!(
        !page.contains("<script")
            && !page.contains("<img src=x")
            && page.contains("&lt;script&gt;")
            && page.contains("&lt;img src=x")
    );
    let headings = Vec::from_iter(
        page.split("<h2>")
            .skip(1)
            .map(|rest| rest.split('<').next().unwrap()),
    );
    assert_eq!(
        headings,
        [
            "Summary",
            "What drives the predictions",
            "Scores",
            "Curves",
            "Thresholds",
            "Classes",
            "Weakest segments",
            "Drift",
            "Worst mistakes",
            "Strangest rows",
            "Latent map"
        ]
    );
}

#[test]
fn explain_agrees_with_predict_and_names_training_rows() {
    let sandbox = Sandbox::new();
    fit_hostile(&sandbox);
    let found = sandbox.json("explain m t.csv --row 5 --top 1000 --json");
    let csv = sandbox.run("predict m t.csv");
    assert_eq!(
        csv.lines()
            .nth(5)
            .unwrap()
            .split(',')
            .nth(2)
            .unwrap()
            .parse()
            .ok(),
        found["probabilities"]["-1"].as_f64()
    );
    let rows = found["training_rows"].as_array().unwrap();
    assert!(
        rows.len() == 90
            && rows
                .iter()
                .all(|row| row["label"] == HOSTILE[(row["row"].as_u64().unwrap() as usize - 1) % 3])
    );
    let total = |list: &str, key: &str| {
        found[list]
            .as_array()
            .unwrap()
            .iter()
            .map(|item| item[key].as_f64().unwrap().abs())
            .sum::<f64>()
    };
    assert!(
        (total("training_rows", "weight") - 1.0).abs() < 1e-9
            && (total("features", "share") - 1.0).abs() < 1e-9
    );
    assert!(
        sandbox
            .run("explain m t.csv --row 5")
            .contains("<img src=x>")
    );
    assert!(
        sandbox
            .fail("explain m t.csv --row 91")
            .contains("there is no row 91; it has 90")
    );
}

#[test]
fn fuse_matches_classes_by_name_and_applies_the_prior_once() {
    let sandbox = Sandbox::new();
    let files = [
        ("a.csv", "p_x,p_y,truth\n0.9,0.1,x\n0.6,0.4,\n"),
        ("b.csv", "p_Y,p_x\n0.4,0.6\n0.25,0.75\n"),
        ("c.csv", "p_x,p_z\n1,0\n1,0\n"),
        ("d.csv", "p_x,p_y,truth\n0,1,y\n1,0,x\n"),
    ];
    files
        .iter()
        .for_each(|(name, text)| fs::write(sandbox.path(name), text).unwrap());
    let first_class = |options: &str| {
        let csv = sandbox.run(&format!("fuse a.csv b.csv {options}"));
        Vec::from_iter(
            csv.lines()
                .skip(1)
                .map(|line| line.split(',').nth(2).unwrap().parse::<f64>().unwrap()),
        )
    };
    // The odds are 9 * 1.5 / 3, and the second model's last row is the prior itself.
    let independent = first_class("--kappa 0 --prior x=0.75,y=0.25");
    assert!((independent[0] - 4.5 / 5.5).abs() < 1e-12 && (independent[1] - 0.6).abs() < 1e-12);
    // At kappa -1 the coupled product of p and q is 1 / (1/p + 1/q - 1).
    let [x, y] = [1.0 / 0.9 + 1.0 / 0.6 - 1.0, 1.0 / 0.1 + 1.0 / 0.4 - 1.0];
    assert!((first_class("--kappa -1 --prior y=0.5,x=0.5")[0] - y / (x + y)).abs() < 1e-12);
    assert_eq!(first_class("--label truth").len(), 2);
    assert_eq!(sandbox.json("score a.csv --label truth --json")["rows"], 1);
    let lines = [
        "fuse a.csv c.csv --label truth",
        "fuse a.csv d.csv --label truth",
        "fuse a.csv b.csv --label nothing",
        "fuse a.csv b.csv --kappa 0 --prior x=0.5",
        "fuse a.csv b.csv --label truth -o b.csv",
    ];
    insta::assert_snapshot!(lines.map(|line| sandbox.fail(line)).concat());
}

#[test]
fn colour_images_are_rebuilt_by_an_auto_encoder_and_through_a_classifier() {
    let sandbox = Sandbox::new();
    // IDX files of 60 images, 2 high and 5 wide, each in one of three colours.
    let pixels = (0..60 * 30).map(|value| if value % 3 == value / 30 % 3 { 255 } else { 0 });
    fs::write(
        sandbox.path("x.idx"),
        Vec::from_iter(
            [0, 0, 8, 4, 0, 0, 0, 60, 0, 0, 0, 2, 0, 0, 0, 5, 0, 0, 0, 3]
                .into_iter()
                .chain(pixels),
        ),
    )
    .unwrap();
    fs::write(
        sandbox.path("y.idx"),
        Vec::from_iter(
            [0, 0, 8, 1, 0, 0, 0, 60]
                .into_iter()
                .chain((0..60).map(|row| row % 3)),
        ),
    )
    .unwrap();
    let picture = |options: &str| {
        sandbox.run(&format!("reconstruct m x.idx -o out.png {options}"));
        let mut reader = png::Decoder::new(std::io::Cursor::new(
            fs::read(sandbox.path("out.png")).unwrap(),
        ))
        .read_info()
        .unwrap();
        let mut levels = vec![0; reader.output_buffer_size().unwrap()];
        let frame = reader.next_frame(&mut levels).unwrap();
        ((frame.width, frame.height), levels)
    };
    for model in ["cipae", "cipnn --labels y.idx"] {
        sandbox.run(&format!(
            "fit x.idx --model {model} --hidden 16 --latent 3 --epochs 100 -o m"
        ));
        let (size, levels) = picture("--count 3");
        let originals = &levels[..19 * 2 * 3];
        let rebuilt = &levels[19 * 4 * 3..];
        assert!(
            size == (19, 6)
                && originals[..3] == [255, 0, 0]
                && originals
                    .iter()
                    .zip(rebuilt)
                    .all(|(a, b)| a.abs_diff(*b) < 40),
            "{model}"
        );
        assert_eq!(
            [picture("--grid").0, picture("--grid --variables 1,3").0],
            [(110, 10), (110, 62)]
        );
    }
    assert!(
        sandbox
            .fail("reconstruct m x.idx -o out.png --variables 4")
            .contains("error: --variables must be distinct numbers from 1 to 3")
    );
    assert!(
        sandbox
            .fail("reconstruct m x.idx --labels y.idx -o y.idx")
            .contains("is an input")
    );
}
