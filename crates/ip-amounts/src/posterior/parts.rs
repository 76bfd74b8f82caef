//! What a posterior is made of.

use serde::{Deserialize, Serialize};

/// What the learners say of a row.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Estimate {
    /// The mean of its amount.
    pub mean: f64,
    /// About how far its amount is from that. It is above 0.
    pub spread: f64,
}

impl Estimate {
    pub(super) fn axes(self) -> [f64; 2] {
        [self.mean, self.spread]
    }
}

/// A training row that votes.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Remembered {
    /// Its number.
    pub row: u32,
    /// By learners that had not seen it.
    pub estimate: Estimate,
    /// Its true amount.
    pub amount: f64,
    /// How much it counts.
    pub weight: f32,
}

impl Remembered {
    pub(super) fn is_sound(&self) -> bool {
        let Estimate { mean, spread } = self.estimate;
        let numbers = [mean, spread, self.amount, self.weight.into()];
        numbers.iter().all(|it| it.is_finite()) && spread > 0.0 && self.weight > 0.0
    }
}

/// How a remembered amount moves toward the row that it votes on.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Movement {
    /// Not at all, which keeps peaks in their places.
    None,
    /// By the difference of their means.
    Shift,
    /// By that, and in the ratio of their spreads.
    ShiftAndScale,
    /// In the ratio of their means, where both are above 0. That keeps a skewed amount's short side.
    Ratio,
}

impl Movement {
    #[inline]
    pub(super) fn apply(self, row: &Remembered, to: Estimate) -> f64 {
        let error = row.amount - row.estimate.mean;
        match self {
            Self::None => row.amount,
            Self::Ratio if row.estimate.mean > 0.0 && to.mean > 0.0 => {
                to.mean * (row.amount / row.estimate.mean)
            }
            Self::Shift | Self::Ratio => to.mean + error,
            Self::ShiftAndScale => to.mean + to.spread * (error / row.estimate.spread),
        }
    }
}

/// Which remembered rows vote on a row, and for what.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Kernel {
    /// Its deviations along the means and along the spreads, as shares of the rows.
    pub widths: [f64; 2],
    /// How their amounts move.
    pub movement: Movement,
}

/// All of a posterior but its rows.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Shape {
    /// Chosen by leaving each remembered row out.
    pub kernel: Kernel,
    /// Whether no amount was below 0, so that no prediction is.
    pub is_never_negative: bool,
    /// Whether no amount was above 0.
    pub is_never_positive: bool,
    /// Whether every amount was a whole number, so that every quantile is.
    pub is_whole: bool,
    /// The extreme amounts that many rows share, such as 0 or a cap. They never move.
    pub atoms: Vec<f64>,
    /// As in [`Posterior::narrow`](crate::Posterior::narrow).
    pub narrowing: f64,
    /// Evenly spaced quantiles of the [tail](crate::Distribution::tail) that the remembered rows' own
    /// amounts had. They calibrate intervals.
    pub tails: Vec<f32>,
}

impl Shape {
    /// An amount, or 0 if it has a sign that no training amount had.
    #[inline]
    pub fn bounded(&self, amount: f64) -> f64 {
        let is_out =
            (self.is_never_negative && amount < 0.0) || (self.is_never_positive && amount > 0.0);
        if is_out { 0.0 } else { amount }
    }

    pub(super) fn is_sound(&self) -> bool {
        let is_width = |width: &f64| (1e-4..=1e4).contains(width);
        self.kernel.widths.iter().all(is_width) && self.narrowing.is_finite()
    }
}
