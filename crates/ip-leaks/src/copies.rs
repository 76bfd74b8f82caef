//! Telling copies from rows that repeat by nature.
//!
//! Three switches have eight combinations, so new rows repeat old ones, and a held-out row should
//! have its equals in training too. Four measurements never agree by chance, so equal rows of those
//! are copies. The test is how likely a row is if each column takes its value independently.

use ip_prob::{Inputs, Labels};

use crate::hashing::HashMap;
use crate::sample::{self, Sample};
use crate::sets::{LARGEST_PART, LEAST_GROUPS, Sets};

/// A table repeats by nature if independent columns would make one of its rows this often.
const NATURAL_COVERAGE: f64 = 0.5;

/// Among a few distinct rows, columns depend on each other by chance, and cover less.
const SMALL_TABLE_COVERAGE: f64 = 0.25;

/// Columns that depend on each other cover less. This is enough if the rows also repeat often, or
/// if equal rows often differ in their labels, as copies would not.
const WEAK_COVERAGE: f64 = 0.01;
const FREQUENT_REPEATS: usize = 8;
const MIXED_SHARE: f64 = 0.1;

/// In any table, a row repeats by nature if independent columns would make it this many times.
const NATURAL_COUNT: f64 = 2.0;

/// With fewer distinct rows, a measurement cannot be told from a switch, and counts can share a
/// factor by chance.
const LEAST_DISTINCT_ROWS: usize = 20;

/// The rows that are copies of each other. `equal_rows` joins all rows with equal features, and
/// `sample` is of the distinct rows.
pub(crate) fn find(
    inputs: &dyn Inputs,
    labels: &Labels,
    equal_rows: &Sets,
    sample: &Sample,
) -> Sets {
    let leaders = equal_rows.leaders();
    let sizes = equal_rows.sizes();
    let distinct_rows = sizes.iter().filter(|&&size| size > 0).count();
    let frequencies = Frequencies::of(sample);
    let repeats_often = labels.rows() >= FREQUENT_REPEATS * distinct_rows;
    let table_is_natural = if !repeats_often && frequencies.has_measurement(sample) {
        false
    } else {
        let coverage = distinct_rows as f64 * frequencies.mean_probability(sample);
        let has_other_signs = repeats_often || mixed_share(labels, &leaders, &sizes) >= MIXED_SHARE;
        let least_coverage = if has_other_signs {
            WEAK_COVERAGE
        } else if distinct_rows < LEAST_DISTINCT_ROWS {
            SMALL_TABLE_COVERAGE
        } else {
            NATURAL_COVERAGE
        };
        // So few kinds of row could not be held out anyway.
        coverage >= least_coverage || distinct_rows < LEAST_GROUPS
    };

    let mut values = vec![0.0; inputs.width()];
    let mut repeats_by_nature = |leader: usize| {
        if table_is_natural || sizes[leader] * LARGEST_PART > labels.rows() {
            return true;
        }
        inputs.read_row_f64(leader, &mut values);
        frequencies.is_as_likely_as(&values, NATURAL_COUNT / distinct_rows as f64)
    };
    let is_natural =
        Vec::from_iter((0..labels.rows()).map(|row| sizes[row] > 1 && repeats_by_nature(row)));

    let mut copies = Sets::of_single_rows(labels.rows());
    for (row, &leader) in leaders.iter().enumerate() {
        if !is_natural[leader as usize] {
            copies.join(row, leader as usize);
        }
    }
    if common_factor(sizes.iter().copied()) > 1 {
        join_whole_table_repeats(&mut copies, labels, &leaders, &is_natural);
    }
    copies
}

/// A table that repeats by nature may also have been repeated as a whole. Then every count of equal
/// rows is a multiple of some factor, and that many rows at a time are copies.
fn join_whole_table_repeats(
    copies: &mut Sets,
    labels: &Labels,
    leaders: &[u32],
    is_natural: &[bool],
) {
    let mut equal_rows: HashMap<(u32, u32), Vec<usize>> = HashMap::default();
    for (row, (&leader, &class)) in leaders.iter().zip(labels.indices()).enumerate() {
        equal_rows.entry((leader, class)).or_default().push(row);
    }
    let factor = common_factor(equal_rows.values().map(Vec::len));
    // A designed experiment has every combination equally often, and holds no copies.
    let counts_differ = equal_rows.values().any(|rows| rows.len() > factor);
    if !counts_differ || equal_rows.len() < LEAST_DISTINCT_ROWS {
        return;
    }
    for (_, rows) in equal_rows
        .iter()
        .filter(|((leader, _), _)| is_natural[*leader as usize])
    {
        for chunk in rows.chunks(factor) {
            for &row in chunk {
                copies.join(row, chunk[0]);
            }
        }
    }
}

/// The greatest common divisor.
fn common_factor(counts: impl Iterator<Item = usize>) -> usize {
    counts.fold(0, |mut factor, mut count| {
        while count > 0 {
            (factor, count) = (count, factor % count);
        }
        factor
    })
}

/// The share of the repeated rows whose label differs from that of their first equal.
fn mixed_share(labels: &Labels, leaders: &[u32], sizes: &[usize]) -> f64 {
    let classes = labels.indices();
    let differing = leaders
        .iter()
        .zip(classes)
        .filter(|&(&leader, &class)| classes[leader as usize] != class);
    let repeats = sizes
        .iter()
        .map(|size| size.saturating_sub(1))
        .sum::<usize>();
    differing.count() as f64 / repeats as f64
}

/// For each column, the share of the distinct rows that have each value.
struct Frequencies(Vec<HashMap<u64, f64>>);

impl Frequencies {
    fn of(sample: &Sample) -> Self {
        let share = 1.0 / sample.rows.len() as f64;
        let mut columns = vec![HashMap::default(); sample.values.ncols()];
        for (shares, values) in columns.iter_mut().zip(sample.values.columns()) {
            for &value in values {
                *shares.entry(sample::bits(value)).or_default() += share;
            }
        }
        Self(columns)
    }

    /// Whether some column of numbers has a value of its own for nearly every distinct row.
    fn has_measurement(&self, sample: &Sample) -> bool {
        let rows = sample.rows.len();
        let mut columns = self.0.iter().zip(&sample.is_categorical);
        rows >= LEAST_DISTINCT_ROWS
            && columns
                .any(|(shares, is_categorical)| !is_categorical && 10 * shares.len() >= 9 * rows)
    }

    fn shares<'a>(&'a self, row: impl IntoIterator<Item = &'a f64>) -> impl Iterator<Item = f64> {
        let columns = self.0.iter().zip(row);
        columns.map(|(shares, &value)| shares.get(&sample::bits(value)).copied().unwrap_or(0.0))
    }

    fn mean_probability(&self, sample: &Sample) -> f64 {
        let probabilities = sample
            .values
            .outer_iter()
            .map(|row| self.shares(row).product::<f64>());
        probabilities.sum::<f64>() / sample.rows.len() as f64
    }

    fn is_as_likely_as(&self, row: &[f64], least: f64) -> bool {
        let mut probability = 1.0;
        self.shares(row).all(|share| {
            probability *= share;
            probability >= least
        })
    }
}
