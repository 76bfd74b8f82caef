//! Reasons as columns beside the predictions.

use ip_data::{ExtraColumn, Features};

use super::explainer::{Contributions, Evidence, Explainer};

/// `reason_N`, `value_N` and `contribution_N` for each row's `count` strongest reasons.
/// Images have no values.
pub(crate) fn columns(
    explainer: &Explainer,
    features: &Features,
    contributions: &Contributions,
    count: usize,
) -> Vec<ExtraColumn> {
    let by_row = explainer.strongest(features, contributions, count);
    let value = |reason: &Evidence| reason.value.as_ref().map_or_default(ToString::to_string);
    let mut columns = Vec::new();
    for rank in 0..count.min(explainer.most_reasons()) {
        // A short text has too few words to fill every column.
        let reasons = by_row.iter().map(|reasons| reasons.get(rank));
        let heading = |name: &str| format!("{name}_{}", rank + 1);
        let names = reasons
            .clone()
            .map(|reason| reason.map_or("", |reason| &reason.feature));
        columns.push(ExtraColumn::text(heading("reason"), names));
        if matches!(features, Features::Table(_)) {
            columns.push(ExtraColumn::text(
                heading("value"),
                reasons.clone().map(|reason| reason.map_or_default(value)),
            ));
        }
        let sizes = reasons.map(|reason| reason.map_or(0.0, |reason| reason.evidence));
        columns.push(ExtraColumn::numbers(heading("contribution"), sizes));
    }
    columns
}
