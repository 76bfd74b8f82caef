//! Finding the size of kappa that scores best.
//!
//! Rescaling a column changes scores by rounding. So that it cannot change the choice, a candidate
//! must win by a margin, and the size is interpolated and rounded rather than bisected.

/// The largest size of kappa that is tried, where the rule itself sets no limit.
pub(crate) const LARGEST_SIZE: f64 = 20.0;

/// The logarithm of the smallest size on the grid, which is about 1e-4.
const SMALLEST_LOG_SIZE: f64 = -9.5;

/// For each parabola in turn, the gap between its three points in the logarithm of the size.
const PARABOLA_STEPS: [f64; 2] = [0.5, 0.15];

/// Scores that are closer than this are a tie.
const MARGIN: f64 = 1e-8;

/// A choice and its score.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Candidate<T> {
    pub choice: T,
    pub score: f64,
}

impl<T> Candidate<T> {
    pub fn beats(&self, other: &Self) -> bool {
        self.score > other.score + MARGIN
    }

    /// The better of the two, or `self` in a tie.
    pub fn or_better(self, other: Self) -> Self {
        if other.beats(&self) { other } else { self }
    }
}

/// The best size up to `largest`, to three digits: a grid in its logarithm, then two parabolas.
pub(crate) fn maximise(score: impl Fn(f64) -> f64, largest: f64) -> f64 {
    let top = largest.ln();
    let at = |log_size: f64| Candidate {
        choice: log_size,
        score: score(log_size.exp()),
    };
    let grid = (0..)
        .map(|step| top - f64::from(step))
        .take_while(|&log_size| log_size > SMALLEST_LOG_SIZE);
    let mut best = grid
        .map(at)
        .reduce(Candidate::or_better)
        .expect("a grid of several points");
    for step in PARABOLA_STEPS {
        let middle = if best.choice + step > top {
            at(top - step)
        } else {
            best
        };
        let below = at(middle.choice - step);
        let above = at(middle.choice + step);
        let bend = 2.0 * middle.score - below.score - above.score;
        let shift = if bend > MARGIN {
            (0.5 * (above.score - below.score) / bend).clamp(-1.0, 1.0)
        } else {
            0.0
        };
        let vertex = at(middle.choice + shift * step);
        for candidate in [middle, below, above, vertex] {
            best = best.or_better(candidate);
        }
    }
    let rounded = format!("{:.2e}", best.choice.exp());
    rounded.parse().expect("a number")
}
