//! indet beside its peers: on timed workloads, or on a suite of real tables.

mod peers;
mod scoreboard;
mod tables;
mod workloads;

use std::path::PathBuf;

use anyhow::Result;
use clap::{Args, Subcommand};
use ip_data::Store;

#[derive(Args)]
pub struct Compare {
    #[command(subcommand)]
    suite: Option<Suite>,

    #[command(flatten)]
    workloads: workloads::Workloads,

    /// A Python with the packages of benches/peers/requirements.txt
    #[arg(
        long,
        global = true,
        env = "INDET_PEER_PYTHON",
        default_value = "python3"
    )]
    python: PathBuf,
}

#[derive(Subcommand)]
enum Suite {
    /// Compare log loss and speed with CatBoost and LightGBM on real mixed tables
    Tables(tables::Tables),
}

impl Compare {
    pub fn run(&self, store: &Store) -> Result<()> {
        match &self.suite {
            Some(Suite::Tables(tables)) => tables.run(&self.python),
            None => self.workloads.run(store, &self.python),
        }
    }
}
