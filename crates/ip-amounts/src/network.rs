//! A network that embeds a table's cells, under a squared loss.

use ip_nn::{
    Encoder, Error, Head, Loss, Mlp, Observer, Patience, Schedule, TableCoder, TableDraft,
    TableNetwork, TableSettings, encode_all, train,
};
use ip_prob::{Fold, Inputs, InvalidSetting, Labels, Selection};
use ndarray::{Array2, ArrayView2};
use serde::{Deserialize, Serialize};

/// A network sees this many rows in all, times the square root of the number that there are.
const SEEN_ROWS: f64 = 3000.0;
const LEAST_STEPS: usize = 300;
const MOST_STEPS: usize = 40_000;

const PATIENCE: Patience = Patience {
    checks: 20,
    failures: 8,
};

/// The held-out rows in a check during training.
const CHECKED_ROWS: usize = 4000;

/// The settings of a network for amounts.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct NetworkConfig {
    /// The widths of its hidden layers.
    pub hidden: Vec<usize>,
    /// The embeddings that come before those.
    pub table: TableSettings,
    /// The training loop's settings. Without a number of epochs, held-out rows decide when to stop.
    pub schedule: Schedule,
}

impl Default for NetworkConfig {
    fn default() -> Self {
        Self {
            hidden: vec![96, 64],
            table: TableSettings {
                dropout: 0.1,
                ..TableSettings::default()
            },
            schedule: Schedule {
                batch: 128,
                weight_decay: 0.3,
                warm_up: 0.02,
                ..Schedule::regularised(0.02)
            },
        }
    }
}

/// The squared error of an encoder's first output.
struct SquaredLoss<'a>(&'a Labels);

impl Head for SquaredLoss<'_> {
    fn loss(&mut self, encoded: ArrayView2<f32>, rows: &[usize]) -> Result<Loss, Error> {
        let targets = self.0.amounts().expect("amounts");
        let mut value = 0.0;
        let mut gradient = Array2::zeros(encoded.dim());
        for (place, &row) in rows.iter().enumerate() {
            let error = encoded[[place, 0]] - targets[row] as f32;
            let share = self.0.weight(row) / rows.len() as f32;
            value += share * error * error;
            gradient[[place, 0]] = 2.0 * share * error;
        }
        Ok(Loss { value, gradient })
    }
}

/// At most `most` of the rows, evenly spaced.
fn spaced(rows: &[usize], most: usize) -> Vec<usize> {
    let count = rows.len().min(most);
    (0..count).map(|it| rows[it * rows.len() / count]).collect()
}

impl NetworkConfig {
    /// Checks every setting.
    ///
    /// # Errors
    /// The first that is impossible.
    pub fn check(&self) -> Result<(), InvalidSetting> {
        Mlp::check_hidden(&self.hidden)?;
        self.table.check()?;
        self.schedule.check()
    }

    /// Trains on a fold of rows of `coder`'s codes. The network's first output is the mean of the
    /// labels' amounts, which should be standardised. Their classes choose among too many columns.
    ///
    /// # Errors
    /// As [`train`].
    ///
    /// # Panics
    /// If the labels have no amounts, or the fold lacks training rows or held-out rows.
    pub fn fit(
        &self,
        coder: &TableCoder,
        codes: &dyn Inputs,
        labels: &Labels,
        fold: &Fold,
        observer: &mut Observer,
    ) -> Result<TableNetwork, Error> {
        self.check()?;
        let (rows, schedule) = self.plan(&fold.training);
        let inputs = Selection {
            inputs: codes,
            rows: &rows,
        };
        let training = labels.select(&rows).normalised();
        let mut draft = TableDraft::new(
            coder,
            &inputs,
            &training,
            &self.hidden,
            1,
            self.table,
            &self.schedule,
        )?;
        let mut head = SquaredLoss(&training);
        if self.schedule.epochs.is_some() {
            train(&mut draft, &mut head, &inputs, &schedule, observer)?;
            return Ok(draft.network().clone());
        }

        let checked = spaced(&fold.held_out, CHECKED_ROWS);
        let checked_inputs = Selection {
            inputs: codes,
            rows: &checked,
        };
        let mut judge = |encoder: &dyn Encoder| {
            let encoded = encode_all(encoder, &checked_inputs)?;
            let loss = SquaredLoss(labels).loss(encoded.view(), &checked)?;
            Ok(f64::from(loss.value))
        };
        PATIENCE.train(
            &mut draft, &mut head, &inputs, &schedule, &mut judge, observer,
        )?;
        Ok(draft.network().clone())
    }

    /// The rows of one epoch, and the schedule to train on them.
    fn plan(&self, training: &[usize]) -> (Vec<usize>, Schedule) {
        let seen_rows = (SEEN_ROWS * (training.len() as f64).sqrt()) as usize;
        let steps = (seen_rows / self.schedule.batch).clamp(LEAST_STEPS, MOST_STEPS);
        let most_rows = match self.schedule.epochs {
            Some(_) => usize::MAX,
            None => steps * self.schedule.batch,
        };
        let rows = spaced(training, most_rows);
        let schedule = self.schedule.for_table(rows.len(), steps);
        (rows, schedule)
    }
}

#[cfg(test)]
mod tests {
    use ndarray::array;

    use super::*;

    #[test]
    fn the_gradient_agrees_with_finite_differences() {
        let labels = Labels::of_amounts(vec![1.0, -2.0, 0.5]);
        let labels = labels.with_weights(vec![0.5, 2.0, 0.5]).unwrap();
        let loss = |encoded: &Array2<f32>| SquaredLoss(&labels).loss(encoded.view(), &[1, 2]);
        let encoded = array![[0.3, 9.0], [-0.7, 9.0]];
        for (place, &slope) in loss(&encoded).unwrap().gradient.indexed_iter() {
            let [above, below] = [0.01, -0.01].map(|step| {
                let mut moved = encoded.clone();
                moved[place] += step;
                loss(&moved).unwrap().value
            });
            assert!(((above - below) / 0.02 - slope).abs() < 1e-3);
        }
    }
}
