//! From a number to its bin.

/// Bin 0 is for gaps, and the bins of numbers must fit the rest of a byte.
pub(crate) const MOST_EDGES: usize = 254;

/// The bins of one numeric feature. They are numbered from 1.
#[derive(Debug, Clone, PartialEq)]
pub struct Cuts {
    /// In rising order. A value on an edge belongs to the bin below it.
    pub edges: Vec<f32>,
    /// The bin of a missing value: 0 if training had any, and otherwise that of the median.
    pub missing: u8,
}

impl Cuts {
    /// Edges halfway between neighbouring values. If there are too many, they are spread evenly over
    /// the mean of two ranks: among all values, and among the distinct ones.
    pub(crate) fn of(mut values: Vec<f32>) -> Self {
        let rows = values.len();
        values.retain(|value| value.is_finite());
        values.sort_unstable_by(f32::total_cmp);
        let steps = (1..values.len()).filter(|&place| values[place - 1] < values[place]);
        let steps = Vec::from_iter(steps);

        let mut edges = Vec::new();
        let mut last_slot = 0;
        for (index, &place) in steps.iter().enumerate() {
            let among_all = place as f64 / values.len() as f64;
            let among_distinct = index as f64 / steps.len() as f64;
            let rank = f64::midpoint(among_all, among_distinct);
            let slot = (rank * (MOST_EDGES + 1) as f64) as usize;
            if steps.len() <= MOST_EDGES || slot > last_slot {
                let halfway = values[place - 1].midpoint(values[place]);
                edges.push(halfway.min(values[place].next_down()));
                last_slot = slot;
            }
        }

        let mut cuts = Self { edges, missing: 0 };
        if rows > 0 && values.len() == rows {
            cuts.missing = cuts.bin(values[rows / 2]);
        }
        cuts
    }

    /// The number of bins, with that of gaps.
    pub(crate) fn bins(&self) -> usize {
        self.edges.len() + 2
    }

    #[inline]
    pub(crate) fn bin(&self, value: f32) -> u8 {
        if value.is_nan() {
            return self.missing;
        }
        1 + self.edges.partition_point(|&edge| edge < value) as u8
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn few_values_get_a_bin_each() {
        let cuts = Cuts::of(vec![4.0, 1.0, 2.0, 2.0, 2.0]);
        assert_eq!(cuts.edges, [1.5, 3.0]);
        let bins = [-9.0, 1.0, 2.0, 4.0, f32::NAN].map(|value| cuts.bin(value));
        assert_eq!(bins, [1, 1, 2, 3, 2]);
        assert_eq!(Cuts::of(vec![1.0, f32::NAN]).bin(f32::NAN), 0);
    }

    #[test]
    fn many_values_fit_a_byte() {
        let cuts = Cuts::of((0..10_000).map(|value| value as f32).collect());
        assert_eq!(cuts.bin(f32::INFINITY), u8::MAX);
        assert_eq!(cuts.bin(5000.0), 128);
    }
}
