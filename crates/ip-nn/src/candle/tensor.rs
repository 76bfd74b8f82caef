//! Between candle's tensors and ndarray's arrays: views on the CPU, and copies on any device.

use candle_core::backprop::GradStore;
use candle_core::{CpuStorage, Device, Layout, Result, Storage, Tensor, WithDType, bail};
use ndarray::{Array2, ArrayD, ArrayView, ArrayView2, Dimension, ShapeBuilder};

/// A matrix of any strides. A vector is one row.
pub(crate) fn matrix<'a>(storage: &'a CpuStorage, layout: &Layout) -> Result<ArrayView2<'a, f32>> {
    let shape = match (layout.dims(), layout.stride()) {
        (&[columns], &[stride]) => (1, columns).strides((0, stride)),
        (&[rows, columns], &[row_stride, stride]) => (rows, columns).strides((row_stride, stride)),
        (dims, _) => bail!("expected a vector or a matrix, but found the shape {dims:?}"),
    };
    ArrayView2::from_shape(shape, &storage.as_slice()?[layout.start_offset()..])
        .map_err(candle_core::Error::wrap)
}

/// Calls `read` with the values of a single-precision CPU matrix. A vector is one row.
pub(crate) fn with_matrix<T>(
    tensor: &Tensor,
    read: impl FnOnce(ArrayView2<f32>) -> T,
) -> Result<T> {
    let (storage, layout) = tensor.storage_and_layout();
    match &*storage {
        Storage::Cpu(storage) => Ok(read(matrix(storage, layout)?)),
        _ => bail!(
            "indet's ops run on the CPU, but a tensor is on {:?}",
            tensor.device()
        ),
    }
}

/// The values row after row, without a copy if they lie that way already.
pub(crate) fn into_values(matrix: Array2<f32>) -> Vec<f32> {
    if !matrix.is_standard_layout() {
        return matrix.iter().copied().collect();
    }
    let count = matrix.len();
    let (mut values, start) = matrix.into_raw_vec_and_offset();
    values.drain(..start.unwrap_or(0));
    values.truncate(count);
    values
}

pub(crate) fn into_tensor(matrix: Array2<f32>) -> Result<Tensor> {
    let shape = matrix.dim();
    Tensor::from_vec(into_values(matrix), shape, &Device::Cpu)
}

/// A copy of an array on a device.
pub(crate) fn upload<T: WithDType, D: Dimension>(
    array: ArrayView<T, D>,
    device: &Device,
) -> Result<Tensor> {
    let array = array.as_standard_layout();
    let values = array.as_slice().expect("standard layout");
    Tensor::from_slice(values, array.shape(), device)
}

/// A copy of a tensor's values on the host, with the last axis fastest.
pub(crate) fn values<T: WithDType>(tensor: &Tensor) -> Result<Vec<T>> {
    tensor.to_dtype(T::DTYPE)?.flatten_all()?.to_vec1()
}

/// A copy of a matrix on the host.
pub(crate) fn download<T: WithDType>(matrix: &Tensor) -> Result<Array2<T>> {
    Ok(Array2::from_shape_vec(matrix.dims2()?, values(matrix)?).expect("its own shape"))
}

/// A copy of a tensor of any rank on the host.
pub(crate) fn download_array(tensor: &Tensor) -> Result<ArrayD<f32>> {
    Ok(ArrayD::from_shape_vec(tensor.dims(), values(tensor)?).expect("its own shape"))
}

/// The gradient of a loss for every variable behind `output`, given that for `output` itself.
pub(crate) fn backward(output: &Tensor, upstream: ArrayView2<f32>) -> Result<GradStore> {
    let upstream = upload(upstream, output.device())?.to_dtype(output.dtype())?;
    (upstream * output)?.sum_all()?.backward()
}
