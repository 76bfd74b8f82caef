//! The largest settings that are accepted.

use ip_prob::InvalidSetting;

/// The most latent dimensions.
pub const MAX_LATENT: usize = 10_000;

/// The most draws from one input.
pub const MAX_DRAWS: usize = 10_000;

/// The most numbers in one table of a memory or of a step's tape, at four bytes each.
pub(crate) const MAX_VALUES: usize = 500_000_000;

/// Checks that a table of so many rows can be held. `name` is the setting that decides their number.
pub(crate) fn check_values(
    name: &'static str,
    rows: usize,
    values_a_row: usize,
) -> Result<(), InvalidSetting> {
    let most = MAX_VALUES / values_a_row.max(1);
    InvalidSetting::check(
        rows <= most,
        name,
        format_args!("at most {most} with these settings"),
        rows,
    )
}
