//! The sign test of whether related rows resemble each other more than unrelated rows do. It needs
//! no scale, so no column's unit or wild cell can sway it.

use ndarray::Array2;

/// How often one side won, and how often the other did. Ties do not count.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Tally {
    pub wins: usize,
    pub losses: usize,
}

impl Tally {
    /// Counts the signs of the votes.
    pub fn of(votes: impl Iterator<Item = f64>) -> Self {
        let mut tally = Self::default();
        for vote in votes {
            tally.wins += usize::from(vote > 0.0);
            tally.losses += usize::from(vote < 0.0);
        }
        tally
    }

    pub fn count(self) -> usize {
        self.wins + self.losses
    }

    pub fn share(self) -> f64 {
        if self.count() == 0 {
            0.5
        } else {
            self.wins as f64 / self.count() as f64
        }
    }

    /// The share of whichever side won more often.
    pub fn agreement(self) -> f64 {
        self.share().max(1.0 - self.share())
    }

    /// Whether the wins are at least `share` of the votes, and `deviations` above chance.
    pub fn reaches(self, share: f64, deviations: f64) -> bool {
        let lead = self.wins as f64 - self.losses as f64;
        self.share() >= share && lead >= deviations * (self.count() as f64).sqrt()
    }
}

/// Rows, each beside one row that may be related to it and one that is not.
pub(crate) struct Triples {
    pub anchors: Array2<f64>,
    pub related: Array2<f64>,
    pub unrelated: Array2<f64>,
    pub is_categorical: Vec<bool>,
}

impl Triples {
    /// 1 if the related row is the closer in this column, -1 if the other is, and else 0.
    fn vote(&self, triple: usize, column: usize) -> f64 {
        let anchor = self.anchors[[triple, column]];
        let distance = |other: f64| match self.is_categorical[column] {
            true => f64::from(anchor != other),
            false => (anchor - other).abs(),
        };
        let gain =
            distance(self.unrelated[[triple, column]]) - distance(self.related[[triple, column]]);
        f64::from(gain > 0.0) - f64::from(gain < 0.0)
    }

    /// Each triple goes to the row that is the closer in more of these columns.
    pub fn tally(&self, columns: &[usize]) -> Tally {
        let majority = |triple| {
            columns
                .iter()
                .map(|&column| self.vote(triple, column))
                .sum()
        };
        Tally::of((0..self.anchors.nrows()).map(majority))
    }
}
