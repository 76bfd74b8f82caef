//! The photo rows of Table 3, and Figures 7 and 9d-f.

use anyhow::Result;
use ip_data::{Dataset, Features, ImageShape};
use ip_pipeline::Settings;
use ip_plot::Figure;

use super::latent_run::{LatentRun, accuracy};
use super::photo_run::{PhotoLab, Protocol};
use super::{classifiers, panels};
use crate::reproduce::lab::{Data, Lab};
use crate::reproduce::section::{Cell, Section, Table};

pub const NAMES: [&str; 4] = [
    "table-3-cifar-10",
    "table-3-stl-10",
    "figure-7",
    "figure-9d",
];

/// The size that photos are decoded at in the figures.
const DRAWN: ImageShape = ImageShape {
    channels: 3,
    height: 32,
    width: 32,
};

/// Frozen with the default recipe; in a full run, also the paper's own protocol.
fn protocols(lab: &Lab, [paper, default]: [Settings; 2]) -> Vec<Protocol> {
    let fine_tuned = lab.is_full().then(|| Protocol::papers(paper));
    [Protocol::frozen(default)]
        .into_iter()
        .chain(fine_tuned)
        .collect()
}

fn recipe(protocol: &Protocol) -> Cell {
    let name = if protocol.is_papers {
        "Paper's"
    } else {
        "Default"
    };
    name.into()
}

fn table_3(
    lab: &Lab,
    slow_cell: &str,
    (set, title): (&str, &str),
    gamma: f32,
    published: [&str; 3],
) -> Result<Section> {
    let photos = PhotoLab::open(lab, slow_cell, set)?;
    let mut section = Section::new(&format!("CIPNN, Table 3: {title}"));
    section.text(format!(
        "{}. The paper fine-tunes ResNet-50 for 10 epochs at the images' own size.",
        photos.images()?
    ));
    let mut labels = Vec::new();
    let mut all = Vec::new();
    for ((model, mut recipes), figure) in classifiers::models().into_iter().zip(published) {
        if let Some(paper) = recipes[0].member_mut::<cipnn::Config>() {
            paper.gamma = vec![gamma];
        }
        all.extend(protocols(lab, recipes));
        labels.resize(all.len(), (model, figure));
    }
    let names = photos.prepare(&all)?;
    let runs = photos.runs("photos", &all, |model| {
        Ok(model.evaluate(&photos.data.test)?)
    })?;
    let mut table = Table::new([
        "Model",
        "Paper",
        "ResNet-50",
        "Recipe",
        "Accuracy",
        "Probability accuracy",
        "Seeds",
    ]);
    for (((model, figure), protocol), (name, runs)) in labels
        .into_iter()
        .zip(&all)
        .zip(names.into_iter().zip(runs))
    {
        table.rows.push(vec![
            model.into(),
            figure.into(),
            name.into(),
            recipe(protocol),
            Cell::measured(&runs, |run| run.accuracy),
            Cell::measured(&runs, |run| run.probability_accuracy),
            runs.len().to_string().into(),
        ]);
    }
    section.table(table);
    Ok(section)
}

pub fn cifar_10(lab: &Lab) -> Result<Section> {
    table_3(
        lab,
        NAMES[0],
        ("cifar-10", "CIFAR-10"),
        0.85,
        ["81.3 ± 1.6", "83.6 ± 0.5", "85.7 ± 0.9"],
    )
}

pub fn stl_10(lab: &Lab) -> Result<Section> {
    table_3(
        lab,
        NAMES[1],
        ("stl-10", "STL-10"),
        0.9,
        ["92.4 ± 0.4", "91.6 ± 4.0", "94.7 ± 0.7"],
    )
}

fn pets(
    lab: &Lab,
    name: &str,
    title: &str,
    (latent, gamma): (usize, f32),
    published: &str,
    draw: impl Fn(&LatentRun, &Data) -> Result<Figure>,
) -> Result<Section> {
    let photos = PhotoLab::open(lab, name, "dogs-vs-cats")?;
    let mut section = Section::new(title);
    section.text(format!(
        "{}. N = {latent} and gamma {gamma}. The paper reports {published} on the whole set, with no word of the encoder or the \
         split. The picture shows the last row's seed 0. A decoded image is a mean of many photos, and so a blur.",
        photos.images()?
    ));
    let recipes = [cipnn::Config::paper(), cipnn::Config::for_images()].map(|config| {
        Settings::from(cipnn::Config {
            latent,
            gamma: vec![gamma],
            ..config
        })
    });
    let all = protocols(lab, recipes);
    let data = &*photos.data;
    let names = photos.prepare(&all)?;
    let runs = photos.runs("latent photos", &all, |model| {
        let embed = |half: &Dataset| {
            model
                .embed(&half.features)
                .map(|features| features.expect("a trunk"))
        };
        LatentRun::new(
            model.model().posteriors().next().expect("a CIPNN"),
            data,
            [&embed(&data.train)?, &embed(&data.test)?],
        )
    })?;
    let mut table = Table::new(["ResNet-50", "Recipe", "Test accuracy", "Seeds"]);
    for ((name, protocol), runs) in names.into_iter().zip(&all).zip(&runs) {
        table.rows.push(vec![
            name.into(),
            recipe(protocol),
            accuracy(runs),
            runs.len().to_string().into(),
        ]);
    }
    section.table(table);
    let all_rows = Vec::from_iter(0..data.train.rows());
    let pixels = data.train.features.pixels(&all_rows, DRAWN)?;
    let thumbnails = Dataset {
        features: Features::Images(DRAWN, pixels),
        labels: data.train.labels.clone(),
    };
    let drawn = Data::new(&data.name, thumbnails, data.test.clone());
    section.figure(name, draw(&runs[runs.len() - 1][0], &drawn)?);
    Ok(section)
}

pub fn figure_7(lab: &Lab) -> Result<Section> {
    pets(
        lab,
        NAMES[2],
        "CIPNN, Figure 7: twenty variables on Dogs vs Cats",
        (20, 0.999),
        "95.2",
        |run, data| {
            panels::each_variable(
                "Figure 7: Dogs vs Cats decoded from each latent variable alone",
                run,
                data,
            )
        },
    )
}

pub fn figure_9d(lab: &Lab) -> Result<Section> {
    pets(
        lab,
        NAMES[3],
        "CIPNN, Figure 9d-f: Dogs vs Cats in a plane",
        (2, 0.9999),
        "95",
        |run, data| {
            panels::whole_plane(
                "Figure 9: the latent plane of Dogs vs Cats",
                ['d', 'e', 'f'],
                run,
                data,
            )
        },
    )
}
