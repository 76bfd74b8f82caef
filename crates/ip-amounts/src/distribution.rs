//! The distribution of one row's amount.

/// Beyond the quantile of this tail, [`Distribution::p_value`] takes the tail to be exponential.
const OUTER_TAIL: f64 = 0.05;

/// The rate of that tail is read between this quantile and the outer one.
const INNER_TAIL: f64 = 0.25;

/// Finitely many amounts, each with a probability.
#[derive(Debug, Clone, PartialEq)]
pub struct Distribution {
    /// Each amount in rising order, with the probability of it and of all before it.
    steps: Vec<(f64, f64)>,
}

impl Distribution {
    /// Amounts with weights in any unit.
    ///
    /// # Panics
    /// If there are none.
    pub fn of(mut weighted: Vec<(f64, f64)>) -> Self {
        assert!(!weighted.is_empty(), "a distribution needs an amount");
        // A posterior's amounts come nearly in order, which this sort is quick on.
        weighted.sort_by(|first, second| first.0.total_cmp(&second.0));
        let mut total = 0.0;
        for (_, weight) in &mut weighted {
            total += *weight;
            *weight = total;
        }
        for (_, weight) in &mut weighted {
            *weight /= total;
        }
        Self { steps: weighted }
    }

    fn amount_at(&self, place: usize) -> f64 {
        self.steps[place.min(self.steps.len() - 1)].0
    }

    fn probability_before(&self, place: usize) -> f64 {
        place.checked_sub(1).map_or(0.0, |last| self.steps[last].1)
    }

    /// The least amount that has this probability at or below it.
    pub fn quantile(&self, level: f64) -> f64 {
        self.amount_at(self.steps.partition_point(|&(_, below)| below < level))
    }

    /// The probability of this amount or less.
    pub fn at_most(&self, amount: f64) -> f64 {
        self.probability_before(self.steps.partition_point(|&(own, _)| own <= amount))
    }

    /// The probability of this amount or more.
    pub fn at_least(&self, amount: f64) -> f64 {
        1.0 - self.probability_before(self.steps.partition_point(|&(own, _)| own < amount))
    }

    /// The probability of the smaller tail that ends at this amount.
    pub fn tail(&self, amount: f64) -> f64 {
        self.at_most(amount).min(self.at_least(amount))
    }

    /// The range of the amounts whose [tail](Self::tail) is at least this.
    pub fn within_tails(&self, tail: f64) -> [f64; 2] {
        let high = self
            .steps
            .partition_point(|&(_, below)| below <= 1.0 - tail);
        [self.quantile(tail), self.amount_at(high)]
    }

    /// The chance of an amount that is at least as far out as this one, on either side. Past the
    /// outer 5%, it falls off exponentially, so that it also ranks amounts that were never seen.
    pub fn p_value(&self, amount: f64) -> f64 {
        let [low, high] = self.within_tails(OUTER_TAIL);
        let excess = (low - amount).max(amount - high);
        if excess <= 0.0 {
            return (2.0 * self.tail(amount)).min(1.0);
        }
        let [inner_low, inner_high] = self.within_tails(INNER_TAIL);
        let stretch = if amount < low {
            inner_low - low
        } else {
            high - inner_high
        };
        // Where most amounts are equal, only the whole range has a width.
        let range = self.amount_at(usize::MAX) - self.amount_at(0);
        let width = [stretch, high - low, range]
            .into_iter()
            .find(|it| *it > 0.0);
        let falls = excess / width.unwrap_or(f64::MIN_POSITIVE);
        2.0 * OUTER_TAIL * (OUTER_TAIL / INNER_TAIL).powf(falls)
    }

    /// The continuous ranked probability score for a true amount: the integral of the squared
    /// difference between its distribution function and that amount's.
    pub fn crps(&self, truth: f64) -> f64 {
        let mut total = 0.0;
        let mut before = 0.0;
        for &(amount, through) in &self.steps {
            let middle = f64::midpoint(before, through);
            let side = f64::from(amount > truth) - middle;
            total += 2.0 * (through - before) * (amount - truth) * side;
            before = through;
        }
        total
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn crps_is_the_mean_error_less_half_the_mean_difference() {
        let weighted = vec![(4.0, 0.5), (1.0, 0.2), (2.0, 0.3)];
        let distribution = Distribution::of(weighted.clone());
        for truth in [-1.0, 2.0, 3.0, 9.0] {
            let distance = |from: f64| -> f64 {
                let each = weighted.iter();
                each.map(|(it, share)| share * (it - from).abs()).sum()
            };
            let each = weighted.iter();
            let spread: f64 = each.map(|&(it, share)| share * distance(it)).sum();
            let expected = distance(truth) - spread / 2.0;
            assert!((distribution.crps(truth) - expected).abs() < 1e-12);
        }
    }

    #[test]
    fn a_range_holds_exactly_the_amounts_with_so_large_a_tail() {
        let distribution = Distribution::of(vec![(0.0, 5.0), (1.0, 2.0), (7.0, 1.0)]);
        assert_eq!(distribution.tail(1.0), 0.375);
        assert_eq!(distribution.within_tails(0.125), [0.0, 7.0]);
        assert_eq!(distribution.within_tails(0.126), [0.0, 1.0]);
        assert_eq!(distribution.quantile(0.5), 0.0);
        assert!(distribution.p_value(100.0) < distribution.p_value(50.0));
    }
}
