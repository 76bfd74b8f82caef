//! Early stopping and noise on the inputs.

use std::ops::ControlFlow;

use ip_nn::{
    Encoder, Error, Head, Layer, Loss, Mlp, Progress, Schedule, quietly, train, train_until_best,
};
use ndarray::{Array2, ArrayView2, array};

/// Pushes the output up by `slope`, and keeps what it saw.
struct Pushing {
    slope: f32,
    seen: Vec<f32>,
}

impl Head for Pushing {
    fn loss(&mut self, encoded: ArrayView2<f32>, _: &[usize]) -> Result<Loss, Error> {
        self.seen.extend(encoded);
        Ok(Loss {
            value: 1.0,
            gradient: Array2::from_elem(encoded.dim(), -self.slope),
        })
    }
}

fn identity() -> Mlp {
    Mlp::from_layers(&[Layer {
        weights: array![[1.0]],
        bias: array![0.0],
    }])
    .unwrap()
}

#[test]
fn the_run_ends_ten_checks_after_the_best_and_goes_back_to_it() {
    let mut network = identity();
    let zero = array![[0.0f32]];
    let mut steps = 0;
    // Adam moves the bias by the learning rate in every step, and every tenth step is judged.
    let schedule = Schedule {
        epochs: Some(300),
        learning_rate: 0.01,
        ..Schedule::paper()
    };
    let mut judge =
        |encoder: &dyn Encoder| Ok(f64::from(encoder.encode(zero.view())?[[0, 0]] - 0.5).abs());
    let mut count = |progress: &Progress| {
        steps = progress.step;
        ControlFlow::Continue(())
    };
    train_until_best(
        &mut network,
        &mut Pushing {
            slope: 1.0,
            seen: Vec::new(),
        },
        &zero,
        &schedule,
        &mut judge,
        &mut count,
    )
    .unwrap();
    assert!(steps == 150 && (network.layers()[0].bias[0] - 0.5).abs() < 1e-3);
}

#[test]
fn input_noise_has_its_deviation_and_is_fresh_in_every_epoch() {
    let schedule = Schedule {
        epochs: Some(50),
        input_noise: 0.3,
        ..Schedule::paper()
    };
    let mut head = Pushing {
        slope: 0.0,
        seen: Vec::new(),
    };
    train(
        &mut identity(),
        &mut head,
        &Array2::<f32>::zeros((64, 1)),
        &schedule,
        &mut quietly,
    )
    .unwrap();
    let seen = ndarray::Array1::from(head.seen);
    assert!(seen.mean().unwrap().abs() < 0.02 && (seen.std(0.0) - 0.3).abs() < 0.01);
    assert!(
        std::collections::BTreeSet::from_iter(seen.iter().map(|value| value.to_bits())).len()
            > 3000
    );
}
