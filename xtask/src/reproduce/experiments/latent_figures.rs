//! Figures 3, 4, 6, 8 and 9: looking inside a classifier with the set-up of Figure 2a.

use anyhow::{Result, ensure};
use ip_nn::Schedule;
use ip_plot::Figure;

use super::latent_run::{LatentRun, Trained, accuracy, runs, surviving_runs};
use super::panels;
use crate::reproduce::lab::{Cost, Data, Lab};
use crate::reproduce::section::{Cell, Section, Table, mean};

/// The places, in a figure's table, of the paper's recipe with each of the two encoders.
const NARROW_ROW: usize = 1;
const WIDE_ROW: usize = 2;

/// The epochs of the last row of Figure 4's table.
const LONGER_EPOCHS: usize = 40;

/// The most seeds that Figure 3 draws a line for.
const DRAWN_SEEDS: usize = 10;

/// The side of each of Figure 8's six planes, in pixels.
const SMALL_PLANE_SIDE: u32 = 290;

/// The section with its table of accuracies, and the runs that are drawn. `longer` adds a row with
/// that many epochs.
fn begin(
    lab: &Lab,
    data: &Data,
    title: &str,
    published: &str,
    config: cipnn::Config,
    longer: Option<usize>,
) -> Result<(Section, Vec<LatentRun>)> {
    let mut section = Section::new(title);
    let quick = lab.seeds(Cost::Seconds);
    let cipnn::Config {
        latent,
        gamma,
        epsilon,
        ..
    } = config.clone();
    section.text(format!(
        "N = {latent}, and in the paper's recipe gamma {} and epsilon {epsilon:?}. The paper reports {published}, with no \
         word of the encoder, and its authors published no run of this figure. So both of their MNIST encoders are here: \
         Table 3's, and Figure 5's wider one, which the pictures show.",
        gamma[0]
    ));
    let wide = cipnn::Config {
        hidden: cipae::Config::paper().hidden,
        ..config.clone()
    };
    let mut rows = vec![
        (
            "Default",
            cipnn::Config {
                latent,
                ..cipnn::Config::for_images()
            },
            quick,
        ),
        ("Paper's", config, quick),
        ("Paper's", wide.clone(), quick),
    ];
    if let Some(epochs) = longer {
        let schedule = Schedule {
            epochs: Some(epochs),
            ..Schedule::paper()
        };
        let config = cipnn::Config { schedule, ..wide };
        rows.push(("Paper's", config, lab.seeds(Cost::UnderFiveMinutes)));
    }
    let models = rows
        .iter()
        .map(|(_, config, seeds)| (Trained::Cipnn(config.clone()), *seeds));
    let mut runs = runs(lab, data, &Vec::from_iter(models))?;
    let mut table = Table::new([
        "Recipe",
        "Encoder",
        "Epochs",
        "Training accuracy",
        "Test accuracy",
        "Seeds",
    ]);
    for ((recipe, config, seeds), runs) in rows.into_iter().zip(&runs) {
        let epochs = config.schedule.epochs_for(data.train.rows());
        table.rows.push(vec![
            recipe.into(),
            format!("{}-{}", config.hidden[0], config.hidden[1]).into(),
            epochs.to_string().into(),
            Cell::measured(runs, |run| run.training_accuracy),
            accuracy(runs),
            seeds.to_string().into(),
        ]);
    }
    section.table(table);
    let goal: f64 = published.split(' ').next().unwrap_or_default().parse()?;
    let verdict = |runs: &[LatentRun]| {
        let accuracies = Vec::from_iter(runs.iter().map(|run| run.accuracy));
        let gap = 100.0 * mean(&accuracies) - goal;
        let verdict = if gap < -1.0 {
            "not reproduced"
        } else {
            "reproduced"
        };
        format!("{verdict} ({gap:+.1} points)")
    };
    let narrow = verdict(&runs[NARROW_ROW]);
    let wide = verdict(&runs[WIDE_ROW]);
    section.text(format!("To within a point, the paper's accuracy is {narrow} with Table 3's encoder, and {wide} with the wider one."));
    Ok((section, runs.remove(WIDE_ROW)))
}

pub fn figure_3(lab: &Lab) -> Result<Section> {
    let config = cipnn::Config {
        latent: 1,
        gamma: vec![0.95],
        epsilon: 1.0,
        ..cipnn::Config::paper()
    };
    let data = lab.data("mnist")?;
    let (mut section, runs) = begin(
        lab,
        &data,
        "CIPNN, Figure 3: MNIST on a line",
        "93.3 ± 0.5",
        config,
        None,
    )?;
    let decoders = runs
        .iter()
        .take(DRAWN_SEEDS)
        .map(|run| run.decoder(&data))
        .collect::<Result<Vec<_>>>()?;
    let title = "Figure 3: the order of the digits along one latent variable";
    section.figure(
        "figure-3",
        panels::decoded_lines(title, ("Seed", 0), &decoders, &data)?,
    );
    Ok(section)
}

