//! The two experiments of IPNN's own paper.

use std::collections::BTreeMap;

use anyhow::Result;
use ip_data::{Dataset, Features, NamedLabels};
use ip_eval::Outcomes;
use ip_nn::{Degree, Mlp, Schedule, Stream, Supervision, quietly};
use ip_prob::{Classifier, Labels};
use ndarray::Array2;
use serde::{Deserialize, Serialize};

use crate::reproduce::lab::{Cost, Data, Lab};
use crate::reproduce::section::{Cell, Section, Table};

pub const BINARY_TO_DECIMAL: &str = "binary-to-decimal";

#[derive(Serialize, Deserialize)]
struct ClusteringRun {
    digits_with_one: Vec<usize>,
    accuracy: f64,
}

fn with_seed(config: &ipnn::Config, seed: u64) -> ipnn::Config {
    let mut config = config.clone();
    config.schedule.seed = seed;
    config
}

pub fn clustering(lab: &Lab) -> Result<Section> {
    let data = lab.data("mnist")?;
    let seeds = lab.seeds(Cost::Seconds);
    let mut section = Section::new("IPNN: clusters of digits");
    section.text(format!(
        "Split 2,10 on MNIST, with epsilon 2, for 5 epochs. A digit lies on the side of the binary variable that most of its \
         test images take. IPNN's paper finds exactly 1, 4, 7 and 9 on one side in 6 runs of 10. That is not \
         reproduced here. Its authors' code feeds the clamped counts back into its running sums; ours takes the sums afresh, \
         as the formulas do, and we have not tested whether that is the cause. Seeds: {seeds}."
    ));
    let schedule = Schedule {
        epochs: Some(5),
        ..Schedule::paper()
    };
    let config = ipnn::Config {
        split: vec![2, 10],
        epsilon: 2.0,
        schedule,
        ..ipnn::Config::paper()
    };
    let runs = lab.runs(&data, "clusters", &[(config, seeds)], |config, seed| {
        let config = with_seed(config, seed);
        let [labels, truth] = data.labels();
        let model = config.fit(data.train.inputs(), labels.clone(), &mut quietly)?;
        let sides = model.clusters(0, data.test.inputs())?;
        let predicted = model.log_probabilities(data.test.inputs())?;
        let is_on_first_side = |row: usize| sides[[row, 0]] > 0.5;
        Ok(ClusteringRun {
            digits_with_one: digits_with_one(truth, is_on_first_side),
            accuracy: Outcomes::new(&predicted, truth)?.accuracy(),
        })
    })?;
    section.table(clustering_table(&runs[0]));
    Ok(section)
}

/// The digits that lie on the side of 1. A digit lies on the side that most of its rows take.
fn digits_with_one(truth: &Labels, is_on_first_side: impl Fn(usize) -> bool) -> Vec<usize> {
    let side = |rows: &Vec<usize>| {
        let on_first_side = rows.iter().filter(|&&row| is_on_first_side(row)).count();
        2 * on_first_side > rows.len()
    };
    let sides = Vec::from_iter(truth.rows_by_class().iter().map(side));
    (0..sides.len())
        .filter(|&digit| sides[digit] == sides[1])
        .collect()
}

/// One row for each set of digits that some run found, the commonest first.
fn clustering_table(runs: &[ClusteringRun]) -> Table {
    let mut accuracies: BTreeMap<&[usize], Vec<f64>> = BTreeMap::new();
    for run in runs {
        accuracies
            .entry(&run.digits_with_one)
            .or_default()
            .push(run.accuracy);
    }
    let mut outcomes = Vec::from_iter(accuracies);
    outcomes.sort_by_key(|(_, accuracies)| std::cmp::Reverse(accuracies.len()));
    let mut table = Table::new(["Digits on the side of 1", "Runs", "Accuracy"]);
    for (digits, accuracies) in outcomes {
        let digits = Vec::from_iter(digits.iter().map(usize::to_string));
        table.rows.push(vec![
            digits.join(", ").into(),
            accuracies.len().to_string().into(),
            Cell::Measured(accuracies),
        ]);
    }
    table
}

pub fn binary_to_decimal(lab: &Lab) -> Result<Section> {
    lab.wants(BINARY_TO_DECIMAL)?;
    with_bits(lab, 12, 1000)
}

