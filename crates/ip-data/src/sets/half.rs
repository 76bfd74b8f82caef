//! What every named set has: two halves, and numbered classes.

use ip_prob::Labels;

use crate::dataset::{Dataset, Features, NamedLabels};

/// The number of classes in every named set but Dogs vs. Cats.
pub(crate) const USUAL_CLASSES: usize = 10;

/// A half of a named set.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Split {
    /// The publisher's training rows. For Multiple Features, the first 100 of each digit.
    Train,
    /// The others.
    Test,
}

/// A set whose classes are called by their indices.
pub(crate) fn numbered(
    features: Features,
    indices: Vec<u32>,
    classes: usize,
) -> Result<Dataset, String> {
    ip_prob::Error::check_count("labels", features.inputs().row_count(), indices.len())
        .map_err(|error| error.to_string())?;
    let labels = Labels::new(indices, classes).map_err(|error| error.to_string())?;
    let classes = (0..classes).map(|class| class.to_string()).collect();
    Ok(Dataset {
        features,
        labels: Some(NamedLabels {
            column: "label".into(),
            classes,
            labels,
        }),
    })
}
