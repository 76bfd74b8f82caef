//! The choice between the fused kernels and candle's tensor operations.

use std::sync::OnceLock;

use candle_core::Tensor;

use crate::error::Error;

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
    /// Checks that the device is there, and that a GPU runs a kernel.
    ///
    /// # Errors
    /// If this build or this machine lacks it, or the driver cannot run what this build compiled.
    pub fn check(self) -> Result<(), Error> {
        self.open().map(drop)
    }

    /// candle's handle to the device, on which to build the module of a
    /// [`CandleEncoder`](crate::CandleEncoder).
    ///
    /// # Errors
    /// As [`Device::check`].
    pub fn handle(self) -> Result<candle_core::Device, Error> {
        let handle = self.open()?.unwrap_or(&candle_core::Device::Cpu);
        Ok(handle.clone())
    }

    /// candle's handle to the device, unless the fused kernels do the work.
    pub(crate) fn open(self) -> Result<Option<&'static candle_core::Device>, Error> {
        // Tensors from two handles to one GPU do not mix.
        static CUDA: OnceLock<Result<candle_core::Device, String>> = OnceLock::new();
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

fn open_cuda() -> Result<candle_core::Device, String> {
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
fn launch_kernel(device: &candle_core::Device) -> candle_core::Result<()> {
    Tensor::new(&[1f32], device)?
        .affine(2.0, 1.0)?
        .to_vec1::<f32>()
        .map(drop)
}
