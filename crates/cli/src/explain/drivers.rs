//! The whole model's drivers, as text.

use ip_pipeline::{Driver, Drivers};
use ip_report::wording;
use ip_terminal::output::printable;

use crate::aligned::aligned;

/// The `top` most important features, and then their effects.
pub fn text(drivers: &Drivers, top: usize) -> String {
    let (shown, others) = drivers.features.split_at(top.min(drivers.features.len()));
    let mut table = vec![["feature", "share", "importance"].map(String::from).into()];
    for driver in shown {
        table.push(vec![
            printable(&driver.feature),
            wording::percent(driver.share),
            format!("{:.3}", driver.importance),
        ]);
    }
    if !others.is_empty() {
        let share = others.iter().map(|driver| driver.share).sum();
        let importance: f64 = others.iter().map(|driver| driver.importance).sum();
        table.push(vec![
            format!("({} more)", others.len()),
            wording::percent(share),
            format!("{importance:.3}"),
        ]);
    }
    let mut lines = vec![format!(
        "Importance is the mean size of a feature's contribution to the log-odds, over {} rows:",
        drivers.rows
    )];
    lines.extend(aligned(&table));

    let curves = Vec::from_iter(shown.iter().filter(|driver| !driver.effects.is_empty()));
    if !curves.is_empty() {
        lines.push("\nAn effect is the mean contribution to a class's log-odds, in rows with about that value:".into());
    }
    for driver in curves {
        lines.push(String::new());
        lines.extend(effects(driver, &drivers.classes));
    }
    lines.join("\n")
}

fn effects(driver: &Driver, classes: &[String]) -> Vec<String> {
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
                .map(|size| format!("{size:+.2}")),
        );
        table.push(line);
    }
    aligned(&table)
}
