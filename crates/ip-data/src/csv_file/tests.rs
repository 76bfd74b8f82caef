use ndarray::array;

use super::*;

const CLEAN: &str = "width,Height,kind\n1.5,2,10\n-3,4e1,9\n";

fn fit(text: impl AsRef<[u8]>, label: &str) -> Result<Dataset, String> {
    read(text.as_ref(), Wanted::All { label, ignore: &[] }, &mut |_| {})
}

fn table(data: Dataset) -> Table {
    let Features::Table(table) = data.features else { panic!("a table") };
    table
}

#[test]
fn a_file_as_people_save_it_gives_the_clean_result() {
    let clean = fit(CLEAN, "kind").unwrap();
    assert_eq!(
        table(clean.clone()),
        Table { names: vec!["width".into(), "Height".into()], values: array![[1.5, 2.0], [-3.0, 40.0]] }
    );
    let named = clean.labels.as_ref().unwrap();
    assert!(named.classes == ["9", "10"] && named.labels.indices() == [1, 0]);
    let texts = [
        CLEAN.replace(',', ";").replace('.', ","),
        CLEAN.replace(',', "\t").replace('.', ","),
        CLEAN.replace(',', " | "),
        CLEAN.replace('\n', "\r\n\r\n,,\r\n"),
        CLEAN.replace('\n', ",\n"),
        CLEAN.replace("10", "10.0"),
        format!("\u{FEFF}{CLEAN}"),
        format!("Survey of 2026,,\n\n{CLEAN}"),
        format!("Survey\n{CLEAN}"),
        ",width,Height,kind\n0,1.5,2,10\n1,-3,4e1,9".into(),
    ];
    let utf16 = format!("\u{FEFF}{CLEAN}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in texts.map(String::into_bytes).into_iter().chain([utf16]) {
        assert_eq!(fit(&bytes, "KIND").as_ref(), Ok(&clean), "{}", String::from_utf8_lossy(&bytes));
    }
    assert_eq!(fit(CLEAN, "3"), Ok(clean));
}

#[test]
fn a_file_without_a_header_loses_no_row() {
    let data = table(fit("7,cat,NA\n8,dog,2\n", "2").unwrap());
    assert_eq!(data.names, ["column 1", "column 3"]);
    assert!(data.values[[0, 1]].is_nan() && data.values.column(0) == array![7.0, 8.0]);
    let known = Wanted::Known { columns: &data.names, label: "column 2", labelled: true };
    assert_eq!(table(read(&b"1,cat,2\n"[..], known, &mut |_| {}).unwrap()).values, array![[1.0, 2.0]]);
}

#[test]
fn a_model_finds_its_columns_in_any_order_and_case() {
    let columns = ["Height".to_owned(), "width".to_owned()];
    let predict = |text: &str, labelled| {
        read(text.as_bytes(), Wanted::Known { columns: &columns, label: "kind", labelled }, &mut |_| {})
    };
    let data = predict("note,WIDTH,height\nhello,1,2\n", false).unwrap();
    assert!(data.labels.is_none() && table(data).values == array![[2.0, 1.0]]);
    assert_eq!(
        predict("width,x\n1,2\n", true).unwrap_err(),
        "the model needs `Height`, `kind`, but the columns are `width`, `x`"
    );
}

#[test]
fn row_numbers_are_left_out() {
    let text =
        (0..30).fold("id,x,y\n".to_owned(), |text, row| format!("{text}{row},{},{}\n", row % 7, row / 15));
    assert_eq!(table(fit(text, "y").unwrap()).names, ["x"]);
}

#[test]
fn faults_name_their_line_column_and_cause() {
    let faults: [(&[u8], &str); 12] = [
        (b"x,y\r\n\r\n1,a\r\nabc,b\r\n", "line 4, column 1 (`x`): `abc` is not a plain number"),
        (b"x,y\n1,a\ninf,b", "line 3, column 1 (`x`): `inf` is not a finite number"),
        (b"x,y\n1,a\n2,\n", "line 3, column 2 (`y`): the label is missing"),
        (b"x,y\n1,a\n2,A\n", "`A` and `a` differ only in letter case"),
        (b"x,z,y\n1,1,a\n2,a\n", "line 3 has 2 cells, but the table has 3 columns"),
        (b"x;y\n1,5;a\n1.500;b\n", "line 2 has `1,5` and line 3 has `1.500`"),
        (b"x\ty\n1,500\ta\n", "could mark decimals or thousands"),
        (b"x,x,y\n1,2,a\n", "columns 1 and 2 are both called `x`"),
        (b"x,y\n1,caf\xE9\n", "line 2 is not UTF-8"),
        ("x,y\n1,caf\u{e9}\n2,cafe\u{301}.\n".as_bytes(), "spell the class one way"),
        (b"x,y\n1,a\n2,b\n3,Total\n", "looks like a total"),
        (b"\n\n", "the file is empty"),
    ];
    for (bytes, expected) in faults {
        let message = fit(bytes, "y").unwrap_err();
        assert!(message.contains(expected), "{message}");
    }
}
