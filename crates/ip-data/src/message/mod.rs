//! Problems and notes as data. Their sentences take the names of settings from a front end.

pub(crate) mod note;
pub(crate) mod place;
pub(crate) mod problem;
pub(crate) mod quote;
pub(crate) mod reason;
pub(crate) mod wording;
