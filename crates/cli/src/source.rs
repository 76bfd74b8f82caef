//! The DATA and MODEL arguments.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use ip_data::{Dataset, NamedSet, Store};
use ip_pipeline::Pipeline;

#[derive(Args)]
pub struct Data {
    /// A named set, such as mnist:train, fashion-mnist:test or mfeat-pix:train
    #[arg(value_name = "DATA")]
    set: NamedSet,
}

impl Data {
    pub fn load(&self, offline: bool) -> Result<Dataset> {
        let mut store = Store::from_env()?;
        store.offline |= offline;
        Ok(store.load(&self.set, &mut indet::progress::downloads())?)
    }
}

#[derive(Args)]
pub struct SavedModel {
    /// A file written by `indet fit`
    #[arg(value_name = "MODEL")]
    pub path: PathBuf,

    /// Latent points to average over; 0 takes the latent mean [default: as stored in the model]
    #[arg(long, value_name = "C")]
    draws: Option<usize>,
}

impl SavedModel {
    pub fn open(&self) -> Result<Pipeline> {
        let pipeline = Pipeline::open(&self.path)?;
        Ok(match self.draws {
            Some(draws) => pipeline.with_draws(draws)?,
            None => pipeline,
        })
    }
}
