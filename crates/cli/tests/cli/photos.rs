//! A folder of photos through every command.

use std::fs;

use image::{Rgb, RgbImage};
use ip_nn::{Architecture, Layout, Schedule, Stream, Trunk};
use safetensors::Dtype;
use safetensors::tensor::TensorView;

use crate::Sandbox;

/// Red stripes across, and blue ones down, at mixed sizes.
pub fn with_photos() -> Sandbox {
    let sandbox = Sandbox::new();
    for (folder, numbers) in [("train", 0..24), ("test", 24..30)] {
        for (class, number) in numbers.flat_map(|number| [("across", number), ("down", number)]) {
            let stripe = |place: u32| ((place + number) / 3 % 2 * 200 + number) as u8;
            let pixel = |x, y| {
                Rgb(if class == "across" {
                    [stripe(y), 0, 0]
                } else {
                    [0, 0, stripe(x)]
                })
            };
            fs::create_dir_all(sandbox.path(&format!("{folder}/{class}"))).unwrap();
            let image = RgbImage::from_fn(12 + number % 5, 10 + number % 3, pixel);
            image
                .save(sandbox.path(&format!("{folder}/{class}/&{number}&.png")))
                .unwrap();
        }
    }
    sandbox
}

fn write_random_resnet(sandbox: &Sandbox) {
    let layout = Layout {
        architecture: Architecture::Resnet50,
        channels: 3,
        height: 1,
        width: 1,
        standardise: true,
    };
    let trunk = Trunk::random(layout, &mut Schedule::default().rng(Stream::Trunk)).unwrap();
    // At this scale an image's signal outlasts the fifty layers.
    let scaled = trunk.tensors().map(|(name, values)| {
        (
            name,
            if values.ndim() == 4 {
                values * 1.7
            } else {
                values
            },
        )
    });
    let tensors = Vec::from_iter(scaled);
    let views = tensors.iter().map(|(name, values)| {
        (
            name,
            TensorView::new(
                Dtype::F32,
                values.shape().into(),
                bytemuck::cast_slice(values.as_slice().unwrap()),
            )
            .unwrap(),
        )
    });
    fs::write(
        sandbox.path("w"),
        safetensors::serialize(views, None).unwrap(),
    )
    .unwrap();
}

#[test]
fn every_head_learns_on_the_small_cnn() {
    let sandbox = with_photos();
    for model in ["softmax", "ipnn", "cipae", "cipnn"] {
        sandbox.run(&format!(
            "fit train --encoder cnn --model {model} --epochs 25 --batch 16 -o m"
        ));
        assert!(
            sandbox.json("evaluate m test --json")["accuracy"]
                .as_f64()
                .unwrap()
                > 0.9,
            "{model}"
        );
    }
    sandbox.run("reconstruct m test --count 4 -o rebuilt.png");
    assert!(
        sandbox
            .fail("fit train --encoder cnn --model auto -o m")
            .contains("[2] error: --model must be cipnn")
    );
}

#[test]
fn predictions_and_explanations_name_and_show_their_photos() {
    let sandbox = with_photos();
    sandbox.run("fit train --thumbnails -o m");
    sandbox.run("predict m test -o p.csv");
    assert!(
        fs::read_to_string(sandbox.path("p.csv"))
            .unwrap()
            .contains("\n1,across/&24&.png,across,")
    );
    assert_eq!(sandbox.json("score p.csv --json")["accuracy"], 1.0);
    assert!(
        sandbox
            .run("predict m test/down/&25&.png")
            .contains("\n1,&25&.png,down,")
    );

    fs::remove_dir_all(sandbox.path("train")).unwrap();
    let explained = sandbox.json("explain m test --row 7 --top 2 --json -o why.png");
    assert!(
        explained["training_rows"][0]["file"]
            .as_str()
            .unwrap()
            .starts_with("down/")
    );
    let why = image::open(sandbox.path("why.png")).unwrap().into_rgb8();
    let last = |colour: usize| {
        (0..10)
            .map(|x| u32::from(why[(why.width() - 1 - x, 5)][colour]))
            .sum::<u32>()
    };
    assert!(why.width() == 4 * 14 + 6 && last(2) > 3 * last(0));
    sandbox.run("report m test -o r.html");
    let page = fs::read_to_string(sandbox.path("r.html")).unwrap();
    assert!(page.contains("The similar training images") && page.contains("&amp;.png"));
    assert!(
        sandbox
            .fail("explain m test --row 1 -o test/down/&25&.png")
            .contains("is an input")
    );
    assert!(sandbox.run("info m").contains("thumbnails"));
}

