//! Fits the default model, CatBoost and five LightGBMs to each table of a folder in turn.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use clap::Args;
use ip_pipeline::{Recipe, read_training_data};
use ip_terminal::output::{note, print};
use serde::Deserialize;

use super::peers::{PAUSE, script};
use super::scoreboard::{self, Contest, Score};

const TRAIN_SUFFIX: &str = ".train.csv";
const TEST_SUFFIX: &str = ".test.csv";

/// A true class counts as at least this probable, as it does for the peers.
const LEAST_PROBABILITY: f64 = 1e-15;

#[derive(Args)]
pub struct Tables {
    /// The tables to run [default: all]
    #[arg(value_name = "TABLE")]
    names: Vec<String>,

    /// A folder of TABLE.train.csv and TABLE.test.csv, with the classes in `label` [default: the 25 of benches/peers/make_tables.py]
    #[arg(long, value_name = "FOLDER")]
    from: Option<PathBuf>,
}

/// One line from `boosting_peer.py`.
#[derive(Deserialize)]
struct PeerLine {
    model: String,
    #[serde(flatten)]
    score: Score,
}

impl Tables {
    pub fn run(&self, python: &Path) -> Result<()> {
        let folder = match &self.from {
            Some(folder) => folder.clone(),
            None => suite(python)?,
        };
        let mut contests = Vec::new();
        for name in self.chosen(&folder)? {
            note(format_args!("Fitting {name}"));
            let train = folder.join(format!("{name}{TRAIN_SUFFIX}"));
            let test = folder.join(format!("{name}{TEST_SUFFIX}"));
            let peers = score_peers(python, &train, &test)?;
            std::thread::sleep(PAUSE);
            let ours = score_ours(&train, &test)?;
            contests.push(Contest {
                table: name,
                ours,
                peers,
            });
        }
        print(scoreboard::markdown(&contests))
    }

    fn chosen(&self, folder: &Path) -> Result<Vec<String>> {
        let shown = folder.display();
        let mut found = Vec::new();
        for entry in fs::read_dir(folder).with_context(|| format!("cannot read {shown}"))? {
            let file = entry?.file_name().to_string_lossy().into_owned();
            found.extend(file.strip_suffix(TRAIN_SUFFIX).map(String::from));
        }
        ensure!(!found.is_empty(), "{shown} has no TABLE{TRAIN_SUFFIX}");
        for name in &self.names {
            ensure!(found.contains(name), "{shown} has no {name}{TRAIN_SUFFIX}");
        }
        found.retain(|name| self.names.is_empty() || self.names.contains(name));
        found.sort();
        Ok(found)
    }
}

/// The folder of the suite's tables, which are written on first use.
fn suite(python: &Path) -> Result<PathBuf> {
    let target = crate::workspace::root().join("target");
    let folder = target.join("tables");
    if !folder.exists() {
        note(format_args!("Writing the tables to {}", folder.display()));
        // An interrupted run must not leave half a suite in its place.
        fs::create_dir_all(&target)?;
        let partial = tempfile::tempdir_in(&target)?;
        output_of(script(python, "make_tables.py").arg(partial.path()))?;
        fs::rename(partial.path().join("classes"), &folder)?;
    }
    Ok(folder)
}

fn output_of(command: &mut Command) -> Result<String> {
    let python = command.get_program().display().to_string();
    let output = command
        .stderr(Stdio::inherit())
        .output()
        .with_context(|| format!("cannot run {python}"))?;
    ensure!(
        output.status.success(),
        "{python} failed. Does it have the packages of benches/peers/requirements.txt?"
    );
    Ok(String::from_utf8(output.stdout)?)
}

fn score_peers(python: &Path, train: &Path, test: &Path) -> Result<[Score; 2]> {
    let output = output_of(script(python, "boosting_peer.py").arg(train).arg(test))?;
    let lines = Vec::from_iter(
        output
            .lines()
            .filter_map(|line| serde_json::from_str::<PeerLine>(line).ok()),
    );
    let score_of = |model: &str| {
        let line = lines.iter().find(|line| line.model == model);
        line.map(|line| line.score)
            .with_context(|| format!("the peer printed no score for {model}"))
    };
    Ok([score_of("catboost")?, score_of("lightgbm")?])
}

/// As for the peers, reading the files is not timed.
fn score_ours(train: &Path, test: &Path) -> Result<Score> {
    let training = read_training_data(train, "label")?;
    let start = Instant::now();
    let model = Recipe::default().fit(&training)?;
    let fit_s = start.elapsed().as_secs_f64();

    let test = model.read(test)?;
    let start = Instant::now();
    let predicted = model.log_probabilities(&test.features)?;
    let predict_s = start.elapsed().as_secs_f64();

    let truth = model.truth(&test)?;
    let outcomes = ip_eval::Outcomes::new(&predicted, &truth)?;
    let logs = outcomes.true_log_probabilities().iter();
    let total: f64 = logs.map(|log| log.max(LEAST_PROBABILITY.ln())).sum();
    Ok(Score {
        loss: -total / truth.rows() as f64,
        fit_s,
        predict_s,
    })
}
