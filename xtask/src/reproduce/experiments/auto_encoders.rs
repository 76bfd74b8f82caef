//! Figure 5: CIPAE beside a VAE, both scored with the set-up of Figure 2b.

use anyhow::Result;
use ip_plot::Figure;

use super::latent_run::{Trained, accuracy, runs};
use super::panels;
use crate::reproduce::lab::{Cost, Lab};
use crate::reproduce::section::{Section, Table};

pub fn figure_5(lab: &Lab) -> Result<Section> {
    let data = lab.data("mnist")?;
    let seeds = lab.seeds(Cost::UnderFiveMinutes);
    let mut section = Section::new("CIPNN, Figure 5: auto-encoders of MNIST");
    section.text(format!(
        "A 784-360-256 encoder and N = 2, trained for 10 epochs without labels. The VAE's decoder mirrors the encoder. \
         The labels of the remembered rows then classify the test images. Seeds: {seeds}. The pictures show the paper's recipe."
    ));
    let recipes = [
        cipae::Config::paper(),
        cipae::Config {
            latent: 2,
            ..Default::default()
        },
    ];
    let models = recipes
        .clone()
        .map(Trained::Cipae)
        .into_iter()
        .chain(recipes.map(Trained::Vae));
    let runs = runs(
        lab,
        &data,
        &Vec::from_iter(models.map(|model| (model, seeds))),
    )?;
    let mut table = Table::new([
        "Model",
        "Paper",
        "Ours, paper's recipe",
        "Ours, default recipe",
    ]);
    let mut planes = Vec::new();
    let mut maps = Vec::new();
    for ((name, published), runs) in [("CIPAE", "70.1"), ("VAE", "67.4")]
        .into_iter()
        .zip(runs.chunks(2))
    {
        table.rows.push(vec![
            name.into(),
            published.into(),
            accuracy(&runs[0]),
            accuracy(&runs[1]),
        ]);
        planes.push(panels::test_rows(
            &format!("{name}: the test images' latent means"),
            &runs[0][0],
            &data,
            panels::PLANE_SIDE,
        )?);
        maps.push(panels::class_maps(
            &format!("{name}: each class's probability, from 0 (light) to 1 (dark)"),
            &runs[0][0],
            &data,
        )?);
    }
    section.table(table);
    maps.insert(0, Figure::grid("", &planes, 2));
    section.figure(
        "figure-5",
        Figure::grid(
            "Figure 5: the latent planes of two auto-encoders, seed 0",
            &maps,
            1,
        ),
    );
    Ok(section)
}
