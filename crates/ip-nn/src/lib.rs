//! The neural side of indet: a seeded [`Mlp`], a small CNN and ResNet-50 ([`Trunk`]), the one training
//! loop ([`train`]), the [`softmax`] baseline, and the bridge to candle ([`CandleEncoder`] and the differentiable [`ops`]).
//!
//! A model is a [`Head`] over an [`Encoder`]. The same seed gives the same weights at any thread
//! count; the number of threads is that of the current rayon pool.
//!
//! ```
//! use ip_nn::{quietly, softmax};
//! use ip_prob::{Classifier, Labels};
//! use ndarray::array;
//!
//! let (inputs, labels) = (array![[-1.0f32], [-0.5], [0.5], [1.0]], Labels::new(vec![0, 0, 1, 1], 2)?);
//! let model = softmax::Config::default().fit(&inputs, &labels, &mut quietly)?;
//! assert_eq!(model.log_probabilities(&array![[0.8f32]])?.top_class(0), 1);
//! # Ok::<(), ip_nn::Error>(())
//! ```

mod adam;
mod candle;
mod conv;
mod device;
mod encoder;
mod error;
mod jitter;
mod keep;
pub mod losses;
mod mlp;
mod posterior;
mod product;
mod schedule;
mod side_by_side;
pub mod softmax;
mod stopping;
mod supervision;
mod training;
mod workers;

pub use candle::{Adam, CandleEncoder, ops};
pub use conv::{Architecture, Checkpoint, Layout, Network, Trunk};
pub use device::{Device, PlacedJointWindow, PlacedMemory, PlacedTable};
pub use encoder::{Chunk, Encoder, Learner, encode_all, gather, map_encoded, predict_encoded, stack_rows};
pub use error::Error;
pub use keep::{Keep, remember_rows};
pub use mlp::{Layer, Mlp, MlpLearner};
pub use posterior::{MAX_DRAWS, MAX_LATENT, PosteriorOptions, PosteriorPass, Window};
pub use schedule::{Decay, Rng, Schedule, Stream};
pub use side_by_side::side_by_side;
pub use stopping::Judge;
pub use supervision::{Degree, Supervision, check_dimensions, columns_of};
pub use training::{Head, Loss, Observer, Progress, quietly, train, train_until_best};
