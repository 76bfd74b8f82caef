//! Thousands of points in a plane, coloured and named by class.

use crate::chart::COLOURS;
use crate::{Axis, Chart, Error, Figure, Picture};

/// Classes beyond this many are not named, as the names would hide the points.
const MOST_NAMES: usize = 30;

/// Draws `points`, each with its class, on the linear axes of `chart`. A class's name stands at
/// the median of its points. `size` is that of the area inside the axes.
///
/// # Errors
/// As [`Chart::draw`].
pub fn scatter(
    chart: &Chart,
    points: &[([f32; 2], usize)],
    names: &[String],
    size: (u32, u32),
) -> Result<Figure, Error> {
    let mut picture = Picture::blank(size.0 as usize, size.1 as usize)?;
    let palette = COLOURS.map(|colour| [colour.0, colour.1, colour.2]);
    let share = |axis: &Axis, value: f32| {
        (f64::from(value) - axis.range.start) / (axis.range.end - axis.range.start)
    };
    let dot = if points.len() > 2000 { 2 } else { 4 };
    let mut by_class = vec![Vec::new(); names.len()];
    for &([x, y], class) in points {
        let x = share(&chart.x, x) * f64::from(size.0);
        let y = (1.0 - share(&chart.y, y)) * f64::from(size.1);
        if (0.0..f64::from(size.0)).contains(&x) && (0.0..f64::from(size.1)).contains(&y) {
            (0..dot * dot).for_each(|part| {
                picture.set(
                    x as usize + part % dot,
                    y as usize + part / dot,
                    palette[class % palette.len()],
                )
            });
            by_class
                .get_mut(class)
                .into_iter()
                .for_each(|its| its.push([x as i32, y as i32]));
        }
    }
    let median = |points: &mut Vec<[i32; 2]>, axis: usize| {
        points.sort_by_key(|point| point[axis]);
        points[points.len() / 2][axis]
    };
    let named = names
        .iter()
        .zip(&mut by_class)
        .filter(|(_, points)| !points.is_empty())
        .take(MOST_NAMES);
    let labels = Vec::from_iter(
        named.map(|(name, points)| (&name[..], (median(points, 0), median(points, 1)))),
    );
    chart.draw_labelled(&picture, size, &labels)
}
