/// Why a distribution cannot be made, or a model fitted or asked. Rows count from 1.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message describes its variant and fields")]
pub enum Error {
    #[error(transparent)]
    Setting(#[from] ip_prob::InvalidSetting),
    #[error(transparent)]
    Data(#[from] ip_prob::Error),
    #[error("the matrix must be square, symmetric and positive definite")]
    NotPositiveDefinite,
    #[error("there are no rows to train on")]
    NoRows,
    #[error("column {column} spreads too widely for double precision; rescale it")]
    Overflow { column: usize },
    #[error(
        "at kappa = {kappa}, the evidence of row {row} is past the cut-off: infinite for a class, or 0 for all"
    )]
    CutOff { row: usize, kappa: f64 },
}
