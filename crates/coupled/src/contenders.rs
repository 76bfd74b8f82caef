//! The classes that stand for all when a pooling is judged on one row.

use ip_prob::LogProbabilities;

/// Up to this many classes, all contend.
const MOST_CLASSES: usize = 100;

/// Otherwise this many of the likeliest do, and this many stand for the rest.
const LIKELIEST: usize = 16;
const STAND_INS: usize = 16;

/// A class that stands for some number of classes.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Contender {
    pub class: usize,
    pub log_count: f64,
}

impl Contender {
    fn alone(class: usize) -> Self {
        Self {
            class,
            log_count: 0.0,
        }
    }
}

pub(crate) fn every_class(classes: usize) -> Vec<Contender> {
    (0..classes).map(Contender::alone).collect()
}

/// The contenders of a row, with the class `truth` among them.
pub(crate) fn of_row(models: &[&LogProbabilities], row: usize, truth: usize) -> Vec<Contender> {
    let classes = models[0].classes();
    if classes <= MOST_CLASSES {
        return every_class(classes);
    }
    let best_log = |class: usize| {
        let logs = models.iter().map(|model| model.view()[[row, class]]);
        logs.fold(f64::NEG_INFINITY, f64::max)
    };
    let rivals = (0..classes).filter(|&class| class != truth);
    let mut ranked = Vec::from_iter(rivals.map(|class| (best_log(class), class)));
    ranked.sort_by(|first, second| second.0.total_cmp(&first.0));

    let mut contenders = vec![Contender::alone(truth)];
    contenders.extend(
        ranked[..LIKELIEST]
            .iter()
            .map(|&(_, class)| Contender::alone(class)),
    );
    // Probabilities fall fastest at first, so each stretch of ranks is a fixed factor longer.
    let growth = (ranked.len() as f64 / LIKELIEST as f64).powf(1.0 / STAND_INS as f64);
    let start = |stretch: usize| (LIKELIEST as f64 * growth.powi(stretch as i32)).round() as usize;
    for stretch in 0..STAND_INS {
        let members = &ranked[start(stretch)..start(stretch + 1)];
        contenders.push(Contender {
            class: members[members.len() / 2].1,
            log_count: (members.len() as f64).ln(),
        });
    }
    contenders
}

#[cfg(test)]
mod tests {
    use ndarray::Array2;

    use super::*;

    #[test]
    fn a_few_contenders_hold_all_classes_and_all_probability() {
        for classes in [101, 1000, 10_000] {
            let scores =
                Array2::from_shape_fn((1, classes), |(_, class)| -((class + 1) as f64).ln());
            let model = LogProbabilities::from_scores(scores).unwrap();
            let contenders = of_row(&[&model], 0, 50);
            let total = |log: &dyn Fn(usize) -> f64| -> f64 {
                contenders
                    .iter()
                    .map(|one| (one.log_count + log(one.class)).exp())
                    .sum()
            };
            assert_eq!(contenders.len(), 33);
            assert_eq!(total(&|_| 0.0).round(), classes as f64);
            assert!((total(&|class| model.view()[[0, class]]) - 1.0).abs() < 0.02);
        }
    }
}
