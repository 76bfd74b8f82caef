//! Max pooling.

use ip_prob::dispatch;
use ip_prob::simd::Vector;
use rayon::prelude::*;

use super::maps::{Grid, Maps, TASK_ROWS};
use super::window::links;
use crate::architecture::SlidingWindow;

/// The largest value in each window, and the tap that it is at: the first, if several are equal.
pub(super) fn max_pool(input: &Maps, window: SlidingWindow) -> [Maps; 2] {
    let grid = window.output(input.grid);
    let mut largest = input.sibling(grid, input.channels);
    let mut winners = input.sibling(grid, input.channels);
    largest
        .bands(TASK_ROWS)
        .zip(winners.bands(TASK_ROWS))
        .for_each(|(mut largest, mut winners)| {
            let first = largest.first;
            let rows = largest.vectors.len() / largest.stride;
            let links = links(grid, first..first + rows, window.taps(), |place, tap| {
                window.source(input.grid, place, tap)
            });
            dispatch!(|simd| for ((row, largest), (_, winners)) in
                largest.rows().zip(winners.rows())
            {
                let mut is_first = true;
                for tap in 0..window.taps() {
                    let Some(source) = links[tap * rows + row - first] else {
                        continue;
                    };
                    let tap = Vector::splat(simd, tap as f32);
                    for ((largest, winner), &value) in
                        largest.iter_mut().zip(&mut *winners).zip(input.row(source))
                    {
                        let value = Vector::new(simd, value);
                        let best = Vector::new(simd, *largest);
                        if is_first {
                            *largest = value.lanes;
                            *winner = tap.lanes;
                        } else {
                            *largest = value.if_above(best, value, best).lanes;
                            *winner = value.if_above(best, tap, Vector::new(simd, *winner)).lanes;
                        }
                    }
                    is_first = false;
                }
            });
        });
    [largest, winners]
}

/// Takes the slopes of pooled values back to the rows of `grid` that won.
pub(super) fn unpool(slopes: &Maps, winners: &Maps, window: SlidingWindow, grid: Grid) -> Maps {
    let mut out = slopes.sibling(grid, slopes.channels);
    out.bands(TASK_ROWS).for_each(|mut band| {
        let first = band.first;
        let rows = band.vectors.len() / band.stride;
        let links = links(grid, first..first + rows, window.taps(), |place, tap| {
            window.reader(slopes.grid, place, tap)
        });
        band.vectors.fill(Default::default());
        dispatch!(|simd| for (row, out) in band.rows() {
            for tap in 0..window.taps() {
                let Some(reader) = links[tap * rows + row - first] else {
                    continue;
                };
                let tap = Vector::splat(simd, tap as f32);
                for ((out, &slope), &winner) in out
                    .iter_mut()
                    .zip(slopes.row(reader))
                    .zip(winners.row(reader))
                {
                    let won = Vector::new(simd, winner).if_same_bits(
                        tap,
                        Vector::new(simd, slope),
                        tap.filled(0.0),
                    );
                    *out = (won + *out).lanes;
                }
            }
        });
    });
    out
}
