//! The same images on the scales that people save them in.

use ip_data::PixelScale;

use crate::arrays::npy;
use crate::*;

/// Every byte, four times over.
fn levels() -> impl Iterator<Item = f32> {
    (0..1024u16).map(|place| f32::from(place % 256))
}

fn floats(values: impl Iterator<Item = f32>) -> Vec<u8> {
    npy(
        "<f4",
        "False",
        "16, 8, 8",
        values.flat_map(f32::to_le_bytes),
    )
}

fn integers(values: impl Iterator<Item = f32>) -> Vec<u8> {
    npy(
        "<u2",
        "False",
        "16, 8, 8",
        values.flat_map(|value| (value.round() as u16).to_le_bytes()),
    )
}

fn bytes(values: impl Iterator<Item = f32>) -> Vec<u8> {
    npy("|u1", "False", "16, 8, 8", values.map(|value| value as u8))
}

fn for_training(file: &[u8]) -> Features {
    let roles = Roles {
        label_optional: true,
        ..Roles::default()
    };
    read(file, Wanted::All(&roles), &Format::default())
        .unwrap()
        .0
        .features
}

fn for_model(file: &[u8], pixel_scale: Option<PixelScale>) -> Result<Features, String> {
    Ok(predict(
        file,
        &Known {
            images: true,
            pixel_scale,
            ..Known::default()
        },
    )?
    .features)
}

fn levels_of(features: &Features) -> Vec<f32> {
    features
        .images()
        .unwrap()
        .1
        .0
        .iter()
        .copied()
        .map(f32::from)
        .collect()
}

#[test]
fn the_usual_scales_give_the_same_images_whichever_a_model_was_fitted_on() {
    let files = [
        bytes(levels()),
        floats(levels()),
        floats(levels().map(|level| level + 0.25)),
        floats(levels().map(|level| level / 255.0)),
        floats(levels().map(|level| level / 255.0 * 1.001)),
    ];
    let signed = floats(levels().map(|level| level / 127.5 - 1.0));
    let expected = Vec::from_iter(levels());
    assert!(levels_of(&for_training(&signed)) == expected);
    for (first, training) in files.iter().enumerate() {
        let training = for_training(training);
        assert!(levels_of(&training) == expected, "{first}");
        for (second, new) in files.iter().chain([&signed]).enumerate() {
            let new = for_model(new, training.pixel_scale()).unwrap();
            assert!(levels_of(&new) == expected, "{first} then {second}");
        }
    }
}

#[test]
fn deep_and_dim_images_keep_their_detail() {
    for white in [1023.0, 4095.0, 65_535.0] {
        let features = for_training(&integers(levels().map(|level| level * white / 255.0)));
        assert!(levels_of(&features) == Vec::from_iter(levels()), "{white}");
    }
    for dim in [
        floats(levels().map(|level| level / 65_535.0)),
        integers(levels().map(|level| level + 30_000.0)),
    ] {
        assert!(levels_of(&for_training(&dim)) == Vec::from_iter(levels()));
    }
}

#[test]
fn one_wild_value_does_not_set_the_scale() {
    for wild in [2.0, 255.0, -9999.0, 1e30] {
        let values = std::iter::once(wild).chain(levels().skip(1).map(|level| level / 255.0));
        assert!(
            levels_of(&for_training(&floats(values)))[1..] == Vec::from_iter(levels())[1..],
            "{wild}"
        );
    }
}

#[test]
fn dark_images_stay_dark_on_a_models_scale() {
    let dark = || levels().map(|level| level % 2.0);
    for (training, new, factor) in [
        (bytes(levels()), bytes(dark()), 1.0),
        (floats(levels()), floats(dark()), 1.0),
        (
            integers(levels().map(|level| level * 257.0)),
            integers(dark().map(|level| level * 514.0)),
            2.0,
        ),
    ] {
        let new = for_model(&new, for_training(&training).pixel_scale()).unwrap();
        assert!(levels_of(&new) == Vec::from_iter(dark().map(|level| level * factor)));
    }
}

#[test]
fn values_on_no_scale_of_images_are_a_table_or_an_error() {
    let standardised = floats(levels().map(|level| (level - 128.0) / 30.0));
    assert!(matches!(for_training(&standardised), Features::Table(_)));
    assert_fails(
        for_model(&standardised, Some(PixelScale::BYTES)),
        "convert them",
    );
    assert_fails(
        for_model(
            &floats(levels().map(|level| 1.0 / level)),
            Some(PixelScale::BYTES),
        ),
        "infinite",
    );
}

#[test]
fn a_marker_in_every_image_does_not_set_the_scale() {
    let marked = |marker: f32, divisor: f32| {
        levels().map(move |level| {
            if level % 32.0 == 5.0 {
                marker
            } else {
                level / divisor
            }
        })
    };
    for (file, white) in [
        (integers(marked(65_535.0, 1.0)), 255.0),
        (floats(marked(255.0, 255.0)), 1.0),
        (floats(marked(-9999.0, 255.0)), 1.0),
    ] {
        let scale = for_training(&file).pixel_scale().unwrap();
        assert_eq!((scale.black, scale.white), (0.0, white));
        assert!(for_model(&file, Some(scale)).unwrap() == for_training(&file));
    }
}

#[test]
fn one_image_on_another_scale_does_not_darken_the_rest() {
    const IMAGE_VALUES: usize = 64;
    let stray = levels().take(IMAGE_VALUES).map(|level| 4.0 * level);
    let file = floats(stray.chain(levels().skip(IMAGE_VALUES).map(|level| level / 255.0)));
    assert!(
        levels_of(&for_training(&file))[IMAGE_VALUES..]
            == Vec::from_iter(levels().skip(IMAGE_VALUES))
    );
}

#[test]
fn channels_in_different_units_are_a_table() {
    let units = [0.001, 100.1].into_iter().cycle();
    let readings = floats(levels().zip(units).map(|(level, unit)| level * unit));
    assert!(matches!(for_training(&readings), Features::Table(_)));
    let resampled = floats(levels().map(|level| level * 100.1));
    assert!(for_training(&resampled).images().is_some());
}
