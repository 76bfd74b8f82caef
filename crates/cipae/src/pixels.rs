//! Images as targets, and the loss of their reconstruction.

use ip_nn::{Error, Loss, gather};
use ip_prob::simd::ln_in_place;
use ip_prob::{Inputs, dispatch};
use ndarray::{Array2, ArrayView2};

/// A reconstructed value counts as at least this far from 0 and 1, so that its loss is finite.
const MARGIN: f32 = 1e-7;

/// The given images, which must lie from 0 to 1.
pub(crate) fn read(images: &dyn Inputs, rows: &[usize]) -> Result<Array2<f32>, Error> {
    let batch = gather(images, rows)?;
    let is_pixel = |value: &f32| (0.0 <= *value) & (*value <= 1.0);
    if dispatch!(|_simd| batch.fold(true, |all, value| all & is_pixel(value))) {
        return Ok(batch);
    }
    let ((place, column), &value) = batch
        .indexed_iter()
        .find(|(_, value)| !is_pixel(value))
        .expect("one failed");
    Err(Error::NotAPixel {
        row: rows[place] + 1,
        column: column + 1,
        value,
    })
}

/// Eq. 20 with the logarithm that the paper leaves out: the mean over pixels and images.
pub(crate) fn cross_entropy(
    rebuilt: ArrayView2<f32>,
    images: ArrayView2<f32>,
    weights: Option<&[f32]>,
) -> Loss {
    let mut value = 0.0;
    let mut gradient = Array2::zeros(images.dim());
    let mut lit = vec![0.0; images.ncols()];
    let mut dark = vec![0.0; images.ncols()];
    for (row, ((gradient, rebuilt), image)) in gradient
        .outer_iter_mut()
        .zip(rebuilt.outer_iter())
        .zip(images.outer_iter())
        .enumerate()
    {
        let share = weights.map_or(1.0, |weights| weights[row]) / images.len() as f32;
        let rebuilt = rebuilt.to_slice().expect("standard layout");
        let image = image.to_slice().expect("standard layout");
        let gradient = gradient.into_slice().expect("standard layout");
        dispatch!(
            |_simd| for (((slope, (lit, dark)), &found), &wanted) in gradient
                .iter_mut()
                .zip(lit.iter_mut().zip(&mut dark))
                .zip(rebuilt)
                .zip(image)
            {
                *lit = found.max(MARGIN);
                *dark = (1.0 - found).max(MARGIN);
                *slope = share * (found - wanted) / (*lit * *dark);
            }
        );
        ln_in_place(&mut lit);
        ln_in_place(&mut dark);
        lit.iter_mut()
            .zip(&dark)
            .zip(image)
            .for_each(|((term, dark), wanted)| *term = dark + wanted * (*term - dark));
        value -= share * ndarray::aview1(&lit).sum();
    }
    Loss { value, gradient }
}
