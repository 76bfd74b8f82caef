/// Why a neural model cannot be fitted or asked.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message describes its variant and fields")]
pub enum Error {
    #[error(transparent)]
    Setting(#[from] ip_prob::InvalidSetting),
    #[error(transparent)]
    Data(#[from] ip_prob::Error),
    #[error(transparent)]
    Posterior(#[from] ip_core::Error),
    #[error(transparent)]
    Candle(#[from] candle_core::Error),
    #[error("cannot use a GPU: {cause}")]
    NoGpu { cause: String },
    #[error("there are no rows to train on")]
    NoRows,
    #[error(
        "training diverged at step {step}: {symptom}; try a lower learning rate than {learning_rate}"
    )]
    Diverged {
        step: usize,
        symptom: String,
        learning_rate: f32,
    },
    #[error("training cannot start: {symptom}; scale the inputs to a size near 1")]
    InputScale { symptom: String },
    #[error("the encoder's output for row {row} is not finite")]
    Overflow { row: usize },
    #[error("row {row}, column {column}: {value} is not a pixel from 0 to 1")]
    NotAPixel {
        row: usize,
        column: usize,
        value: f32,
    },
    #[error("the tensor `{name}` must have the shape {shape:?} and finite values")]
    Tensor { name: String, shape: Vec<usize> },
    #[error("training was cancelled at step {step}")]
    Cancelled { step: usize },
}
