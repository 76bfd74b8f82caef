//! Parquet and Arrow, as pyarrow, pandas and Polars write them. `cases/columnar/write.py` made the
//! files.

use std::io::Write;
use std::process::Stdio;
use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::{Float64Type, Int64Type};
use arrow_array::{Array, ArrayRef, Float64Array, RecordBatch, RecordBatchIterator, StringArray};
use arrow_ipc::reader::FileReader;
use arrow_ipc::writer::FileWriter;
use ip_data::{CellRules, Dataset, Features, Format, Roles, Table, Wanted};

use crate::*;

/// Each holds the table of `table.csv`.
const COPIES: [&str; 5] = [
    "pandas.parquet",
    "pandas.feather",
    "polars.parquet",
    "polars.arrows",
    "nested.parquet",
];

const FIT: &str = "fit --model coupled -o model";

fn fitted() -> Sandbox {
    let sandbox = Sandbox::of_case("columnar");
    sandbox.run(&format!("{FIT} table.csv"));
    sandbox
}

fn read(sandbox: &Sandbox, name: &str, roles: &Roles) -> Dataset {
    let path = sandbox.path(name);
    ip_data::read(&path, Wanted::All(roles), &Format::default(), &mut drop).unwrap()
}

fn table(data: &Dataset) -> &Table {
    match &data.features {
        Features::Table(table) => table,
        _ => panic!("not a table"),
    }
}

fn first_batch(sandbox: &Sandbox, name: &str) -> RecordBatch {
    let file = fs::File::open(sandbox.path(name)).unwrap();
    FileReader::try_new(file, None)
        .unwrap()
        .next()
        .unwrap()
        .unwrap()
}

#[test]
fn every_writer_gives_the_model_and_the_predictions_of_the_csv_file() {
    let sandbox = fitted();
    let expected = sandbox.run("predict model table.csv");
    assert_has(&expected, "row,customer_id,prediction,p_0,p_1,");
    assert_has(&expected, "\n1,4611686018427388373,");
    for name in COPIES {
        assert_eq!(
            sandbox.run(&format!("predict model {name}")),
            expected,
            "{name}"
        );
        sandbox.run(&format!("fit {name} --model coupled -o own"));
        assert_eq!(sandbox.run("predict own table.csv"), expected, "{name}");
    }
}

#[test]
fn timestamps_and_dates_order_the_rows_as_their_text_does() {
    let sandbox = Sandbox::of_case("columnar");
    for column in ["seen", "born", "woke", "wait"] {
        let roles = Roles {
            time: Some(column.into()),
            ..Roles::default()
        };
        let expected = read(&sandbox, "table.csv", &roles);
        for name in COPIES {
            let data = read(&sandbox, name, &roles);
            assert_eq!(
                table(&data).side_columns,
                table(&expected).side_columns,
                "{name} {column}"
            );
        }
    }
}

#[test]
fn batches_in_memory_give_the_table_of_their_file() {
    let sandbox = Sandbox::of_case("columnar");
    let whole = first_batch(&sandbox, "pandas.feather");
    let batches = [whole.slice(0, 0), whole.slice(0, 7), whole.slice(7, 33)];
    let reader = RecordBatchIterator::new(batches.map(Ok), whole.schema());
    let roles = Roles::default();
    let data = ip_data::from_arrow(
        reader,
        Wanted::All(&roles),
        &CellRules::default(),
        &mut drop,
    );
    let expected = read(&sandbox, "pandas.feather", &roles);
    // As text, since NaN equals nothing.
    let texts = |data: &Dataset| {
        let table = table(data);
        Vec::from_iter((0..table.names.len()).map(|place| table.texts(place)))
    };
    let data = data.unwrap();
    assert_eq!(texts(&data), texts(&expected));
    assert_eq!(data.identifiers(), expected.identifiers());
    assert_eq!(data.labels, expected.labels);
}

