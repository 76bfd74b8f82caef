use ip_data::ImageShape;
use ndarray::array;

use crate::*;

pub fn npy(
    descr: &str,
    fortran: &str,
    shape: &str,
    values: impl IntoIterator<Item = u8>,
) -> Vec<u8> {
    let header =
        format!("{{'descr': '{descr}', 'fortran_order': {fortran}, 'shape': ({shape}), }}   \n");
    b"\x93NUMPY\x01\x00"
        .iter()
        .copied()
        .chain((header.len() as u16).to_le_bytes())
        .chain(header.bytes())
        .chain(values)
        .collect()
}

#[test]
fn every_numeric_type_and_order_gives_the_same_table() {
    let by_row = [-1i8, 2, 0, 3, 4, 1];
    let by_column = [-1i8, 3, 2, 4, 0, 1];
    let files = [
        npy("|i1", "False", "2, 3", by_row.map(|value| value as u8)),
        npy(
            "<i2",
            "True",
            "2, 3",
            by_column
                .map(|value| i16::from(value).to_le_bytes())
                .concat(),
        ),
        npy(
            ">i8",
            "False",
            "2, 3",
            by_row.map(|value| i64::from(value).to_be_bytes()).concat(),
        ),
        npy(
            "<f2",
            "False",
            "2, 3",
            [0xBC00u16, 0x4000, 0, 0x4200, 0x4400, 0x3C00]
                .map(u16::to_le_bytes)
                .concat(),
        ),
        npy(
            ">f4",
            "True",
            "2, 3",
            by_column
                .map(|value| f32::from(value).to_be_bytes())
                .concat(),
        ),
        gzipped(npy(
            "<f8",
            "False",
            "2, 3",
            by_row.map(|value| f64::from(value).to_le_bytes()).concat(),
        )),
        [
            vec![0, 0, 0x0C, 2, 0, 0, 0, 2, 0, 0, 0, 3],
            by_row.map(|value| i32::from(value).to_be_bytes()).concat(),
        ]
        .concat(),
    ];
    for file in files {
        assert_eq!(fit(file, "last"), fit("-1,2,0\n3,4,1\n", "last"));
    }
}

#[test]
fn an_npz_file_holds_images_and_text_labels() {
    let y = npy(
        "<U2",
        "False",
        "1,",
        ['é' as u32, 0].map(u32::to_le_bytes).concat(),
    );
    let last = npy(
        "<f4",
        "False",
        "1, 1, 2, 3",
        [0.0f32, 0.2, 0.4, 0.6, 0.8, 1.0]
            .map(f32::to_le_bytes)
            .concat(),
    );
    let data = fit(zipped(&[("x.npy", &last), ("y.npy", &y)]), "label").unwrap();
    let shape = ImageShape {
        channels: 3,
        height: 1,
        width: 2,
    };
    let pixels = ip_prob::Pixels(array![[0, 153, 51, 204, 102, 255]]);
    assert!(
        data.features.images() == Some((shape, &pixels)) && data.labels.unwrap().classes == ["é"]
    );
    assert_fails(
        fit(zipped(&[("x.npy", &last)]), "label"),
        "the images have no labels",
    );
    assert_fails(
        fit(zipped(&[("arr_0.npy", &last)]), "label"),
        "but this holds `arr_0`",
    );
    assert_fails(
        fit(
            zipped(&[("x.npy", &npy("|u1", "False", "2,", [1, 2])), ("y.npy", &y)]),
            "label",
        ),
        "2 samples, but 1 labels",
    );
}

#[test]
fn a_header_is_not_taken_at_its_word() {
    let faults = [
        (npy("<f8", "False", "900000000, 2", [0; 16]), "cut short"),
        (npy("<f8", "True", "9000000000, 200", [0; 16]), "cut short"),
        (
            npy("|u1", "False", "90000000000, 28, 28", [0; 16]),
            "cut short",
        ),
        (
            npy("<f8", "False", "1, 900000000000", [0; 16]),
            "but may have 1000000",
        ),
        (
            npy(
                "<f8",
                "False",
                "18446744073709551615, 18446744073709551615",
                [],
            ),
            "cannot hold samples",
        ),
        (
            npy("<f8", "False", "9000000000, 0", []),
            "cannot hold samples",
        ),
        (
            npy("|u1", "False", "1, 2", [1, 2, 3]),
            "more than its header says",
        ),
        (npy("|O", "False", "1, 2", []), "the type `|O`"),
        (
            b"\x93NUMPY\x02\x00\xFF\xFF\xFF\xFF{".to_vec(),
            "claims 4294967295 bytes",
        ),
        (
            npy(
                "<f4",
                "False",
                "2, 2",
                [1.0, 0.0, f32::INFINITY, 1.0]
                    .map(f32::to_le_bytes)
                    .concat(),
            ),
            "`inf` on row 2",
        ),
    ];
    faults
        .into_iter()
        .for_each(|(file, expected)| assert_fails(fit(file, "last"), expected));
    let sound = npy("|u1", "False", "2, 2", [1, 0, 2, 1]);
    assert!(
        fit(&sound, "last").is_ok()
            && (0..sound.len()).all(|length| fit(&sound[..length], "last").is_err())
    );
}

#[test]
fn an_array_of_singles_is_not_doubled() {
    let is_single = |file: Vec<u8>| {
        let data = predict(file, &known(&["column 1"], "label")).unwrap();
        matches!(table(data).values, ip_data::Values::Single(_))
    };
    assert!(is_single(npy("<f4", "False", "1, 1", 0.1f32.to_le_bytes())));
    assert!(is_single(npy(
        "<i2",
        "False",
        "1, 1",
        i16::MAX.to_le_bytes()
    )));
    assert!(!is_single(npy(
        "<i4",
        "False",
        "1, 1",
        i32::MAX.to_le_bytes()
    )));
    assert!(!is_single(npy(
        "<f8",
        "False",
        "1, 1",
        0.1f64.to_le_bytes()
    )));
}
