//! Fitting each kind of model, and predicting the rows that it held out.

use cipnn::{Keep, Rows};
use ip_nn::{Observer, softmax};
use ip_prob::{Classifier, Fold, Pixels, Predictions};

use super::{Audit, HeldOut, TrainingSet};
use crate::vision::Stem;
use crate::{Error, Model, Settings, auto, auto_encoder};

/// A single network holds out one row in this many, or about this many rows.
const HELD_OUT_ONE_IN: usize = 7;
const HELD_OUT_ROWS: usize = 2000;

/// The coupled field has at least this many folds, which hold out about this many rows in all.
const FIELD_FOLDS: usize = 5;
const FIELD_HELD_OUT_ROWS: usize = 5000;

pub(crate) struct Fitted {
    pub model: Model,
    /// The rows that it was tuned on.
    pub held_out: Option<HeldOut>,
    /// Rows that nothing was tuned on, if it set any aside.
    pub audit: Option<Audit>,
}

impl Fitted {
    pub fn unaudited(model: Model, held_out: Option<HeldOut>) -> Self {
        Self {
            model,
            held_out,
            audit: None,
        }
    }
}

/// Whether a model can use held-out rows. One that keeps only its last window could not learn them
/// afterwards.
pub(super) fn can_hold_out(settings: &Settings) -> bool {
    match settings {
        Settings::Auto(_) | Settings::Coupled(_) => true,
        Settings::Cipnn(config) => config.keep != Keep::Window,
        Settings::Cipae(config) => config.keep != Keep::Window,
        Settings::Ipnn(config) => config.recount,
        Settings::Softmax(_) => false,
    }
}

/// `images` are what an auto-encoder rebuilds.
pub(super) fn fit(
    settings: &Settings,
    holds_out: bool,
    stem: &mut Stem,
    set: &TrainingSet,
    images: Option<&Pixels>,
    observer: &mut Observer,
) -> Result<Fitted, Error> {
    let fold = |seed| {
        holds_out
            .then(|| set.one_fold(HELD_OUT_ONE_IN, HELD_OUT_ROWS, seed))
            .flatten()
    };
    match settings {
        Settings::Auto(config) => auto::fit(config, set, observer),
        Settings::Cipnn(config) => {
            fit_cipnn(config, stem, set, fold(config.schedule.seed), observer)
        }
        Settings::Cipae(config) => auto_encoder::fit(
            config,
            stem,
            images,
            set,
            fold(config.schedule.seed),
            observer,
        ),
        Settings::Ipnn(config) => fit_ipnn(config, stem, set, fold(config.schedule.seed), observer),
        Settings::Coupled(config) => fit_field(config, set, holds_out),
        Settings::Softmax(config) => fit_softmax(config, stem, set, observer),
    }
}

fn fit_cipnn(
    config: &cipnn::Config,
    stem: &mut Stem,
    set: &TrainingSet,
    fold: Option<Fold>,
    observer: &mut Observer,
) -> Result<Fitted, Error> {
    let learnable = set.learnable_rows();
    let (views, labels) = set.select(&learnable);
    let inputs = &*views.for_network;
    let network = stem.lend(inputs, |width| config.new_encoder(width))?;
    let (model, held_out) = match &fold {
        None => (config.fit_encoder(network, inputs, labels, observer)?, None),
        Some(fold) => {
            let (training, training_labels) = set.select(&fold.training);
            let (held_out, truth) = set.select(&fold.held_out);
            let validated = config.fit_encoder_validated(
                network,
                Rows {
                    inputs: &*training.for_network,
                    labels: &training_labels,
                },
                Rows {
                    inputs: &*held_out.for_network,
                    labels: &truth,
                },
                observer,
            )?;
            let model = config.remember(
                &validated,
                Rows {
                    inputs,
                    labels: &labels,
                },
            )?;
            (
                model,
                Some(HeldOut {
                    rows: fold.held_out.clone(),
                    predictions: validated.held_out,
                }),
            )
        }
    };
    let model = model.map_encoder(|network| stem.take_back(network));
    Ok(Fitted::unaudited(Model::Cipnn(Box::new(model)), held_out))
}

fn fit_ipnn(
    config: &ipnn::Config,
    stem: &mut Stem,
    set: &TrainingSet,
    fold: Option<Fold>,
    observer: &mut Observer,
) -> Result<Fitted, Error> {
    let learnable = set.learnable_rows();
    let (views, labels) = set.select(fold.as_ref().map_or(&learnable, |fold| &fold.training));
    let network = stem.lend(&*views.for_network, |width| {
        config.new_encoder(width, labels.classes())
    })?;
    let mut model = config.fit_encoder(network, &*views.for_network, labels, observer)?;
    let mut held_out = None;
    if let Some(fold) = &fold {
        let predictions = model.predict(&*set.select(&fold.held_out).0.for_network)?;
        held_out = Some(HeldOut {
            rows: fold.held_out.clone(),
            predictions,
        });
        let is_uncounted = |row: &usize| fold.training.binary_search(row).is_err();
        let uncounted = Vec::from_iter(learnable.iter().copied().filter(is_uncounted));
        if !uncounted.is_empty() {
            let (views, labels) = set.select(&uncounted);
            model.count(&*views.for_network, &labels)?;
        }
    }
    let model = model.map_encoder(|network| stem.take_back(network));
    Ok(Fitted::unaudited(Model::Ipnn(Box::new(model)), held_out))
}

fn fit_field(
    config: &coupled::Config,
    set: &TrainingSet,
    holds_out: bool,
) -> Result<Fitted, Error> {
    let model = config.fit_with(&*set.views.for_field, set.labels, set.splitter)?;
    let mut held_out = None;
    if holds_out {
        let rows = set.all_rows();
        let count = FIELD_FOLDS.max(rows.len() / FIELD_HELD_OUT_ROWS);
        let used = (count * FIELD_HELD_OUT_ROWS / rows.len()).clamp(1, count);
        let folds = set.folds(&rows, count, used, 0);
        held_out = HeldOut::of_folds(
            &folds,
            field_predictions(model.parts().parameters, set, &folds)?,
        );
    }
    Ok(Fitted::unaudited(Model::Coupled(Box::new(model)), held_out))
}

/// Each fold's held-out rows in turn, as predicted by a coupled field of its training rows.
pub(crate) fn field_predictions(
    parameters: coupled::Parameters,
    set: &TrainingSet,
    folds: &[Fold],
) -> Result<Predictions, Error> {
    let mut parts = Vec::new();
    for fold in folds {
        let (training, labels) = set.select(&fold.training);
        let model = coupled::Config::from(parameters).fit(&*training.for_field, &labels)?;
        parts.push(model.predict(&*set.select(&fold.held_out).0.for_field)?);
    }
    Ok(Predictions::concatenate(set.labels.classes(), parts))
}

fn fit_softmax(
    config: &softmax::Config,
    stem: &mut Stem,
    set: &TrainingSet,
    observer: &mut Observer,
) -> Result<Fitted, Error> {
    let learnable = set.learnable_rows();
    let (views, labels) = set.select(&learnable);
    let inputs = &*views.for_network;
    let network = stem.lend(inputs, |width| config.new_encoder(width, labels.classes()))?;
    let network = stem.take_back(config.fit_encoder(network, inputs, &labels, observer)?);
    Ok(Fitted::unaudited(
        Model::Softmax(softmax::Model { network }),
        None,
    ))
}
