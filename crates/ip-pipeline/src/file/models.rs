//! Each kind of classifier as named tensors.

use coupled::Pooling;
use ip_core::joint::JointTable;
use ip_core::{Gaussians, Memory, Targets};
use ip_nn::{Encoder, Layer, Mlp, softmax};
use ip_prob::{Error as DataError, Labels, Pixels};
use ndarray::{Array1, Array2, aview1};

use super::field;
use super::tensors::Tensors;
use crate::{Auto, AutoConfig, Description, Model, NoveltyScale, Schema, Settings, Weighing};

pub(super) type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

pub(super) fn store(model: &Model, tensors: &mut Tensors) {
    match model {
        Model::Cipnn(model)
        | Model::Cipae {
            classifier: model,
            images: None,
        } => store_posterior(model, "", tensors),
        Model::Cipae {
            classifier,
            images: Some(images),
        } => {
            store_posterior(classifier, "", tensors);
            tensors.put("memory.images", images.0.view());
        }
        Model::Ipnn(model) => {
            store_network(model.encoder(), "", tensors);
            tensors.put("table.counts", model.table().counts().view());
            tensors.put("table.class_rows", model.table().class_rows().view());
        }
        Model::Coupled(model) => field::store(model.parts(), tensors),
        Model::Auto(model) => store_auto(model, tensors),
        Model::Softmax(model) => store_network(&model.network, "", tensors),
    }
}

pub(super) fn restore(description: &Description, tensors: &Tensors) -> Result<Model> {
    let width = description.network_width();
    let classes = description.classes.len();
    Ok(match &description.settings {
        Settings::Cipnn(config) => Model::Cipnn(Box::new(
            restore_posterior(tensors, "", width, classes)?
                .with_draws(config.prediction_draws, config.schedule.seed)?,
        )),
        Settings::Cipae(config) => {
            let classifier = restore_posterior(tensors, "", width, classes)?
                .with_draws(config.prediction_draws, config.schedule.seed)?;
            let images = matches!(description.schema, Schema::Images(_))
                .then(|| tensors.get("memory.images").map(Pixels))
                .transpose()?;
            if let Some(Pixels(images)) = &images {
                DataError::check_count(
                    "values in an image",
                    description.schema.width(),
                    images.ncols(),
                )?;
            }
            Model::Cipae {
                classifier: Box::new(classifier),
                images,
            }
        }
        Settings::Ipnn(config) => {
            let (split, counts): (_, Array2<f32>) =
                (config.split_for(classes)?, tensors.get("table.counts")?);
            DataError::check_count("classes", classes, counts.nrows())?;
            let encoder = restore_network(tensors, "", width, split.width())?;
            let table =
                JointTable::from_counts(split, counts.view(), tensors.get("table.class_rows")?)?;
            Model::Ipnn(Box::new(ipnn::Model::new(
                encoder,
                table,
                Vec::new(),
                config.smoothing,
            )?))
        }
        Settings::Coupled(config) => {
            Model::Coupled(Box::new(field::restore(config, description, tensors)?))
        }
        Settings::Auto(config) => {
            Model::Auto(Box::new(restore_auto(config, description, tensors)?))
        }
        Settings::Softmax(_) => Model::Softmax(softmax::Model {
            network: restore_network(tensors, "", width, classes)?,
        }),
    })
}

fn store_network(network: &Mlp, prefix: &str, tensors: &mut Tensors) {
    for (index, layer) in network.layers().iter().enumerate() {
        tensors.put(
            &format!("{prefix}encoder.{index}.weights"),
            layer.weights.view(),
        );
        tensors.put(&format!("{prefix}encoder.{index}.bias"), layer.bias.view());
    }
}

fn restore_network(tensors: &Tensors, prefix: &str, inputs: usize, outputs: usize) -> Result<Mlp> {
    let mut layers = Vec::new();
    for layer in (0..)
        .map(|index| format!("{prefix}encoder.{index}"))
        .take_while(|layer| tensors.has(&format!("{layer}.bias")))
    {
        layers.push(Layer {
            weights: tensors.get(&format!("{layer}.weights"))?,
            bias: tensors.get(&format!("{layer}.bias"))?,
        });
    }
    let network = Mlp::from_layers(&layers)?;
    DataError::check_count("encoder inputs", inputs, network.input_width())?;
    DataError::check_count("encoder outputs", outputs, network.output_width())?;
    Ok(network)
}

