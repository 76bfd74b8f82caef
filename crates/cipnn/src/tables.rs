//! Training on a table, through the encoder that embeds its cells.

use ip_nn::{
    Error, Observer, Patience, Schedule, Supervision, TableCoder, TableDraft, TableNetwork, train,
};
use ip_prob::{Grouped, Labels, Selection};

use crate::config::Config;
use crate::head::Head;
use crate::runs;
use crate::validated::{Rows, Validated};

/// A network sees this many rows in all, times the square root of the number that there are.
const SEEN_ROWS: f64 = 1800.0;
const LEAST_STEPS: usize = 300;
const MOST_STEPS: usize = 40_000;

/// In training, a class has at least this part of an even share of the rows.
const LEAST_SHARE: f64 = 0.125;

const PATIENCE: Patience = Patience {
    checks: 10,
    failures: 3,
};

/// The remembered rows in a check during training.
const CHECKED_MEMORY: usize = 500;

impl Config {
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
        if runs::are_needed(training.labels.classes(), self.latent) {
            head = head.with_runs();
        }
        match held_out.filter(|_| self.schedule.epochs.is_none()) {
            Some(held_out) => {
                let remembered = CHECKED_MEMORY.max(2 * training.labels.classes());
                let mut judge = self.judge(training, held_out, remembered);
                PATIENCE.train(
                    &mut draft, &mut head, &inputs, &schedule, &mut judge, observer,
                )?;
            }
            None => train(&mut draft, &mut head, &inputs, &schedule, observer)?,
        }
        let mut network = draft.network().clone();
        network.move_to(self.schedule.device)?;
        Ok(network)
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
        let seen_rows = (SEEN_ROWS * (labels.rows() as f64).sqrt()) as usize;
        let steps = (seen_rows / self.schedule.batch).clamp(LEAST_STEPS, MOST_STEPS);
        let batch = self.schedule.batch.min(labels.rows());
        let most_rows = match self.schedule.epochs {
            Some(_) => usize::MAX,
            None => steps * batch,
        };
        let rows = balanced_rows(labels, most_rows);
        let schedule = self.schedule.for_table(rows.len(), steps);
        (rows, schedule)
    }
}

/// About `most` rows or fewer, with rare classes repeated until a batch has several of their rows.
/// The finished memory has the true weights, so its probabilities keep the true priors.
fn balanced_rows(labels: &Labels, most: usize) -> Vec<usize> {
    let total = labels.rows().min(most) as f64;
    let least_share = LEAST_SHARE / labels.classes() as f64;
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
