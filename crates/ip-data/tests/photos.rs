//! Folders of photos as people keep them.

use std::fs::{self, File};
use std::path::Path;

use image::codecs::png::PngEncoder;
use image::{GrayImage, ImageEncoder, Luma, Rgb, RgbImage, Rgba, RgbaImage};
use ip_data::{Dataset, Format, ImageShape, Roles, Wanted};

fn read(folder: &Path) -> Result<(Dataset, String), String> {
    let mut notes = String::new();
    let data = ip_data::read(
        folder,
        Wanted::All(&Roles::default()),
        &Format::default(),
        &mut |note| notes += &note.to_string(),
    );
    data.map(|data| (data, notes))
        .map_err(|error| error.to_string())
}

fn place(folder: &Path, name: &str) -> std::path::PathBuf {
    fs::create_dir_all(folder.join(name).parent().unwrap()).unwrap();
    folder.join(name)
}

#[test]
fn grey_alpha_rotation_and_sizes_all_come_out_as_they_look() {
    let folder = tempfile::tempdir().unwrap();
    let at = |name| place(folder.path(), name);
    GrayImage::from_pixel(9, 5, Luma([40]))
        .save(at("10/grey.BMP"))
        .unwrap();
    RgbaImage::from_pixel(3, 3, Rgba([0, 0, 255, 51]))
        .save(at("2/deeper/alpha.png"))
        .unwrap();
    fs::rename(at("2/deeper/alpha.png"), at("2/deeper/alpha.jpg")).unwrap();
    // Red above green, with the EXIF tag that says to turn it clockwise.
    let mut turned = PngEncoder::new(File::create(at("2/turned.png")).unwrap());
    turned
        .set_exif_metadata(
            b"MM\0*\0\0\0\x08\0\x01\x01\x12\0\x03\0\0\0\x01\0\x06\0\0\0\0\0\0".into(),
        )
        .unwrap();
    turned
        .write_image(
            &[255, 0, 0, 0, 255, 0],
            1,
            2,
            image::ExtendedColorType::Rgb8,
        )
        .unwrap();
    fs::write(
        at("2/cut.png"),
        &fs::read(at("2/turned.png")).unwrap()[..30],
    )
    .unwrap();
    fs::write(at("notes/read me.txt"), "hello").unwrap();
    for copy in ["loose.png", ".previews/a.png"] {
        fs::copy(at("2/turned.png"), at(copy)).unwrap();
    }

    let (data, notes) = read(folder.path()).unwrap();
    let named = data.labels.as_ref().unwrap();
    let shape = ImageShape {
        channels: 3,
        height: 1,
        width: 2,
    };
    assert_eq!(
        (named.classes.join(" "), named.labels.indices()),
        ("2 10".into(), &[1, 0, 0][..])
    );
    let expected = ndarray::array![
        [40; 6],
        [204, 204, 204, 204, 255, 255],
        [0, 255, 255, 0, 0, 0]
    ];
    assert_eq!(data.features.pixels(&[0, 1, 2], shape).unwrap().0, expected);
    for part in [
        "Skipped 4",
        "`cut.png` in `2`: it does not decode",
        "`read me.txt`",
        "`loose.png`",
        "`.previews`",
    ] {
        assert!(notes.contains(part), "{notes}");
    }
}

#[test]
fn a_folder_that_is_not_one_of_classes_is_refused_with_the_cause() {
    for (files, cause) in [
        (&["train/cat/a.png", "Test/cat/a.png"][..], "parts of a set"),
        (&["big cat/a.png", "big  cat/a.png"], "differ only"),
        (&["a.png"], "one subfolder a class"),
        (&[], "no image"),
    ] {
        let folder = tempfile::tempdir().unwrap();
        files.iter().for_each(|file| {
            RgbImage::from_pixel(2, 2, Rgb([1, 2, 3]))
                .save(place(folder.path(), file))
                .unwrap()
        });
        assert!(read(folder.path()).unwrap_err().contains(cause), "{cause}");
    }
}

