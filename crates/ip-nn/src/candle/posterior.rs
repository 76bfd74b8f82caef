//! The continuous posterior on a device: one matrix product, then a log-sum-exp for each class.
//!
//! Multiplied out, a narrow Gaussian far from the origin cancels badly, so this is all in double
//! precision.

use candle_core::{D, DType, Device as Handle, Result, Tensor, Var};
use ip_core::{GaussianGradient, Gradient, Memory, Posterior, Query, Targets, log_clamp};
use ndarray::{Array2, ArrayView2, Axis};

use super::tensor::{backward, download, upload, values};
use crate::device::Device;
use crate::error::Error;

/// The logarithm of no weight. Minus infinity would give NaN in a difference.
const NOTHING: f64 = -1e200;

/// A logarithm below this is [`NOTHING`], whatever has been added to it.
const LEAST_SOMETHING: f64 = 0.5 * NOTHING;

/// The least log-probability of a class that has a visible row. It fits in single precision.
const LEAST_LOG: f64 = -1e37;

/// A memory as a [`Device`] needs it, for any number of queries.
#[derive(Debug)]
pub struct PlacedMemory<'a> {
    memory: &'a Memory,
    tensors: Option<Tensors>,
}

impl Device {
    /// Copies a memory to the device, unless that is the CPU.
    ///
    /// # Errors
    /// If the device is missing or full.
    pub fn place(self, memory: &Memory) -> std::result::Result<PlacedMemory<'_>, Error> {
        let tensors = self
            .open()?
            .map(|device| Tensors::new(memory, device, false))
            .transpose()?;
        Ok(PlacedMemory { memory, tensors })
    }
}

impl PlacedMemory<'_> {
    /// [`Memory::posterior`] on the device.
    ///
    /// # Errors
    /// As [`Memory::posterior`], or if the device fails.
    pub fn posterior(&self, query: &Query) -> std::result::Result<Posterior, Error> {
        match &self.tensors {
            Some(tensors) if query.rows() > 0 => {
                let device = tensors.keys.device();
                let points = query
                    .points(self.memory.dimensions())?
                    .map(|points| precise(points.view(), device));
                let (output, log_density) = tensors.posterior(points, query.hidden(), 0.0)?;
                Ok(Posterior {
                    values: single(&output)?,
                    log_density: values(&log_density)?,
                })
            }
            _ => Ok(self.memory.posterior(query)?),
        }
    }
}

/// An entry is one row's vote for one class. Each class's entries fill whole tiles.
#[derive(Debug)]
struct Tensors {
    /// The row behind each entry.
    rows: Vec<usize>,
    ids: Tensor,
    /// One row an entry in each.
    means: Tensor,
    log_vars: Tensor,
    /// One column an entry: what multiplies a point's squares, its values, and 1.
    keys: Tensor,
    /// Set if the kernel is coupled. The keys then give only minus half the squared distances.
    tails: Option<Tails>,
    votes: Votes,
}

#[derive(Debug)]
struct Tails {
    kappa: f64,
    /// One column an entry: the logarithm of its weight at its own mean.
    log_peaks: Tensor,
}

impl Tails {
    /// The logarithms of the weights (Eq. 11 of the coupled paper), given the Gaussian's exponents.
    fn scores(&self, exponents: &Tensor) -> Result<Tensor> {
        // Rounding can leave an exponent above 0.
        let exponents = exponents.minimum(0.0)?;
        let bases = exponents.affine(2.0 * self.kappa / (2.0 + self.kappa), 1.0)?;
        (bases.log()? / self.kappa)?.broadcast_add(&self.log_peaks)
    }
}

#[derive(Debug)]
enum Votes {
    /// One row a class, with its tiles. The last tile, which is empty, fills shorter rows.
    Classes {
        tile_entries: usize,
        tiles: Tensor,
    },
    Vectors(Tensor),
}

fn precise(matrix: ArrayView2<f32>, device: &Handle) -> Result<Tensor> {
    upload(matrix, device)?.to_dtype(DType::F64)
}

