//! The coupled Markov field as a member.

use coupled::{Categorical, Config, Covariance, Model, Parameters, Parts, Spread};
use ip_nn::Observer;
use ip_prob::{Classifier, Error as DataError, Fold, InvalidSetting, Predictions};
use ndarray::{Array1, aview1};

use crate::batch::Batch;
use crate::error::Error;
use crate::member::{Member, MemberConfig, Purpose, Shape, Trained};
use crate::options::{Options, take};
use crate::task::Task;
use crate::tensors::{RestoreError, Tensors};
use crate::training_set::TrainingSet;

/// On its own it has at least this many folds, which hold out about this many rows in all.
const FOLDS: usize = 5;
const HELD_OUT_ROWS: usize = 5000;

impl MemberConfig for Config {
    fn kind(&self) -> &'static str {
        "coupled"
    }

    fn recipe(purpose: Purpose) -> Self {
        if purpose.paper {
            Self::paper()
        } else if purpose.images && purpose.pooled {
            Self {
                covariance: Covariance::Diagonal,
                ..Self::default()
            }
        } else {
            Self::default()
        }
    }

    fn check(&self) -> Result<(), InvalidSetting> {
        Config::check(self)
    }

    fn check_for_pooling(&self) -> Result<(), InvalidSetting> {
        InvalidSetting::check(
            self.priors,
            "the field's priors",
            "the classes' frequencies",
            "equal",
        )
    }

    fn take_options(&mut self, options: &mut Options) {
        take(&mut options.covariance, &mut self.covariance);
        take(&mut options.kappa, &mut self.kappa);
        take(&mut options.risk, &mut self.risk);
    }

    fn reads_vectors(&self) -> bool {
        false
    }

    fn folds_alone(&self, set: &TrainingSet, seed: u64) -> Vec<Fold> {
        let rows = set.all_rows();
        let count = FOLDS.max(rows.len() / HELD_OUT_ROWS);
        let used = (count * HELD_OUT_ROWS / rows.len().max(1)).clamp(1, count);
        set.folds(&rows, count, used, seed)
    }

    fn train(&self, task: &Task, _observer: &mut Observer) -> Result<Trained, Error> {
        let examples = task.set.select(task.rows);
        let splitter = task.set.splitter.select(task.rows);
        let model = self.fit_with(examples.batch.columns(), &examples.labels, &splitter)?;
        let tuned = Self::from(model.parts().parameters);
        let mut by_fold = Vec::new();
        for fold in task.folds {
            let draft = fit_on_rows(&tuned, task.set, &fold.training)?;
            by_fold.push(Member::predict(
                &draft,
                &task.set.batch.select(&fold.held_out),
            )?);
        }

        let own_rows = task.learnable_rows().to_vec();
        let config = tuned.clone();
        let trained = Trained::new(task.join(by_fold), move |set, rows| {
            let is_fitted = rows == own_rows;
            Ok(Box::new(if is_fitted {
                model.clone()
            } else {
                fit_on_rows(&config, set, rows)?
            }))
        });
        Ok(Trained {
            tuned: Some(Box::new(tuned)),
            ..trained
        })
    }

    fn restore(&self, tensors: &Tensors, shape: &Shape) -> Result<Box<dyn Member>, RestoreError> {
        let chosen: Array1<f64> = tensors.get("field.parameters")?;
        let [blend, shrinkage, kappa] = chosen
            .to_vec()
            .try_into()
            .map_err(|_| "expected three parameters")?;
        let full = tensors.has("field.whitening");
        let spread = if full {
            Spread::Full {
                whitening: tensors.get("field.whitening")?,
                log_volumes: tensors.get("field.log_volumes")?,
            }
        } else {
            Spread::Diagonal {
                variances: tensors.get("field.variances")?,
            }
        };
        let mut categories = Vec::new();
        for &column in &shape.categorical_columns {
            let energies = tensors.get(&format!("field.categories.{column}"))?;
            categories.push(Categorical { column, energies });
        }
        let parts = Parts {
            categories,
            parameters: Parameters {
                full,
                rule: self.rule,
                priors: self.priors,
                blend,
                shrinkage,
                kappa,
            },
            log_priors: tensors.get("field.log_priors")?,
            centres: tensors.get("field.centres")?,
            inverse_scales: tensors.get("field.inverse_scales")?,
            means: tensors.get("field.means")?,
            spread,
        };
        DataError::check_count("classes", shape.classes, parts.means.nrows())?;
        DataError::check_count("columns", shape.columns, parts.means.ncols())?;
        Ok(Box::new(Model::from_parts(parts)?))
    }
}

fn fit_on_rows(config: &Config, set: &TrainingSet, rows: &[usize]) -> Result<Model, Error> {
    let examples = set.select(rows);
    Ok(config.fit(examples.batch.columns(), &examples.labels)?)
}

impl Member for Model {
    fn predict(&self, batch: &Batch) -> Result<Predictions, Error> {
        Ok(Classifier::predict(self, batch.columns())?)
    }

    fn store(&self, tensors: &mut Tensors) {
        let parts = self.parts();
        let Parameters {
            blend,
            shrinkage,
            kappa,
            ..
        } = parts.parameters;
        tensors.put("field.parameters", aview1(&[blend, shrinkage, kappa]));
        tensors.put("field.log_priors", parts.log_priors.view());
        tensors.put("field.centres", parts.centres.view());
        tensors.put("field.inverse_scales", parts.inverse_scales.view());
        tensors.put("field.means", parts.means.view());
        for Categorical { column, energies } in &parts.categories {
            tensors.put(&format!("field.categories.{column}"), energies.view());
        }
        match &parts.spread {
            Spread::Diagonal { variances } => tensors.put("field.variances", variances.view()),
            Spread::Full {
                whitening,
                log_volumes,
            } => {
                tensors.put("field.whitening", whitening.view());
                tensors.put("field.log_volumes", log_volumes.view());
            }
        }
    }
}
