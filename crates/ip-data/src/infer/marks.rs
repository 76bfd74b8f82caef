//! The points and commas in cells that were read as numbers at once.
//!
//! Each was taken for a decimal mark. Cells such as `1.200` are remembered, in case the rest of
//! the column shows that their marks separate thousands.

use std::ops::RangeInclusive;

use crate::cells::amounts::DecimalMark;

/// Adjacent lines whose cells in one column could hold thousands.
#[derive(Debug, Clone)]
pub(crate) struct DoubtfulRun {
    pub feature: usize,
    pub mark: DecimalMark,
    pub lines: RangeInclusive<u64>,
}

#[derive(Debug, Clone, Copy, Default)]
struct ColumnMarks {
    /// By [`DecimalMark`], the first line on which it can only be a decimal one.
    proofs: [Option<u64>; 2],
    /// The place of the column's latest run, if it has one.
    last_run: usize,
}

#[derive(Debug, Default)]
pub(crate) struct Marks {
    columns: Vec<ColumnMarks>,
    runs: Vec<DoubtfulRun>,
    /// Whether any column has a proof, which a table of whole numbers has not.
    has_proofs: bool,
}

impl Marks {
    pub fn new(features: usize) -> Self {
        Self {
            columns: vec![ColumnMarks::default(); features],
            runs: Vec::new(),
            has_proofs: false,
        }
    }

    /// The first line on which a column has this mark as a decimal one for certain.
    #[inline(always)]
    pub fn proof(&self, feature: usize, mark: DecimalMark) -> Option<u64> {
        self.columns.get(feature)?.proofs[mark as usize]
    }

    /// Takes note of a number that may have this mark.
    #[inline(always)]
    pub fn observe(&mut self, cell: &[u8], feature: usize, mark: DecimalMark, line: u64) {
        if self.proof(feature, mark).is_some() {
            return;
        }
        let Some(place) = cell.iter().position(|&byte| byte == mark.symbol() as u8) else {
            return;
        };
        if !could_be_thousands(&cell[..place], &cell[place + 1..]) {
            self.columns[feature].proofs[mark as usize] = Some(line);
            self.has_proofs = true;
            return;
        }
        match self.runs.get_mut(self.columns[feature].last_run) {
            Some(run)
                if run.feature == feature && run.mark == mark && run.lines.end() + 1 == line =>
            {
                run.lines = *run.lines.start()..=line;
            }
            _ => {
                self.columns[feature].last_run = self.runs.len();
                self.runs.push(DoubtfulRun {
                    feature,
                    mark,
                    lines: line..=line,
                });
            }
        }
    }

    /// Adds the marks of a later part of the file, whose lines were counted from `first_line`.
    pub fn append(&mut self, later: &Self, first_line: u64) {
        self.columns
            .resize(later.columns.len(), ColumnMarks::default());
        self.has_proofs |= later.has_proofs;
        let proving = if later.has_proofs {
            &later.columns[..]
        } else {
            &[]
        };
        for (column, later) in self.columns.iter_mut().zip(proving) {
            for (proof, later) in column.proofs.iter_mut().zip(later.proofs) {
                *proof = proof.or(later.map(|line| line + first_line));
            }
        }
        for run in &later.runs {
            if self.proof(run.feature, run.mark).is_none() {
                let lines = run.lines.start() + first_line..=run.lines.end() + first_line;
                self.runs.push(DoubtfulRun { lines, ..*run });
            }
        }
    }

    /// The runs of each of this many features, in the order of the file.
    pub fn runs_by_feature(&self, features: usize) -> Vec<Vec<&DoubtfulRun>> {
        let mut by_feature = vec![Vec::new(); features];
        for run in &self.runs {
            by_feature[run.feature].push(run);
        }
        by_feature
    }
}

/// Given what comes before and after the mark in a number.
#[inline(always)]
fn could_be_thousands(whole: &[u8], fraction: &[u8]) -> bool {
    let digits = if let [b'-' | b'+', digits @ ..] = whole {
        digits
    } else {
        whole
    };
    matches!(fraction, [b'0'..=b'9', b'0'..=b'9', b'0'..=b'9'])
        && digits.len() <= 3
        && matches!(digits, [b'1'..=b'9', ..])
}
