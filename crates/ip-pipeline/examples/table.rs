//! From a file to explained predictions: `cargo run --example table -- FILE LABEL`.

use ip_data::{Format, Roles, Wanted};
use ip_pipeline::{Pipeline, Settings};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let [_, file, label] = Vec::from_iter(std::env::args())
        .try_into()
        .map_err(|_| "give a file and its label column")?;
    let roles = Roles {
        label: Some(label),
        ..Roles::default()
    };
    let data = ip_data::read(
        file.as_ref(),
        Wanted::All(&roles),
        &Format::default(),
        &mut |note| eprintln!("{note}"),
    )?;
    let (test, train): (Vec<usize>, Vec<usize>) = (0..data.rows()).partition(|row| row % 3 == 2);
    let test = data.select(&test);
    let train = data.select(&train);

    let model = Pipeline::fit(
        &Settings::Auto(Default::default()),
        &train,
        &mut ip_nn::quietly,
    )?;
    println!("{:#?}", model.evaluate(&test)?);

    let novelty = model.predict(&test.features)?.novelty;
    let strangest = (0..test.rows())
        .max_by(|&a, &b| novelty[a].total_cmp(&novelty[b]))
        .ok_or("too few rows")?;
    println!(
        "The strangest row scores {:.2}, against a threshold of {:.2?}.",
        novelty[strangest],
        model.description().novelty_threshold
    );
    println!("{:#?}", model.explain(&test.features, strangest, 3)?);
    Ok(())
}
