use ip_prob::{Labels, SoftLabels};
use ndarray::ArrayView2;

use crate::error::Error;
use crate::gaussians::first_beyond;
use crate::wide_targets::WideTargets;

/// What the rows of a memory vote for.
#[derive(Debug, Clone, PartialEq)]
pub enum Targets {
    /// One class a row. The posterior holds log-probabilities.
    Hard(Labels),
    /// A distribution a row. The posterior holds log-probabilities, and each non-zero entry
    /// costs as much as a row with a hard label.
    Soft(SoftLabels),
    /// Any vector, such as an image. The posterior holds the vectors' weighted mean.
    Wide(WideTargets),
}

impl Targets {
    /// Wide targets, one a row.
    ///
    /// # Errors
    /// If a value is not finite.
    pub fn wide(values: ArrayView2<f32>) -> Result<Self, Error> {
        if let Some((row, value)) = first_beyond(values, f32::MAX) {
            let column = 1 + values
                .row(row - 1)
                .iter()
                .take_while(|value| value.is_finite())
                .count();
            return Err(ip_prob::Error::NotFinite {
                row,
                column,
                value: value.into(),
            }
            .into());
        }
        Ok(Self::Wide(WideTargets::new(values)))
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        match self {
            Self::Hard(labels) => labels.rows(),
            Self::Soft(labels) => labels.view().nrows(),
            Self::Wide(vectors) => vectors.rows(),
        }
    }

    /// The number of classes, or of values in a wide target.
    pub fn width(&self) -> usize {
        match self {
            Self::Hard(labels) => labels.classes(),
            Self::Soft(labels) => labels.view().ncols(),
            Self::Wide(vectors) => vectors.width(),
        }
    }

    /// The weight of each row, if they are hard labels that have any. A memory takes no notice of
    /// them: it has [its own](crate::Memory::with_log_weights).
    pub fn weights(&self) -> Option<&[f32]> {
        match self {
            Self::Hard(labels) => labels.weights(),
            Self::Soft(_) | Self::Wide(_) => None,
        }
    }

    /// The targets of the given rows.
    pub fn select(&self, rows: &[usize]) -> Self {
        match self {
            Self::Hard(labels) => Self::Hard(labels.select(rows)),
            Self::Soft(labels) => Self::Soft(labels.select(rows)),
            Self::Wide(vectors) => Self::Wide(WideTargets::new(vectors.select(rows).view())),
        }
    }

    pub(crate) fn check_matches(&self, other: &Self) -> Result<(), Error> {
        let same_kind = std::mem::discriminant(self) == std::mem::discriminant(other);
        if same_kind && self.width() == other.width() {
            Ok(())
        } else {
            Err(Error::TargetMismatch)
        }
    }

    /// Overwrites or appends the rows `places` with the last rows of `source`, which passed
    /// [`Self::check_matches`].
    pub(crate) fn copy_rows(&mut self, places: &[usize], source: &Self) {
        let moves = places.iter().copied().zip(source.rows() - places.len()..);
        match (self, source) {
            (Self::Hard(labels), Self::Hard(source)) => {
                moves.for_each(|(to, from)| labels.copy_row(to, source, from))
            }
            (Self::Soft(labels), Self::Soft(source)) => {
                moves.for_each(|(to, from)| labels.copy_row(to, source, from))
            }
            (Self::Wide(vectors), Self::Wide(source)) => vectors.copy_rows(places, source),
            _ => unreachable!("the kinds were checked"),
        }
    }
}

impl From<Labels> for Targets {
    fn from(labels: Labels) -> Self {
        Self::Hard(labels)
    }
}

impl From<SoftLabels> for Targets {
    fn from(labels: SoftLabels) -> Self {
        Self::Soft(labels)
    }
}
