use std::path::PathBuf;

use anyhow::{Result, bail, ensure};
use cipae::Decoder;
use clap::Args;
use ip_data::{Dataset, ImageShape};
use ip_pipeline::{Pipeline, Schema};
use ip_plot::{Axis, Picture};
use ip_terminal::failure::Usage;
use ip_terminal::output::{note, write_to};
use ndarray::Array2;

use crate::source::{Data, SavedModel};

/// Images in a line of the picture, and on each side of a grid.
const COLUMNS: usize = 16;

/// White pixels between two images.
const GAP: usize = 2;

/// The most latent variables that a grid has a line for.
const MOST_GRID_LINES: usize = 100;

#[derive(Args)]
pub struct Reconstruct {
    #[command(flatten)]
    model: SavedModel,

    #[command(flatten)]
    data: Data,

    /// Where to write the picture
    #[arg(short, long, value_name = "OUT.png")]
    output: PathBuf,

    /// How many of the first images to show, each above its reconstruction
    #[arg(long, value_name = "N", default_value_t = 48, value_parser = clap::value_parser!(u32).range(1..=10_000))]
    count: u32,

    /// Use only these latent variables, counted from 1, such as 1,3
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    variables: Vec<usize>,

    /// Decode a grid instead: over the plane of two variables, or else one line for each
    #[arg(long, conflicts_with = "count")]
    grid: bool,
}

impl Reconstruct {
    pub fn run(&self, offline: bool) -> Result<()> {
        self.model.check_output(&self.output, &self.data)?;
        let pipeline = self.model.open()?;
        let stored = pipeline.stored_decoder()?;
        let Schema::Images(shape) = &pipeline.description().schema else {
            unreachable!("only models of images have decoders")
        };
        let data = self.data.load_for(&pipeline, false, offline)?;
        ensure!(data.rows() > 0, "{}: there are no images", self.data);
        let shown = if self.grid {
            0
        } else {
            data.rows().min(self.count as usize)
        };
        let decoder = match stored {
            Some(decoder) => decoder,
            None => self.borrowed_decoder(&pipeline, &data, shown)?,
        };
        let decoder = self.narrowed(decoder)?;
        let (images, columns) = if self.grid {
            (grid(&decoder)?, COLUMNS)
        } else {
            let first_images = data.select(&Vec::from_iter(0..shown));
            self.pairs(&pipeline, &decoder, &first_images, *shape)?
        };
        let shape = (shape.channels, shape.height, shape.width);
        let picture = Picture::mosaic(images.view(), shape, columns, GAP)?;
        write_to(Some(&self.output), |out| Ok(out.write_all(&picture.png())?))
    }

    /// A decoder for a classifier, which holds no images. It is made of the images that are not
    /// shown, because an image in the decoder would rebuild itself.
    fn borrowed_decoder(
        &self,
        pipeline: &Pipeline,
        data: &Dataset,
        shown: usize,
    ) -> Result<Decoder> {
        ensure!(
            shown < data.rows(),
            "the model holds no images, so it rebuilds these from the others in {}; lower --count to leave some",
            self.data
        );
        let others = data.select(&Vec::from_iter(shown..data.rows()));
        let decoder = pipeline
            .decoder_of(&others.features)
            .map_err(|error| self.data.blame(error))?;
        note(format_args!(
            "The model holds no images, so {} images of {} serve as its decoder.",
            decoder.memory().rows(),
            self.data
        ));
        Ok(decoder)
    }

    /// The decoder of only the variables that were asked for.
    fn narrowed(&self, decoder: Decoder) -> Result<Decoder> {
        if self.variables.is_empty() {
            return Ok(decoder);
        }
        let usage = Usage(format!(
            "--variables must be distinct numbers from 1 to {}",
            decoder.memory().dimensions()
        ));
        let indices = Vec::from_iter(self.variables.iter().map(|number| number.wrapping_sub(1)));
        Ok(decoder.subspace(&indices).map_err(|_| usage)?)
    }

    /// Lines of images, each followed by a line of their reconstructions, and their length.
    fn pairs(
        &self,
        pipeline: &Pipeline,
        decoder: &Decoder,
        shown: &Dataset,
        shape: ImageShape,
    ) -> Result<(Array2<f32>, usize)> {
        let rebuilt = pipeline
            .reconstruct(decoder, &shown.features)
            .map_err(|error| self.data.blame(error))?;
        let rows = Vec::from_iter(0..shown.rows());
        let columns = COLUMNS.min(shown.rows());
        let originals = ip_nn::gather(&shown.features.pixels(&rows, shape)?, &rows)?;
        let mut images =
            Array2::ones((2 * shown.rows().next_multiple_of(columns), rebuilt.ncols()));
        for row in 0..shown.rows() {
            let place = row + row / columns * columns;
            images.row_mut(place).assign(&originals.row(row));
            images.row_mut(place + columns).assign(&rebuilt.row(row));
        }
        Ok((images, columns))
    }
}

fn grid(decoder: &Decoder) -> Result<Array2<f32>> {
    let means = decoder.memory().gaussians().means();
    let steps = |variable| Axis::around("", means.column(variable).iter().copied()).steps(COLUMNS);
    if means.ncols() == 2 {
        return Ok(decoder.decode_plane(&steps(0), &steps(1))?);
    }
    if means.ncols() > MOST_GRID_LINES {
        bail!(Usage(format!(
            "--grid shows at most {MOST_GRID_LINES} variables; choose some with --variables"
        )));
    }
    let line = |variable| decoder.subspace(&[variable])?.decode_line(&steps(variable));
    let lines = (0..means.ncols()).map(line).collect::<Result<_, _>>()?;
    Ok(ip_nn::stack_rows(lines)?)
}
