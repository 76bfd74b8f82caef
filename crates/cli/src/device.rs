//! The option that chooses a GPU.

use anyhow::Result;
use clap::{Args, ValueEnum};
use ip_nn::Device;

#[derive(Args)]
pub struct DeviceOption {
    /// Where networks and their posteriors run
    #[arg(long, value_enum, default_value_t = Choice::Cpu, ignore_case = true, display_order = 99)]
    device: Choice,
}

#[derive(Clone, Copy, ValueEnum)]
enum Choice {
    Cpu,
    Cuda,
}

impl DeviceOption {
    pub fn open(&self) -> Result<Device> {
        let device = match self.device {
            Choice::Cpu => Device::Cpu,
            Choice::Cuda => Device::Cuda,
        };
        device.check()?;
        Ok(device)
    }
}
