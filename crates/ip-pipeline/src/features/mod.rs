//! From a table or images to the batch that members see.

mod backbone;
mod embedding;
mod encoder;
mod images;
mod resnet;
mod small_cnn;
mod stage;
mod texts;

pub use backbone::{Backbone, EncoderRequest};
pub use embedding::Embedding;
pub use encoder::ImageEncoder;
pub(crate) use encoder::restore_trunk;
pub use images::ImageRecipe;
pub use resnet::ResNet50;
pub use small_cnn::SmallCnn;
pub(crate) use stage::FeatureStage;
pub(crate) use texts::text_columns;
