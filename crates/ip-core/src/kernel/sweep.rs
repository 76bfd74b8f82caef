//! One pass over the memory for sixteen points: the mass of each class (H, Eq. 22), and the total
//! (G, Eq. 23).

use std::f32::consts::LN_2;

use ip_prob::simd::{LANES, Lanes, Simd, Vector, outlined};

use super::gradient::{Chosen, add_slopes, damp};
use super::layout::QueryLanes;
use super::lone_query::TransposedTile;
use super::mass::{Mass, exponentiate};
use super::plan::{Plan, TILE_ENTRIES, Tile};
use super::pruning::Index;
use super::scores::{Rescored, hide, score};
use super::store::Store;
use super::tails::Tails;

/// The log-probability of a class with no row.
pub(super) const ABSENT: Lanes = Lanes([f32::NEG_INFINITY; LANES]);

/// What a sweep keeps besides the masses.
#[derive(Clone, Copy)]
pub(super) enum Record<'a> {
    Nothing,
    /// Every entry's weight.
    Weights,
    /// Each tile's slopes, summed while its weights are in the cache, and the chosen weights.
    Slopes(&'a Chosen),
}

/// Weights are relative to their tile's [`Mass::peak`].
#[derive(Debug)]
pub(super) enum Recorded {
    Weights(Vec<Lanes>),
    Slopes {
        by_tile: Vec<Lanes>,
        chosen_weights: Vec<Lanes>,
    },
}

impl Recorded {
    pub fn weights(&self) -> &[Lanes] {
        match self {
            Self::Weights(weights) => weights,
            Self::Slopes { .. } => &[],
        }
    }
}

/// How a block of queries is swept, whatever the draw.
pub(super) struct Sweeper<'a> {
    pub memory: &'a Store,
    /// Set if tiles may be skipped. `memory` is then its own.
    pub index: Option<&'a Index>,
    /// Lanes that hold a query; the others repeat the last.
    pub used_lanes: usize,
    /// The `u32` bits of each lane's identity.
    pub hidden: Option<Lanes>,
    pub record: Record<'a>,
    /// A lane whose best score is this many bits down is scored again in double precision.
    pub far_bits: f32,
}

#[derive(Debug)]
pub(super) struct Sweep {
    /// One vector a dimension.
    pub points: Vec<Lanes>,
    pub recorded: Recorded,
    /// The damping of each recorded weight, or nothing if the kernel is the Gaussian.
    pub dampings: Vec<Lanes>,
    /// For each tile, what turns its weights into shares of their class.
    pub tile_factors: Vec<Lanes>,
    /// `ln(H / G)` of each class.
    pub log_posterior: Vec<Lanes>,
    pub log_density: [f64; LANES],
}

impl Sweep {
    /// The damping of each chosen row, or nothing if the kernel is the Gaussian.
    #[inline(always)]
    pub fn row_dampings<S: Simd>(&self, simd: S, chosen: &Chosen) -> Vec<Lanes> {
        if self.dampings.is_empty() {
            return Vec::new();
        }
        let mut by_row = vec![Lanes::default(); chosen.rows.len()];
        for (index, chosen) in chosen.entries.iter().enumerate() {
            let damping = match self.recorded {
                Recorded::Weights(_) => self.dampings[chosen.entry],
                Recorded::Slopes { .. } => self.dampings[index],
            };
            // A row's entries have one damping, except that a negligible entry may have 0.
            let row = &mut by_row[chosen.place];
            *row = Vector::new(simd, damping)
                .max(Vector::new(simd, *row))
                .lanes;
        }
        by_row
    }
}

