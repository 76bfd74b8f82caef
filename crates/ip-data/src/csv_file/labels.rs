//! Cells as classes.

use std::collections::HashMap;

use ip_prob::Labels;

use super::cells::is_missing;
use crate::NamedLabels;

const MOST_CLASSES: usize = 10_000;

#[derive(Default)]
pub(super) struct LabelColumn {
    /// In order of appearance.
    classes: Vec<String>,
    by_lower_case: HashMap<String, u32>,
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
        let class =
            *self.by_lower_case.entry(if strict { name.to_lowercase() } else { name.into() }).or_insert(next);
        match self.classes.get(class as usize) {
            None if strict && self.classes.len() == MOST_CLASSES => {
                return Err(format!("there are over {MOST_CLASSES} classes; is this the label?"));
            }
            None => self.classes.push(name.into()),
            Some(known) if known != name => {
                return Err(format!(
                    "`{}` and `{}` differ only in letter case; spell the class one way",
                    name.escape_debug(),
                    known.escape_debug()
                ));
            }
            Some(_) => {}
        }
        self.indices.push(class);
        Ok(())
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
