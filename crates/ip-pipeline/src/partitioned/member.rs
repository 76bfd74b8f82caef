//! The field of all rows, in the place of a field of the sample.

use std::sync::Arc;

use coupled::{Config, Model, Parameters, Statistics};
use ip_nn::Observer;
use ip_prob::{Fold, Labels};
use serde::Serialize;

use crate::error::Error;
use crate::member::{Member, MemberConfig, Purpose, Shape, Trained};
use crate::task::Task;
use crate::tensors::{RestoreError, Tensors};
use crate::training_set::TrainingSet;

/// It is trained on the sample, but each of its models has also learnt all rows outside the sample.
/// What a fit derives from held-out rows thus describes the model of the whole table.
#[derive(Debug, Clone, Serialize)]
#[serde(transparent)]
pub(super) struct MergedField {
    pub config: Config,
    #[serde(skip)]
    pub table: Option<Arc<WholeTable>>,
}

#[derive(Debug)]
pub(super) struct WholeTable {
    /// Of every row, those of the sample included.
    pub statistics: Statistics,
    /// The sample's labels, with the weights that its rows have in `statistics`.
    pub sample_labels: Labels,
}

impl WholeTable {
    /// The model of every row but those of the sample that are not in `learnt`.
    fn model(
        &self,
        parameters: Parameters,
        sample: &TrainingSet,
        learnt: &[usize],
    ) -> Result<Model, Error> {
        let mut is_learnt = vec![false; self.sample_labels.rows()];
        for &row in learnt {
            is_learnt[row] = true;
        }
        let left_out = Vec::from_iter((0..is_learnt.len()).filter(|&row| !is_learnt[row]));
        let mut statistics = self.statistics.clone();
        if !left_out.is_empty() {
            let batch = sample.batch.select(&left_out);
            let labels = self.sample_labels.select(&left_out);
            statistics.remove(&Statistics::of(batch.columns(), &labels)?)?;
        }
        Ok(Model::from_statistics(&statistics, parameters)?)
    }
}

impl MemberConfig for MergedField {
    fn kind(&self) -> &'static str {
        self.config.kind()
    }

    fn recipe(purpose: Purpose) -> Self {
        Self {
            config: Config::recipe(purpose),
            table: None,
        }
    }

    fn reads_vectors(&self) -> bool {
        self.config.reads_vectors()
    }

    fn folds_alone(&self, set: &TrainingSet, seed: u64) -> Vec<Fold> {
        self.config.folds_alone(set, seed)
    }

    fn train(&self, task: &Task, observer: &mut Observer) -> Result<Trained, Error> {
        let Some(table) = self.table.clone() else {
            return self.config.train(task, observer);
        };
        let examples = task.set.select(task.rows);
        let splitter = task.set.splitter.select(task.rows);
        let columns = examples.batch.columns();
        let parameters = self
            .config
            .search_with(columns, &examples.labels, &splitter)?;
        let mut by_fold = Vec::new();
        for fold in task.folds {
            let model = table.model(parameters, task.set, &fold.training)?;
            by_fold.push(model.predict(&task.set.batch.select(&fold.held_out))?);
        }
        Ok(Trained::new(task.join(by_fold), move |set, rows| {
            Ok(Box::new(table.model(parameters, set, rows)?))
        }))
    }

    fn restore(&self, tensors: &Tensors, shape: &Shape) -> Result<Box<dyn Member>, RestoreError> {
        self.config.restore(tensors, shape)
    }
}