#[test]
fn a_model_holds_no_photos_or_names_and_finds_them_in_its_training_folder() {
    let sandbox = with_photos();
    let contents = |name: &str| fs::read(sandbox.path(name)).unwrap();
    let fit = "fit train --model cipnn --epochs 3";
    sandbox.run(&format!("{fit} -o m"));
    sandbox.run(&format!("{fit} --no-thumbnails -o spelt-out"));
    sandbox.run(&format!("{fit} --thumbnails -o album"));
    assert!(contents("m") == contents("spelt-out"));
    for trace in ["&.png", "JFIF"] {
        assert!(String::from_utf8_lossy(&contents("album")).contains(trace));
        assert!(!String::from_utf8_lossy(&contents("m")).contains(trace));
    }
    assert!(sandbox.json("explain m test --row 1 --json")["training_rows"][0]["file"].is_null());
    assert!(
        sandbox
            .notes("explain m test --row 1 -o why.png")
            .contains("--training")
    );
    assert!(
        sandbox
            .fail("explain m test --row 1 --training test")
            .contains("not the images")
    );
    assert!(
        sandbox
            .fail("report m test --training train -o train/down/&1&.png")
            .contains("is an input")
    );

    // A new photo moves every other down a row.
    fs::copy(
        sandbox.path("test/down/&25&.png"),
        sandbox.path("train/across/&!.png"),
    )
    .unwrap();
    let stored = sandbox.json("explain album test --row 7 --json -o stored.png");
    assert_eq!(
        sandbox.json("explain m test --row 7 --json -o found.png --training train"),
        stored
    );
    assert!(contents("found.png") == contents("stored.png"));
    let piped = sandbox
        .command("explain m test --row 7 -o - --training train")
        .output()
        .unwrap();
    assert!(piped.stdout == contents("stored.png"));
    assert!(
        !sandbox
            .run("report m test -o -")
            .contains("The similar training images")
    );
    assert!(
        sandbox
            .run("report m test -o - --training train")
            .contains("The similar training images")
    );

    let likest = stored["training_rows"][0]["file"].as_str().unwrap();
    fs::remove_file(sandbox.path("train").join(likest)).unwrap();
    let rows = &sandbox.json("explain m test --row 7 --json --training train")["training_rows"];
    assert!(rows[0]["file"].is_null());
    assert_eq!(rows[1], stored["training_rows"][1]);
}

#[test]
fn resnet_embeds_through_a_cache_and_its_models_need_nothing_beside_them() {
    let sandbox = with_photos();
    write_random_resnet(&sandbox);
    let embed = || {
        sandbox.run("embed train --weights w --image-size 8 -o e.npz");
        fs::read(sandbox.path("e.npz")).unwrap()
    };
    let first = embed();
    let entries = ip_data::photo_files(&sandbox.path("train")).len();
    let below = |folder: std::path::PathBuf| {
        fs::read_dir(folder)
            .unwrap()
            .map(|entry| entry.unwrap().path())
    };
    let cached = Vec::from_iter(
        below(sandbox.path("features"))
            .flat_map(below)
            .flat_map(below),
    );
    assert_eq!(cached.len(), entries);
    fs::write(&cached[0], "cut short").unwrap();
    assert!(embed() == first);
    fs::copy(&cached[0], &cached[1]).unwrap();
    assert!(embed() != first, "the cache is read");
    fs::remove_dir_all(sandbox.path("features")).unwrap();
    sandbox.run("fit e.npz --model coupled -o table");
    assert_eq!(sandbox.json("info table --json")["classes"][1], "down");

    sandbox
        .run("fit train --encoder resnet50 --weights w --image-size 8 --model coupled -o frozen");
    sandbox.run(
        "fit train --encoder resnet50 --weights w --image-size 8 --fine-tune --epochs 4 --batch 24 -o tuned",
    );
    fs::remove_file(sandbox.path("w")).unwrap();
    for model in ["frozen", "tuned"] {
        assert!(
            sandbox.json(&format!("evaluate {model} test --json"))["accuracy"]
                .as_f64()
                .unwrap()
                > 0.9,
            "{model}"
        );
    }
    assert!(
        sandbox
            .fail("embed train --weights table -o e.npz")
            .contains("table: these are not weights of ResNet-50")
    );
    assert!(
        sandbox
            .fail("embed train -o e.npz")
            .contains("downloads are turned off")
    );
}
