/// A fold is never thinned to fewer held-out rows than this.
const LEAST_THINNED_ROWS: usize = 1000;

/// Rows to learn from, and rows to be judged on. Both are in rising order.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Fold {
    /// The rows to learn from.
    pub training: Vec<usize>,
    /// The rows to be judged on. Every class among them also has training rows.
    pub held_out: Vec<usize>,
}

impl Fold {
    /// Large groups and long stretches of time hold far more rows than a judgement needs. The rows
    /// that are dropped are not trained on either.
    pub(super) fn thin_to(&mut self, wanted: usize) {
        let stride = self.held_out.len() / wanted.max(LEAST_THINNED_ROWS);
        if stride > 1 {
            self.held_out = self.held_out.iter().copied().step_by(stride).collect();
        }
    }
}
