//! Why a row got its prediction.

use std::collections::BTreeMap;

use ip_core::Targets;
use ip_data::Features;
use ip_nn::encode_all;
use ip_prob::{Inputs, InvalidSetting, Selection};
use serde::Serialize;

use crate::{Error, Pipeline, Schema};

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
        let classes = &self.description.classes;
        let views = self.views(&features)?;
        let predicted = self.blended(self.model.log_probabilities(&views)?)?;
        let mut ranking = Vec::from_iter(0..classes.len());
        ranking.sort_by(|&a, &b| predicted.view()[[0, b]].total_cmp(&predicted.view()[[0, a]]));
        let mut evidence = match (self.model.field(), &ranking[..]) {
            (Some(field), &[first, second, ..]) => {
                self.evidence(field, &*views.for_field, first, second)?
            }
            _ => Vec::new(),
        };
        evidence.truncate(count);
        Ok(Explanation {
            prediction: classes[ranking[0]].clone(),
            runner_up: ranking.get(1).map(|&class| classes[class].clone()),
            training_rows: self.heaviest_rows(&*views.for_network, count)?,
            features: evidence,
        })
    }

    fn heaviest_rows(&self, inputs: &dyn Inputs, count: usize) -> Result<Vec<TrainingRow>, Error> {
        let networks = self.model.posteriors();
        let mut weights = BTreeMap::new();
        for network in networks {
            let memory = network.memory();
            let encoded = encode_all(network.encoder(), &Selection { inputs, rows: &[0] })?;
            let Targets::Hard(labels) = memory.targets() else {
                unreachable!("a pipeline is fitted on hard labels")
            };
            let point = Vec::from_iter(encoded.iter().copied().take(memory.dimensions()));
            let mut shares = vec![0.0; memory.rows()];
            for heavy in memory
                .heaviest_rows(&point, memory.rows())
                .map_err(ip_nn::Error::from)?
            {
                shares[heavy.row] = heavy.share;
            }
            // In `auto`, the blend comes after the pooling, and is no part of a CIPNN's vote.
            if let (Some(blend), None) = (&self.description.blend, self.model.field()) {
                blend.apply_to_shares(&mut shares, labels, memory.log_weights());
            }
            for ((&id, &class), share) in memory.ids().iter().zip(labels.indices()).zip(shares) {
                if share > 0.0 {
                    *weights.entry((id, class)).or_insert(0.0) += share / networks.len() as f64;
                }
            }
        }
        let mut rows = Vec::from_iter(weights);
        rows.sort_by(|a, b| f64::total_cmp(&b.1, &a.1));
        let named = |((id, class), weight): ((u32, u32), f64)| TrainingRow {
            row: id as usize + 1,
            file: self
                .album()
                .and_then(|album| album.file(id as usize))
                .map(str::to_owned),
            label: self.description.classes[class as usize].clone(),
            weight,
        };
        Ok(rows.into_iter().take(count).map(named).collect())
    }

    fn evidence(
        &self,
        field: &coupled::Model,
        inputs: &dyn Inputs,
        first: usize,
        second: usize,
    ) -> Result<Vec<Evidence>, Error> {
        let energies = field.energies(inputs, 0)?;
        let name = |place: usize| match &self.description.schema {
            _ if self.trunk.is_some() => format!("feature {}", place + 1),
            Schema::Table { columns, .. } => columns[place].name.clone(),
            Schema::Images(shape) => {
                let channel = if shape.channels == 3 {
                    [", red", ", green", ", blue"][place / (shape.height * shape.width)]
                } else {
                    ""
                };
                format!(
                    "pixel ({}, {}){channel}",
                    place % shape.width + 1,
                    place / shape.width % shape.height + 1
                )
            }
        };
        let by_column = &energies.by_column.row(second) - &energies.by_column.row(first);
        let spread = (
            Evidence::SPREAD.to_owned(),
            energies.log_volumes[second] - energies.log_volumes[first],
        );
        let mut parts = Vec::from_iter(
            by_column
                .iter()
                .enumerate()
                .map(|(place, &part)| (name(place), part))
                .chain([spread]),
        );
        parts.sort_by(|a, b| b.1.abs().total_cmp(&a.1.abs()));
        let total = parts
            .iter()
            .map(|(_, part)| part.abs())
            .sum::<f64>()
            .max(f64::MIN_POSITIVE);
        Ok(parts
            .into_iter()
            .map(|(feature, evidence)| Evidence {
                feature,
                evidence,
                share: evidence / total,
            })
            .collect())
    }
}
