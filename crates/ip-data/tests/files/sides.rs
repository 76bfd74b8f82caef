//! Groups, times and identifiers.

use ip_data::SideRole;

use crate::*;

fn with_roles(text: impl AsRef<[u8]>, roles: &Roles) -> Result<Table, String> {
    read(text, Wanted::All(roles), &Format::default()).map(|(data, _)| table(data))
}

/// The values of a column of times with these cells.
fn times(cells: &[&str]) -> Result<Vec<f64>, String> {
    let lines = cells
        .iter()
        .enumerate()
        .map(|(row, cell)| format!("\"{cell}\",{row}.5,a\n"));
    let roles = Roles {
        time: Some("when".into()),
        ignore: vec!["when".into()],
        numeric: vec!["x".into()],
        ..labelled("y")
    };
    let mut table = with_roles("when,x,y\n".to_owned() + &String::from_iter(lines), &roles)?;
    assert_eq!(table.names, ["x"]);
    assert_eq!(table.side_columns[0].role, SideRole::Time);
    Ok(table.side_columns.remove(0).values)
}

#[test]
fn groups_are_told_apart_by_their_exact_text() {
    let text = "who,x,y\n9007199254740993001,1,a\n9007199254740993002,2,b\nNA,4,a\n9007199254740993001,3,b\n";
    let roles = Roles {
        groups: vec!["who".into()],
        numeric: vec!["x".into()],
        ..labelled("y")
    };
    let table = with_roles(text, &roles).unwrap();
    assert_eq!(table.names, ["x"]);
    assert_eq!(table.declared, [0].into());
    assert_eq!(table.side_columns[0].role, SideRole::Group);
    assert_eq!(
        format!("{:?}", table.side_columns[0].values),
        "[0.0, 1.0, NaN, 0.0]"
    );
    assert_fails(
        with_roles(
            text,
            &Roles {
                groups: vec!["y".into()],
                ..labelled("y")
            },
        ),
        "`y` is the label",
    );
}

#[test]
fn every_usual_spelling_gives_the_same_instant() {
    const MIDNIGHT: f64 = 1_769_817_600.0;
    let days = [
        "2026-01-31",
        "2026/1/31",
        "31/01/2026",
        "1/31/26",
        "31.01.2026",
        "31-Jan-26",
        "31JAN2026",
        "Saturday, January 31st, 2026",
        "2026年1月31日",
    ];
    for day in days {
        assert_eq!(times(&[day]), Ok(vec![MIDNIGHT]), "{day}");
    }
    let afternoons = [
        "2026-01-31T14:30:00Z",
        "2026-01-31 14:30",
        "2026-01-31 20:00:00+05:30",
        "2026-01-31 09:30:00 -0500",
        "2026-01-31 14:30:00 UTC",
        "2026/01/31 15:30+01",
        "1/31/2026 2:30 PM",
        "31.01.2026 16:30 CEST",
        "Sat, 31 Jan 2026 14:30:00 GMT",
        "Sat Jan 31 09:30:00 EST 2026",
    ];
    for afternoon in afternoons {
        assert_eq!(
            times(&[afternoon]),
            Ok(vec![MIDNIGHT + 14.5 * 3600.0]),
            "{afternoon}"
        );
    }
    for month in [
        "2026-01",
        "1/2026",
        "01.2026",
        "Jan-26",
        "January 2026",
        "2026-Q1",
        "2026M01",
    ] {
        assert_eq!(
            times(&[month]),
            Ok(vec![MIDNIGHT - 30.0 * 86_400.0]),
            "{month}"
        );
    }
    assert_eq!(
        times(&["3", "-1.5", "20260131"]),
        Ok(vec![3.0, -1.5, 20_260_131.0])
    );
}

#[test]
fn day_and_month_must_be_clear_only_where_the_order_depends_on_them() {
    assert!(
        times(&["02/01/2026", "01/02/2026", "13/02/2026"])
            .unwrap()
            .is_sorted()
    );
    assert!(
        times(&["01/02/2026", "02/01/2026", "02/13/2026"])
            .unwrap()
            .is_sorted()
    );
    assert!(
        times(&["01/01/2026", "01/02/2026", "01/03/2026"])
            .unwrap()
            .is_sorted()
    );
    assert_fails(
        times(&["01/02/2026", "02/01/2026"]),
        "the day cannot be told from the month",
    );
    assert_fails(
        times(&["13/01/2026", "01/13/2026"]),
        "line 3, column 1 (`when`): `01/13/2026` is no time",
    );
    assert_fails(
        times(&["2026-01-31", "2026-02-30"]),
        "line 3, column 1 (`when`): `2026-02-30` is no time",
    );
    assert_fails(
        times(&["2026-01-31", ""]),
        "line 3, column 1 (`when`): the time is missing",
    );
}

#[test]
fn identifiers_that_repeat_are_kept_beside_the_features() {
    let mut text = b"n,ticket,patient_id,x,y\n".to_vec();
    for row in 0..40 {
        text.extend(format!("{row},T{},", row % 30).bytes());
        // Not UTF-8, which must not matter in a column that is ignored.
        text.extend([0xE0 + row / 10]);
        text.extend(format!(",{}.5,a\n", row % 7).bytes());
    }
    let table = with_roles(
        text,
        &Roles {
            ignore: vec!["patient_id".into()],
            ..labelled("y")
        },
    )
    .unwrap();
    assert_eq!(table.names, ["x"]);
    let [ticket, patient] = &table.side_columns[..] else {
        panic!("{:?}", table.side_columns)
    };
    assert!(ticket.name == "ticket" && ticket.role == SideRole::Identifier);
    assert_eq!(
        ticket.values,
        Vec::from_iter((0..40).map(|row| f64::from(row % 30)))
    );
    assert_eq!(
        patient.values,
        Vec::from_iter((0..40).map(|row| f64::from(row / 10)))
    );
}
