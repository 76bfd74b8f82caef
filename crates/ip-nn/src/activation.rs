//! A dense layer's bias and ReLU, forward and backward.

/// Adds the bias to a row, then applies the ReLU if there is one.
pub(crate) fn activate(row: &mut [f32], bias: &[f32], relu: bool) {
    let least = if relu { 0.0 } else { f32::NEG_INFINITY };
    for (value, bias) in row.iter_mut().zip(bias) {
        // Not `max`, which would hide a NaN.
        *value = if *value + bias < least {
            least
        } else {
            *value + bias
        };
    }
}

/// Takes a gradient back through the ReLU that gave `output`.
pub(crate) fn through_relu(slope: &mut f32, output: &f32) {
    *slope = if *output > 0.0 { *slope } else { 0.0 };
}
