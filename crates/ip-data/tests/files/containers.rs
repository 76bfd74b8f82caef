//! Archives, encodings and other programs' files.

use crate::*;

const CLEAN: &str = "size,town,y\n1.5,New York,a\n,\"Zürich, \"\"Z\"\"\",b\n4,New York,a\n";

/// NaN is unequal to itself, so tables with gaps are compared as text.
#[track_caller]
fn assert_clean(data: Result<Dataset, String>) {
    assert_eq!(format!("{data:?}"), format!("{:?}", fit(CLEAN, "y")));
}

#[test]
fn a_zip_with_one_table_is_read() {
    let clean = CLEAN.as_bytes();
    assert_clean(fit(zipped(&[("data/t.csv", clean)]), "y"));
    assert_clean(fit(zipped(&[("t.csv.gz", &gzipped(CLEAN))]), "y"));
    let with_companions = [
        ("README.txt", &b"Hello"[..]),
        ("licenses.csv", clean),
        ("__MACOSX/._t", b"\0"),
    ];
    assert_clean(fit(zipped(&with_companions), "y"));
    assert_fails(
        fit(zipped(&[("a.csv", clean), ("b.csv", clean)]), "y"),
        "holds `a.csv`, `b.csv`; unpack it",
    );
    assert_fails(
        fit(zipped(&[("a.zip", &zipped(&[("a.csv", clean)]))]), "y"),
        "within another",
    );
}

#[test]
fn the_tables_that_r_writes_are_read() {
    let rows = [
        "1.5 \"New York\" \"a\"",
        "NA \"Zürich, \\\"Z\\\"\" \"b\"",
        "4 \"New York\" \"a\"",
    ];
    let header = "\"size\" \"town\" \"y\"\n";
    let with_row_names = rows
        .iter()
        .zip(1..)
        .map(|(row, name)| format!("\"{name}\" {row}\n"));
    assert_clean(fit(
        header.to_owned() + &String::from_iter(with_row_names),
        "y",
    ));
    assert_clean(fit(header.to_owned() + &rows.join("\r\n"), "y"));
    assert_eq!(
        fit("x y\n1 0.5 a\n2 0.7 b\n", "y"),
        fit("x,y\n0.5,a\n0.7,b\n", "y")
    );
}

#[test]
fn other_kinds_of_file_are_named() {
    let files: [(&[u8], &str); 4] = [
        (b"FEA1\0\0", "a file of Feather 1"),
        (
            b"% Iris\n\n@RELATION iris\n@ATTRIBUTE x REAL\n",
            "an ARFF file",
        ),
        (b"BZh91AY&SY", "bzip2"),
        (b"\xFD7zXZ\0", "xz"),
    ];
    for (bytes, kind) in files {
        assert_fails(fit(bytes, "y"), kind);
        assert_fails(fit(zipped(&[("table", bytes)]), "y"), kind);
    }
    assert_eq!(
        table(fit("PAR1,y\n1,a\n5,b\n", "y").unwrap()).names,
        ["PAR1"]
    );
}

#[test]
fn text_is_decoded_as_the_user_says() {
    let decode = |bytes: &[u8], name: &str| {
        let format = Format {
            encoding: name.parse()?,
            ..Format::default()
        };
        read(bytes, Wanted::All(&labelled("y")), &format).map(|(data, _)| data)
    };
    let latin = Vec::from_iter(CLEAN.chars().map(|letter| letter as u8));
    assert_clean(decode(&latin, "latin-1"));
    assert_fails(
        decode(&latin, "utf-8"),
        "line 3 is not UTF-8 text; name its encoding",
    );
    assert_clean(decode(
        &Vec::from_iter(CLEAN.encode_utf16().flat_map(u16::to_be_bytes)),
        "utf-16be",
    ));
    let japanese = decode(b"x,y\n1,\x94\x4C\n5,\x8C\xA2\n", "Shift_JIS").unwrap();
    assert_eq!(japanese.labels.unwrap().classes, ["犬", "猫"]);
    assert_fails(decode(&latin, "klingon"), "there is no encoding `klingon`");
}
