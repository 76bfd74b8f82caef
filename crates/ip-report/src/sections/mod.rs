//! The sections of the page. Each defines its terms where it uses them.

pub(crate) mod amounts;
pub(crate) mod classes;
pub(crate) mod curves;
pub(crate) mod drift;
pub(crate) mod drivers;
pub(crate) mod map;
pub(crate) mod overview;
pub(crate) mod rows;
pub(crate) mod scores;
pub(crate) mod segments;
pub(crate) mod thresholds;
