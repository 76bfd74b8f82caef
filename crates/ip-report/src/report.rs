//! What a report is about, and the order of its sections.

use ip_data::Dataset;
use ip_pipeline::{DecisionRule, Pipeline, TrainingData};
use ip_plot::Page;

use crate::error::Error;
use crate::facts::Facts;
use crate::sections::{
    amounts, classes, curves, drift, drivers, map, overview, rows, scores, segments, thresholds,
};

/// A report that has yet to be written.
#[derive(Debug, Clone)]
pub struct Report<'a> {
    /// The page's heading.
    pub title: &'a str,
    /// The model.
    pub pipeline: &'a Pipeline,
    /// The rows that it is judged on. Without labels, the page has no scores.
    pub data: &'a Dataset,
    /// What the model was fitted on, to name and show similar training rows.
    pub training: Option<&'a TrainingData<'a>>,
    /// Any costs and coverage to assess.
    pub rule: DecisionRule,
}

impl<'a> Report<'a> {
    /// A report with no training data, costs or coverage.
    pub fn new(title: &'a str, pipeline: &'a Pipeline, data: &'a Dataset) -> Self {
        Self {
            title,
            pipeline,
            data,
            training: None,
            rule: DecisionRule::default(),
        }
    }

    /// The whole page.
    ///
    /// # Errors
    /// If there are no rows, the rule does not suit the model, and as [`Pipeline::predict`].
    pub fn html(&self) -> Result<String, Error> {
        let facts = Facts::gather(self.pipeline, self.data, self.training, &self.rule)?;
        let mut page = Page::new(self.title);
        overview::write(&mut page, &facts);
        drivers::write(&mut page, &facts)?;
        if let Some(labelled) = &facts.labelled {
            scores::write(&mut page, &facts, labelled)?;
            curves::write(&mut page, &facts, labelled)?;
            thresholds::write(&mut page, &facts, labelled);
            classes::write(&mut page, &facts, labelled);
            segments::write(&mut page, &facts, labelled)?;
        }
        if let Some(scored) = facts.scored_amounts() {
            amounts::write(&mut page, &facts, scored)?;
        }
        drift::write(&mut page, &facts);
        if let Some(labelled) = &facts.labelled {
            rows::write_mistakes(&mut page, &facts, labelled)?;
        }
        if let Some(scored) = facts.scored_amounts() {
            rows::write_largest_errors(&mut page, &facts, scored)?;
        }
        rows::write_strangest(&mut page, &facts)?;
        if facts.amounts.is_none() {
            map::write(&mut page, &facts)?;
        }
        Ok(page.html().into())
    }
}
