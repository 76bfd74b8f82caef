use ip_prob::simd::{LANES, Lanes};
use ip_prob::{Labels, SoftLabels};
use ndarray::{ArrayView2, ArrayViewMut1, s};

use crate::Error;
use crate::gaussians::first_beyond;

/// What the rows of a memory vote for.
#[derive(Debug, Clone, PartialEq)]
pub enum Targets {
    /// One class a row. The posterior holds log-probabilities.
    Hard(Labels),
    /// A distribution a row. The posterior holds log-probabilities, and each non-zero entry
    /// costs as much as a row with a hard label.
    Soft(SoftLabels),
    /// Any vector, such as an image. The posterior holds the vectors' weighted mean.
    Wide(WideTargets),
}

impl Targets {
    /// The number of rows.
    pub fn rows(&self) -> usize {
        match self {
            Self::Hard(labels) => labels.rows(),
            Self::Soft(labels) => labels.view().nrows(),
            Self::Wide(vectors) => vectors.rows(),
        }
    }

    /// The number of classes, or of values in a wide target.
    pub fn width(&self) -> usize {
        match self {
            Self::Hard(labels) => labels.classes(),
            Self::Soft(labels) => labels.view().ncols(),
            Self::Wide(vectors) => vectors.width,
        }
    }

    /// The targets of the given rows.
    pub fn select(&self, rows: &[usize]) -> Self {
        match self {
            Self::Hard(labels) => Self::Hard(labels.select(rows)),
            Self::Soft(labels) => Self::Soft(labels.select(rows)),
            Self::Wide(vectors) => Self::Wide(WideTargets {
                width: vectors.width,
                strips: rows.iter().flat_map(|&row| vectors.row(row)).copied().collect(),
            }),
        }
    }

    pub(crate) fn check_matches(&self, other: &Self) -> Result<(), Error> {
        let same_kind = std::mem::discriminant(self) == std::mem::discriminant(other);
        if same_kind && self.width() == other.width() { Ok(()) } else { Err(Error::TargetMismatch) }
    }

    /// Overwrites or appends a row, from targets that passed [`Self::check_matches`].
    pub(crate) fn copy_row(&mut self, to: usize, source: &Self, from: usize) {
        match (self, source) {
            (Self::Hard(labels), Self::Hard(source)) => labels.copy_row(to, source, from),
            (Self::Soft(labels), Self::Soft(source)) => labels.copy_row(to, source, from),
            (Self::Wide(vectors), Self::Wide(source)) => put_row(&mut vectors.strips, to, source.row(from)),
            _ => unreachable!("the kinds were checked"),
        }
    }
}

impl From<Labels> for Targets {
    fn from(labels: Labels) -> Self {
        Self::Hard(labels)
    }
}

impl From<SoftLabels> for Targets {
    fn from(labels: SoftLabels) -> Self {
        Self::Soft(labels)
    }
}

impl From<WideTargets> for Targets {
    fn from(vectors: WideTargets) -> Self {
        Self::Wide(vectors)
    }
}

/// Overwrites one row of a flat table, or appends it if it lies just past the end.
pub(crate) fn put_row<T: Copy>(table: &mut Vec<T>, row: usize, values: &[T]) {
    match table.get_mut(row * values.len()..(row + 1) * values.len()) {
        Some(place) => place.copy_from_slice(values),
        None => table.extend_from_slice(values),
    }
}

/// As many neighbouring columns as the kernel holds in registers.
pub(crate) type Strip = [Lanes; STRIP_VECTORS];
pub(crate) const STRIP_VECTORS: usize = 4;
const STRIP_COLUMNS: usize = STRIP_VECTORS * LANES;

/// One vector of numbers a row, padded for the kernel.
#[derive(Debug, Clone, PartialEq)]
pub struct WideTargets {
    width: usize,
    pub(crate) strips: Vec<Strip>,
}

impl WideTargets {
    /// Copies the vectors, one a row.
    ///
    /// # Errors
    /// If they are empty vectors, or a value is not finite.
    pub fn new(values: ArrayView2<f32>) -> Result<Self, Error> {
        ip_prob::InvalidSetting::check(values.ncols() > 0, "the width of a target", "at least 1", 0)?;
        if let Some((row, value)) = first_beyond(values, f32::MAX) {
            let column = 1 + values.row(row - 1).iter().take_while(|value| value.is_finite()).count();
            return Err(ip_prob::Error::NotFinite { row, column, value: value.into() }.into());
        }
        Ok(Self::padded(values))
    }

    pub(crate) fn padded(values: ArrayView2<f32>) -> Self {
        let mut padded = Self::zeros(values.nrows(), values.ncols());
        let strips_per_row = padded.strips_per_row();
        for (strips, row) in padded.strips.chunks_mut(strips_per_row).zip(values.outer_iter()) {
            ArrayViewMut1::from(&mut bytemuck::cast_slice_mut(strips)[..row.len()]).assign(&row);
        }
        padded
    }

    pub(crate) fn zeros(rows: usize, width: usize) -> Self {
        Self { width, strips: vec![Strip::default(); rows * width.div_ceil(STRIP_COLUMNS)] }
    }

    /// The vectors, one a row.
    pub fn view(&self) -> ArrayView2<'_, f32> {
        let shape = (self.rows(), self.strips_per_row() * STRIP_COLUMNS);
        let padded = ArrayView2::from_shape(shape, bytemuck::cast_slice(&self.strips));
        padded.expect("whole rows of strips").slice_move(s![.., ..self.width])
    }

    fn rows(&self) -> usize {
        self.strips.len() / self.strips_per_row()
    }

    pub(crate) fn strips_per_row(&self) -> usize {
        self.width.div_ceil(STRIP_COLUMNS)
    }

    fn row(&self, row: usize) -> &[Strip] {
        &self.strips[row * self.strips_per_row()..][..self.strips_per_row()]
    }
}
