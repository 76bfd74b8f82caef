//! A batch of feature maps.

use std::sync::{Arc, Mutex};

use ip_prob::simd::{LANES, Lanes};
use rayon::prelude::*;

/// Rows in one task of a pass that does little with each.
pub(super) const TASK_ROWS: usize = 256;

/// From this many channels, rows are set one vector further apart. Rows a large power of two apart
/// would compete for the same few sets of each cache.
const STAGGERED_CHANNELS: usize = 512;

/// The rows of a batch: position after position, line by line, and within each, image after image.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct Grid {
    pub height: usize,
    pub width: usize,
    pub images: usize,
}

impl Grid {
    pub fn rows(self) -> usize {
        self.height * self.width * self.images
    }

    /// A row's line, column and image.
    #[inline(always)]
    pub fn place(self, row: usize) -> [usize; 3] {
        let position = row / self.images;
        [
            position / self.width,
            position % self.width,
            row % self.images,
        ]
    }

    #[inline(always)]
    pub fn row(self, [line, column, image]: [usize; 3]) -> usize {
        (line * self.width + column) * self.images + image
    }
}

/// Buffers that are used again, because the system would fault each new one in page by page.
#[derive(Debug, Clone, Default)]
pub(super) struct Buffers(Arc<Mutex<Vec<Vec<Lanes>>>>);

/// Vectors that go back to their [`Buffers`] when dropped. At first they hold anything.
#[derive(Debug)]
pub(super) struct Buffer {
    vectors: Vec<Lanes>,
    length: usize,
    pub buffers: Buffers,
}

impl Buffers {
    pub fn take(&self, length: usize) -> Buffer {
        let mut buffers = self.0.lock().expect("nothing panics with the lock");
        let fitting = (0..buffers.len())
            .filter(|&index| (length..=2 * length).contains(&buffers[index].len()));
        let spare = fitting
            .min_by_key(|&index| buffers[index].len())
            .map(|index| buffers.swap_remove(index));
        drop(buffers);
        Buffer {
            vectors: spare.unwrap_or_else(|| bytemuck::zeroed_vec(length)),
            length,
            buffers: self.clone(),
        }
    }

    pub fn maps(&self, grid: Grid, channels: usize) -> Maps {
        let stride = channels.div_ceil(LANES) + usize::from(channels >= STAGGERED_CHANNELS);
        Maps {
            grid,
            channels,
            stride,
            buffer: self.take(grid.rows() * stride),
        }
    }
}

impl std::ops::Deref for Buffer {
    type Target = [Lanes];

    #[inline(always)]
    fn deref(&self) -> &[Lanes] {
        &self.vectors[..self.length]
    }
}

impl std::ops::DerefMut for Buffer {
    fn deref_mut(&mut self) -> &mut [Lanes] {
        &mut self.vectors[..self.length]
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        if let Ok(mut buffers) = self.buffers.0.lock() {
            buffers.push(std::mem::take(&mut self.vectors));
        }
    }
}

#[derive(Debug)]
pub(super) struct Maps {
    pub grid: Grid,
    pub channels: usize,
    /// Vectors from one row to the next.
    pub stride: usize,
    pub buffer: Buffer,
}

impl Maps {
    /// New maps from the same buffers.
    pub fn sibling(&self, grid: Grid, channels: usize) -> Self {
        self.buffer.buffers.maps(grid, channels)
    }

    /// The vectors in a row.
    #[inline(always)]
    pub fn panels(&self) -> usize {
        self.channels.div_ceil(LANES)
    }

    #[inline(always)]
    pub fn row(&self, row: usize) -> &[Lanes] {
        &self.buffer[row * self.stride..][..self.panels()]
    }

    #[inline(always)]
    pub fn values(&self, row: usize) -> &[f32] {
        &bytemuck::cast_slice(self.row(row))[..self.channels]
    }

    /// The rows in runs of `rows`, as parallel tasks.
    pub fn bands(&mut self, rows: usize) -> impl IndexedParallelIterator<Item = Band<'_>> {
        let stride = self.stride;
        let panels = self.panels();
        let band = move |(index, vectors)| Band {
            first: index * rows,
            stride,
            panels,
            vectors,
        };
        self.buffer
            .par_chunks_mut(rows * stride)
            .enumerate()
            .map(band)
    }
}

/// Neighbouring rows of some [`Maps`].
pub(super) struct Band<'a> {
    pub first: usize,
    pub stride: usize,
    pub panels: usize,
    pub vectors: &'a mut [Lanes],
}

impl Band<'_> {
    /// Each row, with its index in the maps.
    #[inline(always)]
    pub fn rows(&mut self) -> impl Iterator<Item = (usize, &mut [Lanes])> {
        let panels = self.panels;
        (self.first..).zip(
            self.vectors
                .chunks_exact_mut(self.stride)
                .map(move |row| &mut row[..panels]),
        )
    }
}
