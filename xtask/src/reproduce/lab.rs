//! What experiments work with: data, seeds, and cached runs.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard};

use anyhow::Result;
use ip_data::{Dataset, Error, Features, NamedSet, Split, Store};
use ip_eval::Summary;
use ip_pipeline::{Recipe, Settings};
use serde::Serialize;
use serde::de::DeserializeOwned;
use xxhash_rust::xxh3::Xxh3;

use super::cache::Cache;

/// Why a part of an experiment is skipped.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Unavailable(pub String);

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
        [&self.train, &self.test]
            .map(|half| &half.labels.as_ref().expect("a named set has labels").labels)
    }

    pub fn new(name: &str, train: Dataset, test: Dataset) -> Self {
        let mut hash = Xxh3::new();
        for half in [&train, &test] {
            match &half.features {
                Features::Images(_, pixels) | Features::ScaledImages(_, pixels, _) => {
                    hash.update(pixels.0.as_slice().expect("standard layout"))
                }
                Features::Photos(photos) => photos.files.iter().for_each(|file| {
                    hash.update(&std::fs::read(photos.root.join(file)).unwrap_or_default())
                }),
                Features::Table(table) => table
                    .values
                    .to_doubles()
                    .iter()
                    .for_each(|value| hash.update(&value.to_le_bytes())),
            }
            half.labels
                .iter()
                .flat_map(|named| named.labels.indices())
                .for_each(|class| hash.update(&class.to_le_bytes()));
        }
        Self {
            name: name.into(),
            train,
            test,
            fingerprint: hash.digest(),
        }
    }
}

type Loaded = BTreeMap<String, Result<Arc<Data>, Error>>;

/// How long one run takes on one core, which decides its number of seeds.
#[derive(Debug, Clone, Copy)]
pub enum Cost {
    Seconds,
    UnderAMinute,
    UnderFiveMinutes,
    Longer,
}

/// How much to run.
#[derive(Default)]
pub struct Effort {
    pub seeds: Option<u64>,
    pub full: bool,
    /// The experiments and slow cells that were asked for.
    pub names: Vec<String>,
}

pub struct Lab {
    store: Store,
    cache: Cache,
    effort: Effort,
    loaded: Mutex<Loaded>,
}

impl Lab {
    pub fn new(store: Store, cache: Cache, effort: Effort) -> Self {
        Self {
            store,
            cache,
            effort,
            loaded: Mutex::default(),
        }
    }

    fn loaded(&self) -> MutexGuard<'_, Loaded> {
        self.loaded.lock().expect("loading does not panic")
    }

    /// Lets a small set stand in for a named one.
    #[cfg(test)]
    pub fn substitute(&self, name: &str, data: Data) {
        self.loaded().insert(name.into(), Ok(Arc::new(data)));
    }

    /// A named set. A failure is remembered, so that a dead mirror is waited for only once.
    pub fn data(&self, name: &str) -> Result<Arc<Data>, Unavailable> {
        let load = |split| {
            self.store.load(
                &NamedSet::new(name, split)?,
                &mut ip_terminal::progress::downloads(),
            )
        };
        let both = || {
            let train = load(Split::Train)?;
            let test = load(Split::Test)?;
            Ok(Arc::new(Data::new(name, train, test)))
        };
        let mut loaded = self.loaded();
        loaded
            .entry(name.into())
            .or_insert_with(both)
            .as_ref()
            .map(Arc::clone)
            .map_err(|_| Unavailable(format!("needs {name}")))
    }

    /// Where data, weights, features and checkpoints are kept.
    pub fn store(&self) -> &Store {
        &self.store
    }

    pub fn is_full(&self) -> bool {
        self.effort.full
    }

    /// Why each set that was asked for could not be had.
    pub fn missing_data(&self) -> Vec<String> {
        self.loaded()
            .values()
            .filter_map(|data| Some(data.as_ref().err()?.to_string().replace('\n', " ")))
            .collect()
    }

    /// Whether a set was there but unusable, which is a failure and not a reason to skip.
    pub fn found_damage(&self) -> bool {
        self.loaded().values().any(|data| {
            data.as_ref().is_err_and(|error| {
                !matches!(error, Error::Missing { .. } | Error::MissingArchive { .. })
            })
        })
    }

    /// Whether a slow cell is to be run.
    pub fn wants(&self, slow_cell: &str) -> Result<(), Unavailable> {
        let wanted = self.effort.full || self.effort.names.iter().any(|name| name == slow_cell);
        if wanted {
            Ok(())
        } else {
            Err(Unavailable(format!(
                "slow; name {slow_cell}, or use --full"
            )))
        }
    }

    pub fn seeds(&self, cost: Cost) -> u64 {
        let (by_default, in_full) = match cost {
            Cost::Seconds => (3, 10),
            Cost::UnderAMinute => (1, 10),
            Cost::UnderFiveMinutes => (1, 3),
            Cost::Longer => (1, 1),
        };
        let usual = if self.effort.full {
            in_full
        } else {
            by_default
        };
        self.effort.seeds.unwrap_or(usual)
    }

    /// [`Lab::seeds`], but no more than `most` unless a number was asked for.
    pub fn capped_seeds(&self, cost: Cost, most: u64) -> u64 {
        self.effort.seeds.unwrap_or(self.seeds(cost).min(most))
    }

    /// What `run` gives for each setting and each of its seeds from 0. `what` and the setting must
    /// name all that a result depends on besides the data.
    ///
    /// Runs share out the cores, which is faster than giving each of them all. Put the slowest last.
    pub fn runs<S: Serialize + Sync, T: Serialize + DeserializeOwned + Send>(
        &self,
        data: &Data,
        what: &str,
        settings: &[(S, u64)],
        run: impl Fn(&S, u64) -> Result<T> + Sync,
    ) -> Result<Vec<Vec<T>>> {
        let mut jobs = Vec::new();
        for (index, (_, seeds)) in settings.iter().enumerate() {
            jobs.extend((0..*seeds).map(|seed| (index, seed)));
        }
        let bar = ip_terminal::progress::counting(&format!("Runs on {}", data.name), jobs.len());
        let results = ip_nn::side_by_side(&jobs, |&(index, seed)| {
            let setting = &settings[index].0;
            let key = (data.fingerprint, what, setting, seed);
            let result = self.cache.get_or_run(&key, || run(setting, seed));
            bar.inc(1);
            result
        });
        let mut results = results?.into_iter();
        Ok(settings
            .iter()
            .map(|(_, seeds)| results.by_ref().take(*seeds as usize).collect())
            .collect())
    }

    /// The test scores of each model, trained on every training row.
    pub fn scores(&self, data: &Data, models: &[(Settings, u64)]) -> Result<Vec<Vec<Summary>>> {
        self.runs(data, "scores", models, |settings, seed| {
            let recipe = Recipe {
                seed: Some(seed),
                trains_on_every_row: true,
                ..Recipe::of(settings.clone())
            };
            Ok(recipe.fit(&data.train)?.evaluate(&data.test)?)
        })
    }
}
