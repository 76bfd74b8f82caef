//! Runs of neighbouring rows that resemble each other, as readings of a drifting sensor do.
//!
//! A row is compared with the next row of its class and with a distant one, so that sorting by
//! class shows nothing. A column that the file is sorted by is left out, with those that follow it.

use ip_prob::{Inputs, Labels};
use ndarray::Array2;

use crate::hashing::HashSet;
use crate::sample::{self, count_distinct, read_rows};
use crate::sets::Sets;
use crate::sketch::{Sketch, squared_distance};
use crate::votes::{Tally, Triples};

const PROBES: usize = 600;
const LEAST_PROBES: usize = 30;

/// The distant row is this part of its class away, or the second part in a sorted file, where rows
/// that are far apart differ because of the sorting.
const DISTANT_PART: usize = 8;
const DISTANT_PART_IF_SORTED: usize = 40;
const LEAST_DISTANT_LAG: usize = 8;

/// A column with fewer values makes runs whenever the file is arranged by it.
const LEAST_VALUES: usize = 10;

/// A sort key with at most this many values divides the file into sections.
const MOST_SECTIONS: usize = 100;

/// More categories than this, each in one stretch, may be persons and not sections.
const MOST_ARRANGING_CATEGORIES: usize = 10;

/// A block is this many times as long as the resemblance lasts, if that leaves enough blocks.
const BLOCK_RANGES: usize = 4;
const USUAL_BLOCKS: usize = 20;
const LEAST_BLOCKS: usize = 8;

/// The blocks of neighbouring rows, if there are runs. `rows` has one row of each group so far.
pub(crate) fn find(
    inputs: &dyn Inputs,
    labels: &Labels,
    rows: &[usize],
    sketches: &[Sketch],
) -> Option<Sets> {
    let classes = labels.select(rows);
    let mut probes = Probes::spread_over(inputs, rows, &classes);
    let mut triples = probes.triples(1);
    let arranges_the_file =
        |&column: &usize| is_sort_key(&triples, column) || probes.are_arranged_by(&triples, column);
    let sort_keys = Vec::from_iter((0..inputs.width()).filter(arranges_the_file));
    let mut followers = Vec::new();
    if !sort_keys.is_empty() {
        let follows =
            |&column: &usize| direction(&triples, &triples.unrelated, column).agreement() >= 0.9;
        followers.extend((0..inputs.width()).filter(follows));
        let has_sections =
            |&key: &usize| count_distinct(triples.anchors.column(key)) <= MOST_SECTIONS;
        let section_keys = Vec::from_iter(sort_keys.iter().copied().filter(has_sections));
        probes.stay_within_sections(&section_keys);
        triples = probes.triples(1);
    }
    if probes.places.len() < LEAST_PROBES {
        return None;
    }

    let may_drift = |&column: &usize| {
        !triples.is_categorical[column]
            && followers.binary_search(&column).is_err()
            && !follows_the_order(&triples, column, !sort_keys.is_empty())
            && count_distinct(triples.anchors.column(column)) >= LEAST_VALUES
    };
    let columns = persistent_columns(
        &triples,
        Vec::from_iter((0..inputs.width()).filter(may_drift)),
    )?;
    let range = probes.range(&columns, triples.tally(&columns).share());
    let blocks = Blocks {
        classes: &classes,
        class_rows: classes.class_rows(),
        rows,
        sketches,
    };
    Some(blocks.of_length(BLOCK_RANGES * range, labels.rows()))
}

/// Whether each row's value is above, or below, that of the given later rows.
fn direction(triples: &Triples, later: &Array2<f64>, column: usize) -> Tally {
    Tally::of(
        later
            .column(column)
            .iter()
            .zip(triples.anchors.column(column))
            .map(|(later, now)| later - now),
    )
}

fn is_sort_key(triples: &Triples, column: usize) -> bool {
    let long_steps = direction(triples, &triples.unrelated, column);
    let short_steps = direction(triples, &triples.related, column);
    long_steps.count() >= 10
        && long_steps.agreement() >= 0.97
        && (short_steps.count() < 10 || short_steps.agreement() >= 0.9)
}

/// Whether a column is sorted within sections, or rises and falls with the sort key.
fn follows_the_order(triples: &Triples, column: usize, is_sorted: bool) -> bool {
    direction(triples, &triples.related, column).agreement() >= 0.9
        || (is_sorted && direction(triples, &triples.unrelated, column).agreement() >= 0.8)
}

/// The columns in which neighbours resemble each other: some on their own, or else all together.
fn persistent_columns(triples: &Triples, columns: Vec<usize>) -> Option<Vec<usize>> {
    let persists = |&column: &usize| triples.tally(&[column]).reaches(0.75, 5.0);
    let on_their_own = Vec::from_iter(columns.iter().copied().filter(persists));
    if !on_their_own.is_empty() {
        return Some(on_their_own);
    }
    triples.tally(&columns).reaches(0.7, 4.0).then_some(columns)
}

/// Rows spread evenly over each class, to compare with later rows of that class.
struct Probes<'a> {
    inputs: &'a dyn Inputs,
    rows: &'a [usize],
    /// For each class, indices of `rows`.
    members: Vec<Vec<usize>>,
    /// Each probe's class, and its place among the members.
    places: Vec<(usize, usize)>,
    distant_part: usize,
    is_categorical: Vec<bool>,
}

