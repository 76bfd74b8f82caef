//! ResNet-50's workloads. Their time does not depend on the weights or the pixels, so both are random.

use std::time::Instant;

use anyhow::Result;
use ip_nn::{Architecture, Device, Encoder, Layout, Network, Schedule, Stream, Trunk, softmax};
use ndarray::Array2;

use crate::timing::{Timer, time};

const BATCH: usize = 64;
const EMBEDDED_IMAGES: usize = 192;

fn random(side: usize, images: usize, device: Device) -> Result<(Trunk, Array2<f32>)> {
    let layout = Layout {
        architecture: Architecture::Resnet50,
        channels: 3,
        height: side,
        width: side,
        standardise: true,
    };
    let pixels = Array2::from_shape_fn((images, layout.input_width()), |(image, place)| {
        ((image * 131 + place * place) % 256) as f32 / 255.0
    });
    let trunk = Trunk::random(layout, &mut Schedule::default().rng(Stream::Trunk))?;
    Ok((trunk.on(device)?, pixels))
}

pub fn features<'a>(side: usize, device: Device) -> Result<Timer<'a>> {
    let (trunk, images) = random(side, EMBEDDED_IMAGES, device)?;
    Ok(Box::new(move |repeats| {
        time(repeats, || Ok(trunk.features(&images)?))
    }))
}

/// Steps after the first, which touches the memory. The loss is the sum of ten outputs.
pub fn fine_tuning<'a>(side: usize, device: Device) -> Result<Timer<'a>> {
    let (trunk, images) = random(side, BATCH, device)?;
    let top = softmax::Config {
        hidden: Vec::new(),
        ..Default::default()
    }
    .new_encoder(trunk.layout().features(), 10)?
    .on(device)?;
    let start = Network {
        trunk: Some(trunk),
        top,
        checkpoint: None,
    };
    let rows = Vec::from_iter(0..BATCH);
    Ok(Box::new(move |steps| {
        let mut network = start.clone();
        let mut learner = network.learner();
        let mut step = || {
            learner
                .forward(&images, &rows)
                .and_then(|out| learner.update(Array2::ones(out.dim()), 1e-6))
        };
        step()?;
        let start = Instant::now();
        for _ in 0..steps {
            step()?;
        }
        Ok(start.elapsed())
    }))
}
