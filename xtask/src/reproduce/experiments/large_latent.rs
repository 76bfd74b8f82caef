//! Table 2: accuracy as the latent space grows.

use anyhow::Result;
use ip_pipeline::Settings;

use crate::reproduce::lab::{Cost, Lab};
use crate::reproduce::section::{Cell, Section, Table};

pub const SLOW_CELLS: [&str; 2] = ["table-2-ipnn-20d", "table-2-10000d"];

/// A latent size, the paper's accuracy, and what a run costs.
pub type Size = (usize, &'static str, Cost);

const CIPNN: [Size; 9] = [
    (5, "95.6", Cost::Seconds),
    (10, "94.7", Cost::Seconds),
    (20, "94.7", Cost::Seconds),
    (50, "94.9", Cost::Seconds),
    (100, "94.9", Cost::UnderAMinute),
    (200, "94.9", Cost::UnderAMinute),
    (500, "94.7", Cost::UnderAMinute),
    (1000, "93.4", Cost::UnderFiveMinutes),
    (10_000, "unsolved", Cost::Longer),
];

const IPNN: [Size; 3] = [
    (5, "94.8", Cost::Seconds),
    (10, "88.6", Cost::Seconds),
    (20, "80.6", Cost::UnderFiveMinutes),
];

pub fn table_2(lab: &Lab) -> Result<Section> {
    with_sizes(lab, &IPNN, &CIPNN)
}

pub fn with_sizes(lab: &Lab, ipnn_sizes: &[Size], cipnn_sizes: &[Size]) -> Result<Section> {
    let data = lab.data("mnist")?;
    let mut section = Section::new("CIPNN, Table 2: large latent spaces on MNIST");
    section.text(
        "The encoder and epochs of Table 3. IPNN has that many binary variables. The paper's CIPNN recipe has T = 500 \
         here, as in the authors' runs, though their text says 3,000.",
    );
    let mut rows = Vec::new();
    for &(latent, published, cost) in ipnn_sizes {
        let recipes = [ipnn::Config::paper(), Default::default()];
        let recipes = recipes.map(|config| {
            Settings::from(ipnn::Config {
                split: vec![2; latent],
                ..config
            })
        });
        rows.push((
            "IPNN",
            latent,
            published,
            lab.seeds(cost),
            recipes,
            (latent >= 20).then_some(SLOW_CELLS[0]),
        ));
    }
    for &(latent, published, cost) in cipnn_sizes {
        let recipes = [
            cipnn::Config {
                memory: 500,
                ..cipnn::Config::paper()
            },
            cipnn::Config::for_images(),
        ];
        let recipes = recipes.map(|config| Settings::from(cipnn::Config { latent, ..config }));
        rows.push((
            "CIPNN",
            latent,
            published,
            lab.seeds(cost),
            recipes,
            (latent > 1000).then_some(SLOW_CELLS[1]),
        ));
    }
    rows.retain(|(model, latent, .., slow)| {
        let Some(slow_cell) = slow else {
            return true;
        };
        let part = format!("{model} at {latent} dimensions");
        section.or_skip(&part, lab.wants(slow_cell)).is_some()
    });
    let models = rows
        .iter()
        .flat_map(|(.., seeds, recipes, _)| recipes.clone().map(|settings| (settings, *seeds)));
    let runs = lab.scores(&data, &Vec::from_iter(models))?;
    let mut table = Table::new([
        "Model",
        "Latent size",
        "Paper",
        "Ours, paper's recipe",
        "Ours, default recipe",
        "Seeds",
    ]);
    for ((model, latent, published, seeds, ..), runs) in rows.into_iter().zip(runs.chunks(2)) {
        let paper = Cell::measured(&runs[0], |run| run.accuracy);
        let default = Cell::measured(&runs[1], |run| run.accuracy);
        table.rows.push(vec![
            model.into(),
            latent.to_string().into(),
            published.into(),
            paper,
            default,
            seeds.to_string().into(),
        ]);
    }
    section.table(table);
    if lab.wants(SLOW_CELLS[1]).is_ok() {
        section.text(
            "At 10,000 dimensions nothing overflows, but the paper's recipe does no better than guessing.",
        );
    }
    if ipnn_sizes.iter().any(|size| size.0 == 20) && lab.wants(SLOW_CELLS[0]).is_ok() {
        let schedule = ip_nn::Schedule {
            epochs: Some(1),
            ..ip_nn::Schedule::paper()
        };
        let brief = Settings::from(ipnn::Config {
            split: vec![2; 20],
            schedule,
            ..ipnn::Config::paper()
        });
        let runs = lab.scores(&data, &[(brief, lab.seeds(Cost::UnderFiveMinutes))])?;
        section.text(format!(
            "IPNN's cell at 20 variables is not reproduced. The paper does not give its split, and the 320 rows of the window \
             leave nearly all of a million cells empty. Training makes that worse, as each row finds a cell of its own: after \
             one epoch, the paper's recipe scores {}.",
            Cell::measured(&runs[0], |run| run.accuracy)
        ));
    }
    Ok(section)
}
