//! Why a column is left out.

use std::fmt;

use super::wording::Setting;

/// Why nothing should be learnt from a column.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Reason {
    /// Every row has the same value, or none has any.
    Constant,
    /// It numbers the rows.
    Counter,
    /// It holds identifiers that are numbers.
    NumericIdentifier,
    /// It holds identifiers that are text.
    Identifier,
    /// It holds dates as counts from an unknown start.
    NumericDate,
    /// It holds dates as text, too many of which cannot be read.
    Date,
    /// It holds lists, structures or bytes.
    NestedOrBinary,
}

impl Reason {
    /// Whether rows that share a value of such a column may belong together.
    pub(crate) fn may_identify(self) -> bool {
        matches!(
            self,
            Self::Counter | Self::NumericIdentifier | Self::Identifier
        )
    }

    /// The setting that keeps such a column, if keeping it can be of use.
    pub fn remedy(self) -> Option<Setting<'static>> {
        match self {
            Self::Constant | Self::NestedOrBinary => None,
            Self::Counter | Self::NumericIdentifier | Self::NumericDate => Some(Setting::Numeric),
            _ => Some(Setting::Categorical),
        }
    }
}

impl fmt::Display for Reason {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Constant => formatter.write_str("constant or empty"),
            Self::Counter => formatter.write_str("row numbers"),
            Self::NumericIdentifier | Self::Identifier => formatter.write_str("identifiers"),
            Self::NumericDate | Self::Date => formatter.write_str("dates that cannot be read"),
            Self::NestedOrBinary => formatter.write_str("nested or binary values"),
        }
    }
}
