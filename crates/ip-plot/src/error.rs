/// Why a figure cannot be drawn.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[error("the figure cannot be drawn: {0}")]
pub struct Error(pub(crate) String);

impl Error {
    pub(crate) fn from_display(cause: impl std::fmt::Display) -> Self {
        Self(cause.to_string())
    }
}
