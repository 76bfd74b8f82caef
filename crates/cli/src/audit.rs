use anyhow::Result;
use clap::Args;

#[derive(Args)]
pub struct Audit {}

impl Audit {
    pub fn run(&self, _offline: bool) -> Result<()> {
        Ok(())
    }
}
