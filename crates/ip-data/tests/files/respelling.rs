//! However a column is spelt, it must mean the same. The draws are seeded.

use ip_data::match_names;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus as Rng;

use crate::*;

const DRAWS: u64 = 200;
const ROWS: usize = 60;

/// The ways in which one country writes numbers.
struct Locale {
    decimal: char,
    thousands: &'static str,
    /// With `#` for the digits.
    patterns: &'static [&'static str],
}

const LOCALES: [Locale; 5] = [
    Locale {
        decimal: '.',
        thousands: ",",
        patterns: &["#", "$#", "£#", "# USD", "#%"],
    },
    Locale {
        decimal: '.',
        thousands: "",
        patterns: &["#", "$ #", "# %"],
    },
    Locale {
        decimal: '.',
        thousands: "'",
        patterns: &["#", "CHF #"],
    },
    Locale {
        decimal: ',',
        thousands: ".",
        patterns: &["#", "# €", "€#", "R$ #", "#%"],
    },
    Locale {
        decimal: ',',
        thousands: "\u{202F}",
        patterns: &["#", "#\u{A0}€", "# kr", "#\u{A0}%"],
    },
];

impl Locale {
    /// The spelling of `units / 10^decimals`.
    fn spell(&self, units: i64, decimals: usize, pattern: &str) -> String {
        let digits = format!("{:0width$}", units.abs(), width = decimals + 1);
        let (whole, fraction) = digits.split_at(digits.len() - decimals);
        let groups = whole
            .as_bytes()
            .rchunks(3)
            .rev()
            .map(String::from_utf8_lossy);
        let mut number = Vec::from_iter(groups).join(self.thousands);
        if decimals > 0 {
            number = format!("{number}{}{fraction}", self.decimal);
        }
        let sign = if units < 0 { "-" } else { "" };
        format!("{sign}{}", pattern.replace('#', &number))
    }
}

/// A file with these cells as its column `x`, beside a column `z` that shows the decimal mark.
fn file(cells: &[String], separator: char, decimal: char) -> String {
    let quote = |cell: &str| {
        if cell.contains(separator) {
            format!("\"{cell}\"")
        } else {
            cell.to_owned()
        }
    };
    let mut text = format!("x{separator}z{separator}y\n");
    for (row, cell) in cells.iter().enumerate() {
        let other = quote(&format!("{}{decimal}5", row % 7));
        text += &format!(
            "{}{separator}{other}{separator}{}\n",
            quote(cell),
            ["a", "b"][row % 2]
        );
    }
    text
}

/// The category of `x` in each row.
fn categories_of_rows(table: &Table) -> Vec<String> {
    table
        .values
        .column(0)
        .iter()
        .map(|&index| table.categories[&0][index as usize].clone())
        .collect()
}

/// What a model that was fitted on one file makes of the categories of `x` in another.
fn found_in(trained: &Table, text: &str) -> Vec<String> {
    let model = Known {
        columns: vec![("x".into(), true)],
        ..known(&[], "y")
    };
    let spelt = categories_of_rows(&table(predict(text, &model).unwrap()));
    let names = &trained.categories[&0];
    match_names(&spelt, names)
        .into_iter()
        .map(|place| names[place.expect(text)].clone())
        .collect()
}

#[test]
fn a_column_of_amounts_has_the_same_values_in_every_locale() {
    for seed in 0..DRAWS {
        let rng = &mut Rng::seed_from_u64(seed);
        let locale = LOCALES.choose(rng).unwrap();
        let pattern = locale.patterns.choose(rng).unwrap();
        let separator = *[',', ';', '\t'].choose(rng).unwrap();
        let decimals = rng.random_range(0..4);
        let largest = 10_i64.pow(rng.random_range(3..10));
        let units = Vec::from_iter((0..ROWS).map(|_| rng.random_range(-largest / 10..largest)));
        let cells = Vec::from_iter(
            units
                .iter()
                .map(|&units| locale.spell(units, decimals, pattern)),
        );
        let text = file(&cells, separator, locale.decimal);

        let expected = Vec::from_iter(
            units
                .iter()
                .map(|&units| units as f64 / 10_f64.powi(decimals as i32)),
        );
        for data in [fit(&text, "y"), predict(&text, &known(&["x", "z"], "y"))] {
            let table = table(data.expect(&text));
            assert_eq!(
                table.values.column(0).to_vec(),
                expected,
                "seed {seed}:\n{text}"
            );
        }
    }
}

