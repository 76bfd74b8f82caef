//! What CIPNN and CIPAE share: an encoder with a memory of labelled training rows.

use ip_core::{Gaussians, Memory, RowShare, Targets};
use ip_nn::{Encoder, encode_all};
use ip_prob::{Fold, Labels, Predictions};
use ndarray::{Array0, Array1, Array2, ArrayView1, ArrayView2, aview0, aview1, s};

use super::dense;
use crate::batch::Batch;
use crate::error::Error;
use crate::member::{Shape, Vote};
use crate::task::Task;
use crate::tensors::{RestoreError, Tensors};

pub(crate) fn remembered_labels(memory: &Memory) -> &Labels {
    let Targets::Hard(labels) = memory.targets() else {
        unreachable!("a pipeline is fitted on hard labels")
    };
    labels
}

pub(super) fn store(model: &cipnn::Model, tensors: &mut Tensors) {
    dense::store(model.encoder(), tensors);
    store_memory(model.memory(), tensors);
}

pub(super) fn store_memory(memory: &Memory, tensors: &mut Tensors) {
    tensors.put("memory.means", memory.gaussians().means());
    tensors.put("memory.log_vars", memory.gaussians().log_vars());
    tensors.put("memory.log_weights", aview1(memory.log_weights()));
    if memory.kappa() != 0.0 {
        tensors.put("memory.kappa", aview0(&memory.kappa()));
    }
    tensors.put("memory.rows", aview1(memory.ids()));
    tensors.put(
        "memory.classes",
        aview1(remembered_labels(memory).indices()),
    );
}

pub(super) fn restore_memory(tensors: &Tensors, shape: &Shape) -> Result<Memory, RestoreError> {
    let means: Array2<f32> = tensors.get("memory.means")?;
    let log_vars: Array2<f32> = tensors.get("memory.log_vars")?;
    let log_weights: Array1<f32> = tensors.get("memory.log_weights")?;
    let rows: Array1<u32> = tensors.get("memory.rows")?;
    let classes: Array1<u32> = tensors.get("memory.classes")?;
    let gaussians = Gaussians::new(means.view(), log_vars.view())?;
    let mut memory = Memory::new(gaussians, Labels::new(classes.to_vec(), shape.classes)?)?
        .with_ids(rows.to_vec())?
        .with_log_weights(log_weights.to_vec())?;
    if tensors.has("memory.kappa") {
        let kappa: Array0<f64> = tensors.get("memory.kappa")?;
        memory = memory.with_kappa(kappa.into_scalar())?;
    }
    Ok(memory)
}

pub(super) fn restore(tensors: &Tensors, shape: &Shape) -> Result<cipnn::Model, RestoreError> {
    let memory = restore_memory(tensors, shape)?;
    let encoder = dense::restore(tensors, shape.vector_width, 2 * memory.dimensions())?;
    Ok(cipnn::Model::new(encoder, memory, Vec::new())?)
}

/// A density is a sum over the remembered rows, and the finished model remembers more than a fold
/// did. This lowers the fold's held-out novelty to what that model would give.
pub(super) fn allow_for_held_out_rows(held_out: &mut Predictions, task: &Task, fold: &Fold) {
    let growth = task.learnable_rows().len() as f64 / fold.training.len() as f64;
    for novelty in &mut held_out.novelty {
        *novelty -= growth.ln();
    }
}

fn latent_means(model: &cipnn::Model<impl Encoder>, batch: &Batch) -> Result<Array2<f32>, Error> {
    let encoded = encode_all(model.encoder(), batch.vectors())?;
    Ok(encoded.slice_move(s![.., ..model.memory().dimensions()]))
}

pub(super) fn latent_points(
    model: &cipnn::Model<impl Encoder>,
    batch: &Batch,
) -> Result<(&'static str, Array2<f64>), Error> {
    Ok((
        "the latent means",
        latent_means(model, batch)?.mapv(f64::from),
    ))
}

/// Each model's votes at a row's latent mean. Rows are alike if their latent means are near.
pub(super) fn votes_of_each(
    models: &[cipnn::Model<impl Encoder>],
    row: &Batch,
) -> Result<Vec<Vec<Vote>>, Error> {
    let mut each = Vec::new();
    for model in models {
        let point = latent_means(model, row)?;
        let memory = model.memory();
        let distances = squared_distances(memory.gaussians().means(), point.row(0));
        each.push(votes(memory, &Vec::from_iter(point), &distances)?);
    }
    Ok(each)
}

pub(crate) fn squared_distances(points: ArrayView2<f32>, from: ArrayView1<f32>) -> Vec<f32> {
    let distance = |point: ArrayView1<f32>| (&point - &from).pow2().sum();
    points.outer_iter().map(distance).collect()
}

/// Each remembered row's share at a point. Its likeness is the rank of its distance.
pub(crate) fn votes(memory: &Memory, point: &[f32], distances: &[f32]) -> Result<Vec<Vote>, Error> {
    let shares = memory.heaviest_rows(point, memory.rows());
    let mut shares = shares.map_err(ip_nn::Error::from)?;
    shares.sort_by(|first, second| distances[first.row].total_cmp(&distances[second.row]));

    let weight_of = |place: usize| f64::from(memory.log_weights()[place]).exp();
    let total_weight: f64 = (0..memory.rows()).map(weight_of).sum();
    let mut nearer_weight = 0.0;
    let vote = |RowShare { row: place, share }| {
        let weight = weight_of(place);
        // It is in the middle of the rows that it stands for.
        let likeness = 1.0 - (nearer_weight + weight / 2.0) / total_weight;
        nearer_weight += weight;
        Vote {
            row: memory.ids()[place],
            class: remembered_labels(memory).indices()[place],
            share,
            likeness,
            weight,
        }
    };
    Ok(shares.into_iter().map(vote).collect())
}
