//! Our coupled models beside the paper's, with nothing chosen on test rows.

use anyhow::Result;
use coupled::{Config, Covariance};
use ip_data::MFEAT_VIEWS;
use ip_eval::{Outcomes, PROBABILITY_ACCURACY};
use ip_prob::Classifier;

use super::coupled_paper::PUBLISHED;
use crate::reproduce::lab::Lab;
use crate::reproduce::section::{Cell, Section, Table};

pub fn run(lab: &Lab) -> Result<Section> {
    let mut section = Section::new("Coupled random variables: the default models");
    section.text(
        "The same split, with the blend, the shrinkage and kappa chosen by 5-fold cross-validation on the training rows. \
         Figures are probability accuracy, but for the last column.",
    );
    let mut table = Table::new([
        "View",
        "Paper, coupled",
        "Ours, diagonal",
        "Paper, multivariate",
        "Ours, full",
        "Its accuracy",
    ]);
    let mut calibration = None;
    for (index, view) in MFEAT_VIEWS.into_iter().chain(["all six"]).enumerate() {
        // The paper has no figures for all views together.
        let published = PUBLISHED.get(index);
        let data = match published {
            Some(_) => lab.data(&format!("mfeat-{view}"))?,
            None => lab.data("mfeat")?,
        };
        let [_, coupled, multivariate] = match published {
            Some(models) => {
                models.map(|(_, probability_accuracy)| probability_accuracy.to_string())
            }
            None => Default::default(),
        };
        let [labels, truth] = data.labels();
        let predict = |config: Config| {
            config
                .fit(data.train.inputs(), labels)?
                .log_probabilities(data.test.inputs())
        };
        let with = |covariance| {
            predict(Config {
                covariance,
                ..Config::default()
            })
        };
        let diagonal = with(Covariance::Diagonal)?;
        let full = with(Covariance::Full)?;
        let diagonal = Outcomes::new(&diagonal, truth)?;
        let full = Outcomes::new(&full, truth)?;
        let measured = |value| Cell::Measured(vec![value]);
        table.rows.push(vec![
            view.into(),
            coupled.into(),
            measured(diagonal.risk_profile(PROBABILITY_ACCURACY)),
            multivariate.into(),
            measured(full.risk_profile(PROBABILITY_ACCURACY)),
            measured(full.accuracy()),
        ]);
        if view == "fou" {
            let naive = predict(Config::naive_bayes())?;
            let models = [
                ("Naive Bayes", Outcomes::new(&naive, truth)?),
                ("Ours, diagonal", diagonal),
                ("Ours, full", full),
            ];
            calibration = Some(ip_plot::reliability(
                "Calibration on the Fourier coefficients",
                &models,
            ));
        }
    }
    section.table(table);
    if let Some(chart) = calibration {
        section.chart("coupled-calibration", &chart)?;
    }
    Ok(section)
}
