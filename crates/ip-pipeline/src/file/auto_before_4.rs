//! Formats 2 and 3 had names of their own for the tensors of `auto`.

use coupled::Pooling;
use ndarray::{Array1, Array2, s};

use crate::novelty::NoveltyScale;
use crate::pool::{LEAST_PRIOR, Pool};
use crate::tensors::{RestoreError, Tensors};

/// Gives them the names of any other ensemble. Other models' tensors stay as they are.
pub(super) fn migrate(tensors: &mut Tensors) -> Result<(), RestoreError> {
    if !tensors.has("auto.pooling") {
        return Ok(());
    }
    let pooling: Array1<f64> = tensors.get("auto.pooling")?;
    let [field_power, network_power, weight, kappa, sharpness] = pooling
        .to_vec()
        .try_into()
        .map_err(|_| "expected five numbers in `auto.pooling`")?;
    let log_priors: Array1<f64> = tensors.get("field.log_priors")?;
    let scales: Array2<f64> = tensors.get("auto.novelty_scales")?;
    if scales.nrows() == 0 || scales.ncols() != 2 {
        return Err("`auto.novelty_scales` is misshapen".into());
    }

    let mut pool = Pool {
        pooling: Pooling::even(1),
        prior: log_priors
            .iter()
            .map(|log| log.exp().max(LEAST_PRIOR))
            .collect(),
        novelty_scales: vec![NoveltyScale {
            usual: scales[[0, 0]],
            unit: scales[[0, 1]],
        }],
    };
    let has_networks = scales.nrows() > 1;
    if has_networks {
        let powers = vec![field_power, network_power];
        pool.pooling = Pooling {
            powers,
            weights: vec![weight, 1.0 - weight],
            kappa,
            sharpness,
        };
        pool.novelty_scales.push(NoveltyScale::NONE);
        tensors.put("member.1.novelty_scales", scales.slice(s![1.., ..]));
    }
    tensors.nest("pool.", |tensors| pool.store(tensors));
    tensors.rename("field.", "member.0.field.");
    tensors.rename("cipnn.", "member.1.network.");
    Ok(())
}
