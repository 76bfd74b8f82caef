use anyhow::Result;
use ip_core::{Gaussians, Memory, Query, Targets};
use ip_prob::{Labels, SoftLabels};
use ndarray::{Array1, Array2, ArrayView2, Axis};

use crate::reproduce::lab::Lab;
use crate::reproduce::section::{Section, Table};

/// The second observer's belief in heads, for five heads and then five tails (the paper's Table 1).
const BELIEFS: [f32; 10] = [0.8, 0.7, 0.9, 0.6, 0.8, 0.1, 0.2, 0.3, 0.1, 0.2];

/// The probability of heads at each point, from ten unit Gaussians.
fn heads(
    mean: impl Fn(usize) -> f32,
    targets: impl Into<Targets>,
    points: ArrayView2<f32>,
) -> Result<Array1<f64>> {
    let means = Array2::from_shape_fn((10, 1), |(toss, _)| mean(toss));
    let log_vars = Array2::zeros((10, 1));
    let memory = Memory::new(Gaussians::new(means.view(), log_vars.view())?, targets)?;
    Ok(memory
        .posterior(&Query::at(points.reborrow()))?
        .values
        .column(0)
        .mapv(|value| f64::from(value).exp()))
}

pub fn run(_: &Lab) -> Result<Section> {
    let truth = Labels::new((0..10).map(|toss| toss / 5).collect(), 2)?;
    let beliefs = Array2::from_shape_fn((10, 2), |(toss, side)| {
        if side == 0 {
            BELIEFS[toss]
        } else {
            1.0 - BELIEFS[toss]
        }
    });
    // Where every toss has the same Gaussian, the posterior is the plain average of Eqs. 4 and 5.
    let origin = Array2::zeros((1, 1));
    let first = heads(|_| 0.0, truth.clone(), origin.view())?;
    let second = heads(|_| 0.0, SoftLabels::new(beliefs)?, origin.view())?;
    // Eq. 8's integral, on a grid of eight standard deviations each way.
    let offsets = Array1::linspace(-8.0f32, 8.0, 1601);
    let density = offsets.mapv(|offset| (-0.5 * f64::from(offset).powi(2)).exp());
    let points = (offsets + 3.0).insert_axis(Axis(1));
    let mean = |toss| if toss < 5 { 3.0 } else { -3.0 };
    let third = heads(mean, truth, points.view())?;

    let mut section = Section::new("CIPNN, Section 3: the coin toss");
    section.text(
        "Ten tosses as three observers record them. These are probabilities, not percentages.",
    );
    let mut table = Table::new(["Probability of heads", "Paper", "Ours"]);
    for (name, paper, ours) in [
        ("Hard labels (Eq. 4)", "0.5", first[0]),
        ("Soft labels (Eq. 5)", "0.47", second[0]),
        (
            "An eleventh toss, recorded as Normal(3, 1) (Eq. 8)",
            "about 1",
            third.dot(&density) / density.sum(),
        ),
    ] {
        table
            .rows
            .push(vec![name.into(), paper.into(), format!("{ours:.6}").into()]);
    }
    section.table(table);
    Ok(section)
}