#[test]
fn every_spelling_of_yes_and_no_finds_every_other() {
    const WORDS: [[&str; 2]; 6] = [
        ["no", "yes"],
        ["False", "True"],
        ["FALSE", "TRUE"],
        ["N", "Y"],
        ["f", "t"],
        ["No", "Yes"],
    ];
    let all_pairs = [&WORDS[..], &[["0", "1"], ["0.0", "1.0"]]].concat();
    for seed in 0..DRAWS {
        let rng = &mut Rng::seed_from_u64(seed);
        let answers = Vec::from_iter((0..ROWS).map(|_| rng.random_range(0..2)));
        let spell = |pair: &[&str; 2]| {
            file(
                &Vec::from_iter(answers.iter().map(|&answer| pair[answer].to_owned())),
                ',',
                '.',
            )
        };
        let trained = table(fit(spell(WORDS.choose(rng).unwrap()), "y").unwrap());
        let respelt = spell(all_pairs.choose(rng).unwrap());
        assert_eq!(found_in(&trained, &respelt), categories_of_rows(&trained));

        let numeric = Known {
            zero_or_one: [0].into(),
            ..known(&["x"], "y")
        };
        let values = table(predict(&respelt, &numeric).unwrap())
            .values
            .column(0)
            .to_vec();
        assert_eq!(
            Vec::from_iter(values.iter().map(|&value| value as usize)),
            answers
        );
    }
}

#[test]
fn codes_are_found_after_a_program_has_taken_them_for_numbers() {
    for seed in 0..DRAWS {
        let rng = &mut Rng::seed_from_u64(seed);
        let width = rng.random_range(3..9);
        let limit = 10_u64.pow(width as u32);
        let mut codes = Vec::from_iter((0..4).map(|_| rng.random_range(0..limit)));
        codes.extend((0..2).map(|_| rng.random_range(0..limit / 10)));
        let rows = Vec::from_iter((0..ROWS).map(|_| *codes.choose(rng).unwrap()));
        let padded = Vec::from_iter(rows.iter().map(|code| format!("{code:0width$}")));
        let trained = table(fit(file(&padded, ',', '.'), "y").unwrap());
        assert_eq!(categories_of_rows(&trained), padded);

        let ending = ["", ".0", ".00"].choose(rng).unwrap();
        let respelt = Vec::from_iter(rows.iter().map(|code| format!("{code}{ending}")));
        assert_eq!(found_in(&trained, &file(&respelt, ',', '.')), padded);
    }
}

#[test]
fn letter_case_and_padding_do_not_change_a_category() {
    const TOWNS: [&str; 5] = ["Zürich", "New York", "Oslo", "São Paulo", "Lyon"];
    let changes: [fn(&str) -> String; 4] = [
        str::to_uppercase,
        str::to_lowercase,
        |town| format!(" {town}\u{A0}"),
        |town| town.replace('ü', "u\u{308}").replace(' ', "  "),
    ];
    for seed in 0..DRAWS {
        let rng = &mut Rng::seed_from_u64(seed);
        let towns = Vec::from_iter((0..ROWS).map(|_| TOWNS.choose(rng).unwrap().to_string()));
        let trained = table(fit(file(&towns, ',', '.'), "y").unwrap());
        let respelt = Vec::from_iter(towns.iter().map(|town| changes.choose(rng).unwrap()(town)));
        let text = file(&respelt, ',', '.');
        assert_eq!(table(fit(&text, "y").unwrap()).values, trained.values);
        assert_eq!(found_in(&trained, &text), towns);
    }
}
