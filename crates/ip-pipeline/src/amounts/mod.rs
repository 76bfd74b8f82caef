//! Regression.
//!
//! A model of amounts is a pipeline of one member. Its amounts are also cut into bands, which stand in
//! for classes wherever rows are stratified, searched for leaks, or watched for drift.
//!
//! | Step | Module |
//! |---|---|
//! | Learners estimate the mean, one model a fold | `learner` |
//! | Their held-out estimates fit a stack, a spread and a posterior | `fit`, `blend`, `regression` |
//! | A trial on other rows gives the estimates | `trial`, `description` |
//! | The finished model | `member`, `stored`, `forecast` |

mod audit;
mod blend;
mod config;
mod description;
mod fit;
mod forecast;
mod learner;
mod member;
mod regression;
mod stored;
mod trial;

use ip_amounts::Bands;
use ip_prob::Labels;

pub use audit::{AmountAudit, AuditedAmount};
pub use config::RegressionConfig;
pub use description::{AmountDescription, AmountEstimate, AmountVerdict, LearnerShare};
pub(crate) use forecast::check_levels;
pub use forecast::{Forecast, USUAL_COVERAGE};
pub(crate) use member::{Regressor, description_of};

use crate::error::Error;

/// Labels of amounts, with their bands as the classes.
pub(crate) fn in_bands(labels: &Labels, bands: &Bands) -> Result<Labels, Error> {
    let amounts = labels.amounts().ok_or_else(wrong_labels)?;
    let indices = amounts.iter().map(|&amount| bands.find(amount)).collect();
    Ok(labels.clone().with_classes(indices, bands.count())?)
}

fn wrong_labels() -> Error {
    Error::WrongTask {
        model: config::KIND.into(),
        expected: "amounts",
        found: "classes",
    }
}