#[test]
fn a_file_of_any_format_that_is_cut_short_is_skipped() {
    let folder = tempfile::tempdir().unwrap();
    let noise = RgbImage::from_fn(48, 40, |x, y| {
        Rgb([x * y * 31, x * 97 + y, y * y * 13].map(|level| level as u8))
    });
    let formats = ["jpg", "png", "webp", "gif", "bmp", "tiff"];
    for format in formats {
        let whole = place(folder.path(), &format!("whole/a.{format}"));
        noise.save(&whole).unwrap();
        let bytes = fs::read(whole).unwrap();
        for percent in [10, 50, 90] {
            let cut = place(folder.path(), &format!("cut/{percent}.{format}"));
            fs::write(cut, &bytes[..bytes.len() * percent / 100]).unwrap();
        }
    }
    let (data, notes) = read(folder.path()).unwrap();
    assert_eq!(data.rows(), formats.len(), "{notes}");
    assert_eq!(data.labels.unwrap().classes, ["whole"]);
    assert!(!notes.contains("not a JPEG"), "{notes}");
}

#[test]
fn dim_photos_of_16_bits_keep_their_detail_beside_hot_pixels_or_a_bright_photo() {
    let dim = |x: u32, y: u32| (x * 8 + y) as u16 * 16;
    let shape = ImageShape {
        channels: 1,
        height: 8,
        width: 8,
    };
    for has_hot_pixels in [true, false] {
        let folder = tempfile::tempdir().unwrap();
        for number in 0..12 {
            let mut photo = image::ImageBuffer::from_fn(8, 8, |x, y| Luma([dim(x, y)]));
            if has_hot_pixels {
                photo.put_pixel(1, 0, Luma([u16::MAX]));
            } else if number == 11 {
                photo.iter_mut().for_each(|value| *value *= 64);
            }
            photo
                .save(place(folder.path(), &format!("a/{number}.png")))
                .unwrap();
        }
        let (data, notes) = read(folder.path()).unwrap();
        assert!(
            notes.contains("to 1023 (white)") && notes.contains("clipped"),
            "{notes}"
        );
        assert_eq!(data.features.pixels(&[0], shape).unwrap().0[[0, 63]], 251);
    }
}

#[test]
fn a_jpeg_is_judged_by_its_pixels_and_not_by_its_end_marker() {
    let folder = tempfile::tempdir().unwrap();
    let at = |name| place(folder.path(), name);
    GrayImage::from_fn(48, 40, |x, y| Luma([(x * y * 31) as u8]))
        .save(at("a/whole.jpg"))
        .unwrap();
    let bytes = fs::read(at("a/whole.jpg")).unwrap();
    let (unmarked, end_marker) = bytes.split_at(bytes.len() - 2);
    fs::write(at("a/unmarked.jpg"), unmarked).unwrap();
    fs::write(
        at("a/patched.jpg"),
        [&bytes[..bytes.len() / 2], end_marker].concat(),
    )
    .unwrap();
    fs::write(
        at("a/zeros.jpg"),
        [&bytes[..bytes.len() / 2], &[0; 4096]].concat(),
    )
    .unwrap();
    // Stray bytes before the second segment, which strict decoding refuses.
    fs::write(
        at("a/padded.jpg"),
        [&bytes[..20], &[0; 8], &bytes[20..]].concat(),
    )
    .unwrap();

    let (data, notes) = read(folder.path()).unwrap();
    assert!(
        notes.contains("`patched.jpg`") && notes.contains("truncated"),
        "{notes}"
    );
    assert_eq!(data.rows(), 3, "{notes}");
    let pixels = data
        .features
        .pixels(&[0, 1, 2], data.features.image_shape().unwrap())
        .unwrap()
        .0;
    assert!(pixels.outer_iter().all(|photo| photo == pixels.row(2)));
}
