//! IPNN as a member.

use ip_core::joint::JointTable;
use ip_nn::{Device, Network, Observer, Schedule, encode_all};
use ip_prob::{Classifier, InvalidSetting, Predictions};
use ipnn::{Config, Model};
use ndarray::Array2;

use super::dense;
use crate::batch::Batch;
use crate::error::Error;
use crate::member::{Member, MemberConfig, Purpose, Shape, Trained};
use crate::options::{Options, take};
use crate::task::{Draft, Task};
use crate::tensors::{RestoreError, Tensors};
use crate::training_set::Examples;

impl MemberConfig for Config {
    fn kind(&self) -> &'static str {
        "ipnn"
    }

    fn recipe(purpose: Purpose) -> Self {
        if purpose.paper {
            Self::paper()
        } else {
            Self::default()
        }
    }

    fn check(&self) -> Result<(), InvalidSetting> {
        Config::check(self)
    }

    fn take_options(&mut self, options: &mut Options) {
        take(&mut options.split, &mut self.split);
        take(&mut options.window, &mut self.window);
        take(&mut options.independence, &mut self.independence);
        take(
            &mut options.epsilon.take().map(|epsilon| epsilon as f32),
            &mut self.epsilon,
        );
    }

    fn network_mut(&mut self) -> Option<(&mut Vec<usize>, &mut Schedule)> {
        Some((&mut self.hidden, &mut self.schedule))
    }

    fn holds_out_alone(&self) -> bool {
        self.recount
    }

    /// Of several folds' models, the first is kept, and counts the rows that it held out.
    fn train(&self, task: &Task, observer: &mut Observer) -> Result<Trained, Error> {
        let Draft {
            model: draft,
            rows: counted,
            held_out,
        } = task.train_first_draft(
            observer,
            |rows, observer| train_on_rows(self, task, rows, observer),
            |draft, fold| {
                let batch = task.set.batch.select(&fold.held_out);
                Ok(Classifier::predict(draft, batch.vectors())?)
            },
        )?;

        let trunk = draft.encoder().trunk.clone();
        let smoothing = self.smoothing;
        let trained = Trained::new(held_out, move |set, rows| {
            let mut model = Model::new(
                draft.encoder().clone(),
                draft.table().clone(),
                Vec::new(),
                smoothing,
            )?;
            let uncounted = Vec::from_iter(
                rows.iter()
                    .copied()
                    .filter(|row| counted.binary_search(row).is_err()),
            );
            if !uncounted.is_empty() {
                let examples = set.select(&uncounted);
                // The table holds weights whose mean over the counted rows is 1.
                let unit = set.labels.select(&counted).mean_weight();
                model.count(examples.batch.vectors(), &examples.labels.in_units_of(unit))?;
            }
            Ok(Box::new(model.map_encoder(|network| network.top)))
        });
        Ok(Trained { trunk, ..trained })
    }

    fn restore(&self, tensors: &Tensors, shape: &Shape) -> Result<Box<dyn Member>, RestoreError> {
        let split = self.split_for(shape.classes)?;
        let counts: Array2<f32> = tensors.get("table.counts")?;
        ip_prob::Error::check_count("classes", shape.classes, counts.nrows())?;
        let encoder = dense::restore(tensors, shape.vector_width, split.width())?;
        let table =
            JointTable::from_counts(split, counts.view(), tensors.get("table.class_rows")?)?;
        Ok(Box::new(Model::new(
            encoder,
            table,
            Vec::new(),
            self.smoothing,
        )?))
    }
}

fn train_on_rows(
    config: &Config,
    task: &Task,
    rows: &[usize],
    observer: &mut Observer,
) -> Result<Model<Network>, Error> {
    let Examples { batch, labels } = task.set.select(rows);
    let network = task.network(|width| config.new_encoder(width, labels.classes()))?;
    Ok(config.fit_encoder(network, batch.vectors(), labels, observer)?)
}

impl Member for Model {
    fn predict(&self, batch: &Batch) -> Result<Predictions, Error> {
        Ok(Classifier::predict(self, batch.vectors())?)
    }

    fn store(&self, tensors: &mut Tensors) {
        dense::store(self.encoder(), tensors);
        tensors.put("table.counts", self.table().counts().view());
        tensors.put("table.class_rows", self.table().class_rows().view());
    }

    fn latent_points(&self, batch: &Batch) -> Result<Option<(&'static str, Array2<f64>)>, Error> {
        let scores = encode_all(self.encoder(), batch.vectors())?;
        Ok(Some(("the latent scores", scores.mapv(f64::from))))
    }

    fn move_to(&mut self, device: Device) -> Result<(), Error> {
        Ok(Model::move_to(self, device)?)
    }
}
