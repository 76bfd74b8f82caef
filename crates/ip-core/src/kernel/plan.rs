//! The order in which the kernel visits a memory.
//!
//! A row with a soft label becomes one entry for each class that it gives weight to.

use std::f64::consts::{LOG2_E, TAU};
use std::ops::Range;

use super::shape::MOST_EXPANDED_REACH;
use crate::limits::ROWS_AT_ONCE;
use crate::targets::Targets;

/// A tile's scores fill half of a first-level cache.
pub(super) const TILE_ENTRIES: usize = 256;

/// One row's vote for one class. A soft label makes several; a wide target votes for class 0.
#[derive(Debug, Clone, Copy)]
pub(super) struct Entry {
    pub row: u32,
    /// The vote's weight at the row's mean, or at the origin if expanded, in bits below the heaviest.
    pub height: f32,
}

/// Entries of one class, in whole groups of [`ROWS_AT_ONCE`]; the padding weighs nothing.
#[derive(Debug, Clone)]
pub(super) struct Tile {
    pub class: usize,
    pub entries: Range<usize>,
}

#[derive(Debug, Clone)]
pub(crate) struct Plan {
    pub(super) entries: Vec<Entry>,
    pub(super) tiles: Vec<Tile>,
    pub(super) classes: usize,
    /// The classes that have entries. Every pass skips the others, which are most of a thousand
    /// classes in a short window.
    pub(super) present: Vec<usize>,
    /// Whether scores use the expanded shapes.
    pub(super) expanded: bool,
    /// The log-peak that a height of 0 stands for.
    pub(super) heaviest: f64,
    /// The log-density that a score of 0 stands for.
    pub(super) log_base: f64,
}

impl Plan {
    /// The plan for rows with these targets, log-peaks and reaches, in tiles of `tile_entries`.
    pub fn new(
        targets: &Targets,
        log_peaks: &[f64],
        reaches: &[f64],
        dimensions: usize,
        tile_entries: usize,
    ) -> Self {
        let classes = match targets {
            Targets::Wide(_) => 1,
            labels => labels.width(),
        };
        let mut counts = vec![0usize; classes];
        for_each_vote(targets, |_, class, _| counts[class] += 1);

        let mut tiles = Vec::new();
        let mut next = Vec::with_capacity(classes);
        let mut total = 0;
        for (class, count) in counts.into_iter().enumerate() {
            let end = total + count.next_multiple_of(ROWS_AT_ONCE);
            let tile = |start: usize| Tile {
                class,
                entries: start..end.min(start + tile_entries),
            };
            tiles.extend((total..end).step_by(tile_entries).map(tile));
            next.push(total);
            total = end;
        }

        let heaviest = largest(log_peaks);

        let expanded = largest(reaches) <= MOST_EXPANDED_REACH;
        let padding = Entry {
            row: 0,
            height: f32::NEG_INFINITY,
        };
        let mut entries = vec![padding; total];
        for_each_vote(targets, |row, class, log_share| {
            let lost_at_origin = if expanded { reaches[row] } else { 0.0 };
            let height = (log_peaks[row] + log_share - heaviest) * LOG2_E - lost_at_origin;
            let place = next[class];
            next[class] = place + 1;
            entries[place] = Entry {
                row: row as u32,
                height: height as f32,
            };
        });
        let log_base = heaviest - 0.5 * dimensions as f64 * TAU.ln();
        let present = tiles
            .chunk_by(|a, b| a.class == b.class)
            .map(|tiles| tiles[0].class)
            .collect();
        Self {
            entries,
            tiles,
            classes,
            present,
            expanded,
            heaviest,
            log_base,
        }
    }
}

/// The largest of finite values, from eight running maxima that do not wait on each other.
fn largest(values: &[f64]) -> f64 {
    let larger = |a: f64, b: f64| if b > a { b } else { a };
    let (whole, rest) = values.as_chunks::<8>();
    let partial = whole.iter().fold([f64::MIN; 8], |most, chunk| {
        std::array::from_fn(|i| larger(most[i], chunk[i]))
    });
    partial.iter().chain(rest).copied().fold(f64::MIN, larger)
}

/// Calls `vote(row, class, log_share)` in row order.
#[inline(always)]
fn for_each_vote(targets: &Targets, mut vote: impl FnMut(usize, usize, f64)) {
    match targets {
        Targets::Hard(labels) => {
            labels
                .indices()
                .iter()
                .enumerate()
                .for_each(|(row, &class)| vote(row, class as usize, 0.0));
        }
        Targets::Soft(labels) => {
            for ((row, class), &share) in labels
                .view()
                .indexed_iter()
                .filter(|(_, share)| **share > 0.0)
            {
                vote(row, class, f64::from(share).ln());
            }
        }
        Targets::Wide(_) => (0..targets.rows()).for_each(|row| vote(row, 0, 0.0)),
    }
}
