//! The columns that say whom a row is about.

use ip_data::Dataset;

use crate::findings::Findings;

/// The names of the training data's identifiers.
pub(crate) fn names(_data: &Dataset, _findings: &Findings) -> Vec<String> {
    Vec::new()
}
