use ip_data::{CellRules, NamedColumn};

use crate::*;

/// A table with 200 rows of `cell`, under `name`, and a label.
fn one_column(name: &str, cell: impl Fn(usize) -> String) -> String {
    let line = |row| format!("{},{}\n", cell(row), row % 2);
    format!("{name},y\n") + &String::from_iter((0..200).map(line))
}

/// A different word for each number.
fn word(number: usize) -> String {
    let letter = |digit: usize| char::from(b'a' + (digit % 26) as u8);
    format!("W{}{}", letter(number), letter(number / 26))
}

fn ideograph(number: usize) -> char {
    char::from_u32(0x4E00 + number as u32).unwrap()
}

fn text_names(table: &Table) -> Vec<&str> {
    let columns = table.text_columns.iter();
    columns.map(|column| column.name.as_str()).collect()
}

#[test]
fn sentences_in_any_script_can_be_the_only_feature() {
    let sentences: [fn(usize) -> String; 3] = [
        |row| format!("The {} was not good", word(row)),
        |row| format!("这个产品非常好用{}", ideograph(row)),
        |row| format!("อาหารอร่อยมากและบริการดีเยี่ยม{row}"),
    ];
    for sentence in sentences {
        let table = table(fit(one_column("review", sentence), "y").unwrap());
        assert_eq!(text_names(&table), ["review"]);
        assert!(table.names.is_empty() && table.identifiers.is_empty());
        assert_eq!(table.values.nrows(), 200);
        let known = Known {
            texts: vec!["review".into()],
            ..known(&[], "y")
        };
        let alone =
            "review\n".to_owned() + &String::from_iter((0..200).map(|row| sentence(row) + "\n"));
        let later = crate::table(predict(alone, &known).unwrap());
        assert_eq!(later.text_columns, table.text_columns);
        assert_eq!(
            table.select(&[9, 7]).text_columns[0].texts.get(1),
            sentence(7)
        );
    }
}

#[test]
fn job_titles_are_text_and_categories() {
    let title = |row| format!("{} {}", word(row % 67), ["Manager", "Clerk"][row % 67 % 2]);
    let csv = one_column("job", title);
    let trained = table(fit(&csv, "y").unwrap());
    assert!(trained.names == ["job"] && text_names(&trained) == ["job"]);

    let known = Known {
        columns: vec![("job".into(), true)],
        texts: vec!["job".into()],
        ..known(&[], "y")
    };
    let later = table(predict(&csv, &known).unwrap());
    assert_eq!(later.text_columns, trained.text_columns);
    assert_eq!(later.texts(0), trained.texts(0));
}

#[test]
fn names_codes_and_addresses_are_no_text() {
    let cells: [fn(usize) -> String; 6] = [
        |row| format!("{} {}", word(row), word(row + 300)),
        |row| format!("{}@example.com", word(row)),
        |row| format!("https://example.com/{}", word(row)),
        |row| format!("f{:x}", (row + 1) * 0x9E37_79B9),
        |row| format!("GB29 NWBK 6016 {row:04}"),
        |row| format!("{}{}伟", ideograph(row % 9), ideograph(row + 50)),
    ];
    for cell in cells {
        let csv = one_column("x,who", |row| format!("{}.5,{}", row % 7, cell(row)));
        let table = table(fit(csv, "y").unwrap());
        assert!(table.text_columns.is_empty(), "{}", cell(1));
        assert_eq!(table.identifiers[0].name, "who");
    }
}

#[test]
fn declared_text_keeps_its_spelling_and_a_gap_is_empty() {
    let cells = ["1.50", "NA", "two words"];
    let columns = [
        NamedColumn::text("note", cells),
        NamedColumn::text("y", ["a", "b", "a"]),
    ];
    let roles = Roles {
        text: vec!["Note".into()],
        ..labelled("y")
    };
    let rules = CellRules::default();
    let data = ip_data::from_columns(&columns, Wanted::All(&roles), &rules, &mut drop);
    let trained = table(data.unwrap());
    assert!(
        trained.text_columns[0]
            .texts
            .iter()
            .eq(["1.50", "", "two words"])
    );

    let known = Known {
        texts: vec!["note".into()],
        ..known(&[], "y")
    };
    let later = table(predict("note\n1.50\nNA\ntwo words\n", &known).unwrap());
    assert_eq!(later.text_columns, trained.text_columns);
    assert_fails(predict("x,y\n1,a\n", &known), "the model needs `note`");
}
