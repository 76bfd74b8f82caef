//! What a fit does about each date's position in time.
//!
//! Among rows that are held out at random, that position shows the labels of the neighbours in time,
//! which no later row will have. So where the label changes with a date, later rows are held out.

use ip_data::{DatePartKind, Table, name_words};
use ip_prob::{Labels, Splitter};

use super::movement::Timeline;
use crate::findings::{TimeFinding, TimeHandling};
use crate::training_set::without_bands;

/// A date that is missing in more than one row in this many cannot order the rows.
const MISSING_ONE_IN: usize = 20;

/// In a shuffled file, dates that are spread over more years are those of births or the like.
const MOST_YEARS: f64 = 30.0;
const BIRTH_WORDS: [&str; 6] = [
    "birth",
    "birthdate",
    "birthday",
    "born",
    "dob",
    "dateofbirth",
];

/// Months that differ are seasons once they have all come about twice.
const LEAST_YEARS_OF_SEASONS: f64 = 1.9;

/// The share of rows that a file in order has on one side of the row a quarter of it further on.
const LEAST_ORDERED_SHARE: f64 = 0.95;
const DISTANT_PART: usize = 4;

/// Later rows can be held out if so many of this many folds can be made.
const LEAST_FOLDS: usize = 3;
const FOLDS: usize = 5;

/// The latest rows must have this much of the whole file's share of rows outside its commonest class.
const LEAST_VARIETY: f64 = 0.15;

/// A date that the label changes with.
pub(super) struct Clock {
    pub finding: TimeFinding,
    /// The place of its position among the table's columns.
    pub place: usize,
    times: Vec<f64>,
    orders_the_file: bool,
    median: f64,
}

#[derive(Default)]
pub(super) struct Examined {
    /// The places of the parts that are to be no features.
    pub left_out: Vec<usize>,
    pub clock: Option<Clock>,
}

pub(super) fn examine(table: &Table, labels: &Labels) -> Examined {
    let mut examined = Examined::default();
    let mut clocks = Vec::new();
    let parts = table.date_parts.iter();
    for (&place, part) in parts.filter(|(_, part)| part.kind == DatePartKind::Year) {
        let times = table.values.column(place).to_vec();
        let timeline = Timeline::of(table, labels, &times, &part.date);
        let orders_the_file = is_in_order(&times);
        if is_attribute(&part.date, &times) || (!orders_the_file && timeline.years() > MOST_YEARS) {
            continue;
        }
        let Some(handling) = handling(&timeline, labels, &times, orders_the_file) else {
            examined.left_out.push(place);
            continue;
        };
        let dropped = dropped_kinds(&timeline, handling);
        for (&place, other) in &table.date_parts {
            if other.date == part.date && dropped.contains(&other.kind) {
                examined.left_out.push(place);
            }
        }
        clocks.push(Clock {
            finding: TimeFinding {
                column: part.date.clone(),
                handling,
            },
            place,
            median: timeline.median(),
            times,
            orders_the_file,
        });
    }
    // Of several dates, the latest is nearest to when a row is predicted.
    let rank = |clock: &Clock| {
        (
            clock.finding.handling == TimeHandling::LaterRows,
            clock.orders_the_file,
        )
    };
    let by_rank = |a: &Clock, b: &Clock| rank(a).cmp(&rank(b)).then(a.median.total_cmp(&b.median));
    examined.clock = clocks.into_iter().max_by(by_rank);
    examined
}

