//! The posterior through a large memory's index.

use ip_prob::dispatch;
use ip_prob::simd::{LANES, Lanes, Vector};
use ndarray::{Array2, ArrayView2};

use crate::error::Error;
use crate::forward::{Posterior, forward};
use crate::kernel::block::Purpose;
use crate::kernel::classes::DrawMean;
use crate::kernel::neighbours::sort_into_leaves;
use crate::kernel::pruning::Index;
use crate::query::Query;

pub(crate) fn posterior(index: &Index, query: &Query) -> Result<Posterior, Error> {
    let mut draws = query
        .points(index.memory.dimensions())?
        .map(|points| at_points(index, points, query));
    let count = query.draws();
    if count == 1 {
        return draws.next().expect("one draw");
    }
    let rows = query.rows();
    let classes = index.memory.targets().width();
    let vectors = (rows * classes).div_ceil(LANES);
    let mut mean = DrawMean::new(vectors);
    let mut log_density = vec![0.0; rows];
    for draw in draws {
        let draw = draw?;
        let values = draw.values.as_slice().expect("standard layout");
        dispatch!(
            query.arch,
            |simd| for (place, values) in values.chunks(LANES).enumerate() {
                let mut lanes = Lanes::default();
                lanes.0[..values.len()].copy_from_slice(values);
                mean.add_at(place, Vector::new(simd, lanes));
            }
        );
        log_density
            .iter_mut()
            .zip(draw.log_density)
            .for_each(|(mean, one)| *mean += one / count as f64);
    }
    let values = dispatch!(query.arch, |simd| mean.log_probabilities(
        simd,
        0..vectors,
        count
    ));
    let values = ArrayView2::from_shape((rows, classes), bytemuck::cast_slice(&values))
        .expect("long enough");
    Ok(Posterior {
        values: values.to_owned(),
        log_density,
    })
}

/// Sixteen points share a pass, which visits every tile that any of them needs. So neighbours are
/// first brought together.
fn at_points(index: &Index, points: Array2<f32>, query: &Query) -> Result<Posterior, Error> {
    let mut order = Vec::from_iter(0..points.nrows());
    let mut places = vec![0; points.nrows()];
    sort_into_leaves(points.view(), &mut order, LANES);
    for (place, &row) in order.iter().enumerate() {
        places[row] = place;
    }
    let points = select_rows(&points, &order);
    let query = Query::at(points.view()).with_arch(query.arch);
    let (sorted, _) = forward(&index.memory, &query, Purpose::Predict(Some(index)))?;
    let log_density = places
        .iter()
        .map(|&place| sorted.log_density[place])
        .collect();
    Ok(Posterior {
        values: select_rows(&sorted.values, &places),
        log_density,
    })
}

/// ndarray's `select` takes several times as long over short rows.
fn select_rows(values: &Array2<f32>, rows: &[usize]) -> Array2<f32> {
    Array2::from_shape_fn((rows.len(), values.ncols()), |(row, column)| {
        values[[rows[row], column]]
    })
}
