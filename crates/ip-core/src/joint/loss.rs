//! The two walks of a training step: each row's probability of its own class, then the gradient.

use ip_prob::simd::{LaneMatrix, Lanes, Simd, Vector};
use ndarray::Array2;

use super::split::SplitShape;
use super::walk::{Leaf, Masses, Row, Visitor, Walk, add_scaled, dot};

/// Keeps the logarithm of an empty cell, or of a value that no row takes, finite.
pub(super) const LEAST_SHARE: f32 = 1e-30;

/// The rows of a window, with those of the current batch last.
pub(super) struct WindowLoss<'a> {
    pub split: &'a SplitShape,
    pub rows: &'a [Row<'a>],
    /// The first row of the batch.
    pub first: usize,
    /// The sum of the rows' weights.
    pub total_weight: f32,
    pub classes: usize,
    pub epsilon: f32,
    /// The weight of the window's negative joint entropy in the loss.
    pub independence: f32,
}

/// One task's part of the gradient with respect to the logarithms of the batch's probabilities.
pub(super) struct Pulls {
    /// For the branching variables, laid out as the scores.
    pub on_branches: Array2<f32>,
    /// For the cells of the leaf's variables.
    pub on_leaves: LaneMatrix,
    /// The sum of `q ln q` over the task's cells, where `q` is the window's mean `J`.
    pub negative_entropy: f64,
}

