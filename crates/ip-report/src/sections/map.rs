//! The rows as points in a plane.

use ip_plot::{Axis, Chart, Marker, Page, Series};

use crate::error::Error;
use crate::facts::Facts;
use crate::wording::count;

/// The most rows in the map, and its width and height in pixels.
const MOST_POINTS: usize = 5000;
const SIZE: (u32, u32) = (480, 360);

const MOST_LEGEND_LINES: usize = 30;

pub(crate) fn write(page: &mut Page, facts: &Facts) -> Result<(), Error> {
    let all_rows = facts.data.rows();
    let rows = Vec::from_iter((0..all_rows).step_by(all_rows.div_ceil(MOST_POINTS)));
    let map = facts.pipeline.map(&facts.data.features.select(&rows))?;
    let labels = facts.labelled.as_ref().and(facts.data.labels.as_ref());
    let names = labels.map_or(&facts.description.classes, |named| &named.classes);
    let class_of = |&row: &usize| match labels {
        Some(named) => named.labels.indices()[row] as usize,
        None => facts.predicted.log_probabilities.top_class(row),
    };
    let axis =
        |label, index: usize| Axis::around(label, map.points.iter().map(|point| point[index]));
    let mut chart = Chart::new(
        "Latent map",
        axis("First principal component", 0),
        axis("Second principal component", 1),
    );
    for (class, name) in names.iter().enumerate().take(MOST_LEGEND_LINES) {
        chart
            .series
            .push(Series::points(name, class, Marker::Circle, Vec::new()));
    }
    page.heading("Latent map");
    page.paragraph(&format!(
        "{} rows as the model sees them, coloured by {}. Rows that it takes to be alike lie together. \
         The plane is the one where {} vary most.",
        count(rows.len()),
        if labels.is_some() { "label" } else { "prediction" },
        map.space
    ));
    let points = Vec::from_iter(map.points.into_iter().zip(rows.iter().map(class_of)));
    page.figure(&ip_plot::scatter(&chart, &points, names, SIZE)?);
    Ok(())
}
