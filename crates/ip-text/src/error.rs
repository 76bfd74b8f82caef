use ip_prob::InvalidSetting;

/// Why a model of text cannot be fitted or rebuilt.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message describes its variant and fields")]
pub enum Error {
    #[error(transparent)]
    Setting(#[from] InvalidSetting),
    #[error(transparent)]
    Data(#[from] ip_prob::Error),
    #[error("there are no rows of text to learn from")]
    Empty,
    #[error("training was cancelled after {steps} steps")]
    Cancelled { steps: usize },
    #[error("the terms and the weights of a model of text do not fit each other")]
    Misshapen,
}
