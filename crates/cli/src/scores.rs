//! The metrics, as `evaluate`, `score` and `report` show them.

use anyhow::Result;
use ip_eval::{
    Bin, Bootstrap, CALIBRATION_BINS, DECISIVENESS, Interval, Outcomes, PROBABILITY_ACCURACY,
    ROBUSTNESS, Summary,
};
use ip_pipeline::Assessment;
use ip_prob::Labels;
use ip_terminal::output::{note, percent, print, print_fields, print_json};
use serde::Serialize;

use crate::assessment;

#[derive(Serialize)]
pub struct Scores {
    #[serde(flatten)]
    summary: Summary,
    risk_profile: Vec<RiskPoint>,
    reliability_curve: Vec<Bin>,
    classes: Vec<String>,
    confusion_matrix: Vec<Vec<usize>>,
}

#[derive(Serialize)]
struct RiskPoint {
    name: &'static str,
    #[serde(flatten)]
    interval: Interval,
    tsallis_score: f64,
}

#[derive(Serialize)]
struct AllScores<'a> {
    #[serde(flatten)]
    scores: Scores,
    #[serde(flatten)]
    assessment: &'a Assessment,
}

pub fn print_scores(
    outcomes: &Outcomes,
    truth: &Labels,
    assessment: &Assessment,
    classes: &[String],
    json: bool,
) -> Result<()> {
    let mut scores = Scores::new(outcomes, classes)?;
    let zeros = scores.summary.zero_probability_rows;
    let unseen = truth
        .indices()
        .iter()
        .filter(|&&class| class as usize >= classes.len())
        .count();
    if zeros > 0 {
        note(format_args!(
            "{zeros} rows gave their true class probability 0 ({unseen} of them have a class that the model never saw). \
             That makes probability accuracy and robustness 0."
        ));
    }
    if !json {
        let mut fields = scores.fields();
        fields.extend(assessment::fields(assessment, classes));
        print_fields(&fields)?;
        let table = assessment::class_table(assessment, classes);
        return print(format_args!("\n{table}"));
    }
    scores.confusion_matrix = outcomes
        .confusion_matrix()
        .outer_iter()
        .take(classes.len())
        .map(|row| row.to_vec())
        .collect();
    print_json(&AllScores { scores, assessment })
}

impl Scores {
    pub fn new(outcomes: &Outcomes, classes: &[String]) -> Result<Self> {
        let point = |(name, kappa)| {
            Ok(RiskPoint {
                name,
                interval: outcomes.risk_interval(kappa, Bootstrap::default())?,
                tsallis_score: outcomes.tsallis_score(kappa),
            })
        };
        let named = [
            ("decisiveness", DECISIVENESS),
            ("probability accuracy", PROBABILITY_ACCURACY),
            ("robustness", ROBUSTNESS),
        ];
        Ok(Self {
            summary: outcomes.summary(),
            risk_profile: named.into_iter().map(point).collect::<Result<_>>()?,
            reliability_curve: outcomes.reliability_curve(CALIBRATION_BINS),
            classes: classes.to_vec(),
            confusion_matrix: Vec::new(),
        })
    }

    pub fn fields(&self) -> Vec<(String, String)> {
        let summary = &self.summary;
        let mut fields = vec![
            ("rows", summary.rows.to_string()),
            ("accuracy", percent(summary.accuracy)),
        ];
        for point in &self.risk_profile {
            let value = percent(point.interval.value);
            let low = percent(point.interval.low);
            let high = percent(point.interval.high);
            let text = format!("{value} (95% interval: {low} to {high})");
            fields.push((point.name, text));
        }
        let log_loss = match summary.log_loss {
            Some(loss) => format!("{loss:.4}"),
            None => "infinite".into(),
        };
        let auroc = match summary.auroc {
            Some(area) => format!("{area:.4}"),
            None => "needs two classes".into(),
        };
        fields.extend([
            ("calibration error", percent(summary.ece)),
            ("log loss", log_loss),
            ("Brier score", format!("{:.4}", summary.brier_score)),
            ("AUROC", auroc),
        ]);
        fields
            .into_iter()
            .map(|(name, value)| (name.to_owned(), value))
            .collect()
    }
}
