//! Row weights in the losses and the memories.

use ip_core::Targets;
use ip_nn::{Loss, Mlp, Rng, Window, losses, remember_rows};
use ip_prob::Labels;
use ndarray::{Array2, Axis, array};
use rand::SeedableRng;

/// Three rows whose weights have a mean of 1, and the copies that they stand for.
const WEIGHTS: [f32; 3] = [1.5, 0.5, 1.0];
const COPIES: [usize; 6] = [0, 0, 0, 1, 2, 2];

fn labels() -> Labels {
    Labels::new(vec![0, 1, 1], 2).unwrap()
}

#[test]
fn a_weighted_loss_is_that_of_repeated_rows() {
    let values = array![[-0.2, -1.7], [-0.9, -0.5], [-2.0, -0.1]];
    let each: [fn(&Array2<f32>, Labels) -> Loss; 3] = [
        |values, labels| losses::cross_entropy(values.view(), &labels.into()).unwrap(),
        |values, labels| losses::softmax_cross_entropy(values.view(), &labels).unwrap(),
        |values, labels| {
            losses::weighted_regulariser(values.view(), 0.5, &[0.2], labels.weights()).unwrap()
        },
    ];
    for loss in each {
        let weighted = loss(&values, labels().with_weights(WEIGHTS.into()).unwrap());
        let repeated = loss(&values.select(Axis(0), &COPIES), labels().select(&COPIES));
        assert!((weighted.value - repeated.value).abs() < 1e-6);
        let mut gaps = weighted.gradient;
        for (&row, gradient) in COPIES.iter().zip(repeated.gradient.outer_iter()) {
            gaps.row_mut(row).scaled_add(-1.0, &gradient);
        }
        assert!(gaps.iter().all(|gap| gap.abs() < 1e-6), "{gaps}");
    }
}

#[test]
fn the_window_counts_rows_by_their_weights() {
    let mut window = Window {
        capacity: 10,
        ..Window::default()
    };
    let targets = labels().with_weights(vec![6.0, 1.0, 1.0]).unwrap().into();
    let encoded = Array2::zeros((3, 2));
    let (logs, _) = window
        .step(
            encoded.view(),
            targets,
            &[0, 1, 2],
            &mut Rng::seed_from_u64(0),
        )
        .unwrap();
    assert!((logs[[0, 0]].exp() - 0.75).abs() < 1e-4, "{logs}");
}

#[test]
fn a_small_memory_keeps_heavy_rows_and_the_weight_of_each_class() {
    let rng = &mut Rng::seed_from_u64(0);
    let encoder = Mlp::new(1, &[], 2, rng).unwrap();
    let mut weights = vec![1.0; 200];
    weights[7] = 900.0;
    let labels = Labels::new([0, 1].repeat(100), 2).unwrap();
    let targets = Targets::from(labels.with_weights(weights).unwrap());
    let inputs = Array2::<f32>::zeros((200, 1));
    let memory = remember_rows(&encoder, &inputs, &[&targets], 40, rng).unwrap();

    let mut totals = [0.0; 2];
    for (&row, log_weight) in memory.ids().iter().zip(memory.log_weights()) {
        totals[row as usize % 2] += log_weight.exp();
    }
    assert_eq!(memory.rows(), 40);
    assert!(
        (totals[0] - 100.0).abs() < 0.01 && (totals[1] - 999.0).abs() < 0.01,
        "{totals:?}"
    );
    let heavy = memory.ids().iter().position(|&row| row == 7).unwrap();
    assert!((memory.log_weights()[heavy].exp() - 900.0).abs() < 60.0);
}