/// In single precision, where only a class with no visible row has minus infinity.
fn single(matrix: &Tensor) -> Result<Array2<f32>> {
    let narrow = |value: f64| {
        if value < LEAST_SOMETHING {
            f32::NEG_INFINITY
        } else {
            value.max(LEAST_LOG) as f32
        }
    };
    Ok(download(matrix)?.mapv(narrow))
}

/// Over the last axis, which it keeps.
fn log_sum_exp(logs: &Tensor) -> Result<Tensor> {
    let peak = logs.detach().max_keepdim(D::Minus1)?;
    logs.broadcast_sub(&peak)?
        .exp()?
        .sum_keepdim(D::Minus1)?
        .log()?
        + peak
}

fn nothing_where(absent: &Tensor, logs: &Tensor) -> Result<Tensor> {
    absent.where_cond(&Tensor::full(NOTHING, logs.shape(), logs.device())?, logs)
}

/// One row's vote for one class.
#[derive(Clone, Copy)]
struct Entry {
    row: usize,
    /// The logarithm of the class's share of the row's label.
    log_share: f64,
}

impl Entry {
    /// Fills a tile, and weighs nothing.
    const PADDING: Self = Self {
        row: 0,
        log_share: NOTHING,
    };

    fn whole(row: usize) -> Self {
        Self {
            row,
            log_share: 0.0,
        }
    }
}

/// The entries of a memory with these targets, and what they vote for.
fn entries(targets: &Targets, device: &Handle) -> Result<(Vec<Entry>, Votes)> {
    let mut classes = vec![Vec::new(); targets.width()];
    match targets {
        Targets::Wide(vectors) => {
            let rows = Vec::from_iter(0..vectors.rows());
            let vectors = upload(vectors.select(&rows).view(), device)?;
            let entries = rows.into_iter().map(Entry::whole).collect();
            return Ok((entries, Votes::Vectors(vectors)));
        }
        Targets::Hard(labels) => {
            for (row, &class) in labels.indices().iter().enumerate() {
                classes[class as usize].push(Entry::whole(row));
            }
        }
        Targets::Soft(labels) => {
            for ((row, class), &share) in labels.view().indexed_iter() {
                if share > 0.0 {
                    let log_share = f64::from(share).ln();
                    classes[class].push(Entry { row, log_share });
                }
            }
        }
    }
    tiled(classes, device)
}

/// Pads each class's entries to whole tiles of one size, so that one reduction serves them all.
fn tiled(classes: Vec<Vec<Entry>>, device: &Handle) -> Result<(Vec<Entry>, Votes)> {
    let total: usize = classes.iter().map(Vec::len).sum();
    let tile_entries = total.div_ceil(classes.len()).max(1);
    let mut entries = Vec::new();
    let mut spans = Vec::new();
    for class in classes {
        let first = entries.len() / tile_entries;
        entries.extend(class);
        entries.resize(entries.len().next_multiple_of(tile_entries), Entry::PADDING);
        spans.push(first..entries.len() / tile_entries);
    }
    let empty_tile = entries.len() / tile_entries;
    entries.resize(entries.len() + tile_entries, Entry::PADDING);
    let longest = spans.iter().map(|span| span.len()).fold(1, usize::max);
    let tiles = Array2::from_shape_fn((spans.len(), longest), |(class, place)| {
        spans[class].clone().nth(place).unwrap_or(empty_tile) as u32
    });
    let tiles = upload(tiles.view(), device)?;
    Ok((
        entries,
        Votes::Classes {
            tile_entries,
            tiles,
        },
    ))
}

