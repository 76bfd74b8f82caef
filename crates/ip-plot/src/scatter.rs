//! Thousands of points in a plane, coloured and named by class.

use crate::chart::COLOURS;
use crate::{Axis, Chart, Error, Figure, Picture};

/// Classes beyond this many are not named, as the names would hide the points.
const MOST_NAMES: usize = 30;

/// With more points than this, the dots are smaller.
const MOST_LARGE_DOTS: usize = 2000;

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
    let dot_side = if points.len() > MOST_LARGE_DOTS { 2 } else { 4 };
    let width = f64::from(size.0);
    let height = f64::from(size.1);
    let mut by_class = vec![Vec::new(); names.len()];
    for &([x, y], class) in points {
        let x = share(&chart.x, x) * width;
        let y = (1.0 - share(&chart.y, y)) * height;
        let is_inside = (0.0..width).contains(&x) && (0.0..height).contains(&y);
        if !is_inside {
            continue;
        }
        let colour = palette[class % palette.len()];
        for down in 0..dot_side {
            for across in 0..dot_side {
                picture.set(x as usize + across, y as usize + down, colour);
            }
        }
        if let Some(class_points) = by_class.get_mut(class) {
            class_points.push([x as i32, y as i32]);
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
