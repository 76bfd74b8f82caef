//! Batches for many classes.
//!
//! A row learns from the others of its class in the memory. Among hundreds of classes a shuffled
//! batch has none, so batches are made of short runs of one class.

use ip_prob::{Error, Labels};

/// The rows of a run.
const RUN: usize = 4;

/// Turns shuffled rows into runs, in the order in which they fill. The rows left over come last.
pub(crate) fn arrange(rows: &mut [usize], labels: &Labels) {
    let mut waiting = vec![Vec::new(); labels.classes()];
    let mut arranged = Vec::with_capacity(rows.len());
    for &row in &*rows {
        let run = &mut waiting[labels.indices()[row] as usize];
        run.push(row);
        if run.len() == RUN {
            arranged.append(run);
        }
    }
    arranged.extend(waiting.into_iter().flatten());
    rows.copy_from_slice(&arranged);
}

/// A batch's labels without the classes that it lacks, each of which would cost time.
pub(crate) fn among_own_classes(labels: &Labels) -> Result<Labels, Error> {
    let mut classes = labels.indices().to_vec();
    classes.sort_unstable();
    classes.dedup();
    let place = |class: &u32| classes.partition_point(|other| other < class) as u32;
    let own = Labels::new(labels.indices().iter().map(place).collect(), classes.len())?;
    match labels.weights() {
        Some(weights) => own.with_weights(weights.to_vec()),
        None => Ok(own),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rows_come_in_runs_of_one_class_and_none_is_lost() {
        let labels = Labels::new((0..11).map(|row| row % 2).collect(), 2).unwrap();
        let mut rows = Vec::from_iter(0..11);
        arrange(&mut rows, &labels);
        assert_eq!(rows, [0, 2, 4, 6, 1, 3, 5, 7, 8, 10, 9]);
    }

    #[test]
    fn a_batch_keeps_its_weights_and_only_its_own_classes() {
        let weights = vec![1.0, 2.0, 3.0];
        let labels = Labels::new(vec![700, 3, 700], 1000).unwrap();
        let own = among_own_classes(&labels.with_weights(weights.clone()).unwrap()).unwrap();
        assert_eq!((own.indices(), own.classes()), (&[1, 0, 1][..], 2));
        assert_eq!(own.weights(), Some(&weights[..]));
    }
}
