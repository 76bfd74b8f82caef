use ndarray::array;

use crate::*;

fn untidy() -> String {
    let line = |row: usize| {
        let remark = ["NA".into(), format!("was seen on the {row}th day")]
            [usize::from(row.is_multiple_of(9))]
        .clone();
        let day = row % 5 + 1;
        let colour = ["red", "Blue", "RED", ""][row % 4];
        format!(
            "{},{},K{row},7,{day} March 2026,{remark},{},{colour},{}\n",
            row % 25 + 1,
            row * 7919 % 10_007,
            1000 + row * 11,
            row / 25
        )
    };
    "n,customerId,code,version,day,remark,sorted area,colour,y\n".to_owned()
        + &String::from_iter((0..50).map(line))
}

#[test]
fn what_cannot_be_learnt_from_is_left_out_and_named() {
    let (data, notes) = read(untidy(), Wanted::All(&labelled("y")), &Format::default()).unwrap();
    let table = table(data);
    assert!(
        table.names == ["sorted area", "colour", "day (year)"]
            && table.categories[&1] == ["Blue", "red"]
    );
    assert!(
        table.values.column(1).iter().take(3).eq(&[1.0, 0.0, 1.0])
            && table.values.at(3, 1).is_nan()
    );
    for reason in [
        "row numbers: `n`",
        "identifiers: `customerId`",
        "identifiers: `code`",
        "empty: `version`",
        "`red` and `RED`",
    ] {
        assert!(notes.contains(reason), "{notes}");
    }
}

#[test]
fn options_overrule_the_guesses() {
    let roles = Roles {
        numeric: vec!["n".into()],
        categorical: vec!["colour".into(), "7".into()],
        ..labelled("y")
    };
    let kept = table(
        read(untidy(), Wanted::All(&roles), &Format::default())
            .unwrap()
            .0,
    );
    assert!(
        kept.names == ["n", "sorted area", "colour", "day (year)"]
            && kept.categories[&1][1] == "1011"
            && kept.categories[&2].len() == 3
    );

    let lenient = Format {
        bad_cells_missing: true,
        header: Some(false),
        ..Format::default()
    };
    let (data, notes) = read("x,y\n1,a\n2,b\n", Wanted::All(&labelled("2")), &lenient).unwrap();
    assert!(notes.contains("`x` on line 1"), "{notes}");
    assert_eq!(
        table(data).values.to_doubles().mapv(f64::is_nan),
        array![[true], [false], [false]]
    );
}

#[test]
fn a_column_keeps_the_models_type() {
    let known = Known {
        columns: vec![("size".into(), true), ("x".into(), false)],
        ..known(&[], "y")
    };
    assert_eq!(
        table(predict("size,x\n2.0,1\n10,1\n", &known).unwrap()).categories[&0],
        ["2.0", "10"]
    );
    assert_fails(predict("size,x\nS,one\n", &known), "`one` on line 2");
}

#[test]
fn measurements_that_are_mostly_unknown_do_not_become_categories() {
    let line = |row: usize| {
        if row.is_multiple_of(3) {
            format!("{row}.5,a\n")
        } else {
            "unknown,b\n".into()
        }
    };
    assert_fails(
        fit(
            "x,y\n".to_owned() + &String::from_iter((0..60).map(line)),
            "y",
        ),
        "40 of its cells are not plain",
    );
}

#[test]
fn row_numbers_and_identifiers_are_left_out_despite_a_gap() {
    let line = |row: usize| match row {
        3 => ",,2.5,a\n".into(),
        _ => format!(
            "{row},{},{}.5,{}\n",
            row * 37 % 41,
            row % 7,
            ["a", "b"][row / 20]
        ),
    };
    let text = "n,id,size,kind\n".to_owned() + &String::from_iter((0..40).map(line));
    assert_eq!(table(fit(text, "kind").unwrap()).names, ["size"]);
}

/// The columns that are kept of 3,000 rows, beside one of numbers.
fn kept_beside_numbers(name: &str, cell: impl Fn(usize) -> String) -> Vec<String> {
    let line = |row: usize| format!("{},{}.5,{}\n", cell(row), row % 7, row % 2);
    let text = format!("{name},x,y\n") + &String::from_iter((0..3000).map(line));
    table(fit(text, "y").unwrap()).names
}

#[test]
fn thousands_of_categories_are_a_feature() {
    let plane = |row: usize| format!("N{}MQ", row % 1400);
    assert_eq!(kept_beside_numbers("plane", plane), ["plane", "x"]);
}

#[test]
fn a_long_tail_is_a_feature_only_beside_common_categories() {
    let title = |row: usize| format!("job{}", if row % 4 == 1 { row % 80 } else { 100 + row });
    assert_eq!(kept_beside_numbers("title", title), ["title", "x"]);
    assert_eq!(kept_beside_numbers("patient_id", title), ["x"]);
    let code = |row: usize| format!("K{}", if row % 4 == 1 { 1 } else { row });
    assert_eq!(kept_beside_numbers("code", code), ["x"]);
}
