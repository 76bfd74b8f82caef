use ndarray::array;

use crate::*;

const CLEAN: &str = "width,Height,kind\n1.5,2,10\n-3,4e1,9\n";

#[test]
fn a_file_as_people_save_it_gives_the_clean_result() {
    let clean = fit(CLEAN, "kind").unwrap();
    assert_eq!(
        table(clean.clone()),
        Table::of_numbers(
            vec!["width".into(), "Height".into()],
            array![[1.5, 2.0], [-3.0, 40.0]]
        )
    );
    let named = clean.labels.as_ref().unwrap();
    assert!(named.classes == ["9", "10"] && named.labels.indices() == [1, 0]);
    let texts = [
        CLEAN.replace(',', ";").replace('.', ","),
        CLEAN.replace(',', "\t").replace('.', ","),
        CLEAN.replace(',', " | "),
        CLEAN.replace(',', "   "),
        CLEAN.replace(',', "\u{A0}, ").replace('-', "−"),
        CLEAN.replace('\n', "\r\n\r\n") + ",,\r\n",
        CLEAN.replace('\n', "\r"),
        CLEAN.replace('\n', ",\n"),
        CLEAN.replace("10", "10.0"),
        CLEAN.replace("1.5", " \"1.5\"").replace("kind", "\"kind\""),
        CLEAN.replace(',', "  ").replace("kind", "\"kind\""),
        CLEAN.trim_end().into(),
        format!("\u{FEFF}{CLEAN}"),
        format!("# {CLEAN}"),
        format!("sep=,\n{CLEAN}"),
        format!("Survey of 2026,,\n\n{CLEAN}"),
        format!("Survey, second wave,\n{CLEAN}"),
        format!(";;; a comment\n;;; another\n{CLEAN}"),
        format!("A survey of some pets\n{}", CLEAN.replace(',', " ")),
        ",width,Height,kind\n0,1.5,2,10\n1,-3,4e1,9".into(),
        "width,Height,kind\nfirst,1.5,2,10\nsecond,-3,4e1,9".into(),
    ];
    let utf16 = format!("\u{FEFF}{CLEAN}")
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    for bytes in texts
        .map(String::into_bytes)
        .into_iter()
        .chain([utf16, gzipped(CLEAN)])
    {
        assert_eq!(
            fit(&bytes, "KIND").as_ref(),
            Ok(&clean),
            "{}",
            String::from_utf8_lossy(&bytes)
        );
    }
    assert!(fit(CLEAN, "3") == Ok(clean.clone()) && fit(CLEAN, "last") == Ok(clean));
}

#[test]
fn a_file_without_a_header_loses_no_row() {
    let data = table(fit("7,cat,NA,red\n8,dog,2,blue\n9,dog,3,red\n", "2").unwrap());
    assert!(data.names == ["column 1", "column 3", "column 4"] && data.positions == Some(4));
    assert!(data.values.at(0, 1).is_nan() && data.values.column(0) == array![7.0, 8.0, 9.0]);
    assert_eq!(fit("red,yes\nblue,no\nred,no\n", "2").unwrap().rows(), 3);
    for named in [
        "colour,bought\nblue,no\nred,yes\n",
        "2019,2020,class\n1,2,a\n3,4,b\n",
        "0,1,2\n5,6,0\n7,8,1\n",
    ] {
        assert_eq!(fit(named, "last").unwrap().rows(), 2, "{named}");
    }
}

#[test]
fn columns_by_position_move_up_when_the_label_is_absent() {
    let known = Known {
        positions: Some(4),
        ..known(&["column 1", "column 3"], "column 2")
    };
    for text in ["1,cat,2,0\n", "1,2,0\n", "a,b,c\n1,2,0\n"] {
        assert_eq!(
            table(predict(text, &known).unwrap()).values,
            array![[1.0, 2.0]],
            "{text}"
        );
    }
    assert_fails(
        predict("1,2\n", &known),
        "there must be 4, or one fewer without the label, but there are 2",
    );
}

