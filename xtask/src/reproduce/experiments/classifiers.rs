//! The classifiers side by side, under the paper's recipe and ours.

use anyhow::Result;
use ip_nn::softmax;
use ip_pipeline::Settings;

use crate::reproduce::lab::{Cost, Lab};
use crate::reproduce::section::{Cell, Section, Table};

/// Each model's name, and its settings under the paper's recipe and under the default one for images.
pub fn models() -> [(&'static str, [Settings; 2]); 3] {
    [
        (
            "CIPNN",
            [cipnn::Config::paper(), cipnn::Config::for_images()].map(Settings::from),
        ),
        (
            "IPNN",
            [ipnn::Config::paper(), Default::default()].map(Settings::from),
        ),
        (
            "Softmax",
            [softmax::Config::paper(), softmax::Config::for_images()].map(Settings::from),
        ),
    ]
}

pub fn table_3(lab: &Lab) -> Result<Section> {
    let mut section = Section::new("CIPNN, Table 3: MNIST and Fashion-MNIST");
    let seeds = lab.seeds(Cost::Seconds);
    section.text(format!(
        "A 784-128-36 encoder, 10 epochs on the 60,000 training images, scored on the 10,000 test images. Seeds: {seeds}."
    ));
    let mut table = Table::new([
        "Data",
        "Model",
        "Paper",
        "Ours, paper's recipe",
        "Ours, default recipe",
        "Its probability accuracy",
    ]);
    let published = [
        ("mnist", "MNIST", ["95.9 ± 0.3", "95.8 ± 0.5", "97.6 ± 0.2"]),
        (
            "fashion-mnist",
            "Fashion-MNIST",
            ["85.4 ± 0.3", "84.5 ± 1.0", "87.8 ± 0.2"],
        ),
    ];
    for (name, title, figures) in published {
        let Some(data) = section.or_skip(title, lab.data(name)) else {
            continue;
        };
        for ((model, recipes), figure) in models().into_iter().zip(figures) {
            let runs = lab.scores(&data, &recipes.map(|settings| (settings, seeds)))?;
            let paper = &runs[0];
            let default = &runs[1];
            table.rows.push(vec![
                title.into(),
                model.into(),
                figure.into(),
                Cell::measured(paper, |run| run.accuracy),
                Cell::measured(default, |run| run.accuracy),
                Cell::measured(default, |run| run.probability_accuracy),
            ]);
        }
    }
    section.table(table);
    Ok(section)
}

pub fn digits(lab: &Lab) -> Result<Section> {
    let data = lab.data("mfeat")?;
    let seeds = lab.seeds(Cost::Seconds);
    let mut section = Section::new("The bundled digits");
    section.text(format!(
        "All 649 columns of Multiple Features, with the dense recipes for tables: the first 100 rows of each digit to train, and the \
         other 100 to test. Seeds: {seeds}. The CIPNN paper does not use this set."
    ));
    let mut table = Table::new(["Model", "Accuracy", "Probability accuracy"]);
    let models = [
        ("CIPNN", Settings::from(cipnn::Config::for_tables())),
        ("IPNN", Settings::from(ipnn::Config::default())),
        ("Softmax", Settings::from(softmax::Config::default())),
    ];
    for (model, default) in models {
        let runs = lab.scores(&data, &[(default, seeds)])?.remove(0);
        table.rows.push(vec![
            model.into(),
            Cell::measured(&runs, |run| run.accuracy),
            Cell::measured(&runs, |run| run.probability_accuracy),
        ]);
    }
    section.table(table);
    Ok(section)
}
