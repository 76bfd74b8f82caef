//! The parts that the paper's pictures of a latent space are made of.

use anyhow::{Result, bail};
use cipae::Decoder;
use ip_core::Query;
use ip_data::Features;
use ip_plot::{Axis, Chart, Figure, Picture, scatter};
use ndarray::{Array2, ArrayView2, s};

use super::latent_run::LatentRun;
use crate::reproduce::lab::Data;

const GARMENTS: [&str; 10] = [
    "T-shirt", "Trouser", "Pullover", "Dress", "Coat", "Sandal", "Shirt", "Sneaker", "Bag", "Boot",
];

/// Images on a side of a decoded plane, and in a decoded line.
const PLANE_IMAGES: usize = 15;
const LINE_IMAGES: usize = 30;

/// Points on a side of a map of probabilities.
const MAP_POINTS: usize = 80;

/// The side in pixels of a plane that fills half of a figure's width.
pub const PLANE_SIDE: u32 = 476;

/// The side in pixels of a map of probabilities, and how many maps make a line.
const MAP_SIDE: u32 = 140;
const MAPS_IN_A_LINE: usize = 5;

/// The side in pixels of each image in a decoded line.
const IMAGE_SIDE: u32 = 32;

fn class_names(data: &Data) -> Vec<String> {
    match &*data.name {
        "fashion-mnist" => GARMENTS.map(String::from).into(),
        "dogs-vs-cats" => vec!["Cat".into(), "Dog".into()],
        _ => (0..data.labels()[0].classes())
            .map(|class| class.to_string())
            .collect(),
    }
}

/// The plane of a run's test rows.
fn plane(title: &str, run: &LatentRun) -> Chart {
    let axis =
        |label, index: usize| Axis::around(label, run.test_points.iter().map(|point| point[index]));
    Chart::new(title, axis("z¹", 0), axis("z²", 1))
}

fn mosaic(images: ArrayView2<f32>, columns: usize, data: &Data) -> Result<Picture> {
    let Features::Images(shape, _) = &data.train.features else {
        bail!("{} is not a set of images", data.name)
    };
    Ok(Picture::mosaic(
        images,
        (shape.channels, shape.height, shape.width),
        columns,
        0,
    )?)
}

pub fn test_rows(title: &str, run: &LatentRun, data: &Data, side: u32) -> Result<Figure> {
    let classes = data.labels()[1]
        .indices()
        .iter()
        .map(|&class| class as usize);
    let points = Vec::from_iter(run.test_points.iter().copied().zip(classes));
    Ok(scatter(
        &plane(title, run),
        &points,
        &class_names(data),
        (side, side),
    )?)
}

/// `P(class | z)` over the plane, one map a class.
pub fn class_maps(title: &str, run: &LatentRun, data: &Data) -> Result<Figure> {
    let chart = plane("", run);
    let points = cipae::plane(&chart.x.steps(MAP_POINTS), &chart.y.steps(MAP_POINTS));
    let probabilities = run
        .memory(data)?
        .posterior(&Query::at(points.view()))?
        .values
        .exp();
    let map = |(name, values): (String, ndarray::ArrayView1<f32>)| {
        let picture = Picture::heat_map(values.to_shape((MAP_POINTS, MAP_POINTS))?.view())?;
        Ok(Chart {
            title: name,
            ..chart.clone()
        }
        .draw_over(&picture, (MAP_SIDE, MAP_SIDE))?)
    };
    let maps = class_names(data)
        .into_iter()
        .zip(probabilities.columns())
        .map(map)
        .collect::<Result<Vec<_>>>()?;
    Ok(Figure::grid(title, &maps, MAPS_IN_A_LINE))
}

/// The decoded plane. Beside each axis, inverted, is what that variable gives alone.
pub fn decoded_plane(title: &str, run: &LatentRun, data: &Data, side: u32) -> Result<Figure> {
    let mut chart = plane(title, run);
    let decoder = run.decoder(data)?;
    let across = chart.x.steps(PLANE_IMAGES);
    let up = chart.y.steps(PLANE_IMAGES);
    let both = decoder.decode_plane(&across, &up)?;
    let lines = PLANE_IMAGES + 1;
    let alone =
        |variable, values| anyhow::Ok(1.0 - decoder.subspace(&[variable])?.decode_line(values)?);
    let mut images = Array2::ones((lines * lines, both.ncols()));
    for (line, part) in both
        .axis_chunks_iter(ndarray::Axis(0), PLANE_IMAGES)
        .enumerate()
    {
        images
            .slice_mut(s![line * lines + 1..(line + 1) * lines, ..])
            .assign(&part);
    }
    images
        .slice_mut(s![PLANE_IMAGES * lines + 1.., ..])
        .assign(&alone(0, &across)?);
    images
        .slice_mut(s![..PLANE_IMAGES * lines;lines, ..])
        .assign(&alone(1, &up)?.slice(s![..;-1, ..]));
    for axis in [&mut chart.x, &mut chart.y] {
        axis.range.start -= (axis.range.end - axis.range.start) / PLANE_IMAGES as f64;
    }
    Ok(chart.draw_over(&mosaic(images.view(), lines, data)?, (side, side))?)
}

/// The paper's three views of a plane, under these letters.
pub fn whole_plane(
    title: &str,
    [first, second, third]: [char; 3],
    run: &LatentRun,
    data: &Data,
) -> Result<Figure> {
    let pair = [
        test_rows(
            &format!("({first}) The test images' latent means"),
            run,
            data,
            PLANE_SIDE,
        )?,
        decoded_plane(
            &format!("({third}) Decoded; at the edges, one variable alone"),
            run,
            data,
            PLANE_SIDE,
        )?,
    ];
    let maps = class_maps(
        &format!("({second}) Each class's probability, from 0 (light) to 1 (dark)"),
        run,
        data,
    )?;
    Ok(Figure::grid(title, &[Figure::grid("", &pair, 2), maps], 1))
}

/// One line of images for each latent variable.
pub fn each_variable(title: &str, run: &LatentRun, data: &Data) -> Result<Figure> {
    let whole = run.decoder(data)?;
    let decoders = (0..whole.memory().dimensions()).map(|variable| whole.subspace(&[variable]));
    decoded_lines(
        title,
        ("Variable", 1),
        &decoders.collect::<Result<Vec<_>, _>>()?,
        data,
    )
}

/// One line of images for each decoder of a single variable, numbered upwards from `first`.
pub fn decoded_lines(
    title: &str,
    (label, first): (&str, usize),
    decoders: &[Decoder],
    data: &Data,
) -> Result<Figure> {
    let means = decoders
        .iter()
        .flat_map(|decoder| decoder.memory().gaussians().means());
    let x = Axis::around("The variable's value", means.copied());
    let end = first + decoders.len();
    let y = Axis::new(label, first as f64 - 0.5..end as f64 - 0.5);
    let lines = decoders
        .iter()
        .rev()
        .map(|decoder| decoder.decode_line(&x.steps(LINE_IMAGES)));
    let images = ip_nn::stack_rows(lines.collect::<Result<_, _>>()?)?;
    let picture = mosaic(images.view(), LINE_IMAGES, data)?;
    let width = IMAGE_SIDE * LINE_IMAGES as u32;
    let height = IMAGE_SIDE * decoders.len() as u32;
    Ok(Chart::new(title, x, y).draw_over(&picture, (width, height))?)
}
