use crate::*;

/// A workbook whose second sheet has these cells, and claims to fill the whole grid.
pub fn workbook(cells: &[(&str, &str)]) -> Vec<u8> {
    two_sheets(&[], cells)
}

fn two_sheets(first: &[(&str, &str)], cells: &[(&str, &str)]) -> Vec<u8> {
    const RELATIONS: &str = "http://schemas.openxmlformats.org/officeDocument/2006/relationships";
    let cell = |&(place, value): &(&str, &str)| match value.parse::<f64>() {
        Ok(_) => format!("<c r=\"{place}\"><v>{value}</v></c>"),
        Err(_) => {
            // As in a spreadsheet, an apostrophe makes text of a number.
            let text = value.trim_start_matches('\'');
            format!("<c r=\"{place}\" t=\"inlineStr\"><is><t>{text}</t></is></c>")
        }
    };
    let sheet = |cells: String| {
        format!(
            "<worksheet><dimension ref=\"A1:XFD1048576\"/><sheetData><row>{cells}</row></sheetData></worksheet>"
        )
    };
    let relation = |id, kind, target| {
        format!("<Relationship Id=\"{id}\" Type=\"{RELATIONS}/{kind}\" Target=\"{target}\"/>")
    };
    let sheets = "<sheet name=\"Blank\" sheetId=\"1\" r:id=\"a\"/><sheet name=\"Pets\" sheetId=\"2\" r:id=\"b\"/>";
    let parts = [
        ("[Content_Types].xml", "<Types/>".into()),
        (
            "_rels/.rels",
            format!(
                "<Relationships>{}</Relationships>",
                relation("w", "officeDocument", "xl/workbook.xml")
            ),
        ),
        (
            "xl/workbook.xml",
            format!("<workbook xmlns:r=\"{RELATIONS}\"><sheets>{sheets}</sheets></workbook>"),
        ),
        (
            "xl/_rels/workbook.xml.rels",
            format!(
                "<Relationships>{}{}</Relationships>",
                relation("a", "worksheet", "worksheets/a.xml"),
                relation("b", "worksheet", "worksheets/b.xml")
            ),
        ),
        (
            "xl/worksheets/a.xml",
            sheet(first.iter().map(cell).collect()),
        ),
        (
            "xl/worksheets/b.xml",
            sheet(cells.iter().map(cell).collect()),
        ),
    ];
    zipped(
        &parts
            .each_ref()
            .map(|(name, text)| (*name, text.as_bytes())),
    )
}

const PETS: [(&str, &str); 9] = [
    ("A1", "Our pets"),
    ("B3", "kind"),
    ("C3", "kg"),
    ("D3", "coat"),
    ("B4", "cat"),
    ("C4", "4.5"),
    ("D4", "short, \"grey\""),
    ("B6", "dog"),
    ("C6", "20"),
];

#[test]
fn a_sheet_reads_as_its_csv_would() {
    let csv = "kind,kg,coat\ncat,4.5,\"short, \"\"grey\"\"\"\n,,\ndog,20,\n";
    assert_eq!(
        format!("{:?}", fit(workbook(&PETS), "kind").unwrap()),
        format!("{:?}", fit(csv, "kind").unwrap())
    );
    assert_fails(
        fit(
            workbook(&[&PETS[..], &[("B9", "dog"), ("C9", "heavy")]].concat()),
            "kind",
        ),
        "`heavy` on row 9",
    );
    let other = Format {
        sheet: Some("Fish".into()),
        ..Format::default()
    };
    assert_fails(
        read(workbook(&PETS), Wanted::All(&labelled("kind")), &other),
        "give `Format::sheet` one of `Blank`, `Pets`",
    );
}

#[test]
fn far_flung_cells_are_refused_before_they_are_spread_out() {
    let places = Vec::from_iter((1..2000).map(|row| format!("XFD{}", row * 500)));
    assert_fails(
        fit(
            workbook(&Vec::from_iter(places.iter().map(|place| (&**place, "1")))),
            "1",
        ),
        "far larger than its file",
    );
    assert!(fit(&workbook(&PETS)[..500], "kind").is_err());
}

#[test]
fn numbers_that_are_held_as_text_have_their_own_decimal_mark() {
    let header = [("A1", "grams"), ("B1", "price"), ("C1", "y")];
    let first = [("A2", "'3.750"), ("B2", "2.559,11"), ("C2", "a")];
    let second = [("A3", "1.125"), ("B3", "720.8"), ("C3", "b")];
    let values = table(fit(workbook(&[header, first, second].concat()), "y").unwrap()).values;
    assert_eq!(values, ndarray::array![[3750.0, 2559.11], [1.125, 720.8]]);
}

#[test]
fn a_sheet_of_notes_is_passed_over() {
    let bytes = two_sheets(&[("A1", "kg"), ("A2", "7")], &PETS);
    assert_eq!(fit(&bytes, "kind").unwrap().rows(), 2);
    assert_eq!(
        table(predict(&bytes, &known(&["kg"], "kind")).unwrap()).values,
        ndarray::array![[7.0]]
    );
}
