//! A memory's rows, in the form that the kernel reads.

use std::f32::consts::LOG2_E;
use std::sync::OnceLock;

use ip_prob::simd::exp_in_place;
use ip_prob::{Error as DataError, InvalidSetting};
use ndarray::{ArrayView2, Axis, s};

use super::lone_query::{self, TransposedTile};
use super::plan::{Entry, Plan, Rows, TILE_ENTRIES, Tile};
use super::shape::Shape;
use crate::coupling::check_kappa;
use crate::error::Error;
use crate::gaussians::{Gaussians, first_beyond, first_outside, flatten};
use crate::limits::MAX_LOG_VAR;
use crate::targets::Targets;

/// Values that stay in the cache from one pass over new rows to the next.
const PART_VALUES: usize = 1024;

/// The rows of a [`Memory`](crate::Memory), which documents the methods that they share.
#[derive(Debug, Clone)]
pub(crate) struct Store {
    dimensions: usize,
    shapes: Vec<Shape>,
    /// The same parabolas multiplied out: see [`Shape::expanded`].
    expanded_shapes: Vec<Shape>,
    /// The bits of weight that each row has lost at the origin.
    reaches: Vec<f64>,
    log_vars: Vec<f32>,
    /// Each row's log-weight at its own mean, without the `2 pi` that all share.
    log_peaks: Vec<f64>,
    log_weights: Vec<f32>,
    ids: Vec<u32>,
    targets: Targets,
    kappa: f64,
    /// The next row to be overwritten once the memory is full.
    oldest: usize,
    /// Made on first use.
    plan: OnceLock<Plan>,
    /// The plan's tiles for a lone query, once there has been one.
    transposed: OnceLock<Vec<TransposedTile>>,
}

impl Store {
    pub fn new(gaussians: Gaussians, targets: Targets) -> Result<Self, Error> {
        let (rows, dimensions) = gaussians.means.dim();
        DataError::check_count("targets", rows, targets.rows())?;
        InvalidSetting::check_range("the number of rows", rows, 0, u32::MAX as usize)?;
        if let Some((row, value)) = first_beyond(gaussians.means, f32::MAX) {
            return Err(Error::Mean { row, value });
        }
        if let Some((row, value)) = first_outside(gaussians.log_vars, f32::MIN..=MAX_LOG_VAR) {
            return Err(Error::LogVariance { row, value });
        }
        let mut log_vars = flatten(gaussians.log_vars);
        let mut shapes = Vec::with_capacity(rows * dimensions);
        for log_var in &mut log_vars {
            *log_var = if *log_var < -MAX_LOG_VAR {
                -MAX_LOG_VAR
            } else {
                *log_var
            };
        }
        let mut expanded_shapes = Vec::with_capacity(rows * dimensions);
        let mut precisions = Vec::new();

        let part_rows = PART_VALUES.div_ceil(dimensions);
        for (means, log_vars) in gaussians
            .means
            .axis_chunks_iter(Axis(0), part_rows)
            .zip(log_vars.chunks(part_rows * dimensions))
        {
            precisions.clear();
            precisions.extend(log_vars.iter().map(|log_var| -log_var));
            exp_in_place(&mut precisions);
            let means = flatten(means);
            let first = shapes.len();
            shapes.extend(
                means
                    .iter()
                    .zip(&precisions)
                    .map(|(&mean, precision)| Shape {
                        mean,
                        curvature: 0.5 * LOG2_E * precision,
                    }),
            );
            expanded_shapes.extend(shapes[first..].iter().map(|shape| shape.expanded()));
        }
        let reach = |row| {
            precise_sum(row, |shape: Shape| {
                f64::from(shape.curvature) * f64::from(shape.mean).powi(2)
            })
        };
        Ok(Self {
            dimensions,
            expanded_shapes,
            reaches: shapes.chunks(dimensions).map(reach).collect(),
            shapes,
            log_peaks: log_vars.chunks(dimensions).map(log_height).collect(),
            log_vars,
            log_weights: vec![0.0; rows],
            ids: (0..rows as u32).collect(),
            targets,
            kappa: 0.0,
            oldest: 0,
            plan: OnceLock::new(),
            transposed: OnceLock::new(),
        })
    }

    pub fn with_ids(self, ids: Vec<u32>) -> Result<Self, Error> {
        DataError::check_count("identities", self.rows(), ids.len())?;
        Ok(Self { ids, ..self })
    }

