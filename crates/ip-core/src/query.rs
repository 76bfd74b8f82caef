use ip_prob::simd::{Arch, LANES};
use ip_prob::{Error as DataError, InvalidSetting};
use ndarray::{Array2, ArrayView2, Axis};

use crate::gaussians::first_beyond;
use crate::kernel::Noise;
use crate::{Error, Gaussians, MAX_LOG_VAR};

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
        let mut noise = Noise::new(&[seed]);
        std::iter::repeat_with(move || ip_prob::dispatch!(|simd| noise.normal(simd).lanes.0[0]))
    }

    /// The number of queries.
    pub fn rows(&self) -> usize {
        self.means.nrows()
    }

    /// Their means, or their exact points.
    pub fn means(&self) -> ArrayView2<'a, f32> {
        self.means
    }

    /// Their identities, if they have any.
    pub fn hidden(&self) -> Option<&'a [u32]> {
        self.hidden
    }

    /// The points that the kernel asks about, draw after draw, for a posterior computed elsewhere.
    ///
    /// # Errors
    /// If the queries have another number of dimensions, or are not finite.
    pub fn points(&self, dimensions: usize) -> Result<impl Iterator<Item = Array2<f32>>, Error> {
        self.check(dimensions)?;
        let (draws, seeds) = self
            .sampling
            .map_or((1, &[][..]), |sampling| (sampling.draws, sampling.seeds));
        let mut streams = Vec::from_iter(seeds.chunks(LANES).map(Noise::new));
        Ok((0..draws).map(move |_| {
            let mut points = self.means.to_owned();
            let Some(Sampling { log_vars, .. }) = self.sampling else {
                return points;
            };
            let blocks = points
                .axis_chunks_iter_mut(Axis(0), LANES)
                .zip(log_vars.axis_chunks_iter(Axis(0), LANES));
            for ((mut points, log_vars), noise) in blocks.zip(&mut streams) {
                for (mut points, log_vars) in
                    points.columns_mut().into_iter().zip(log_vars.columns())
                {
                    let normal = ip_prob::dispatch!(|simd| noise.normal(simd).lanes.0);
                    for ((point, log_var), normal) in points.iter_mut().zip(log_vars).zip(normal) {
                        *point += normal * (0.5 * log_var.min(MAX_LOG_VAR)).exp();
                    }
                }
            }
            points
        }))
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
            InvalidSetting::check_range("draws", sampling.draws, 0, 1_000_000)?;
            if let Some((row, value)) = first_beyond(sampling.log_vars, f32::MAX) {
                return Err(Error::LogVariance { row, value });
            }
        }
        Ok(())
    }
}
