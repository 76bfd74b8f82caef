//! Folds that learn from earlier rows and are judged on later ones.

use super::Fold;

/// The folds together hold out at most this share of the rows, the latest.
const MOST_HELD_OUT: f64 = 0.4;

/// A single fold spans at least this share of the rows, so that one odd hour cannot decide.
const LEAST_HELD_OUT: f64 = 0.05;

/// Of the groups that have both earlier and later rows, one in this many is judged on.
const JUDGED_ONE_IN: usize = 3;

/// The first fold holds out the latest rows, and each further fold the rows just before those.
pub(super) fn folds(times: &[f64], groups: Option<&[u32]>, count: usize, used: usize) -> Vec<Fold> {
    let mut sorted = times.to_vec();
    sorted.sort_unstable_by(f64::total_cmp);
    let share = (1.0 / count as f64)
        .max(LEAST_HELD_OUT)
        .min(MOST_HELD_OUT / used as f64);
    let span = (share * times.len() as f64).ceil() as usize;

    let mut folds = Vec::new();
    let mut end = times.len();
    while folds.len() < used {
        let Some(start) = start_of_span(&sorted[..end], span) else {
            break;
        };
        let first_time = sorted[start];
        let last_time = sorted[end - 1];
        let mut fold = Fold {
            training: (0..times.len())
                .filter(|&row| times[row] < first_time)
                .collect(),
            held_out: (0..times.len())
                .filter(|&row| (first_time..=last_time).contains(&times[row]))
                .collect(),
        };
        if let Some(groups) = groups {
            separate_groups(&mut fold, groups, folds.len());
        }
        folds.push(fold);
        end = start;
    }
    folds
}

/// Where the last `span` or so of the times start, such that equal times stay together and some
/// are earlier.
fn start_of_span(sorted: &[f64], span: usize) -> Option<usize> {
    let wanted = sorted.len().saturating_sub(span);
    let time = *sorted.get(wanted)?;
    let before = sorted.partition_point(|&other| other < time);
    let after = sorted.partition_point(|&other| other <= time);
    let possible = [before, after]
        .into_iter()
        .filter(|start| (1..sorted.len()).contains(start));
    possible.min_by_key(|start| start.abs_diff(wanted))
}

/// A group with rows on both sides gives up either its earlier rows or its later ones.
fn separate_groups(fold: &mut Fold, groups: &[u32], turn: usize) {
    let mut is_trained_on = vec![false; groups.len()];
    for &row in &fold.training {
        is_trained_on[groups[row] as usize] = true;
    }
    let mut is_decided = vec![false; groups.len()];
    let mut straddling = turn;
    for &row in &fold.held_out {
        let group = groups[row] as usize;
        if is_trained_on[group] && !is_decided[group] {
            is_decided[group] = true;
            straddling += 1;
            is_trained_on[group] = !straddling.is_multiple_of(JUDGED_ONE_IN);
        }
    }
    fold.training
        .retain(|&row| is_trained_on[groups[row] as usize]);
    fold.held_out
        .retain(|&row| !is_trained_on[groups[row] as usize]);
}
