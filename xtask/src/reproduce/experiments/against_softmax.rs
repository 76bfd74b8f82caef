//! The default CIPNN beside a tuned softmax, and what each change from the paper gives.

use anyhow::Result;
use cipnn::{Config, Keep, Schedule};
use ip_data::Dataset;
use ip_eval::{Outcomes, Summary, auroc};
use ip_nn::softmax;
use ip_pipeline::{Pipeline, Recipe, Settings};
use ip_prob::{Labels, LogProbabilities};
use serde::Serialize;

use crate::reproduce::lab::{Cost, Data, Lab};
use crate::reproduce::section::{Cell, Section, Table};

pub const ABLATION: &str = "ablation";

/// The seeds of a full run, which has two dozen models to train for each.
const FULL_RUN_SEEDS: u64 = 5;

/// Each set, and the one whose test images are new to it.
const SETS: [(&str, &str, &str); 2] = [
    ("MNIST", "mnist", "fashion-mnist"),
    ("Fashion-MNIST", "fashion-mnist", "mnist"),
];

/// One training row in so many sets softmax's temperature: as many as a CIPNN holds out.
const HELD_OUT_EVERY: usize = 30;

const SCORES: [&str; 5] = [
    "Accuracy",
    "Probability accuracy",
    "Robustness",
    "Calibration error",
    "Novelty AUROC",
];

type Scores = [f64; SCORES.len()];

#[derive(Serialize)]
struct Contestant {
    settings: Settings,
    /// Whether held-out rows calibrate it.
    calibrated: bool,
}

fn contestant(mut settings: Settings, calibrated: bool) -> Contestant {
    for (_, schedule) in settings.networks_mut() {
        schedule.epochs = Some(10);
    }
    Contestant {
        settings,
        calibrated,
    }
}

fn tempered(predicted: &LogProbabilities, power: f64, truth: &Labels) -> Result<Summary> {
    let tempered = LogProbabilities::from_scores(&predicted.view() * power)?;
    Ok(Outcomes::new(&tempered, truth)?.summary())
}

/// The model, and the power that its probabilities are raised to.
fn fit(
    Contestant {
        settings,
        calibrated,
    }: &Contestant,
    train: &Dataset,
    seed: u64,
) -> Result<(Pipeline, f64)> {
    let recipe = Recipe {
        seed: Some(seed),
        trains_on_every_row: !calibrated,
        ..Recipe::of(settings.clone())
    };
    if !(*calibrated && settings.name() == "softmax") {
        return Ok((recipe.fit(train)?, 1.0));
    }
    let (held_out, rest): (Vec<_>, Vec<_>) =
        (0..train.rows()).partition(|row| (row / 2) % HELD_OUT_EVERY == 0);
    let model = recipe.fit(&train.select(&rest))?;
    let held_out = train.select(&held_out);
    let predicted = model.log_probabilities(&held_out.features)?;
    let truth = model.truth(&held_out)?;
    let mut best = (0.0, 1.0);
    for power in (6..30).map(|twentieths| f64::from(twentieths) / 20.0) {
        let score = tempered(&predicted, power, &truth)?.probability_accuracy;
        best = if score > best.0 { (score, power) } else { best };
    }
    Ok((model, best.1))
}

fn measure(contestant: &Contestant, data: &Data, strange: &Data, seed: u64) -> Result<Scores> {
    let (model, power) = fit(contestant, &data.train, seed)?;
    let usual = model.predict(&data.test.features)?;
    let strange = model.predict(&strange.test.features)?;
    let summary = tempered(&usual.log_probabilities, power, &model.truth(&data.test)?)?;
    let scored = usual
        .novelty
        .iter()
        .map(|&novelty| (novelty, false))
        .chain(strange.novelty.iter().map(|&novelty| (novelty, true)));
    Ok([
        summary.accuracy,
        summary.probability_accuracy,
        summary.robustness,
        summary.ece,
        auroc(scored).unwrap_or(f64::NAN),
    ])
}

