//! The options that choose how images are encoded.

use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::Args;
use ip_data::Store;
use ip_pipeline::{Embedding, EncoderKind, Vision};

#[derive(Args)]
pub struct ImageOptions {
    /// A safetensors file of ResNet-50's weights [default: ImageNet's, downloaded on first use]
    #[arg(long, value_name = "FILE", help_heading = "Images")]
    pub weights: Option<PathBuf>,

    /// The side, in pixels, that images are stretched to [default: by their size and the encoder]
    #[arg(long, value_name = "PIXELS", help_heading = "Images", value_parser = clap::value_parser!(u16).range(1..=1024))]
    image_size: Option<u16>,
}

pub fn store(offline: bool) -> Result<Store> {
    let mut store = Store::from_env()?;
    // In a clone of indet, this folder has the Multiple Features set.
    store.other_roots.push("datasets".into());
    Ok(Store {
        offline: store.offline || offline,
        ..store
    })
}

/// Features are cached in the user's store, if they have one.
pub fn embedding(read_only: bool) -> Embedding {
    let cache = Store::from_env().ok().map(|store| store.feature_cache());
    Embedding {
        cache,
        read_only,
        progress: Some(indet::progress::embedding),
    }
}

impl ImageOptions {
    pub fn read_weights(&self, offline: bool) -> Result<Vec<u8>> {
        match &self.weights {
            Some(path) => std::fs::read(path).with_context(|| path.display().to_string()),
            None => Ok(store(offline)?.resnet50_weights(&mut indet::progress::downloads())?),
        }
    }

    pub fn vision<'a>(&self, encoder: EncoderKind, weights: &'a [u8]) -> Vision<'a> {
        let checkpoints = Store::from_env().ok().map(|store| store.checkpoints());
        Vision {
            encoder,
            image_size: self.image_size.map(usize::from),
            weights,
            checkpoints,
            embedding: embedding(false),
            ..Vision::default()
        }
    }

    /// Names the weights in an error about them, and otherwise the data.
    pub fn blame(&self, error: ip_pipeline::Error, data: &crate::source::Data) -> anyhow::Error {
        match (&error, &self.weights) {
            (ip_pipeline::Error::Weights(_), Some(path)) => {
                anyhow::Error::from(error).context(path.display().to_string())
            }
            _ => data.blame(error),
        }
    }
}
