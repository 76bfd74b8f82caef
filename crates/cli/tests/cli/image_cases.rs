//! Images on other scales, and damaged ones.

use crate::Sandbox;

#[test]
fn pixel_scale() {
    let sandbox = Sandbox::of_case("pixel-scale");
    assert!(
        sandbox
            .notes("fit floats.npz -o m")
            .contains("from 0 (black) to 1 (white)")
    );
    assert_eq!(sandbox.json("info m --json")["pixel_scale"]["white"], 1.0);
    let expected = sandbox.run("predict m floats.npz");
    assert_eq!(sandbox.run("predict m booleans.npz"), expected);
    // The first image has one pixel changed, to 1.001.
    assert!(
        sandbox
            .run("predict m just_over.npz")
            .lines()
            .skip(2)
            .eq(expected.lines().skip(2))
    );
}

#[test]
fn dim_16_bit() {
    let sandbox = Sandbox::of_case("dim-16-bit");
    assert!(
        sandbox
            .notes("fit photos --encoder mlp -o m")
            .contains("Photos of 16 bits are read from")
    );
    assert!(
        sandbox.json("evaluate m photos --json")["accuracy"]
            .as_f64()
            .unwrap()
            > 0.95
    );

    // A photo on its own is read on the model's scale, whatever its brightness.
    let probabilities = |data: &str| {
        let predictions = sandbox.run(&format!("predict m {data}"));
        let first_row = predictions.lines().nth(1).unwrap();
        Vec::from_iter(first_row.split(',').skip(2).take(3).map(str::to_owned))
    };
    assert_eq!(probabilities("photos/a/0.png"), probabilities("photos"));

    let full_range = image::ImageBuffer::from_pixel(16, 16, image::Luma([40_000u16]));
    full_range.save(sandbox.path("bright.png")).unwrap();
    assert!(
        sandbox
            .fail("predict m bright.png")
            .contains("convert them to its scale")
    );
}

#[test]
fn cut_jpeg() {
    let sandbox = Sandbox::of_case("cut-jpeg");
    let notes = sandbox.notes("fit photos --encoder mlp -o m");
    assert!(
        notes.contains("`cut.jpg` in `a`") && notes.contains("truncated"),
        "{notes}"
    );
    assert_eq!(sandbox.json("info m --json")["training_rows"], 8);
}

#[test]
fn a_model_without_a_stored_scale_reads_booleans() {
    let sandbox = Sandbox::of_case("pixel-scale");
    let predict = |data: &str| sandbox.run(&format!("predict format-3.safetensors {data}"));
    assert_eq!(predict("booleans.npz"), predict("floats.npz"));
}

#[test]
fn a_model_without_hashes_keeps_its_album_and_finds_its_photos_by_their_order() {
    let sandbox = Sandbox::of_case("dim-16-bit");
    let explain = "explain format-3.safetensors photos --row 1 --json";
    let stored = sandbox.json(explain);
    assert!(stored["training_rows"][0]["file"].is_string());
    assert_eq!(
        sandbox.json(&format!("{explain} --training photos")),
        stored
    );
    assert!(
        sandbox
            .fail(&format!("{explain} --training photos/a"))
            .contains("not the images")
    );
}
