//! The options that choose how images are encoded.

use std::fmt::Display;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, Result};
use clap::Args;
use ip_data::Store;
use ip_pipeline::{Backbone, Embedding, ImageRecipe};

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
        progress: Some(ip_terminal::progress::embedding),
    }
}

impl ImageOptions {
    pub fn read_weights(&self, offline: bool) -> Result<Vec<u8>> {
        match &self.weights {
            Some(path) => std::fs::read(path).with_context(|| path.display().to_string()),
            None => Ok(store(offline)?.resnet50_weights(&mut ip_terminal::progress::downloads())?),
        }
    }

    pub fn recipe(&self, encoder: Option<Arc<dyn Backbone>>) -> ImageRecipe {
        let checkpoints = Store::from_env().ok().map(|store| store.checkpoints());
        ImageRecipe {
            encoder,
            image_size: self.image_size.map(usize::from),
            checkpoints,
            embedding: embedding(false),
            thumbnails: false,
        }
    }

    /// Names the weights in an error about them, and otherwise the data.
    pub fn blame(&self, error: ip_pipeline::Error, data: &impl Display) -> anyhow::Error {
        let culprit = match (&error, &self.weights) {
            (ip_pipeline::Error::Weights(_), Some(path)) => path.display().to_string(),
            _ => data.to_string(),
        };
        anyhow::Error::from(error).context(culprit)
    }
}
