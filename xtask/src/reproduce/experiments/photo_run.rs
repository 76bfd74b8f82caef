//! Training on photos through ResNet-50, frozen or fine-tuned.

use std::sync::Arc;
use std::time::Instant;

use anyhow::Result;
use ip_data::{NamedSet, Split};
use ip_pipeline::{
    Backbone, Embedding, ImageEncoder, ImageRecipe, Pipeline, Recipe, ResNet50, Settings,
};
use ip_terminal::output::note;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::reproduce::lab::{Cost, Data, Lab, Unavailable};

/// Images that are timed for an estimate.
const TIMED_IMAGES: usize = 24;

/// A step of training takes about this many forward passes.
const PASSES_IN_A_STEP: f64 = 3.5;

pub struct PhotoLab<'a> {
    lab: &'a Lab,
    pub data: Arc<Data>,
    weights: Arc<[u8]>,
}

/// One model to train.
#[derive(Serialize)]
pub struct Protocol {
    /// The paper's recipe fine-tunes the encoder. The default leaves it frozen.
    pub is_papers: bool,
    settings: Settings,
}

impl Protocol {
    pub fn papers(settings: Settings) -> Self {
        Self::adapted(settings, true)
    }

    pub fn frozen(settings: Settings) -> Self {
        Self::adapted(settings, false)
    }

    fn adapted(mut settings: Settings, is_papers: bool) -> Self {
        let encoder = ResNet50 {
            fine_tune: is_papers,
            ..ResNet50::default()
        };
        for (hidden, schedule) in settings.networks_mut() {
            encoder.adapt(hidden, schedule, is_papers);
        }
        Self {
            is_papers,
            settings,
        }
    }
}

impl<'a> PhotoLab<'a> {
    /// Only if the slow cell was asked for.
    pub fn open(lab: &'a Lab, slow_cell: &str, set: &str) -> Result<Self> {
        lab.wants(slow_cell)?;
        let data = lab.data(set)?;
        let weights = lab
            .store()
            .resnet50_weights(&mut ip_terminal::progress::downloads());
        match weights {
            Err(error @ ip_data::Error::Missing { .. }) => Err(Unavailable(
                error
                    .worded(&ip_terminal::wording::Flags)
                    .replace('\n', " "),
            )
            .into()),
            weights => Ok(Self {
                lab,
                data,
                weights: weights?.into(),
            }),
        }
    }

    /// The numbers of images, and whether they are the whole set.
    pub fn images(&self) -> Result<String> {
        let Data {
            name, train, test, ..
        } = &*self.data;
        let whole =
            |split, half| anyhow::Ok(NamedSet::new(name, split)?.whole_rows_if_sample(half));
        let counts = format!("{} training and {} test images", train.rows(), test.rows());
        let wholes = [whole(Split::Train, train)?, whole(Split::Test, test)?];
        Ok(match wholes {
            [None, None] => format!("The whole set: {counts}"),
            [first, second] => format!(
                "A sample, not the whole set: {counts} of {}",
                first.unwrap_or(train.rows()) + second.unwrap_or(test.rows())
            ),
        })
    }

    pub fn seeds(&self, protocol: &Protocol) -> u64 {
        self.lab.seeds(if protocol.is_papers {
            Cost::Longer
        } else {
            Cost::Seconds
        })
    }

    fn recipe(&self, protocol: &Protocol) -> Recipe {
        let store = self.lab.store();
        let encoder = ResNet50 {
            weights: Arc::clone(&self.weights),
            fine_tune: protocol.is_papers,
        };
        let images = ImageRecipe {
            encoder: Some(Arc::new(encoder)),
            checkpoints: Some(store.checkpoints()),
            embedding: Embedding {
                cache: Some(store.feature_cache()),
                ..Embedding::default()
            },
            ..ImageRecipe::default()
        };
        Recipe {
            paper: protocol.is_papers,
            trains_on_every_row: true,
            images,
            ..Recipe::of(protocol.settings.clone())
        }
    }

    fn encoder(&self, protocol: &Protocol) -> Result<Box<dyn ImageEncoder>> {
        let encoder = self
            .recipe(protocol)
            .encoder_for(&self.data.train.features)?;
        Ok(encoder.expect("the recipe has an encoder"))
    }

    /// The side that a protocol's images get, and about how many seconds each takes to encode.
    fn probe(&self, protocol: &Protocol) -> Result<(usize, f64)> {
        let train = &self.data.train;
        let encoder = self.encoder(protocol)?;
        let some = train
            .features
            .select(&Vec::from_iter(0..TIMED_IMAGES.min(train.rows())));
        let start = Instant::now();
        let rows = Embedding::default().features(&*encoder, &some)?.nrows();
        Ok((
            encoder.shape().width,
            start.elapsed().as_secs_f64() / rows as f64,
        ))
    }

    /// Each protocol in words. Also says how long they will take, and caches any frozen features,
    /// which runs side by side would each compute.
    pub fn prepare(&self, protocols: &[Protocol]) -> Result<Vec<String>> {
        let Data { train, test, .. } = &*self.data;
        let mut seconds = [0.0; 2];
        let mut names = Vec::new();
        for protocol in protocols {
            let (side, each) = self.probe(protocol)?;
            let once = each * (train.rows() + test.rows()) as f64;
            match protocol.settings.schedule().filter(|_| protocol.is_papers) {
                Some(schedule) => {
                    let epochs = schedule.epochs_for(train.rows());
                    seconds[1] += self.seeds(protocol) as f64
                        * (once + PASSES_IN_A_STEP * each * (epochs * train.rows()) as f64);
                    names.push(format!("Fine-tuned for {epochs} epochs at {side} pixels"));
                }
                None => {
                    seconds[0] = once;
                    names.push(format!("Frozen at {side} pixels"));
                }
            }
        }
        note(format_args!(
            "Unless it is cached, ResNet-50's part will take about {:.0} minutes",
            ((seconds[0] + seconds[1]) / 60.0).ceil()
        ));
        if let Some(frozen) = protocols.iter().find(|protocol| !protocol.is_papers) {
            let embedding = Embedding {
                progress: Some(ip_terminal::progress::embedding),
                ..self.recipe(frozen).images.embedding
            };
            let encoder = self.encoder(frozen)?;
            [train, test]
                .into_iter()
                .try_for_each(|half| embedding.features(&*encoder, &half.features).map(drop))?;
        }
        Ok(names)
    }

    /// What `measure` makes of each protocol's model, for each seed.
    pub fn runs<T: Serialize + DeserializeOwned + Send>(
        &self,
        what: &str,
        protocols: &[Protocol],
        measure: impl Fn(&Pipeline) -> Result<T> + Sync,
    ) -> Result<Vec<Vec<T>>> {
        let seeded = Vec::from_iter(
            protocols
                .iter()
                .map(|protocol| (protocol, self.seeds(protocol))),
        );
        self.lab.runs(&self.data, what, &seeded, |protocol, seed| {
            let recipe = Recipe {
                seed: Some(seed),
                ..self.recipe(protocol)
            };
            let model = recipe.fit(&self.data.train)?;
            measure(&model).inspect(|_| model.delete_checkpoint())
        })
    }
}
