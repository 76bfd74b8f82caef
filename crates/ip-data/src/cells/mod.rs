//! What the text of one cell means.

pub(crate) mod amounts;
pub(crate) mod clock;
pub(crate) mod date_words;
pub(crate) mod dates;
pub(crate) mod digits;
pub(crate) mod missing;
pub(crate) mod numbers;
pub(crate) mod spelling;
pub(crate) mod yes_no;
