use std::path::PathBuf;

use anyhow::{Result, bail};
use clap::Args;
use clap::builder::PossibleValuesParser;
use indet::output::{note, print};
use ip_data::{Error, SOURCES, Store};

#[derive(Args)]
pub struct Data {
    /// The sets to get [default: all]
    #[arg(value_name = "NAME", ignore_case = true, value_parser = PossibleValuesParser::new(SOURCES.map(|source| source.name)))]
    names: Vec<String>,

    /// Take the files from this folder or file, and download nothing
    #[arg(long, value_name = "PATH")]
    from: Option<PathBuf>,
}

impl Data {
    pub fn run(&self, store: &Store) -> Result<()> {
        let store = Store { offline: store.offline || self.from.is_some(), ..store.clone() };
        let wanted =
            |name| self.names.is_empty() || self.names.iter().any(|given| given.eq_ignore_ascii_case(name));
        let (mut ready, mut failures) = (0, Vec::new());
        for source in SOURCES.into_iter().filter(|source| wanted(source.name)) {
            let imported = self.from.as_ref().map(|from| store.import(source, from)).transpose();
            match imported.and_then(|_| store.fetch(source, &mut indet::progress::downloads())) {
                Ok(paths) => {
                    ready += 1;
                    print(format_args!(
                        "{}: verified in {}",
                        source.name,
                        paths[0].parent().unwrap_or(&paths[0]).display()
                    ))?;
                }
                Err(error) => failures.push((source.name, error)),
            }
        }
        // With no names, a folder need only hold one of the sets. Some share their file names.
        if self.from.is_some() && self.names.is_empty() && ready > 0 {
            failures.retain(|(_, error)| !matches!(error, Error::Malformed { .. }));
        }
        failures.iter().for_each(|(name, error)| note(format_args!("{name}: {error}")));
        if !failures.is_empty() {
            bail!("could not get {}", Vec::from_iter(failures.iter().map(|(name, _)| *name)).join(", "));
        }
        Ok(())
    }
}
