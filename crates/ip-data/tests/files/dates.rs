use ip_data::{DateOrder, Note};
use jiff::ToSpan;
use jiff::civil::{Date, date};

use crate::*;

/// A table with these cells under `when`, a column of numbers and a label.
fn with_dates(cells: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let line = |(row, cell): (usize, _)| {
        let cell: &str = AsRef::as_ref(&cell);
        format!("\"{cell}\",{}.5,a\n", row % 3)
    };
    "when,x,y\n".to_owned() + &String::from_iter(cells.into_iter().enumerate().map(line))
}

/// Every ninth day, from a Saturday.
fn days() -> impl Iterator<Item = Date> {
    date(2026, 1, 31).series(9.days()).take(60)
}

fn spelt(format: &str) -> String {
    with_dates(days().map(|day| day.at(14, 30, 0, 0).strftime(format).to_string()))
}

fn trained(csv: impl AsRef<[u8]>) -> Table {
    table(fit(csv, "y").unwrap())
}

fn notes(csv: &str) -> String {
    read(csv, Wanted::All(&labelled("y")), &Format::default())
        .unwrap()
        .1
}

fn model_of(table: &Table) -> Known {
    Known {
        dates: table.dates.clone(),
        date_parts: table.date_parts.values().cloned().collect(),
        ..known(&["x"], "y")
    }
}

fn first(table: &Table, name: &str) -> String {
    let place = table.names.iter().position(|other| other == name);
    table.texts(place.unwrap()).get(0).into()
}

#[test]
fn every_spelling_gives_the_same_columns_in_training_and_later() {
    let expected = trained(spelt("%F"));
    assert_eq!(
        expected.names,
        ["x", "when (weekday)", "when (month)", "when (year)"]
    );
    assert_eq!(first(&expected, "when (weekday)"), "Saturday");
    assert_eq!(first(&expected, "when (month)"), "January");
    assert_eq!(first(&expected, "when (year)"), "2026.082192");
    let formats = [
        "%d/%m/%Y",
        "%-m/%-d/%y",
        "%d.%m.%y",
        "%d-%m-%y",
        "%Y/%m/%d",
        "%Y%m%d",
        "%d-%b-%y",
        "%A, %B %-d, %Y",
        "%Y年%-m月%-d日",
        "%F 00:00:00",
        "%FT00:00:00+09:00",
    ];
    for format in formats {
        assert_eq!(trained(spelt(format)).values, expected.values, "{format}");
        let later = table(predict(spelt(format), &model_of(&expected)).unwrap());
        assert_eq!(later.values, expected.values, "{format}");
    }
    for cell in [
        "46053",
        "1769817600",
        "1769817600000",
        "31. Januar 2026",
        "31 de enero de 2026",
    ] {
        let later = table(predict(with_dates([cell]), &model_of(&expected)).unwrap());
        assert_eq!(later.values, expected.select(&[0]).values, "{cell}");
    }
}

#[test]
fn hours_are_local_and_another_zone_is_converted() {
    let cell = |(row, day): (usize, Date)| format!("{day}T0{}:30:00+09:00", 1 + row % 8);
    let tokyo = trained(with_dates(days().enumerate().map(cell)));
    for cell in [
        "2026-01-31T01:30+09:00",
        "2026-01-30T16:30:00Z",
        "1/31/2026 1:30 AM",
    ] {
        let later = table(predict(with_dates([cell]), &model_of(&tokyo)).unwrap());
        assert_eq!(first(&later, "when (hour)"), "1.5", "{cell}");
        assert_eq!(later.values, tokyo.select(&[0]).values, "{cell}");
    }
}

#[test]
fn gaps_count_days_and_their_number_is_bounded() {
    let gaps = |columns: i64| {
        let names = String::from_iter((0..columns).rev().map(|column| format!("d{column},")));
        let line = |(day, row): (Date, i64)| {
            let cell = |column: i64| format!("{},", day + (column * (3 + row % 4)).days());
            String::from_iter((0..columns).rev().map(cell)) + "a\n"
        };
        trained(names + "y\n" + &String::from_iter(days().zip(0..).map(line)))
    };
    let count = |table: &Table| {
        table
            .names
            .iter()
            .filter(|name| name.contains("after"))
            .count()
    };
    assert_eq!(first(&gaps(3), "d2 (days after d0)"), "6");
    assert_eq!([count(&gaps(4)), count(&gaps(12))], [6, 11]);
}

