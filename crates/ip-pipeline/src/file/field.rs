//! The coupled field as named tensors.

use coupled::{Categorical, Parameters, Parts, Spread};
use ip_prob::Error as DataError;
use ndarray::{Array1, aview1};

use super::models::Result;
use super::tensors::Tensors;
use crate::Description;

pub(super) fn store(parts: &Parts, tensors: &mut Tensors) {
    let Parameters {
        blend,
        shrinkage,
        kappa,
        ..
    } = parts.parameters;
    tensors.put("field.parameters", aview1(&[blend, shrinkage, kappa]));
    tensors.put("field.log_priors", parts.log_priors.view());
    tensors.put("field.centres", parts.centres.view());
    tensors.put("field.inverse_scales", parts.inverse_scales.view());
    tensors.put("field.means", parts.means.view());
    for Categorical { column, energies } in &parts.categories {
        tensors.put(&format!("field.categories.{column}"), energies.view());
    }
    match &parts.spread {
        Spread::Diagonal { variances } => tensors.put("field.variances", variances.view()),
        Spread::Full {
            whitening,
            log_volumes,
        } => {
            tensors.put("field.whitening", whitening.view());
            tensors.put("field.log_volumes", log_volumes.view());
        }
    }
}

pub(super) fn restore(
    config: &coupled::Config,
    description: &Description,
    tensors: &Tensors,
) -> Result<coupled::Model> {
    let (chosen, full): (Array1<f64>, _) = (
        tensors.get("field.parameters")?,
        tensors.has("field.whitening"),
    );
    let [blend, shrinkage, kappa] = chosen
        .to_vec()
        .try_into()
        .map_err(|_| "expected three parameters")?;
    let categorical = description
        .schema
        .columns()
        .iter()
        .enumerate()
        .filter(|(_, column)| column.categories.is_some());
    let categories = categorical.map(|(column, _)| {
        Ok(Categorical {
            column,
            energies: tensors.get(&format!("field.categories.{column}"))?,
        })
    });
    let parts = Parts {
        categories: categories.collect::<Result<_>>()?,
        parameters: Parameters {
            full,
            rule: config.rule,
            priors: config.priors,
            blend,
            shrinkage,
            kappa,
        },
        log_priors: tensors.get("field.log_priors")?,
        centres: tensors.get("field.centres")?,
        inverse_scales: tensors.get("field.inverse_scales")?,
        means: tensors.get("field.means")?,
        spread: match full {
            true => Spread::Full {
                whitening: tensors.get("field.whitening")?,
                log_volumes: tensors.get("field.log_volumes")?,
            },
            false => Spread::Diagonal {
                variances: tensors.get("field.variances")?,
            },
        },
    };
    DataError::check_count("classes", description.classes.len(), parts.means.nrows())?;
    DataError::check_count("columns", description.field_width(), parts.means.ncols())?;
    Ok(coupled::Model::from_parts(parts)?)
}
