//! The timed workloads. Criterion and `cargo xtask compare` both run these, and the
//! programs in `peers/` do the same work.

mod images;
mod resnet;
mod timing;

use anyhow::Result;
use cipnn::Keep;
use ip_data::{Format, Roles, Wanted};
use ip_nn::{Device, Schedule, quietly, softmax};
use ip_prob::Classifier;

pub use images::Images;
pub use timing::Timer;
use timing::{time, time_steps};

/// Steps of training in one measurement, as in the peers.
const TIMED_STEPS: usize = 150;

/// What is timed.
#[derive(Debug, Clone, Copy)]
pub enum Task {
    /// A step of the paper's CIPNN recipe with a full memory: (latent dimensions, memory rows).
    TrainCipnn(usize, usize),
    /// A step of the paper's CIPAE recipe with a full memory, at the peers' gamma of 0.9.
    TrainCipae,
    /// A step of the softmax baseline.
    TrainSoftmax,
    /// Classifying the 10,000 test images with 2 draws: (latent dimensions, memory rows).
    Predict(usize, usize),
    /// The diagonal coupled model with its search, on 60,000 images as a table of doubles.
    FitCoupled,
    /// Classifying 10,000 rows with the diagonal coupled model.
    PredictCoupled,
    /// Reading the 60,000 rows and their labels as CSV.
    ReadCsv,
    /// ResNet-50's features of 192 images of this side.
    ResnetFeatures(usize),
    /// A step of fine-tuning ResNet-50 on 64 images of this side.
    FineTune(usize),
}

/// A task with its name, and the ratio to the fastest peer that it should reach.
#[derive(Debug, Clone, Copy)]
pub struct Workload {
    /// Its name here and in the peers.
    pub name: &'static str,
    /// What is timed.
    pub task: Task,
    /// The least acceptable speed-up.
    pub target: f64,
}

/// Every workload.
pub const WORKLOADS: &[Workload] = &[
    Workload {
        name: "train-cipnn",
        task: Task::TrainCipnn(3, 3000),
        target: 3.0,
    },
    Workload {
        name: "train-cipnn-100d",
        task: Task::TrainCipnn(100, 500),
        target: 2.0,
    },
    Workload {
        name: "train-cipnn-1000d",
        task: Task::TrainCipnn(1000, 500),
        target: 1.5,
    },
    Workload {
        name: "train-cipae",
        task: Task::TrainCipae,
        target: 2.0,
    },
    Workload {
        name: "train-softmax",
        task: Task::TrainSoftmax,
        target: 2.0,
    },
    Workload {
        name: "predict-3k",
        task: Task::Predict(3, 3000),
        target: 2.5,
    },
    Workload {
        name: "predict-60k",
        task: Task::Predict(3, 60_000),
        target: 3.0,
    },
    Workload {
        name: "predict-60k-32d",
        task: Task::Predict(32, 60_000),
        target: 1.5,
    },
    Workload {
        name: "fit-coupled",
        task: Task::FitCoupled,
        target: 4.0,
    },
    Workload {
        name: "predict-coupled",
        task: Task::PredictCoupled,
        target: 10.0,
    },
    Workload {
        name: "read-csv",
        task: Task::ReadCsv,
        target: 2.0,
    },
    Workload {
        name: "resnet-features-96",
        task: Task::ResnetFeatures(96),
        target: 1.0,
    },
    Workload {
        name: "fine-tune-32",
        task: Task::FineTune(32),
        target: 0.8,
    },
    Workload {
        name: "fine-tune-96",
        task: Task::FineTune(96),
        target: 0.8,
    },
];