#[test]
fn an_unclear_order_is_named_with_its_option() {
    let csv = with_dates((1..=12).map(|day| format!("{day:02}/03/2026")));
    assert_eq!(trained(&csv).names, ["x"]);
    let note = notes(&csv);
    assert!(
        note.contains("line 2") && note.contains("date_order"),
        "{note}"
    );
    for (order, weekday) in [
        (DateOrder::DayFirst, "Sunday"),
        (DateOrder::MonthFirst, "Saturday"),
    ] {
        let format = Format {
            date_order: Some(order),
            ..Format::default()
        };
        let (data, _) = read(&csv, Wanted::All(&labelled("y")), &format).unwrap();
        assert_eq!(first(&table(data), "when (weekday)"), weekday);
    }
    let mixed = with_dates(["13/01/2026", "14/01/2026", "01/15/2026"]);
    assert!(notes(&mixed).contains("`01/15/2026` has its day and month in another order"));
}

#[test]
fn new_dates_follow_the_training_file_only_where_they_say_nothing() {
    let day_first = model_of(&trained(spelt("%d/%m/%Y")));
    let month = |cells: &[&str], model: &Known| {
        predict(with_dates(cells), model).map(|data| first(&table(data), "when (month)"))
    };
    assert_eq!(month(&["01/02/2027"], &day_first).unwrap(), "February");
    assert_eq!(
        month(&["01/02/2027", "01/13/2027"], &day_first).unwrap(),
        "January"
    );
    let iso = model_of(&trained(spelt("%F")));
    assert_eq!(month(&["02/02/2027"], &iso).unwrap(), "February");
    assert_fails(month(&["01/02/2027"], &iso), "date_order");
    assert_fails(month(&["01-02-2027"], &day_first), "date_order");
    assert_fails(month(&["2027-02-30"], &iso), "`2027-02-30` on line 2");
}

#[test]
fn all_batches_of_a_file_have_one_order() {
    let model = model_of(&trained(spelt("%d/%m/%Y")));
    let last_month = |first_cell: &str, last_cell: &str| {
        let middle = std::iter::repeat_n("01/02/2027", 150_000);
        let csv = with_dates([first_cell].into_iter().chain(middle).chain([last_cell]));
        let mut months = Vec::new();
        let mut each = |data| -> Result<(), ip_data::Error> {
            months.push(first(&table(data), "when (month)"));
            Ok(())
        };
        let format = Format::default();
        with_file(csv, |path| {
            ip_data::read_batches(path, &model, &format, &mut |_: Note| {}, &mut each)
        })?;
        assert!(months.len() > 1);
        Ok(months.pop().unwrap())
    };
    assert_eq!(
        last_month("01/13/2027", "01/02/2027"),
        Ok::<_, String>("January".to_owned())
    );
    assert_fails(last_month("01/02/2027", "01/13/2027"), "line 150003");
}

#[test]
fn short_years_make_one_stretch_of_time() {
    let csv = with_dates((1938..2006).map(|year| format!("1 Jan {:02}", year % 100)));
    assert!(notes(&csv).contains("1938 to 2005"));
    let later = predict(with_dates(["1 Jan 35"]), &model_of(&trained(&csv)));
    assert_eq!(first(&table(later.unwrap()), "when (year)"), "1935");
}

#[test]
fn a_few_cells_that_are_no_dates_are_missing_with_a_note() {
    let csv = spelt("%F").replace("2026-01-31", "unknown");
    assert!(notes(&csv).contains("`unknown`"));
    let later = predict(&csv, &model_of(&trained(&csv)));
    assert_eq!(first(&table(later.unwrap()), "when (weekday)"), "");
}

#[test]
fn the_column_of_times_gives_its_calendar_unless_it_is_ignored() {
    let names = |ignore: Vec<String>| {
        let roles = Roles {
            time: Some("when".into()),
            ignore,
            ..labelled("y")
        };
        table(
            read(spelt("%F"), Wanted::All(&roles), &Format::default())
                .unwrap()
                .0,
        )
        .names
    };
    assert_eq!(names(Vec::new()), ["x", "when (weekday)", "when (month)"]);
    assert_eq!(names(vec!["when".into()]), ["x"]);
}

#[test]
fn bands_and_versions_are_no_dates() {
    for cells in [
        ["18.5-24", "25.1-30"],
        ["1.2.3", "1.2.4"],
        ["Jan-05", "Feb-11"],
    ] {
        let table = trained(with_dates(cells.repeat(5)));
        assert!(table.dates.is_empty(), "{cells:?}");
    }
}
