//! Networks and posteriors as tensor operations, for a GPU.
//!
//! The same operations also run on the processor, as [`Device::Candle`], which is how the tests
//! compare them with the fused kernels. Weights and Adam's moments stay on the device; the losses,
//! which are small, and the master copy of a memory stay on the host.

mod joint;
mod layers;
mod learner;
mod posterior;

use std::sync::{Arc, OnceLock};

use candle_core::{Result, Tensor, WithDType};
use ndarray::{Array2, ArrayView, Dimension};

pub use joint::{PlacedJointWindow, PlacedTable};
pub(crate) use layers::{dense, features};
pub(crate) use learner::DeviceLearner;
pub(crate) use posterior::DevicePass;
pub use posterior::PlacedMemory;

use crate::Error;

/// Where a network, and the posterior on top of it, are computed.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Device {
    /// The processor, through indet's fused kernels.
    #[default]
    Cpu,
    /// The first NVIDIA GPU. It needs the cargo feature `cuda`.
    Cuda,
    /// The processor, through the tensor operations that a GPU runs. It is slow, and serves to check them.
    Candle,
}

impl Device {
    /// Checks that it is there, and that a GPU runs a kernel.
    ///
    /// # Errors
    /// If this build or this machine lacks it, or the driver cannot run what this build compiled.
    pub fn check(self) -> std::result::Result<(), Error> {
        self.open().map(drop)
    }

    /// Its handle, unless the fused kernels do the work.
    pub(crate) fn open(self) -> std::result::Result<Option<&'static candle_core::Device>, Error> {
        // Tensors from two handles to one GPU do not mix.
        static CUDA: OnceLock<std::result::Result<candle_core::Device, String>> = OnceLock::new();
        match self {
            Self::Cpu => Ok(None),
            Self::Candle => Ok(Some(&candle_core::Device::Cpu)),
            Self::Cuda => CUDA
                .get_or_init(open_cuda)
                .as_ref()
                .map(Some)
                .map_err(|cause| Error::NoGpu {
                    cause: cause.clone(),
                }),
        }
    }
}

fn open_cuda() -> std::result::Result<candle_core::Device, String> {
    if !cfg!(feature = "cuda") {
        return Err("this build lacks the cargo feature `cuda`".into());
    }
    // `new_cuda` gives each thread a stream of its own, and threads share these tensors.
    let device = candle_core::Device::new_cuda_with_stream(0).map_err(|error| error.to_string())?;
    // The driver compiles a kernel at its first launch, and only then refuses a newer toolkit's.
    launch_kernel(&device).map_err(|error| {
        format!(
            "it is there, but a first kernel failed ({error}). The CUDA toolkit of this build may be newer \
             than the driver. Update the driver, or build again with a toolkit (`nvcc --version`) that is no \
             newer than the CUDA version that `nvidia-smi` shows"
        )
    })?;
    Ok(device)
}

/// Reading the result back waits for the kernel, so any failure shows here.
fn launch_kernel(device: &candle_core::Device) -> Result<()> {
    Tensor::new(&[1f32], device)?
        .affine(2.0, 1.0)?
        .to_vec1::<f32>()
        .map(drop)
}

/// Copies of a network's weights on a device. On the CPU there are none.
#[derive(Debug, Clone, Default)]
pub(crate) struct Placement {
    pub device: Device,
    pub tensors: Arc<[Tensor]>,
}

impl PartialEq for Placement {
    fn eq(&self, other: &Self) -> bool {
        self.device == other.device
    }
}

impl Placement {
    pub fn new(
        device: Device,
        tensors: impl FnOnce(&candle_core::Device) -> Result<Vec<Tensor>>,
    ) -> std::result::Result<Self, Error> {
        Ok(Self {
            device,
            tensors: device
                .open()?
                .map(tensors)
                .transpose()?
                .unwrap_or_default()
                .into(),
        })
    }

    /// Applies a network with these weights to some rows, unless they are on the CPU.
    pub fn run(
        &self,
        rows: ndarray::ArrayView2<f32>,
        network: impl FnOnce(&[Tensor], &Tensor) -> Result<Tensor>,
    ) -> Option<Result<Array2<f32>>> {
        let rows = upload(rows, self.tensors.first()?.device());
        Some(rows.and_then(|rows| download(&network(&self.tensors, &rows)?)))
    }
}

pub(crate) fn upload<T: WithDType, D: Dimension>(
    values: ArrayView<T, D>,
    device: &candle_core::Device,
) -> Result<Tensor> {
    Tensor::from_slice(
        values
            .as_standard_layout()
            .as_slice()
            .expect("standard layout"),
        values.shape(),
        device,
    )
}

pub(crate) fn values<T: WithDType>(tensor: &Tensor) -> Result<Vec<T>> {
    tensor.to_dtype(T::DTYPE)?.flatten_all()?.to_vec1()
}

pub(crate) fn download<T: WithDType>(matrix: &Tensor) -> Result<Array2<T>> {
    Ok(Array2::from_shape_vec(matrix.dims2()?, values(matrix)?).expect("its own shape"))
}
