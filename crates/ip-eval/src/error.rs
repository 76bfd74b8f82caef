/// Why predictions cannot be scored.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message describes its variant and fields")]
pub enum Error {
    #[error(transparent)]
    Data(#[from] ip_prob::Error),
    #[error(transparent)]
    Setting(#[from] ip_prob::InvalidSetting),
    #[error("there are no rows to score")]
    NoRows,
}
