//! The rows of a fit, in the form that its model learns from.

use ip_data::{Dataset, Features};
use ip_nn::Trunk;
use ip_prob::{Chain, Labels};

use crate::schema::{Views, all_pixels};
use crate::vision::{Stem, shape_of};
use crate::{EncoderKind, Error, HoldOut, Schema, Settings, Splitting, Vision};

pub(super) struct Encoding<'a> {
    pub settings: &'a Settings,
    pub hold_out: HoldOut,
    pub vision: &'a Vision<'a>,
    pub schema: &'a Schema,
}

pub(super) struct Encoded<'a> {
    /// The training rows, followed by any validation rows.
    pub views: Views<'a>,
    /// The trunk that is to learn, if there is one.
    pub stem: Stem,
    /// The trunk that made the views, if there is one.
    pub frozen: Option<Trunk>,
}

impl<'a> Encoding<'a> {
    pub fn encode(
        &self,
        data: &'a Dataset,
        splitting: Splitting<'a>,
        labels: &Labels,
    ) -> Result<Encoded<'a>, Error> {
        let validation = splitting.validation.map(|validation| &validation.features);
        let seed = self
            .settings
            .clone()
            .network_mut()
            .map_or(0, |(_, schedule)| schedule.seed);
        let Some(trunk) = self.vision.trunk(&data.features, seed)? else {
            let views = chain(
                self.views(&data.features)?,
                validation.map(|features| self.views(features)),
            )?;
            return Ok(Encoded {
                views,
                stem: Stem::default(),
                frozen: None,
            });
        };
        if validation.is_some_and(|features| features.image_shape().is_none()) {
            return Err(Error::Validation {
                problem: "it holds a table, but the model takes images".into(),
            });
        }
        if self.vision.encoder == EncoderKind::Frozen {
            let embed = |features| {
                self.vision
                    .embedding
                    .features(&trunk, features)
                    .map(Views::of)
            };
            let views = chain(embed(&data.features)?, validation.map(embed))?;
            return Ok(Encoded {
                views,
                stem: Stem::default(),
                frozen: Some(trunk),
            });
        }

        let shape = shape_of(trunk.layout());
        let pixels = all_pixels(&data.features, shape)?;
        let split = (
            splitting.groups,
            splitting.times,
            validation.is_some(),
            splitting.independent_rows,
        );
        let run = format!("{:?} {:?} {split:?}", self.settings, self.hold_out);
        let stem = Stem::new(
            trunk,
            self.vision.checkpoints.as_deref(),
            &run,
            &pixels,
            labels,
        );
        let validation = validation.map(|features| all_pixels(features, shape).map(Views::of));
        Ok(Encoded {
            views: chain(Views::of(pixels), validation)?,
            stem,
            frozen: None,
        })
    }

    fn views(&self, features: &'a Features) -> Result<Views<'a>, Error> {
        if self.settings.is_neural() {
            self.schema.views_for_network_training(features)
        } else {
            self.schema.views(features)
        }
    }
}

fn chain<'a>(
    training: Views<'a>,
    validation: Option<Result<Views<'a>, Error>>,
) -> Result<Views<'a>, Error> {
    let Some(validation) = validation else {
        return Ok(training);
    };
    let validation = validation.map_err(|error| Error::Validation {
        problem: error.to_string(),
    })?;
    Ok(Views {
        for_field: Box::new(Chain {
            first: training.for_field,
            second: validation.for_field,
        }),
        for_network: Box::new(Chain {
            first: training.for_network,
            second: validation.for_network,
        }),
    })
}
