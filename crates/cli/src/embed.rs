use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Result, ensure};
use clap::Args;
use ip_data::{Known, Wanted};
use ip_pipeline::{Recipe, ResNet50};
use ip_terminal::output::{check_output, note, shown, write_to};

use crate::device::DeviceOption;
use crate::encoder::ImageOptions;
use crate::source::Data;

#[derive(Args)]
pub struct Embed {
    /// Where to write the arrays: `x`, and `y` and `file` if the images have labels and names
    #[arg(short, long, value_name = "OUT.npz")]
    output: PathBuf,

    #[command(flatten)]
    device: DeviceOption,

    #[command(flatten)]
    data: Data,

    #[command(flatten)]
    images: ImageOptions,
}

impl Embed {
    pub fn run(&self, offline: bool) -> Result<()> {
        let device = self.device.open()?;
        check_output(
            &self.output,
            self.data.files().chain(self.images.weights.clone()),
        )?;
        let any_images = Known {
            images: true,
            label: "label".into(),
            ..Known::default()
        };
        let data = self.data.load(Wanted::Known(&any_images), offline)?;
        ensure!(
            data.features.image_shape().is_some(),
            "{}: this is a table, and only images can be embedded",
            self.data
        );
        let weights = self.images.read_weights(offline)?;
        let resnet = ResNet50 {
            weights: weights.into(),
            fine_tune: false,
        };
        let recipe = Recipe {
            images: self.images.recipe(Some(Arc::new(resnet))),
            device,
            ..Recipe::default()
        };
        let encoder = recipe
            .encoder_for(&data.features)
            .map_err(|error| self.images.blame(error, &self.data))?;
        let encoder = encoder.expect("the recipe has an encoder");
        let features = recipe
            .images
            .embedding
            .features(&*encoder, &data.features)?;
        let mut texts = Vec::new();
        if let Some(named) = &data.labels {
            texts.push((
                "y",
                named
                    .labels
                    .indices()
                    .iter()
                    .map(|&class| named.classes[class as usize].clone())
                    .collect(),
            ));
        }
        if let Some(photos) = data.features.photos() {
            texts.push((
                "file",
                (0..data.rows()).map(|row| photos.name(row)).collect(),
            ));
        }
        write_to(Some(&self.output), |out| {
            Ok(ip_data::write_npz(out, features.view(), &texts)?)
        })?;
        note(format_args!(
            "Embedded {} images at {} pixels. Saved {}.",
            data.rows(),
            encoder.shape().width,
            shown(&self.output)
        ));
        Ok(())
    }
}
