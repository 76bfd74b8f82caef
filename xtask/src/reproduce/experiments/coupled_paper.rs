//! The coupled paper's Table 1 and Figures 2, 3a and 3b, by its own protocol.

use anyhow::Result;
use coupled::{Config, Rule};
use ip_data::MFEAT_VIEWS;
use ip_eval::{Outcomes, PROBABILITY_ACCURACY, Summary};
use ip_plot::{Axis, Chart, Marker, Series};
use ip_prob::{Classifier, LogProbabilities};

use crate::reproduce::lab::{Data, Lab};
use crate::reproduce::section::{Cell, Section, Table};

/// For each view: the paper's accuracy and probability accuracy for naive Bayes, the coupled model
/// and the multivariate normal, in percent.
pub const PUBLISHED: [[(u8, u8); 3]; 6] = [
    [(76, 21), (76, 41), (81, 50)],
    [(89, 3), (89, 73), (98, 88)],
    [(90, 56), (90, 56), (95, 80)],
    [(91, 9), (91, 69), (94, 65)],
    [(73, 17), (73, 44), (83, 60)],
    [(70, 25), (70, 40), (72, 48)],
];

/// The place of the pixel averages among the views.
const PIXEL_VIEW: usize = 3;

/// A gap to the paper of more than so many points gets a note.
const NOTABLE_GAP: f64 = 3.0;

/// One model on one view.
pub struct Run {
    pub name: &'static str,
    pub kappa: f64,
    pub summary: Summary,
    /// The number of parameters of one class, as the paper counts them.
    parameters: usize,
    predicted: LogProbabilities,
    /// Probability accuracy at each kappa tried.
    sweep: Vec<(f64, f64)>,
}

/// Naive Bayes, Eq. 11, Eq. 9 and the multivariate normal.
pub fn runs(data: &Data) -> Result<[Run; 4]> {
    let [labels, truth] = data.labels();
    let width = data.train.inputs().width();
    let grid = Vec::from_iter((1..40).map(|step| f64::from(-5 * step) / 100.0));
    let run = |name, config: Config, kappas: &[f64], parameters| {
        let model = config.fit(data.train.inputs(), labels)?;
        let predict = |kappa| {
            model
                .clone()
                .with_kappa(kappa)?
                .log_probabilities(data.test.inputs())
        };
        let score = |&kappa| {
            let predicted = predict(kappa)?;
            let outcomes = Outcomes::new(&predicted, truth)?;
            Ok((kappa, outcomes.risk_profile(PROBABILITY_ACCURACY)))
        };
        let sweep = kappas.iter().map(score).collect::<Result<Vec<_>>>()?;
        let kappa = sweep
            .iter()
            .max_by(|a, b| a.1.total_cmp(&b.1))
            .map_or(0.0, |best| best.0);
        let predicted = predict(kappa)?;
        anyhow::Ok(Run {
            name,
            kappa,
            summary: Outcomes::new(&predicted, truth)?.summary(),
            parameters,
            predicted,
            sweep,
        })
    };
    Ok([
        run("Naive Bayes", Config::naive_bayes(), &[0.0], 2 * width)?,
        run(
            "Coupled field, Eq. 11",
            Config::naive_bayes(),
            &grid,
            2 * width + 1,
        )?,
        run(
            "Coupled Bayes, Eq. 9",
            Config {
                rule: Rule::Bayes,
                ..Config::naive_bayes()
            },
            &grid,
            2 * width + 1,
        )?,
        run(
            "Multivariate normal",
            Config::multivariate_normal(),
            &[0.0],
            width * width + width,
        )?,
    ])
}

