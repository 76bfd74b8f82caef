//! What whole columns of cells are taken for.

use ip_data::DecimalMark;

use crate::*;

/// A file whose column `x` goes through these cells for 60 rows.
fn file(cells: &[&str], separator: char) -> String {
    let mut text = format!("x{separator}z{separator}y\n");
    for (row, cell) in cells.iter().cycle().take(60).enumerate() {
        text += &format!(
            "\"{cell}\"{separator}{}{separator}{}\n",
            row * row % 7,
            ["a", "b"][row % 2]
        );
    }
    text
}

fn fit_as(text: &str, format: &Format) -> Result<Table, String> {
    read(text, Wanted::All(&labelled("y")), format).map(|(data, _)| table(data))
}

/// The first two values of `x`, which must hold numbers.
fn numbers(text: &str, format: &Format) -> [f64; 2] {
    let table = fit_as(text, format).unwrap();
    assert!(
        table.names[0] == "x" && table.categories.is_empty(),
        "{text}"
    );
    [table.values.at(0, 0), table.values.at(1, 0)]
}

#[test]
fn bands_and_scales_are_categories() {
    let columns: [&[&str]; 9] = [
        &["<0", "0<=X<200", ">=200", "no checking"],
        &["18.5-24.9", "25.0-29.9", "30.0-34.9"],
        &["(10.5, 20.0]", "(20.0, 30.5]"],
        &["$0-$9,999", "$10,000-$19,999", "$20,000+"],
        &["0", "1", "2", "3+"],
        &["2", "3", "4", "5more"],
        &["<5%", "5-10%", ">10%"],
        &["36 months", "60 months"],
        &["< 1 year", "1 year", "2 years", "10+ years"],
    ];
    for cells in columns {
        for bad_cells_missing in [false, true] {
            let table = fit_as(
                &file(cells, ','),
                &Format {
                    bad_cells_missing,
                    ..Format::default()
                },
            );
            assert_eq!(
                table.unwrap().categories.get(&0).map(Vec::len),
                Some(cells.len()),
                "{cells:?}"
            );
        }
    }
}

#[test]
fn times_and_durations_are_days() {
    let usual = Format::default();
    assert_eq!(
        numbers(&file(&["06:00", "18:00"], ','), &usual),
        [0.25, 0.75]
    );
    assert_eq!(
        numbers(&file(&["6:00:00 AM", "12:00:00 PM"], ','), &usual),
        [0.25, 0.5]
    );
    assert_eq!(
        numbers(&file(&["36:00:00", "2 days 06:00:00"], ','), &usual),
        [1.5, 2.25]
    );
}

#[test]
fn a_mark_that_could_be_either_kind_needs_the_option() {
    for (cells, thousands) in [
        (["1,200", "950"], DecimalMark::Point),
        (["1.200", "950"], DecimalMark::Comma),
    ] {
        for separator in [';', '\t'] {
            let text = file(&cells, separator);
            assert_fails(
                fit_as(&text, &Format::default()),
                "give `decimal_mark: Some(Point)` or `decimal_mark: Some(Comma)`",
            );
            let with = |mark| Format {
                decimal_mark: Some(mark),
                ..Format::default()
            };
            assert_eq!(numbers(&text, &with(thousands)), [1200.0, 950.0]);
        }
    }
    assert_eq!(
        numbers(&file(&["1,200", "950"], ','), &Format::default()),
        [1200.0, 950.0]
    );
    assert_eq!(
        numbers(&file(&["1,200", "9,500"], ';'), &Format::default()),
        [1.2, 9.5]
    );
}

#[test]
fn a_model_remembers_that_a_column_had_thousands() {
    let trained = table(fit(file(&["1.200", "1.000.000"], ';'), "y").unwrap());
    let model = Known {
        decimal_marks: trained.decimal_marks,
        ..known(&["x"], "y")
    };
    assert_eq!(
        table(predict("x;z\n2.500;1\n", &model).unwrap())
            .values
            .at(0, 0),
        2500.0
    );
}

