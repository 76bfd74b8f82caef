//! Which input positions an output position sees.

use super::maps::Grid;
use crate::architecture::SlidingWindow;

impl SlidingWindow {
    pub(super) fn output(self, input: Grid) -> Grid {
        Grid {
            height: input.height.div_ceil(self.stride),
            width: input.width.div_ceil(self.stride),
            ..input
        }
    }

    /// The row of `input` that an output place reads at a tap, unless that is padding.
    #[inline(always)]
    pub(super) fn source(
        self,
        input: Grid,
        [line, column, image]: [usize; 3],
        tap: usize,
    ) -> Option<usize> {
        let along = |place: usize, offset: usize, length: usize| {
            (place * self.stride + offset)
                .checked_sub(self.padding())
                .filter(|&place| place < length)
        };
        Some(input.row([
            along(line, tap / self.size, input.height)?,
            along(column, tap % self.size, input.width)?,
            image,
        ]))
    }

    /// The row of `output` that reads an input place at a tap, if one does.
    #[inline(always)]
    pub(super) fn reader(
        self,
        output: Grid,
        [line, column, image]: [usize; 3],
        tap: usize,
    ) -> Option<usize> {
        let along = |place: usize, offset: usize, length: usize| {
            let start = (place + self.padding()).checked_sub(offset)?;
            Some(start / self.stride)
                .filter(|&place| place * self.stride == start && place < length)
        };
        Some(output.row([
            along(line, tap / self.size, output.height)?,
            along(column, tap % self.size, output.width)?,
            image,
        ]))
    }
}

/// The rows that each tap links `rows` of a grid to, tap after tap. It asks once for each position.
pub(super) fn links(
    grid: Grid,
    rows: std::ops::Range<usize>,
    taps: usize,
    link: impl Fn([usize; 3], usize) -> Option<usize>,
) -> Vec<Option<usize>> {
    let mut links = vec![None; taps * rows.len()];
    let mut row = rows.start;
    while row < rows.end {
        let place = grid.place(row);
        let count = (grid.images - place[2]).min(rows.end - row);
        for (tap, links) in links.chunks_mut(rows.len()).enumerate() {
            if let Some(first) = link(place, tap) {
                links[row - rows.start..][..count]
                    .iter_mut()
                    .zip(first..)
                    .for_each(|(to, row)| *to = Some(row));
            }
        }
        row += count;
    }
    links
}
