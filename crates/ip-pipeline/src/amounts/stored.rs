//! A regression in a model file.

use ip_amounts::{Estimate, Linear, Posterior, Remembered, Scale};
use ip_prob::Error as DataError;
use ndarray::{Array1, Array2, aview1, aview2};
use serde::{Deserialize, Serialize};

use super::blend::Blend;
use super::description::AmountDescription;
use super::learner::{Learner, Models};
use super::member::Regressor;
use super::regression::{Mean, Regression, Spread};
use crate::member::{MemberConfig, Shape};
use crate::members::table_parts::{restore_coder, restore_network, store_coder, store_network};
use crate::members::{text, trees};
use crate::tensors::{RestoreError, Tensors};

const HEADER: &str = "regression";
const SKETCHES: &str = "memory.sketches";
const LINEAR: &str = "linear";

/// All that is too small for a tensor.
#[derive(Serialize, Deserialize)]
struct Header {
    description: AmountDescription,
    blend: Blend,
    learner_scales: Vec<Scale>,
    spread_scale: Option<Scale>,
    usual_spread: f64,
    posterior: ip_amounts::Shape,
    trend: Option<[f64; 2]>,
}

pub(super) fn store(model: &Regressor, tensors: &mut Tensors) {
    let Regression {
        mean,
        spread,
        posterior,
        trend,
    } = &model.regression;
    let header = Header {
        description: model.description.clone(),
        blend: mean.blend.clone(),
        learner_scales: mean.learners.iter().map(|it| it.scale).collect(),
        spread_scale: spread.learner.as_ref().map(|it| it.scale),
        usual_spread: spread.usual,
        posterior: posterior.shape().clone(),
        trend: *trend,
    };
    tensors.put_text(HEADER, serde_json::to_string(&header).expect("plain data"));
    for (index, learner) in mean.learners.iter().enumerate() {
        tensors.nest(&format!("learner.{index}."), |tensors| {
            store_models(&learner.models, tensors)
        });
    }
    if let Some(learner) = &spread.learner {
        tensors.nest("spread.", |tensors| store_models(&learner.models, tensors));
    }
    if let Some(field) = &model.field {
        tensors.nest("field.", |tensors| field.store(tensors));
    }

    let numbers = |it: &Remembered| {
        [
            it.estimate.mean,
            it.estimate.spread,
            it.amount,
            it.weight.into(),
        ]
    };
    let rows = posterior.rows().iter();
    tensors.put(
        "memory.amounts",
        aview2(&Vec::from_iter(rows.clone().map(numbers))),
    );
    tensors.put(
        "memory.rows",
        aview1(&Vec::from_iter(rows.map(|it| it.row))),
    );
    if let Some(sketches) = &model.sketches {
        tensors.put(SKETCHES, sketches.view());
    }
}

pub(super) fn restore(tensors: &Tensors, shape: &Shape) -> Result<Regressor, RestoreError> {
    let header = tensors.bytes(HEADER).ok_or("`regression` is missing")?;
    let header: Header = serde_json::from_slice(header)?;
    DataError::check_count("bands", shape.classes, header.description.bands.count())?;
    let learner = |prefix: &str, scale: Scale| -> Result<_, RestoreError> {
        let models = restore_models(&tensors.within(prefix), shape)?;
        Ok(Learner { models, scale })
    };
    let mut learners = Vec::new();
    for (index, &scale) in header.learner_scales.iter().enumerate() {
        learners.push(learner(&format!("learner.{index}."), scale)?);
    }
    if !header.blend.suits(learners.len()) {
        return Err("the weights are for other learners".into());
    }
    let of_spread = header.spread_scale.map(|scale| learner("spread.", scale));
    let posterior = Posterior::new(restore_rows(tensors)?, header.posterior);
    let regression = Regression {
        mean: Mean {
            learners,
            blend: header.blend,
        },
        spread: Spread {
            learner: of_spread.transpose()?,
            usual: header.usual_spread,
        },
        posterior: posterior.ok_or("the posterior is impossible")?,
        trend: header.trend,
    };

    let sketches = tensors.has(SKETCHES).then(|| tensors.get(SKETCHES));
    let sketches: Option<Array2<f32>> = sketches.transpose()?;
    let expected = (regression.posterior.rows().len(), ip_trees::SKETCH_WIDTH);
    if sketches.as_ref().is_some_and(|it| it.dim() != expected) {
        return Err("the sketches are misshapen".into());
    }
    let restore_field = || coupled::Config::default().restore(&tensors.within("field."), shape);
    let field = (shape.columns > 0).then(restore_field).transpose()?;
    Ok(Regressor::new(
        regression,
        header.description,
        field,
        sketches,
    )?)
}

fn restore_rows(tensors: &Tensors) -> Result<Vec<Remembered>, RestoreError> {
    let rows: Array1<u32> = tensors.get("memory.rows")?;
    let numbers: Array2<f64> = tensors.get("memory.amounts")?;
    if numbers.dim() != (rows.len(), 4) {
        return Err("`memory.amounts` is misshapen".into());
    }
    let remembered = |place: usize| Remembered {
        row: rows[place],
        estimate: Estimate {
            mean: numbers[[place, 0]],
            spread: numbers[[place, 1]],
        },
        amount: numbers[[place, 2]],
        weight: numbers[[place, 3]] as f32,
    };
    Ok((0..rows.len()).map(remembered).collect())
}

fn store_models(models: &Models, tensors: &mut Tensors) {
    match models {
        Models::Linear { mean, .. } => tensors.put(LINEAR, aview1(&mean.weights)),
        Models::Trees(model) => trees::stored::store(model, tensors),
        Models::Text { model, .. } => text::store_model(model, tensors),
        Models::Networks(coder, networks) => {
            store_coder(coder, tensors);
            for (index, network) in networks.iter().enumerate() {
                tensors.nest(&format!("network.{index}."), |tensors| {
                    store_network(network, tensors)
                });
            }
        }
    }
}

fn restore_models(tensors: &Tensors, shape: &Shape) -> Result<Models, RestoreError> {
    if tensors.has(LINEAR) {
        let weights: Array1<f64> = tensors.get(LINEAR)?;
        let weights = weights.to_vec();
        return Ok(Models::Linear {
            mean: Linear { weights },
            by_fold: Vec::new(),
        });
    }
    if tensors.has("terms") {
        let model = text::restore_model(tensors)?;
        DataError::check_count("scores of text", 1, model.outputs())?;
        return Ok(Models::Text { model, folds: None });
    }
    let mut networks = Vec::new();
    while tensors.has(&format!("network.{}.embedding.table", networks.len())) {
        let own = tensors.within(&format!("network.{}.", networks.len()));
        networks.push(restore_network(&own, shape, 1)?);
    }
    if !networks.is_empty() {
        return Ok(Models::Networks(restore_coder(tensors, shape)?, networks));
    }
    let of_amounts = Shape {
        classes: 1,
        ..shape.clone()
    };
    Ok(Models::Trees(trees::stored::restore(tensors, &of_amounts)?))
}