#[test]
fn a_dictionary_of_numbers_holds_categories_unless_it_is_declared_otherwise() {
    let sandbox = Sandbox::of_case("columnar");
    let data = read(&sandbox, "coded.parquet", &Roles::default());
    assert_eq!(table(&data).categories[&0], ["7", "20", "300"]);
    assert_eq!(data.labels.unwrap().classes, ["false", "true"]);
    let roles = Roles {
        numeric: vec!["zone".into()],
        ..Roles::default()
    };
    assert!(
        table(&read(&sandbox, "coded.parquet", &roles))
            .categories
            .is_empty()
    );
}

#[test]
fn a_nested_column_is_left_out_unless_it_is_needed() {
    let sandbox = fitted();
    let notes = sandbox.notes(&format!("{FIT} nested.parquet"));
    assert_has(&notes, "Left out as nested or binary values: `tags`.");
    for line in [
        &format!("{FIT} nested.parquet --group tags"),
        "predict model nested.parquet --id tags",
    ] {
        assert_has(
            &sandbox.fail(line),
            "column 15 (`tags`) holds nested or binary values",
        );
    }
}

#[test]
fn parts_come_in_natural_order_with_their_keys() {
    let sandbox = Sandbox::of_case("columnar");
    for name in ["_SUCCESS", "year=9/.part-0.parquet.crc", "README.md"] {
        fs::write(sandbox.path("parts").join(name), "").unwrap();
    }
    let data = read(&sandbox, "parts", &Roles::default());
    let table = table(&data);
    assert_eq!(table.names, ["x", "year", "town"]);
    let column = |place| Vec::from_iter(table.texts(place).iter()).join("|");
    assert_eq!(column(0), "1|2|3.5|4||");
    assert_eq!(column(1), "9|9|10|10|11|11");
    assert_eq!(column(2), "São Paulo|São Paulo|||Oslo|Oslo");

    let notes = sandbox.notes(&format!("{FIT} parts"));
    assert_has(&notes, "not Parquet or Arrow: `README.md`.");
    assert_eq!(sandbox.run("predict model parts").lines().count(), 7);
    let over_a_part = "predict model parts -o parts/year=11/town=Oslo/part-0.parquet";
    assert_has(&sandbox.fail(over_a_part), "is an input");

    fs::copy(
        sandbox.path("coded.parquet"),
        sandbox.path("parts/z.parquet"),
    )
    .unwrap();
    let unlike = sandbox.fail("predict model parts");
    assert_has(
        &unlike,
        "parts: the part `z.parquet`: it lacks the column `x`",
    );
}

#[test]
fn parquet_and_arrow_are_read_from_a_pipe() {
    let sandbox = fitted();
    let expected = sandbox.run("predict model table.csv");
    for name in ["polars.parquet", "pandas.feather", "polars.arrows"] {
        let mut command = sandbox.command("predict model -");
        let mut child = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let bytes = fs::read(sandbox.path(name)).unwrap();
        child.stdin.take().unwrap().write_all(&bytes).unwrap();
        let output = child.wait_with_output().unwrap();
        assert_eq!(
            String::from_utf8(output.stdout).unwrap(),
            expected,
            "{name}"
        );
    }
}

