//! One class against the rest, at every threshold.

use serde::{Deserialize, Serialize};

use crate::Outcomes;
use crate::outcomes::ratio;
use crate::ranking::{Tie, area_under_roc};

/// Keeps a round probability at its threshold after a trip through logarithms.
const THRESHOLD_ALLOWANCE: f64 = 1e-12;

/// The rows in the order of their probability of one class, which is the positive one here.
#[derive(Debug, Clone)]
pub struct OneVsRest {
    ties: Vec<Tie>,
    all: Tie,
}

/// What follows from flagging the rows whose probability is at least a threshold. The four counts
/// are of rows, and the rates are weighted.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct OperatingPoint {
    /// The least probability that is flagged.
    pub threshold: f64,
    /// Flagged rows of the class.
    pub true_positives: usize,
    /// Flagged rows of other classes.
    pub false_positives: usize,
    /// Rows of the class that are not flagged.
    pub false_negatives: usize,
    /// Rows of other classes that are not flagged.
    pub true_negatives: usize,
    /// The share of all rows that are flagged.
    pub flagged: f64,
    /// The share of the flagged rows that are of the class. None if no row is flagged.
    pub precision: Option<f64>,
    /// The share of the class's rows that are flagged. None if it has no rows.
    pub recall: Option<f64>,
    /// The share of the other rows that are flagged. None if there are none.
    pub false_positive_rate: Option<f64>,
}

/// A point of a curve, and the threshold that gives it.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct CurvePoint {
    /// The least probability that is flagged. None at the start, where no row is.
    pub threshold: Option<f64>,
    /// The false positive rate of a ROC curve, or the recall of a precision-recall curve.
    pub x: f64,
    /// The recall of a ROC curve, or the precision of a precision-recall curve.
    pub y: f64,
}

/// Rows with similar probabilities of the class.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct ClassBin {
    /// The number of rows.
    pub rows: usize,
    /// Their mean probability of the class.
    pub predicted: f64,
    /// The share of them that are of the class.
    pub observed: f64,
}

impl Outcomes<'_> {
    /// One class against the rest.
    ///
    /// # Panics
    /// If the predictions have no such class.
    pub fn one_vs_rest(&self, class: usize) -> OneVsRest {
        let ties = self.ties_for(class);
        OneVsRest {
            all: sum(&ties),
            ties,
        }
    }
}

fn sum(ties: &[Tie]) -> Tie {
    let mut total = Tie::default();
    for tie in ties {
        total.absorb(tie);
    }
    total
}

impl OneVsRest {
    /// The area under the whole ROC curve. None without both kinds of row.
    pub fn auroc(&self) -> Option<f64> {
        area_under_roc(&self.ties)
    }

    /// The mean, over the class's rows, of the precision at each one's probability. None if the
    /// class has no rows.
    pub fn average_precision(&self) -> Option<f64> {
        let steps = self.ties.iter().zip(self.running_totals());
        let terms = steps
            .map(|(tie, flagged)| tie.positive_weight * flagged.positive_weight / flagged.weight());
        ratio(terms.sum(), self.all.positive_weight)
    }

    /// The counts and rates at one threshold.
    pub fn at_threshold(&self, threshold: f64) -> OperatingPoint {
        let least = threshold * (1.0 - THRESHOLD_ALLOWANCE);
        let flagged = self.ties.partition_point(|tie| tie.score.exp() >= least);
        OperatingPoint {
            threshold,
            ..self.point(&sum(&self.ties[..flagged]))
        }
    }

    /// Recall against the false positive rate, from (0, 0) to (1, 1), in at most `most_points`
    /// points (at least 2). It is empty without both kinds of row.
    pub fn roc_curve(&self, most_points: usize) -> Vec<CurvePoint> {
        let place = |point: &OperatingPoint| Some([point.false_positive_rate?, point.recall?]);
        self.curve([0.0, 0.0], place, most_points)
    }

    /// Precision against recall, from (0, 1), in at most `most_points` points (at least 2). It is
    /// empty if the class has no rows.
    pub fn precision_recall_curve(&self, most_points: usize) -> Vec<CurvePoint> {
        let place = |point: &OperatingPoint| Some([point.recall?, point.precision?]);
        self.curve([0.0, 1.0], place, most_points)
    }

    /// Up to `bins` bins of about equal weight, the least probable first. Rows with one
    /// probability share a bin.
    pub fn reliability_curve(&self, bins: usize) -> Vec<ClassBin> {
        let mut by_bin = vec![Vec::new(); bins.max(1)];
        let last = by_bin.len() - 1;
        let mut below = 0.0;
        for &tie in self.ties.iter().rev() {
            let middle = (below + tie.weight() / 2.0) / self.all.weight();
            by_bin[((middle * bins as f64) as usize).min(last)].push(tie);
            below += tie.weight();
        }
        let bin = |ties: &Vec<Tie>| {
            let total = sum(ties);
            let expected = ties.iter().map(|tie| tie.weight() * tie.score.exp());
            Some(ClassBin {
                rows: total.rows,
                predicted: ratio(expected.sum(), total.weight())?,
                observed: total.positive_weight / total.weight(),
            })
        };
        by_bin.iter().filter_map(bin).collect()
    }

    /// The flagged rows at each distinct threshold, from the highest.
    fn running_totals(&self) -> impl Iterator<Item = Tie> {
        self.ties.iter().scan(Tie::default(), |flagged, tie| {
            flagged.absorb(tie);
            Some(*flagged)
        })
    }

    fn point(&self, flagged: &Tie) -> OperatingPoint {
        let false_positives = flagged.rows - flagged.positive_rows;
        OperatingPoint {
            threshold: flagged.score.exp(),
            true_positives: flagged.positive_rows,
            false_positives,
            false_negatives: self.all.positive_rows - flagged.positive_rows,
            true_negatives: self.all.rows - self.all.positive_rows - false_positives,
            flagged: flagged.weight() / self.all.weight(),
            precision: ratio(flagged.positive_weight, flagged.weight()),
            recall: ratio(flagged.positive_weight, self.all.positive_weight),
            false_positive_rate: ratio(flagged.negative_weight, self.all.negative_weight),
        }
    }

    fn curve(
        &self,
        [x, y]: [f64; 2],
        place: impl Fn(&OperatingPoint) -> Option<[f64; 2]>,
        most_points: usize,
    ) -> Vec<CurvePoint> {
        let mut points = vec![CurvePoint {
            threshold: None,
            x,
            y,
        }];
        for flagged in self.running_totals() {
            let point = self.point(&flagged);
            let Some([x, y]) = place(&point) else {
                return Vec::new();
            };
            let threshold = Some(point.threshold);
            points.push(CurvePoint { threshold, x, y });
        }
        thinned(points, most_points.max(2))
    }
}

/// Keeps both ends, and points at even distances along the curve. Even steps in the rows would
/// skip the steep start of a rare class's curve.
fn thinned(points: Vec<CurvePoint>, most: usize) -> Vec<CurvePoint> {
    if points.len() <= most {
        return points;
    }
    let distance = |pair: &[CurvePoint]| (pair[1].x - pair[0].x).hypot(pair[1].y - pair[0].y);
    let spacing = points.windows(2).map(distance).sum::<f64>() / (most - 1) as f64;
    let (&last, others) = points.split_last().expect("more than two points");
    let mut kept = vec![others[0]];
    let mut since_kept = 0.0;
    for pair in others.windows(2) {
        since_kept += distance(pair);
        if since_kept >= spacing && kept.len() < most - 1 {
            kept.push(pair[1]);
            since_kept = 0.0;
        }
    }
    kept.push(last);
    kept
}
