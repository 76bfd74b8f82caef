//! Cells as classes.

use std::collections::HashMap;

use ip_prob::Labels;
use unicode_normalization::UnicodeNormalization;

use super::cells::is_missing;
use crate::NamedLabels;

const MOST_CLASSES: usize = 10_000;

/// What is left of a name without the details that people vary by accident.
fn spelling(name: &str) -> String {
    let visible: String = name
        .nfkc()
        .filter(|&letter| !letter.is_control() && !matches!(letter, '\u{200B}' | '\u{FEFF}'))
        .collect();
    visible.trim_end_matches('.').to_lowercase()
}

#[derive(Default)]
pub(super) struct LabelColumn {
    /// In order of appearance.
    classes: Vec<String>,
    by_name: HashMap<String, u32>,
    by_spelling: HashMap<String, String>,
    indices: Vec<u32>,
}

impl LabelColumn {
    /// If not `strict`, the cells are only carried along, and anything goes.
    pub fn push(&mut self, cell: &str, strict: bool) -> Result<(), String> {
        if strict && is_missing(cell) {
            return Err(format!(
                "the label is missing (`{cell}`); fill it in, rename that class, or remove the row"
            ));
        }
        // Some programs write the class 1 as `1.0`.
        let whole = cell.split_once(['.', ',']).filter(|(whole, zeros)| {
            whole.parse::<i64>().is_ok() && zeros.bytes().all(|digit| digit == b'0')
        });
        let (name, next) = (
            whole.filter(|(_, zeros)| zeros.len() != 3).map_or(cell, |(whole, _)| whole),
            self.classes.len() as u32,
        );
        if let Some(&class) = self.by_name.get(name) {
            self.indices.push(class);
            return Ok(());
        }
        if strict && self.classes.len() == MOST_CLASSES {
            return Err(format!("there are over {MOST_CLASSES} classes; is this the label?"));
        }
        if strict && let Some(twin) = self.by_spelling.insert(spelling(name), name.into()) {
            let [name, twin] = [name, &twin].map(str::escape_debug);
            return Err(format!(
                "`{name}` and `{twin}` differ only in letter case, a full stop or an invisible detail; spell the class one way"
            ));
        }
        self.by_name.insert(name.into(), next);
        self.classes.push(name.into());
        self.indices.push(next);
        Ok(())
    }

    /// Whether the last row has a label of its own that says that it sums up the others.
    pub fn ends_with_a_total(&self) -> bool {
        let Some((&last, earlier)) = self.indices.split_last() else { return false };
        let word = spelling(&self.classes[last as usize]);
        ["total", "totals", "grand total", "sum", "average", "mean"].contains(&word.trim_end_matches(':'))
            && !earlier.is_empty()
            && !earlier.contains(&last)
    }

    /// Classes are sorted: numbers by value, then text.
    pub fn finish(self, column: &str) -> NamedLabels {
        let value =
            |class: &str| class.parse().ok().filter(|value: &f64| value.is_finite()).unwrap_or(f64::INFINITY);
        let mut order = Vec::from_iter(self.classes.into_iter().enumerate());
        order.sort_by(|(_, a), (_, b)| value(a).total_cmp(&value(b)).then_with(|| a.cmp(b)));
        let mut renumbered = vec![0; order.len()];
        order.iter().zip(0..).for_each(|(&(old, _), new)| renumbered[old] = new);
        let labels =
            Labels::new(self.indices.iter().map(|&class| renumbered[class as usize]).collect(), order.len());
        NamedLabels {
            column: column.into(),
            classes: order.into_iter().map(|(_, name)| name).collect(),
            labels: labels.expect("renumbered classes"),
        }
    }
}
