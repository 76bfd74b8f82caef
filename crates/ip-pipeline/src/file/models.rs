//! Each kind of classifier as named tensors.

use ip_core::{Gaussians, Memory, Targets};
use ip_nn::{Encoder, Layer, Mlp, softmax};
use ip_prob::{Error as DataError, Labels};
use ndarray::{Array1, Array2, aview1};

use super::tensors::Tensors;
use crate::{Description, Model, Settings};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

pub(super) fn store(model: &Model, tensors: &mut Tensors) {
    match model {
        Model::Cipnn(model) => {
            store_network(model.encoder(), tensors);
            store_memory(model.memory(), tensors);
        }
        Model::Softmax(model) => store_network(&model.network, tensors),
    }
}

pub(super) fn restore(description: &Description, tensors: &Tensors) -> Result<Model> {
    let (width, classes) = (description.schema.width(), description.classes.len());
    Ok(match &description.settings {
        Settings::Cipnn(config) => {
            let memory = restore_memory(tensors, classes)?;
            let model = cipnn::Model::new(
                restore_network(tensors, width, 2 * memory.dimensions())?,
                memory,
                Vec::new(),
            )?;
            Model::Cipnn(Box::new(model.with_draws(config.prediction_draws, config.schedule.seed)?))
        }
        Settings::Softmax(_) => {
            Model::Softmax(softmax::Model { network: restore_network(tensors, width, classes)? })
        }
    })
}

fn store_network(network: &Mlp, tensors: &mut Tensors) {
    for (index, layer) in network.layers().iter().enumerate() {
        tensors.put(&format!("encoder.{index}.weights"), layer.weights.view());
        tensors.put(&format!("encoder.{index}.bias"), layer.bias.view());
    }
}

fn restore_network(tensors: &Tensors, inputs: usize, outputs: usize) -> Result<Mlp> {
    let mut layers = Vec::new();
    for prefix in (0..)
        .map(|index| format!("encoder.{index}"))
        .take_while(|prefix| tensors.has(&format!("{prefix}.bias")))
    {
        layers.push(Layer {
            weights: tensors.get(&format!("{prefix}.weights"))?,
            bias: tensors.get(&format!("{prefix}.bias"))?,
        });
    }
    let network = Mlp::from_layers(&layers)?;
    DataError::check_count("encoder inputs", inputs, network.input_width())?;
    DataError::check_count("encoder outputs", outputs, network.output_width())?;
    Ok(network)
}

fn store_memory(memory: &Memory, tensors: &mut Tensors) {
    tensors.put("memory.means", memory.gaussians().means());
    tensors.put("memory.log_vars", memory.gaussians().log_vars());
    tensors.put("memory.log_weights", aview1(memory.log_weights()));
    tensors.put("memory.rows", aview1(memory.ids()));
    let Targets::Hard(labels) = memory.targets() else { unreachable!("a pipeline is fitted on hard labels") };
    tensors.put("memory.classes", aview1(labels.indices()));
}

fn restore_memory(tensors: &Tensors, classes: usize) -> Result<Memory> {
    let (means, log_vars): (Array2<f32>, Array2<f32>) =
        (tensors.get("memory.means")?, tensors.get("memory.log_vars")?);
    let (ids, indices): (Array1<u32>, Array1<u32>) =
        (tensors.get("memory.rows")?, tensors.get("memory.classes")?);
    let log_weights: Array1<f32> = tensors.get("memory.log_weights")?;
    let memory =
        Memory::new(Gaussians::new(means.view(), log_vars.view())?, Labels::new(indices.to_vec(), classes)?)?;
    Ok(memory.with_ids(ids.to_vec())?.with_log_weights(log_weights.to_vec())?)
}