#[test]
fn a_model_finds_its_columns_in_any_order_and_case() {
    let known = known(&["Height", "width"], "kind");
    let data = predict("note,WIDTH,height\nhello,1,2\n", &known).unwrap();
    assert!(data.labels.is_none() && table(data).values == array![[2.0, 1.0]]);
    assert_eq!(predict("width,height\n", &known).unwrap().rows(), 0);
    assert_fails(
        predict(
            "width,x\n1,2\n",
            &Known {
                labelled: true,
                ..known
            },
        ),
        "the model needs `Height`, `kind`, but the columns are `width`, `x`",
    );
}

/// Many blocks long, with quoted line ends that a block must not be cut at.
fn long_text() -> String {
    let line = |row: usize| {
        format!(
            "{},\"a \"\"{}\"\",\nb\",{}\r\n{}",
            row * 7 % 1001,
            row % 3,
            row % 2,
            if row.is_multiple_of(10) { "\n" } else { "" }
        )
    };
    "x,note,y\n".to_owned() + &String::from_iter((0..100_000).map(line))
}

#[test]
fn blocks_and_batches_change_nothing() {
    let whole = table(fit(long_text(), "y").unwrap());
    assert_eq!(
        whole.categories[&1],
        ["a \"0\",\nb", "a \"1\",\nb", "a \"2\",\nb"]
    );
    assert_eq!(
        whole.values,
        ndarray::Array2::from_shape_fn((100_000, 2), |(row, column)| [row * 7 % 1001, row % 3]
            [column] as f64)
    );
    let mut batches = Vec::new();
    with_file(long_text(), |path| {
        ip_data::read_batches(
            path,
            &known(&["x"], "y"),
            &Format::default(),
            &mut |_| {},
            &mut |batch| {
                batches.push(table(batch).values.column(0).to_vec());
                Ok(())
            },
        )
    })
    .unwrap();
    assert!(batches.len() > 1 && batches.iter().flatten().eq(&whole.values.column(0)));
    assert_fails(
        fit(long_text() + "oops,a,1\n", "y"),
        "`oops` on line 210002",
    );
}

#[test]
fn faults_name_their_line_column_and_cause() {
    let faults: [(&[u8], &str); 15] = [
        (
            b"x,y\r\n\r\n1,a\r\nabc,b\r\n2,b\r\n",
            "column 1 (`x`) holds numbers, but 1 of its cells are not plain, finite ones: `abc` on line 4",
        ),
        (b"x,y\n1,a\ninf,b", "`inf` on line 3"),
        (
            b"x,y\n$1,a\n\"2,500\",b\n3 kg,b",
            "finite ones: `3 kg` on line 4",
        ),
        (
            b"x,y\n1,\n2,\n",
            "column 2 (`y`) is the label, but no row has one",
        ),
        (b"x,y\n1,a\n2,A\n", "`A` and `a` differ only in letter case"),
        (
            b"x,z,y\n1,1,a\n2,a\n",
            "line 3 has 2 cells, but the table has 3 columns",
        ),
        (
            b"x;y\n1,5;a\n1.50;b\n",
            "a decimal point on line 3 and a decimal comma on line 2",
        ),
        (
            b"x\ty\n1,500\ta\n2\tb\n",
            "could mark decimals or thousands",
        ),
        (b"x,x,y\n1,2,a\n", "columns 1 and 2 are both called `x`"),
        (b"x,y\n1,caf\xE9\n", "line 2 is not UTF-8"),
        (
            "x,y\n1,caf\u{e9}\n2,cafe\u{301}.\n".as_bytes(),
            "spell the class one way",
        ),
        (b"x,y\n1,a\n2,b\n3,Total\n", "looks like a total"),
        (
            b"x,y\n1,a\n2,\"b\n3,a\n",
            "line 3 has a quote that is never closed",
        ),
        (b"x,y\n", "there are no rows"),
        (b"\n\n", "the file is empty"),
    ];
    faults
        .into_iter()
        .for_each(|(bytes, expected)| assert_fails(fit(bytes, "y"), expected));
    assert!(fit(&gzipped(long_text())[..9000], "y").is_err());
}