#[test]
fn units_that_differ_within_a_column_are_refused() {
    assert_fails(fit(file(&["$5", "$6", "7 €"], ','), "y"), "`7 €` on line 4");
    assert_fails(
        fit(file(&["5%", "6%", "0.07"], ','), "y"),
        "`0.07` on line 4",
    );
}

#[test]
fn bad_cells_are_offered_as_missing_only_if_others_remain() {
    let weights = Vec::from_iter((0..60).map(|row| format!("{} kg", 50 + row * 7 % 41)));
    let text = file(&Vec::from_iter(weights.iter().map(String::as_str)), ',');
    let message = fit(&text, "y").unwrap_err();
    assert!(
        message.contains("Roles::categorical") && !message.contains("bad_cells_missing"),
        "{message}"
    );
    let lenient = Format {
        bad_cells_missing: true,
        ..Format::default()
    };
    assert_fails(fit_as(&text, &lenient), "Roles::ignore");

    let text = text.replacen(" kg", "", 58);
    assert_fails(fit(&text, "y"), "bad_cells_missing");
    assert_eq!(fit_as(&text, &lenient).unwrap().missing_counts(), [2, 0]);
}

#[test]
fn the_users_spellings_of_a_missing_value_replace_the_usual_ones() {
    let format = Format {
        missing: Some(vec!["-999".into(), "unknown".into()]),
        ..Format::default()
    };
    let numeric = fit_as(&file(&["1", "-999.0", "Unknown", "", "2"], ','), &format).unwrap();
    assert_eq!(numeric.missing_counts(), [36, 0]);
    assert_eq!(
        fit_as(&file(&["NA", "EU", "-999"], ','), &format)
            .unwrap()
            .categories[&0],
        ["EU", "NA"]
    );
}

#[test]
fn spellings_of_yes_and_no_are_one_pair_of_classes() {
    let named = fit("x,y\n1,yes\n5,No\n2,TRUE\n7,false\n", "y")
        .unwrap()
        .labels
        .unwrap();
    assert_eq!(named.classes, ["No", "yes"]);
    assert_eq!(named.labels.indices(), [1, 0, 1, 0]);
    assert_eq!(
        named.among(&["0".into(), "1".into()]).unwrap().indices(),
        [1, 0, 1, 0]
    );
}

#[test]
fn further_headers_are_skipped_and_rare_first_rows_are_not() {
    let rows = "4,1,Agree\n2,5,Disagree\n3,1,Agree\n".repeat(4);
    let headers = [
        "kg,cm,\n",
        "Your age,Overall rating,Recommend\n",
        "How old are you?,Rate us,Again?\n{\"ImportId\":1},{\"ImportId\":2},{\"ImportId\":3}\n",
    ];
    for header in headers {
        assert_eq!(
            fit(format!("a,b,y\n{header}{rows}"), "y"),
            fit(format!("a,b,y\n{rows}"), "y"),
            "{header}"
        );
    }
    for first in ["9,9,Neither of the two\n", "NA,NA,Neither of the two\n"] {
        assert_eq!(
            fit(format!("a,b,y\n{first}{rows}"), "y").unwrap().rows(),
            13,
            "{first}"
        );
    }

    let survey =
        "a,b,y\nSpeed,Price,Again\n".to_owned() + &"Good,Bad,Never\nBad,Good,Soon\n".repeat(10);
    assert_eq!(fit(&survey, "y").unwrap().rows(), 20);
    let model = Known {
        columns: vec![("a".into(), true)],
        ..known(&[], "y")
    };
    assert_eq!(predict(&survey, &model).unwrap().rows(), 21);
}