pub fn run(lab: &Lab) -> Result<Section> {
    let data = MFEAT_VIEWS
        .iter()
        .map(|view| lab.data(&format!("mfeat-{view}")))
        .collect::<Result<Vec<_>, _>>()?;
    let views = data
        .iter()
        .map(|data| runs(data))
        .collect::<Result<Vec<_>>>()?;
    let mut section = Section::new("Coupled random variables, Table 1 and Figures 2 and 3");
    section.text(
        "Multiple Features: the first 100 rows of each digit to train, and the other 100 to test. Variances and the covariance are \
         pooled over the classes. The paper does not say so, but its accuracies match only then. Kappa is the best of -0.05, -0.10, \
         ... -1.95 on the test rows, because the paper names no other set; no other result here chooses anything on test rows. \
         Parameters are counted for one class, as in the paper. Its one coupled column is shown beside both of its equations.",
    );
    section.table(table(&views));
    section.text(
        "The last column notes a gap of more than 3 points in probability accuracy. The paper gives neither its split nor any floor \
         under its probabilities. A floor would raise the naive and multivariate figures, which a few very confident mistakes decide.",
    );
    section.chart("coupled-2", &parameters_chart(&views))?;
    section.chart("coupled-3a", &kappa_chart(&views))?;
    let [naive, field, _, multivariate] = &views[PIXEL_VIEW];
    let [_, truth] = data[PIXEL_VIEW].labels();
    let profiles = [naive, field, multivariate]
        .into_iter()
        .map(|run| Ok((run.name, Outcomes::new(&run.predicted, truth)?)));
    let chart = ip_plot::risk_profile(
        "Figure 3b: the Risk Profile on the pixel averages",
        &profiles.collect::<Result<Vec<_>>>()?,
    );
    section.chart("coupled-3b", &chart)?;
    Ok(section)
}

fn table(views: &[[Run; 4]]) -> Table {
    let mut table = Table::new([
        "View",
        "Model",
        "Parameters",
        "Kappa",
        "Accuracy, paper",
        "Ours",
        "Probability accuracy, paper",
        "Ours",
        "Note",
    ]);
    for ((runs, view), published) in views.iter().zip(MFEAT_VIEWS).zip(PUBLISHED) {
        for (run, (accuracy, probability)) in runs
            .iter()
            .zip([0, 1, 1, 2].map(|column| published[column]))
        {
            let gap = 100.0 * run.summary.probability_accuracy - f64::from(probability);
            let side = if gap > 0.0 { "above" } else { "below" };
            let note = if gap.abs() > NOTABLE_GAP {
                format!("{:.0} {side} the paper", gap.abs())
            } else {
                String::new()
            };
            table.rows.push(vec![
                view.into(),
                run.name.into(),
                run.parameters.to_string().into(),
                run.kappa.to_string().into(),
                accuracy.to_string().into(),
                Cell::Measured(vec![run.summary.accuracy]),
                probability.to_string().into(),
                Cell::Measured(vec![run.summary.probability_accuracy]),
                note.into(),
            ]);
        }
    }
    table
}

fn kappa_chart(views: &[[Run; 4]]) -> Chart {
    let mut chart = Chart::new(
        "Figure 3a: choosing the coupling of Eq. 11",
        Axis::new("Coupling κ", -2.0..0.0),
        Axis::new("Probability accuracy", 0.0..1.0),
    );
    for (colour, ([naive, field, ..], view)) in views.iter().zip(MFEAT_VIEWS).enumerate() {
        let sweep = [&naive.sweep[..], &field.sweep].concat();
        let best = vec![(field.kappa, field.summary.probability_accuracy)];
        chart.series.extend([
            Series::line(view, colour, sweep),
            Series::points("", colour, Marker::Diamond, best),
        ]);
    }
    let legend = Series::points("Best κ", Series::BLACK, Marker::Diamond, Vec::new());
    chart.series.push(legend);
    chart
}

fn parameters_chart(views: &[[Run; 4]]) -> Chart {
    let shown = [(0, Marker::Star), (1, Marker::Diamond), (3, Marker::Square)];
    let mut series = Vec::new();
    for (colour, (runs, view)) in views.iter().zip(MFEAT_VIEWS).enumerate() {
        let point = |model: usize| {
            (
                runs[model].parameters as f64,
                runs[model].summary.probability_accuracy,
            )
        };
        series.push(Series::line(
            view,
            colour,
            shown.map(|(model, _)| point(model)).into(),
        ));
        series.extend(
            shown.map(|(model, marker)| Series::points("", colour, marker, vec![point(model)])),
        );
    }
    series.extend(shown.map(|(model, marker)| {
        Series::points(views[0][model].name, Series::BLACK, marker, Vec::new())
    }));
    let x = Axis {
        logarithmic: true,
        ..Axis::new("Parameters for one class", 8.0..1.2e5)
    };
    Chart {
        title: "Figure 2: probability accuracy against model size".into(),
        x,
        y: Axis::new("Probability accuracy", 0.0..1.0),
        series,
    }
}
