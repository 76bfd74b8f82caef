//! Skipping the tiles of a large memory that cannot matter to a query.
//!
//! A tile's rows lie in a box, so none scores above the tile's greatest height less the distance to
//! the box at its least curvatures. That gives a ceiling on the tile's mass. The mean of its rows'
//! scores is one parabola, and by Jensen's inequality gives a floor. A query skips a class's lightest
//! tiles while their ceilings sum to under `2^-ERROR_BITS` of its floors. So no class loses more than
//! that share of its mass, and no log-probability moves by more: 6.2e-5.
//!
//! That pays from 2,000 rows a class and up to 16 dimensions, with hard labels. A tile is then 64
//! neighbours in a k-d tree.

use std::f64::consts::LOG2_E;
use std::ops::Range;

use ip_prob::simd::{Lanes, Simd, Vector, outlined};
use ndarray::{Axis, concatenate};
use rayon::prelude::*;

use super::mass::{Mass, exponentiate};
use super::neighbours::sort_into_leaves;
use super::plan::Tile;
use super::scores::score;
use super::shape::Shape;
use super::store::Store;
use crate::targets::Targets;

const ERROR_BITS: f32 = 14.0;

/// The shares of that allowance which one skipped tile may take, from the first tried to the last.
const CUTS: [f32; 3] = [1.0 / 32.0, 1.0 / 10.0, 1.0 / 3.0];

/// Covers the rounding in a ceiling and in the scores, as a share of their size.
const SLACK: f32 = 1e-4;

/// With fewer rows a class, or more dimensions, boxes rule out too little to pay for themselves.
const LEAST_CLASS_ROWS: usize = 2000;
const MOST_DIMENSIONS: usize = 16;

const TILE_ROWS: usize = 64;

/// A memory's rows again, in tiles of neighbours, with a box around each.
#[derive(Debug, Clone)]
pub(crate) struct Index {
    pub memory: Store,
    /// Each class's tiles.
    classes: Vec<Range<usize>>,
    /// For each tile, its floor and its ceiling at their highest, in bits.
    heights: Vec<[f32; 2]>,
    /// One for each tile and dimension.
    sides: Vec<Side>,
}

#[derive(Debug, Clone, Copy)]
struct Side {
    least: f32,
    most: f32,
    least_curvature: f32,
    /// The mean of the rows' parabolas, less a constant.
    mean: Shape,
}

impl Side {
    /// The side that holds these shapes, and the constant that its mean parabola leaves out.
    fn of(shapes: impl Iterator<Item = Shape> + Clone) -> (Self, f64) {
        let count = shapes.clone().count() as f64;
        let mean_of = |term: &dyn Fn(f64) -> f64| {
            shapes
                .clone()
                .map(|shape| f64::from(shape.curvature) * term(shape.mean.into()))
                .sum::<f64>()
                / count
        };
        let curvature = mean_of(&|_| 1.0);
        let centre = mean_of(&|mean| mean) / curvature;
        let mut least = f32::MAX;
        let mut most = f32::MIN;
        let mut least_curvature = f32::MAX;
        for shape in shapes.clone() {
            least = least.min(shape.mean);
            most = most.max(shape.mean);
            least_curvature = least_curvature.min(shape.curvature * (1.0 - SLACK));
        }
        // Rounding the centre costs at most this, once the curvature has its slack.
        let rounding =
            curvature * (centre - f64::from(centre as f32)).powi(2) * 2.0 / f64::from(SLACK);
        let mean = Shape {
            mean: centre as f32,
            curvature: curvature as f32 * (1.0 + 2.0 * SLACK),
        };
        let side = Self {
            least,
            most,
            least_curvature,
            mean,
        };
        let constant = mean_of(&|mean| (mean - centre).powi(2)) + rounding;
        (side, constant)
    }
}

impl Index {
    /// Whether a memory is worth an index. Under heavy tails, too few rows could be skipped.
    pub fn suits(memory: &Store) -> bool {
        let Targets::Hard(labels) = memory.targets() else {
            return false;
        };
        let class_rows = memory.rows() / labels.classes().max(1);
        class_rows >= LEAST_CLASS_ROWS
            && memory.dimensions() <= MOST_DIMENSIONS
            && memory.kappa() == 0.0
    }

    /// The index of a memory that is worth one.
    pub fn new(memory: &Store) -> Option<Self> {
        let Targets::Hard(labels) = memory.targets() else {
            return None;
        };
        if !Self::suits(memory) {
            return None;
        }
        // At a distance d, a log-variance moves a score d / 2 times as much as a mean does.
        let means = memory.gaussians().means();
        let log_vars = memory.gaussians().log_vars();
        let places = concatenate![Axis(1), means, &log_vars * &means.std_axis(Axis(0), 0.0)];
        let places = places.as_standard_layout();
        let mut by_class = labels.rows_by_class();
        by_class.par_iter_mut().for_each(|rows| {
            sort_into_leaves(places.view(), rows, TILE_ROWS);
            rows.chunks_mut(TILE_ROWS)
                .for_each(<[usize]>::sort_unstable);
        });
        let memory = memory.select(&by_class.concat(), TILE_ROWS);

        let plan = memory.plan();
        let (heights, sides): (Vec<_>, Vec<_>) = plan
            .tiles
            .par_iter()
            .map(|tile| bounds(&memory, tile))
            .unzip();
        let before = |class: usize| plan.tiles.partition_point(|tile| tile.class < class);
        let classes = (0..plan.classes)
            .map(|class| before(class)..before(class + 1))
            .collect();
        Some(Self {
            memory,
            classes,
            heights,
            sides: sides.concat(),
        })
    }

