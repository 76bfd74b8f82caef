//! What experiments work with: data, seeds, and cached runs.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;

use anyhow::Result;
use ip_data::{Dataset, Error, Features, NamedSet, Split, Store};
use ip_eval::Summary;
use ip_pipeline::{Pipeline, Settings};
use serde::Serialize;
use serde::de::DeserializeOwned;
use xxhash_rust::xxh3::Xxh3;

use super::cache::Cache;

/// A data set that could not be had. Its experiments are skipped.
#[derive(Debug, thiserror::Error)]
#[error("needs {0}")]
pub struct Unavailable(String);

/// Both halves of a data set.
pub struct Data {
    pub name: String,
    pub train: Dataset,
    pub test: Dataset,
    fingerprint: u64,
}

impl Data {
    /// The classes of the training rows and of the test rows.
    pub fn labels(&self) -> [&ip_prob::Labels; 2] {
        [&self.train, &self.test].map(|half| &half.labels.as_ref().expect("a named set has labels").labels)
    }

    pub fn new(name: &str, train: Dataset, test: Dataset) -> Self {
        let mut hash = Xxh3::new();
        for half in [&train, &test] {
            match &half.features {
                Features::Images(_, pixels) => hash.update(pixels.0.as_slice().expect("standard layout")),
                Features::Table(table) => {
                    table.values.iter().for_each(|value| hash.update(&value.to_le_bytes()))
                }
            }
            half.labels
                .iter()
                .flat_map(|named| named.labels.indices())
                .for_each(|class| hash.update(&class.to_le_bytes()));
        }
        Self { name: name.into(), train, test, fingerprint: hash.digest() }
    }
}

pub struct Lab {
    store: Store,
    cache: Cache,
    seeds: Option<u64>,
    full: bool,
    loaded: RefCell<BTreeMap<String, Result<Rc<Data>, Error>>>,
}

impl Lab {
    pub fn new(store: Store, cache: Cache, seeds: Option<u64>, full: bool) -> Self {
        Self { store, cache, seeds, full, loaded: RefCell::default() }
    }

    /// A named set. A failure is remembered, so that a dead mirror is waited for only once.
    pub fn data(&self, name: &str) -> Result<Rc<Data>, Unavailable> {
        let load = |split| self.store.load(&NamedSet::new(name, split)?, &mut indet::progress::downloads());
        let both = || Ok(Rc::new(Data::new(name, load(Split::Train)?, load(Split::Test)?)));
        let mut loaded = self.loaded.borrow_mut();
        loaded
            .entry(name.into())
            .or_insert_with(both)
            .as_ref()
            .map(Rc::clone)
            .map_err(|_| Unavailable(name.into()))
    }

    /// Why each set that was asked for could not be had.
    pub fn missing_data(&self) -> Vec<String> {
        self.loaded
            .borrow()
            .values()
            .filter_map(|data| Some(data.as_ref().err()?.to_string().replace('\n', " ")))
            .collect()
    }

    /// Whether a set was there but unusable, which is a failure and not a reason to skip.
    pub fn found_damage(&self) -> bool {
        self.loaded
            .borrow()
            .values()
            .any(|data| data.as_ref().is_err_and(|error| !matches!(error, Error::Missing { .. })))
    }

    /// How many seeds a figure gets, given how many it gets under `--full`.
    pub fn seeds(&self, in_full: u64) -> u64 {
        self.seeds.unwrap_or(if self.full { in_full } else { in_full.min(3) })
    }

    /// The cached result of `run`. The key must hold every setting that the result depends on.
    pub fn cached<T: Serialize + DeserializeOwned>(
        &self,
        data: &Data,
        key: impl Serialize,
        run: impl FnOnce() -> Result<T>,
    ) -> Result<T> {
        self.cache.get_or_run(&(data.fingerprint, key), run)
    }

    /// The test scores of a model, for seeds from 0.
    pub fn scores(&self, data: &Data, settings: &Settings, seeds: u64) -> Result<Vec<Summary>> {
        let score = |seed| {
            let settings = settings.clone().with_seed(seed);
            self.cached(data, ("scores", &settings), || {
                let mut bar =
                    indet::progress::training(&format!("{} on {}, seed {seed}", settings.name(), data.name));
                Ok(Pipeline::fit(&settings, &data.train, &mut bar)?.evaluate(&data.test)?)
            })
        };
        (0..seeds).map(score).collect()
    }
}
