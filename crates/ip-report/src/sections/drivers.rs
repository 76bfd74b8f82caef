//! The columns that matter, and how each moves the prediction.

use ip_pipeline::{Cell, Driver, Drivers, Effect};
use ip_plot::{Axis, Chart, Content, Marker, Page, Series};

use crate::error::Error;
use crate::facts::Facts;
use crate::wording::{self, count, listed, named, percent};

const LISTED_COLUMNS: usize = 15;
const DRAWN_COLUMNS: usize = 6;

pub(crate) fn write(page: &mut Page, facts: &Facts) -> Result<(), Error> {
    let Some(drivers) = &facts.drivers else {
        return Ok(());
    };
    page.heading("What drives the predictions");
    let is_amount = facts.amounts.is_some();
    let unit = if is_amount {
        "the amount's own unit"
    } else {
        "log-odds: +0.7 doubles the odds of a class, and −0.7 halves them"
    };
    page.paragraph(&format!(
        "Each prediction is split into one contribution for each column, its Shapley value. Contributions are in {unit}. \
         A column's importance is the average size of its \
         contribution, here over {} rows. It shows what the model uses, not what causes the outcome.",
        count(drivers.rows)
    ));
    let largest = drivers.features.first().map_or(0.0, |first| first.share);
    let line = |driver: &Driver| {
        vec![
            Content::text(&driver.feature),
            Content::Bar(
                percent(driver.share),
                driver.share / largest.max(f64::MIN_POSITIVE),
            ),
            Content::text(
                wording::contribution(driver.importance, is_amount).trim_start_matches('+'),
            ),
        ]
    };
    let (first, others) = drivers
        .features
        .split_at(LISTED_COLUMNS.min(drivers.features.len()));
    page.table(&["Column", "Share", "Importance"], first.iter().map(line));
    if !others.is_empty() {
        let share = others.iter().map(|driver| driver.share).sum();
        page.paragraph(&format!(
            "The other columns have {} between them.",
            percent(share)
        ));
    }

    let classes = Vec::from_iter(drivers.classes.iter().map(|class| named(class)));
    page.subheading("Effects of the main columns");
    page.paragraph(&format!(
        "An effect is a column's average contribution among the rows with about that value. Above 0, it raises the {} of {}.",
        if is_amount { "prediction" } else { "odds" },
        listed(classes, usize::MAX).replace("” and “", "” or “")
    ));
    for driver in drivers.features.iter().take(DRAWN_COLUMNS) {
        let numbers = driver.effects.iter().filter_map(number_of).count();
        if numbers > 2 {
            draw_curve(page, drivers, driver, is_amount)?;
        } else if !driver.effects.is_empty() {
            list_effects(page, drivers, driver, is_amount);
        }
    }
    Ok(())
}

fn number_of(effect: &Effect) -> Option<f64> {
    match effect.value {
        Cell::Number(number) => Some(number),
        _ => None,
    }
}

fn draw_curve(
    page: &mut Page,
    drivers: &Drivers,
    driver: &Driver,
    is_amount: bool,
) -> Result<(), Error> {
    let numbers = driver.effects.iter().filter_map(number_of);
    let x = Axis::around("Value", numbers.map(ip_prob::narrow));
    let heights = driver
        .effects
        .iter()
        .flat_map(|effect| &effect.contributions);
    let heights = heights.map(|&height| height as f32).chain([0.0]);
    let mut chart = Chart::new(&driver.feature, x, Axis::around("Effect", heights));
    let level = vec![(chart.x.range.start, 0.0), (chart.x.range.end, 0.0)];
    chart.series.push(Series::line("", Series::GREY, level));
    for (curve, class) in drivers.classes.iter().enumerate() {
        let point = |effect: &Effect| Some((number_of(effect)?, effect.contributions[curve]));
        let points = driver.effects.iter().filter_map(point).collect();
        let name = if drivers.classes.len() > 1 { class } else { "" };
        chart.series.push(Series {
            marker: Some(Marker::Circle),
            ..Series::line(name, curve, points)
        });
    }
    let gaps = driver
        .effects
        .last()
        .filter(|last| last.value == Cell::Missing);
    let caption = gaps.map_or_default(|gaps| {
        let effects = gaps
            .contributions
            .iter()
            .map(|&effect| wording::contribution(effect, is_amount));
        format!(
            "Where it is missing, in {} of the rows: {}.",
            percent(gaps.rows as f64 / drivers.rows as f64),
            Vec::from_iter(effects).join(", ")
        )
    });
    page.figure_with_caption(&chart.draw_compact()?, &caption);
    Ok(())
}

fn list_effects(page: &mut Page, drivers: &Drivers, driver: &Driver, is_amount: bool) {
    let sizes = driver
        .effects
        .iter()
        .flat_map(|effect| &effect.contributions);
    let largest = sizes.fold(f64::MIN_POSITIVE, |largest, size| largest.max(size.abs()));
    let line = |effect: &Effect| {
        let mut cells = vec![
            Content::text(wording::cell(&effect.value)),
            Content::text(percent(effect.rows as f64 / drivers.rows as f64)),
        ];
        let bar =
            |size: &f64| Content::Bar(wording::contribution(*size, is_amount), size / largest);
        cells.extend(effect.contributions.iter().map(bar));
        cells
    };
    let mut columns = vec!["Value", "Rows"];
    match &drivers.classes[..] {
        [_] => columns.push("Effect"),
        classes => columns.extend(classes.iter().map(String::as_str)),
    }
    page.table_as_figure(&driver.feature, &columns, driver.effects.iter().map(line));
}
