//! From a file to an explained prediction: `cargo run --release --example table -- FILE LABEL`.

use indet::{Recipe, read_training_data};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let arguments = Vec::from_iter(std::env::args());
    let [_, file, label] = &arguments[..] else {
        return Err("give a file and its label column".into());
    };
    let data = read_training_data(file, label)?;
    let (test, training): (Vec<usize>, Vec<usize>) = (0..data.rows()).partition(|row| row % 3 == 2);
    let test = data.select(&test);

    let model = Recipe::default().fit(&data.select(&training))?;
    println!("{:#?}", model.evaluate(&test)?);

    let novelty = model.predict(&test.features)?.novelty;
    let by_novelty = |&first: &usize, &second: &usize| novelty[first].total_cmp(&novelty[second]);
    let strangest = (0..test.rows()).max_by(by_novelty).ok_or("too few rows")?;
    println!(
        "The strangest row has a novelty of {:.2}.",
        novelty[strangest]
    );
    println!("{:#?}", model.explain(&test.features, strangest, 3)?);
    Ok(())
}
