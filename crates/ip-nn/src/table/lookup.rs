//! The look-up of embeddings, and its gradient.

use ip_prob::simd::LaneMatrix;
use ip_prob::{InvalidSetting, dispatch};
use ndarray::{Array2, ArrayView2};

/// One column's rows in the table of embeddings. A column may have several such look-ups.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct Lookup {
    pub column: usize,
    pub first_slot: usize,
    pub slots: usize,
}

/// The embeddings of a table's cells.
#[derive(Debug, Clone, PartialEq)]
pub struct Lookups {
    pub(super) lookups: Vec<Lookup>,
    /// One row a slot, and a last one of zeros. It has 1, 2 or 4 columns.
    pub(super) table: Array2<f32>,
}

/// Calls a function with the table's width as a constant, so that a row is one short vector.
macro_rules! with_width {
    ($width:expr, $function:ident($($argument:expr),*)) => {
        dispatch!(|_simd| match $width {
            1 => $function::<1>($($argument),*),
            2 => $function::<2>($($argument),*),
            _ => $function::<4>($($argument),*),
        })
    };
}

impl Lookup {
    /// The row of the table at or below a code, and how far the code lies toward the next.
    #[inline(always)]
    fn locate(self, codes: &[f32]) -> (usize, f32) {
        let code = codes[self.column];
        let slot = (code as u32 as usize).min(self.slots - 1);
        (self.first_slot + slot, code - slot as f32)
    }
}

impl Lookups {
    /// From each look-up's column and number of slots, and their rows end to end.
    ///
    /// # Errors
    /// If the shapes do not agree.
    pub fn from_parts(
        lookups: ArrayView2<u32>,
        mut table: Array2<f32>,
    ) -> Result<Self, crate::Error> {
        ip_prob::Error::check_count("numbers for each look-up", 2, lookups.ncols())?;
        let width = table.ncols();
        InvalidSetting::check(
            [1, 2, 4].contains(&width),
            "an embedding's width",
            "1, 2 or 4",
            width,
        )?;
        let mut list = Vec::new();
        let mut first_slot = 0;
        for lookup in lookups.outer_iter() {
            let slots = lookup[1] as usize;
            InvalidSetting::check(slots > 0, "a column's number of slots", "at least 1", slots)?;
            list.push(Lookup {
                column: lookup[0] as usize,
                first_slot,
                slots,
            });
            first_slot += slots;
        }
        ip_prob::Error::check_count("slots", first_slot, table.nrows())?;
        table = table.as_standard_layout().into_owned();
        table
            .push_row(ndarray::Array1::zeros(width).view())
            .expect("the same width");
        Ok(Self {
            lookups: list,
            table,
        })
    }

    /// The arguments of [`Lookups::from_parts`].
    pub fn parts(&self) -> (Array2<u32>, ArrayView2<'_, f32>) {
        let pair = |lookup: &Lookup| [lookup.column as u32, lookup.slots as u32];
        let lookups = Array2::from(Vec::from_iter(self.lookups.iter().map(pair)));
        (lookups, self.table.slice(ndarray::s![..-1, ..]))
    }

    /// The number of values that a row becomes.
    pub fn output_width(&self) -> usize {
        self.lookups.len() * self.table.ncols()
    }

    /// Writes the embeddings of each row of `codes` into the first rows of `out`.
    pub(super) fn embed(&self, codes: ArrayView2<f32>, out: &mut LaneMatrix) {
        let table = self.table.as_slice().expect("standard layout");
        with_width!(self.table.ncols(), embed(&self.lookups, table, codes, out));
    }

    /// Adds the gradient of the table to `total`, given that of the embeddings of `codes`.
    pub(super) fn add_gradient(
        &self,
        codes: ArrayView2<f32>,
        gradient: &LaneMatrix,
        total: &mut [f32],
    ) {
        with_width!(
            self.table.ncols(),
            scatter(&self.lookups, codes, gradient, total)
        );
    }
}

#[inline(always)]
fn embed<const WIDTH: usize>(
    lookups: &[Lookup],
    table: &[f32],
    codes: ArrayView2<f32>,
    out: &mut LaneMatrix,
) {
    let table = table.as_chunks::<WIDTH>().0;
    let width = out.padded_width();
    for (codes, out) in codes.outer_iter().zip(out.padded_mut().chunks_mut(width)) {
        let codes = codes.to_slice().expect("standard layout");
        for (lookup, out) in lookups.iter().zip(out.as_chunks_mut::<WIDTH>().0) {
            let (slot, share) = lookup.locate(codes);
            let below = table[slot];
            let above = table[slot + 1];
            *out =
                std::array::from_fn(|place| below[place] + share * (above[place] - below[place]));
        }
    }
}

#[inline(always)]
fn scatter<const WIDTH: usize>(
    lookups: &[Lookup],
    codes: ArrayView2<f32>,
    gradient: &LaneMatrix,
    total: &mut [f32],
) {
    let total = total.as_chunks_mut::<WIDTH>().0;
    for (codes, gradient) in codes
        .outer_iter()
        .zip(gradient.padded().chunks(gradient.padded_width()))
    {
        let codes = codes.to_slice().expect("standard layout");
        for (lookup, gradient) in lookups.iter().zip(gradient.as_chunks::<WIDTH>().0) {
            let (slot, share) = lookup.locate(codes);
            let below = total[slot];
            let above = total[slot + 1];
            total[slot] =
                std::array::from_fn(|place| below[place] + (1.0 - share) * gradient[place]);
            total[slot + 1] = std::array::from_fn(|place| above[place] + share * gradient[place]);
        }
    }
}
