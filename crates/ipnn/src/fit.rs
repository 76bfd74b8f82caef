use ip_core::joint::JointTable;
use ip_nn::{Encoder, Error, Mlp, Observer, Stream, Supervision, encode_all, train};
use ip_prob::{Inputs, Selection};

use crate::config::Config;
use crate::head::Head;
use crate::model::{DegreeTable, Model};

/// Rows that are encoded at a time for the recount.
const RECOUNT_ROWS: usize = 8192;

impl Config {
    /// Trains a classifier on the built-in encoder. Inputs should be of a size near 1.
    ///
    /// # Errors
    /// If a setting is impossible, the labels are soft or do not fit the inputs, an input is not
    /// finite, the run diverges, or the observer cancels it.
    pub fn fit(
        &self,
        inputs: &dyn Inputs,
        labels: impl Into<Supervision>,
        observer: &mut Observer,
    ) -> Result<Model, Error> {
        let supervision = labels.into();
        let encoder = self.new_encoder(inputs.width(), supervision.labels.width())?;
        self.fit_encoder(encoder, inputs, supervision, observer)
    }

    /// The built-in encoder for rows of so many values, untrained.
    ///
    /// # Errors
    /// If a setting is impossible.
    pub fn new_encoder(&self, inputs: usize, classes: usize) -> Result<Mlp, Error> {
        let outputs = self.split_for(classes.max(1))?.width();
        let rng = &mut self.schedule.rng(Stream::Weights);
        Mlp::new(inputs, &self.hidden, outputs, rng)?.on(self.schedule.device)
    }

    /// Trains a classifier on your own encoder, which gives one score for each value of each
    /// variable. The setting `hidden` is not used.
    ///
    /// # Errors
    /// As [`Config::fit`], or if the encoder fails or has another width.
    pub fn fit_encoder<E: Encoder>(
        &self,
        mut encoder: E,
        inputs: &dyn Inputs,
        labels: impl Into<Supervision>,
        observer: &mut Observer,
    ) -> Result<Model<E>, Error> {
        let supervision = labels.into();
        ip_prob::Error::check_count("labels", inputs.row_count(), supervision.labels.rows())?;
        let mut head = Head::new(self, &supervision)?;
        train(&mut encoder, &mut head, inputs, &self.schedule, observer)?;
        let mut tables = if self.recount {
            recount(&head, &encoder, inputs)?
        } else {
            head.tables()
        };
        let degrees = tables.split_off(1).into_iter().zip(supervision.degrees);
        let degrees = degrees
            .map(|(table, degree)| DegreeTable {
                variables: degree.dimensions,
                table,
            })
            .collect();
        Model::new(encoder, tables.remove(0), degrees, self.smoothing)
    }
}

/// The tables of all training rows, as the final encoder sees them.
fn recount(
    head: &Head,
    encoder: &dyn Encoder,
    inputs: &dyn Inputs,
) -> Result<Vec<JointTable>, Error> {
    let mut tables = head.empty_tables()?;
    for first in (0..inputs.row_count()).step_by(RECOUNT_ROWS) {
        let rows = Vec::from_iter(first..inputs.row_count().min(first + RECOUNT_ROWS));
        let batch = Selection {
            inputs,
            rows: &rows,
        };
        let encoded = encode_all(encoder, &batch)?;
        head.count(&mut tables, encoded.view(), &rows)?;
    }
    Ok(tables)
}
