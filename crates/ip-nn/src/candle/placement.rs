//! A built-in network's weights on a device.

use std::sync::Arc;

use candle_core::Tensor;
use ndarray::{Array2, ArrayView2};

use super::tensor::{download, upload};
use crate::device::Device;
use crate::error::Error;

/// Copies of a network's weights on a device. For [`Device::Cpu`] there are none.
#[derive(Debug, Clone, Default)]
pub(crate) struct Placement {
    pub device: Device,
    pub tensors: Arc<[Tensor]>,
}

/// A network that has its weights on the host, and copies of them on a device.
pub(crate) trait Placed: Send + Sync {
    /// The copies.
    fn placement(&self) -> &Placement;

    /// Replaces the weights and their copies with tensors that were trained on the device.
    fn adopt(&mut self, tensors: &[Tensor]) -> Result<(), Error>;
}

impl PartialEq for Placement {
    fn eq(&self, other: &Self) -> bool {
        self.device == other.device
    }
}

impl Placement {
    /// Calls `copy_to` for the weights, unless the fused kernels do the work.
    pub fn new(
        device: Device,
        copy_to: impl FnOnce(&candle_core::Device) -> candle_core::Result<Vec<Tensor>>,
    ) -> Result<Self, Error> {
        let tensors = match device.open()? {
            Some(handle) => copy_to(handle)?,
            None => Vec::new(),
        };
        Ok(Self {
            device,
            tensors: tensors.into(),
        })
    }

    /// Applies `network` with these weights to some rows. Gives `None` for [`Device::Cpu`].
    pub fn run(
        &self,
        rows: ArrayView2<f32>,
        network: impl FnOnce(&[Tensor], &Tensor) -> candle_core::Result<Tensor>,
    ) -> Result<Option<Array2<f32>>, Error> {
        let Some(first) = self.tensors.first() else {
            return Ok(None);
        };
        let rows = upload(rows, first.device())?;
        let output = network(&self.tensors, &rows)?;
        Ok(Some(download(&output)?))
    }
}
