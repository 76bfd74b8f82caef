//! Scoring a model on rows that it did not learn from, beside the class frequencies.

use ip_data::Dataset;
use ip_eval::{ClusteredMean, Outcomes, constant_predictions};
use ip_leaks::telltale_columns;
use ip_prob::{Fold, LogProbabilities};

use super::held_out::HeldOut;
use crate::error::Error;
use crate::findings::{Estimate, Intervals, JudgedOn, Telltale, Verdict};
use crate::pipeline::Pipeline;
use crate::prior_blend::smoothed_frequencies;
use crate::schema::Schema;
use crate::training_set::TrainingSet;

/// Predictions of the held-out rows that an estimate comes from.
pub(super) struct Trial {
    pub fold: Fold,
    /// Those of the model's parts and then of the whole model, each with its name.
    pub predictions: Vec<(&'static str, LogProbabilities)>,
    /// Whether settings were chosen on those rows.
    pub is_tuned: bool,
}

/// The columns of a table that all but give the label away.
pub(super) fn telltales(set: &TrainingSet, schema: &Schema) -> Vec<Telltale> {
    let Schema::Table { columns, .. } = schema else {
        return Vec::new();
    };
    let named = |found: ip_leaks::Telltale| Telltale {
        column: columns[found.column].name.clone(),
        accuracy: found.accuracy,
    };
    telltale_columns(set.batch.columns(), set.labels, set.splitter)
        .into_iter()
        .map(named)
        .collect()
}

impl Trial {
    /// For a model that set no rows aside for it: its validation rows, or else those that tuned it.
    pub(super) fn of_finished(
        pipeline: &Pipeline,
        set: &TrainingSet,
        held_out: Option<&HeldOut>,
        validation: Option<&Dataset>,
    ) -> Result<Option<Self>, Error> {
        let training = set.learnable_rows();
        let is_tuned = held_out.is_some();
        // A regression has predicted its validation rows already, in the form that drift watches.
        let validation = validation.filter(|_| !pipeline.predicts_amounts());
        let (held_out, predicted) = match (validation, held_out) {
            (Some(validation), _) => {
                let rows = (training.len()..set.labels.rows()).collect();
                (rows, pipeline.log_probabilities(&validation.features)?)
            }
            (None, Some(HeldOut { rows, predictions })) => {
                let predicted = predictions.log_probabilities.clone();
                (rows.clone(), pipeline.blended(predicted)?)
            }
            (None, None) => return Ok(None),
        };
        let predictions = vec![(pipeline.settings.name(), predicted)];
        Ok(Some(Self {
            fold: Fold { training, held_out },
            predictions,
            is_tuned,
        }))
    }

    pub(super) fn whole_model(&self) -> &LogProbabilities {
        let (_, predicted) = self.predictions.last().expect("the whole model comes last");
        predicted
    }

    pub(super) fn score(&self, set: &TrainingSet) -> Result<(Vec<Estimate>, Verdict), Error> {
        let truth = set.labels.select(&self.fold.held_out);
        let groups = set.groups_of(&self.fold.held_out);
        let estimate = |name: &str, outcomes: &Outcomes| Estimate {
            model: name.into(),
            summary: outcomes.summary(),
            intervals: Some(Intervals {
                accuracy: outcomes.accuracy_interval(&groups),
                probability_accuracy: outcomes.probability_accuracy_interval(&groups),
            }),
        };
        let mut estimates = Vec::new();
        for (name, predicted) in &self.predictions {
            estimates.push(estimate(name, &Outcomes::new(predicted, &truth)?));
        }

        let frequencies = self.class_frequencies(set)?;
        let baseline = Outcomes::new(&frequencies, &truth)?;
        let verdict = Verdict {
            judged_on: JudgedOn::of(set.splitter),
            is_tuned: self.is_tuned,
            baseline: estimate("class frequencies", &baseline),
            beats_baseline: is_better(
                &Outcomes::new(self.whole_model(), &truth)?,
                &baseline,
                &groups,
                truth.weights(),
            ),
        };
        Ok((estimates, verdict))
    }

    /// The frequencies among the training rows, as the prediction of every held-out row.
    fn class_frequencies(&self, set: &TrainingSet) -> Result<LogProbabilities, Error> {
        let labels = set.labels.select(&self.fold.training);
        let prior = smoothed_frequencies(&labels, labels.effective_rows());
        Ok(constant_predictions(&prior, self.fold.held_out.len())?)
    }
}

/// Whether the whole 95% interval of the paired gain in log-probability is above 0.
fn is_better(
    model: &Outcomes,
    baseline: &Outcomes,
    groups: &[u32],
    weights: Option<&[f32]>,
) -> bool {
    let pairs = model
        .true_log_probabilities()
        .iter()
        .zip(baseline.true_log_probabilities());
    let gains = Vec::from_iter(pairs.map(|(model, baseline)| model - baseline));
    if !gains.iter().all(|gain| gain.is_finite()) {
        return false;
    }
    let gain = ClusteredMean::weighted(&gains, groups, weights);
    gain.mean > gain.margin
}
