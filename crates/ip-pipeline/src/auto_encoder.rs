//! A CIPAE that also classifies: the paper's Figure 2b.

use ip_nn::{Keep, Observer, Stream, remember_rows};
use ip_prob::{Classifier, Fold, Inputs, Pixels, Selection};
use ndarray::Axis;

use crate::fit::{Fitted, HeldOut, TrainingSet};
use crate::vision::Stem;
use crate::{Error, Model};

/// Standardised columns, squeezed between 0 and 1 so that they can be rebuilt as pixels are.
struct Squeezed<'a>(&'a dyn Inputs);

impl Inputs for Squeezed<'_> {
    fn row_count(&self) -> usize {
        self.0.row_count()
    }

    fn width(&self) -> usize {
        self.0.width()
    }

    fn read_row(&self, row: usize, out: &mut [f32]) {
        self.0.read_row(row, out);
        out.iter_mut()
            .for_each(|value| *value = 0.5 + 0.5 * value.tanh());
    }
}

/// `pixels` are the images to rebuild. A table rebuilds its own columns.
pub(crate) fn fit(
    config: &cipae::Config,
    stem: &mut Stem,
    pixels: Option<&Pixels>,
    set: &TrainingSet,
    fold: Option<Fold>,
    observer: &mut Observer,
) -> Result<Fitted, Error> {
    let inputs = &*set.views.for_network;
    let squeezed = Squeezed(inputs);
    let network = stem.lend(inputs, |width| config.new_encoder(width))?;
    let learnable = set.learnable_rows();
    let rows = fold.as_ref().map_or(&learnable, |fold| &fold.training);
    let labels = set.labels.select(rows);
    let images = Selection {
        inputs: pixels.map_or(&squeezed, |pixels| pixels),
        rows,
    };
    let examples = cipae::Examples {
        inputs: &Selection { inputs, rows },
        images: &images,
        labels: Some(&labels),
    };
    let cipae::Model { encoder, decoder } = config.fit_encoder(network, examples, observer)?;
    let mut memory = cipae::labelled(decoder.into_memory(), &labels)?;

    let mut held_out = None;
    if let (Keep::Rows(budget), Some(fold)) = (config.keep, &fold) {
        let draft = cipnn::Model::new(encoder.clone(), memory, Vec::new())?;
        let predictions = draft.predict(&Selection {
            inputs,
            rows: &fold.held_out,
        })?;
        held_out = Some(HeldOut {
            rows: fold.held_out.clone(),
            predictions,
        });
        memory = remember_rows(
            &encoder,
            &Selection {
                inputs,
                rows: &learnable,
            },
            &[&set.labels.select(&learnable).into()],
            budget,
            &mut config.schedule.rng(Stream::Keep),
        )?;
    }
    let remembered = Vec::from_iter(memory.ids().iter().map(|&row| row as usize));
    let images = pixels.map(|pixels| Pixels(pixels.0.select(Axis(0), &remembered)));
    let classifier = cipnn::Model::new(stem.take_back(encoder), memory, Vec::new())?
        .with_draws(config.prediction_draws, config.schedule.seed)?;
    Ok(Fitted::unaudited(
        Model::Cipae {
            classifier: Box::new(classifier),
            images,
        },
        held_out,
    ))
}
