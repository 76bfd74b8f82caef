use anyhow::Result;
use clap::Args;

#[derive(Args)]
pub struct Drift {}

impl Drift {
    pub fn run(&self, _offline: bool) -> Result<()> {
        Ok(())
    }
}
