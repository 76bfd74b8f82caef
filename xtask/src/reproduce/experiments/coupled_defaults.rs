//! Our coupled models beside the paper's, with nothing chosen on test rows.

use anyhow::Result;
use coupled::{Config, Covariance};
use ip_data::MFEAT_VIEWS;
use ip_eval::Outcomes;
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
    let views = MFEAT_VIEWS
        .iter()
        .zip(PUBLISHED)
        .map(|(&view, [_, coupled, multivariate])| {
            (
                view,
                format!("mfeat-{view}"),
                [coupled.1.to_string(), multivariate.1.to_string()],
            )
        });
    let mut calibration = None;
    for (view, name, [coupled, multivariate]) in
        views.chain([("all six", "mfeat".into(), Default::default())])
    {
        let data = lab.data(&name)?;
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
        let [of_diagonal, of_full, accuracy] = [
            diagonal.risk_profile(0.0),
            full.risk_profile(0.0),
            full.accuracy(),
        ]
        .map(|value| Cell::Measured(vec![value]));
        table.rows.push(vec![
            view.into(),
            coupled.into(),
            of_diagonal,
            multivariate.into(),
            of_full,
            accuracy,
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
    calibration
        .iter()
        .try_for_each(|chart| section.chart("coupled-calibration", chart))?;
    Ok(section)
}
