//! Near copies, such as rows that were copied with a little noise, or rounded again.
//!
//! Among independent rows, the number of neighbours grows steadily with the radius. Near copies
//! make a plateau: a row has some neighbours very close by, and then none for a while. A few probes
//! look for that plateau, and only if there is one are all the rows searched.

use ip_prob::Labels;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use rayon::prelude::*;

use crate::sample::generator;
use crate::sets::Sets;
use crate::sketch::{Block, Sketch, TASK_ROWS, squared_distance};

/// The probes number between these, as many as make this many comparisons.
const LEAST_PROBES: usize = 64;
const MOST_PROBES: usize = 400;
const COMPARISONS: usize = 30_000_000;

/// Each radius is the last one over the square root of 2.
const RADII: usize = 48;

/// A tight cluster with more rows than this is a kind of row, which new rows will belong to.
const MOST_COPIES: u32 = 64;

/// So it is if there are fewer clusters than this.
const LEAST_CLUSTERS: usize = 20;

/// The search for pairs cuts the rows into leaves of this size, in this many different ways.
const LEAF_ROWS: usize = 256;
const TREES: usize = 4;

/// Once a way of cutting finds under one new link in this many rows, the next would find next to none.
const ROWS_A_LAST_JOIN: usize = 20;

/// A few links are enough to tie a row to its cluster.
const LINKS_A_ROW: usize = 3;

/// How many rows lie within each radius of a probe, from the largest radius down.
type Neighbours = [u32; RADII];

/// The near copies among `rows`, which are distinct. `shuffled` are rows with independent columns.
pub(crate) fn find(
    labels: &Labels,
    rows: &[usize],
    sketches: &[Sketch],
    shuffled: &[Sketch],
) -> Option<Sets> {
    let mut members = vec![Vec::new(); labels.classes()];
    for &row in rows {
        members[labels.indices()[row] as usize].push(row);
    }
    let probe_count = (COMPARISONS / rows.len()).clamp(LEAST_PROBES, MOST_PROBES);
    let probes = Vec::from_iter(rows.sample(&mut generator(), probe_count).copied());
    let largest = usual_squared_distance(&probes, sketches)?;
    let mut neighbours = Vec::new();
    for (classmates, own_probes) in members.iter().zip(labels.select(&probes).rows_by_class()) {
        let points = Vec::from_iter(own_probes.iter().map(|&place| sketches[probes[place]]));
        // Each probe finds itself.
        let without_itself = |within: Neighbours| within.map(|count| count.saturating_sub(1));
        neighbours
            .extend(count_neighbours(&points, sketches, classmates, largest).map(without_itself));
    }
    let plateau = Plateau::best(&neighbours)?;

    // Switches read with a little noise also make clusters, and so do their shuffled columns.
    let shuffled = &shuffled[..shuffled.len().min(probes.len())];
    let of_shuffled = count_neighbours(shuffled, sketches, rows, largest);
    let by_chance = of_shuffled
        .filter(|within| within[plateau.radius] > 0)
        .count();
    if 2 * by_chance * probes.len() >= plateau.isolated * shuffled.len() {
        return None;
    }

    let mut linker = Linker {
        sketches,
        squared_radius: largest / 2f32.powi(plateau.radius as i32),
        most_rows: 2 * (plateau.most_neighbours as usize + 1),
        sets: Sets::of_single_rows(labels.rows()),
        sizes: vec![1; labels.rows()],
    };
    for classmates in &mut members {
        linker.link(classmates);
    }
    let clusters = rows
        .iter()
        .filter(|&&row| linker.sets.leader(row) == row)
        .count();
    (clusters >= LEAST_CLUSTERS).then_some(linker.sets)
}

/// The median over pairs of unrelated rows.
fn usual_squared_distance(probes: &[usize], sketches: &[Sketch]) -> Option<f32> {
    let mut distances = Vec::from_iter(
        probes
            .windows(2)
            .map(|pair| squared_distance(&sketches[pair[0]], &sketches[pair[1]])),
    );
    distances.sort_by(f32::total_cmp);
    distances
        .get(distances.len() / 2)
        .copied()
        .filter(|distance| distance.is_normal())
}

/// The neighbours of each point among `rows`. `largest` is the square of the largest radius.
fn count_neighbours(
    points: &[Sketch],
    sketches: &[Sketch],
    rows: &[usize],
    largest: f32,
) -> impl Iterator<Item = Neighbours> {
    let inverse = 1.0 / largest;
    let no_counts = || vec![[0; RADII]; points.len()];
    let count_task = |mut counts: Vec<[u32; RADII]>, rows: &[usize]| {
        let mut block = Block::of(sketches, rows);
        for (point, counts) in points.iter().zip(&mut counts) {
            for distance in block.squared_distances(point, rows.len()) {
                // The exponent of a number says how often 1 must be halved to reach it.
                let exponent = (distance * inverse).to_bits() >> 23;
                let halvings = 127usize.saturating_sub(exponent as usize);
                counts[halvings.min(RADII - 1)] += 1;
            }
        }
        counts
    };
    let add = |mut total: Vec<[u32; RADII]>, part: Vec<[u32; RADII]>| {
        for (total, part) in total.as_flattened_mut().iter_mut().zip(part.as_flattened()) {
            *total += part;
        }
        total
    };
    let rows = if points.is_empty() { &[] } else { rows };
    let counts = rows
        .par_chunks(TASK_ROWS)
        .fold(no_counts, count_task)
        .reduce(no_counts, add);
    counts.into_iter().map(|counts| {
        // A row that needed more than `radius` halvings lies within that radius.
        let mut within = [0; RADII];
        for radius in (0..RADII - 1).rev() {
            within[radius] = within[radius + 1] + counts[radius + 1];
        }
        within
    })
}

