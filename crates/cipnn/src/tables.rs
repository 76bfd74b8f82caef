//! Training on a table, through the encoder that embeds its cells.

use ip_nn::{
    Error, Keep, Observer, Schedule, Supervision, TableCoder, TableDraft, TableNetwork, train,
    train_until_best, tune,
};
use ip_prob::{Grouped, Labels, Selection};

use crate::config::Config;
use crate::head::Head;
use crate::validated::{Rows, Validated};

/// With more classes, too few rows of a shuffled batch would share one.
const MOST_MIXED_CLASSES: usize = 32;

impl Config {
    /// The settings for so many classes, under [`Config::most_latent`] and
    /// [`Config::most_kept_a_class`].
    #[must_use]
    pub fn for_classes(&self, classes: usize) -> Self {
        let mut config = self.clone();
        config.latent = self.latent.max(classes.min(self.most_latent));
        if config.latent > self.latent && self.kappa != 0.0 {
            // The kernel's exponent, -1 / kappa, grows by half for each dimension to keep the tails.
            let growth = (config.latent - self.latent).div_ceil(2) as f64;
            config.kappa = -1.0 / (growth - 1.0 / self.kappa);
        }
        if let Keep::Rows(rows) = &mut config.keep && self.most_kept_a_class > 0 {
            *rows = (*rows).min(self.most_kept_a_class.saturating_mul(classes));
        }
        config
    }

    /// Trains the encoder of [`Config::table`] on rows of codes. Held-out rows decide when to stop,
    /// unless the schedule has a number of epochs.
    ///
    /// # Errors
    /// As [`Config::fit`].
    pub fn train_table_encoder(
        &self,
        coder: &TableCoder,
        training: Rows,
        held_out: Option<Rows>,
        observer: &mut Observer,
    ) -> Result<TableNetwork, Error> {
        self.check()?;
        if training.labels.rows() == 0 {
            return Err(Error::NoRows);
        }
        let settings = self.table.unwrap_or_default();
        let mut draft = TableDraft::new(
            coder,
            training.inputs,
            training.labels,
            &self.hidden,
            self.latent,
            settings,
            &self.schedule,
        )?;

        let (rows, schedule) = self.plan(training.labels);
        let group = |&row: &usize| training.inputs.group(row).unwrap_or(row as u32);
        let groups = Vec::from_iter(rows.iter().map(group));
        let inputs = Grouped {
            inputs: Selection {
                inputs: training.inputs,
                rows: &rows,
            },
            groups: &groups,
        };
        let supervision = Supervision::from(training.labels.select(&rows));
        let mut head = Head::new(self, &supervision)?.with_groups_of(&inputs);
        if training.labels.classes() > self.latent.max(MOST_MIXED_CLASSES) {
            head = head.with_runs();
        }
        match held_out.filter(|_| self.schedule.epochs.is_none() && tune("STOP", 1.0) > 0.0) {
            Some(held_out) => {
                let mut judge = self.judge(training, held_out, tune("CHECKED", 500.0) as usize);
                train_until_best(
                    &mut draft, &mut head, &inputs, &schedule, &mut judge, observer,
                )?;
            }
            None => train(&mut draft, &mut head, &inputs, &schedule, observer)?,
        }
        Ok(draft.network().clone())
    }

    /// [`Config::fit_validated`] through the encoder of [`Config::table`], on rows of codes.
    ///
    /// # Errors
    /// As that.
    pub fn fit_table_validated(
        &self,
        coder: &TableCoder,
        training: Rows,
        held_out: Rows,
        observer: &mut Observer,
    ) -> Result<Validated<TableNetwork>, Error> {
        let encoder = self.train_table_encoder(coder, training, Some(held_out), observer)?;
        self.calibrate(encoder, training, held_out)
    }

    /// The rows of one epoch, and the schedule to train on them.
    fn plan(&self, labels: &Labels) -> (Vec<usize>, Schedule) {
        let count = labels.rows() as f32;
        let steps = tune("STEPS", 1500.0) * (count / 10_000.0).powf(tune("GROWTH", 0.5));
        let steps = steps * 256.0 / self.schedule.batch as f32;
        let steps = steps.clamp(tune("MINSTEPS", 200.0), tune("MAXSTEPS", 40_000.0));
        let batch = self.schedule.batch.min(labels.rows());
        let samples = steps as usize * batch;
        let most_rows = if self.schedule.epochs.is_some() {
            usize::MAX
        } else {
            samples
        };
        let rows = balanced_rows(labels, most_rows);
        let batches = rows.len().div_ceil(batch);
        let schedule = Schedule {
            epochs: self
                .schedule
                .epochs
                .or(Some((steps as usize).div_ceil(batches))),
            // Equal batches, so that the last is not a handful of rows.
            batch: rows.len().div_ceil(batches),
            input_noise: 0.0,
            input_dropout: 0.0,
            ..self.schedule.clone()
        };
        (rows, schedule)
    }
}

/// About `most` rows or fewer, with rare classes repeated until a batch has several of their rows.
/// The finished memory has the true weights, so its probabilities keep the true priors.
fn balanced_rows(labels: &Labels, most: usize) -> Vec<usize> {
    let total = labels.rows().min(most) as f64;
    let least_share = f64::from(tune("FLOOR", 0.125)) / labels.classes() as f64;
    let mut rows = Vec::new();
    for class_rows in labels
        .rows_by_class()
        .iter()
        .filter(|rows| !rows.is_empty())
    {
        let share = class_rows.len() as f64 / labels.rows() as f64;
        let wanted = ((share.max(least_share) * total).round() as usize).max(1);
        rows.extend((0..wanted).map(|place| class_rows[place * class_rows.len() / wanted]));
    }
    rows
}
