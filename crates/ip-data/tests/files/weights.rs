use ip_data::{CellRules, NamedColumn};

use crate::*;

fn weighted_by(column: &str) -> Roles {
    Roles {
        weight: Some(column.into()),
        ..labelled("y")
    }
}

fn fit_weighted(text: &str) -> Result<(Dataset, String), String> {
    read(text, Wanted::All(&weighted_by("w")), &Format::default())
}

fn weights(data: &Dataset) -> Option<&[f32]> {
    data.labels.as_ref().unwrap().labels.weights()
}

#[test]
fn weights_are_relative_however_they_are_written() {
    for text in [
        "x,w,y\n1,1,a\n9,0,c\n2,3,b\n",
        "x,w,y\n1,1e300,a\n9,-0.0,c\n2,3e300,b\n",
        "x;w;y\n1;0,1;a\n9;0,0;c\n2;0,3;b\n",
        "x,w,y\n1,$500,a\n9,$0,c\n2,\"$1,500\",b\n",
        "x,w,y\n1,25%,a\n9,0%,c\n2,75%,b\n",
    ] {
        let (data, _) = fit_weighted(text).unwrap();
        assert_eq!(weights(&data), Some(&[0.5, 1.5][..]), "{text}");
        assert_eq!(table(data).names, ["x"]);
    }
}

#[test]
fn a_row_of_weight_0_leaves_no_trace() {
    let (data, notes) = fit_weighted("x,w,y\n1,2,a\nbroken,0,c\n,,\n3,,\n2,2,b\n").unwrap();
    assert!(notes.contains("1 row(s) of weight 0: line 3"), "{notes}");
    assert_eq!(data.labels.as_ref().unwrap().classes, ["a", "b"]);
    assert_eq!(data.record_of(1), 4);
}

#[test]
fn a_bad_weight_is_refused_with_its_place() {
    for (cell, fault) in [
        ("-2", "`-2` is negative"),
        ("", "is missing"),
        ("NA", "is missing"),
        ("heavy", "`heavy` is not a plain number"),
        ("inf", "`inf` is not a plain number"),
    ] {
        let text = format!("x,w,y\n1,1,a\n3,2,a\n2,{cell},b\n");
        let lenient = Format {
            bad_cells_missing: true,
            ..Format::default()
        };
        assert_fails(
            read(text, Wanted::All(&weighted_by("w")), &lenient),
            &format!("line 4, column 2 (`w`): the weight {fault}"),
        );
    }
    assert_fails(fit_weighted("x,w,y\n1,0,a\n2,0,b\n"), "none is above 0");
    assert_fails(fit_weighted("x,v,y\n1,1,a\n2,1,b\n"), "no column `w`");
    let roles = weighted_by("y");
    assert_fails(
        read("x,y\n1,1\n2,2\n", Wanted::All(&roles), &Format::default()),
        "is the label",
    );
}

#[test]
fn new_data_may_be_weighted_by_a_feature_or_lack_optional_weights() {
    let by = |column: &str, weight_optional| Known {
        weight: Some(column.into()),
        weight_optional,
        ..known(&["x"], "y")
    };
    let text = "x,y\n2,a\n6,b\n";
    let data = predict(text, &by("x", false)).unwrap();
    assert_eq!(weights(&data), Some(&[0.5, 1.5][..]));
    assert_eq!(table(data).values.at(1, 0), 6.0);
    assert_eq!(weights(&predict(text, &by("w", true)).unwrap()), None);
    assert_fails(predict(text, &by("w", false)), "no column `w`");
}

#[test]
fn columns_in_single_precision_have_weights_too() {
    let columns = [
        NamedColumn::singles("w", &[1.0, 0.0, 3.0]),
        NamedColumn::singles("x", &[0.5, 1.5, 2.5]),
        NamedColumn::text("y", ["a", "b", "a"]),
    ];
    let roles = weighted_by("w");
    let data = ip_data::from_columns(
        &columns,
        Wanted::All(&roles),
        &CellRules::default(),
        &mut drop,
    )
    .unwrap();
    assert_eq!(weights(&data), Some(&[0.5, 1.5][..]));
    assert_eq!(table(data).values, ndarray::array![[0.5], [2.5]]);
}
