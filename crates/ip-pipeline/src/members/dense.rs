//! Dense layers as named tensors.

use ip_nn::{Encoder, Layer, Mlp};
use ip_prob::Error as DataError;

use crate::tensors::{RestoreError, Tensors};

pub(super) fn store(network: &Mlp, tensors: &mut Tensors) {
    for (index, layer) in network.layers().iter().enumerate() {
        tensors.put(&format!("encoder.{index}.weights"), layer.weights.view());
        tensors.put(&format!("encoder.{index}.bias"), layer.bias.view());
    }
}

pub(super) fn restore(
    tensors: &Tensors,
    inputs: usize,
    outputs: usize,
) -> Result<Mlp, RestoreError> {
    let mut layers = Vec::new();
    for index in (0..).take_while(|index| tensors.has(&format!("encoder.{index}.bias"))) {
        layers.push(Layer {
            weights: tensors.get(&format!("encoder.{index}.weights"))?,
            bias: tensors.get(&format!("encoder.{index}.bias"))?,
        });
    }
    let network = Mlp::from_layers(&layers)?;
    DataError::check_count("encoder inputs", inputs, network.input_width())?;
    DataError::check_count("encoder outputs", outputs, network.output_width())?;
    Ok(network)
}
