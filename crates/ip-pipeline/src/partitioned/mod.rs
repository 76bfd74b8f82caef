//! Fitting the diagonal coupled field on a table that no one machine holds.
//!
//! 1. Draw a sample at the [`sampling_rates`], and fit a draft on it as usual. That settles the
//!    columns and the classes.
//! 2. [Summarise](crate::Pipeline::summarise) every partition with the draft, and
//!    [merge](FieldStatistics::merge) the results in any order.
//! 3. Call [`Recipe::fit_merged`](crate::Recipe::fit_merged) with the sample and the total.

mod fit;
mod member;
mod sample;
mod statistics;

pub use sample::sampling_rates;
pub use statistics::FieldStatistics;

/// Why a model cannot be fitted from the statistics of partitions.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message describes its variant and fields")]
pub enum PartitionError {
    #[error("only a coupled model with diagonal covariances can be fitted on partitions")]
    NotDiagonalField,
    #[error("the class {class} has no row in the sample")]
    ClassNotSampled { class: String },
    #[error("the statistics were made with the columns or classes of another sample")]
    OtherSample,
    #[error(
        "the sample has more rows of the class {class} than all partitions together; it must be drawn from them"
    )]
    SampleNotIncluded { class: String },
    #[error("validation rows cannot be used in a fit on partitions")]
    Validation,
}
