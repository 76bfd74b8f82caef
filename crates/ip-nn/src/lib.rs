//! The neural side of indet, on candle: fused [`ops`], a seeded [`Mlp`], [`Adam`], the one
//! training loop ([`train`]) and the [`softmax`] baseline.
//!
//! A model is a [`Head`] over an [`Encoder`]. The same seed gives the same weights at any thread
//! count; threads come from the current rayon pool.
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
mod encoder;
mod error;
mod mlp;
pub mod ops;
mod schedule;
pub mod softmax;
mod tensor;
mod training;
mod workers;

pub use adam::Adam;
pub use encoder::{Chunk, Encoder, map_encoded, predict_encoded};
pub use error::Error;
pub use mlp::{Layer, Mlp};
pub use schedule::{Decay, Rng, Schedule, Stream};
pub use tensor::with_matrix;
pub use training::{Head, Observer, Progress, quietly, train};
