//! What several sections of a report need, worked out once.

use ip_data::{Dataset, Features};
use ip_eval::{Outcomes, Summary};
use ip_pipeline::drift;
use ip_pipeline::{
    Assessment, Decider, DecisionRule, Description, Drivers, Explainer, Pipeline, TrainingData,
};
use ip_prob::{Labels, LogProbabilities, Predictions};

use crate::amount_facts::{AmountFacts, ScoredAmounts};
use crate::error::Error;

pub(crate) struct Facts<'a> {
    pub pipeline: &'a Pipeline,
    pub description: &'a Description,
    pub data: &'a Dataset,
    pub training: Option<&'a TrainingData<'a>>,
    pub predicted: Predictions,
    pub explainer: Explainer<'a>,
    /// Images have none.
    pub drivers: Option<Drivers>,
    pub drift: drift::Report,
    /// None if no row has a label.
    pub labelled: Option<Labelled>,
    /// A model of amounts has this in place of `labelled`.
    pub amounts: Option<AmountFacts<'a>>,
}

/// The rows that have a label.
pub(crate) struct Labelled {
    pub rows: Vec<usize>,
    pub truth: Labels,
    pub predicted: LogProbabilities,
    pub summary: Summary,
    pub assessment: Assessment,
}

impl<'a> Facts<'a> {
    pub fn gather(
        pipeline: &'a Pipeline,
        data: &'a Dataset,
        training: Option<&'a TrainingData<'a>>,
        rule: &DecisionRule,
    ) -> Result<Self, Error> {
        if data.rows() == 0 {
            return Err(ip_eval::Error::NoRows.into());
        }
        let amounts = AmountFacts::gather(pipeline, data, rule)?;
        let decider = amounts
            .is_none()
            .then(|| pipeline.decider(rule))
            .transpose()?;
        let predicted = pipeline.predict(&data.features)?;
        let explainer = pipeline.explainer()?;
        let is_table = matches!(data.features, Features::Table(_));
        let drivers = is_table.then(|| explainer.drivers(&data.features));
        let mut monitor = drift::Monitor::new(pipeline);
        monitor.add(&data.features)?;
        let mut facts = Self {
            pipeline,
            description: pipeline.description(),
            data,
            training,
            drivers: drivers.transpose()?,
            predicted,
            explainer,
            drift: monitor.report()?,
            labelled: None,
            amounts,
        };
        if let Some(decider) = &decider {
            facts.labelled = facts.score(decider)?;
        }
        Ok(facts)
    }

    pub fn scored_amounts(&self) -> Option<&ScoredAmounts<'a>> {
        self.amounts.as_ref()?.scored.as_ref()
    }

    /// Whether any row has a class or an amount.
    pub fn has_labels(&self) -> bool {
        self.labelled.is_some() || self.scored_amounts().is_some()
    }

    fn score(&self, decider: &Decider) -> Result<Option<Labelled>, Error> {
        let rows = Vec::from_iter((0..self.data.rows()).filter(|&row| self.label(row).is_some()));
        if rows.is_empty() {
            return Ok(None);
        }
        let truth = self.pipeline.truth(self.data)?.select(&rows);
        let predicted = self.predicted.log_probabilities.select(&rows);
        let outcomes = Outcomes::new(&predicted, &truth)?;
        Ok(Some(Labelled {
            summary: outcomes.summary(),
            assessment: self.pipeline.assess(&outcomes, decider)?,
            rows,
            truth,
            predicted,
        }))
    }

    /// A row's label, if it has one. A spelling of a missing value counts if it is a model's class.
    pub fn label(&self, row: usize) -> Option<&'a str> {
        let named = self.data.labels.as_ref()?;
        let label = &named.classes[named.labels.indices()[row] as usize];
        let is_present = !ip_data::is_missing(label) || self.description.classes.contains(label);
        is_present.then_some(label)
    }

    /// The name of one of the model's classes, in quotation marks.
    pub fn class(&self, class: usize) -> String {
        crate::wording::named(&self.description.classes[class])
    }

    /// How many rows count as novel, if the model has a threshold.
    pub fn novel_rows(&self) -> Option<usize> {
        let threshold = self.description.novelty_threshold?;
        let novelty = self.predicted.novelty.iter();
        Some(novelty.filter(|&&novelty| novelty > threshold).count())
    }
}

impl Labelled {
    pub fn outcomes(&self) -> Outcomes<'_> {
        Outcomes::new(&self.predicted, &self.truth).expect("they were paired before")
    }

    /// The classes that get curves: the positive one of two, or else the commonest few.
    pub fn shown_classes(&self, most: usize) -> Vec<usize> {
        let per_class = &self.assessment.per_class;
        let mut classes = match self.assessment.positive_class {
            Some(class) => vec![class],
            None => Vec::from_iter(0..per_class.len()),
        };
        classes.retain(|&class| (1..self.rows.len()).contains(&per_class[class].rows));
        classes.sort_by_key(|&class| std::cmp::Reverse(per_class[class].rows));
        classes.truncate(most);
        classes.sort_unstable();
        classes
    }
}