    pub fn renumber(&mut self, new_id: impl Fn(u32) -> u32) {
        for id in &mut self.ids {
            *id = new_id(*id);
        }
    }

    pub fn with_log_weights(self, log_weights: Vec<f32>) -> Result<Self, Error> {
        DataError::check_count("log-weights", self.rows(), log_weights.len())?;
        if let Some(row) = log_weights.iter().position(|weight| !weight.is_finite()) {
            return Err(Error::LogWeight {
                row: row + 1,
                value: log_weights[row],
            });
        }
        let rows = self.log_vars.chunks(self.dimensions).zip(&log_weights);
        let log_peaks = rows
            .map(|(row, &weight)| log_height(row) + f64::from(weight))
            .collect();
        Ok(Self {
            log_weights,
            log_peaks,
            plan: OnceLock::new(),
            transposed: OnceLock::new(),
            ..self
        })
    }

    pub fn with_targets(self, targets: Targets) -> Result<Self, Error> {
        DataError::check_count("targets", self.rows(), targets.rows())?;
        Ok(Self {
            targets,
            plan: OnceLock::new(),
            transposed: OnceLock::new(),
            ..self
        })
    }

    pub fn with_kappa(self, kappa: f64) -> Result<Self, Error> {
        check_kappa(kappa, self.dimensions)?;
        Ok(Self {
            kappa,
            plan: OnceLock::new(),
            transposed: OnceLock::new(),
            ..self
        })
    }

    pub fn without_rows(&self) -> Self {
        let nothing = ArrayView2::from_shape((0, self.dimensions), &[]).expect("no values");
        Self::new(
            Gaussians {
                means: nothing,
                log_vars: nothing,
            },
            self.targets.select(&[]),
        )
        .and_then(|empty| empty.with_kappa(self.kappa))
        .expect("nothing to refuse")
    }

    pub fn subspace(&self, dimensions: &[usize]) -> Result<Self, Error> {
        for &dimension in dimensions {
            InvalidSetting::check_range("a dimension", dimension, 0, self.dimensions - 1)?;
        }
        let Gaussians { means, log_vars } = self.gaussians();
        let means = means.select(Axis(1), dimensions);
        let log_vars = log_vars.select(Axis(1), dimensions);
        self.with_gaussians(Gaussians::new(means.view(), log_vars.view())?)
    }

    pub fn widened(&self, amount: f32) -> Result<Self, Error> {
        let Gaussians { means, log_vars } = self.gaussians();
        self.with_gaussians(Gaussians::new(means.view(), (&log_vars + amount).view())?)
    }

    fn with_gaussians(&self, gaussians: Gaussians) -> Result<Self, Error> {
        let fresh = Self::new(gaussians, self.targets.clone())?;
        Self {
            ids: self.ids.clone(),
            oldest: self.oldest,
            ..fresh
        }
        .with_log_weights(self.log_weights.clone())?
        .with_kappa(self.kappa)
    }

    pub fn remember(&mut self, batch: &Self, capacity: usize) -> Result<Vec<usize>, Error> {
        DataError::check_count("latent dimensions", self.dimensions, batch.dimensions)?;
        self.targets.check_matches(&batch.targets)?;
        InvalidSetting::check_range(
            "the capacity",
            capacity,
            self.rows().max(1),
            u32::MAX as usize,
        )?;
        self.plan = OnceLock::new();
        self.transposed = OnceLock::new();
        let kept = batch.rows().saturating_sub(capacity)..batch.rows();
        let places = Vec::from_iter(kept.map(|from| self.remember_row(batch, from, capacity)));
        self.targets.copy_rows(&places, &batch.targets);
        Ok(places)
    }

    fn remember_row(&mut self, batch: &Self, from: usize, capacity: usize) -> usize {
        let mut to = self.rows();
        if to == capacity {
            to = self.oldest;
            self.oldest = (to + 1) % capacity;
        }
        let values = from * self.dimensions..(from + 1) * self.dimensions;
        put_row(&mut self.shapes, to, &batch.shapes[values.clone()]);
        put_row(
            &mut self.expanded_shapes,
            to,
            &batch.expanded_shapes[values.clone()],
        );
        put_row(&mut self.log_vars, to, &batch.log_vars[values]);
        put_row(&mut self.reaches, to, &[batch.reaches[from]]);
        put_row(&mut self.log_peaks, to, &[batch.log_peaks[from]]);
        put_row(&mut self.log_weights, to, &[batch.log_weights[from]]);
        put_row(&mut self.ids, to, &[batch.ids[from]]);
        to
    }