/// A radius within which many probes have neighbours, and just beyond which few have more.
struct Plateau {
    radius: usize,
    /// The probes that have a few neighbours within it, and none just beyond.
    isolated: usize,
    /// The probes that have more neighbours just beyond it.
    growing: usize,
    most_neighbours: u32,
}

impl Plateau {
    fn at(neighbours: &[Neighbours], radius: usize, width: usize) -> Self {
        let mut plateau = Self {
            radius,
            isolated: 0,
            growing: 0,
            most_neighbours: 0,
        };
        for within in neighbours {
            if within[radius - width] > within[radius] {
                plateau.growing += 1;
            } else if (1..MOST_COPIES).contains(&within[radius]) {
                plateau.isolated += 1;
                plateau.most_neighbours = plateau.most_neighbours.max(within[radius]);
            }
        }
        plateau
    }

    /// Independent rows never have more isolated probes than growing ones over a doubling of the
    /// radius. Over a single step they may, but never half of all the probes.
    fn best(neighbours: &[Neighbours]) -> Option<Self> {
        let probes = neighbours.len();
        let wide = (2..RADII).map(|radius| Self::at(neighbours, radius, 2));
        let wide = wide
            .filter(|plateau| plateau.isolated >= (3 * plateau.growing).max(probes / 25).max(6));
        let narrow = (1..RADII).map(|radius| Self::at(neighbours, radius, 1));
        let narrow = narrow.filter(|plateau| 2 * plateau.isolated >= probes.max(20));
        wide.chain(narrow).max_by_key(|plateau| plateau.isolated)
    }
}

/// Joins rows that are within the radius of each other.
struct Linker<'a> {
    sketches: &'a [Sketch],
    squared_radius: f32,
    /// Without a limit, sets would chain through the crowded parts of the data.
    most_rows: usize,
    sets: Sets,
    /// The size of the set that each row leads.
    sizes: Vec<usize>,
}

impl Linker<'_> {
    fn link(&mut self, rows: &mut [usize]) {
        let mut rng = generator();
        let trees = if rows.len() <= 2 * LEAF_ROWS {
            1
        } else {
            TREES
        };
        let leaf_rows = if trees == 1 { rows.len() } else { LEAF_ROWS };
        for _ in 0..trees {
            let mut joins = 0;
            for (row, other) in self.close_pairs(rows, leaf_rows, rng.random()) {
                joins += usize::from(self.join(row, other));
            }
            if joins * ROWS_A_LAST_JOIN < rows.len() {
                break;
            }
        }
    }

    /// Returns whether two sets became one.
    fn join(&mut self, row: usize, other: usize) -> bool {
        let leader = self.sets.leader(row);
        let other_leader = self.sets.leader(other);
        let size = self.sizes[leader] + self.sizes[other_leader];
        let is_joined = leader != other_leader && size <= self.most_rows;
        if is_joined {
            self.sets.join(leader, other_leader);
            self.sizes[leader.min(other_leader)] = size;
        }
        is_joined
    }

    /// Halves the rows along random directions, and compares every two in each leaf.
    fn close_pairs(&self, rows: &mut [usize], leaf_rows: usize, seed: u64) -> Vec<(usize, usize)> {
        if rows.len() <= leaf_rows {
            return self.close_pairs_in_leaf(rows);
        }
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
        let direction: Sketch = std::array::from_fn(|_| rng.random_range(-1.0..1.0));
        let position = |row: usize| {
            self.sketches[row]
                .iter()
                .zip(&direction)
                .map(|(x, along)| x * along)
                .sum::<f32>()
        };
        let mut placed = Vec::from_iter(rows.iter().map(|&row| (position(row), row)));
        placed.select_nth_unstable_by(rows.len() / 2, |first, second| first.0.total_cmp(&second.0));
        for (row, (_, placed)) in rows.iter_mut().zip(placed) {
            *row = placed;
        }
        let (low, high) = rows.split_at_mut(rows.len() / 2);
        let seeds: [u64; 2] = rng.random();
        let (mut pairs, more) = rayon::join(
            || self.close_pairs(low, leaf_rows, seeds[0]),
            || self.close_pairs(high, leaf_rows, seeds[1]),
        );
        pairs.extend(more);
        pairs
    }

    fn close_pairs_in_leaf(&self, rows: &[usize]) -> Vec<(usize, usize)> {
        let mut block = Block::of(self.sketches, rows);
        let mut pairs = Vec::new();
        for (place, &row) in rows.iter().enumerate() {
            let earlier = block
                .squared_distances(&self.sketches[row], place)
                .iter()
                .zip(rows);
            let close = earlier.filter(|&(&distance, _)| distance < self.squared_radius);
            pairs.extend(close.take(LINKS_A_ROW).map(|(_, &other)| (row, other)));
        }
        pairs
    }
}
