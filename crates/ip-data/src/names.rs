//! Finding names among those that a model knows.

use std::collections::HashMap;

use crate::read::spelling;

/// Where each of `names` is among `known`. Letter case and invisible details count only where they
/// tell known names apart.
pub fn match_names(names: &[String], known: &[String]) -> Vec<Option<usize>> {
    let exact: HashMap<&String, usize> = known.iter().zip(0..).collect();
    let mut alike: HashMap<String, Option<usize>> = HashMap::new();
    if !names.iter().all(|name| exact.contains_key(name)) {
        for (place, name) in known.iter().enumerate() {
            alike.entry(spelling(name)).and_modify(|only| *only = None).or_insert(Some(place));
        }
    }
    names.iter().map(|name| exact.get(name).copied().or_else(|| *alike.get(&spelling(name))?)).collect()
}