    pub fn rows(&self) -> usize {
        self.ids.len()
    }

    pub fn dimensions(&self) -> usize {
        self.dimensions
    }

    pub fn gaussians(&self) -> Gaussians<'_> {
        let view =
            |width, flat| ArrayView2::from_shape((self.rows(), width), flat).expect("whole rows");
        let means =
            view(2 * self.dimensions, bytemuck::cast_slice(&self.shapes)).slice_move(s![.., ..;2]);
        Gaussians {
            means,
            log_vars: view(self.dimensions, &self.log_vars),
        }
    }

    pub fn targets(&self) -> &Targets {
        &self.targets
    }

    pub fn ids(&self) -> &[u32] {
        &self.ids
    }

    pub fn log_weights(&self) -> &[f32] {
        &self.log_weights
    }

    pub fn kappa(&self) -> f64 {
        self.kappa
    }

    #[inline(always)]
    pub fn shape_of(&self, row: usize) -> &[Shape] {
        &self.shapes[row * self.dimensions..][..self.dimensions]
    }

    /// Every row's shapes, in the form that the plan calls for.
    pub fn shapes(&self, expanded: bool) -> &[Shape] {
        if expanded {
            &self.expanded_shapes
        } else {
            &self.shapes
        }
    }

    pub fn log_peaks(&self) -> &[f64] {
        &self.log_peaks
    }

    pub fn plan(&self) -> &Plan {
        self.plan.get_or_init(|| self.plan_with(TILE_ENTRIES))
    }

    /// The plan's tiles for a lone query, unless it would gain nothing from them.
    pub(super) fn transposed_tiles(&self) -> Option<&[TransposedTile]> {
        let plan = self.plan();
        let dimensions = self.dimensions();
        let transpose =
            |tile: &Tile| TransposedTile::new(plan, tile, self.shapes(plan.expanded), dimensions);
        let all = || plan.tiles.iter().map(transpose).collect();
        lone_query::suits(plan.entries.len(), dimensions)
            .then(|| &self.transposed.get_or_init(all)[..])
    }

    fn plan_with(&self, tile_entries: usize) -> Plan {
        let rows = Rows {
            targets: &self.targets,
            log_peaks: &self.log_peaks,
            reaches: &self.reaches,
            shapes: &self.shapes,
            dimensions: self.dimensions,
            kappa: self.kappa,
        };
        Plan::new(rows, tile_entries)
    }

    /// The natural logarithm of an entry's weight at its mean, unrounded.
    pub(super) fn precise_height(&self, tile: &Tile, entry: Entry) -> f64 {
        if entry.height == f32::NEG_INFINITY {
            return f64::NEG_INFINITY;
        }
        let row = entry.row as usize;
        let log_share = match &self.targets {
            Targets::Soft(labels) => f64::from(labels.view()[[row, tile.class]]).ln(),
            _ => 0.0,
        };
        self.log_peaks[row] + log_share
    }

    /// The given rows, to be visited in tiles of so many.
    pub fn select(&self, rows: &[usize], tile_entries: usize) -> Self {
        let mut selected = Self {
            targets: self.targets.select(rows),
            ..self.without_rows()
        };
        for &row in rows {
            selected.remember_row(self, row, usize::MAX);
        }
        selected.plan = selected.plan_with(tile_entries).into();
        selected
    }
}

/// The logarithm of a Gaussian's density at its mean, without the `2 pi`.
fn log_height(log_vars: &[f32]) -> f64 {
    -0.5 * precise_sum(log_vars, f64::from)
}

/// Eight partial sums, which do not wait on each other.
fn precise_sum<T: Copy>(values: &[T], term: impl Fn(T) -> f64) -> f64 {
    let (whole, rest) = values.as_chunks::<8>();
    let partial = whole.iter().fold([0.0; 8], |sums, chunk| {
        std::array::from_fn(|i| sums[i] + term(chunk[i]))
    });
    partial.iter().sum::<f64>() + rest.iter().map(|&value| term(value)).sum::<f64>()
}

/// Overwrites one row of a flat table, or appends it if it lies just past the end.
fn put_row<T: Copy>(table: &mut Vec<T>, row: usize, values: &[T]) {
    match table.get_mut(row * values.len()..(row + 1) * values.len()) {
        Some(place) => place.copy_from_slice(values),
        None => table.extend_from_slice(values),
    }
}
