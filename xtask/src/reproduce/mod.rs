//! `cargo xtask reproduce`: runs experiments, and writes what they find.

mod cache;
mod experiments;
mod lab;
mod publish;
mod section;

use std::path::PathBuf;

use anyhow::{Result, bail};
use clap::Args;
use clap::builder::PossibleValuesParser;
use ip_data::Store;
use ip_terminal::output::{note, print};

use cache::Cache;
use experiments::{EXPERIMENTS, Experiment};
use lab::{Effort, Lab, Unavailable};
pub use section::{Cell, Table};

#[derive(Args)]
pub struct Reproduce {
    /// The experiments to run; a slow cell brings its whole table [default: all but the slow cells]
    #[arg(value_name = "EXPERIMENT", value_parser = PossibleValuesParser::new(EXPERIMENTS.iter().flat_map(Experiment::names)))]
    names: Vec<String>,

    /// Everything, with the paper's number of seeds
    #[arg(long)]
    full: bool,

    /// Seeds for each figure [default: 3, or 10 with --full; fewer for slow runs]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..=1000))]
    seeds: Option<u64>,

    /// Where the results and the cache of finished runs go [default: target/reproduce]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,

    /// Also update the sections of docs/results.md that were run
    #[arg(long)]
    bless: bool,
}

impl Reproduce {
    pub fn run(&self, store: Store) -> Result<()> {
        let out = self
            .out
            .clone()
            .unwrap_or_else(|| crate::workspace::root().join("target/reproduce"));
        let effort = Effort {
            seeds: self.seeds,
            full: self.full,
            names: self.names.clone(),
        };
        let lab = Lab::new(store, Cache::open(out.join("cache"))?, effort);
        let mut sections = Vec::new();
        let mut skipped = Vec::new();
        let mut failures = 0;
        for experiment in EXPERIMENTS {
            let name = experiment.name;
            let is_named = experiment
                .names()
                .any(|name| self.names.iter().any(|given| given == name));
            if !is_named && !self.names.is_empty() {
                continue;
            }
            note(format_args!("Running {name}"));
            match (experiment.run)(&lab) {
                Ok(section) => {
                    print(section.markdown(&out.join("figures").to_string_lossy()))?;
                    skipped.extend(section.skipped.iter().map(|part| format!("{name}, {part}")));
                    sections.push((name, section));
                }
                Err(error) if error.is::<Unavailable>() => skipped.push(format!("{name}: {error}")),
                Err(error) => {
                    note(format_args!("error: {name} failed: {error:#}"));
                    failures += 1;
                }
            }
        }
        skipped.extend(lab.missing_data());
        if !skipped.is_empty() {
            print(publish::skipped_markdown(&skipped))?;
        }
        publish::write(&out, &sections, &skipped)?;
        note(format_args!("The results are in {}", out.display()));
        if self.bless {
            publish::bless(&crate::workspace::root().join("docs"), &sections)?;
        }
        if failures > 0 || lab.found_damage() {
            bail!("not every experiment could be run; see above");
        }
        Ok(())
    }
}