impl<'a> Probes<'a> {
    fn spread_over(inputs: &'a dyn Inputs, rows: &'a [usize], classes: &Labels) -> Self {
        let mut probes = Self {
            inputs,
            rows,
            members: classes.rows_by_class(),
            places: Vec::new(),
            distant_part: DISTANT_PART,
            is_categorical: sample::categorical_columns(inputs),
        };
        // An odd stride does not keep step with rows that come in pairs.
        let stride = (rows.len() / sample::room_for(PROBES, inputs.width())) | 1;
        for class in 0..classes.classes() {
            let end = probes.members[class]
                .len()
                .saturating_sub(probes.distant_lag(class));
            probes
                .places
                .extend((0..end).step_by(stride).map(|place| (class, place)));
        }
        probes
    }

    fn distant_lag(&self, class: usize) -> usize {
        (self.members[class].len() / self.distant_part).max(LEAST_DISTANT_LAG)
    }

    /// The member so many places after each probe, as an index of `rows`.
    fn later(&self, lag: impl Fn(usize) -> usize) -> Vec<usize> {
        let member = |&(class, place): &(usize, usize)| {
            self.members[class][place + lag(class).min(self.distant_lag(class))]
        };
        self.places.iter().map(member).collect()
    }

    fn read_later(&self, lag: impl Fn(usize) -> usize) -> Array2<f64> {
        read_rows(
            self.inputs,
            &Vec::from_iter(self.later(lag).into_iter().map(|index| self.rows[index])),
        )
    }

    fn triples(&self, lag: usize) -> Triples {
        Triples {
            anchors: self.read_later(|_| 0),
            related: self.read_later(|_| lag),
            unrelated: self.read_later(|class| self.distant_lag(class)),
            is_categorical: self.is_categorical.clone(),
        }
    }

    /// Whether a column has a few categories, in any order, that each fill one stretch of a class.
    fn are_arranged_by(&self, triples: &Triples, column: usize) -> bool {
        let values = triples.anchors.column(column);
        if !self.is_categorical[column]
            || !(2..=MOST_ARRANGING_CATEGORIES).contains(&count_distinct(values))
        {
            return false;
        }
        let classes = self.places.iter().map(|&(class, _)| class);
        let mut stretches =
            Vec::from_iter(classes.zip(values.iter().map(|&value| sample::bits(value))));
        stretches.dedup();
        let class_count = stretches
            .chunk_by(|first, second| first.0 == second.0)
            .count();
        stretches.len() > class_count && HashSet::from_iter(&stretches).len() == stretches.len()
    }

    /// Brings the distant rows closer, and keeps the probes that agree with theirs in these columns.
    fn stay_within_sections(&mut self, keys: &[usize]) {
        self.distant_part = DISTANT_PART_IF_SORTED;
        let Triples {
            anchors, unrelated, ..
        } = self.triples(1);
        let mut agreements = anchors
            .outer_iter()
            .zip(unrelated.outer_iter())
            .map(|(anchor, distant)| keys.iter().all(|&key| anchor[key] == distant[key]));
        self.places
            .retain(|_| agreements.next().expect("one a probe"));
    }

    /// The number of rows over which two thirds of the resemblance fades.
    fn range(&self, columns: &[usize], first_share: f64) -> usize {
        let faded = 0.5 + (first_share - 0.5) / 3.0;
        let mut lag = 2;
        // Once the lag reaches the distant row, every vote is a tie, which ends the loop.
        while self.triples(lag).tally(columns).share() > faded {
            lag *= 2;
        }
        let starts = self.later(|_| 0);
        let mut gaps = Vec::from_iter(
            self.later(|_| lag)
                .into_iter()
                .zip(starts)
                .map(|(end, start)| end - start),
        );
        gaps.sort_unstable();
        gaps[gaps.len() / 2]
    }
}

/// Cuts the rows into blocks, where the label changes and the features jump if it can.
struct Blocks<'a> {
    classes: &'a Labels,
    class_rows: Vec<usize>,
    rows: &'a [usize],
    sketches: &'a [Sketch],
}

impl Blocks<'_> {
    fn of_length(&self, wanted: usize, all_rows: usize) -> Sets {
        let count = self.rows.len();
        // In a file sorted by class, each class still needs several blocks.
        let usual_class = self
            .class_rows
            .iter()
            .map(|rows| rows * rows)
            .sum::<usize>()
            / count;
        let length = wanted.min(count / USUAL_BLOCKS).min(usual_class / 6).max(4);
        let mut blocks = Sets::of_single_rows(all_rows);
        let mut start = 0;
        while start < count {
            let end = self.end_of_block(start, length);
            for &row in &self.rows[start..end] {
                blocks.join(row, self.rows[start]);
            }
            start = end;
        }
        blocks
    }

    fn end_of_block(&self, start: usize, length: usize) -> usize {
        let count = self.rows.len();
        let window = start + length / 2..start + 3 * length / 2;
        if window.end >= count {
            return count;
        }
        let classes = self.classes.indices();
        let changes_class = |&end: &usize| classes[end] != classes[end - 1];
        let jump = |end: usize| {
            squared_distance(
                &self.sketches[self.rows[end]],
                &self.sketches[self.rows[end - 1]],
            )
        };
        let by_jump = |first: &usize, second: &usize| jump(*first).total_cmp(&jump(*second));
        // A cut within a run of one label would leak that label, so the block grows to the run's end.
        let longest =
            (count / LEAST_BLOCKS).min(self.class_rows[classes[window.start] as usize] / 4);
        let at_a_change = window.clone().filter(changes_class).max_by(by_jump);
        at_a_change
            .or_else(|| (window.end..count.min(start + longest + 1)).find(changes_class))
            .or_else(|| window.max_by(by_jump))
            .expect("the window is not empty")
    }
}
