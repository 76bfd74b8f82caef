//! The library as a program outside it sees it, through the one crate `indet`.

use indet::parts::ip_nn::Observer;
use indet::parts::ndarray::{Array1, Array2, ArrayView1};
use indet::{
    Batch, Error, Examples, LogProbabilities, Member, MemberConfig, Pipeline, Predictions, Purpose,
    Recipe, Registry, RestoreError, Settings, Shape, Task, Tensors, Trained, read_training_data,
};
use serde::{Deserialize, Serialize};

const TRAINING: &str = "tests/cli/cases/no-data-value/train.csv";
const FRESH: &str = "tests/cli/cases/no-data-value/fresh.csv";

#[test]
fn a_file_is_fitted_saved_opened_and_explained() -> Result<(), Error> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("model.safetensors");
    Recipe::default()
        .fit(&read_training_data(TRAINING, "label")?)?
        .save(&path)?;
    let model = Pipeline::open(&path)?;
    let fresh = model.read(FRESH)?;
    assert!(model.evaluate(&fresh)?.accuracy > 0.82);
    assert_eq!(model.explain(&fresh.features, 0, 5)?.training_rows.len(), 5);
    Ok(())
}

/// A toy kind of model: each class is a round Gaussian about its mean.
#[derive(Debug, Clone, Serialize, Deserialize)]
struct CentroidConfig {
    variance: f64,
}

#[derive(Debug)]
struct Centroids {
    variance: f64,
    means: Array2<f64>,
    class_rows: Array1<f64>,
}

fn row_of(batch: &Batch, row: usize) -> Array1<f64> {
    let mut values = vec![0.0; batch.columns().width()];
    batch.columns().read_row_f64(row, &mut values);
    values.into()
}

impl CentroidConfig {
    fn fit(&self, examples: &Examples) -> Centroids {
        let class_rows = Array1::from_iter(
            examples
                .labels
                .class_rows()
                .into_iter()
                .map(|rows| rows as f64),
        );
        let mut means = Array2::zeros((class_rows.len(), examples.batch.columns().width()));
        for (row, &class) in examples.labels.indices().iter().enumerate() {
            let class = class as usize;
            means
                .row_mut(class)
                .scaled_add(1.0 / class_rows[class], &row_of(&examples.batch, row));
        }
        Centroids {
            variance: self.variance,
            means,
            class_rows,
        }
    }
}

impl MemberConfig for CentroidConfig {
    fn kind(&self) -> &'static str {
        "centroids"
    }

    fn recipe(_purpose: Purpose) -> Self {
        Self { variance: 1.0 }
    }

    fn train(&self, task: &Task, _observer: &mut Observer) -> Result<Trained, Error> {
        let mut by_fold = Vec::new();
        for fold in task.folds {
            let draft = self.fit(&task.set.select(&fold.training));
            by_fold.push(draft.predict(&task.set.select(&fold.held_out).batch)?);
        }
        let config = self.clone();
        Ok(Trained::new(task.join(by_fold), move |set, rows| {
            Ok(Box::new(config.fit(&set.select(rows))))
        }))
    }

    fn restore(&self, tensors: &Tensors, _shape: &Shape) -> Result<Box<dyn Member>, RestoreError> {
        Ok(Box::new(Centroids {
            variance: self.variance,
            means: tensors.get("means")?,
            class_rows: tensors.get("class_rows")?,
        }))
    }
}

impl Centroids {
    fn energies(&self, values: ArrayView1<f64>, class: usize) -> Array1<f64> {
        (&values - &self.means.row(class)).pow2() / (2.0 * self.variance)
    }
}

impl Member for Centroids {
    fn predict(&self, batch: &Batch) -> Result<Predictions, Error> {
        let scores = Array2::from_shape_fn((batch.rows(), self.means.nrows()), |(row, class)| {
            self.class_rows[class].ln() - self.energies(row_of(batch, row).view(), class).sum()
        });
        let novelty = scores
            .outer_iter()
            .map(|row| -row.fold(f64::MIN, |most, &score| most.max(score)))
            .collect();
        Ok(Predictions {
            log_probabilities: LogProbabilities::from_scores(scores)?,
            novelty,
        })
    }

    fn store(&self, tensors: &mut Tensors) {
        tensors.put("means", self.means.view());
        tensors.put("class_rows", self.class_rows.view());
    }
}

#[test]
fn a_toy_member_joins_an_ensemble() -> Result<(), Error> {
    let settings = Settings::auto(false).with(CentroidConfig { variance: 0.5 });
    let fitted = Recipe::of(settings).fit(&read_training_data(TRAINING, "label")?)?;
    let estimates = &fitted.description().estimates;
    let names = Vec::from_iter(estimates.iter().map(|estimate| &*estimate.model));
    assert_eq!(
        names,
        ["coupled", "cipnn", "trees", "centroids", "ensemble"]
    );
    assert!(estimates[3].summary.accuracy > 0.8);
    assert!(fitted.model().pool().unwrap().pooling.weights[3] > 0.05);

    let bytes = fitted.to_bytes();
    let refusal = Pipeline::from_bytes(&bytes).unwrap_err();
    assert!(matches!(refusal, Error::UnknownKind { kind } if kind == "centroids"));
    let opened = Registry::default()
        .with_member::<CentroidConfig>()
        .from_bytes(&bytes)?;
    assert_eq!(opened.model().member::<Centroids>().unwrap().variance, 0.5);
    let fresh = opened.read(FRESH)?;
    assert_eq!(
        opened.predict(&fresh.features)?,
        fitted.predict(&fresh.features)?
    );
    assert_eq!(
        opened.explain(&fresh.features, 0, 9)?,
        fitted.explain(&fresh.features, 0, 9)?
    );
    Ok(())
}

#[test]
fn a_toy_member_is_explained_with_the_rest() -> Result<(), Error> {
    let settings = Settings::from(CentroidConfig { variance: 1.0 })
        .with(indet::parts::cipnn::Config::for_tables());
    let model = Recipe::of(settings).fit(&read_training_data(TRAINING, "label")?)?;
    let fresh = model.read(FRESH)?;
    let explanation = model.explain(&fresh.features, 0, 9)?;
    let total: f64 = explanation.features.iter().map(|part| part.evidence).sum();
    assert!((explanation.base + total - explanation.log_odds).abs() < 1e-9);
    assert_eq!(explanation.training_rows.len(), 9);
    Ok(())
}