pub fn with_bits(lab: &Lab, bits: usize, steps: usize) -> Result<Section> {
    let data = patterns(bits)?;
    let seeds = lab.seeds(Cost::UnderFiveMinutes);
    let count = 1 << bits;
    let mut section = Section::new("IPNN: binary to decimal");
    section.text(format!(
        "Each pattern of {bits} bits is its own class, and {bits} binary variables must tell all {count} apart. The encoder has \
         64, 128 and 256 hidden units, with weights uniform in ±0.3, and takes {steps} steps on all patterns. It is scored on \
         those patterns. Multi-degree labels give each variable one bit to explain. Seeds: {seeds}."
    ));
    let schedule = Schedule {
        epochs: Some(steps),
        batch: count,
        ..Schedule::paper()
    };
    let config = ipnn::Config {
        hidden: vec![64, 128, 256],
        split: vec![2; bits],
        schedule,
        ..ipnn::Config::paper()
    };
    let runs = lab.runs(
        &data,
        "patterns",
        &[((&config, 0), seeds), ((&config, bits), seeds)],
        |&(config, degrees), seed| {
            let config = with_seed(config, seed);
            let degree = |bit| {
                let labels = Labels::new(
                    (0..count as u32).map(|number| number >> bit & 1).collect(),
                    2,
                )?;
                Ok(Degree {
                    labels: labels.into(),
                    dimensions: vec![bit],
                    weight: 1.0,
                })
            };
            let inputs = data.train.inputs();
            let [numbers, _] = data.labels();
            let supervision = Supervision {
                labels: numbers.clone().into(),
                degrees: (0..degrees).map(degree).collect::<Result<_>>()?,
            };
            let encoder = Mlp::uniform(
                bits,
                &config.hidden,
                2 * bits,
                Some(0.3),
                &mut config.schedule.rng(Stream::Weights),
            )?;
            let model = config.fit_encoder(encoder, inputs, supervision, &mut quietly)?;
            Ok(Outcomes::new(&model.log_probabilities(inputs)?, numbers)?.accuracy())
        },
    )?;
    let mut table = Table::new(["Labels", "Paper", "Ours, paper's recipe"]);
    let published = [
        ("The number alone", "74"),
        ("The number and each bit", "99.4"),
    ];
    for ((labels, published), runs) in published.into_iter().zip(runs) {
        table
            .rows
            .push(vec![labels.into(), published.into(), Cell::Measured(runs)]);
    }
    section.table(table);
    Ok(section)
}

fn patterns(bits: usize) -> Result<Data> {
    let values = Array2::from_shape_fn((1 << bits, bits), |(number, bit)| {
        (number >> bit & 1) as f64
    });
    let names = |count| Vec::from_iter((0..count).map(|number: usize| number.to_string()));
    let labels = Labels::new((0..1 << bits).collect(), 1 << bits)?;
    let all = Dataset {
        features: Features::Table(ip_data::Table::of_numbers(names(bits), values)),
        labels: Some(NamedLabels {
            column: "number".into(),
            classes: names(1 << bits),
            labels,
        }),
    };
    Ok(Data::new("bit patterns", all.clone(), all))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_digit_lies_on_the_side_of_most_of_its_rows() {
        let truth = Labels::new((0..12).map(|row| row / 3).collect(), 4).unwrap();
        let first_side = [0, 3, 4, 6, 7, 8];
        let is_first = |row| first_side.contains(&row);
        assert_eq!(digits_with_one(&truth, is_first), [1, 2]);
        assert_eq!(digits_with_one(&truth, |row| !is_first(row)), [1, 2]);
    }

    #[test]
    fn runs_with_the_same_digits_share_a_row() {
        let run = |digits: &[usize], accuracy| ClusteringRun {
            digits_with_one: digits.into(),
            accuracy,
        };
        let table = clustering_table(&[run(&[1, 7], 0.9), run(&[0, 1], 0.5), run(&[1, 7], 0.9)]);
        let cells = Vec::from_iter(table.rows.concat().iter().map(Cell::to_string));
        assert_eq!(cells, ["1, 7", "2", "90.00 ± 0.00", "0, 1", "1", "50.0"]);
    }
}