impl WindowLoss<'_> {
    /// Gathers a leaf's masses, and returns its visitors from the batch.
    #[inline(always)]
    fn gather<'l, S: Simd>(&self, simd: S, leaf: &Leaf<'l>, masses: &mut Masses) -> &'l [Visitor] {
        let earlier = leaf
            .visitors
            .partition_point(|visitor| (visitor.row as usize) < self.first);
        let own = &leaf.visitors[earlier..];
        masses.gather(simd, self.rows, leaf.visitors, own);
        own
    }

    /// `1 / max(G, epsilon)`, and `max(H, epsilon)` times that.
    #[inline(always)]
    fn divide<S: Simd>(
        &self,
        simd: S,
        masses: &Masses,
        inverses: &mut Vec<Lanes>,
        ratios: &mut Vec<Lanes>,
    ) {
        let epsilon = Vector::splat(simd, self.epsilon);
        inverses.clear();
        for &total in &masses.total {
            inverses.push((epsilon.filled(1.0) / Vector::new(simd, total).max(epsilon)).lanes);
        }
        ratios.resize(masses.by_slot.len(), Lanes::default());
        for (ratios, masses) in ratios
            .chunks_exact_mut(inverses.len())
            .zip(masses.by_slot.chunks_exact(inverses.len()))
        {
            for ((ratio, &mass), &inverse) in ratios.iter_mut().zip(masses).zip(&*inverses) {
                *ratio = (Vector::new(simd, mass).max(epsilon) * inverse).lanes;
            }
        }
    }

    /// One task's part of each batch row's probability of its own class.
    #[inline(always)]
    pub fn forward<S: Simd>(&self, simd: S, task: usize) -> Vec<f32> {
        let mut sums = vec![Lanes::default(); self.rows.len() - self.first];
        let mut masses = Masses::new(self.split, self.classes);
        let mut inverses = Vec::new();
        let mut ratios = Vec::new();
        let mut walk = Walk::new(self.split, self.rows, self.first, task);
        while let Some(leaf) = walk.next_leaf() {
            let own = self.gather(simd, &leaf, &mut masses);
            self.divide(simd, &masses, &mut inverses, &mut ratios);
            for visitor in own {
                let row = self.rows[visitor.row as usize];
                let sum = &mut sums[visitor.row as usize - self.first];
                *sum = (dot(simd, row.leaf, &ratios[masses.slot(row.class)]) * visitor.weight
                    + *sum)
                    .lanes;
            }
        }
        sums.iter().map(|sum| sum.0.iter().sum()).collect()
    }

    /// `upstream` is the gradient with respect to each of those probabilities.
    #[inline(always)]
    pub fn backward<S: Simd>(&self, simd: S, task: usize, upstream: &[f32]) -> Pulls {
        let mut pulls = Pulls {
            on_branches: Array2::zeros((upstream.len(), self.split.width())),
            on_leaves: LaneMatrix::zeros(upstream.len(), self.split.leaf_cells()),
            negative_entropy: 0.0,
        };
        let mut masses = Masses::new(self.split, self.classes);
        let mut inverses = Vec::new();
        let mut ratios = Vec::new();
        let mut by_mass = Vec::new();
        // The entropy has a term for every cell, whether the batch is there or not.
        let wanted = if self.independence > 0.0 {
            0
        } else {
            self.first
        };
        let mut walk = Walk::new(self.split, self.rows, wanted, task);
        while let Some(leaf) = walk.next_leaf() {
            let own = self.gather(simd, &leaf, &mut masses);
            self.divide(simd, &masses, &mut inverses, &mut ratios);
            by_mass.clear();
            by_mass.resize(ratios.len(), Lanes::default());
            for visitor in own {
                let row = self.rows[visitor.row as usize];
                let slope = upstream[visitor.row as usize - self.first];
                add_scaled(
                    simd,
                    &mut by_mass[masses.slot(row.class)],
                    slope * visitor.weight,
                    row.leaf,
                );
            }
            pulls.negative_entropy +=
                self.through_ratios(simd, &masses, &inverses, &ratios, &mut by_mass);
            for visitor in own {
                let row = self.rows[visitor.row as usize];
                let place = visitor.row as usize - self.first;
                let slope = Vector::splat(simd, upstream[place]);
                let slot = masses.slot(row.class);
                let mut sum = slope.filled(0.0);
                let cells = row
                    .leaf
                    .iter()
                    .zip(&ratios[slot.clone()])
                    .zip(&by_mass[slot]);
                for (on_cells, ((&joint, &ratio), &by_mass)) in
                    pulls.on_leaves.row_mut(place).iter_mut().zip(cells)
                {
                    let as_counted = Vector::new(simd, by_mass) * row.weight;
                    let pull = slope.mul_add(Vector::new(simd, ratio), as_counted)
                        * joint
                        * visitor.weight;
                    *on_cells = (pull + *on_cells).lanes;
                    sum = sum + pull;
                }
                let sum = sum.sum();
                let on_branches = pulls
                    .on_branches
                    .row_mut(place)
                    .into_slice()
                    .expect("standard layout");
                for &column in leaf.columns {
                    on_branches[column] += sum;
                }
            }
        }
        pulls
    }

    /// Turns the gradient with respect to each ratio into that with respect to its `H`, which is
    /// also a term of `G`. Returns the leaf's part of the negative entropy, if that is in the loss.
    #[inline(always)]
    fn through_ratios<S: Simd>(
        &self,
        simd: S,
        masses: &Masses,
        inverses: &[Lanes],
        ratios: &[Lanes],
        gradient: &mut [Lanes],
    ) -> f64 {
        let epsilon = Vector::splat(simd, self.epsilon);
        let stride = inverses.len();
        let mut negative_entropy = epsilon.filled(0.0);
        let share = 1.0 / self.total_weight;
        for (first, (&inverse, &total)) in inverses.iter().zip(&masses.total).enumerate() {
            let total = Vector::new(simd, total);
            let mut by_total = epsilon.filled(0.0);
            for place in (first + stride..ratios.len()).step_by(stride) {
                by_total = Vector::new(simd, gradient[place])
                    .negated_mul_add(Vector::new(simd, ratios[place]), by_total);
            }
            by_total = total.keep_if_above(epsilon, by_total * inverse);
            if self.independence > 0.0 {
                let log_joint = (total * share).max(total.filled(LEAST_SHARE)).ln();
                negative_entropy = (total * share).mul_add(log_joint, negative_entropy);
                by_total = by_total + log_joint * (self.independence * share);
            }
            for place in (first + stride..ratios.len()).step_by(stride) {
                let direct = Vector::new(simd, gradient[place]) * inverse;
                gradient[place] = (Vector::new(simd, masses.by_slot[place])
                    .keep_if_above(epsilon, direct)
                    + by_total)
                    .lanes;
            }
        }
        f64::from(negative_entropy.sum())
    }
}