impl Tensors {
    fn new(memory: &Memory, device: &Handle, tracked: bool) -> Result<Self> {
        if memory.rows() == 0 {
            candle_core::bail!("an empty memory cannot be placed on a device");
        }
        let (entries, votes) = entries(memory.targets(), device)?;
        let rows = Vec::from_iter(entries.iter().map(|entry| entry.row));
        let of_entries = |values: ArrayView2<f32>| {
            let tensor = precise(values.select(Axis(0), &rows).view(), device)?;
            if tracked {
                Var::from_tensor(&tensor).map(Var::into_inner)
            } else {
                Ok(tensor)
            }
        };
        let means = of_entries(memory.gaussians().means())?;
        let log_vars = of_entries(memory.gaussians().log_vars())?;
        let base = -memory.log_normaliser();
        let heights = entries
            .iter()
            .map(|entry| base + entry.log_share + f64::from(memory.log_weights()[entry.row]));
        let precisions = log_vars.neg()?.exp()?;
        let slopes = (&means * &precisions)?;
        let heights = Tensor::from_iter(heights, device)?.unsqueeze(1)?;
        let log_peaks = (heights - (log_vars.sum_keepdim(1)? * 0.5)?)?;
        let at_origin = ((&slopes * &means)?.sum_keepdim(1)? * -0.5)?;
        let kappa = memory.kappa();
        let (constants, tails) = if kappa == 0.0 {
            ((at_origin + log_peaks)?, None)
        } else {
            let log_peaks = log_peaks.t()?;
            (at_origin, Some(Tails { kappa, log_peaks }))
        };
        let keys = Tensor::cat(&[(precisions * -0.5)?, slopes, constants], 1)?
            .t()?
            .contiguous()?;
        let ids =
            Tensor::from_iter(rows.iter().map(|&row| memory.ids()[row]), device)?.unsqueeze(0)?;
        Ok(Self {
            rows,
            ids,
            means,
            log_vars,
            keys,
            tails,
            votes,
        })
    }

    /// The posterior and the log-density, each as a mean over the draws' points (Eq. 21).
    fn posterior(
        &self,
        draws: impl Iterator<Item = Result<Tensor>>,
        hidden: Option<&[u32]>,
        epsilon: f64,
    ) -> Result<(Tensor, Tensor)> {
        let mask = |ids| {
            Tensor::new(ids, self.ids.device())?
                .unsqueeze(1)?
                .broadcast_eq(&self.ids)
        };
        let floor = log_clamp(epsilon, self.means.dim(1)?).max(NOTHING);
        let hidden = hidden.map(mask).transpose()?;
        let mut each = Vec::new();
        let mut totals = Vec::new();
        for points in draws {
            let points = points?;
            let ones = Tensor::ones((points.dim(0)?, 1), DType::F64, points.device())?;
            let powers = Tensor::cat(&[points.sqr()?, points, ones], 1)?.contiguous()?;
            // The logarithm of each term of Eqs. 22 and 23.
            let mut scores = powers.matmul(&self.keys)?;
            if let Some(tails) = &self.tails {
                scores = tails.scores(&scores)?;
            }
            if let Some(hidden) = &hidden {
                scores = nothing_where(hidden, &scores)?;
            }
            let (one, total) = self.vote(&scores, floor)?;
            each.push(one);
            totals.push(total.detach());
        }
        let count = each.len() as f64;
        let each = Tensor::stack(&each, 2)?;
        let mean = match self.votes {
            Votes::Classes { .. } => (log_sum_exp(&each)?.squeeze(2)? - count.ln())?,
            Votes::Vectors(_) => each.mean(2)?,
        };
        Ok((mean, Tensor::cat(&totals, 1)?.mean(1)?))
    }