#[test]
fn results_have_types_and_no_guard() {
    let sandbox = fitted();
    let csv = sandbox.run("predict model polars.parquet --id town");
    assert_has(&csv, ",'=Bern,");
    sandbox.run("predict model polars.parquet --id town -o out.arrow");
    let batch = first_batch(&sandbox, "out.arrow");
    let lines = Vec::from_iter(csv.lines().map(|line| Vec::from_iter(line.split(','))));
    let schema = batch.schema();
    assert_eq!(
        Vec::from_iter(schema.fields().iter().map(|field| field.name())),
        lines[0]
    );
    assert_eq!(batch["is_novel"].as_boolean().len(), 40);
    for (row, cells) in lines[1..].iter().enumerate() {
        let integer = |name: &str| {
            batch[name]
                .as_primitive::<Int64Type>()
                .value(row)
                .to_string()
        };
        assert_eq!([integer("row"), integer("customer_id")], cells[..2]);
        let towns = batch["town"].as_string::<i32>();
        assert_eq!(towns.value(row), cells[2].trim_start_matches('\''));
        assert_eq!(towns.is_null(row), cells[2].is_empty());
        let probability = batch["p_0"].as_primitive::<Float64Type>().value(row);
        assert_eq!(Ok(probability), cells[4].parse());
    }

    let csv = sandbox.run("audit polars.parquet --model coupled");
    sandbox.run("audit polars.parquet --model coupled -o audit.arrow");
    let batch = first_batch(&sandbox, "audit.arrow");
    let written = batch["p_label"].as_primitive::<Float64Type>().values();
    let last_cell = |line: &str| line.rsplit(',').next().unwrap().parse::<f64>().unwrap();
    assert_eq!(
        written.to_vec(),
        Vec::from_iter(csv.lines().skip(1).map(last_cell))
    );
}

#[test]
fn score_and_fuse_read_parquet_as_they_read_csv() {
    let sandbox = fitted();
    let results = ["csv", "parquet"].map(|ending| {
        sandbox.run(&format!("predict model table.csv -o a.{ending}"));
        sandbox.run(&format!(
            "fuse a.{ending} a.csv --label label -o fused.{ending}"
        ));
        sandbox.run(&format!("score fused.{ending} --json"))
    });
    assert_eq!(results[0], results[1]);
    assert!(
        fs::read(sandbox.path("fused.parquet"))
            .unwrap()
            .ends_with(b"PAR1")
    );
}

#[test]
fn a_bad_cell_in_a_later_batch_names_its_row_and_leaves_no_file() {
    const ROWS: usize = 40_000;
    let sandbox = Sandbox::new();
    fs::write(sandbox.path("train.csv"), "x,label\n1.5,a\n2,a\n7,b\n9,b\n").unwrap();
    sandbox.run(&format!("{FIT} train.csv"));
    let x = (1..=ROWS).map(|row| if row == ROWS { f64::INFINITY } else { 1.0 });
    let columns: [(_, ArrayRef); 2] = [
        ("x", Arc::new(Float64Array::from_iter_values(x))),
        ("label", Arc::new(StringArray::new_null(ROWS))),
    ];
    let batch = RecordBatch::try_from_iter(columns).unwrap();
    let file = fs::File::create(sandbox.path("new.arrow")).unwrap();
    let mut writer = FileWriter::try_new(file, &batch.schema()).unwrap();
    writer.write(&batch).unwrap();
    writer.finish().unwrap();
    assert_has(
        &sandbox.fail("predict model new.arrow -o out.parquet"),
        "row 40000",
    );
    assert!(!sandbox.path("out.parquet").exists());
}

#[test]
fn damage_is_an_error_and_no_panic() {
    const TRIALS: usize = 25;
    let sandbox = fitted();
    assert_has(
        &sandbox.fail("predict model brotli.parquet"),
        "compressed with Brotli",
    );
    for name in ["polars.parquet", "pandas.feather", "polars.arrows"] {
        let bytes = fs::read(sandbox.path(name)).unwrap();
        fs::write(sandbox.path("bad"), &bytes[..bytes.len() / 2]).unwrap();
        assert_has(&sandbox.fail("predict model bad"), "damaged or cut short");
        for place in (8..bytes.len()).step_by(bytes.len() / TRIALS) {
            let mut damaged = bytes.clone();
            damaged[place] ^= 0x55;
            fs::write(sandbox.path("bad"), damaged).unwrap();
            let output = sandbox.command("predict model bad").output().unwrap();
            let message = String::from_utf8_lossy(&output.stderr);
            let is_orderly = matches!(output.status.code(), Some(0 | 1));
            assert!(
                is_orderly && !message.contains("panicked"),
                "{name} {place}: {message}"
            );
        }
    }
}
