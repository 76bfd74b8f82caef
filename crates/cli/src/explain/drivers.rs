//! The whole model's drivers, as text.

use ip_pipeline::{Driver, Drivers};
use ip_report::wording;
use ip_terminal::output::printable;

use crate::aligned::aligned;

/// The `top` most important features, and then their effects.
pub fn text(drivers: &Drivers, top: usize, is_amount: bool) -> String {
    let importance_of = |size: f64| {
        if is_amount {
            wording::amount(size)
        } else {
            format!("{size:.3}")
        }
    };
    let [whole, part] = if is_amount {
        ["the prediction"; 2]
    } else {
        ["the log-odds", "a class's log-odds"]
    };
    let (shown, others) = drivers.features.split_at(top.min(drivers.features.len()));
    let mut table = vec![["feature", "share", "importance"].map(String::from).into()];
    for driver in shown {
        table.push(vec![
            printable(&driver.feature),
            wording::percent(driver.share),
            importance_of(driver.importance),
        ]);
    }
    if !others.is_empty() {
        let share = others.iter().map(|driver| driver.share).sum();
        let importance: f64 = others.iter().map(|driver| driver.importance).sum();
        table.push(vec![
            format!("({} more)", others.len()),
            wording::percent(share),
            importance_of(importance),
        ]);
    }
    let mut lines = vec![format!(
        "Importance is the mean size of a feature's contribution to {whole}, over {} rows:",
        drivers.rows
    )];
    lines.extend(aligned(&table));

    let curves = Vec::from_iter(shown.iter().filter(|driver| !driver.effects.is_empty()));
    if !curves.is_empty() {
        lines.push(format!(
            "\nAn effect is the mean contribution to {part}, in rows with about that value:"
        ));
    }
    for driver in curves {
        lines.push(String::new());
        lines.extend(effects(driver, &drivers.classes, is_amount));
    }
    lines.join("\n")
}

fn effects(driver: &Driver, classes: &[String], is_amount: bool) -> Vec<String> {
    let mut heading = vec![printable(&driver.feature), "rows".into()];
    heading.extend(
        classes
            .iter()
            .map(|class| format!("on {}", printable(class))),
    );
    let mut table = vec![heading];
    for effect in &driver.effects {
        let mut line = vec![
            printable(&wording::cell(&effect.value)),
            effect.rows.to_string(),
        ];
        line.extend(
            effect
                .contributions
                .iter()
                .map(|&size| wording::contribution(size, is_amount)),
        );
        table.push(line);
    }
    aligned(&table)
}