    /// One draw's posterior `H / G` (Eqs. 22 and 23), and `ln G`. `floor` is the logarithm of the
    /// clamp.
    fn vote(&self, scores: &Tensor, floor: f64) -> Result<(Tensor, Tensor)> {
        match &self.votes {
            Votes::Vectors(vectors) => {
                let total = log_sum_exp(scores)?;
                let shares = scores
                    .broadcast_sub(&total.maximum(LEAST_SOMETHING)?)?
                    .exp()?
                    .to_dtype(DType::F32)?;
                Ok((shares.matmul(vectors)?.to_dtype(DType::F64)?, total))
            }
            Votes::Classes {
                tile_entries,
                tiles,
            } => {
                let queries = scores.dim(0)?;
                let classes = tiles.dim(0)?;
                let by_tile =
                    log_sum_exp(&scores.reshape((queries, (), *tile_entries))?)?.squeeze(2)?;
                let by_class = by_tile.index_select(&tiles.flatten_all()?, 1)?.reshape((
                    queries,
                    classes,
                    (),
                ))?;
                let masses = log_sum_exp(&by_class)?.squeeze(2)?;
                let total = log_sum_exp(&masses)?;
                let ratios = masses
                    .maximum(floor)?
                    .broadcast_sub(&total.maximum(floor)?)?;
                Ok((nothing_where(&masses.lt(LEAST_SOMETHING)?, &ratios)?, total))
            }
        }
    }
}

/// One point from each query's Gaussian.
#[derive(Debug)]
struct Draw {
    points: Var,
    /// How far the points lie from the means.
    offsets: Array2<f32>,
}

/// A training step's posterior, with the graph that gives its gradient.
#[derive(Debug)]
pub(crate) struct PlacedPass {
    tensors: Tensors,
    output: Tensor,
    draws: Vec<Draw>,
    own_rows: Vec<usize>,
    memory_rows: usize,
}

impl PlacedPass {
    pub fn forward(
        device: &Handle,
        memory: &Memory,
        query: &Query,
        epsilon: f64,
        own_rows: &[usize],
    ) -> std::result::Result<(Array2<f32>, Self), Error> {
        ip_prob::InvalidSetting::check_amount("epsilon", epsilon)?;
        for &row in own_rows {
            ip_prob::InvalidSetting::check(
                row < memory.rows(),
                "a chosen row",
                "in the memory",
                row,
            )?;
        }
        let mut draws = Vec::new();
        for points in query.points(memory.dimensions())? {
            draws.push(Draw {
                points: Var::from_tensor(&precise(points.view(), device)?)?,
                offsets: points - query.means(),
            });
        }
        let tensors = Tensors::new(memory, device, !own_rows.is_empty())?;
        let points = draws.iter().map(|draw| Ok(draw.points.as_tensor().clone()));
        let (output, _) = tensors.posterior(points, query.hidden(), epsilon)?;
        let values = single(&output)?;
        let pass = Self {
            tensors,
            output,
            draws,
            own_rows: own_rows.into(),
            memory_rows: memory.rows(),
        };
        Ok((values, pass))
    }

    pub fn backward(&self, upstream: ArrayView2<f32>) -> Result<Gradient> {
        let gradients = backward(&self.output, upstream)?;
        let of =
            |tensor: &Tensor| download::<f32>(gradients.get(tensor).expect("it is in the graph"));
        let (queries, dimensions) = self.draws[0].offsets.dim();
        let mut by_query = GaussianGradient::zeros(queries, dimensions);
        let mut by_row = GaussianGradient::zeros(self.own_rows.len(), dimensions);
        for Draw { points, offsets } in &self.draws {
            let by_point = of(points)?;
            by_query.means += &by_point;
            by_query.log_vars.scaled_add(0.5, &(by_point * offsets));
        }
        let of_own_rows = |tensor: &Tensor| -> Result<Array2<f32>> {
            let mut sums = Array2::zeros((self.memory_rows, dimensions));
            for (by_entry, &row) in of(tensor)?.outer_iter().zip(&self.tensors.rows) {
                sums.row_mut(row).scaled_add(1.0, &by_entry);
            }
            Ok(sums.select(Axis(0), &self.own_rows))
        };
        if !self.own_rows.is_empty() {
            by_row.means = of_own_rows(&self.tensors.means)?;
            by_row.log_vars = of_own_rows(&self.tensors.log_vars)?;
        }
        Ok(Gradient {
            queries: by_query,
            rows: by_row,
        })
    }
}
