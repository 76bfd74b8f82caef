//! Adam with the usual constants, as one pass over a run of values.

use candle_core::Tensor;

const MEAN_DECAY: f32 = 0.9;
const SQUARE_DECAY: f32 = 0.999;
const EPSILON: f32 = 1e-8;

/// One step's learning rate and epsilon, with both bias corrections folded in.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Step {
    rate: f32,
    epsilon: f32,
    /// The share of each value that weight decay leaves.
    kept: f32,
}

impl Step {
    /// The update with this number, counted from 1.
    pub fn new(number: usize, learning_rate: f32) -> Self {
        let warmed = |decay: f32| 1.0 - f64::from(decay).powf(number as f64);
        let correction = warmed(SQUARE_DECAY).sqrt();
        Self {
            rate: learning_rate * (correction / warmed(MEAN_DECAY)) as f32,
            epsilon: EPSILON * correction as f32,
            kept: 1.0,
        }
    }

    /// [`Step::new`] with decoupled weight decay, as in AdamW.
    pub fn decaying(number: usize, learning_rate: f32, decay: f32) -> Self {
        Self {
            kept: (1.0 - learning_rate * decay).max(0.0),
            ..Self::new(number, learning_rate)
        }
    }

    /// Moves `values` against `gradient`, and updates the moments.
    pub fn apply(
        self,
        values: &mut [f32],
        gradient: &[f32],
        means: &mut [f32],
        squares: &mut [f32],
    ) {
        ip_prob::dispatch!(|_simd| self.update(values, gradient, means, squares));
    }

    /// [`Step::apply`] to tensors on any device.
    pub fn moved(
        self,
        values: &Tensor,
        gradient: &Tensor,
        [means, squares]: &mut [Tensor; 2],
    ) -> candle_core::Result<Tensor> {
        let blend = |old: &Tensor, new: &Tensor, decay: f32| {
            (old * f64::from(decay))? + (new * f64::from(1.0 - decay))?
        };
        *means = blend(means, gradient, MEAN_DECAY)?;
        *squares = blend(squares, &gradient.sqr()?, SQUARE_DECAY)?;
        (values * f64::from(self.kept))?
            - ((&*means * f64::from(self.rate))? / (squares.sqrt()? + f64::from(self.epsilon))?)?
    }

    #[inline(always)]
    fn update(self, values: &mut [f32], gradient: &[f32], means: &mut [f32], squares: &mut [f32]) {
        for (((value, &gradient), mean), square) in
            values.iter_mut().zip(gradient).zip(means).zip(squares)
        {
            // The moments of an unused weight would decay into slow denormals. The square's floor
            // is far below epsilon, and adding then subtracting rounds a tiny mean to 0.
            *mean = MEAN_DECAY * *mean + (1.0 - MEAN_DECAY) * gradient + 1e-18 - 1e-18;
            *square = SQUARE_DECAY * *square + ((1.0 - SQUARE_DECAY) * gradient * gradient + 1e-30);
            *value = self.kept * *value - self.rate * *mean / (square.sqrt() + self.epsilon);
        }
    }
}
