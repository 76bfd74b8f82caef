//! The ways to fit a model.

use ip_prob::{Inputs, InvalidSetting, Labels, Splitter};

use super::estimate::Estimate;
use super::{Config, Model, Parameters, Statistics, search};
use crate::Error;

impl Config {
    /// Chooses what is unset by stratified cross-validation: 5 folds, or on a large set as many
    /// folds as hold about 4,000 rows.
    ///
    /// # Errors
    /// As [`Config::fit`].
    pub fn search(&self, inputs: &dyn Inputs, labels: &Labels) -> Result<Parameters, Error> {
        self.search_with(inputs, labels, &Splitter::keeping_neighbours())
    }

    /// [`Config::search`] for rows that have groups or times, or end in validation rows.
    ///
    /// # Errors
    /// As [`Config::fit_with`].
    pub fn search_with(
        &self,
        inputs: &dyn Inputs,
        labels: &Labels,
        splitter: &Splitter,
    ) -> Result<Parameters, Error> {
        let (parameters, _) = search::search(self, inputs, labels, splitter)?;
        Ok(parameters)
    }

    /// Chooses what is unset, then fits a model to all rows. NaN is a missing value, and
    /// [`Inputs::categories`] says which columns hold categories.
    ///
    /// # Errors
    /// If a setting is impossible, there are no rows or not one label a row, a value is infinite,
    /// or full covariances would not fit in memory.
    pub fn fit(&self, inputs: &dyn Inputs, labels: &Labels) -> Result<Model, Error> {
        self.fit_with(inputs, labels, &Splitter::keeping_neighbours())
    }

    /// [`Config::fit`] for rows that have groups or times, or end in validation rows. Validation
    /// rows only choose the parameters.
    ///
    /// # Errors
    /// As [`Config::fit`], or if the splitter is for another number of rows.
    pub fn fit_with(
        &self,
        inputs: &dyn Inputs,
        labels: &Labels,
        splitter: &Splitter,
    ) -> Result<Model, Error> {
        let (parameters, statistics) = search::search(self, inputs, labels, splitter)?;
        let learnable = splitter.learnable_rows(labels.rows());
        let rows = parameters.full.then_some((inputs, labels, &learnable[..]));
        Estimate::new(&statistics, rows)?.model(parameters)
    }
}

impl Model {
    /// A diagonal model from merged statistics. [`Config::search`] on a
    /// sample gives the parameters.
    ///
    /// # Errors
    /// If the parameters are impossible or ask for full covariances, or there were no rows.
    pub fn from_statistics(statistics: &Statistics, parameters: Parameters) -> Result<Self, Error> {
        InvalidSetting::check(
            !parameters.full,
            "covariance",
            "diagonal in a model fitted in chunks",
            "full",
        )?;
        parameters.check()?;
        Estimate::new(statistics, None)?.model(parameters)
    }
}