impl Task {
    /// The named set that it works on.
    pub fn data_set(self) -> &'static str {
        match self {
            Self::FitCoupled | Self::PredictCoupled | Self::ReadCsv => "fashion-mnist",
            _ => "mnist",
        }
    }

    /// The programs in `peers/` that do the same work.
    pub fn peers(self) -> &'static [&'static str] {
        match self {
            Self::FitCoupled | Self::PredictCoupled => &["sklearn"],
            Self::ReadCsv => &["pandas"],
            Self::ResnetFeatures(_) | Self::FineTune(_) => &["resnet"],
            _ => &["torch", "jax"],
        }
    }

    /// How many units make one measurement, as in the peers.
    pub fn repeats(self) -> usize {
        match self {
            Self::TrainCipnn(..) | Self::TrainCipae | Self::TrainSoftmax => TIMED_STEPS,
            _ => 1,
        }
    }

    /// Does the untimed set-up.
    ///
    /// # Errors
    /// If a model cannot be fitted.
    pub fn prepare(self, data: &Images) -> Result<Timer<'_>> {
        self.prepare_on(data, Device::Cpu)
    }

    /// [`Task::prepare`], with any network on this device.
    ///
    /// # Errors
    /// As [`Task::prepare`], or if the device is missing.
    pub fn prepare_on(self, data: &Images, device: Device) -> Result<Timer<'_>> {
        let endless = Schedule {
            device,
            epochs: Some(1_000_000),
            ..Schedule::paper()
        };
        let diagonal = coupled::Config {
            covariance: coupled::Covariance::Diagonal,
            ..Default::default()
        };
        Ok(match self {
            Self::TrainCipnn(latent, memory) => {
                let config = cipnn::Config {
                    latent,
                    memory,
                    schedule: endless,
                    ..cipnn::Config::paper()
                };
                Box::new(move |steps| {
                    time_steps(memory, steps, |observer| {
                        config.fit(&data.train, data.labels.clone(), observer)
                    })
                })
            }
            Self::TrainCipae => {
                let config = cipae::Config {
                    gamma: vec![0.9],
                    schedule: endless,
                    ..cipae::Config::paper()
                };
                Box::new(move |steps| {
                    time_steps(config.memory, steps, |observer| {
                        config.fit(&data.train, observer)
                    })
                })
            }
            Self::TrainSoftmax => {
                let config = softmax::Config {
                    schedule: endless,
                    ..softmax::Config::paper()
                };
                Box::new(move |steps| {
                    time_steps(0, steps, |observer| {
                        config.fit(&data.train, &data.labels, observer)
                    })
                })
            }
            Self::ResnetFeatures(side) => resnet::features(side, device)?,
            Self::FineTune(side) => resnet::fine_tuning(side, device)?,
            Self::FitCoupled => {
                let table = data.train.0.mapv(f64::from);
                Box::new(move |repeats| time(repeats, || Ok(diagonal.fit(&table, &data.labels)?)))
            }
            Self::ReadCsv => {
                let file = tempfile::NamedTempFile::new()?;
                std::fs::write(&file, data.csv())?;
                let roles = Roles::default();
                let format = Format::default();
                Box::new(move |repeats| {
                    time(repeats, || {
                        Ok(ip_data::read(
                            file.path(),
                            Wanted::All(&roles),
                            &format,
                            &mut |_| {},
                        )?)
                    })
                })
            }
            Self::PredictCoupled => {
                let model = diagonal.fit(&data.train.0.mapv(f64::from), &data.labels)?;
                let table = data.test.0.mapv(f64::from);
                Box::new(move |repeats| time(repeats, || Ok(model.log_probabilities(&table)?)))
            }
            Self::Predict(latent, rows) => {
                let schedule = Schedule {
                    epochs: Some(1),
                    device,
                    ..Schedule::paper()
                };
                let config = cipnn::Config {
                    latent,
                    keep: Keep::Rows(rows),
                    schedule,
                    ..cipnn::Config::paper()
                };
                let model = config.fit(&data.train, data.labels.clone(), &mut quietly)?;
                Box::new(move |repeats| time(repeats, || Ok(model.log_probabilities(&data.test)?)))
            }
        })
    }
}