fn table(
    lab: &Lab,
    heading: &str,
    contestants: &[(&str, Contestant)],
    seeds: u64,
) -> Result<Table> {
    let mut table = Table::new(["Data", heading].into_iter().chain(SCORES));
    let seeded = Vec::from_iter(
        contestants
            .iter()
            .map(|(_, contestant)| (contestant, seeds)),
    );
    for (title, name, other) in SETS {
        let data = lab.data(name)?;
        let strange = lab.data(other)?;
        let runs = lab.runs(&data, other, &seeded, |contestant, seed| {
            measure(contestant, &data, &strange, seed)
        })?;
        for ((name, _), runs) in contestants.iter().zip(runs) {
            let mut row = vec![title.into(), (*name).into()];
            row.extend((0..SCORES.len()).map(|score| Cell::measured(&runs, |run| run[score])));
            table.rows.push(row);
        }
    }
    Ok(table)
}

/// From the paper's recipe to ours, one change after another.
fn ablation() -> Vec<(&'static str, Contestant)> {
    type Change = fn(&mut Config, &Config);
    let changes: [(&str, Change); 7] = [
        ("The paper's recipe", |_, _| {}),
        ("Memory rebuilt; no draws in prediction", |config, ours| {
            config.keep = ours.keep;
            config.prediction_draws = 0;
        }),
        (
            "N = 10, T = 256, gamma 0.85; self hidden",
            |config, ours| {
                *config = Config {
                    anchor: 0.0,
                    schedule: Schedule::paper(),
                    ..ours.clone()
                }
            },
        ),
        ("Warm-up and linear decay", |config, ours| {
            config.schedule = Schedule {
                weight_decay: 0.0,
                input_dropout: 0.0,
                ..ours.schedule.clone()
            }
        }),
        ("Weight decay", |config, ours| {
            config.schedule.weight_decay = ours.schedule.weight_decay
        }),
        ("Input dropout", |config, ours| {
            config.schedule = ours.schedule.clone()
        }),
        ("A latent axis for each class", |config, ours| {
            config.anchor = ours.anchor
        }),
    ];
    let mut config = Config::paper();
    let ours = Config::for_images();
    let mut steps = Vec::from_iter(changes.map(|(name, change)| {
        change(&mut config, &ours);
        (name, contestant(Settings::from(config.clone()), false))
    }));
    let all_rows = Config {
        keep: Keep::Rows(60_000),
        ..ours.clone()
    };
    let gaussian = Config {
        choose_kappa: false,
        ..ours.clone()
    };
    steps.push((
        "Widths fitted on held-out rows",
        contestant(Settings::from(gaussian), true),
    ));
    steps.push((
        "Kappa fitted on them too: the default",
        contestant(Settings::from(ours), true),
    ));
    steps.push(("`--keep 60000`", contestant(Settings::from(all_rows), true)));
    steps
}

pub fn run(lab: &Lab) -> Result<Section> {
    let mut section = Section::new("CIPNN against softmax");
    let seeds = lab.capped_seeds(Cost::Seconds, FULL_RUN_SEEDS);
    section.text(format!(
        "`indet fit --hidden 128,36 --epochs 10`, with the recipes for images. Seeds: {seeds}. CIPNN holds out 2,000 training \
         images, which fit the width and the kappa of its kernels and then join its memory; as many fit softmax's temperature. \
         Robustness is the Risk Profile at -2/3, which the worst rows decide. Calibration \
         error is that of the top class, in 15 bins. Novelty AUROC tells the other set's test images from the model's own."
    ));
    let baseline = || Settings::from(softmax::Config::for_images());
    let contestants = [
        (
            "CIPNN",
            contestant(Settings::from(Config::for_images()), true),
        ),
        ("Softmax", contestant(baseline(), false)),
        ("Softmax with a temperature", contestant(baseline(), true)),
    ];
    section.table(table(lab, "Model", &contestants, seeds)?);
    if section
        .or_skip("The ablation", lab.wants(ABLATION))
        .is_some()
    {
        section.text("Each row adds one change to the row above. The changes were chosen beforehand, on training images.");
        section.table(table(lab, "CIPNN", &ablation(), seeds)?);
    }
    Ok(section)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_ablation_ends_at_the_default() {
        let last_change = ablation()
            .into_iter()
            .rfind(|(_, contestant)| !contestant.calibrated)
            .unwrap()
            .1;
        assert_eq!(
            last_change.settings,
            contestant(Settings::from(Config::for_images()), false).settings
        );
    }
}
