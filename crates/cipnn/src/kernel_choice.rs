//! Choosing the width and the tails of a memory's kernels on held-out rows.

use ip_core::Memory;
use ip_nn::Error;

/// The logarithms of the factors that the remembered variances may be multiplied by, in order.
const WIDENINGS: [f32; 9] = [-1.6, -1.1, -0.7, -0.35, 0.0, 0.35, 0.7, 1.1, 1.6];

/// The place of 0 among [`WIDENINGS`].
const UNWIDENED: usize = 4;

/// The degrees of freedom of the heavy tails, lightest first. An odd number of dimensions adds
/// one, which keeps the kernel's exponent whole.
const FREEDOMS: [usize; 3] = [64, 16, 4];

/// The share of the log loss that heavy tails must gain if they stop a memory from skipping rows.
const PRICE_OF_SKIPPING: f64 = 0.01;

/// What is done to a memory's kernels.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Kernel {
    pub widening: f32,
    pub kappa: f64,
}

impl Kernel {
    pub fn apply(self, memory: &Memory) -> Result<Memory, Error> {
        Ok(memory.widened(self.widening)?.with_kappa(self.kappa)?)
    }
}

/// A search for the kernel that predicts some held-out rows best.
pub(crate) struct Search<'a> {
    pub memory: &'a Memory,
    /// The held-out rows' log loss under a memory. Each call is a pass of the posterior.
    pub log_loss: &'a dyn Fn(&Memory) -> Result<f64, Error>,
    pub held_out_rows: usize,
}

/// A kernel that has been tried.
#[derive(Clone, Copy)]
struct Trial {
    kappa: f64,
    /// Its widening's place among [`WIDENINGS`].
    place: usize,
    cost: f64,
}

impl Trial {
    fn kernel(self) -> Kernel {
        Kernel {
            widening: WIDENINGS[self.place],
            kappa: self.kappa,
        }
    }
}

impl Search<'_> {
    /// The best widening at the memory's own kappa.
    pub fn best_width(&self) -> Result<Kernel, Error> {
        Ok(self.descend(self.memory.kappa(), UNWIDENED)?.kernel())
    }

    /// The best widening and kappa. Tails grow heavier for as long as that helps.
    pub fn best_width_and_tails(&self) -> Result<Kernel, Error> {
        let gaussian = self.descend(0.0, UNWIDENED)?;
        let mut best = gaussian;
        for freedom in FREEDOMS {
            let exponent = (freedom + self.memory.dimensions()).div_ceil(2);
            let heavier = self.descend(-1.0 / exponent as f64, best.place)?;
            if heavier.cost >= best.cost {
                break;
            }
            best = heavier;
        }
        let is_slight = best.cost > gaussian.cost * (1.0 - PRICE_OF_SKIPPING);
        if is_slight && gaussian.kernel().apply(self.memory)?.skips_rows() {
            return Ok(gaussian.kernel());
        }
        Ok(best.kernel())
    }

    /// Walks along the widenings from the one at `start`, for as long as the cost falls.
    fn descend(&self, kappa: f64, start: usize) -> Result<Trial, Error> {
        let mut best = self.try_kernel(kappa, start)?;
        // A heavier tail reaches further, so narrower is the likelier way.
        for step in [-1, 1] {
            while let Some(place) = best.place.checked_add_signed(step)
                && place < WIDENINGS.len()
            {
                let next = self.try_kernel(kappa, place)?;
                if next.cost >= best.cost {
                    break;
                }
                best = next;
            }
            if best.place != start {
                break;
            }
        }
        Ok(best)
    }

    fn try_kernel(&self, kappa: f64, place: usize) -> Result<Trial, Error> {
        let widening = WIDENINGS[place];
        let memory = Kernel { widening, kappa }.apply(self.memory)?;
        // A widening of 1 must gain a nat over all the rows, so that a few easy ones change nothing.
        let penalty = f64::from(widening.abs()) / self.held_out_rows as f64;
        let cost = (self.log_loss)(&memory)? + penalty;
        Ok(Trial { kappa, place, cost })
    }
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;

    use ip_core::Gaussians;
    use ip_prob::Labels;
    use ndarray::Array2;

    use super::*;

    /// The choice for a memory of so many rows, under a loss that is least at `wanted`, and the
    /// passes that it took.
    fn choose(rows: usize, wanted: Kernel) -> (Kernel, usize) {
        let zeros = Array2::zeros((rows, 8));
        let gaussians = Gaussians::from_halves(zeros.view()).unwrap();
        let memory = Memory::new(gaussians, Labels::new(vec![0; rows], 1).unwrap()).unwrap();
        let passes = Cell::new(0);
        let loss = |memory: &Memory| {
            passes.set(passes.get() + 1);
            let widening = memory.gaussians().log_vars()[[0, 0]];
            let width_gap = f64::from(widening - wanted.widening).abs();
            Ok(1.0 + width_gap + 0.05 * (memory.kappa() - wanted.kappa).abs())
        };
        let search = Search {
            memory: &memory,
            log_loss: &loss,
            held_out_rows: 100,
        };
        (search.best_width_and_tails().unwrap(), passes.get())
    }

    #[test]
    fn the_search_finds_the_least_loss_in_few_passes() {
        for (widening, kappa, most_passes) in [(0.0, 0.0, 6), (0.7, -0.1, 14), (-1.6, -0.25, 11)] {
            let wanted = Kernel { widening, kappa };
            let (found, passes) = choose(10, wanted);
            assert_eq!(found, wanted);
            assert!(passes <= most_passes, "{passes} for {wanted:?}");
        }
    }

    #[test]
    fn a_slight_gain_does_not_pay_for_the_skipping_of_rows() {
        let slight = Kernel {
            widening: 0.0,
            kappa: -0.1,
        };
        assert_eq!(choose(3000, slight).0.kappa, 0.0);
        let clear = Kernel {
            kappa: -0.25,
            ..slight
        };
        assert_eq!(choose(3000, clear).0, clear);
    }
}
