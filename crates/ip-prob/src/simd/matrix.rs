use bytemuck::{cast_slice, cast_slice_mut};
use ndarray::{ArrayView2, ArrayViewMut2, s};

use super::{LANES, Lanes};

/// A matrix whose rows are padded with zeros to whole, aligned vectors.
#[derive(Debug, Clone, PartialEq)]
pub struct LaneMatrix {
    rows: usize,
    columns: usize,
    vectors: Vec<Lanes>,
}

impl LaneMatrix {
    /// A matrix of zeros.
    pub fn zeros(rows: usize, columns: usize) -> Self {
        Self {
            rows,
            columns,
            vectors: bytemuck::zeroed_vec(rows * columns.div_ceil(LANES)),
        }
    }

    /// A copy of `values`.
    pub fn new(values: ArrayView2<f32>) -> Self {
        let mut matrix = Self::zeros(values.nrows(), values.ncols());
        matrix.view_mut().assign(&values);
        matrix
    }

    /// The rows of `parts`, one after another.
    ///
    /// # Panics
    /// If their widths differ.
    pub fn stack<'a>(parts: impl Iterator<Item = &'a Self> + Clone) -> Self {
        let columns = parts.clone().next().map_or(0, |part| part.columns);
        assert!(parts.clone().all(|part| part.columns == columns));
        let vectors = Vec::from_iter(parts.clone().map(|part| &part.vectors[..])).concat();
        Self {
            rows: parts.map(|part| part.rows).sum(),
            columns,
            vectors,
        }
    }

    /// A copy with rows and columns swapped.
    #[must_use]
    pub fn transposed(&self) -> Self {
        let mut out = Self::zeros(self.columns, self.rows);
        let values = self.padded();
        let width = self.padded_width();
        let stride = out.stride();
        for (band, rows) in values.chunks(LANES * width.max(1)).enumerate() {
            for (column, out) in out.vectors.chunks_exact_mut(stride).enumerate() {
                out[band]
                    .0
                    .iter_mut()
                    .zip(rows[column..].chunks(width))
                    .for_each(|(out, row)| *out = row[0]);
            }
        }
        out
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.rows
    }

    /// The number of columns, without the padding.
    pub fn columns(&self) -> usize {
        self.columns
    }

    /// The number of vectors in a row.
    #[inline(always)]
    pub fn stride(&self) -> usize {
        self.columns.div_ceil(LANES)
    }

    /// The number of values in a row, with the padding.
    pub fn padded_width(&self) -> usize {
        self.stride() * LANES
    }

    /// The values, without the padding.
    pub fn view(&self) -> ArrayView2<'_, f32> {
        self.padded_view().slice_move(s![.., ..self.columns])
    }

    /// The values, without the padding.
    pub fn view_mut(&mut self) -> ArrayViewMut2<'_, f32> {
        let columns = self.columns;
        self.padded_view_mut().slice_move(s![.., ..columns])
    }

    /// The values, with the padding.
    pub fn padded_view(&self) -> ArrayView2<'_, f32> {
        ArrayView2::from_shape((self.rows, self.padded_width()), self.padded()).expect("whole rows")
    }

    /// The values, with the padding, which must stay 0.
    pub fn padded_view_mut(&mut self) -> ArrayViewMut2<'_, f32> {
        ArrayViewMut2::from_shape((self.rows, self.padded_width()), self.padded_mut())
            .expect("whole rows")
    }

    /// Every value, row after row, with the padding.
    pub fn padded(&self) -> &[f32] {
        cast_slice(&self.vectors)
    }

    /// Every value, row after row, with the padding, which must stay 0.
    pub fn padded_mut(&mut self) -> &mut [f32] {
        cast_slice_mut(&mut self.vectors)
    }

    /// Every vector, row after row.
    #[inline(always)]
    pub fn vectors(&self) -> &[Lanes] {
        &self.vectors
    }

    /// Every vector, row after row. The padding must stay 0.
    pub fn vectors_mut(&mut self) -> &mut [Lanes] {
        &mut self.vectors
    }

    /// The vectors of one row.
    #[inline(always)]
    pub fn row(&self, row: usize) -> &[Lanes] {
        &self.vectors[row * self.stride()..][..self.stride()]
    }

    /// The vectors of one row.
    #[inline(always)]
    pub fn row_mut(&mut self, row: usize) -> &mut [Lanes] {
        let stride = self.stride();
        &mut self.vectors[row * stride..][..stride]
    }
}
