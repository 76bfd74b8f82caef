use std::path::PathBuf;

use anyhow::{Result, bail};
use clap::Args;
use clap::builder::PossibleValuesParser;
use ip_data::{ARCHIVES, Error, RESNET50, SOURCES, Store};
use ip_terminal::output::{note, print};

#[derive(Args)]
pub struct Data {
    /// The sets to get [default: all but the photos and resnet50, unless --from has them]
    #[arg(value_name = "NAME", ignore_case = true, value_parser = PossibleValuesParser::new(names()))]
    names: Vec<String>,

    /// Take the files from this folder, file or archive, and download nothing
    #[arg(long, value_name = "PATH")]
    from: Option<PathBuf>,
}

fn names() -> impl Iterator<Item = &'static str> {
    SOURCES
        .map(|source| source.name)
        .into_iter()
        .chain(ARCHIVES.map(|archive| archive.name))
}

impl Data {
    /// The folder that the set is then in.
    fn get(&self, store: &Store, name: &str) -> Result<PathBuf, Error> {
        let progress = &mut ip_terminal::progress::downloads();
        if let Some(archive) = ARCHIVES.into_iter().find(|archive| archive.name == name) {
            return match &self.from {
                Some(from) => store.import_archive(archive, from),
                None => store.fetch_archive(archive, progress),
            };
        }
        let source = SOURCES
            .into_iter()
            .find(|source| source.name == name)
            .expect("one of the names");
        if let Some(from) = &self.from {
            store.import(source, from)?;
        }
        Ok(store.fetch(source, progress)?[0].with_file_name(""))
    }

    pub fn run(&self, store: &Store) -> Result<()> {
        let store = Store {
            offline: store.offline || self.from.is_some(),
            ..store.clone()
        };
        let wanted = |name: &&str| match self.names[..] {
            [] => {
                self.from.is_some()
                    || SOURCES
                        .iter()
                        .any(|source| source.name == *name && **source != RESNET50)
            }
            _ => self
                .names
                .iter()
                .any(|given| given.eq_ignore_ascii_case(name)),
        };
        let mut ready = 0;
        let mut failures = Vec::new();
        for name in names().filter(wanted) {
            match self.get(&store, name) {
                Ok(folder) => {
                    ready += 1;
                    print(format_args!("{name}: ready in {}", folder.display()))?;
                }
                Err(error) => failures.push((name, error)),
            }
        }
        // With no names, a folder need only hold one of the sets. Some share their file names.
        if self.from.is_some() && self.names.is_empty() && ready > 0 {
            failures.retain(|(_, error)| !matches!(error, Error::Malformed { .. }));
        }
        for (name, error) in &failures {
            note(format_args!(
                "{name}: {}",
                error.worded(&ip_terminal::wording::Flags)
            ));
        }
        if !failures.is_empty() {
            let names = Vec::from_iter(failures.iter().map(|(name, _)| *name));
            bail!("could not get {}", names.join(", "));
        }
        Ok(())
    }
}
