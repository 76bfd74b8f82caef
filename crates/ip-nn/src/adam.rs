//! Adam with the usual constants, as one pass over a run of values.

pub(crate) const MEAN_DECAY: f32 = 0.9;
pub(crate) const SQUARE_DECAY: f32 = 0.999;
const EPSILON: f32 = 1e-8;

// The moments of an unused weight would otherwise decay into slow denormals.
/// Adding this and then subtracting it rounds a tiny mean to 0.
const MEAN_FLUSH: f32 = 1e-18;
/// Added to each square. Its root is far below epsilon.
const SQUARE_FLOOR: f32 = 1e-30;

/// One step's learning rate and epsilon, with both bias corrections folded in.
#[derive(Debug, Clone, Copy)]
pub(crate) struct AdamStep {
    pub rate: f32,
    pub epsilon: f32,
    /// The share of each value that weight decay leaves.
    pub kept: f32,
    square_decay: f32,
}

impl AdamStep {
    /// The update with this number, counted from 1.
    pub fn new(number: usize, learning_rate: f32) -> Self {
        Self::with_square_decay(number, learning_rate, SQUARE_DECAY)
    }

    /// [`AdamStep::new`] with another decay of the mean square.
    pub fn with_square_decay(number: usize, learning_rate: f32, square_decay: f32) -> Self {
        let warmed = |decay: f32| 1.0 - f64::from(decay).powf(number as f64);
        let correction = warmed(square_decay).sqrt();
        Self {
            rate: learning_rate * (correction / warmed(MEAN_DECAY)) as f32,
            epsilon: EPSILON * correction as f32,
            kept: 1.0,
            square_decay,
        }
    }

    /// [`AdamStep::new`] with decoupled weight decay, as in AdamW.
    pub fn decaying(number: usize, learning_rate: f32, decay: f32) -> Self {
        Self::new(number, learning_rate).shrinking(learning_rate * decay)
    }

    /// The same step, which also shrinks each value by this share.
    pub fn shrinking(self, share: f32) -> Self {
        Self {
            kept: (1.0 - share).max(0.0),
            ..self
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

    #[inline(always)]
    fn update(self, values: &mut [f32], gradient: &[f32], means: &mut [f32], squares: &mut [f32]) {
        for (((value, &gradient), mean), square) in
            values.iter_mut().zip(gradient).zip(means).zip(squares)
        {
            *mean = MEAN_DECAY * *mean + (1.0 - MEAN_DECAY) * gradient + MEAN_FLUSH - MEAN_FLUSH;
            *square = self.square_decay * *square
                + ((1.0 - self.square_decay) * gradient * gradient + SQUARE_FLOOR);
            *value = self.kept * *value - self.rate * *mean / (square.sqrt() + self.epsilon);
        }
    }
}
