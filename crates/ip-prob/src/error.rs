use std::fmt::Display;

/// Values that cannot be labels, inputs or probabilities. Rows and columns count from 1.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message describes its variant and fields")]
pub enum Error {
    #[error("row {row} has the weight {value}, but a weight must be finite and above 0")]
    Weight { row: usize, value: f32 },
    #[error("row {row} has class {class}, but the classes are numbered below {classes}")]
    UnknownClass {
        row: usize,
        class: u32,
        classes: usize,
    },
    #[error("the soft label of row {row} must be non-negative and sum to 1")]
    NotADistribution { row: usize },
    #[error("row {row}, column {column}: {value} is not a finite number")]
    NotFinite {
        row: usize,
        column: usize,
        value: f64,
    },
    #[error("the class scores of row {row} hold NaN, or no finite largest value")]
    NoFiniteScore { row: usize },
    #[error("expected {expected} {what}, but found {found}")]
    Count {
        what: &'static str,
        expected: usize,
        found: usize,
    },
}

impl Error {
    /// Checks that there are as many of `what` as expected.
    ///
    /// # Errors
    /// [`Error::Count`] if there are not.
    pub fn check_count(what: &'static str, expected: usize, found: usize) -> Result<(), Self> {
        if expected == found {
            Ok(())
        } else {
            Err(Self::Count {
                what,
                expected,
                found,
            })
        }
    }
}

/// A setting that no model can be fitted with.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[error("{name} must be {requirement}, but is {value}")]
pub struct InvalidSetting {
    /// The setting's field name.
    pub name: &'static str,
    /// What it has to be.
    pub requirement: String,
    /// What it was.
    pub value: String,
}

impl InvalidSetting {
    /// Checks one setting.
    ///
    /// # Errors
    /// Unless `valid`.
    pub fn check(
        valid: bool,
        name: &'static str,
        requirement: impl Display,
        value: impl Display,
    ) -> Result<(), Self> {
        if valid {
            return Ok(());
        }
        Err(Self {
            name,
            requirement: requirement.to_string(),
            value: value.to_string(),
        })
    }

    /// Checks that a setting is finite and not negative.
    ///
    /// # Errors
    /// If it is not.
    pub fn check_amount<T: Copy + Display + Into<f64>>(
        name: &'static str,
        value: T,
    ) -> Result<(), Self> {
        Self::check(
            (0.0..f64::INFINITY).contains(&value.into()),
            name,
            "finite and 0 or more",
            value,
        )
    }

    /// Checks that a setting lies from `least` to `most`.
    ///
    /// # Errors
    /// If it does not, or is NaN.
    pub fn check_range<T: PartialOrd + Display>(
        name: &'static str,
        value: T,
        least: T,
        most: T,
    ) -> Result<(), Self> {
        Self::check(
            least <= value && value <= most,
            name,
            format_args!("from {least} to {most}"),
            &value,
        )
    }
}
