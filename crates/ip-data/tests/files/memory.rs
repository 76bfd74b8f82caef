//! Columns in memory get the types that the same cells get in a file.

use ip_data::{
    CellRules, Error, NamedColumn, Note, Problem, Reason, RecordKind, Setting, Values, from_columns,
};
use ndarray::{Array2, array};

use crate::*;

fn infer(columns: &[NamedColumn], wanted: Wanted) -> Result<(Dataset, Vec<Note>), Error> {
    let mut notes = Vec::new();
    let data = from_columns(columns, wanted, &CellRules::default(), &mut |note| {
        notes.push(note)
    })?;
    Ok((data, notes))
}

fn problem_of(columns: &[NamedColumn], roles: &Roles) -> Problem {
    match infer(columns, Wanted::All(roles)) {
        Err(Error::Columns(problem)) => problem,
        other => panic!("{other:?}"),
    }
}

/// The columns of an array under these names, in double precision.
fn doubles<'a>(names: &[&str], values: &'a Array2<f64>) -> Vec<NamedColumn<'a>> {
    let named = names.iter().zip(values.columns());
    named
        .map(|(name, column)| NamedColumn::numbers(name, column))
        .collect()
}

#[test]
fn text_is_typed_as_in_a_csv_file() {
    let names = ["id", "price", "zip", "colour", "kg", "ward", "y"];
    let record = |row: usize| {
        [
            format!("P{}", row / 2 + row % 3 * 100),
            format!("$1,{}", 100 + row * 7),
            format!("0{}", 2100 + row % 3),
            ["red", "Red", "blue", "NA"][row % 4].into(),
            format!("{}.5", row * row % 17),
            format!("w{}", row % 5),
            if row == 9 { "" } else { ["a", "b"][row % 2] }.into(),
        ]
    };
    let records = Vec::from_iter((0..60).map(record));
    let mut csv = names.join(",");
    for record in &records {
        csv += &format!("\n\"{}\"", record.join("\",\""));
    }
    let column = |place: usize| {
        NamedColumn::text(names[place], records.iter().map(|record| &*record[place]))
    };
    let columns = Vec::from_iter((0..names.len()).map(column));
    let roles = Roles {
        groups: vec!["ward".into()],
        ..labelled("y")
    };

    let (data, notes) = infer(&columns, Wanted::All(&roles)).unwrap();
    let (of_file, _) = read(csv, Wanted::All(&roles), &Format::default()).unwrap();
    // As text, missing values equal each other.
    assert_eq!(format!("{data:?}"), format!("{of_file:?}"));
    let table = table(data);
    assert_eq!(table.names, ["price", "zip", "colour", "kg"]);
    assert_eq!(table.values.at(1, 0), 1107.0);
    assert_eq!(table.skipped_rows, [9]);
    assert!(notes.contains(&Note::LeftOut {
        reason: Reason::Identifier,
        columns: vec!["id".into()]
    }));
}

#[test]
fn singles_stay_single_and_are_typed_as_doubles_are() {
    let names = ["row", "x", "same", "ward", "y"];
    // Enough rows for several batches.
    let mut singles = Array2::from_shape_fn((60_000, 5), |(row, column)| {
        [
            row as f32,
            (row as f32).sin(),
            1.0,
            (row % 7) as f32,
            (row % 2) as f32,
        ][column]
    });
    singles[[40_000, 4]] = f32::NAN;
    let named = names.iter().zip(singles.columns());
    let columns = Vec::from_iter(named.map(|(name, column)| NamedColumn::singles(name, column)));
    let roles = Roles {
        groups: vec!["ward".into()],
        ..labelled("y")
    };

    let inferred = infer(&columns, Wanted::All(&roles)).unwrap();
    let widened = singles.mapv(f64::from);
    assert!(inferred == infer(&doubles(&names, &widened), Wanted::All(&roles)).unwrap());
    let table = table(inferred.0);
    assert_eq!(table.names, ["x"]);
    assert_eq!(table.skipped_rows, [40_000]);
    assert!(matches!(table.values, Values::Single(_)));
}

#[test]
fn a_late_infinity_among_singles_is_a_bad_cell() {
    let mut x = Vec::from_iter((0..200_000).map(|row| (row as f32).sin()));
    x[150_000] = f32::INFINITY;
    let columns = [
        NamedColumn::singles("x", &x),
        NamedColumn::text("y", ["a", "b"].repeat(100_000)),
    ];
    let Problem::BadCells { cells, .. } = problem_of(&columns, &labelled("y")) else {
        panic!("bad cells")
    };
    let (record, text) = &cells.examples[0];
    assert_eq!(record.kind, RecordKind::Row);
    assert_eq!(record.number, 150_001);
    assert_eq!(text, "inf");

    let lenient = CellRules {
        bad_cells_missing: true,
        ..CellRules::default()
    };
    let data = from_columns(&columns, Wanted::All(&labelled("y")), &lenient, &mut |_| {});
    let table = table(data.unwrap());
    assert_eq!(table.missing_counts(), [1]);
    assert_eq!(table.values.at(1, 0), f64::from(x[1]));
    assert_eq!(table.values.at(199_999, 0), f64::from(x[199_999]));
}

#[test]
fn a_model_finds_its_columns_by_name() {
    let values = array![[1.0, 2.0, 3.0], [4.0, 5.0, 6.0]];
    let columns = doubles(&["B", "extra", "a"], &values);
    let (data, _) = infer(&columns, Wanted::Known(&known(&["a", "b"], "y"))).unwrap();
    assert!(data.labels.is_none());
    assert_eq!(table(data).values, array![[3.0, 1.0], [6.0, 4.0]]);
}

#[test]
fn unusable_columns_are_refused() {
    let x = NamedColumn::numbers("x", &[1.0, 2.0]);
    let uneven = [x.clone(), NamedColumn::text("y", ["a"])];
    assert_eq!(
        problem_of(&uneven, &labelled("y")).to_string(),
        "`x` has 2 rows, but `y` has 1"
    );
    assert_eq!(
        problem_of(&[], &labelled("y")).to_string(),
        "there are no columns"
    );
    assert_eq!(
        problem_of(&[x], &labelled("y")),
        Problem::NoSuchColumn {
            name: "y".into(),
            role: Setting::Label,
            columns: vec!["x".into()]
        }
    );
}
