//! The order in which the kernel visits a memory.
//!
//! A row with a soft label becomes one entry for each class that it gives weight to.

use std::f64::consts::LOG2_E;
use std::ops::Range;

use super::shape::{MOST_EXPANDED_REACH, Shape};
use super::tails::{Extent, Tails};
use crate::coupling::{Coupling, log_normaliser};
use crate::limits::ROWS_AT_ONCE;
use crate::targets::Targets;

/// A tile's scores fill half of a first-level cache.
pub(super) const TILE_ENTRIES: usize = 256;

/// One row's vote for one class. A soft label makes several; a wide target votes for class 0.
#[derive(Debug, Clone, Copy)]
pub(super) struct Entry {
    pub row: u32,
    /// The vote's weight at the row's mean, or at the origin if expanded, in bits below the heaviest.
    /// With [`Tails`], which then hold the weights, every vote starts from 0 at its mean.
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
    /// Set if the kernel is coupled.
    pub(super) tails: Option<Tails>,
}

/// What a plan is made from.
#[derive(Clone, Copy)]
pub(super) struct Rows<'a> {
    pub targets: &'a Targets,
    pub log_peaks: &'a [f64],
    pub reaches: &'a [f64],
    pub shapes: &'a [Shape],
    pub dimensions: usize,
    pub kappa: f64,
}

impl Rows<'_> {
    fn extent(&self) -> Extent {
        // Positive numbers are in the order of their bits, whose maximum vectorises.
        let bits = self.shapes.iter().map(|shape| shape.curvature.to_bits());
        Extent {
            reach: largest(self.reaches),
            curvature: f32::from_bits(bits.fold(0, u32::max)).into(),
        }
    }
}

impl Plan {
    /// The plan for these rows, in tiles of `tile_entries`.
    pub(super) fn new(rows: Rows, tile_entries: usize) -> Self {
        let Rows {
            targets,
            log_peaks,
            reaches,
            ..
        } = rows;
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
        let coupling = Coupling::of(rows.kappa);
        let mut tail_heights = vec![padding.height; coupling.map_or(0, |_| total)];
        for_each_vote(targets, |row, class, log_share| {
            let lost_at_origin = if expanded { reaches[row] } else { 0.0 };
            let mut height = (log_peaks[row] + log_share - heaviest) * LOG2_E;
            let place = next[class];
            next[class] = place + 1;
            if let Some(tail_height) = tail_heights.get_mut(place) {
                *tail_height = height as f32;
                height = 0.0;
            }
            entries[place] = Entry {
                row: row as u32,
                height: (height - lost_at_origin) as f32,
            };
        });
        let log_base = heaviest - log_normaliser(rows.kappa, rows.dimensions);
        let tails = coupling.map(|coupling| Tails::new(coupling, tail_heights, rows.extent()));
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
            tails,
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
