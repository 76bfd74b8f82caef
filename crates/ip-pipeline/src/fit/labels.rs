//! The labels of a fit.

use ip_amounts::Bands;
use ip_data::{Dataset, NamedLabels, quoted};
use ip_prob::Labels;

use crate::amounts::in_bands;
use crate::error::Error;

/// An auto-encoder's rows may have none, and then form one class. Any weights get a mean of 1.
pub(super) fn of_training_rows(data: &Dataset, needs_labels: bool) -> Result<NamedLabels, Error> {
    let named = match &data.labels {
        Some(named) if data.amounts().is_some() => {
            let bands = bands_of(data)?;
            NamedLabels {
                column: named.column.clone(),
                classes: bands.names(),
                labels: in_bands(&named.labels, &bands)?.normalised(),
            }
        }
        Some(named) => NamedLabels {
            column: named.column.clone(),
            classes: named.classes.clone(),
            labels: named.labels.clone().normalised(),
        },
        None if needs_labels => return Err(Error::NoLabels),
        None => NamedLabels {
            column: "label".into(),
            classes: vec!["unlabelled".into()],
            labels: Labels::new(vec![0; data.rows()], 1)?,
        },
    };
    ip_prob::Error::check_count("class names", named.labels.classes(), named.classes.len())?;
    ip_prob::Error::check_count("labels", data.rows(), named.labels.rows())?;
    Ok(named)
}

/// The bands of a dataset's amounts, once those are checked.
fn bands_of(data: &Dataset) -> Result<Bands, Error> {
    let amounts = data.amounts().filter(|amounts| !amounts.is_empty());
    let amounts = amounts.ok_or(Error::NoLabels)?;
    let is_usable = |amount: &f64| amount.abs() <= ip_data::MOST_AMOUNT;
    match amounts.iter().position(|amount| !is_usable(amount)) {
        Some(row) => Err(Error::Amount {
            row: data.record_of(row) + 1,
            amount: amounts[row],
        }),
        None => Ok(Bands::of(amounts)),
    }
}

/// The labels of the training rows, followed by those of any validation rows.
pub(super) fn with_validation_rows(
    named: &NamedLabels,
    training: &Dataset,
    validation: Option<&Dataset>,
) -> Result<Labels, Error> {
    let Some(validation) = validation else {
        return Ok(named.labels.clone());
    };
    let refuse = |problem: String| Error::Validation { problem };
    if validation.rows() == 0 {
        return Err(refuse("it has no rows".into()));
    }
    let mut indices = named.labels.indices().to_vec();
    match (&training.labels, &validation.labels) {
        (None, _) => indices.resize(training.rows() + validation.rows(), 0),
        (Some(_), None) => return Err(refuse("it has no labels".into())),
        (Some(_), Some(own)) if training.amounts().is_some() => {
            bands_of(validation).map_err(|error| refuse(error.to_string()))?;
            indices.extend(in_bands(&own.labels, &bands_of(training)?)?.indices());
        }
        (Some(_), Some(own)) => {
            ip_prob::Error::check_count("validation labels", validation.rows(), own.labels.rows())?;
            let matched = own.among(&named.classes)?;
            let is_unseen = |&class: &u32| class as usize >= named.classes.len();
            if let Some(row) = matched.indices().iter().position(is_unseen) {
                let class = quoted(&own.classes[own.labels.indices()[row] as usize]);
                let row = validation.record_of(row) + 1;
                return Err(refuse(format!(
                    "row {row} has the class {class}, which no training row has"
                )));
            }
            indices.extend(matched.indices());
        }
    }
    let mut labels = Labels::new(indices, named.classes.len())?;
    if let Some((first, later)) = training.amounts().zip(validation.amounts()) {
        labels = labels.with_amounts([first, later].concat())?;
    }
    let later = validation
        .labels
        .as_ref()
        .map(|own| own.labels.clone().normalised());
    let later_weights = later.as_ref().and_then(Labels::weights);
    if named.labels.weights().is_none() && later_weights.is_none() {
        return Ok(labels);
    }
    let mut weights = named.labels.weights().unwrap_or_default().to_vec();
    weights.resize(training.rows(), 1.0);
    weights.extend(later_weights.unwrap_or_default());
    weights.resize(labels.rows(), 1.0);
    Ok(labels.with_weights(weights)?)
}