impl Sweeper<'_> {
    #[inline(always)]
    pub fn sweep<S: Simd>(&self, simd: S, points: Vec<Lanes>) -> Sweep {
        let plan = self.memory.plan();
        let mut far: Vec<Rescored> = Vec::new();
        let near = self.index.map(|index| {
            outlined(
                simd,
                #[inline(always)]
                || index.class_masses(simd, &points),
            )
        });
        loop {
            let is_pruned = near.is_some() && far.is_empty();
            let (tiles, recorded, dampings) = if is_pruned {
                (Vec::new(), Recorded::Weights(Vec::new()), Vec::new())
            } else if let Some(tiles) = self.transposed_tiles().filter(|_| far.is_empty()) {
                let masses = weigh_transposed(simd, plan, tiles, &points);
                (masses, Recorded::Weights(Vec::new()), Vec::new())
            } else {
                self.weigh_tiles(simd, &points, &far)
            };
            let mut classes = vec![Mass::NONE; plan.classes];
            let mut total = Mass::NONE;
            for (tile, mass) in plan.tiles.iter().zip(&tiles) {
                classes[tile.class].add(simd, mass);
            }
            if let Some(near) = &near {
                // A distant query needs every tile, which must not change its neighbours' bits.
                let mut is_near = Vector::splat(simd, 1.0);
                for rescored in &far {
                    is_near.lanes.0[rescored.lane] = 0.0;
                }
                for (class, near) in classes.iter_mut().zip(near) {
                    class.take_where(is_near, near);
                }
            }
            for &class in &plan.present {
                total.add(simd, &classes[class]);
            }
            if far.is_empty() {
                for lane in (0..self.used_lanes).filter(|&lane| self.is_far(&points, &total, lane))
                {
                    far.push(Rescored::new(self.memory, &points, self.hidden, lane));
                }
                if !far.is_empty() {
                    continue;
                }
            }

            let mut tile_factors = Vec::with_capacity(tiles.len());
            for (tile, mass) in plan.tiles.iter().zip(&tiles) {
                let class = &classes[tile.class];
                tile_factors.push((mass.scale_within(simd, class) / class.divisor(simd)).lanes);
            }
            let mut log_posterior = vec![ABSENT; classes.len()];
            for &place in &plan.present {
                let class = &classes[place];
                let ratio = Vector::new(simd, class.sum) / total.divisor(simd);
                log_posterior[place] =
                    ((Vector::new(simd, class.peak) - total.peak) * LN_2 + ratio.ln()).lanes;
            }
            let log_density = log_density(simd, plan, &total, &far);
            return Sweep {
                points,
                recorded,
                dampings,
                tile_factors,
                log_posterior,
                log_density,
            };
        }
    }

    /// Set if there is one query, which sees every row and needs only the masses.
    fn transposed_tiles(&self) -> Option<&[TransposedTile]> {
        let needs_only_masses = matches!(self.record, Record::Nothing);
        let is_lone = self.used_lanes == 1 && self.hidden.is_none() && needs_only_masses;
        is_lone.then(|| self.memory.transposed_tiles()).flatten()
    }

    /// The mass of each tile, what is to be recorded, and its dampings.
    #[inline(always)]
    fn weigh_tiles<S: Simd>(
        &self,
        simd: S,
        points: &[Lanes],
        far: &[Rescored],
    ) -> (Vec<Mass>, Recorded, Vec<Lanes>) {
        let plan = self.memory.plan();
        let mut masses = Vec::with_capacity(plan.tiles.len());
        let mut recorded = match self.record {
            Record::Nothing => Recorded::Weights(Vec::new()),
            Record::Weights => Recorded::Weights(Vec::with_capacity(plan.entries.len())),
            Record::Slopes(_) => Recorded::Slopes {
                by_tile: vec![Lanes::default(); plan.tiles.len() * points.len()],
                chosen_weights: Vec::new(),
            },
        };
        let mut buffer = [Lanes::default(); TILE_ENTRIES];
        let damped_entries = match (self.record, &plan.tails) {
            (Record::Nothing, _) | (_, None) => 0,
            (Record::Weights, _) => plan.entries.len(),
            (Record::Slopes(chosen), _) => chosen.entries.len().max(TILE_ENTRIES),
        };
        let mut damping_buffer = vec![Lanes::default(); damped_entries.min(TILE_ENTRIES)];
        let mut recorded_dampings = Vec::with_capacity(damped_entries);
        for (index, tile) in plan.tiles.iter().enumerate() {
            let entries = &plan.entries[tile.entries.clone()];
            let scores = &mut buffer[..entries.len()];
            let peak = score(simd, self.memory, entries, points, scores);
            let peak = Vector::new(simd, peak);
            if let Some(ids) = self.hidden {
                hide(simd, self.memory, entries, ids, scores);
            }
            let dampings = &mut damping_buffer[..entries.len().min(damped_entries)];
            masses.push(match &plan.tails {
                None => self.weigh_gaussians(simd, tile, far, peak, scores),
                Some(tails) => weigh_tails(simd, tails, tile, far, scores, dampings),
            });
            match (self.record, &mut recorded) {
                (Record::Weights, Recorded::Weights(weights)) => {
                    weights.extend_from_slice(scores);
                    recorded_dampings.extend_from_slice(dampings);
                }
                (
                    Record::Slopes(chosen),
                    Recorded::Slopes {
                        by_tile,
                        chosen_weights,
                    },
                ) => {
                    let its_entries = chosen.entries[chosen.within(tile)].iter();
                    let places = its_entries.map(|chosen| chosen.entry - tile.entries.start);
                    chosen_weights.extend(places.clone().map(|place| scores[place]));
                    if !dampings.is_empty() {
                        recorded_dampings.extend(places.map(|place| dampings[place]));
                        damp(simd, scores, dampings);
                    }
                    let slopes = &mut by_tile[index * points.len()..][..points.len()];
                    add_slopes(simd, self.memory, entries, scores, points, slopes);
                }
                _ => {}
            }
        }
        (masses, recorded, recorded_dampings)
    }

    /// Turns a tile's scores into weights. `peak` is their best before any was hidden or replaced.
    #[inline(always)]
    fn weigh_gaussians<S: Simd>(
        &self,
        simd: S,
        tile: &Tile,
        far: &[Rescored],
        mut peak: Vector<S>,
        scores: &mut [Lanes],
    ) -> Mass {
        for rescored in far {
            for (score, &precise) in scores
                .iter_mut()
                .zip(&rescored.scores[tile.entries.clone()])
            {
                score.0[rescored.lane] = precise;
            }
        }
        if self.hidden.is_some() || !far.is_empty() {
            peak = Vector::new(simd, Mass::NONE.peak);
            for &score in &*scores {
                peak = peak.max(Vector::new(simd, score));
            }
        }
        outlined(
            simd,
            #[inline(always)]
            || exponentiate(simd, peak, scores),
        )
    }

    /// Whether a lane must be scored again in double precision.
    #[inline(always)]
    fn is_far(&self, points: &[Lanes], total: &Mass, lane: usize) -> bool {
        let tails = self.memory.plan().tails.as_ref();
        total.peak.0[lane] < -self.far_bits
            || tails.is_some_and(|tails| tails.may_overflow(points, lane))
    }
}

