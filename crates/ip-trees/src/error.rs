use ip_prob::InvalidSetting;

/// Why trees cannot be grown, rebuilt or asked.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message describes its variant and fields")]
pub enum Error {
    #[error(transparent)]
    Setting(#[from] InvalidSetting),
    #[error(transparent)]
    Data(#[from] ip_prob::Error),
    #[error("there are no rows or no columns to learn from")]
    Empty,
    #[error("trees take at most {most} classes, but there are {classes}; use another model")]
    TooManyClasses { classes: usize, most: usize },
    #[error("training was cancelled after {rounds} rounds")]
    Cancelled { rounds: usize },
    #[error("the trees' {part} do not fit the rest of the model")]
    Misshapen { part: &'static str },
}

impl Error {
    pub(crate) fn check_shape(is_sound: bool, part: &'static str) -> Result<(), Self> {
        if is_sound {
            Ok(())
        } else {
            Err(Self::Misshapen { part })
        }
    }
}
