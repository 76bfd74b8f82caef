use std::ops::Range;

use ip_prob::simd::{Arch, LANES, Lanes, Simd, Vector};
use ip_prob::{Error as DataError, InvalidSetting, dispatch};
use ndarray::{Array2, ArrayView2, Axis, s};

use crate::error::Error;
use crate::gaussians::{Gaussians, first_beyond};
use crate::lanes::{from_lanes, to_lanes};
use crate::limits::MAX_LOG_VAR;
use crate::noise::Noise;

/// The most draws from one Gaussian.
const MAX_DRAWS: usize = 1_000_000;

/// The latent points, or Gaussians, that a memory is asked about: one a row.
#[derive(Debug, Clone, Copy)]
pub struct Query<'a> {
    pub(crate) means: ArrayView2<'a, f32>,
    pub(crate) sampling: Option<Sampling<'a>>,
    pub(crate) hidden: Option<&'a [u32]>,
    pub(crate) arch: Arch,
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct Sampling<'a> {
    pub log_vars: ArrayView2<'a, f32>,
    pub draws: usize,
    pub seeds: &'a [u64],
}

impl<'a> Query<'a> {
    /// Asks about these exact points.
    pub fn at(points: ArrayView2<'a, f32>) -> Self {
        Self {
            means: points,
            sampling: None,
            hidden: None,
            arch: Arch::new(),
        }
    }

    /// Averages over `draws` points from each Gaussian (the paper's C), or takes its mean if
    /// `draws` is 0. A row's points are `mean + sd * noise`, with [`Query::noise`] of its seed.
    /// A log-variance above [`MAX_LOG_VAR`] counts as that.
    pub fn sampled<'g: 'a>(gaussians: Gaussians<'g>, draws: usize, seeds: &'a [u64]) -> Self {
        let sampling = (draws > 0).then_some(Sampling {
            log_vars: gaussians.log_vars.reborrow(),
            draws,
            seeds,
        });
        Self {
            sampling,
            ..Self::at(gaussians.means.reborrow())
        }
    }

    /// Gives each query an identity. It does not see the memory's rows of the same identity.
    #[must_use]
    pub fn hiding(self, ids: &'a [u32]) -> Self {
        Self {
            hidden: Some(ids),
            ..self
        }
    }

    /// Uses these vector instructions, not the processor's best.
    #[must_use]
    pub fn with_arch(self, arch: Arch) -> Self {
        Self { arch, ..self }
    }

    /// The standard normal numbers of a seed: one for each dimension of the first draw, then of
    /// the second, and so on.
    pub fn noise(seed: u64) -> impl Iterator<Item = f32> {
        Noise::of_seed(seed)
    }

    /// The number of queries.
    pub fn rows(&self) -> usize {
        self.means.nrows()
    }

    /// The queries' means, or their exact points.
    pub fn means(&self) -> ArrayView2<'a, f32> {
        self.means
    }

    /// The queries' identities, if they have any.
    pub fn hidden(&self) -> Option<&'a [u32]> {
        self.hidden
    }

    /// The points that the kernel asks about, draw after draw, for a posterior computed elsewhere.
    ///
    /// # Errors
    /// If the queries have another number of dimensions, or are not finite.
    pub fn points(&self, dimensions: usize) -> Result<impl Iterator<Item = Array2<f32>>, Error> {
        self.check(dimensions)?;
        let mut samplers = Vec::new();
        if self.sampling.is_some() {
            for first in (0..self.rows()).step_by(LANES) {
                let rows = first..self.rows().min(first + LANES);
                samplers.push(dispatch!(self.arch, |simd| self.sampler(simd, rows)));
            }
        }
        Ok((0..self.draws()).map(move |_| {
            let mut points = self.means.as_standard_layout().into_owned();
            let blocks = points.axis_chunks_iter_mut(Axis(0), LANES);
            for (block, sampler) in blocks.zip(&mut samplers) {
                let draw = dispatch!(self.arch, |simd| sampler.draw(simd));
                from_lanes(&draw.points, block);
            }
            points
        }))
    }

    /// How many points each query has.
    pub(crate) fn draws(&self) -> usize {
        self.sampling.map_or(1, |sampling| sampling.draws)
    }

    /// The source of the points of up to sixteen queries.
    #[inline(always)]
    pub(crate) fn sampler<S: Simd>(&self, simd: S, rows: Range<usize>) -> Sampler {
        let centres = to_lanes(self.means.slice(s![rows.clone(), ..]));
        let Some(sampling) = self.sampling else {
            return Sampler {
                centres,
                deviations: Vec::new(),
                noise: Noise::new(&[]),
            };
        };
        let most = Vector::splat(simd, MAX_LOG_VAR);
        let mut deviations = to_lanes(sampling.log_vars.slice(s![rows.clone(), ..]));
        for deviation in &mut deviations {
            let log_var = Vector::new(simd, *deviation);
            *deviation = (log_var.if_above(most, most, log_var) * 0.5).exp().lanes;
        }
        Sampler {
            centres,
            deviations,
            noise: Noise::new(&sampling.seeds[rows]),
        }
    }

    pub(crate) fn check(&self, dimensions: usize) -> Result<(), Error> {
        let rows = self.means.nrows();
        DataError::check_count("latent dimensions", dimensions, self.means.ncols())?;
        DataError::check_count("identities", rows, self.hidden.map_or(rows, <[u32]>::len))?;
        if let Some((row, value)) = first_beyond(self.means, f32::MAX) {
            return Err(Error::Mean { row, value });
        }
        if let Some(sampling) = self.sampling {
            DataError::check_count("seeds", rows, sampling.seeds.len())?;
            InvalidSetting::check_range("draws", sampling.draws, 0, MAX_DRAWS)?;
            if let Some((row, value)) = first_beyond(sampling.log_vars, f32::MAX) {
                return Err(Error::LogVariance { row, value });
            }
        }
        Ok(())
    }
}

/// Draws points for sixteen queries, one a lane, as `mean + sd * noise` (Eqs. 12 and 14).
pub(crate) struct Sampler {
    centres: Vec<Lanes>,
    /// Empty for exact points.
    deviations: Vec<Lanes>,
    noise: Noise,
}

/// One point for each of sixteen queries, with one vector a dimension.
pub(crate) struct Draw {
    pub points: Vec<Lanes>,
    /// `sd * noise`, or nothing for exact points.
    pub offsets: Vec<Lanes>,
}

impl Sampler {
    #[inline(always)]
    pub fn draw<S: Simd>(&mut self, simd: S) -> Draw {
        let mut points = self.centres.clone();
        let mut offsets = vec![Lanes::default(); self.deviations.len()];
        for ((point, offset), &deviation) in
            points.iter_mut().zip(&mut offsets).zip(&self.deviations)
        {
            *offset = (self.noise.normal(simd) * deviation).lanes;
            *point = (Vector::new(simd, *offset) + *point).lanes;
        }
        Draw { points, offsets }
    }
}
