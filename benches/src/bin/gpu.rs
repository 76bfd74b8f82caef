//! Times the networks on the GPU and on the processor, as `peers/gpu_peer.py` does for PyTorch.
//!
//! `cargo run --release -p indet-benches --features cuda --bin gpu`

use anyhow::Result;
use indet_benches::{Images, Task};
use ip_nn::Device;

const FINE_TUNING_STEPS: usize = 5;
const TRAINING_STEPS: usize = 150;

/// Each task's name, and the units of work in one round.
const TASKS: [(&str, Task, usize); 5] = [
    ("resnet-features-96", Task::ResnetFeatures(96), 1),
    ("resnet-features-224", Task::ResnetFeatures(224), 1),
    ("fine-tune-32", Task::FineTune(32), FINE_TUNING_STEPS),
    ("fine-tune-96", Task::FineTune(96), FINE_TUNING_STEPS),
    ("train-cipnn", Task::TrainCipnn(3, 3000), TRAINING_STEPS),
];

/// The timed rounds, which follow one that is not.
const ROUNDS: usize = 5;

fn main() -> Result<()> {
    let images = Images::made_up();
    for device in [Device::Cuda, Device::Cpu] {
        for (name, task, units) in TASKS {
            let timer = task.prepare_on(&images, device)?;
            timer(units)?;
            let mut rounds = Vec::new();
            for _ in 0..ROUNDS {
                rounds.push(timer(units)?);
            }
            rounds.sort();
            let median = 1e3 * rounds[ROUNDS / 2].as_secs_f64() / units as f64;
            println!("{name} {device:?}: {median:.3} ms");
        }
    }
    Ok(())
}