#[test]
fn empty_records_keep_their_places_from_batch_to_batch() {
    const RECORDS: usize = 300_000;
    let is_empty = |record: usize| record.is_multiple_of(3) || (100_000..150_000).contains(&record);
    let line = |record| {
        if is_empty(record) {
            ",\n".into()
        } else {
            format!("{record},1234\n")
        }
    };
    let text = format!("x,z\n{},\n,\n", String::from_iter((0..RECORDS).map(line)));
    let mut records = 0;
    let mut batches = 0;
    let mut check = |batch: Dataset| {
        let places =
            Vec::from_iter((0..batch.rows()).map(|row| (records + batch.record_of(row)) as f64));
        records += batch.rows() + batch.skipped_rows().len();
        batches += 1;
        assert!(table(batch).values.to_doubles().iter().eq(&places));
        Ok(())
    };
    let model = known(&["x"], "y");
    with_file(text, |path| {
        ip_data::read_batches(path, &model, &Format::default(), &mut |_| {}, &mut check)
    })
    .unwrap();
    assert!(batches > 1);
    assert_eq!(records, RECORDS);

    let by_position = known(&["column 1", "column 2"], "y");
    assert_eq!(
        predict(",\n1,2\n", &by_position).unwrap().skipped_rows(),
        [0]
    );
}

#[test]
fn dates_and_addresses_with_dots_are_no_numbers() {
    for pattern in ["#.#.2026", "10.0.#.#"] {
        let spell = |row: usize| {
            pattern
                .replacen('#', &(row % 28 + 1).to_string(), 1)
                .replace('#', &(row % 11 + 1).to_string())
        };
        let cells = Vec::from_iter((0..60).map(spell));
        let text = file(&Vec::from_iter(cells.iter().map(String::as_str)), ',');
        let table = table(fit(text, "y").unwrap());
        assert!(!table.names.contains(&"x".into()), "{pattern}");
        assert_eq!(table.dates.is_empty(), pattern.starts_with("10."));
    }
}

#[test]
fn a_total_is_noticed_in_any_column() {
    let roles = Roles::default();
    let read = |text| read(text, Wanted::All(&roles), &Format::default());
    let refusal = read("site,x,label\nn,1,1\ns,2,0\nn,4,1\nTotal,7,2\n").unwrap_err();
    assert!(
        refusal.to_string().contains("looks like a total"),
        "{refusal}"
    );
    let (_, notes) = read("knee,x,label\nPartial,1,1\nTotal,2,0\nTotal,4,1\n").unwrap();
    assert!(!notes.contains("total"), "{notes}");
}

#[test]
fn labels_in_two_unicode_forms_are_one_class() {
    let text = "x,label\n1,caf\u{e9}\n2,cafe\u{301}\n3,tea\n4,cafe\u{301}\n";
    let (data, _) = read(text, Wanted::All(&Roles::default()), &Format::default()).unwrap();
    assert_eq!(data.labels.unwrap().labels.indices(), [0, 0, 1, 0]);
}

#[test]
fn a_total_is_pointed_out_in_prediction() {
    let model = known(&["x"], "y");
    let (data, notes) = read(
        "x,y\n1,a\n2,b\n3,Total\n",
        Wanted::Known(&model),
        &Format::default(),
    )
    .unwrap();
    assert_eq!(data.rows(), 3);
    assert!(notes.contains("looks like a total"), "{notes}");
}

#[test]
fn serial_numbers_are_left_out_for_a_few_letters_or_a_leading_zero() {
    let serials = |prefix: fn(usize) -> &'static str| {
        let cells = Vec::from_iter(
            (0..60).map(|row| format!("{}{}", prefix(row), 5_000_000 + row * 7919 % 1009)),
        );
        file(&Vec::from_iter(cells.iter().map(String::as_str)), ',')
    };
    assert_eq!(table(fit(serials(|_| ""), "y").unwrap()).names, ["x", "z"]);
    assert_eq!(table(fit(serials(|_| "0"), "y").unwrap()).names, ["z"]);
    assert_eq!(
        table(fit(serials(|row| if row < 2 { "C" } else { "" }), "y").unwrap()).names,
        ["z"]
    );
}

#[test]
fn the_open_end_of_a_scale_may_be_rare() {
    let text = file(&["0", "1", "2"], ',') + "3+,1,a\n";
    assert_eq!(
        table(fit(text, "y").unwrap()).categories[&0],
        ["0", "1", "2", "3+"]
    );
}
