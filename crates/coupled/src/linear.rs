//! The linear algebra, on faer. Callers spread work over threads, so all of it is sequential.

use faer::linalg::matmul::matmul;
use faer::linalg::solvers::{Llt, Solve};
use faer::linalg::triangular_inverse::invert_lower_triangular;
use faer::{Accum, Col, Mat, MatMut, MatRef, Par, Side};
use ndarray::{Array2, ArrayView2};

use crate::Error;

/// A pseudo-inverse ignores directions with at most this share of the largest variance.
const NEGLIGIBLE_VARIANCE: f64 = 1e-10;

/// How far a correlation may be from its mirror image in a symmetric matrix.
const SYMMETRY_TOLERANCE: f64 = 1e-9;

/// Lends the matrix to `work` as faer's type. It is copied only if it is not contiguous.
fn with_faer<T>(matrix: ArrayView2<f64>, work: impl FnOnce(MatRef<f64>) -> T) -> T {
    let (rows, columns) = matrix.dim();
    if let Some(values) = matrix.t().as_slice() {
        return work(MatRef::from_column_major_slice(values, rows, columns));
    }
    let matrix = matrix.as_standard_layout();
    work(MatRef::from_row_major_slice(
        matrix.as_slice().expect("standard layout"),
        rows,
        columns,
    ))
}

pub(crate) fn product(left: ArrayView2<f64>, right: ArrayView2<f64>) -> Array2<f64> {
    let mut out = Array2::zeros((left.nrows(), right.ncols()));
    let target = MatMut::from_row_major_slice_mut(
        out.as_slice_mut().expect("a new matrix"),
        left.nrows(),
        right.ncols(),
    );
    with_faer(left, |left| {
        with_faer(right, |right| {
            matmul(target, Accum::Replace, left, right, 1.0, Par::Seq)
        })
    });
    out
}

/// The Cholesky factor of a matrix, for when its inverse is not needed.
pub(crate) struct Cholesky(Llt<f64>);

impl Cholesky {
    /// Of the rows and columns of a symmetric matrix that are at these `places`.
    pub fn of_part(matrix: ArrayView2<f64>, places: &[usize]) -> Result<Self, Error> {
        let mut lower = Mat::zeros(places.len(), places.len());
        for (column, &place) in places.iter().enumerate() {
            let source = matrix.row(place);
            let below = &mut lower.col_as_slice_mut(column)[column..];
            for (value, &other) in below.iter_mut().zip(&places[column..]) {
                *value = source[other];
            }
        }
        let factor = lower.llt(Side::Lower);
        factor.map(Self).map_err(|_| Error::NotPositiveDefinite)
    }

    /// The inverse times the vector whose entries `entry` gives.
    pub fn solve(&self, entry: impl Fn(usize) -> f64) -> Col<f64> {
        let mut vector = Col::from_fn(self.0.L().nrows(), entry);
        self.0.solve_in_place(&mut vector);
        vector
    }

    /// Half the log-determinant.
    pub fn log_volume(&self) -> f64 {
        let diagonal = self.0.L().diagonal().column_vector();
        diagonal.iter().map(|value| value.ln()).sum()
    }
}

/// A matrix `W` with `W W'` the inverse of a given one, so that `|x W|^2` is `x' inverse x`.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Whitening {
    pub matrix: Array2<f64>,
    /// Half the log-determinant of the given matrix.
    pub log_volume: f64,
}

impl Whitening {
    /// The whitening from the Cholesky factor, which makes `W` upper triangular.
    pub fn new(matrix: ArrayView2<f64>) -> Result<Self, Error> {
        let size = matrix.nrows();
        let factor = with_faer(matrix, |matrix| matrix.llt(Side::Lower))
            .map_err(|_| Error::NotPositiveDefinite)?;
        let mut inverse = Mat::zeros(size, size);
        invert_lower_triangular(inverse.as_mut(), factor.L(), Par::Seq);
        Ok(Self {
            matrix: Array2::from_shape_fn((size, size), |(row, column)| inverse[(column, row)]),
            log_volume: (0..size).map(|index| factor.L()[(index, index)].ln()).sum(),
        })
    }

    /// The whitening of the pseudo-inverse, for a matrix that may be singular.
    pub fn pseudo(matrix: ArrayView2<f64>) -> Result<Self, Error> {
        let eigen = with_faer(matrix, |matrix| matrix.self_adjoint_eigen(Side::Lower))
            .map_err(|_| Error::NotPositiveDefinite)?;
        let values = Vec::from_iter(eigen.S().column_vector().iter().copied());
        let least = NEGLIGIBLE_VARIANCE * values.iter().copied().fold(0.0, f64::max);
        let whiten = |(row, axis): (usize, usize)| {
            if values[axis] > least {
                eigen.U()[(row, axis)] / values[axis].sqrt()
            } else {
                0.0
            }
        };
        let log_volume = values
            .iter()
            .filter(|&&value| value > least)
            .map(|value| 0.5 * value.ln())
            .sum();
        Ok(Self {
            matrix: Array2::from_shape_fn(matrix.dim(), whiten),
            log_volume,
        })
    }

    /// [`Self::new`], after checking that the matrix is symmetric and has `size` rows.
    pub fn checked(matrix: ArrayView2<f64>, size: usize) -> Result<Self, Error> {
        ip_prob::Error::check_count("matrix rows", size, matrix.nrows())?;
        let mirrored = |((row, column), value): ((usize, usize), &f64)| {
            (value - matrix[[column, row]]).abs()
                <= SYMMETRY_TOLERANCE * matrix[[row, row]].sqrt() * matrix[[column, column]].sqrt()
        };
        if size > 0 && matrix.is_square() && matrix.indexed_iter().all(mirrored) {
            Self::new(matrix)
        } else {
            Err(Error::NotPositiveDefinite)
        }
    }

    pub fn inverse(&self) -> Array2<f64> {
        product(self.matrix.view(), self.matrix.t())
    }
}
