//! Random folds of whole groups, stratified by class.

use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_xoshiro::Xoshiro256PlusPlus;

use super::Fold;
use crate::Labels;

/// The generator jumps past the streams that training draws from the same seed.
const JUMPS: usize = 4;

/// A fold of a few large groups would be a poor sample. So there are no more folds than leave each
/// this many groups, or else [`FEW_FOLDS`].
const GROUPS_IN_A_FOLD: usize = 50;
const FEW_FOLDS: usize = 5;

const NEVER_HELD_OUT: u32 = u32::MAX;

pub(super) fn folds(
    labels: &Labels,
    groups: Option<&[u32]>,
    count: usize,
    used: usize,
    seed: u64,
) -> Vec<Fold> {
    let fold_of_row = match groups {
        None => deal(labels, count, seed),
        Some(groups) => {
            let strata = rarest_classes(labels, groups);
            let count = count.min(FEW_FOLDS.max(strata.rows() / GROUPS_IN_A_FOLD));
            let fold_of_group = deal(&strata, count, seed);
            groups
                .iter()
                .map(|&group| fold_of_group[group as usize])
                .collect()
        }
    };
    let fold = |index: usize| {
        let (held_out, training) =
            (0..labels.rows()).partition(|&row| fold_of_row[row] as usize == index);
        Fold { training, held_out }
    };
    (0..used).map(fold).collect()
}

/// Deals the members of each class to the folds in turn, like cards.
fn deal(classes: &Labels, count: usize, seed: u64) -> Vec<u32> {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
    for _ in 0..JUMPS {
        rng.jump();
    }
    let mut fold_of = vec![NEVER_HELD_OUT; classes.rows()];
    let mut turns = (0..count as u32).cycle();
    for mut members in classes.rows_by_class() {
        if members.len() < 2 {
            continue;
        }
        members.shuffle(&mut rng);
        for (member, fold) in members.into_iter().zip(&mut turns) {
            fold_of[member] = fold;
        }
    }
    fold_of
}

/// Each group counts as a member of the rarest class in it, so that rare classes are shared out.
fn rarest_classes(labels: &Labels, groups: &[u32]) -> Labels {
    let class_rows = labels.class_rows();
    let rarity = |class: &u32| (class_rows[*class as usize], *class);
    let mut rarest: Vec<u32> = Vec::new();
    for (&group, &class) in groups.iter().zip(labels.indices()) {
        match rarest.get_mut(group as usize) {
            Some(so_far) => *so_far = std::cmp::min_by_key(*so_far, class, rarity),
            // Groups are numbered in the order of their first rows.
            None => rarest.push(class),
        }
    }
    Labels::new(rarest, labels.classes()).expect("the classes of the rows")
}
