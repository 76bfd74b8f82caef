//! Training on photos through ResNet-50, frozen or fine-tuned.

use std::sync::Arc;
use std::time::Instant;

use anyhow::Result;
use indet::output::note;
use ip_data::{NamedSet, Split};
use ip_pipeline::{Embedding, EncoderKind, HoldOut, Pipeline, Settings, Vision};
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
    weights: Vec<u8>,
}

/// One model to train.
#[derive(Serialize)]
pub struct Protocol {
    pub encoder: EncoderKind,
    pub is_papers: bool,
    settings: Settings,
}

impl Protocol {
    pub fn new(encoder: EncoderKind, is_papers: bool, recipe: Settings) -> Self {
        Self {
            encoder,
            is_papers,
            settings: encoder.adapt(recipe, is_papers),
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
            .resnet50_weights(&mut indet::progress::downloads());
        match weights {
            Err(error @ ip_data::Error::Missing { .. }) => {
                Err(Unavailable(error.worded(&indet::wording::Flags).replace('\n', " ")).into())
            }
            weights => Ok(Self {
                lab,
                data,
                weights: weights?,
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
        self.lab.seeds(if protocol.encoder.is_trained() {
            Cost::Longer
        } else {
            Cost::Seconds
        })
    }

    fn vision(&self, protocol: &Protocol) -> Vision<'_> {
        let store = self.lab.store();
        Vision {
            encoder: protocol.encoder,
            weights: &self.weights,
            raw_colours: protocol
                .encoder
                .has_raw_colours(&protocol.settings, protocol.is_papers),
            checkpoints: Some(store.checkpoints()),
            embedding: Embedding {
                cache: Some(store.feature_cache()),
                ..Embedding::default()
            },
            ..Vision::default()
        }
    }

    /// The side that a protocol's images get, and about how many seconds each takes to encode.
    fn probe(&self, protocol: &Protocol) -> Result<(usize, f64)> {
        let train = &self.data.train;
        let trunk = self
            .vision(protocol)
            .trunk(&train.features, 0)?
            .expect("a ResNet");
        let some = train
            .features
            .select(&Vec::from_iter(0..TIMED_IMAGES.min(train.rows())));
        let start = Instant::now();
        let rows = Embedding::default().features(&trunk, &some)?.nrows();
        Ok((
            trunk.layout().width,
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
            match protocol
                .settings
                .clone()
                .network_mut()
                .filter(|_| protocol.encoder.is_trained())
            {
                Some((_, schedule)) => {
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
        if let Some(frozen) = protocols
            .iter()
            .find(|protocol| !protocol.encoder.is_trained())
        {
            let vision = self.vision(frozen);
            let embedding = Embedding {
                progress: Some(indet::progress::embedding),
                ..vision.embedding.clone()
            };
            let trunk = vision.trunk(&train.features, 0)?.expect("a ResNet");
            [train, test]
                .into_iter()
                .try_for_each(|half| embedding.features(&trunk, &half.features).map(drop))?;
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
            let settings = protocol.settings.clone().with_seed(seed);
            let vision = self.vision(protocol);
            let model = Pipeline::fit_images(
                &settings,
                HoldOut::Nothing,
                &vision,
                &self.data.train,
                &mut ip_nn::quietly,
            )?;
            measure(&model).inspect(|_| model.delete_checkpoint())
        })
    }
}
