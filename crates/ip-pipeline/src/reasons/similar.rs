//! The remembered rows that are most like a row.
//!
//! A memory keeps more of a rare class than its share, so the nearest rows alone would mislead. Each
//! class therefore gets as many places in a list as its share of the vote, and fills them with its
//! likest rows.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::amounts::Regressor;
use crate::batch::Batch;
use crate::cell::Cell;
use crate::error::Error;
use crate::member::Vote;
use crate::pipeline::Pipeline;
use crate::prior_blend::PriorBlend;

/// The weight of a member that the pool leaves out.
const LEAST_WEIGHT: f64 = 1e-12;

/// A remembered row.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct TrainingRow {
    /// Its place among the training rows, from 1.
    pub row: usize,
    /// Its file, if it is a photo in the model's album.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
    /// Its identifiers, by column, if the model stores them or the training table was given.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub ids: BTreeMap<String, String>,
    /// Its class. It is empty for an amount.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub label: String,
    /// Its amount, in a regression.
    #[serde(rename = "label", skip_serializing_if = "Option::is_none")]
    pub amount: Option<f64>,
    /// The share of the training rows that are less like the row than this one is.
    pub likeness: f64,
    /// Its share of the vote. The shares of a class's rows sum to the memories' probability of it.
    pub weight: f64,
    /// Its cells in the explained columns, if the training table was given.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub cells: BTreeMap<String, Cell>,
}

/// The training rows that vote on a row.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub struct Neighbourhood {
    /// How many equal votes would be as informative as theirs.
    pub rows: f64,
    /// The share of their vote that is for the predicted class. It is 1 for an amount.
    pub share: f64,
    /// The mean of their amounts, by their votes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mean: Option<f64>,
}

/// The votes of every memory on one row.
pub(super) struct Votes<'a> {
    pipeline: &'a Pipeline,
    /// Each memory's part of the whole vote, and its own votes.
    memories: Vec<(f64, Vec<Vote>)>,
}

/// What all memories together say of one remembered row.
#[derive(Clone, Copy)]
struct Candidate {
    row: u32,
    share: f64,
    likeness: f64,
    /// Low for a row that is near, in a memory that counts for much.
    remoteness: f64,
}

impl<'a> Votes<'a> {
    /// Members that have a memory share the vote as they share the pool.
    pub fn on(row: &Batch, pipeline: &'a Pipeline) -> Result<Self, Error> {
        let pool = pipeline.model.pool();
        let mut memories = Vec::new();
        for (index, member) in pipeline.model.members().iter().enumerate() {
            let weight = pool.map_or(1.0, |pool| pool.pooling.weights[index].max(LEAST_WEIGHT));
            let own = member.votes(row)?;
            let part = weight / own.len() as f64;
            memories.extend(own.into_iter().map(|votes| (part, votes)));
        }
        let total: f64 = memories.iter().map(|(part, _)| part).sum();
        for (part, votes) in &mut memories {
            *part /= total;
            // In an ensemble, the blend comes after the pool, and is no part of a member's vote.
            if let (Some(blend), None) = (&pipeline.description.blend, pool) {
                blend_votes(votes, blend);
            }
        }
        Ok(Self { pipeline, memories })
    }

    /// None without a memory.
    pub fn neighbourhood(&self, class: usize) -> Option<Neighbourhood> {
        let training_rows = self.pipeline.description.training_rows as f64;
        let log_share = |(part, votes): &(f64, Vec<Vote>)| part * effective_share(votes).ln();
        let mean = self.pipeline.model.member::<Regressor>().map(|regressor| {
            let votes = self.memories.iter().flat_map(|(_, votes)| votes);
            let amounts = regressor.amounts_by_row();
            votes.map(|vote| vote.share * amounts[&vote.row]).sum()
        });
        (!self.memories.is_empty()).then(|| Neighbourhood {
            rows: training_rows * self.memories.iter().map(log_share).sum::<f64>().exp(),
            share: mean.map_or_else(|| total_share(&self.candidates()[class]), |_| 1.0),
            mean,
        })
    }

    pub fn likest_rows(&self, count: usize) -> Vec<TrainingRow> {
        let by_class = self.candidates();
        let mut chosen = Vec::new();
        let places = match self.pipeline.description.amounts {
            Some(_) => places_of_nearest(&by_class, count),
            None => apportion(&by_class, count),
        };
        for (class, places) in places.into_iter().enumerate() {
            let own = by_class[class][..places].iter();
            chosen.extend(own.map(|candidate| self.named(candidate, class)));
        }
        chosen.sort_by(|first, second| second.likeness.total_cmp(&first.likeness));
        chosen
    }

