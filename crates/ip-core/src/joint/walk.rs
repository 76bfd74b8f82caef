//! The walk over a joint space: down the branching variables, with the rows that still weigh there.

use ip_prob::Labels;
use ip_prob::simd::{Lanes, Simd, Vector};

use super::split::{NEGLIGIBLE, SplitShape, Spread};

/// A walk is cut into at most this many tasks, whatever the number of threads.
const TASKS: usize = 8;

/// One row of a [`Spread`], with its class and its weight among the rows.
#[derive(Clone, Copy)]
pub(super) struct Row<'a> {
    pub probabilities: &'a [f32],
    pub leaf: &'a [Lanes],
    pub class: u32,
    pub weight: f32,
}

impl Spread {
    /// Its rows. Those that are only asked about need no labels.
    pub fn rows<'a>(&'a self, labels: Option<&'a Labels>) -> impl Iterator<Item = Row<'a>> {
        let flat = self.probabilities.as_slice().expect("standard layout");
        let rows = flat
            .chunks(self.probabilities.ncols())
            .zip(self.leaves.vectors().chunks(self.leaves.stride()));
        rows.enumerate()
            .map(move |(row, (probabilities, leaf))| Row {
                probabilities,
                leaf,
                class: labels.map_or(0, |labels| labels.indices()[row]),
                weight: labels.map_or(1.0, |labels| labels.weight(row)),
            })
    }
}

/// A row's weight in a branch.
#[derive(Clone, Copy, Default)]
pub(super) struct Visitor {
    pub row: u32,
    pub weight: f32,
}

/// The cells that share one value of every branching variable.
pub(super) struct Leaf<'a> {
    pub number: usize,
    /// For each branching variable, where its value lies in a row of scores.
    pub columns: &'a [usize],
    /// In row order.
    pub visitors: &'a [Visitor],
}

impl SplitShape {
    /// The number of leaves in each task, but for the last.
    pub(super) fn task_leaves(&self) -> usize {
        self.leaves().div_ceil(TASKS)
    }

    pub(super) fn tasks(&self) -> usize {
        self.leaves().div_ceil(self.task_leaves())
    }

    pub(super) fn leaves(&self) -> usize {
        self.sizes()[..self.branching].iter().product()
    }
}

/// The leaves of one task, in order. Those where no row from `wanted` on weighs are passed over.
pub(super) struct Walk<'a> {
    split: &'a SplitShape,
    rows: &'a [Row<'a>],
    wanted: u32,
    next: usize,
    end: usize,
    /// The visitors at the root and below each branching variable.
    levels: Vec<Vec<Visitor>>,
    columns: Vec<usize>,
}

impl<'a> Walk<'a> {
    pub fn new(split: &'a SplitShape, rows: &'a [Row<'a>], wanted: usize, task: usize) -> Self {
        let mut levels = vec![Vec::new(); split.branching + 1];
        levels[0] = (0..rows.len() as u32)
            .map(|row| Visitor { row, weight: 1.0 })
            .collect();
        let next = task * split.task_leaves();
        let end = split.leaves().min(next + split.task_leaves());
        Self {
            split,
            rows,
            wanted: wanted as u32,
            next,
            end,
            levels,
            columns: vec![usize::MAX; split.branching],
        }
    }

    pub fn next_leaf(&mut self) -> Option<Leaf<'_>> {
        'leaves: while self.next < self.end {
            let mut below = self.split.leaves();
            let mut rest = self.next;
            let mut turned = false;
            for variable in 0..self.split.branching {
                below /= self.split.sizes()[variable];
                let column = self.split.columns(variable).start + rest / below;
                rest %= below;
                turned |= self.columns[variable] != column;
                if turned && !self.descend(variable, column) {
                    self.next += below - rest;
                    continue 'leaves;
                }
            }
            self.next += 1;
            return Some(Leaf {
                number: self.next - 1,
                columns: &self.columns,
                visitors: &self.levels[self.split.branching],
            });
        }
        None
    }

    /// Whether a wanted row weighs in the branch.
    fn descend(&mut self, variable: usize, column: usize) -> bool {
        let [above, below] = &mut self.levels[variable..variable + 2] else {
            unreachable!("two levels")
        };
        below.resize(above.len(), Visitor::default());
        let mut count = 0;
        for &Visitor { row, weight } in &*above {
            let weight = weight * self.rows[row as usize].probabilities[column];
            below[count] = Visitor { row, weight };
            count += usize::from(weight > NEGLIGIBLE);
        }
        below.truncate(count);
        self.columns[variable] = column;
        below.last().is_some_and(|last| last.row >= self.wanted)
    }
}

/// `sums += factor * values`
#[inline(always)]
pub(super) fn add_scaled<S: Simd>(simd: S, sums: &mut [Lanes], factor: f32, values: &[Lanes]) {
    let factor = Vector::splat(simd, factor);
    for (sum, &value) in sums.iter_mut().zip(values) {
        *sum = factor
            .mul_add(Vector::new(simd, value), Vector::new(simd, *sum))
            .lanes;
    }
}

/// The products of two leaves, still to be summed over the lanes.
#[inline(always)]
pub(super) fn dot<S: Simd>(simd: S, left: &[Lanes], right: &[Lanes]) -> Vector<S> {
    let mut sum = Vector::splat(simd, 0.0);
    for (&left, &right) in left.iter().zip(right) {
        sum = Vector::new(simd, left).mul_add(Vector::new(simd, right), sum);
    }
    sum
}

/// `H` of some classes within one leaf, each in a slot. Slot 0 takes the rows of all other classes.
pub(super) struct Masses {
    stride: usize,
    slots: Vec<u32>,
    /// The class in each slot from 1.
    pub classes: Vec<u32>,
    pub by_slot: Vec<Lanes>,
    /// `G`
    pub total: Vec<Lanes>,
}

impl Masses {
    pub fn new(split: &SplitShape, classes: usize) -> Self {
        let stride = split.stride();
        Self {
            stride,
            slots: vec![0; classes],
            classes: Vec::new(),
            by_slot: Vec::new(),
            total: vec![Lanes::default(); stride],
        }
    }

    /// Sums `visitors`, with a slot for the class of each of `wanted`.
    #[inline(always)]
    pub fn gather<S: Simd>(
        &mut self,
        simd: S,
        rows: &[Row],
        visitors: &[Visitor],
        wanted: &[Visitor],
    ) {
        self.classes
            .drain(..)
            .for_each(|class| self.slots[class as usize] = 0);
        for visitor in wanted {
            let class = rows[visitor.row as usize].class;
            if self.slots[class as usize] == 0 {
                self.classes.push(class);
                self.slots[class as usize] = self.classes.len() as u32;
            }
        }
        self.by_slot.clear();
        self.by_slot
            .resize((self.classes.len() + 1) * self.stride, Lanes::default());
        for visitor in visitors {
            let row = rows[visitor.row as usize];
            let slot = self.slot(row.class);
            let weight = visitor.weight * row.weight;
            add_scaled(simd, &mut self.by_slot[slot], weight, row.leaf);
        }
        self.total.fill(Lanes::default());
        for masses in self.by_slot.chunks_exact(self.stride) {
            add_scaled(simd, &mut self.total, 1.0, masses);
        }
    }

    /// Where a class lies in `by_slot`.
    #[inline(always)]
    pub fn slot(&self, class: u32) -> std::ops::Range<usize> {
        let first = self.slots[class as usize] as usize * self.stride;
        first..first + self.stride
    }
}
