use ip_data::{CellRules, ExtraColumn, NamedColumn, PredictionColumns, PredictionWriter};
use ip_prob::LogProbabilities;
use ndarray::Array2;

use crate::arrays::npy;
use crate::workbook::workbook;
use crate::*;

fn texts(data: &Dataset) -> Vec<(&str, Vec<&str>)> {
    let columns = data.identifiers().iter();
    columns
        .map(|column| (&*column.name, column.texts.iter().collect()))
        .collect()
}

fn with_ids(ids: &[&str], known: Known) -> Known {
    Known {
        ids: ids.iter().map(|&id| id.into()).collect(),
        ..known
    }
}

#[test]
fn recognised_identifiers_keep_their_spelling_in_training() {
    type Spelling = fn(usize) -> String;
    let spellings: [(&str, Spelling); 6] = [
        ("id", |row| format!("{row:06}")),
        ("serial", |row| format!("{:05}", 20_000 - row)),
        ("count", |row| format!("{row}.0")),
        ("plain", |row| row.to_string()),
        ("account", |row| format!("900719925474{:07}", row * 37)),
        ("hash", |row| format!("{row}{}7", ['a', 'B', 'e'][row % 3])),
    ];
    // Enough for several blocks, and for the serial numbers to gain a leading zero.
    let rows = 11_000;
    let mut file = String::from("id,serial,count,plain,account,hash,x,y\n");
    for row in 0..rows {
        let ids = spellings.map(|(_, spell)| spell(row)).join(",");
        let label = if row == 5 { "" } else { ["a", "b"][row % 2] };
        file += &format!("{ids},0.{row},{label}\n");
    }
    let data = fit(file, "y").unwrap();
    assert_eq!(data.identifiers().len(), spellings.len());
    for ((name, found), (own_name, spell)) in texts(&data).into_iter().zip(spellings) {
        let expected = Vec::from_iter((0..rows).filter(|&row| row != 5).map(spell));
        assert_eq!(name, own_name);
        assert!(found == expected, "{name}");
    }
    assert_eq!(texts(&data.slice(4..6))[0].1, ["000004", "000006"]);
    assert_eq!(texts(&data.select(&[7, 0]))[0].1, ["000008", "000000"]);
}

#[test]
fn a_declared_identifier_is_no_feature_in_a_file_or_in_memory() {
    let roles = Roles {
        ids: vec!["who".into()],
        ..labelled("y")
    };
    let wanted = Wanted::All(&roles);
    let file = "who,x,y\n1.10,1,a\nNA,2,b\n,3,a\n";
    let (from_file, _) = read(file, wanted, &Format::default()).unwrap();
    let columns = [
        NamedColumn::text("who", ["1.10", "NA", ""]),
        NamedColumn::numbers("x", &[1.0, 2.0, 3.0]),
        NamedColumn::text("y", ["a", "b", "a"]),
    ];
    let in_memory = ip_data::from_columns(&columns, wanted, &CellRules::default(), &mut drop);
    for data in [from_file, in_memory.unwrap()] {
        assert_eq!(texts(&data), [("who", vec!["1.10", "NA", ""])]);
        assert!(data.identifiers()[0].is_declared);
        assert_eq!(table(data).names, ["x"]);
    }
}

#[test]
fn workbooks_and_arrays_give_exact_text() {
    let cells = [
        ("A1", "who"),
        ("B1", "x"),
        ("A2", "'007"),
        ("B2", "1"),
        ("A3", "'1.10"),
        ("B3", "2"),
        ("A4", "123456789012"),
        ("B4", "3"),
    ];
    let data = predict(workbook(&cells), &with_ids(&["who"], known(&["x"], "y"))).unwrap();
    assert_eq!(texts(&data), [("who", vec!["007", "1.10", "123456789012"])]);

    let values = [i64::MAX, 1, -7, 2].map(i64::to_le_bytes).concat();
    let model = with_ids(&["1"], known(&["column 2"], "y"));
    let data = predict(npy("<i8", "False", "2, 2", values), &model).unwrap();
    assert_eq!(texts(&data)[0].1, ["9223372036854775807", "-7"]);
}

#[test]
fn only_a_declared_identifier_must_be_text() {
    let file = b"who,x\nJos\xE9,1\n";
    let recognised = Known {
        identifiers: vec!["who".into()],
        ..known(&["x"], "y")
    };
    let data = predict(file, &recognised).unwrap();
    assert_eq!(texts(&data), [("who", vec!["Jos\u{FFFD}"])]);
    let declared = with_ids(&["who"], recognised);
    assert_fails(predict(file, &declared), "line 2 is not UTF-8");
}

#[test]
fn further_columns_are_guarded_and_come_before_the_label() {
    let file = "decision,value_2,x,set\n=1,007,1,a\n,,,\n\"a,b\",-8,2,b\n";
    let model = with_ids(&["decision", "value_2", "set"], known(&["x"], "set"));
    let data = predict(file, &model).unwrap();
    let extra = [
        ExtraColumn::text("reason_1", ["@x", "age"]),
        ExtraColumn::numbers("contribution_1", [-0.5, f64::NAN]),
    ];
    let columns = PredictionColumns {
        identifiers: data.identifiers(),
        novelty: Some((&[1.0, 3.0], Some(2.0))),
        extra: &extra,
        labels: data.labels.as_ref(),
        skipped_rows: data.skipped_rows(),
        ..PredictionColumns::default()
    };
    let certain = LogProbabilities::from_scores(Array2::zeros((2, 1))).unwrap();
    let mut out = Vec::new();
    PredictionWriter::new(&mut out, &["a".into()])
        .write(&certain, columns)
        .unwrap();
    assert_eq!(
        String::from_utf8(out).unwrap(),
        "row,id_decision,id_value_2,id_set,prediction,p_a,novelty,is_novel,reason_1,contribution_1,true_set\n\
         1,'=1,007,a,a,1.0,1.0,false,'@x,-0.5,a\n\
         2,,,,,,,,,,\n\
         3,\"a,b\",-8,b,a,1.0,3.0,true,age,,b\n"
    );
}
