//! Why a row got its prediction.

use std::collections::BTreeMap;

use ip_data::Features;
use ip_prob::InvalidSetting;
use serde::Serialize;

use crate::error::Error;
use crate::member::{Reasons, Vote};
use crate::pipeline::Pipeline;
use crate::prior_blend::PriorBlend;
use crate::schema::Schema;

/// What a member that the pool leaves out counts as.
const LEAST_WEIGHT: f64 = 1e-12;

/// What lies behind one prediction.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Explanation {
    /// The most probable class.
    pub prediction: String,
    /// The next, if there are two.
    pub runner_up: Option<String>,
    /// The training rows that weigh most at the row's latent mean, heaviest first. Empty for a
    /// model without a memory.
    pub training_rows: Vec<TrainingRow>,
    /// What the coupled field holds for the prediction against the runner-up, strongest first.
    /// Empty for a model without one.
    pub features: Vec<Evidence>,
}

/// A remembered row.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct TrainingRow {
    /// Its place among the training rows, from 1.
    pub row: usize,
    /// Its file, if it is a photo in the model's album.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
    /// Its class.
    pub label: String,
    /// Its share of the vote. The shares of a class's rows sum to CIPNN's probability of it.
    pub weight: f64,
}

/// One feature's part in the coupled field's choice.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Evidence {
    /// The column or pixel, or [`Evidence::SPREAD`].
    pub feature: String,
    /// How much less energy it gives the prediction than the runner-up, in nats.
    pub evidence: f64,
    /// That over the summed sizes of every feature's. Below 0, it speaks for the runner-up.
    pub share: f64,
}

impl Evidence {
    /// The part that belongs to no one feature: a tight class scores higher than a loose one.
    pub const SPREAD: &str = "(spread of the classes)";
}

impl Pipeline {
    /// Explains the prediction of one row, counted from 0, with at most `count` training rows and
    /// features. IPNN and softmax have neither.
    ///
    /// # Errors
    /// If there is no such row, and as [`Pipeline::predict`].
    pub fn explain(
        &self,
        features: &Features,
        row: usize,
        count: usize,
    ) -> Result<Explanation, Error> {
        let rows = features.inputs().row_count();
        InvalidSetting::check(row < rows, "the row", format_args!("below {rows}"), row)?;
        let features = features.select(&[row]);
        let batch = self.stage().batch(&features)?;
        let predicted = self.blended(self.model.log_probabilities(&batch)?)?;
        let classes = &self.description.classes;
        let mut ranking = Vec::from_iter(0..classes.len());
        ranking.sort_by(|&first, &second| {
            predicted.view()[[0, second]].total_cmp(&predicted.view()[[0, first]])
        });
        let chosen = ranking[0];
        let rival = ranking.get(1).copied();

        let reasons = self
            .model
            .members()
            .iter()
            .map(|member| member.explain(&batch, chosen, rival));
        let mut reasons = reasons.collect::<Result<Vec<_>, _>>()?;
        // In an ensemble, the blend comes after the pool, and is no part of a member's vote.
        if let (Some(blend), None) = (&self.description.blend, self.model.pool()) {
            blend_votes(&mut reasons[0].votes, blend);
        }
        Ok(Explanation {
            prediction: classes[chosen].clone(),
            runner_up: rival.map(|class| classes[class].clone()),
            training_rows: self.heaviest_rows(&reasons, count),
            features: self.strongest_evidence(&reasons, count),
        })
    }

    /// Each member's part of the vote. Those that have a memory share it as they share the pool, or
    /// equally if the pool leaves them all out.
    fn parts_of_the_vote(&self, reasons: &[Reasons]) -> Vec<f64> {
        let votes = |member: &Reasons| f64::from(!member.votes.is_empty());
        let mut parts = Vec::from_iter(reasons.iter().map(votes));
        if let Some(pool) = self.model.pool() {
            for (part, weight) in parts.iter_mut().zip(&pool.pooling.weights) {
                *part *= weight.max(LEAST_WEIGHT);
            }
        }
        let total: f64 = parts.iter().sum();
        parts
            .iter()
            .map(|part| part / total.max(LEAST_WEIGHT))
            .collect()
    }

    fn heaviest_rows(&self, reasons: &[Reasons], count: usize) -> Vec<TrainingRow> {
        let mut weights = BTreeMap::new();
        for (member, part) in reasons.iter().zip(self.parts_of_the_vote(reasons)) {
            for vote in member.votes.iter().filter(|vote| vote.share > 0.0) {
                *weights.entry((vote.row, vote.class)).or_insert(0.0) += part * vote.share;
            }
        }
        let mut rows = Vec::from_iter(weights);
        rows.sort_by(|(_, first), (_, second)| f64::total_cmp(second, first));
        let named = |((row, class), weight): ((u32, u32), f64)| TrainingRow {
            row: row as usize + 1,
            file: self
                .album()
                .and_then(|album| album.file(row as usize))
                .map(str::to_owned),
            label: self.description.classes[class as usize].clone(),
            weight,
        };
        rows.into_iter().take(count).map(named).collect()
    }

    /// The members' evidence is added up by column. None stands for the rest.
    fn strongest_evidence(&self, reasons: &[Reasons], count: usize) -> Vec<Evidence> {
        let mut totals = BTreeMap::new();
        for member in reasons {
            let by_column = member
                .evidence
                .iter()
                .enumerate()
                .map(|(place, &part)| (Some(place), part));
            for (place, part) in by_column.chain(member.other_evidence.map(|part| (None, part))) {
                *totals.entry(place).or_insert(0.0) += part;
            }
        }
        let mut parts: Vec<(Option<usize>, f64)> = totals.into_iter().collect();
        parts.sort_by(|(_, first), (_, second)| second.abs().total_cmp(&first.abs()));
        let total = parts
            .iter()
            .map(|(_, part)| part.abs())
            .sum::<f64>()
            .max(f64::MIN_POSITIVE);
        let named = |(place, evidence): (Option<usize>, f64)| Evidence {
            feature: place.map_or_else(
                || Evidence::SPREAD.to_owned(),
                |place| self.feature_name(place),
            ),
            evidence,
            share: evidence / total,
        };
        parts.into_iter().take(count).map(named).collect()
    }

    fn feature_name(&self, place: usize) -> String {
        match &self.description.schema {
            _ if self.encoder.is_some() => format!("feature {}", place + 1),
            Schema::Table { columns, .. } => columns[place].name.clone(),
            Schema::Images(shape) => {
                let x = place % shape.width + 1;
                let y = place / shape.width % shape.height + 1;
                let channel = place / (shape.height * shape.width);
                let colour = if shape.channels == 3 {
                    [", red", ", green", ", blue"][channel]
                } else {
                    ""
                };
                format!("pixel ({x}, {y}){colour}")
            }
        }
    }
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