/// The mass of each tile at a lone query.
#[inline(always)]
fn weigh_transposed<S: Simd>(
    simd: S,
    plan: &Plan,
    tiles: &[TransposedTile],
    points: &[Lanes],
) -> Vec<Mass> {
    let mut masses = Vec::with_capacity(tiles.len());
    for tile in tiles {
        masses.push(outlined(
            simd,
            #[inline(always)]
            || tile.mass(simd, plan, points),
        ));
    }
    masses
}

/// Turns a tile's scores into the coupled kernel's weights, and fills in any dampings.
#[inline(always)]
fn weigh_tails<S: Simd>(
    simd: S,
    tails: &Tails,
    tile: &Tile,
    far: &[Rescored],
    scores: &mut [Lanes],
    dampings: &mut [Lanes],
) -> Mass {
    let constants = &tails.constants[tile.entries.clone()];
    let mut mass = outlined(
        simd,
        #[inline(always)]
        || tails.weigh(simd, QueryLanes, constants, scores, dampings),
    );
    for rescored in far {
        rescored.overwrite(tile.entries.clone(), scores, dampings, &mut mass);
    }
    mass
}

#[inline(always)]
fn log_density<S: Simd>(simd: S, plan: &Plan, total: &Mass, far: &[Rescored]) -> [f64; LANES] {
    let mut bits = total.peak.0.map(f64::from);
    for rescored in far {
        bits[rescored.lane] += rescored.best;
    }
    let log_sum = Vector::new(simd, total.sum).ln().lanes;
    std::array::from_fn(|lane| {
        plan.log_base + bits[lane] * std::f64::consts::LN_2 + f64::from(log_sum.0[lane])
    })
}