fn plane(
    lab: &Lab,
    number: u32,
    (set, name): (&str, &str),
    published: &str,
    longer: Option<usize>,
) -> Result<Section> {
    let data = lab.data(set)?;
    let config = cipnn::Config {
        latent: 2,
        ..cipnn::Config::paper()
    };
    let (mut section, runs) = begin(
        lab,
        &data,
        &format!("CIPNN, Figure {number}: {name} in a plane"),
        published,
        config,
        longer,
    )?;
    let title = format!("Figure {number}: the latent plane of {name}, seed 0");
    section.figure(
        &format!("figure-{number}"),
        panels::whole_plane(&title, ['a', 'b', 'c'], &runs[0], &data)?,
    );
    Ok(section)
}

pub fn figure_4(lab: &Lab) -> Result<Section> {
    figure_4_with(lab, LONGER_EPOCHS)
}

pub fn figure_4_with(lab: &Lab, longer_epochs: usize) -> Result<Section> {
    let set = ("fashion-mnist", "Fashion-MNIST");
    let mut section = plane(lab, 4, set, "87.6", Some(longer_epochs))?;
    section.text("The paper's figure, for its stated 10 epochs, is 2.2 points above \
         what the paper itself reports for N = 3 in Table 3, a figure that we do reproduce. The last row shows how far longer \
         training closes the gap.");
    Ok(section)
}

pub fn figure_9(lab: &Lab) -> Result<Section> {
    plane(lab, 9, ("mnist", "MNIST"), "96.1", None)
}

pub fn figure_6(lab: &Lab) -> Result<Section> {
    let data = lab.data("mnist")?;
    let config = cipnn::Config {
        latent: 10,
        gamma: vec![0.8],
        ..cipnn::Config::paper()
    };
    let (mut section, runs) = begin(
        lab,
        &data,
        "CIPNN, Figure 6: what each of ten variables learns",
        "97.1",
        config,
        None,
    )?;
    let title = "Figure 6: MNIST decoded from each latent variable alone, seed 0";
    section.figure("figure-6", panels::each_variable(title, &runs[0], &data)?);
    Ok(section)
}

pub fn figure_8(lab: &Lab) -> Result<Section> {
    let data = lab.data("mnist")?;
    let seeds = lab.seeds(Cost::Seconds);
    let mut section = Section::new("CIPNN, Figure 8: the regulariser");
    section.text(format!(
        "The paper's recipe on MNIST with N = 2. The paper gives no accuracies here, and not its three smallest values of \
         gamma. In training a row sees itself in the memory; that accuracy is of the last 3,000 rows. The variance is the \
         median over the test images for the first run. Seeds: {seeds}."
    ));
    let settings = [
        (0.0, 0.9),
        (1.0, 1.0),
        (1.0, 0.9),
        (1.0, 0.8),
        (1.0, 0.6),
        (1.0, 0.4),
    ];
    let config = |(beta, gamma)| cipnn::Config {
        latent: 2,
        beta,
        gamma: vec![gamma],
        ..cipnn::Config::paper()
    };
    let runs = surviving_runs(
        lab,
        &data,
        &settings.map(|setting| (Trained::Cipnn(config(setting)), seeds)),
    )?;
    let mut table = Table::new([
        "Regulariser",
        "Accuracy in training",
        "Test accuracy",
        "Variance",
    ]);
    let mut planes = Vec::new();
    for (((beta, gamma), runs), letter) in settings.into_iter().zip(&runs).zip('a'..) {
        let name = if beta == 0.0 {
            format!("({letter}) none")
        } else {
            format!("({letter}) gamma {gamma}")
        };
        ensure!(!runs.is_empty(), "every run of {name} diverged");
        let lost = seeds - runs.len() as u64;
        if lost > 0 {
            section.text(format!(
                "{lost} of the {seeds} runs of ({letter}) diverged, and its row is of the others."
            ));
        }
        planes.push(panels::test_rows(&name, &runs[0], &data, SMALL_PLANE_SIDE)?);
        let training = Cell::measured(runs, |run| run.remembered_accuracy);
        table.rows.push(vec![
            name.into(),
            training,
            accuracy(runs),
            format!("{:.2}", runs[0].variance).into(),
        ]);
    }
    section.table(table);
    section.figure(
        "figure-8",
        Figure::grid(
            "Figure 8: the test images' latent means in the first run; note the scales",
            &planes,
            3,
        ),
    );
    Ok(section)
}