fn store_posterior(model: &cipnn::Model, prefix: &str, tensors: &mut Tensors) {
    store_network(model.encoder(), prefix, tensors);
    let memory = model.memory();
    tensors.put(&format!("{prefix}memory.means"), memory.gaussians().means());
    tensors.put(
        &format!("{prefix}memory.log_vars"),
        memory.gaussians().log_vars(),
    );
    tensors.put(
        &format!("{prefix}memory.log_weights"),
        aview1(memory.log_weights()),
    );
    tensors.put(&format!("{prefix}memory.rows"), aview1(memory.ids()));
    let Targets::Hard(labels) = memory.targets() else {
        unreachable!("a pipeline is fitted on hard labels")
    };
    tensors.put(&format!("{prefix}memory.classes"), aview1(labels.indices()));
}

fn restore_posterior(
    tensors: &Tensors,
    prefix: &str,
    width: usize,
    classes: usize,
) -> Result<cipnn::Model> {
    let (means, log_vars): (Array2<f32>, Array2<f32>) = (
        tensors.get(&format!("{prefix}memory.means"))?,
        tensors.get(&format!("{prefix}memory.log_vars"))?,
    );
    let (ids, indices): (Array1<u32>, Array1<u32>) = (
        tensors.get(&format!("{prefix}memory.rows"))?,
        tensors.get(&format!("{prefix}memory.classes"))?,
    );
    let log_weights: Array1<f32> = tensors.get(&format!("{prefix}memory.log_weights"))?;
    let memory = Memory::new(
        Gaussians::new(means.view(), log_vars.view())?,
        Labels::new(indices.to_vec(), classes)?,
    )?;
    let memory = memory
        .with_ids(ids.to_vec())?
        .with_log_weights(log_weights.to_vec())?;
    Ok(cipnn::Model::new(
        restore_network(tensors, prefix, width, 2 * memory.dimensions())?,
        memory,
        Vec::new(),
    )?)
}

fn store_auto(model: &Auto, tensors: &mut Tensors) {
    field::store(model.field.parts(), tensors);
    model
        .networks
        .iter()
        .enumerate()
        .for_each(|(index, network)| store_posterior(network, &format!("cipnn.{index}."), tensors));
    let Pooling {
        powers,
        weight,
        kappa,
        sharpness,
    } = model.weighing.pooling;
    tensors.put(
        "auto.pooling",
        aview1(&[powers[0], powers[1], weight, kappa, sharpness]),
    );
    let scales = Vec::from_iter(
        model
            .weighing
            .novelty_scales
            .iter()
            .map(|scale| [scale.usual, scale.unit]),
    );
    tensors.put("auto.novelty_scales", ndarray::aview2(&scales));
}

fn restore_auto(config: &AutoConfig, description: &Description, tensors: &Tensors) -> Result<Auto> {
    let (pooling, scales): (Array1<f64>, Array2<f64>) = (
        tensors.get("auto.pooling")?,
        tensors.get("auto.novelty_scales")?,
    );
    let (&[first, second, weight, kappa, sharpness], (count @ 1.., 2)) =
        (&pooling.to_vec()[..], scales.dim())
    else {
        return Err("the tensors of `auto` are misshapen".into());
    };
    let network = |index| {
        let network = restore_posterior(
            tensors,
            &format!("cipnn.{index}."),
            description.network_width(),
            description.classes.len(),
        )?;
        Ok(network.with_draws(config.cipnn.prediction_draws, config.cipnn.schedule.seed)?)
    };
    let novelty_scales = scales
        .outer_iter()
        .map(|scale| NoveltyScale {
            usual: scale[0],
            unit: scale[1],
        })
        .collect();
    Ok(Auto {
        field: field::restore(&config.coupled, description, tensors)?,
        networks: (0..count - 1).map(network).collect::<Result<_>>()?,
        weighing: Weighing {
            pooling: Pooling {
                powers: [first, second],
                weight,
                kappa,
                sharpness,
            },
            novelty_scales,
        },
    })
}
