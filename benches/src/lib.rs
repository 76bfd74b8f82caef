//! The timed workloads. Criterion and `cargo xtask compare` both run these, and the
//! programs in `peers/` do the same work.

mod resnet;

use std::hint::black_box;
use std::ops::ControlFlow;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use cipnn::Keep;
use ip_data::{Dataset, Features, Format, Roles, Store, Wanted};
use ip_nn::{Observer, Progress, Schedule, quietly, softmax};
use ip_prob::{Classifier, Labels, Pixels};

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
    /// That model on 10,000 rows.
    PredictCoupled,
    /// Reading the 60,000 rows and their labels as CSV.
    ReadCsv,
    /// ResNet-50's features of 192 images of this side.
    ResnetFeatures(usize),
    /// A step of fine-tuning it on 64 images of this side.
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

/// A set of images in memory.
#[derive(Debug)]
pub struct Images {
    /// The training images.
    pub train: Pixels,
    /// Their classes.
    pub labels: Labels,
    /// The test images.
    pub test: Pixels,
}

impl Images {
    /// Loads both halves of a named set.
    ///
    /// # Errors
    /// If it is not to be had, or is a table.
    pub fn load(store: &Store, name: &str) -> Result<Self> {
        let load = |split| -> Result<_> {
            let Dataset { features, labels } =
                store.load(&format!("{name}:{split}").parse()?, &mut |_| {})?;
            let Features::Images(_, pixels) = features else {
                bail!("{name} is not a set of images")
            };
            Ok((pixels, labels.context("the set has no labels")?.labels))
        };
        let (train, labels) = load("train")?;
        let (test, _) = load("test")?;
        Ok(Self {
            train,
            labels,
            test,
        })
    }

    /// The training images and their labels as CSV.
    fn csv(&self) -> Vec<u8> {
        let mut text =
            String::from_iter((0..self.train.0.ncols()).map(|pixel| format!("x{pixel},")))
                + "label\n";
        let cells = Vec::from_iter((0..256).map(|level| format!("{level},")));
        for (image, class) in self.train.0.outer_iter().zip(self.labels.indices()) {
            text.extend(image.iter().map(|&level| &*cells[usize::from(level)]));
            text += &format!("{class}\n");
        }
        text.into()
    }

    /// The arrays as the peers read them: file names and plain bytes.
    pub fn raw_arrays(&self) -> [(&'static str, Vec<u8>); 4] {
        let pixels = |images: &Pixels| images.0.iter().copied().collect();
        let labels = self
            .labels
            .indices()
            .iter()
            .map(|&class| class as u8)
            .collect();
        [
            ("train", pixels(&self.train)),
            ("labels", labels),
            ("test", pixels(&self.test)),
            ("train.csv", self.csv()),
        ]
    }
}

/// Does a task's unit of work so many times, and returns how long that took.
pub type Timer<'a> = Box<dyn Fn(usize) -> Result<Duration> + 'a>;

impl Task {
    /// The named set that it works on.
    pub fn data_set(self) -> &'static str {
        if matches!(
            self,
            Self::FitCoupled | Self::PredictCoupled | Self::ReadCsv
        ) {
            "fashion-mnist"
        } else {
            "mnist"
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
        if matches!(
            self,
            Self::TrainCipnn(..) | Self::TrainCipae | Self::TrainSoftmax
        ) {
            150
        } else {
            1
        }
    }

    /// Does the untimed set-up.
    ///
    /// # Errors
    /// If a model cannot be fitted.
    pub fn prepare(self, data: &Images) -> Result<Timer<'_>> {
        let endless = Schedule {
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
            Self::ResnetFeatures(side) => resnet::features(side)?,
            Self::FineTune(side) => resnet::fine_tuning(side)?,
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

fn time<T>(repeats: usize, work: impl Fn() -> Result<T>) -> Result<Duration> {
    let start = Instant::now();
    for _ in 0..repeats {
        black_box(work()?);
    }
    Ok(start.elapsed())
}

/// Times steps of a real fit, from 20 steps after its memory is full, and then cancels it.
fn time_steps<T>(
    memory: usize,
    steps: usize,
    fit: impl FnOnce(&mut Observer) -> Result<T, ip_nn::Error>,
) -> Result<Duration> {
    let warm_up = memory / 64 + 20;
    let mut start = Instant::now();
    let mut elapsed = None;
    let outcome = fit(&mut |progress: &Progress| {
        if progress.step == warm_up {
            start = Instant::now();
        } else if progress.step == warm_up + steps {
            elapsed = Some(start.elapsed());
            return ControlFlow::Break(());
        }
        ControlFlow::Continue(())
    });
    elapsed.with_context(|| format!("training ended early: {:?}", outcome.err()))
}
