//! Shapley values, from walks between a reference and the row.
//!
//! A walk starts at a reference and takes on the row's parts one at a time. Each part is credited
//! with the change that its step makes, so the credits sum to the whole change. A Shapley value is
//! the mean credit over all orders and references. Every second walk reverses the order of the one
//! before, from the same reference. Together they share an interaction of two parts exactly.

use ip_nn::{Schedule, Stream};
use ip_prob::log_sum_exp;
use ndarray::ArrayView1;
use rand::seq::SliceRandom;

/// A probability of 0 counts as having this logarithm, so that every difference is finite.
const LEAST_LOG: f64 = -700.0;

/// The orders of `count` walks over so many parts. They are the same on every call.
pub(super) fn orders(parts: usize, count: usize) -> Vec<Vec<usize>> {
    let mut rng = Schedule::default().rng(Stream::Order);
    let mut order = Vec::from_iter(0..parts);
    let next_order = |index: usize| {
        if index.is_multiple_of(2) {
            order.shuffle(&mut rng);
        } else {
            order.reverse();
        }
        order.clone()
    };
    (0..count).map(next_order).collect()
}

/// The log-odds of a class against all others, given every class's log-probability.
pub(super) fn log_odds(logs: ArrayView1<f64>, class: usize) -> f64 {
    let own = logs[class];
    let others = if own < -std::f64::consts::LN_2 {
        (-own.exp()).ln_1p()
    } else {
        // Near 1, only the other classes have the digits.
        let others = logs.iter().enumerate().filter(|&(other, _)| other != class);
        log_sum_exp(others.map(|(_, &log)| log.max(LEAST_LOG)))
    };
    own.max(LEAST_LOG) - others.max(LEAST_LOG)
}

#[cfg(test)]
mod tests {
    use ndarray::array;

    use super::*;

    #[test]
    fn log_odds_keep_their_digits_near_certainty() {
        let logs = array![0.0, -100.0, -100.0];
        assert!((log_odds(logs.view(), 0) - (100.0 - 2f64.ln())).abs() < 1e-12);
        assert!((log_odds(logs.view(), 1) + 100.0).abs() < 1e-12);
        let logs = array![0.2f64.ln(), 0.8f64.ln(), f64::NEG_INFINITY];
        assert!((log_odds(logs.view(), 1) - 4f64.ln()).abs() < 1e-12);
        assert_eq!(log_odds(logs.view(), 2), LEAST_LOG);
    }
}
