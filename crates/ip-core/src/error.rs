use crate::limits::MAX_LOG_VAR;

/// Why a memory cannot be built or asked. Rows count from 1.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message describes its variant and fields")]
pub enum Error {
    #[error(transparent)]
    Data(#[from] ip_prob::Error),
    #[error(transparent)]
    Setting(#[from] ip_prob::InvalidSetting),
    #[error("row {row} has a latent mean of {value}")]
    Mean { row: usize, value: f32 },
    #[error(
        "row {row} has a log-variance of {value}, which must be finite and at most {MAX_LOG_VAR}"
    )]
    LogVariance { row: usize, value: f32 },
    #[error("row {row} has a latent score of {value}")]
    Score { row: usize, value: f32 },
    #[error("row {row} has a log-weight of {value}, which is not finite")]
    LogWeight { row: usize, value: f32 },
    #[error("the new rows' targets differ in kind or width from the memory's")]
    TargetMismatch,
}