    /// The mass of each class. Each lane skips tiles for itself, whatever the others need.
    #[inline(always)]
    pub(super) fn class_masses<S: Simd>(&self, simd: S, points: &[Lanes]) -> Vec<Mass> {
        let plan = self.memory.plan();
        let mut buffer = [Lanes::default(); TILE_ROWS];
        let mut masses = Vec::with_capacity(self.classes.len());
        let mut floors = Vec::new();
        let mut ceilings = Vec::new();
        for tiles in &self.classes {
            let mut mass = Mass::NONE;
            let cut = self.cut(simd, tiles.clone(), points, &mut floors, &mut ceilings);
            for (tile, &ceiling) in plan.tiles[tiles.clone()].iter().zip(&ceilings) {
                let wanted = Vector::new(simd, ceiling).keep_if_above(cut, cut.filled(1.0));
                let any_wanted = wanted
                    .lanes
                    .0
                    .iter()
                    .fold(0, |bits, lane| bits | lane.to_bits());
                if any_wanted == 0 {
                    continue;
                }
                let entries = &plan.entries[tile.entries.clone()];
                let scores = &mut buffer[..entries.len()];
                let peak = Vector::new(simd, score(simd, &self.memory, entries, points, scores));
                let tile_mass = outlined(
                    simd,
                    #[inline(always)]
                    || exponentiate(simd, peak, scores),
                );
                let mut more = mass;
                more.add(simd, &tile_mass);
                mass.take_where(wanted, &more);
            }
            masses.push(mass);
        }
        masses
    }

    /// Leaves each tile's ceiling in `ceilings`, as a share of what its class may lose, and returns
    /// the share up to which tiles are skipped.
    #[inline(always)]
    fn cut<S: Simd>(
        &self,
        simd: S,
        tiles: Range<usize>,
        points: &[Lanes],
        floors: &mut Vec<Lanes>,
        ceilings: &mut Vec<Lanes>,
    ) -> Vector<S> {
        let zero = Vector::splat(simd, 0.0);
        let mut best = Vector::splat(simd, f32::MIN);
        floors.clear();
        ceilings.clear();
        for tile in tiles {
            let mut floor = zero.filled(self.heights[tile][0]);
            let mut ceiling = zero.filled(self.heights[tile][1]);
            for (side, &point) in self.sides[tile * points.len()..].iter().zip(points) {
                let point = Vector::new(simd, point);
                let gap = (point - side.most)
                    .max(zero.filled(side.least) - point)
                    .max(zero);
                ceiling = gap.negated_mul_add(gap * side.least_curvature, ceiling);
                floor = side.mean.add_value::<_, false>(point, floor);
            }
            best = best.max(floor);
            floors.push(floor.lanes);
            ceilings.push(ceiling.lanes);
        }
        let allowance = exponentiate(simd, best, floors).bits(simd) - ERROR_BITS;
        let mut skipped = [zero; CUTS.len()];
        for ceiling in &mut *ceilings {
            let bits = Vector::new(simd, *ceiling) - allowance;
            let share = bits.if_above(zero, zero, bits).exp2_from(zero);
            for (skipped, cut) in skipped.iter_mut().zip(CUTS) {
                *skipped = *skipped + zero.filled(cut.next_up()).keep_if_above(share, share);
            }
            *ceiling = share.lanes;
        }
        let mut cut = zero.filled(1.0 / (ceilings.len() + 1) as f32);
        for (skipped, larger) in skipped.into_iter().zip(CUTS) {
            cut = skipped.if_above(zero.filled(1.0), cut, cut.max(zero.filled(larger)));
        }
        cut
    }
}

/// A tile's entries in [`Index::heights`] and [`Index::sides`].
fn bounds(memory: &Store, tile: &Tile) -> ([f32; 2], Vec<Side>) {
    let entries = memory.plan().entries[tile.entries.clone()]
        .iter()
        .filter(|entry| entry.height > f32::NEG_INFINITY);
    let rows = Vec::from_iter(entries.map(|entry| entry.row as usize));
    let side =
        |dimension: usize| Side::of(rows.iter().map(move |&row| memory.shape_of(row)[dimension]));
    let (sides, constants): (Vec<_>, Vec<f64>) = (0..memory.dimensions()).map(side).unzip();
    let heights = rows
        .iter()
        .map(|&row| (memory.log_peaks()[row] - memory.plan().heaviest) * LOG2_E);
    let floor = heights.clone().sum::<f64>() / rows.len() as f64 - constants.iter().sum::<f64>();
    let heights = [
        floor as f32 * (1.0 + SLACK),
        heights.fold(f64::MIN, f64::max) as f32 * (1.0 - SLACK),
    ];
    (
        heights.map(|height| height + (rows.len() as f32).log2()),
        sides,
    )
}