    /// Each class's remembered rows, the least remote first.
    fn candidates(&self) -> Vec<Vec<Candidate>> {
        let mut by_class = vec![BTreeMap::new(); self.pipeline.description.classes.len()];
        for (part, votes) in &self.memories {
            for vote in votes {
                let unseen = Candidate {
                    row: vote.row,
                    share: 0.0,
                    likeness: 0.0,
                    remoteness: f64::INFINITY,
                };
                let candidate = by_class[vote.class as usize].entry(vote.row);
                let candidate = candidate.or_insert(unseen);
                candidate.share += part * vote.share;
                let remoteness = (1.0 - vote.likeness) / part;
                if remoteness < candidate.remoteness {
                    candidate.remoteness = remoteness;
                    candidate.likeness = vote.likeness;
                }
            }
        }
        let in_order = |own: BTreeMap<u32, Candidate>| {
            let mut own = Vec::from_iter(own.into_values());
            own.sort_by(|first, second| first.remoteness.total_cmp(&second.remoteness));
            own
        };
        by_class.into_iter().map(in_order).collect()
    }

    fn named(&self, candidate: &Candidate, class: usize) -> TrainingRow {
        let record = candidate.row as usize;
        let file = self.pipeline.album().and_then(|album| album.file(record));
        let ids = self.pipeline.training_ids(record).into_iter();
        let regressor = self.pipeline.model.member::<Regressor>();
        let amount = regressor.map(|it| it.amounts_by_row()[&candidate.row]);
        let label = &self.pipeline.description.classes[class];
        TrainingRow {
            row: record + 1,
            file: file.map(str::to_owned),
            ids: ids.map(|(column, id)| (column.into(), id.into())).collect(),
            label: amount.map_or(label.clone(), |_| String::new()),
            amount,
            likeness: candidate.likeness,
            weight: candidate.share,
            cells: BTreeMap::new(),
        }
    }
}

fn total_share(candidates: &[Candidate]) -> f64 {
    candidates.iter().map(|candidate| candidate.share).sum()
}

/// Kish's effective sample size of a vote, as a share of the training rows. A remembered row's vote
/// is that of all the rows that it stands for.
fn effective_share(votes: &[Vote]) -> f64 {
    let total_weight: f64 = votes.iter().map(|vote| vote.weight).sum();
    let squares = votes.iter().map(|vote| vote.share.powi(2) / vote.weight);
    (total_weight * squares.sum::<f64>()).recip()
}

/// How many of the `count` least remote rows each class has. A memory of amounts favours no band, so
/// its nearest rows do not mislead.
fn places_of_nearest(by_class: &[Vec<Candidate>], count: usize) -> Vec<usize> {
    let mut all = Vec::new();
    for (class, own) in by_class.iter().enumerate() {
        all.extend(own.iter().map(|candidate| (candidate.remoteness, class)));
    }
    all.sort_by(|first, second| first.0.total_cmp(&second.0));
    let mut places = vec![0; by_class.len()];
    for &(_, class) in all.iter().take(count) {
        places[class] += 1;
    }
    places
}

/// Gives out `count` places by Sainte-Laguë's rule, which rounds each class's share to the nearest.
fn apportion(by_class: &[Vec<Candidate>], count: usize) -> Vec<usize> {
    let shares = Vec::from_iter(by_class.iter().map(|own| total_share(own)));
    let mut places = vec![0; by_class.len()];
    for _ in 0..count {
        let claim = |class: usize| shares[class] / (2 * places[class] + 1) as f64;
        let open = (0..places.len()).filter(|&class| places[class] < by_class[class].len());
        let Some(class) = open.max_by(|&first, &second| claim(first).total_cmp(&claim(second)))
        else {
            break;
        };
        places[class] += 1;
    }
    places
}

/// Spreads each class's prior over its rows by their weights, so that their shares still sum to its
/// probability.
fn blend_votes(votes: &mut [Vote], blend: &PriorBlend) {
    let mut class_weights = vec![0.0; blend.prior.len()];
    for vote in votes.iter() {
        class_weights[vote.class as usize] += vote.weight;
    }
    for vote in votes {
        let class = vote.class as usize;
        let prior_share = blend.prior[class] * vote.weight / class_weights[class];
        vote.share = blend.trust * vote.share + (1.0 - blend.trust) * prior_share;
    }
}