/// None if the position in time teaches nothing.
fn handling(
    timeline: &Timeline,
    labels: &Labels,
    times: &[f64],
    orders_the_file: bool,
) -> Option<TimeHandling> {
    // A trend sorts the bands of amounts, and leaves the latest rows in one.
    let labels = &without_bands(labels.clone());
    if orders_the_file && is_sorted_by_class(labels) {
        return Some(TimeHandling::LeftOut);
    }
    if !timeline.label_moves() {
        return None;
    }
    let is_seasonal = timeline.is_seasonal();
    if is_seasonal && timeline.years() >= LEAST_YEARS_OF_SEASONS {
        return None;
    }
    let can_judge = can_judge_later_rows(times, labels);
    // A shuffled file may be a random part of its period, so its folds stay random if other columns
    // tell what the date does.
    let needs_later_rows = orders_the_file || !(is_seasonal || timeline.has_numeric_copy());
    Some(if can_judge && needs_later_rows {
        TimeHandling::LaterRows
    } else if orders_the_file {
        TimeHandling::LeftOut
    } else {
        TimeHandling::SamePeriod
    })
}

/// The parts to leave out of a date that the label changes with.
fn dropped_kinds(timeline: &Timeline, handling: TimeHandling) -> &'static [DatePartKind] {
    use DatePartKind::{Hour, Month, Weekday, Year};
    if handling == TimeHandling::LeftOut {
        &[Weekday, Month, Hour, Year]
    } else if timeline.is_seasonal() || timeline.has_numeric_copy() {
        &[Year]
    } else if timeline.years() < LEAST_YEARS_OF_SEASONS {
        // The month would only repeat the position, and contradict it in the next year.
        &[Month]
    } else {
        &[]
    }
}

/// Whether later rows can be held out, and the latest are not nearly all of one class.
fn can_judge_later_rows(times: &[f64], labels: &Labels) -> bool {
    let by_time = Splitter::default().with_times(times.to_vec());
    let folds = by_time.folds(labels, FOLDS, LEAST_FOLDS, 0);
    let minority = |labels: &Labels| {
        let commonest = labels.class_rows().into_iter().max().unwrap_or(0);
        1.0 - commonest as f64 / labels.rows() as f64
    };
    folds.len() == LEAST_FOLDS
        && minority(&labels.select(&folds[0].held_out)) >= LEAST_VARIETY * minority(labels)
}

/// Whether a date describes its row, as a date of birth or of cancellation does, and is not its time.
fn is_attribute(name: &str, times: &[f64]) -> bool {
    let missing = times.iter().filter(|time| time.is_nan()).count();
    let is_birth = name_words(name)
        .iter()
        .any(|word| BIRTH_WORDS.contains(&word.as_str()));
    is_birth || MISSING_ONE_IN * missing > times.len()
}

/// Whether times rise or fall through the file, at least roughly.
fn is_in_order(times: &[f64]) -> bool {
    let distant = &times[times.len().div_ceil(DISTANT_PART)..];
    let count =
        |is: fn(&f64, &f64) -> bool| times.iter().zip(distant).filter(|(a, b)| is(a, b)).count();
    let rises = count(f64::lt);
    let falls = count(f64::gt);
    rises.max(falls) as f64 > LEAST_ORDERED_SHARE * (rises + falls) as f64
}

/// Whether each class fills one stretch of the file.
fn is_sorted_by_class(labels: &Labels) -> bool {
    let stretches = labels.indices().chunk_by(|a, b| a == b).count();
    let classes = labels.class_rows().iter().filter(|&&rows| rows > 0).count();
    classes > 1 && stretches == classes
}

impl Clock {
    /// Whether holding out later rows already keeps the file's neighbours together.
    pub fn replaces_runs(&self) -> bool {
        self.orders_the_file && self.finding.handling == TimeHandling::LaterRows
    }

    /// Has the splitter hold out later rows, if that is called for and its groups leave any.
    pub fn apply(self, splitter: &mut Splitter, labels: &Labels) -> TimeFinding {
        let mut finding = self.finding;
        if finding.handling != TimeHandling::LaterRows {
            return finding;
        }
        let by_time = splitter.clone().with_times(self.times);
        if by_time
            .folds(&without_bands(labels.clone()), FOLDS, LEAST_FOLDS, 0)
            .len()
            == LEAST_FOLDS
        {
            *splitter = by_time;
        } else {
            finding.handling = TimeHandling::SamePeriod;
        }
        finding
    }
}
